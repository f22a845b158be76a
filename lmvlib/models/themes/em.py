"""Variational EM for the theme models: Fei-Fei and Perona's section 2.1.3.

The E-step raises each image's bound L over q, by equations 10 and 11. The M-step,
which the paper leaves out, raises their sum over the parameters:

    beta[k, t]  is proportional to  smoothing + the expected count of word t in theme k
    theta[c]    maximises the sum of E[log Dir(pi | theta[c])] over category c's images

Neither step can lower the sum of the bounds plus `smoothing * log(beta).sum()`.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from lmvlib._support.progress import tqdm
from lmvlib._support.threads import blocks, thread_count, thread_map
from lmvlib.models.themes.dirichlet import expected_log, fit_dirichlet
from lmvlib.models.themes.e_step import e_step

BLOCK = 128  # images handed to a thread at a time
MAX_STEPS, STEP_TOL = 1000, 1e-4  # the E-step for a new image; see `e_step`


class VariationalEM:
    """EM on `groups`, each category's (n_images, T) counts; see `ThemeModel`.

    Attributes
    ----------
    theta : (C, K) each category's Dirichlet parameters
    beta : (K, T), or (C, K, T) without shared themes, each theme's words
    """

    def __init__(
        self,
        groups: list[sparse.csr_array],
        rng: np.random.Generator,
        *,
        n_themes: int,
        share_themes: bool,
        precision: float | None,
        smoothing: float,
        n_steps: int,
        init: str,
    ) -> None:
        self.K, self.smoothing, self.n_steps = n_themes, smoothing, n_steps
        self.keep_precision, self.objective = precision is not None, -np.inf
        if share_themes:
            self.beta = self._start(sparse.vstack(groups, format="csr"), init, rng)
        else:
            self.beta = np.array([self._start(group, init, rng) for group in groups])
        self.theta = np.full((len(groups), self.K), (precision or self.K) / self.K)
        self.n_images = np.array([[group.shape[0]] for group in groups])
        self.n_patches = sum(group.sum() for group in groups)
        # A job is a category, a block's words and counts, and its gamma - theta.
        self.jobs = [
            (c, *_narrow(group[rows]), _spread(group[rows], self.theta[[c]]))
            for c, group in enumerate(groups)
            for rows in blocks(group.shape[0], BLOCK)
        ]

    def run(self, max_iter: int, tol: float, verbose: bool) -> np.ndarray:
        """Return each iteration's objective. Stop at a gain below `tol` a patch."""
        trace: list[float] = []
        self.converged, least = False, tol * self.n_patches
        with tqdm(total=max_iter, disable=not verbose, unit="step") as bar:
            while len(trace) < max_iter and not self.converged:
                objective, word_counts, log_pi = self.expect()
                self.maximise(word_counts, log_pi)
                trace.append(objective)
                self.converged = abs(objective - self.objective) < least
                self.objective = objective
                bar.update()
            bar.total = len(trace)  # a fit that has converged is complete
        return np.array(trace)

    def expect(self) -> tuple[float, np.ndarray, np.ndarray]:
        """The E-step: the objective, the expected word counts, and E[log pi].

        The last two have the shapes of beta and theta, and are sums over images.
        """
        objective = self.smoothing * np.log(self.beta).sum()
        # A block reads and writes whole words, so lay each one's K numbers together.
        beta = self.beta.mT.copy().mT
        word_counts, log_pi = np.zeros_like(beta), np.zeros_like(self.theta)
        # A few jobs at a time, since each returns an array of up to beta's size.
        for batch in blocks(len(self.jobs), max(16, thread_count())):
            results = thread_map(partial(self._expect_block, beta), self.jobs[batch])
            for c, used, bound, words, logs in results:
                objective += bound
                themes_of(word_counts, c)[:, used] += words
                log_pi[c] += logs
        return objective, np.ascontiguousarray(word_counts), log_pi

    def maximise(self, word_counts: np.ndarray, log_pi: np.ndarray) -> None:
        """The M-step, from the sums that `expect` returns."""
        self.beta = _normalise(word_counts + self.smoothing)
        mean_log_pi = log_pi / self.n_images
        self.theta = fit_dirichlet(self.theta, mean_log_pi, self.keep_precision)

    def _expect_block(self, all_beta: np.ndarray, job: Any) -> tuple[Any, ...]:
        # m is updated in place: the warm start keeps EM monotone.
        c, used, counts, m = job
        beta, theta = themes_of(all_beta, c)[:, used], self.theta[[c]]
        bounds, word_counts = e_step(counts, beta, theta, m, self.n_steps, STEP_TOL)
        return c, used, bounds.sum(), word_counts, expected_log(theta + m[:, 0]).sum(0)

    def _start(
        self, counts: sparse.csr_array, init: str, rng: np.random.Generator
    ) -> np.ndarray:
        """K different themes, (K, T). EM can never separate equal ones."""
        n_images, n_words = counts.shape
        beta = _normalise(counts.sum(axis=0) + self.smoothing)
        beta = beta * rng.gamma(10, 1 / 10, (self.K, n_words))
        if init == "images":
            seeds = np.resize(rng.permutation(n_images), self.K)
            beta += _normalise(counts[seeds].toarray())
        return _normalise(beta)


def infer(
    counts: sparse.csr_array, theta: np.ndarray, beta: np.ndarray, verbose: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The E-step alone, for new images under every category.

    Returns the bounds on equation 8, (n_images, C), and gamma, (n_images, C, K).
    """
    bounds = np.empty((counts.shape[0], len(theta)))
    gamma = np.empty((counts.shape[0], *theta.shape))
    # Categories that share their themes go through the kernel together.
    together = len(theta) if beta.ndim == 2 else 1

    def run(rows: slice) -> None:
        used, part = _narrow(counts[rows])
        for cs in blocks(len(theta), together):
            themes, m = themes_of(beta, cs.start)[:, used], _spread(part, theta[cs])
            bounds[rows, cs] = e_step(part, themes, theta[cs], m, MAX_STEPS, STEP_TOL)[
                0
            ]
            gamma[rows, cs] = theta[cs] + m

    thread_map(run, blocks(counts.shape[0], BLOCK), verbose)
    return bounds, gamma


def themes_of(beta: np.ndarray, c: int) -> np.ndarray:
    """The (K, T) themes that category `c` uses."""
    return beta if beta.ndim == 2 else beta[c]


def _narrow(counts: sparse.csr_array) -> tuple[Any, sparse.csr_array]:
    """The words that a block uses, and their columns: its cost then ignores T."""
    used, columns = np.unique(counts.indices, return_inverse=True)
    if not 0 < len(used) < counts.shape[1] / 2:
        return slice(None), counts
    shape = counts.shape[0], len(used)
    return used, sparse.csr_array((counts.data, columns, counts.indptr), shape)


def _normalise(counts: np.ndarray) -> np.ndarray:
    """Scale rows to sum to 1, leaving no entry at 0."""
    counts = np.maximum(counts, 1e-100)
    return counts / counts.sum(axis=-1, keepdims=True)


def _spread(counts: sparse.csr_array, theta: np.ndarray) -> np.ndarray:
    """Starting theme counts, (I, R, K): patches shared evenly among the themes."""
    return counts.sum(axis=1)[:, None, None] * np.full(theta.shape, 1 / theta.shape[1])
