"""Comparing methods over repeated runs."""

from typing import Any

import numpy as np
from scipy import stats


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
