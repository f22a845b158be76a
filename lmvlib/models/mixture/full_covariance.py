"""The Normal-Wishart prior on a word's mean and covariance, and its posterior.

A word with n descriptors, of mean xbar and scatter S about it, has a posterior of
the prior's form, with

    kappa' = kappa + n
    nu'    = nu + n
    mean'  = mean + (n / kappa') (xbar - mean)
    psi'   = psi + S + (kappa n / kappa') (xbar - mean) (xbar - mean)^T
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import multigammaln

from lmvlib._support.checks import check_positive, check_prior
from lmvlib._support.simd import LANES, prefetch
from lmvlib._support.threads import blocks, thread_map
from lmvlib.models.mixture.gaussians import Gaussians, group_by_word

_BLOCK = 64  # words to a task


@dataclass(frozen=True, eq=False)
class NormalWishart:
    """Sigma^-1 ~ Wishart(nu, psi^-1), and then mu ~ N(mean, Sigma / kappa).

    `mean` is (D,) and `psi` is (D, D). The prior mean of Sigma is
    psi / (nu - D - 1), so `nu` must exceed D + 1. That excess and `kappa` are at
    most 1e15.
    """

    mean: np.ndarray
    kappa: float
    nu: float
    psi: np.ndarray

    def __post_init__(self) -> None:
        D, psi = np.size(self.mean), np.asarray(self.psi)
        if np.shape(self.mean) != (D,) or psi.shape != (D, D):
            raise ValueError("mean and psi must have shapes (D,) and (D, D)")
        if not (np.isfinite(self.mean).all() and np.isfinite(psi).all()):
            raise ValueError("mean and psi must be finite")
        if not np.allclose(psi, psi.T) or np.linalg.eigvalsh(psi)[0] <= 0:
            raise ValueError("psi must be symmetric and positive definite")
        check_positive("kappa", self.kappa, most=10**15)
        check_positive("nu - D - 1", self.nu - D - 1, most=10**15)


def pooled_prior(X: np.ndarray, w: np.ndarray, strength: float) -> NormalWishart:
    """A prior centred on the covariance of (N, D) descriptors within their words `w`.

    It counts for `strength` observations, and spreads the means as widely as X.
    """
    check_prior("prior_strength", strength)
    N, D = X.shape
    n, means, scatter = moments(X, w, int(w.max()) + 1)
    mean = n @ means / N
    pooled = scatter.sum(axis=0) / N
    variance = np.trace(pooled) + n @ ((means - mean) ** 2).sum(axis=1) / N
    variance = variance if variance > 1e-30 else 1.0  # identical descriptors
    pooled += 1e-6 * variance / D * np.eye(D)  # keeps a flat direction invertible
    kappa = np.trace(pooled) / variance
    return NormalWishart(mean, kappa, D + 1 + strength, strength * pooled)


def moments(X: np.ndarray, w: np.ndarray, W: int) -> tuple[np.ndarray, ...]:
    """Each word's count (W,), mean (W, D) and scatter about that mean (W, D, D)."""
    if X.ndim != 2 or w.shape != (len(X),) or np.any((w < 0) | (w >= W)):
        raise ValueError(f"w must give a word below {W} for each row of X")
    D = X.shape[1]
    pairs, starts = group_by_word(np.ascontiguousarray(w[:, None], np.int32), W)
    means, scatter = np.zeros((W, D)), np.zeros((W, D, D))
    thread_map(
        lambda b: _moments(X, pairs, starts[b.start :], means[b], scatter[b]),
        blocks(W, _BLOCK),
    )
    return np.diff(starts), means, scatter


