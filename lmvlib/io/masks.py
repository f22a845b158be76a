"""Where the object is: masks, from files or arrays."""

import warnings
from contextlib import suppress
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
_WHITE = 255, 65535
_PASCAL_CREAM = 0xE0E0C0  # the colour in which PASCAL's masks show void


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
    soft edges cut halfway. 255 beside small labels is void. A mask that might mean
    something else, such as black on white or a trimap, raises ValueError.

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
    if is_photograph(values):
        raise ValueError(f"{name} is a photograph, or too blurred for a mask")
    if void is None and _has_void(values, found) and found[-1] not in chosen:
        ignored = [found[-1]]
    if values.jpeg or (not ignored and _is_soft(values, found)):
        on, ignored = _cut_halfway(values, chosen, name), []
    elif chosen:
        on = np.isin(pixels, chosen) & values.opaque
    elif void is None and not ignored and _has_band(values, found):
        raise _in_doubt(name, values, "one may be a trimap's unknown band (void=)")
    elif len(found) > 1 and found[0] != 0:
        raise _in_doubt(name, values, "none is a ground of black or 0")
    else:
        on = pixels != 0
    classes = np.where(np.isin(pixels, ignored), np.int8(-1), on)

    # Booleans, and whole numbers 0 and 1, say which is the object. Shades do not.
    said = values.kind == "grey" and pixels.dtype.kind != "f" and found[-1] == 1
    if not chosen and not said and _surrounds(classes):
        raise _in_doubt(name, values, "it may be inverted, as black on white is")
    if not chosen and void is None and 50 * np.sum(classes > 0) < np.sum(classes < 0):
        raise _in_doubt(name, values, "white may be void, or an object with specks")
    if chosen and len(found) > 1 and not on.any():
        absent = f"{name} holds {values}, and no figure={figure!r}"
        # A label map may well lack a label, but black and white has only one.
        if len(found) == 2 and (found[1] in _WHITE) != (chosen[0] in _WHITE):
            raise ValueError(absent)
        warnings.warn(absent, stacklevel=3)
    return classes


def is_photograph(values: Values) -> bool:
    """Whether much of the picture is neither flat, nor its darkest or brightest."""
    level = values.distance(0)[1:, 1:]
    top = level.max(initial=0)
    middling = (level > 0.1 * top) & (level < 0.9 * top) & ~values.flat()
    return len(np.unique(level[middling])) > _LABELS and middling.mean() > 0.2


def list_values(name: str, given: Any) -> list[int | str]:
    """The argument `figure` or `void`, checked, as a list."""
    if given is None:
        return []
    values = list(given) if np.iterable(given) and not is_path(given) else [given]
    with suppress(ValueError, TypeError, AttributeError):
        for value in values:
            if not isinstance(value, Integral | np.bool_) or int(value) < 0:
                ImageColor.getrgb(value)
        if values or name == "void":
            return [v if isinstance(v, str) else int(v) for v in values]
    raise ValueError(
        f"{name} must be one or more whole numbers from 0 up, or colours such as "
        f"'#ff0000', got {given!r}"
    )


def _in_doubt(name: Any, values: Values, cause: str) -> ValueError:
    advice = "Name the object's values with figure=, in as_mask or load_masks"
    if values.kind == "alpha":
        advice = "These are opacities: pass booleans that are True on the object"
    return ValueError(f"{name} holds {values}, and {cause}. {advice}")


def _surrounds(classes: np.ndarray) -> bool:
    """Whether the object has most of the border and corners, as a ground does."""
    border = np.r_[classes[[0, -1]].ravel(), classes[:, [0, -1]].ravel()]
    corners = classes[[0, 0, -1, -1], [0, -1, 0, -1]]
    return 0 in classes and np.mean(border == 1) > 0.5 and np.sum(corners == 1) > 2


def _has_band(values: Values, found: np.ndarray) -> bool:
    """Whether one of several paints is white or grey, as in a trimap."""
    paints = found[found > 0]
    if len(paints) > 1 and values.kind == "colour":
        return _PASCAL_CREAM in paints or bool(np.any(paints % 0x010101 == 0))
    return len(paints) > 1 and values.kind != "index" and paints[-1] in _WHITE


def _has_void(values: Values, found: np.ndarray) -> bool:
    """Whether the highest value is PASCAL's 255, far above some labels."""
    limit = {"grey": _LABELS, "index": 254}.get(values.kind, 0)
    return len(found) > 1 and found[-1] in _WHITE and 0 < found[-2] < limit


def _is_soft(values: Values, found: np.ndarray) -> bool:
    """Whether this is one bright paint, blurred or noisy, rather than many labels."""
    if values.kind == "index" or len(found) < 4:
        return False
    level = values.distance(0)
    top = level.max()
    # A label fills an area, and the shades of an edge do not.
    shaded = len(np.unique(values.pixels[1:, 1:][values.flat()])) <= 0.75 * len(found)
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
    wants_a_label = any(0 < number < 8 for number in chosen) and values.kind == "grey"
    if third_shade or wants_a_label or high < _LABELS / 2:
        raise ValueError(
            f"{name} holds {values}, which are not two distinct shades: a mask of "
            "labels must keep its exact values, as PNG does and JPEG does not"
        )
    if low > 0.55 * high and not chosen:
        raise _in_doubt(name, values, "none is a ground of black or 0")
    return ~far & (level < high / 2) & values.opaque if chosen else far
