"""Each descriptor's nearest centres.

A matrix product would do, but its rounding depends on the rest of the batch and
on the number of threads. This kernel's does not, and it stores no distances.
"""

import numpy as np
from numba import njit

from lmvlib._simd import LANES, first_above, load, splat, store
from lmvlib._threads import blocks, thread_map

_TILE = 2 * LANES  # centres scored at a time
_ROWS = 64  # descriptors scored against a tile while it is in the fastest cache


class NearestCenters:
    """An index over (n_words, n_features) centres, by Euclidean distance."""

    def __init__(self, centers: np.ndarray) -> None:
        self.n_words, self.n_features = centers.shape
        self.origin = np.median(centers, axis=0).astype(np.float32)
        shifted = centers - self.origin  # so that float32 keeps the differences
        spare = -self.n_words % _TILE
        # |x - c|^2 / 2 is |c|^2 / 2 - x.c, plus a term that is the same for all c.
        half = np.pad((shifted**2).sum(axis=1) / 2, (0, spare), constant_values=np.inf)
        tiles = np.pad(-shifted, ((0, spare), (0, 0))).reshape(
            -1, _TILE, self.n_features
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
    best = np.empty(out.shape[1], np.float32)
    for start in range(0, n, _ROWS):
        count = min(_ROWS, n - start)
        for w in range(0, W, _TILE):
            for r in range(0, count, 4):  # 4 descriptors by 32 centres, in registers
                i0, i1 = start + r, min(start + r + 1, n - 1)
                i2, i3 = min(start + r + 2, n - 1), min(start + r + 3, n - 1)
                a0 = a1 = a2 = a3 = load(half, w)
                b0 = b1 = b2 = b3 = load(half, w + LANES)
                for j in range(D):
                    a = load(tiles, w * D + j * _TILE)
                    b = load(tiles, w * D + j * _TILE + LANES)
                    x0, x1 = splat(X[i0, j]), splat(X[i1, j])
                    x2, x3 = splat(X[i2, j]), splat(X[i3, j])
                    a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                    b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
                for q, (a, b) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    store(score, (r + q) * W + w, a)
                    store(score, (r + q) * W + w + LANES, b)
        for r in range(count):
            _smallest(score[r], best, out[start + r])


@njit(forceinline=True)
def _smallest(score: np.ndarray, best: np.ndarray, out: np.ndarray) -> None:
    """Insertion sort that skips a whole vector when none of it would get in."""
    k = len(best)
    best[:] = np.inf
    for w in range(0, len(score), LANES):
        if first_above(splat(best[k - 1]), load(score, w)) == LANES:
            continue
        for word in range(w, w + LANES):
            value, place = score[word], k - 1
            if not value < best[place]:
                continue
            while place > 0 and best[place - 1] > value:
                best[place], out[place] = best[place - 1], out[place - 1]
                place -= 1
            best[place], out[place] = value, word
