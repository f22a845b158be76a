"""Fit a model completely or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lmvlib._support.interrupts import interruptible


@contextmanager
def unchanged_on_error(estimator: Any) -> Iterator[None]:
    """Put back the attributes of `estimator` after an error or Ctrl-C.

    The block may set and delete attributes, but not change their values in place.
    """
    before = vars(estimator).copy()
    try:
        with interruptible():
            yield
    except BaseException:
        estimator.__dict__ = before
        raise
