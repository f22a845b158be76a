# %% [markdown]
# (ch-scenes)=
# # Thirteen scenes
#
# ```{admonition} What you will learn
# - How Fei-Fei and Perona tested Theme Model 1, and how to run their experiment yourself.
# - How this book decides whether a published result has been reproduced.
# - How to read a confusion matrix, and how to look inside a fitted theme model.
# ```
#
# (scenes-figure-1)=
# Can a model that sees only how often each kind of small patch occurs tell a kitchen from a coast?
# {cite:t}`feifei2005` put the question to 13 categories of scene, eight of which come from
# {cite:t}`oliva2001`. The images are grey, and about 250 pixels high.

# %% tags=["hide-input"]
import numpy as np
from scipy.cluster import hierarchy
from sklearn.metrics import confusion_matrix

from lmvlib import datasets, plot
from lmvlib.features.pixels import pixel_descriptors
from lmvlib.study import page, plots, records, tables
from lmvlib.study import scene_steps as steps
from lmvlib.study.bags import mean_image
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, paired_interval
from lmvlib.study.page import published, say, show, spread, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.scene_steps import ML, OPTIONS, encode, make_model

NAMES = list(datasets.scenes.CATEGORIES.values())
GROUPS = {"natural": (0, 4), "man-made": (4, 9), "indoor": (9, 13)}


def file_name(path):
    return f"{path.parent.name}/{path.name}"


def mean_images(data, side, n_images=None):
    """Each category's mean image, and the name of its first file."""
    scenes, means, files = datasets.load_scenes(), [], []
    for c in range(13):
        paths = scenes.subset(scenes.target == c).paths[:n_images]
        means.append(mean_image(paths, side))
        files.append(file_name(paths[0]))
    return {"means": means, "files": files}


average = records.run(
    "scenes_means",
    mean_images,
    [dict(data="scenes", side=40)],
    check=dict(data="scenes", side=4, n_images=2),
    tolerance={"means": 1},
).loc[0]
fig, axes = subplots(3, 5, figsize=(7, 3.9))
for row, (group, (start, stop)) in zip(axes, GROUPS.items()):
    for ax, c in zip(row, range(start, stop)):
        picture = ax.imshow(average.means[c], interpolation="bicubic")
        offer_photo(picture, f"scenes/{average.files[c]}")
        ax.set(title=NAMES[c], xticks=[], yticks=[], frame_on=False)
    row[0].set_ylabel(group)
    row[-1].set_axis_off()
show(
    fig,
    """**The 13 categories (Figure 1 of Fei-Fei and Perona).** Each tile
    is the mean of a category's images, or its first image if the
    photographs are shown. On average, coast, open country and highway
    all have a pale sky above a level horizon.""",
    alt="Thirteen grey tiles in three rows, one for each category.",
    photo=True,
)

# %% [markdown]
# **Theme Model 1 recognises about three images in five, where guessing would get one in 13.** That
# is close to the published accuracy, although it depends on a detail of the fitting that the paper
# leaves open. We first measure the accuracy, and then look at what the model has learnt.
#
# (scenes-steps)=
# ## From an image to a decision
#
# 1. **Patches.** Place a square patch every 10 pixels, with a random side of 10 to 30 pixels.
# 2. **Descriptors.** Describe each patch either by {ref}`SIFT <def-sift>` or by its *pixels*, that
#    is, by reducing it to $11 \times 11$ grey values and normalising their brightness and contrast.
# 3. **Codewords.** Cluster the training descriptors by {ref}`k-means <def-k-means>`, discard very
#    small clusters, and count how many of an image's patches fall nearest to each centre.
# 4. **Decision.** Fit Theme Model 1 by {ref}`variational EM <ch-vmp>`. Give a new image to the
#    category with the highest {ref}`evidence lower bound <def-elbo>` (ELBO), which stands in for
#    the intractable log likelihood.
#
# The paper leaves several {ref}`hyperparameters <def-hyperparameter>` unstated, such as the details
# of the normalisation and the initialisation of EM. We chose them on validation images, as
# {ref}`an appendix <scenes-choices>` describes.
#
# (scenes-protocol)=
# ## The experiment
#
# Fei-Fei and Perona draw 100 training images per category at random, learn the codebook from half
# of them, and fit 40 themes. Their headline accuracy, in their Figure 7, is measured on 50 further
# images per category. They report 174 codewords after the small clusters were discarded. We start
# from 174 clusters, and discard those with fewer than five patches.
#
# We use the later release of these 13 categories by {cite:t}`lazebnik2006`. It has more bedrooms
# and kitchens than the paper reports, and 3,859 images in all. Eighteen pairs of its files are
# identical, and we never let such a pair be divided between training and testing. The function
# below draws one random *split* into training and test images, and carries out steps 1 to 3. In it,
# `ranks` numbers the images of each category in a random order.

