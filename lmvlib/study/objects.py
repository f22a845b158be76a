"""Steps of Larlus and Jurie's experiments, for programs that import them.

The chapters write out their own, where a reader can change them.
"""

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import KMeansVocabulary, LatentMixtureVocabulary
from lmvlib.study.bags import crop, describe, mean_patches, split  # noqa: F401

USES = ("sift", "dense", "kmeans", "mixture")


def vocabulary(
    method: str, n_words: int, seed: int, n_sweeps: int = 50
) -> KMeansVocabulary | LatentMixtureVocabulary:
    """The unfitted words of one of the three methods."""
    if method == "KMEANS-BOF":
        return KMeansVocabulary(n_words, random_state=seed)
    starts = {"LDA-VOC-BOF": "kmeans", "per-class start": "per-class"}
    return LatentMixtureVocabulary(
        n_words,
        n_sweeps=n_sweeps,
        init=starts[method],
        random_state=seed,
    )


def classifier(C: float = 10) -> Pipeline:
    """Linear SVMs on the square roots of frequencies."""
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=C, kernel="linear"),
    )
