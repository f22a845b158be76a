"""Probability maps side by side, for the chapters on segmentation."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from lmvlib import plot
from lmvlib.study.page import subplots
from lmvlib.study.photos import offer_photo


def map_grid(
    maps: Mapping[str, Sequence[Any]],
    titles: Sequence[str] = (),
    height: float = 1.15,
    files: Sequence[str] = (),
) -> Figure:
    """Named rows of probability maps.

    Each row is `height` inches high, and each column may have a title. `files` names
    each column's photograph, which `offer_photo` may put under its maps.
    """
    columns, size = max(map(len, maps.values())), (7, 0.3 + height * len(maps))
    figure, axes = subplots(len(maps), columns, figsize=size, squeeze=False)
    for line, (name, row) in zip(axes, maps.items()):
        for k, (ax, p) in enumerate(zip(line, row, strict=True)):
            plot.overlay(None, p, ax=ax)
            shown = ax.images[-1]
            if files:
                offer_photo(shown, files[k], alpha=0.5)
            # Equal boxes keep the titles level, whatever the pictures' shapes.
            ax.set(adjustable="datalim", autoscale_on=True)
        line[0].set_axis_on()
        line[0].spines[:].set_visible(False)
        line[0].set(xticks=[], yticks=[], xlabel="", ylabel=name)
    for ax, title in zip(axes[0], titles):
        ax.set_title(title)
    scale = ScalarMappable(shown.norm, shown.cmap)  # it must not fade with the maps
    figure.colorbar(scale, ax=axes, label="p(figure)", shrink=0.8, aspect=8 * size[1])
    return figure
