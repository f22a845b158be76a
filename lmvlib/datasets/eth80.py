"""Four classes of Leibe and Schiele's ETH-80."""

import numpy as np

from lmvlib.datasets.location import load_set
from lmvlib.io.folders import Dataset


def load_eth80() -> Dataset:
    """820 images: 41 views of five apples, cars, cows and cups.

    The folder of each path names its object, as in `cow3`.
    """
    return load_views("eth80")


def load_views(folder: str) -> Dataset:
    """820 views, in a folder for each object, labelled by the objects' kinds."""
    objects = load_set(folder, 820)
    kinds = [name.rstrip("0123456789") for name in objects.target_names]
    names, classes = np.unique(kinds, return_inverse=True)
    return Dataset(objects.paths, classes[objects.target], names.tolist())
