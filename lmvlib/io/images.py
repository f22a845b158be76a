"""Files and arrays as grey or colour images."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeGuard

import numpy as np
from joblib import Parallel, delayed
from PIL import Image, ImageOps, UnidentifiedImageError

from lmvlib._support.progress import tqdm
from lmvlib._support.threads import Result, start_method_kept, thread_count
from lmvlib.io.lists import as_list
from lmvlib.io.pillow_limits import (
    has_16_bit_colour,
    refuse_frames,
    refuse_lost_bits,
    refuse_misread,
    refuse_scrambled,
)

ImageLike = str | os.PathLike[str] | np.ndarray | Image.Image

MAX_PIXELS = 80_000_000  # in one file
_PIXELS_AT_ONCE = 100_000_000  # in the images that the threads hold between them
_BAND = 2**19  # about this many pixels are converted at a time
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R 601, as in Pillow


def is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `value` names a file."""
    return isinstance(value, str | os.PathLike)


@contextmanager
def opened(
    path: str | os.PathLike[str], is_mask: bool = False
) -> Iterator[Image.Image]:
    """Yield a file's upright picture. An error in decoding it names the file."""
    with _header(path) as image:
        refuse_frames(image)
        refuse_misread(image)
        deep = has_16_bit_colour(image)
        image.load()
        if deep:
            refuse_lost_bits(image, is_mask)
        _turn(image)
        yield image


def upright(image: Image.Image, is_mask: bool = False) -> Image.Image:
    """A copy of a caller's picture, checked and turned as its file would be."""
    name = getattr(image, "filename", "")
    # The caller may have decoded the picture, and then only its file has the header.
    with _header(name) if os.path.isfile(name) else nullcontext(image) as header:
        refuse_misread(header)
        deep = has_16_bit_colour(header)
        try:
            turned = image.copy()
        except Exception as error:  # Pillow decodes only now
            cause = str(error) or "its file is closed"
            raise ValueError(f"Pillow cannot decode the image: {cause}") from error
        refuse_scrambled(header, turned)
        if deep:
            refuse_lost_bits(turned, is_mask)
    turned.format = image.format
    _turn(turned)
    return turned


def read_image(path: str | os.PathLike[str], color: bool = False) -> np.ndarray:
    """Read an image file as an upright (height, width) float32 array in [0, 1].

    With `color` it is (height, width, 3): red, green and blue, which are equal in a
    grey file. Transparent pixels are shown on white. An image of more than 80
    megapixels, of several frames, or that Pillow cannot decode rightly, raises
    ValueError.

    Memory peaks below 10 bytes a pixel, the result's 4 included: 480 MB for 48
    megapixels. Allow twice that for the decoders of WebP and progressive JPEG, and
    8 bytes a pixel more for colour.
    """
    with opened(path) as image:
        return _from_picture(image, color)


def as_image(image: ImageLike, copy: bool = True, color: bool = False) -> np.ndarray:
    """Return a path, Pillow image or array as (height, width) float32 in [0, 1].

    An array is grey or colour, with or without alpha, channels last. It holds
    bool, uint8, uint16, or floats in [0, 1]. Converting it takes the result's 4
    bytes a pixel and about 40 MB more. With `copy=False`, an array that needs no
    conversion is returned itself. With `color` the result is (height, width, 3).
    """
    if is_path(image):
        return read_image(image, color)
    if isinstance(image, Image.Image):
        return _from_picture(upright(image), color)
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.shape[2:] > (4,):
        raise ValueError(
            "an image must have shape (height, width) or (height, width, 1 to 4 "
            f"channels), got {pixels.shape}; pass images in a list, even a single one"
        )
    ready = pixels.shape[2:] == ((3,) if color else ()) and pixels.dtype == np.float32
    if ready and not copy and 0 <= pixels.min() <= pixels.max() <= 1:
        return pixels
    return _in_bands(lambda rows: pixels[rows], pixels.shape[:2], color)


def list_images(images: Iterable[ImageLike]) -> list[ImageLike]:
    """Return `images` as a list, and refuse a single image or a folder in its place."""
    return as_list("images", images)


