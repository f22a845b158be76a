"""The usual classifier from other libraries: VLFeat, faiss and a linear SVM.

It borrows what we found for our own features: the patch sizes, RootSIFT, and
shrinking the image so that a large patch costs no more than a small one.
"""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.svm import LinearSVC

from benchmarks.vlfeat import dense_sift
from lmvlib._support.threads import thread_map
from lmvlib.datasets import Dataset, split_birds
from lmvlib.study.settings import SIFT

Bags = list[np.ndarray]


def describe(paths: list[Path], cell: int) -> Bags:
    """Each file's bag, from copies of it in which a cell is `cell` pixels wide."""

    def bag(path: Path) -> np.ndarray:
        picture, parts = Image.open(path).convert("L"), []
        scale = np.sqrt(picture.width * picture.height) / SIFT["reference"]
        for size in SIFT["sizes"]:
            zoom = 4 * cell / (size * scale)
            shape = round(picture.width * zoom), round(picture.height * zoom)
            small = picture.resize(shape, Image.Resampling.BILINEAR, reducing_gap=2)
            share = SIFT["n_patches"] / len(SIFT["sizes"])
            parts.append(dense_sift(np.asarray(small, np.float32), cell, share))
        X = np.concatenate(parts)
        return np.sqrt(X / X.sum(axis=1, keepdims=True).clip(1e-12))

    return thread_map(bag, paths)


def learn_words(bags: Bags, n_words: int, seed: int) -> Any:
    """A faiss index of k-means words. Ten steps on a sample keep it quick."""
    import faiss

    words = faiss.Kmeans(128, n_words, niter=10, max_points_per_centroid=100, seed=seed)
    words.train(np.concatenate(bags))
    return words.index


def histograms(index: Any, bags: Bags) -> np.ndarray:
    """(n_images, n_words) square roots of the words' frequencies."""
    nearest = (index.search(bag, 1)[1][:, 0] for bag in bags)
    counts = np.array([np.bincount(w, minlength=index.ntotal) for w in nearest])
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))


def validate(cell: int, n_words: int) -> dict[str, Any]:
    """The best C, and its accuracy (%) by cross-validation in Birds' training set."""
    train, _ = split_birds()
    bags = describe(train.paths, cell)
    X = histograms(learn_words(bags, n_words, seed=0), bags)
    folds = RepeatedStratifiedKFold(n_repeats=2, random_state=0)
    svm = LinearSVC(random_state=0)
    search = GridSearchCV(svm, {"C": [1, 10, 100]}, cv=folds, refit=False)
    search.fit(X, train.target)
    return {"accuracy": 100 * search.best_score_, "C": search.best_params_["C"]}


def classify(
    train: Dataset, paths: list[Path], seed: int, cell: int, n_words: int, C: float
) -> np.ndarray:
    """Learn from `train`, and predict the classes of the files `paths`."""
    bags = describe(train.paths, cell)
    index = learn_words(bags, n_words, seed)
    svm = LinearSVC(C=C, random_state=seed).fit(histograms(index, bags), train.target)
    return svm.predict(histograms(index, describe(paths, cell)))
