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


def paired_bootstrap(a: Any, b: Any) -> tuple[float, float, float]:
    """Mean of `a - b`, and its 95% interval when the test images are drawn again.

    Each is (n_images,) scores of the same images, such as 100 for right and 0 for
    wrong, or (n_runs, n_images), whose runs are averaged first.
    """
    a, b = (np.atleast_2d(np.asarray(x, float)).mean(axis=0) for x in (a, b))
    if a.shape != b.shape:
        raise ValueError(f"a scores {len(a)} images, and b {len(b)}")
    draws = np.random.default_rng(0).choice(a - b, (2000, len(a))).mean(axis=1)
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(np.mean(a - b)), float(low), float(high)


def match(ours: Any, published: float, margin: float = 3.0) -> str:
    """Judge a number: our runs' mean "matches", or is "higher" or "lower"."""
    gap = float(np.mean(ours)) - published
    if not np.isfinite(gap):
        raise ValueError(f"cannot compare {ours} with {published}")
    return "matches" if abs(gap) <= margin else "higher" if gap > 0 else "lower"


def judge(mean: float, low: float, high: float) -> str:
    """Judge the claim that a difference is positive, from its mean and interval."""
    return "holds" if low > 0 else "fails" if high < 0 else "inconclusive"
