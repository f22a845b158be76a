# %% [markdown]
# (app-later)=
# # Later methods: the experiments
#
# This appendix runs the comparison of Fisher vectors, spatial pyramids and learnt words whose
# results {ref}`ch-next` shows. It gives the code and the choice of settings, and adds the results
# in colour.

# %% tags=["hide-input"]
from time import process_time

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from lmvlib import DenseSIFT, FisherVectors, KMeansVocabulary
from lmvlib.datasets import (
    split_birds,
    split_butterflies,
    split_scenes,
    split_scenes15,
)
from lmvlib.features.extractor import extract_in_batches
from lmvlib.models.words.pyramid import pyramid_counts
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.page import say
from lmvlib.study.settings import SIFT
from lmvlib.study.steps import LEARNT, make_vocabulary
from lmvlib.study.storage import cached
from lmvlib.study.tables import listed, pick

# %%
QUICK = False  # True computes a small version on your copy of the data

SEEDS = range(1 if QUICK else 3)
EVERY = 4 if QUICK else 1  # uses one image in so many

# %% [markdown]
# ## Colour
#
# SIFT describes one channel. To describe three, we first turn red, green and blue into the
# *opponent* channels of {cite:t}`vandesande2010`, which are brightness, red against green, and
# yellow against blue:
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
# whereas $O_2$ and $O_3$ hold only what a grey image lacks. `DenseSIFT(color="opponent")` joins the
# three channels' histograms into 384 numbers, and normalises them together. If they were normalised
# separately, the noise in a nearly grey patch would count as much as a real edge of colour. Since
# SIFT is made of gradients, it sees only where a colour changes: a red wall and a blue wall look
# the same to it.
#
# ## From images to a kernel
#
# Every method gets the same descriptors, and learns its words from at most 150,000 of those in the
# training images. It then turns each image into one vector. Some of these vectors are longer than
# there are images, so we give the SVM their matrix of dot products, the linear *kernel*. There is
# one SVM per class, trained against all the other classes.

# %%
KMEANS, LEARNT_WORDS = "k-means", "the paper's model"
FISHER, PYRAMID = "Fisher vector", "pyramid"


def split_images(data, every):
    """Training and test images, the same for every seed."""
    split = {
        "birds": split_birds,
        "butterflies": split_butterflies,
        "scenes": split_scenes,
        "scenes_more": split_scenes15,
    }[data]
    return [part.subset(slice(0, None, every)) for part in split()]


def describe(paths, sift):
    """Bags as 16-bit floats, the images' shapes, and CPU seconds."""

    def compute():
        start, bags, shapes = process_time(), [], []
        for batch in extract_in_batches(sift, paths):
            bags += [bag.astype(np.float16) for bag, _, _ in batch]
            shapes += [shape for _, _, shape in batch]
        return bags, shapes, process_time() - start

    return cached((paths, sift), compute)


# %%
def encode(sets, sift, words):
    """Learn from the first set. Give each image's words, or vector."""

    def compute():
        found = [describe(images.paths, sift) for images in sets]
        bags, shapes, seconds = zip(*found)
        start, rng = process_time(), np.random.default_rng(0)
        n = 150_000 // len(bags[0])
        sample = [bag[rng.permutation(len(bag))[:n]] for bag in bags[0]]
        words.fit([np.float32(bag) for bag in sample], sets[0].target)
        fisher = isinstance(words, FisherVectors)
        apply = words.transform if fisher else words.assign
        codes = apply(np.float32(bag) for bag in sum(bags, []))
        seconds = sum(seconds), process_time() - start
        return codes, sum(shapes, []), seconds

    paths = [images.paths for images in sets]
    return cached((paths, sift, words), compute)


# %%
def kernel(sets, method, features, seed, n_words, n_levels=1, D=64):
    """Dot products of all the images with the training images."""
    if method == FISHER:
        words = FisherVectors(n_words, n_components=D)
        words.set_params(n_iter=20, per_word=250, random_state=seed)
    elif method == LEARNT_WORDS:
        words = make_vocabulary(LEARNT, n_words, seed, n_sweeps=30)
    else:
        words = KMeansVocabulary(n_words, per_word=200)
        words.set_params(random_state=seed)
    sift = DenseSIFT(**SIFT | features)
    X, shapes, (describing, encoding) = encode(sets, sift, words)
    start = process_time()
    if method != FISHER:  # a pyramid of one level is the plain bag
        shares = [
            pyramid_counts(w, sift.frames(s), s, n_words, n_levels)
            for w, s in zip(X, shapes)
        ]
        X = np.sqrt(shares)
    K = X @ X[: len(sets[0])].T
    return K, X.shape[1], describing, encoding + process_time() - start


