"""The documents of Larlus and Jurie's section 4.1: overlapping squares of an image."""

from collections.abc import Sequence

import numpy as np

from lmvlib._support.checks import check_integer, check_positive
from lmvlib._support.limits import check_size


def cover(points: np.ndarray, sides: Sequence[float], overlap: int) -> np.ndarray:
    """For (n, 2) points, the (n, K) numbers of the square documents that hold each.

    The squares of one side start every side / overlap, across and down, and run
    past the image's edges. So every point lies in overlap ** 2 of each side.
    """
    check_squares(sides, overlap)
    K = len(sides) * overlap**2
    check_size(n_patches=len(points), document_sizes_x_overlap_squared=K)
    columns, first = [], 0
    for side in sides:
        across, down = np.floor(np.transpose(points) * overlap / side).astype(np.int64)
        width = across.max() + overlap
        for i, j in np.ndindex(overlap, overlap):
            columns.append(first + (down + i) * width + across + j)
        first = columns[-1].max() + 1
    # Numbering only the documents in use bounds the counts' size by the patches'.
    return np.unique(columns, return_inverse=True)[1].reshape(len(columns), -1).T


def check_squares(sides: Sequence[float], overlap: int) -> None:
    """Require a list of positive sides, and a whole overlap."""
    check_integer("overlap", overlap, most=20)
    if np.ndim(sides) != 1 or len(sides) == 0:
        raise ValueError(f"document sizes must be a list of numbers, got {sides!r}")
    for side in sides:
        check_positive("each document size", side)
        if side < 1e-3:  # the documents' numbers would overflow
            raise ValueError(f"each document size must be at least 0.001, got {side}")
