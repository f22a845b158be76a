# %% tags=["hide-input"]
from time import process_time

import numpy as np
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
)
from lmvlib.datasets import (
    make_tiles,
    split_birds,
    split_butterflies,
    split_scenes,
    split_scenes15,
)
from lmvlib.features.extractor import extract_in_batches
from lmvlib.models.words.pyramid import pyramid_counts
from lmvlib.study import records, tables
from lmvlib.study.claims import claim
from lmvlib.study.metrics import judge, paired_bootstrap
from lmvlib.study.page import interval, say, show, spread, subplots
from lmvlib.study.storage import cached

# %%
QUICK = False  # True computes a small version on your copy of the data

SEEDS = range(1 if QUICK else 3)
EVERY = 4 if QUICK else 1  # uses one image in so many
KMEANS, PAPER, START = "k-means", "the paper's model", "per-class start"
FISHER, PYRAMID = "Fisher vector", "pyramid"
FULL, BOTH = "per-class start, full size", "pyramid of Fisher vectors"


# @CODE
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


# %%
def kernel(sets, method, features, seed, n_words, n_levels=1, D=64):
    """Dot products of all the images with the training images."""
    if method in (KMEANS, PYRAMID):
        words = KMeansVocabulary(n_words, per_word=200)
    elif method == FISHER:
        words = FisherVectors(n_words, n_components=D, per_word=250)
    else:
        init = "per-class" if method == START else "kmeans"
        words = LatentMixtureVocabulary(n_words, n_sweeps=30, init=init)
    sift = DenseSIFT(**features)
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
    start, sift = process_time(), DenseSIFT(**features)
    if method == BOTH:
        words = FisherVectors(n_words, n_components=D, per_word=250)
        model = SpatialPyramid(sift, words, 2, random_state=seed)
    else:
        words = LatentMixtureVocabulary(n_words, random_state=seed)
        root = Normalizer("l1"), FunctionTransformer(np.sqrt)
        model = make_pipeline(sift, words, *root)
    X = model.fit_transform(sets[0].paths, sets[0].target)
    K = np.vstack([X @ X.T, model.transform(sets[1].paths) @ X.T])
    return K, X.shape[1], 0, process_time() - start


def score(data, every, C, timed=True, **setting):
    train, test = sets = split(data, every)
    make = larger if setting["method"] in (BOTH, FULL) else kernel
    K, dimension, describing, encoding = make(sets, **setting)
    start, n = process_time(), len(train)
    guess = svm(C).fit(K[:n], train.target).predict(K[n:])
    cpu = describing + encoding + process_time() - start
    right, y = guess == test.target, test.target
    return {
        "accuracy": 100 * right.mean(),
        "recall": 100 * np.bincount(y, right) / np.bincount(y),
        "right": "".join(np.where(right, "1", "0")),
        "dimension": dimension,
    } | ({"cpu": cpu, "sift_cpu": describing} if timed else {})


# @SEARCH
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
        check=TINY | dict(method=FISHER, every=5, D=8),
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


def cost(row, column, seed):
    slow = row in (PAPER, START)
    rank = (
        2
        if row in (FULL, BOTH)
        else slow * (1 + 2 * (column == "15 scenes"))
    )
    return seed > 0, rank * (seed > 0), seed


wanted = sorted(
    ((*c, s) for c in CELLS for s in SEEDS), key=lambda w: cost(*w)
)
SMALL = TINY | dict(method=PYRAMID, n_levels=2, every=8, C=10)
SMALL |= dict(seed=0, timed=False)
runs = records.run(
    "next_accuracy",
    score,
    [SMALL] + [setting(*w) for w in wanted],
    check=SMALL,
    tolerance={"accuracy": 15, "dimension": 0},
)
