# %% [markdown]
# (ch-next)=
# # What came next
#
# Both papers describe a grey image by counting its words. Within a few years, each of those choices
# had a rival: colour was added, counts gave way to *Fisher vectors*, and *spatial pyramids* put
# back the layout. Is a learnt vocabulary still worth having?

# %% tags=["hide-input"]
from time import process_time

import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from scipy.stats import norm
from sklearn import model_selection as ms
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import (
    DenseSIFT,
    FisherVectors,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    SpatialPyramid,
    read_image,
)
from lmvlib.datasets import (
    make_tiles,
    split_birds,
    split_butterflies,
    split_scenes,
    split_scenes15,
)
from lmvlib.features.extractor import extract_in_batches
from lmvlib.models.words.fisher import fisher_gradients
from lmvlib.models.words.pyramid import pyramid_counts
from lmvlib.study import page, plots, records, tables
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_bootstrap
from lmvlib.study.page import interval, say, show, spread, subplots
from lmvlib.study.settings import SIFT, VOCABULARY
from lmvlib.study.storage import cached

# %%
QUICK = False  # True computes a small version on your copy of the data

SEEDS = range(1 if QUICK else 3)
EVERY = 4 if QUICK else 1  # uses one image in so many
KMEANS, PAPER, START = "k-means", "the paper's model", "per-class start"
FISHER, PYRAMID = "Fisher vector", "pyramid"
FULL, BOTH = "per-class start, full size", "pyramid of Fisher vectors"
PER_CLASS = VOCABULARY | {"init": "per-class"}
GAUSSIANS = {"n_iter": 20, "per_word": 250}  # of a Fisher vector


# %% tags=["hide-input"]
def split(data, every):
    """Training and test images, the same for every seed."""
    parts = {
        "birds": split_birds,
        "butterflies": split_butterflies,
        "scenes": split_scenes,
        "scenes_more": split_scenes15,
    }[data]()
    return [part.subset(slice(0, None, every)) for part in parts]


def describe(paths, sift):
    """Bags in half precision, the images' shapes, and CPU seconds."""

    def compute():
        start, bags, shapes = process_time(), [], []
        for batch in extract_in_batches(sift, paths):
            bags += [bag.astype(np.float16) for bag, _, _ in batch]
            shapes += [shape for _, _, shape in batch]
        return bags, shapes, process_time() - start

    return cached((paths, sift), compute)


def encode(sets, sift, words):
    """Learn from the first set. Give each image's words, or vector."""

    def compute():
        found = [describe(images.paths, sift) for images in sets]
        bags, shapes, seconds = zip(*found)
        start, rng = process_time(), np.random.default_rng(0)
        n = 150_000 // len(bags[0])
        sample = [b[rng.permutation(len(b))[:n]] for b in bags[0]]
        words.fit([np.float32(b) for b in sample], sets[0].target)
        apply = getattr(words, "assign", words.transform)
        codes = apply(np.float32(b) for b in sum(bags, []))
        seconds = sum(seconds), process_time() - start
        return codes, sum(shapes, []), seconds

    return cached(([s.paths for s in sets], sift, words), compute)


def kernel(sets, method, features, seed, n_words, n_levels=1, D=64):
    """Dot products of all the images with the training images."""
    if method in (KMEANS, PYRAMID):
        words = KMeansVocabulary(n_words, per_word=200)
    elif method == FISHER:
        words = FisherVectors(n_words, n_components=D, **GAUSSIANS)
    else:
        init = "per-class" if method == START else "kmeans"
        words = LatentMixtureVocabulary(n_words, **VOCABULARY)
        words.set_params(n_sweeps=30, init=init)
    sift = DenseSIFT(**SIFT | features)
    words.set_params(random_state=seed)
    X, shapes, (describing, encoding) = encode(sets, sift, words)
    start = process_time()
    if method != FISHER:  # one level is the plain bag
        shares = [
            pyramid_counts(w, sift.frames(s), s, n_words, n_levels)
            for w, s in zip(X, shapes)
        ]
        X = np.sqrt(shares)
    K = X @ X[: len(sets[0])].T
    return K, X.shape[1], describing, encoding + process_time() - start


def svm(C):
    return OneVsRestClassifier(SVC(C=C, kernel="precomputed"))


def guess(K, train, C):
    """Classify the rows of K that follow the training images'."""
    n = len(train)
    return svm(C).fit(K[:n], train.target).predict(K[n:])


def validate(data, every, **setting):
    """Cross-validate the SVM on the training images, for each C."""
    train, _ = split(data, every)
    K, dimension, *_ = kernel([train], seed=0, **setting)
    folds = ms.StratifiedKFold(5, shuffle=True, random_state=0)
    scores = {
        C: ms.cross_val_score(svm(C), K, train.target, cv=folds).mean()
        for C in (1, 10, 100)
    }
    C = max(scores, key=scores.get)
    return {"accuracy": 100 * scores[C], "C": C, "dimension": dimension}


