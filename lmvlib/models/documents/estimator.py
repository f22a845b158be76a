"""Larlus and Jurie's multi-document model, on words and their places: section 4.

Training learns phi, the words of the figure and of the ground. A new image then
gets a chain of its own, in which that phi is the prior, and which tells each patch's
probability of being figure. The chain is in `sampler.py`.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import (
    check_choice,
    check_integer,
    check_positive,
    check_prior,
)
from lmvlib._support.limits import check_size
from lmvlib._support.missing import is_missing, refuse_signs
from lmvlib._support.saved import COUNTS, SHARES, Array
from lmvlib._support.threads import thread_map
from lmvlib.models.chain.running import GibbsEstimator, Start
from lmvlib.models.documents.sampler import (
    FIGURE,
    GROUND,
    DocumentSampler,
    count_topics,
)
from lmvlib.models.documents.squares import check_squares, cover
from lmvlib.models.labels import UNLABELLED, as_objects
from lmvlib.models.restarts import MOST_STEPS

METHODS = ("multi-document", "single-document", "patch")


class Words(NamedTuple):
    """One image as (n,) words, their (n, 3) frames, and its (height, width)."""

    w: np.ndarray
    frames: np.ndarray
    shape: tuple[int, ...]


class MultiDocumentModel(GibbsEstimator):
    """Tell figure from ground in images whose patches already have words.

    An image is a `Words`, or any triple of (n,) words, their (n, 3) frames of x, y
    and size, and the image's (height, width). `Segmenter` starts from pixels instead.

    The limits are 1,000,000 words, as many sweeps, an `overlap` of 20 and a `pull` of
    1e12. `alpha`, `beta` and `prior_strength` lie between 1e-12 and 1e12.

    Parameters
    ----------
    n_words
        W. None is one more than the largest word in training.
    method
        "multi-document", or a baseline for new images: "single-document" or
        "patch". It may be changed after `fit`, as may all but `n_words`.
    document_sizes, overlap
        Sides of the square documents, in an image with the area of 200 x 200.
        Neighbours are a side / overlap apart.
    alpha, beta
        Symmetric Dirichlet priors on theta, and on phi in training.
    pull
        Our addition: a new image's documents each start with this many patches,
        shared between the topics as in training. 0 is the paper's model. Try 8.
    prior_strength
        Each trained topic counts for this many times a new image's patches.
        None keeps phi fixed.
    n_sweeps
        Passes over the patches, in `fit` and again for each new image.
    verbose
        Show a progress bar.

    Attributes
    ----------
    classes_ : False and True, the values of `predict`: ground, then figure
    word_counts_ : (W, 2) training patches by word and topic: ground, then figure
    phi_ : (2, W) word distribution of each topic
    log_probability_ : (n_sweeps,) log p(w, z, d), or empty if every topic was given
    """

    _saved_arrays = GibbsEstimator._saved_arrays | {
        "phi_": Array("2W", SHARES),
        "word_counts_": Array("W2", COUNTS),
    }

    def __init__(
        self,
        n_words: int | None = None,
        *,
        method: str = "multi-document",
        document_sizes: tuple[float, ...] = (22, 44, 88),
        overlap: int = 2,
        alpha: float = 0.5,
        beta: float = 1.0,
        pull: float = 0.0,
        prior_strength: float | None = 10.0,
        n_sweeps: int = 30,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.method = method
        self.document_sizes = document_sizes
        self.overlap = overlap
        self.alpha = alpha
        self.beta = beta
        self.pull = pull
        self.prior_strength = prior_strength
        self.n_sweeps = n_sweeps
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, images: Iterable[Any], y: Iterable[Any]) -> Self:
        """Learn phi. Unknown topics are sampled in all the images together.

        `y` gives each image an (n,) array of its patches' topics, or one topic for
        them all: 1 for figure, 0 for ground, and -1 or None for unknown. Some patch
        must be known as figure or as ground, or the two could not be told apart.
        A `y` of nothing but -1 and 1 is refused: they may be meant as two topics.
        """
        return self._fit(images, y)

    @property
    def classes_(self) -> np.ndarray:
        """False and True. `predict_proba` gives the probability of the second."""
        check_is_fitted(self, "phi_")
        return np.array([False, True])

    def predict_proba(self, images: Iterable[Any]) -> list[np.ndarray]:
        """For each image, (n,) probabilities that its patches are figure."""
        check_is_fitted(self, "phi_")
        images = _check_images(images, self.phi_.shape[1])
        return thread_map(self.patch_proba, images, self.verbose)

    def predict(self, images: Iterable[Any]) -> list[np.ndarray]:
        """For each image, (n,) booleans: whether figure is a patch's likelier topic."""
        return [p > 0.5 for p in self.predict_proba(images)]

    def score(self, images: Iterable[Any], y: Any = None) -> float:
        """The accuracy of `predict`, over the patches whose topic `y` gives."""
        found = self.predict(images)
        topics = _check_topics(y, [len(figure) for figure in found])
        return float(np.mean((np.concatenate(found) == topics)[topics != UNLABELLED]))

    def patch_proba(self, words: Words) -> np.ndarray:
        """`predict_proba` for one image."""
        check_is_fitted(self, "phi_")
        self.check_settings()  # set_params may have changed them since the fit
        if self.method != "patch" and len(words.w):
            return self.sampler(words).run(self.n_sweeps)
        joint = self.phi_ * self._shares()[:, None]  # Bayes' rule, on the word alone
        return (joint[FIGURE] / joint.sum(axis=0))[words.w]

    def sampler(self, words: Words) -> DocumentSampler:
        """The chain for one new image, before its first sweep: section 4.2."""
        check_is_fitted(self, "phi_")
        self.check_settings()
        whole = self.method == "single-document"
        return DocumentSampler(
            words.w,
            np.zeros((len(words.w), 1), int) if whole else self._cover(words),
            self.phi_ * len(words.w) * (self.prior_strength or 1),
            self.alpha + self.pull * self._shares(),
            np.random.default_rng(self.seed_),
            adapt=self.prior_strength is not None,
        )

    def check_settings(self) -> None:
        """Raise ValueError for a bad parameter, before any costly work."""
        check_choice("method", self.method, METHODS)
        check_integer("n_sweeps", self.n_sweeps, most=MOST_STEPS)
        check_prior("alpha", self.alpha)
        check_prior("beta", self.beta)
        check_positive("pull", self.pull, or_zero=True, most=10**12)
        if self.n_words is not None:
            check_integer("n_words", self.n_words, most=10**6)
        if self.prior_strength is not None:
            check_prior("prior_strength", self.prior_strength)
        check_squares(self.document_sizes, self.overlap)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read(self, X: Any, y: Any) -> tuple[Any, ...]:
        self.check_settings()
        images = _check_images(X, self.n_words)
        topics = _check_topics(y, [len(image.w) for image in images])
        w = np.concatenate([image.w for image in images])
        return images, w, topics, self.n_words or int(w.max()) + 1

    def _run(self, data: Any, rng: np.random.Generator) -> None:
        _, w, topics, W = data
        if UNLABELLED in topics:
            return super()._run(data, rng)
        self._keep_counts(count_topics(w, topics, W))  # there is nothing to sample
        self.log_probability_, self.seed_ = np.empty(0), int(rng.integers(2**31))

    def _prepare(self, data: Any, rng: np.random.Generator) -> Start:
        images, w, topics, W = data
        K = len(self.document_sizes) * self.overlap**2
        check_size(n_patches=len(w), document_sizes_x_overlap_squared=K)
        # No two images share a document, so each one's are numbered after the last's.
        documents = thread_map(self._cover, [image for image in images if len(image.w)])
        firsts = np.cumsum([0] + [d.max() + 1 for d in documents])
        every = np.concatenate([d + first for d, first in zip(documents, firsts)])
        prior = np.full((2, W), self.beta)
        return partial(DocumentSampler, w, every, prior, self.alpha, labels=topics)

    def _keep(self, chain: DocumentSampler) -> None:
        self._keep_counts(chain.n_wz.copy())

    def _keep_counts(self, n_wz: np.ndarray) -> None:
        weights = n_wz.T + self.beta
        self.word_counts_ = n_wz
        self.phi_ = weights / weights.sum(axis=1, keepdims=True)

    def _shares(self) -> np.ndarray:
        """(2,) p(z) in training."""
        n_z = self.word_counts_.sum(axis=0) + self.beta
        return n_z / n_z.sum()

    def _cover(self, words: Words) -> np.ndarray:
        """(n, K) the documents that hold each patch."""
        points = words.frames[:, :2] * 200 / np.sqrt(np.prod(words.shape))
        return cover(points, self.document_sizes, self.overlap)


