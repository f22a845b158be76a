"""Our start for the topics: each whole image in one, from a clustering of the images.

From random topics, a chain may split one class in two and merge two others, and
single patches cannot undo that. Whole images are easier to sort: k-means does it on
the square roots of their word frequencies, and can be tried many times.
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from lmvlib._support.threads import one_blas_thread


def image_topics(
    counts: sparse.csr_array, allowed: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(M,) a topic for each image of (M, W) `counts`, among its (M, T) `allowed`."""
    X = normalize(counts.astype(float), "l1").sqrt()
    M, T = allowed.shape
    seed = int(rng.integers(2**31))
    with one_blas_thread(), warnings.catch_warnings():  # of images that are all alike
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(min(T, M), n_init=10, random_state=seed).fit(X).cluster_centers_
    centers = np.resize(found, (T, X.shape[1]))
    # Name the clusters: give each topic one that lies near its labelled images.
    own = normalize(allowed * ~allowed.all(axis=1, keepdims=True), "l1", axis=0).T
    distances = own @ euclidean_distances(X, centers, squared=True)
    starts = [centers[linear_sum_assignment(distances)[1]]]
    if own.any():  # the labels may know better than the clusters
        starts.append(own @ X)
    return min((_lloyd(X, c, allowed) for c in starts), key=lambda run: run[0])[1]


def _lloyd(
    X: sparse.csr_array, centers: np.ndarray, allowed: np.ndarray
) -> tuple[float, np.ndarray]:
    """k-means within the allowed clusters: its squared error, and the clusters."""
    topics = np.full(len(allowed), -1)
    for _ in range(100):
        distances = euclidean_distances(X, centers, squared=True)
        before, topics = topics, np.where(allowed, distances, np.inf).argmin(axis=1)
        if np.array_equal(before, topics):
            break
        members = topics == np.arange(len(centers))[:, None]
        means = normalize(members.astype(float), "l1") @ X
        centers = np.where(members.any(axis=1, keepdims=True), means, centers)
    return distances[np.arange(len(topics)), topics].sum(), topics
