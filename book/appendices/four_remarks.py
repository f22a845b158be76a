# %% [markdown]
# (ch-remarks)=
# # Four remarks
#
# Some of the findings of {cite:t}`larlus2009` have no table. They are stated or implied in passing,
# in sections 5.2 and 5.3.2 of the paper, but a reader might act on them all the same. This appendix
# tests four of them, with the descriptors, the vocabularies and the SVM of {ref}`ch-words`.
# Each heading states the remark, and the section gives our verdict on it.
#
# (remarks-interest-points)=
# ## Interest points do worse than a grid
#
# An interest point detector places patches only where it finds something distinctive. The authors
# say that such detectors did worse than their grid, but do not name the ones that they tried. We
# use the usual partner of SIFT, the difference-of-Gaussians (DoG) detector of {cite:t}`lowe2004`,
# which finds blobs. We keep up to 1,500 blobs per image, however faint they are, and describe them
# exactly as we describe the patches of the grid.
#
# A detector changes two things at once: where the patches are, and how many there are. To separate
# the two, we also try a *thin grid*, which has only as many patches as the detector found in the
# same image.

# %% tags=["hide-input"]
import numpy as np

from lmvlib import DenseSIFT, read_image
from lmvlib.features.detectors import dog_frames
from lmvlib.features.sift import sift_descriptors
from lmvlib.study import records, tables
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, match, paired_interval
from lmvlib.study.page import interval, published, say, spread
from lmvlib.study.settings import SIFT
from lmvlib.study.steps import (
    KMEANS,
    LEARNT,
    hellinger_svm,
    make_vocabulary,
    stable_totals,
    train_and_test,
)
from lmvlib.study.storage import cached


# %%
def place_patches(image, where, smallest):
    """Frames at the blobs of an image, or as many on a grid."""
    scale = np.sqrt(image.size) / 200  # sizes refer to 200 x 200 pixels
    sizes = max(6, smallest * scale), 96 * scale
    blobs = dog_frames(image, 1500, sizes, threshold=0)
    if where == "DoG":
        return blobs
    grid = DenseSIFT(**SIFT | {"n_patches": max(1, len(blobs))})
    return grid.frames(image.shape)


def describe_placed(path, where, smallest):
    def compute():
        image = read_image(path)
        frames = place_patches(image, where, smallest)
        return sift_descriptors(image, frames, resolution=11, root=True)

    return cached((path, where, smallest), compute)


def detector_accuracy(
    data, where, smallest, method, seed, every=1, **options
):
    train, test = train_and_test(data, seed, every)
    bags = [describe_placed(p, where, smallest) for p in train.paths]
    new = [describe_placed(p, where, smallest) for p in test.paths]
    words = make_vocabulary(method, seed=seed, **options)
    counts = words.fit_transform(bags, train.target)
    svm = hellinger_svm().fit(counts, train.target)
    return {
        "accuracy": 100 * svm.score(words.transform(new), test.target),
        "patches": np.mean([len(bag) for bag in bags]),
    } | stable_totals(words, counts)


# %% tags=["hide-input"]
DATA, METHODS = ["birds", "butterflies"], [KMEANS, LEARNT]
PLACINGS = {
    "DoG, sizes 24 to 96": {"where": "DoG", "smallest": 24},
    "DoG, sizes 12 to 96": {"where": "DoG", "smallest": 12},
    "thin grid": {"where": "thin grid", "smallest": 12},
}
grid = records.grid(
    data=DATA, seed=range(5), method=METHODS, n_words=500
)
TINY = dict(data="butterflies", n_words=20, n_sweeps=3, seed=0)
placed = records.run(
    "remarks_detector",
    detector_accuracy,
    [run | placing for placing in PLACINGS.values() for run in grid],
    check=TINY
    | dict(where="DoG", smallest=20, method=LEARNT, every=20),
    tolerance={"accuracy": 10, "patches": 0.5, "log_p": 0.1},
)
table_2 = records.load("words_accuracy")
groups = {
    name: tables.pick(placed, **placing)
    for name, placing in PLACINGS.items()
}
groups["full grid"] = tables.pick(table_2, n_words=500).assign(
    patches=1500
)
rows, means = [], []
for name, runs in groups.items():
    cells = [
        tables.pick(runs, data=data, method=method).accuracy
        for data in DATA
        for method in METHODS
    ]
    rows.append([name, round(runs.patches.mean()), *cells])
    means.append([cell.mean() for cell in cells])
