"""Files and arrays as grey images."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeGuard

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lmvlib._threads import Result, thread_map

ImageLike = str | os.PathLike[str] | np.ndarray

MAX_PIXELS = 80_000_000
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, as in Pillow


def is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `value` names a file."""
    return isinstance(value, str | os.PathLike)


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """Yield a file's upright picture. An error in decoding it names the file."""
    with open(path, "rb") as file:
        try:
            image: Image.Image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            ImageOps.exif_transpose(image, in_place=True)
            yield image
        except UnidentifiedImageError:
            raise ValueError(
                f"cannot read {path}: it is not an image, or its format needs a "
                "Pillow plug-in (as HEIC does)"
            ) from None
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as e:
            raise ValueError(f"cannot read {path}: {e}") from e


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read an image file as an upright (height, width) float32 array in [0, 1].

    Colour is discarded, and transparent pixels are shown on white. An image of
    more than 80 megapixels, or one that cannot be decoded, raises ValueError.
    """
    with opened(path) as image:
        if not image.mode.startswith(("I", "F")):  # Pillow would clip these
            image = image.convert("LA" if image.has_transparency_data else "L")
        elif image.mode == "I" and image.format == "PPM":  # 16 bits, held in 32
            image = image.convert("I;16")
        return _to_grey(np.asarray(image))


def as_image(image: ImageLike) -> np.ndarray:
    """Return a path or an array as a (height, width) float32 image in [0, 1].

    An array is grey or colour, with or without alpha, channels last. It holds
    bool, uint8, uint16, or floats in [0, 1].
    """
    return read_image(image) if is_path(image) else _to_grey(np.asarray(image))


def list_images(images: Iterable[ImageLike]) -> list[ImageLike]:
    """Return `images` as a list, and refuse a single image in its place."""
    if is_path(images):
        raise ValueError(f"images must be a list: pass [{str(images)!r}]")
    # The rows of one colour image would pass for narrow grey images.
    if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4:
        raise ValueError("images must be a list: pass [image] for a single one")
    return list(images)


@contextmanager
def numbered_errors(name: str, number: int) -> Iterator[None]:
    """Begin the message of a ValueError with the entry that caused it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}[{number}]: {error}") from error


def map_images(
    function: Callable[[np.ndarray], Result],
    images: Iterable[ImageLike],
    verbose: bool = False,
) -> list[Result]:
    """Apply `function` to `as_image` of each path or array, on all cores."""

    def apply(numbered: tuple[int, ImageLike]) -> Result:
        with numbered_errors("images", numbered[0]):
            image = as_image(numbered[1])
        return function(image)

    return thread_map(apply, enumerate(list_images(images)), verbose)


def _to_grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise ValueError(
            "an image must have shape (height, width) or (height, width, 1 to 4 "
            f"channels), got {pixels.shape}; pass images in a list, even a single one"
        )
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        pixels = np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32)
    elif pixels.dtype.kind not in "bf":
        raise ValueError(f"pixels must be uint8, uint16 or float, got {pixels.dtype}")
    elif not -1e-3 <= pixels.min() <= pixels.max() <= 1.001:
        raise ValueError(
            f"float pixels must lie in [0, 1], got {pixels.min()} to {pixels.max()}"
        )
    pixels = pixels.astype(np.float32, copy=False)
    channels = pixels.shape[2]
    grey = pixels[..., :3] @ _LUMA if channels > 2 else pixels[..., 0]
    if channels in (2, 4):
        grey = 1 - pixels[..., -1] * (1 - grey)
    return grey.clip(0, 1)
