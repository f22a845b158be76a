from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmvlib.datasets import (
    Dataset,
    load_folder,
)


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


def test_litter_is_ignored(tmp_path):
    litter = [
        *("owl/._a.jpg", "owl/.DS_Store", "owl/Thumbs.db", "owl/.cache/b.jpg"),
        *("__MACOSX/owl/a.jpg", ".git/c.png", "loose.jpg", "owl/folder.jpg/notes.txt"),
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
