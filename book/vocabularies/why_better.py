# %% [markdown]
# (ch-why)=
# # Why the vocabulary is better
#
# Why do {ref}`learnt words beat k-means words <ch-words>`? They differ in
# several ways at once. The learnt ones have covariances, they belong to
# topics, they have seen the labels, and ours live on principal axes.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    plot,
)
from lmvlib.datasets import data_home, read_image, split_birds
from lmvlib.study import metrics, page, plots, records, tables
from lmvlib.study.bags import describe, fit_once, mean_patches, split
from lmvlib.study.claims import claim
from lmvlib.study.page import interval, published, say, show, subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.settings import SIFT, VOCABULARY


def totals(words, counts):
    """Two results that rounding hardly moves, for the book's tests."""
    log_p = getattr(words, "log_probability_", [0])[-1]
    return {"total": counts.sum(), "log_p": log_p / counts.sum()}


table_2 = records.load("words_accuracy")
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 2.8))
for ax, (data, runs) in zip(axes, table_2.groupby("data")):
    runs = runs[runs.method.str.endswith("BOF")].sort_values("method")
    plots.draw_curves(ax, runs, "n_words", "method")
    ax.set(xlabel="words", title=data.title())
axes[0].set(ylabel="test accuracy (%)")
axes[1].legend(["k-means", "the paper's model"])
caption = """**The gap to explain** is widest with few words. Bars are
standard deviations over five runs."""
show(fig, caption, alt="Two panels. Learnt words lie above k-means.")

# %% [markdown]
# {cite:t}`larlus2009` credit the labels: in their section 5.4, words become
# specific to a class. They do, but when we {ref}`take the model apart
# <why-ablation>`, most of the gain comes from the covariances.

# %%
# True runs the experiments on your copy of the data, at a small size.
# False shows the recorded, full-size runs.
QUICK = False

DATA = ["birds", "butterflies"]
W_SPECIFIC, W_ABLATED, SEEDS = 1000, 200, range(5)
SIZE = {"n_patches": 1500}
if QUICK:  # `every` keeps one image in so many
    W_SPECIFIC, W_ABLATED, SEEDS = 100, 50, range(2)
    SIZE = {"n_patches": 200, "every": 5, "n_sweeps": 5}

# %% [markdown]
# (why-counting)=
# ## What a word says about the class
#
# Let $n_{wc}$ count the patches of class $c$ that have word $w$, out of
# $n_c$. Then $p(w \mid c) \approx n_{wc} / n_c$. If the classes are
# equally likely, their prior cancels in Bayes' rule:
#
# $$
# \begin{aligned}
# p(c \mid w) &= \frac{p(w \mid c)}{\sum_{c'} p(w \mid c')} \\
# &\approx \frac{n_{wc} / n_c}{\sum_{c'} n_{wc'} / n_{c'}}.
# \end{aligned}
# $$ (why-posterior)
#
# A word that all $C$ classes use alike has $p(c \mid w) = 1/C$. The paper
# calls a word *specific* if $p(c \mid w) > 0.9$.


# %%
def by_class(counts, y):
    """(W, C) counts n_wc, from (n_images, W) counts."""
    return counts.T @ (y[:, None] == np.unique(y))


def class_given_word(n_wc):
    p = n_wc / n_wc.sum(axis=0)
    return p / p.sum(axis=1, keepdims=True).clip(1e-12)


# %% [markdown]
# The paper does not say which patches it counts, and there are three
# choices.
#
# - **Sampled.** The words that the sampler gave the training patches.
#   It drew them with the label in view.
# - **Training.** The same patches' likeliest words, by
#   {eq}`words-likeliest`. The labels are hidden now, but they shaped the
#   Gaussians.
# - **Held out.** The likeliest words of images that the fit never saw.
#
# Only the last is evidence. To see why, give arbitrary labels to pure
# noise, and use our *per-class start*: the first words come from k-means
# within each class. Over a quarter of the words end up specific by the
# sampler's counts, and few on new noise.

