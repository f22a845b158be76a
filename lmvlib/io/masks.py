"""Where the object is: masks and boxes, from files or arrays."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageColor
from scipy.ndimage import minimum_filter

from lmvlib.io.images import ImageLike, is_path
from lmvlib.io.mask_values import Values, read_values

_LABELS = 64  # grey values below this all look black, so they are labels


@dataclass(frozen=True)
class MaskFile:
    """A mask's path, with the `figure` and `void` to read it by."""

    path: Path
    figure: Any = None
    void: Any = None

    def __fspath__(self) -> str:
        return str(self.path)


def as_mask(
    mask: ImageLike,
    shape: tuple[int, ...] | None = None,
    *,
    figure: Any = None,
    void: Any = None,
) -> np.ndarray:
    """Return a path, Pillow image or array as a (height, width) mask of booleans.

    The ground is what is transparent, black or 0, and the rest is the object, with
    soft edges cut halfway. A palette counts by index, unless it is only black, white
    and grey or has its ground elsewhere, and 255 beside small labels is void. A mask
    that leaves its ground in doubt raises ValueError, which names its values.

    `figure` gives the object's values instead: one or several numbers, or colours
    such as "#ff0000". `void` likewise gives those of neither class, which are False
    here. `shape` is the image's, which the mask must have too.
    """
    return mask_classes(mask, shape, figure=figure, void=void) == 1


def mask_classes(
    mask: ImageLike,
    shape: tuple[int, ...] | None = None,
    *,
    figure: Any = None,
    void: Any = None,
) -> np.ndarray:
    """As `as_mask`, but in int8: 1 for the object, 0 for ground and -1 for void."""
    if isinstance(mask, MaskFile):
        figure = mask.figure if figure is None else figure
        void = mask.void if void is None else void
        mask = mask.path
    wanted, unwanted = list_values("figure", figure), list_values("void", void)
    name = mask if is_path(mask) else getattr(mask, "filename", "") or "the mask"
    values = read_values(mask, wanted + unwanted)
    pixels = values.pixels
    if shape is not None and pixels.shape != tuple(shape):
        raise ValueError(f"{name} has shape {pixels.shape}, and its image {shape}")
    if values.kind == "colour" and any(v and isinstance(v, int) for v in wanted):
        raise ValueError(f"{name} holds {values}: give figure= colours, not {figure}")
    chosen, ignored = ([values.number(v) for v in vs] for vs in (wanted, unwanted))

    found = np.unique(pixels)
    if void is None and _has_void(values, found) and found[-1] not in chosen:
        ignored = [found[-1]]
    is_void = np.isin(pixels, ignored)
    if values.jpeg or (not ignored and _is_soft(values, found)):
        on, is_void = _cut_halfway(values, chosen, name), np.zeros_like(is_void)
    elif chosen:
        on = np.isin(pixels, chosen) & values.opaque
    else:
        on = pixels != 0
        # A few specks on a white object would otherwise make all of it void.
        specks = void is None and 50 * np.sum(on & ~is_void) < is_void.sum()
        if values.doubtful or specks or (len(found) > 1 and found[0] != 0):
            raise _in_doubt(name, values)
    if chosen and len(found) > 1 and not on.any():
        warnings.warn(f"{name} holds {values}, and no figure={figure!r}", stacklevel=3)
    return np.where(is_void, np.int8(-1), on)


def list_values(name: str, given: Any) -> list[int | str]:
    """The argument `figure` or `void`, checked, as a list."""
    if given is None:
        return []
    values = list(given) if np.iterable(given) and not is_path(given) else [given]
    try:
        for value in values:
            if not isinstance(value, Integral | np.bool_) or int(value) < 0:
                ImageColor.getrgb(value)
    except (ValueError, TypeError, AttributeError):
        pass
    else:
        if values or name == "void":
            return [v if isinstance(v, str) else int(v) for v in values]
    raise ValueError(
        f"{name} must be one or more whole numbers from 0 up, or colours such as "
        f"'#ff0000', got {given!r}"
    )


def _in_doubt(name: Any, values: Values) -> ValueError:
    return ValueError(
        f"{name} holds {values}, and which of them are the object is not clear: say "
        "so with figure=, in as_mask or load_masks"
    )


def _has_void(values: Values, found: np.ndarray) -> bool:
    """Whether the highest value is PASCAL's 255, far above some labels."""
    limit = {"grey": _LABELS, "index": 254}.get(values.kind, 0)
    return len(found) > 1 and found[-1] in (255, 65535) and 0 < found[-2] < limit


def _is_soft(values: Values, found: np.ndarray) -> bool:
    """Whether this is one bright paint, blurred or noisy, rather than many labels."""
    if values.kind == "index" or len(found) < 4:
        return False
    p, level = values.pixels, values.distance(0)
    corner, top = p[1:, 1:], level.max()
    flat = (corner == p[:-1, 1:]) & (corner == p[1:, :-1]) & (corner == p[:-1, :-1])
    # A label fills an area, and the shades of an edge do not.
    shaded = len(np.unique(corner[flat])) <= 0.75 * len(found)
    return top >= _LABELS and shaded and np.median(level[level > top / 2]) > 0.8 * top


def _cut_halfway(values: Values, chosen: list[int], name: Any) -> np.ndarray:
    """Divide a picture of two inexact shades: the brighter, or the one `chosen`."""
    level = np.min([values.distance(number) for number in chosen or [0]], axis=0)
    low, high = level.min(), level.max()
    if low == high:
        return level < _LABELS if chosen else level > 127
    for _ in range(2):  # noise overshoots, so the extremes are only a start
        far = level > (low + high) / 2
        low, high = np.median(level[~far]), np.median(level[far])
    between = np.abs(level - (low + high) / 2) < (high - low) / 4
    third_shade = minimum_filter(between, 5).sum() > 0.1 * min(far.sum(), np.sum(~far))
    if third_shade or high < _LABELS / 2:
        raise ValueError(
            f"{name} holds {values}, which are not two distinct shades: a mask of "
            "labels must keep its exact values, as PNG does and JPEG does not"
        )
    if low > 0.55 * high and not chosen:
        raise _in_doubt(name, values)
    return ~far & (level < high / 2) & values.opaque if chosen else far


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
