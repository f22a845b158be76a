"""Figure and ground in photographs: Larlus and Jurie's sections 3 and 4.

    pixels -> patches -> words -> each patch's topic -> each pixel's probability

The four arrows are an extractor, a vocabulary, `MultiDocumentModel` and `pixel_map`.
By default a `Refinement` of our own then sharpens the map.
"""

import warnings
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
from lmvlib._support.saved import FINITE, POSITIVE, Array
from lmvlib._support.threads import blocks, thread_map
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.extractor import extract_in_batches
from lmvlib.features.maps import pixel_map
from lmvlib.features.sampling import sample_images
from lmvlib.io.images import (
    ImageLike,
    as_image,
    list_images,
    map_images,
    numbered_errors,
)
from lmvlib.io.masks import mask_classes
from lmvlib.io.regions import Region, list_entries, list_regions
from lmvlib.models.documents.estimator import MultiDocumentModel, Words
from lmvlib.models.documents.held_out import held_out_models
from lmvlib.models.documents.refinement import (
    Example,
    Refinement,
    color_bins,
    color_cue,
    fit_refinement,
    make_example,
)
from lmvlib.models.documents.sampler import FIGURE, GROUND, DocumentSampler
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary

# The parameters that a Segmenter hands to its model, and the attributes it takes back.
_SETTINGS = (
    *("method", "document_sizes", "overlap", "alpha", "beta"),
    *("pull", "prior_strength", "n_sweeps"),
)
_LEARNT = ("word_counts_", "phi_", "seed_")
# What a fit with `refine` adds. Without it they are None.
_REFINED = ("place_", "weights_", "agreement_", "threshold_", "refined_for_")


