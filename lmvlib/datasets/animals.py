"""The Birds and Butterflies data sets of Lazebnik, Schmid and Ponce."""

import numpy as np

from lmvlib._support.checks import check_choice
from lmvlib.datasets.location import data_folder, load_set
from lmvlib.io.folders import Dataset


def load_birds() -> Dataset:
    """600 images of 6 birds, each class in the order of the official split."""
    data = load_set("birds", 600)
    lines = (data_folder("birds") / "birds_f_numbers.txt").read_text().splitlines()
    numbers = np.array([int(line) for line in lines if line.strip().isdigit()])
    # The list names the classes alphabetically, and numbers their files from 1.
    order = 100 * data.target + numbers - 1 if len(numbers) == 600 else numbers
    if sorted(order) != list(range(600)):
        raise ValueError("birds_f_numbers.txt must list 1 to 100 for each of 6 classes")
    return data.subset(order)


def load_butterflies() -> Dataset:
    """619 images of 7 butterflies."""
    return load_set("butterflies", 619)


def split_birds(held_out: str = "test") -> tuple[Dataset, Dataset]:
    """The official split, as (training images, held-out images).

    "test" gives 50 and 50 images a class. "validation" divides those 50 training
    images into 20 and 30, and so leaves the test images out.
    """
    check_choice("held_out", held_out, ("test", "validation"))
    data = load_birds()
    rank = data.ranks()
    cut, end = (50, 100) if held_out == "test" else (20, 50)
    return data.subset(rank < cut), data.subset((cut <= rank) & (rank < end))


def split_butterflies(seed: int = 0) -> tuple[Dataset, Dataset]:
    """A random split of the paper's sizes: 26 training images a class, 437 to test."""
    data = load_butterflies()
    rank = data.ranks(seed)
    return data.subset(rank < 26), data.subset(rank >= 26)
