"""Probability maps side by side, for the chapters on segmentation."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from lmvlib.study.page import subplots
from lmvlib.study.photos import offer_photo
from lmvlib.study.plots import draw_image, draw_map

Rows = Mapping[str, Sequence[Any]]


def map_grid(
    maps: Rows,
    photos: Rows | None = None,
    titles: Sequence[str] = (),
    height: float = 1.15,
    files: Sequence[str] = (),
) -> Figure:
    """Named rows of probability maps, under any rows of grey `photos`.

    Each row is `height` inches high, and each column may have a title. `files` names
    each column's photograph, which `offer_photo` may put under its maps.
    """
    rows: list[Any] = [(draw_image, *row) for row in (photos or {}).items()]
    rows += [(draw_map, *row) for row in maps.items()]
    size = 7, 0.3 + height * len(rows)
    figure, axes = subplots(len(rows), len(rows[0][2]), figsize=size, squeeze=False)
    for line, (draw, name, pictures) in zip(axes, rows):
        for k, (ax, picture) in enumerate(zip(line, pictures, strict=True)):
            shown = draw(ax, picture)
            if files and draw is draw_map:
                offer_photo(shown, files[k], alpha=0.5)
            # Equal boxes keep the titles level, whatever the pictures' shapes.
            ax.set(adjustable="datalim", autoscale_on=True)
        line[0].set_axis_on()
        line[0].spines[:].set_visible(False)
        line[0].set(xticks=[], yticks=[], ylabel=name)
    for ax, title in zip(axes[0], titles):
        ax.set_title(title)
    scale = ScalarMappable(shown.norm, shown.cmap)  # it must not fade with the maps
    figure.colorbar(scale, ax=axes, label="p(figure)", shrink=0.8, aspect=8 * size[1])
    return figure
