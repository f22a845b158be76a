import numpy as np
import pytest

from lmvlib.datasets import has_data, load_scenes, scenes, split_scenes
from lmvlib.datasets.scenes import CATEGORIES, duplicate_groups


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Eight files a category. Two are a pair, and one recurs in another category."""
    for c, name in enumerate([*CATEGORIES, "store"]):
        (tmp_path / "scenes" / name).mkdir(parents=True)
        texts = [f"shared {c // 2}", f"pair {c}", f"pair {c}"]
        for i, text in enumerate(texts + [f"{c} {i}" for i in range(5)]):
            (tmp_path / "scenes" / name / f"{i}.jpg").write_text(text)
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    monkeypatch.setattr(scenes, "N_IMAGES", 8 * 13)
    return tmp_path / "scenes"


def test_labels_follow_the_folders_and_other_folders_are_ignored(folder):
    data = load_scenes()
    assert len(data) == 8 * 13
    names = [CATEGORIES[path.parent.name] for path in data.paths]
    assert names == [data.target_names[c] for c in data.target]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_balanced_and_keeps_identical_files_together(folder, seed):
    train, test = split_scenes(seed, n_train=4)
    assert np.bincount(train.target).tolist() == [4] * 13
    assert sorted(train.paths + test.paths) == sorted(load_scenes().paths)
    assert not {p.read_text() for p in train.paths} & {
        p.read_text() for p in test.paths
    }
    assert train.paths == split_scenes(seed, 4)[0].paths != split_scenes(9, 4)[0].paths


def test_an_incomplete_copy_is_refused(folder):
    (folder / "kitchen" / "3.jpg").unlink()
    with pytest.raises(ValueError, match="103 images, not 104"):
        load_scenes()


@pytest.mark.parametrize("n_train", [0, 8])
def test_both_sides_need_an_image(folder, n_train):
    with pytest.raises(ValueError, match="n_train"):
        split_scenes(0, n_train)


@pytest.mark.skipif(not has_data("scenes"), reason="the scenes are not in LMV_DATA")
def test_the_real_data_has_eighteen_pairs_and_the_papers_split():
    assert len(np.unique(duplicate_groups(load_scenes()))) == 3859 - 18
    train, test = split_scenes()
    assert np.bincount(train.target).tolist() == [100] * 13
    assert len(test) == 2559
