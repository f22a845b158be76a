import matplotlib.pyplot as plt
import numpy as np
import pytest

from lmvlib.study.map_plots import map_grid

PAIR = [np.full((4, 6), 0.3), np.full((6, 4), 0.6)]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_photos_stand_above_maps_on_one_scale():
    *axes, bar = map_grid({"map": PAIR}, {"photo": PAIR}, ["a", "b"]).axes
    images = [ax.images[0] for ax in axes]
    assert [i.get_cmap().name for i in images] == ["gray"] * 2 + ["viridis"] * 2
    assert {i.get_clim() for i in images} == {(0, 1)}
    assert [ax.get_ylabel() for ax in axes] == ["photo", "", "map", ""]
    assert [ax.get_title() for ax in axes] == ["a", "b", "", ""]
    assert bar.get_ylabel() == "p(figure)"


def test_one_map_needs_no_photo():
    assert len(map_grid({"": PAIR[:1]}).axes) == 2


def test_rows_must_be_equally_long():
    with pytest.raises(ValueError, match="shorter"):
        map_grid({"two": PAIR, "one": PAIR[:1]})