# %% tags=["remove-input"]
page.listing(encode)

# %% [markdown]
# The paper runs EM "till convergence". We fit in blocks of 100 iterations, and stop when a block
# raises the objective by less than $10^{-4}$ per patch. The *objective* is the sum of the training
# images' ELBOs, plus a small term due to the pseudo-count that we add to every codeword of every
# theme. We note the test accuracy along the way, but it plays no part in deciding when to stop.


# %%
def fit_until_converged(model, split, most):
    """Run at most `most` iterations, and report the progress."""
    model.set_params(max_iter=100, tol=0, warm_start=True)
    # With warm_start, each call of fit resumes from the last one.
    path = []  # the objective and the accuracy along the way
    for _ in range(most // 100):
        model.fit(split.train_counts, split.train.target)
        trace = model.bound_trace_ / split.train_counts.sum()
        objective, gain = trace[-1], trace[-1] - trace[-100]
        correct = model.score(split.test_counts, split.test.target)
        if model.n_iter_ in (100, 200, 400, 800, 1600):
            path.append([objective, 100 * correct])
        if gain < 1e-4:
            break
    return {
        "accuracy": 100 * correct,
        "objective": objective,
        "gain": gain,
        "converged": bool(gain < 1e-4),
        "path": path + [[objective, 100 * correct]],
    }


# %% [markdown]
# Later sections need more than a model's accuracy. We therefore also record which categories it
# confuses, and where each test image's true category comes when the categories are ranked by their
# ELBOs.


# %%
def describe_fit(model, split, rest):
    """What the figures need. `rest` tests on all remaining images."""
    y = split.test.target
    bounds = model.log_likelihood(split.test_counts)
    order = np.argsort(-bounds, axis=1)
    rank = (order == y[:, None]).argmax(axis=1)  # of the true category
    # The first four categories are the natural ones.
    among_four = bounds[:, :4].argmax(axis=1) == y
    # For an appendix, we store one character per image of the data set.
    # Categories 0, 1, ... are a, b, ..., a capital letter means that
    # the image was recognised, and a dot that it was not tested.
    correct = model.predict(rest.test_counts) == rest.test.target
    codes = np.where(correct, ord("A"), ord("a")) + rest.test.target
    letters = dict(zip(rest.test.paths, map(chr, codes)))
    paths = datasets.load_scenes().paths
    return {
        "n_iter": model.n_iter_,
        "theta": model.theta_.round(3),
        "confusion": confusion_matrix(y, order[:, 0]),
        "top": [100 * np.mean(rank <= n) for n in range(13)],
        "natural": 100 * np.mean(rank[y < 4] == 0),
        "among_four": 100 * among_four[y < 4].mean(),
        "letters": "".join(letters.get(path, ".") for path in paths),
    }


# %% [markdown]
# One choice remains. The E-step alternates between the updates {eq}`vmp-gamma` and {eq}`vmp-phi`,
# and the paper does not say how many such *passes* to make before each M-step. We try one pass (the
# method `ML`, for maximum likelihood) and up to 20 (`ML_20`). We repeat each with five seeds, where
# a seed determines the split, the codebook and the initialisation of EM.
#
# These runs are slow, so the book stores their results as {ref}`records <ref-records>`, and
# `records.run` computes only what is missing or has been edited. Its `check` is a miniature run,
# which the book's tests repeat and must reproduce to within `tolerance`. The setting `damping` is
# the $\epsilon$ of the pixel normalisation {eq}`patches-pixels`. The function `records.grid` lists
# every combination of its arguments, and the operator `|` merges two dictionaries of settings. To
# try a change of your own, fetch {ref}`the data <ref-data>`, set `QUICK = True`, edit any of these
# functions and run the cells again.

# %%
QUICK = False  # True uses fewer images, codewords and seeds

PAPER = dict(n_train=100, n_test=50, n_words=174)
SIZE = dict(n_train=10, n_test=5, n_words=40) if QUICK else PAPER
SEEDS = range(2 if QUICK else 5)
MOST, N_REST = (200, 5) if QUICK else (3000, None)
BASE = dict(data="scenes", descriptor="pixels", damping=0.03, seed=0)
RUN = BASE | dict(method=ML, options=OPTIONS[ML])
TINY = dict(n_train=6, n_test=10, n_words=20)
FITS = [dict(method=m, options=OPTIONS[m]) for m in (ML, steps.ML_20)]


def run_protocol(data, method, options, seed, most, n_rest, **setting):
    split = encode(seed, **setting)
    model = make_model(method, options, seed)  # a ThemeModel
    result = fit_until_converged(model, split, most)
    rest = encode(seed, **setting | dict(n_test=n_rest))
    return result | describe_fit(model, split, rest)


splits = records.grid(descriptor=["pixels", "sift"], seed=SEEDS)
LONG = BASE | SIZE | dict(most=MOST, n_rest=N_REST)
results = records.run(
    "scenes_converged",
    run_protocol,
    [LONG | split | fit for split in splits for fit in FITS],
    check=[RUN | TINY | f | dict(most=200, n_rest=10) for f in FITS],
    tolerance={"accuracy": 2, "objective": 0.001},
)

# %% [markdown]
# ## Is the published accuracy reproduced?
#
# (def-confidence-interval)=
# Results vary with the seed, so we write them as a mean ± a standard deviation over the seeds. To
# compare two methods, we run both with the same seeds and take the difference within each seed,
# which cancels much of the luck of the split. We report the mean difference followed by its 95%
# **confidence interval** in square brackets. This is a range, computed from Student's $t$
# distribution, that would contain the true mean difference in 95% of repetitions of the experiment.
#
# (def-matches)=
# The whole book judges results by one rule. A published *number* **matches** if our mean is within
# 3 percentage points of it, and otherwise ours is *higher* or *lower*. A *claim* that one thing
# beats another **holds** if the confidence interval of the difference lies above zero, *fails* if
# it lies below zero, and is otherwise *inconclusive*.

# %% tags=["hide-input"]
rows = []
for descriptor in "pixels", "sift":
    one = tables.pick(results, descriptor=descriptor, method=ML)
    many = tables.pick(
        results, descriptor=descriptor, method=steps.ML_20
    )
    key = f"fp/accuracy/grid/{descriptor}"
    for passes, runs in (1, one), (20, many):
        row = {"descriptor": steps.LABELS[descriptor], "passes": passes}
        rows.append(row | tables.beside_paper(runs.accuracy, key))
    higher = one.objective.to_numpy() > many.objective.to_numpy()
    claim("one pass has the higher objective", higher.all())
page.table(
    rows,
    f"""Accuracy (%) of Theme Model 1 at convergence, on {SIZE["n_test"]}
    test images per category, over {len(SEEDS)} seeds.""",
)
paper = tables.pick(results, descriptor="pixels", method=ML)
shortfall = published("fp/accuracy/grid/pixels") - paper.accuracy.mean()
say(f"""**The published accuracies match, but only with one pass per
    E-step.** With pixels the match is also a narrow one. Our mean is
    {shortfall:.1f} points below the published value, and so passes the
    rule by only {3 - shortfall:.1f} points.""")
claim(
    "every fit converged, and only one pass matches, narrowly",
    results.converged.all() and 2 < shortfall < 3,
    [row["verdict"] for row in rows] == ["matches", "lower"] * 2,
)

# %% [markdown]
# With 20 passes, EM ends in {ref}`a worse local maximum <gap-themes>`: for every seed, the final
# objective is lower than with one pass. We can therefore choose the one-pass fit by its objective,
# without reference to the test images, and from here on we take that fit to be the paper's method.
#
# (scenes-live)=
# You can try the model without the data, because the book stores the codeword counts of the first
# split. The cell below stops EM after 100 iterations, which takes a few seconds. Change a setting
# and run it again. The library's name for the concentration is `precision`.


# %% tags=["hide-input"]
def record_counts(data, seed, **setting):
    split = encode(seed, **setting)
    return {
        "train": split.train_counts,
        "test": split.test_counts,
        "y_train": split.train.target,
        "y_test": split.test.target,
        "patches": split.test_counts.sum(),
    }


first_split = records.run(
    "scenes_counts",
    record_counts,
    [BASE | PAPER | dict(descriptor=d) for d in ("pixels", "sift")],
    check=BASE | TINY,
    tolerance={"patches": 0, "y_test": 0, "test": 3},
).set_index("descriptor")

# %%
N_THEMES = 40
CONCENTRATION = None  # None learns it; a number such as 300 fixes it
counts = first_split.loc["pixels"]  # or "sift"

mine = OPTIONS[ML] | dict(n_themes=N_THEMES, precision=CONCENTRATION)
my_model = make_model(ML, mine, seed=0)
my_model.fit(counts.train, counts.y_train)
my_accuracy = 100 * my_model.score(counts.test, counts.y_test)
page.live(f"On this one split, the accuracy is {my_accuracy:.1f}%.")

# %% [markdown]
# (scenes-figure-7)=
# ## Where the errors fall
#
# (def-confusion-matrix)=
# A single accuracy hides which mistakes are made. A **confusion matrix** shows them: the entry in
# row $i$ and column $j$ is the percentage of test images of category $i$ that were assigned to
# category $j$. The mean of its diagonal is the measure of accuracy throughout Fei-Fei and Perona's
# paper. We can also allow the model several guesses, in decreasing order of the ELBO, and ask how
# often the true category is among them.

# %% tags=["hide-input"]
matrices = 100 * np.array(list(paper.confusion)) / SIZE["n_test"]
errors, within = matrices * (1 - np.eye(13)), {}
fig, (left, right) = subplots(
    1, 2, figsize=(7, 4.4), width_ratios=[3, 1]
)
plots.draw_confusion(left, matrices.mean(axis=0), NAMES)
for group, (start, stop) in GROUPS.items():
    block = errors[:, start:stop, start:stop]
    within[group] = block.sum(axis=2).mean(axis=1)
    centre = (start + stop - 1) / 2
    plots.draw_frames(left, [[centre, centre, stop - start]], "C3")
top = np.array(list(paper.top))
theirs = published("fp/accuracy/grid/pixels"), published("fp/top_two")
right.plot(range(1, 14), top.mean(axis=0), ".-", label="ours")
right.plot([1, 2], theirs, "k*", label="published")
right.set(xlabel="guesses", ylabel="true category found (%)")
right.set_xticks([1, 5, 9, 13])
right.legend(loc="lower right", handlelength=1)
show(
    fig,
    f"""**Confusion matrix and rank statistics (Figure 7 of Fei-Fei and
    Perona),** with pixels, as means over {len(SEEDS)} seeds. The squares
    outline the natural, man-made and indoor categories. The curve shows how
    often the true category is among the model's first few guesses.""",
    alt="""A 13 by 13 matrix with a dark diagonal, and a curve that
    rises steeply and levels off near 100 percent.""",
)

# %% [markdown]
# (scenes-two-guesses)=
# The errors are far from random. They gather among categories that look alike to us too.

# %% tags=["remove-input"]
recognised = matrices.mean(axis=0).diagonal()
say(f"""As the paper reports, the largest block of errors is indoors,
    where {within["indoor"].mean():.0f}% of the rooms are taken for another
    kind of room. The hardest single category is coast, of which only
    {recognised[0]:.0f}% are recognised. Coasts are often called open
    country or highway, probably because all three hold much empty sky and
    many horizontal edges. Allowing two guesses raises the accuracy to
    {spread(top[:, 1])}%, which is *{match(top[:, 1], theirs[1])}* than the
    published {theirs[1]}%.""")
for group in "natural", "man-made":
    excess = paired_interval(within["indoor"], within[group])
    claim("rooms are confused most", judge(*excess) == "holds")
claim(
    "coast is hardest, and is taken for open country or highway",
    recognised.argmin() == 0 and errors.mean(0)[0, 3:5].min() > 15,
)

# %% [markdown]
# (scenes-figure-4)=
# ## What the model has learnt
#
# One attraction of a generative model is that its parameters can be inspected. We look inside the
# model of the first split after 100 iterations of EM, beginning with the codebook. A pixel codeword
# is itself a small picture. A SIFT codeword is not, so we show the mean of the patches assigned to
# it.


# %% tags=["hide-input"]
def look_inside(data, method, options, seed, **setting):
    split = encode(seed, **setting)
    train, counts, y = split.train, split.test_counts, split.test.target
    model = make_model(method, options, seed)
    model.fit(split.train_counts, train.target)
    sums = np.zeros((len(split.codebook.centers_), 11 * 11))
    for path in train.subset(train.ranks(seed) < 10).paths:
        bag, frames = split.features.extract(path)
        patches = pixel_descriptors(path, frames, damping=0.03)
        np.add.at(sums, split.codebook.assign([bag])[0], patches)
    largest = np.abs(sums).max(axis=1, keepdims=True).clip(1e-9)
    return {
        "centers": split.codebook.centers_.astype(float).round(2),
        "mean_patches": np.rint(99 * sums / largest).astype(int),
        "members": split.train_counts.sum(axis=0),
        "theta": model.theta_.round(3),
        "log_beta": np.log(model.beta_).round(2),
        "files": [file_name(path) for path in split.test.paths],
        "truth": y,
        "predicted": model.predict(counts),
        "accuracy": 100 * model.score(counts, y),
        "bound": model.bound_trace_[-1] / split.train_counts.sum(),
        "patches": counts.sum(),
    }


inside = records.run(
    "scenes_inside",
    look_inside,
    [RUN | SIZE | dict(descriptor=d) for d in ("pixels", "sift")],
    check=RUN | TINY,
    tolerance={"accuracy": 2, "bound": 0.001, "patches": 0},
)
pixels, sift = inside.loc[0], inside.loc[1]
codewords = np.reshape(pixels.centers, (-1, 11, 11))
by_size = np.argsort(pixels.members)[::-1]
means = np.reshape(sift.mean_patches, (-1, 11, 11))
sheets = codewords[by_size], means[np.argsort(sift.members)[::-1]]
fig, axes = subplots(2, figsize=(7, 5))
for ax, tiles, title in zip(axes, sheets, ["pixels", "SIFT"]):
    plot.patches(np.split(tiles, range(22, len(tiles), 22)), ax=ax)
    ax.set(title=title, xticks=[], yticks=[])
show(
    fig,
    """**The codebooks (Figure 4 of Fei-Fei and Perona),** from the
    commonest codeword to the rarest, each stretched to full contrast. As
    the paper observes, most are simple edges, bars and gradients.""",
    alt="Two sheets of small grey tiles, most with an edge or a bar.",
)

# %% [markdown]
# (scenes-figure-5)=
# Next we ask which codewords a category expects. Given an image's proportions $\pi$, a patch has
# codeword $t$ with probability $\sum_k \pi_k \beta_{kt}$. The paper averages this over 1,000
# samples of $\pi$. Since it is linear in $\pi$, we get the exact average by inserting the mean
# $\bar\pi_c$ of the category's Dirichlet:
#
# $$ p(t \mid c) = \sum_{k=1}^{K} \bar\pi_{ck} \, \beta_{kt}. $$ (scenes-words)


# %% tags=["hide-input"]
def is_horizontal(centers):
    """Does each codeword vary more down its columns than across?"""
    squares = centers.reshape(-1, 11, 11)
    down = (np.diff(squares, axis=1) ** 2).sum(axis=(1, 2))
    across = (np.diff(squares, axis=2) ** 2).sum(axis=(1, 2))
    return down > across


proportions = steps.mean_proportions(pixels.theta)
beta = np.exp(pixels.log_beta)
p_codeword = proportions @ beta
ranked = np.argsort(-p_codeword, axis=1)
horizontal = dict(zip(NAMES, is_horizontal(codewords)[ranked[:, :20]]))
fig, axes = subplots(13, 3, figsize=(7, 5.2), width_ratios=[2, 2.6, 3])
for c, (left, middle, right) in enumerate(axes):
    left.bar(range(len(beta)), proportions[c], width=1)
    middle.stairs(p_codeword[c, by_size], fill=True, color="C1")
    plot.patches([codewords[ranked[c, :10]]], ax=right)
    left.set_ylabel(NAMES[c], rotation=0, ha="right", va="center")
    for ax in left, middle, right:
        ax.set(xticks=[], yticks=[])
left.set_xlabel("theme")
middle.set_xlabel("codeword")
right.set_xlabel("ten most probable codewords")
show(
    fig,
    f"""**Inside each category (Figure 5 of Fei-Fei and Perona):** its mean
    theme proportions and its codeword probabilities, each scaled to its own
    peak. The paper says that highways favour horizontal codewords and tall
    buildings vertical ones. Of their 20 most probable codewords,
    {horizontal["highway"].sum()} are horizontal for highways and
    {20 - horizontal["tall building"].sum()} are vertical for tall buildings.
    Notice also how alike the four rooms are.""",
    alt="Thirteen rows, each with two histograms and ten grey tiles.",
)

# %% [markdown]
# (scenes-figure-8)=
# To see a single theme, we draw the codewords to which it gives the most probability. The paper
# does this for the themes that dominate forests, and reads them as foliage and branches. Such names
# are supplied by the viewer, since the model knows only which codewords occur together.

# %% tags=["hide-input"]
forest = 100 * proportions[NAMES.index("forest")]
dominant = np.argsort(-forest)[:4]
fig, (left, right) = subplots(1, 2, figsize=(7, 2), width_ratios=[3, 2])
left.bar(range(len(forest)), forest)
left.bar(dominant, forest[dominant])
left.set(xlabel="theme", ylabel="mean proportion (%)")
tiles = codewords[np.argsort(-beta[dominant])[:, :5]]
plot.patches(tiles, [f"theme {k}" for k in dominant], ax=right)
show(
    fig,
    """**The forest's themes (Figure 8 of Fei-Fei and Perona).** The four
    largest are orange, and their five most probable codewords are on the
    right.""",
    alt="A bar chart of 40 themes, and four rows of five grey tiles.",
)

# %% [markdown]
# (scenes-figure-6)=
# The paper also marks, on test images, the patches whose codewords are *significant* for the true
# category, and remarks that misclassified images have fewer of them. It defines significance only
# as "90% of the probabilistic weight". We take a category's significant codewords to be the fewest
# whose probabilities {eq}`scenes-words` add up to 90%. They cover most of an image, so the figure
# marks only the ten most probable.


# %% tags=["hide-input"]
def mark_patches(data, method, options, seed, **setting):
    """Mark each category's first right and first wrong test image."""
    split = encode(seed, **setting)
    model = make_model(method, options, seed)
    model.fit(split.train_counts, split.train.target)
    p_codeword = steps.mean_proportions(model.theta_) @ model.beta_
    top_ten = np.argsort(-p_codeword)[:, :10]
    centers = split.codebook.centers_
    kinds = 1 + is_horizontal(centers)
    kinds[np.linalg.norm(centers, axis=1).argmin()] = 0  # the flat one
    y, answers = split.test.target, model.predict(split.test_counts)
    _, firsts = np.unique(2 * y + (answers != y), return_index=True)
    found = []
    for i in firsts:
        image = datasets.read_image(split.test.paths[i])
        bag, frames = split.features.extract(image)
        x = split.codebook.assign([bag])[0]
        marks = np.c_[frames[:, :2], kinds[x]].astype(int)
        marks = marks[np.isin(x, top_ten[y[i]])]
        file = file_name(split.test.paths[i])
        found.append([y[i], answers[i], file, image.shape, marks])
    return {"images": found, "patches": split.test_counts.sum()}


marked = records.run(
    "scenes_marks",
    mark_patches,
    [RUN | SIZE],
    check=RUN | TINY,
    tolerance={"patches": 0},
).images[0]
marked = [row for row in marked if row[0] in (0, 4, 8, 9)]
blanks = [np.full(row[3], 0.93) for row in marked]
titles = [f"{NAMES[row[0]]},\ncalled {NAMES[row[1]]}" for row in marked]
fig, axes = plots.gallery(blanks, titles, columns=4, height=1.95)
for ax, (_, _, file, _, marks) in zip(axes, marked):
    offer_photo(ax.images[0], f"scenes/{file}")
    x, y, kinds = np.reshape(marks, (-1, 3)).T
    for kind, style in enumerate(["C2.", "C3|", "C5_"]):
        ax.plot(x[kinds == kind], y[kinds == kind], style, ms=3.5)
show(
    fig,
    """**Where the most probable codewords lie (Figure 6 of Fei-Fei and
    Perona),** in the first recognised and the first misclassified test
    image of four categories. A dot is a flat patch, a dash a horizontal
    codeword and a bar a vertical one.""",
    alt="Image frames in pairs, strewn with dots, dashes and bars.",
)

# %% [markdown]
# A few examples cannot establish that misclassified images have fewer significant codewords, so we
# measure the difference. For every test image we find the percentage of its patches whose codewords
# are significant for its true category.


# %%
def measure_coverage(data, method, options, seed, **setting):
    """The percentage of patches whose codewords are significant."""
    split = encode(seed, **setting)
    model = make_model(method, options, seed)
    model.fit(split.train_counts, split.train.target)
    counts, y = split.test_counts, split.test.target
    marked = counts * steps.significant_codewords(model)[y]
    covered = 100 * marked.sum(axis=1) / counts.sum(axis=1)
    correct = model.predict(counts) == y
    return {
        "right": covered[correct].mean(),
        "wrong": covered[~correct].mean(),
        "patches": counts.sum(),
    }


covered = records.run(
    "scenes_coverage",
    measure_coverage,
    [RUN | SIZE | dict(seed=seed) for seed in SEEDS],
    check=RUN | TINY,
    tolerance={"right": 0.3, "wrong": 0.3, "patches": 0},
)

# %% tags=["remove-input"]
fewer = paired_interval(covered.right, covered.wrong)
say(f"""The paper's remark holds, but the effect is small. Over {len(SEEDS)}
    seeds, significant codewords cover {spread(covered.right)}% of the
    patches in recognised images and {spread(covered.wrong)}% in the
    others, a difference of {page.interval(*fewer)} points.""")
claim("misclassified images have fewer", 0 < fewer[1] < fewer[2] < 5)

# %% [markdown]
# (scenes-figure-9)=
# Finally, categories that mix the themes in similar proportions ought to be similar kinds of place.
# The paper shows this with a *dendrogram*, a tree that is built by repeatedly merging the two
# closest groups of categories. It does not define its "pseudo-euclidean" distance. We use the
# Euclidean distance between the means $\bar\pi_c$, averaged over all pairs of categories with one
# from each group.

# %% tags=["hide-input"]
trees, n_grouped = [], 0
for theta in paper.theta:
    tree = hierarchy.linkage(steps.mean_proportions(theta), "average")
    _, nodes = hierarchy.to_tree(tree, rd=True)
    n_grouped += {9, 10, 11, 12} in [set(n.pre_order()) for n in nodes]
    trees.append(tree)
fig, ax = subplots(figsize=(7, 2.7))
style = dict(orientation="right", color_threshold=0, leaf_font_size=10)
hierarchy.dendrogram(trees[0], labels=NAMES, ax=ax, **style)
ax.set_xlabel("distance between mean theme proportions")
show(
    fig,
    f"""**A tree of the categories (Figure 9 of Fei-Fei and Perona),** from
    the first converged fit. As in the paper, the four rooms form a branch
    of their own, and they do so for {n_grouped} of our {len(SEEDS)} seeds.
    No label tells the model that they are related.""",
    alt="A tree of 13 categories, in which the rooms join early.",
)
claim("the rooms form a branch", n_grouped == len(SEEDS))

# %% [markdown]
# (scenes-table-2)=
# (gap-natural)=
# ## The four natural categories
#
# Table 2 of Fei-Fei and Perona compares their model with two earlier methods on the four categories
# that all three have in common: coast, forest, mountain and open country. That table gives the
# theme model's number of categories as 13, so the accuracy that it quotes appears to be the mean of
# four diagonal entries of the full confusion matrix. On that reading we fall far short. The authors
# may instead have set the other nine categories aside, so we try two more readings. In one, the
# same model may choose only among the four. In the other, the codebook and the themes are also
# learnt from those four alone.


# %%
def split_natural(seed, n_train):
    parts = datasets.split_scenes(seed, n_train)
    return [images.subset(images.target < 4) for images in parts]


def run_natural(data, method, options, seed, most, **setting):
    split = encode(seed, divide=split_natural, **setting)
    model = make_model(method, options, seed)
    result = fit_until_converged(model, split, most)
    return {
        k: result[k] for k in ("accuracy", "objective", "converged")
    }


alone = records.run(
    "scenes_natural",
    run_natural,
    [RUN | SIZE | dict(most=MOST, seed=seed) for seed in SEEDS],
    check=RUN | TINY | dict(most=200),
    tolerance={"accuracy": 5, "objective": 0.001},
)

# %% tags=["hide-input"]
readings = {
    (13, 13): paper.natural,
    (13, 4): paper.among_four,
    (4, 4): alone.accuracy,
}
rows = [
    {"trained on": n_trained, "chooses among": n_choices}
    | tables.beside_paper(accuracy, "fp/natural/themes")
    for (n_trained, n_choices), accuracy in readings.items()
]
page.table(
    rows,
    f"""Three readings of Table 2 of Fei-Fei and Perona: accuracy (%) on the
    natural categories, with pixels, at convergence, over {len(SEEDS)} seeds.""",
)
verdicts = [row["verdict"] for row in rows]
claim(
    "only the last matches", verdicts == ["lower", "lower", "matches"]
)
say(f"""Only the last reading matches, which does not prove that the
    authors used it. The other two methods in their table, which we did not
    rerun, score {published("fp/natural/vogel"):.0f}% {{cite:p}}`vogel2004` and
    {published("fp/natural/oliva"):.0f}% {{cite:p}}`oliva2001`. Both need
    people to annotate patches or properties of the training images,
    whereas the theme model needs only each image's category.""")

# %% [markdown]
# ## Summary
#
# - Theme Model 1 matches its published accuracies on the 13 categories if each E-step makes one
#   pass, and with pixels only narrowly. With two guesses its accuracy is lower than published.
# - The paper's observations hold: rooms are confused most and group together in the tree, and
#   misclassified images have slightly fewer significant codewords.
# - The accuracy on the natural categories matches only if the model is trained on those four alone.
#
# ## Further reading
#
# - {cite:t}`oliva2001` describe a scene by its global layout, with no patches or codewords.
# - {cite:t}`lazebnik2006` count codewords in a pyramid of cells, which restores some of the layout.
#
# ## Exercises
#
# ```{exercise} How large is luck? (easy)
# :label: scenes-luck
# The paper reports 64.0% with pixels and 65.2% with SIFT. Suppose that each of 650 independent test
# images is recognised with probability 0.64. What is the standard deviation of the measured
# accuracy? Do the two published numbers show that SIFT is better?
# ```
#
# ```{solution} scenes-luck
# :class: dropdown
# The number of correct answers is binomial, so the accuracy has the standard deviation
# $\sqrt{0.64 \times 0.36 / 650} = 0.019$, or 1.9 points. That exceeds the difference of 1.2 points,
# so the two numbers alone do not show it. We need paired differences over several seeds.
# ```
#
# ```{exercise} Indoors or out? (medium)
# :label: scenes-indoors
# Suppose that we want only an image's group: natural, man-made or indoor. Is it best to report the
# group of the most probable category?
# ```
#
# ```{solution} scenes-indoors
# :class: dropdown
# Not always. The probability of a group is the sum of $p(c \mid x)$ over its categories, and we
# should choose the largest sum. If street has probability 0.4 and each of the four rooms 0.15, the
# most probable category is outdoors, yet the image is indoors with probability 0.6.
# ```