def kernel_svm(C):
    return OneVsRestClassifier(SVC(C=C, kernel="precomputed"))


# %% [markdown]
# ## How the settings were chosen
#
# The search saw only training images: those of Birds, in colour, and half of those of the 13
# scenes. It learnt words from them without labels, and cross-validated the SVM in five folds for
# $C$ = 1, 10 and 100. We chose the descriptors first, by the mean accuracy of 102 k-means words and
# a Fisher vector, and then the size of each method.


# %%
def cross_validate(data, every, **setting):
    """Cross-validate the SVM on the training images, for each C."""
    train, _ = split_images(data, every)
    K, dimension, _, _ = kernel([train], seed=0, **setting)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = {}
    for C in 1, 10, 100:
        svm, y = kernel_svm(C), train.target
        scores[C] = cross_val_score(svm, K, y, cv=folds).mean()
    C = max(scores, key=scores.get)
    return {"accuracy": 100 * scores[C], "C": C, "dimension": dimension}


# %%
TINY = dict(data="butterflies", every=4, n_words=4)
TINY |= dict(features=dict(n_patches=20, color="opponent"))


def search(data, features, sizes):
    every = EVERY if data == "birds" else 2 * EVERY
    fixed = dict(data=data, every=every, features=features)
    return records.run(
        "next_validation",
        cross_validate,
        [fixed | size for size in sizes],
        check=TINY | dict(method=FISHER, every=5, D=8, n_levels=2),
        tolerance={"accuracy": 15, "dimension": 0},
    )


DESCRIPTORS = {"birds": {}, "scenes": {}}
for weight in 0.5, 1, 2:
    option = dict(color="opponent", color_weight=weight)
    DESCRIPTORS["birds"][f"Birds, colour weighted by {weight}"] = option
for sizes in [8, 12], [12, 17, 24], [24, 34, 48]:
    title = f"scenes, patches of {sizes[0]} to {sizes[-1]}"
    DESCRIPTORS["scenes"][title] = dict(n_patches=1000, sizes=sizes)
