"""Spread a few labels over the graph of the images' nearest neighbours.

This is Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020). Think of a class as
heat that flows along the graph's edges. Its labelled images are sources, and the other
labelled images are sinks. In the steady state the temperatures u obey

    (D - A) u = sources,

where A holds the edges and the diagonal D each image's total. An image goes to the
class in which it is warmest. It suits classes that are chains of similar views.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from lmvlib._support.limits import check_size
from lmvlib.models.labels import UNLABELLED
from lmvlib.models.words.nearest_centers import NearestCenters


def count_words(w: np.ndarray, n_patches: np.ndarray, W: int) -> np.ndarray:
    """(M, W) counts, from the (N,) words of images with (M,) `n_patches`."""
    check_size(n_images=len(n_patches), n_words=W)
    by_image = np.split(w, n_patches.cumsum()[:-1])
    return np.array([np.bincount(words, minlength=W) for words in by_image])


def neighbour_classes(counts: np.ndarray, y: np.ndarray, C: int) -> np.ndarray:
    """Fill in the UNLABELLED among the (M,) class numbers `y`, from (M, W) `counts`.

    An image stays UNLABELLED if it is empty, or no path leads from it to a label.
    """
    found, present = y.copy(), np.flatnonzero(counts.any(axis=1))
    known = y[present] != UNLABELLED
    if known.all() or not known.any():
        return found
    # A quarter of a class joins its views, and seldom reaches into the next class.
    M = len(present)
    k = min(max(M // (4 * C), 3), 50, M - 1)
    sources = np.zeros((M, C))
    sources[known] = np.eye(C)[y[present][known]]
    sources[known] -= sources[known].mean(axis=0)
    u = temperatures(neighbour_graph(counts[present], k), sources)
    reached = ~known & u.any(axis=1)
    found[present[reached]] = u[reached].argmax(axis=1)
    return found


def neighbour_graph(counts: np.ndarray, k: int) -> sparse.csr_array:
    """(M, M) A: it joins each image to its k nearest, by roots of word frequencies."""
    X = np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    # The nearest of all is the image itself, and that edge cancels in D - A.
    ends = NearestCenters(X).query(X, k + 1).ravel()
    starts = np.arange(len(X)).repeat(k + 1)
    A = sparse.csr_array((np.ones(len(ends)), (starts, ends)), shape=(len(X), len(X)))
    return (A + A.T) / 2


def temperatures(A: sparse.csr_array, sources: np.ndarray) -> np.ndarray:
    """(M, C) u, by conjugate gradients for each column of the (M, C) `sources`."""
    # A tiny leak from every image keeps u finite if the graph falls into pieces.
    laplacian = sparse.diags_array((1 + 1e-6) * A.sum(axis=1)) - A
    return np.transpose([cg(laplacian, column, rtol=1e-8)[0] for column in sources.T])
