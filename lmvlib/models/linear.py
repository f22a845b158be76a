"""The last step of `ImageClassifier`: rows of numbers to probabilities of classes.

    score[c] = weights[c] . x + offsets[c]
    p(c | x)   proportional to   exp(score[c] / temperature)

The scores are a ridge regression on each class's indicator. On validation images that
does at least as well as a linear SVM or a logistic regression, and has a closed form.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight

# On validation images the best temperature lies between 0.06 and 0.13, with 2 images a
# class or 20. So its logarithm has a Cauchy prior, with this centre and this width. The
# heavy tails give way at once where the classes cannot be told apart.
USUAL_TEMPERATURE, WIDTH = 0.08, 0.2
TEMPERATURES = USUAL_TEMPERATURE * np.geomspace(0.01, 100, 401)  # those that are tried


def unit_rows(rows: Any) -> np.ndarray:
    """A vocabulary's (n_images, W) output as float32 rows of length 1, or of zeros.

    Integers are counts, and become the square roots of the words' frequencies.
    """
    rows = rows.toarray() if sparse.issparse(rows) else np.asarray(rows)
    X = (np.sqrt(rows) if rows.dtype.kind in "iu" else rows).astype(np.float32)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return np.divide(X, lengths, out=X, where=lengths > 0)


def fit_scores(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(C, W) weights and (C,) offsets, for `unit_rows` of the classes 0 to C - 1."""
    indicators = y[:, None] == np.arange(y.max() + 1)
    # Unless the classes weigh alike, a small one is hardly ever predicted.
    balance = compute_sample_weight("balanced", y)
    ridge = Ridge(alpha=1.0).fit(X, indicators, sample_weight=balance)
    return ridge.coef_.astype(float), ridge.intercept_.astype(float)


def fit_temperature(X: np.ndarray, y: np.ndarray, hidden: np.ndarray) -> float:
    """The likeliest temperature, given the `hidden` rows' scores under the others' fit.

    A few rows, all of them right, would alone call for certainty. The prior bars that.
    """
    if not hidden.any():
        return USUAL_TEMPERATURE
    weights, offsets = fit_scores(X[~hidden], y[~hidden])
    scores = X[hidden] @ weights.T + offsets
    true = np.arange(len(scores)), y[hidden]
    log_likelihood = np.array(
        [log_softmax(scores / t, axis=1)[true].sum() for t in TEMPERATURES]
    )
    log_prior = -np.log1p((np.log(TEMPERATURES / USUAL_TEMPERATURE) / WIDTH) ** 2)
    return float(TEMPERATURES[np.argmax(log_likelihood + log_prior)])
