"""The improved Fisher vector of Perronnin, Sánchez and Mensink (2010).

A count says how many patches a word has. This says how they differ from the word:
it is the gradient of the bag's log likelihood under a mixture of Gaussians.
"""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_bags, check_integer, check_words, make_rng
from lmvlib._support.limits import check_size
from lmvlib._support.saved import AXES, POINTS, POSITIVE, SHARES, Array
from lmvlib._support.scale import measure_scale
from lmvlib._support.threads import blocks, one_blas_thread
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.words.bags import RowPerImageMixin, map_bags, subsample
from lmvlib.models.words.kmeans import kmeans

# Of the descriptors' mean variance, added to every word's. Flat patches are all
# alike, and their word would otherwise shrink to a point.
_FLOOR = 1e-3


def fisher_gradients(
    X: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """(2, W, D) whitened gradients for (n, D) rows: by the means, then the deviations.

    `weights` is (W,), and `means` and `variances` are (W, D).
    """
    origin = weights @ means  # so that the sums of squares keep the differences
    mu, (W, D) = means - origin, means.shape
    # log(weight * density) is linear in (x, x^2), and the gradients need their sums.
    slopes = np.hstack([mu / variances, -0.5 / variances])
    offsets = np.log(weights) - 0.5 * (mu**2 / variances + np.log(variances)).sum(1)
    s0, sums = np.zeros((W, 1)), np.zeros((W, 2 * D))
    for rows in blocks(len(X), 1024):
        x = X[rows] - origin
        powers = np.hstack([x, x**2])
        log_p = powers @ slopes.T + offsets
        log_p -= log_p.max(axis=1, keepdims=True)
        gamma = np.exp(log_p.clip(-200))  # smaller numbers only slow the processor
        gamma /= gamma.sum(axis=1, keepdims=True)
        s0 += gamma.sum(axis=0)[:, None]
        sums += gamma.T @ powers
    s1, s2 = sums[:, :D], sums[:, D:]
    by_mean = (s1 - mu * s0) / np.sqrt(variances)
    by_deviation = ((s2 - 2 * mu * s1 + mu**2 * s0) / variances - s0) / np.sqrt(2)
    return (
        np.array([by_mean, by_deviation]) / np.sqrt(weights)[:, None] / max(len(X), 1)
    )


class FisherVectors(RowPerImageMixin, BaseEstimator):
    """Turn bags of descriptors into improved Fisher vectors, for a linear classifier.

    It gives no word to a patch, so it is no vocabulary for `Segmenter`.

    Parameters
    ----------
    n_words
        W, the number of Gaussians, at most 1,000,000. Their covariances are diagonal.
    n_components
        D: longer descriptors are projected on their first D principal axes, which
        suits diagonal covariances. None keeps them as they are.
    n_iter
        At most this many steps of EM, from k-means. The limit is 1,000,000.
    per_word
        EM sees a random sample of at most this many descriptors a word, which
        bounds its time and memory.
    verbose
        Show a progress bar in `transform`.

    Attributes
    ----------
    weights_ : (W,) the mixture's weights
    means_, variances_ : (W, D)
    center_, components_ : (n_features,) and (D, n_features), or None. The Gaussians
        describe (bag - center_) @ components_.T
    descriptor_scale_ : the training descriptors' lengths, to refuse another scale
    """

    _saved_arrays = {
        "center_": Array("F", POINTS, may_be_none=True),
        "components_": Array("DF", AXES, may_be_none=True),
        "weights_": Array("W", SHARES),
        "means_": Array("WD", POINTS),
        "variances_": Array("WD", POSITIVE),
    }
    _older_files_imply = {"descriptor_scale_": None}

    def __init__(
        self,
        n_words: int = 64,
        *,
        n_components: int | None = 64,
        n_iter: int = 20,
        per_word: int = 500,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.n_components = n_components
        self.n_iter = n_iter
        self.per_word = per_word
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, bags: Iterable[Any], y: Any = None) -> Self:
        """Learn the mixture from (n_patches, n_features) bags. `y` is ignored."""
        check_integer("n_iter", self.n_iter, most=10**6)
        check_integer("per_word", self.per_word, least=2)
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
        bags, rng = check_bags(bags), make_rng(self.random_state)
        check_words(self.n_words, bags)
        W, F = self.n_words, bags[0].shape[1]
        n = min(self.per_word * W, sum(map(len, bags)))
        check_size(n_words=W, n_descriptors=n)
        if (self.n_components or F) < F:
            check_size(n_features_squared=F**2)
        with one_blas_thread():
            center, components = principal_axes(bags, self.n_components, rng)
            X = project(subsample(bags, n, rng), center, components)
            self.weights_, self.means_, self.variances_ = _mixture(X, W, self.n_iter)
        self.center_, self.components_, self.n_features_in_ = center, components, F
        self.descriptor_scale_ = measure_scale(bags)
        return self

    def transform(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, 2 W D) float32 vectors of length 1, or zeros for an empty bag.

        A row is `fisher_gradients`, flattened, after a signed square root. `bags`
        may be a generator.
        """
        check_is_fitted(self, "means_")

        def encode(bag: np.ndarray) -> np.ndarray:
            X = project(bag, self.center_, self.components_)
            g = fisher_gradients(X, self.weights_, self.means_, self.variances_).ravel()
            g = np.sign(g) * np.sqrt(np.abs(g))
            return (g / (np.linalg.norm(g) or 1)).astype(np.float32)

        with one_blas_thread():
            rows = map_bags(
                encode, bags, self.n_features_in_, self.verbose, self.descriptor_scale_
            )
        return np.array(rows, np.float32).reshape(-1, self._n_features_out)

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return 2 * self.means_.size


def _mixture(X: np.ndarray, W: int, n_iter: int) -> tuple[np.ndarray, ...]:
    """Weights, means and variances by EM, for (n, D) rows in random order."""
    origin = X.mean(axis=0, dtype=float)
    X = X - origin
    if not (variance := np.mean(X**2)) > 0:
        raise ValueError("the descriptors in bags are all the same: nothing to learn")
    mixture = GaussianMixture(
        W,
        covariance_type="diag",
        reg_covar=_FLOOR * variance,
        max_iter=n_iter,
        weights_init=np.full(W, 1 / W),
        means_init=kmeans(X.astype(np.float32), W, n_iter=10),
        precisions_init=np.full((W, X.shape[1]), 1 / variance),
    )
    with warnings.catch_warnings():  # stopping early is the plan
        warnings.simplefilter("ignore", ConvergenceWarning)
        mixture.fit(X)
    return mixture.weights_, mixture.means_ + origin, mixture.covariances_
