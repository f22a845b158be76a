# %% [markdown]
# (ch-what-matters)=
# # What changes the result
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# The {ref}`last chapter <ch-scenes>` gave one recipe and its accuracy. Which ingredients earn that
# accuracy? {cite:t}`feifei2005` vary the patches (their Table 1), the numbers of images, themes and
# codewords (Figure 10), and the model itself (Figure 11). We repeat each experiment, then ask why
# the themes, which are the paper's main idea, add so little.
#
# As before, **ML** is the paper's fit by maximum likelihood, and **fixed** is our variant with a
# precision of 300. Two simpler classifiers see the same counts: the *texton* model, which has one
# distribution over codewords for each category, and a linear *SVM* on the square roots of the
# counts, which is not in the paper. All keep the options chosen on validation images in the last
# chapter. The sweeps below are scored on test images, so we choose nothing from them.
#
# Results come from {ref}`records <ref-rerun>`. With the {ref}`data <ref-data>`, `QUICK = True`
# computes them afresh on fewer images, words and splits. The numbers then change, but the
# commentary still describes the full runs.

# %%
QUICK = False

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from lmvlib import PatchFeatures
from lmvlib.datasets import photograph
from lmvlib.features.saliency import saliency_frames, saliency_peaks
from lmvlib.models.dirichlet import expected_log, fit_dirichlet
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval, verdict
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_frames, draw_image
from lmvlib.study.scene_plots import draw_curve
from lmvlib.study.scene_words import (
    DAMPING,
    METHODS,
    USES,
    classifier,
    encode,
    significant,
    word_distribution,
)

ML, FIXED = "Model 1, ML", "Model 1, fixed"
FULL = "Model 1, ML, 20 passes"
FOUR = [ML, FIXED, "texton", "SVM"]
OPTIONS = METHODS | {FULL: METHODS[ML] | dict(n_steps=20)}
STYLE = {
    ML: dict(color="C0"),
    FIXED: dict(color="C1"),
    FULL: dict(color="C4", ls="-."),
    "texton": dict(color="black", ls="--"),
    "SVM": dict(color="C2", ls=":"),
}
DESCRIPTORS = ["pixels", "sift"]
DETECTORS = ["grid", "random", "saliency", "dog"]
LABEL = {name: name for name in DESCRIPTORS + DETECTORS}
LABEL |= {"sift": "SIFT", "dog": "DoG"}

# %% [markdown]
# ## One experiment, many settings
#
# One run draws a split, learns a codebook, fits a classifier and scores it. The seed fixes the
# split and the codebook, so methods with the same seed are *paired*: they see the same counts.
# Tables use five splits, and curves three. Every ± and error bar is a standard deviation over
# splits. Square brackets hold a 95% confidence interval for the mean of paired differences, from
# Student's $t$ distribution.


# %%
def accuracy(y, predicted):
    return round(100 * balanced_accuracy_score(y, predicted), 2)


