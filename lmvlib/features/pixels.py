"""Fei-Fei and Perona's simpler descriptor: a patch's normalised grey values."""

import numba
import numpy as np

from lmvlib._support.checks import check_integer, check_positive
from lmvlib.io.images import ImageLike, as_image


@numba.njit(cache=True, nogil=True, fastmath=True)
def _describe(
    image: np.ndarray, frames: np.ndarray, side: int, damping: float
) -> np.ndarray:
    # integral[i, j] sums the pixels above and to the left of the point (j, i). It
    # is bilinear between such points, so interpolating it gives exact cell sums, and
    # extrapolating it repeats the border.
    height, width = image.shape
    integral = np.zeros((height + 1, width + 1))
    for i in range(height):
        row = 0.0
        for j in range(width):
            row += image[i, j]
            integral[i + 1, j + 1] = integral[i, j + 1] + row

    out = np.empty((len(frames), side * side), np.float32)
    corner, v = np.empty((side + 1, side + 1)), np.empty(side * side)
    for n in range(len(frames)):
        cell = frames[n, 2] / side
        for a in range(side + 1):
            y = frames[n, 1] + cell * (a - side / 2)
            i = int(min(max(y, 0), height - 1))
            for b in range(side + 1):
                x = frames[n, 0] + cell * (b - side / 2)
                j = int(min(max(x, 0), width - 1))
                p, q = integral[i, j], integral[i + 1, j]
                p += (x - j) * (integral[i, j + 1] - p)
                q += (x - j) * (integral[i + 1, j + 1] - q)
                corner[a, b] = p + (y - i) * (q - p)
        for a in range(side):
            for b in range(side):
                right = corner[a + 1, b + 1] - corner[a, b + 1]
                v[a * side + b] = (right - corner[a + 1, b] + corner[a, b]) / cell**2
        v -= v.mean()
        # The floor keeps rounding error in a flat patch from being stretched.
        out[n] = v / max(np.sqrt(v.var() + damping**2), 1e-4)
    return out


def pixel_descriptors(
    image: ImageLike, frames: np.ndarray, side: int = 11, damping: float = 0.03
) -> np.ndarray:
    """Return (n, side * side) float32 descriptors of the (n, 3) `frames`.

    A patch is cut into side x side cells, v holds each cell's mean grey value, and
    the descriptor is (v - mean v) / sqrt(var v + damping**2). With `damping=0` the
    faintest noise is stretched to full contrast; a flat patch gives zeros either way.
    Beyond its border, the image repeats its outermost pixels. `side` is at most 100.
    """
    check_integer("side", side, most=100)
    check_positive("damping", damping, or_zero=True, most=10**12)
    image = as_image(image)
    frames = np.asarray(frames, np.float64)
    if frames.ndim != 2 or frames.shape[1] != 3:
        raise ValueError(f"frames must have shape (n, 3), got {frames.shape}")
    if not (np.all(np.abs(frames) < 1e6) and np.all(frames[:, 2] >= 1e-3)):
        raise ValueError("frames must be finite pixel positions with positive sizes")
    return _describe(image, frames, side, float(damping))
