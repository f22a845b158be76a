"""Drawings that several chapters need, kept out of their story."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Circle, Ellipse, Rectangle

from lmvlib.study.page import subplots


def draw_image(ax: Axes, image: np.ndarray, title: str = "") -> AxesImage:
    """Show a grey image in the coordinates that frames use."""
    height, width = image.shape
    shown = ax.imshow(image, cmap="gray", vmin=0, vmax=1, extent=(0, width, height, 0))
    ax.set(title=title, xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return shown


def draw_frames(ax: Axes, frames: np.ndarray, color: str = "C1") -> None:
    """Outline (n, 3) frames of x, y and size."""
    for x, y, size in frames:
        corner = (x - size / 2, y - size / 2)
        ax.add_patch(Rectangle(corner, size, size, fill=False, color=color, lw=1))


def draw_gaussian(ax: Axes, mean: np.ndarray, cov: np.ndarray, **style: Any) -> None:
    """Outline a 2-D Gaussian at two standard deviations."""
    variances, directions = np.linalg.eigh(cov)
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    width, height = 4 * np.sqrt(variances)
    ax.add_patch(Ellipse(tuple(mean), width, height, angle=angle, fill=False, **style))


def draw_curves(
    ax: Axes, runs: pd.DataFrame, x: str, by: str, y: str = "accuracy", **style: Any
) -> None:
    """Plot the runs' mean `y` ± one deviation against `x`, for each value of `by`."""
    for marker, (name, group) in zip(cycle("os^Dv"), runs.groupby(by, sort=False)):
        values = group.groupby(x)[y].agg(["mean", "std"])
        options = {"marker": marker, "ms": 4, "capsize": 2, "label": name} | style
        ax.errorbar(values.index, values["mean"], values["std"], **options)


def gallery(
    images: Sequence[np.ndarray],
    titles: Sequence[str],
    columns: int,
    height: float = 1.7,
) -> tuple[Figure, np.ndarray]:
    """A figure of grey images in rows `height` inches high, and its flat axes."""
    rows = -(-len(images) // columns)
    figure, axes = subplots(rows, columns, figsize=(7, height * rows), squeeze=False)
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, image, title in zip(axes.flat, images, titles):
        draw_image(ax, image, title.replace("_", " "))
    return figure, axes.ravel()


def draw_confusion(ax: Axes, values: np.ndarray, names: Sequence[str]) -> None:
    """Show a confusion matrix, true classes in rows, with its rounded values."""
    share = values / values.sum(axis=1, keepdims=True)
    ax.imshow(share, cmap="Blues", vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(np.rint(values)):
        if value:
            color = "white" if share[row, column] > 0.55 else "black"
            ax.text(
                column, row, f"{value:.0f}", ha="center", va="center", c=color, size=9
            )
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="predicted class", ylabel="true class")


def draw_graph(
    ax: Axes,
    nodes: Mapping[str, tuple[float, float]],
    edges: Sequence[tuple[str, str]],
    observed: Sequence[str] = (),
    plates: Mapping[str, tuple[float, float, float, float]] | None = None,
) -> None:
    """Draw a graphical model whose nodes are about one unit apart.

    A node's name is its label, in TeX. `plates` maps a label to the left,
    bottom, right and top of its box.
    """
    radius = 0.28
    for name, centre in nodes.items():
        face = "0.8" if name in observed else "white"
        ax.add_patch(Circle(centre, radius, facecolor=face, edgecolor="black"))
        ax.text(*centre, f"${name}$", ha="center", va="center", size=13)
    for source, target in edges:
        a, b = np.array(nodes[source]), np.array(nodes[target])
        step = radius * (b - a) / np.linalg.norm(b - a)
        arrow = {"arrowstyle": "-|>", "color": "black", "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(b - step), tuple(a + step), arrowprops=arrow)
    for label, (left, bottom, right, top) in (plates or {}).items():
        box = Rectangle(
            (left, bottom), right - left, top - bottom, fill=False, ec="0.4"
        )
        ax.add_patch(box)
        ax.text(right - 0.05, bottom + 0.04, label, ha="right", va="bottom", size=9)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
