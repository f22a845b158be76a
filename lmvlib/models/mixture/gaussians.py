"""Gaussian words, and the density of descriptors under chosen ones.

If the inverse covariance is U U^T, with U triangular, and y = (x - mean) U, then

    log N(x | mean, covariance) = sum(log diag U) - (D log(2 pi) + |y|^2) / 2.

So a density costs one product of a vector and a triangular matrix.
"""

from typing import Self

import numpy as np
from numba import njit

from lmvlib._support.simd import LANES, load, padded, prefetch, splat, total

u64 = np.uint64  # an unsigned index spares Numba its test for a negative one


class Gaussians:
    """W Gaussians in D dimensions.

    `means` is (W, D). `factors` is (W, D, D): upper triangular U, for which the
    inverse covariance is U U^T.
    """

    def __init__(self, means: np.ndarray, factors: np.ndarray) -> None:
        W, D = means.shape
        if factors.shape != (W, D, D):
            raise ValueError(
                f"factors must have shape {(W, D, D)}, got {factors.shape}"
            )
        self.means, self.factors = means, factors
        diagonal = np.diagonal(factors, axis1=1, axis2=2)
        self._constant = np.log(diagonal).sum(axis=1) - D / 2 * np.log(2 * np.pi)
        # A last row holds -mean U, and the columns fill whole vectors.
        self._packed = np.zeros((W, D + 1, padded(D)), np.float32)
        self._packed[:, :D, :D] = factors
        self._packed[:, D:, :D] = -means[:, None] @ factors

    @classmethod
    def from_covariances(cls, means: np.ndarray, covariances: np.ndarray) -> Self:
        """Build from (W, D) means and (W, D, D) covariances."""
        return cls(means, np.triu(np.linalg.inv(np.linalg.cholesky(covariances)).mT))

    def covariances(self) -> np.ndarray:
        """(W, D, D)."""
        return np.linalg.inv(self.factors @ self.factors.mT)

    def log_density(self, X: np.ndarray, words: np.ndarray) -> np.ndarray:
        """(n, K) float32 log N(X[i] | word words[i, k]), for (n, D) and (n, K)."""
        W, D = self.means.shape
        if words.ndim != 2 or X.shape != (len(words), D):
            raise ValueError(f"X must have shape {(len(words), D)}, got {X.shape}")
        if words.size and not 0 <= words.min() <= words.max() < W:
            raise ValueError(f"words must lie between 0 and {W - 1}")
        X = np.ascontiguousarray(X, np.float32)
        words = np.ascontiguousarray(words, np.int32)
        out = np.empty(words.shape, np.float32)
        _log_density(X, *group_by_word(words, W), self._packed, self._constant, out)
        return out


def group_by_word(words: np.ndarray, W: int) -> tuple[np.ndarray, np.ndarray]:
    """Counting sort of (n, K) words: word w is at pairs[starts[w]:starts[w + 1]].

    A pair is a row and a column.
    """
    pairs, starts = np.empty((words.size, 2), np.uint32), np.zeros(W + 2, np.int64)
    _counting_sort(words, pairs, starts)
    return pairs, starts[:-1]


@njit(cache=True, nogil=True)
def _counting_sort(words: np.ndarray, pairs: np.ndarray, starts: np.ndarray) -> None:
    for w in words.flat:
        starts[w + 2] += 1
    for w in range(2, len(starts)):
        starts[w] += starts[w - 1]
    for i in range(words.shape[0]):
        for k in range(words.shape[1]):
            place = starts[words[i, k] + 1]
            pairs[place, 0], pairs[place, 1] = i, k
            starts[words[i, k] + 1] = place + 1


@njit(cache=True, nogil=True)
def _log_density(
    X: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    packed: np.ndarray,
    constant: np.ndarray,
    out: np.ndarray,
) -> None:
    """Word by word, so that each matrix is fetched once for all who want it."""
    W, D, width = len(packed), X.shape[1], packed.shape[2]
    rows = pairs[:, 0]
    for w in range(W):
        U, last, ahead = packed[w], starts[w + 1] - 1, (D + 1) * width
        for p in range(starts[w], last + 1, 6):  # six rows at a time, in registers
            i0, i1 = rows[u64(p)], rows[u64(min(p + 1, last))]
            i2, i3 = rows[u64(min(p + 2, last))], rows[u64(min(p + 3, last))]
            i4, i5 = rows[u64(min(p + 4, last))], rows[u64(min(p + 5, last))]
            # Send for the next six rows, and for a piece of the next word's U.
            for q in range(6, 12):
                i = rows[u64(min(p + q, len(rows) - 1))]
                for line in range(3):
                    prefetch(X, i * D + line * LANES)
            for _ in range(8):
                prefetch(U, ahead)
                ahead += LANES
            s0 = s1 = s2 = s3 = s4 = s5 = splat(0)  # each row's y^2, summed by lane
            for column in range(0, width, LANES):
                # Sixteen entries of y = x U - mean U, for each of the six.
                y0 = y1 = y2 = y3 = y4 = y5 = load(U, D * width + column)
                for j in range(min(column + LANES, D)):  # U is zero below this row
                    u = load(U, j * width + column)
                    y0, y1 = y0 + u * splat(X[i0, j]), y1 + u * splat(X[i1, j])
                    y2, y3 = y2 + u * splat(X[i2, j]), y3 + u * splat(X[i3, j])
                    y4, y5 = y4 + u * splat(X[i4, j]), y5 + u * splat(X[i5, j])
                s0, s1, s2 = s0 + y0 * y0, s1 + y1 * y1, s2 + y2 * y2
                s3, s4, s5 = s3 + y3 * y3, s4 + y4 * y4, s5 + y5 * y5
            squares = (total(s0), total(s1), total(s2), total(s3), total(s4), total(s5))
            for q in range(6):  # rows that only fill up the six repeat the last
                place = u64(min(p + q, last))
                out[rows[place], pairs[place, 1]] = constant[w] - squares[q] / 2
