"""The standard visual vocabulary: k-means centres, and counts of the nearest."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import MiniBatchKMeans
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_bags, check_integer, check_words, make_rng
from lmvlib._support.progress import tqdm
from lmvlib._support.saved import POINTS, Array
from lmvlib._support.scale import Scale, measure_scale
from lmvlib._support.threads import one_blas_thread
from lmvlib.models.words.bags import RowPerImageMixin, map_bags, subsample
from lmvlib.models.words.nearest_centers import NearestCenters


@one_blas_thread()
def kmeans(X: np.ndarray, k: int, n_iter: int, verbose: bool = False) -> np.ndarray:
    """(k, D) centres by Lloyd's algorithm, for (n, D) rows in random order.

    The first k rows are the start. Early steps need only a rough direction, so
    they see 32 rows a centre, or a few thousand; the sample then grows to all of X.
    """
    origin = X[:k].mean(axis=0)  # so that float32 keeps the differences
    X = X - origin
    centers = X[:k]
    sizes = np.geomspace(len(X), min(max(32 * k, 4096), len(X)), n_iter)[::-1]
    for step, n in enumerate(tqdm(sizes, disable=not verbose, unit="step")):
        # A new estimator's first batch is one of Lloyd's steps, with empty
        # clusters moved. Unlike KMeans, it sums in the same order on any cores.
        lloyd = MiniBatchKMeans(
            k,
            init=centers,
            n_init=1,
            compute_labels=False,
            reassignment_ratio=1e-9,
            random_state=step,
        )
        centers = lloyd.partial_fit(X[: round(n)]).cluster_centers_
    return centers + origin


class KMeansVocabulary(RowPerImageMixin, BaseEstimator):
    """Turn bags of descriptors into counts of their nearest k-means centres.

    Parameters
    ----------
    n_words
        The number of centres, before any is pruned: at most 1,000,000.
    n_iter
        Steps of Lloyd's algorithm, at most 1,000,000. Ctrl-C waits for the end of a
        step, whose cost is up to `per_word * n_words**2` distances.
    per_word
        The fit sees a random sample of at most this many descriptors a word,
        which bounds its time and memory.
    min_size
        Drop the clusters that hold fewer of the training descriptors than this.
    verbose
        Show a progress bar.

    Attributes
    ----------
    centers_ : (n_kept_words, n_features)
    descriptor_scale_ : the training descriptors' lengths, to refuse another scale
    """

    _saved_arrays = {"centers_": Array("WF", POINTS)}
    _older_files_imply = {"descriptor_scale_": None}

    def __init__(
        self,
        n_words: int = 1000,
        *,
        n_iter: int = 20,
        per_word: int = 500,
        min_size: int = 0,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.n_iter = n_iter
        self.per_word = per_word
        self.min_size = min_size
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, bags: Iterable[Any], y: Any = None) -> Self:
        """Learn the centres from (n_patches, n_features) bags. `y` is ignored."""
        check_integer("n_iter", self.n_iter, most=10**6)
        check_integer("per_word", self.per_word)
        check_integer("min_size", self.min_size, least=0)
        bags = check_bags(bags)
        check_words(self.n_words, bags)
        X = subsample(bags, self.per_word * self.n_words, make_rng(self.random_state))
        centers = kmeans(X, self.n_words, self.n_iter, self.verbose)
        if self.min_size:
            sizes = _count(centers, bags).sum(axis=0)
            if sizes.max() < self.min_size:
                raise ValueError(
                    f"min_size={self.min_size} drops every cluster: the largest "
                    f"holds {sizes.max()} descriptors"
                )
            centers = centers[sizes >= self.min_size]
        self.centers_, self.n_features_in_ = centers, X.shape[1]
        self.descriptor_scale_ = measure_scale(bags)
        return self

    def assign(self, bags: Iterable[Any]) -> list[np.ndarray]:
        """For each bag, the (n_patches,) numbers of its descriptors' words."""
        check_is_fitted(self, "centers_")
        index = NearestCenters(self.centers_)
        return map_bags(
            index.nearest,
            bags,
            self.n_features_in_,
            self.verbose,
            self.descriptor_scale_,
        )

    def transform(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, n_kept_words) counts. `bags` may be a generator."""
        check_is_fitted(self, "centers_")
        return _count(self.centers_, bags, self.verbose, self.descriptor_scale_)

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return len(self.centers_)


def _count(
    centers: np.ndarray,
    bags: Iterable[Any],
    verbose: bool = False,
    scale: Scale | None = None,
) -> np.ndarray:
    (W, D), index = centers.shape, NearestCenters(centers)
    rows = map_bags(
        lambda X: np.bincount(index.nearest(X), minlength=W), bags, D, verbose, scale
    )
    return np.array(rows, np.int64).reshape(-1, W)
