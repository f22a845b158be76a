"""See whether unlabelled images help, in a *rehearsal*: plain LDA on a few patches.

It costs a small part of a fit. Cross-validation would need many more labels.
"""

import numpy as np

from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.neighbours import count_words, neighbour_classes
from lmvlib.models.labels import UNLABELLED

# The rehearsal has one size for any fit, since its tests were set at that size.
N_WORDS, N_PATCHES, ALPHA, BETA = 200, 200, 0.5, 0.1
# In validation, about 10% moved on ETH-80, 20% on scenes and 35% on the animals.
MOST_MOVED = 0.25


def topics_stay_with_classes(
    w: np.ndarray,
    n_patches: np.ndarray,
    y: np.ndarray,
    W: int,
    rng: np.random.Generator,
) -> bool:
    """Rehearse on the (N,) words of images with (M,) `n_patches` and class numbers `y`.

    The chain starts from the classes that the images' neighbours suggest, and must
    pass two tests.
    """
    C, known = y.max() + 1, y != UNLABELLED
    counts = count_words(w, n_patches, W)
    suggested = neighbour_classes(counts, y, C)
    state = Assignments(
        w,
        n_patches,
        y.repeat(n_patches),
        n_words=W,
        n_topics=C,
        n_classes=C,
        alpha=ALPHA,
        beta=BETA,
        rng=rng,
    )
    state.start_from_classes(suggested, rng)

    # Topics that explain something else, such as backgrounds, drift from that start.
    moved = state.n_mt.argmax(axis=1) != suggested
    if moved[~known & (n_patches > 0)].mean() > MOST_MOVED:
        return False

    # The neighbours may follow the backgrounds too. Then the labels show it: the
    # topics must not lose clearly more labelled images than they win.
    labelled_only = counts[known].T @ np.eye(C)[y[known]]
    before = _left_out_right(labelled_only, counts[known], y[known])
    after = _left_out_right(state.n_wt, counts[known], y[known])
    lost, won = np.sum(before & ~after), np.sum(after & ~before)
    return bool(lost - won <= np.sqrt(lost + won))  # the sign test's standard error


def _left_out_right(n_wt: np.ndarray, counts: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(M,) whether (W, C) `n_wt` less an image's own counts gives it its class."""
    right = []
    for own, c in zip(counts, y):
        weights = n_wt + BETA
        weights[:, c] -= own
        likelihood = (weights / weights.sum(axis=0)).repeat(own, axis=0)
        right.append(fold_in(likelihood, ALPHA, n_sweeps=50, seed=0).argmax() == c)
    return np.array(right)