def score(data, method, options, seed, **setting):
    _, train, (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(*train)
    return {"accuracy": accuracy(y, model.predict(counts))}


# %% [markdown]
# Every experiment starts from the paper's setting: grid, pixels, 100 training and 50 test images a
# category, 174 codewords and 40 themes. In the folded cell, `settings` lists the runs that vary it.

# %% tags=["hide-input"]
SEEDS, FEWER = range(2 if QUICK else 5), range(2 if QUICK else 3)
PAPER = dict(n_train=100, n_test=50, n_words=174)
SMALL = dict(n_train=20, n_test=20, n_words=60)
BASE = dict(data="scenes", damping=DAMPING, seed=FEWER)
BASE |= dict(detector="grid", descriptor="pixels")
BASE |= SMALL if QUICK else PAPER


def settings(methods, changes=({},), **axes):
    """Each method, with each change of options, along each axis."""
    return [
        row | dict(method=method, options=OPTIONS[method] | change)
        for method in methods
        for change in changes
        for row in records.grid(**BASE | axes)
    ]


def cheap(method, change=None, **axes):
    """One small run, which the book's tests compute again."""
    axes = SMALL | dict(seed=0) | axes
    return settings([method], [change or {}], **axes)[0]


# %% [markdown]
# (what-matters-table-1)=
# ## Where the patches come from (Table 1)
#
# The paper tries four *detectors*, or rules for placing patches.
#
# | detector | patches are placed | side (pixels) | patches an image |
# |---|---|---|---|
# | grid | every 10 pixels | 10 to 30, at random | set by its area |
# | random | anywhere | 10 to 30, at random | 500 |
# | saliency | where grey levels are unpredictable | 10 to 30 | about 100 to 200 |
# | DoG | on bright or dark blobs | 20 to 120 | about 100 to 500 |
#
# The paper calls these sizes "scales", and we read them as sides.
#
# The *difference of Gaussians* (DoG) of {cite:t}`lowe2004` subtracts two slightly different blurs
# of the image. The difference is extreme at the centre of a blob whose size matches the blur. Lowe
# turns each frame to its main gradient, and the paper calls its regions rotationally invariant.
# Ours stay upright, since scenes have a natural "up".

# %% tags=["hide-input"]
image = photograph("camera")[::2, ::2]
fig, axes = subplots(1, 4, figsize=(7, 2.1))
for ax, detector in zip(axes, DETECTORS):
    frames = PatchFeatures(detector).detect(image)
    draw_image(ax, image, LABEL[detector])
    ax.plot(*frames[:, :2].T, ".", color="C0", ms=2)
    draw_frames(ax, frames[len(frames) // 12 :: len(frames) // 6])
show(
    fig,
    """**The four detectors.** Dots are all the centres, and a few
    frames are outlined. Saliency and DoG crowd around the figure and
    the skyline, and pass over the empty sky.""",
    alt="A photograph four times, with dots at the patches' centres.",
    photo=True,
)

# %% [markdown]
# ### The saliency detector
#
# {cite:t}`kadir2001` look at discs of growing radius $r$ around a pixel. Let $p_r(b)$ be the share
# of the disc's pixels in grey-level bin $b$; we use 16 bins. The *entropy* $H_r$ is high when the
# grey levels are unpredictable. Noise has a high entropy at every radius, so they keep only radii
# at which $H_r$ peaks. The weight $W_r$ says how fast the histogram changes there:
#
# $$
# H_r = -\sum_b p_r(b) \log p_r(b), \qquad
# W_r = \frac{r^2}{2r - 1} \sum_b \left| p_r(b) - p_{r-1}(b) \right|.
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
assert len(plain) > 100
assert_allclose(saliency_peaks(crop), plain, rtol=1e-4)
assert_allclose(
    saliency_frames(image), plain_frames(saliency_peaks(image))
)

# %% [markdown]
# ### The table
#
# Each detector is paired with each descriptor. The paper leaves out DoG with pixels; we fill it in.
# The verdict judges ML with one pass in each E-step, as validation chose, and *reproduced* means
# within 3 points.

# %%
detectors = records.run(
    "what_matters_detectors",
    score,
    settings(
        FOUR, detector=DETECTORS, descriptor=DESCRIPTORS, seed=SEEDS
    ),
    uses=USES,
    check=cheap(FIXED, detector="saliency", descriptor="sift"),
    tolerance={"accuracy": 4},
)

# %% tags=["hide-input"]
cells = detectors.pivot(
    index="seed",
    columns=["method", "descriptor", "detector"],
    values="accuracy",
)
CELLS = [(d, where) for d in DESCRIPTORS for where in DETECTORS]
targets = {
    (d, where): published(f"fp/accuracy/{where}/{d}")
    for d, where in CELLS
    if (d, where) != ("pixels", "dog")
}
verdicts = {c: verdict(cells[ML, *c], t) for c, t in targets.items()}
table(
    {
        "patches": f"{LABEL[c[1]]}, {LABEL[c[0]]}",
        "published (%)": targets.get(c, "none"),
        "ML (%)": spread(cells[ML, *c]),
        "verdict": verdicts.get(c, ""),
    }
    for c in CELLS
)

# %% tags=["remove-input"]
mean = cells.mean()
ml = mean[ML].unstack()
grid_is_best = (ml.idxmax(axis=1) == "grid").all()
sift_lead = ml.loc["sift"] - ml.loc["pixels"]
grid_lead = ml.grid - ml.random
over_random = {
    d: paired_interval(cells[ML, d, "grid"], cells[ML, d, "random"])
    for d in DESCRIPTORS
}
paper_lead = targets["pixels", "grid"] - targets["pixels", "random"]
assert QUICK or (grid_is_best and sift_lead.min() > 3)
assert QUICK or "not reproduced" not in verdicts.values()
assert QUICK or grid_lead.max() < 3
assert QUICK or (ml.random - ml[["saliency", "dog"]].T > 5).all(
    axis=None
)
beats_random = [low > 0 for _, low, _ in over_random.values()]
assert QUICK or not any(beats_random)
say(f"""The paper draws two conclusions. The first holds: SIFT beats
    pixels, here by {sift_lead.min():.1f} to {sift_lead.max():.1f}
    points. The second is that the grid is the best detector. It has our
    best means, but its lead over random patches could be chance:
    {interval(*over_random["pixels"])} points with pixels, where the
    paper has {paper_lead:.1f}, and {interval(*over_random["sift"])}
    with SIFT. A small gap is
    what we would expect: both detectors ignore the image's content,
    draw the same sizes, and give similar numbers of patches. We
    cannot explain the paper's large one. Saliency and DoG do
    clearly worse. They give fewer patches and they skip smooth
    regions, and this experiment does not separate the two.""")

# %% [markdown]
# The other three classifiers, on the same counts, show whether this is a fact about the patches or
# about the model.

# %% tags=["hide-input"]
table(
    {"patches": f"{LABEL[c[1]]}, {LABEL[c[0]]}"}
    | {f"{m} (%)": spread(cells[m, *c]) for m in FOUR[1:]}
    for c in CELLS
)

# %% tags=["remove-input"]
for method in [] if QUICK else FOUR:
    each = mean[method].unstack()
    assert (each.loc["sift"] > each.loc["pixels"]).all()
    dense, sparse = each[DETECTORS[:2]], each[DETECTORS[2:]]
    assert (dense.min(axis=1) > sparse.max(axis=1)).all()
n_texton = (mean["texton"] > mean[ML]).sum()
say(f"""It is about the patches: for every classifier SIFT beats
    pixels, and grid and random beat saliency and DoG. Note also that
    the texton model is ahead of ML in {n_texton} of the 8 cells.
    We return to that below.""")

# %% [markdown]
# (what-matters-figure-10)=
# ## How many images, themes and codewords (Figure 10)
#
# Each sweep changes one number of the paper's setting. The paper's text gives no values for these
# curves. It says only that more training images might raise the accuracy.

# %% tags=["hide-input"]
N_TRAIN = [5, 10, 20] if QUICK else [5, 10, 25, 50, 100, 150]
N_THEMES = [2, 10, 40] if QUICK else [2, 5, 10, 20, 40, 80, 160]
N_WORDS = [20, 60, 174] if QUICK else [20, 50, 100, 174, 350, 700]
CLOSE = dict(uses=USES, tolerance={"accuracy": 4})
images = records.run(
    "what_matters_images",
    score,
    settings(FOUR, n_train=N_TRAIN),
    check=cheap("SVM"),
    **CLOSE,
)
themes = records.run(
    "what_matters_themes",
    score,
    settings([ML, FIXED], records.grid(n_themes=N_THEMES)),
    check=cheap(FIXED, dict(n_themes=10)),
    **CLOSE,
)
themes["n_themes"] = themes.options.str["n_themes"]
words = records.run(
    "what_matters_words",
    score,
    settings(FOUR, n_words=N_WORDS),
    check=cheap("texton", n_words=20),
    **CLOSE,
)

sweeps = [
    (images, "n_train", "(a) images a category", [5, 25, 150]),
    (themes, "n_themes", "(b) themes", [2, 10, 40, 160]),
    (words, "n_words", "(c) codewords", [20, 174, 700]),
]
fig, axes = subplots(1, 3, figsize=(7, 3.6), sharey=True)
for ax, (runs, x, label, ticks) in zip(axes, sweeps):
    for method, rows in runs.groupby("method", sort=False):
        draw_curve(ax, rows, x, label=method, **STYLE[method])
    ax.set(xscale="log", xlabel=label)
    ax.set_xticks(ticks, ticks)
    ax.minorticks_off()
    ax.grid(axis="y", color="0.9")
axes[0].set_ylabel("accuracy (%)")
legend = axes[0].get_legend_handles_labels()
fig.legend(*legend, loc="outside upper center", ncols=4)
show(
    fig,
    """**Three sweeps (the paper's Figure 10).** Images and themes soon
    stop helping, while codewords still help at the end of the range.
    ML is the most fragile: it falls behind with few images, many
    themes or few codewords. Codewords are counted before pruning.""",
    alt="""Three plots of accuracy. Curves rise and level off, except
    that maximum likelihood falls beyond 40 themes.""",
)

# %% tags=["remove-input"]
a, b, c = (
    runs.pivot_table("accuracy", x, "method") for runs, x, *_ in sweeps
)
more_images = a[ML].iloc[-1] - a[ML][BASE["n_train"]]
if not QUICK:
    assert a[FIXED][5] > a[ML][5] + 5 and abs(more_images) < 2
    assert a[ML][100] - a[ML][50] < 3
    assert b[ML].idxmax() == 40 and b[ML][80] < b[ML][40] - 5
    assert np.ptp(b[FIXED].loc[20:]) < 2
    assert (c.diff().iloc[1:] > 0).all(axis=None)
    assert c[ML][20] < c.texton[20] - 3
    say(f"""**Images.** ML rises from {a[ML][5]:.1f}% with 5 images a
        category to {a[ML][50]:.1f}% with 50 and {a[ML][100]:.1f}% with
        100. With 150 it gets {a[ML][150]:.1f}%, so we do not see the
        further gain that the paper hopes for, though three splits could
        hide a point or two. A fixed precision helps most when images
        are scarce: {a[FIXED][5]:.1f}% with 5.""")
    say(f"""**Themes.** Two themes give {b[ML][2]:.1f}%, since every
        category is then a blend of the same two distributions. At a
        fixed precision, anything from 20 to 160 gives
        {b[FIXED].loc[20:].min():.1f} to {b[FIXED].loc[20:].max():.1f}%.
        ML peaks at 40 and drops to {b[ML][80]:.1f}% at 80. Do not read
        that as support for the paper's 40. We tuned ML's options at 40
        themes, and the last chapter showed how touchy they are.""")
    say(f"""**Codewords.** Every classifier gains at every step. From
        174 to 700, the texton model gains
        {c.texton[700] - c.texton[174]:.1f} points, and Model 1 gains
        {c[ML][700] - c[ML][174]:.1f} (ML) or
        {c[FIXED][700] - c[FIXED][174]:.1f} (fixed).""")

# %% [markdown]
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


# %% tags=["hide-input"]
def sharing(data, method, options, seed, **setting):
    _, (counts, y), _ = encode(seed, **setting)
    rng = np.random.default_rng(seed)
    order, sizes = rng.permutation(13), []
    for n in range(1, 14):
        chosen = np.isin(y, order[:n])
        model = classifier(method, options, seed)
        model.fit(counts[chosen], y[chosen])
        p = word_distribution(model.theta_, model.beta_)
        sets = significant(p)
        chance = p.shape[1] * (1 - np.prod(1 - sets.mean(axis=1)))
        sizes.append([sets.any(axis=0).sum(), chance, sets.sum()])
    union, chance, total = np.transpose(sizes).round(1)
    return {"union": union, "chance": chance, "total": total}


shared = records.run(
    "what_matters_sharing",
    sharing,
    settings([ML]),
    uses=USES,
    check=cheap(ML),
    tolerance={"union": 4},
)
union, chance, total = (
    np.array(list(shared[key])) for key in ("union", "chance", "total")
)
n = np.arange(1, 14)
fig, ax = subplots()
deviation = union.std(axis=0, ddof=1)
ax.errorbar(n, union.mean(axis=0), deviation, marker="o", label=ML)
ax.plot(n, chance.mean(axis=0), "k--", label="sets drawn at random")
ax.plot(n, total.mean(axis=0), "C3:", label="no codeword shared")
ax.set(xticks=n, ylim=(0, 1.6 * chance.max()))
ax.set(xlabel="categories learnt", ylabel="significant codewords")
ax.legend(loc="lower right")
show(
    fig,
    """**Significant codewords (the paper's Figure 11a).** The count
    levels off at once, far below the sum over categories. So does the
    control {eq}`what-matters-chance`, which runs into the size of the
    pruned codebook.""",
    alt="Two close curves level off; a third leaves the plot's top.",
)

# %% tags=["remove-input"]
used, ceiling = union.mean(axis=0), chance[:, -1].mean()
levels_off = used[-1] - used[3] < 0.1 * used[3]
assert QUICK or (levels_off and 0.9 * ceiling < used[-1] < ceiling)
say(f"""One category needs {used[0]:.0f} codewords, four need
    {used[3]:.0f}, and all 13 need {used[-1]:.0f}. The paper's
    observation holds, but it says little about the model: random sets
    would level off at {ceiling:.0f}. When one category already uses
    most of the codebook, sharing cannot be avoided.""")

# %% [markdown]
# (what-matters-figure-11b)=
# ## Themes or textons? (Figure 11b)
#
# The paper says that Model 1 beats the texton model, and its text gives no numbers. The differences
# are small, so here we test on *all* images outside the training set, as the paper's section 3
# does. A method's *gain* is its accuracy minus the texton model's on the same split. The splits
# reuse the same images, so the intervals speak of this collection, and understate the doubt about
# another.

# %% tags=["hide-input"]
REST = dict(descriptor=DESCRIPTORS, n_test=20 if QUICK else None)
RIVALS = [ML, FULL, "Model 2, ML", FIXED, "Model 2, fixed", "SVM"]
models = records.run(
    "what_matters_models",
    score,
    settings(["texton", *RIVALS], seed=SEEDS, **REST),
    check=cheap("Model 2, fixed", descriptor="sift"),
    **CLOSE,
)
paired = models.pivot(
    index="seed", columns=["method", "descriptor"], values="accuracy"
)
gain = {
    (method, d): paired_interval(paired[method, d], paired["texton", d])
    for method in RIVALS
    for d in DESCRIPTORS
}


def gain_text(method, d):
    return "" if method == "texton" else interval(*gain[method, d])


fig, axes = subplots(1, 2, figsize=(7, 3), sharex=True, sharey=True)
for ax, d in zip(axes, DESCRIPTORS):
    ax.axvline(0, color="black", ls="--", lw=1)
    for row, method in enumerate(RIVALS):
        color = "C0" if "ML" in method else "C1"
        color = "C2" if method == "SVM" else color
        ax.hlines(row, *gain[method, d][1:], color, lw=7, alpha=0.4)
        each = paired[method, d] - paired["texton", d]
        ax.plot(each, [row] * len(each), "o", c=color, ms=3.5)
    ax.set(title=LABEL[d], xlabel="gain over texton (points)")
axes[0].set_yticks(range(len(RIVALS)), RIVALS)
axes[0].invert_yaxis()
show(
    fig,
    """**Each model against the texton model (the paper's Figure
    11b).** Dots are splits, and bands are 95% intervals. The top three
    rows are the paper's models; none lies wholly right of zero.""",
    alt="""Dots and intervals for six methods. Maximum likelihood lies
    at or left of zero, fixed precision at or right of it.""",
)
table(
    {
        "method": method,
        "pixels (%)": spread(paired[method, "pixels"]),
        "gain": gain_text(method, "pixels"),
        "SIFT (%)": spread(paired[method, "sift"]),
        "gain ": gain_text(method, "sift"),
    }
    for method in ["texton", *RIVALS]
)

# %% tags=["remove-input"]
wins = {key for key, (_, low, _) in gain.items() if low > 0}
losses = {key for key, (_, _, high) in gain.items() if high < 0}
both = [(m, d) for m in RIVALS for d in DESCRIPTORS]
assert QUICK or losses == set(both[1:6])
assert QUICK or wins == set(both[6:]) - {(FIXED, "sift")}
assert QUICK or (paired.mean().unstack().idxmax() == "SVM").all()
say(f"""**Not as the paper fits it.** With pixels, the paper's headline
    setting, ML leads by {gain[ML, "pixels"][0]:.1f} points, but the
    interval includes zero. With SIFT it loses
    {-gain[ML, "sift"][0]:.1f}. With 20 passes in each E-step it loses
    with both, and so does Model 2 fitted by ML. At a fixed precision,
    Model 1 wins
    by {gain[FIXED, "pixels"][0]:.1f} points with pixels and ties with
    SIFT, and Model 2 wins with both. The SVM beats them all.""")

# %% [markdown]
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
    }


# %% tags=["hide-input"]
rescored = records.run(
    "what_matters_rescored",
    rescore,
    settings([ML, FULL], precisions=PRECISIONS, **REST),
    uses=USES,
    check=cheap(FULL, precisions=PRECISIONS),
    tolerance={"accuracy": 4, "curve": 5},
)
LONG = dict(precision=PRECISIONS[-1], max_iter=2000, tol=0)
changes = [*records.grid(precision=list(PRECISIONS)), LONG]
refits = records.run(
    "what_matters_precision",
    score,
    settings([FIXED], changes, **REST),
    check=cheap(FIXED, dict(precision=1000)),
    **CLOSE,
)
refits["s"] = refits.options.str["precision"]
is_long = refits.options.str["max_iter"] == LONG["max_iter"]
longer, refits = refits[is_long], refits[~is_long]
level = paired.loc[list(FEWER)].mean()  # over the same splits

fig, axes = subplots(1, 2, figsize=(7, 4.2), sharey=True)
curves, learnt = {}, {}
for ax, d in zip(axes, DESCRIPTORS):
    ax.axhline(level["texton", d], label="texton", **STYLE["texton"])
    rows = refits[refits.descriptor == d]
    draw_curve(ax, rows, "s", label="refitted", **STYLE[FIXED])
    rows = longer[longer.descriptor == d]
    style = dict(color="C3", ls="", mfc="white", zorder=5)
    draw_curve(
        ax, rows, "s", label="refitted, 2,000 iterations", **style
    )
    for method, label in (ML, "ML"), (FULL, "ML, 20 passes"):
        rows = rescored[rescored.method == method]
        rows = rows[rows.descriptor == d]
        curves[method, d] = np.mean(list(rows.curve), axis=0)
        learnt[method, d] = rows.learnt.mean()
        assert QUICK or (
            abs(curves[method, d][-1] - rows.accuracy.mean()) < 1
        )
        style = STYLE[method]
        line = rows.assign(s=[PRECISIONS] * len(rows))
        line = line.assign(accuracy=rows.curve).explode(
            ["s", "accuracy"]
        )
        line = line.astype({"s": float, "accuracy": float})
        draw_curve(ax, line, "s", label=f"{label}, rescored", **style)
        star = learnt[method, d], level[method, d]
        ax.plot(*star, "*", c=style["color"], mec="k", ms=13, zorder=6)
    ax.set(xscale="log", xlabel="precision $s$", title=LABEL[d])
axes[0].set_ylabel("accuracy (%)")
legend = axes[0].get_legend_handles_labels()
fig.legend(*legend, loc="outside upper center", ncols=2)
show(
    fig,
    """**Accuracy against precision.** Every curve peaks between 100
    and 1,000, at best a little above the texton model. Stars mark the
    ML fits themselves, at their median learnt precision: all lie left
    of the peak. The open circle at 10,000 is a longer run of EM.""",
    alt="""Two plots in which three curves rise to a broad peak near a
    dashed level line, then fall a little.""",
)

# %% tags=["remove-input"]
by_s = refits.pivot_table("accuracy", "s", "descriptor")
at_limit = longer.groupby("descriptor").accuracy.mean()
at_300 = {
    k: curve[PRECISIONS.index(300)] for k, curve in curves.items()
}
if not QUICK:
    assert by_s.idxmax().between(100, 1000).all()
    for key, curve in curves.items():
        assert learnt[key] < 100 <= PRECISIONS[curve.argmax()] <= 1000
    for d in DESCRIPTORS:
        assert level[FULL, d] + 3 < at_300[FULL, d] < level["texton", d]
        assert by_s[d][10000] < level["texton", d] - 3
        assert abs(at_limit[d] - level["texton", d]) < 1.5
say(f"""**Maximum likelihood picks too low a precision for
    classifying.** It seeks the $s$ that best describes each category,
    not the one that best separates them. With 20 passes it ends at
    {learnt[FULL, "pixels"]:.0f} (pixels) and {learnt[FULL, "sift"]:.0f}
    (SIFT). Rescoring those very models at 300 lifts them from
    {level[FULL, "pixels"]:.1f} to {at_300[FULL, "pixels"]:.1f}% and
    from {level[FULL, "sift"]:.1f} to {at_300[FULL, "sift"]:.1f}%. They
    still trail the texton model, so the themes and means learnt at a
    low precision are worse too. With one pass, EM stops at
    {learnt[ML, "pixels"]:.0f} and {learnt[ML, "sift"]:.0f}, nearer the
    peak, and loses less.""")
say(f"""**The texton model is the limit, but EM is slow to reach it.**
    At $s$ = 10,000 the usual 100 iterations give
    {by_s.pixels[10000]:.1f}% and {by_s.sift[10000]:.1f}%, well below
    the texton model's {level["texton", "pixels"]:.1f}% and
    {level["texton", "sift"]:.1f}%. With 2,000 iterations the same fits
    reach {at_limit.pixels:.1f}% and {at_limit.sift:.1f}%. The last
    exercise shows why they need so many. The rescored curves tend to
    texton models of their own, built from ML's themes and means.""")

# %% [markdown]
# ### What the peak is made of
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


# %% tags=["hide-input"]
def bursts(data, method, options, seed, **setting):
    _, (known, labels), (counts, y) = encode(seed, **setting)
    model = classifier(method, options, seed).fit(known, labels)
    p = word_distribution(model.theta_, model.beta_)[y]
    expected = counts.sum(axis=1, keepdims=True) * p
    variance = (expected * (1 - p)).sum()
    model.fit(np.sqrt(known), labels)
    return {
        "excess": ((counts - expected) ** 2).sum() / variance,
        "commonest": 100 * counts.sum(axis=0).max() / counts.sum(),
        "accuracy": accuracy(y, model.predict(np.sqrt(counts))),
    }


burst = records.run(
    "what_matters_bursts",
    bursts,
    settings(["texton"], seed=SEEDS, **REST),
    uses=USES,
    check=cheap("texton"),
    tolerance={"accuracy": 4, "excess": 2},
).pivot(
    index="seed",
    columns="descriptor",
    values=["excess", "commonest", "accuracy"],
)
measures = {
    "excess variance": burst.excess,
    "patches in the commonest codeword (%)": burst.commonest,
    "texton (%)": paired["texton"],
    "Model 1, fixed (%)": paired[FIXED],
    "texton on square roots (%)": burst.accuracy,
}
table(
    {"measure": name} | {LABEL[d]: spread(runs[d]) for d in DESCRIPTORS}
    for name, runs in measures.items()
)

# %% tags=["remove-input"]
roots = (burst.accuracy - paired["texton"]).mean()
assert QUICK or roots.pixels > gain[FIXED, "pixels"][0] + 1
assert QUICK or abs(roots.sift) < 1 and burst.excess.min().min() > 5
assert QUICK or (burst.commonest.pixels > burst.commonest.sift).all()
say(f"""The counts' variance is about {burst.excess.mean().mean():.0f}
    times what the texton model allows, so the paper is right that it
    describes scenes badly.
    Yet a bad description can still rank categories well.
    With pixels, square roots gain {roots.pixels:.1f} points, more than
    the themes do. With SIFT, neither helps. The two remedies work in
    the same place, which suggests that discounting bursts is most of
    what Model 1's themes do for accuracy. Why only with pixels? Their
    commonest codeword, the flat patch, takes a larger share of the
    patches, and may drown the others. We have not tested that.""")

# %% [markdown]
# ## Verdict


# %% tags=["remove-input"]
def holds(condition):
    return "reproduced" if condition else "not reproduced"


tally = list(verdicts.values())
claims = [
    (
        "Table 1's seven accuracies",
        f"{tally.count('reproduced')} within 3 points, "
        f"{tally.count('exceeded')} higher, "
        f"{tally.count('not reproduced')} lower",
        "not reproduced"
        if "not reproduced" in tally
        else "reproduced or exceeded",
    ),
    (
        "The grid is the best detector",
        "the best means; its lead over random is "
        f"{interval(*over_random['pixels'])} (pixels), "
        f"{interval(*over_random['sift'])} (SIFT)",
        "reproduced in part"
        if grid_is_best and not all(beats_random)
        else holds(grid_is_best),
    ),
    (
        "SIFT is better than pixels",
        f"with {(sift_lead > 0).sum()} of 4 detectors",
        holds(sift_lead.min() > 0),
    ),
    (
        "More training images may help",
        f"{a[ML].iloc[-2]:.1f}% with {N_TRAIN[-2]}, "
        f"{a[ML].iloc[-1]:.1f}% with {N_TRAIN[-1]}",
        holds(a[ML].iloc[-1] > a[ML].iloc[-2]),
    ),
    (
        "Significant codewords level off",
        f"{used[3]:.0f} for 4 categories, {used[-1]:.0f} for 13; "
        "random sets level off too",
        holds(levels_off),
    ),
    *(
        (
            f"Model 1 beats the texton model ({LABEL[d]})",
            gain_text(ML, d),
            holds((ML, d) in wins),
        )
        for d in DESCRIPTORS
    ),
]
heads = ["the paper's claim", "Model 1, ML", "verdict"]
table(dict(zip(heads, claim)) for claim in claims)
say(f"""The patches matter most: the best and worst cells of Table 1
    lie {np.ptp(mean[ML]):.0f} points apart. Replacing the texton model
    by an SVM gains {gain["SVM", "sift"][0]:.1f} to
    {gain["SVM", "pixels"][0]:.1f} points, and replacing it by Model 1
    at most {gain[FIXED, "pixels"][0]:.1f}. Model 2 at a fixed precision
    lies between, with {gain["Model 2, fixed", "sift"][0]:.1f} to
    {gain["Model 2, fixed", "pixels"][0]:.1f}. A fault in our EM is
    unlikely to be why the themes gain so little, since it
    {{ref}}`recovers known parameters <ch-vmp>`, and every model's
    options were tuned on the same validation images. We cannot rule out
    that the paper's texton model was weaker than ours, for its text
    does not say how that was fitted.
    What the themes do give is a short, readable description of each
    category.""")

folders = [f.name for f in records.RESULTS.iterdir()]
seconds = np.concatenate(
    [
        records.load(name).seconds
        for name in folders
        if name.startswith(("scenes_", "what_matters_"))
    ]
)
is_default = (detectors.method == FIXED) & (
    detectors.detector == "grid"
)
say(f"""**Cost.** With the counts in hand, fitting Model 1 at a fixed
    precision and scoring it takes
    {detectors.seconds[is_default].median():.1f} s. The paper's fit took
    under {published("fp/fit_minutes"):.0f} minutes on a machine of its
    day. The {len(seconds)} recorded runs of this chapter and the last
    add up to {seconds.sum() / 60:.0f} minutes, and `make reproduce`
    shares them among the cores. Descriptors and codebooks are cached,
    so only a run that found none in the cache counts their time.""")

# %% [markdown]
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
# \operatorname{Var}(A - B)
# = \operatorname{Var} A + \operatorname{Var} B - 2 \operatorname{Cov}(A, B).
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
# \bar\pi' \approx \frac{s \bar\pi + N f}{s + N} = \bar\pi + \frac{N}{s + N} (f - \bar\pi).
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
    assert_allclose(moved, N / (s + N), rtol=0.02)
    print(f"s = {s}: the mean moves {moved:.0%} of the way")

# %% [markdown]
# ```{solution-end}
# ```
