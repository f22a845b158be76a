"""Figure and ground in photographs: Larlus and Jurie's sections 3 and 4."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any, NamedTuple, Self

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
from lmvlib.io.images import ImageLike, list_images, numbered_errors
from lmvlib.io.masks import as_mask
from lmvlib.io.regions import Region, list_regions
from lmvlib.models.documents.sampler import FIGURE, GROUND, DocumentSampler
from lmvlib.models.documents.squares import cover
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary

METHODS = ("multi-document", "single-document", "patch")


class Words(NamedTuple):
    """One image as (n,) words, their (n, 3) frames, and its (height, width)."""

    w: np.ndarray
    frames: np.ndarray
    shape: tuple[int, ...]


class Segmenter(BaseEstimator):
    """Find the pixels of one kind of object, from masks, boxes or image labels.

    Parameters
    ----------
    n_words
        W, if `vocabulary` is None.
    vocabulary
        None learns a LatentMixtureVocabulary from the paper's start. A fitted
        vocabulary is used as it is; wrap it in scikit-learn's FrozenEstimator to
        keep it so through `clone`. An unfitted one is copied and fitted.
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
    vocabulary_, features_ : the vocabulary and the features that were used
    word_counts_ : (W, 2) training patches by word and topic: ground, then figure
    phi_ : (2, W) word distribution of each topic
    """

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
        labels alone need images without the object.
        """
        self._check_settings()
        images, rng = list_images(images), make_rng(self.random_state)
        regions = list_regions(len(images), masks, boxes, labels)
        features = deepcopy(self.features) or DenseSIFT(10_000, sizes=(12, 17, 24, 34))
        bags, kept, inside = self._sample(images, regions, features, rng)

        vocabulary = self.vocabulary
        if vocabulary is None:
            vocabulary = LatentMixtureVocabulary(
                self.n_words, init="kmeans", verbose=self.verbose
            )
        if is_fitted(vocabulary):
            vocabulary = deepcopy(vocabulary)
        else:
            vocabulary, seed = clone(vocabulary), int(rng.integers(2**31))
            if vocabulary.random_state is None:
                vocabulary.set_params(random_state=seed)
            # For the words a rough label will do: figure wherever it may be.
            vocabulary.fit(bags, [t[rows] for t, rows in zip(inside, kept)])
        W = vocabulary.transform(bags[:1]).shape[1]

        sure = ("mask",) if self.inside_boxes == "free" else ("mask", "boxes")
        topics = [
            t if region.kind in sure else np.where(t == GROUND, GROUND, UNLABELLED)
            for t, region in zip(inside, regions)
        ]
        words = sum(self._describe(images, features, vocabulary), [])
        self.word_counts_ = self._count_topics(words, np.concatenate(topics), W, rng)
        weights = self.word_counts_.T + self.beta
        self.phi_ = weights / weights.sum(axis=1, keepdims=True)
        self.features_, self.vocabulary_ = features, vocabulary
        self.seed_ = int(rng.integers(2**31))
        return self

    def predict_proba(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """For each image, (height, width) float32 probabilities of figure."""
        return list(self._maps(images))

    def predict(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """For each image, a (height, width) boolean mask of the figure."""
        return [p > self.threshold for p in self._maps(images)]

    def score(self, images: Iterable[ImageLike], masks: Iterable[Any]) -> float:
        """Intersection over union of `predict` and `masks`, over all their pixels."""
        both = either = 0
        for m, (p, mask) in enumerate(zip(self._maps(images), masks, strict=True)):
            with numbered_errors("masks", m):
                found, true = p > self.threshold, as_mask(mask, p.shape)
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
        whole = self.method == "single-document"
        return DocumentSampler(
            words.w,
            np.zeros((len(words.w), 1), int) if whole else self._cover(words),
            self.phi_ * len(words.w) * (self.prior_strength or 1),
            self.alpha + self.pull * self._shares(),
            np.random.default_rng(self.seed_),
            adapt=self.prior_strength is not None,
        )

    def patch_proba(self, words: Words) -> np.ndarray:
        """The second step: (n,) probabilities that the patches are figure."""
        if self.method != "patch":
            return self.sampler(words).run(self.n_sweeps)
        joint = self.phi_ * self._shares()[:, None]
        return (joint[FIGURE] / joint.sum(axis=0))[words.w]

    def pixel_proba(self, words: Words) -> np.ndarray:
        """`patch_proba`, and then the last step: equation 4."""
        p = self.patch_proba(words)
        return pixel_map(words.frames, p, words.shape, self.spread)

    def _check_settings(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("inside_boxes", self.inside_boxes, ("free", "figure"))
        for name in ("n_sweeps", "max_descriptors"):
            check_integer(name, getattr(self, name))
        for name in ("alpha", "beta", "spread", "threshold"):
            check_positive(name, getattr(self, name))
        check_positive("pull", self.pull, or_zero=True)
        if self.threshold >= 1:
            raise ValueError(f"threshold must be below 1, got {self.threshold}")
        if self.prior_strength is not None:
            check_positive("prior_strength", self.prior_strength)
        cover(np.zeros((1, 2)), self.document_sizes, self.overlap)

    def _shares(self) -> np.ndarray:
        """(2,) p(z) in training."""
        n_z = self.word_counts_.sum(axis=0) + self.beta
        return n_z / n_z.sum()

    def _cover(self, words: Words) -> np.ndarray:
        points = words.frames[:, :2] * 200 / np.sqrt(np.prod(words.shape))
        return cover(points, self.document_sizes, self.overlap)

    def _sample(
        self,
        images: list[ImageLike],
        regions: list[Region],
        features: Any,
        rng: np.random.Generator,
    ) -> tuple[list[np.ndarray], ...]:
        """Each image's sampled descriptors, their rows, and all its rough labels."""
        n_kept = -(-self.max_descriptors // len(images))
        found = chain.from_iterable(extract_in_batches(features, images, self.verbose))
        bags, kept, inside = [], [], []
        for (bag, *place), region, own in zip(found, regions, rng.spawn(len(images))):
            kept.append(own.permutation(len(bag))[:n_kept])
            bags.append(bag[kept[-1]])
            inside.append(region.at(*place))
        for topic, need in (
            (FIGURE, "the object: masks and boxes are empty, or labels False"),
            (GROUND, "ground: give a mask or box that leaves some, or a label False"),
        ):
            if not any(topic in t for t in inside):
                raise ValueError(f"no training patch is marked as {need}")
        return bags, kept, inside

    def _count_topics(
        self, words: list[Words], topics: np.ndarray, W: int, rng: np.random.Generator
    ) -> np.ndarray:
        """(W, 2) counts, with the unknown topics sampled in all images together."""
        w = np.concatenate([image.w for image in words])
        if UNLABELLED not in topics:
            return np.bincount(2 * w + topics, minlength=2 * W).reshape(W, 2)
        documents = thread_map(self._cover, words)
        firsts = np.cumsum([0] + [d.max() + 1 for d in documents])
        every = np.concatenate([d + first for d, first in zip(documents, firsts)])
        prior = np.full((2, W), self.beta)
        sampler = DocumentSampler(w, every, prior, self.alpha, rng, labels=topics)
        sampler.run(self.n_sweeps)
        return sampler.n_wz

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
