"""The images, descriptors and counts that the benchmarks share."""

import numpy as np
from skimage.transform import resize

from lmvlib import DenseSIFT
from lmvlib.datasets import photograph, split_birds
from lmvlib.study import records


def picture() -> np.ndarray:
    """A 640 x 480 photograph."""
    return resize(photograph("astronaut"), (480, 640)).astype(np.float32)


def birds() -> tuple[list[np.ndarray], np.ndarray]:
    """The bags and labels of the 300 training images."""
    train, _ = split_birds()
    return DenseSIFT().transform(train.paths), train.target


def scene_counts() -> dict[str, np.ndarray]:
    """The recorded SIFT words of the scenes' first split.

    `train` is (1300, 174) and `test` (650, 174), with labels `y_train` and `y_test`.
    """
    found = records.load("scenes_counts").query("descriptor == 'sift'").iloc[0]
    return {key: np.array(found[key]) for key in ("train", "test", "y_train", "y_test")}
