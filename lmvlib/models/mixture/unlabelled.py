"""Let unlabelled patches count for less, as Nigam et al. (2000) do for text.

Where topics are not quite classes, unlabelled images pull the topics towards
whatever explains them best, and the classifier gets worse. A weight would make the
counts fractional. Fitting only that share of the patches keeps the sampler exact.

Whether they help can be seen in a rehearsal on a few k-means words; see
`chain/rehearsal.py`.
"""

import numpy as np

from lmvlib.models.chain.rehearsal import N_PATCHES, N_WORDS, topics_stay_with_classes
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.starting_words import kmeans_start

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

    `y` is (M,) class numbers.
    """
    bags = [bag[rng.permutation(len(bag))[:N_PATCHES]] for bag in bags]
    n_patches = np.array([len(bag) for bag in bags])
    axes = principal_axes(bags, D, rng)
    X = np.concatenate([project(bag, *axes) for bag in bags])
    W = min(n_words, N_WORDS)
    w = kmeans_start(X, W, rng)
    return topics_stay_with_classes(w, n_patches, y, W, rng)
