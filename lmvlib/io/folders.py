"""A labelled collection of image files."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# HEIC files are listed so that reading one fails by name instead of going missing.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"),
    *(".gif", ".pgm", ".ppm", ".avif", ".heic", ".heif"),
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Image `paths[i]` belongs to the class `target_names[target[i]]`."""

    paths: list[Path]
    target: np.ndarray
    target_names: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    def subset(self, indices: np.ndarray) -> "Dataset":
        """The images picked by an array of positions or a boolean mask."""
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
    """Entries of `folder` in name order, without hidden ones and macOS's litter."""
    paths = sorted(folder.glob(pattern), key=lambda path: path.parts)
    return [
        path
        for path in paths
        if not any(
            part.startswith(".") or part == "__MACOSX"
            for part in path.relative_to(folder).parts
        )
    ]


def image_files(folder: Path) -> list[Path]:
    """Every image file in or below `folder`; it is an error to find none."""
    paths = [p for p in visible(folder) if p.suffix.lower() in SUFFIXES and p.is_file()]
    if not paths:
        raise ValueError(f"there is no image in {folder}")
    return paths


def load_folder(folder: str | os.PathLike[str]) -> Dataset:
    """List a folder that holds one subfolder of images for each class."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    classes = [path for path in visible(folder, "*") if path.is_dir()]
    if not classes:
        raise ValueError(f"{folder} must hold one subfolder of images for each class")
    files = [image_files(path) for path in classes]
    target = np.repeat(np.arange(len(classes)), [len(paths) for paths in files])
    return Dataset(sum(files, []), target, [path.name for path in classes])
