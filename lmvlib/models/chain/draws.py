"""Draws from several chains, to see whether they agree."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

from lmvlib._support.checks import check_integer, make_rng
from lmvlib._support.interrupts import interruptible
from lmvlib._support.limits import check_size
from lmvlib._support.threads import one_blas_thread
from lmvlib.models.chain.running import TopicEstimator
from lmvlib.models.restarts import MOST_STEPS


@interruptible()
def sample_chains(
    model: TopicEstimator,
    X: Any,
    y: Any = None,
    n_chains: int = 4,
    n_draws: int = 200,
    random_state: Any = 0,
    *,
    thin: int = 1,
    align: bool = True,
) -> dict[str, np.ndarray]:
    """Run chains of a GibbsLDA or LatentMixtureVocabulary, and keep their draws.

    Each chain drops `model.n_sweeps` sweeps, or 50 if that is "auto", then keeps one
    in every `thin`. A vocabulary's chains share their starting words. `model` is left
    as it is. The result suits ArviZ, and a mean over its first two axes is a posterior
    mean. The limits are 1,000 chains, and 1,000,000 sweeps in all.

    Returns
    -------
    dict
        "log_probability", (n_chains, n_draws); "phi", (n_chains, n_draws, T, W);
        and "theta", (n_chains, n_draws, n_images, T). The last two are means given
        each draw's counts. With `align`, a topic has one number in all the draws.
        Patches that `unlabelled_weight` keeps out of the chain get their topics from
        each draw's phi and words, so "theta" always rests on the whole image.
    """
    if not isinstance(model, TopicEstimator):
        raise ValueError(
            f"model must be a GibbsLDA or LatentMixtureVocabulary, got {model!r}"
        )
    check_integer("n_chains", n_chains, most=1000)
    check_integer("n_draws", n_draws, most=MOST_STEPS)
    check_integer("thin", thin, most=MOST_STEPS)
    model, rng = clone(model), make_rng(random_state)
    if model.n_sweeps == "auto":  # a short fit classifies well, but has not settled
        model.n_sweeps = 50
    check_integer("n_sweeps", model.n_sweeps, most=MOST_STEPS)
    if (n := n_chains * (model.n_sweeps + n_draws * thin)) > MOST_STEPS:
        raise ValueError(
            f"n_chains x (n_sweeps + n_draws x thin) is {n:,}: the limit is "
            f"{MOST_STEPS:,}"
        )
    draws: dict[str, np.ndarray] = {}
    with one_blas_thread():
        data = model._read(X, y)
        size = model._draw_size(data)
        check_size(n_chains=n_chains, n_draws=n_draws, numbers_in_a_draw=size)
        start = model._prepare(data, rng)
        verbose, model.verbose = model.verbose, False  # no bar for each draw
        for c, own in enumerate(rng.spawn(n_chains)):
            chain = start(own)
            chain.trace(model.n_sweeps, verbose)
            for sweep in chain.sweeps(n_draws * thin, verbose):
                if (sweep + 1) % thin:
                    continue
                draw = model._draw(chain, data, rng)
                draw["log_probability"] = np.array(chain.log_probability())
                for name, value in draw.items():
                    if name not in draws:
                        draws[name] = np.empty((n_chains, n_draws, *value.shape))
                    draws[name][c, sweep // thin] = value
    if align:
        align_topics(draws["phi"], draws["theta"], len(model.classes_))
    return draws


def align_topics(phi: np.ndarray, theta: np.ndarray, n_classes: int = 0) -> None:
    """Renumber each draw's topics, in place, to agree best with the other draws.

    The posterior is the same for any numbering that keeps each topic in its class,
    so each chain picks its own. A draw is matched first to the very first draw, and
    then to the mean of all, by the overlap of the topics' words and images.
    """
    T = phi.shape[2]
    classes = np.arange(T) % max(n_classes, 1)
    for part in np.s_[:1, :1], np.s_[:, :]:
        words, images = (np.sqrt(a[part].mean(axis=(0, 1))) for a in (phi, theta))
        for draw in np.ndindex(phi.shape[:2]):
            overlap = words @ np.sqrt(phi[draw]).T
            overlap += images.T @ np.sqrt(theta[draw]) * T / len(images)
            overlap[classes[:, None] != classes] = -np.inf
            order = linear_sum_assignment(overlap, maximize=True)[1]
            phi[draw], theta[draw] = phi[draw][order], theta[draw][:, order]
