"""Counts in which some images have labels and others have none.

Left to themselves, the unlabelled images pull the topics away from the classes. The
vocabulary has two remedies for that, and here they are applied to counts.
"""

import numpy as np
from scipy import sparse

from lmvlib._support.limits import check_size
from lmvlib.models.chain.neighbours import neighbour_classes
from lmvlib.models.chain.rehearsal import N_PATCHES, topics_stay_with_classes
from lmvlib.models.labels import UNLABELLED

MOST_WORDS = 1000  # both remedies need a dense table, so they read the commonest words


def partly_labelled(counts: sparse.csr_array, y: np.ndarray) -> bool:
    """Whether the images with patches are of two classes or more, and some of none.

    Here and below, `counts` is (M, W) and `y` is (M,) class numbers or UNLABELLED.
    """
    found = np.unique(y[counts.sum(axis=1) > 0])
    return UNLABELLED in found and len(found) > 2


def suggested_classes(counts: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """(M,) `y`, with the class that its neighbours suggest for an unlabelled image."""
    if not partly_labelled(counts, y):
        return y
    return neighbour_classes(_common_words(counts), y, y.max() + 1)


def unlabelled_images_help(
    counts: sparse.csr_array, y: np.ndarray, rng: np.random.Generator
) -> bool:
    """Rehearse a fit on at most N_PATCHES of each image."""
    table = _common_words(counts)
    W = table.shape[1]
    words = [rng.permutation(np.arange(W).repeat(row))[:N_PATCHES] for row in table]
    n_patches = np.array([len(w) for w in words])
    if not n_patches[y == UNLABELLED].any():
        return False
    return topics_stay_with_classes(np.concatenate(words), n_patches, y, W, rng)


def thin_out(
    counts: sparse.csr_array, y: np.ndarray, weight: float, rng: np.random.Generator
) -> sparse.csr_array:
    """Keep every labelled patch, and each other one with probability `weight`."""
    free = np.repeat(y == UNLABELLED, np.diff(counts.indptr))
    kept = counts.copy()
    kept.data[free] = rng.binomial(counts.data[free], weight)
    kept.eliminate_zeros()
    return kept


def _common_words(counts: sparse.csr_array) -> np.ndarray:
    """The columns of the MOST_WORDS commonest words, as a dense table."""
    commonest = np.argsort(-counts.sum(axis=0), kind="stable")[:MOST_WORDS]
    check_size(n_images=counts.shape[0], n_words=len(commonest))
    return counts[:, commonest].toarray()
