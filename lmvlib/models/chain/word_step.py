"""Redraw every patch's word, given its topic and the words' Gaussians.

With phi integrated out, and counts that leave patch i out,

    p(w[i] = w | rest)  is proportional to  N(x[i] | w) (n_wt[w, z[i]] + beta).

The denominator of phi is the same for every word, so it drops out.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def word_step(
    w: np.ndarray,
    z: np.ndarray,
    n_wt: np.ndarray,
    beta: float,
    words: np.ndarray,
    likelihood: np.ndarray,
    u: np.ndarray,
) -> None:
    """Draw (n,) `w` in place, and keep the (W, T) counts `n_wt` in step.

    Patch i chooses among `words[i]`, whose densities are `likelihood[i]`, both
    (n, K). `u` has a uniform number for each patch.
    """
    running = np.empty(words.shape[1])
    for i in range(len(w)):
        n_w = n_wt[:, z[i]]
        n_w[w[i]] -= 1
        total = 0.0
        for k in range(len(running)):
            total += likelihood[i, k] * (n_w[words[i, k]] + beta)
            running[k] = total
        target, chosen = u[i] * total, 0
        for k in range(len(running) - 1):
            chosen += running[k] <= target
        w[i] = words[i, chosen]
        n_w[w[i]] += 1
