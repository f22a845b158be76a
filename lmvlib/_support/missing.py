"""The forms that a missing entry takes in lists, arrays and tables."""

import warnings
from typing import Any

import numpy as np


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, pandas' NA or NaT, masked, or a blank string."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    in_pandas = type(value).__name__ in ("NAType", "NaTType")  # which is optional
    return value is None or value is np.ma.masked or in_pandas


def warn_of_signs(name: str, found: set[Any]) -> None:
    """Warn if the labels `found` are -1 and +1, as two classes often are elsewhere."""
    if found == {-1, 1}:
        warnings.warn(
            f"{name} holds only -1 and 1, and -1 means unlabelled, so there is one "
            "class. For two, use 0 and 1; for no label and no warning, use None",
            stacklevel=3,
        )
