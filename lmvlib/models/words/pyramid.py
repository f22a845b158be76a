"""The spatial pyramid of Lazebnik, Schmid and Ponce (2006): words, cell by cell.

Level l cuts an image into 2^l by 2^l cells. Cells are numbered level by level, and
within a level row by row, from the top left.
"""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_integer, is_fitted, make_rng
from lmvlib._support.limits import check_size
from lmvlib.features.extractor import extract_in_batches
from lmvlib.features.sampling import sample_bags
from lmvlib.models.words.bags import RowPerImageMixin


def pyramid_cells(
    frames: np.ndarray, shape: tuple[int, ...], n_levels: int
) -> np.ndarray:
    """The (n_levels, n) cells that hold the centres of (n, 3) frames."""
    sides = 2 ** np.arange(n_levels)[:, None]
    column = (frames[:, 0] * sides / shape[1]).clip(0, sides - 1).astype(int)
    row = (frames[:, 1] * sides / shape[0]).clip(0, sides - 1).astype(int)
    return (sides**2 - 1) // 3 + row * sides + column


def cell_weights(n_levels: int) -> np.ndarray:
    """Each cell's weight: 1/2 at the finest level, halving, but level 0 as level 1."""
    levels = np.arange(n_levels)
    return np.repeat(2.0 ** (levels.clip(1) - n_levels), 4**levels)


def pyramid_counts(
    words: np.ndarray,
    frames: np.ndarray,
    shape: tuple[int, ...],
    n_words: int,
    n_levels: int,
) -> np.ndarray:
    """One image's (n_cells * n_words,) weighted shares of its patches, which sum to 1.

    `words` is (n,), `frames` is (n, 3) and `shape` is (height, width).
    """
    cells, weights = pyramid_cells(frames, shape, n_levels), cell_weights(n_levels)
    places = (cells * n_words + words).ravel()
    counts = np.bincount(places, minlength=len(weights) * n_words)
    return (weights.repeat(n_words) * counts / len(words)).astype(np.float32)


class SpatialPyramid(RowPerImageMixin, BaseEstimator):
    """Turn images into counts of words in ever finer cells.

    It takes images, since bags carry no positions, and holds the descriptors of
    only a few at a time. Its rows are dense: with 1,000 words and three levels, 84 kB
    an image. They describe whole images, so it is no vocabulary for `Segmenter`.

    Parameters
    ----------
    features
        Anything whose `extract(image)` returns descriptors and frames.
    vocabulary
        A fitted one is used as it is; wrap it in scikit-learn's FrozenEstimator to
        keep it so through `clone`. An unfitted one is copied and fitted. One
        without `assign`, such as FisherVectors, encodes each cell as a bag.
    n_levels
        From 1, the plain bag, to 8. Three levels have 1 + 4 + 16 cells.
    max_descriptors
        The vocabulary learns from a sample of about this many.
    random_state
        Seeds the sample, and a vocabulary that has no seed of its own.
    verbose
        Show a progress bar.

    Attributes
    ----------
    vocabulary_, features_ : the vocabulary and the features that were used
    """

    def __init__(
        self,
        features: Any,
        vocabulary: Any,
        n_levels: int = 3,
        *,
        max_descriptors: int = 200_000,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.vocabulary = vocabulary
        self.n_levels = n_levels
        self.max_descriptors = max_descriptors
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, images: Iterable[Any], y: Any = None) -> Self:
        """Learn the vocabulary from paths or arrays. `y` has a label for each."""
        self._check_settings()
        features, rng = deepcopy(self.features), make_rng(self.random_state)
        if is_fitted(self.vocabulary):
            vocabulary = deepcopy(self.vocabulary)
        else:
            vocabulary, seed = clone(self.vocabulary), int(rng.integers(2**31))
            if getattr(vocabulary, "random_state", 0) is None:
                vocabulary.set_params(random_state=seed)
            n = self.max_descriptors
            vocabulary.fit(sample_bags(features, images, n, rng, self.verbose), y)
        self.features_, self.vocabulary_ = features, vocabulary
        return self

    def transform(self, images: Iterable[Any]) -> np.ndarray:
        """(n_images, n_cells * W) float32, where W is the vocabulary's length.

        A row of counts sums to 1, and the sum of two rows' minima is the pyramid
        match kernel. With Fisher vectors, the dot product of two rows weights the
        levels likewise, and averages over each level's cells.
        """
        check_is_fitted(self, "vocabulary_")
        self._check_settings()
        rows: list[np.ndarray] = []
        for batch in extract_in_batches(self.features_, images, self.verbose):
            bags, frames, shapes = zip(*batch)
            W = self.vocabulary_.transform([bags[0][:1]]).shape[1]
            check_size(n_cells=len(cell_weights(self.n_levels)), n_words=W)
            if hasattr(self.vocabulary_, "assign"):
                found = zip(self.vocabulary_.assign(bags), frames, shapes)
                rows += [pyramid_counts(*one, W, self.n_levels) for one in found]
            else:
                rows += map(self._encode_cells, bags, frames, shapes)
        return np.array(rows) if rows else np.empty((0, self._n_features_out), "f4")

    def _encode_cells(
        self, bag: np.ndarray, frames: np.ndarray, shape: tuple[int, ...]
    ) -> np.ndarray:
        cells = pyramid_cells(frames, shape, self.n_levels)
        levels = np.repeat(range(self.n_levels), 4 ** np.arange(self.n_levels))
        parts = (bag[cells[level] == cell] for cell, level in enumerate(levels))
        scales = np.sqrt(cell_weights(self.n_levels) / 4**levels)[:, None]
        return (scales * self.vocabulary_.transform(parts)).astype(np.float32).ravel()

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        W = len(self.vocabulary_.get_feature_names_out())
        return len(cell_weights(self.n_levels)) * W

    def _check_settings(self) -> None:
        for name, method in ("features", "extract"), ("vocabulary", "transform"):
            if not hasattr(value := getattr(self, name), method):
                raise ValueError(f"{name} must have a method `{method}`, got {value!r}")
        check_integer("max_descriptors", self.max_descriptors)
        check_integer("n_levels", self.n_levels, most=8)
