# %% [markdown]
# (ch-why)=
# # Why the vocabulary is better
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# {ref}`Learnt words beat k-means words <ch-words>`, but the two differ in
# several ways at once. The learnt ones have covariances, they belong to
# topics, they have seen the labels, and ours live on principal axes.
# {cite:t}`larlus2009` credit the labels: in their section 5.4, words
# become specific to a class. We first measure that, and then take the
# model apart to see what each piece is worth.

# %% tags=["hide-input"]
import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import make_pipeline

from lmvlib import (
    DenseSIFT,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    read_image,
)
from lmvlib.datasets import has_data, split_birds
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval
from lmvlib.study.objects import (
    USES,
    classifier,
    crop,
    describe,
    mean_patches,
    split,
    vocabulary,
)
from lmvlib.study.page import (
    interval,
    published,
    say,
    show,
    spread,
    subplots,
    table,
)
from lmvlib.study.plots import draw_patch_rows

DATA = ["birds", "butterflies"]

# %%
# True runs the ablation on your copy of the data, with fewer patches,
# words and seeds. False shows the recorded, full-size runs.
QUICK = False

# %% [markdown]
# (why-counting)=
# ## What a word says about the class
#
# Let $n_{wc}$ count the patches of class $c$ that have word $w$, out of
# $n_c$. Then $p(w \mid c) \approx n_{wc} / n_c$. If the classes are
# equally likely, their prior cancels in Bayes' rule:
#
# $$
# p(c \mid w) = \frac{p(w \mid c)}{\sum_{c'} p(w \mid c')}
# \approx \frac{n_{wc} / n_c}{\sum_{c'} n_{wc'} / n_{c'}}.
# $$ (why-posterior)
#
# A word that every class uses alike has $p(c \mid w) = 1/C$. The paper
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
# noise. From the library's per-class start, over a quarter of the words
# end up specific by the sampler's counts, and few on new noise.

# %%
noise = list(np.random.default_rng(0).normal(size=(200, 100, 8)))
y = np.arange(100) % 2
model = LatentMixtureVocabulary(40, random_state=0).fit(noise[:100], y)

sampled = class_given_word(model.word_counts_)
held_out = class_given_word(by_class(model.transform(noise[100:]), y))
assert np.mean(sampled > 0.9, axis=0).sum() > 0.25
assert np.mean(held_out > 0.9, axis=0).sum() < 0.15

# %% [markdown]
# (why-figure-6)=
# ## Specific words (Figure 6)
#
# We count in all three ways, for the three vocabularies of
# {ref}`ch-words`. One number sums up a vocabulary: let each word vote for
# the class that it favours in training, and see how many single held-out
# *patches* that gets right.

# %%
NAMES = {
    "k-means": "KMEANS-BOF",
    "the paper's model": "LDA-VOC-BOF",
    "per-class start": "per-class start",
}


def specific_words(data, method, n_words, n_patches, n_shown, seed):
    train, test = split(data, seed)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    model = vocabulary(NAMES[method], n_words, seed)
    model.fit(bags, train.target)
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
    }
    if n_shown:
        sift = DenseSIFT(**features)
        result |= telling(model, train, sift, bags, p, n_shown)
    return result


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


METHODS = KMEANS, PAPER, START = tuple(NAMES)
SHOWN = {"birds": 5, "butterflies": 3}
settings = records.grid(
    data=DATA,
    method=list(METHODS),
    n_words=1000,
    n_patches=1500,
    seed=range(3),
)
for s in settings:
    drawn = s["method"] == PAPER and s["seed"] == 0
    s["n_shown"] = SHOWN[s["data"]] * drawn
words = records.run(
    "why_specific",
    specific_words,
    settings,
    uses=USES,
    check=settings[-1] | {"n_words": 100, "n_patches": 200},
    tolerance={"patch_accuracy": 1},
)
WAYS = ["sampled", "training", "held out"]


def of(data, method):
    return words[(words.data == data) & (words.method == method)]


def specific(data, method, way):
    """(run, class) numbers of specific words."""
    return np.array([s[way] for s in of(data, method).specific])


