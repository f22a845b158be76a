"""Four classes of Leibe and Schiele's ETH-80."""

import numpy as np

from lmvlib.datasets.location import data_folder
from lmvlib.io.folders import Dataset, load_folder


def load_eth80() -> Dataset:
    """820 images: 41 views of five apples, cars, cows and cups.

    The folder of each path names its object, as in `cow3`.
    """
    objects = load_folder(data_folder("eth80"))
    if len(objects) != 820:
        raise ValueError(f"{data_folder('eth80')} has {len(objects)} images, not 820")
    kinds = [name.rstrip("0123456789") for name in objects.target_names]
    names, classes = np.unique(kinds, return_inverse=True)
    return Dataset(objects.paths, classes[objects.target], names.tolist())
