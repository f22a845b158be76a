"""The 13 scene categories of Fei-Fei and Perona, 8 of them Oliva and Torralba's."""

import hashlib

import numpy as np

from lmvlib._support.checks import check_integer
from lmvlib.datasets.location import data_folder
from lmvlib.io.folders import Dataset, image_files

# Folder and name: four natural, five man-made outdoor, then four indoor categories.
CATEGORIES = {
    "MITcoast": "coast",
    "MITforest": "forest",
    "MITmountain": "mountain",
    "MITopencountry": "open country",
    "MIThighway": "highway",
    "MITinsidecity": "inside city",
    "MITstreet": "street",
    "CALsuburb": "suburb",
    "MITtallbuilding": "tall building",
    "bedroom": "bedroom",
    "kitchen": "kitchen",
    "livingroom": "living room",
    "PARoffice": "office",
}
N_IMAGES = 3859


def load_scenes() -> Dataset:
    """3,859 images, in the order of CATEGORIES. Other folders are ignored."""
    folder = data_folder("scenes")
    files = [image_files(folder / name) for name in CATEGORIES]
    target = np.repeat(np.arange(len(files)), [len(paths) for paths in files])
    if len(target) != N_IMAGES:
        raise ValueError(f"{folder} has {len(target)} images, not {N_IMAGES}")
    return Dataset(sum(files, []), target, list(CATEGORIES.values()))


def duplicate_groups(data: Dataset) -> np.ndarray:
    """For each image, the position of the first file with the same bytes."""
    first: dict[bytes, int] = {}
    digests = (hashlib.sha256(path.read_bytes()).digest() for path in data.paths)
    return np.array([first.setdefault(d, i) for i, d in enumerate(digests)])


def split_scenes(seed: int = 0, n_train: int = 100) -> tuple[Dataset, Dataset]:
    """The paper's split: `n_train` random images a category, and the rest to test.

    Identical files, of which there are 18 pairs, stay on one side.
    """
    check_integer("n_train", n_train)
    data = load_scenes()
    smallest = np.bincount(data.target).min()
    if n_train >= smallest:
        raise ValueError(f"n_train must be under {smallest}, the smallest category")
    groups = duplicate_groups(data)
    room = np.full(len(data.target_names), n_train)
    is_train = np.zeros(len(data), bool)
    for group in np.random.default_rng(seed).permutation(np.unique(groups)):
        members = groups == group
        needed = np.bincount(data.target[members], minlength=len(room))
        if (needed <= room).all():
            room -= needed
            is_train |= members
    return data.subset(is_train), data.subset(~is_train)
