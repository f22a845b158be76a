"""A labelled collection of image files."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lmvlib._support.checks import check_choice

# HEIC files are listed so that reading one fails by name instead of going missing.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"),
    *(".gif", ".pgm", ".ppm", ".avif", ".heic", ".heif"),
    *(".jpe", ".jp2", ".pbm", ".pnm", ".tga"),
}
# Only these are left out without a word: any other file might be an image.
_NO_IMAGES = {
    *(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".html", ".log"),
    *(".db", ".ini", ".xmp", ".aae", ".thm", ".py", ".ipynb", ".xlsx", ".docx"),
    *(".mov", ".mp4", ".avi"),
}
_LITTER = {
    *("__macosx", "__pycache__", "$recycle.bin", "system volume information"),
    *("lost+found", "@eadir", "@recycle", "@__thumb", "#recycle", "#snapshot"),
    *("icon\r", "readme", "license"),
}
_SPLIT = re.compile(
    r"(?<![a-z])(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)(set)?(?![a-z])", re.I
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Image `paths[i]` belongs to the class `target_names[target[i]]`."""

    paths: list[Path]
    target: np.ndarray
    target_names: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    def subset(self, indices: np.ndarray | slice) -> "Dataset":
        """The images picked by an array of positions, a boolean mask or a slice."""
        indices = np.arange(len(self))[indices]
        paths = [self.paths[i] for i in indices]
        return Dataset(paths, self.target[indices], self.target_names)

    def ranks(self, seed: int | None = None) -> np.ndarray:
        """Each image's place within its class: in order, or shuffled by `seed`."""
        ranks = np.empty(len(self), int)
        rng = np.random.default_rng(seed)
        for c in np.unique(self.target):
            n = int(np.sum(self.target == c))
            ranks[self.target == c] = (
                np.arange(n) if seed is None else rng.permutation(n)
            )
        return ranks


def visible(folder: Path, pattern: str = "**/*") -> list[Path]:
    """Entries of `folder` in name order, without hidden ones and systems' litter."""
    paths = sorted(folder.glob(pattern), key=lambda path: path.parts)
    return [p for p in paths if not any(map(_is_litter, p.relative_to(folder).parts))]


def image_files(folder: str | os.PathLike[str]) -> list[Path]:
    """Every image file in or below `folder`, in name order, through links too.

    It is an error to find none. A warning names whatever was left out and might
    have been an image.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    skipped: dict[str, list[Path]] = defaultdict(list)
    paths = list(_walk(folder, set(), skipped))
    notes = [f"left out {why}: {some_of(ps, folder)}" for why, ps in skipped.items()]
    if not paths:
        raise ValueError("; ".join([f"there is no image in {folder}", *notes]))
    for note in notes:
        warnings.warn(f"in {folder}, {note}", stacklevel=2)
    return paths


def load_folder(folder: str | os.PathLike[str], level: int | None = None) -> Dataset:
    """List a folder that holds one subfolder of images for each class.

    A class's images may lie deeper. Subfolders that may be no classes, such as `train`
    and `test`, raise ValueError. Then `level` can say where the classes are: in
    `folder/day1/cat`, 1 is `day1` and 2 is `cat`. See `image_files` for what is left
    out.
    """
    check_choice("level", level, (None, 1, 2))
    folder = Path(folder).expanduser()
    files: dict[str, list[Path]] = defaultdict(list)
    depth = level or 1
    for path in image_files(folder):
        folders = path.relative_to(folder).parent.parts
        files[folders[depth - 1] if len(folders) >= depth else ""].append(path)
    files = dict(sorted(files.items()))
    loose = files.pop("", [])
    if not files:
        raise ValueError(
            f"{folder} must hold one subfolder of images for each class; "
            "image_files lists a folder without labels"
        )
    for path in visible(folder, "*" if depth == 1 else "*/*"):
        if path.is_dir() and path.name not in files and not _is_previews(path):
            raise ValueError(f"there is no image in {path}, or none of its own")
    if level is None:
        _check_classes(folder, files)
    if loose:
        warnings.warn(
            f"in {folder}, left out images that are in no class's subfolder: "
            + some_of(loose, folder),
            stacklevel=2,
        )
    target = np.repeat(np.arange(len(files)), [len(ps) for ps in files.values()])
    return Dataset(sum(files.values(), []), target, list(files))


def some_of(paths: list[Path], folder: Path) -> str:
    """The first few of `paths`, as seen from `folder`, for a message."""
    names = ", ".join(path.relative_to(folder).as_posix() for path in paths[:10])
    return names + f" and {len(paths) - 10} more" * (len(paths) > 10)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def _is_previews(folder: Path) -> bool:
    return folder.name.lower() in ("thumbnails", "_thumbnails", "_thumbs")


def _walk(
    folder: Path, seen: set[Path], skipped: dict[str, list[Path]]
) -> Iterator[Path]:
    """Yield the images below `folder`, and add to `skipped` under each reason."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        suffix = path.suffix.lower()
        if suffix == ".icloud":
            skipped["files that iCloud has not downloaded"].append(path)
        elif _is_litter(path.name):
            continue
        elif not path.exists():
            skipped["broken links"].append(path)
        elif not path.is_dir():
            if suffix in SUFFIXES and path.is_file():
                yield path
            elif suffix not in _NO_IMAGES:
                skipped["files without the suffix of a known image"].append(path)
        elif _is_previews(path):
            skipped["folders of thumbnails"].append(path)
        elif (real := path.resolve()) in seen or real in folder.resolve().parents:
            skipped["folders that a link repeats"].append(path)
        else:
            yield from _walk(path, seen, skipped)


def _check_classes(folder: Path, files: dict[str, list[Path]]) -> None:
    """Object to subfolders that hold something else than one class each."""
    inner = {  # each one's own subfolders, with "" for images that lie directly in it
        name: {"".join(p.relative_to(folder / name).parts[:-1][:1]) for p in paths}
        for name, paths in files.items()
    }
    first, names = next(iter(inner)), ", ".join(inner)
    splits = [name for name in inner if _SPLIT.search(name)]
    nested = [name for name in splits if inner[name] != {""}]
    if len(splits) > 1 and (nested or len(splits) == len(inner)):
        raise ValueError(
            f"{folder} holds the splits {', '.join(splits)}, which are not classes: "
            f"load one at a time, such as {folder / (nested or splits)[-1]}"
        )
    if len(inner) == 1 and ("" not in inner[first] or len(inner[first]) > 2):
        raise ValueError(
            f"{folder} holds only {first}, which would be the one class: if the "
            f"classes are inside it, load {folder / first}"
        )
    if {name.lower() for name in inner} == {"images", "masks"}:
        raise ValueError(f"{folder} holds {names}, not classes: use load_masks")
    shared = set.intersection(*inner.values()) - {""}
    if len(shared) > 1:
        raise ValueError(
            f"{folder} holds {names}, and each of them holds "
            f"{', '.join(sorted(shared)[:5])}: pass level=1 if the first are the "
            "classes, or level=2 if the second are"
        )
