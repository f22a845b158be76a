"""Classify photographs by their words, as in Larlus and Jurie's section 2.3.3.

    pixels -> patches -> counts of words -> each class's probability

The three arrows are an extractor, a vocabulary, and `models/linear.py`.
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_integer, make_rng
from lmvlib._support.progress import tqdm
from lmvlib._support.saved import FINITE, LABELS, POSITIVE, Array
from lmvlib._support.threads import blocks, one_blas_thread
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.sampling import TwoPasses
from lmvlib.io.fitted import require_fit
from lmvlib.io.images import ImageLike, list_images, map_images
from lmvlib.models.labels import UNLABELLED, encode_labels, labelled_accuracy
from lmvlib.models.linear import fit_scores, fit_temperature, unit_rows
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary
from lmvlib.models.words.pyramid import SpatialPyramid

_SAMPLED_IMAGES = 500  # the sample needs no more, and each may be described twice


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """Learn the classes of whole images, from paths or arrays.

    The words are learnt from a sample of the descriptors, and then the images are
    counted a few at a time, so memory grows only by a row of counts an image. A linear
    classifier, in which all classes weigh alike, learns from the counts' square roots.

    A fifth of each class is hidden from the vocabulary, to calibrate the probabilities.
    With under ten images a class they are rough, since one image of each is hidden.

    Parameters
    ----------
    n_words
        W, if `vocabulary` is None: at most 1,000,000. Few descriptors get fewer words.
    vocabulary
        None learns a LatentMixtureVocabulary that starts from each class's own k-means
        words. Any transformer of bags into rows will do, such as FisherVectors. An
        unfitted one is copied and fitted. A fitted one is used as it is; wrap it in
        scikit-learn's FrozenEstimator to keep it so through `clone`. It must not have
        learnt from these images' labels, or the probabilities will be too sure.
    features
        Anything whose `extract(image)` returns descriptors and frames. None is
        DenseSIFT: in colour if every labelled image has some, and else in grey. A
        fitted vocabulary needs the features that it learnt from.
    max_descriptors
        The vocabulary learns from a sample of about this many.
    random_state
        Seeds the hidden images, the sample, and a vocabulary with no seed of its own.
    verbose
        Show progress bars.

    Attributes
    ----------
    classes_ : the labels that `y` held
    features_, vocabulary_ : the features and the vocabulary that were used
    weights_, offsets_ : (C, W) and (C,), which give each class's score
    temperature_ : the probabilities are the softmax of the scores divided by this
    """

    _saved_arrays = {
        "classes_": Array("C", LABELS),
        "weights_": Array("CW", FINITE),
        "offsets_": Array("C", FINITE),
        "temperature_": Array("", POSITIVE),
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
        """Learn the words, then the classes. One image of each class is enough.

        `y` has a label for each image. An image whose label is None or -1 is not read,
        so the model is the one that the others would give alone.
        """
        self._check_settings()
        images, rng = list_images(images), make_rng(self.random_state)
        classes, codes = _read_labels(y, len(images))
        labelled = np.flatnonzero(codes != UNLABELLED)
        y = codes[labelled]
        features = self._choose_features(images, labelled.tolist())
        passes = TwoPasses(features, images, self.verbose)
        ranks = _random_ranks(y, rng)

        def learn_and_count(seen: np.ndarray) -> tuple[Any, np.ndarray]:
            chosen = _in_turn(ranks, seen, max(_SAMPLED_IMAGES, len(classes)))
            numbers, labels = labelled[chosen].tolist(), classes[y[chosen]]
            vocabulary = self._fit_vocabulary(passes, numbers, labels, rng)
            rows = vocabulary.transform(passes.bags(labelled.tolist(), "counting"))
            return vocabulary, unit_rows(rows)

        # Words carry the labels that they learnt from, so those images score too well
        # to calibrate on. Hide each class's last fifth, but never its only image.
        sizes = np.bincount(y)[y]
        hidden = (ranks >= sizes - np.maximum(sizes // 5, 1)) & (sizes > 1)
        vocabulary, X = learn_and_count(seen=~hidden)
        with one_blas_thread():  # so that the result does not depend on the cores
            temperature = fit_temperature(X, y, hidden)
        if hidden.mean() > 0.25:  # of two or three images, the words cannot spare one
            vocabulary, X = learn_and_count(seen=np.ones_like(hidden))
        with one_blas_thread():
            self.weights_, self.offsets_ = fit_scores(X, y)
        self.classes_, self.temperature_ = classes, temperature
        self.features_, self.vocabulary_ = features, vocabulary
        return self

    def predict_proba(self, images: Iterable[ImageLike]) -> np.ndarray:
        """(n_images, C) probabilities, in the order of `classes_`."""
        check_is_fitted(self, "weights_")
        images = list_images(images)
        if not images:
            return np.empty((0, len(self.classes_)))
        passes = TwoPasses(self.features_, images, self.verbose)
        bags = passes.bags(range(len(images)), "classifying")
        X = unit_rows(self.vocabulary_.transform(bags))
        # Unlike BLAS, einsum rounds a row alike whatever the rest of the batch.
        scores = np.einsum("mw,cw->mc", X, self.weights_) + self.offsets_
        return softmax(scores / self.temperature_, axis=1)

    def predict(self, images: Iterable[ImageLike]) -> np.ndarray:
        """(n_images,) each image's likeliest class."""
        likeliest = self.predict_proba(images).argmax(axis=1)
        return self.classes_[likeliest]

    def score(
        self, images: Iterable[ImageLike], y: Any, sample_weight: Any = None
    ) -> float:
        """The accuracy of `predict` on the images that `y` labels."""
        return labelled_accuracy(self.predict(images), y, self.classes_, sample_weight)

    def _check_settings(self) -> None:
        if self.vocabulary is None:
            check_integer("n_words", self.n_words, most=10**6)
        check_integer("max_descriptors", self.max_descriptors)
        for name, method in ("features", "extract"), ("vocabulary", "transform"):
            value = getattr(self, name)
            if value is not None and not hasattr(value, method):
                raise ValueError(f"{name} must have a method `{method}`, got {value!r}")
        if isinstance(self.vocabulary, SpatialPyramid):  # it would take bags for images
            raise ValueError(
                "vocabulary must take bags, and a SpatialPyramid takes images: pass "
                "its `vocabulary`, or put it in a Pipeline before a LinearSVC"
            )
        if self.features is None and self._has_fitted_vocabulary():
            raise ValueError(
                "a fitted vocabulary needs the features that it learnt from: pass "
                "them too, as in features=DenseSIFT()"
            )

    def _has_fitted_vocabulary(self) -> bool:
        if self.vocabulary is None:
            return False
        try:
            require_fit(self.vocabulary)  # which asks every step of a Pipeline
        except NotFittedError:
            return False
        return True

    def _choose_features(self, images: list[ImageLike], numbers: list[int]) -> Any:
        """A copy of `features`, or the SIFT that suits the images of `numbers`."""
        if self.features is not None:
            return deepcopy(self.features)
        if _all_have_color(images, numbers, self.verbose):
            return DenseSIFT(color="opponent", color_weight=0.5)
        return DenseSIFT()

    def _fit_vocabulary(
        self,
        passes: TwoPasses,
        numbers: list[int],
        labels: np.ndarray,
        rng: np.random.Generator,
    ) -> Any:
        """A copy of `vocabulary`, fitted to a sample of the images of `numbers`."""
        if self._has_fitted_vocabulary():
            return deepcopy(self.vocabulary)
        bags = passes.sample(numbers, self.max_descriptors, rng)
        seed = int(rng.integers(2**31))
        if self.vocabulary is None:
            n_descriptors, n_features = sum(map(len, bags)), bags[0].shape[1]
            vocabulary = LatentMixtureVocabulary(
                min(self.n_words, n_descriptors),
                n_sweeps=10,
                n_components=48 if n_features <= 128 else 96,  # grey SIFT has 128
                random_state=seed,
                verbose=self.verbose,
            )
            return vocabulary.fit(bags, labels).set_params(verbose=False)
        vocabulary = clone(self.vocabulary)
        for name, value in vocabulary.get_params().items():  # a Pipeline's steps too
            if name.endswith("random_state") and value is None:
                vocabulary.set_params(**{name: seed})
        vocabulary.fit(bags, labels)
        return vocabulary


