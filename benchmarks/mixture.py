"""LatentMixtureVocabulary beside faiss and scikit-learn, and as its input grows."""

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.inputs import birds
from benchmarks.measure import peak_gigabytes, timed
from lmvlib import LatentMixtureVocabulary
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture.full_covariance import pooled_prior
from lmvlib.models.mixture.sampler import Sampler
from lmvlib.models.mixture.starting_words import kmeans_start

W = 1000


def _fit(bags: list[np.ndarray], y: np.ndarray, seed: int = 0) -> float:
    """Seconds for the paper's fit, start included, with the kernels loaded."""
    few = [bag[:20] for bag in bags]
    LatentMixtureVocabulary(20, n_sweeps=1).fit(few, y).transform(few)
    model = LatentMixtureVocabulary(W, n_sweeps=50, init="kmeans", random_state=seed)
    return timed(lambda: model.fit(bags, y))[0]


def against_faiss(seed: int) -> dict[str, Any]:
    """The Birds fit, and 50 iterations of k-means on all the same descriptors."""
    bags, y = birds()
    result = {"lmvlib": _fit(bags, y, seed), "gigabytes": peak_gigabytes()}
    X, seconds = np.concatenate(bags), None
    if find_spec("faiss"):
        import faiss

        peer = faiss.Kmeans(128, W, niter=50, max_points_per_centroid=len(X), seed=seed)
        seconds, _ = timed(lambda: peer.train(X))
    return result | {"faiss": seconds, "descriptors": len(X)}


def against_gaussian_mixture() -> dict[str, Any]:
    """A sweep and an EM iteration, from one start, on a tenth of Birds in 48-d."""
    bags, y = birds(150)
    model = LatentMixtureVocabulary(W, n_sweeps=1, init="kmeans").fit(bags, y)
    X = np.concatenate([model.project(bag) for bag in bags])
    n_patches, rng = np.array([len(bag) for bag in bags]), np.random.default_rng(0)
    sizes: dict[str, Any] = {"n_words": W, "n_topics": 6, "n_classes": 6}
    w, labels = kmeans_start(X, W, rng), y.repeat(n_patches)
    state = Assignments(w, n_patches, labels, **sizes, alpha=0.5, beta=0.1, rng=rng)
    with threadpool_limits(1, user_api="blas"):  # as in fit
        sampler = Sampler(X, state, pooled_prior(X, w, 150), rng)
        means, covariances = sampler.posterior.expected()
        refresh, _ = timed(lambda: sampler.refresh_shortlist(16), repeat=3)
        sweeps = [timed(sampler.sweep)[0] for _ in range(20)]

    def em(n_iter: int) -> float:
        peer = GaussianMixture(
            W,
            max_iter=n_iter,
            tol=0,
            reg_covar=1e-4,
            init_params="random_from_data",
            weights_init=np.full(W, 1 / W),
            means_init=means,
            precisions_init=np.linalg.inv(covariances),
        )
        with warnings.catch_warnings(action="ignore"):  # it has not converged
            return timed(lambda: peer.fit(X))[0]

    return {
        "sweep": np.mean(sweeps),
        "refresh": refresh,
        "scikit-learn": em(2) - em(1),  # leaves out its start and its last E-step
        "descriptors": len(X),
    }


def scaling(times: int) -> dict[str, Any]:
    """The fit, with the Birds images sampled `times` as densely."""
    bags, y = birds(1500 * times)
    return {
        "fit": _fit(bags, y),
        "gigabytes": peak_gigabytes(),
        "descriptors": sum(map(len, bags)),
    }


def streaming(n_images: int) -> dict[str, Any]:
    """`transform` on a generator that makes each bag afresh."""
    bags, y = birds(150)
    model = LatentMixtureVocabulary(W, n_sweeps=1, random_state=0).fit(bags, y)
    X = np.concatenate(bags)
    stream = (X[m * 1500 % 40_000 :][:1500].copy() for m in range(n_images))
    seconds, counts = timed(lambda: model.transform(stream))
    return {
        "transform": seconds,
        "gigabytes": peak_gigabytes(),
        "input_gigabytes": counts.sum() * X[0].nbytes / 1e9,
    }
