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

    def flat(self) -> np.ndarray:
        """(height - 1, width - 1): where a square of four pixels has one value."""
        p = self.pixels
        corner = p[1:, 1:]
        return (corner == p[:-1, 1:]) & (corner == p[1:, :-1]) & (corner == p[:-1, :-1])

    def __str__(self) -> str:
        found = np.unique(self.pixels)
        form = "'#{:06x}'" if self.kind == "colour" else "{:.0f}"
        names = ", ".join(map(form.format, found[:8].tolist()))
        kind = {"colour": "colours", "index": "palette indices"}.get(self.kind)
        return f"the {kind or 'values'} {names}" + ", ..." * (len(found) > 8)


def read_values(mask: Any, asked: list[int | str]) -> Values:
    """The values of a path, Pillow image or array, in the terms of those `asked`."""
    if is_path(mask):
        with opened(mask, is_mask=True) as image:
            return _of_picture(image, asked)
    if isinstance(mask, Image.Image):
        return _of_picture(upright(mask, is_mask=True), asked)
    return _of_array(np.asarray(mask), asked)


def _of_picture(image: Image.Image, asked: list[int | str]) -> Values:
    jpeg = image.format in ("JPEG", "MPO")
    if image.mode == "P" and _counts_by_index(image, asked):
        return Values(np.asarray(image), "index")
    if not image.mode.startswith(("I", "F")):  # Pillow would clip these
        plain = "L" if image.mode in ("1", "L") else "RGB"
        image = image.convert("RGBA" if image.has_transparency_data else plain)
    return _of_array(np.asarray(image), asked)._replace(jpeg=jpeg)


def _counts_by_index(image: Image.Image, asked: list[int | str]) -> bool:
    """Whether a palette is a label map's, or only reduces a picture's colours."""
    used, first = np.unique(np.asarray(image), return_index=True)
    shown = np.asarray(image.convert("RGBA")).reshape(-1, 4)[first]
    repeats = len(np.unique(shown, axis=0)) < len(used)  # which no reduction does
    grey = not np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1).any()
    if any(isinstance(value, str) for value in asked):
        return False
    if grey and not repeats:  # shades, unless they start on a white ground of index 0
        return len(used) > 2 and used[0] == first[0] == 0 and shown[0].min() == 255
    clear, black = shown[:, 3] == 0, ~shown[:, :3].any(axis=1)
    ground = used[clear if clear.any() else black]
    return repeats or bool(asked) or len(ground) == 0 or 0 in ground


def _of_array(pixels: np.ndarray, asked: list[int | str]) -> Values:
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.size == 0 or pixels.shape[2] > 4:
        raise ValueError(f"a mask must have shape (height, width), got {pixels.shape}")
    if pixels.dtype.kind not in "biuf" or not np.all(pixels >= 0):
        raise ValueError("a mask must hold booleans or numbers from 0 up, and no NaN")
    if pixels.dtype.kind == "f":
        found = np.unique(pixels)
        if 0 < found[-1] <= 0.5 or (len(found) == 3 and 0 < found[1] < 1):
            raise ValueError(
                f"a mask must not hold labels as fractions, such as {found[-3:]}: "
                "pass whole numbers, or booleans such as mask > 0.5"
            )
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
