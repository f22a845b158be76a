"""Scoring methods, and comparing them over repeated runs."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_curve
from sklearn.metrics.cluster import contingency_matrix


def equal_error_accuracy(present: Any, scores: Any) -> float:
    """The true-positive rate where it equals the true-negative rate, from 0 to 1."""
    if len(np.unique(present)) != 2:
        raise ValueError("present must hold both positives and negatives")
    false, true, _ = roc_curve(present, scores)
    return float(np.interp(1, false + true, true))  # the sum rises along the curve


def break_even_precision(present: Any, scores: Any) -> float:
    """The precision where it equals the recall, from 0 to 1.

    They are equal when as many items are called positive as are.
    """
    if len(np.unique(present)) != 2:
        raise ValueError("present must hold both positives and negatives")
    false, true, _ = roc_curve(present, scores)
    share = np.mean(present)
    return float(np.interp(share, share * true + (1 - share) * false, true))


def matched_accuracy(classes: Any, topics: Any) -> float:
    """The share of images that are right under the best one-to-one naming of topics."""
    counts = contingency_matrix(classes, topics)
    return float(
        counts[linear_sum_assignment(counts, maximize=True)].sum() / len(topics)
    )


def paired_interval(a: Any, b: Any) -> tuple[float, float, float]:
    """Mean of the paired differences `a - b`, and its 95% Student interval."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    low, high = stats.ttest_rel(a, b).confidence_interval()
    return float(np.mean(a - b)), float(low), float(high)


def verdict(ours: Any, published: float, margin: float = 3.0) -> str:
    """Compare our runs' mean with a published percentage, within `margin` points."""
    gap = float(np.mean(ours)) - published
    if abs(gap) <= margin:
        return "reproduced"
    return "exceeded" if gap > 0 else "not reproduced"
