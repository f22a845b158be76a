"""Each descriptor's nearest centres.

A matrix product would do, but its rounding depends on the rest of the batch and
on the number of threads. This kernel's does not, and it stores no distances.
"""

import numpy as np
from numba import njit

from lmvlib._support.simd import LANES, count_above, load, minimum, splat, store
from lmvlib._support.threads import blocks, thread_map

_ROWS = 48  # descriptors scored against 16 centres while those are in the fastest cache


class NearestCenters:
    """An index over (n_words, n_features) centres, by Euclidean distance."""

    def __init__(self, centers: np.ndarray) -> None:
        self.n_words, self.n_features = centers.shape
        self.origin = np.median(centers, axis=0).astype(np.float32)
        shifted = centers - self.origin  # so that float32 keeps the differences
        spare = -self.n_words % LANES
        # |x - c|^2 / 2 is |c|^2 / 2 - x.c, plus a term that is the same for all c.
        half = np.pad((shifted**2).sum(axis=1) / 2, (0, spare), constant_values=np.inf)
        tiles = np.pad(-shifted, ((0, spare), (0, 0))).reshape(
            -1, LANES, self.n_features
        )
        self.half = half.astype(np.float32)
        self.tiles = np.ascontiguousarray(tiles.transpose(0, 2, 1), np.float32)

    def nearest(self, X: np.ndarray) -> np.ndarray:
        """The (n,) int32 number of the centre nearest to each row."""
        return self.query(X, 1)[:, 0]

    def query(self, X: np.ndarray, k: int) -> np.ndarray:
        """The (n, k) int32 numbers of the centres nearest to each row, in order."""
        if X.ndim != 2 or X.shape[1] != self.n_features or not 1 <= k <= self.n_words:
            raise ValueError(f"cannot find {k} of {self.n_words} centres for {X.shape}")
        out = np.zeros((len(X), k), np.int32)

        def search(rows: slice) -> None:
            shifted = np.ascontiguousarray(X[rows] - self.origin, np.float32)
            _search(shifted, self.tiles, self.half, out[rows])

        thread_map(search, blocks(len(X), 8192))
        return out


@njit(cache=True, nogil=True)
def _search(
    X: np.ndarray, tiles: np.ndarray, half: np.ndarray, out: np.ndarray
) -> None:
    n, D = X.shape
    W = len(half)
    score = np.empty((_ROWS, W), np.float32)
    values, words = np.empty(W + LANES, np.float32), np.empty(W + 1, np.int32)
    for start in range(0, n, _ROWS):
        count = min(_ROWS, n - start)
        for w in range(0, W, LANES):
            for r in range(0, count, 6):  # 6 descriptors by 16 centres, in registers
                i, last = start + r, n - 1
                i0, i1, i2 = i, min(i + 1, last), min(i + 2, last)
                i3, i4, i5 = min(i + 3, last), min(i + 4, last), min(i + 5, last)
                s0 = s1 = s2 = s3 = s4 = s5 = load(half, w)
                for j in range(D):
                    c = load(tiles, w * D + j * LANES)
                    s0, s1 = s0 + c * splat(X[i0, j]), s1 + c * splat(X[i1, j])
                    s2, s3 = s2 + c * splat(X[i2, j]), s3 + c * splat(X[i3, j])
                    s4, s5 = s4 + c * splat(X[i4, j]), s5 + c * splat(X[i5, j])
                for q, s in enumerate((s0, s1, s2, s3, s4, s5)):
                    store(score, (r + q) * W + w, s)
        for r in range(count):
            _smallest(score[r], values, words, out[start + r])


@njit(forceinline=True)
def _smallest(
    score: np.ndarray, values: np.ndarray, words: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with the places of the smallest scores; a tie goes to the first.

    Sorting would mispredict a branch at every step. This counts instead.
    """
    k, W = len(out), len(score)
    # Of the minima of 2k groups, the k-th smallest has at least k scores up to it.
    groups = min(LANES * ((2 * k - 1) // LANES + 1), W)
    for g in range(0, groups, LANES):
        least = load(score, g)
        for w in range(g + groups, W, groups):
            least = minimum(load(score, w), least)
        store(values, g, least)
    bound = np.float32(-np.inf)
    for g in range(groups):
        bound = max(bound, values[g] if _rank(values, groups, g) < k else bound)

    n, bound = 0, min(bound, np.float32(3e38))  # spare centres score infinity
    for w in range(0, W, LANES):
        if count_above(load(score, w), splat(bound)) < LANES:
            for word in range(w, w + LANES):
                words[n] = word
                n += score[word] <= bound
    for c in range(n):
        values[c] = score[words[c]]
    store(values, n, splat(np.inf))

    for place in range(k):
        out[place] = -1
    for c in range(n):
        place = _rank(values, n, c)
        while place < k and out[place] >= 0:
            place += 1
        if place < k:
            out[place] = words[c]
    for place in range(k):  # scores that overflowed leave gaps
        out[place] = out[place] if out[place] >= 0 else place


@njit(inline="always")
def _rank(values: np.ndarray, n: int, c: int) -> int:
    """How many of the first n values lie below values[c]."""
    below = 0
    for v in range(0, n, LANES):
        below += count_above(splat(values[c]), load(values, v))
    return below
