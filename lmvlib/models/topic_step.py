"""One sweep of Larlus and Jurie's equation 2, arranged to keep a core busy.

Patch after patch, each draw must wait for the counts that the last one changed.
So patches are taken in rounds, in which no two share an image or a word. They
then share only the totals n_t. All propose a topic at once, from a lower bound on
n_t, and a rejection step against the true n_t makes each draw exact.
"""

import numpy as np
from numba import njit

from lmvlib._simd import LANES, cumsum, first_above, lane, load, splat, store

f32 = np.float32
u32 = np.uint32  # an unsigned index spares Numba its test for a negative one
ROUND = 32  # images that advance together


@njit(cache=True, nogil=True, error_model="numpy")
def topic_step(
    w: np.ndarray,
    z: np.ndarray,
    labels: np.ndarray,
    starts: np.ndarray,
    allowed: np.ndarray,
    n_wt: np.ndarray,
    n_mt: np.ndarray,
    alpha: f32,
    beta: f32,
    u: np.ndarray,
) -> None:
    """Redraw each of (N,) `z`, and keep (W, T) `n_wt` and (M, T) `n_mt` in step.

    Image m has the patches starts[m]:starts[m + 1]. `allowed[labels[i]]` marks
    the topics open to patch i. T is a multiple of 16; `u` is (N,) float64 uniform.
    """
    (W, T), M = n_wt.shape, len(n_mt)
    n_t, mass = n_wt.sum(axis=0).astype(np.int32), f32(W) * beta
    upcoming, last_round, number = starts[:-1].copy(), np.zeros(W, np.int64), 0
    patch, image = np.empty(ROUND, u32), np.empty(ROUND, u32)
    proposal = np.empty(ROUND, u32)
    inverse, exact = np.empty(T, f32), np.empty(T, f32)
    running, upto = np.empty((ROUND, T), f32), np.empty((ROUND, LANES), f32)

    def weigh(k: int, inverse: np.ndarray) -> None:
        """Equation 2 for patch[k]. Lane l adds up topics l, l + 16, ..."""
        i, p = patch[k], splat(0)
        word, m, label = w[i] * T, image[k] * T, labels[i] * T
        label += allowed.size if label < 0 else 0
        for t in range(0, T, LANES):
            phi = (load(n_wt, word + t) + splat(beta)) * load(inverse, t)
            p += phi * ((load(n_mt, m + t) + splat(alpha)) * load(allowed, label + t))
            store(running, k * T + t, p)
        store(upto, k * LANES, cumsum(p))

    def pick(k: int, fraction: float) -> np.int64:
        """Draw a lane, then a topic in it."""
        target = splat(f32(fraction) * upto[k, LANES - 1])
        first = u32(first_above(load(upto, k * LANES), target) % LANES)
        rest = lane(target, 0) - (upto[k, first] - running[k, u32(T - LANES + first)])
        new = np.int64(first)
        for t in range(0, T - LANES, LANES):
            new += LANES * (running[k, u32(t + first)] <= rest)
        return new

    for group in range(0, M, ROUND):
        while True:
            n, number = u32(0), number + 1
            for m in range(group, min(group + ROUND, M)):
                i = u32(upcoming[u32(m)])
                if i < starts[u32(m + 1)]:
                    free = last_round[u32(w[i])] != number
                    last_round[u32(w[i])] = number
                    patch[n], image[n] = i, m
                    upcoming[u32(m)] += free
                    n = u32(n + free)
            if n == 0:
                break
            for k in range(n):
                i = patch[k]
                n_wt[u32(w[i]), u32(z[i])] -= 1
                n_mt[image[k], u32(z[i])] -= 1
            for t in range(T):
                inverse[t] = f32(1) / (max(f32(n_t[t]) - f32(n), f32(0)) + mass)
            for k in range(n):
                weigh(k, inverse)
            for k in range(n):
                proposal[k] = pick(k, u[patch[k]])

            for k in range(n):
                i, new = patch[k], proposal[k]
                n_t[u32(z[i])] -= 1
                # The pick used 24 bits of u. The rest are a second uniform number.
                spare = u[i] * 2**24 - np.floor(u[i] * 2**24)
                excess = (f32(n_t[new]) + mass) * inverse[new]
                if spare * excess >= 1:
                    for t in range(T):
                        exact[t] = f32(1) / (f32(n_t[t]) + mass)
                    weigh(k, exact)
                    new = u32(pick(k, (spare * excess - 1) / (excess - 1)))
                if allowed[labels[i], new] == 0:  # rounding: one draw in ten million
                    new = u32(z[i])
                z[i] = new
                n_wt[u32(w[i]), new] += 1
                n_mt[image[k], new] += 1
                n_t[new] += 1
