# %% [markdown]
# (ch-learnt)=
# # DINOv2: the experiments
#
# This appendix repeats the classification of Birds and the segmentation of bicycles with the tokens
# of DINOv2 in place of SIFT descriptors. It gives the code and the choice of settings, and
# {ref}`the main text <next-dino>` explains the network and discusses the results. The page shows
# {ref}`records <ref-records>`. To compute them you need the data, and the packages `torch` and
# `transformers`.
#
# `DinoPatches` resizes an image to about `n_patches` cells, runs the smallest DINOv2, and scales
# each token to unit length. No test image took part in choosing a setting. Whatever is not searched
# below is as it was for SIFT.

# %% tags=["hide-input"]
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    StandardScaler,
)
from sklearn.svm import SVC

from lmvlib import DinoPatches, MultiDocumentModel
from lmvlib.datasets import split_birds, voc_boxes, voc_mask
from lmvlib.features.maps import pixel_map
from lmvlib.io.regions import list_regions
from lmvlib.study import records
from lmvlib.study.claims import claim
from lmvlib.study.metrics import equal_error_accuracy
from lmvlib.study.segment_steps import by_key, graz_images
from lmvlib.study.settings import DOCUMENTS
from lmvlib.study.steps import KMEANS, LEARNT, make_vocabulary
from lmvlib.study.storage import cached
from lmvlib.study.tables import listed, pick


# %%
def tokens(paths, n_patches=256):
    """The images' bags, kept on disk for the next run."""

    def compute():
        return DinoPatches(n_patches, normalize=True).transform(paths)

    return cached((paths, n_patches), compute)


# %% [markdown]
# (learnt-classify)=
# ## Classification
#
# Each bird has about 256 tokens. The baseline has no vocabulary at all, and gives a linear SVM each
# image's mean token, scaled in one of three ways. The two vocabularies get 24 to 1,500 words.
# Every method is tried with $C$ from 0.01 to 10,000.


# %%
def bird_tokens(held_out, every):
    """Bags, labels, and whether each image is a training image."""
    train, test = split_birds()
    training_paths = split_birds(held_out)[0].paths
    bags, y, known = [], [], []
    for images in [train, test] if held_out == "test" else [train]:
        images = images.subset(slice(0, None, every))
        bags += list(tokens(images.paths))
        y += list(images.target)
        known += [path in training_paths for path in images.paths]
    return bags, np.array(y), np.array(known)


def mean_tokens(bags, scaling, known):
    means = np.array([bag.mean(axis=0) for bag in bags])
    scaler = {
        "none": FunctionTransformer(),
        "unit length": Normalizer(),
        "standardised": make_pipeline(StandardScaler(), Normalizer()),
    }[scaling]
    return scaler.fit(means[known]).transform(means)


def classify_tokens(data, held_out, method, option, Cs, seed, every=1):
    """`option` is the mean token's scaling, or the number of words."""
    bags, y, known = bird_tokens(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, known)
    else:
        words = make_vocabulary(method, option, seed)
        words.fit([bags[m] for m in np.flatnonzero(known)], y[known])
        X = np.sqrt(Normalizer("l1").transform(words.transform(bags)))
    right = []
    for C in Cs:
        svm = SVC(C=C, kernel="linear").fit(X[known], y[known])
        right.append(svm.predict(X[~known]) == y[~known])
    return {"right": 100 * np.array(right), "size": X.mean()}


# %%
CS = [0.01, 0.1, 1, 10, 100, 1000, 10_000]
OPTIONS = {
    "mean token": ["none", "unit length", "standardised"],
    KMEANS: [24, 60, 200, 600, 1500],
    LEARNT: [24, 60, 200, 600, 1500],
}
CHOSEN = {
    "mean token": ("none", 100),
    KMEANS: (600, 0.1),
    LEARNT: (600, 0.1),
}
FEW = dict(
    data="birds", held_out="validation", seed=0, every=25, Cs=[10]
)
BIRD_CHECKS = [
    FEW | dict(method="mean token", option="unit length"),
    FEW | dict(method=KMEANS, option=12),
    FEW | dict(method=LEARNT, option=12),
]
searched, tested = [], []
for method, (option, C) in CHOSEN.items():
    fixed = dict(data="birds", method=method)
    tune = dict(option=OPTIONS[method], Cs=[CS], seed=range(3))
    searched += records.grid(**fixed, **tune, held_out="validation")
    test = dict(option=option, Cs=[[C]], seed=range(3))
    tested += records.grid(**fixed, **test, held_out="test")
