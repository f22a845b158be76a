# %% [markdown]
# (ch-learnt)=
# # The same models on learnt features

# %% tags=["hide-input"]
import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import jaccard_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    Normalizer,
    StandardScaler,
)
from sklearn.svm import SVC

from lmvlib import (
    DinoPatches,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
)
from lmvlib.datasets import split_birds, split_graz, voc_boxes, voc_mask
from lmvlib.features.extractor import extract_in_batches
from lmvlib.features.maps import pixel_map
from lmvlib.io.regions import list_regions
from lmvlib.study import metrics, records
from lmvlib.study.storage import cached


# %%
def tokens(images, n_patches=256):
    """The images' bags, kept on disk for the next run."""
    return cached(
        (images, n_patches),
        lambda: DinoPatches(n_patches).transform(images),
    )


def birds(held_out, every):
    """Bags, labels, and whether each image is a training image."""
    sets = split_birds()[: 2 if held_out == "test" else 1]
    sets = [s.subset(slice(0, None, every)) for s in sets]
    bags = [bag for s in sets for bag in tokens(s.paths)]
    training = split_birds(held_out)[0].paths
    known = [path in training for s in sets for path in s.paths]
    return bags, np.hstack([s.target for s in sets]), np.array(known)


def mean_tokens(bags, scaling, known):
    means = np.array([b.mean(axis=0) for b in bags])
    scaler = {
        "none": FunctionTransformer(),
        "unit length": Normalizer(),
        "standardised": make_pipeline(StandardScaler(), Normalizer()),
    }[scaling]
    return scaler.fit(means[known]).transform(means)


