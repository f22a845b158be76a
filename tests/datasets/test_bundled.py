from pathlib import Path

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_array_equal

from lmvlib.datasets import PHOTOGRAPHS, bundled, make_tiles, photograph


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_each_photograph_ships_with_scikit_image(name):
    assert list(Path(skimage.data.__file__).parent.glob(f"{name}.*"))
    image = photograph(name)
    assert image.ndim == 2 and image.dtype == np.float32
    assert 0 <= image.min() < 0.3 < 0.7 < image.max() <= 1


def test_tiles_come_from_their_own_photograph_and_half(monkeypatch):
    # A pixel's value is its column, plus 100 in the second photograph.
    columns = np.tile(np.arange(21.0), (12, 1))
    monkeypatch.setattr(bundled, "photograph", {"a": columns, "b": columns + 100}.get)
    seen = {}
    for part in ("train", "test"):
        tiles, y = make_tiles(["a", "b"], 50, size=8, part=part)
        assert np.shape(tiles) == (100, 8, 8) and y.tolist() == [0] * 50 + [1] * 50
        seen[part] = np.unique(tiles - 100 * y[:, None, None]).tolist()
    assert seen == {"train": list(range(11)), "test": list(range(11, 21))}


def test_the_seed_decides_the_tiles():
    a, b, c = (make_tiles(["brick"], 3, seed=seed)[0] for seed in (1, 1, 2))
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)
    assert all(tile.base is None for tile in a)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"names": ["eagle"]}, "name must be one of"),
        ({"names": "brick"}, "names must be a list"),
        ({"part": "validation"}, "part must be one of"),
        ({"size": 0}, "size must be an integer"),
        ({"size": 257}, "does not fit in half of brick"),
        ({"n_per_class": 2.5}, "n_per_class must be an integer"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        make_tiles(**options)
