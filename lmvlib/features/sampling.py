"""A sample of many images' descriptors, taken without holding them all."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from lmvlib.features.extractor import extract_in_batches
from lmvlib.io.images import ImageLike, list_images


class Sample(NamedTuple):
    """Some of an image's descriptors, and their rows among all of its `frames`."""

    descriptors: np.ndarray
    rows: np.ndarray
    frames: np.ndarray
    shape: tuple[int, ...]


def sample_images(
    features: Any,
    images: Iterable[ImageLike],
    n_descriptors: int,
    rngs: Iterable[np.random.Generator],
    verbose: bool = False,
) -> Iterator[Sample]:
    """Yield each image's equal share of `n_descriptors`, drawn by its one of `rngs`."""
    images = list_images(images)
    share = -(-n_descriptors // max(len(images), 1))
    found = chain.from_iterable(extract_in_batches(features, images, verbose))
    for (bag, frames, shape), rng in zip(found, rngs):
        rows = rng.permutation(len(bag))[:share]
        yield Sample(bag[rows], rows, frames, shape)


def sample_bags(
    features: Any,
    images: Iterable[ImageLike],
    n_descriptors: int,
    rng: np.random.Generator,
    verbose: bool = False,
) -> list[np.ndarray]:
    """The descriptors of `sample_images`, all drawn by one generator."""
    samples = sample_images(features, images, n_descriptors, repeat(rng), verbose)
    return [sample.descriptors for sample in samples]
