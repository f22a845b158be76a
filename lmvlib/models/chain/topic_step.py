"""One sweep of Larlus and Jurie's equation 2, arranged to keep a core busy.

Patch after patch, each draw must wait for the counts that the last one changed.
So each vector lane works through an image of its own, and in a round no two lanes
have the same word. They then share only the totals n_t. All propose a topic at
once, from a lower bound on n_t, and a rejection step makes each draw exact.
"""

import numpy as np
from numba import njit

from lmvlib._support.simd import LANES, at_most, load, splat, store

f32 = np.float32
u32 = np.uint32  # an unsigned index spares Numba its test for a negative one


@njit(cache=True, nogil=True, error_model="numpy")
def topic_step(
    w: np.ndarray,
    z: np.ndarray,
    labels: np.ndarray,
    spans: np.ndarray,
    allowed: np.ndarray,
    n_wt: np.ndarray,
    n_mt: np.ndarray,
    beta: f32,
    alpha: f32,
    n_t: np.ndarray,
    mass: f32,
    psi: np.ndarray,
    u: np.ndarray,
) -> None:
    """Draw z[i] from psi_t (n_wt + beta) (n_mt + alpha) / (n_t + mass).

    For equation 2, `psi` is all ones and `mass` is W beta. Each row of `spans` has
    an image's number, and the start and end of the patches to redraw. (W, T)
    `n_wt`, (M, T) `n_mt` and (T,) `n_t` are kept in step. `allowed[labels[i]]`
    marks the topics open to patch i. `u` has a float64 uniform number a draw.
    """
    W, T = n_wt.shape
    # Each lane's patch, its image's end, its image, its word and its label.
    patch, end, image = np.zeros((3, LANES), u32)
    word, label = np.full(LANES, W, u32), np.zeros(LANES, np.int32)
    taken, active = np.zeros(W + 1, np.bool_), np.empty(LANES, u32)  # W is no word
    # A column a lane: n_wt + beta, n_mt + alpha, and the running sum of equation 2.
    by_word, by_image = np.zeros((T, LANES), f32), np.zeros((T, LANES), f32)
    running, inverse, scale = np.empty((T, LANES), f32), np.empty(T, f32), psi.copy()
    fraction, proposal = np.zeros(LANES, f32), np.empty(LANES, f32)

    def count(k: int, t: u32, change: int) -> None:
        v, m = word[k], image[k]
        n_w, n_m = np.int32(n_wt[v, t] + change), np.int32(n_mt[m, t] + change)
        n_wt[v, t], n_mt[m, t] = n_w, n_m
        by_word[t, k], by_image[t, k] = f32(n_w) + beta, f32(n_m) + alpha

    def draw_exactly(k: int, fraction: float) -> u32:
        total, passed = f32(0), 0
        for t in range(T):
            total += psi[t] / (f32(n_t[t]) + mass) * by_word[t, k] * by_image[t, k]
            running[t, k] = total
        for t in range(T - 1):
            passed += running[t, k] <= min(fraction, 1 - 1e-15) * total
        return u32(passed)

    row, used, busy = 0, 0, True
    while busy:
        n, busy = 0, False
        for k in range(LANES):
            i = patch[k]
            # Counts repeat a word several times running, so its column often stays.
            if i == end[k] or w[i] != word[k] or labels[i] != label[k]:
                taken[word[k]], word[k] = False, W
                while i == end[k] and row < len(spans):
                    image[k], patch[k], end[k] = spans[row]
                    for t in range(T):
                        by_image[t, k] = f32(n_mt[image[k], t]) + alpha
                    i, row = patch[k], row + 1
                busy |= i < end[k]
                if i == end[k] or taken[u32(w[i])]:
                    continue
                v, c = u32(w[i]), labels[i]
                word[k], label[k], taken[v] = v, c, True
                for t in range(T):
                    by_word[t, k] = (f32(n_wt[v, t]) + beta) * allowed[c, t]
            count(k, u32(z[i]), -1)
            fraction[k] = f32(np.int32(u[u32(used + n)] * 2**24)) * f32(2.0**-24)
            active[u32(n)], n, busy = k, n + 1, True

        for t in range(T):
            inverse[t] = f32(1) / (max(f32(n_t[t]) - f32(n), f32(0)) + mass)
            scale[t] = psi[t] * inverse[t]
        p = splat(0)
        for t in range(T):
            phi = load(by_word, t * LANES) * splat(scale[t])
            p += phi * load(by_image, t * LANES)
            store(running, t * LANES, p)
        target, passed = p * load(fraction, 0), splat(0)
        for t in range(T - 1):
            passed += at_most(load(running, t * LANES), target)
        store(proposal, 0, passed)

        for j in range(n):
            k = active[j]
            i, new = patch[k], u32(proposal[k])
            # The proposal used 24 bits of u. The rest are a second uniform number.
            spare = (u[u32(used + j)] - fraction[k]) * 2**24
            n_t[u32(z[i])] -= 1
            excess = (f32(n_t[new]) + mass) * inverse[new]
            if spare * excess >= 1:
                new = draw_exactly(k, (spare * excess - 1) / (excess - 1))
            z[i], patch[k] = new, i + 1
            count(k, new, 1)
            n_t[new] += 1
        used += n
