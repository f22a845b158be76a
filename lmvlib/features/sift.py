"""Upright SIFT descriptors (Lowe 2004) at given frames.

A frame is (x, y, size): the centre and the side of a square patch, in pixels.
The pixel in row i and column j has its centre at x = j + 0.5, y = i + 0.5.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numba.extending import register_jitable
from PIL import Image
from scipy.ndimage import gaussian_filter

from lmvlib._support.checks import check_choice, check_positive
from lmvlib._support.simd import LANES, load, splat, store, total
from lmvlib.io.images import ImageLike, as_image

CELLS, ANGLES = 4, 8
N_FEATURES = CELLS * CELLS * ANGLES
f32 = np.float32


def sift_descriptors(
    image: ImageLike,
    frames: np.ndarray,
    *,
    resolution: float = 4.0,
    blur: float = 0.5,
    contrast: float = 0.0,
    root: bool = False,
    color: str | None = None,
    color_weight: float = 1.0,
) -> np.ndarray:
    """Describe (n, 3) `frames` by (n, 128) float32 histograms of gradients.

    Entries are ordered by cell row, cell column and angle, which runs from the
    x axis towards the y axis in 8 steps. Outside the image the gradient is zero.

    Parameters
    ----------
    resolution
        The image is shrunk, in half octaves, until a cell is about this many
        pixels wide. It is never enlarged.
    blur
        Standard deviation of the smoothing of the shrunk image, in its pixels.
    contrast
        A patch's contrast is the length of its raw histogram, in grey levels
        per cell. A descriptor has length 1 above this value and fades to zero
        below it, so that noise in a flat patch is not magnified.
    root
        Return RootSIFT: the square root of the histogram scaled to sum to 1.
    color
        "opponent" gives (n, 384): histograms of brightness, red against green and
        yellow against blue. They are normalised as one, which keeps their relative
        strengths: a grey image gets its grey descriptor, and then zeros. Like all
        SIFT, it sees changes of colour, and not the colour of a flat patch.
    color_weight
        Multiplies the two colour channels. Raise it if only colour should matter.
    """
    check_choice("color", color, (None, "opponent"))
    check_positive("color_weight", color_weight)
    if color_weight > 1000:
        raise ValueError(f"color_weight must be at most 1,000, got {color_weight}")
    check_positive("resolution", resolution, most=10**12)
    check_positive("blur", blur, or_zero=True, most=100)
    check_positive("contrast", contrast, or_zero=True, most=10**12)
    frames = np.asarray(frames, np.float64)
    if frames.ndim != 2 or frames.shape[1] != 3:
        raise ValueError(f"frames must have shape (n, 3), got {frames.shape}")
    if not (np.all(np.abs(frames) < 1e6) and np.all(frames[:, 2] >= 1e-3)):
        raise ValueError("frames must be finite pixel positions with positive sizes")

    pixels = as_image(image, copy=False, color=color is not None)
    channels = _opponent_channels(pixels, color_weight) if color else [pixels]
    histograms = np.empty((3 if color else 1, len(frames), N_FEATURES), f32)
    levels = np.rint(2 * np.log2(frames[:, 2] / (CELLS * resolution))).clip(0)
    for picture, out in zip(map(Image.fromarray, channels), histograms):
        for level in np.unique(levels):
            small = _shrink(picture, 2 ** (level / 2))
            planes = _orientation_planes(gaussian_filter(np.asarray(small), blur))
            rows = np.flatnonzero(levels == level)
            zoom = np.divide(small.size, picture.size)
            centres, cells = frames[rows, :2] * zoom, frames[rows, 2:] * zoom / CELLS
            _pool(planes, centres, cells, rows, out)
            # With two levels' planes alive, the allocator hands their memory back to
            # the system after each image, and fetching it again adds half to the time.
            del planes
    descriptors = np.hstack(tuple(histograms)) if color else histograms[0]
    _normalise(descriptors, f32(contrast), bool(root))
    return descriptors


def _opponent_channels(rgb: np.ndarray, weight: float) -> Iterator[np.ndarray]:
    """Van de Sande's three channels over sqrt(3), so that the first is a grey level."""
    R, G, B = np.moveaxis(rgb, 2, 0)
    yield (R + G + B) / f32(3)
    yield (R - G) * f32(weight / np.sqrt(6))
    yield (R + G - B - B) * f32(weight / np.sqrt(18))


