"""Where the papers' data sets lie on this machine."""

import hashlib
import os
import warnings
from pathlib import Path

from lmvlib.io.folders import Dataset, image_files, load_folder

# In a notebook its progress bar warns, also when scikit-image imports it first.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")
    import pooch


def data_home() -> Path:
    """Where the papers' data sets live: LMV_DATA, or else the user's cache."""
    return Path(os.environ.get("LMV_DATA") or pooch.os_cache("lmvlib")).expanduser()


def has_data(*names: str) -> bool:
    """Whether all of the named data sets are on this machine."""
    return all((data_home() / name).is_dir() for name in names)


def data_folder(name: str) -> Path:
    """The folder of one of the papers' data sets, or an error that says what to do."""
    if not has_data(name):
        raise FileNotFoundError(
            f"the {name} data set is not in {data_home()}. Fetch it with "
            f"`python -m data_scripts {name}` (in the book's repository, `make data "
            f"SETS={name}`), or set LMV_DATA to the folder that holds it"
        )
    return data_home() / name


def load_set(name: str, n_images: int) -> Dataset:
    """A data set with a folder for each class, which must hold `n_images` in all."""
    data = load_folder(data_folder(name))
    if len(data) != n_images:
        raise ValueError(f"{data_folder(name)} has {len(data)} images, not {n_images}")
    return data


def data_digest(name: str) -> str:
    """A short hash of the names and bytes of a data set's images."""
    folder, digest = data_folder(name), hashlib.sha256()
    for path in image_files(folder):
        digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]
