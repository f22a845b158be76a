# %% [markdown]
# (ch-scenes)=
# # Thirteen scene categories
#
# Can a model that sees only how often each kind of small patch occurs tell a kitchen from a coast?
# {cite:t}`feifei2005` try it on 13 categories of scene, then open the fitted model to show what it
# learnt. This chapter repeats both: their Figures 1 and 4 to 9, and Table 2.
#
# (scenes-figure-1)=
# The images are grey and about 250 pixels high. Eight categories come from {cite:t}`oliva2001`.

# %% tags=["hide-input"]
import warnings

import numpy as np
from scipy.cluster import hierarchy
from sklearn import model_selection
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import (
    KMeansVocabulary,
    PatchFeatures,
    ThemeModel,
    datasets,
    plot,
)
from lmvlib.datasets import photograph, split_scenes
from lmvlib.features.pixels import pixel_descriptors
from lmvlib.study import page, plots, records
from lmvlib.study.bags import mean_image, patch_bags
from lmvlib.study.claims import claim
from lmvlib.study.copies import digest_here
from lmvlib.study.metrics import (
    judge,
    match,
    paired_bootstrap,
    paired_interval,
)
from lmvlib.study.page import published, say, show, spread, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import PATCHES, THEMES
from lmvlib.study.storage import cached
from lmvlib.study.tables import beside_paper, listed, pick

NAMES = list(datasets.scenes.CATEGORIES.values())
LABEL = {"pixels": "pixels", "sift": "SIFT"}
GROUPS = {"natural": (0, 4), "man-made": (4, 9), "indoor": (9, 13)}
RULE = "{ref}`verdict <scorecard-rule>`"


def mean_images(data, side, n_images=None):
    """Each category's mean image, and the name of its first file."""
    scenes, means, files = datasets.load_scenes(), [], []
    for c in range(13):
        paths = scenes.subset(scenes.target == c).paths[:n_images]
        means.append(mean_image(paths, side))
        files.append(f"{paths[0].parent.name}/{paths[0].name}")
    return {"means": means, "files": files}


average = records.run(
    "scenes_means",
    mean_images,
    [dict(data="scenes", side=40)],
    check=dict(data="scenes", side=4, n_images=2),
    tolerance={"means": 1},
).loc[0]
fig, axes = subplots(3, 5, figsize=(7, 4.5))
for row, (group, (a, b)) in zip(axes, GROUPS.items()):
    for ax, c in zip(row, range(a, b)):
        picture = ax.imshow(average.means[c], interpolation="bicubic")
        offer_photo(picture, f"scenes/{average.files[c]}")
        ax.set(title=NAMES[c], xticks=[], yticks=[], frame_on=False)
    row[0].set_ylabel(group)
    row[-1].set_axis_off()
show(
    fig,
    """**The 13 categories (the paper's Figure 1).** Each tile is the
    mean of a category's images, at full contrast, or its first image
    if the photographs are shown. On average, coast, open country and
    highway all have a pale sky over a level horizon.""",
    alt="Thirteen grey tiles in three rows, one for each category.",
    photo=True,
)

# %% [markdown]
# **The model can.** It recognises about three images in five, where guessing gets one in 13.
# That is near the paper's result, but no better than a model without themes.
#
# A *theme* is a distribution over kinds of patch, learnt without a name: one may favour level
# edges, and another {ref}`fine texture <scenes-figure-8>`. An image is a mixture of themes, and a
# category is a habit of mixing them. We fit {ref}`Theme Model 1 <ch-theme-models>` in two ways.
#
# - **ML** is the paper's. It learns each category's Dirichlet parameters $\theta_c$ by maximum
#   likelihood.
# - **Fixed** is ours. It learns only a category's mean mixture. The *precision*
#   $\sum_k \theta_{ck}$, which says how closely images keep to that mean, is set beforehand.
#
# One fit runs live, and the rest come from {ref}`records <ref-rerun>`. With the
# {ref}`data <ref-data>`, `QUICK = True` computes those afresh on fewer images, words and splits.

# %%
QUICK = False

PAPER = dict(n_train=100, n_test=50, n_words=174)
SIZE = dict(n_train=10, n_test=5, n_words=40) if QUICK else PAPER
SEEDS = range(2 if QUICK else 5)
SEARCH_SIZE = dict(n_train=8, n_words=30) if QUICK else {}
N_REST = 5 if QUICK else None  # None tests on all the other images
MOST = 200 if QUICK else 3000  # iterations of EM
DAMPINGS = [0.03, 0.3] if QUICK else [0, 0.01, 0.03, 0.1, 0.3]

# %% [markdown]
# (scenes-steps)=
# ## From an image to a decision
#
# 1. **Patches.** Place a square patch every 10 pixels, with a random side of 10 to 30 pixels.
# 2. **Descriptors.** Describe each by {ref}`SIFT <ch-patches>`, without RootSIFT's square root, or
#    by *pixels*: the patch reduced to $11 \times 11$ grey values, and normalised.
# 3. **Codewords.** Cluster the training descriptors by {ref}`k-means <ch-bof>`, drop tiny clusters,
#    and count how many of an image's patches fall nearest to each centre, or *codeword*.
# 4. **Decision.** Fit the model by {ref}`variational EM <ch-vmp>`, and give a new image the
#    category under which its bound on the log-likelihood is highest.
#
# The paper does not say how it normalises. As in {eq}`patches-pixels`, we turn grey values $p$,
# which run from 0 to 1 and have mean $\bar p$ and standard deviation $\sigma_p$, into
#
# $$ \frac{p - \bar p}{\sqrt{\sigma_p^2 + \epsilon^2}}. $$ (scenes-damping)
#
# The *damping* $\epsilon$ keeps the noise of an empty sky from being stretched into a strong
# pattern. For SIFT, the same option sets the contrast below which a descriptor fades.
#
# (scenes-protocol)=
# ## The protocol
#
# The paper draws 100 training images from each category, learns 174 codewords from half of them,
# and fits 40 themes. Its section 3 tests on all the other images, but its Figure 7, the source of
# the headline, on 50 a category. We use 50 here, and all the others in the
# {ref}`next chapter <ch-what-matters>`. *Accuracy* is the mean over categories of the percentage of
# test images recognised.
#
# Our copy of the data is the later one of {cite:t}`lazebnik2006`, with 3,859 images: 216 bedrooms
# (the paper has 174), 210 kitchens (151) and 215 offices (216). Eighteen pairs of files are
# identical, 16 of them living rooms. Our splits keep each pair on one side.
#
# The paper's 174 codewords are what pruning left of its pixel codebook. It does not say how many it
# started with, how small a cluster was pruned, or how large its SIFT codebook was. For both
# descriptors we start with 174, and drop clusters of fewer than five patches. This function takes
# steps 1 to 3.


