# %% [markdown]
# (ch-remarks)=
# # Four remarks, put to the test
#
# Some of what {cite:t}`larlus2009` report has no table. It is said or
# implied in passing, in their sections 5.2 and 5.3.2, and a reader would
# act on it all the same. Is it true? We test four remarks, with the
# features, the vocabularies and the SVM of {ref}`ch-words`.

# %% tags=["hide-input"]
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import DenseSIFT, KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import photograph, read_image
from lmvlib.features.detectors import dog_frames
from lmvlib.features.sift import sift_descriptors
from lmvlib.study import plots, records, tables
from lmvlib.study.bags import describe, fit_once, split
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, paired_interval
from lmvlib.study.page import interval, published, say, show
from lmvlib.study.settings import SIFT, VOCABULARY
from lmvlib.study.storage import cached


def totals(words, counts):
    """Two results that rounding hardly moves, for the book's tests."""
    log_p = getattr(words, "log_probability_", [0])[-1]
    return {"total": counts.sum(), "log_p": log_p / counts.sum()}


image = photograph("camera")
sizes = np.array([12, 96]) * np.sqrt(image.size) / 200
blobs = dog_frames(image, 1500, tuple(sizes), threshold=0)
lattice = DenseSIFT(len(blobs)).frames(image.shape)
titles = ["interest points", "grid"]
fig, axes = plots.gallery([image, image], titles, 2, height=3.2)
for ax, (x, y, size) in zip(axes, (blobs.T, lattice.T)):
    ax.scatter(x, y, size / 4, "none", edgecolors="C1", lw=0.8)
caption = """**The same number of patches, placed in two ways**, on a
photograph from scikit-image. A larger circle marks a larger patch. The
detector follows the image's structure, and most of its patches are small."""
alt = "A photograph twice, with scattered circles and with a lattice."
show(fig, caption, alt=alt, photo=True)

# %% [markdown]
# 1. *The test images may join the fit, without their labels.* They may, but
#    {ref}`we see no clear gain <remarks-test-images>`.
# 2. *Interest points do worse than a grid.* {ref}`They do <remarks-interest-points>`.
# 3. *On ETH-80 any bag of features is perfect, from few training images.*
#    {ref}`Nearly from 176, but not from 8 <remarks-eth80>`.
# 4. *On Birds, words beat topics by over 30 points.*
#    {ref}`Ours win by less than half of that <remarks-words-topics>`.

# %%
# True runs the first two experiments on your copy of the data, at a
# small size. Expect them to fall short of the runs of Table 2, which
# stay as they are. False shows the recorded, full-size runs.
QUICK = False

DATA = ["birds", "butterflies"]
SEEDS, W_JOINED, W_PLACED, FEATURES, SIZE = range(5), 1000, 500, {}, {}
if QUICK:
    SEEDS, W_JOINED, W_PLACED = range(2), 50, 50
    FEATURES = {"n_patches": 200}
    SIZE = {"every": 12, "n_sweeps": 10}  # uses one image in `every`

# %%
KMEANS, PAPER = "KMEANS-BOF", "LDA-VOC-BOF"
METHODS = [KMEANS, PAPER]


def vocabulary(method, n_words, seed, **options):
    if method == KMEANS:
        return KMeansVocabulary(n_words, random_state=seed)
    return LatentMixtureVocabulary(
        n_words, random_state=seed, **VOCABULARY | options
    )


def classifier():
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=10, kernel="linear"),
    )


def images(data, seed, every):
    """The training and the test images, or one in `every` of them."""
    return [s.subset(slice(0, None, every)) for s in split(data, seed)]


# %% [markdown]
# (remarks-test-images)=
# ## Test images in the fit
#
# The paper fits the model for its Table 2 as for its Table 1, and there
# the unlabelled images take part. No label leaks that way, but the
# vocabulary must be learnt again for each new batch of images, so
# {ref}`ch-words` leaves them out. Did that cost anything? The label $-1$
# tells the library to sample an image's topics.


# %%
def with_test_images(data, features, n_words, seed, every=1, **options):
    train, test = images(data, seed, every)
    bags, new = describe(train, features), describe(test, features)
    labels = np.r_[train.target, [-1] * len(test)]
    T = len(train.target_names)
    words = vocabulary(PAPER, n_words, seed, n_topics=T, **options)
    words = fit_once(words, bags + new, labels)
    counts = words.transform(bags)
    svm = classifier().fit(counts, train.target)
    accuracy = svm.score(words.transform(new), test.target)
    return {"accuracy": 100 * accuracy} | totals(words, counts)


