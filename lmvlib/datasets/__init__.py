"""Folders on disk -> paths, labels and splits; bundled and synthetic data."""

from lmvlib.datasets.animals import (
    load_birds,
    load_butterflies,
    split_birds,
    split_butterflies,
)
from lmvlib.datasets.bundled import PHOTOGRAPHS, make_tiles, photograph
from lmvlib.datasets.folder import (
    Dataset,
    data_digest,
    data_folder,
    data_home,
    has_data,
    load_folder,
)
from lmvlib.datasets.images import as_image, read_image

__all__ = [
    "PHOTOGRAPHS",
    "Dataset",
    "as_image",
    "data_digest",
    "data_folder",
    "data_home",
    "has_data",
    "load_birds",
    "load_butterflies",
    "load_folder",
    "make_tiles",
    "photograph",
    "read_image",
    "split_birds",
    "split_butterflies",
]
