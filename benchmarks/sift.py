"""DenseSIFT beside VLFeat and OpenCV."""

import ctypes
import ctypes.util
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.inputs import picture
from benchmarks.measure import timed
from lmvlib import DenseSIFT


def _vlfeat(image: np.ndarray, sizes: np.ndarray, n: int) -> tuple[float, int] | None:
    """Flat-window dense SIFT at each size, with the whole step nearest to our grid's.

    Its filters are built off the clock, and it is not asked to smooth the image.
    """
    if (path := ctypes.util.find_library("vl")) is None:
        return None
    vl, (height, width) = ctypes.CDLL(path), image.shape
    vl.vl_dsift_new_basic.restype = ctypes.POINTER(ctypes.c_int)
    filters = []
    for size in sizes:
        cell = round(size / 4)
        room = (width - 3 * cell) * (height - 3 * cell)
        step = round(np.sqrt(room * len(sizes) / n))
        filters.append(vl.vl_dsift_new_basic(width, height, step, cell))
        # Its accessors are inline, so use VlDsiftFilter's fields as dsift.h lays
        # them out: 13 is useFlatWindow, and 16 is numFrames.
        filters[-1][13] = 1
    pixels = image.ctypes.data_as(ctypes.c_void_p)
    seconds, _ = timed(lambda: [vl.vl_dsift_process(f, pixels) for f in filters], 20)
    n_frames = sum(f[16] for f in filters)
    for f in filters:
        vl.vl_dsift_delete(f)
    return seconds, n_frames


def _opencv(image: np.ndarray, frames: np.ndarray) -> tuple[float, int] | None:
    if not find_spec("cv2"):
        return None
    import cv2

    cv2.setNumThreads(1)
    # Its patch is 6 keypoint sizes wide.
    points = [cv2.KeyPoint(x - 0.5, y - 0.5, size / 6, 0) for x, y, size in frames]
    sift, grey = cv2.SIFT.create(), np.rint(255 * image).astype(np.uint8)
    seconds, (_, descriptors) = timed(lambda: sift.compute(grey, points), 3)
    return seconds, len(descriptors)


def against_peers(sizes: list[int] | None) -> dict[str, Any]:
    """(seconds, patches) for each library; `sizes` in pixels, or our defaults."""
    image, n = picture(), 10_000
    ours = DenseSIFT(n, sizes=sizes, reference=None) if sizes else DenseSIFT(n)
    seconds, (_, frames) = timed(lambda: ours.extract(image), 20)
    return {
        "lmvlib": (seconds, len(frames)),
        "VLFeat": _vlfeat(image, np.unique(frames[:, 2]), n),
        "OpenCV": _opencv(image, frames),
        "pixels": np.unique(frames[:, 2]).round(),
    }