first = words.classes[0][0].replace("_", " ")
fig, axes = subplots(1, 2, sharey=True, figsize=(7, 3.3))
for ax, way in zip(axes, WAYS[1:]):
    for method, line in zip(METHODS, ["-", "-", "--"]):
        n = np.mean([h[way] for h in of("birds", method).histogram], 0)
        edges = np.linspace(0, 1, 21)
        ax.stairs(n, edges, label=method, ls=line, lw=1.6)
    ax.axvspan(0.9, 1, color="0.92", zorder=0)
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel=rf"$p(\mathrm{{{first}}} \mid w)$", title=way)
axes[0].set(ylabel="number of words")
axes[0].set_yticks([0, 1, 10, 100, 1000], [0, 1, 10, 100, 1000])
handles = axes[0].get_legend_handles_labels()
fig.legend(*handles, loc="outside lower center", ncols=3)
show(
    fig,
    """**How much a word says about the first bird (Figure 6, top
    left)**, for 1,000 words, averaged over three runs. Specific words lie
    in the grey band. On the training patches the learnt words pile up
    there. On held-out patches the pile is gone, but they keep a longer
    tail than k-means words.""",
    alt="""Two panels of histograms on a logarithmic scale. On the left
    the learnt vocabularies rise again near probability one.""",
)
table(
    {"data": data.title(), "vocabulary": method}
    | {
        way: spread(specific(data, method, way).mean(axis=1))
        for way in WAYS
    }
    | {"patches right (%)": spread(of(data, method).patch_accuracy)}
    for data in DATA
    for method in METHODS
)
n = {
    (m, way): specific("birds", m, way)[:, 0].mean()
    for m in (KMEANS, PAPER)
    for way in WAYS
}
claimed = [
    published(f"lj/specific_words/{m}-bof")
    for m in ("lda-voc", "kmeans")
]
assert n[PAPER, "training"] > claimed[0] and n[KMEANS, "training"] < 3
assert n[KMEANS, "held out"] < n[PAPER, "held out"] < claimed[0] / 2
right = words.groupby(["data", "method"]).patch_accuracy.mean()
assert all(right[:, PAPER] > right[:, KMEANS] + 4)
say(f"""**Specific words per class, counted in three ways**: mean ± standard
deviation of three runs. For the first bird the paper finds more than
{claimed[0]:.0f} with its model and {claimed[1]:.0f} with k-means. On the
training patches we find {n[PAPER, "training"]:.0f} and
{n[KMEANS, "training"]:.0f}, so that result is **reproduced**. But on
held-out images only {n[PAPER, "held out"]:.0f} and
{n[KMEANS, "held out"]:.0f} pass. Most of the specificity is a fit to
these particular photographs. Not all of it is: a single held-out patch
names its bird {right["birds", PAPER]:.0f}% of the time with learnt words,
against {right["birds", KMEANS]:.0f}% with k-means.""")

# %% [markdown]
# ### What the most telling words look like
#
# For each class we rank the words by $p(c \mid w)$ on the training
# patches. A word must occur in ten images, or the list would be led by
# the quirks of single photographs.

# %% tags=["hide-input"]
drawn = words[words.n_shown > 0]


def draw_words(patches, caption, photo=False):
    fig, axes = subplots(1, 2, figsize=(7, 4), width_ratios=[5, 2.6])
    for ax, run, rows in zip(axes, drawn.itertuples(), patches):
        draw_patch_rows(ax, np.array(rows), run.classes)
        ax.set(xlabel="rank of the word", title=run.data.title())
    alt = "Small grey patches in rows, one row for each class."
    show(fig, caption, alt=alt, photo=photo)


p = drawn.p_shown.iloc[0]
draw_words(
    drawn.patches,
    f"""**The most telling words of the paper's model (the rest of Figure
    6)**, each as the mean of its patches. For the birds' words shown,
    $p(c \\mid w)$ averages {p["training"]:.2f} on the training images and
    {p["held out"]:.2f} on held-out ones. A book built with
    {{ref}}`the data <ref-data>` also shows a real patch of each.""",
)
if all(map(has_data, DATA)):
    draw_words(
        [
            [
                [
                    crop(read_image(paths[int(m)]), f, 64)
                    for m, *f in row
                ]
                for row in run.typical
            ]
            for run in drawn.itertuples()
            for paths in [split(run.data, run.seed)[0].paths]
        ],
        """**The same words**, each as the training patch that lies
        nearest to its mean.""",
        photo=True,
    )

# %% [markdown]
# (why-ablation)=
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
# axes, and within each class, with the centres then pooled. The folded
# cell defines `learn`, which fits any of the ten.


# %% tags=["hide-input"]
def learn(variant, bags, y, W, seed):
    """A function from bags to counts."""
    C = len(set(y))
    if variant in GAUSSIAN:
        covariances, topics, start = GAUSSIAN[variant]
        model = LatentMixtureVocabulary(
            W,
            n_topics=C if topics else 1,
            covariance_type=covariances,
            init=start,
            random_state=seed,
        )
        labels = y if topics == "labelled" else None
        return model.fit(bags, labels).transform
    words = KMeansVocabulary(W, random_state=seed)
    if variant == "k-means":
        return words.fit(bags).transform
    if variant == "k-means, PCA":
        axes = PCA(48).fit(np.vstack(bags)[::5])
        words.fit(map(axes.transform, bags))
        return lambda new: words.transform(map(axes.transform, new))
    centers = []  # k-means within each class, then pooled
    for c, share in enumerate(np.array_split(range(W), C)):
        own = [bag for bag, label in zip(bags, y) if label == c]
        words.set_params(n_words=len(share)).fit(own)
        centers.append(words.centers_)
    words.centers_ = np.vstack(centers)
    return words.transform


