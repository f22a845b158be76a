"""From patches back to pixels: equation 4 of Larlus and Jurie.

p(pixel is figure)  is proportional to  the sum, over the patches that hold it,
                                        of p(z[i] = figure) p(pixel | patch i)
"""

import numpy as np
from scipy import sparse

from lmvlib._support.checks import check_positive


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
    # The weight is a product of one along x and one along y, and a grid has few
    # different ones of each. So the sum over patches is a product of matrices.
    across, columns = _weights(frames[:, 0], frames[:, 2], shape[1], spread)
    down, rows = _weights(frames[:, 1], frames[:, 2], shape[0], spread)

    def total(amounts: np.ndarray) -> np.ndarray:
        return down.T @ (sparse.csr_array((amounts, (rows, columns))) @ across)

    weighted, weight = total(values), total(np.ones_like(values))
    weighted[weight == 0], weight[weight == 0] = values.mean(), 1
    weighted /= weight
    return weighted.clip(values.min(), values.max(), out=weighted)


def _weights(
    centres: np.ndarray, sizes: np.ndarray, length: int, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: the (m, length) different weights, and each patch's row."""
    pairs, rows = np.unique(centres + 1j * sizes, return_inverse=True)
    centre, size = pairs.real[:, None], pairs.imag[:, None]
    first, last = (centre - size / 2).min(), (centre + size / 2).max()
    u = (np.clip(np.arange(length) + 0.5, first, last) - centre) / size
    weights = np.exp(-0.5 * (u / spread) ** 2) * (np.abs(u) <= 0.5 + 1e-9) / size
    return weights.astype(np.float32), rows