tried = records.run(
    "learnt_classify_search",
    classify_tokens,
    searched,
    check=BIRD_CHECKS,
    tolerance={"size": 0.02},
)
classified = records.run(
    "learnt_classify",
    classify_tokens,
    tested,
    check=BIRD_CHECKS,
    tolerance={"size": 0.02},
)

# %% tags=["hide-input"]
rows = []
titles = "mean token", "k-means words", "learnt words"
for title, (method, (option, C)) in zip(titles, CHOSEN.items()):
    scores = {}  # for each option, the accuracy at each C
    for value in OPTIONS[method]:
        right = pick(tried, method=method, option=value).right
        scores[value] = np.mean(list(right), axis=(0, 2))
    score = scores[option][CS.index(C)]
    best = np.max(list(scores.values()))
    claim("each method has its best setting", score > best - 1e-6)
    rows.append([title, option, str(C), score])
listed(
    ["method", "scaling or words", "C", "accuracy"],
    rows,
    caption="""Each method's best setting on Birds, and its validation accuracy
    (%), as the mean of three seeds.""",
)

# %% [markdown]
# (learnt-segment)=
# ## Segmentation
#
# Each bicycle has about 784 tokens. We treat a token as a
# patch three cells wide, so that {eq}`documents-pixel` smooths the map. The baseline is a logistic
# regression on single tokens. It cannot leave a patch's class undecided as the sampler does, so
# when it is trained from boxes it calls the whole of each box figure.
#
# We tried 2 to 300 words with four sets of document sizes, the regression's $C$ from $10^{-6}$ to
# 100, and for every method five widths of the weight in {eq}`documents-pixel`.


# %%
def patches(path):
    """An image's tokens, their frames, and its shape."""
    shape = voc_mask(path).shape
    frames = DinoPatches(784, extent=3).frames(shape)
    return tokens([path], 784)[0], frames, shape


def may_be_figure(path, given):
    """1 for each patch inside the mask or the boxes, and else 0."""
    masks = [voc_mask(path)] if given == "masks" else None
    boxes = [voc_boxes(path)[0]] if given == "boxes" else None
    [region] = list_regions(1, masks, boxes, labels=None)
    _, frames, shape = patches(path)
    return region.at(frames, shape)


def by_topics(seen, y, given, new, seed, n_words):
    """Fit the documents. Return a function that predicts `new`."""
    words = make_vocabulary(LEARNT, n_words, seed)
    words.fit([bag[::2] for bag, _, _ in seen], [t[::2] for t in y])

    def as_words(image):
        bag, frames, shape = image
        return words.assign([bag])[0], frames, shape

    if given == "boxes":  # -1 leaves a patch's topic to the sampler
        y = [-inside for inside in y]
    model = MultiDocumentModel(n_words, random_state=seed, **DOCUMENTS)
    model.fit(list(map(as_words, seen)), y)
    new = list(map(as_words, new))
    return lambda **more: model.set_params(**more).predict_proba(new)


# %%
def by_regression(seen, y, new, C):
    """Likewise for the logistic regression."""
    model = LogisticRegression(C=C, max_iter=1000)
    model.fit(np.vstack([bag for bag, _, _ in seen]), np.hstack(y))
    return lambda: [model.predict_proba(bag)[:, 1] for bag, _, _ in new]


def score_small_maps(maps, masks, pictured):
    """Each image's score, the pooled IoU, and four small maps."""
    truths = [mask.ravel() for mask in masks]
    guesses = [p.ravel() for p in maps]
    rates = list(map(equal_error_accuracy, truths, guesses))
    rates = 100 * np.array(rates)
    truth, marked = np.hstack(truths), np.hstack(guesses) > 0.5
    both, either = np.sum(truth & marked), np.sum(truth | marked)
    examples = maps[5:36:10] if pictured else []
    return {
        "rate": rates.round(2),
        "mean": rates.mean(),
        "overlap": 100 * both / either,
        "maps": [
            np.rint(100 * p[1::3, 1::3]).astype(int) for p in examples
        ],
    }


