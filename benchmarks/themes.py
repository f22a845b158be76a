"""ThemeModel beside scikit-learn's batch variational LDA."""

from time import perf_counter

import numba
import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.inputs import scene_counts
from benchmarks.measure import timed
from lmvlib import PatchFeatures, ThemeModel, read_image
from lmvlib.datasets import split_scenes
from lmvlib.study.settings import THEMES


def scenes() -> dict[str, float]:
    """Seconds to fit Model 1 on 1,300 images, and for Kadir-Brady on one."""
    counts, y = scene_counts()
    images = [read_image(path) for path in split_scenes(0)[0].paths[::50]]
    detect = PatchFeatures("saliency").detect
    return {
        "fit": timed(lambda: ThemeModel(random_state=0, **THEMES).fit(counts, y), 3)[0],
        "saliency": timed(lambda: list(map(detect, images)), 2)[0] / len(images),
    }


def against_sklearn() -> dict[str, float]:
    """The comparison below on the scenes, with a fifth of the images held out."""
    counts, _ = scene_counts()
    held_out = np.arange(len(counts)) % 5 == 0
    return _compare(counts[~held_out], counts[held_out])


def _compare(
    train: np.ndarray, held_out: np.ndarray, n_themes: int = 40, n_iter: int = 20
) -> dict[str, float]:
    """Time an EM iteration of each on dense counts, and score both sets of themes.

    ThemeModel gets a single category, which makes it LDA, except that it learns
    its Dirichlet's mean. Both start from a flat Dirichlet and smooth the themes
    alike. Ours uses Numba's number of threads; scikit-learn uses as many workers,
    or one if that is faster.

    scikit-learn runs `n_iter` iterations. Ours does less in an iteration, so it
    runs until its held-out likelihood, in nats per patch, is at least as high
    (`matched` is 0 if it never was). `speedup` compares one iteration, and
    `speedup_to_match` the two whole fits, which is the fairer figure.
    """
    train, held_out = np.asarray(train), np.asarray(held_out)
    seen = np.random.default_rng(0).binomial(held_out.astype(int), 0.5)
    hidden = held_out - seen

    def score(themes: np.ndarray) -> float:
        """Fit proportions to half of each image; nats per token on the other half."""
        beta = themes / themes.sum(axis=1, keepdims=True)
        pi = np.full((len(seen), n_themes), 1 / n_themes)
        for _ in range(200):
            pi = pi * ((seen / (pi @ beta)) @ beta.T) + 0.5
            pi /= pi.sum(axis=1, keepdims=True)
        return float((hidden * np.log(pi @ beta)).sum() / hidden.sum())

    def run_sklearn(n_jobs: int) -> tuple[float, int, float]:
        lda = LatentDirichletAllocation(
            n_themes,
            doc_topic_prior=1,
            topic_word_prior=0.1,
            max_iter=1,
            n_jobs=n_jobs,
            random_state=0,
        ).fit(train[:50])  # start the workers
        start = perf_counter()
        lda.set_params(max_iter=n_iter).fit(train)
        middle = perf_counter()
        lda.perplexity(train)  # fit ends with this, which is no part of an iteration
        seconds = (middle - start) - (perf_counter() - middle)
        return seconds, n_jobs, score(lda.components_)

    def run_ours(max_iter: int) -> tuple[float, float]:
        model = ThemeModel(
            n_themes,
            precision=n_themes,
            smoothing=0.1,
            max_iter=max_iter,
            tol=0,
            n_steps=1,
            calibrate=False,
            init="images",
            random_state=0,
        )
        start = perf_counter()
        model.fit(train, np.zeros(len(train), int))
        return perf_counter() - start, score(model.beta_)

    threads = numba.get_num_threads()
    peer_seconds, peer_jobs, peer_score = min(map(run_sklearn, {1, threads}))
    run_ours(1)  # load the compiled kernels
    for our_iter in range(n_iter, 15 * n_iter + 1, max(n_iter // 4, 1)):
        seconds, our_score = run_ours(our_iter)
        if our_score >= peer_score:
            break
    result = {
        "threads": threads,
        "sklearn_n_jobs": peer_jobs,
        "sklearn_iterations": n_iter,
        "lmvlib_iterations": our_iter,
        "sklearn_seconds_per_iteration": peer_seconds / n_iter,
        "lmvlib_seconds_per_iteration": seconds / our_iter,
        "sklearn_held_out": peer_score,
        "lmvlib_held_out": our_score,
        "matched": our_score >= peer_score,
        "speedup": (peer_seconds / n_iter) / (seconds / our_iter),
        "speedup_to_match": peer_seconds / seconds,
    }
    return {name: float(value) for name, value in result.items()}