def _shrink(picture: Image.Image, factor: float) -> Image.Image:
    shape = np.rint(np.array(picture.size) / factor).clip(1).astype(int)
    return picture.resize(tuple(shape), Image.Resampling.BILINEAR, reducing_gap=2)


@njit(inline="always")
def _angle(gx: f32, gy: f32) -> f32:
    """arctan2 in eighths of a turn, within 0.002, by a formula that vectorises."""
    ax, ay = abs(gx), abs(gy)
    r = min(ax, ay) / (max(ax, ay) + f32(1e-30))
    a = r + r * (f32(1) - r) * (f32(0.3116) + f32(0.0844) * r)
    a = f32(2) - a if ay > ax else a
    a = f32(4) - a if gx < 0 else a
    return f32(8) - a if gy < 0 else a


def _orientation_planes(image: np.ndarray) -> np.ndarray:
    """(height, width + 1, 8): each pixel's gradient, as a histogram of angles.

    The spare column lets `_pool` read two pixels at a time.
    """
    height, width = image.shape
    planes = np.zeros((height, width + 1, ANGLES), f32)
    _share_gradients(image, planes, np.empty(width, f32), np.empty(width, f32))
    return planes


@njit(cache=True, nogil=True, error_model="numpy")
def _share_gradients(
    image: np.ndarray, planes: np.ndarray, length: np.ndarray, angle: np.ndarray
) -> None:
    """Share each gradient's length between its two nearest angles, in `planes`.

    `length` and `angle` are room for one row of pixels.
    """
    height, width = image.shape
    for y in range(1, height - 1):
        left, right = image[y, :-2], image[y, 2:]
        above, below = image[y - 1, 1:-1], image[y + 1, 1:-1]
        for x in range(width - 2):
            gx, gy = f32(0.5) * (right[x] - left[x]), f32(0.5) * (below[x] - above[x])
            length[x], angle[x] = np.sqrt(gx * gx + gy * gy), _angle(gx, gy)
        for x in range(width - 2):
            lower = int(angle[x])
            share = length[x] * (angle[x] - f32(lower))
            planes[y, x + 1, lower % ANGLES] = length[x] - share
            planes[y, x + 1, (lower + 1) % ANGLES] = share


@register_jitable(error_model="numpy")
def _cell_weights(
    centre: float, cell: float, n: int, weights: np.ndarray
) -> tuple[int, int]:
    """Along one axis, fill weights[pixel - first, cell]; return (first, count).

    A weight is a triangle that peaks at the cell's centre, times a Gaussian
    window whose standard deviation is half the patch.
    """
    first = min(max(int(centre - 2.5 * cell + 0.5), 0), n)
    count = max(min(int(centre + 2.5 * cell + 0.5), n) - first, 0)
    # The window, exp(-u^2 / 8), changes by a ratio that itself changes by a constant.
    u, step = (first + 0.5 - centre) / cell, 1 / cell
    window, ratio = np.exp(-u * u / 8), np.exp(-(2 * u + step) * step / 8)
    change = np.exp(-step * step / 4)
    for p in range(count):
        for c in range(CELLS):
            weights[p, c] = f32(window) * max(f32(1) - abs(f32(u + 1.5 - c)), f32(0))
        u, window, ratio = u + step, window * ratio, ratio * change
    return first, count


