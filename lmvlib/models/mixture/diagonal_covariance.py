"""Words with diagonal or spherical covariances, under a Normal-Gamma prior."""

import numpy as np
from scipy.special import gammaln

from lmvlib.models.mixture.full_covariance import NormalWishart, moments
from lmvlib.models.mixture.gaussians import Gaussians


class DiagonalPosterior:
    """Like `Posterior`, for words whose dimensions are independent.

    Each variance serves g dimensions: one, or all D if `spherical`. Its prior is
    an inverse gamma with the strength s = nu - D - 1 of `prior`: shape s g / 2 + 1,
    and scale half the sum of those dimensions' entries on the diagonal of psi.
    """

    def __init__(
        self,
        prior: NormalWishart,
        X: np.ndarray,
        w: np.ndarray,
        W: int,
        spherical: bool,
    ) -> None:
        D = len(prior.mean)
        if X.shape[1:] != (D,):
            raise ValueError(f"prior has {D} dimensions, not {X.shape[1]}")
        self.prior, g = prior, D if spherical else 1
        counts, means, scatter = moments(X, w, W)
        self.n = counts[:, None]
        self.kappa, offset = prior.kappa + self.n, means - prior.mean
        self.mean = prior.mean + self.n / self.kappa * offset
        squares = scatter.diagonal(axis1=1, axis2=2)
        squares = squares + prior.kappa * self.n / self.kappa * offset**2
        self._a0 = (prior.nu - D - 1) * g / 2 + 1
        self._b0 = np.diagonal(prior.psi).reshape(-1, g).sum(axis=1) / 2
        self.a = self._a0 + self.n * g / 2  # (W, 1)
        self.b = self._b0 + squares.reshape(W, -1, g).sum(axis=2) / 2  # (W, D / g)

    def log_evidence(self) -> float:
        """log p(X | w), with every mean and variance integrated out."""
        before = self._a0 * np.log(self._b0) - gammaln(self._a0)
        after = self.a * np.log(self.b) - gammaln(self.a)
        rest = np.log(self.prior.kappa / self.kappa) - self.n * np.log(2 * np.pi)
        return float((before - after).sum() + self.mean.shape[1] / 2 * rest.sum())

    def sample(self, rng: np.random.Generator) -> Gaussians:
        """Draw every word's variances, then its mean."""
        precision = rng.gamma(self.a, 1 / self.b)
        noise = rng.standard_normal(self.mean.shape) / np.sqrt(self.kappa * precision)
        return Gaussians(self.mean + noise, self._matrices(np.sqrt(precision)))

    def expected(self) -> tuple[np.ndarray, np.ndarray]:
        """Posterior means of the words' means, (W, D), and covariances, (W, D, D)."""
        return self.mean, self._matrices(self.b / (self.a - 1))

    def _matrices(self, diagonals: np.ndarray) -> np.ndarray:
        return diagonals[:, :, None] * np.eye(self.mean.shape[1])
