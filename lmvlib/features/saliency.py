"""Kadir and Brady's saliency detector (IJCV 45(2), 2001).

A disc is salient if its grey levels are unpredictable (high entropy H), more so
than in a slightly smaller or larger disc, and if their histogram changes quickly
with the radius (high weight W). Its saliency is H * W.
"""

import numba
import numpy as np
from scipy.special import xlogy

from lmvlib._support.checks import check_integer, check_positive
from lmvlib._support.simd import LANES, load, splat, store
from lmvlib.features.detectors import check_sizes, full_range
from lmvlib.io.images import ImageLike

N_BINS = LANES  # a whole histogram is one vector


# No fastmath: it lets the compiler reorder the sums, and it need not choose the same
# order for the copy that it runs first as for the copy that it caches.
@numba.njit(cache=True, nogil=True)
def _peaks(
    bins: np.ndarray, radii: np.ndarray, step: int, n_log_n: np.ndarray
) -> np.ndarray:
    """Return x, y, radius, H * W wherever H peaks among consecutive `radii`."""
    height, width = bins.shape
    # `left` holds the histogram of bins[y, :x] for each y and x, so that a row of a
    # disc costs one subtraction, however long it is.
    spare = np.zeros((height * (width + 1) + 1) * N_BINS, np.float32)
    skip = -np.intp(spare.ctypes.data) % 64 // 4  # one histogram, one cache line
    left = spare[skip : skip + len(spare) - N_BINS]
    for y in range(height):
        for x in range(width):
            left[(y * (width + 1) + x + 1) * N_BINS + bins[y, x]] = 1
        for x in range(width):
            at = (y * (width + 1) + x) * N_BINS
            store(left, at + N_BINS, load(left, at) + load(left, at + N_BINS))

    # Where each row of each disc starts and ends in `left`, from the disc's centre.
    ends = np.zeros((len(radii), 2 * radii[-1] + 1, 2), np.intp)
    area = np.zeros(len(radii), np.intp)
    for s, r in enumerate(radii):
        for dy in range(-r, r + 1):
            dx = int(np.sqrt(r * r - dy * dy + 0.5))
            ends[s, dy + r, 0] = (dy * (width + 1) - dx) * N_BINS
            ends[s, dy + r, 1] = (dy * (width + 1) + dx + 1) * N_BINS
            area[s] += 2 * dx + 1

    counts = np.empty((len(radii), N_BINS), np.float32)
    entropy = np.empty(len(radii))
    most = (height // step + 1) * (width // step + 1) * (len(radii) // 2)
    found = np.empty((most, 4), np.float32)
    n_found = 0
    for y in range(0, height, step):
        for x in range(0, width, step):
            room = min(y, x, height - 1 - y, width - 1 - x)
            at = (y * (width + 1) + x) * N_BINS
            for s in range(min(len(radii), room - radii[0] + 1)):
                histogram = splat(0)
                for row in range(2 * radii[s] + 1):
                    start, end = at + ends[s, row, 0], at + ends[s, row, 1]
                    histogram += load(left, end) - load(left, start)
                store(counts, s * N_BINS, histogram)
                total = 0.0
                for b in range(N_BINS):
                    total += n_log_n[np.uintp(np.int32(counts[s, b]))]
                entropy[s] = (n_log_n[area[s]] - total) / area[s]

                # The margin keeps rounding from making a peak of a plateau.
                if s >= 2 and entropy[s - 1] > max(entropy[s - 2], entropy[s]) + 1e-9:
                    change, u, v = 0.0, 1 / area[s - 1], 1 / area[s - 2]
                    for b in range(N_BINS):
                        change += abs(u * counts[s - 1, b] - v * counts[s - 2, b])
                    r = radii[s - 1]
                    found[n_found, 0], found[n_found, 1] = x + 0.5, y + 0.5
                    found[n_found, 2] = r
                    found[n_found, 3] = entropy[s - 1] * r * r / (2 * r - 1) * change
                    n_found += 1
    return found[:n_found]


@numba.njit(cache=True, nogil=True)
def _suppress(peaks: np.ndarray, n_patches: int) -> np.ndarray:
    """Go down the peaks, keeping those whose centre no kept disc covers."""
    kept = np.empty((min(n_patches, len(peaks)), 4), np.float32)
    n = 0
    for i in range(len(peaks)):
        x, y = peaks[i, 0], peaks[i, 1]
        for j in range(n):
            if (x - kept[j, 0]) ** 2 + (y - kept[j, 1]) ** 2 <= kept[j, 2] ** 2:
                break
        else:
            kept[n] = peaks[i]
            n += 1
            if n == n_patches:
                break
    return kept[:n]


def saliency_peaks(
    image: ImageLike, sizes: tuple[float, float] = (10, 30), step: int = 2
) -> np.ndarray:
    """Return (n, 4) rows of x, y, radius, saliency.

    There is a row for each disc, centred on every `step`-th pixel and with an even
    diameter within `sizes`, at which the entropy peaks over the radius.
    """
    check_integer("step", step)
    check_sizes(sizes, least=2)
    image = full_range(image)
    largest = int(min(sizes[1], *image.shape) // 2)
    radii = np.arange(int(np.ceil(sizes[0] / 2)) - 1, largest + 2)
    if len(radii) < 3:
        return np.empty((0, 4), np.float32)
    bins = np.clip(image * N_BINS, 0, N_BINS - 1).astype(np.uint8)
    n = np.arange((2 * radii[-1] + 1) ** 2 + 1.0)
    return _peaks(bins, radii, step, xlogy(n, n))


def saliency_frames(
    image: ImageLike,
    n_patches: int = 200,
    sizes: tuple[float, float] = (10, 30),
    threshold: float = 0.4,
    step: int = 2,
) -> np.ndarray:
    """Return (n, 3) frames at up to `n_patches` salient discs, the best first.

    Discs with less than `threshold` times the image's highest saliency are dropped,
    and so are those centred inside a more salient one.
    """
    check_integer("n_patches", n_patches, most=10**6)
    check_positive("threshold", threshold, or_zero=True)
    peaks = saliency_peaks(image, sizes, step)
    peaks = peaks[peaks[:, 3] >= threshold * peaks[:, 3].max(initial=0)]
    peaks = peaks[np.argsort(-peaks[:, 3], kind="stable")]
    return _suppress(peaks, n_patches)[:, :3] * np.array([1, 1, 2], np.float32)
