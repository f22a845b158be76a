"""From patches back to pixels: equation 4 of Larlus and Jurie.

p(pixel is figure)  is proportional to  the sum, over the patches that hold it,
                                        of p(z[i] = figure) p(pixel | patch i)
"""

import numpy as np
from scipy import sparse

from lmvlib._support.checks import check_positive
from lmvlib._support.threads import blocks

_MOST_WEIGHTS = 2**24  # along both axes; beyond that, patches are taken in groups


def pixel_map(
    frames: np.ndarray, values: np.ndarray, shape: tuple[int, ...], spread: float = 0.25
) -> np.ndarray:
    """Average (n,) `values` over the (n, 3) `frames` that hold each pixel: equation 4.

    p(pixel | patch) is a Gaussian about the patch's centre, with a standard
    deviation of `spread` times its size, and is zero outside it. The margin that
    no patch reaches repeats the nearest pixels, and a hole between patches takes
    the mean value. Returns a float32 array of `shape`.
    """
    check_positive("spread", spread)
    frames, values = np.asarray(frames, float), np.asarray(values, np.float32)
    if values.ndim != 1 or frames.shape != (len(values), 3) or len(values) == 0:
        raise ValueError(
            "frames and values must have shapes (n, 3) and (n,), with n > 0, got "
            f"{frames.shape} and {values.shape}"
        )
    x, y = _pixels(frames[:, 0::2], shape[1]), _pixels(frames[:, 1:], shape[0])
    weighted, weight = (np.zeros(shape[:2], np.float32) for _ in range(2))

    def total(amounts: np.ndarray) -> np.ndarray:
        return down.T @ (sparse.csr_array((amounts, (rows, columns))) @ across)

    for group in _groups(frames, shape):
        # The weight is a product of one along x and one along y, and a grid has few
        # different ones of each. So the sum over patches is a product of matrices.
        across, columns, xs = _weights(frames[group, 0], frames[group, 2], x, spread)
        down, rows, ys = _weights(frames[group, 1], frames[group, 2], y, spread)
        weighted[ys, xs] += total(values[group])
        weight[ys, xs] += total(np.ones_like(values[group]))
    weighted[weight == 0], weight[weight == 0] = values.mean(), 1
    weighted /= weight
    return weighted.clip(values.min(), values.max(), out=weighted)


def _groups(frames: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """All the patches at once, or if their weights are too many, neighbours."""
    x, y, size = frames.T
    if (
        len(frames) * sum(shape) <= _MOST_WEIGHTS
        or sum(
            len(np.unique(centres + 1j * size)) * n for centres, n in zip((y, x), shape)
        )
        <= _MOST_WEIGHTS
    ):
        return [np.arange(len(frames))]
    order = np.lexsort((x, y // 256))
    return [order[rows] for rows in blocks(len(order), 512)]


def _pixels(extents: np.ndarray, length: int) -> np.ndarray:
    """Pixels' places along one axis, moved to within the (n, 2) centres and sizes."""
    centre, size = extents.T
    first, last = (centre - size / 2).min(), (centre + size / 2).max()
    return np.clip(np.arange(length) + 0.5, first, last)


def _weights(
    centres: np.ndarray, sizes: np.ndarray, pixels: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray, slice]:
    """Along one axis: the different weights, each patch's row, and their pixels."""
    pairs, rows = np.unique(centres + 1j * sizes, return_inverse=True)
    centre, size = pairs.real[:, None], pairs.imag[:, None]
    first, last = (centre - size / 2).min(), (centre + size / 2).max()
    reached = slice(*np.searchsorted(pixels, [first - 1, last + 1]))
    u = (pixels[reached] - centre) / size
    weights = np.exp(-0.5 * (u / spread) ** 2) * (np.abs(u) <= 0.5 + 1e-9) / size
    return weights.astype(np.float32), rows, reached
