"""The topic layer that LDA and the latent mixture vocabulary share.

There are M images, T topics and W words. Patch i has a word w[i] and a topic
z[i]. Topic t belongs to class t mod C, and a labelled patch may take only the
topics of its class.

theta and phi are integrated out, so the state is w, z and two tables of counts. The
steps that change it are in `topic_step.py` and `word_step.py`. Given the counts,

    E[phi[t, w]]   = (n_wt + beta) / (n_t + W beta)
    E[theta[m, t]] = (n_mt + alpha) / (n_m + T alpha)
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import gammaln

from lmvlib._support.checks import check_choice, check_integer, check_prior
from lmvlib._support.limits import check_size
from lmvlib.models.chain.starting_topics import image_topics
from lmvlib.models.chain.topic_step import topic_step
from lmvlib.models.chain.word_step import word_step
from lmvlib.models.labels import UNLABELLED

f32 = np.float32
TOPIC_INITS = "random", "images"


def check_topics(n_topics: int, n_classes: int, alpha: float, beta: float) -> None:
    """Require a topic for each class, and priors that float32 can multiply."""
    check_integer("n_topics", n_topics, most=10_000)
    if n_topics < n_classes:
        raise ValueError(f"n_topics={n_topics} is fewer than the {n_classes} classes")
    check_prior("alpha", alpha)
    check_prior("beta", beta)


class Assignments:
    """Every patch's word and topic, and the counts of Larlus and Jurie's equation 2.

    `w` and `labels` are (N,), image after image; `n_patches` is (M,). Topics
    start uniformly at random among those that a patch's label allows, or with
    `topic_init="images"` as in `starting_topics.py`. (W, T) `n_wt` and (M, T) `n_mt`
    count how often each word and each image has each topic.
    """

    def __init__(
        self,
        w: np.ndarray,
        n_patches: np.ndarray,
        labels: np.ndarray,
        *,
        n_words: int,
        n_topics: int,
        n_classes: int,
        alpha: float,
        beta: float,
        rng: np.random.Generator,
        topic_init: str = "random",
    ) -> None:
        check_topics(n_topics, n_classes, alpha, beta)
        check_size(n_topics=n_topics, n_words=n_words)
        check_size(n_topics=n_topics, n_images=len(n_patches))
        check_choice("topic_init", topic_init, TOPIC_INITS)
        if not len(w) == len(labels) == np.sum(n_patches) or np.min(n_patches) < 0:
            raise ValueError("w and labels must have an entry for each of n_patches")
        if np.any((w < 0) | (w >= n_words) | (labels < -1) | (labels >= n_classes)):
            raise ValueError("w must lie below n_words, and labels below n_classes")
        self.w, self.labels = w.astype(np.int32), labels.astype(np.int32)
        self.starts = np.concatenate([[0], np.cumsum(n_patches)]).astype(np.int64)
        self.W, self.T, self.alpha, self.beta = n_words, n_topics, alpha, beta

        # One row a class, and a last row, which index -1 picks, for no label.
        self.allowed = np.zeros((n_classes + 1, n_topics), f32)
        self.z = np.empty(len(w), np.int32)
        for c in range(UNLABELLED, n_classes):
            topics = np.arange(n_topics)[
                slice(None) if c < 0 else slice(c, None, n_classes)
            ]
            self.allowed[c, topics] = 1
            own = labels == c
            self.z[own] = rng.choice(topics.astype(np.int32), np.count_nonzero(own))
        self.fixed = n_topics == n_classes and bool(np.all(labels >= 0))
        if topic_init == "images" and len(w) and not self.fixed:
            self._start_whole_images(rng)

        self._count()

    def _count(self) -> None:
        """Make `n_wt` and `n_mt` afresh, from the words and topics."""
        self.n_wt = np.zeros((self.W, self.T), np.int32)
        self.n_mt = np.zeros((len(self.starts) - 1, self.T), np.int32)
        _tally(self.w, self.z, self.starts, self.n_wt, self.n_mt)

    def _start_whole_images(self, rng: np.random.Generator) -> None:
        """Give each patch its image's topic, where its label allows that."""
        starts = np.unique(self.starts)  # without the empty images
        counts = sparse.csr_array(
            (np.ones(len(self.w)), self.w.copy(), starts.astype(np.int32)),
            shape=(len(starts) - 1, self.W),
        )
        counts.sum_duplicates()
        # An image has a class if all of its patches have the same.
        least, most = (
            f.reduceat(self.labels, starts[:-1]) for f in (np.minimum, np.maximum)
        )
        allowed = self.allowed[np.where(least == most, least, UNLABELLED)] > 0
        z = image_topics(counts, allowed, rng).repeat(np.diff(starts))
        np.copyto(self.z, z, where=self.allowed[self.labels, z] > 0)

    def start_from_classes(self, classes: np.ndarray, rng: np.random.Generator) -> None:
        """Start the unlabelled patches in their images' guessed (M,) `classes`.

        Sweeps over the topics alone then mend many wrong guesses. That must come
        first: once the words move too, they adapt to the mistakes and keep them.
        """
        guesses = classes.repeat(np.diff(self.starts))
        for c, allowed in enumerate(self.allowed[:-1]):
            own = (guesses == c) & (self.labels == UNLABELLED)
            self.z[own] = rng.choice(np.flatnonzero(allowed), np.count_nonzero(own))
        self._count()
        for _ in range(50):
            self.sample_topics(rng)

    def estimates(self) -> dict[str, np.ndarray]:
        """`phi` and `theta`, by name."""
        return {"phi": self.phi(), "theta": self.theta()}

    def phi(self) -> np.ndarray:
        """(T, W): the posterior mean of each topic's word distribution."""
        weights = self.n_wt.T + self.beta
        return weights / weights.sum(axis=1, keepdims=True)

    def theta(self) -> np.ndarray:
        """(M, T): the posterior mean of each image's topic proportions."""
        weights = self.n_mt + self.alpha
        return weights / weights.sum(axis=1, keepdims=True)

    def log_probability(self) -> float:
        """log p(w, z), with theta and phi integrated out."""
        return _log_urn(self.n_wt.T, self.beta) + _log_urn(self.n_mt, self.alpha)

    def sample_topics(self, rng: np.random.Generator) -> None:
        """Draw every z[i] in turn from equation 2."""
        if self.fixed:
            return
        images = np.arange(len(self.n_mt))
        spans = np.column_stack([images, self.starts[:-1], self.starts[1:]])
        patches = self.w, self.z, self.labels, spans, self.allowed
        counts = self.n_wt, self.n_mt, f32(self.beta), f32(self.alpha)
        totals = self.n_wt.sum(axis=0, dtype=np.int32), f32(self.W * self.beta)
        u = rng.random(len(self.z))
        topic_step(*patches, *counts, *totals, np.ones(self.T, f32), u)

    def sample_words(
        self, rows: slice, words: np.ndarray, likelihood: np.ndarray, u: np.ndarray
    ) -> None:
        """Draw w[i] for i in `rows` from likelihood[i, k] * (n_wt + beta).

        `words` and `likelihood` are (n, K) candidates; `u` is (n,) and uniform.
        """
        w, z = self.w[rows], self.z[rows]
        if not words.shape == likelihood.shape or not len(words) == len(w) == len(u):
            raise ValueError("words, likelihood and u must have a row for each patch")
        if words.size == 0 or words.min() < 0 or words.max() >= self.W:
            raise ValueError(f"words must lie between 0 and {self.W - 1}")
        word_step(w, z, self.n_wt, float(self.beta), words, likelihood, u)


@njit(cache=True, nogil=True)
def _tally(
    w: np.ndarray, z: np.ndarray, starts: np.ndarray, n_wt: np.ndarray, n_mt: np.ndarray
) -> None:
    """Add every patch to (W, T) `n_wt` and (M, T) `n_mt`."""
    for m in range(len(n_mt)):
        for i in range(starts[m], starts[m + 1]):
            n_wt[w[i], z[i]] += 1
            n_mt[m, z[i]] += 1


def _log_urn(counts: np.ndarray, prior: float) -> float:
    """Log probability of sequences with these rows of counts, under a Dirichlet."""
    mass = prior * counts.shape[1]
    rows = gammaln(mass) - gammaln(counts.sum(axis=1) + mass)
    tally = np.bincount(counts.ravel("K"))  # few distinct counts, so few gammas
    seen = np.flatnonzero(tally)
    return float(rows.sum() + tally[seen] @ (gammaln(seen + prior) - gammaln(prior)))
