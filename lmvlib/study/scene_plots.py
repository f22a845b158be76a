"""Drawings of codewords and accuracy curves, for the chapters on the scenes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes


def draw_words(ax: Axes, words: Any, columns: int, side: int = 11) -> None:
    """Tile (n, side * side) patches in reading order, each at full contrast."""
    words = np.asarray(words, float)
    words = words / np.abs(words).max(axis=1, keepdims=True).clip(1e-9)
    rows = -(-len(words) // columns)
    tiles = np.ones((rows * columns, side + 1, side + 1))  # with a white gap
    tiles[: len(words), :side, :side] = words.reshape(-1, side, side)
    grid = tiles.reshape(rows, columns, side + 1, side + 1)
    sheet = np.hstack(list(np.hstack(list(grid))))
    ax.imshow(sheet, cmap="gray", vmin=-1, vmax=1, interpolation="nearest")
    ax.set_axis_off()


def draw_curve(ax: Axes, runs: pd.DataFrame, x: str, **style: Any) -> None:
    """Plot the mean `accuracy` of runs against the column `x`, ± one deviation."""
    accuracy = runs.groupby(x).accuracy
    mean, deviation = accuracy.mean(), accuracy.std()
    ax.errorbar(mean.index, mean, deviation, marker="o", ms=3.5, capsize=2, **style)
