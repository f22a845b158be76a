"""GibbsLDA beside tomotopy: the time to the same held-out likelihood."""

from functools import partial
from typing import Any, TypeAlias

import numba
import numpy as np
from scipy import sparse

from benchmarks.inputs import scene_counts
from benchmarks.measure import timed
from lmvlib import GibbsLDA

Counts: TypeAlias = sparse.csr_array
SEEDS = range(5)
STEP, MOST_SWEEPS = 25, 400  # the peer is scored after every STEP sweeps

# For each corpus: our settings, and the peer's alpha, beta, and sweeps between its
# updates of alpha (0 for none). These priors did best on a fifth of the training
# scenes, and on another draw of the text.
RACES: dict[str, tuple[dict[str, Any], list[tuple[float, float, int]]]] = {
    "scenes": ({"n_topics": 40}, [(0.2, 0.1, 0), (0.2, 0.1, 10)]),
    "text": (
        {"n_topics": 100, "alpha": 0.1, "beta": 0.03},
        [(0.1, 0.03, 0), (0.1, 0.06, 0), (0.1, 0.03, 10)],
    ),
}


def text() -> tuple[Counts, Counts]:
    """4,000 and 400 documents of about 120 words, drawn from LDA with 100 topics.

    The 20,000 words follow Zipf's law, and a document has only a few topics.
    """
    rng, M, W, T = np.random.default_rng(0), 4400, 20_000, 100
    of_words, of_topics = 1 / (np.arange(W) + 10), 1 / (np.arange(T) + 20)
    phi = rng.dirichlet(500 * of_words / of_words.sum(), T)
    theta = rng.dirichlet(3 * of_topics / of_topics.sum(), M)
    n_mt = rng.multinomial(rng.poisson(rng.gamma(4, 30, M)) + 2, theta)
    m = np.concatenate([np.arange(M).repeat(n) for n in n_mt.T])
    w = np.concatenate([rng.choice(W, n.sum(), p=p) for n, p in zip(n_mt.T, phi)])
    counts = Counts((np.ones(len(w), int), (m, w)), (M, W))
    return counts[:4000], counts[4000:]


def completion(phi: np.ndarray, alpha: Any, counts: Counts) -> float:
    """The log likelihood a patch of half of each image, given its other half."""
    seen = np.random.default_rng(0).binomial(counts.data, 0.5)
    hidden, total = counts.data - seen, 0.0
    for row in map(slice, counts.indptr[:-1], counts.indptr[1:]):
        likelihood = np.ascontiguousarray(phi.T[counts.indices[row]])
        theta = _proportions(likelihood, seen[row], alpha * np.ones(len(phi)))
        total += hidden[row] @ np.log(likelihood @ theta)
    return total / hidden.sum()


@numba.njit
def _proportions(likelihood: np.ndarray, n: np.ndarray, alpha: np.ndarray) -> Any:
    """An image's (T,) theta, by `fold_in`'s rule with expected counts for draws."""
    shares, n_t = np.zeros_like(likelihood), np.zeros_like(alpha)
    for _ in range(25):
        for j in np.flatnonzero(n):
            weights = likelihood[j] * (n_t - shares[j] + alpha)
            weights /= weights.sum()
            n_t += n[j] * (weights - shares[j])
            shares[j] = weights
    return (n_t + alpha) / (n_t + alpha).sum()


class Peer:
    """A tomotopy model. Its documents are prepared off the clock."""

    def __init__(
        self, counts: Counts, T: int, alpha: float, beta: float, every: int, seed: int
    ) -> None:
        import tomotopy

        self.model = tomotopy.LDAModel(k=T, alpha=alpha, eta=beta, seed=seed)
        self.model.optim_interval, self.seconds = every, 0.0
        self.scheme = tomotopy.ParallelScheme.PARTITION
        for row in map(slice, counts.indptr[:-1], counts.indptr[1:]):
            words = np.repeat(counts.indices[row], counts.data[row])
            self.model.add_doc(words.astype(str).tolist())

    def advance(self, n_sweeps: int, test: Counts) -> tuple[float, float]:
        """Sweep, and return the seconds so far and the held-out likelihood."""
        model, workers = self.model, numba.get_num_threads()
        train = partial(model.train, n_sweeps, workers=workers, parallel=self.scheme)
        self.seconds += timed(train)[0]
        phi = np.full((model.k, test.shape[1]), model.eta)
        used = np.array(list(model.used_vocabs), int)
        for t in range(model.k):
            phi[t, used] = model.get_topic_word_dist(t, normalize=False)
        phi /= phi.sum(axis=1, keepdims=True)
        return self.seconds, completion(phi, model.alpha, test)


def _ours(train: Counts, test: Counts, **settings: Any) -> np.ndarray:
    """(n_seeds, 2) each fit's seconds and held-out likelihood."""
    runs = []
    for seed in SEEDS:
        model = GibbsLDA(random_state=seed, **settings)
        seconds, _ = timed(partial(model.fit, train))
        runs.append((seconds, completion(model.phi_, model.alpha, test)))
    return np.array(runs)


def _chase(
    peers: list[Peer], test: Counts, goal: float, most_seconds: float
) -> tuple[float, list[list[float]]]:
    """When the peers' mean likelihood reaches `goal`, or infinity; and its curve."""
    curve = []
    for _ in range(MOST_SWEEPS // STEP):
        seconds, score = np.mean([peer.advance(STEP, test) for peer in peers], axis=0)
        curve.append([seconds, score])
        if score >= goal:
            times, scores = np.transpose(curve[-2:])
            return float(np.interp(goal, scores, times)), curve
        if seconds > most_seconds:
            break
    return np.inf, curve


def against_tomotopy(corpus: str) -> dict[str, Any]:
    """Our fits, and the seconds in which the peer's best setting does as well."""
    scenes = scene_counts()
    train, test = Counts(scenes["train"]), Counts(scenes["test"])
    GibbsLDA(n_sweeps=1).fit(train)  # load the compiled kernels
    if corpus == "text":
        train, test = text()
    settings, peer_settings = RACES[corpus]
    T, ours = settings["n_topics"], _ours(train, test, **settings)

    best, curves = np.inf, []
    for setting in peer_settings:
        peers = [Peer(train, T, *setting, seed) for seed in SEEDS]
        seconds, curve = _chase(peers, test, ours[:, 1].mean(), most_seconds=best)
        best = min(best, seconds)
        curves.append({"setting": list(setting), "curve": curve})
    result = {"lmvlib": ours, "curves": curves, "patches": train.sum()}
    result["tomotopy"] = best if np.isfinite(best) else None

    if corpus == "scenes":  # do the two samplers agree, given the same task?
        same = _ours(train, test, topic_init="random", n_sweeps=200)
        peers = [Peer(train, T, 0.5, 0.1, 0, seed) for seed in SEEDS]
        result["lmvlib_200"] = same
        result["tomotopy_200"] = np.array([peer.advance(200, test) for peer in peers])
    return result