# %%
noise = list(np.random.default_rng(0).normal(size=(200, 100, 8)))
y = np.arange(100) % 2
model = LatentMixtureVocabulary(40, random_state=0).fit(noise[:100], y)

sampled = class_given_word(model.word_counts_)
held_out = class_given_word(by_class(model.transform(noise[100:]), y))
claim(
    "words are specific to noise only by the sampler's counts",
    np.mean(sampled > 0.9, axis=0).sum() > 0.25,
    np.mean(held_out > 0.9, axis=0).sum() < 0.15,
)

# %% [markdown]
# ## Specific words
#
# We count in all three ways, for the three vocabularies of
# {ref}`ch-words`. One number sums up a vocabulary: let each word vote for
# the class that it favours in training, and see how many single held-out
# *patches* that gets right.

# %%
KMEANS, PAPER, START = "k-means", "the paper's model", "per-class start"
METHODS = [KMEANS, PAPER, START]


def vocabulary(method, n_words, seed, **options):
    if method == KMEANS:
        return KMeansVocabulary(n_words, random_state=seed)
    init = "per-class" if method == START else "kmeans"
    settings = VOCABULARY | options | {"init": init}
    return LatentMixtureVocabulary(
        n_words, random_state=seed, **settings
    )


def images(data, seed, every):
    """The training and the test images, or one in `every` of them."""
    return [s.subset(slice(0, None, every)) for s in split(data, seed)]


def specific_words(
    data, method, n_words, n_patches, n_shown, seed, every=1, **options
):
    train, test = images(data, seed, every)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    model = vocabulary(method, n_words, seed, **options)
    model = fit_once(model, bags, train.target)
    n = {
        "training": by_class(model.transform(bags), train.target),
        "held out": by_class(model.transform(new), test.target),
    }
    n["sampled"] = getattr(model, "word_counts_", n["training"])
    p = {way: class_given_word(n_wc) for way, n_wc in n.items()}
    vote, bins = p["training"].argmax(axis=1), np.linspace(0, 1, 21)
    right = n["held out"][np.arange(n_words), vote].sum()
    result = {
        "patch_accuracy": 100 * right / n["held out"].sum(),
        "specific": {k: np.sum(p[k] > 0.9, axis=0) for k in p},
        "histogram": {k: np.histogram(p[k][:, 0], bins)[0] for k in p},
        "classes": train.target_names,
    } | totals(model, n["training"])
    if n_shown:
        sift = DenseSIFT(**SIFT | features)
        result |= telling(model, train, sift, bags, p, n_shown)
    return result


# %% [markdown]
# (why-figure-6)=
# ### Results (the paper's Figure 6)


# %% tags=["hide-input"]
def telling(model, train, sift, bags, p, n_shown):
    """Each class's most specific words, among those in ten images."""
    words, W = model.assign(bags), len(p["training"])
    n_images = sum(np.bincount(w, minlength=W) > 0 for w in words)
    merit = p["training"].T * (n_images >= 10)
    best = np.argsort(-merit, axis=1)[:, :n_shown]
    X, w = np.vstack([model.project(b) for b in bags]), np.hstack(words)
    image = np.repeat(range(len(bags)), list(map(len, bags)))
    frames = np.vstack(
        [sift.frames(read_image(path).shape) for path in train.paths]
    )

    def typical(k):  # the patch that is nearest to the word's mean
        i = np.flatnonzero(w == k)
        i = i[pairwise_distances_argmin([model.means_[k]], X[i])[0]]
        return [image[i], *frames[i].round()]

    return {
        "patches": mean_patches(train.paths, sift, words, best),
        "typical": [[typical(k) for k in row] for row in best],
        "p_shown": {
            way: np.take_along_axis(p[way].T, best, 1).mean()
            for way in p
        },
    }