TWO = [dict(method=KMEANS, n_words=102)]
TWO += [dict(method=FISHER, n_words=64, D=64)]
CANDIDATES = {
    "k-means words": [dict(method=KMEANS, n_words=512)],
    "short Fisher vector": [
        dict(method=FISHER, n_words=W, D=256 // W) for W in (8, 16)
    ],
    "long Fisher vector": [
        dict(method=FISHER, n_words=W, D=D)
        for W, D in [
            (32, 64),
            (64, 64),
            (64, 128),
            (128, 64),
            (256, 64),
        ]
    ],
    "spatial pyramid": [
        dict(method=PYRAMID, n_words=W, n_levels=n)
        for W, n in [(102, 3), (512, 2), (512, 3)]
    ],
}
by_descriptor, features, by_size, chosen = {}, {}, {}, {}
for data, options in DESCRIPTORS.items():
    for title, option in options.items():
        by_descriptor[title] = search(data, option, TWO).accuracy.mean()
    features[data] = options[max(options, key=by_descriptor.get)]
    for name, sizes in CANDIDATES.items():
        tried = by_size[data, name] = search(
            data, features[data], sizes
        )
        best = tried.accuracy.idxmax()
        chosen[data, name] = sizes[best] | {"C": int(tried.C[best])}
    plain = chosen[data, "k-means words"]
    chosen[data, "learnt words"] = plain | {"method": LEARNT_WORDS}

# %% tags=["hide-input"]
listed(
    ["descriptors", "accuracy"],
    by_descriptor.items(),
    caption="Cross-validated accuracy (%) of the descriptors, for one seed.",
)
rows = []
for name, sizes in CANDIDATES.items():
    for k, size in enumerate(sizes):
        title = f"{name}: {size['n_words']} words"
        if "D" in size:
            title += f", {size['D']} dimensions"
        if "n_levels" in size:
            title += f", {size['n_levels']} levels"
        cells = [by_size[data, name].accuracy[k] for data in features]
        rows.append([title, *cells])
listed(
    ["method", "Birds, colour", "13 scenes"],
    rows,
    caption="""Cross-validated accuracy (%) at the best $C$, for one seed.
    Each method takes its best size, and the smaller in a tie.""",
)

# %% [markdown]
# Differences of a point or two here are noise. Both choices of descriptor lie at the edge of the
# range that we tried. So do the long Fisher vector's 256 words on Birds, although 64 words score
# nearly as well. Butterflies and the grey Birds take the settings of the Birds in colour. The
# learnt words were not tuned again: they take the $C$ of k-means and the priors of {ref}`ch-words`,
# and run for 30 sweeps.
#
# ## The test
#
# The animals are split as in {ref}`ch-words`, and the 15 scenes into 100 training images per class
# and the rest. There is one split, so a seed changes only the words. Four photographs of birds
# occur on both sides of it.


# %%
def score_encoding(data, every, C, timed=True, **setting):
    train, test = split_images(data, every)
    K, dimension, describing, encoding = kernel(
        [train, test], **setting
    )
    start, n, y = process_time(), len(train), test.target
    right = kernel_svm(C).fit(K[:n], train.target).predict(K[n:]) == y
    seconds = describing + encoding + process_time() - start
    result = {
        "accuracy": 100 * right.mean(),
        "recall": 100 * np.bincount(y, right) / np.bincount(y),
        "right": "".join(np.where(right, "1", "0")),
        "dimension": dimension,
    }
    if timed:
        result |= {"cpu": seconds, "sift_cpu": describing}
    return result


# %%
# The data set, the set that its settings come from, and descriptors.
COLUMNS = {
    "Birds, grey": ("birds", "birds", {}),
    "Birds, colour": ("birds", "birds", features["birds"]),
    "Butterflies, grey": ("butterflies", "birds", {}),
    "Butterflies, colour": ("butterflies", "birds", features["birds"]),
    "15 scenes": ("scenes_more", "scenes", features["scenes"]),
}
NAMES = ["k-means words", "learnt words", *list(CANDIDATES)[1:]]
cells = records.grid(name=NAMES, column=list(COLUMNS), seed=SEEDS)
settings = []
for cell in cells:
    data, source, sift = COLUMNS[cell["column"]]
    fixed = dict(
        data=data, every=EVERY, features=sift, seed=cell["seed"]
    )
    settings.append(fixed | chosen[source, cell["name"]])
SMALL = TINY | dict(n_words=7, every=8, C=10, seed=0, timed=False)
runs = records.run(
    "next_accuracy",
    score_encoding,
    settings,
    check=[
        SMALL | dict(method=KMEANS),
        SMALL | dict(method=LEARNT_WORDS),
        SMALL | dict(method=FISHER, D=8),
        SMALL | dict(method=PYRAMID, n_levels=2),
    ],
    tolerance={"accuracy": 15, "dimension": 0},
)
runs["name"] = [cell["name"] for cell in cells]
runs["column"] = [cell["column"] for cell in cells]

# %% tags=["hide-input"]
rows = []
for name in NAMES:
    own = pick(runs, name=name)
    rows.append(
        [name, *(pick(own, column=c).accuracy for c in COLUMNS)]
    )
listed(
    ["method", *COLUMNS],
    rows,
    caption=f"""Test accuracy (%), as the mean ± standard deviation over
    {len(SEEDS)} seeds. {{ref}}`ch-next` discusses the grey columns.""",
)
means = np.mean([row[1:] for row in rows], axis=2)
plain, learnt = means[:2, [1, 3]] - means[:2, [0, 2]]
claim("colour helps k-means words more", all(plain > learnt))
say(f"""**Colour helps k-means words more than learnt words.** On Birds
and Butterflies it adds {plain[0]:.1f} and {plain[1]:.1f} points to the
first, and only {learnt[0]:.1f} and {learnt[1]:.1f} to the second. The
learnt words keep 48 principal components, a number that was chosen for
one channel and may be too few for three.""")
