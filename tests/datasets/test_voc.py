import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import has_data, split_graz, split_voc2005, voc_boxes, voc_mask

NAMES = ["motorbikes", "bicycles", "people", "cars"]
BOX = 'Bounding box for object 1 "PAS{}" (Xmin, Ymin) - (Xmax, Ymax) : {} - {}'


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    root = tmp_path / "voc2005" / "VOC2005_1"
    (root.parent / "imgsets").mkdir(parents=True)
    for name in NAMES:
        for folder in "PNGImages", "Annotations", "GTMasks":
            (root / folder / name).mkdir(parents=True)
        for part, suffix in ("train", "png"), ("val", "jpg"), ("test1", "png"):
            (root / "PNGImages" / name / f"{part}.{suffix}").touch()
            listing = root.parent / "imgsets" / f"imgset_VOC{name}_{part}.txt"
            listing.write_text(f"VOC2005_1/Annotations/{name}/{part}.txt")
    return root


def test_the_lists_give_the_splits(root):
    train, test = split_voc2005()
    assert [p.stem for p in train.paths] == ["train", "val"] * 4
    assert [p.stem for p in test.paths] == ["test1"] * 4
    assert [p.parent.name for p in train.paths] == [NAMES[c] for c in train.target]
    stems = [{p.stem for p in part.paths} for part in split_voc2005("validation")]
    assert stems == [{"train"}, {"val"}]
    test.paths[0].unlink()
    with pytest.raises(FileNotFoundError, match="imgset_VOCmotorbikes_test1"):
        split_voc2005()


def test_boxes_are_ordered_cut_and_counted_from_zero(root):
    lines = [
        "Image size (X x Y x C) : 40 x 30 x 3",
        BOX.format("carSide", (1, 2), (10, 20)),
        BOX.format("personWalking", (10, 2), (5, 20)),
        BOX.format("bicycle", (-4, 8), (50, 31)),
        BOX.format("carPart", (1, 1), (2, 2)),
    ]
    image, text = root / "PNGImages/cars/val.jpg", root / "Annotations/cars/val.txt"
    text.write_bytes("\r\n".join(lines).encode())
    boxes, classes = voc_boxes(image)
    assert boxes.tolist() == [[0, 1, 10, 20], [4, 1, 10, 20], [0, 7, 40, 30]]
    assert classes.tolist() == [3, 2, 1]
    text.write_text(lines[0])
    assert voc_boxes(image)[0].shape == (0, 4)
    text.write_text("nothing")
    with pytest.raises(ValueError, match="val.txt"):
        voc_boxes(image)


def test_a_mask_is_read_by_palette_index(root):
    image = root / "PNGImages/cars/val.jpg"
    assert voc_mask(image) is None
    mask = Image.fromarray(np.uint8([[0, 1, 2]]))
    mask.putpalette([255] * 3 + [0] * 3 + [9] * 3)  # white ground, dark objects
    mask.save(root / "GTMasks/cars/val.png")
    assert voc_mask(image).tolist() == [[False, True, True]]


@pytest.mark.skipif(not has_data("voc2005"), reason="needs the voc2005 data set")
def test_the_real_set_has_the_papers_sizes_and_a_box_for_each_label():
    train, test = split_voc2005()
    assert (len(train), len(test), len({*train.paths, *test.paths})) == (684, 689, 1373)
    n_masks = 0
    for path, c in zip(train.paths + test.paths, [*train.target, *test.target]):
        assert c in voc_boxes(path)[1]
        n_masks += voc_mask(path) is not None
    assert n_masks == 612


def test_graz_is_split_by_number_and_validation_stays_within_training(root):
    for folder, suffix, n in ("PNGImages", "jpg", 9), ("GTMasks", "png", 8):
        (root / folder / "TUGraz_bike").mkdir()
        for k in range(1, n + 1):
            (root / folder / "TUGraz_bike" / f"bike_{k:03}.{suffix}").touch()

    def numbers(held_out):
        return [[int(p.stem[-1]) for p in s] for s in split_graz("bikes", held_out)]

    assert numbers("test") == [[1, 3, 5, 7], [2, 4, 6, 8]]
    assert numbers("validation") == [[1, 5], [3, 7]]
