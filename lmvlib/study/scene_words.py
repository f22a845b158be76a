"""Steps of the experiments on the scenes, for programs that import them.

The chapters write out their own, where a reader can change them.
"""

from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import LinearSVC

from lmvlib.datasets import data_home, split_scenes
from lmvlib.features.patches import PatchFeatures
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.kmeans import KMeansVocabulary
from lmvlib.study.bags import patch_bags
from lmvlib.study.storage import cached

USES = ["patches", "sift", "scenes", "kmeans", "themes"]

DAMPING = 0.03
_EM = dict(n_themes=40, smoothing=0.1, init="images", max_iter=100, n_steps=1, tol=1e-5)
METHODS: dict[str, dict[str, Any]] = {
    "Model 1, ML": _EM | dict(precision=None, smoothing=0.01),
    "Model 1, fixed": _EM | dict(precision=300),
    "Model 2, ML": _EM | dict(precision=None, share_themes=False, max_iter=30),
    "Model 2, fixed": _EM | dict(precision=300, share_themes=False),
    "texton": dict(n_themes=1, share_themes=False, smoothing=0.1),
    "SVM": dict(power=0.5, C=1),
}


def encode(
    seed: int,
    n_train: int = 100,
    n_test: int | None = 50,
    n_words: int = 174,
    **feature_options: Any,
) -> list[Any]:
    """The codebook, then (counts, labels) to train and to test.

    Numbers of images are per category. None tests on all the rest.
    """
    features = PatchFeatures(**feature_options)

    def compute() -> list[Any]:
        train, test = split_scenes(seed, n_train)
        if n_test is not None:
            test = test.subset(test.ranks(seed) < n_test)
        half = train.subset(train.ranks(seed) < n_train / 2)
        words = KMeansVocabulary(n_words, min_size=5, random_state=seed)
        words.fit(patch_bags(features, half.paths))
        return [words] + [
            (words.transform(patch_bags(features, part.paths)), part.target)
            for part in (train, test)
        ]

    key = seed, n_train, n_test, n_words, features.get_params()
    return cached((data_home(), key), compute)


def classifier(method: str, options: dict[str, Any], seed: int) -> Any:
    """A theme model, or a linear SVM on a power of the counts."""
    if method != "SVM":
        return ThemeModel(random_state=seed, **options)
    return make_pipeline(
        FunctionTransformer(lambda counts: counts ** options["power"]),
        Normalizer(),
        LinearSVC(C=options["C"], random_state=seed),
    )


def word_distribution(theta: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """p(word | category), (C, T), with shared (K, T) or separate (C, K, T) themes."""
    mean = theta / theta.sum(axis=1, keepdims=True)
    return (mean[:, :, None] * beta).sum(axis=1)


def significant(probabilities: np.ndarray, weight: float = 0.9) -> np.ndarray:
    """Mark, in each row, the fewest words that hold `weight` of the probability."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    ranked = np.take_along_axis(probabilities, order, axis=1)
    needed = ranked.cumsum(axis=1) - ranked < weight
    return np.take_along_axis(needed, order.argsort(axis=1), axis=1)
