"""The first data set of the PASCAL VOC 2005 challenge, with its boxes and masks."""

import re
from pathlib import Path

import numpy as np

from lmvlib._support.checks import check_choice
from lmvlib.datasets.location import data_folder
from lmvlib.io.folders import Dataset, image_files
from lmvlib.io.masks import as_mask

# In the challenge's order, each with the annotations' names for it.
CLASSES = {
    "motorbikes": ("motorbike", "motorbikeSide"),
    "bicycles": ("bicycle", "bicycleSide"),
    "people": ("person", "personSitting", "personStanding", "personWalking"),
    "cars": ("car", "carFrontal", "carRear", "carSide"),
}
GRAZ = {"bikes": "TUGraz_bike", "cars": "TUGraz_cars", "people": "TUGraz_person"}
_NUMBER = {name: c for c, names in enumerate(CLASSES.values()) for name in names}
_CORNER = r"\((-?\d+), (-?\d+)\)"
_BOX = re.compile(rf'Bounding box for object \d+ "PAS(\w+)".*: {_CORNER} - {_CORNER}')
_SIZE = re.compile(r"Image size .*: (\d+) x (\d+) x")


def split_voc2005(held_out: str = "test") -> tuple[Dataset, Dataset]:
    """The official split, as (training images, held-out images).

    "test" gives 684 and 689 images. "validation" divides those 684 in two. Each
    image is listed under one class.
    """
    check_choice("held_out", held_out, ("test", "validation"))
    if held_out == "test":
        return _load("train", "val"), _load("test1")
    return _load("train"), _load("val")


def split_graz(name: str, held_out: str = "test") -> tuple[list[Path], list[Path]]:
    """The Graz-02 images of "bikes", "cars" or "people" that have a mask in VOC 2005.

    "test" trains on odd numbers and holds out even ones. "validation" divides the
    odd ones: 1, 5, 9, ... train, and 3, 7, 11, ... are held out.
    """
    check_choice("name", name, list(GRAZ))
    check_choice("held_out", held_out, ("test", "validation"))
    files = image_files(data_folder("voc2005") / "VOC2005_1" / "PNGImages" / GRAZ[name])
    masked = [p for p in files if _beside(p, "GTMasks", ".png").exists()]
    step, held = (2, 0) if held_out == "test" else (4, 3)
    train, rest = (
        [p for p in masked if int(p.stem[-3:]) % step == r] for r in (1, held)
    )
    return train, rest


def voc_boxes(image: Path) -> tuple[np.ndarray, np.ndarray]:
    """An image's (n, 4) boxes of left, top, right and bottom, and their (n,) classes.

    A box covers `pixels[top:bottom, left:right]`. Swapped corners are put in
    order, boxes are cut to the image, and other kinds of object are left out.
    """
    path = _beside(image, "Annotations", ".txt")
    text = path.read_text(encoding="latin-1")
    if not (size := _SIZE.search(text)):
        raise ValueError(f"{path} is not a PASCAL annotation: it gives no image size")
    rows = [(_NUMBER[n], *box) for n, *box in _BOX.findall(text) if n in _NUMBER]
    table = np.array(rows, int).reshape(-1, 5)
    corners = np.sort(table[:, 1:].reshape(-1, 2, 2), axis=1)
    corners[:, 0] -= 1  # the files count from 1, and include both corners
    return corners.clip(0, np.array(size.groups(), int)).reshape(-1, 4), table[:, 0]


def voc_mask(image: Path) -> np.ndarray | None:
    """An image's (height, width) boolean mask of objects, or None if it has none."""
    path = _beside(image, "GTMasks", ".png")
    return as_mask(path) if path.exists() else None


def _beside(image: Path, folder: str, suffix: str) -> Path:
    image = Path(image)
    return (
        image.parent.parent.parent / folder / image.parent.name / (image.stem + suffix)
    )


def _load(*parts: str) -> Dataset:
    root = data_folder("voc2005")
    files = image_files(root / "VOC2005_1" / "PNGImages")
    images = {(p.parent.name, p.stem): p for p in files}  # copies differ in suffix
    paths, target = [], []
    for c, name in enumerate(CLASSES):
        for part in parts:
            listing = root / "imgsets" / f"imgset_VOC{name}_{part}.txt"
            for entry in map(Path, listing.read_text().split()):
                if (key := (entry.parent.name, entry.stem)) not in images:
                    raise FileNotFoundError(f"{listing} lists {entry}: it has no image")
                paths.append(images[key])
                target.append(c)
    return Dataset(paths, np.array(target), list(CLASSES))