# %%
def classify(data, held_out, method, option, Cs, seed, every=1):
    """`option` is the mean token's scaling, or the number of words."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, known)
    else:
        words = KMeansVocabulary(option)
        if method != "KMEANS-BOF":
            init = "kmeans" if method == "LDA-VOC-BOF" else "per-class"
            words = LatentMixtureVocabulary(option, init=init)
        words.set_params(random_state=seed)
        words.fit([b for b, k in zip(bags, known) if k], y[known])
        X = np.sqrt(Normalizer("l1").transform(words.transform(bags)))
    svms = [SVC(C=C, kernel="linear") for C in Cs]
    found = [s.fit(X[known], y[known]).predict(X[~known]) for s in svms]
    return {"right": 100 * (found == y[~known]), "size": X.mean()}


# %%
def group(data, held_out, method, option, seed, every=1):
    """Six groups, from no label. Labels only score them."""
    bags, y, known = birds(held_out, every)
    if method == "mean token":
        X = mean_tokens(bags, option, slice(None))
        found = KMeans(6, n_init=10, random_state=seed).fit_predict(X)
        theta = np.eye(6)[found]
    elif method == "STD-LDA":
        words = KMeansVocabulary(option, random_state=seed)
        model = GibbsLDA(6, random_state=seed)
        theta = model.fit(words.fit_transform(bags)).theta_
    else:
        start = "random" if method == "LDA-VOC" else "images"
        model = LatentMixtureVocabulary(
            option, n_topics=6, topic_init=start, random_state=seed
        )
        theta = model.fit(bags).theta_
    if held_out == "test":  # the others have chosen the settings
        theta, y = theta[~known], y[~known]
    return {
        "matched": 100 * metrics.matched_accuracy(y, theta.argmax(1)),
        "theta": [theta[y == c].mean(axis=0).round(3) for c in set(y)],
        "classes": split_birds()[0].target_names,
    }


# %%
class Tokens:
    """`DinoPatches(784, extent=3)`, with its tokens kept on disk."""

    needs_color = True

    def extract(self, image):
        frames = DinoPatches(784, extent=3).frames(image.shape)
        return tokens([image], 784)[0], frames


def supervise(paths, given):
    """The training images, and what is said of each."""
    known = dict(masks=None, boxes=None, labels=None)
    if given == "masks":
        return paths, known | {given: list(map(voc_mask, paths))}
    if given == "boxes":
        return paths, known | {given: [voc_boxes(p)[0] for p in paths]}
    others = (
        split_graz(n, "validation")[0] for n in ("cars", "people")
    )
    images = paths + [p for o in others for p in o[: len(paths) // 2]]
    return images, known | {given: [p in paths for p in images]}


def by_topics(images, known, test, seed, n_words, sift=False):
    features = None if sift else Tokens()  # None is the default SIFT
    fitted = Segmenter(n_words, features=features, random_state=seed)
    words = fitted.fit(images, **known).describe(test)
    return lambda **settings: [
        (w.frames, fitted.set_params(**settings).patch_proba(w))
        for w in words
    ]


def by_regression(images, known, test, seed, C):
    seen, new = (
        sum(extract_in_batches(Tokens(), paths), [])
        for paths in (images, test)
    )
    regions = list_regions(len(images), **known)
    y = [r.at(*patches[1:]) for r, patches in zip(regions, seen)]
    fitted = LogisticRegression(C=C, max_iter=1000)
    fitted.fit(np.vstack([bag for bag, *_ in seen]), np.hstack(y))
    found = [(f, fitted.predict_proba(bag)[:, 1]) for bag, f, _ in new]
    return lambda: found


def segment(data, held_out, given, model, variants, seed, n=None):
    """Fit once. Each variant is a `spread` and further settings."""
    train, test = (p[:n] for p in split_graz("bikes", held_out))
    fit = by_regression if "C" in model else by_topics
    predict = fit(*supervise(train, given), test, seed, **model)
    masks = [voc_mask(path)[2::4, 2::4] for path in test]
    rows = []
    for spread, settings in variants:
        maps = [
            pixel_map(frames / 4, p, mask.shape, spread)
            for (frames, p), mask in zip(predict(**settings), masks)
        ]
        rows.append(
            measure(maps, masks, (held_out, seed) == ("test", 0))
        )
    files = [path.name for path in test[5:36:10]]
    return {k: [row[k] for row in rows] for k in rows[0]} | {
        "files": files
    }


# %% tags=["hide-input"]
def measure(maps, masks, pictured):
    """Each image's rate, two pooled measures, and four small maps."""
    true, p = ([a.ravel() for a in arrays] for arrays in (masks, maps))
    rate = 100 * np.array([*map(metrics.equal_error_accuracy, true, p)])
    true, p = np.hstack(true), np.hstack(p)
    kept = maps[5:36:10] if pictured else []
    return {
        "rate": rate.round(2),
        "mean": rate.mean(),
        "precision": 100 * metrics.break_even_precision(true, p),
        "overlap": 100 * jaccard_score(true, p > 0.5),
        "maps": [
            np.rint(100 * m[1::3, 1::3]).astype(int) for m in kept
        ],
    }


# %%
SCALINGS = ["none", "unit length", "standardised"]
WORDS, CS = [24, 60, 200], [0.1, 1, 10, 100]
CLASSIFIERS = [
    "mean token",
    "KMEANS-BOF",
    "LDA-VOC-BOF",
    "per-class start",
]
GROUPERS = ["mean token", "STD-LDA", "LDA-VOC", "whole-image start"]
FEW = dict(data="birds", held_out="validation", seed=0, every=25)


def search(methods, **settings):
    return [
        dict(data="birds", held_out="validation", method=method) | run
        for method in methods
        for run in records.grid(
            option=SCALINGS if method == "mean token" else WORDS,
            seed=range(2),
            **settings,
        )
    ]


CHECK = FEW | dict(method="per-class start", option=12, Cs=[10])
classify_search = records.run(
    "learnt_classify_search",
    classify,
    search(CLASSIFIERS, Cs=[CS]),
    check=CHECK,
    tolerance={"size": 0.02},
)
group_search = records.run(
    "learnt_group_search",
    group,
    search(GROUPERS),
    check=FEW | dict(method="whole-image start", option=12),
    tolerance={"matched": 17},
)
