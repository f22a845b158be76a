"""What a mask's pixels hold, however it was saved: labels, grey levels or colours."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor

from lmvlib.io.images import is_path, opened, upright


class Values(NamedTuple):
    """A (height, width) array of numbers. A colour's number is 0xRRGGBB."""

    pixels: np.ndarray
    kind: str  # "grey", "colour", "alpha" or "index"
    opaque: Any = True
    jpeg: bool = False
    doubtful: bool = False  # a palette's colours contradict its indices

    def number(self, value: int | str) -> int:
        """The number of a label or of a colour's name, or -1 if no pixel can be it."""
        if isinstance(value, str):
            r, g, b = ImageColor.getrgb(value)[:3]
            if self.kind == "colour":
                return r << 16 | g << 8 | b
            return r if r == g == b else -1
        return value * 0x010101 if self.kind == "colour" else value

    def distance(self, number: int) -> np.ndarray:
        """How far each pixel is from `number`, in the channel where it is farthest."""
        if self.kind != "colour":
            return np.abs(self.pixels.astype(np.float32) - number)
        gaps = [abs((self.pixels >> s & 255) - (number >> s & 255)) for s in (0, 8, 16)]
        return np.max(gaps, axis=0).astype(np.float32)

    def __str__(self) -> str:
        found = np.unique(self.pixels)
        form = "'#{:06x}'" if self.kind == "colour" else "{:.0f}"
        names = ", ".join(map(form.format, found[:8].tolist()))
        kind = {"colour": "colours", "index": "palette indices"}.get(self.kind)
        return f"the {kind or 'values'} {names}" + ", ..." * (len(found) > 8)


def read_values(mask: Any, asked: list[int | str]) -> Values:
    """The values of a path, Pillow image or array, in the terms of those `asked`."""
    if is_path(mask):
        with opened(mask) as image:
            return _of_picture(image, asked, image.format)
    if isinstance(mask, Image.Image):
        return _of_picture(upright(mask), asked, mask.format)
    return _of_array(np.asarray(mask), asked)


def _of_picture(image: Image.Image, asked: list[int | str], form: Any) -> Values:
    if image.mode == "P" and not any(isinstance(value, str) for value in asked):
        labels = _of_palette(image, bool(asked))
        if labels is not None:
            return labels
    if not image.mode.startswith(("I", "F")):  # Pillow would clip these
        plain = "L" if image.mode in ("1", "L") else "RGB"
        image = image.convert("RGBA" if image.has_transparency_data else plain)
    return _of_array(np.asarray(image), asked)._replace(jpeg=form in ("JPEG", "MPO"))


def _of_palette(image: Image.Image, by_index: bool) -> Values | None:
    """A label map's indices, or None for a picture whose colours were reduced."""
    indices = np.asarray(image)
    used, first = np.unique(indices, return_index=True)
    shown = np.asarray(image.convert("RGBA")).reshape(-1, 4)[first]
    colours, clear = shown[:, :3], shown[:, 3] == 0
    labels = Values(indices, "index")
    if len(np.unique(shown, axis=0)) < len(used):  # no reduction repeats a colour
        return labels
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    if np.isin(colours.sum(axis=1), (0, 765)).all():
        return None
    border = np.r_[indices[[0, -1]].ravel(), indices[:, [0, -1]].ravel()]
    if not np.ptp(palette, 1).any():  # greys are shades, unless on a white ground of 0
        white_ground = np.bincount(border).argmax() == 0 and colours[0, 0] == 255
        return labels if white_ground and not clear.any() else None
    if by_index:
        return labels
    ground = np.asarray(clear if clear.any() else ~colours.any(axis=1))
    if used[0] == 0 and ground[0]:
        return labels
    # A reduction may give index 0 to the object, which seldom reaches the edge.
    at_edge = not border.all()
    if clear.any() or (ground.any() and not at_edge):
        return None
    doubtful = len(used) > 1 and bool(ground.any() or not at_edge)
    return labels._replace(doubtful=doubtful)


def _of_array(pixels: np.ndarray, asked: list[int | str]) -> Values:
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.size == 0 or pixels.shape[2] > 4:
        raise ValueError(f"a mask must have shape (height, width), got {pixels.shape}")
    if pixels.dtype.kind not in "biuf" or not np.all(pixels >= 0):
        raise ValueError("a mask must hold booleans or numbers from 0 up, and no NaN")
    if pixels.dtype.kind == "f":
        pixels = np.ceil(pixels - 0.5) + 0  # a half rounds down, and to no -0
    elif pixels.dtype.kind == "b":
        pixels = pixels.astype(np.uint8)

    paint = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    if np.all(paint == paint[..., :1]):
        values = Values(paint[..., 0], "grey")
    else:
        paint = np.ceil(paint / 257).clip(0, 255) if paint.max() > 255 else paint
        r, g, b = np.moveaxis(paint, 2, 0).astype(np.int32)
        values = Values(r << 16 | g << 8 | b, "colour")
    if pixels.shape[2] in (1, 3) or pixels[..., -1].all():
        return values

    opaque = pixels[..., -1] > 0
    found, counts = np.unique(values.pixels[opaque], return_counts=True)
    # Black is ground beside one other paint, but not alone or in a cut-out photograph.
    two_paints = len(found) > 1 and counts[0] + counts[1:].max() > 0.8 * counts.sum()
    if asked or (two_paints and found[0] == 0):
        return values._replace(pixels=values.pixels * opaque, opaque=opaque)
    return Values(pixels[..., -1], "alpha")
