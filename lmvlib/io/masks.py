"""Where the object is: masks and boxes, from files or arrays."""

from typing import Any

import numpy as np

from lmvlib.io.images import ImageLike, is_path, opened


def as_mask(mask: ImageLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return a path or an array as a (height, width) boolean mask of the object.

    The object is whatever is not zero: True, 1, 255, any palette index but 0, or
    any colour but black. Transparent pixels are ground. Floats are rounded, and
    JPEG files, whose zeros are not exact, are cut at half of white. `shape` is its
    image's, which it must have too.
    """
    if is_path(mask):
        with opened(mask) as image:
            lossy = image.format == "JPEG"
            pixels = (
                np.asarray(image.convert("L")) > 127 if lossy else np.asarray(image)
            )
    else:
        pixels = np.asarray(mask)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise ValueError(f"a mask must have shape (height, width), got {pixels.shape}")
    if pixels.dtype.kind not in "biuf" or not np.all(pixels >= 0):
        raise ValueError("a mask must hold booleans or numbers from 0 up, and no NaN")
    if shape is not None and pixels.shape[:2] != shape:
        name = mask if is_path(mask) else "the mask"
        raise ValueError(f"{name} has shape {pixels.shape[:2]}, and its image {shape}")
    on = pixels > 0.5
    if pixels.shape[2] in (2, 4):
        return on[..., :-1].any(axis=2) & on[..., -1]
    return np.asarray(on.any(axis=2))


def box_mask(boxes: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The boolean mask, of `shape`, of one box or of a list of boxes.

    A box is left, top, right and bottom, and covers `pixels[top:bottom, left:right]`.
    It is cut to the image. An empty list covers nothing.
    """
    corners = np.atleast_2d(np.asarray(boxes, float))
    if corners.size and (corners.shape[1:] != (4,) or not np.isfinite(corners).all()):
        raise ValueError(f"a box is left, top, right and bottom, got {boxes!r}")
    mask, (height, width) = np.zeros(shape, bool), shape
    for box in corners.reshape(-1, 4):
        left, top, right, bottom = np.rint(box.clip(0, [width, height] * 2)).astype(int)
        if left >= right or top >= bottom:
            raise ValueError(
                f"the box {box.tolist()} (left, top, right, bottom, in pixels) covers "
                f"no pixel of an image {width} wide and {height} high"
            )
        mask[top:bottom, left:right] = True
    return mask
