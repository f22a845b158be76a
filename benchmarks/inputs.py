"""The images, descriptors and counts that the benchmarks share."""

import numpy as np
from skimage.transform import resize

from lmvlib import DenseSIFT, KMeansVocabulary, PatchFeatures
from lmvlib.datasets import photograph, split_birds, split_scenes
from lmvlib.study.storage import cached


def picture() -> np.ndarray:
    """A 640 x 480 photograph."""
    return resize(photograph("astronaut"), (480, 640)).astype(np.float32)


def birds() -> tuple[list[np.ndarray], np.ndarray]:
    """The bags and labels of the 300 training images."""
    train, _ = split_birds()
    return DenseSIFT().transform(train.paths), train.target


def scene_counts() -> tuple[np.ndarray, np.ndarray]:
    """(1300, 174) counts of grid SIFT words in the training images, and labels."""
    train, _ = split_scenes(0)
    features = PatchFeatures("grid", "sift")

    def count() -> np.ndarray:
        bags = features.transform(train.paths)
        return KMeansVocabulary(174, random_state=0).fit_transform(bags)

    key = "benchmark", train.paths, features.get_params()
    return cached(key, count), train.target