@contextmanager
def numbered_errors(name: str, number: int) -> Iterator[None]:
    """Begin the message of a ValueError with the entry that caused it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}[{number}]: {error}") from error


@start_method_kept()
def map_images(
    function: Callable[[np.ndarray], Result],
    images: Iterable[ImageLike],
    verbose: bool = False,
    numbers: Sequence[int] | None = None,
    color: bool = False,
) -> list[Result]:
    """Apply `function` to `as_image` of each path or array, on all cores.

    Large images get fewer threads, so that at most 100 megapixels are open at once,
    or a third of that in `color`. Headers are read first: a file of an unknown format
    or too large a size is refused before any work. Errors name the images by their
    `numbers`, or else by position. Inside `joblib.parallel_config("dask")` the work
    goes to a cluster instead.
    """
    images, largest = list_images(images), 1
    numbers = range(len(images)) if numbers is None else numbers
    for number, image in zip(numbers, images):
        with numbered_errors("images", number):
            largest = max(largest, _n_pixels(image))

    def apply(number: int, image: ImageLike) -> Result:
        with numbered_errors("images", number):
            pixels = as_image(image, color=color)
        return function(pixels)

    fit = _PIXELS_AT_ONCE // (3 * largest if color else largest)
    n_jobs = max(min(thread_count(), len(images), fit), 1)
    results = Parallel(n_jobs, prefer="threads", return_as="generator")(
        delayed(apply)(*numbered) for numbered in zip(numbers, images)
    )
    return list(tqdm(results, total=len(images)) if verbose else results)


@contextmanager
def _header(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    """Yield a file's picture, not yet decoded. Any error names the file."""
    if os.path.isdir(path):
        raise ValueError(
            f"{path} is a folder: lmvlib.datasets.image_files lists its images"
        )
    with open(path, "rb") as file:
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
        except UnidentifiedImageError:
            raise ValueError(
                f"cannot read {path}: it is not an image, or its format needs a "
                "Pillow plug-in (as HEIC does)"
            ) from None
        except Image.DecompressionBombError:
            raise ValueError(
                f"cannot read {path}: it has more than {MAX_PIXELS:,} pixels"
            ) from None
        except Exception as error:  # each decoder has errors of its own
            cause = str(error) or type(error).__name__
            raise ValueError(f"cannot read {path}: {cause}") from error


def _turn(image: Image.Image) -> None:
    # Damaged EXIF does not spoil a photograph. Pillow turns the pixels first, and
    # only then fails to rewrite the other tags.
    with suppress(SyntaxError, TypeError, ValueError, AttributeError, struct.error):
        ImageOps.exif_transpose(image, in_place=True)


def _n_pixels(image: ImageLike) -> int:
    if isinstance(image, Image.Image):
        return image.width * image.height
    if is_path(image):
        with _header(image) as picture:
            return picture.width * picture.height
    return int(np.prod(getattr(image, "shape", ())[:2]))


def _from_picture(image: Image.Image, color: bool) -> np.ndarray:
    mode = "RGB" if color else "L"

    def band(rows: slice) -> np.ndarray:
        part = image.crop((0, rows.start, image.width, rows.stop))
        if not image.mode.startswith(("I", "F")):  # Pillow would clip these
            part = part.convert(mode + "A" if image.has_transparency_data else mode)
        elif image.mode == "I" and image.format == "PPM":  # 16 bits, held in 32
            part = part.convert("I;16")
        return np.asarray(part)

    return _in_bands(band, (image.height, image.width), color)


def _in_bands(
    band: Callable[[slice], np.ndarray], shape: tuple[int, ...], color: bool
) -> np.ndarray:
    """Convert a few rows at a time: as floats, colour takes 12 to 16 bytes a pixel."""
    (height, width), convert = shape, _to_color if color else _to_grey
    image = np.empty((*shape, 3) if color else shape, np.float32)
    # Even bands, since NumPy may round a band of a single row differently.
    n = max(height // max(_BAND // width, 2), 1)
    for k in range(n):
        rows = slice(k * height // n, (k + 1) * height // n)
        convert(np.atleast_3d(band(rows))).clip(0, 1, out=image[rows])
    return image


def _to_floats(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        pixels = np.divide(pixels, np.iinfo(pixels.dtype).max, dtype=np.float32)
    elif pixels.dtype.kind not in "bf":
        raise ValueError(f"pixels must be uint8, uint16 or float, got {pixels.dtype}")
    elif not -1e-3 <= pixels.min() <= pixels.max() <= 1.001:
        raise ValueError(
            f"float pixels must lie in [0, 1], got {pixels.min()} to {pixels.max()}"
        )
    return pixels.astype(np.float32, copy=False)


def _to_color(pixels: np.ndarray) -> np.ndarray:
    """Three channels, or one that stands for all three."""
    pixels = _to_floats(pixels)
    if pixels.shape[2] in (2, 4):
        return 1 - pixels[..., -1:] * (1 - pixels[..., :-1])
    return pixels


def _to_grey(pixels: np.ndarray) -> np.ndarray:
    pixels = _to_floats(pixels)
    channels = pixels.shape[2]
    if channels > 2:
        levels = np.rint(255 * pixels).astype(np.uint8)
        if np.array_equal(levels / np.float32(255), pixels):  # round as its file would
            picture = Image.fromarray(levels).convert("L" if channels == 3 else "LA")
            return _to_grey(np.atleast_3d(np.asarray(picture)))
    grey = pixels[..., :3] @ LUMA if channels > 2 else pixels[..., 0]
    if channels in (2, 4):
        grey = 1 - pixels[..., -1] * (1 - grey)
    return grey