# %%
def encode(seed, n_train=100, n_test=50, n_words=174, **patches):
    """The codebook, then (counts, labels) to train and to test.

    Numbers of images are per category. None tests on all the rest.
    """
    features = PatchFeatures(**PATCHES | patches)

    def compute():
        train, test = split_scenes(seed, n_train)
        if n_test is not None:
            test = test.subset(test.ranks(seed) < n_test)
        half = train.subset(train.ranks(seed) < n_train / 2)
        words = KMeansVocabulary(n_words, min_size=5, random_state=seed)
        words.fit(patch_bags(features, half.paths))
        return [words] + [
            (words.transform(patch_bags(features, s.paths)), s.target)
            for s in (train, test)
        ]

    key = seed, n_train, n_test, n_words, features.get_params()
    return cached((digest_here("scenes"), key), compute)  # kept on disk


# %% [markdown]
# The book keeps the counts of the first split as a record. Below, `data` names the data set that a
# record needs, and `check` is a tiny run that the book's tests repeat.


# %%
def count_words(data, seed, **setting):
    _, (train, y_train), (test, y_test) = encode(seed, **setting)
    labels = {"y_train": y_train, "y_test": y_test}
    return {
        "train": train,
        "test": test,
        "patches": test.sum(),
    } | labels


DAMPING, DESCRIPTORS = 0.03, ["pixels", "sift"]
BASE = dict(data="scenes", damping=DAMPING, descriptor="pixels", seed=0)
TINY = dict(n_train=6, n_test=10, n_words=20)
first_split = records.run(
    "scenes_counts",
    count_words,
    [BASE | PAPER | dict(descriptor=d) for d in DESCRIPTORS],
    check=BASE | TINY,
    tolerance={"patches": 0, "y_test": 0, "test": 3},
).set_index("descriptor")

# %% [markdown]
# (scenes-live)=
# ## Fit it yourself
#
# Step 4 takes a few seconds on those counts. Change a setting, and run the cell again. To be quick,
# EM stops after 100 iterations, and we silence its warning.

# %%
N_THEMES = 40
DESCRIPTOR = "pixels"  # or "sift"
PRECISION = None  # None learns it (ML); a number such as 300 fixes it

warnings.simplefilter("ignore", ConvergenceWarning)
split = first_split.loc[DESCRIPTOR]
mine = dict(n_themes=N_THEMES, precision=PRECISION, smoothing=0.01)
my_model = ThemeModel(random_state=0, **THEMES | mine)
my_model.fit(split.train, split.y_train)
my_accuracy = 100 * my_model.score(split.test, split.y_test)
page.live(
    f"With {N_THEMES} themes, the accuracy is {my_accuracy:.1f}%."
)

# %% [markdown]
# A recorded run takes the same steps. {ref}`Validation <scenes-choices>` chose its options, and
# those of the next chapter's rivals, among them a linear support vector machine (SVM).

# %%
ML, FIXED = "Model 1, ML", "Model 1, fixed"
EM = dict(n_themes=40, smoothing=0.1, init="images")
EM |= dict(max_iter=100, n_steps=1, tol=1e-5)
APART = EM | dict(share_themes=False)
METHODS = {
    ML: EM | dict(precision=None, smoothing=0.01),
    FIXED: EM | dict(precision=300),
    "Model 2, ML": APART | dict(precision=None, max_iter=30),
    "Model 2, fixed": APART | dict(precision=300),
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "SVM": dict(power=0.5, C=1),
}


def classifier(method, options, seed):
    """A theme model, or a linear SVM on a power of the counts."""
    if method == "SVM":
        return make_pipeline(
            FunctionTransformer(lambda n: n ** options["power"]),
            Normalizer(),
            LinearSVC(C=options["C"], random_state=seed),
        )
    # EM stops at `max_iter` on purpose: validation chose it.
    warnings.simplefilter("ignore", ConvergenceWarning)
    return ThemeModel(random_state=seed, **THEMES | options)


