"""Boxes, from plain numbers or from columns that have names."""

import re
from typing import Any

import numpy as np

# Each form's names, in lower case and without punctuation. The first that fits is
# taken: beside corners, "width" and "height" are often those of the whole image.
_FORMS = [
    ("corners", "left top right bottom"),
    ("corners", "xmin ymin xmax ymax"),
    ("corners", "x1 y1 x2 y2"),
    ("corners", "x0 y0 x1 y1"),
    ("corner and size", "left top width height"),
    ("corner and size", "xmin ymin width height"),
    ("corner and size", "x y width height"),
    ("centre and size", "cx cy width height"),
]
_SYNONYMS = {"w": "width", "h": "height"}
_SYNONYMS |= dict.fromkeys(["xc", "xcenter", "xcentre", "centerx", "centrex"], "cx")
_SYNONYMS |= dict.fromkeys(["yc", "ycenter", "ycentre", "centery", "centrey"], "cy")


def box_mask(boxes: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The boolean mask, of `shape`, of one box or of a list of boxes.

    A box is left, top, right and bottom, and covers `pixels[top:bottom, left:right]`.
    It is in pixels, and is cut to the image. An empty list covers nothing. A table or
    a dictionary is read by its names, such as x, y, width and height.
    """
    mask, (height, width) = np.zeros(shape, bool), shape
    for box in _corners(boxes):
        left, top, right, bottom = np.rint(box.clip(0, [width, height] * 2)).astype(int)
        if left >= right or top >= bottom:
            raise ValueError(
                f"the box {box.tolist()} (left, top, right, bottom, in pixels) covers "
                f"no pixel of an image {width} wide and {height} high"
            )
        mask[top:bottom, left:right] = True
    return mask


def _corners(boxes: Any) -> np.ndarray:
    """(n, 4) left, top, right and bottom, of one box or of a list or table of them."""
    if columns := named_columns(boxes):
        corners = _from_columns(columns)
    elif isinstance(boxes, list | tuple) and any(map(named_columns, boxes)):
        corners = np.concatenate([_corners(box) for box in boxes])
    else:
        corners = np.atleast_2d(np.asarray(boxes, float))
    if corners.size and (corners.shape[1:] != (4,) or not np.isfinite(corners).all()):
        raise ValueError(f"a box is left, top, right and bottom, got {boxes!r}")
    corners = corners.reshape(-1, 4)
    for box in corners:
        if 0 < np.abs(box).max() < 2:  # a fraction may overshoot 1 a little
            raise ValueError(
                f"the box {box.tolist()} seems to be in fractions of the image, but a "
                "box is left, top, right and bottom in pixels: multiply left and "
                "right by the image's width, and top and bottom by its height"
            )
    return corners


def named_columns(table: Any) -> dict[str, Any]:
    """The named columns of a table, of one of its rows or of a dictionary."""
    if hasattr(table, "_asdict"):  # a named tuple
        table = table._asdict()
    if hasattr(table, "keys"):
        names = table.keys()
    elif isinstance(table, np.ndarray | np.void):
        names = table.dtype.names or []
    else:
        names = getattr(table, "columns", [])
    return {name: table[name] for name in names if isinstance(name, str)}


def _from_columns(columns: dict[str, Any]) -> np.ndarray:
    # Names with a prefix come last, so that "bbox_width" replaces the image's "width".
    names = sorted(columns, key=lambda name: "box" in name.lower())
    plain = {_plain(name): columns[name] for name in names}
    for form, needed in _FORMS:
        if all(name in plain for name in needed.split()):
            table = np.column_stack([plain[name] for name in needed.split()])
            first, second = np.hsplit(table.astype(float), 2)
            if form == "centre and size":
                return np.hstack([first - second / 2, first + second / 2])
            return np.hstack([first, second if form == "corners" else first + second])
    raise ValueError(
        f"the columns {list(columns)[:8]} do not say where a box is: name them left, "
        "top, right and bottom, or x, y, width and height"
    )


def _plain(name: str) -> str:
    name = re.sub(r"^b?box|[^a-z0-9]", "", name.lower())
    return _SYNONYMS.get(name, name)
