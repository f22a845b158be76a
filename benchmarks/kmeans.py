"""KMeansVocabulary beside faiss."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.inputs import birds
from benchmarks.measure import timed
from lmvlib import KMeansVocabulary


def against_faiss(seed: int) -> dict[str, Any]:
    """Each library's defaults: seconds, and mean squared error on all of Birds."""
    import faiss

    bags, _ = birds()
    X = np.concatenate(bags)

    def error(centers: Any) -> float:
        return float(np.mean(pairwise_distances_argmin_min(X, centers)[1] ** 2))

    seconds, ours = timed(lambda: KMeansVocabulary(1000, random_state=seed).fit(bags))
    peer = faiss.Kmeans(128, 1000, seed=seed)
    return {
        "lmvlib": (seconds, error(ours.centers_)),
        "faiss": (timed(lambda: peer.train(X))[0], error(peer.centroids)),
    }
