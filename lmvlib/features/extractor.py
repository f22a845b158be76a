"""What every extractor shares: reading images, checking patches, and batches.

An extractor turns an image into patches. Each patch has a *frame*, which is its
centre x, y and its side in pixels, and a *descriptor*. An image's descriptors are
its *bag*.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from lmvlib._support.interrupts import interruptible
from lmvlib._support.progress import tqdm
from lmvlib._support.threads import blocks
from lmvlib.io.images import ImageLike, as_image, list_images, map_images

_BATCH = 16  # images whose descriptors are held at a time


class Patches(NamedTuple):
    """One image's (n, n_features) descriptors, and (n, 3) frames: x, y and size."""

    descriptors: np.ndarray
    frames: np.ndarray


class Extractor(TransformerMixin, BaseEstimator):
    """Turn images into bags. A subclass defines `find_patches`, and fits nothing.

    One that overrides `needs_color` with a true value gets colour images.
    """

    verbose: bool = False

    @property
    def needs_color(self) -> bool:
        """Whether `find_patches` takes red, green and blue in place of grey."""
        return False

    def __init_subclass__(cls, **options: Any) -> None:
        # Bags are no table, so scikit-learn must not wrap them in a data frame.
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def find_patches(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (n, n_features) descriptors and (n, 3) frames of one image.

        `image` is (height, width) float32 in [0, 1], or (height, width, 3) if
        `needs_color`, and must not be changed. Several threads may call this at once.
        """
        raise NotImplementedError(f"{type(self).__name__} must define find_patches")

    def fit(self, images: Any = None, y: Any = None) -> Self:
        """Do nothing, so that a Pipeline can start here."""
        return self

    @interruptible()
    def extract(self, image: ImageLike) -> Patches:
        """One image's descriptors, with each patch's position and size."""
        pixels = as_image(image, copy=False, color=self.needs_color)
        return _checked(*self.find_patches(pixels))

    def transform(self, images: Iterable[ImageLike]) -> list[np.ndarray]:
        """A bag for each path or array, computed on all cores. A bag may be empty."""
        return map_images(
            lambda image: self.extract(image).descriptors,
            images,
            self.verbose,
            color=self.needs_color,
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names for the columns of a bag, which a Pipeline hands to its next step."""
        noise = np.random.default_rng(0).random((256, 256))
        n_features, prefix = (
            self.extract(noise).descriptors.shape[1],
            type(self).__name__,
        )
        return np.array([f"{prefix.lower()}{j}" for j in range(n_features)], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: bags stay arrays, whatever a Pipeline asks of its steps."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def extract_in_batches(
    features: Any,
    images: Iterable[ImageLike],
    verbose: bool = False,
    numbers: Sequence[int] | None = None,
) -> Iterator[list[tuple[Any, ...]]]:
    """Yield, a few images at a time, each one's descriptors, frames and shape.

    `features` is anything with `extract`, which gets grey images unless it has a
    true `needs_color`. An image without a patch is an error. Errors name the images
    by their `numbers`, or else by position.
    """

    def extract(image: np.ndarray) -> tuple[Any, ...]:
        return *_checked(*features.extract(image)), image.shape[:2]

    images, color = list_images(images), getattr(features, "needs_color", False)
    numbers = range(len(images)) if numbers is None else numbers
    with tqdm(total=len(images), disable=not verbose, unit="image") as bar:
        for rows in blocks(len(images), _BATCH):
            batch = map_images(
                extract, images[rows], numbers=numbers[rows], color=color
            )
            for m, (bag, _, shape) in zip(numbers[rows], batch):
                if len(bag) == 0:
                    raise ValueError(f"images[{m}], {shape}, is too small for a patch")
            yield batch
            bar.update(len(batch))


def _checked(descriptors: Any, frames: Any) -> Patches:
    descriptors, frames = np.asarray(descriptors), np.asarray(frames)
    if len(frames) != len(descriptors) or (len(frames) and frames.shape[1:] != (3,)):
        raise ValueError(
            "features must give a frame for each descriptor, got descriptors of shape "
            f"{descriptors.shape} and frames of shape {frames.shape}"
        )
    return Patches(descriptors, frames)
