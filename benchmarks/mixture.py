"""LatentMixtureVocabulary: its time beside faiss, and what more sweeps buy."""

from typing import Any

import numpy as np

from benchmarks.inputs import birds
from benchmarks.measure import peak_gigabytes, timed
from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import split_birds
from lmvlib.study.settings import VOCABULARY
from lmvlib.study.steps import hellinger_svm

W = 1000


def against_faiss(seed: int) -> dict[str, Any]:
    """Seconds on Birds: the paper's fit, the default one, and 50 k-means steps."""
    import faiss

    bags, y = birds()
    few = [bag[:20] for bag in bags]
    LatentMixtureVocabulary(20, n_sweeps=1).fit(few, y)  # loads the kernels
    paper = LatentMixtureVocabulary(W, random_state=seed, **VOCABULARY)
    default = LatentMixtureVocabulary(W, random_state=seed)
    result = {
        "lmvlib": timed(lambda: paper.fit(bags, y))[0],
        "default": timed(lambda: default.fit(bags, y))[0],
        "gigabytes": peak_gigabytes(),
    }
    X = np.concatenate(bags)
    peer = faiss.Kmeans(128, W, niter=50, max_points_per_centroid=len(X), seed=seed)
    return result | {"faiss": timed(lambda: peer.train(X))[0], "descriptors": len(X)}


def validate(seed: int) -> dict[str, Any]:
    """Accuracies (%) on Birds' validation images, after the default sweeps and 50."""
    train, held_out = split_birds("validation")
    bags, new_bags = (DenseSIFT().transform(part.paths) for part in (train, held_out))
    result = {}
    for name, n_sweeps in ("default", "auto"), ("fifty", 50):
        model = LatentMixtureVocabulary(W, n_sweeps=n_sweeps, random_state=seed)
        svm = hellinger_svm().fit(model.fit_transform(bags, train.target), train.target)
        by_words = svm.score(model.transform(new_bags), held_out.target)
        by_topics = model.score(new_bags, held_out.target)
        result[name] = 100 * by_words, 100 * by_topics
    return result