SHOWN = {"birds": 5, "butterflies": 3}
TINY = dict(data="butterflies", n_words=20, n_patches=100, every=4)
TINY |= dict(n_sweeps=3, seed=0)
CLOSE = {"total": 0, "log_p": 0.03}
settings = records.grid(data=DATA, method=METHODS, seed=SEEDS[:3])
for s in settings:
    drawn = s["method"] == PAPER and s["seed"] == 0
    s |= SIZE | dict(
        n_words=W_SPECIFIC, n_shown=SHOWN[s["data"]] * drawn
    )
words = records.run(
    "why_specific",
    specific_words,
    settings,
    check=TINY | {"method": START, "n_shown": 0},
    tolerance=CLOSE | {"patch_accuracy": 0.5},
)

WAYS = ["sampled", "training", "held out"]
birds = {m: tables.pick(words, data="birds", method=m) for m in METHODS}
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 3.3))
for ax, way in zip(axes, WAYS[1:]):
    for method, line in zip(METHODS, ["-", "-", "--"]):
        n = np.mean([h[way] for h in birds[method].histogram], axis=0)
        ax.stairs(
            n, np.linspace(0, 1, 21), label=method, ls=line, lw=1.6
        )
    ax.axvspan(0.9, 1, color="0.92", zorder=0)
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel=r"$p(\mathrm{egret} \mid w)$", title=way)
axes[0].set(ylabel="number of words")
axes[1].legend()
show(
    fig,
    f"""**How much a word says about the first bird**,
    for {W_SPECIFIC:,} words, averaged over the runs. On the
    training patches the learnt words pile up in the grey band, where they
    are specific. On held-out patches the pile is gone, but they keep a
    longer tail than k-means words.""",
    alt="""Two panels of histograms on a logarithmic scale. On the left
    the learnt vocabularies rise again near probability one.""",
)
rows = []
for (data, method), runs in words.groupby(
    ["data", "method"], sort=False
):
    n = [runs.specific.str[way].map(np.mean) for way in WAYS]
    rows.append([data.title(), method, *n, runs.patch_accuracy])
caption = """Specific words per class, counted in three ways, ± over the
seeds, and on Butterflies the splits."""
heads = ["data", "vocabulary", *WAYS, "patches right (%)"]
tables.listed(heads, rows, caption=caption)
(seen, unseen), (k_seen, k_unseen) = (
    [birds[m].specific.str[way].str[0].mean() for way in WAYS[1:]]
    for m in (PAPER, KMEANS)
)
claimed = published("lj/specific_words/lda-voc-bof")
k_claimed = published("lj/specific_words/kmeans-bof")
say(f"""For the first bird the paper finds
more than {claimed:.0f} with its model and {k_claimed:.0f} with k-means. On
the training patches we find {seen:.0f} and {k_seen:.0f}, so that claim
**{{ref}}`holds <scorecard-rule>`**.
But on held-out images only {unseen:.0f} and {k_unseen:.0f}
pass. Most of the specificity is a fit to these particular photographs. Not
all of it is: learnt words get more single held-out patches right.""")
right = words.groupby(["data", "method"]).patch_accuracy.mean()
claim(
    "learnt words are specific, but mostly on the training images",
    seen > claimed and round(k_seen) == k_claimed,
    k_unseen < unseen < claimed / 2,
    *(right[:, PAPER] > right[:, KMEANS] + 4),
)

# %% [markdown]
# ### What the most telling words look like
#
# For each class we rank the words by $p(c \mid w)$ on the training
# patches. A word must occur in ten images, or the list would be led by
# the quirks of single photographs.


# %% tags=["hide-input"]
def training_files(data, seed, every):
    paths = images(data, seed, every)[0].paths
    names = [p.relative_to(data_home()).as_posix() for p in paths]
    return {"files": names, "n": len(names)}


