"""A sample of many images' descriptors, taken without holding them all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from lmvlib._support.progress import tqdm
from lmvlib.features.extractor import extract_in_batches
from lmvlib.io.images import ImageLike, list_images

_KEPT_BYTES = 400_000_000  # about 170 bags of colour SIFT, or 1,000 of DINOv2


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


class TwoPasses:
    """Sample some images' bags, and then go through them whole.

    The first few that are sampled are kept, so that they are described only once.
    """

    def __init__(
        self, features: Any, images: list[ImageLike], verbose: bool = False
    ) -> None:
        self.features, self.images, self.verbose = features, images, verbose
        self.kept: dict[int, np.ndarray] = {}

    def sample(
        self, numbers: Sequence[int], n_descriptors: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """An equal share of `n_descriptors` from each of the images of `numbers`."""
        share, samples = -(-n_descriptors // len(numbers)), []
        room = _KEPT_BYTES - sum(bag.nbytes for bag in self.kept.values())
        for m, bag in zip(numbers, self.bags(numbers, "sampling"), strict=True):
            samples.append(bag[rng.permutation(len(bag))[:share]])
            if m not in self.kept and bag.nbytes <= room:
                self.kept[m] = bag
                room -= bag.nbytes
        return samples

    def bags(self, numbers: Sequence[int], task: str) -> Iterator[np.ndarray]:
        """Yield the bags of the images of `numbers`. `task` names the progress bar."""
        new = [m for m in numbers if m not in self.kept]
        images = [self.images[m] for m in new]
        batches = extract_in_batches(self.features, images, numbers=new)
        described = (bag for batch in batches for bag, _, _ in batch)
        for m in tqdm(numbers, desc=task, unit="image", disable=not self.verbose):
            yield self.kept[m] if m in self.kept else next(described)
