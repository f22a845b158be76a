"""Check that a model is fitted, and has the arrays that its class declares.

Kernels do not check bounds, and NumPy broadcasts, so a wrong array would otherwise
give wrong predictions in silence.
"""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.saved import FINITE, LABELS, POSITIVE, Array

_LINEAR = {
    "classes_": Array("C", LABELS),
    "coef_": Array("RF", FINITE),
    "intercept_": Array("R|", FINITE),
}
_SCIKIT_LEARN: dict[type, dict[str, Array]] = {
    LinearSVC: _LINEAR,
    LogisticRegression: _LINEAR,
    StandardScaler: {
        "mean_": Array("F", FINITE, may_be_none=True),
        "var_": Array("F", FINITE, may_be_none=True),
        "scale_": Array("F", POSITIVE, may_be_none=True),
    },
}


def require_fit(model: Any) -> None:
    """Raise NotFittedError unless `model` and each of its steps are ready for use.

    scikit-learn asks only a pipeline's last step, which may have nothing to learn.
    """
    if isinstance(model, FrozenEstimator):
        require_fit(model.estimator)
    elif isinstance(model, Pipeline):
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                require_fit(step)
    else:
        check_is_fitted(model)
        # scikit-learn's steps keep some attributes of a fit that failed halfway.
        for name in _SCIKIT_LEARN.get(type(model), {}):
            if not hasattr(model, name):
                raise NotFittedError(
                    f"This {type(model).__name__} is not fitted: it has no {name}"
                )


def check_fitted(kind: type, fitted: dict[str, Any]) -> None:
    """Raise ValueError unless the attributes of a model of class `kind` are sound."""
    declared = getattr(kind, "_saved_arrays", _SCIKIT_LEARN.get(kind, {}))
    owner, lengths = kind.__name__, _known_lengths(fitted)
    for name, rule in declared.items():
        if name not in fitted or (fitted[name] is None and rule.may_be_none):
            continue
        a, options = np.asarray(fitted[name]), rule.shape.split("|")
        letters = next((s for s in options if len(s) == a.ndim), options[0])
        expected = tuple(lengths.setdefault(k, n) for k, n in zip(letters, a.shape))
        empty = a.size == 0 and not rule.may_be_empty
        if empty or a.ndim != len(letters) or a.shape != expected:
            raise ValueError(
                f"{owner}.{name} has shape {a.shape}, which does not fit the model"
            )
        if not rule.content.holds(a):
            raise ValueError(f"{owner}.{name} must hold {rule.content.words}")
    if lengths.get("C", 0) > lengths.get("T", np.inf):
        raise ValueError(f"{owner}.classes_ has more classes than there are topics")
    if (fitted.get("center_") is None) != (fitted.get("components_") is None):
        raise ValueError(f"{owner} must have both center_ and components_, or neither")


def _known_lengths(fitted: dict[str, Any]) -> dict[str, int]:
    """The lengths that other attributes dictate."""
    lengths = {"2": 2, "4": 4}
    if "n_features_in_" in fitted:
        lengths["F"] = fitted["n_features_in_"]
        if fitted.get("components_") is None:
            lengths["D"] = lengths["F"]
    if "coef_" in fitted:  # two classes share one row
        lengths["R"] = 1 if (C := np.size(fitted["classes_"])) == 2 else C
    if n_words := getattr(fitted.get("vocabulary_"), "_n_features_out", None):
        lengths["W"] = n_words
    return lengths