@njit(cache=True, nogil=True, error_model="numpy")
def _pool(
    planes: np.ndarray,
    centres: np.ndarray,
    cells: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sum the planes over each patch's cells: down the columns, then across.

    Neighbours in a row of the grid share their column sums.
    """
    height, stride = planes.shape[:2]
    wx, wy = np.empty((stride, CELLS), f32), np.empty((height, CELLS), f32)
    columns = np.empty((stride + 1, 2 * LANES), f32)  # 4 cell rows by 8 angles
    pair = np.empty((CELLS, LANES), f32)
    sums = np.empty((CELLS, CELLS, ANGLES), f32)
    y0 = ny = done = 0
    for k, row in enumerate(rows):
        x0, nx = _cell_weights(centres[k, 0], cells[k, 0], stride - 1, wx)
        if not (
            k > 0
            and centres[k, 1] == centres[k - 1, 1]
            and centres[k, 0] >= centres[k - 1, 0]
            and cells[k, 1] == cells[k - 1, 1]
            and cells[k, 0] == cells[k - 1, 0]
        ):
            y0, ny = _cell_weights(centres[k, 1], cells[k, 1], height, wy)
            done = 0
        for x in range(max(x0, done), x0 + nx, 2):  # two pixels' angles to a vector
            s0 = s1 = s2 = s3 = splat(0)
            for y in range(ny):
                v = load(planes, ((y0 + y) * stride + x) * ANGLES)
                s0, s1 = s0 + v * splat(wy[y, 0]), s1 + v * splat(wy[y, 1])
                s2, s3 = s2 + v * splat(wy[y, 2]), s3 + v * splat(wy[y, 3])
            for r, s in enumerate((s0, s1, s2, s3)):
                store(pair, r * LANES, s)
                for a in range(ANGLES):
                    columns[x, r * ANGLES + a] = pair[r, a]
                    columns[x + 1, r * ANGLES + a] = pair[r, ANGLES + a]
            done = x + 2
        for half in range(2):  # two cell rows' angles to a vector
            s0 = s1 = s2 = s3 = splat(0)
            for x in range(nx):
                v = load(columns, (2 * (x0 + x) + half) * LANES)
                s0, s1 = s0 + v * splat(wx[x, 0]), s1 + v * splat(wx[x, 1])
                s2, s3 = s2 + v * splat(wx[x, 2]), s3 + v * splat(wx[x, 3])
            # A mean over the cell's area, of gradients per cell instead of per pixel.
            for c, s in enumerate((s0, s1, s2, s3)):
                store(sums, (2 * c + half) * LANES, s * splat(1 / cells[k, 1]))
        for r in range(CELLS):
            for c in range(CELLS):
                for a in range(ANGLES):
                    out[row, (r * CELLS + c) * ANGLES + a] = sums[c, r, a]


@njit(inline="always")
def _sum(d: np.ndarray, squares: bool) -> f32:
    # Channel by channel: the compiler unrolls a loop of fixed length.
    result = f32(0)
    for first in range(0, len(d), N_FEATURES):
        s = splat(0)
        for j in range(0, N_FEATURES, LANES):
            s += load(d, first + j) * (load(d, first + j) if squares else splat(1))
        result += total(s)
    return result


@njit(cache=True, nogil=True, error_model="numpy")
def _normalise(descriptors: np.ndarray, contrast: f32, root: bool) -> None:
    """Scale to length 1, cap at 0.2 and scale again, in place."""
    for i in range(len(descriptors)):
        d = descriptors[i]
        length = np.sqrt(_sum(d, True))
        if length < 1e-5:  # rounding noise on a flat patch
            d[:] = 0
            continue
        for j in range(len(d)):
            capped = min(d[j], f32(0.2) * length)
            d[j] = np.sqrt(capped) if root else capped
        scale = length / max(length, contrast) / np.sqrt(_sum(d, True))
        for j in range(len(d)):
            d[j] *= scale