# %%
def segment_tokens(
    data, held_out, given, model, variants, seed, n=None
):
    """Fit once. A variant is a width, and settings to change."""
    train, test = graz_images("bikes", held_out, n)
    seen, new = list(map(patches, train)), list(map(patches, test))
    y = [may_be_figure(path, given) for path in train]
    if "C" in model:
        predict = by_regression(seen, y, new, **model)
    else:
        predict = by_topics(seen, y, given, new, seed, **model)
    masks, rows = [voc_mask(path)[2::4, 2::4] for path in test], []
    pictured = held_out == "test" and seed == 0
    for width, more in variants:
        maps = []
        for (_, frames, _), p, mask in zip(new, predict(**more), masks):
            maps.append(pixel_map(frames / 4, p, mask.shape, width))
        rows.append(score_small_maps(maps, masks, pictured))
    files = [path.name for path in test[5:36:10]]
    return by_key(rows) | {"files": files}


# %%
WIDTHS = [0.1, 0.17, 0.3, 0.5, 1]
SIZES = [[6, 11], [11, 22], [22, 44, 88], [44, 88, 176]]
OVERLAPPING = records.grid(
    method="multi-document", document_sizes=SIZES
)
PATCH = {"method": "patch"}
FINE, COARSE = OVERLAPPING[1:3]
TUNE = dict(data="voc2005", held_out="validation", seed=0)
TINY = TUNE | dict(given="masks", n=3)
BIKE_CHECKS = [
    TINY
    | dict(model={"n_words": 10})
    | dict(variants=[[0.17, COARSE], [0.17, PATCH]]),
    TINY | dict(model={"C": 0.1}, variants=[[0.17, {}]]),
]
TUNE |= dict(given=["masks", "boxes"])
tried = records.run(
    "learnt_segment_search",
    segment_tokens,
    records.grid(
        **TUNE,
        model=records.grid(n_words=[2, 3, 10, 30, 100, 300]),
        variants=[
            [[w, m] for m in [*OVERLAPPING, PATCH] for w in WIDTHS]
        ],
    )
    + records.grid(
        **TUNE,
        model=records.grid(C=[10.0**k for k in range(-6, 3)]),
        variants=[[[width, {}] for width in WIDTHS]],
    ),
    check=BIKE_CHECKS,
    tolerance={"mean": 3},
)
BEST = {  # for each supervision and method, a model and a variant
    ("masks", "multi-document"): ({"n_words": 100}, [0.3, FINE]),
    ("masks", "patch-based"): ({"n_words": 100}, [0.3, PATCH]),
    ("masks", "regression"): ({"C": 1}, [0.17, {}]),
    ("boxes", "multi-document"): ({"n_words": 3}, [0.3, COARSE]),
    ("boxes", "patch-based"): ({"n_words": 100}, [0.3, PATCH]),
    ("boxes", "regression"): ({"C": 1e-4}, [0.3, {}]),
}
tested = []
for (given, method), (model, variant) in BEST.items():
    seeds = [0] if method == "regression" else range(3)
    fixed = dict(data="voc2005", held_out="test", given=given)
    tested += records.grid(
        **fixed, model=model, variants=[[variant]], seed=seeds
    )
segmented = records.run(
    "learnt_segment",
    segment_tokens,
    tested,
    check=BIKE_CHECKS,
    tolerance={"mean": 3},
)

# %% tags=["hide-input"]
search = tried.explode(["variants", "mean"])  # a row for each variant
rows = []
for (given, method), (model, variant) in BEST.items():
    kind = variant[1].get("method")
    runs = pick(search, given=given)
    runs = runs[[v[1].get("method") == kind for v in runs.variants]]
    [score] = pick(runs, model=model, variants=variant)["mean"]
    claim("it has its best setting", score > runs["mean"].max() - 0.05)
    [value] = model.values()
    rows.append([given, method, f"{value:g}", str(variant[0]), score])
listed(
    ["supervision", "method", "words, or C", "width", "score"],
    rows,
    caption="""Each method's best setting on the bicycles, and its
    true-positive rate at equal error (%) on the validation images, for
    one seed.""",
)

# %% [markdown]
# Some scores level off towards the end of a range. We count settings within 0.05 points of the best
# as tied, and take one that lies inside the range. With boxes, the multi-document model does best
# with only three words, and then the size of its documents makes no difference.
