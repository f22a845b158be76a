"""Figure and ground in photographs: Larlus and Jurie's sections 3 and 4.

    pixels -> patches -> words -> each patch's topic -> each pixel's probability

The four arrows are an extractor, a vocabulary, `MultiDocumentModel` and `pixel_map`.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import (
    check_choice,
    check_integer,
    check_positive,
    is_fitted,
    make_rng,
)
from lmvlib._support.threads import thread_map
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.extractor import extract_in_batches
from lmvlib.features.maps import pixel_map
from lmvlib.features.sampling import sample_images
from lmvlib.io.images import ImageLike, list_images, numbered_errors
from lmvlib.io.masks import mask_classes
from lmvlib.io.regions import Region, list_entries, list_regions
from lmvlib.models.documents.estimator import MultiDocumentModel, Words
from lmvlib.models.documents.sampler import FIGURE, GROUND, DocumentSampler
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary

# The parameters that a Segmenter hands to its model, and the attributes it takes back.
_SETTINGS = (
    *("method", "document_sizes", "overlap", "alpha", "beta"),
    *("pull", "prior_strength", "n_sweeps"),
)
_LEARNT = ("word_counts_", "phi_", "seed_")


class Segmenter(BaseEstimator):
    """Find the pixels of one kind of object, from masks, boxes or image labels.

    Its settings have the limits of `MultiDocumentModel`'s.

    Parameters
    ----------
    n_words
        W, if `vocabulary` is None.
    vocabulary
        None learns a LatentMixtureVocabulary by the paper's method, on 48 principal
        axes. A fitted vocabulary is used as it is; wrap it in scikit-learn's
        FrozenEstimator to keep it so through `clone`. An unfitted one is copied and
        fitted.
    features
        Anything whose `extract(image)` returns descriptors and frames. None is
        DenseSIFT with 10,000 patches of 12, 17, 24 and 34.
    method
        "multi-document", or a baseline: "single-document" or "patch". It may be
        changed after `fit`, as may all but the settings of words and boxes.
    document_sizes, overlap
        Sides of the square documents. Like the patches', they refer to an image
        with the area of 200 x 200. Neighbours are a side / overlap apart.
    alpha, beta
        Symmetric Dirichlet priors on theta, and on phi in training.
    pull
        Our addition: a new image's documents each start with this many patches,
        shared between the topics as in training. 0 is the paper's model. Try 8.
    prior_strength
        Each trained topic counts for this many times a new image's patches.
        None keeps phi fixed.
    inside_boxes
        "free" lets the sampler decide the patches in a box; "figure" does not.
    n_sweeps
        Passes over an image's patches.
    spread
        See `pixel_map`.
    threshold
        `predict` calls a pixel figure above this probability.
    max_descriptors
        The vocabulary learns from a sample of about this many.

    Attributes
    ----------
    classes_ : False and True, the values of `predict`: ground, then figure
    vocabulary_, features_ : the vocabulary and the features that were used
    word_counts_ : (W, 2) training patches by word and topic: ground, then figure
    phi_ : (2, W) word distribution of each topic
    """

    _saved_arrays = MultiDocumentModel._saved_arrays

    def __init__(
        self,
        n_words: int = 500,
        *,
        vocabulary: Any = None,
        features: Any = None,
        method: str = "multi-document",
        document_sizes: tuple[float, ...] = (22, 44, 88),
        overlap: int = 2,
        alpha: float = 0.5,
        beta: float = 1.0,
        pull: float = 0.0,
        prior_strength: float | None = 10.0,
        inside_boxes: str = "free",
        n_sweeps: int = 30,
        spread: float = 0.25,
        threshold: float = 0.5,
        max_descriptors: int = 100_000,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.vocabulary = vocabulary
        self.features = features
        self.method = method
        self.document_sizes = document_sizes
        self.overlap = overlap
        self.alpha = alpha
        self.beta = beta
        self.pull = pull
        self.prior_strength = prior_strength
        self.inside_boxes = inside_boxes
        self.n_sweeps = n_sweeps
        self.spread = spread
        self.threshold = threshold
        self.max_descriptors = max_descriptors
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        images: Iterable[ImageLike],
        masks: Any = None,
        *,
        boxes: Any = None,
        labels: Any = None,
    ) -> Self:
        """Learn the words, then the two topics, from paths or arrays.

        Each of `masks` (see `as_mask`), `boxes` (see `box_mask`) and `labels`
        (whether the object is present) has an entry for each image, which may be
        None. An image's most precise entry is used. The model must see some ground:
        labels alone need images without the object. `boxes` may also be a table of
        four columns, with a row for each image.
        """
        self._check_settings()
        images, rng = list_images(images), make_rng(self.random_state)
        regions = list_regions(len(images), masks, boxes, labels)
        features = deepcopy(self.features) or DenseSIFT(10_000, sizes=(12, 17, 24, 34))
        bags, kept, inside = self._sample(images, regions, features, rng)
        # For the words a rough label will do: figure wherever it may be.
        rough = [t[rows] for t, rows in zip(inside, kept)]
        vocabulary = self._fit_vocabulary(bags, rough, rng)
        W = vocabulary.transform(bags[:1]).shape[1]

        sure = ("mask",) if self.inside_boxes == "free" else ("mask", "boxes")
        topics = [
            t if region.kind in sure else np.where(t == GROUND, GROUND, UNLABELLED)
            for t, region in zip(inside, regions)
        ]
        words = sum(self._describe(images, features, vocabulary), [])
        for m, region in enumerate(regions):
            if region.kind == "mask":  # void patches count for neither topic
                known, (w, frames, shape) = topics[m] != UNLABELLED, words[m]
                words[m] = Words(w[known], frames[known], shape)
                topics[m] = topics[m][known]
        model = self._documents().set_params(n_words=W, random_state=rng)
        model.fit(words, topics)
        self.__dict__.update({name: getattr(model, name) for name in _LEARNT})
        self.features_, self.vocabulary_ = features, vocabulary
        return self

    @property
    def classes_(self) -> np.ndarray:
        """False and True. `predict_proba` gives the probability of the second."""
        return self._documents().classes_

    def predict_proba(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """For each image, (height, width) float32 probabilities of figure."""
        return list(self._maps(images))

    def predict(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """For each image, a (height, width) boolean mask of the figure."""
        return [p > self.threshold for p in self._maps(images)]

    def score(self, images: Iterable[ImageLike], masks: Any = None) -> float:
        """Intersection over union of `predict` and `masks`, over all their pixels.

        Void pixels, and images whose mask is missing, are left out. This stands for a
        classifier's accuracy, which here would reward finding nothing.
        """
        images = list_images(images)
        masks = list_entries("masks", masks, len(images))
        if all(mask is None for mask in masks):
            raise ValueError("score needs a mask for at least one of the images")
        both = either = 0
        for m, (p, mask) in enumerate(zip(self._maps(images), masks)):
            if mask is None:
                continue
            with numbered_errors("masks", m):
                classes = mask_classes(mask, p.shape)
            found, true = (p > self.threshold) & (classes >= 0), classes == FIGURE
            both, either = both + np.sum(found & true), either + np.sum(found | true)
        return float(both / either) if either else 1.0

    def describe(self, images: Iterable[ImageLike]) -> list[Words]:
        """The first step of `predict_proba`: each image's words."""
        check_is_fitted(self, "phi_")
        return sum(self._describe(images, self.features_, self.vocabulary_), [])

    def sampler(self, words: Words) -> DocumentSampler:
        """The chain for one described image, before its first sweep."""
        check_is_fitted(self, "phi_")
        self._check_settings()
        return self._documents().sampler(words)

    def patch_proba(self, words: Words) -> np.ndarray:
        """The second step: (n,) probabilities that the patches are figure."""
        check_is_fitted(self, "phi_")
        self._check_settings()
        return self._documents().patch_proba(words)

    def pixel_proba(self, words: Words) -> np.ndarray:
        """`patch_proba`, and then the last step: equation 4."""
        p = self.patch_proba(words)
        return pixel_map(words.frames, p, words.shape, self.spread)

    def _documents(self) -> MultiDocumentModel:
        """The model under the present settings, with whatever it has learnt.

        It is made for each use, so that `set_params` has its effect after `fit`.
        """
        model = MultiDocumentModel(**{name: getattr(self, name) for name in _SETTINGS})
        model.__dict__.update({k: v for k, v in vars(self).items() if k in _LEARNT})
        return model

    def _check_settings(self) -> None:
        self._documents().check_settings()
        check_choice("inside_boxes", self.inside_boxes, ("free", "figure"))
        if self.vocabulary is None:
            check_integer("n_words", self.n_words, most=10**6)
        check_integer("max_descriptors", self.max_descriptors)
        check_positive("spread", self.spread)
        check_positive("threshold", self.threshold)
        if self.threshold >= 1:
            raise ValueError(f"threshold must be below 1, got {self.threshold}")

    def _sample(
        self,
        images: list[ImageLike],
        regions: list[Region],
        features: Any,
        rng: np.random.Generator,
    ) -> tuple[list[np.ndarray], ...]:
        """Each image's sampled descriptors, their rows, and all its rough labels."""
        n, rngs = self.max_descriptors, rng.spawn(len(images))
        samples = sample_images(features, images, n, rngs, self.verbose)
        bags, kept, inside = [], [], []
        for sample, region in zip(samples, regions):
            bags.append(sample.descriptors)
            kept.append(sample.rows)
            inside.append(region.at(sample.frames, sample.shape))
        for topic, need in (
            (FIGURE, "the object: masks and boxes are empty, or labels False"),
            (GROUND, "ground: give a mask or box that leaves some, or a label False"),
        ):
            if not any(topic in t for t in inside):
                raise ValueError(f"no training patch is marked as {need}")
        return bags, kept, inside

    def _fit_vocabulary(
        self, bags: list[np.ndarray], y: list[np.ndarray], rng: np.random.Generator
    ) -> Any:
        """A fitted copy of `vocabulary`."""
        vocabulary = self.vocabulary
        if vocabulary is None:
            vocabulary = LatentMixtureVocabulary(
                self.n_words,
                init="kmeans",
                n_components=48,
                unlabelled_weight=1.0,
                topic_init="random",
                verbose=self.verbose,
            )
        if is_fitted(vocabulary):
            return deepcopy(vocabulary)
        vocabulary, seed = clone(vocabulary), int(rng.integers(2**31))
        if vocabulary.random_state is None:
            vocabulary.set_params(random_state=seed)
        vocabulary.fit(bags, y)
        return vocabulary

    def _describe(
        self, images: Iterable[ImageLike], features: Any, vocabulary: Any
    ) -> Iterator[list[Words]]:
        for batch in extract_in_batches(features, images, self.verbose):
            bags, frames, shapes = zip(*batch)
            yield list(map(Words, vocabulary.assign(bags), frames, shapes))

    def _maps(self, images: Iterable[ImageLike]) -> Iterator[np.ndarray]:
        check_is_fitted(self, "phi_")
        self._check_settings()
        for words in self._describe(images, self.features_, self.vocabulary_):
            yield from thread_map(self.pixel_proba, words)
