"""`save` and `load`: the archive of `lmvlib.io`, for this library's estimators."""

import os
from typing import Any

import lmvlib
from lmvlib.io.archive import read_archive, write_archive


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to `path`. If that fails, an older file is kept.

    Every step of a Pipeline must be fitted. An older file's permissions stay, and a
    symbolic link leads to its target.

    `model` is one of this library's, or a Pipeline of them and of scikit-learn's
    Normalizer, StandardScaler, LinearSVC, LogisticRegression and a
    FunctionTransformer of np.sqrt or np.log1p. A `random_state` that is a
    generator is stored as None; no prediction depends on it.
    """
    write_archive(model, path, _classes())


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    An array of the wrong shape, type or range raises ValueError.
    """
    return read_archive(path, _classes())


def _classes() -> list[type]:
    """Those that lmvlib exports. A file names them, so none may be renamed."""
    exported = [getattr(lmvlib, name) for name in lmvlib.__all__]
    return [value for value in exported if isinstance(value, type)]
