"""Folders on disk -> paths, labels and splits; bundled and synthetic data."""

from lmvlib.datasets.animals import (
    load_birds,
    load_butterflies,
    split_birds,
    split_butterflies,
)
from lmvlib.datasets.bundled import PHOTOGRAPHS, make_collage, make_tiles, photograph
from lmvlib.datasets.eth80 import load_eth80
from lmvlib.datasets.location import data_digest, data_folder, data_home, has_data
from lmvlib.datasets.more import (
    load_eth80_more,
    load_eth80_ten,
    load_scenes_more,
    split_scenes15,
)
from lmvlib.datasets.scenes import load_scenes, split_scenes
from lmvlib.datasets.synthetic import SyntheticBags, make_bags
from lmvlib.datasets.voc import split_graz, split_voc2005, voc_boxes, voc_mask
from lmvlib.io.boxes import box_mask
from lmvlib.io.folders import Dataset, image_files, load_folder
from lmvlib.io.images import as_image, read_image
from lmvlib.io.masks import as_mask
from lmvlib.io.pairs import MaskedImages, load_masks

__all__ = [
    "PHOTOGRAPHS",
    "Dataset",
    "MaskedImages",
    "SyntheticBags",
    "as_image",
    "as_mask",
    "box_mask",
    "data_digest",
    "data_folder",
    "data_home",
    "has_data",
    "image_files",
    "load_birds",
    "load_butterflies",
    "load_eth80",
    "load_eth80_more",
    "load_eth80_ten",
    "load_folder",
    "load_masks",
    "load_scenes",
    "load_scenes_more",
    "make_bags",
    "make_collage",
    "make_tiles",
    "photograph",
    "read_image",
    "split_birds",
    "split_butterflies",
    "split_graz",
    "split_scenes",
    "split_scenes15",
    "split_voc2005",
    "voc_boxes",
    "voc_mask",
]
