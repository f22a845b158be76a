"""Three of Fei-Fei and Perona's four detectors; the fourth is in `saliency`.

A detector returns (n, 3) float32 *frames*: the centre x, y and the side of square
patches, in pixels. The defaults are those of the paper's section 2.2.1.
"""

from typing import Any

import numpy as np
from skimage.feature import peak_local_max
from skimage.filters import gaussian
from skimage.transform import downscale_local_mean

from lmvlib._support.checks import check_integer, check_positive, make_rng
from lmvlib.io.images import ImageLike, as_image

SIGMAS_PER_SIDE = 12  # Lowe's descriptor is 4 cells wide, and a cell 3 sigma
LEVELS_PER_OCTAVE = 3
EDGE_RATIO = 10  # the most that a blob's two curvatures may differ by


def check_sizes(sizes: Any, least: float = 1) -> None:
    """Require the smallest and the largest side of a patch, in that order."""
    if np.shape(sizes) != (2,) or not least <= sizes[0] <= sizes[1] < np.inf:
        raise ValueError(
            f"sizes must be a pair with {least} <= smallest <= largest, got {sizes!r}"
        )


def full_range(image: ImageLike, color: bool = False) -> np.ndarray:
    """`as_image`, with data of 8 to 14 bits in a 16-bit file stretched to [0, 1].

    The detectors' thresholds and bins, and the descriptors' damping, are shares of
    white, which such data, as from a scientific camera, never comes near.
    """
    image = as_image(image, color=color)
    if image.max() > 0.25:
        return image
    levels = np.rint(image * 65535)
    if np.abs(image * 65535 - levels).max() > 0.01 or not np.any(levels % 257):
        return image  # floats, or 8 bits: it really is dark
    bits = next(b for b in (8, 10, 12, 14, 16) if levels.max() < 2**b)
    return levels / np.float32(2**bits - 1)


def grid_frames(
    image: ImageLike,
    spacing: int = 10,
    sizes: tuple[float, float] = (10, 30),
    random_state: Any = None,
) -> np.ndarray:
    """Return frames on a centred grid, each of a random size.

    A patch that would cross the border is shrunk until it fits.
    """
    check_integer("spacing", spacing)
    check_sizes(sizes)
    height, width = as_image(image).shape

    def centres(length: int) -> np.ndarray:
        n = (length - sizes[0]) // spacing + 1
        return length / 2 + spacing * (np.arange(n) - (n - 1) / 2)

    x, y = (a.ravel() for a in np.meshgrid(centres(width), centres(height)))
    room = 2 * np.min([x, y, width - x, height - y], axis=0)
    size = np.minimum(make_rng(random_state).uniform(*sizes, len(x)), room)
    return np.column_stack([x, y, size]).astype(np.float32)


def random_frames(
    image: ImageLike,
    n_patches: int = 500,
    sizes: tuple[float, float] = (10, 30),
    random_state: Any = None,
) -> np.ndarray:
    """Return frames of a random size, each at a random place where it fits."""
    check_integer("n_patches", n_patches, most=10**6)
    check_sizes(sizes)
    height, width = as_image(image).shape
    if min(height, width) < sizes[0]:
        return np.empty((0, 3), np.float32)
    rng = make_rng(random_state)
    size = rng.uniform(sizes[0], min(sizes[1], height, width), n_patches)
    x, y = (rng.uniform(size / 2, length - size / 2) for length in (width, height))
    return np.column_stack([x, y, size]).astype(np.float32)


def dog_frames(
    image: ImageLike,
    n_patches: int = 500,
    sizes: tuple[float, float] = (20, 120),
    threshold: float = 0.005,
) -> np.ndarray:
    """Return frames at up to `n_patches` bright or dark blobs, the strongest first.

    A blob is an extremum, over place and scale, of the difference of Gaussians that
    exceeds `threshold` and does not lie along an edge (Lowe). Its frame is upright,
    12 sigma wide, and may cross the border.
    """
    check_integer("n_patches", n_patches, most=10**6)
    check_sizes(sizes, least=6)
    check_positive("threshold", threshold, or_zero=True)
    image = full_range(image)
    shrink = max(1, int(sizes[0] // 10))  # keeps sigma above 0.8 of a reduced pixel
    height, width = (length // shrink * shrink for length in image.shape)
    if min(height, width) < 3 * shrink:
        return np.empty((0, 3), np.float32)
    small = downscale_local_mean(image[:height, :width], shrink)

    # An extremum needs a level on each side, and a difference needs two blurs.
    n_levels = int(LEVELS_PER_OCTAVE * np.log2(sizes[1] / sizes[0])) + 1
    sides = sizes[0] * 2 ** (np.arange(-1, n_levels + 2) / LEVELS_PER_OCTAVE)
    blurred = [gaussian(small, side / SIGMAS_PER_SIDE / shrink) for side in sides]
    dog = np.diff(blurred, axis=0)
    s, i, j = peak_local_max(np.abs(dog), threshold_abs=threshold).T

    # Along an edge, one eigenvalue of the Hessian is much larger than the other.
    dxx = dog[s, i, j + 1] + dog[s, i, j - 1] - 2 * dog[s, i, j]
    dyy = dog[s, i + 1, j] + dog[s, i - 1, j] - 2 * dog[s, i, j]
    dxy = sum(a * b * dog[s, i + a, j + b] for a in (-1, 1) for b in (-1, 1)) / 4
    determinant, trace = dxx * dyy - dxy**2, dxx + dyy
    is_blob = EDGE_RATIO * trace**2 < (EDGE_RATIO + 1) ** 2 * determinant
    frames = np.column_stack([(j + 0.5) * shrink, (i + 0.5) * shrink, sides[s]])
    return frames[is_blob][:n_patches].astype(np.float32)