# %% tags=["hide-input"]
RUNS = dict(data=DATA, seed=SEEDS, **SIZE)
TINY = dict(data="butterflies", n_words=20, n_sweeps=3, seed=0)
inside = records.run(
    "remarks_unlabelled",
    with_test_images,
    records.grid(**RUNS, features=FEATURES, n_words=W_JOINED),
    check=TINY | {"features": {"n_patches": 100}, "every": 4},
    tolerance={"accuracy": 12, "total": 0, "log_p": 0.1},
)
table_2 = records.load("words_accuracy")


def usual(data, method, W):
    """The runs of Table 2 that have the nearest number of words."""
    W = min(table_2.n_words, key=lambda n: abs(n - W))
    runs = tables.pick(table_2, data=data, method=method, n_words=W)
    return runs.accuracy[: len(SEEDS)]


rows = []
for data in DATA:
    out = usual(data, PAPER, W_JOINED)
    ours = tables.pick(inside, data=data).accuracy[: len(out)]
    gain = paired_interval(ours, out)
    key = f"lj/words/{data}/1000/lda-voc-bof"
    beside = tables.beside_paper(ours, key).values()
    rows.append([data.title(), out, *beside, interval(*gain)])
    claim(f"{data} show no clear gain", judge(*gain) == "inconclusive")
heads = ["test images out", "test images in", "published", "verdict"]
caption = f"""Test accuracy (%) of LDA-VOC-BOF with {W_JOINED:,} words:
mean ± deviation over {len(SEEDS)} seeds, which on Butterflies draw the
split too. Brackets hold a 95% interval."""
tables.listed(["data", *heads, "gain"], rows, caption=caption)

# %% [markdown]
# A gain is **{ref}`inconclusive <scorecard-rule>`**. The vocabulary may as
# well be learnt once.
#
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
    grid = DenseSIFT(**SIFT | {"n_patches": max(1, len(blobs))})
    return grid.frames(image.shape)


def bag(path, *placing):
    def compute():
        image = read_image(path)
        frames = place(image, *placing)
        return sift_descriptors(image, frames, resolution=11, root=True)

    return cached((path, placing), compute)


def with_frames(data, where, smallest, method, seed, every=1, **size):
    train, test = images(data, seed, every)
    bags = [bag(path, where, smallest) for path in train.paths]
    new = [bag(path, where, smallest) for path in test.paths]
    words = vocabulary(method, seed=seed, **size)
    counts = words.fit_transform(bags, train.target)
    svm = classifier().fit(counts, train.target)
    return {
        "accuracy": 100 * svm.score(words.transform(new), test.target),
        "patches": np.mean(list(map(len, bags))),
    } | totals(words, counts)


# %% [markdown]
# (remarks-interest-points)=
# ### Results

# %% tags=["hide-input"]
PLACINGS = [("DoG", 24), ("DoG", 12), ("thin grid", 12)]
grid = records.grid(**RUNS, method=METHODS, n_words=W_PLACED)
placed = records.run(
    "remarks_detector",
    with_frames,
    [s | dict(where=w, smallest=n) for w, n in PLACINGS for s in grid],
    check=TINY | dict(where="DoG", smallest=20, method=PAPER, every=20),
    tolerance={"accuracy": 10, "patches": 0.5, "log_p": 0.1},
)
COLUMNS = [(data, method) for data in DATA for method in METHODS]
rows = []
for (where, n), runs in placed.groupby(["where", "smallest"]):
    cells = [
        tables.pick(runs, data=d, method=m).accuracy for d, m in COLUMNS
    ]
    name = f"DoG, sizes {n} to 96" if where == "DoG" else where
    rows.append([name, round(runs.patches.mean()), *cells])