class Posterior:
    """The Normal-Wishart posterior of each of W words, given X and its words `w`.

    An empty word's posterior is the prior.
    """

    def __init__(
        self, prior: NormalWishart, X: np.ndarray, w: np.ndarray, W: int
    ) -> None:
        if X.shape[1:] != np.shape(prior.mean):
            raise ValueError(
                f"prior has {len(prior.mean)} dimensions, not {X.shape[1]}"
            )
        self.prior = prior
        self.n, means, psi = moments(X, w, W)
        self.kappa, self.nu = prior.kappa + self.n, prior.nu + self.n
        offset = means - prior.mean
        self.mean = prior.mean + (self.n / self.kappa)[:, None] * offset
        offset *= np.sqrt(prior.kappa * self.n / self.kappa)[:, None]

        def factorise(b: slice) -> None:
            outer = offset[b, :, None] * offset[b, None, :]
            psi[b] = np.linalg.cholesky(prior.psi + psi[b] + outer)

        try:
            thread_map(factorise, blocks(W, _BLOCK))
        except np.linalg.LinAlgError as error:
            raise ValueError(
                "a word's covariance is singular: raise prior_strength, or the "
                "prior's psi"
            ) from error
        self.cholesky = psi  # lower triangular C, with psi = C C^T

    def log_evidence(self) -> float:
        """log p(X | w), with every mean and covariance integrated out."""
        prior, D = self.prior, self.mean.shape[1]
        half_log_det = np.log(np.diagonal(self.cholesky, axis1=1, axis2=2)).sum(axis=1)
        terms = (
            multigammaln(self.nu / 2, D)
            - multigammaln(prior.nu / 2, D)
            + prior.nu * np.linalg.slogdet(prior.psi)[1] / 2
            - self.nu * half_log_det
            + D / 2 * (np.log(prior.kappa / self.kappa) - self.n * np.log(np.pi))
        )
        return float(terms.sum())

    def sample(self, rng: np.random.Generator) -> Gaussians:
        """Draw every word's covariance, then its mean."""
        W, D = self.mean.shape
        means, factors = self.mean.copy(), np.zeros((W, D, D))

        def draw(task: tuple[slice, int]) -> None:
            b, own = task[0], np.random.default_rng(task[1])
            chi = np.sqrt(own.chisquare(self.nu[b, None] - np.arange(D)[::-1]))
            normal = own.standard_normal((len(chi), D * (D + 1) // 2))
            _bartlett(
                self.cholesky[b], self.kappa[b], chi, normal, means[b], factors[b]
            )

        tasks = blocks(W, _BLOCK)
        thread_map(draw, zip(tasks, rng.integers(2**62, size=len(tasks)).tolist()))
        return Gaussians(means, factors)

    def expected(self) -> tuple[np.ndarray, np.ndarray]:
        """Posterior means of the words' means, (W, D), and covariances, (W, D, D)."""
        scale = self.nu - self.mean.shape[1] - 1
        return self.mean, self.cholesky @ self.cholesky.mT / scale[:, None, None]


@njit(cache=True, nogil=True)
def _moments(
    X: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    means: np.ndarray,
    scatter: np.ndarray,
) -> None:
    D = X.shape[1]
    for w in range(len(means)):
        rows, mean = pairs[starts[w] : starts[w + 1], 0], means[w]
        if len(rows) == 0:
            continue
        Y = np.empty((len(rows), D))
        for r, i in enumerate(rows):
            for j in range(0, D, LANES):  # a word's rows lie all over X
                prefetch(X, rows[min(r + 8, len(rows) - 1)] * D + j)
            for j in range(D):
                Y[r, j] = X[i, j]
                mean[j] += X[i, j]
        for j in range(D):
            mean[j] /= len(rows)
        for r in range(len(rows)):
            for j in range(D):
                Y[r, j] -= mean[j]
        np.dot(Y.T, Y, scatter[w])


@njit(cache=True, nogil=True, error_model="numpy")
def _bartlett(
    cholesky: np.ndarray,
    kappa: np.ndarray,
    chi: np.ndarray,
    normal: np.ndarray,
    means: np.ndarray,
    factors: np.ndarray,
) -> None:
    """Set U = C^-T A, and add U^-T noise / sqrt(kappa) to the mean.

    A is upper triangular, with `chi` on its diagonal and normal draws above it,
    so that A A^T ~ Wishart(nu, I) and U U^T ~ Wishart(nu, psi^-1).
    """
    D = means.shape[1]
    for w in range(len(means)):
        C, U, noise, used = cholesky[w], factors[w], normal[w], D
        for i in range(D - 1, -1, -1):  # back substitution, a row at a time
            row = U[i]
            row[i] = chi[w, i]
            for j in range(i + 1, D):
                row[j] = noise[used]
                used += 1
            for k in range(i + 1, D):
                c, below = C[k, i], U[k]
                for j in range(D):
                    row[j] -= c * below[j]
            for j in range(D):
                row[j] /= C[i, i]
        for i in range(D):  # forward substitution
            noise[i] /= U[i, i]
            for j in range(i + 1, D):
                noise[j] -= U[i, j] * noise[i]
            means[w, i] += noise[i] / np.sqrt(kappa[w])