heads = ["placing", "patches", "Birds, k-means", "Birds, learnt"]
heads += ["Butterflies, k-means", "Butterflies, learnt"]
caption = """Patches per image, and test accuracy (%) with 500 k-means or
learnt words: mean ± standard deviation over five seeds. Both grids have
patch sizes from 24 to 96."""
tables.listed(heads, rows, caption=caption)
detector = np.maximum(means[0], means[1])
thin, full = means[2] - detector, means[3] - detector
claim("both grids win by over 5 points", min(thin) > 5, min(full) > 5)
say(f"""**The remark holds.** Even with the better of its two ranges of sizes,
the detector is {min(full):.0f} to {max(full):.0f} points behind the full
grid, and {min(thin):.0f} to {max(thin):.0f} points behind the thin one.""")

# %% [markdown]
# The loss therefore comes from the places and the sizes that the detector chooses, and not from the
# number of patches. Two things favour the grid in this comparison. The settings of the descriptor
# were tuned on it, and its large patches crowd the centre of the image, where photographers tend to
# put the animal.
#
# (remarks-test-images)=
# ## The test images may join the fit
#
# The paper says that the model for its Table 2 is fitted exactly as for its Table 1, where the
# unlabelled images take part. No label leaks in this way, but the vocabulary would have to be
# learnt again for every new batch of images, so in {ref}`ch-words` we left the test images out. To
# see whether this cost anything, we can use the fits of {ref}`ch-topics`, each of which also gave
# its word counts to an SVM. On Birds with 300 labels, their unlabelled images are exactly the test
# images.

# %% tags=["remove-input"]
fits = records.load("topics_accuracy")
birds = tables.pick(fits, data="birds", n_labels=300, method="LDA-VOC")
without = tables.pick(
    table_2, data="birds", n_words=1000, method=LEARNT
)
gain = paired_interval(birds.words, without.accuracy)
say(f"""With 1,000 learnt words, the accuracy over five seeds is
{spread(without.accuracy)}% without the test images and
{spread(birds.words)}% with them. The gain is {interval(*gain)} points,
which is **inconclusive**, so the vocabulary may as well be learnt once.""")
claim("there is no clear gain", judge(*gain) == "inconclusive")

# %% [markdown]
# (remarks-eth80)=
# ## On ETH-80, any bag of features is perfect
#
# The authors leave ETH-80 out of their Table 2, because "a small number of training images" was
# enough for every vocabulary to reach 100%. The fits of {ref}`ch-topics` let us test two numbers.

# %% tags=["hide-input"]
rows = []
for n, expected in (8, "lower"), (176, "matches"):
    runs = tables.pick(fits, data="eth80", n_labels=n)
    kmeans = tables.pick(runs, method="STD-LDA").words
    learnt = tables.pick(runs, method="LDA-VOC").words
    rows.append([n, kmeans, learnt])
    for ours in kmeans, learnt:
        verdict = match(ours, published("lj/eth80_bof"))
        claim(f"with {n} labels ours {expected}", verdict == expected)
caption = """Accuracy (%) of a bag of 1,000 words on the unlabelled images
of ETH-80: mean ± standard deviation over five seeds, which also choose the
labelled images."""
tables.listed(["labels", KMEANS, LEARNT], rows, caption=caption)

# %% [markdown]
# We match the published 100% with 176 labelled images, but not with 8. Since the paper does not say
# how small its number was, the remark is **inconclusive**. In any case, our ETH-80 consists of 41
# views of each of 20 objects, and the labelled images show the same objects as the others. A
# perfect score therefore says little about recognising a new cup.
#
# (remarks-words-topics)=
# ## On Birds, words beat topics by over 30 points

# %% tags=["hide-input"]
claimed, rows = published("lj/words_over_topics"), []
for n in 66, 198, 300:
    runs = tables.pick(fits, data="birds", n_labels=n, method="LDA-VOC")
    mean, low, high = paired_interval(runs.words, runs.svm)
    rows.append([n, runs.svm, runs.words, interval(mean, low, high)])
    claim(
        "words win by less than half of that",
        low > 0,
        mean < claimed / 2,
    )
caption = """Accuracy (%) on the unlabelled images of Birds, from the topics
and from the words of the same fit: mean ± standard deviation over five
seeds, and the gain with its 95% confidence interval."""
heads = ["labels", "SVM on topics", "SVM on words", "gain"]
tables.listed(heads, rows, caption=caption)
topics = published("lj/topics/birds/300/svm/lda-voc/mean")
words = published("lj/words/birds/1000/lda-voc-bof")
most = published("lj/words/birds/2000/lda-voc-bof")
say(f"""The words do win, but by less than half as much, so the claim of over
{claimed:.0f} points **fails**. With 300 labels our words match the
published {words:.1f}%, and the gap is smaller because our topics score far
more than the published {topics:.1f}%. The paper's own tables are
{words - topics:.1f} points apart when both have 1,000 words, and
{most - topics:.1f} apart when the bag of features has 2,000.""")
claim("our words match", match(birds.words, words) == "matches")
