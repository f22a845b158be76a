"""The words that the Gibbs sampler starts from."""

import numpy as np

from lmvlib._support.progress import tqdm
from lmvlib.models.words.bags import subsample
from lmvlib.models.words.kmeans import kmeans
from lmvlib.models.words.nearest_centers import NearestCenters


def kmeans_start(
    X: np.ndarray, W: int, rng: np.random.Generator, verbose: bool = False
) -> np.ndarray:
    """(N,) words below W for (N, D) descriptors: the paper's start.

    A rough k-means will do, since the sampler goes on moving the words.
    """
    centers = kmeans(subsample([X], 128 * W, rng), W, n_iter=10, verbose=verbose)
    return NearestCenters(centers).nearest(X)


def per_class_start(
    X: np.ndarray,
    labels: np.ndarray,
    W: int,
    rng: np.random.Generator,
    verbose: bool = False,
) -> np.ndarray:
    """(N,) words from k-means within each class, which share the W words equally.

    Unlabelled patches are treated as one more class.
    """
    groups = np.unique(labels)
    if len(groups) > W:
        raise ValueError(f"init='per-class' needs n_words >= {len(groups)}, got {W}")
    w = np.empty(len(X), np.int32)
    shares = np.array_split(np.arange(W), len(groups))
    for group, words in zip(tqdm(groups, disable=not verbose, unit="class"), shares):
        rows = np.flatnonzero(labels == group)
        w[rows] = words[kmeans_start(X[rows], min(len(words), len(rows)), rng)]
    return w