drawn = words[words.n_shown > 0]
files = records.run(
    "why_files",
    training_files,
    records.grid(data=DATA, seed=0, every=SIZE.get("every", 1)),
    check=dict(data="birds", seed=0, every=50),
    tolerance={"n": 0},
).files
fig, axes = subplots(1, 2, figsize=(7, 4), width_ratios=[5, 2.6])
for ax, run, names in zip(axes, drawn.itertuples(), files):
    classes = [name.replace("_", " ") for name in run.classes]
    plot.patches(run.patches, classes, ax=ax)
    ax.set(xlabel="rank of the word", title=run.data.title())
    for c, rank in np.ndindex(len(run.classes), 2):
        m, *frame = run.typical[c][rank]
        tile = ax.images[c * run.n_shown + rank]
        offer_photo(tile, names[int(m)], crop=frame)
p = drawn.p_shown.iloc[0]
show(
    fig,
    f"""**The most telling words of the paper's model**, each as the mean
    of its patches. If the photographs are shown, ranks 1 and 2 are the real
    patch nearest the word's mean. For the birds' words, $p(c \\mid w)$
    averages {p["training"]:.2f} on the training images and
    {p["held out"]:.2f} on held-out ones.""",
    alt="Small patches in rows, one row for each class.",
)

# %% [markdown]
# ## Taking the model apart
#
# An *ablation* removes a method's parts one at a time, to see what each
# is worth. The paper has none, so this section is ours. Each variant is
# a vocabulary for the same SVM, and seven of them come from our
# sampler. Their covariances are *full*, *diagonal* (a variance for each
# axis) or *spherical* (one variance for each word, which is nearly
# k-means). Their topics are *labelled*, *free* (as many, but with the
# labels hidden) or absent, which leaves a plain Gaussian mixture.

# %%
# name: (covariances, topics, start)
GAUSSIAN = {
    "spherical": ("spherical", None, "kmeans"),
    "diagonal": ("diag", None, "kmeans"),
    "full": ("full", None, "kmeans"),
    "full, free topics": ("full", "free", "kmeans"),
    "spherical, labelled topics": ("spherical", "labelled", "kmeans"),
    PAPER: ("full", "labelled", "kmeans"),
    START: ("full", "labelled", "per-class"),
}
VARIANTS = ["k-means", "k-means, PCA", "k-means by class", *GAUSSIAN]


# %% [markdown]
# The other three are k-means: on the descriptors, on their principal
# axes, and within each class, with the centres then pooled.


# %%
def learn(variant, bags, y, W, seed, **options):
    """One of the ten vocabularies, fitted."""
    C = len(set(y))
    if variant in GAUSSIAN:
        covariances, topics, start = GAUSSIAN[variant]
        model = LatentMixtureVocabulary(W, **VOCABULARY | options)
        model.set_params(
            n_topics={None: 1, "free": C, "labelled": None}[topics],
            covariance_type=covariances,
            init=start,
            random_state=seed,
        )
        labels = y if topics == "labelled" else None
        return fit_once(model, bags, labels)
    words = KMeansVocabulary(W, random_state=seed)
    if variant != "k-means by class":
        return fit_once(words, bags, y)
    centers = []
    for c, share in enumerate(np.array_split(range(W), C)):
        own = [bag for bag, label in zip(bags, y) if label == c]
        words.set_params(n_words=len(share)).fit(own)
        centers.append(words.centers_)
    words.centers_ = np.vstack(centers)
    return words


def classifier():
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=10, kernel="linear"),
    )


def ablate(data, variant, n_words, n_patches, seed, every=1, **options):
    train, test = images(data, seed, every)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    if variant == "k-means, PCA":
        axes = PCA(48, svd_solver="covariance_eigh")  # not a random one
        project = axes.fit(np.vstack(bags)[::5]).transform
        bags, new = list(map(project, bags)), list(map(project, new))
    words = learn(variant, bags, train.target, n_words, seed, **options)
    counts = words.transform(bags)
    svm = classifier().fit(counts, train.target)
    accuracy = svm.score(words.transform(new), test.target)
    return {"accuracy": 100 * accuracy} | totals(words, counts)


