"""Classify photographs by their words: Larlus and Jurie's section 2.3.3.

    pixels -> patches -> counts of words -> a score for each class -> probabilities

The four arrows are an extractor, a vocabulary, a linear classifier and a softmax.
"""

from collections.abc import Iterable
from copy import deepcopy
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import is_fitted, make_rng
from lmvlib._support.saved import FINITE, LABELS, Array
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.extractor import extract_in_batches
from lmvlib.features.sampling import sample_bags
from lmvlib.io.images import ImageLike, as_image, list_images
from lmvlib.models.labels import UNLABELLED, encode_labels, labelled_accuracy
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Learn the classes of whole images, from paths or arrays.

    Attributes
    ----------
    classes_ : the sorted labels
    features_, vocabulary_ : the features and the vocabulary that were used
    """

    _saved_arrays = {
        "classes_": Array("C", LABELS),
        "weights_": Array("CW", FINITE),
        "offsets_": Array("C", FINITE),
    }

    def __init__(
        self,
        n_words: int = 500,
        *,
        vocabulary: Any = None,
        features: Any = None,
        max_descriptors: int = 100_000,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.vocabulary = vocabulary
        self.features = features
        self.max_descriptors = max_descriptors
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, images: Iterable[ImageLike], y: Any) -> Self:
        """Learn the words, then the classes."""
        images, rng = list_images(images), make_rng(self.random_state)
        classes, y = encode_labels(y, np.ones(len(images), int))
        images, y = [i for i, c in zip(images, y) if c != UNLABELLED], y[y >= 0]
        features = deepcopy(self.features)
        if features is None:
            color = all(np.ptp(as_image(i, color=True), axis=2).any() for i in images)
            features = DenseSIFT(color="opponent" if color else None)
        vocabulary = self.vocabulary or LatentMixtureVocabulary(
            self.n_words, n_sweeps=10
        )
        if not is_fitted(vocabulary):
            vocabulary = clone(vocabulary).set_params(
                random_state=int(rng.integers(2**31))
            )
            vocabulary.fit(sample_bags(features, images, self.max_descriptors, rng), y)
        self.classes_, self.features_, self.vocabulary_ = classes, features, vocabulary
        linear = LogisticRegression(C=100, max_iter=1000).fit(self._rows(images), y)
        self.weights_, self.offsets_ = linear.coef_, linear.intercept_
        if len(classes) == 2:
            self.weights_ = np.vstack([-linear.coef_, linear.coef_]) / 2
            self.offsets_ = np.hstack([-linear.intercept_, linear.intercept_]) / 2
        return self

    def predict_proba(self, images: Iterable[ImageLike]) -> np.ndarray:
        """(n_images, C) probabilities, in the order of `classes_`."""
        check_is_fitted(self, "weights_")
        return softmax(self._rows(images) @ self.weights_.T + self.offsets_, axis=1)

    def predict(self, images: Iterable[ImageLike]) -> np.ndarray:
        """(n_images,) the likeliest class of each image."""
        best = self.predict_proba(images).argmax(axis=1)
        return self.classes_[best]

    def score(
        self, images: Iterable[ImageLike], y: Any, sample_weight: Any = None
    ) -> float:
        """The accuracy of `predict` on the images that `y` labels."""
        return labelled_accuracy(self.predict(images), y, self.classes_, sample_weight)

    def _rows(self, images: Iterable[ImageLike]) -> np.ndarray:
        found = chain.from_iterable(
            extract_in_batches(self.features_, images, self.verbose)
        )
        rows = self.vocabulary_.transform(bag for bag, _, _ in found)
        return normalize(np.sqrt(rows) if rows.dtype.kind in "iu" else rows)
