"""Put the data sets' photographs, which the book may not hold, under its figures.

A figure is drawn from our results alone, and names the photographs that it is about.
If they are on this machine, they are pasted in. If not, the figure carries a second,
transparent copy of itself, under which the site pastes them when the reader asks.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image, ImageOps

from lmvlib.datasets.location import data_home

FETCHED = "photographs"  # the folder of `make photos`, beside the data sets

Slot = dict[str, Any]

_offers: WeakKeyDictionary[AxesImage, tuple[Slot, Any]] = WeakKeyDictionary()


def offer_photo(
    picture: AxesImage,
    name: str,
    *,
    alpha: float = 0,
    veil: np.ndarray | None = None,
    crop: Sequence[float] | None = None,
) -> None:
    """Let a photograph take the place of `picture`, which `imshow` returned.

    Whatever else is drawn in the axes stays on top.

    Parameters
    ----------
    name
        Its data set and file, as in "birds/egret/egr001.jpg". The suffix is ignored.
    alpha
        How much of `picture` stays visible, from 0 to 1. Under it the photograph is
        grey, so that a map's colours can be read.
    veil
        (height, width) opacity of a white veil, from 0 to 1, in place of `alpha`.
    crop
        A frame of x, y and size, in the photograph's pixels, to show alone.
    """
    slot: Slot = {"name": Path(name).with_suffix("").as_posix(), "grey": alpha > 0}
    if crop is not None:
        x, y, size = map(float, crop)
        slot["crop"] = [round(v) for v in (x - size / 2, y - size / 2, size, size)]
    _offers[picture] = slot, alpha if veil is None else np.clip(veil, 0, 1)


def find_photo(name: str) -> Path | None:
    """A photograph's file, in its data set or where `make photos` put it."""
    paths = (home / name for home in (data_home(), data_home() / FETCHED))
    files = (f for path in paths for f in path.parent.glob(f"{path.name}.*"))
    return next(files, None)


def make_room(figure: Figure) -> tuple[list[Slot], Image.Image | None]:
    """Clear a drawn figure where its photographs go, and return what is left.

    Each slot's "box" is its left, top, width and height in the returned picture.
    """
    pictures = [p for ax in figure.axes for p in ax.images if p in _offers]
    if not pictures:
        return [], None
    figure.set_layout_engine("none")  # or it would move again
    slots = []
    for picture in pictures:
        slot, opacity = _offers[picture]
        box = picture.get_window_extent()
        top = figure.bbox.height - box.ymax
        place = box.xmin, top, abs(box.width), abs(box.height)
        slots.append(slot | {"box": [round(v) for v in place]})
        if np.ndim(opacity):
            picture.set_data(np.dstack([np.ones((*opacity.shape, 3)), opacity]))
        else:
            picture.set_alpha(opacity)
    figure.savefig(buffer := io.BytesIO(), format="png", transparent=True)
    return slots, Image.open(buffer)


def paste_photos(slots: Sequence[Slot], overlay: Image.Image) -> Image.Image | None:
    """The figure over its photographs, if all are here. photos.js does the same."""
    paths = [path for slot in slots if (path := find_photo(slot["name"]))]
    if len(paths) < len(slots):
        return None
    canvas = Image.new("RGB", overlay.size, "white")
    for slot, path in zip(slots, paths):
        with Image.open(path) as file:
            photo = file.convert("L" if slot["grey"] else "RGB")
        if "crop" in slot:
            x, y, width, height = slot["crop"]
            photo = photo.crop((x, y, x + width, y + height))
        left, top, *size = slot["box"]
        canvas.paste(ImageOps.pad(photo, tuple(size), color="white"), (left, top))
    canvas.paste(overlay, mask=overlay)
    return canvas
