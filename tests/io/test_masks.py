"""Masks and boxes, in the forms that people have them."""

import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import as_mask, box_mask, make_collage

MASK = np.zeros((32, 48), bool)
MASK[5:21, 9:30] = True
GREY = MASK.astype(np.uint8)
INDICES = GREY * np.arange(1, 49, dtype=np.uint8)
RED = np.dstack([128 * GREY, 0 * GREY, 0 * GREY])
CUT_OUT = np.dstack([np.full((32, 48, 3), 200, np.uint8), 255 * GREY])
FORMS = [MASK, GREY, 255 * GREY, INDICES, RED, CUT_OUT, 65535 * GREY.astype(np.uint16)]


@pytest.mark.parametrize("pixels", [*FORMS, 1.0 * MASK, MASK.astype(int).tolist()])
def test_arrays(pixels):
    np.testing.assert_array_equal(as_mask(pixels), MASK, strict=True)


@pytest.mark.parametrize("pixels", FORMS)
def test_files(pixels, tmp_path):
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    np.testing.assert_array_equal(as_mask(tmp_path / "mask.png"), MASK)


def test_a_palette_counts_by_index_and_not_by_colour(tmp_path):
    image = Image.fromarray(INDICES)
    image.putpalette([255] * 3 + [0] * 3 * 48)
    image.save(tmp_path / "mask.png")
    np.testing.assert_array_equal(as_mask(tmp_path / "mask.png"), MASK)


def test_a_rotated_jpeg(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(255 * np.rot90(GREY)).save(tmp_path / "mask.jpg", exif=exif)
    np.testing.assert_array_equal(as_mask(tmp_path / "mask.jpg"), MASK)


@pytest.mark.parametrize("bad", [np.nan * GREY, -1.0 * MASK, MASK[0], [["a"]]])
def test_what_is_no_mask(bad):
    with pytest.raises(ValueError, match="a mask must"):
        as_mask(bad)


def test_boxes_are_joined_and_cut_to_the_image():
    np.testing.assert_array_equal(box_mask((9, 5, 30, 21), MASK.shape), MASK)
    assert box_mask([(-5, -5, 2, 3), (46, 30, 99, 99)], MASK.shape).sum() == 10
    assert not box_mask([], MASK.shape).any()


@pytest.mark.parametrize(
    "bad",
    [(50, 0, 60, 9), (9, 9, 5, 20), (0.1, 0.1, 0.4, 0.4), (1, 2, 3), [np.nan] * 4],
)
def test_what_is_no_box(bad):
    with pytest.raises(ValueError, match="left, top, right"):
        box_mask(bad, MASK.shape)


def test_a_collages_mask_marks_the_pasted_pixels():
    (one, mask), (other, same) = (make_collage(3, figure=f) for f in ("gravel", "moon"))
    np.testing.assert_array_equal(mask, same)
    assert np.all(one[~mask] == other[~mask])
    assert np.mean(one[mask] != other[mask]) > 0.9
