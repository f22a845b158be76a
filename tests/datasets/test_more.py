from collections import Counter

import numpy as np
import pytest

from lmvlib import datasets
from lmvlib.datasets.scenes import CATEGORIES


def fill(folder, n_files):
    folder.mkdir(parents=True)
    for i in range(n_files):
        (folder / f"{i}.jpg").write_text(f"{folder.name} {i}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))


@pytest.fixture
def objects(tmp_path):
    for kind in "cup", "cow", "car", "apple":
        for n in range(1, 11):
            fill(tmp_path / ("eth80" if n < 6 else "eth80_more") / f"{kind}{n}", 41)


def assert_four_classes_of_205(data):
    assert data.target_names == ["apple", "car", "cow", "cup"]
    assert data.target.tolist() == np.repeat(range(4), 205).tolist()
    for path, c in zip(data.paths, data.target):
        assert path.parent.name.startswith(data.target_names[c])


def test_the_other_objects_are_loaded_like_the_first(objects):
    data = datasets.load_eth80_more()
    assert_four_classes_of_205(data)
    assert not set(data.paths) & set(datasets.load_eth80().paths)
    data.paths[0].unlink()
    with pytest.raises(ValueError, match="819 images, not 820"):
        datasets.load_eth80_more()


def test_ten_objects_give_half_their_views(objects):
    data = datasets.load_eth80_ten()
    assert_four_classes_of_205(data)
    views = Counter(path.parent.name for path in set(data.paths))
    assert Counter(views.values()) == {20: 20, 21: 20}
    assert data.paths == datasets.load_eth80_ten(0).paths
    assert data.paths != datasets.load_eth80_ten(1).paths


def test_fifteen_categories_extend_the_split_of_thirteen(tmp_path, monkeypatch):
    for name in CATEGORIES:
        fill(tmp_path / "scenes" / name, 6)
    monkeypatch.setattr(datasets.scenes, "N_IMAGES", 6 * 13)
    fill(tmp_path / "scenes_more" / "store", 315)
    fill(tmp_path / "scenes_more" / "industrial", 311)
    train, test = datasets.split_scenes15(3, n_train=4)
    assert np.bincount(train.target).tolist() == [4] * 15
    assert np.bincount(test.target).tolist() == [2] * 13 + [307, 311]
    assert not set(train.paths) & set(test.paths)
    for ours, old in zip((train, test), datasets.split_scenes(3, n_train=4)):
        assert ours.subset(ours.target < 13).paths == old.paths
        for path, c in zip(ours.paths, ours.target):
            name = path.parent.name
            assert ours.target_names[c] == CATEGORIES.get(name, name)


@pytest.mark.parametrize("name", ["eth80_more", "scenes_more"])
def test_an_absent_set_says_how_to_fetch_it(name):
    with pytest.raises(FileNotFoundError, match=f"python -m data_scripts {name}"):
        getattr(datasets, f"load_{name}")()
