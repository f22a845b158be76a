"""Our probabilities for the theme models: equation 7, with a temperature.

Equation 7 takes an image's N patches as independent evidence. Real ones overlap and
repeat each other, so it is sure of its wrong answers too. We use

    p(c | x)  proportional to  exp(L[c] / temperature),  temperature = 1 + a sqrt(N),

where L[c] is the bound on log p(x | c). The order of the categories stays as it was.
On the scenes, the best temperature grows as sqrt(N) from 20 patches to 600. The slope
a is fitted to images that the themes were not, by cross-validation.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from lmvlib.models.themes.em import VariationalEM, infer

N_FOLDS = 5
ENOUGH = 250  # hidden images: one number needs no more, so later folds are skipped
SLOPES = np.geomspace(1e-4, 1e4, 401)  # those that are tried
UNTESTED = 3.0  # with one image a category none can be hidden; this suits the scenes

Groups = list[sparse.csr_array]


def temper(bounds: np.ndarray, n_patches: np.ndarray, slope: float) -> np.ndarray:
    """L / temperature, for (n_images, C) `bounds` and (n_images,) `n_patches`."""
    return bounds / (1 + slope * np.sqrt(n_patches)[:, None])


def cross_validate_slope(
    groups: Groups, fit: Callable[[Groups], VariationalEM], rng: np.random.Generator
) -> float:
    """The slope for each category's counts. `fit` learns from a part of them."""
    sizes = np.array([group.shape[0] for group in groups])
    if len(groups) == 1:
        return 0.0
    if sizes.max() == 1:
        return UNTESTED
    counts = sparse.vstack(groups, format="csr")
    y = np.repeat(np.arange(len(groups)), sizes)
    # Deal each category's images to the folds in turn, in a random order.
    folds = np.empty(len(y), int)
    folds[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y)) % N_FOLDS
    can_hide = sizes[y] > 1  # a category must keep an image

    hidden: list[int] = []
    bounds = []
    for fold in np.unique(folds[can_hide]):
        hide = can_hide & (folds == fold)
        em = fit([counts[~hide & (y == c)] for c in range(len(groups))])
        bounds.append(infer(counts[hide], em.theta, em.beta, verbose=False)[0])
        hidden.extend(np.flatnonzero(hide))
        if len(hidden) >= ENOUGH:
            break
    return best_slope(np.vstack(bounds), counts.sum(axis=1)[hidden], y[hidden])


def best_slope(bounds: np.ndarray, n_patches: np.ndarray, y: np.ndarray) -> float:
    """The slope with the least log loss, for images of the categories `y`."""
    n, C = bounds.shape
    # As in Platt's scaling, n right answers do not show that the next is certain.
    doubt = 1 / (n + 2)
    targets = np.full((n, C), doubt / (C - 1))
    targets[np.arange(n), y] = 1 - doubt
    targets /= np.bincount(y)[y, None]  # categories count alike, as in the prior
    losses = [
        -np.sum(targets * log_softmax(temper(bounds, n_patches, slope), axis=1))
        for slope in SLOPES
    ]
    return float(SLOPES[np.argmin(losses)])