# %%
def ablate(data, variant, n_words, n_patches, seed):
    train, test = split(data, seed)
    features = {"n_patches": n_patches}
    bags, new = describe(train, features), describe(test, features)
    count = learn(variant, bags, train.target, n_words, seed)
    svm = classifier().fit(count(bags), train.target)
    return {"accuracy": 100 * svm.score(count(new), test.target)}


# %% tags=["hide-input"]
runs = records.run(
    "why_ablation",
    ablate,
    records.grid(
        seed=range(3 if QUICK else 5),
        data=DATA,
        variant=VARIANTS,
        n_words=100 if QUICK else 200,
        n_patches=300 if QUICK else 1500,
    ),
    uses=USES,
    check={
        "data": "butterflies",
        "variant": "full",
        "n_words": 100,
        "n_patches": 200,
        "seed": 0,
    },
    tolerance={"accuracy": 5},
)


def ours(data, variant):
    """The runs' accuracies, in the order of their seeds."""
    rows = (runs.data == data) & (runs.variant == variant)
    return runs.accuracy[rows].to_numpy()


fig, axes = subplots(1, 2, sharey=True, figsize=(7, 3.8))
for ax, data in zip(axes, DATA):
    for row, variant in enumerate(VARIANTS):
        a = ours(data, variant)
        sees = (
            "labelled" in GAUSSIAN.get(variant, ())
            or "class" in variant
        )
        style = (
            {"color": "C1", "marker": "s"}
            if sees
            else {"color": "C0", "marker": "o"}
        )
        ax.errorbar(a.mean(), row, xerr=a.std(ddof=1), **style)
    ax.set(xlabel="test accuracy (%)", title=data.title())
    ax.grid(axis="y", color="0.9")
axes[0].set_yticks(range(len(VARIANTS)), VARIANTS)
axes[0].invert_yaxis()
show(
    fig,
    f"""**Ten vocabularies of {runs.n_words[0]} words**, the size at which
    the model gains most: mean and standard deviation of
    {runs.seed.nunique()} runs. Orange squares have seen the labels, and
    blue circles have not.""",
    alt="Accuracy of ten variants, in rows, on two data sets.",
)

# %% [markdown]
# Runs with the same seed share their images, so we can price each
# ingredient by the paired difference between two variants that differ in
# nothing else. The first four steps lead from k-means to the paper's
# model, and add up to its gain.

# %% tags=["hide-input"]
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
worth = {
    step: np.array(
        [paired_interval(ours(d, b), ours(d, a)) for d in DATA]
    )
    for step, (a, b) in STEPS.items()
}
table(
    {"ingredient": step, "from → to": " → ".join(STEPS[step])}
    | {
        data.title(): interval(*gain).replace(", ", ",&nbsp;")
        for data, gain in zip(DATA, worth[step])
    }
    for step in STEPS
)
say("""**Gains in points of accuracy**, with Student's 95% intervals. These
are separate runs from those of {ref}`ch-words`, so the total differs a
little.""")
if not QUICK:
    mean = {step: gains[:, 0].mean() for step, gains in worth.items()}
    shapes, labels = mean["full covariances"], mean["labelled topics"]
    free, total = worth["topics without labels"], mean["**all four**"]
    assert shapes > total / 2 > labels > 0
    assert np.all(worth["full covariances"][:, 1] > 0)
    assert np.all(free[:, 1] < 0) and np.all(free[:, 2] > 0)
    assert np.all(np.abs(worth["principal axes"][:, 0]) < 1)
    assert mean["labels, for k-means"] > labels
    say(f"""**The covariances do most of the work.** Averaged over the two
    data sets, the model gains {total:.1f} points over k-means. Of these,
    **{shapes:.1f} come from the full covariances** and **{labels:.1f} from
    the labels**. The projection and the sampling of round words give the
    other {total - shapes - labels:.1f}. **The topics by themselves give
    nothing** that we can measure ({mean["topics without labels"]:+.1f}):
    they matter as the channel through which the labels reach the words.""")
    say(f"""The shares depend on the order of the steps, but the ranking
    does not. Added first, the labels are worth
    {mean["labels, for round words"]:.1f} points to the sampler, or
    {mean["labels, for k-means"]:.1f} by simply running k-means within each
    class. Diagonal covariances recover
    {mean["diagonal covariances only"]:.1f} of the {shapes:.1f}. So the
    paper's method works, but its explanation, class-specific words, covers
    the smaller part of the gain at this size.""")
    assert shapes > 2 * mean["labels, for k-means"]

