"""Images drawn from the generative process of Larlus and Jurie's section 2.1."""

from typing import Any, NamedTuple

import numpy as np

from lmvlib._support.checks import check_integer, make_rng


class SyntheticBags(NamedTuple):
    """The descriptors of M images, and the hidden choices behind them."""

    bags: np.ndarray  # (M, n_patches, D)
    words: np.ndarray  # (M, n_patches)
    topics: np.ndarray  # (M, n_patches)


def make_bags(
    theta: Any, phi: Any, means: Any, covariances: Any, n_patches: int, seed: Any = 0
) -> SyntheticBags:
    """For each patch of each image, draw a topic, a word and then a descriptor.

    This draws from the integrand of Larlus and Jurie's equation 1, at a given theta.

    `theta` is (M, T) and `phi` is (T, W), with rows that sum to 1. `means` is
    (W, D) and `covariances` is (W, D, D). `seed` may be a Generator.
    """
    check_integer("n_patches", n_patches, least=0, most=10**6)
    theta, phi, means, covariances = map(np.asarray, (theta, phi, means, covariances))
    for name, p in (("theta", theta), ("phi", phi)):
        if p.ndim != 2 or np.any(p < 0) or not np.allclose(p.sum(axis=1), 1):
            raise ValueError(f"{name} must be a matrix whose rows are probabilities")
    T, W = phi.shape
    if theta.shape[1] != T:
        raise ValueError(f"theta has {theta.shape[1]} topics, but phi has {T}")
    if means.ndim != 2 or len(means) != W or not np.isfinite(means).all():
        raise ValueError(f"means must have a finite row for each of phi's {W} words")
    D = means.shape[1]
    if covariances.shape != (W, D, D) or not np.allclose(covariances, covariances.mT):
        raise ValueError(f"covariances must be symmetric, with shape {(W, D, D)}")
    if not np.all(np.linalg.eigvalsh(covariances) > 0):
        raise ValueError("covariances must be positive definite")

    rng, roots = make_rng(seed), np.linalg.cholesky(covariances)
    z = np.empty((len(theta), n_patches), np.int64)
    w, x = np.empty_like(z), rng.standard_normal((*z.shape, D))
    for m, p in enumerate(theta):
        z[m] = rng.choice(T, n_patches, p=p)  # p(z | theta)
    for t, p in enumerate(phi):
        w[z == t] = rng.choice(W, np.sum(z == t), p=p)  # p(w | z, phi)
    for word in range(W):
        x[w == word] = means[word] + x[w == word] @ roots[word].T  # p(x | w)
    return SyntheticBags(x, w, z)
