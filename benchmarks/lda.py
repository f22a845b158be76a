"""GibbsLDA beside tomotopy and lda."""

import logging
from importlib.util import find_spec
from typing import Any

import numba
import numpy as np
from scipy.special import gammaln

from benchmarks.inputs import scene_counts
from benchmarks.measure import timed
from lmvlib import GibbsLDA

T, SWEEPS, ALPHA, BETA = 40, 50, 0.5, 0.1
SEEDS = range(5)


def log_joint(n_tw: np.ndarray, n_mt: np.ndarray) -> float:
    """log p(w, z) for each patch: the one evaluator for all three libraries."""
    total = 0.0
    for n, prior in ((n_tw, BETA), (n_mt, ALPHA)):
        mass = prior * n.shape[1]
        total += (gammaln(n + prior) - gammaln(prior)).sum()
        total += (gammaln(mass) - gammaln(n.sum(axis=1) + mass)).sum()
    return float(total / n_mt.sum())


def _ours(counts: np.ndarray, seed: int) -> tuple[float, float]:
    model = GibbsLDA(T, n_sweeps=SWEEPS, alpha=ALPHA, beta=BETA, random_state=seed)
    model.set_params(topic_init="random")  # as the peers start
    seconds, _ = timed(lambda: model.fit(counts))
    n_mt = model.theta_ * (counts.sum(axis=1, keepdims=True) + T * ALPHA) - ALPHA
    n_tw = model.phi_ * (n_mt.sum(axis=0)[:, None] + counts.shape[1] * BETA) - BETA
    return seconds, log_joint(np.rint(n_tw), np.rint(n_mt))


def _tomotopy(counts: np.ndarray, seed: int) -> tuple[float, float]:
    import tomotopy

    model = tomotopy.LDAModel(k=T, alpha=ALPHA, eta=BETA, seed=seed)
    model.optim_interval = 0  # keep alpha fixed, as the others do
    names = np.arange(counts.shape[1]).astype(str)
    for row in counts:  # its input is prepared off the clock
        model.add_doc(np.repeat(names, row).tolist())
    seconds, _ = timed(lambda: model.train(SWEEPS, workers=numba.get_num_threads()))
    n_tw, n_mt = np.zeros((T, counts.shape[1])), np.zeros((len(counts), T))
    for m, document in enumerate(model.docs):
        z, w = np.array(document.topics), np.array(document.words)
        np.add.at(n_tw, (z, w), 1)
        np.add.at(n_mt[m], z, 1)
    return seconds, log_joint(n_tw, n_mt)


def _lda(counts: np.ndarray, seed: int) -> tuple[float, float]:
    import lda

    logging.disable(logging.INFO)
    model = lda.LDA(T, SWEEPS, ALPHA, BETA, random_state=seed, refresh=SWEEPS)
    seconds, _ = timed(lambda: model.fit(counts))
    return seconds, log_joint(model.nzw_, model.ndz_)


def against_peers() -> dict[str, Any]:
    """Each library's (seconds, log-likelihood) for each seed; None if it is missing."""
    counts, _ = scene_counts()
    GibbsLDA(T, n_sweeps=1).fit(counts)  # load the compiled kernels
    runs: dict[str, Any] = {"lmvlib": [], "tomotopy": None, "lda": None}
    if find_spec("tomotopy"):
        runs["tomotopy"] = []
    for seed in SEEDS:  # in turn, so that a slow spell of the machine hits both
        runs["lmvlib"].append(_ours(counts, seed))
        if runs["tomotopy"] is not None:
            runs["tomotopy"].append(_tomotopy(counts, seed))
    if find_spec("lda") and numba.get_num_threads() == 1:  # it has only one thread
        runs["lda"] = [_lda(counts, 0)]
    return runs | {"patches": counts.sum()}
