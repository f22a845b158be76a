"""The forms that a missing entry takes in lists, arrays and tables."""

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


def refuse_signs(name: str, found: set[Any]) -> None:
    """Refuse -1 and +1 as the only labels: elsewhere they are often two classes.

    `found` is the set of the labels that were given, without the missing ones.
    """
    if found == {-1, 1}:
        raise ValueError(
            f"{name} holds only -1 and 1, but -1 means unlabelled here. For two "
            "classes, pass 0 and 1. If -1 does mean unlabelled, pass None in its place"
        )
