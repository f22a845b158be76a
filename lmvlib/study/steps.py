"""Steps that several chapters' experiments share. The first to use one lists it."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.datasets import Dataset
from lmvlib.study.bags import split
from lmvlib.study.settings import VOCABULARY

# The names of the three vocabularies in the records.
KMEANS = "KMEANS-BOF"
LEARNT = "LDA-VOC-BOF"
PER_CLASS = "per-class start"


def hellinger_svm(C: float = 10) -> Pipeline:
    """A linear SVM on the square roots of word frequencies."""
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=C, kernel="linear"),
    )


def make_vocabulary(
    method: str,
    n_words: int,
    seed: int,
    **options: Any,
) -> KMeansVocabulary | LatentMixtureVocabulary:
    """An unfitted vocabulary. `options` change the learnt ones."""
    if method == KMEANS:
        return KMeansVocabulary(n_words, random_state=seed)
    settings = VOCABULARY | options
    if method == PER_CLASS:
        settings["init"] = "per-class"
    elif method != LEARNT:
        raise ValueError(f"there is no vocabulary {method!r}")
    settings["random_state"] = seed
    return LatentMixtureVocabulary(n_words, **settings)


def train_and_test(data: str, seed: int, every: int) -> list[Dataset]:
    """The training and the test images, or one in `every`."""
    kept = slice(0, None, every)
    return [images.subset(kept) for images in split(data, seed)]


def stable_totals(words: Any, counts: np.ndarray) -> dict[str, float]:
    """Two results that rounding hardly moves, for the records' checks."""
    log_p = getattr(words, "log_probability_", [0])[-1]  # k-means has none
    return {"total": counts.sum(), "log_p": log_p / counts.sum()}
