"""Let a patch try a few words instead of all W, with the posterior unchanged.

A patch's shortlist holds the words whose means are nearest. One guest word, from
anywhere, joins it in each draw.
"""

import numpy as np
from numba import njit


def refreshes(sweep: int, n_sweeps: float) -> bool:
    """Renew the shortlist at sweeps 0, 2, 6, 12, 20, ... of the first half only.

    The means move fastest at first. Once the list is frozen the chain is exact.
    """
    return 2 * sweep < n_sweeps and np.sqrt(4 * sweep + 1) % 1 == 0


@njit(cache=True, nogil=True)
def invite(
    shortlist: np.ndarray, w: np.ndarray, guests: np.ndarray, W: int
) -> tuple[np.ndarray, np.ndarray]:
    """Add one guest word to each list; return the words and the guests' log weights.

    The guest is the patch's own word if that is off the list, and else uniformly
    random. Weighting it by W makes the draw an exact Gibbs step that can reach
    every word. A guest that is on the list already gets no weight.
    """
    n, S = shortlist.shape
    words, bonus = np.empty((n, S + 1), np.int32), np.empty(n, np.float32)
    for i in range(n):
        own_listed = guest_listed = False
        for k in range(S):
            words[i, k] = shortlist[i, k]
            own_listed |= shortlist[i, k] == w[i]
            guest_listed |= shortlist[i, k] == guests[i]
        words[i, S] = guests[i] if own_listed else w[i]
        bonus[i] = -np.inf if own_listed and guest_listed else np.log(W)
    return words, bonus