def _read_labels(y: Any, n_images: int) -> tuple[np.ndarray, np.ndarray]:
    """Two or more sorted classes, and each image's class number or UNLABELLED."""
    if n_images == 0:
        raise ValueError("images is empty: two classes need an image each")
    classes, codes = encode_labels(y, np.ones(n_images, int))
    if len(classes) < 2:
        found = f"only {classes.tolist()[0]!r}" if len(classes) else "none"
        raise ValueError(
            f"ImageClassifier needs an image of each of two classes or more, but y has "
            f"{found}. For lmvlib.datasets.load_folder, give each class a subfolder"
        )
    return classes, codes


def _random_ranks(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Number the images of each class from 0, in a random order."""
    ranks = np.empty(len(y), int)
    for c, size in enumerate(np.bincount(y)):
        ranks[y == c] = rng.permutation(size)
    return ranks


def _in_turn(ranks: np.ndarray, allowed: np.ndarray, n: int) -> np.ndarray:
    """The positions of at most `n` `allowed` images, taken from each class in turn."""
    order = np.argsort(ranks, kind="stable")
    return np.sort(order[allowed[order]][:n])


def _all_have_color(
    images: list[ImageLike], numbers: Sequence[int], verbose: bool
) -> bool:
    """Whether no image of `numbers` is grey, even in a file with three channels."""

    def has_color(image: np.ndarray) -> bool:
        red, green, blue = image.transpose(2, 0, 1)
        return bool(np.any(red != green) or np.any(green != blue))

    hide = not verbose
    with tqdm(total=len(numbers), desc="reading", leave=False, disable=hide) as bar:
        for rows in blocks(len(numbers), 16):
            batch = [images[m] for m in numbers[rows]]
            if not all(map_images(has_color, batch, numbers=numbers[rows], color=True)):
                return False
            bar.update(len(batch))
    return True
