"""DenseSIFT beside VLFeat and OpenCV."""

from typing import Any

import numpy as np

from benchmarks.inputs import picture
from benchmarks.measure import timed
from benchmarks.vlfeat import dense_sift
from lmvlib import DenseSIFT


def _vlfeat(image: np.ndarray, sizes: np.ndarray, n: int) -> tuple[float, int]:
    """It works on the whole image at each size, and is not asked to smooth it."""

    def describe() -> list[np.ndarray]:
        return [dense_sift(image, round(size / 4), n / len(sizes)) for size in sizes]

    seconds, bags = timed(describe, 20)
    return seconds, sum(map(len, bags))


def _opencv(image: np.ndarray, frames: np.ndarray) -> tuple[float, int]:
    import cv2

    cv2.setNumThreads(1)
    # Its patch is 6 keypoint sizes wide.
    points = [cv2.KeyPoint(x - 0.5, y - 0.5, size / 6, 0) for x, y, size in frames]
    sift, grey = cv2.SIFT.create(), np.rint(255 * image).astype(np.uint8)
    seconds, (_, descriptors) = timed(lambda: sift.compute(grey, points), 2)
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
