# %% [markdown]
# (gap-birds)=
# # Why are we above the paper?

# %% tags=["hide-input"]
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import GibbsLDA, KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import load_birds, load_butterflies
from lmvlib.study import records
from lmvlib.study.bags import describe, split
from lmvlib.study.storage import cached


# %%
def quantise(bags, n_codes):
    """Replace each descriptor by the nearest of `n_codes` centres."""
    book = KMeansVocabulary(
        n_codes, n_iter=5, per_word=20, random_state=0
    )
    centers, codes = cached(
        (bags, book),
        lambda: (book.fit(bags).centers_, book.assign(bags)),
    )
    return [centers[c] for c in codes]


def load(data, seed, n_patches, n_codes, every, **features):
    """The training images, then the test images, and all their bags."""
    some = slice(0, None, every)
    train, test = (s.subset(some) for s in split(data, seed))
    images = load_birds() if data == "birds" else load_butterflies()
    images = images.subset(
        np.isin(images.paths, [*train.paths, *test.paths])
    )
    bags = describe(images, {"n_patches": n_patches} | features)
    bags = quantise(bags, n_codes) if n_codes else bags
    bag = dict(zip(images.paths, bags))
    return train, test, [bag[p] for p in (*train.paths, *test.paths)]


def svm_right(x, y, known):
    """For each image that is not `known`, is the SVM right?"""
    root = FunctionTransformer(np.sqrt)
    svm = SVC(C=10, kernel="linear")
    svm = make_pipeline(Normalizer("l1"), root, svm)
    return svm.fit(x[known], y[known]).predict(x[~known]) == y[~known]


def outcome(right, model, counts):
    """What a record keeps. Rounding hardly moves the last two."""
    log_p = getattr(model, "log_probability_", [0])[-1]
    return {
        "accuracy": 100 * right.mean(),
        "right": "".join(map(str, right.astype(int))),
        "total": counts.sum(),
        "log_p": log_p / counts.sum(),
    }


# %%
def by_topics(
    data,
    method,
    n_labels,
    n_words,
    n_patches,
    seed,
    n_codes=None,
    root=True,
    alpha=0.5,
    n_components=48,
    every=1,
):
    train, test, bags = load(
        data, seed, n_patches, n_codes, every, root=root
    )
    y = np.r_[train.target, test.target]
    ranks = np.r_[train.ranks(seed), [np.inf] * len(test)]
    known = ranks < n_labels / 6
    labels = np.where(known, y, -1)
    topics = dict(n_topics=6, alpha=alpha, random_state=seed)
    shapes = dict(init="kmeans", n_components=n_components)
    if method == "LDA-VOC":
        model = LatentMixtureVocabulary(n_words, **topics, **shapes)
        counts = model.fit_transform(bags, labels)
        theta = model.topic_proportions(bags)
    else:
        words = KMeansVocabulary(n_words, random_state=seed)
        if method == "STD-LDA, Gaussian words":  # one topic, no labels
            words = LatentMixtureVocabulary(
                n_words, n_topics=1, random_state=seed, **shapes
            )
        counts = cached(
            (bags, words), lambda: words.fit_transform(bags)
        )
        model = GibbsLDA(**topics).fit(counts, labels)
        theta = model.transform(counts)
    right = model.theta_[~known].argmax(axis=1) == y[~known]
    return outcome(right, model, counts) | {
        "svm": 100 * svm_right(theta, y, known).mean(),
        "words": 100 * svm_right(counts, y, known).mean(),
    }


def by_words(
    data, method, n_words, n_patches, seed, n_codes=None, every=1
):
    train, test, bags = load(data, seed, n_patches, n_codes, every)
    words = KMeansVocabulary(n_words, random_state=seed)
    if method == "LDA-VOC-BOF":
        words = LatentMixtureVocabulary(
            n_words, init="kmeans", random_state=seed
        )
    counts = words.fit(bags[: len(train)], train.target).transform(bags)
    y = np.r_[train.target, test.target]
    right = svm_right(counts, y, np.arange(len(y)) < len(train))
    return outcome(right, words, counts)


# %%
VOC, STD, GAUSS = "LDA-VOC", "STD-LDA", "STD-LDA, Gaussian words"
BOF = ["LDA-VOC-BOF", "KMEANS-BOF"]
TINY = dict(data="birds", n_words=10, n_patches=30, every=10, seed=0)
TINY |= dict(n_codes=100)
CLOSE = {"total": 0, "log_p": 0.03}
SMALL = dict(data="birds", n_words=200, n_patches=300)
Q = {"n_codes": 5000}
g = records.grid


def topics(settings):
    check = TINY | {"method": VOC, "n_labels": 18}
    return records.run(
        "published_topics",
        by_topics,
        settings,
        check=check,
        tolerance=CLOSE,
    )


def words(settings):
    check = TINY | {"method": BOF[0]}
    return records.run(
        "published_words",
        by_words,
        settings,
        check=check,
        tolerance=CLOSE,
    )


FULL = dict(data="birds", n_patches=1500, n_words=1000, seed=0) | Q
topics(g(**SMALL, n_codes=20_000, n_labels=300, method=[VOC, STD], seed=0))
topics(g(**FULL, n_labels=66, method=VOC))
