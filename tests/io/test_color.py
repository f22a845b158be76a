"""Whatever can be read in grey can be read in colour."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from lmvlib.datasets import as_image, read_image
from lmvlib.io import images

# Colours of the web palette, in blocks that survive JPEG.
BLOCKS = [[[255, 0, 0], [0, 204, 0], [0, 0, 153]], [[51] * 3, [255, 204, 0], [255] * 3]]
RGB = np.kron(BLOCKS, np.ones((16, 16, 1))).astype(np.uint8)


@pytest.mark.parametrize(
    "mode, suffix",
    [
        *[("RGB", s) for s in ("png", "jpg", "webp", "ppm", "bmp", "tif")],
        *[("P", "png"), ("P", "gif"), ("CMYK", "jpg"), ("CMYK", "tif")],
        *[("RGBA", "png"), ("YCbCr", "jpg")],
    ],
)
def test_every_format_gives_the_same_colours(tmp_path, mode, suffix):
    Image.fromarray(RGB).convert(mode).save(path := tmp_path / f"a.{suffix}")
    image = read_image(path, color=True)
    assert image.dtype == np.float32 and image.shape == RGB.shape
    lossy = suffix in ("jpg", "webp")
    assert_allclose(255 * image[8::16, 8::16], BLOCKS, atol=8 if lossy else 1e-4)


@pytest.mark.parametrize(
    "mode, suffix",
    [
        *[("L", "jpg"), ("LA", "png"), ("1", "png"), ("F", "tif")],
        *[("I;16", "png"), ("I;16", "tif"), ("I;16", "pgm")],
    ],
)
def test_a_grey_file_gives_three_equal_channels(tmp_path, mode, suffix):
    noise = np.random.default_rng(0).random((9, 7, 2), np.float32)
    pixels = {
        "L": np.uint8(255 * noise[..., 0]),
        "LA": np.uint8(255 * noise),
        "1": noise[..., 0] > 0.5,
        "F": noise[..., 0],
        "I;16": np.uint16(65535 * noise[..., 0]),
    }[mode]
    Image.fromarray(pixels).save(path := tmp_path / f"a.{suffix}")
    for source in path, pixels:
        expected = np.dstack([as_image(source)] * 3)
        assert_array_equal(as_image(source, color=True), expected, strict=True)


def test_a_turned_file_with_alpha_is_upright_and_on_white(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "_BAND", 200)
    pixels = np.dstack([RGB, np.full(RGB.shape[:2], 51, np.uint8)])
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(path := tmp_path / "a.png", exif=exif)
    with Image.open(path) as picture:
        for source in path, picture, pixels, pixels / 255:
            image = as_image(source, color=True)
            assert_allclose(image, 0.2 * RGB / 255 + 0.8, atol=1e-6)


def test_a_palette_s_transparent_colour_is_white(tmp_path):
    image = Image.frombytes("P", (2, 1), bytes([0, 1]))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.save(path := tmp_path / "a.gif", transparency=1)
    assert read_image(path, color=True).tolist() == [[[1, 0, 0], [1, 1, 1]]]


@given(arrays(np.uint8, st.tuples(*[st.integers(1, 4)] * 3)))
def test_the_brightness_of_the_colours_is_the_grey(pixels):
    image = as_image(pixels, color=True)
    assert_allclose(image @ images.LUMA, as_image(pixels), atol=0.51 / 255)
    assert as_image(image, copy=False, color=True) is image
    assert not np.shares_memory(as_image(image, color=True), image)


def test_bad_colours_are_refused():
    with pytest.raises(ValueError, match=r"must lie in \[0, 1\]"):
        as_image(RGB.astype(np.float32), copy=False, color=True)