def larger(sets, method, features, seed, n_words, D=64):
    """`kernel` for the two larger models, straight from the files."""
    start, sift = process_time(), DenseSIFT(**SIFT | features)
    if method == BOTH:
        words = FisherVectors(n_words, n_components=D, **GAUSSIANS)
        model = SpatialPyramid(
            sift, words, 2, max_descriptors=200_000, random_state=seed
        )
    else:
        words = LatentMixtureVocabulary(n_words, **PER_CLASS)
        words.set_params(random_state=seed)
        root = Normalizer("l1"), FunctionTransformer(np.sqrt)
        model = make_pipeline(sift, words, *root)
    X = model.fit_transform(sets[0].paths, sets[0].target)
    K = np.vstack([X @ X.T, model.transform(sets[1].paths) @ X.T])
    return K, X.shape[1], 0, process_time() - start


def score(data, every, C, timed=True, **setting):
    train, test = sets = split(data, every)
    make = larger if setting["method"] in (BOTH, FULL) else kernel
    K, dimension, describing, encoding = make(sets, **setting)
    start, y = process_time(), test.target
    right = guess(K, train, C) == y
    cpu = describing + encoding + process_time() - start
    return {
        "accuracy": 100 * right.mean(),
        "recall": 100 * np.bincount(y, right) / np.bincount(y),
        "right": "".join(np.where(right, "1", "0")),
        "dimension": dimension,
    } | ({"cpu": cpu, "sift_cpu": describing} if timed else {})


# %% tags=["hide-input"]
TINY = dict(data="butterflies", every=4, n_words=4)
TINY |= dict(features=dict(n_patches=20, color="opponent"))
SEARCHED = {"birds": EVERY, "scenes": 2 * EVERY}


def search(data, features, sizes):
    settings = [
        dict(data=data, every=SEARCHED[data], features=f) | size
        for f in features
        for size in sizes
    ]
    runs = records.run(
        "next_validation",
        validate,
        settings,
        check=TINY | dict(method=FISHER, every=5, D=8, n_levels=2),
        tolerance={"accuracy": 15, "dimension": 0},
    )
    return runs.assign(size=sizes * len(features))


