"""What is passed in place of a list gets advice, and the advice works."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lmvlib
from lmvlib.datasets import load_folder
from lmvlib.io.regions import list_regions

NOISE = np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
SIFT = lmvlib.DenseSIFT(20)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "owl").mkdir()
    Image.fromarray(NOISE).save(tmp_path / "owl/a.png")
    return tmp_path


@pytest.mark.parametrize("name", ["owl", "owl/a.png"])
def test_the_advice_for_a_path_can_be_pasted(folder, name):
    with pytest.raises(ValueError, match="images must be a list") as error:
        SIFT.transform(folder / name)
    advice = str(error.value).rpartition(" pass ")[2]
    assert len(SIFT.transform(eval(advice))) == 1


@pytest.mark.parametrize("image", [NOISE, NOISE[..., 0], Image.fromarray(NOISE)])
def test_one_image(image):
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        SIFT.transform(image)


def test_other_things_that_are_no_list_of_images(folder):
    path = str(folder / "owl/a.png")
    table = pd.DataFrame({"file": [path], "kind": ["owl"]})
    for images, advice in [
        (load_folder(folder), r"pass its \.paths"),
        ([folder], "is a folder: .*image_files"),
        (folder / "*.png", "neither a file nor a folder"),
        (table, r"one of the table's columns, \['file', 'kind'\]"),
        ({path: "owl"}, "a dict does not say"),
    ]:
        with pytest.raises(ValueError, match=advice):
            SIFT.transform(images)
    assert len(SIFT.transform(table[["file"]])) == 1


def test_what_is_no_list_of_masks(folder):
    for masks, advice in [
        (folder, "load_masks"),
        (NOISE[..., 0] > 99, r"pass \[mask\]"),
        ([0, 1], "labels="),
    ]:
        with pytest.raises(ValueError, match=advice):
            list_regions(2, masks, None, None)


def test_labels_may_be_a_table_of_one_column():
    regions = list_regions(3, None, None, pd.DataFrame({"cat": [1, None, 0]}))
    assert [region.value for region in regions] == [1, None, 0]
