"""Files that Pillow would misread are refused, as paths and as Pillow images."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lmvlib.datasets import as_image, as_mask, read_image

NOISE = np.random.default_rng(0).integers(256, size=(24, 40), dtype=np.uint8)


def assert_refused(read, path, cause):
    """As a path, and as a Pillow image before and after it is decoded."""
    with Image.open(path) as fresh, Image.open(path) as decoded:
        decoded.load()
        for source in path, fresh, decoded:
            with pytest.raises(ValueError, match=f"{path.name}: .*{cause}"):
                read(source)


@pytest.mark.parametrize("read", [as_image, as_mask])
@pytest.mark.parametrize("pixels", [NOISE * np.uint16(257), np.float32(NOISE / 255)])
def test_deep_grey_in_which_zero_is_white(tmp_path, read, pixels):
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="miniswhite")
    assert_refused(read, tmp_path / "a.tif", "min is white")


def test_8_bits_in_which_zero_is_white_are_read(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 255 - NOISE, photometric="miniswhite")
    assert_allclose(read_image(tmp_path / "a.tif"), NOISE / 255, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["png", "tif", "ppm"])
def test_16_bit_colour_is_read_only_where_8_bits_will_do(tmp_path, suffix):
    cv2, path = pytest.importorskip("cv2"), tmp_path / f"deep.{suffix}"
    cv2.imwrite(str(path), np.dstack([NOISE * np.uint16(257)] * 3))
    assert_allclose(read_image(path), NOISE / 255, atol=1e-6)
    cv2.imwrite(str(path), np.dstack([NOISE * np.uint16(16)] * 3))
    assert_refused(as_image, path, "16-bit colour")
    cv2.imwrite(str(path), np.dstack([np.uint16([1, 0, 65535])[NOISE % 3]] * 3))
    assert_refused(as_mask, path, "16-bit colour")


def test_16_bit_colour_in_planes(tmp_path):
    planes = np.stack([NOISE * np.uint16(257)] * 3)
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate")
    assert_refused(as_image, path, "in planes")


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("orientation, turns", [(3, 2), (6, 1), (8, -1)])
@pytest.mark.parametrize("decoded", [False, True])
def test_a_turned_tiff_is_upright_or_refused(
    tmp_path, mode, compression, orientation, turns, decoded
):
    stored, path = Image.fromarray(np.rot90(NOISE, turns)), tmp_path / "a.tif"
    stored.convert(mode).save(
        path, tiffinfo={274: orientation}, compression=compression
    )
    assert_allclose(read_image(path), NOISE / 255, atol=1e-6)
    with Image.open(path) as picture:
        if decoded:
            picture.load()
        try:
            found = as_image(picture)
        except ValueError as error:  # a later Pillow may read it
            assert "pass the path" in str(error)
            assert not np.array_equal(picture.convert("L"), NOISE)
        else:
            assert_array_equal(found, read_image(path))


@pytest.mark.parametrize("suffix", ["gif", "tif", "png"])
def test_one_of_several_frames_must_be_chosen(tmp_path, suffix):
    first, path = Image.fromarray(255 - NOISE), tmp_path / f"a.{suffix}"
    first.save(path, append_images=[Image.fromarray(NOISE)], save_all=True)
    with pytest.raises(ValueError, match="several frames.*seek"):
        read_image(path)
    with Image.open(path) as picture:
        picture.seek(1)
        assert_array_equal(as_image(picture), as_image(NOISE))


@pytest.mark.parametrize("suffix", ["tif", "mpo"])
def test_a_preview_is_no_frame(tmp_path, suffix):
    whole, path = Image.fromarray(NOISE), tmp_path / f"a.{suffix}"
    whole.save(path, append_images=[whole.reduce(2)], save_all=True)
    assert_allclose(
        read_image(path), NOISE / 255, atol=0.2 if suffix == "mpo" else 1e-6
    )