def _check_images(images: Iterable[Any], W: int | None) -> list[Words]:
    checked = []
    for m, image in enumerate(images):
        if not isinstance(image, tuple | list) or len(image) != 3:
            raise ValueError(f"images[{m}] must be a triple: words, frames and shape")
        w, frames, shape = map(np.asarray, image)
        if w.ndim != 1 or frames.shape != (len(w), 3) or not np.isfinite(frames).all():
            raise ValueError(f"images[{m}] must have a finite frame for each word")
        if len(w) and (w.dtype.kind not in "iu" or w.min() < 0):
            raise ValueError(f"images[{m}] must have whole words, from 0 up")
        if W is None and len(w):
            check_integer("n_words", int(w.max()) + 1, most=10**6)
        if W is not None and np.any(w >= W):
            raise ValueError(f"images[{m}] has word {w.max()}, but n_words is {W}")
        if shape.shape != (2,) or not np.all(shape >= 1):
            raise ValueError(f"images[{m}] must have a shape (height, width)")
        checked.append(Words(w.astype(np.int32, copy=False), frames, tuple(shape)))
    return checked


def _check_topics(y: Any, n_patches: list[int]) -> np.ndarray:
    """(N,) every patch's topic, or UNLABELLED."""
    if getattr(y, "shape", ())[1:] == (1,):  # a table of one column
        y = as_objects(y)[:, 0]
    entries = list(y) if np.iterable(y) else []
    if len(entries) != len(n_patches) or not entries:
        raise ValueError(f"y has {len(entries)} entries for {len(n_patches)} images")
    topics, given = [], set()
    for m, (entry, n) in enumerate(zip(entries, n_patches)):
        entry = as_objects(entry)
        values = set(entry.flat)
        known = {value for value in values if not is_missing(value)}
        if entry.shape not in ((), (n,)) or not known <= {UNLABELLED, GROUND, FIGURE}:
            raise ValueError(f"y[{m}] must be 1, 0, -1 or None, or {n} of those")
        if len(known) < len(values):
            missing = np.vectorize(is_missing)(entry)
            entry = np.where(missing, UNLABELLED, entry)
        topics.append(np.broadcast_to(entry.astype(np.int8), n))
        given |= known
    refuse_signs("y", given)
    if all(np.all(t == UNLABELLED) for t in topics):
        raise ValueError("y marks no patch as figure or as ground")
    return np.concatenate(topics)
