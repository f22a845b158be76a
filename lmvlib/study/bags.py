"""The data sets' descriptors and fits, kept on disk so that a second run is quick."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.base import clone

from lmvlib.datasets import Dataset, read_image, split_birds, split_butterflies
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.patches import PatchFeatures
from lmvlib.study.fingerprints import Fingerprint
from lmvlib.study.settings import SIFT
from lmvlib.study.storage import cached


def split(data: str, seed: int) -> tuple[Dataset, Dataset]:
    """Training and test images of "birds", or by `seed` of "butterflies"."""
    return split_birds() if data == "birds" else split_butterflies(seed)


def describe(
    images: Dataset, features: Mapping[str, Any] | None = None
) -> list[np.ndarray]:
    """The images' bags from the book's SIFT, changed by `features`. Kept on disk."""
    sift = DenseSIFT(**SIFT).set_params(**features or {})
    key = images.paths, sift.get_params()
    return cached(key, lambda: sift.transform(images.paths))


def patch_bags(features: PatchFeatures, paths: list[Path]) -> Iterator[np.ndarray]:
    """Each image's descriptors, kept on disk in half precision."""

    def describe(path: Path) -> np.ndarray:
        image = read_image(path)
        detect = partial(features.detect, image)
        if features.detector in ("saliency", "dog"):  # slow, and used twice
            frames = cached((path, features.detector), detect)
        else:
            frames = detect()
        return features.describe(image, frames).astype(np.float16)

    for path in paths:
        key = path, features.get_params()
        yield cached(key, partial(describe, path))


def fit_once(model: Any, bags: Sequence[np.ndarray], y: Any = None) -> Any:
    """A fitted copy of a seeded `model`. Experiments share equal fits, on disk."""
    key = Fingerprint(model).parts, bags, y
    return cached(key, lambda: clone(model).fit(bags, y))


def mean_image(paths: Sequence[Path], side: int) -> np.ndarray:
    """The mean of the images, each resized to (side, side), from 0 to 255."""
    small = [Image.fromarray(read_image(path)).resize((side, side)) for path in paths]
    return np.rint(255 * np.mean(small, axis=0)).astype(int)  # type: ignore[arg-type]


def crop(image: np.ndarray, frame: Sequence[float], side: int) -> np.ndarray:
    """The patch at a frame of x, y and size, as (side, side) pixels."""
    x, y, size = frame
    box = x - size / 2, y - size / 2, x + size / 2, y + size / 2
    return np.asarray(Image.fromarray(image).crop(box).resize((side, side)))


def mean_patches(
    paths: Sequence[Path],
    sift: DenseSIFT,
    words: Sequence[np.ndarray],
    wanted: np.ndarray,
    side: int = 20,
) -> np.ndarray:
    """Average the patches of each `wanted` word, and stretch the result to 0..255.

    `words[m]` gives the word of each of image m's frames. The result has the
    shape of `wanted`, followed by (side, side).
    """
    unique, inverse = np.unique(wanted, return_inverse=True)
    sums = np.zeros((len(unique), side, side))
    for path, w in zip(paths, words):
        image = read_image(path)
        frames = sift.frames(image.shape)
        for i in np.flatnonzero(np.isin(w, unique)):
            sums[unique.searchsorted(w[i])] += crop(image, frames[i], side)
    sums -= sums.min(axis=(1, 2), keepdims=True)
    sums /= sums.max(axis=(1, 2), keepdims=True).clip(1e-12)
    return np.rint(255 * sums).astype(int)[inverse.reshape(np.shape(wanted))]