def score(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    bounds = model.log_likelihood(counts)
    confusion = confusion_matrix(y, bounds.argmax(axis=1))
    # The true category's rank is the number of categories above it.
    rank = (bounds > bounds[np.arange(len(y)), y, None]).sum(axis=1)
    natural = y < 4  # the natural categories come first
    among_four = bounds[natural, :4].argmax(axis=1) == y[natural]
    return {
        "accuracy": 100 * np.mean(rank == 0),
        "top": [100 * np.mean(rank <= n) for n in range(13)],
        "natural": 100 * np.mean(rank[natural] == 0),
        "among_four": 100 * among_four.mean(),
        "confusion": confusion,
        "theta": model.theta_.round(3),
        "bound": bounds[np.arange(len(y)), y].sum() / counts.sum(),
        "patches": counts.sum(),
    }


RUN = BASE | dict(method=ML, options=METHODS[ML])
CHECK = RUN | TINY
CLOSE = {"accuracy": 2, "bound": 0.001, "patches": 0}
[recorded] = records.run(
    "scenes_accuracy",
    score,
    [RUN | PAPER],
    check=CHECK,
    tolerance=CLOSE,
).accuracy
say(f"The record of this split, with pixels, has {recorded:.1f}%.")
claim(
    "the live fit equals its record", abs(my_accuracy - recorded) < 0.5
)

# %% [markdown]
# ## Accuracy
#
# The paper says to optimise in the E-step, but not how far. We try one pass through its equations
# 10 and 11 in each E-step, and 20. "ML" alone means one pass and at most 100 iterations of EM.
# Every ± is a standard deviation over five seeds, each of which draws a new split, codebook and
# start for EM.

# %%
FULL = "Model 1, ML, 20 passes"
FITS = {
    ML: METHODS[ML],
    FULL: METHODS[ML] | dict(n_steps=20),
    FIXED: METHODS[FIXED],
}
results = records.run(
    "scenes_accuracy",
    score,
    [
        BASE | SIZE | dict(method=method, options=options) | setting
        for method, options in FITS.items()
        for setting in records.grid(descriptor=DESCRIPTORS, seed=SEEDS)
    ],
    check=[CHECK | dict(method=m, options=FITS[m]) for m in FITS],
    tolerance=CLOSE,
)

# %% [markdown]
# ### Run to convergence
#
# The paper runs EM "till convergence", and a fit that stops early may owe its accuracy to that. So
# we let both ML fits go on. EM raises an *objective*: the training images' bound on the
# log-likelihood, plus a small term for the smoothing. We call a fit *converged* when 100 iterations
# gain less than $10^{-4}$ nats a patch. The other options stay as tuned for 100 iterations.


# %%
def em_blocks(method, options, seed, train, most):
    """Yield the model, objective and gain every 100 iterations."""
    model = classifier(method, options, seed)
    model.set_params(max_iter=100, tol=0, warm_start=True)
    for _ in range(most // 100):
        trace = model.fit(*train).bound_trace_ / train[0].sum()
        yield model, trace[-1], (gain := trace[-1] - trace[-100])
        if gain < 1e-4:
            return


def letters(y, predicted, seed, n_train, n_rest):
    """A letter for each image's category, a capital if recognised."""
    _, test = split_scenes(seed, n_train)
    tested = test.subset(test.ranks(seed) < (n_rest or np.inf)).paths
    codes = np.where(predicted == y, ord("A"), ord("a")) + y
    found = dict(zip(tested, map(chr, codes)))
    everything = datasets.load_scenes().paths
    return "".join(found.get(path, ".") for path in everything)


def converge(data, method, options, seed, most, n_rest, **setting):
    _, train, rest = encode(seed, **setting | dict(n_test=n_rest))
    ranks = split_scenes(seed, setting["n_train"])[1].ranks(seed)
    few = ranks[ranks < (n_rest or np.inf)] < setting["n_test"]
    counts, y, path = rest[0][few], rest[1][few], []
    for model, objective, gain in em_blocks(  # noqa: B007
        method, options, seed, train, most
    ):
        if model.n_iter_ in (100, 200, 400, 800, 1600):
            path.append([objective, 100 * model.score(counts, y)])
    bounds = model.log_likelihood(rest[0])
    order = np.argsort(-bounds, axis=1)
    rank = (order == rest[1][:, None]).argmax(axis=1)[few]
    among_four = bounds[few, :4].argmax(axis=1) == y
    return {
        "n_iter": model.n_iter_,
        "converged": bool(gain < 1e-4),
        "gain": gain,
        "objective": objective,
        "path": [*path, [objective, 100 * np.mean(rank == 0)]],
        "accuracy": 100 * np.mean(rank == 0),
        "top": [100 * np.mean(rank <= n) for n in range(13)],
        "natural": 100 * np.mean(rank[y < 4] == 0),
        "among_four": 100 * among_four[y < 4].mean(),
        "confusion": confusion_matrix(y, order[few, 0]),
        "theta": model.theta_.round(3),
        "letters": letters(
            rest[1], order[:, 0], seed, setting["n_train"], n_rest
        ),
    }


SPLITS = records.grid(descriptor=DESCRIPTORS, seed=SEEDS)
LONG = BASE | SIZE | dict(most=MOST, n_rest=N_REST)
converged = records.run(
    "scenes_converged",
    converge,
    [
        LONG | dict(method=method, options=FITS[method]) | setting
        for setting in SPLITS
        for method in (ML, FULL)
    ],
    check=[
        CHECK | dict(method=m, options=FITS[m], most=200, n_rest=10)
        for m in (ML, FULL)
    ],
    tolerance={"accuracy": 2, "objective": 0.001},
)

# %% [markdown]
# (gap-themes)=
# The fit with the higher objective stands for the paper's method. That rule needs no test image,
# though a prototype had scored both fits on some.

# %% tags=["hide-input"]
DONE, STUCK = f"{ML}, converged", f"{FULL}, converged"
converged["method"] += ", converged"
runs = dict(list(results.groupby(["descriptor", "method"])))
runs |= dict(list(converged.groupby(["descriptor", "method"])))
s = {key: np.median(np.sum([*r.theta], 2)) for key, r in runs.items()}
paper, n_iter = runs["pixels", DONE], converged.n_iter
mean = {key: rows.accuracy.mean() for key, rows in runs.items()}
page.table(
    (
        {"fit": f"{LABEL[d]}, {m}", "precision": f"{s[d, m]:.0f}"}
        | beside_paper(runs[d, m].accuracy, f"fp/accuracy/grid/{d}")
        for d in DESCRIPTORS
        for m in (DONE, ML, STUCK, FULL, FIXED)
    ),
    f"""Each fit's median precision, accuracy (%) and {RULE}. Of the
    {len(converged)} long fits, {converged.converged.sum()} converged,
    after {n_iter.min()} to {n_iter.max():,} iterations.""",
)
fig, axes = subplots(1, 2, figsize=(7, 3.4), sharey=True)
for ax, d in zip(axes, DESCRIPTORS):
    for one, many in zip(runs[d, DONE].path, runs[d, STUCK].path):
        for path, style in (one, "C0o"), (many, "C1s"):
            x, y = (np.array(path) - [one[0][0], 0]).T
            ax.plot(1000 * x, y, style[:2], lw=1)
            ax.plot(1000 * x[-1], y[-1], style)
    ax.axhline(published(f"fp/accuracy/grid/{d}"), c="k", ls="--")
    ax.set_title(LABEL[d])
axes[0].set_ylabel("accuracy (%)")
fig.supxlabel("objective (thousandths of a nat a patch)", size=10.5)
ends = [ax.lines[i] for i in (1, 3, -1)]
ax.legend(ends, ["one pass", "20 passes", "published"], loc=4)
show(
    fig,
    """**Accuracy against the objective.** Each line follows one split
    from iteration 100 to its last, which is marked. Zero is that
    split's one-pass fit at iteration 100. The two ways of fitting end
    far apart, and on average neither gains accuracy on the way.""",
    alt="""Two plots. Long, nearly level lines for one pass lie above
    short ones for 20 passes, and end further to the right.""",
)
claim("about three in five are right", 57 < mean["pixels", DONE] < 63)
for d in DESCRIPTORS:
    claim(
        f"one pass ends higher, and loses little on the way ({d})",
        *(runs[d, DONE].objective.values > runs[d, STUCK].objective),
        -2 < mean[d, DONE] - mean[d, ML] < 0.5,
        mean[d, STUCK] < min(mean[d, DONE] - 5, mean[d, FULL] + 0.5),
        5 * s[d, STUCK] < s[d, DONE] < 100,
    )
    verdict = match(mean[d, DONE], published(f"fp/accuracy/grid/{d}"))
    claim(f"the accuracy matches ({d})", verdict == "matches")

# %% [markdown]
# **The accuracy does not come from stopping early.** One pass ends with the higher objective on
# every split, so it is the paper's method from here on, and converging costs it under 2 points.
# With 20 passes EM settles in a worse local maximum, with a far lower precision, which the
# {ref}`next chapter <ch-what-matters>` shows to cost accuracy. A likely cause is that a thorough
# E-step commits each image to a few themes while the themes are still poor. Neither maximum need be
# the global one, and the objective is a bound, which is {ref}`looser at a low precision <ch-vmp>`.
#
# ### Does it beat the texton model?
#
# The paper says that Model 1 beats the *texton* model, which has one distribution over codewords
# for each category. That has one option, the smoothing. We tune it on each split, by
# cross-validation within the training images. A variant of ours also tunes a power to which the
# counts are raised. The differences are small, so we test on all the images left after training.


# %%
def tuned_texton(data, powers, seed, n_rest, **setting):
    _, (known, labels), (counts, y) = encode(
        seed, **setting | dict(n_test=n_rest)
    )
    groups = np.unique(known, axis=0, return_inverse=True)[1]
    searches = {
        power: model_selection.GridSearchCV(
            MultinomialNB(fit_prior=False),  # the texton model
            {"alpha": [0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100]},
            cv=model_selection.StratifiedGroupKFold(4),
        ).fit(known**power, labels, groups=groups)
        for power in powers
    }
    power = max(powers, key=lambda power: searches[power].best_score_)
    model = searches[power].best_estimator_
    predicted = model.predict(counts**power)
    n_train = setting["n_train"]
    return {
        "power": power,
        "smoothing": model.alpha,
        "log_beta": model.feature_log_prob_.mean(),
        "letters": letters(y, predicted, seed, n_train, n_rest),
    }


POWERS = {"texton": (1,), "texton, power tuned": (0.25, 0.5, 0.75, 1)}
textons = records.run(
    "scenes_texton",
    tuned_texton,
    [
        BASE | SIZE | dict(powers=powers, n_rest=N_REST) | setting
        for setting in SPLITS
        for powers in POWERS.values()
    ],
    check=BASE | TINY | dict(powers=(1,), n_rest=10),
    tolerance={"log_beta": 0.02},
)


# %% [markdown]
# (scenes-texton)=
# **We find no lead.** The converged model is level with the texton model on pixels, and loses with
# SIFT. It loses to our variant with both.


# %% tags=["hide-input"]
def points(text):
    """A score for each image, whose mean is the accuracy."""
    marks = np.array(list(text))  # "." marks a training image
    kind = np.unique(np.char.lower(marks), return_inverse=True)[1]
    weight = len(marks) / (13 * np.bincount(kind)[kind])
    return 100 * np.char.isupper(marks) * weight


rows, lead = [], {}
for d in DESCRIPTORS:
    ours = np.array([*map(points, runs[d, DONE].letters)])
    for name, powers in POWERS.items():
        rival = pick(textons, descriptor=d, powers=list(powers))
        theirs = np.array([*map(points, rival.letters)])
        lead[d, name] = found = paired_bootstrap(ours, theirs)
        cells = theirs.mean(axis=1), ours.mean(axis=1)
        verdict = page.interval(*found), judge(*found)
        rows.append([f"{LABEL[d]}, {name}", *cells, *verdict])
listed(
    ["rival", "its accuracy", "Model 1", "lead", RULE],
    rows,
    caption="""Model 1 against texton models (%). Brackets hold a 95%
    *paired bootstrap* interval: we average each image's difference over
    the splits, and draw the images again with replacement.""",
)
claim(
    "Model 1 ties with the texton model on pixels, and otherwise loses",
    [row[-1] for row in rows] == ["inconclusive"] + ["fails"] * 3,
)

# %% [markdown]
# (scenes-figure-7)=
# ## Where the errors fall (Figure 7)

# %% tags=["hide-input"]
tables = 100 * np.array(list(paper.confusion)) / SIZE["n_test"]
errors, within = tables * (1 - np.eye(13)), {}
fig, ax = subplots(figsize=(6, 5.4))
plots.draw_confusion(ax, tables.mean(axis=0), NAMES)
for group, (a, b) in GROUPS.items():
    within[group] = errors[:, a:b, a:b].sum(axis=2).mean(axis=1)
    plots.draw_frames(ax, [[(a + b - 1) / 2] * 2 + [b - a]], "C3")
outdoors = np.maximum(within["natural"], within["man-made"])
M, hits = tables.mean(axis=0), tables.mean(axis=0).diagonal()
show(
    fig,
    f"""**Confusion table (the paper's Figure 7, left)** of the converged
    fits with pixels, in percent of each row, with the groups
    outlined. As in the paper, the
    densest block of errors is indoors: {within["indoor"].mean():.0f}% of
    rooms are taken for another room. Only {hits[9:].mean():.0f}% of rooms
    are recognised, against {hits[:9].mean():.0f}% of other scenes.""",
    alt="A 13 by 13 table with a dark diagonal and three blocks outlined.",
)
three = [NAMES.index(n) for n in ("coast", "open country", "highway")]
block = M[np.ix_(three, three)]
horizons = (block.sum() - block.trace()) / 3
sift_coast = np.mean(list(runs["sift", DONE].confusion), axis=0)[0]
say(f"""**Coast, open country and highway** are a second knot, which cuts
    across the groups: {horizons:.0f}% of their images are taken for
    another of the three. Coast is the hardest category of all. Only
    {M[0, 0]:.0f}% of coasts are recognised, while {block[0, 1]:.0f}% are
    called open country and {block[0, 2]:.0f}% highway. Neither is
    often called coast. With SIFT, {100 * sift_coast[0] / sift_coast.sum():.0f}% of
    coasts are recognised.""")
claim(
    "rooms are confused most, then wide horizons, and coast is hardest",
    within["indoor"].mean() > horizons > outdoors.mean(),
    hits.argmin() == 0 and block[1:, 0].max() < block[0, 1:].min() / 3,
)

# %% [markdown]
# A likely cause is that all three hold much empty sky and many level edges. Colour and layout would
# help to tell sea from field or road, but the images are grey, and counts do not say where a patch
# lay.
#
# (scenes-two-guesses)=
# The second guess often mends the first.

# %% tags=["hide-input"]
fig, ax = subplots()
for d, method in [(d, m) for d in DESCRIPTORS for m in (DONE, FIXED)]:
    top = np.mean(list(runs[d, method].top), axis=0)
    line = "-" if method == DONE else "--"
    ax.plot(range(1, 14), top, line, label=f"{method}, {LABEL[d]}")
marks = published("fp/accuracy/grid/pixels"), published("fp/top_two")
ax.plot([1, 2], marks, "k*", ms=9, label="published, pixels")
ax.set(xticks=range(1, 14), xlabel="number of guesses allowed")
ax.set(ylabel="true category found (%)")
ax.legend()
show(
    fig,
    f"""**Rank statistics (the paper's Figure 7, right).** With pixels,
    the converged fit's first two guesses hold the true category for
    {spread(paper.top.str[1])}% of images. The paper has {marks[1]}%,
    so our {RULE} is *{match(paper.top.str[1], marks[1])}*.""",
    alt="Four curves rise steeply, then level off near 100 percent.",
)

# %% [markdown]
# (scenes-figure-4)=
# ## The codebook (Figure 4)
#
# Figures 4 to 6, 8 and 9 look inside ML at 100 iterations, and draw the first split. A SIFT centre
# is not a picture, so we also average the patches of each codeword, in ten training images a
# category.


# %%
def look_inside(data, method, options, seed, **setting):
    words, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    images, test = split_scenes(seed, setting["n_train"])
    test = test.subset(test.ranks(seed) < setting["n_test"])

    features = PatchFeatures(**PATCHES).set_params(
        descriptor=setting["descriptor"], damping=setting["damping"]
    )
    sums = np.zeros((len(words.centers_), 121))
    for path in images.subset(images.ranks(seed) < 10).paths:
        bag, frames = features.extract(path)
        patches = pixel_descriptors(path, frames, damping=DAMPING)
        np.add.at(sums, words.assign([bag])[0], patches)
    largest = np.abs(sums).max(axis=1, keepdims=True).clip(1e-9)
    return {
        "centers": words.centers_.astype(float).round(2),
        "mean_patches": np.rint(99 * sums / largest).astype(int),
        "members": train[0].sum(axis=0),
        "theta": model.theta_.round(3),
        "log_beta": np.log(model.beta_).round(2),
        "files": [f"{p.parent.name}/{p.name}" for p in test.paths],
        "truth": y,
        "predicted": model.predict(counts),
        "accuracy": 100 * model.score(counts, y),
        "bound": model.bound_trace_[-1] / train[0].sum(),
        "patches": counts.sum(),
    }


inside = records.run(
    "scenes_inside",
    look_inside,
    [RUN | SIZE | dict(descriptor=d) for d in DESCRIPTORS],
    check=CHECK,
    tolerance=CLOSE,
).set_index("descriptor")
seen = inside.loc["pixels"]

# %% tags=["hide-input"]
centers, sift = np.array(seen.centers), inside.loc["sift"]
by_size, sift_order = (
    np.argsort(r.members)[::-1] for r in (seen, sift)
)
fig, (upper, lower) = subplots(2, figsize=(7, 5.6))
codewords = centers.reshape(-1, 11, 11)
means = np.reshape(sift.mean_patches, (-1, 11, 11))[sift_order]
for ax, tiles in (upper, codewords[by_size]), (lower, means):
    plot.patches(np.split(tiles, range(22, len(tiles), 22)), ax=ax)
    ax.set_axis_off()
upper.set_title("pixel codewords")
lower.set_title("mean patch of each SIFT codeword")
show(
    fig,
    f"""**The codebooks (the paper's Figure 4),** from the commonest
    codeword to the rarest, each stretched to full contrast. Pruning
    left {len(centers)} of {SIZE["n_words"]} pixel codewords. As the
    paper observes, most are edges, bars and ramps of light. The first
    is the flat patch, whose faint noise the stretching magnifies.""",
    alt="Two sheets of small grey tiles, most with an edge or a bar.",
)
flattest = np.linalg.norm(centers, axis=1).argmin()
claim("the commonest codeword is flat", flattest == by_size[0])

# %% [markdown]
# ## What each category's model holds (Figures 5 and 8)
#
# Category $c$ expects the share $\theta_{ck} / \sum_j \theta_{cj}$ of its patches to come from
# theme $k$, and theme $k$ gives codeword $t$ the probability $\beta_{kt}$. A patch's probability is
# linear in the image's theme proportions, so averaging over them just puts in their mean:
#
# $$
# p(t \mid c) = \sum_{k=1}^{K} \frac{\theta_{ck}}{\sum_j \theta_{cj}} \, \beta_{kt}.
# $$ (scenes-words)
#
# The paper estimates this from 1,000 samples, so we check it against 1,000 draws.


# %%
def mean_shares(theta):
    return theta / np.sum(theta, axis=1, keepdims=True)


theta, beta = np.array(seen.theta), np.exp(seen.log_beta)
beta /= beta.sum(axis=1, keepdims=True)  # undo the record's rounding
p_word = mean_shares(theta) @ beta
likeliest = np.argsort(-p_word, axis=1)

rng = np.random.default_rng(0)
sampled = [(rng.dirichlet(t, 1000) @ beta).mean(axis=0) for t in theta]
gap = np.abs(sampled - p_word).sum(axis=1).max()
claim("the samples agree with the closed form", gap < 0.06)

# %% tags=["hide-input"]
fig, axes = subplots(13, 3, figsize=(7, 7.6), width_ratios=[2, 2.6, 3])
for c, (left, middle, right) in enumerate(axes):
    left.bar(range(len(beta)), mean_shares(theta)[c], width=1)
    middle.stairs(p_word[c, by_size], fill=True, color="C1")
    plot.patches([codewords[likeliest[c, :10]]], ax=right)
    right.set_axis_off()
    left.set_ylabel(NAMES[c], rotation=0, ha="right", va="center")
    for ax in left, middle:
        ax.set(xticks=[], yticks=[])
titles = ["theme shares", "codewords, commonest first", "ten likeliest"]
for ax, title in zip(axes[0], titles):
    ax.set_title(title)
show(
    fig,
    """**Inside each category (the paper's Figure 5).** Each histogram
    is scaled to its own peak. Compare the horizontal codewords of
    coast and highway with the vertical ones of tall building, and note
    how alike the four rooms are.""",
    alt="Thirteen rows, each with two histograms and ten grey tiles.",
)

# %% [markdown]
# (scenes-figure-5)=
# The paper says that horizontal lines dominate the highway's 20 likeliest codewords, and vertical
# ones the tall building's. We count them.


# %%
def is_horizontal(centers):
    """Does each codeword vary more down its columns than across?"""
    squares = centers.reshape(-1, 11, 11)
    down, across = (np.diff(squares, axis=a) ** 2 for a in (1, 2))
    return down.sum(axis=(1, 2)) > across.sum(axis=(1, 2))


horizontal = is_horizontal(centers)[likeliest[:, :20]].sum(axis=1)
n_level = horizontal[NAMES.index("highway")]
n_upright = 20 - horizontal[NAMES.index("tall building")]
print(f"highway: {n_level} horizontal")
print(f"tall building: {n_upright} vertical")

# %% [markdown]
# (scenes-figure-8)=
# To see a theme, draw the codewords that it favours.

# %% tags=["hide-input"]
forest = mean_shares(theta)[NAMES.index("forest")]
dominant = np.argsort(-forest)[:4]
fig, (left, right) = subplots(
    1, 2, figsize=(7, 2.6), width_ratios=[3, 2]
)
left.bar(range(len(forest)), forest)
left.bar(dominant, forest[dominant])
left.set(xlabel="theme", ylabel="mean share in a forest")
tiles = codewords[np.argsort(-beta[dominant])[:, :5]]
plot.patches(tiles, [f"theme {k}" for k in dominant], ax=right)
show(
    fig,
    f"""**The forest's themes (the paper's Figure 8).** The four
    largest, in orange, hold {100 * forest[dominant].sum():.0f}% of its
    patches. On the right are the five likeliest codewords of each. The
    paper reads its own as foliage and branches; such names are the
    viewer's, since the model has none.""",
    alt="A bar chart of 40 themes, and four rows of five grey tiles.",
)

# %% [markdown]
# ## Right and wrong answers (Figure 6)
#
# The paper marks patches of *significant* codewords on test images, and remarks that misjudged
# images have fewer of them. It defines significance only as "90% of the probabilistic weight". We
# take a category's significant codewords to be the fewest that hold 90% of {eq}`scenes-words`. They
# cover most of an image, so we mark only the ten likeliest.


# %% tags=["hide-input"]
def mark_patches(data, method, options, seed, **setting):
    """Mark each category's first right and first wrong test image."""
    words, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    test = split_scenes(seed, setting["n_train"])[1]
    paths = test.subset(test.ranks(seed) < setting["n_test"]).paths
    ten = np.argsort(-mean_shares(model.theta_) @ model.beta_)[:, :10]
    kinds = 1 + is_horizontal(words.centers_)
    kinds[np.linalg.norm(words.centers_, axis=1).argmin()] = 0  # flat
    features = PatchFeatures(
        **PATCHES | {"damping": setting["damping"]}
    )
    answers, found = model.predict(counts), []
    for i in np.unique(2 * y + (answers != y), return_index=True)[1]:
        image = datasets.read_image(paths[i])
        bag, frames = features.extract(image)
        x = words.assign([bag])[0]
        marks = np.c_[frames[:, :2], kinds[x]][np.isin(x, ten[y[i]])]
        file = f"{paths[i].parent.name}/{paths[i].name}"
        found.append(
            [y[i], answers[i], file, image.shape, marks.astype(int)]
        )
    return {"images": found, "patches": counts.sum()}


[found] = records.run(
    "scenes_marks",
    mark_patches,
    [RUN | SIZE],
    check=CHECK,
    tolerance={"patches": 0},
).images
found = [row for row in found if row[0] in (0, 1, 3, 4, 6, 8, 9, 10)]
blanks = [np.full(row[3], 0.93) for row in found]
titles = [f"{NAMES[c]},\ncalled {NAMES[k]}" for c, k, *_ in found]
fig, axes = plots.gallery(blanks, titles, columns=4, height=1.95)
for ax, (_, _, file, _, marks) in zip(axes, found):
    offer_photo(ax.images[0], f"scenes/{file}")
    marks = np.reshape(marks, (-1, 3))
    for kind, style in enumerate(["C2.", "C3|", "C5_"]):
        ax.plot(
            *marks[marks[:, 2] == kind, :2].T, style, ms=3.5, mew=1.3
        )
show(
    fig,
    """**Where the likeliest codewords lie (the paper's Figure 6).** For
    eight categories, the first test image that was recognised and the
    first that was not. A mark is the centre of a patch with one of the
    true category's ten likeliest codewords: a green dot if it is flat,
    a blue dash for a horizontal edge or ramp, a red bar for a vertical.""",
    alt="Image frames in pairs, strewn with dots, dashes and bars.",
)

# %% [markdown]
# To measure the remark, we find the share of each test image's patches whose codewords are
# significant for its true category.


# %%
def significant(model, weight=0.9):
    """Mark each category's fewest codewords that hold `weight`."""
    p = mean_shares(model.theta_) @ model.beta_
    order = np.argsort(-p, axis=1, kind="stable")
    ranked = np.take_along_axis(p, order, axis=1)
    needed = ranked.cumsum(axis=1) - ranked < weight
    return np.take_along_axis(needed, order.argsort(axis=1), axis=1)


def coverage(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    marked = counts * significant(model)[y]
    share = 100 * marked.sum(axis=1) / counts.sum(axis=1)
    right = model.predict(counts) == y
    return {
        "right": share[right].mean(),
        "wrong": share[~right].mean(),
        "patches": counts.sum(),
    }


covered = records.run(
    "scenes_coverage",
    coverage,
    [RUN | SIZE | dict(seed=seed) for seed in SEEDS],
    check=CHECK,
    tolerance={"right": 0.3, "wrong": 0.3, "patches": 0},
)

# %% [markdown]
# (scenes-figure-6)=
# The remark is right, though the codewords that hold 90% of a category's distribution cover nearly
# as much of a misjudged image.

# %% tags=["remove-input"]
fewer = paired_interval(covered.right, covered.wrong)
say(f"""They cover {spread(covered.right)}% of the patches of recognised
    images, and {spread(covered.wrong)}% of those of misjudged ones.""")
claim(
    "misjudged images have slightly fewer", 0 < fewer[1] < fewer[2] < 5
)

# %% [markdown]
# (scenes-figure-9)=
# ## A tree of categories (Figure 9)
#
# The paper draws a tree from a "pseudo-euclidean" distance between theme distributions, which it
# does not define. We take the Euclidean distance between mean theme shares, and repeatedly merge
# the two groups whose members are closest on average.


# %% tags=["hide-input"]
def tree(theta):
    return hierarchy.linkage(mean_shares(theta), "average")


def is_branch(theta, categories):
    _, nodes = hierarchy.to_tree(tree(theta), rd=True)
    return set(categories) in [set(node.pre_order()) for node in nodes]


n_rooms, n_horizons = (
    sum(is_branch(t, group) for t in runs["pixels", ML].theta)
    for group in (range(9, 13), three)
)
fig, ax = subplots(figsize=(7, 3.4))
style = dict(orientation="right", color_threshold=0, leaf_font_size=10)
hierarchy.dendrogram(tree(theta), labels=NAMES, ax=ax, **style)
ax.set_xlabel("distance between theme shares")
show(
    fig,
    f"""**The categories' tree (the paper's Figure 9).** The sooner two
    branches join, the more alike they are. The paper finds the four
    rooms closest. They form a branch of their own in {n_rooms} of our
    {len(SEEDS)} splits, though no label says that they are related.
    Coast, open country and highway form one in {n_horizons}.""",
    alt="A tree of 13 categories, in which the rooms join early.",
)

# %% [markdown]
# ## The four natural categories (Table 2)
#
# The paper compares itself with two methods that need people to annotate the training images
# further, on the four natural categories that all three share. It takes the "average confusion
# table performances" of those four. Its table lists 13 categories for itself, so we first read that
# as four entries of the 13-category diagonal. On that reading we fall far short.
#
# ### A second reading
#
# The paper may have set the other nine categories aside. We get there in two steps: let the same
# model choose among the four only, then learn the codebook and the themes from those four alone.


# %%
def four_alone(data, method, options, seed, most, **setting):
    n_train, n_test = setting.pop("n_train"), setting.pop("n_test")
    n_words = setting.pop("n_words")
    features = PatchFeatures(**PATCHES | setting)
    train, test = split_scenes(seed, n_train)
    half, train, test = (
        images.subset((images.target < 4) & (images.ranks(seed) < n))
        for images, n in [
            (train, n_train / 2),
            (train, n_train),
            (test, n_test),
        ]
    )
    words = KMeansVocabulary(n_words, min_size=5, random_state=seed)
    words.fit(patch_bags(features, half.paths))
    train, test = (
        (words.transform(patch_bags(features, s.paths)), s.target)
        for s in (train, test)
    )
    *_, last = em_blocks(method, options, seed, train, most)
    model, objective, gain = last
    return {
        "accuracy": 100 * model.score(*test),
        "objective": objective,
        "converged": bool(gain < 1e-4),
    }


alone = records.run(
    "scenes_natural",
    four_alone,
    [RUN | SIZE | dict(most=MOST, seed=seed) for seed in SEEDS],
    check=CHECK | dict(most=200),
    tolerance={"accuracy": 5, "objective": 0.001},
)

# %% [markdown]
# (scenes-table-2)=
# (gap-natural)=
# Only the last step brings us within reach of the paper.

# %% tags=["hide-input"]
target = published("fp/natural/themes")
readings = {
    "trained on 13, choosing among 13": paper.natural,
    "trained on 13, choosing among 4": paper.among_four,
    "trained on 4, choosing among 4": alone.accuracy,
}
page.table(
    (
        {"reading": name} | beside_paper(values, "fp/natural/themes")
        for name, values in readings.items()
    ),
    f"""Accuracy (%) and {RULE} on the four natural categories (the
    paper's Table 2), for converged fits with pixels.""",
)
first, second, third = (values.mean() for values in readings.values())
say(f"""**The second reading accounts for {third - first:.1f} of the
    {target - first:.1f} missing points,** and {second - first:.1f} of
    them come from the narrower choice. The agreement does not prove
    that the paper did this. Its table
    names no descriptor, and SIFT among all 13 gives
    {spread(runs["sift", DONE].natural)}%.""")
claim(
    "only the second reading matches, and its fits converged",
    first < target - 6 and match(third, target) == "matches",
    *alone.converged,
)
say(f"""The paper's
    other entries are {published("fp/natural/vogel"):.0f}% for
    {{cite:t}}`vogel2004`, with 6 categories and about 60,000 annotated
    patches, and {published("fp/natural/oliva"):.0f}% for
    {{cite:t}}`oliva2001`, with 8 categories and 250 to 300 training
    images of each. We did not rerun those. The three tasks differ, so
    the table ranks the methods only loosely. Its word "unsupervised"
    applies to the themes: every training image has a category.""")

# %% [markdown]
# ## Verdict
#
# Both {ref}`headline accuracies <gap-themes>` match, by {ref}`our rule <scorecard-rule>`.

# %% tags=["remove-input"]
block = paired_interval(within["indoor"], outdoors)
findings = {
    f"Model 1 beats the texton model ({LABEL[d]})": (
        f"{page.interval(*lead[d, 'texton'])} points",
        judge(*lead[d, "texton"]),
    )
    for d in DESCRIPTORS
} | {
    "The largest block of errors is indoors": (
        f"{page.interval(*block)} points over the next group",
        judge(*block),
    ),
    "Misjudged images have fewer significant codewords": (
        f"{page.interval(*fewer)} points in recognised ones",
        judge(*fewer),
    ),
    "Highways are horizontal, tall buildings vertical": (
        f"{n_level} and {n_upright} of 20 (our test: over half)",
        "holds" if min(n_level, n_upright) > 10 else "fails",
    ),
    "The rooms are closest": (
        f"a branch in {n_rooms} of {len(SEEDS)} splits (our test: most)",
        "holds" if n_rooms > len(SEEDS) / 2 else "fails",
    ),
}
listed(
    ["the paper's claim", "ours", RULE],
    [(name, *cells) for name, cells in findings.items()],
    caption="""The paper's claims; the first three are for converged fits.
    Brackets hold a 95% interval, over images for the texton model and
    otherwise over splits.""",
)

# %% [markdown]
# (scenes-choices)=
# ## How the settings were chosen
#
# The paper gives no damping, no smoothing of the themes, no start and no length for EM, and our
# variant needs a precision. We chose these on *validation* images: four-fold cross-validation
# within the training images of one extra split, whose seed no reported run uses.
#
# Two cautions. The search starts from the values of a prototype that had seen test images. And all
# splits are drawn from the same 3,859 images, so one split's validation images are among another's
# test images. Both can flatter the results a little.
#
# The damping comes first. All methods must see the same counts, so we take the value with the best
# mean over four of them and both descriptors. The choice is a close one: SIFT alone would take a
# larger value, by a fraction of a point.


# %% tags=["hide-input"]
def validate(data, method, options, **setting):
    _, (counts, y), _ = encode(seed=1000, n_test=0, **setting)
    # Identical files have identical counts: keep them in one fold.
    groups = np.unique(counts, axis=0, return_inverse=True)[1]
    folds = model_selection.StratifiedGroupKFold(
        4, shuffle=True, random_state=0
    )
    scores = model_selection.cross_val_score(
        classifier(method, options, seed=1000),
        counts,
        y,
        groups=groups,
        cv=folds,
        scoring="balanced_accuracy",
    )
    accuracy = round(100 * scores.mean(), 2)
    return {"accuracy": accuracy, "patches": counts.sum()}


START = METHODS | {
    ML: EM | dict(precision=None),
    "Model 2, ML": APART | dict(precision=None),
    "SVM": dict(power=0.5, C=3),
}
SEARCH = dict(data="scenes", descriptor=DESCRIPTORS) | SEARCH_SIZE
FOLDED = dict(data="scenes", descriptor="pixels", damping=DAMPING)
FOLDED |= dict(n_train=12, n_words=20)
CHECKS = [FOLDED | dict(method=m, options=START[m]) for m in START]
CHECKS.append(CHECKS[0] | dict(options=START[ML] | {"init": "random"}))
damped = records.run(
    "scenes_search_features",
    validate,
    [
        setting | dict(method=method, options=START[method])
        for method in ("texton", "SVM", ML, FIXED)
        for setting in records.grid(**SEARCH, damping=DAMPINGS)
    ],
    check=CHECKS,
    tolerance={"accuracy": 2, "patches": 0},
).pivot_table("accuracy", "descriptor", "damping")
heads = ["descriptor", *(rf"$\epsilon$ = {e:g}" for e in damped)]
rows = [(LABEL[d], *row) for d, row in damped.iterrows()]
listed(heads, rows, caption="Validation accuracy (%) by damping.")
by_damping = damped.loc["sift"]
claim(
    "our damping is best on average, and nearly so for SIFT",
    damped.mean().idxmax() == DAMPING < by_damping.idxmax(),
    by_damping.max() - by_damping[DAMPING] < 1,
)

# %% [markdown]
# Next, each method tries its options one at a time, and moves only for a gain of half a point in
# the mean of the two descriptors. `max_iter` counts EM iterations, and
# `n_steps` the passes through the paper's equations 10 and 11 in each E-step. `smoothing` is a
# count added to every codeword of every theme, and `init` starts each theme from one image or from
# noise. The SVM raises the counts to `power`, and `C` is the constant of {eq}`bof-svm`.

# %% tags=["hide-input"]
MODEL_1 = dict(
    max_iter=[30, 100, 300],
    n_steps=[1, 20],
    smoothing=[0.01, 0.1, 1, 10],
    init=["images", "random"],
)
MODEL_2 = dict(smoothing=[0.1, 1, 10], max_iter=[30, 100])
AXES = {
    "Model 1, ML": MODEL_1,
    "Model 1, fixed": dict(precision=[100, 300, 1000, 3000]) | MODEL_1,
    "Model 2, ML": MODEL_2,
    "Model 2, fixed": dict(precision=[100, 300, 1000]) | MODEL_2,
    "texton": dict(smoothing=[0.01, 0.1, 1, 10, 100]),
    "SVM": dict(power=[0.25, 0.5, 0.75, 1], C=[0.3, 1, 3, 10, 30]),
}
chosen, tried = dict(START), {method: {} for method in AXES}
for method, axis in AXES.items():
    for name, values in axis.items():
        options = [chosen[method] | {name: value} for value in values]
        found = records.run(
            "scenes_search_models",
            validate,
            records.grid(
                **SEARCH,
                damping=DAMPING,
                method=method,
                options=options,
            ),
            check=CHECKS,
            tolerance={"accuracy": 2, "patches": 0},
        )
        means = found.accuracy.to_numpy().reshape(2, -1).mean(axis=0)
        if means.max() >= means[options.index(chosen[method])] + 0.5:
            chosen[method] = options[means.argmax()]
        tried[method][name] = means.min()
    tried[method]["chosen"] = means[options.index(chosen[method])]
rows = []
for method, axis in AXES.items():
    text, scores = [], tried[method]
    for name, values in axis.items():
        best = chosen[method][name]
        marked = [f"**{v}**" if v == best else str(v) for v in values]
        text.append(f"`{name}` {', '.join(marked)}")
    worst = min(scores.values())
    rows.append([method, "; ".join(text), scores["chosen"], worst])
listed(
    ["method", "options tried", "chosen", "worst"],
    rows,
    caption="Validation accuracy (%), with the chosen options in bold.",
)
ml, fixed = tried[ML], tried[FIXED]
defaults = ThemeModel(max_iter=100).get_params().items()
claim("the search ends at the options in use", chosen == METHODS)
claim(
    "a fixed precision is the default, a little better and much steadier",
    METHODS[FIXED].items() <= defaults,
    0 < fixed["chosen"] - ml["chosen"] < 2,
    min(fixed.values()) > fixed["chosen"] - 2,
    max(ml["max_iter"], ml["smoothing"], ml["init"]) < ml["chosen"] - 8,
    ml["n_steps"] < ml["chosen"] - 3,
)

# %% [markdown]
# Model 1 validates a little better with a fixed precision, so those settings are `ThemeModel`'s
# defaults, except that the library lets EM run until it converges. The larger difference is that
# at a fixed precision no option matters much, while maximum likelihood collapses
# with a short run, heavy smoothing or a different start.
#
# ## Summary
#
# - Counts of small patches, mixed from 40 themes, recognise 13 kinds of scene about as well as the
#   paper says.
# - The errors gather among the four rooms, and among coast, open country and highway.
# - How EM is run matters: many passes in each E-step lead to a worse local maximum.
# - The themes describe a category readably, but do not beat one histogram for each category.
#
# ## Further reading
#
# - {cite:t}`oliva2001` describe a scene by its global layout, with no patches or codewords.
# - {cite:t}`lazebnik2006` count codewords in a pyramid of cells, which restores some layout, and
#   test that on these images.
# - {cite:t}`vogel2004` have people name local concepts, such as water, where themes are learnt.
#
# ## Exercises
#
# ```{exercise} How large is luck? (easy)
# :label: scenes-luck
# Suppose that the paper's accuracy with pixels is the probability of a right answer on each of 650
# independent test images. What is the standard deviation of the measured accuracy? Does one split
# show that its SIFT result is better?
# ```
#
# ```{solution-start} scenes-luck
# :class: dropdown
# ```
# The number of right answers is binomial, so their share has variance $p(1 - p)/n$.

# %%
p = published("fp/accuracy/grid/pixels") / 100
luck = 100 * np.sqrt(p * (1 - p) / 650)
gap = published("fp/accuracy/grid/sift") - 100 * p
claim("luck is larger than SIFT's lead", luck > gap)
print(f"deviation: {luck:.1f} points; SIFT's lead: {gap:.1f}")

# %% [markdown]
# The deviation exceeds the lead, so the two numbers alone do not show it. Scoring both methods on
# the same images and repeating over splits, as the next chapter does, removes much of this noise.
#
# ```{solution-end}
# ```
#
# ```{exercise} What damping gives up (medium)
# :label: scenes-invariance
# With $\epsilon = 0$, {eq}`scenes-damping` is unchanged when $p$ becomes $a p + b$ with $a > 0$.
# What changes when $\epsilon > 0$, and what can k-means make of it? Check on a photograph.
# ```
#
# ```{solution-start} scenes-invariance
# :class: dropdown
# ```
# Subtracting the mean removes $b$. What remains is the undamped descriptor times
# $a \sigma_p / \sqrt{a^2 \sigma_p^2 + \epsilon^2}$. So the descriptor keeps its direction, and its
# length tells k-means how much contrast the patch had.

# %%
image, frame = photograph("brick"), [[100, 100, 22]]
for d in (0, 0.03):
    bright = pixel_descriptors(image, frame, damping=d)
    dim = pixel_descriptors(0.2 * image + 0.4, frame, damping=d)
    ratio = dim.std() / bright.std()
    assert np.allclose(dim, ratio * bright, atol=1e-3)
    print(f"damping {d}: the dim patch is {ratio:.2f} times as long")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Indoors or out? (hard)
# :label: scenes-indoors
# From the confusion table, find how often the model gets the *group* right: natural, man-made or
# indoor. Is taking the group of the likeliest category the best rule for this task? When would
# the best rule give a different answer?
# ```
#
# ```{solution-start} scenes-indoors
# :class: dropdown
# ```
# Add up each outlined block of the table, and divide by its number of rows.

# %%
for group, (a, b) in GROUPS.items():
    share = tables[:, a:b, a:b].sum(axis=2).mean()
    print(f"{group}: {share:.0f}%")

# %% [markdown]
# The best rule adds up $p(c \mid x)$ within each group and takes the largest sum. It
# differs when, say, one street is likelier than any one room but less likely than the four rooms
# together. That needs probabilities of similar size, and so bounds that lie within about one nat of
# each other. For an image with a clear winner the two rules agree.
#
# ```{solution-end}
# ```
