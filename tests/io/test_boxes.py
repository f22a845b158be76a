"""One box, in the tables that people keep boxes in."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from lmvlib.datasets import box_mask
from lmvlib.io.boxes import named_columns
from lmvlib.io.regions import list_regions

MASK = np.zeros((60, 80), bool)
MASK[5:21, 10:40] = True
SIZED = {"x": 10, "y": 5, "width": 30, "height": 16}


@pytest.mark.parametrize(
    "box",
    [
        SIZED,
        {"H": 16, "W": 30, "Y": 5, "X": 10},
        {"top": 5, "left": 10, "bottom": 21, "right": 40},
        {"y_min": 5, "y_max": 21, "x_min": 10, "x_max": 40},
        {"x1": 10, "x2": 40, "y1": 5, "y2": 21},
        {"x0": 10, "x1": 40, "y0": 5, "y1": 21},
        {"x_center": 25, "y_center": 13, "w": 30, "h": 16},
        dict(file="a.jpg", width=80, height=60, xmin=10, ymin=5, xmax=40, ymax=21),
        dict(bbox_x=10, bbox_y=5, bbox_width=30, bbox_height=16, width=80, height=60),
    ],
)
def test_names_say_what_the_numbers_are(box):
    table, row = pd.DataFrame([box]), namedtuple("Box", box)(**box)
    for form in box, [box], row, [row], table, table.iloc[0], table.to_records():
        assert_array_equal(box_mask(form, MASK.shape), MASK)
    assert not box_mask(table[:0], MASK.shape).any()


def test_columns_without_names_are_corners():
    table = pd.DataFrame([[10, 5, 40, 21]])
    assert named_columns(table) == {}
    assert_array_equal(box_mask(table, MASK.shape), MASK)


def test_unknown_names_are_refused():
    with pytest.raises(ValueError, match="'row', .* do not say where a box is"):
        box_mask({"row": 5, "column": 10, "rows": 16, "columns": 30}, MASK.shape)


@pytest.mark.parametrize(
    "box",
    [
        (0.2, 0.3, 0.7, 0.8),
        (0, 0, 1, 1),
        [(10, 5, 40, 21), (-0.01, 0.2, 1.02, 0.9)],
        {"cx": 0.5, "cy": 0.5, "w": 0.4, "h": 0.2},
    ],
)
def test_fractions_are_refused(box):
    with pytest.raises(ValueError, match="fractions of the image.*multiply"):
        box_mask(box, MASK.shape)


def test_a_table_may_have_a_row_for_each_image():
    table = pd.DataFrame([SIZED, {}, SIZED, SIZED])
    regions = list_regions(4, None, table, None)
    assert [region.kind for region in regions] == ["boxes", "nothing", "boxes", "boxes"]
    assert_array_equal(box_mask(regions[0].value, MASK.shape), MASK)
    with pytest.raises(ValueError, match="pass each image's own rows"):
        list_regions(4, None, table.assign(file="a.jpg"), None)