# %% [markdown]
# Runs with the same seed share their images, so we can price each
# ingredient by the paired difference between two variants that differ in
# nothing else. The first four steps lead from k-means to the paper's
# model, and add up to its gain.

# %%
STEPS = {
    "principal axes": ("k-means", "k-means, PCA"),
    "sampled round Gaussians": ("k-means, PCA", "spherical"),
    "full covariances": ("spherical", "full"),
    "labelled topics": ("full", PAPER),
    "**all four**": ("k-means", PAPER),
    "diagonal covariances only": ("spherical", "diagonal"),
    "topics without labels": ("full", "full, free topics"),
    "labels, for round words": (
        "spherical",
        "spherical, labelled topics",
    ),
    "labels, for k-means": ("k-means", "k-means by class"),
    "per-class start": (PAPER, START),
}

# %% [markdown]
# (why-ablation)=
# ### What each part is worth

# %% tags=["hide-input"]
grid = dict(data=DATA, variant=VARIANTS, n_words=W_ABLATED, seed=SEEDS)
runs = records.run(
    "why_ablation",
    ablate,
    records.grid(**grid, **SIZE),
    check=[
        TINY | {"variant": "full"},
        TINY | {"variant": "k-means, PCA", "n_patches": 200},
    ],
    tolerance=CLOSE | {"accuracy": 5},
)
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 3.8))
for ax, data in zip(axes, DATA):
    for variant in VARIANTS:
        a = tables.pick(runs, data=data, variant=variant).accuracy
        sees = (
            "labelled" in GAUSSIAN.get(variant, ())
            or "class" in variant
        )
        style = "sC1" if sees else "oC0"
        ax.errorbar([a.mean()], [variant], xerr=a.std(), fmt=style)
    ax.set(xlabel="test accuracy (%)", title=data.title())
    ax.grid(axis="y", color="0.9")
axes[0].invert_yaxis()
caption = f"""**Ten vocabularies of {W_ABLATED} words**, the size at which
the model gains most: mean and standard deviation of {len(SEEDS)} runs.
Orange squares have seen the labels, and blue circles have not."""
show(fig, caption, alt="Accuracy of ten variants, on two data sets.")

worth, rows = {}, []
sets = [tables.pick(runs, data=data) for data in DATA]
for step, (a, b) in STEPS.items():
    worth[step] = [tables.gain(s, "variant", b, a) for s in sets]
    cells = [interval(*g).replace(", ", ",&nbsp;") for g in worth[step]]
    rows.append([step, f"{a} → {b}", *cells])
caption = """Gains in points of accuracy, with 95% intervals over the seeds,
and on Butterflies the splits. The runs are not those of {ref}`ch-words`."""
heads = ["ingredient", "from → to", *map(str.title, DATA)]
tables.listed(heads, rows, caption=caption)
mean = {
    step: np.mean(gains, axis=0)[0] for step, gains in worth.items()
}
shapes, labels = mean["full covariances"], mean["labelled topics"]
say(f"""Averaged over the two data sets, the model gains
{mean["**all four**"]:.1f} points, of which **{shapes:.1f} come from the
full covariances** and **{labels:.1f} from the labels**.""")
found = {s: {metrics.judge(*g) for g in worth[s]} for s in STEPS}
claim(
    "the covariances give most, the labels less, and free topics nothing",
    shapes > mean["**all four**"] / 2 > labels,
    found["full covariances"] == found["labelled topics"] == {"holds"},
    found["topics without labels"] == {"inconclusive"},
    shapes / 2 > max(mean[s] for s in STEPS if s.startswith("labels")),
    shapes / 2 < mean["diagonal covariances only"],
)

