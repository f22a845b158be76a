"""Notice new descriptors that are on another scale than the training ones.

Such descriptors all lie far from every word, so the words that they get mean nothing.
A vocabulary's `fit` keeps `measure_scale(bags)` as `descriptor_scale_`, and hands it
to `map_bags`, which calls `check_scale` on each new bag by itself.

Short descriptors alone prove nothing: those of a flat or dark image fade to zero.
"""

from typing import Any

import numpy as np

Scale = dict[str, Any]


def measure_scale(bags: list[np.ndarray]) -> Scale | None:
    """What `check_scale` must know of the training bags, or None if all are zero."""
    lengths = np.concatenate([_lengths(bag) for bag in bags])
    if len(lengths) == 0:
        return None
    return {
        "median_length": float(np.median(lengths)),
        "longest": float(lengths.max()),
        "normalised": _all_alike(lengths),
        "whole_numbers": all(_whole_numbers(bag) for bag in bags),
    }


def check_scale(bag: np.ndarray, index: int, scale: Scale | None) -> None:
    """Refuse `bags[index]` if no image could give it on the training scale."""
    if scale is None or len(lengths := _lengths(bag)) == 0:
        return
    median = float(np.median(lengths))
    ratio = median / scale["median_length"]
    too_long = median > 4 * scale["longest"]
    # Faded descriptors differ in length, but normalised ones share theirs.
    other_norm = scale["normalised"] and _all_alike(lengths) and not 0.8 < ratio < 1.25
    # The bytes of a dark image are still whole numbers.
    divided = scale["whole_numbers"] and ratio < 0.05 and not _whole_numbers(bag)
    if too_long or other_norm or divided:
        raise ValueError(
            f"bags[{index}] is on another scale than the training descriptors: its "
            f"median length is {median:.3g}, and theirs was "
            f"{scale['median_length']:.3g}. Describe and scale new images exactly as "
            "the training ones, or fit again"
        )


def _lengths(bag: np.ndarray) -> np.ndarray:
    """The Euclidean lengths of the descriptors that are not zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", bag, bag))
    return lengths[lengths > 0]


def _all_alike(lengths: np.ndarray) -> bool:
    """Whether most of ten or more lengths agree to 2%, which allows for rounding."""
    low, high = np.quantile(lengths, [0.1, 0.9])
    return bool(len(lengths) >= 10 and high < 1.02 * low)


def _whole_numbers(bag: np.ndarray) -> bool:
    return np.array_equal(bag, np.rint(bag))
