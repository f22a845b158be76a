"""Let unlabelled patches count for less, as Nigam et al. (2000) do for text.

Where topics are not quite classes, unlabelled images pull the topics towards
whatever explains them best, and the classifier gets worse. A weight would make the
counts fractional. Fitting only that share of the patches keeps the sampler exact.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from lmvlib.models.labels import UNLABELLED

WEIGHTS = (0.0, 0.25, 1.0)
N_FOLDS = 3

Arrays = list[np.ndarray]


def thin_out(
    bags: Arrays, labels: Arrays, weight: float, rng: np.random.Generator
) -> tuple[Arrays, Arrays]:
    """Keep every labelled patch, and the share `weight` of each image's others."""
    kept = []
    for label in labels:
        keep, free = label != UNLABELLED, np.flatnonzero(label == UNLABELLED)
        if n := round(weight * len(free)):
            keep[rng.choice(free, n, replace=False)] = True
        kept.append(slice(None) if keep.all() else keep)
    return [b[k] for b, k in zip(bags, kept)], [a[k] for a, k in zip(labels, kept)]


def choose_weight(
    model: Any, bags: Arrays, labels: Arrays, rng: np.random.Generator
) -> float:
    """The one of WEIGHTS under which `model` best classifies hidden labelled images."""
    y = np.array([a[0] if len(set(a)) == 1 else UNLABELLED for a in labels])
    known = np.flatnonzero(y != UNLABELLED)
    n_classes = max(a.max(initial=0) for a in labels) + 1
    if np.bincount(y[known], minlength=n_classes).min() < N_FOLDS:
        warnings.warn(
            f"unlabelled_weight='auto' needs {N_FOLDS} labelled images of each class "
            "to cross-validate, and there are too few: using 1",
            stacklevel=2,
        )
        return 1.0
    seed = int(rng.integers(2**31))
    trial = clone(model).set_params(random_state=seed, warm_start=False, n_init=1)
    folds = StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed)
    scores = np.zeros(len(WEIGHTS))
    for _, fold in folds.split(known, y[known]):
        hidden = known[fold]
        rest = np.setdiff1d(np.arange(len(bags)), hidden)
        for k, weight in enumerate(WEIGHTS):
            trial.set_params(unlabelled_weight=weight)
            trial._fit([bags[m] for m in rest], [labels[m] for m in rest])
            shares = trial.predict_proba([bags[m] for m in hidden])
            scores[k] += np.sum(shares.argmax(axis=1) == y[hidden])
    return WEIGHTS[int(scores.argmax())]
