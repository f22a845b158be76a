# %% [markdown]
# (ch-remarks)=
# # Four remarks, put to the test
#
# {.how-to-run}
# To run this notebook on its own, get {download}`the library </dist/lmvlib-0.1.0-py3-none-any.whl>`
# and `pip install "lmvlib-0.1.0-py3-none-any.whl[notebook]"`.
#
# Some of what {cite:t}`larlus2009` report has no table. It is said or
# implied in passing, in their sections 5.2 and 5.3.2, and a reader would
# act on it all the same:
#
# 1. The test images may join the fit, without their labels.
# 2. Patches at interest points do worse than patches on a grid.
# 3. On ETH-80 any bag of features is perfect, from few training images.
# 4. On Birds, words beat topics by more than 30 points.
#
# This chapter tests each one, with the features, the vocabularies and
# the SVM of {ref}`ch-words`.

# %% tags=["hide-input"]
import numpy as np
from sklearn.pipeline import make_pipeline

from lmvlib import (
    DenseSIFT,
    read_image,
)
from lmvlib.datasets import photograph
from lmvlib.features.detectors import dog_frames
from lmvlib.features.sift import sift_descriptors
from lmvlib.study import records
from lmvlib.study.metrics import paired_interval, verdict
from lmvlib.study.objects import (
    USES,
    classifier,
    describe,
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
from lmvlib.study.plots import draw_image
from lmvlib.study.storage import cached

DATA = ["birds", "butterflies"]
METHODS = KMEANS, PAPER = "KMEANS-BOF", "LDA-VOC-BOF"

# %%
# True runs the first two experiments on your copy of the data, with
# fewer words and seeds. False shows the recorded, full-size runs.
QUICK = False

# %% [markdown]
# (remarks-test-images)=
# ## Test images in the fit
#
# The paper fits the model for Table 2 as it does for Table 1, and there
# the unlabelled images take part. No label leaks that way, but the
# vocabulary must be learnt again for each new batch of images, so
# {ref}`ch-words` leaves them out. Did that cost anything? The label $-1$
# tells the library to sample an image's topics.


# %%
def with_test_images(data, features, n_words, seed):
    train, test = split(data, seed)
    bags, new = describe(train, features), describe(test, features)
    labels = np.r_[train.target, [-1] * len(test)]
    words = vocabulary(PAPER, n_words, seed).fit(bags + new, labels)
    svm = classifier().fit(words.transform(bags), train.target)
    accuracy = svm.score(words.transform(new), test.target)
    return {"accuracy": 100 * accuracy}


# %% tags=["hide-input"]
SEEDS = range(3 if QUICK else 5)
W = 200 if QUICK else 1000
inside = records.run(
    "remarks_unlabelled",
    with_test_images,
    records.grid(data=DATA, features={}, n_words=W, seed=SEEDS),
    uses=USES,
    check={
        "data": "butterflies",
        "features": {"n_patches": 200},
        "n_words": 100,
        "seed": 0,
    },
    tolerance={"accuracy": 5},
)
table_2 = records.load("words_accuracy").sort_values("seed")
table_2 = table_2.query("n_sweeps == 50 and every == 1")


def usual(data, method, W):
    """The runs of Table 2, in the order of their seeds."""
    rows = table_2.query("data == @data and method == @method")
    return rows.accuracy[rows.n_words == W].to_numpy()[: len(SEEDS)]


rows, gains = [], []
for data in DATA:
    a, b = inside.accuracy[inside.data == data], usual(data, PAPER, W)
    theirs = published(f"lj/words/{data}/{W}/lda-voc-bof")
    gains.append(paired_interval(a, b))
    rows.append(
        {
            "data": data.title(),
            "test images out": spread(b),
            "test images in": spread(a),
            "gain": interval(*gains[-1]),
            "published": f"*{theirs:.1f}*",
            "verdict": verdict(a, theirs),
        }
    )
table(rows)
say(f"""**Test accuracy (%) of LDA-VOC-BOF with {W:,} words**: mean ±
standard deviation of {len(SEEDS)} runs, and the paired gain with its 95%
interval.""")
if not QUICK:
    assert all(low < 0 < high for _, low, high in gains)
    say("""Both intervals include zero. The test images bring nothing that
    we can measure, so the vocabulary may as well be learnt once.""")

# %% [markdown]
# (remarks-interest-points)=
# ## Interest points against the grid
#
# An interest point detector puts patches only where it finds something
# distinctive. The paper does not name the ones that it tried. We take the
# usual partner of SIFT, the difference of Gaussians (DoG) of
# {cite:t}`lowe2004`, which finds blobs, and describe them exactly as we
# do the grid's patches.
#
# A detector changes two things: where the patches are, and how many there
# are. A *thin grid*, with as many patches as the detector found in that
# image, tells them apart.


# %%
def place(image, where, smallest):
    """Frames with sizes from `smallest` to 96, on the grid's scale."""
    scale = np.sqrt(image.size) / 200
    sizes = max(6, smallest * scale), 96 * scale
    blobs = dog_frames(image, 1500, sizes, threshold=0)
    if where == "DoG":
        return blobs
    return DenseSIFT(max(1, len(blobs))).frames(image.shape)


# %% [markdown]
# The rest is the usual pipeline, with descriptors taken at these frames
# and kept on disk.


# %%
def bag(path, *placing):
    def compute():
        image = read_image(path)
        frames = place(image, *placing)
        return sift_descriptors(image, frames, resolution=11, root=True)

    return cached(
        (path, placing), compute, ["sift", "dense", "patches"]
    )


def with_frames(data, where, smallest, method, n_words, seed):
    train, test = split(data, seed)
    bags, new = (
        [bag(path, where, smallest) for path in images.paths]
        for images in (train, test)
    )
    words = vocabulary(method, n_words, seed)
    model = make_pipeline(words, classifier()).fit(bags, train.target)
    return {
        "accuracy": 100 * model.score(new, test.target),
        "patches": np.mean(list(map(len, bags))),
    }


# %% tags=["hide-input"]
image = photograph("camera")
fig, axes = subplots(1, 2, figsize=(6, 3.2))
for ax, where in zip(axes, ["DoG", "thin grid"]):
    draw_image(ax, image, where)
    x, y, size = place(image, where, 12).T
    ax.scatter(x, y, size / 4, "none", edgecolors="C1", lw=0.8)
show(
    fig,
    """**The same number of patches, placed in two ways.** A circle marks
    a patch's centre, and is larger for a larger patch. The detector
    follows the image's structure, and most of its patches are small.""",
    alt="A photograph twice, with scattered circles and with a lattice.",
    photo=True,
)
PLACINGS = [("DoG", 24), ("DoG", 12), ("thin grid", 12)]
W = 200 if QUICK else 500
placed = records.run(
    "remarks_detector",
    with_frames,
    [
        run | {"where": where, "smallest": smallest}
        for where, smallest in PLACINGS
        for run in records.grid(
            data=DATA, method=list(METHODS), n_words=W, seed=SEEDS
        )
    ],
    uses=[*USES, "patches"],
    check={
        "data": "birds",
        "where": "DoG",
        "smallest": 48,
        "method": KMEANS,
        "n_words": 100,
        "seed": 0,
    },
    tolerance={"accuracy": 8},
)
COLUMNS = [(data, method) for data in DATA for method in METHODS]
A = placed.accuracy.to_numpy().reshape(len(PLACINGS), 4, -1)
A = np.r_[A, [[usual(*column, W) for column in COLUMNS]]]
n_patches = placed.patches.to_numpy().reshape(len(PLACINGS), -1)
names = ["DoG, sizes 24 to 96", "DoG, sizes 12 to 96", "thin grid"]
table(
    {"placing": name, "patches per image": f"{n:,.0f}"}
    | {
        f"{d.title()}, {m}": spread(a)
        for (d, m), a in zip(COLUMNS, row)
    }
    for name, n, row in zip(
        [*names, "full grid"], [*n_patches.mean(axis=1), 1500], A
    )
)
say(f"""**Test accuracy (%) with {W} words.** The detector keeps every
blob, however faint, up to 1,500. The thin grid has as many patches as the
row above it, and the grids have sizes 24 to 96.""")
if not QUICK:
    mean = A.mean(axis=2)
    full, thin = mean[[3, 2]] - mean[:2].max(axis=0)
    assert thin.min() > 5 and np.all(thin > full / 2)
    say(f"""**Reproduced.** Even with the better range of sizes in each
    column, the detector is {full.min():.0f} to {full.max():.0f} points
    behind the grid. It is also {thin.min():.0f} to {thin.max():.0f}
    behind the thin grid, so the loss comes from the places and sizes that
    it picks, not from their number. Two things favour the grid: the
    descriptor's settings were chosen on it, and its large patches crowd
    the centre, where photographers put the animal.""")

# %% [markdown]
# (remarks-words-topics)=
# ## Words against topics
#
# The last two remarks need no new run. Each fit of {ref}`ch-topics` also
# gave its word counts to an SVM, with the same labelled images.

# %% tags=["hide-input"]
fits = records.load("topics_accuracy").sort_values("seed")
fits = fits.query("n_words == 1000 and n_labels > 0")
fits = dict(list(fits.groupby(["data", "n_labels", "method"])))
BAGS = {"STD-LDA": KMEANS, "LDA-VOC": PAPER}
table(
    {"labelled images": n}
    | {
        name: spread(fits["eth80", n, m].words)
        for m, name in BAGS.items()
    }
    for n in (8, 176)
)
few, many = (
    [fits["eth80", n, m].words.mean() for m in BAGS] for n in (8, 176)
)
assert min(many) > 99.5 and max(few) < 95
say(f"""**Accuracy (%) of a bag of 1,000 words on ETH-80.** The paper
reports {published("lj/eth80_bof"):.0f}% from "a small number" of images.
That is **reproduced with 176**, to within half a point, but not with 8,
where the better vocabulary reaches {max(few):.0f}%.""")
table(
    {
        "labelled images": n,
        "TOPIC-SVM": spread(runs.svm),
        PAPER: spread(runs.words),
        "gain": interval(*paired_interval(runs.words, runs.svm)),
    }
    for n in (66, 198, 300)
    for runs in [fits["birds", n, "LDA-VOC"]]
)
runs = fits["birds", 300, "LDA-VOC"]
gain, _, high = paired_interval(runs.words, runs.svm)
claimed = published("lj/words_over_topics")
topics = published("lj/topics/birds/300/svm/lda-voc/mean")
words = published("lj/words/birds/1000/lda-voc-bof")
assert gain > 0 and high < claimed / 2
assert abs(runs.words.mean() - words) < 3
say(f"""**Accuracy (%) on Birds from the topics and from the words of the
same fit.** The words win, but the size of the gain is **not reproduced**:
with 300 labels it is {gain:.0f} points, not {claimed:.0f}. Our words are
as good as the paper's ({runs.words.mean():.0f}% against {words:.0f}%).
The gap closes because our topics are better ({runs.svm.mean():.0f}%
against {topics:.0f}%). The paper's own tables are {words - topics:.0f}
points apart with 1,000 words, and pass {claimed:.0f} only with 2,000.""")
assert published("lj/words/birds/2000/lda-voc-bof") - topics > claimed

# %% [markdown]
# ## Exercises
#
# ```{exercise} How perfect is perfect? (easy)
# :label: remarks-perfect
# A classifier makes no error on 644 independent images. How large could
# its error rate still be, with 95% confidence? Does that bound hold for
# ETH-80?
# ```
#
# ```{solution-start} remarks-perfect
# :class: dropdown
# ```
# At an error rate $r$, getting all $n$ right has the probability
# $(1 - r)^n \approx e^{-rn}$. That is 0.05 at $r \approx 3/n$, or 0.5%.
# But our ETH-80 holds 41 views of each of 20 objects, and the
# labelled images show the same objects. It says little about a new cup.

# %%
assert abs((1 - 3 / 644) ** 644 - 0.05) < 0.001

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} What a detector cannot see (medium)
# :label: remarks-edges
# Make two images that the grid's descriptors tell apart at once, and in
# which the detector finds nothing at all.
# ```
#
# ```{solution-start} remarks-edges
# :class: dropdown
# ```
# Stripes have strong gradients, but no blob: along a stripe nothing
# changes, and the detector rejects such points as edges.

# %%
stripes = np.tile(0.5 + 0.4 * np.sin(np.arange(200) / 4), (200, 1))
assert len(dog_frames(stripes)) == len(dog_frames(stripes.T)) == 0
a, b = DenseSIFT(100).transform([stripes, stripes.T])
assert (a @ b.T).max() < 0.2  # the descriptors have unit length

# %% [markdown]
# ```{solution-end}
# ```
#
# ```{exercise} Topics can only lose (hard)
# :label: remarks-lose
# In STD-LDA, once the topics are fitted, an image's proportions are
# inferred from its word counts alone. Show that no classifier of the
# proportions can beat the best classifier of the counts. Why can topics
# still win in practice?
# ```
#
# ```{solution-start} remarks-lose
# :class: dropdown
# ```
# Let $\hat\theta = g(n, u)$, where $u$ is the sampler's randomness, which
# is independent of the class. For each $u$, any rule $h(g(n, u))$ is a
# rule on the counts $n$, and so no better than the best one. Nor is its
# average over $u$. But we must *learn* the rule, and a few labelled
# images can fix a rule in four dimensions better than one in a thousand.
# The topics have also learnt from the unlabelled images.
#
# ```{solution-end}
# ```
