# %% [markdown]
# (ch-scenes)=
# # 13 scene categories
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# Can a model that sees only how often each kind of small patch occurs tell a kitchen from a coast?
# {cite:t}`feifei2005` answer with one experiment on 13 categories of scene, then open the fitted
# model to show what it learnt. This chapter repeats both: their Figures 1 and 4 to 9, and Table 2.
#
# We fit {ref}`Theme Model 1 <ch-theme-models>` in two ways, and never mix their results.
#
# - **ML** is the paper's. All of each category's Dirichlet parameters $\theta_c$ are
#   learnt by maximum likelihood.
# - **Fixed** is ours. The *precision* $\sum_k \theta_{ck}$, which says how closely a category's
#   images keep to its mean mixture of themes, is set beforehand, and only that mean is learnt.
#
# Results on the scenes come from {ref}`records <ref-rerun>`. With the {ref}`data <ref-data>`,
# `QUICK = True` computes the test results afresh on fewer images, words and splits.

# %%
QUICK = False

# %% tags=["hide-input"]
import numpy as np
from scipy.cluster import hierarchy
from sklearn.metrics import confusion_matrix, pairwise_distances_argmin
from sklearn.model_selection import (
    StratifiedGroupKFold,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline

from lmvlib import KMeansVocabulary, PatchFeatures, ThemeModel
from lmvlib.datasets import (
    PHOTOGRAPHS,
    data_folder,
    has_data,
    load_scenes,
    make_tiles,
    photograph,
    read_image,
    split_scenes,
)
from lmvlib.datasets.scenes import CATEGORIES
from lmvlib.features.pixels import pixel_descriptors
from lmvlib.study import records
from lmvlib.study.metrics import verdict
from lmvlib.study.page import (
    listing,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_confusion, draw_frames, draw_image
from lmvlib.study.scene_plots import draw_words
from lmvlib.study.scene_words import (
    DAMPING,
    METHODS,
    USES,
    classifier,
    encode,
    significant,
    word_distribution,
)

NAMES = list(CATEGORIES.values())
DESCRIPTORS = ["pixels", "sift"]
LABEL = {"pixels": "pixels", "sift": "SIFT"}
HAVE_SCENES = has_data("scenes")

# %% [markdown]
# (scenes-figure-1)=
# ## The data (Figure 1)
#
# The images are grey and about 250 pixels high. Four categories are natural (coast, forest,
# mountain, open country), five are man-made and outdoors (highway, inside city, street, suburb,
# tall building), and four are indoors (bedroom, kitchen, living room, office). Eight of them were
# collected by {cite:t}`oliva2001`.

# %% tags=["hide-input"]
if HAVE_SCENES:
    scenes = load_scenes()
    firsts = scenes.subset(scenes.ranks() == 0).paths
    gallery = dict(zip(NAMES, map(read_image, firsts)))
    caption = "The first image of each of the 13 categories."
else:
    gallery = {n: photograph(n)[::2, ::2] for n in PHOTOGRAPHS}
    caption = """The scenes are not on this machine, so these are
        scikit-image's photographs, reduced to a similar size. With
        the data, this panel shows one scene of each category."""
rows = -(-len(gallery) // 5)
fig, axes = subplots(rows, 5, figsize=(7, 1.5 * rows))
for ax in axes.flat:
    ax.set_axis_off()
for ax, (name, image) in zip(axes.flat, gallery.items()):
    draw_image(ax, image, name)
show(
    fig,
    f"**The images (the paper's Figure 1).** {caption}",
    alt=f"Grey photographs: {', '.join(gallery)}.",
    photo=True,
)

# %% [markdown]
# ```{admonition} Our copy differs from the paper's
# It is the later distribution by {cite:t}`lazebnik2006`, with 3,859 images: 216 bedrooms (the
# paper has 174), 210 kitchens (151) and 215 offices (216). Eighteen pairs of files are identical,
# 16 of them living rooms. Our splits keep each pair on one side.
# ```
#
# (scenes-steps)=
# ## From an image to a decision
#
# 1. **Patches.** Place a square patch every 10 pixels, with a random side of 10 to 30 pixels.
# 2. **Descriptors.** Describe each by {ref}`SIFT <ch-patches>`, without RootSIFT's square root, or
#    by *pixels*: the patch reduced to $11 \times 11$ grey values $p$, and normalised.
# 3. **Codewords.** Cluster the training descriptors by {ref}`k-means <ch-bof>`, drop tiny clusters,
#    and count how many of an image's patches fall nearest to each centre, or *codeword*.
# 4. **Decision.** Fit the model by {ref}`variational EM <ch-vmp>`, and give a new image the
#    category under which its bound on the log-likelihood is highest.
#
# The paper does not say how it normalises. We use {eq}`patches-pixels` again, whose *damping*
# $\epsilon$ keeps the noise of an empty sky from being stretched into a strong pattern:
#
# $$ x = \frac{p - \bar p}{\sqrt{\sigma_p^2 + \epsilon^2}}. $$ (scenes-damping)
#
# Grey values run from 0 to 1. For SIFT, the same option sets the `contrast` below which a
# descriptor fades.
#
# Here are the four steps, live, on a task that needs no download: which of five photographs was a
# tile cut from? Training tiles come from the left halves, and test tiles from the right.

# %%
sources = ["brick", "grass", "gravel", "moon", "coins"]
tiles, labels = make_tiles(sources, part="train")
new_tiles, new_labels = make_tiles(sources, part="test")

pipeline = make_pipeline(
    PatchFeatures("grid", "sift"),
    KMeansVocabulary(n_words=40, min_size=5, random_state=0),
    ThemeModel(n_themes=10, random_state=0),
).fit(tiles, labels)
assert pipeline.score(new_tiles, new_labels) > 0.8  # chance is 0.2

# %% [markdown]
# (scenes-protocol)=
# ## The protocol
#
# The paper draws 100 training images from each category, learns 174 codewords from half of them,
# and fits 40 themes. Its section 3 tests on all the other images, but its Figure 7, the source of
# the headline, on 50 a category. We use 50 here, and all the others in the
# {ref}`next chapter <ch-what-matters>`. *Accuracy* is the mean over categories of the percentage of
# test images recognised; chance is 7.7%.
#
# The paper's 174 codewords are what pruning left of its pixel codebook. It does not say how many it
# started with, how small a cluster was pruned, or how large its SIFT codebook was. For both
# descriptors we start with 174, and drop clusters of fewer than five patches. Both chapters get
# their counts from this function, in `lmvlib.study.scene_words`:

# %% tags=["remove-input"]
listing(encode)

# %% [markdown]
# (scenes-choices)=
# ## Choosing what the paper leaves open
#
# The paper gives no damping, no smoothing of the themes, no start and no length for EM, and our
# variant needs a precision. We choose these on *validation* images: four-fold cross-validation
# within the training images of one extra split, whose seed no reported run uses. The next chapter's
# rivals are tuned here too: Theme Model 2, the texton model, and a linear support vector machine
# (SVM) on a power of the counts, scaled to unit length.
#
# Two cautions. The search starts from the values of a prototype that had seen test images. And all
# splits are drawn from the same 3,859 images, so one split's validation images are among another's
# test images. Both can flatter the results a little.
#
# Below, `classifier` builds the named method with the given options, and `data` only tells the
# record which data set was used.


# %%
def validate(data, method, options, **setting):
    _, (counts, y), _ = encode(seed=1000, n_test=0, **setting)
    # Identical files have identical counts: keep them in one fold.
    groups = np.unique(counts, axis=0, return_inverse=True)[1]
    scores = cross_val_score(
        classifier(method, options, seed=1000),
        counts,
        y,
        groups=groups,
        cv=StratifiedGroupKFold(4, shuffle=True, random_state=0),
        scoring="balanced_accuracy",
    )
    return {"accuracy": round(100 * scores.mean(), 2)}


# %% [markdown]
# The damping comes first. All methods must see the same counts, so we take the value with the best
# mean over four of them.

# %% tags=["hide-input"]
EM = dict(n_themes=40, smoothing=0.1, init="images")
EM |= dict(max_iter=100, n_steps=1, tol=1e-5)
START = {
    "Model 1, ML": EM | dict(precision=None),
    "Model 1, fixed": EM | dict(precision=300),
    "Model 2, ML": EM | dict(precision=None, share_themes=False),
    "Model 2, fixed": EM | dict(precision=300, share_themes=False),
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "SVM": dict(power=0.5, C=3),
}
CHEAP = dict(data="scenes", damping=DAMPING, n_train=20, n_words=60)
CHEAP |= dict(descriptor="pixels", method="SVM", options=START["SVM"])
damped = records.run(
    "scenes_search_features",
    validate,
    [
        setting
        for method in ("texton", "SVM", "Model 1, ML", "Model 1, fixed")
        for setting in records.grid(
            data="scenes",
            method=method,
            options=START[method],
            descriptor=DESCRIPTORS,
            damping=[0, 0.01, 0.03, 0.1, 0.3],
        )
    ],
    uses=USES,
    check=CHEAP,
    tolerance={"accuracy": 4},
)
by_damping = damped.pivot_table("accuracy", "descriptor", "damping")
assert (by_damping.idxmax(axis=1) == DAMPING).all()
assert np.ptp(by_damping.to_numpy()[:, :-1], axis=1).max() < 2
table(
    {"descriptor": LABEL[descriptor]}
    | {
        rf"$\epsilon$ = {d:g}": f"{value:.1f}"
        for d, value in row.items()
    }
    for descriptor, row in by_damping.iterrows()
)

# %% tags=["remove-input"]
say(f"""Both descriptors choose {DAMPING}, though only heavy damping
    makes much difference.""")

# %% [markdown]
# Next, each method tries its options one at a time, and moves only for a gain of half a point in
# the mean of the two descriptors. The choices are in bold. `max_iter` counts EM iterations, and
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
rows, validated, worst = [], {}, {}
for method, best in START.items():
    for name, values in AXES[method].items():
        runs = records.run(
            "scenes_search_models",
            validate,
            records.grid(
                data="scenes",
                method=method,
                descriptor=DESCRIPTORS,
                damping=DAMPING,
                options=[best | {name: value} for value in values],
            ),
            uses=USES,
            check=CHEAP | dict(method=method, options=best)
            if method == "texton"
            else None,
            tolerance={"accuracy": 4},
        )
        means = runs.accuracy.to_numpy().reshape(2, -1).mean(axis=0)
        tried = dict(zip(values, means))
        worst[method, name] = means.min()
        if means.max() >= tried[best[name]] + 0.5:
            best = best | {name: values[means.argmax()]}
        cells = [f"{v}: {mean:.1f}" for v, mean in tried.items()]
        chosen = values.index(best[name])
        cells[chosen] = f"**{cells[chosen]}**"
        rows.append([method, f"`{name}`", "; ".join(cells)])
    assert best == METHODS[method]
    validated[method] = means[chosen]
heads = ["method", "option", "value: validation accuracy (%)"]
table(dict(zip(heads, row)) for row in rows)

# %% tags=["remove-input"]
ml, fixed = validated["Model 1, ML"], validated["Model 1, fixed"]
assert 0 < fixed - ml < 2
for name in AXES["Model 1, fixed"]:
    assert worst["Model 1, fixed", name] > fixed - 2
for name in "max_iter", "smoothing", "init":
    assert worst["Model 1, ML", name] < ml - 8
assert worst["Model 1, ML", "n_steps"] < ml - 3
defaults = ThemeModel().get_params()
assert METHODS["Model 1, fixed"].items() <= defaults.items()
assert PatchFeatures().damping == DAMPING
say(f"""Model 1 validates at {fixed:.1f}% with a fixed precision and
    {ml:.1f}% by maximum likelihood, so the former's settings are
    `ThemeModel`'s defaults. The gap is small. The larger difference
    is that at a fixed precision no option matters much, while maximum
    likelihood collapses with a short run, heavy smoothing or a
    different start.""")

# %% [markdown]
# The paper says to optimise in the E-step, which suggests many passes, yet one pass validates
# better. We report both, and "ML" alone means one pass. Either way EM stops after at most 100
# iterations, so the name stands for the objective, and not for its global maximum.
#
# (scenes-figure-7)=
# ## Accuracy (Figure 7)
#
# The settings are now fixed. One run draws a split, learns a codebook and a model, and scores the
# test images. It also keeps what the later sections need.


# %%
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
    }


# %% [markdown]
# We run it for both descriptors and three ways of fitting, on the same splits.

# %% tags=["hide-input"]
SEEDS = range(2 if QUICK else 5)
PAPER = dict(n_train=100, n_test=50, n_words=174)
SMALL = dict(n_train=20, n_test=20, n_words=60)
SIZE = SMALL if QUICK else PAPER
FULL = "Model 1, ML, 20 passes"
ROWS = {
    "Model 1, ML": METHODS["Model 1, ML"],
    FULL: METHODS["Model 1, ML"] | dict(n_steps=20),
    "Model 1, fixed": METHODS["Model 1, fixed"],
}
BASE = dict(data="scenes", damping=DAMPING)
CHECK = BASE | SMALL | dict(seed=0, descriptor="pixels")
CHECK |= dict(method="Model 1, ML", options=ROWS["Model 1, ML"])
results = records.run(
    "scenes_accuracy",
    score,
    [
        BASE | SIZE | dict(method=method, options=options) | setting
        for method, options in ROWS.items()
        for setting in records.grid(descriptor=DESCRIPTORS, seed=SEEDS)
    ],
    uses=USES,
    check=CHECK,
    tolerance={"accuracy": 4},
)


def runs_of(method, descriptor="pixels"):
    chosen = results.method == method
    return results[chosen & (results.descriptor == descriptor)]


def compare(values, key):
    return {
        "ours (%)": spread(values),
        "published (%)": f"{published(key):.1f}",
        "verdict": verdict(values, published(key)),
    }


table(
    {"descriptor": LABEL[d], "fit": method}
    | compare(runs_of(method, d).accuracy, f"fp/accuracy/grid/{d}")
    for d in DESCRIPTORS
    for method in ROWS
)

# %% tags=["remove-input"]
say(f"""Each entry is the mean ± standard deviation over {len(SEEDS)}
    splits. *Reproduced* means within 3 points of the published value,
    for which the paper gives no spread.""")
mean = results.groupby(["method", "descriptor"]).accuracy.mean()
loss = mean["Model 1, ML"] - mean[FULL]
learnt = {
    method: np.median(np.sum(list(runs_of(method).theta), axis=2))
    for method in ROWS
}
assert QUICK or (loss > 3).all()
assert QUICK or learnt[FULL] < learnt["Model 1, ML"] / 3
say(f"""**Maximum likelihood depends on how EM is run.** With 20 passes
    in each E-step, which is closer to the paper's words, it loses
    {loss["pixels"]:.1f} points with pixels and {loss["sift"]:.1f} with
    SIFT. It also ends at a far lower precision: a median of
    {learnt[FULL]:.0f} with pixels, against {learnt["Model 1, ML"]:.0f}
    after 100 iterations of one pass. The paper does not say enough to
    tell which its authors ran. The {{ref}}`next chapter
    <ch-what-matters>` shows that a low precision costs accuracy.""")

# %% [markdown]
# Unless they say otherwise, the figures from here on show the paper's own setting: pixels and ML.

# %% tags=["hide-input"]
paper = runs_of("Model 1, ML")
confusion = np.sum(list(paper.confusion), axis=0)
confusion = 100 * confusion / confusion.sum(axis=1, keepdims=True)
fig, ax = subplots(figsize=(6, 5.4))
draw_confusion(ax, confusion, NAMES)

errors = confusion * (1 - np.eye(13))
GROUPS = {"natural": (0, 4), "man-made": (4, 9), "indoor": (9, 13)}
within = {
    group: errors[a:b, a:b].sum() / (b - a)
    for group, (a, b) in GROUPS.items()
}
for a, b in GROUPS.values():
    xs, ys = np.array([[a, b, b, a, a], [a, a, b, b, a]]) - 0.5
    ax.plot(xs, ys, color="C3", lw=1, clip_on=False)
ax.set(xlim=(-0.5, 12.5), ylim=(12.5, -0.5))
assert QUICK or max(within, key=within.get) == "indoor"
show(
    fig,
    f"""**Confusion table (the paper's Figure 7, left),** in percent of
    each row, over all splits. As in the paper, the densest block of
    errors is indoors: {within["indoor"]:.0f}% of indoor images are
    taken for another room. Within the other outlined groups, the rate
    is {within["natural"]:.0f}% (natural) and {within["man-made"]:.0f}%
    (man-made).""",
    alt="A 13 by 13 table with a dark diagonal, palest for the rooms.",
)

# %% tags=["hide-input"]
fig, ax = subplots()
for color, d in zip(("C0", "C1"), DESCRIPTORS):
    for method, line in ("Model 1, ML", "-"), ("Model 1, fixed", "--"):
        top = np.mean(list(runs_of(method, d).top), axis=0)
        recovered = (top[1] - top[0]) / (100 - top[0])
        assert QUICK or 0.4 < recovered < 0.6
        label = f"{method}, {LABEL[d]}"
        ax.plot(range(1, 14), top, line, color=color, label=label)
marks = published("fp/accuracy/grid/pixels"), published("fp/top_two")
ax.plot([1, 2], marks, "k*", ms=9, label="published, pixels")
ax.set(xticks=range(1, 14), xlabel="number of guesses allowed")
ax.set(ylabel="true category found (%)")
ax.legend()
show(
    fig,
    """**Rank statistics (the paper's Figure 7, right).** How often the
    true category is among the model's first few choices. A second
    guess recovers about half of the errors.""",
    alt="Four curves rise steeply, then level off near 100 percent.",
)
table(
    {"best two guesses, pixels": method}
    | compare(runs_of(method).top.str[1], "fp/top_two")
    for method in ROWS
)

# %% [markdown]
# (scenes-figure-4)=
# ## The codebook (Figure 4)
#
# The next figures look inside the model of the first split.


# %% tags=["hide-input"]
def look_inside(data, method, options, seed, **setting):
    """What the pictures need: a codebook, a model and some verdicts."""
    words, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    images, test = split_scenes(seed, setting["n_train"])
    test = test.subset(test.ranks(seed) < setting["n_test"])

    # Average each word's patches, in ten training images a category.
    features = PatchFeatures(
        "grid", setting["descriptor"], damping=setting["damping"]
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
    }


inside = records.run(
    "scenes_inside",
    look_inside,
    [CHECK | SIZE | dict(descriptor=d) for d in DESCRIPTORS],
    uses=USES,
    check=CHECK,
    tolerance={"accuracy": 4},
).set_index("descriptor")
seen = inside.loc["pixels"]
centers, theta = np.array(seen.centers), np.array(seen.theta)
beta = np.exp(seen.log_beta)
beta /= beta.sum(axis=1, keepdims=True)  # undo the record's rounding

flattest = np.linalg.norm(centers, axis=1).argmin()
assert QUICK or flattest == np.argmax(seen.members)

fig, axes = subplots(2, figsize=(7, 5.6))
for ax, d, field, title in zip(
    axes,
    DESCRIPTORS,
    ["centers", "mean_patches"],
    ["pixel codewords", "mean patch of each SIFT codeword"],
):
    order = np.argsort(inside.members[d])[::-1]
    draw_words(ax, np.array(inside[field][d])[order], columns=22)
    ax.set_title(title)
show(
    fig,
    f"""**The codebooks (the paper's Figure 4),** from the commonest
    codeword to the rarest, each stretched to full contrast. Pruning
    left {len(centers)} of {SIZE["n_words"]} pixel codewords. As the
    paper observes, most are edges, bars and ramps of light at some
    orientation. The very first is the flat patch, whose faint noise
    the stretching magnifies. A SIFT centre is not a picture, so the
    lower sheet averages the patches assigned to it.""",
    alt="Two sheets of small grey tiles, most with an edge or a bar.",
)

# %% [markdown]
# (scenes-figure-5)=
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
# The paper estimates this distribution from 1,000 samples. The closed form agrees with an average
# over 1,000 draws of the proportions, here on the recorded model:

# %%
mean_themes = theta / theta.sum(axis=1, keepdims=True)
p_word = mean_themes @ beta
assert np.allclose(p_word, word_distribution(theta, beta))

rng = np.random.default_rng(0)
sampled = [(rng.dirichlet(t, 1000) @ beta).mean(axis=0) for t in theta]
assert np.abs(sampled - p_word).sum(axis=1).max() < 0.06

# %% tags=["hide-input"]
by_size = np.argsort(seen.members)[::-1]
likeliest = np.argsort(-p_word, axis=1)
fig, axes = subplots(13, 3, figsize=(7, 7.6), width_ratios=[2, 2.6, 3])
for c, (left, middle, right) in enumerate(axes):
    left.bar(range(len(beta)), mean_themes[c], width=1)
    middle.stairs(p_word[c, by_size], fill=True, color="C1")
    draw_words(right, centers[likeliest[c, :10]], columns=10)
    left.set_ylabel(NAMES[c], rotation=0, ha="right", va="center")
    for ax in left, middle:
        ax.set_yticks([])
        if c < 12:
            ax.set_xticks([])
left.set_xlabel("theme")
middle.set_xlabel("codeword, commonest first")
titles = ["theme shares", "codeword probabilities", "ten likeliest"]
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

# %% tags=["hide-input"]
# A horizontal edge changes from row to row, a vertical one across.
squares = centers.reshape(-1, 11, 11)
down, across = (
    (np.diff(squares, axis=a) ** 2).sum(axis=(1, 2)) for a in (1, 2)
)
is_horizontal = (down > across)[likeliest[:, :20]]
horizontal = dict(zip(NAMES, is_horizontal.sum(axis=1)))
n_level = horizontal["highway"]
n_upright = 20 - horizontal["tall building"]
assert QUICK or min(n_level, n_upright) > 10
say(f"""The paper says that horizontal lines dominate the highway's 20
    likeliest codewords, and vertical ones the tall building's. Call a
    codeword horizontal if it varies more from row to row than from
    column to column. Then {n_level} of the highway's 20 are
    horizontal, and {n_upright} of the tall building's are
    vertical.""")

# %% tags=["hide-input"]
forest = mean_themes[NAMES.index("forest")]
dominant = np.argsort(-forest)[:4]
fig, axes = subplots(4, 2, figsize=(7, 3), width_ratios=[3, 2])
for ax in axes[:, 0]:
    ax.remove()
ax = fig.add_subplot(axes[0, 1].get_gridspec()[:, 0])
ax.bar(range(len(forest)), forest)
ax.bar(dominant, forest[dominant])
ax.set(xlabel="theme", ylabel="mean share in a forest")
for ax, k in zip(axes[:, 1], dominant):
    draw_words(ax, centers[np.argsort(-beta[k])[:5]], columns=5)
    ax.set_title(f"theme {k}")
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
# (scenes-figure-6)=
# ## Right and wrong answers (Figure 6)
#
# The paper marks patches of *significant* codewords on test images, and remarks that misjudged
# images have fewer of them. It defines significance only as "90% of the probabilistic weight". We
# take a category's significant codewords to be the fewest that hold 90% of {eq}`scenes-words`. They
# cover most of an image, so we mark only the ten likeliest.

# %% tags=["hide-input"]
features = PatchFeatures("grid", "pixels", damping=DAMPING)
truth, predicted = np.array(seen.truth), np.array(seen.predicted)


def words_of(image):
    bag, frames = features.extract(image)
    return pairwise_distances_argmin(bag, centers), frames


def mark(ax, image, c, title):
    words, frames = words_of(image)
    frames = frames[np.isin(words, likeliest[c, :10])]
    draw_image(ax, image)
    draw_frames(ax, frames[::3])
    ax.set_title(title, size=9)


if HAVE_SCENES:
    fig, axes = subplots(13, 4, figsize=(6, 17))
    for ax in axes.flat:
        ax.set_axis_off()
    for c, row in enumerate(axes):
        right = np.flatnonzero((truth == c) & (predicted == c))[:3]
        wrong = np.flatnonzero((truth == c) & (predicted != c))[:1]
        for ax, i in [*zip(row, right), *zip(row[3:], wrong)]:
            image = read_image(data_folder("scenes") / seen.files[i])
            taken = "" if predicted[i] == c else "taken for "
            mark(ax, image, c, taken + NAMES[predicted[i]])
    caption = """Each row has a category's first three test images that
        were recognised, then the first that was not."""
else:
    model = ThemeModel(len(beta))  # filled in from the record
    model.theta_, model.beta_ = theta, beta
    model.classes_, model.n_features_in_ = np.arange(13), len(centers)
    fig, axes = subplots(1, 4, figsize=(7, 2.1))
    called = {}
    for ax, name in zip(axes, ["grass", "brick", "rocket", "coffee"]):
        words = words_of(gallery[name])[0]
        c = model.predict([np.bincount(words, None, len(centers))])[0]
        mark(ax, gallery[name], c, f"{name}: {NAMES[c]}")
        called[name] = c
    assert called["brick"] == theta.sum(axis=1).argmin()
    caption = """The scenes are not on this machine, so the recorded
        model is judging four of scikit-image's photographs, and must
        call each a scene of some kind. The bricks go to the category
        with the lowest precision, which best tolerates an odd mixture
        of themes."""
show(
    fig,
    f"""**The evidence (the paper's Figure 6).** {caption} Squares mark
    every third patch among that category's ten likeliest codewords.""",
    alt="Grey photographs with some small patches outlined in orange.",
    photo=True,
)

# %% [markdown]
# The remark can be measured. For each test image, take the percentage of its patches whose
# codewords are significant for its true category.


# %% tags=["hide-input"]
def coverage(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    sets = significant(word_distribution(model.theta_, model.beta_))
    share = 100 * (counts * sets[y]).sum(axis=1) / counts.sum(axis=1)
    right = model.predict(counts) == y
    return {"right": share[right].mean(), "wrong": share[~right].mean()}


covered = records.run(
    "scenes_coverage",
    coverage,
    [CHECK | SIZE | dict(seed=seed) for seed in SEEDS],
    uses=USES,
    check=CHECK,
    tolerance={"right": 2, "wrong": 2},
)
n_fewer = (covered.wrong < covered.right).sum()
say(f"""It is {spread(covered.right)}% in recognised images and
    {spread(covered.wrong)}% in misjudged ones, and lower in the latter
    in {n_fewer} of {len(SEEDS)} splits.""")

# %% [markdown]
# (scenes-figure-9)=
# ## A tree of categories (Figure 9)
#
# Categories with similar themes should be similar scenes. The paper draws a tree from a
# "pseudo-euclidean" distance between theme distributions, which it does not define. We take the
# Euclidean distance between mean theme shares, and repeatedly merge the two groups of categories
# whose members are closest on average.


# %%
def tree(theta):
    shares = theta / np.sum(theta, axis=1, keepdims=True)
    return hierarchy.linkage(shares, "average")


# %% tags=["hide-input"]
def branches(theta):
    nodes = hierarchy.to_tree(tree(theta), rd=True)[1]
    return [set(node.pre_order()) for node in nodes]


n_indoor = sum({9, 10, 11, 12} in branches(t) for t in paper.theta)
fig, ax = subplots(figsize=(7, 3.6))
hierarchy.dendrogram(
    tree(theta), labels=NAMES, ax=ax, link_color_func=lambda _: "C0"
)
ax.set_xticks(ax.get_xticks(), ax.get_xticklabels(), ha="right")
ax.tick_params("x", labelrotation=45, labelsize=10)
ax.set_ylabel("distance between theme shares")
show(
    fig,
    f"""**The categories' tree (the paper's Figure 9).** The lower the
    join of two branches, the more alike they are. The paper finds the
    four rooms closest. They form a branch of their own in {n_indoor} of
    our {len(SEEDS)} splits, though no label says that they are
    related.""",
    alt="A tree of 13 categories, in which the rooms join low down.",
)

# %% [markdown]
# (scenes-table-2)=
# ## The four natural categories (Table 2)
#
# The paper compares itself with two methods that need people to annotate the training images
# further, on the four natural categories that all three share. It takes the "average confusion
# table performances" of those four. We read that as four entries of the 13-category diagonal. It
# could also mean a choice among those four alone, which is easier, so we give both.

# %% tags=["hide-input"]
table(
    {"pixels": method, "choice among": among}
    | compare(runs_of(method)[column], "fp/natural/themes")
    for among, column in [(13, "natural"), (4, "among_four")]
    for method in ("Model 1, ML", "Model 1, fixed")
)

# %% tags=["remove-input"]
with_sift = runs_of("Model 1, ML", "sift")
say(f"""With SIFT, maximum likelihood gets {spread(with_sift.natural)}%
    among 13 and {spread(with_sift.among_four)}% among 4. The paper's
    other entries are {published("fp/natural/vogel"):.0f}% for
    {{cite:t}}`vogel2004`, with 6 categories and about 60,000 annotated
    patches, and {published("fp/natural/oliva"):.0f}% for
    {{cite:t}}`oliva2001`, with 8 categories and 250 to 300 training
    images of each. We did not rerun those. The three tasks differ, so
    the table ranks the methods only loosely. Its word "unsupervised"
    applies to the themes: every training image has a category.""")

# %% [markdown]
# ## Verdict


# %% tags=["remove-input"]
def judge(claim, values, key):
    target = published(key)
    return (
        f"{claim}: {target:g}%",
        f"{spread(values)}%",
        verdict(values, target),
    )


def holds(claim, evidence, condition):
    return (
        claim,
        evidence,
        "reproduced" if condition else "not reproduced",
    )


n = len(SEEDS)
claims = [
    judge(
        "Accuracy with pixels",
        paper.accuracy,
        "fp/accuracy/grid/pixels",
    ),
    judge(
        "Accuracy with SIFT",
        with_sift.accuracy,
        "fp/accuracy/grid/sift",
    ),
    judge("Best two guesses", paper.top.str[1], "fp/top_two"),
    judge("Natural categories", paper.natural, "fp/natural/themes"),
    holds(
        "The largest block of errors is indoors",
        f"{within['indoor']:.0f}% of indoor images",
        max(within, key=within.get) == "indoor",
    ),
    holds(
        "Highways are horizontal, tall buildings vertical",
        f"{n_level} and {n_upright} of 20 codewords",
        min(n_level, n_upright) > 10,
    ),
    holds(
        "Misjudged images have fewer significant codewords",
        f"{n_fewer} of {n} splits",
        n_fewer > n / 2,
    ),
    holds(
        "The rooms group together",
        f"{n_indoor} of {n} splits",
        n_indoor > n / 2,
    ),
]
heads = ["the paper's claim", "Model 1, ML", "verdict"]
table(dict(zip(heads, claim)) for claim in claims)
others = (13 * paper.accuracy - 4 * paper.natural) / 9
implied = 13 * published("fp/accuracy/grid/pixels")
implied = (implied - 4 * published("fp/natural/themes")) / 9
best = runs_of("Model 1, fixed", "sift")
say(f"""The headline accuracies hold with one pass in each E-step, and
    not with 20. Our errors fall differently from the paper's: its
    numbers imply {implied:.1f}% on the nine categories that are not
    natural, where we get {spread(others)}%. On the natural four,
    chosen among 13, all three of our fits with pixels fall far short,
    so the way of fitting is an unlikely cause. It may be the paper's
    normalisation, its smaller sets of rooms, the luck of a split, or
    our reading of Table 2. Our own variant, with SIFT, gets
    {spread(best.accuracy)}% overall, {spread(best.top.str[1])}% in two
    guesses and {spread(best.natural)}% on the natural categories.""")
target = published("fp/natural/themes")
pixels = results[results.descriptor == "pixels"]
assert (
    QUICK or pixels.groupby("method").natural.mean().max() < target - 6
)
for d in [] if QUICK else DESCRIPTORS:
    target = published(f"fp/accuracy/grid/{d}")
    assert mean["Model 1, ML", d] > target - 3 > mean[FULL, d]

# %% [markdown]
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
assert luck > gap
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
    print(f"{group}: {confusion[a:b, a:b].sum() / (b - a):.0f}%")

# %% [markdown]
# The best rule adds up $p(c \mid x)$ within each group and takes the largest sum. It
# differs when, say, one street is likelier than any one room but less likely than the four rooms
# together. That needs probabilities of similar size, and so bounds that lie within about one nat of
# each other. For an image with a clear winner the two rules agree.
#
# ```{solution-end}
# ```