class Segmenter(BaseEstimator):
    """Find the pixels of one kind of object, from masks, boxes or image labels.

    The paper's plain map is `Segmenter(refine=False)`.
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
        changed after `fit`, as may all but the settings of words and boxes. Such a
        change alters the map, so until the next `fit` the map is not refined.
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
    refine
        Our addition: join the map with the image's own colours and the object's
        usual place, into calibrated probabilities. It is fitted on held-out maps of
        the training images that have a mask or boxes, so it needs some. Other
        images with the object then teach only the words.
    threshold
        `predict` calls a pixel figure above this probability. None is `threshold_`
        for a refined map, and 0.5 for a plain one.
    max_descriptors
        The vocabulary learns from a sample of about this many.

    Attributes
    ----------
    classes_ : False and True, the values of `predict`: ground, then figure
    vocabulary_, features_ : the vocabulary and the features that were used
    word_counts_ : (W, 2) training patches by word and topic: ground, then figure
    phi_ : (2, W) word distribution of each topic
    place_ : (64, 64) log odds ratio of figure at each place in the frame
    weights_ : (2, 4) of map, colour, place and a constant; row 1 omits the place
    agreement_ : a map that correlates less with `place_` moves towards row 1
    threshold_ : the cut with the best intersection over union on held-out maps
    refined_for_ : the map's settings at `fit`. Without `refine` these five are None
    """

    _saved_arrays = MultiDocumentModel._saved_arrays | {
        "place_": Array("GG", FINITE, may_be_none=True),
        "weights_": Array("24", FINITE, may_be_none=True),
        "agreement_": Array("", FINITE, may_be_none=True),
        "threshold_": Array("", POSITIVE, may_be_none=True),
    }
    _older_files_imply = {"refine": False} | dict.fromkeys(_REFINED)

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
        refine: bool = True,
        threshold: float | None = None,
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
        self.refine = refine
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
        """Learn the words, the two topics and the refinement, from paths or arrays.

        Each of `masks` (see `as_mask`), `boxes` (see `box_mask`) and `labels`
        (whether the object is present) has an entry for each image, which may be
        None. An image's most precise entry is used. `boxes` may also be a table of
        four columns, with a row for each image. Labels alone need `refine=False`,
        and images without the object, since the model must see some ground.
        """
        self._check_settings()
        images, rng = list_images(images), make_rng(self.random_state)
        regions = list_regions(len(images), masks, boxes, labels)
        features = deepcopy(self.features) or DenseSIFT(10_000, sizes=(12, 17, 24, 34))
        bags, kept, inside = self._sample(images, regions, features, rng)
        outlined = [r.number for r in regions if r.kind in ("mask", "boxes")]
        if self.refine and not any(FIGURE in inside[m] for m in outlined):
            raise ValueError(
                "no mask or box shows the object, and labels alone cannot tell it from "
                "its usual surroundings, such as a car from the road. Give boxes or "
                "masks for some images, or set refine=False for the paper's plain map"
            )
        # For the words a rough label will do: figure wherever it may be.
        rough = [t[rows] for t, rows in zip(inside, kept)]
        vocabulary = self._fit_vocabulary(bags, rough, rng)
        W = vocabulary.transform(bags[:1]).shape[1]

        sure = ("mask",) if self.inside_boxes == "free" else ("mask", "boxes")
        topics = [
            t if region.kind in sure else np.where(t == GROUND, GROUND, UNLABELLED)
            for t, region in zip(inside, regions)
        ]
        described = sum(self._describe(images, features, vocabulary), [])
        words = list(described)
        for m, region in enumerate(regions):
            # Void patches count for neither topic. Nor, with `refine`, do images with
            # no outline: free to go anywhere, they draw the figure to its surroundings.
            if region.kind == "mask" or (self.refine and region.kind != "boxes"):
                known, (w, frames, shape) = topics[m] != UNLABELLED, words[m]
                words[m] = Words(w[known], frames[known], shape)
                topics[m] = topics[m][known]
        model = self._documents().set_params(n_words=W, random_state=rng)
        model.fit(words, topics)

        refined = dict.fromkeys(_REFINED)
        if self.refine:
            examples = []
            for fold, other in held_out_models(model, words, topics, outlined):
                held_out = [(images[m], described[m], regions[m]) for m in fold]
                examples += self._examples(other, held_out)
            refinement, threshold = fit_refinement(examples)
            values = *refinement, threshold, self._map_settings()
            refined = dict(zip(_REFINED, values))
        vars(self).update({name: getattr(model, name) for name in _LEARNT} | refined)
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
        return [p > self._threshold() for p in self._maps(images)]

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
            found, true = (p > self._threshold()) & (classes >= 0), classes == FIGURE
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
        """`patch_proba`, and then equation 4: the paper's plain map."""
        p = self.patch_proba(words)
        return pixel_map(words.frames, p, words.shape, self.spread)

    def refine_proba(self, image: ImageLike, p: np.ndarray) -> np.ndarray:
        """The last step, which is ours: sharpen `p`, the image's `pixel_proba`."""
        check_is_fitted(self, "phi_")
        if self.place_ is None:
            raise ValueError("this Segmenter was fitted with refine=False")
        bins, p = color_bins(as_image(image, color=True)), np.asarray(p, np.float32)
        if p.shape != bins.shape:
            raise ValueError(f"p has shape {p.shape}, but the image has {bins.shape}")
        return self._refined(bins, p)

    def _refined(self, bins: np.ndarray, p: np.ndarray) -> np.ndarray:
        refinement = Refinement(self.place_, self.weights_, self.agreement_)
        return refinement.apply(p, color_cue(bins, p))

    def _map_settings(self) -> dict[str, Any]:
        """The settings that decide the plain map, as plain numbers and text."""
        names = *_SETTINGS, "spread"
        return {name: np.asarray(getattr(self, name)).tolist() for name in names}

    def _refines(self) -> bool:
        """Whether a refinement is wanted, and was fitted to today's kind of map."""
        return self.refine and self.refined_for_ == self._map_settings()

    def _threshold(self) -> float:
        if self.threshold is not None:
            return self.threshold
        return self.threshold_ if self._refines() else 0.5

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
        check_choice("refine", self.refine, (True, False))
        if self.threshold is not None:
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

    def _examples(
        self, model: MultiDocumentModel, held_out: list[tuple[ImageLike, Words, Region]]
    ) -> Iterator[Example]:
        """What the refinement learns from, for images that `model` has not seen."""

        def example(item: tuple[np.ndarray, Words, Region]) -> Example:
            bins, words, region = item
            p = model.patch_proba(words)
            p = pixel_map(words.frames, p, words.shape, self.spread)
            return make_example(p, bins, region.pixels(p.shape), region.kind == "boxes")

        for rows in blocks(len(held_out), 16):
            images, words, regions = zip(*held_out[rows])
            bins = map_images(color_bins, images, color=True)
            yield from thread_map(example, zip(bins, words, regions))

    def _describe(
        self, images: Iterable[ImageLike], features: Any, vocabulary: Any
    ) -> Iterator[list[Words]]:
        for batch in extract_in_batches(features, images, self.verbose):
            bags, frames, shapes = zip(*batch)
            yield list(map(Words, vocabulary.assign(bags), frames, shapes))

    def _maps(self, images: Iterable[ImageLike]) -> Iterator[np.ndarray]:
        check_is_fitted(self, "phi_")
        self._check_settings()
        if self.refine and not self._refines():
            warnings.warn(
                "The settings have changed since fit, so these are plain maps. Fit "
                "again to refine them, or set refine=False.",
                stacklevel=3,
            )
        images, done = list_images(images), 0
        for words in self._describe(images, self.features_, self.vocabulary_):
            maps = thread_map(self.pixel_proba, words)
            if self._refines():
                batch = images[done : done + len(words)]
                bins = map_images(color_bins, batch, color=True)
                maps = thread_map(lambda pair: self._refined(*pair), zip(bins, maps))
            yield from maps
            done += len(words)
