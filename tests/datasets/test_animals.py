import numpy as np
import pytest

from lmvlib.datasets import (
    has_data,
    load_birds,
    load_butterflies,
    read_image,
    split_birds,
    split_butterflies,
)

BIRDS = ["egret", "mandarin", "owl", "puffin", "toucan", "wood_duck"]
ORDER = [np.random.default_rng(c).permutation(100) + 1 for c in range(6)]


def touch(folder, sizes):
    for name, n in sizes.items():
        (folder / name).mkdir(parents=True)
        for number in range(1, n + 1):
            (folder / name / f"{name[:3]}{number:03}.jpg").touch()


def write_list(folder, order):
    lines = ["%% 20 training, 30 validation and 50 test images", ""]
    for name, numbers in zip(BIRDS, order):
        lines += [name, *map(str, numbers), ""]
    (folder / "birds_f_numbers.txt").write_text("\r\n".join(lines))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def birds(home):
    touch(home / "birds", dict.fromkeys(BIRDS, 100))
    write_list(home / "birds", ORDER)
    return home / "birds"


def numbers(data, c):
    return [int(path.stem[3:]) for path in data.subset(data.target == c).paths]


@pytest.mark.parametrize(
    "held_out, cut, end", [("test", 50, 100), ("validation", 20, 50)]
)
def test_birds_are_split_by_the_official_list(birds, held_out, cut, end):
    train, rest = split_birds(held_out)
    for c, order in enumerate(ORDER):
        assert numbers(train, c) == list(order[:cut])
        assert numbers(rest, c) == list(order[cut:end])
    assert [BIRDS[c] for c in rest.target] == [p.parent.name for p in rest.paths]


@pytest.mark.parametrize("last", [ORDER[5][:99], np.ones(100, int), ORDER[5] + 1])
def test_a_damaged_list_is_refused(birds, last):
    write_list(birds, [*ORDER[:5], last])
    with pytest.raises(ValueError, match="birds_f_numbers.txt must list"):
        load_birds()


def test_an_incomplete_copy_is_refused(birds):
    (birds / "owl/owl007.jpg").unlink()
    with pytest.raises(ValueError, match="599 images, not 600"):
        load_birds()


def test_butterflies_are_split_by_the_seed(home):
    touch(home / "butterflies", dict(zip("abcdefg", [111, 42, 83, 74, 84, 134, 91])))
    train, test = split_butterflies(3)
    assert np.bincount(train.target).tolist() == [26] * 7 and len(test) == 437
    assert sorted(train.paths + test.paths) == load_butterflies().paths
    assert split_butterflies(3)[0].paths == train.paths != split_butterflies(4)[0].paths


def test_missing_data_and_unknown_splits(home):
    for split in (split_birds, split_butterflies):
        with pytest.raises(FileNotFoundError, match="make data SETS=b"):
            split()
    with pytest.raises(ValueError, match="held_out must be one of"):
        split_birds("train")


@pytest.mark.skipif(not has_data("birds"), reason="needs the Birds data set")
def test_the_real_birds_follow_their_list():
    data = load_birds()
    text = (data.paths[0].parents[1] / "birds_f_numbers.txt").read_text()
    lines = [line.strip() for line in text.splitlines()]
    words = [line for line in lines if line and not line.startswith("%")]
    assert data.target_names == BIRDS
    assert [w[:3].lower() for w in words[::101]] == [name[:3] for name in BIRDS]
    for c in range(6):
        assert numbers(data, c) == list(map(int, words[101 * c + 1 : 101 * c + 101]))
    assert all(read_image(path).std() > 0.02 for path in data.paths[::100])


@pytest.mark.skipif(
    not has_data("butterflies"), reason="needs the Butterflies data set"
)
def test_the_real_butterflies_have_the_class_sizes_of_the_paper():
    _, test = split_butterflies()
    # The row sums of Larlus and Jurie's Table 3.
    assert sorted(np.bincount(test.target)) == sorted([85, 16, 57, 48, 58, 108, 65])
    assert all(read_image(path).std() > 0.02 for path in test.paths[::100])
