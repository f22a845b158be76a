"""Gaussian words, and the density of descriptors under chosen ones.

If the inverse covariance is U U^T, with U triangular, and y = (x - mean) U, then

    log N(x | mean, covariance) = sum(log diag U) - (D log(2 pi) + |y|^2) / 2.

So a density costs one product of a vector and a triangular matrix.
"""

from typing import Self

import numpy as np
from numba import njit

from lmvlib._support.simd import LANES, load, padded, splat, total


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
        return _log_density(X, words, self._packed, self._constant)


@njit(cache=True, nogil=True)
def group_by_word(words: np.ndarray, W: int) -> tuple[np.ndarray, np.ndarray]:
    """Counting sort of (n, K) words: word w is at pairs[starts[w]:starts[w + 1]].

    A pair is a row and a column.
    """
    starts = np.zeros(W + 2, np.int64)
    for w in words.flat:
        starts[w + 2] += 1
    for w in range(W):
        starts[w + 2] += starts[w + 1]
    pairs = np.empty((words.size, 2), np.uint32)
    for i in range(words.shape[0]):
        for k in range(words.shape[1]):
            place = starts[words[i, k] + 1]
            pairs[place, 0], pairs[place, 1] = i, k
            starts[words[i, k] + 1] = place + 1
    return pairs, starts[:-1]


@njit(cache=True, nogil=True)
def _log_density(
    X: np.ndarray, words: np.ndarray, packed: np.ndarray, constant: np.ndarray
) -> np.ndarray:
    """Word by word, so that each matrix is fetched once for all who want it."""
    W, D, width = len(packed), X.shape[1], packed.shape[2]
    pairs, starts = group_by_word(words, W)
    out = np.empty(words.shape, np.float32)
    for w in range(W):
        U, last = packed[w], starts[w + 1] - 1
        for p in range(starts[w], last + 1, 6):  # six rows at a time, in registers
            i0, i1 = pairs[p, 0], pairs[min(p + 1, last), 0]
            i2, i3 = pairs[min(p + 2, last), 0], pairs[min(p + 3, last), 0]
            i4, i5 = pairs[min(p + 4, last), 0], pairs[min(p + 5, last), 0]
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
            for q in range(min(6, last + 1 - p)):
                out[pairs[p + q, 0], pairs[p + q, 1]] = constant[w] - squares[q] / 2
    return out
