"""Redraw every patch's topic: one sweep of Larlus and Jurie's equation 2.

Patch i lies in image m and has the word w. Given all the other patches' topics,

                                                 n_wt + beta
    p(z[i] = t | rest)  is proportional to  --------------------  (n_mt + alpha).
                                                n_t + W beta

The counts leave patch i out. Of the patches in topic t, n_wt have the word w, n_mt
lie in image m, and n_t is all of them. So a topic is likely if it often gives this
word, and if it is common in this image.

`plain_topic_step` does just that. `topic_step` draws from the same distribution,
for 16 patches at a time, and is the one that the models call.
"""

import numpy as np
from numba import njit

from lmvlib._support.simd import LANES, at_most, load, prefetch, splat, store

f32 = np.float32
u32 = np.uint32  # an unsigned index spares Numba its test for a negative one


def topic_weights(
    w: int, m: int, n_wt: np.ndarray, n_mt: np.ndarray, beta: float, alpha: float
) -> np.ndarray:
    """Equation 2, (T,) and not normalised, from (W, T) `n_wt` and (M, T) `n_mt`."""
    W, n_t = len(n_wt), n_wt.sum(axis=0)
    return (n_wt[w] + beta) / (n_t + W * beta) * (n_mt[m] + alpha)


def plain_topic_step(
    w: np.ndarray,
    z: np.ndarray,
    labels: np.ndarray,
    spans: np.ndarray,
    allowed: np.ndarray,
    n_wt: np.ndarray,
    n_mt: np.ndarray,
    beta: float,
    alpha: float,
    u: np.ndarray,
) -> None:
    """Draw each z[i] in turn from equation 2, and keep the counts in step.

    `w`, `z` and `labels` are (N,): the patches' words, topics and classes. A row of
    `spans` has an image's number, and the start and end of its patches. Row c of
    `allowed` is 1 for the topics open to class c, and else 0; its last row, for
    the label -1, is all ones. `u` has a uniform number for each patch.
    """
    for m, start, end in spans:
        for i in range(start, end):
            # Take patch i out of the counts.
            n_wt[w[i], z[i]] -= 1
            n_mt[m, z[i]] -= 1
            # Lay the topics' weights end to end, and see where u[i] falls.
            weights = topic_weights(w[i], m, n_wt, n_mt, beta, alpha)
            running = np.cumsum(weights * allowed[labels[i]])
            z[i] = np.sum(running[:-1] <= u[i] * running[-1])
            # Put it back, under its new topic.
            n_wt[w[i], z[i]] += 1
            n_mt[m, z[i]] += 1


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
    """Equation 2 as in `plain_topic_step`, arranged to keep a core busy.

    A plain draw must wait for the counts that the last one changed. Here each of 16
    *lanes* works through an image of its own, and in a *round* each lane draws one
    patch. No two lanes hold the same word, so they share only the totals n_t. All
    propose a topic at once, from a lower bound on n_t. Then, lane by lane, a
    rejection step against the true n_t makes the draw exact.

    The weight of topic t is psi[t] (n_wt + beta) (n_mt + alpha) / (n_t + mass). For
    equation 2, (T,) `psi` is all ones and `mass` is W beta; only `BlockedSweep`
    passes others. (T,) `n_t` is kept in step too. `u` is float64, and used in order.
    """
    W, T = n_wt.shape
    # For each lane: its next patch, the end of its image's patches, and that image.
    patch, end, image = np.zeros((3, LANES), u32)
    # The word and the label that each lane holds. The word W stands for none.
    word, label = np.full(LANES, W, u32), np.zeros(LANES, np.int32)
    taken = np.zeros(W + 1, np.bool_)  # whether some lane holds this word
    active = np.empty(LANES, u32)  # the lanes that draw in this round
    # Tables with a column for each lane, so that a topic's row is one vector.
    by_word = np.zeros((T, LANES), f32)  # n_wt + beta, or 0 if t is not allowed
    by_image = np.zeros((T, LANES), f32)  # n_mt + alpha
    running = np.empty((T, LANES), f32)  # the sum of the weights of topics 0 to t
    # For each topic: 1 / (the bound on n_t + mass), and psi times that.
    inverse, scale = np.empty(T, f32), psi.copy()
    # For each lane: its uniform number, and the topic that it proposes.
    fraction, proposal = np.zeros(LANES, f32), np.empty(LANES, f32)

    def count(k: int, t: u32, change: int) -> None:
        """Add lane k's patch to topic t, or remove it, in the counts and the tables."""
        v, m = word[k], image[k]
        n_w, n_m = np.int32(n_wt[v, t] + change), np.int32(n_mt[m, t] + change)
        n_wt[v, t], n_mt[m, t] = n_w, n_m
        by_word[t, k], by_image[t, k] = f32(n_w) + beta, f32(n_m) + alpha

    def draw_exactly(k: int, fraction: float) -> u32:
        """The plain draw for lane k, with the true n_t and a uniform `fraction`."""
        total, passed = f32(0), 0
        for t in range(T):
            total += psi[t] / (f32(n_t[t]) + mass) * by_word[t, k] * by_image[t, k]
            running[t, k] = total
        for t in range(T - 1):  # the cap stops rounding from reaching a barred topic
            passed += running[t, k] <= min(fraction, 1 - 1e-15) * total
        return u32(passed)

    row, used = 0, 0  # how many rows of `spans`, and numbers of `u`, are spent
    busy = True  # whether any lane has a patch left
    while busy:
        # Stage 1: give each lane its next patch, and take that out of the counts.
        n, busy = 0, False  # n counts the active lanes
        for k in range(LANES):
            i = patch[k]
            # Counts repeat a word several times running, so its column often stays.
            if i == end[k] or w[i] != word[k] or labels[i] != label[k]:
                taken[word[k]], word[k] = False, W  # let go of the old word
                # At the end of an image, begin the next one that has patches.
                while i == end[k] and row < len(spans):
                    image[k], patch[k], end[k] = spans[row]
                    for t in range(T):
                        by_image[t, k] = f32(n_mt[image[k], t]) + alpha
                    i, row = patch[k], row + 1
                busy |= i < end[k]
                # Sit this round out if no image is left, or another lane has the word.
                if i == end[k] or taken[u32(w[i])]:
                    continue
                # Take the new word, and load its counts.
                v, c = u32(w[i]), labels[i]
                word[k], label[k], taken[v] = v, c, True
                for t in range(T):
                    by_word[t, k] = (f32(n_wt[v, t]) + beta) * allowed[c, t]
            # The processor cannot foresee so many lanes' reads, so send for them.
            prefetch(w, i + LANES)
            prefetch(z, i + LANES)
            prefetch(labels, i + LANES)
            count(k, u32(z[i]), -1)  # n_t is shared, so it waits for stage 4
            # The first 24 bits of the next u, which are what a float32 holds exactly.
            fraction[k] = f32(np.int32(u[u32(used + n)] * 2**24)) * f32(2.0**-24)
            active[u32(n)], n, busy = k, n + 1, True

        # Stage 2: bound n_t from below. At most n patches leave a topic in this round.
        for t in range(T):
            inverse[t] = f32(1) / (max(f32(n_t[t]) - f32(n), f32(0)) + mass)
            scale[t] = psi[t] * inverse[t]

        # Stage 3: all lanes propose at once, from equation 2 with the bound for n_t.
        # `load` and `store` move a table's row; `splat` puts a number in every lane.
        p = splat(0)
        for t in range(T):
            phi = load(by_word, t * LANES) * splat(scale[t])
            p += phi * load(by_image, t * LANES)
            store(running, t * LANES, p)
        # p is now the total. A lane's topic is how many running sums its target passes.
        target, passed = p * load(fraction, 0), splat(0)
        for t in range(T - 1):
            passed += at_most(load(running, t * LANES), target)
        store(proposal, 0, passed)

        # Stage 4: lane by lane, accept the proposal or draw again, and count the patch.
        for j in range(n):
            k = active[j]
            i, new = patch[k], u32(proposal[k])
            # The proposal used 24 bits of u. The rest are a second uniform number.
            spare = (u[u32(used + j)] - fraction[k]) * 2**24
            n_t[u32(z[i])] -= 1  # now n_t is the true one of equation 2
            # The bound made this topic's weight `excess` times too large. Accepting
            # with probability 1 / excess undoes that, and rarely fails if n_t >> 16.
            excess = (f32(n_t[new]) + mass) * inverse[new]
            if spare * excess >= 1:
                # Here spare * excess is uniform from 1 to excess: rescale and reuse it.
                new = draw_exactly(k, (spare * excess - 1) / (excess - 1))
            z[i], patch[k] = new, i + 1
            count(k, new, 1)
            n_t[new] += 1
        used += n