# %% [markdown]
# ## Verdict
#
# **The covariances do most of the work**, and diagonal ones recover over
# half of their gain. A gain from the topics by themselves is
# {ref}`inconclusive <scorecard-rule>`: they matter as the channel through
# which the labels reach the words.
#
# The shares depend on the order of the steps, but the ranking does not.
# Added first, to the sampler or by simply running k-means within each
# class, the labels are still worth under half as much as the covariances.
# So the paper's method works, but its explanation, class-specific words,
# covers the smaller part of the gain at this size.
#
# ## How much do the settings matter?
#
# The paper gives none of its priors. We vary one at a time around the
# library's defaults, with the paper's start and 200 words, and score the
# Birds *validation* images. With one labelled topic a class $\alpha$
# drops out of the fit, so its panel uses four topics a class.


# %% tags=["hide-input"]
def validate(data, n_words, n_patches, seed, every=1, **options):
    some = slice(0, None, every)
    train, held = (s.subset(some) for s in split_birds("validation"))
    features = {"n_patches": n_patches}
    words = vocabulary(PAPER, n_words, seed, **options)
    bags = describe(train, features)
    words = fit_once(words, bags, train.target)
    counts = words.transform(bags)
    svm = classifier().fit(counts, train.target)
    new = words.transform(describe(held, features))
    accuracy = svm.score(new, held.target)
    return {"accuracy": 100 * accuracy} | totals(words, counts)


DEFAULTS = dict(
    n_components=48, prior_strength=150, beta=0.1, alpha=0.5
)
SWEEPS = {
    "n_components": [8, 16, 32, 48, 80, 128],
    "prior_strength": [10, 150, 1000, 10_000],
    "beta": [0.01, 0.1, 1, 10, 100, 1000],
    "alpha": [0.05, 0.5, 5, 50],
}
base = DEFAULTS | SIZE | dict(data="birds", n_words=W_ABLATED)
settings, varied = [], []
for name, values in SWEEPS.items():
    axis = {name: values, "n_topics": 24 if name == "alpha" else 6}
    settings += records.grid(**base | axis, seed=SEEDS[:3])
    varied += [name] * (len(settings) - len(varied))
runs = records.run(
    "why_settings",
    validate,
    settings,
    check=TINY | {"data": "birds", "n_topics": 12},
    tolerance=CLOSE | {"accuracy": 5},
).assign(varied=varied)
fig, axes = subplots(2, 2, sharey=True, figsize=(7, 4.6))
LABELS = (
    "PCA dimension",
    "covariance prior, in descriptors",
    r"$\beta$",
    r"$\alpha$",
)
level = {}
for ax, name, label in zip(axes.flat, SWEEPS, LABELS):
    curve = tables.pick(runs, varied=name)
    level[name] = curve.groupby(name).accuracy.mean()
    plots.draw_curves(ax, curve, name, "varied")
    ax.axvline(DEFAULTS[name], color="0.6", ls=":")
    ax.set(xscale="log", xlabel=label)
    ax.set_xticks(SWEEPS[name], [f"{v:,g}" for v in SWEEPS[name]])
    ax.minorticks_off()
fig.supylabel("validation accuracy (%)", size="medium")
show(
    fig,
    """**The covariances need care, and the Dirichlet priors do not.** Means
    and standard deviations over the seeds, with 120 training images. The
    dotted lines are the defaults.""",
    alt="""Four curves. Those for the dimension and the covariance prior
    have a peak, and those for alpha and beta are nearly flat.""",
)
D, prior = level["n_components"], level["prior_strength"]
claim(
    "only the dimension and the covariance prior matter, and have a peak",
    D.idxmax() in (48, 80) and D.max() - D.get(48, 0) < 2,
    D.iloc[-1] < D.max() - 3 and prior.idxmax() == 150,
    max(np.ptp(level["alpha"]), np.ptp(level["beta"])) < 4,
)

