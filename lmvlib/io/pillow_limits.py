"""The files that Pillow would decode wrongly, or only in part, without a word.

A `header` is a picture that has been opened and not yet decoded. Decoding it
discards what is asked for here.
"""

import re
from typing import Any

from PIL.ExifTags import Base as Tag


def refuse_misread(header: Any) -> None:
    """Raise ValueError if the pixels would come out wrong."""
    tags = getattr(header, "tag_v2", {})  # only a TIFF has them
    zero_is_white = tags.get(Tag.PhotometricInterpretation) == 0
    if zero_is_white and header.mode.startswith(("I", "F")):
        raise ValueError(
            "it is a TIFF of more than 8 bits marked 'min is white', which Pillow "
            "reads as a negative: save it as PNG"
        )
    if has_16_bit_colour(header) and tags.get(Tag.PlanarConfiguration) == 2:
        raise ValueError("Pillow misreads 16-bit colour in planes: save it as PNG")
    if header.format == "BMP" and header.mode == "1" and header.tile:
        bytes_in_a_row = header.tile[0].args[1]
        if bytes_in_a_row != (header.width + 31) // 32 * 4:
            raise ValueError("Pillow misreads this black and white BMP: save it as PNG")


def has_16_bit_colour(header: Any) -> bool:
    """Whether the file has 16 bits in each channel, of which Pillow keeps the top 8."""
    layout = str([tile.args for tile in getattr(header, "tile", [])[:1]])
    bits = getattr(header, "tag_v2", {}).get(Tag.BitsPerSample, ())
    deep = 16 in bits or re.search(r";16[BLN]|65535", layout) is not None
    return deep and len(header.getbands()) > 1


def refuse_lost_bits(image: Any, is_mask: bool) -> None:
    """Accept decoded 16-bit colour only as a photograph that its top 8 bits show."""
    brightest = max(high for _, high in image.getextrema()[:3])
    if is_mask or brightest < 64:
        raise ValueError(
            "it has 16-bit colour, of which Pillow keeps only the top 8 bits, and so "
            "loses labels and dark images: save it as 16-bit grey, or scale it to "
            "8-bit colour"
        )


def refuse_frames(header: Any) -> None:
    """Raise ValueError for an animation or a stack of pages."""
    # A camera's JPEG (MPO) and a Photoshop file begin with the whole picture.
    if header.format in ("MPO", "PSD") or not getattr(header, "is_animated", False):
        return
    first_width = header.width
    header.seek(1)
    is_preview = header.width < first_width
    header.seek(0)
    if not is_preview:
        raise ValueError(
            "it has several frames or pages. Choose one, and pass it as a Pillow "
            "image: `image = PIL.Image.open(path); image.seek(0)`"
        )


def refuse_scrambled(header: Any, image: Any) -> None:
    """Raise ValueError if Pillow mixed up the rows of a TIFF that lies on its side."""
    on_its_side = getattr(header, "tag_v2", {}).get(Tag.Orientation) in (5, 6, 7, 8)
    if on_its_side and header.size != image.size == header.size[::-1]:
        raise ValueError(
            "Pillow scrambles an uncompressed TIFF with this orientation when it opens "
            "it by name: pass the path instead of the Pillow image"
        )