# First the descriptors, by the mean of two quick methods.
FEATURES = {
    "birds": [
        dict(color="opponent", color_weight=w) for w in (0.5, 1, 2)
    ],
    "scenes": [
        dict(n_patches=1000, sizes=sizes)
        for sizes in ([8, 12], [12, 17, 24], [24, 34, 48])
    ],
}
TWO = [
    dict(method=KMEANS, n_words=102),
    dict(method=FISHER, n_words=64, D=64),
]
first = {data: search(data, FEATURES[data], TWO) for data in FEATURES}
features = {
    data: FEATURES[data][
        runs.accuracy.to_numpy().reshape(-1, 2).mean(axis=1).argmax()
    ]
    for data, runs in first.items()
}
# Then, for each row of the table, the best of its shapes.
SHAPES = {
    KMEANS: [dict(method=KMEANS, n_words=512)],
    "small Fisher vector": [
        dict(method=FISHER, n_words=W, D=256 // W) for W in (8, 16)
    ],
    "small pyramid": [
        dict(method=PYRAMID, n_words=W, n_levels=n)
        for W, n in [(102, 2), (24, 3)]
    ],
    FISHER: [
        dict(method=FISHER, n_words=W, D=D)
        for W, D in [(64, 64), (64, 128)]
    ],
    PYRAMID: [
        dict(method=PYRAMID, n_words=W, n_levels=n)
        for W, n in [(102, 3), (512, 2), (512, 3)]
    ],
}
second, chosen = {}, {}
for data in FEATURES:
    for row, sizes in SHAPES.items():
        runs = second[data, row] = search(data, [features[data]], sizes)
        best = runs.loc[runs.accuracy.idxmax()]
        chosen[data, row] = best["size"] | {"C": int(best.C)}
    for row in PAPER, START:
        chosen[data, row] = chosen[data, KMEANS] | {"method": row}
chosen["birds", FULL] = dict(method=FULL, n_words=1000, C=10)
chosen["scenes", BOTH] = chosen["scenes", FISHER] | {"method": BOTH}

# The data set, the set that its settings come from, and descriptors.
COLUMNS = {
    "Birds, grey": ("birds", "birds", {}),
    "Birds, colour": ("birds", "birds", features["birds"]),
    "Butterflies, grey": ("butterflies", "birds", {}),
    "Butterflies, colour": ("butterflies", "birds", features["birds"]),
    "15 scenes": ("scenes_more", "scenes", features["scenes"]),
}
ROWS = [KMEANS, PAPER, START, *list(SHAPES)[1:]]
CELLS = [(row, column) for column in COLUMNS for row in ROWS]
CELLS += [(FULL, "Birds, colour"), (BOTH, "15 scenes")]


def setting(row, column, seed):
    data, source, sift = COLUMNS[column]
    fixed = dict(data=data, every=EVERY, features=sift, seed=seed)
    return fixed | chosen[source, row]


SMALL = TINY | dict(n_words=7, every=8, C=10)
wanted = [(*cell, seed) for seed in SEEDS for cell in CELLS]
runs = records.run(
    "next_accuracy",
    score,
    [setting(*one) for one in wanted],
    check=[
        SMALL | dict(method=method, seed=0, timed=False) | size
        for method, size in [
            *[(m, {}) for m in (KMEANS, PAPER, START, FULL)],
            *[(m, {"D": 8}) for m in (FISHER, BOTH)],
            (PYRAMID, {"n_levels": 2}),
        ]
    ],
    tolerance={"accuracy": 15, "dimension": 0},
)
runs[["row", "column"]] = [one[:2] for one in wanted]


def cell(row, column):
    return tables.pick(runs, row=row, column=column)


def mean(row, column, value="accuracy"):
    return cell(row, column)[value].mean()


# %% tags=["hide-input"]
fig, axes = subplots(1, 3, sharey=True, figsize=(7, 3.2))
titles = "Birds", "Butterflies", "15 scenes"
for ax, title in zip(axes, titles):
    for column in (c for c in COLUMNS if c.startswith(title)):
        kind = "colour" if "colour" in column else "grey"
        style, size = {"grey": ("ok", 7), "colour": ("DC1", 4.5)}[kind]
        means = [mean(row, column) for row in ROWS]
        ax.plot(means, range(len(ROWS)), style, ms=size, label=kind)
    ax.axhspan(4.5, 6.5, color="0.92", zorder=0)
    ax.set(title=title, xlabel="accuracy (%)", xlim=(65, 98))
    ax.set_xticks([70, 80, 90])
    ax.grid(axis="y", color="0.85")
axes[0].set(yticks=range(len(ROWS)), yticklabels=ROWS, ylim=(6.5, -0.5))
fig.legend(handles=axes[0].lines, loc="outside lower center", ncols=2)
show(
    fig,
    """**Learnt words hold their own on the animals, and Fisher vectors
    win on the scenes.** The unshaded rows describe an image by about
    512 numbers, and the shaded ones by 16 to 21 times as many. Marks
    are means over the seeds, on test images.""",
    alt="""Accuracy of seven methods on three data sets. The two learnt
    vocabularies and the Fisher vector are best on the animals, and the
    Fisher vector alone on the scenes. Colour helps the others.""",
)

# %% [markdown]
# On the animals it is: 512 learnt words do as well as a Fisher vector 16 times as long. On the
# scenes the Fisher vector wins by far. We derive the three ideas, and then compare them.
#
# ## Colour
#
# SIFT describes one channel. To describe three, first turn red, green and blue into *opponent*
# channels {cite:p}`vandesande2010`: brightness, red against green, and yellow against blue,
#
# $$
# \begin{aligned}
# O_1 &= (R + G + B) / \sqrt 3, \\
# O_2 &= (R - G) / \sqrt 2, \\
# O_3 &= (R + G - 2B) / \sqrt 6.
# \end{aligned}
# $$ (next-opponent)
#
# This is a rotation, so nothing is lost. The three original channels mostly repeat one another,
# while $O_2$ and $O_3$ hold only what grey lacks. `DenseSIFT(color="opponent")` joins the three
# histograms into 384 numbers, and normalises them as one. Normalised apart, the noise in a nearly
# grey patch would count as much as a real edge of colour. Every model of this book takes the longer
# descriptor as it is.
#
# SIFT is made of gradients, so it sees where a colour *changes*. A red wall and a blue wall look
# the same to it, and a red spot on a blue wall does not.
#
# ## The Fisher vector
#
# A count says that a patch was nearest to some word, and forgets where in the word it lay. Larlus
# and Jurie answer with better words. {cite:t}`perronnin2010` keep plain words, and forget less.
#
# Take the {ref}`Gaussian words <ch-gibbs>` again, without topics and with diagonal covariances.
# Word $w$ has weight $p_w$, mean $\mu_w$ and standard deviations $\sigma_w$, all fitted by EM. An
# image's $n$ patches have the mean log likelihood
#
# $$
# \mathcal L = \frac1n \sum_i \log \sum_w p_w\, \mathcal N_w(x_i).
# $$ (next-likelihood)
#
# Now ask *how the words should change to fit this image better*. The answer is the gradient of
# $\mathcal L$. It has the same length for every image, and is near zero for a typical one.
#
# **The gradient.** Let $\lambda$ be a parameter of word $w$. It occurs in one term of the inner
# sum, and $\partial \mathcal N_w = \mathcal N_w\, \partial \log \mathcal N_w$, so
#
# $$
# \begin{aligned}
# \frac{\partial \mathcal L}{\partial \lambda}
# &= \frac1n \sum_i \gamma_{iw}\,
# \frac{\partial \log \mathcal N_w(x_i)}{\partial \lambda}, \\
# \gamma_{iw} &= \frac{p_w\, \mathcal N_w(x_i)}{\sum_v p_v\, \mathcal N_v(x_i)}.
# \end{aligned}
# $$ (next-gradient)
#
# By Bayes' rule $\gamma_{iw}$ is the probability that patch $i$ has word $w$. A diagonal Gaussian
# is a product over the dimensions, so take one at a time, and write
# $u_{iw} = (x_i - \mu_w) / \sigma_w$. Then $\log \mathcal N_w = -u_{iw}^2 / 2 - \log \sigma_w$
# plus a constant, and
#
# $$
# \frac{\partial \log \mathcal N_w}{\partial \mu_w} = \frac{u_{iw}}{\sigma_w}, \quad
# \frac{\partial \log \mathcal N_w}{\partial \sigma_w} = \frac{u_{iw}^2 - 1}{\sigma_w}.
# $$
#
# **The scale.** These have units, and a narrow word would drown the others. So divide each by its
# standard deviation over patches drawn from the mixture. That variance is the *Fisher information*,
# hence the name. Suppose that the words hardly overlap. Then $\gamma_{iw}$ is 1 for a share $p_w$
# of the patches and 0 for the rest, and for that share $u$ is a standard normal variable. Since
# $\operatorname{Var} u = 1$ and $\operatorname{Var}(u^2 - 1) = 2$, the two variances are
# $p_w / \sigma_w^2$ and $2 p_w / \sigma_w^2$. Dividing by their roots cancels $\sigma_w$:
#
# $$
# \begin{aligned}
# g^\mu_w &= \frac{1}{n \sqrt{p_w}} \sum_i \gamma_{iw}\, u_{iw}, \\
# g^\sigma_w &= \frac{1}{n \sqrt{2 p_w}} \sum_i \gamma_{iw}\, (u_{iw}^2 - 1).
# \end{aligned}
# $$ (next-fisher)
#
# The first says which way the word's patches are shifted, and the second whether they are more
# spread out than usual. With $W$ words in $D$ dimensions that makes $2WD$ numbers, where counting
# gives $W$.

# %% tags=["hide-input"]
rng = np.random.default_rng(0)
centres = np.array([[-2.6, 0], [2.6, 0]])
noise = rng.normal(size=(2, 40, 2))
shifts = np.array([[[0, 1.2]], [[0.9, -0.9]]])
fig, axes = subplots(1, 2, figsize=(7, 2.2), sharey=True)
for ax, sign, name in zip(axes, (1, -1), ("one image", "another")):
    x = np.vstack(centres[:, None] + sign * shifts + 0.5 * noise)
    g = fisher_gradients(x, np.full(2, 0.5), centres, np.ones((2, 2)))
    ax.plot(*x.T, ".", ms=4, color="C5")
    for centre, step in zip(centres, g[0] / np.sqrt(0.5)):
        plots.draw_gaussian(ax, centre, np.eye(2), color="0.4")
        ax.arrow(*centre, *step, width=0.07, color="C3", zorder=3)
    ax.set(title=name, xlabel="$x_1$", aspect="equal")
axes[0].set_ylabel("$x_2$")
show(
    fig,
    r"""**The same counts, and opposite gradients.** Both images have 40
    patches in each of two words, drawn as circles. The arrows point
    along $g^\mu_w$.""",
    alt="Two clouds of points in two circles, shifted opposite ways.",
)

# %% [markdown]
# **The improvement.** A repeated texture makes a few entries huge. So take the square root of each,
# keeping its sign, as {eq}`bof-hellinger` did for counts. Then scale the vector to length 1.


# %%
def fisher_vector(x, p, mu, sigma):
    u = (x[:, None] - mu) / sigma  # (n, W, D)
    log_N = np.sum(-(u**2) / 2 - np.log(sigma), axis=2)
    gamma = softmax(np.log(p) + log_N, axis=1)[..., None]
    g_mu = np.mean(gamma * u, axis=0)
    g_sigma = np.mean(gamma * (u**2 - 1), axis=0) / np.sqrt(2)
    g = np.ravel([g_mu, g_sigma] / np.sqrt(p)[:, None])
    g = np.sign(g) * np.sqrt(np.abs(g))
    return g / np.linalg.norm(g)


# %% [markdown]
# `FisherVectors` first projects the descriptors on their principal axes, along which diagonal
# covariances fit better. On tiles of three bundled photographs it agrees with these lines.

# %%
tiles, y = make_tiles(n_per_class=6)
sift = DenseSIFT(200)
bags = sift.transform(tiles)
fv = FisherVectors(4, n_components=8, random_state=0).fit(bags)
mixture = fv.weights_, fv.means_, np.sqrt(fv.variances_)

x = (bags[0] - fv.center_) @ fv.components_.T
ours = fisher_vector(x, *mixture)
assert_allclose(ours, fv.transform(bags)[0], atol=1e-4)

# %% [markdown]
# ## The spatial pyramid
#
# A bag also forgets where in the *image* a patch lay, though sky is mostly above and road below.
# {cite:t}`lazebnik2006` cut the image into $2^l \times 2^l$ cells, at each level $l$ from 0 to $L$,
# and count the words in every cell. Let $h^l$ hold the counts of level $l$, divided by $n$.
#
# To compare two images, pair off patches that have the same word and lie in the same cell. If one
# image has three such patches and the other five, there are three pairs. So the share that can be
# paired at level $l$ is
#
# $$ I_l = \sum_{\text{cells}} \sum_w \min(h^l, h'^l). $$
#
# A pair in a small cell is also a pair in the larger cell around it. The pairs that are *new* at
# level $l$ therefore number $I_l - I_{l+1}$. Their cells are $2^{L-l}$ times as wide as the finest,
# so we trust them that much less. Add up, and collect the terms of each $I_l$:
#
# $$
# \begin{aligned}
# k &= I_L + \sum_{l=0}^{L-1} \frac{I_l - I_{l+1}}{2^{L-l}} \\
# &= \frac{I_0}{2^L} + \sum_{l=1}^{L} \frac{I_l}{2^{L-l+1}}.
# \end{aligned}
# $$ (next-pyramid)
#
# A positive weight can move inside a minimum. So weight each level's counts, join them in one long
# vector, and the *pyramid match kernel* $k$ is the sum of two such vectors' minima. With $L = 2$
# the weights are $\frac14, \frac14, \frac12$, and there are $21 W$ numbers.


# %%
def pyramid(words, frames, shape, W, L):
    places = np.c_[frames[:, 1], frames[:, 0], words]
    limits = [(0, shape[0]), (0, shape[1]), (0, W)]
    parts = []
    for level in range(L + 1):
        h, _ = np.histogramdd(places, (2**level, 2**level, W), limits)
        weight = 1 / 2 ** (L - max(level, 1) + 1)
        parts.append(weight * h.ravel() / len(words))
    return np.concatenate(parts)


model = SpatialPyramid(sift, KMeansVocabulary(10), n_levels=3)
rows = model.set_params(random_state=0).fit_transform(tiles)

bag, frames = sift.extract(tiles[0])
[words] = model.vocabulary_.assign([bag])
ours = pyramid(words, frames, tiles[0].shape, W=10, L=2)
assert_allclose(ours, rows[0], atol=1e-6)

# %% [markdown]
# We take square roots of this vector and use a linear SVM, as for every other count in the book.
# That replaces $\min(h, h')$ by $\sqrt{h h'}$, which also rewards what two images share, and makes
# the kernel a matrix product.
#
# (next-table)=
# ## The comparison
#
# Every method gets the same descriptors and the same linear SVM, one for each class against the
# rest. Each vocabulary learns from at most 150,000 training descriptors. The animals are split as
# in {ref}`ch-words`, and the 15 scenes into 100 training images a class and the rest. There is one
# split, so a seed changes only the words. Four photographs of birds occur on both of its sides.
# The SVM and the sizes are not those of that chapter, so compare only within this table.
# This function, from the hidden cells at the top, is the whole difference between the methods.

# %% tags=["remove-input"]
page.listing(kernel)


# %% tags=["hide-input"]
def entry(row, column):
    if (row, column) not in CELLS:
        return ""
    accuracy = spread(cell(row, column).accuracy).replace(" ", "\u00a0")
    return f"{accuracy}<br>{mean(row, column, 'cpu'):.0f} s"


def length(row):
    lengths = np.unique(tables.pick(runs, row=row).dimension)
    return " or ".join(f"{n:,}" for n in lengths)


sift_cpu = [mean(KMEANS, column, "sift_cpu") for column in COLUMNS]
tables.listed(
    ["method (dimension)", *COLUMNS],
    [
        [f"{row} ({length(row)})", *(entry(row, c) for c in COLUMNS)]
        for row in [*ROWS, FULL, BOTH]
    ]
    + [["SIFT alone", *(f"{s:.0f} s" for s in sift_cpu)]],
    caption=f"""Test accuracy (%), as the mean ± standard deviation of
    {len(SEEDS)} seeds, and the time from files to predictions, in CPU
    seconds on one thread of a busy machine. The first five rows are at
    equal dimension. "Full size" fits all the patches, for 50 sweeps in
    place of 30. The pyramid of Fisher vectors has two levels.""",
)


# %% tags=["hide-input"]
def hits(row, column):
    """(seeds, images): 100 where the class was right, or 0."""
    right = cell(row, column).right
    return 100 * np.array([list(map(int, r)) for r in right])


ANIMALS, SCENES = list(COLUMNS)[:4], "15 scenes"
SMALL_FISHER, SMALL_PYRAMID = ROWS[3:5]
PAIRS = [
    (PAPER, KMEANS),
    (PAPER, SMALL_FISHER),
    (PAPER, FISHER),
    (PYRAMID, KMEANS),
    (SMALL_PYRAMID, KMEANS),
]
leads = {
    (a, b, c): paired_bootstrap(hits(a, c), hits(b, c))
    for a, b in PAIRS
    for c in COLUMNS
}
by_colour = {
    (row, grey): paired_bootstrap(hits(row, colour), hits(row, grey))
    for row in ROWS
    for grey, colour in (ANIMALS[:2], ANIMALS[2:])
}


def span(a, b):
    """The least and the greatest lead on the animals."""
    gains = [leads[a, b, column][0] for column in ANIMALS]
    return f"{min(gains):+.1f} to {max(gains):+.1f}"


def on_scenes(a, b):
    return interval(*leads[a, b, SCENES])


def verdicts(a, b):
    return [judge(*leads[a, b, column]) for column in COLUMNS]


def coloured(row):
    return " and ".join(
        interval(*by_colour[row, c]) for c in ANIMALS[::2]
    )


say(f"""**At equal dimension, learnt words win on the animals and lose
    on the scenes.** Over the four columns of animals, the paper's model
    leads the small Fisher vector by {span(PAPER, SMALL_FISHER)} points.
    On the scenes its lead is {on_scenes(PAPER, SMALL_FISHER)}. Brackets
    hold the 95% interval when the test images are drawn again. Against
    the long Fisher vector the leads are {span(PAPER, FISHER)}, and
    {on_scenes(PAPER, FISHER)}. The Fisher vector takes less time, and
    needs no labels to learn its words.""")
say(f"""**The pyramid pays where there is a layout.** With the same 512
    words it adds {on_scenes(PYRAMID, KMEANS)} points to k-means on the
    scenes, and {span(PYRAMID, KMEANS)} on the animals. At equal
    dimension the cells must be paid for in words. That changes the
    accuracy by
    {on_scenes(SMALL_PYRAMID, KMEANS)} on the scenes, and by
    {span(SMALL_PYRAMID, KMEANS)} on the animals.""")
say(f"""**Colour helps the weaker methods.** On Birds and on Butterflies
    it adds {coloured(KMEANS)} points to k-means, but {coloured(START)}
    to our per-class start. Describing the birds in colour takes
    {sift_cpu[1] / sift_cpu[0]:.1f} times as long.""")
claim(
    "learnt words match Fisher vectors, except on the scenes",
    verdicts(PAPER, KMEANS) == 5 * ["holds"],
    verdicts(PAPER, SMALL_FISHER) == 4 * ["holds"] + ["fails"],
    "fails" not in verdicts(PAPER, FISHER)[:4],
    verdicts(PAPER, FISHER)[4] == "fails",
    all(mean(PAPER, c) > mean(FISHER, c) - 1 for c in ANIMALS),
    all(
        mean(FISHER, c, "cpu") < mean(PAPER, c, "cpu") for c in COLUMNS
    ),
)
claim(
    "the pyramid helps most on the scenes, and colour helps k-means",
    max(COLUMNS, key=lambda c: leads[PYRAMID, KMEANS, c]) == SCENES,
    all(
        by_colour[KMEANS, c][0] > max(by_colour[START, c][0], 2)
        and judge(*by_colour[START, c]) == "inconclusive"
        for c in ANIMALS[::2]
    ),
)

# %% [markdown]
# ### Two aims
#
# We set two aims in advance: 95% on Birds with colour SIFT, and 80% on the 15 scenes with a
# pyramid. The table's two larger models were added for them, before a test image was scored.


# %% tags=["hide-input"]
def by_minima(data, every, features, seed, n_words, n_levels, C):
    """The pyramid's accuracy with the kernel that we derived."""
    train, test = sets = split(data, every)
    sift, n = DenseSIFT(**SIFT | features), len(train)
    words = KMeansVocabulary(n_words, per_word=200, random_state=seed)
    X = [
        pyramid_counts(w, sift.frames(s), s, n_words, n_levels)
        for w, s in zip(*encode(sets, sift, words)[:2])
    ]
    known = np.transpose(X[:n]).copy()
    K = [np.minimum(known[x > 0], x[x > 0, None]).sum(0) for x in X]
    right = guess(K, train, C) == test.target
    return {"accuracy": 100 * right.mean()}


again = [setting(PYRAMID, SCENES, seed) for seed in SEEDS]
minima = records.run(
    "next_minima",
    by_minima,
    [{k: v for k, v in s.items() if k != "method"} for s in again],
    check=TINY | dict(every=8, n_levels=2, C=10, seed=0),
    tolerance={"accuracy": 15},
).accuracy

COLOUR = "Birds, colour"
best = max([*ROWS, FULL], key=lambda row: mean(row, COLOUR))
found = hits(best, COLOUR)
_, low, high = paired_bootstrap(found, 0 * found)
change = found.mean(axis=0) - hits(best, "Birds, grey").mean(axis=0)
mended, spoilt = np.clip([change, -change], 0, None).sum(axis=1) / 100
say(f"""**Scenes: missed with counts, and met with Fisher vectors.** The
    pyramid of counts scores {mean(PYRAMID, SCENES):.1f}%, and that of
    Fisher vectors {mean(BOTH, SCENES):.1f}%. We then tried the kernel
    {{eq}}`next-pyramid` itself in place of square roots, and got
    {spread(minima)}%. So our square roots explain most of the miss.
    Counting costs far more: with no cells at all, the Fisher vector of
    the same descriptors has {mean(FISHER, SCENES):.1f}%.""")
say(f"""**Birds: missed at first.** The best row in colour is "{best}", with
    {mean(best, COLOUR):.1f}% and an interval from {low:.1f} to
    {high:.1f}%. Against grey, colour puts about {mended:.0f} of the 300
    images right and {spoilt:.0f} wrong, and a larger model does not help.
    Learnt words keep 48 principal axes, a number chosen for one channel.
    Is that too few for three? We went back to the validation images.""")
claim(
    "the aims came out as the text says",
    mean(best, COLOUR) < 95,
    (mean(PYRAMID, SCENES) + 80) / 2 < minima.mean() < 80,
    80 < mean(FISHER, SCENES) < mean(BOTH, SCENES),
)


# %% tags=["hide-input"]
def mean_colours(path, sift):
    """(n, 2) means of the two colour channels over each patch."""
    R, G, B = np.moveaxis(read_image(path, color=True), 2, 0)
    both = np.dstack([(R - G) / 2**0.5, (R + G - 2 * B) / 6**0.5])
    sums = np.pad(both, [(1, 0), (1, 0), (0, 0)]).cumsum(0, float)
    sums, (x, y, size) = sums.cumsum(1), sift.frames(R.shape).T
    (a, b), (c, d) = (
        np.rint([v - size / 2, v + size / 2]).clip(0, n).astype(int)
        for v, n in zip((y, x), R.shape)
    )
    total = sums[b, d] - sums[a, d] - sums[b, c] + sums[a, c]
    return total / ((b - a) * (d - c))[:, None]


def vary_colour(data, every, features, n_words, D, tint, seed):
    """The per-class start on the validation images of Birds."""
    train, sift = split(data, every)[0], DenseSIFT(**SIFT | features)
    bags, y = describe(train.paths, sift)[0], train.target
    if tint:
        more = (tint * mean_colours(p, sift) for p in train.paths)
        bags = list(map(np.hstack, zip(bags, more)))
    bags = [np.float32(bag) for bag in bags]
    known = np.isin(train.paths, split_birds("validation")[0].paths)
    words = LatentMixtureVocabulary(n_words, **PER_CLASS)
    words.set_params(n_components=D, n_sweeps=30, random_state=seed)
    words.fit([bag for bag, k in zip(bags, known) if k], y[known])
    X = np.sqrt(Normalizer("l1").transform(words.transform(bags)))
    K = X @ X[known].T
    model = svm(10).fit(K[known], y[known])
    return {"accuracy": 100 * model.score(K[~known], y[~known])}


OPPONENT = features["birds"]
VARIANTS = {
    "grey SIFT": ({}, 48, 0),
    "colour SIFT": (OPPONENT, 48, 0),
    "colour SIFT, colour weighted 4 times as much": (
        OPPONENT | {"color_weight": 2},
        48,
        0,
    ),
    "colour SIFT, 96 axes in place of 48": (OPPONENT, 96, 0),
    "grey SIFT and each patch's mean colour": ({}, 48, 1),
}
varied = (
    records.run(
        "next_colour",
        vary_colour,
        [
            dict(data="birds", every=EVERY, n_words=200, seed=seed)
            | dict(zip(("features", "D", "tint"), variant))
            for variant in VARIANTS.values()
            for seed in SEEDS
        ],
        check=dict(
            data="birds", every=5, n_words=6, D=8, tint=1, seed=0
        )
        | dict(features=TINY["features"]),
        tolerance={"accuracy": 15},
    )
    .accuracy.to_numpy()
    .reshape(len(VARIANTS), -1)
)


def more_axes(data, every, features, n_words, D, seed):
    """The table's per-class start, with D principal axes."""
    train, test = sets = split(data, every)
    words = LatentMixtureVocabulary(n_words, **PER_CLASS)
    words.set_params(n_components=D, n_sweeps=30, random_state=seed)
    found = encode(sets, DenseSIFT(**SIFT | features), words)[0]
    X = np.sqrt([np.bincount(w, None, n_words) / len(w) for w in found])
    right = guess(X @ X[: len(train)].T, train, 10) == test.target
    return {"accuracy": 100 * right.mean()}


WIDE = dict(features=OPPONENT, n_words=512, D=96)
wider = records.run(
    "next_axes",
    more_axes,
    records.grid(data="birds", every=EVERY, **WIDE, seed=SEEDS),
    check=TINY | dict(every=8, n_words=7, D=8, seed=0),
    tolerance={"accuracy": 15},
).accuracy
tables.listed(
    ["descriptor", "accuracy"],
    zip(VARIANTS, varied),
    caption="""Validation accuracy (%) on Birds, for the per-class start
    with 200 words and 20 training images a class.""",
)
say(f"""**With 96 axes the aim is just met:** {spread(wider)}% on the test
    images, with the table's other settings. That was a second look at them,
    with the setting fixed first. It is no clear gain on grey's
    {mean(START, "Birds, grey"):.1f}%, for which we did not try more axes.""")
claim(
    "96 axes are best in validation, and just reach the aim",
    varied.mean(axis=1).argmax() == 3,
    95 <= round(wider.mean(), 6) < mean(START, "Birds, grey") + 1,
)

# %% [markdown]
# ## How the settings were chosen
#
# The search saw only training images: those of Birds, and half of those of the 13 older scenes. It
# learnt words from them without labels, and cross-validated the SVM in five folds for $C$ = 1, 10
# and 100. It chose the descriptors first, and then each method's shape. Butterflies and the grey
# Birds take the settings of the Birds in colour. The learnt vocabularies were not searched again:
# they take the $C$ of k-means, and the library's priors.


# %% tags=["hide-input"]
def best_first(labels, values):
    """Each candidate and its accuracy, with the winner in bold."""
    marks = [
        "**" * int(k == np.argmax(values)) for k in range(len(values))
    ]
    return "<br>".join(
        f"{m}{label}: {value:.1f}{m}"
        for m, label, value in zip(marks, labels, values)
    )


def shape_name(size):
    more = {"D": "axes", "n_levels": "levels"}
    rest = [
        f"{size[k]} {name}" for k, name in more.items() if k in size
    ]
    return ", ".join([f"{size['n_words']} words", *rest])


labels = {
    "birds": [
        f"colour × {f['color_weight']}" for f in FEATURES["birds"]
    ],
    "scenes": [f"sizes {f['sizes']}" for f in FEATURES["scenes"]],
}
lines = [["descriptors"], *([row] for row in SHAPES)]
for data in FEATURES:
    pairs = first[data].accuracy.to_numpy().reshape(-1, 2)
    lines[0].append(best_first(labels[data], pairs.mean(axis=1)))
    for line, (row, sizes) in zip(lines[1:], SHAPES.items()):
        values = second[data, row].accuracy.to_numpy()
        line.append(best_first(map(shape_name, sizes), values))
tables.listed(
    ["choice", "Birds, colour", "13 scenes"],
    lines,
    caption="""Cross-validated accuracy (%) at the best $C$, with one
    seed. The choices are in bold. Descriptors are judged by the mean of
    a small k-means and a Fisher vector. Differences of a point or two
    are noise, and both choices of descriptor are at the edge of the
    range tried.""",
)

# %% [markdown]
# ## Summary
#
# - Opponent SIFT adds two channels of colour, and sees only where colour changes. It helps k-means,
#   and adds little to learnt words, which then need more principal axes.
# - A Fisher vector is the scaled gradient of an image's log likelihood under Gaussian words. It
#   records how the patches differ from each word.
# - A pyramid counts words in ever finer cells. It helps most where classes have a layout.
# - On the animals, learnt words are the best short description, and as good as the long ones. On
#   the scenes, start with Fisher vectors.
#
# ## Further reading
#
# - {cite:t}`sanchez2013` give the Fisher vector in full, with the argument for the approximate
#   Fisher information, and its compression for large collections.
# - {cite:t}`chatfield2011` compare encodings on equal terms, and show how much the details of the
#   descriptors matter.
# - {cite:t}`vandesande2010` sort colour descriptors by the changes of light that they ignore.
# - {cite:t}`lazebnik2006` introduce the pyramid, and the 15 scenes.
#
# ## Exercises
#
# ```{exercise} Upside down (easy)
# :label: next-turned
# An image is all word 0 in its top half and all word 1 in its bottom half. Another is the reverse.
# What is their pyramid match kernel, for $L = 0$ to 3?
# ```
#
# ```{solution-start} next-turned
# :class: dropdown
# ```
# As bags they are the same, so $I_0 = 1$. At every finer level no cell shares a word, so $I_l = 0$,
# and {eq}`next-pyramid` gives $2^{-L}$. A pyramid pays for its knowledge of layout whenever a
# class has no fixed layout.

# %%
spots = np.argwhere(np.ones((8, 8))) + 0.5
below = spots[:, 1] > 4
for L in range(4):
    a, b = (pyramid(w, spots, (8, 8), 2, L) for w in (below, ~below))
    print(f"L = {L}: k = {np.minimum(a, b).sum():.3f}")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Which tints can it see? (medium)
# :label: next-tint
# Colour a grey photograph in two ways: add a constant to its red channel, or multiply that channel
# by a constant. Which of the two changes its opponent SIFT?
# ```
#
# ```{solution-start} next-tint
# :class: dropdown
# ```
# Adding a constant shifts each channel of {eq}`next-opponent`, and a gradient ignores a shift.
# Multiplying makes $R - G$ a copy of the photograph, with all its edges. Coloured light multiplies,
# so this descriptor is not invariant to it.

# %%
grey = np.dstack([tiles[0] / 2] * 3)
tinted = {"added": grey + [0.4, 0, 0], "multiplied": grey * [2, 1, 1]}
for name, image in tinted.items():
    bag, _ = DenseSIFT(50, color="opponent").extract(image)
    share = np.sum(bag[:, 128:] ** 2) / np.sum(bag**2)
    print(f"{name}: {share:.0%} of the squared length is colour")

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Where did the counts go? (hard)
# :label: next-weights
# We left out the gradient by the weights. Write $p_w = e^{a_w} / \sum_v e^{a_v}$, so that they sum
# to 1, and find $\partial \mathcal L / \partial a_w$. What is it, in the terms of {ref}`ch-bof`?
# ```
#
# ```{solution-start} next-weights
# :class: dropdown
# ```
# A patch's log likelihood is $\log \sum_v e^{a_v} \mathcal N_v(x_i) - \log \sum_v e^{a_v}$. The
# first term has the derivative $\gamma_{iw}$, and the second $p_w$. So
#
# $$ \frac{\partial \mathcal L}{\partial a_w} = \frac1n \sum_i \gamma_{iw} - p_w. $$
#
# This is the word's share of the image, counted softly, less its usual share. The bag of features
# is the part of the gradient that belongs to the weights. We check it on one patch at 0.5, between
# two words at $-1$ and 1.

# %%
N, a = norm.pdf(0.5, [-1, 1]), np.zeros(2)
p = softmax(a)
slope = approx_fprime(a, lambda a: np.log(softmax(a) @ N))
print("by the formula:", np.round(p * N / (p @ N) - p, 4))
print("numerically:   ", np.round(slope, 4))

# %% [markdown]
# ```{solution-end}
# ```