# %% [markdown]
# ## How much do the settings matter?
#
# The paper gives none of its priors. We vary one at a time around the
# library's defaults, with the paper's start and 200 words, and score the
# Birds *validation* images. With one labelled topic a class $\alpha$
# drops out of the fit, so its panel uses four topics a class.


# %%
def validate(data, n_words, n_patches, seed, **options):
    train, held = split_birds("validation")
    features = {"n_patches": n_patches}
    words = LatentMixtureVocabulary(
        n_words, init="kmeans", random_state=seed, **options
    )
    model = make_pipeline(words, classifier())
    model.fit(describe(train, features), train.target)
    accuracy = model.score(describe(held, features), held.target)
    return {"accuracy": 100 * accuracy}


# %% tags=["hide-input"]
DEFAULTS = {
    "n_components": 48,
    "prior_strength": 150,
    "beta": 0.1,
    "alpha": 0.5,
}
assert DEFAULTS.items() <= model.get_params().items()
SWEEPS = {
    "n_components": [8, 16, 32, 48, 80, 128],
    "prior_strength": [10, 150, 1000, 10_000],
    "beta": [0.01, 0.1, 1, 10, 100, 1000],
    "alpha": [0.05, 0.5, 5, 50],
}
BASE = DEFAULTS | {"data": "birds", "n_words": 200, "n_patches": 1500}
curves = {
    name: records.run(
        "why_settings",
        validate,
        records.grid(
            **BASE | {name: values},
            n_topics=24 if name == "alpha" else 6,
            seed=range(3),
        ),
        uses=USES,
        check=BASE | {"n_patches": 200, "seed": 0}
        if name == "beta"
        else None,
        tolerance={"accuracy": 8},
    )
    for name, values in SWEEPS.items()
}
LABELS = {
    "n_components": "PCA dimension",
    "prior_strength": "covariance prior, in descriptors",
    "beta": r"$\beta$",
    "alpha": r"$\alpha$",
}
fig, axes = subplots(2, 2, sharey=True, figsize=(7, 4.6))
level = {}
for ax, (name, curve) in zip(axes.flat, curves.items()):
    by = curve.groupby(name).accuracy
    level[name] = by.mean()
    ax.errorbar(SWEEPS[name], by.mean(), by.std(), marker="o")
    ax.axvline(DEFAULTS[name], color="0.6", ls=":")
    ax.set(xscale="log", xlabel=LABELS[name])
    ax.set_xticks(SWEEPS[name], [f"{v:,g}" for v in SWEEPS[name]])
    ax.minorticks_off()
fig.supylabel("validation accuracy (%)", size="medium")
show(
    fig,
    """**The covariances need care, and the Dirichlet priors do not.** Means
    and standard deviations of three runs, with 120 training images. The
    dotted lines are the defaults.""",
    alt="""Four curves. Those for the dimension and the covariance prior
    have a peak, and those for alpha and beta are nearly flat.""",
)
D, prior = level["n_components"], level["prior_strength"]
flat = max(np.ptp(level["alpha"]), np.ptp(level["beta"]))
assert D.idxmax() in (48, 80) and D.max() - D[48] < 2
assert prior.idxmax() == 150 and flat < 4
say(f"""Against 48 dimensions, 16 lose {D[48] - D[16]:.0f} points. The
paper's 128 lose {D[48] - D[128]:.0f} at the same prior: a covariance then has
8,256 entries to learn from some 900 overlapping patches. A prior that is
too weak likewise costs {prior[150] - prior[10]:.0f} points, and one so
strong that all words get nearly the same shape costs
{prior[150] - prior[10_000]:.0f}. Over three orders of magnitude of
$\\alpha$ and five of $\\beta$, the accuracy stays within {flat:.1f}
points, with no trend that stands out from the spread between runs.""")

# %% [markdown]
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
assert 0.94 < np.mean(rng.binomial(300, 0.55, 10_000) > 150) < 0.97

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
shaped, plain = zip(
    *[
        (
            LatentMixtureVocabulary(2, random_state=seed, **options),
            KMeansVocabulary(2, random_state=seed),
        )
        for seed in range(5)
    ]
)
assert max(map(patches_right, shaped)) > 0.9
assert max(map(patches_right, plain)) < 0.75

# %% [markdown]
# ```{solution-end}
# ```
