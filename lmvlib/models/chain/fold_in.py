"""A new image's topic proportions, by Gibbs sampling with the topics held fixed.

With phi known, Larlus and Jurie's equation 2 needs only the image's own counts:

    p(z[i] = t | rest)  is proportional to  p(patch i | t) (n_t + alpha),

where n_t counts the image's other patches in topic t.
"""

import numpy as np
from numba import njit

from lmvlib._support.checks import check_integer
from lmvlib._support.limits import check_size
from lmvlib.models.restarts import MOST_STEPS


def fold_in(
    likelihood: np.ndarray, alpha: float, n_sweeps: int, seed: int, average: bool = True
) -> np.ndarray:
    """Posterior mean of a new image's theta, (T,), with the topics held fixed.

    `likelihood` is (n_patches, T): p(patch | topic), up to a factor in each row.
    The estimate averages the second half of the sweeps. Without `average` it is the
    mean given the last sweep's counts, which varies as a chain's draws do.
    """
    check_integer("n_sweeps", n_sweeps, most=MOST_STEPS)
    check_size(n_sweeps=n_sweeps, n_patches=len(likelihood))
    u = np.random.default_rng(seed).random((n_sweeps + 1, len(likelihood)))
    likelihood = np.ascontiguousarray(likelihood, np.float64)
    first = n_sweeps // 2 + 1 if average else n_sweeps
    n_t, weights = np.zeros((2, likelihood.shape[1]))
    _fold_in(likelihood, float(alpha), u, first, n_t, weights)
    return weights / weights.sum()


@njit(cache=True, nogil=True)
def _fold_in(
    likelihood: np.ndarray,
    alpha: float,
    u: np.ndarray,
    first: int,
    n_t: np.ndarray,
    weights: np.ndarray,
) -> None:
    """From sweep `first` on, add n_t + alpha to `weights`. Both (T,) start at zero."""
    N, T = likelihood.shape
    z, running = np.empty(N, np.int32), np.empty(T)
    for sweep in range(len(u)):  # sweep 0 adds the patches one by one
        for i in range(N):
            if sweep > 0:
                n_t[z[i]] -= 1
            total = 0.0
            for t in range(T):
                total += likelihood[i, t] * (n_t[t] + alpha)
                running[t] = total
            z[i] = _draw(running, u[sweep, i])
            n_t[z[i]] += 1
        if sweep >= first:
            for t in range(T):
                weights[t] += n_t[t] + alpha


@njit(inline="always")
def _draw(running: np.ndarray, u: float) -> int:
    """The index at which cumulative weights pass the fraction u of their total."""
    target, k = u * running[-1], 0
    for j in range(len(running) - 1):
        k += running[j] <= target
    return k
