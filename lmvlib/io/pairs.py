"""Pair each image in a folder with its mask, by their names."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmvlib.io.folders import SUFFIXES, image_files, some_of
from lmvlib.io.mask_values import read_values
from lmvlib.io.masks import MaskFile, is_photograph, list_values

_MASK = (
    r"(?:(?:gt)?mask|seg|segmentation(?:class|object)?|label|annotation|outline"
    r"|trimap|gt|ground[ _-]?truth)s?"
)
_IMAGE = r"(?:(?:jpeg|png)?image|img|photo|picture)s?"
_AFFIX = re.compile(rf"[ _.-]{_MASK}[ _-]?\d*$|^{_MASK}[ _-]")
_MASK_FOLDER = re.compile(rf"(?<![a-z]){_MASK}(?![a-z])")
_ROLE = re.compile(rf"(?<![a-z])(?:{_MASK}|{_IMAGE})(?![a-z])|[ _.-]")
_PHOTOGRAPHS = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif")


@dataclass(frozen=True, eq=False)
class MaskedImages:
    """Image `paths[i]` has the mask `masks[i]`, which `as_mask` reads."""

    paths: list[Path]
    masks: list[Path | MaskFile]
    unpaired: list[Path]

    def __len__(self) -> int:
        return len(self.paths)


def load_masks(
    folder: str | os.PathLike[str], figure: Any = None, *, void: Any = None
) -> MaskedImages:
    """List the images below `folder` that have a mask, and those masks.

    The mask of `a.jpg` is `a.png`, `a_mask.png` or `a_seg0.png`, beside it or in a
    folder such as `masks`. A warning names the files that are unpaired. A file with two
    partners, or a photograph in a mask's place, raises ValueError. The masks keep
    `figure` and `void` for `as_mask`.
    """
    plain = not list_values("figure", figure) + list_values("void", void)
    folder = Path(folder).expanduser()
    files = [path.relative_to(folder) for path in image_files(folder)]
    masks = set(_masks_among(files))
    images = defaultdict(list)
    for path in files:
        if path not in masks:
            images[_fold(path.stem)].append(path)

    pairs: dict[Path, Path] = {}
    for mask in sorted(masks):
        found = _images_of(mask, images)
        only_by_suffix = any(path.with_suffix(mask.suffix) == mask for path in found)
        if only_by_suffix and _is_photograph(folder / mask):
            raise ValueError(f"{folder / mask} is a photograph, not a mask: move it")
        if len(found) > 1:
            names = " and ".join(path.as_posix() for path in found)
            raise ValueError(f"{folder / mask} could be the mask of {names}")
        if found and (other := pairs.setdefault(found[0], mask)) != mask:
            raise ValueError(
                f"{folder / found[0]} has two masks, {other.as_posix()} and "
                f"{mask.as_posix()}: keep one, or join them"
            )

    paired = {*pairs, *pairs.values()}
    unpaired = [folder / path for path in files if path not in paired]
    if not pairs:
        raise ValueError(
            f"no image in {folder} has a mask, such as a_mask.png or masks/a.png for "
            f"a.jpg. It holds {some_of(unpaired, folder)}"
        )
    for is_mask, what in enumerate(["images without a mask", "masks without an image"]):
        if left := [p for p in unpaired if (p.relative_to(folder) in masks) == is_mask]:
            note = f"in {folder}, left out {what}: {some_of(left, folder)}"
            warnings.warn(note, stacklevel=2)
    paths = [path for path in files if path in pairs]
    outlines = [folder / pairs[path] for path in paths]
    return MaskedImages(
        [folder / path for path in paths],
        [path if plain else MaskFile(path, figure, void) for path in outlines],
        unpaired,
    )


def _fold(name: str) -> str:
    """A name without what systems disagree on: case, and how accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def _stems(mask: Path) -> list[str]:
    """The stems that a mask's image may have, the likeliest first."""
    stem = _fold(mask.stem)
    bare = Path(_AFFIX.sub("", stem, count=1))
    return [stem, bare.stem if bare.suffix in SUFFIXES else bare.name]  # a.jpg.png


def _masks_among(files: list[Path]) -> Iterator[Path]:
    """The files that a folder's name, their own, or a JPEG's marks as masks."""
    stems = {_fold(path.stem) for path in files}
    jpegs = {path for path in files if path.suffix.lower() in _PHOTOGRAPHS}
    beside = {(path.parent, _fold(path.stem)) for path in jpegs}
    for path in files:
        stem, bare = _stems(path)
        in_folder = _MASK_FOLDER.search(_fold(path.parent.as_posix()))
        beside_jpeg = path not in jpegs and (path.parent, stem) in beside
        if in_folder or beside_jpeg or (bare != stem and bare in stems):
            yield path


def _is_photograph(path: Path) -> bool:
    with suppress(ValueError):  # `as_mask` will say why a file cannot be read
        return is_photograph(read_values(path, []))
    return False


def _place(folder: Path) -> list[str]:
    """A folder's path without its role: day1 for masks/day1 and for day1_images."""
    return [name for part in folder.parts if (name := _ROLE.sub("", _fold(part)))]


def _images_of(mask: Path, images: dict[str, list[Path]]) -> list[Path]:
    """The images of a mask's name in its place, or else in a place that includes it."""
    own = _place(mask.parent)
    for stem in _stems(mask):
        near = [p for p in images.get(stem, []) if set(own) <= set(_place(p.parent))]
        if near:
            return [path for path in near if _place(path.parent) == own] or near
    return []
