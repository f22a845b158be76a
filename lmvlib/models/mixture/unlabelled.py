"""Let unlabelled patches count for less, as Nigam et al. (2000) do for text.

Where topics are not quite classes, unlabelled images pull the topics towards
whatever explains them best, and the classifier gets worse. A weight would make the
counts fractional. Fitting only that share of the patches keeps the sampler exact.

Whether they help can be seen in a *rehearsal*: plain LDA on a few k-means words,
which costs a small part of a fit. Cross-validation would need many more labels.
"""

import numpy as np

from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.neighbours import count_words, neighbour_classes
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.starting_words import kmeans_start

# The rehearsal has one size for any fit, since its tests were set at that size.
N_WORDS, N_PATCHES, ALPHA, BETA = 200, 200, 0.5, 0.1
# In validation, about 10% moved on ETH-80, 20% on scenes and 35% on the animals.
MOST_MOVED = 0.25
# Of any one class, up to a third moved on scenes, and nearly half in a collapse.
MOST_MOVED_OF_A_CLASS = 0.4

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


def image_classes(labels: Arrays) -> np.ndarray:
    """(M,) the class of each image whose patches all have one, and else UNLABELLED."""
    return np.array([a[0] if len(np.unique(a)) == 1 else UNLABELLED for a in labels])


def can_rehearse(labels: Arrays) -> bool:
    """Whether whole images have labels, of two classes or more, and others none."""
    found = [np.unique(a) for a in labels]
    if any(len(classes) > 1 for classes in found):
        return False
    classes = np.unique(np.concatenate(found))
    return UNLABELLED in classes and len(classes) > 2


def unlabelled_images_help(
    bags: Arrays, y: np.ndarray, n_words: int, D: int | None, rng: np.random.Generator
) -> bool:
    """Whether topics learnt with the unlabelled images stay with the classes.

    `y` is (M,) class numbers. The rehearsal's chain starts from the classes that the
    images' neighbours suggest, and must pass three tests.
    """
    C, known = y.max() + 1, y != UNLABELLED
    bags = [bag[rng.permutation(len(bag))[:N_PATCHES]] for bag in bags]
    n_patches = np.array([len(bag) for bag in bags])
    axes = principal_axes(bags, D, rng)
    X = np.concatenate([project(bag, *axes) for bag in bags])
    W = min(n_words, N_WORDS)
    w = kmeans_start(X, W, rng)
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
    free = ~known & (n_patches > 0)
    if moved[free].mean() > MOST_MOVED:
        return False

    # A chain collapses when one class swallows another, while the rest hold still.
    for c in np.unique(suggested[free & (suggested != UNLABELLED)]):
        if moved[free & (suggested == c)].mean() > MOST_MOVED_OF_A_CLASS:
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