# %% [markdown]
# Few dimensions lose much. The paper's 128 lose too, at the same prior: a
# covariance then has 8,256 entries to learn from some 900 overlapping
# patches. A prior that is too weak costs accuracy likewise, and so does
# one so strong that all words get nearly the same shape. Over three orders
# of magnitude of $\alpha$ and five of $\beta$, the accuracy stays within 4
# points, with no trend that stands out from the spread between runs.
#
# ## Summary
#
# - Learnt words are specific to a class, but mostly on the training images.
# - The covariances give most of the gain, and the labels a smaller part.
# - Tune the dimension and the covariance prior, not $\alpha$ and $\beta$.
#
# ## Further reading
#
# - {cite:t}`bishop2006`, section 9.3.2, gets k-means as a limit of a Gaussian
#   mixture.
# - {cite:t}`sanchez2013` describe Fisher vectors, which take more from Gaussian
#   words than their counts.
#
# ## Exercises
#
# ```{exercise} Specific by luck (easy)
# :label: why-luck
# A word says nothing about six equally likely classes, and occurs $n$
# times. How likely is it to look specific, for $n$ = 1, 3 and 10?
# ```
#
# ```{solution-start} why-luck
# :class: dropdown
# ```
# Up to $n = 10$, a share above 0.9 needs all $n$ patches in one class,
# which has probability $6 \cdot 6^{-n}$: 1, 1/36 and about $10^{-7}$. That
# assumes independent patches. Overlapping patches of one photograph are
# far from that, which is why we asked for ten *images*.

# %%
rng = np.random.default_rng(0)
n_wc = rng.multinomial(3, [1 / 6] * 6, size=20_000)
lucky = np.mean(class_given_word(n_wc).max(axis=1) > 0.9)
assert_allclose(lucky, 1 / 36, atol=0.005)
print(f"n = 3: {lucky:.3f} by simulation, and 1/36 = {1 / 36:.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Weak words, strong images (medium)
# :label: why-weak
# No word need be specific. Take two classes and two words, each of which
# has $p(c \mid w) = 0.55$ for its own class. How often is an image of 300
# independent patches classified correctly?
# ```
#
# ```{solution-start} why-weak
# :class: dropdown
# ```
# The share of the right word has mean 0.55 and standard deviation
# $\sqrt{0.55 \cdot 0.45 / 300} = 0.029$. It falls below one half only
# when it is 1.7 deviations short, so about 96% of images are right.

# %%
share = np.mean(rng.binomial(300, 0.55, 10_000) > 150)
assert 0.94 < share < 0.97
print(f"{share:.0%} are right, counting ties as wrong")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} What a covariance buys (hard)
# :label: why-shapes
# Invent two classes of descriptors that two Gaussian words tell apart
# without any label, and that no two k-means words can.
# ```
#
# ```{solution-start} why-shapes
# :class: dropdown
# ```
# Give both classes the mean zero, and stretch them along different axes,
# to make a cross. The border between two k-means words is a straight
# line, and the side without the origin holds at most half of either class.
# So at most three quarters of the patches are right. Two Gaussians can
# take a class each, though some starts miss that mode.

# %%
y = np.arange(40) % 2
scales = np.array([[3, 0.2], [0.2, 3]])[y, None]
bags = list(rng.normal(size=(40, 100, 2)) * scales)


def patches_right(model):
    n_wc = by_class(model.fit(bags).transform(bags), y)
    return n_wc.max(axis=1).sum() / n_wc.sum()


options = {"n_topics": 1, "prior_strength": 5, "n_sweeps": 300}
shaped, plain = [], []
for seed in range(5):
    model = LatentMixtureVocabulary(2, random_state=seed, **options)
    shaped.append(patches_right(model))
    plain.append(patches_right(KMeansVocabulary(2, random_state=seed)))
a, b = max(shaped), max(plain)
page.live(f"At best, Gaussians get {a:.0%} right, and k-means {b:.0%}.")
claim("only Gaussians succeed", a > 0.9, b < 0.75)

# %% [markdown]
# ```{solution-end}
# ```
