import matplotlib.pyplot as plt
import numpy as np
import pytest

from lmvlib.study.map_plots import map_grid

PAIR = [np.full((4, 6), 0.3), np.full((6, 4), 0.6)]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_rows_of_maps_share_one_scale():
    *axes, bar = map_grid({"one": PAIR, "two": PAIR}, ["a", "b"]).axes
    assert {ax.images[0].get_clim() for ax in axes} == {(0, 1)}
    assert [ax.get_ylabel() for ax in axes if ax.axison] == ["one", "two"]
    assert [ax.get_title() for ax in axes] == ["a", "b", "", ""]
    assert bar.get_ylabel() == "p(figure)"


def test_rows_must_be_equally_long():
    with pytest.raises(ValueError, match="shorter"):
        map_grid({"two": PAIR, "one": PAIR[:1]})
