"""The probability of a new image, with its topics and their proportions summed out.

By the chain rule, log p(x) is the sum over patches of log p(x[i] | x[:i]). Given the
topics of the earlier patches, with n_t of them in topic t,

    p(x[i] | z[:i]) = the sum over t of  p(x[i] | t) (n_t + alpha) / (i + T alpha).

Those topics are unknown, so R *particles* each carry a guess at the counts n_t, and
their predictions are averaged. This is the left-to-right method of Wallach et al.
(2009), as a particle filter: no patch is predicted from its own topic. The estimate
of p(x) is unbiased, so its logarithm errs a little on the low side.
"""

import numpy as np
from numba import njit


def log_likelihood(likelihood: np.ndarray, alpha: float, seed: int) -> float:
    """Estimate log p(x) from the (n_patches, T) probabilities p(x[i] | t)."""
    rng = np.random.default_rng(seed)
    R = int(np.clip(100_000 // max(len(likelihood), 1), 64, 4096))
    # Any order is right. Counts come sorted by word, which would mislead particles.
    shuffled = rng.permutation(np.asarray(likelihood, np.float64))
    return _left_to_right(shuffled, float(alpha), R, rng.random(len(shuffled)))


@njit(cache=True, nogil=True)
def _left_to_right(
    likelihood: np.ndarray, alpha: float, R: int, u: np.ndarray
) -> float:
    N, T = likelihood.shape
    n_t, new = np.zeros((R, T)), np.empty((R, T))
    running, result = np.empty(R * T), 0.0
    for i in range(N):
        # Predict patch i: lay end to end the weights of each particle and topic.
        total = 0.0
        for t in range(T):
            for r in range(R):
                total += likelihood[i, t] * (n_t[r, t] + alpha)
                running[t * R + r] = total
        result += np.log(total / (R * (i + T * alpha)))
        # Now that it is seen, draw R such pairs, at even steps from a random start.
        pair = 0
        for r in range(R):
            while pair < R * T - 1 and running[pair] <= (r + u[i]) / R * total:
                pair += 1
            for t in range(T):
                new[r, t] = n_t[pair % R, t]
            new[r, pair // R] += 1
        n_t, new = new, n_t
    return result
