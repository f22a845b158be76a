# %% [markdown]
# (ch-what-matters)=
# # What changes the result
#
# The {ref}`last chapter <ch-scenes>` gave one recipe and its accuracy. Which ingredients earn that
# accuracy? {cite:t}`feifei2005` vary the patches (their Table 1), the numbers of images, themes and
# codewords (Figure 10), and the model itself (Figure 11). We repeat each experiment.

# %% tags=["hide-input"]
import warnings

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import KMeansVocabulary, PatchFeatures, ThemeModel
from lmvlib.datasets import photograph, split_scenes
from lmvlib.features.saliency import saliency_frames, saliency_peaks
from lmvlib.models.themes.dirichlet import expected_log, fit_dirichlet
from lmvlib.study import page, plots, records, tables
from lmvlib.study.bags import patch_bags
from lmvlib.study.claims import claim
from lmvlib.study.copies import digest_here
from lmvlib.study.metrics import judge, match, paired_interval
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.settings import PATCHES, THEMES
from lmvlib.study.storage import cached

LABEL = {"pixels": "pixels", "grid": "grid", "random": "random"}
LABEL |= {"sift": "SIFT", "saliency": "saliency", "dog": "DoG"}
RULE = "{ref}`verdict <scorecard-rule>`"
DETECTORS = ["grid", "random", "saliency", "dog"]
image = photograph("camera")[::2, ::2]
fig, axes = plots.gallery(
    [image] * 4, map(LABEL.get, DETECTORS), 4, 2.1
)
for ax, detector in zip(axes, DETECTORS):
    frames = PatchFeatures(detector).detect(image)
    ax.plot(*frames[:, :2].T, ".", color="C0", ms=2)
    plots.draw_frames(ax, frames[len(frames) // 12 :: len(frames) // 6])
show(
    fig,
    """**Four ways to place patches,** on scikit-image's cameraman. Dots
    are all the centres, and a few frames are outlined. Saliency and the
    difference of Gaussians (DoG) pass over the empty sky.""",
    alt="A photograph four times, with dots at the patches' centres.",
    photo=True,
)

# %% [markdown]
# **The patches matter most, and the themes, the paper's main idea, add little.** The grid and
# random patches beat the two selective rules, whatever the classifier.
#
# As before, **ML** is the paper's fit by maximum likelihood, and **fixed** is our variant with a
# precision of 300. EM stops after 100 iterations, which on the grid is within 2 points of
# {ref}`the converged fit <gap-themes>`. Two simpler classifiers see the same counts: the *texton*
# model, which has one distribution over codewords for each category, and a linear *SVM* on the
# square roots of the counts, which is not in the paper. All keep the options
# {ref}`chosen on validation images <scenes-choices>`; we choose nothing from the test scores below.
#
# Three fits run live, and the rest come from {ref}`records <ref-rerun>`. With the
# {ref}`data <ref-data>`, `QUICK = True` computes those afresh on fewer images, words and splits.

# %%
QUICK = False

PAPER = dict(n_train=100, n_test=50, n_words=174)
SIZE = dict(n_train=6, n_test=4, n_words=30) if QUICK else PAPER
SEEDS, FEWER = range(2 if QUICK else 5), range(2 if QUICK else 3)
N_TRAIN = [3, 6, 12] if QUICK else [5, 10, 25, 50, 100, 150]
N_THEMES = [2, 20, 40] if QUICK else [2, 5, 10, 20, 40, 80, 160]
N_WORDS = [15, 30, 60] if QUICK else [20, 50, 100, 174, 350, 700]
N_REST = 4 if QUICK else None  # None tests on all the other images
LONG_RUN = 300 if QUICK else 2000  # iterations of EM

# %% [markdown]
# ## One experiment, many settings
#
# A run is as in the last chapter. Its seed fixes the split, the codebook and the start of EM, so
# methods with the same seed are *paired*: they see the same counts. Tables use five seeds, and
# curves three. Every ± and error bar is a standard deviation over them. Square brackets hold a 95%
# confidence interval for the mean of paired differences, from Student's $t$ distribution.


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


def accuracy(y, predicted):
    return round(100 * balanced_accuracy_score(y, predicted), 2)


def score(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    if method == "SVM":
        support = model.decision_function(counts)
    else:
        support = (
            model.log_likelihood(counts) / counts.sum(axis=1).mean()
        )
    return {
        "accuracy": accuracy(y, support.argmax(axis=1)),
        "support": support[np.arange(len(y)), y].mean(),
        "patches": counts.sum(),
    }


# %% [markdown]
# Every experiment starts from the paper's setting: grid, pixels, 100 training and 50 test images a
# category, 174 codewords and 40 themes. `settings` lists the runs that vary it, and `checked` names
# a tiny run that the book's tests repeat.

# %%
ML, FIXED = "Model 1, ML", "Model 1, fixed"
FULL = "Model 1, ML, 20 passes"
EM = dict(n_themes=40, smoothing=0.1, init="images")
EM |= dict(max_iter=100, n_steps=1, tol=1e-5)
APART = EM | dict(share_themes=False)
METHODS = {
    ML: EM | dict(precision=None, smoothing=0.01),
    FULL: EM | dict(precision=None, smoothing=0.01, n_steps=20),
    "Model 2, ML": APART | dict(precision=None, max_iter=30),
    FIXED: EM | dict(precision=300),
    "Model 2, fixed": APART | dict(precision=300),
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "SVM": dict(power=0.5, C=1),
}
FOUR, DESCRIPTORS = [ML, FIXED, "texton", "SVM"], ["pixels", "sift"]
BASE = dict(data="scenes", damping=0.03, seed=FEWER)
BASE |= dict(detector="grid", descriptor="pixels") | SIZE


def settings(methods, changes=({},), **axes):
    """Each method, with each change of options, along each axis."""
    return [
        row | dict(method=method, options=METHODS[method] | change)
        for method in methods
        for change in changes
        for row in records.grid(**BASE | axes)
    ]


def checked(methods, tolerance=None, **axes):
    tiny = dict(n_train=6, n_test=10, n_words=20, seed=0)
    close = {"accuracy": 2, "support": 0.001, "patches": 0}
    checks = settings(methods, **tiny | axes)
    return dict(check=checks, tolerance=tolerance or close)


# %% [markdown]
# (what-matters-live)=
# ## Three rivals, live
#
# The book keeps the counts of the {ref}`last chapter's first split <scenes-live>`. Here Model 1's
# rivals learn from them, in a few seconds. Change an option, and run the cell again.

# %%
DESCRIPTOR = "pixels"  # or "sift"
MY_OPTIONS = {
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "Model 2, fixed": dict(
        n_themes=40, share_themes=False, precision=300
    ),
    "SVM": dict(power=0.5, C=1),
}

splits = records.load("scenes_counts")
split = splits.set_index("descriptor").loc[DESCRIPTOR]
mine = {}
for method, options in MY_OPTIONS.items():
    model = classifier(method, options, seed=0)
    model.fit(np.array(split.train), split.y_train)
    mine[method] = 100 * model.score(np.array(split.test), split.y_test)
    page.live(f"{method}: {mine[method]:.1f}%.")

# %% tags=["hide-input"]
THREE = ["texton", "Model 2, fixed", "SVM"]
DETECTOR_CHECK = checked(
    [*FOUR, "Model 2, fixed"],
    tolerance={"accuracy": 2, "support": 0.005, "patches": 5},
    descriptor="sift",
    n_train=2,
    n_test=2,
)
same = settings([ML, *THREE], seed=0, descriptor=DESCRIPTORS, **PAPER)
first = records.run(
    "what_matters_detectors", score, same, **DETECTOR_CHECK
)
tables.pivot(
    first.replace({"descriptor": LABEL}),
    ["descriptor"],
    "method",
    caption="Recorded accuracies (%) on the same 650 test images.",
)
first = tables.pick(first, descriptor=DESCRIPTOR).set_index("method")
gaps = (first.accuracy - pd.Series(mine)).abs()
claim("the live fits equal their records", gaps.max() < 0.5)

# %% [markdown]
# (what-matters-detectors)=
# ## Where the patches come from (Table 1)
#
# **Table.** The paper's four *detectors*, or rules for placing patches. We read its "scales" as
# sides.
#
# | detector | patches are placed | side (pixels) | patches an image |
# |---|---|---|---|
# | grid | every 10 pixels | 10 to 30, at random | set by its area |
# | random | anywhere | 10 to 30, at random | 500 |
# | saliency | where grey levels are unpredictable | 10 to 30 | about 100 to 200 |
# | DoG | on bright or dark blobs | 20 to 120 | about 100 to 500 |
#
# The *difference of Gaussians* (DoG) of {cite:t}`lowe2004` subtracts two slightly different blurs
# of the image. The difference is extreme at the centre of a blob whose size matches the blur. Lowe
# turns each frame to its main gradient, and the paper calls its regions rotationally invariant.
# Ours stay upright, since scenes have a natural "up".
#
# Each detector is paired with each descriptor. The paper leaves out DoG with pixels; we fill it in.

# %%
detectors = records.run(
    "what_matters_detectors",
    score,
    settings(
        FOUR, detector=DETECTORS, descriptor=DESCRIPTORS, seed=SEEDS
    ),
    **DETECTOR_CHECK,
)

# %% [markdown]
# (what-matters-table-1)=
# The three other classifiers show whether a difference is due to the patches or to the model.

# %% tags=["hide-input"]
AXES = ["method", "descriptor", "detector"]
cells = detectors.pivot(index="seed", columns=AXES, values="accuracy")
mean, rows, verdicts = cells.mean(), [], []
for d, where in cells[ML]:
    ours, theirs = cells[ML, d, where], ["", ""]
    if (d, where) != ("pixels", "dog"):
        target = published(f"fp/accuracy/{where}/{d}")
        theirs = [f"*{target}*", match(ours, target)]
    rest = [mean[method, d, where] for method in FOUR[1:]]
    rows.append([f"{LABEL[where]}, {LABEL[d]}", ours, *theirs, *rest])
    verdicts.append(theirs[1])
tables.listed(
    ["patches", "ML", "published", "verdict", "fixed", "texton", "SVM"],
    rows,
    caption=f"Accuracy (%), as in the paper's Table 1, with ML's {RULE}.",
)

ml, by = cells[ML], mean.unstack()
lead = {c: paired_interval(ml[c[0], "grid"], ml[c]) for c in ml}
theirs = [published(f"fp/accuracy/{w}/pixels") for w in DETECTORS[:2]]
say(f"""For every classifier SIFT beats pixels, as the paper concludes.
    The paper also ranks the grid first. The grid has ML's best
    means, but its lead over random patches could be chance:
    {interval(*lead["pixels", "random"])} points with pixels, where the
    paper has {theirs[0] - theirs[1]:.1f}, and
    {interval(*lead["sift", "random"])} with SIFT.""")
claim(
    "SIFT beats pixels, and grid and random, in a tie, beat the others",
    (mean[:, "sift"] > mean[:, "pixels"]).all(),
    (
        by[DETECTORS[:2]].min(axis=1) > by[DETECTORS[2:]].max(axis=1)
    ).all(),
    *(
        lead[d, "random"][1] < 0 < lead[d, "random"][0]
        for d in DESCRIPTORS
    ),
)

# %% [markdown]
# (gap-detectors)=
# ### Three numbers far above the paper's
#
# We are more than 5 points above the paper on random patches, with both descriptors, and on DoG
# with SIFT. The paper notes that its best detector, the grid, gives the most patches. Could their
# number explain its low scores? We keep only some of each image's grid patches, drawn at random.


# %%
def thinned(data, method, options, seed, n_patches, **setting):
    rng = np.random.default_rng(seed)

    def thin(counts):
        draw = rng.multivariate_hypergeometric
        return [draw(row, min(n_patches, row.sum())) for row in counts]

    _, (known, labels), (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(thin(known), labels)
    return {
        "accuracy": accuracy(y, model.predict(thin(counts))),
        "support": model.bound_trace_[-1] / (n_patches * len(labels)),
    }


thin = records.run(
    "what_matters_thinned",
    thinned,
    settings([ML], n_patches=[500, 150, 50], n_test=N_REST),
    **checked(
        [ML], tolerance={"accuracy": 5, "support": 0.02}, n_patches=300
    ),
)

# %% tags=["hide-input"]
kept = thin.groupby("n_patches").accuracy.mean()
far = {
    (d, w): ml[d, w].mean() - published(f"fp/accuracy/{w}/{d}")
    for d, w in ml
    if (d, w) != ("pixels", "dog")
}
offset = far["sift", "grid"]
far = {cell: gap for cell, gap in far.items() if abs(gap) > 5}
say(f"""With pixels, ML scores {kept[500]:.1f}% on 500 patches,
    {kept[150]:.1f}% on 150 and {kept[50]:.1f}% on 50, tested on all the
    images left after training. So fewer patches could explain much of
    what saliency loses. But the paper's {theirs[0]}% on the grid falls
    to {theirs[1]}% on 500 random patches, and we must go down to
    about a tenth of that number to score so low. **We cannot account
    for the three gaps,**
    of {", ".join(f"{g:.1f}" for g in far.values())}
    points in the table's order, except that with SIFT we are already
    {offset:.1f} points higher on the grid.""")
search = records.load("scenes_search_features")
search = tables.pick(search, method=ML).pivot_table(
    "accuracy", "descriptor", "damping"
)
claim(
    "three cells are far off, for none of the causes ruled out below",
    [*far]
    == [("pixels", "random"), ("sift", "random"), ("sift", "dog")],
    kept[50] < theirs[1] < kept[150] < kept[500] - 5,
    *(gap > 2.5 * ml[cell].std() for cell, gap in far.items()),
    *(mean[m][cell] > mean[ML][cell] - 1 for m in FOUR for cell in far),
    *(abs(search[0] - search[0.03]) < 2),
)

# %% [markdown]
# - **Ruled out.** The luck of a split: each gap is over 2.5 of our standard deviations. Our choice
#   of classifier: the other three score as high.
# - **Ruled out on the grid only.** The number of random patches, with pixels. Stopping EM early,
#   and {ref}`our damping <scenes-choices>`, each of which is worth under 2 points.
# - **Not tested.** Rotated DoG frames, which would lose the difference between horizontal and
#   vertical. Scales read as radii. The paper's DoG thresholds, its codebooks for these detectors,
#   and its smaller sets of rooms. And a {ref}`poor local maximum <gap-themes>` in some of its fits,
#   which on the grid costs more than 5 points.
#
# (what-matters-salient)=
# ### Optional: the saliency detector
#
# {cite:t}`kadir2001` look at discs of growing radius $r$ around a pixel. Let $p_r(b)$ be the share
# of the disc's pixels in grey-level bin $b$; we use 16 bins. The *entropy* $H_r$ is high when the
# grey levels are unpredictable. Noise has a high entropy at every radius, so they keep only radii
# at which $H_r$ peaks. The weight $W_r$ says how fast the histogram changes there:
#
# $$
# \begin{aligned}
# H_r &= -\sum_b p_r(b) \log p_r(b), \\
# W_r &= \frac{r^2}{2r - 1} \sum_b \left| p_r(b) - p_{r-1}(b) \right|.
# \end{aligned}
# $$ (what-matters-saliency)
#
# The *saliency* is $H_r W_r$. The disc's outer ring is a share
# $(r^2 - (r - 1)^2) / r^2 = (2r - 1) / r^2$ of its area, so it can change a large disc's histogram
# only a little. The factor in $W_r$ undoes that, and lets discs of all sizes compete.


# %%
def plain_peaks(image, x, y):
    """Rows of x, y, radius and saliency, for discs around one pixel."""
    v, u = np.indices(image.shape)
    room = min(x, y, u.max() - x, v.max() - y)
    bins = np.minimum(16 * image, 15).astype(int)
    p, H = {}, {}
    for r in range(4, min(room, 16) + 1):
        disc = bins[(u - x) ** 2 + (v - y) ** 2 <= r**2]
        p[r] = np.bincount(disc, minlength=16) / len(disc)
        H[r] = stats.entropy(p[r])
    for r in list(H)[1:-1]:
        if H[r] > max(H[r - 1], H[r + 1]) + 1e-9:
            W = r**2 / (2 * r - 1) * np.abs(p[r] - p[r - 1]).sum()
            yield x + 0.5, y + 0.5, r, H[r] * W


# %% [markdown]
# Neighbouring pixels find nearly the same disc. Kadir and Brady cluster them. We use a simpler
# rule: go down the peaks in order of saliency, and skip any whose centre lies in a disc already
# kept. Peaks below 0.4 of the best are dropped, which gives about the paper's number of patches.


# %%
def plain_frames(peaks, n_patches=200, threshold=0.4):
    peaks = peaks[peaks[:, 3] >= threshold * peaks[:, 3].max()]
    kept = []
    for x, y, r, _ in sorted(peaks, key=lambda peak: -peak[3]):
        if all(np.hypot(x - a, y - b) > s / 2 for a, b, s in kept):
            kept.append((x, y, 2 * r))
    return kept[:n_patches]


# %% [markdown]
# The library's kernel keeps a running histogram along each row of the image, so that a row of a
# disc costs one subtraction. It finds the same peaks, here at every second pixel of a crop, and the
# same frames.

# %%
crop, even = image[50:98, 110:158], range(0, 48, 2)
plain = [p for y in even for x in even for p in plain_peaks(crop, x, y)]
assert_allclose(saliency_peaks(crop), plain, rtol=1e-4)
assert_allclose(
    saliency_frames(image), plain_frames(saliency_peaks(image))
)

# %% [markdown]
# ## How many images, themes and codewords (Figure 10)
#
# Each sweep changes one number of the paper's setting.

# %%
images = records.run(
    "what_matters_images",
    score,
    settings(FOUR, n_train=N_TRAIN),
    **checked(FOUR),
)
themes = records.run(
    "what_matters_themes",
    score,
    settings([ML, FIXED], records.grid(n_themes=N_THEMES)),
    **checked([ML, FIXED]),
)
words = records.run(
    "what_matters_words",
    score,
    settings(FOUR, n_words=N_WORDS),
    **checked(FOUR),
)

# %% [markdown]
# (what-matters-figure-10)=
# The paper's text gives no values for these curves. It says only that more training images might
# raise the accuracy.

# %% tags=["hide-input"]
themes["n_themes"] = themes.options.str["n_themes"]
sweeps = {"n_train": images, "n_themes": themes, "n_words": words}
labels = "(a) images a category", "(b) themes", "(c) codewords"
fig, axes = subplots(1, 3, figsize=(7, 3.6), sharey=True)
for ax, (x, runs), label in zip(axes, sweeps.items(), labels):
    plots.draw_curves(ax, runs, x, "method")
    ax.set(xscale="log", xlabel=label)
    ax.set_xticks(ticks := runs[x].unique()[::2], ticks)
    ax.minorticks_off()
axes[0].set_ylabel("accuracy (%)")
axes[2].legend(loc="lower right")
more = tables.gain(
    tables.pick(images, method=ML), "n_train", *N_TRAIN[:-3:-1]
)
show(
    fig,
    f"""**Three sweeps (the paper's Figure 10).** ML is the most fragile:
    it falls behind with few images, many themes or few codewords.
    Codewords are counted before pruning. From {N_TRAIN[-2]} images to
    {N_TRAIN[-1]}, ML gains {interval(*more)} points.""",
    alt="""Three plots of accuracy. Curves rise and level off, except
    that maximum likelihood falls beyond 40 themes.""",
)
a, b, c = (
    r.pivot_table("accuracy", x, "method") for x, r in sweeps.items()
)
claim(
    "images and themes soon stop helping, and codewords never do",
    np.ptp(a[ML].iloc[-3:]) < 3 and np.ptp(b[FIXED].loc[20:]) < 2,
    (c.diff().iloc[1:] > 0).all(axis=None),
)
claim(
    "ML falls behind with few images, over 40 themes or few codewords",
    (a[FIXED] - a[ML]).iloc[0] > 5 and (c.texton - c[ML]).iloc[0] > 3,
    b[ML].idxmax() == 40 and b[ML].iloc[-1] < b[ML].max() - 5,
)

# %% [markdown]
# - **Images.** ML gains little beyond 50 a category. We do not see the further gain that the paper
#   hopes for, though three splits could hide a point or two. A fixed precision helps when images
#   are scarce.
# - **Themes.** Two are too few, since every category is then a blend of the same two
#   distributions. At a fixed precision, anything from 20 to 160 does equally well. ML peaks at 40,
#   but do not read that as support for the paper's 40: we tuned its touchy options at 40 themes.
# - **Codewords.** Every classifier gains at every step, to the end of the range.
#
# (what-matters-figure-11a)=
# ## Shared codewords (Figure 11a)
#
# A category's *significant* codewords are the fewest that hold 90% of its distribution
# {eq}`scenes-words`. The paper learns more and more categories, and finds that the number of
# significant codewords soon levels off. It credits the sharing of codewords and themes. We fit ML
# to the first $C$ categories of a random order, and count the codewords significant for at least
# one.
#
# That count must level off, since it cannot pass the codebook's size $T$. So we add a control. If
# category $c$ took its $n_c$ codewords at random, it would miss a given one with probability
# $1 - n_c / T$. Independent categories would all miss it with the product of these, so the expected
# number in use would be
#
# $$ T \left( 1 - \prod_{c=1}^C \left(1 - \frac{n_c}{T}\right) \right). $$ (what-matters-chance)


# %%
def mean_shares(theta):
    return theta / theta.sum(axis=1, keepdims=True)


def significant(model, weight=0.9):
    """Mark each category's fewest codewords that hold `weight`."""
    p = mean_shares(model.theta_) @ model.beta_
    order = np.argsort(-p, axis=1, kind="stable")
    ranked = np.take_along_axis(p, order, axis=1)
    needed = ranked.cumsum(axis=1) - ranked < weight
    return np.take_along_axis(needed, order.argsort(axis=1), axis=1)


def sharing(data, method, options, seed, **setting):
    _, (counts, y), _ = encode(seed, **setting)
    rng = np.random.default_rng(seed)
    order, sizes = rng.permutation(13), []
    for n in range(1, 14):
        chosen = np.isin(y, order[:n])
        model = classifier(method, options, seed)
        model.fit(counts[chosen], y[chosen])
        sets = significant(model)
        chance = sets.shape[1] * (1 - np.prod(1 - sets.mean(axis=1)))
        sizes.append([sets.any(axis=0).sum(), chance, sets.sum()])
    union, chance, total = np.transpose(sizes).round(1)
    curves = {"union": union, "chance": chance, "total": total}
    return curves | {"support": model.bound_trace_[-1] / counts.sum()}


shared = records.run(
    "what_matters_sharing",
    sharing,
    settings([ML]),
    **checked([ML], tolerance={"union": 1, "support": 0.001}),
)

# %% tags=["hide-input"]
used, chance, total = (
    np.mean(list(shared[k]), axis=0)
    for k in ("union", "chance", "total")
)
n = np.arange(1, 14)
fig, ax = subplots()
ax.plot(n, used, "o-", label=ML)
ax.plot(n, chance, "k--", label="sets drawn at random")
ax.plot(n, total, "C3:", label="no codeword shared")
ax.set(xticks=n, ylim=(0, 1.6 * chance.max()))
ax.set(xlabel="categories learnt", ylabel="significant codewords")
ax.legend(loc="lower right")
show(
    fig,
    f"""**Significant codewords (the paper's Figure 11a),** as means
    over the splits. One category needs {used[0]:.0f}, and all 13 need
    {used[-1]:.0f}. Random sets would need {chance[-1]:.0f}.""",
    alt="Two close curves level off; a third leaves the plot's top.",
)
claim("one category uses most codewords", used[0] > chance[-1] / 2)

# %% [markdown]
# The count levels off at once, but so does the control {eq}`what-matters-chance`. When one category
# already uses most of the codebook, sharing cannot be avoided. No model could fail here, so the
# figure is an illustration and not a test.
#
# ## Themes or textons? (Figure 11b)
#
# The paper says that Model 1 beats the texton model, and its text gives no numbers. The differences
# are small, so here we test on *all* images outside the training set, as in its section 3.

# %%
REST = dict(descriptor=DESCRIPTORS, n_test=N_REST)
models = records.run(
    "what_matters_models",
    score,
    settings(METHODS, seed=SEEDS, **REST),
    **checked(METHODS),
)
paired = models.pivot(
    index="seed", columns=["method", "descriptor"], values="accuracy"
)
gain = {
    (method, d): paired_interval(paired[method, d], paired["texton", d])
    for method, d in paired
    if method != "texton"
}

# %% [markdown]
# (what-matters-figure-11b)=
# A method's *gain* is its accuracy minus the texton model's on the same split. The splits reuse the
# same images, so the intervals speak of this collection, and understate the doubt about another.

# %% tags=["hide-input"]
fig, axes = subplots(1, 2, figsize=(7, 3), sharex=True, sharey=True)
for (method, d), (_, low, high) in gain.items():
    ax = axes[DESCRIPTORS.index(d)]
    each = paired[method, d] - paired["texton", d]
    ax.plot(
        [low, high], [method] * 2, "C5", lw=7, solid_capstyle="butt"
    )
    ax.plot(each, [method] * len(each), "ko", ms=3)
for ax, d in zip(axes, DESCRIPTORS):
    ax.axvline(0, color="black", ls="--", lw=1)
    ax.set(title=LABEL[d], xlabel="gain over texton (points)")
ax.invert_yaxis()
show(
    fig,
    """**Each model against the texton model (the paper's Figure
    11b).** Dots are splits, and bands are 95% intervals.""",
    alt="""Dots and intervals for six methods. Maximum likelihood lies
    at or left of zero, fixed precision at or right of it.""",
)
tables.pivot(
    models.replace({"descriptor": LABEL}),
    ["method"],
    "descriptor",
    caption="Accuracy (%) on all the images left after training.",
)
found = [judge(*g) for g in gain.values()]
claim(
    "the gains fall as the next paragraph says",
    found[:6] == ["inconclusive"] + ["fails"] * 5,
    found[6:] == ["holds", "inconclusive"] + ["holds"] * 4,
    *(paired.mean().unstack().idxmax() == "SVM"),
)

# %% [markdown]
# **As the paper fits them, themes do not win.** The first three rows are its models. With pixels,
# ML's small lead could be chance, and it {ref}`vanishes at convergence <scenes-texton>`. With SIFT
# it loses. With 20 passes in each E-step it loses with both, and so does Model 2. At a fixed
# precision, Model 1 wins with pixels and is inconclusive with SIFT, and Model 2 wins with both. The
# SVM beats them all.
#
# ## Why: the precision
#
# Themes change two things, and the precision $s$ sets both. They let an image stray from its
# category's mean histogram {eq}`theme-models-variance`, which real images do. They also cap the
# evidence that an image can give {eq}`theme-models-ceiling`: at a low $s$, any category can
# explain an image by bending its mixture. As $s$ grows, both effects vanish and Model 1 becomes a
# texton model {eq}`theme-models-limit`. If themes help at all, accuracy should peak at some
# finite $s$.
#
# We vary $s$ in two ways. *Refitting* learns the model anew at each $s$. *Rescoring* keeps the
# themes and means that ML learnt, and gives every category the precision $s$ only when it scores
# the test images. Whatever rescoring gains is due to the precision alone. These curves use fewer
# splits than the table above, so their levels differ a little from it.

# %%
PRECISIONS = (3, 10, 30, 100, 300, 1000, 3000, 10000)


def rescore(data, method, options, seed, precisions, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    learnt = model.theta_.sum(axis=1, keepdims=True)
    shares, curve = model.theta_ / learnt, []
    for precision in precisions:
        model.theta_ = precision * shares
        curve.append(accuracy(y, model.predict(counts)))
    limit = counts @ np.log(shares @ model.beta_).T  # s is infinite
    return {
        "learnt": np.median(learnt).round(1),
        "curve": curve,
        "accuracy": accuracy(y, limit.argmax(axis=1)),
        "support": limit[np.arange(len(y)), y].sum() / counts.sum(),
    }


rescored = records.run(
    "what_matters_rescored",
    rescore,
    settings([ML, FULL], precisions=PRECISIONS, **REST),
    **checked(
        [ML, FULL],
        tolerance={"curve": 2, "support": 0.001},
        precisions=PRECISIONS,
    ),
)
LONG = dict(precision=PRECISIONS[-1], max_iter=LONG_RUN, tol=0)
changes = [*records.grid(precision=list(PRECISIONS)), LONG]
refits = records.run(
    "what_matters_precision",
    score,
    settings([FIXED], changes, **REST),
    **checked([FIXED]),
)

# %% tags=["hide-input"]
refits["s"] = refits.options.str["precision"]
is_long = refits.options.str["tol"] == 0
refits["method"] = np.where(is_long, "refitted for longer", "refitted")
lines = rescored.assign(s=rescored.precisions, accuracy=rescored.curve)
lines = pd.concat([lines.explode(["s", "accuracy"]), refits])
lines = lines.astype({"s": float, "accuracy": float})
level = paired.loc[list(FEWER)].mean()  # over the same splits
learnt = rescored.groupby(["method", "descriptor"]).learnt.mean()
fig, axes = subplots(1, 2, figsize=(7, 4), sharey=True)
for ax, d in zip(axes, DESCRIPTORS):
    ax.axhline(level["texton", d], c="k", ls="--", label="texton")
    plots.draw_curves(ax, lines[lines.descriptor == d], "s", "method")
    for key, color in ((ML, d), "C0"), ((FULL, d), "C1"):
        ax.plot(
            learnt[key],
            level[key],
            color + "*",
            mec="k",
            ms=13,
            zorder=5,
        )
    ax.set(xscale="log", xlabel="precision $s$", title=LABEL[d])
axes[0].set_ylabel("accuracy (%)")
axes[1].legend(loc="lower right")
show(
    fig,
    f"""**Accuracy against precision.** The two ML curves are rescored.
    Every curve peaks between 100 and 1,000, at best a little above the
    texton model. Stars mark the ML fits themselves, at their median
    learnt precision. The longer refit has {LONG_RUN:,} iterations.""",
    alt="""Two plots in which three curves rise to a broad peak near a
    dashed level line, then fall a little.""",
)
by_s = lines.pivot_table("accuracy", "s", ["method", "descriptor"])
best, last = by_s[FULL].max(), by_s.iloc[-1]
peaks = by_s[[ML, FULL, "refitted"]].idxmax()
claim(
    "ML stops short of the peak, and rescoring wins back only a part",
    peaks.between(100, 1000).all() and learnt.max() < 100,
    *(learnt[FULL] < learnt[ML]),
    *best.between(level[FULL] + 3, level["texton"]),
)
claim(
    "at the highest precision, only a long run equals the texton model",
    *(last["refitted"] < level["texton"] - 3),
    *(abs(last["refitted for longer"] - level["texton"]) < 1.5),
)

# %% [markdown]
# **A low precision costs accuracy.** The poor local maximum that 20 passes reach lies far to the
# left of the peak, and rescoring those very models gains over 3 points. They still trail the texton
# model, so the themes and means learnt at a low precision are worse too. The better maximum,
# reached with one pass, lies nearer the peak and loses less. But it too falls short,
# {ref}`even at convergence <gap-themes>`: maximum likelihood seeks the $s$ that best describes each
# category, not the one that best separates them.
#
# **The texton model is the limit, but EM is slow to reach it.** At $s$ = 10,000 the usual 100
# iterations end well below it, and the longer run beside it. The last exercise asks why.
# The rescored curves tend to texton models of their own, built from ML's themes and means.
#
# ### Optional: what the peak is made of
#
# The texton model takes every patch as independent evidence. But patches come in *bursts*: one
# large sky gives a hundred copies of the same codeword. We can measure this. Under the texton
# model, a codeword of probability $p$ has a binomial count among $N$ patches, with variance
# $N p (1 - p)$. Over all test images and codewords, add up the squares of the counts' deviations
# from $N p$, and divide by the sum of those variances. This *excess* is near 1 if the model is
# right.
#
# Themes are one way to discount a burst. A cruder one is to give the texton model the square roots
# of the counts. If that does as well, the gain needs no themes.


# %%
def bursts(data, method, options, seed, **setting):
    _, (known, labels), (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(known, labels)
    p = model.beta_[y, 0]  # each image's category has one theme
    expected = counts.sum(axis=1, keepdims=True) * p
    variance = (expected * (1 - p)).sum()
    model.fit(np.sqrt(known), labels)
    return {
        "excess": ((counts - expected) ** 2).sum() / variance,
        "commonest": 100 * counts.sum(axis=0).max() / counts.sum(),
        "accuracy": accuracy(y, model.predict(np.sqrt(counts))),
        "patches": counts.sum(),
    }


burst = records.run(
    "what_matters_bursts",
    bursts,
    settings(["texton"], seed=SEEDS, **REST),
    **checked(
        ["texton"],
        tolerance={"accuracy": 2, "excess": 0.2, "patches": 0},
    ),
).pivot(index="seed", columns="descriptor")

# %% tags=["hide-input"]
measures = {
    "excess variance": burst.excess,
    "patches in the commonest codeword (%)": burst.commonest,
    "gain of square roots": burst.accuracy - paired["texton"],
    "gain of Model 1, fixed": paired[FIXED] - paired["texton"],
}
rows = [(name, m.pixels, m.sift) for name, m in measures.items()]
caption = (
    "Bursts, and two remedies' gains over the texton model (points)."
)
tables.listed(["measure", "pixels", "SIFT"], rows, caption=caption)
excess, commonest, roots, themed = (m.mean() for m in measures.values())
claim(
    "counts come in bursts, and square roots help only with pixels",
    excess.min() > 5 and commonest.pixels > commonest.sift,
    roots.pixels > themed.pixels + 1 and abs(roots.sift) < 1,
)

# %% [markdown]
# The counts vary many times more than the texton model allows, so the paper is right that it
# describes scenes badly. Yet a bad description can still rank categories well. With pixels, square
# roots gain more than the themes do. With SIFT, neither helps. The two remedies work in the same
# place, which suggests that discounting bursts is most of what Model 1's themes do for accuracy.
# Why only with pixels? Their commonest codeword, the flat patch, takes a larger share of the
# patches, and may drown the others. We have not tested that.
#
# ## Verdict
#
# The claims on the texton model fare the same {ref}`at convergence <scenes-texton>`.

# %% tags=["remove-input"]
sift = [
    paired_interval(ml["sift", w], ml["pixels", w]) for w in DETECTORS
]
grid = [lead[d, w] for d in DESCRIPTORS for w in DETECTORS[1:]]
findings = {
    "SIFT is better than pixels": min(sift, key=lambda g: g[1]),
    "The grid is the best detector": min(grid, key=lambda g: g[1]),
    "More training images may help": more,
    "Model 1 beats the texton model (pixels)": gain[ML, "pixels"],
    "Model 1 beats the texton model (SIFT)": gain[ML, "sift"],
}
rows = [(name, interval(*g), judge(*g)) for name, g in findings.items()]
rows.append(("Significant codewords level off", "", "an illustration"))
tables.listed(
    ["the paper's claim", "gain (points)", RULE],
    rows,
    caption="""The paper's claims, for ML at 100 iterations. Where one
    covers several comparisons, we give the least certain.""",
)
say(f"""Of Table 1's seven accuracies, {verdicts.count("matches")} match,
    {verdicts.count("higher")} are higher and {verdicts.count("lower")}
    are lower. The patches matter most: its best and worst cells lie
    {np.ptp(mean[ML]):.0f} points apart. Replacing the texton model by
    an SVM gains {gain["SVM", "pixels"][0]:.1f} points with pixels, and
    replacing it by Model 1 at most {gain[FIXED, "pixels"][0]:.1f}.""")

# %% [markdown]
# A fault in our EM is unlikely to be why the themes gain so little, since it
# {ref}`recovers known parameters <ch-vmp>`, and every model's options were tuned on the same
# validation images. We cannot rule out that the paper's texton model was weaker than ours, for its
# text does not say how that was fitted.
#
# ## Summary
#
# - Dense patches beat selected ones, and SIFT beats pixels.
# - More codewords keep helping; more images and themes soon stop.
# - ML learns a precision too low for classifying, and does not beat the texton model.
# - A linear SVM on the square roots of the counts beats every theme model.
#
# ## Further reading
#
# - {cite:t}`nowak2006` compare random patches with interest points, and vary their number.
# - {cite:t}`chatfield2011` show how far details of the features and the encoding move a result.
# - {cite:t}`bishop2006`, section 1.5.4, weighs describing each class against separating them.
#
# ## Exercises
#
# ```{exercise} What pairing buys (easy)
# :label: what-matters-pairing
# Let $A$ and $B$ be two methods' accuracies on one random split. When does $A - B$ vary less than
# it would if each method drew its own split? Check for fixed Model 1 and the texton model, with
# pixels.
# ```
#
# ```{solution-start} what-matters-pairing
# :class: dropdown
# ```
# The variance of a difference is
#
# $$
# \begin{aligned}
# \operatorname{Var}(A - B) ={}& \operatorname{Var} A + \operatorname{Var} B \\
# & - 2 \operatorname{Cov}(A, B).
# \end{aligned}
# $$
#
# Separate splits make the covariance zero. Pairing helps when it is positive, that is, when a
# split that is hard for one method is hard for the other.

# %%
A, B = paired[FIXED, "pixels"], paired["texton", "pixels"]
print(f"deviation, paired:   {(A - B).std():.2f} points")
print(f"deviation, unpaired: {np.sqrt(A.var() + B.var()):.2f} points")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} The salient size of a spot (medium)
# :label: what-matters-spot
# A white spot of radius $R$ lies on black. At which radius does the entropy in
# {eq}`what-matters-saliency` peak, for discs centred on it? Check with `plain_peaks`.
# ```
#
# ```{solution-start} what-matters-spot
# :class: dropdown
# ```
# For $r > R$, a share $R^2 / r^2$ of the disc is white. The entropy of two outcomes is greatest
# when each has probability one half, so $r = \sqrt 2 R$. The detector frames the spot together with
# an equal area of its surroundings.

# %%
v, u = np.indices((41, 41))
for R in (5, 7, 10):
    spot = 1.0 * ((u - 20) ** 2 + (v - 20) ** 2 <= R**2)
    [(_, _, r, _)] = plain_peaks(spot, 20, 20)
    print(f"R = {R}: peak at {r}, predicted {np.sqrt(2) * R:.1f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Two linear classifiers (medium)
# :label: what-matters-linear
# Show that the texton model is a linear classifier of the counts. The SVM is linear too. Name two
# ways in which it differs, and use this chapter's results to split its lead between them.
# ```
#
# ```{solution-start} what-matters-linear
# :class: dropdown
# ```
# With $h_t$ patches of codeword $t$, the logarithm of {eq}`theme-models-texton` is
# $\sum_t h_t \log \beta^c_t$: a weighted sum of the counts. The SVM takes square roots first, and
# it chooses its weights, with an offset, to separate the categories and not to describe each. The
# texton model on square roots makes only the first change.

# %%
for d in DESCRIPTORS:
    rest = gain["SVM", d][0] - roots[d]
    print(f"{LABEL[d]}: roots {roots[d]:+.1f}, training {rest:+.1f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Why EM crawls at a high precision (hard)
# :label: what-matters-crawl
# A category has the mean $\bar\pi$ and a large fixed precision $s$. Its images have $N$ patches
# each, and the E-step assigns the shares $f$ of them to the themes. Show that the M-step moves
# $\bar\pi$ about $N / (s + N)$ of the way to $f$. Use $\Psi(a) \approx \log a$ for large $a$.
# ```
#
# ```{solution-start} what-matters-crawl
# :class: dropdown
# ```
# By {eq}`vmp-gamma`, $\gamma = s \bar\pi + N f$, which sums to $s + N$. By {eq}`vmp-expected-log`,
# $\bar\ell_k \approx \log (\gamma_k / (s + N))$. The M-step maximises {eq}`vmp-dirichlet` with the
# sum held at $s$, so $\Psi(s \bar\pi'_k) = \bar\ell_k + \text{const}$. With the same approximation,
# $\bar\pi'$ is proportional to $\gamma$:
#
# $$
# \begin{aligned}
# \bar\pi' &\approx \frac{s \bar\pi + N f}{s + N} \\
# &= \bar\pi + \frac{N}{s + N} (f - \bar\pi).
# \end{aligned}
# $$
#
# The prior holds each image's mixture near the old mean, and the new mean is learnt from those
# mixtures. A $256 \times 256$ image has 625 patches on the grid.

# %%
old, f, N = np.array([[0.5, 0.5]]), np.array([[0.8, 0.2]]), 625
for s in (300, 10_000):
    mean_log = expected_log(s * old + N * f)
    new = fit_dirichlet(s * old, mean_log, True) / s
    moved = ((new - old) / (f - old))[0, 0]
    print(f"s = {s}: it moves {moved:.0%}, predicted {N / (s + N):.0%}")

# %% [markdown]
# ```{solution-end}
# ```
