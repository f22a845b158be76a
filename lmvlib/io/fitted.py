"""The shapes and ranges that a saved model's arrays must have.

Kernels do not check bounds, and NumPy broadcasts, so a wrong array would otherwise
give wrong predictions in silence.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def _real(a: np.ndarray) -> bool:
    return a.dtype.kind == "f" and a.itemsize >= 4 and bool(np.isfinite(a).all())


# What an array must hold, in the words of the message.
_FINITE, _POINTS = "finite floats", "floats below 1e16"
_POSITIVE, _SHARES = "positive floats", "rows of positive floats that sum to 1"
_COUNTS, _LABELS = "integers from 0 up", "distinct labels, in order"
_AXES, _COVARIANCES = "orthonormal rows", "symmetric, positive definite matrices"
_TESTS: dict[str, Callable[[np.ndarray], Any]] = {
    _FINITE: _real,
    _POINTS: lambda a: _real(a) and np.abs(a).max() < 1e16,
    _POSITIVE: lambda a: _real(a) and 0 < a.min() <= a.max() < 1e30,
    _SHARES: lambda a: _real(a) and a.min() > 0 and np.allclose(a.sum(axis=-1), 1),
    _COUNTS: lambda a: a.dtype.kind in "iu" and a.min() >= 0,
    _LABELS: lambda a: np.array_equal(a, np.unique(a)),
    _AXES: lambda a: _real(a) and np.allclose(a @ a.T, np.eye(len(a)), atol=1e-3),
    _COVARIANCES: lambda a: (
        _real(a)
        and np.abs(a - a.mT).max() <= 1e-6 * a.max()
        and np.linalg.cholesky(a).size  # raises a ValueError
    ),
}

# A letter is a length that a model's arrays share: Classes, Dimensions, Features,
# iMages, Rows of weights, Sweeps, Topics and Words. "|" parts other possible shapes.
_CHAIN = {"log_probability_": ("S", _FINITE), "seed_": ("", _COUNTS)}
_CLASSES = {"classes_": ("C", _LABELS)}
_TOPICS = _CHAIN | _CLASSES | {"theta_": ("MT", _SHARES)}
_DOCUMENTS = _CHAIN | {"phi_": ("2W", _SHARES), "word_counts_": ("W2", _COUNTS)}
_LINEAR = _CLASSES | {"coef_": ("RF", _FINITE), "intercept_": ("R|", _FINITE)}
_ARRAYS = {
    "KMeansVocabulary": {"centers_": ("WF", _POINTS)},
    "FisherVectors": {
        "center_": ("F", _POINTS),
        "components_": ("DF", _AXES),
        "weights_": ("W", _SHARES),
        "means_": ("WD", _POINTS),
        "variances_": ("WD", _POSITIVE),
    },
    "GibbsLDA": _TOPICS | {"phi_": ("TF", _SHARES)},
    "LatentMixtureVocabulary": {
        **_TOPICS,
        "phi_": ("TW", _SHARES),
        "word_counts_": ("WT", _COUNTS),
        "center_": ("F", _POINTS),
        "components_": ("DF", _AXES),
        "means_": ("WD", _FINITE),
        "covariances_": ("WDD", _COVARIANCES),
    },
    "ThemeModel": {
        **_CLASSES,
        "theta_": ("CT", _POSITIVE),
        "beta_": ("TF|CTF", _SHARES),
        "bound_trace_": ("S", _FINITE),
    },
    "MultiDocumentModel": _DOCUMENTS,
    "Segmenter": _DOCUMENTS,
    "LinearSVC": _LINEAR,
    "LogisticRegression": _LINEAR,
    "StandardScaler": {
        "mean_": ("F", _FINITE),
        "var_": ("F", _FINITE),
        "scale_": ("F", _POSITIVE),
    },
}
_MAY_BE_NONE = {"center_", "components_", "mean_", "var_", "scale_"}
_MAY_BE_EMPTY = {"classes_", "log_probability_"}


def check_fitted(kind: str, fitted: dict[str, Any]) -> None:
    """Raise ValueError unless the attributes of a model of class `kind` are sound."""
    lengths = _known_lengths(fitted)
    for name, (shapes, content) in _ARRAYS.get(kind, {}).items():
        if name not in fitted or (fitted[name] is None and name in _MAY_BE_NONE):
            continue
        a, options = np.asarray(fitted[name]), shapes.split("|")
        letters = next((s for s in options if len(s) == a.ndim), options[0])
        expected = tuple(lengths.setdefault(k, n) for k, n in zip(letters, a.shape))
        empty = a.size == 0 and name not in _MAY_BE_EMPTY
        if empty or a.ndim != len(letters) or a.shape != expected:
            raise ValueError(
                f"{kind}.{name} has shape {a.shape}, which does not fit the model"
            )
        try:
            sound = _TESTS[content](a)
        except np.linalg.LinAlgError:
            sound = False
        if not sound:
            raise ValueError(f"{kind}.{name} must hold {content}")
    if kind != "ThemeModel" and lengths.get("C", 0) > lengths.get("T", np.inf):
        raise ValueError(f"{kind}.classes_ has more classes than there are topics")
    if (fitted.get("center_") is None) != (fitted.get("components_") is None):
        raise ValueError(f"{kind} must have both center_ and components_, or neither")


def _known_lengths(fitted: dict[str, Any]) -> dict[str, int]:
    """The lengths that other attributes dictate."""
    lengths = {"2": 2}
    if "n_features_in_" in fitted:
        lengths["F"] = fitted["n_features_in_"]
        if fitted.get("components_") is None:
            lengths["D"] = lengths["F"]
    if "coef_" in fitted:  # two classes share one row
        lengths["R"] = 1 if (C := np.size(fitted["classes_"])) == 2 else C
    if n_words := getattr(fitted.get("vocabulary_"), "_n_features_out", None):
        lengths["W"] = n_words
    return lengths