rows.append(
    ["full grid", 1500, *(usual(*c, W_PLACED) for c in COLUMNS)]
)
heads = [f"{data.title()}, {method}" for data, method in COLUMNS]
caption = f"""Test accuracy (%) with {W_PLACED} words, ± as above. The DoG
detector keeps every blob, however faint, up to 1,500. The grids have sizes
24 to 96. Patches are counted per image."""
tables.listed(["placing", "patches", *heads], rows, caption=caption)
*dog, thin, full = np.array([[a.mean() for a in r[2:]] for r in rows])
thin, full = thin - np.max(dog, axis=0), full - np.max(dog, axis=0)
claim("both grids lead by over 5 points", *(thin > 5), *(full > 5))
say(f"""**The remark {{ref}}`holds <scorecard-rule>`.** Even with its better
range of sizes, the detector is {min(full):.0f} to {max(full):.0f} points behind the full grid,
and {min(thin):.0f} to {max(thin):.0f} behind the thin one.""")

# %% [markdown]
# So the loss comes from the places and sizes that the detector picks, not
# from their number. Two things favour the grid: the descriptor's settings
# were chosen on it, and its large patches crowd the centre, where
# photographers put the animal.
#
# (remarks-eth80)=
# ## Is ETH-80 solved?
#
# The last two remarks need no new run. Each fit of {ref}`ch-topics` also
# gave its word counts to an SVM, with the same labelled images.

# %% tags=["hide-input"]
fits = tables.pick(records.load("topics_accuracy"), n_words=1000)
eth = fits.query("data == 'eth80' and n_labels in (8, 176)")
eth = eth.replace({"method": {"STD-LDA": KMEANS, "LDA-VOC": PAPER}})
eth = eth.sort_values("n_labels").rename(columns={"n_labels": "labels"})
caption = """Accuracy (%) of a bag of 1,000 words on ETH-80, ± over seeds
and the choice of labelled images."""
tables.pivot(eth, ["labels"], "method", "words", caption=caption)
perfect = published("lj/eth80_bof")
found = eth.groupby(["labels", "method"]).words.agg(match, perfect)
claim(
    "only 176 labels match",
    *(found[176] == "matches"),
    *(found[8] == "lower"),
)
say(f"""The paper reports {perfect:.0f}% from "a small number" of images.
Ours **matches** with 176 and is **lower** with 8. It does not say how
small, so the remark is **{{ref}}`inconclusive <scorecard-rule>`**.""")

# %% [markdown]
# (remarks-words-topics)=
# ## Words against topics

# %% tags=["hide-input"]
rows = []
for n in (66, 198, 300):
    runs = tables.pick(fits, data="birds", n_labels=n, method="LDA-VOC")
    gain = paired_interval(runs.words, runs.svm)
    rows.append([n, runs.svm, runs.words, interval(*gain)])
caption = "Accuracy (%) on Birds, from the topics and words of one fit."
heads = ["labels", "TOPIC-SVM", PAPER, "gain"]
tables.listed(heads, rows, caption=caption)
claimed = published("lj/words_over_topics")
topics = published("lj/topics/birds/300/svm/lda-voc/mean")
words = published("lj/words/birds/1000/lda-voc-bof")
most = published("lj/words/birds/2000/lda-voc-bof")
say(f"""The words win, but the claim of over {claimed:.0f} points
**{{ref}}`fails <scorecard-rule>`**.
With 300 labels our words match the paper's {words:.0f}%, and
the gap closes because our topics score far more than its {topics:.0f}%.
Its own tables are {words - topics:.1f} points apart with 1,000 words, and
{most - topics:.1f} with 2,000.""")
claim(
    "words match the paper's, and win by far less than it says",
    0 < gain[1] < gain[2] < claimed / 2,
    *(b.mean() - a.mean() < claimed / 2 for _, a, b, _ in rows),
    match(runs.words, words) == "matches",
)

# %% [markdown]
# ## Summary
#
# - Learn the vocabulary once, from the training images.
# - Take patches on a grid. Even a thin one beats the detector.
# - To classify, give the SVM the words and not the topics.
#
# ## Further reading
#
# - {cite:t}`nowak2006` compare interest points with random patches.
# - {cite:t}`lowe2004` derives the DoG detector, in sections 3 and 4.
#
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
r = 1 - 0.05 ** (1 / 644)
assert abs(r - 3 / 644) < 1e-4
print(f"exactly {r:.3%}, and 3/n is {3 / 644:.3%}")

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
n_blobs = len(dog_frames(stripes)) + len(dog_frames(stripes.T))
a, b = DenseSIFT(100).transform([stripes, stripes.T])
cosine = (a @ b.T).max()  # the descriptors have unit length
assert n_blobs == 0 and cosine < 0.2
print(f"{n_blobs} blobs; the closest pair has a cosine of {cosine:.1f}")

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
