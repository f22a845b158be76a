"""The Gibbs sampler of Larlus and Jurie's section 2.2.

A sweep has three steps, each given the results of the other two:

    words      w[i] in proportion to N(x[i] | w) (n_wt + beta)   chain/word_step.py
    topics     z[i] from equation 2                              chain/topic_step.py
    Gaussians  from their Normal-Wishart posterior               full_covariance.py

The densities N(x[i] | w) are nearly all of the cost; see `shortlist.py`.
"""

from copy import copy, deepcopy
from typing import Any

import numpy as np
from numba import njit

from lmvlib._support.threads import blocks, thread_map
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.running import Chain
from lmvlib.models.mixture.diagonal_covariance import DiagonalPosterior
from lmvlib.models.mixture.full_covariance import NormalWishart, Posterior
from lmvlib.models.mixture.shortlist import invite, refreshes
from lmvlib.models.words.nearest_centers import NearestCenters

_PAIRS = 2**17  # (patch, word) pairs to a task; their descriptors stay in cache
_TASKS = 64  # tasks held in memory at a time


class Sampler(Chain):
    """A Markov chain over the words and topics of (N, D) float32 descriptors `X`.

    Attributes
    ----------
    state : the words, topics and counts, changed in place
    gaussians : the last draw of the words' means and covariances
    posterior : their posterior, given the current words
    shortlist : (N, S) distinct words that each patch tries, or None for all words
    """

    def __init__(
        self,
        X: np.ndarray,
        state: Assignments,
        prior: NormalWishart,
        rng: np.random.Generator,
        covariance_type: str = "full",
    ) -> None:
        self.X, self.state, self.prior, self.rng = X, state, prior, rng
        self.covariance_type = covariance_type
        self.shortlist: np.ndarray | None = None
        self.sample_gaussians()

    def sweep(self) -> None:
        """Draw every word, every topic and every Gaussian once."""
        self.sample_words()
        self.state.sample_topics(self.rng)
        self.sample_gaussians()

    def log_probability(self) -> float:
        """log p(X, w, z), with theta, phi and the Gaussians integrated out."""
        return self.state.log_probability() + self.posterior.log_evidence()

    def estimates(self) -> dict[str, np.ndarray]:
        """phi and theta, given the present counts."""
        return self.state.estimates()

    def sample_gaussians(self) -> None:
        """Draw the means and covariances from their Normal-Wishart posterior."""
        given = self.prior, self.X, self.state.w, self.state.W
        self.posterior: Posterior | DiagonalPosterior = (
            Posterior(*given)
            if self.covariance_type == "full"
            else DiagonalPosterior(*given, self.covariance_type == "spherical")
        )
        self.gaussians = self.posterior.sample(self.rng)

    def refresh_shortlist(self, size: int) -> None:
        """List the `size` means that are now nearest to each descriptor.

        The chain is exact if this is called before every sweep, or never again.
        """
        self.shortlist = None  # frees the old list first
        if size < self.state.W:
            self.shortlist = NearestCenters(self.gaussians.means).query(self.X, size)

    def sample_words(self) -> None:
        """Draw each w[i] in proportion to N(X[i] | w) (n_wt + beta).

        The densities do not depend on the counts, so they are found on all
        cores. The counts then change one patch at a time.
        """
        K = self.state.W if self.shortlist is None else self.shortlist.shape[1] + 1
        tasks = blocks(len(self.X), max(_PAIRS // K, 256))
        for batch in blocks(len(tasks), _TASKS):
            sizes = [rows.stop - rows.start for rows in tasks[batch]]
            guests = [self.rng.integers(self.state.W, size=n) for n in sizes]
            scored = thread_map(lambda t: self._score(*t), zip(tasks[batch], guests))
            for rows, n, (words, likelihood) in zip(tasks[batch], sizes, scored):
                self.state.sample_words(rows, words, likelihood, self.rng.random(n))

    def _score(self, rows: slice, guests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Candidate words, (n, K), and their likelihoods up to a factor in a row."""
        X, W = self.X[rows], self.state.W
        if self.shortlist is None:
            words = np.tile(np.arange(W, dtype=np.int32), (len(X), 1))
            return words, relative(self.gaussians.log_density(X, words))
        words, bonus = invite(self.shortlist[rows], self.state.w[rows], guests, W)
        log_likelihood = self.gaussians.log_density(X, words)
        log_likelihood[:, -1] += bonus
        return words, relative(log_likelihood)


class ScheduledSampler(Sampler):
    """A `Sampler` that renews its own shortlist of `size` words; None keeps none.

    The list is frozen from half of `n_sweeps` on, however long the chain then runs.
    A longer schedule would part from this one at the first renewal that it skips.
    `fork` is the chain as it was there, for `lengthen`.
    """

    def __init__(self, *arguments: Any, size: int | None, n_sweeps: int) -> None:
        super().__init__(*arguments)
        self.size, self.n_sweeps, self.n_done = size, n_sweeps, 0
        self.fork: ScheduledSampler | None = None

    def sweep(self) -> None:
        """Renew the shortlist if that is due, and sweep."""
        if self.size and self.size < self.state.W:
            if refreshes(self.n_done, self.n_sweeps):
                self.refresh_shortlist(self.size)
            elif self.fork is None and refreshes(self.n_done, np.inf):
                fork = copy(self)  # a sweep changes only these two in place
                fork.state, fork.rng = deepcopy(self.state), deepcopy(self.rng)
                self.fork = fork
        super().sweep()
        self.n_done += 1

    def lengthen(
        self, trace: np.ndarray, n_more: int
    ) -> tuple["ScheduledSampler", np.ndarray]:
        """This chain and its `trace`, had it been planned with `n_more` more sweeps."""
        self.n_sweeps += n_more
        if self.fork is None or not refreshes(self.fork.n_done, self.n_sweeps):
            return self, trace
        chain, shared = self.fork, trace[: self.fork.n_done]
        chain.n_sweeps = self.n_sweeps
        return chain, np.concatenate([shared, chain.trace(len(trace) - len(shared))])


def relative(log_likelihood: np.ndarray) -> np.ndarray:
    """Turn (n, K) float32 logarithms, in place, into ratios to each row's largest."""
    _subtract_max(log_likelihood)
    return np.exp(log_likelihood, out=log_likelihood)


@njit(cache=True, nogil=True)
def _subtract_max(values: np.ndarray) -> None:
    n, K = values.shape
    for i in range(n):
        top = np.float32(-3e38)
        for k in range(K):
            top = values[i, k] if values[i, k] > top else top
        for k in range(K):
            # The floor avoids slow subnormal numbers, and absorbs an overflow.
            gap = values[i, k] - top
            values[i, k] = gap if gap > -80 else -80
