"""The steps that the chapters on Larlus and Jurie's experiments share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer
from sklearn.svm import SVC

from lmvlib import DenseSIFT, KMeansVocabulary, LatentMixtureVocabulary, read_image
from lmvlib.datasets import Dataset, split_birds, split_butterflies
from lmvlib.study.storage import cached

USES = ("sift", "dense", "kmeans", "mixture")


def split(data: str, seed: int) -> tuple[Dataset, Dataset]:
    """Training and test images of "birds", or by `seed` of "butterflies"."""
    return split_birds() if data == "birds" else split_butterflies(seed)


def describe(
    images: Dataset, features: Mapping[str, Any] | None = None
) -> list[np.ndarray]:
    """The images' bags from `DenseSIFT(**features)`, kept on disk for the next run."""
    sift = DenseSIFT(**features or {})
    key = images.paths, sift.get_params()
    return cached(key, lambda: sift.transform(images.paths), uses=["sift", "dense"])


def vocabulary(
    method: str, n_words: int, seed: int, n_sweeps: int = 50
) -> KMeansVocabulary | LatentMixtureVocabulary:
    """The unfitted words of one of the three methods."""
    if method == "KMEANS-BOF":
        return KMeansVocabulary(n_words, random_state=seed)
    starts = {"LDA-VOC-BOF": "kmeans", "per-class start": "per-class"}
    return LatentMixtureVocabulary(
        n_words,
        n_sweeps=n_sweeps,
        init=starts[method],
        random_state=seed,
    )


def classifier(C: float = 10) -> Pipeline:
    """Linear SVMs on the square roots of frequencies."""
    return make_pipeline(
        Normalizer("l1"),
        FunctionTransformer(np.sqrt),
        SVC(C=C, kernel="linear"),
    )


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
