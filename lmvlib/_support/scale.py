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
    low, high = np.quantile(lengths, [0.1, 0.9])
    return {
        "median_length": float(np.median(lengths)),
        "longest": float(lengths.max()),
        "normalised": bool(len(lengths) >= 10 and high < 1.02 * low),
        "whole_numbers": all(_whole_numbers(bag) for bag in bags),
    }


def check_scale(bag: np.ndarray, index: int, scale: Scale | None) -> None:
    """Refuse `bags[index]` if no image could give it on the training scale."""
    if scale is None or len(lengths := _lengths(bag)) == 0:
        return
    median = float(np.median(lengths))
    ratio = median / scale["median_length"]
    slack = 1.25 if scale["normalised"] else 4
    too_long = median > slack * scale["longest"]
    # A dark image fades unevenly, and its bytes are still whole numbers.
    shrunk = ratio < 1 / slack and _exactly_normalised(bag, lengths)
    divided = ratio < 0.05 and scale["whole_numbers"] and not _whole_numbers(bag)
    if too_long or shrunk or divided:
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


def _exactly_normalised(bag: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether ten or more descriptors share one length, though they differ.

    Those of a faint, even slope share one only because they are all the same.
    """
    if len(lengths) < 10 or lengths.max() > 1.0001 * lengths.min():
        return False
    mean = bag.sum(axis=0) / len(lengths)
    return bool(np.linalg.norm(mean) < 0.99 * lengths[0])


def _whole_numbers(bag: np.ndarray) -> bool:
    return np.array_equal(bag, np.rint(bag))
