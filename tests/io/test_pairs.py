"""Images and masks, in the layouts that people keep them in."""

import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import as_mask, load_masks, photograph


def make(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def pairs(data, folder):
    files = [path for pair in zip(data.paths, data.masks) for path in pair]
    return " ".join(path.relative_to(folder).as_posix() for path in files)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        "a.jpg a.png b.JPG B.PNG",
        "a.png a_mask.png b.tif b-Mask.gif c.jpg mask_c.png",
        "a.jpg a_seg0.png a1.jpg a1_seg0.png",
        "a.b.jpg a.b_mask.png c.jpg masks/c.jpg.png",
        "images/a.png masks/a.png images/b.jpg masks/b_mask.jpg",
        "images/face_mask.jpg masks/face_mask.png",
        "JPEGImages/a.jpg SegmentationClass/a.png",
        "cats/a.jpg masks/a.png",
        "1.jpg 1.png day1/1.jpg day1/1.png",
        "day1/1.jpg day1/1.png day2/1.jpg day2/1.png",
        "day1/1.jpg day1_masks/1.png day2/1.jpg day2_masks/1.png",
        "day1/1.jpg masks/day1/1.png day2/1.jpg masks/day2/1.png",
        "raw/day1/1.jpg masks/day1/1.png raw/day2/1.jpg masks/day2/1.png",
        "day1/raw/1.jpg day1/gt/1.png day2/raw/1.jpg day2/gt/1.png",
    ],
)
def test_each_image_gets_its_mask(tmp_path, names):
    data = load_masks(str(make(tmp_path, names)))
    assert pairs(data, tmp_path) == names and data.unpaired == []


@pytest.mark.parametrize(
    "paired, image, mask",
    [
        ("images/a.jpg masks/a.png", "images/b.jpg", "masks/c.png"),
        ("day1/2.jpg day1/2.png", "day1/1.jpg", "day2/1_mask.png"),
        ("day1/2.jpg masks/day1/2.png", "day1/1.jpg", "masks/day2/1.png"),
        ("day1/2.jpg day1_masks/2.png", "day1/1.jpg", "day2_masks/1.png"),
        ("day1/2.jpg day1/masks/2.png", "day1/1.jpg", "day2/masks/1.png"),
    ],
)
def test_what_is_unpaired_is_named(tmp_path, paired, image, mask):
    with pytest.warns(UserWarning) as caught:
        data = load_masks(make(tmp_path, f"{paired} {image} {mask}"))
    assert pairs(data, tmp_path) == paired
    assert data.unpaired == [tmp_path / image, tmp_path / mask]
    assert str(caught[0].message).endswith(f"images without a mask: {image}")
    assert str(caught[1].message).endswith(f"masks without an image: {mask}")


@pytest.mark.parametrize(
    "names, message",
    [
        ("a.jpg b.jpg", "no image in .* has a mask.*a.jpg, b.jpg"),
        ("jpg/a.jpg png/a.png", "no image in .* has a mask.*masks/a.png"),
        ("a.jpg a_seg0.png a_seg1.png", "a.jpg has two masks, a_seg0.png and a_seg1"),
        ("day1/1.jpg day2/1.jpg masks/1.png", "mask of day1/1.jpg and day2/1.jpg"),
    ],
)
def test_no_pair_is_guessed(tmp_path, names, message):
    with pytest.raises(ValueError, match=message):
        load_masks(make(tmp_path, names))


@pytest.mark.parametrize("mode, suffix", [("L", "png"), ("RGB", "tif"), ("P", "gif")])
def test_a_copy_of_a_photograph_is_not_its_mask(tmp_path, mode, suffix):
    photo = Image.fromarray(np.uint8(255 * photograph("camera")))
    photo.save(tmp_path / "a.jpg")
    photo.convert(mode).save(tmp_path / f"a.{suffix}")
    with pytest.raises(ValueError, match=f"a.{suffix} is a photograph"):
        load_masks(tmp_path)


def test_a_cut_out_of_a_photograph_is_its_mask(tmp_path):
    pixels = np.uint8(255 * photograph("camera"))
    inside = np.pad(np.ones(np.subtract(pixels.shape, 40), bool), 20)
    Image.fromarray(pixels).save(tmp_path / "a.jpg")
    Image.fromarray(np.dstack([pixels, np.uint8(255 * inside)])).save(
        tmp_path / "a.png"
    )
    np.testing.assert_array_equal(as_mask(load_masks(tmp_path).masks[0]), inside)


def test_masks_keep_their_figure(tmp_path):
    Image.fromarray(np.uint8([[1, 2, 3]])).save(make(tmp_path, "a.jpg") / "a.png")
    [mask] = load_masks(tmp_path, figure=(1, 3)).masks
    assert as_mask(mask).tolist() == [[True, False, True]]
