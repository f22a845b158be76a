"""A sample of many images' descriptors, taken without holding them all."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from lmvlib.features.extractor import extract_in_batches
from lmvlib.io.images import ImageLike, list_images


def sample_bags(
    features: Any,
    images: Iterable[ImageLike],
    n_descriptors: int,
    rng: np.random.Generator,
    verbose: bool = False,
) -> list[np.ndarray]:
    """For each image, a random part of its bag: an equal share of `n_descriptors`."""
    images = list_images(images)
    share = -(-n_descriptors // max(len(images), 1))
    found = chain.from_iterable(extract_in_batches(features, images, verbose))
    return [bag[rng.permutation(len(bag))[:share]] for bag, _, _ in found]
