"""Steps that the experiments on the scenes share.

Chapters list these functions, so they keep within 72 columns.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib import KMeansVocabulary, PatchFeatures, ThemeModel
from lmvlib.datasets import Dataset, split_scenes
from lmvlib.study.bags import patch_bags
from lmvlib.study.settings import PATCHES, THEMES
from lmvlib.study.storage import cached

# The methods' names in the records. ML is maximum likelihood.
ML = "Model 1, ML"
ML_20 = "Model 1, ML, 20 passes"
FIXED = "Model 1, fixed"
ML_2 = "Model 2, ML"
FIXED_2 = "Model 2, fixed"
TEXTON = "texton"
SVM = "SVM"

# Each method's options, as chosen on validation images.
EM = {"n_themes": 40, "smoothing": 0.1, "init": "images"}
EM |= {"max_iter": 100, "n_steps": 1, "tol": 1e-5}
UNSHARED = EM | {"share_themes": False}
OPTIONS: dict[str, dict[str, Any]] = {
    ML: EM | {"precision": None, "smoothing": 0.01},
    ML_20: EM | {"precision": None, "smoothing": 0.01, "n_steps": 20},
    FIXED: EM | {"precision": 300},
    ML_2: UNSHARED | {"precision": None, "max_iter": 1},
    FIXED_2: UNSHARED | {"precision": 300, "smoothing": 0.001},
    TEXTON: {"n_themes": 1, "share_themes": False, "smoothing": 0.1},
    SVM: {"power": 0.5, "C": 1},
}

# What the reader sees in place of the records' names.
LABELS = {
    ML: "Model 1, learnt $s$",
    FIXED: "Model 1, fixed $s$",
    ML_2: "Model 2, learnt $s$",
    FIXED_2: "Model 2, fixed $s$",
    TEXTON: "texton model",
    SVM: "SVM",
    "pixels": "pixels",
    "sift": "SIFT",
    "grid": "grid",
    "random": "random",
    "saliency": "saliency",
    "dog": "DoG",
}


@dataclass
class Split:
    """Training and test images, and how their codewords were counted.

    Each array of counts is (n_images, n_codewords).
    """

    features: PatchFeatures
    codebook: KMeansVocabulary
    train: Dataset
    test: Dataset
    train_counts: np.ndarray
    test_counts: np.ndarray


def encode(
    seed: int,
    n_train: int = 100,
    n_test: int | None = 50,
    n_words: int = 174,
    divide: Callable[..., tuple[Dataset, Dataset]] = split_scenes,
    **patches: Any,
) -> Split:
    """Split the images, learn a codebook and count codewords."""
    train, test = divide(seed, n_train)
    if n_test is not None:  # None keeps all the test images
        test = test.subset(test.ranks(seed) < n_test)
    half = train.subset(train.ranks(seed) < n_train / 2)

    features = PatchFeatures(**PATCHES | patches)
    codebook = KMeansVocabulary(n_words, min_size=5, random_state=seed)
    codebook = fit_codebook(codebook, features, half)
    train_counts = count_codewords(codebook, features, train)
    test_counts = count_codewords(codebook, features, test)
    return Split(
        features,
        codebook,
        train,
        test,
        train_counts,
        test_counts,
    )


def fit_codebook(
    codebook: KMeansVocabulary,
    features: PatchFeatures,
    images: Dataset,
) -> KMeansVocabulary:
    """`codebook`, fitted to the images' descriptors. Kept on disk."""
    return cached(
        (codebook.get_params(), features.get_params(), images.paths),
        lambda: codebook.fit(patch_bags(features, images.paths)),
    )


def count_codewords(
    codebook: KMeansVocabulary,
    features: PatchFeatures,
    images: Dataset,
) -> np.ndarray:
    """(n_images, n_codewords) counts. Kept on disk."""
    return cached(
        (codebook.centers_, features.get_params(), images.paths),
        lambda: codebook.transform(patch_bags(features, images.paths)),
    )


def make_model(method: str, options: dict[str, Any], seed: int) -> Any:
    """A theme model, or a linear SVM on a power of the counts."""
    if method == SVM:
        return make_pipeline(
            FunctionTransformer(lambda n: n ** options["power"]),
            Normalizer(),
            LinearSVC(C=options["C"], random_state=seed),
        )
    # The experiments stop EM at `max_iter` on purpose.
    warnings.simplefilter("ignore", ConvergenceWarning)
    return ThemeModel(random_state=seed, **THEMES | options)


def mean_proportions(theta: Any) -> np.ndarray:
    """(C, K) means of the Dirichlets whose parameters are `theta`."""
    return theta / np.sum(theta, axis=1, keepdims=True)


def significant_codewords(model: ThemeModel) -> np.ndarray:
    """(C, T) marks on each category's fewest codewords that hold 90%."""
    probabilities = mean_proportions(model.theta_) @ model.beta_
    significant = np.zeros(probabilities.shape, bool)
    for c, row in enumerate(probabilities):
        order = np.argsort(-row, kind="stable")
        held_by_earlier = row[order].cumsum() - row[order]
        significant[c, order] = held_by_earlier < 0.9
    return significant
