"""How a class tells `load` what a saved copy of it must hold.

An estimator can be saved once `lmvlib/__init__.py` exports it. It may have two class
attributes, as in:

    _saved_arrays = {"phi_": Array("TW", SHARES), "theta_": Array("MT", SHARES)}
    _older_files_imply = {"topic_init": "random", "unlabelled_weight_": 1.0}

The first gives the shapes and ranges of its fitted arrays. The second gives a value
for each parameter and fitted attribute that files of earlier releases lack. It is
the value under which they give what they gave, whatever today's default is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Content(NamedTuple):
    """What an array must hold: in the words of the error message, and as a test."""

    words: str
    holds: Callable[[np.ndarray], Any]


class Array(NamedTuple):
    """A fitted array. `shape` has a letter for each axis, so "" is a single number.

    Within a model, one letter is one length. F is `n_features_in_`, D is F too unless
    `components_` projects the features, and a digit is itself. "|" parts other shapes.
    """

    shape: str
    content: Content
    may_be_none: bool = False
    may_be_empty: bool = False


def _real(a: np.ndarray) -> bool:
    return a.dtype.kind == "f" and a.itemsize >= 4 and bool(np.isfinite(a).all())


def _covariances(a: np.ndarray) -> bool:
    if not _real(a) or np.abs(a - a.mT).max() > 1e-6 * a.max():
        return False
    try:
        np.linalg.cholesky(a)
    except np.linalg.LinAlgError:
        return False
    return True


FINITE = Content("finite floats", _real)
POINTS = Content("floats below 1e16", lambda a: _real(a) and np.abs(a).max() < 1e16)
POSITIVE = Content(
    "positive floats", lambda a: _real(a) and 0 < a.min() <= a.max() < 1e30
)
SHARES = Content(
    "rows of positive floats that sum to 1",
    lambda a: _real(a) and a.min() > 0 and np.allclose(a.sum(axis=-1), 1),
)
COUNTS = Content("integers from 0 up", lambda a: a.dtype.kind in "iu" and a.min() >= 0)
LABELS = Content("distinct labels, in order", lambda a: np.array_equal(a, np.unique(a)))
AXES = Content(
    "orthonormal rows",
    lambda a: _real(a) and np.allclose(a @ a.T, np.eye(len(a)), atol=1e-3),
)
COVARIANCES = Content("symmetric, positive definite matrices", _covariances)
