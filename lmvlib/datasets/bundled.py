"""Labelled images that need no download, cut from scikit-image's photographs."""

from collections.abc import Sequence

import numpy as np
import skimage.data
from PIL import Image

from lmvlib._support.checks import check_choice, check_integer
from lmvlib.io.images import LUMA, as_image

# The other images of skimage.data need the network.
PHOTOGRAPHS = (
    *("brick", "grass", "gravel", "camera", "astronaut"),
    *("chelsea", "coffee", "coins", "rocket", "moon"),
)


def photograph(name: str) -> np.ndarray:
    """One of PHOTOGRAPHS, as a (height, width) float32 image in [0, 1]."""
    check_choice("name", name, PHOTOGRAPHS)
    pixels = getattr(skimage.data, name)() / np.float32(255)
    return as_image(pixels @ LUMA if pixels.ndim == 3 else pixels)  # an unrounded grey


def make_tiles(
    names: Sequence[str] = ("brick", "grass", "gravel"),
    n_per_class: int = 20,
    size: int = 96,
    part: str = "train",
    seed: int = 0,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return square tiles of photographs, and each one's position in `names`.

    "train" tiles come from the left half of a photograph and "test" tiles from
    the right half, so the two share no pixel.
    """
    check_choice("part", part, ("train", "test"))
    check_integer("size", size)
    check_integer("n_per_class", n_per_class)
    if isinstance(names, str):
        raise ValueError(f"names must be a list: pass [{names!r}]")
    rng = np.random.default_rng([seed, part == "test"])
    tiles = []
    for name in names:
        half = np.array_split(photograph(name), 2, axis=1)[part == "test"]
        if size > min(half.shape):
            raise ValueError(f"size={size} does not fit in half of {name}")
        for top, left in rng.integers(
            np.array(half.shape) - size + 1, size=(n_per_class, 2)
        ):
            tiles.append(half[top : top + size, left : left + size].copy())
    return tiles, np.repeat(np.arange(len(names)), n_per_class)


def make_collage(
    seed: int = 0, part: str = "train", figure: str = "grass", ground: str = "gravel"
) -> tuple[np.ndarray, np.ndarray]:
    """Return a 240 x 240 image of a horse cut from one photograph, and its mask.

    The horse has a random size, place and direction, and lies on a tile of `ground`.
    `part` is as in `make_tiles`.
    """
    side = 240
    (inside, outside), _ = make_tiles([figure, ground], 1, side, part, seed)
    rng = np.random.default_rng([seed, part == "test", 1])
    width = int(rng.integers(150, 200))
    horse = Image.fromarray(~skimage.data.horse()).resize((width, width * 4 // 5))
    shape = np.asarray(horse)[:, :: rng.choice([-1, 1])]
    top, left = rng.integers(side - np.array(shape.shape))
    mask = np.zeros((side, side), bool)
    mask[top : top + len(shape), left : left + width] = shape
    return np.where(mask, inside, outside), mask
