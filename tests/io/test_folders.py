from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmvlib.datasets import Dataset, image_files, load_folder


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(name.encode())
    return folder


def listed(data, folder):
    return [path.relative_to(folder).as_posix() for path in data.paths]


def test_classes_and_files_come_in_name_order(tmp_path):
    make(tmp_path, "owl/b.png", "owl/a.JPG", "émeu/1.tif", "duck/2021/x.jpeg")
    data = load_folder(str(tmp_path))
    assert data.target_names == ["duck", "owl", "émeu"]
    assert listed(data, tmp_path) == [
        *("duck/2021/x.jpeg", "owl/a.JPG", "owl/b.png", "émeu/1.tif")
    ]
    assert data.target.tolist() == [0, 1, 1, 2] and len(data) == 4


@pytest.mark.filterwarnings("error")
def test_litter_is_ignored(tmp_path):
    litter = [
        *("owl/._a.jpg", "owl/.DS_Store", "owl/Thumbs.db", "owl/.cache/b.jpg"),
        *("__MACOSX/owl/a.jpg", ".git/c.png", "owl/folder.jpg/notes.txt"),
        *("owl/@eaDir/a.jpg/THUMB.jpg", "$RECYCLE.BIN/a.jpg", "owl/a.xmp", "README"),
    ]
    data = load_folder(make(tmp_path, "owl/a.jpg", *litter))
    assert listed(data, tmp_path) == ["owl/a.jpg"] and data.target_names == ["owl"]


def test_the_folder_itself_may_have_any_name(tmp_path, monkeypatch):
    make(tmp_path, ".cache/[old] photos/owl [1]/a.jpg")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert load_folder("~/.cache/[old] photos").target_names == ["owl [1]"]


def test_a_class_may_be_a_link(tmp_path):
    make(tmp_path, "elsewhere/a.jpg", "photos/duck/b.jpg")
    (tmp_path / "photos/owl").symlink_to(tmp_path / "elsewhere")
    assert load_folder(tmp_path / "photos").target.tolist() == [0, 1]


def test_bad_folders_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent is not a folder"):
        load_folder(tmp_path / "absent")
    with pytest.raises(ValueError, match="flat must hold one subfolder"):
        load_folder(make(tmp_path / "flat", "a.jpg"))
    with pytest.raises(ValueError, match="no image in .*duck"):
        load_folder(make(tmp_path / "gap", "owl/a.jpg", "duck/notes.txt"))


@pytest.mark.parametrize(
    "names, message",
    [
        ("train/cat train/dog test/cat test/dog", "splits test, train.*load one"),
        ("seg_train/cat Val2017/cat extra", "splits Val2017, seg_train"),
        ("train test", "splits test, train"),
        ("pets/cat pets/dog", "only pets.*load .*pets"),
        ("zip/pets/cat zip/pets/dog", "only zip"),
        ("pets pets/cat pets/dog", "only pets"),
        ("images masks", "use load_masks"),
    ],
)
def test_subfolders_that_are_no_classes(tmp_path, names, message):
    with pytest.raises(ValueError, match=message):
        load_folder(make(tmp_path, *(f"{name}/a.jpg" for name in names.split())))


@pytest.mark.filterwarnings("error")
def test_a_train_may_be_a_class(tmp_path):
    make(tmp_path, "train/steam/a.jpg", "car/a.jpg", "tube/a.jpg")
    assert load_folder(tmp_path).target_names == ["car", "train", "tube"]


def test_the_same_subfolders_in_every_class_need_a_level(tmp_path):
    make(tmp_path, "day1/dog/a.jpg", "day1/owl/a.jpg")
    make(tmp_path, "day2/cat/a.jpg", "day2/dog/a.jpg", "day2/owl/a.jpg")
    with pytest.raises(
        ValueError, match="day1, day2, and each .* dog, owl: pass level"
    ):
        load_folder(tmp_path)
    assert load_folder(tmp_path, level=1).target.tolist() == [0, 0, 1, 1, 1]
    inner = load_folder(tmp_path, level=2)
    assert inner.target_names == ["cat", "dog", "owl"]
    assert inner.target.tolist() == [0, 1, 1, 2, 2]
    assert [path.parent.name for path in inner.paths] == [
        "cat",
        "dog",
        "dog",
        "owl",
        "owl",
    ]


@pytest.mark.parametrize(
    "name",
    ["loose.jpg", "owl/b.CR2", "owl/download", "owl/.b.jpg.icloud", "owl/b.jpg.lnk"],
)
def test_what_might_be_an_image_is_named(tmp_path, name):
    with pytest.warns(UserWarning, match=f"left out .*: {name}"):
        data = load_folder(make(tmp_path, "owl/a.jpg", name))
    assert listed(data, tmp_path) == ["owl/a.jpg"]


def test_thumbnails_are_neither_images_nor_a_class(tmp_path):
    make(tmp_path, "owl/a.jpg", "owl/thumbnails/a.jpg", "Thumbnails/a.jpg")
    with pytest.warns(UserWarning, match="Thumbnails, owl/thumbnails"):
        assert listed(load_folder(tmp_path), tmp_path) == ["owl/a.jpg"]


def test_a_linked_subfolder_is_followed(tmp_path):
    make(tmp_path, "elsewhere/b.jpg", "photos/owl/a.jpg")
    (tmp_path / "photos/owl/more").symlink_to(tmp_path / "elsewhere")
    data = load_folder(tmp_path / "photos")
    assert listed(data, tmp_path / "photos") == ["owl/a.jpg", "owl/more/b.jpg"]


@pytest.mark.parametrize(
    "link, target, why",
    [
        ("owl/b.jpg", "gone.jpg", "broken links"),
        ("duck", "gone", "broken links"),
        ("owl/self", "self", "broken links"),
        ("owl/up", "..", "a link repeats"),
        ("owl/out", "../..", "a link repeats"),
    ],
)
def test_a_broken_or_circular_link_is_named(tmp_path, link, target, why):
    folder = make(tmp_path / "photos", "owl/a.jpg")
    (folder / link).symlink_to(target)
    with pytest.warns(UserWarning, match=f"{why}: {link}"):
        assert listed(load_folder(folder), folder) == ["owl/a.jpg"]


def test_a_folder_without_labels(tmp_path):
    make(tmp_path, "b.jpg", "a/c.png")
    assert image_files(str(tmp_path)) == [tmp_path / "a/c.png", tmp_path / "b.jpg"]


def dataset(target):
    paths = [Path(f"{i}.png") for i in range(len(target))]
    return Dataset(paths, np.array(target), ["a", "b", "c"])


@pytest.mark.parametrize(
    "indices, kept", [([2, 0], [2, 0]), ([False, True, True], [1, 2]), ([], [])]
)
def test_subset_keeps_paths_with_their_labels(indices, kept):
    part = dataset([0, 1, 2]).subset(indices)
    assert [int(path.stem) for path in part.paths] == part.target.tolist() == kept
    assert part.target_names == ["a", "b", "c"]


@given(st.lists(st.integers(0, 2), min_size=1), st.integers(0, 100))
def test_ranks_number_each_class_from_zero(target, seed):
    data = dataset(target)
    assert data.ranks().tolist() == [target[:i].count(c) for i, c in enumerate(target)]
    assert sorted(zip(target, data.ranks(seed))) == sorted(zip(target, data.ranks()))
    assert data.ranks(seed).tolist() == data.ranks(seed).tolist()


def test_each_seed_shuffles_differently():
    data = dataset([0] * 20)
    assert len({tuple(data.ranks(seed)) for seed in (None, 0, 1)}) == 3
