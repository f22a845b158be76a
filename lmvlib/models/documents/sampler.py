"""The multi-document model of Larlus and Jurie's section 4.

Patch i has a word w[i] and lies in the K documents `documents[i]`. The sampler
draws which of them, d[i], it belongs to, and its topic z[i]: GROUND or FIGURE.

Each of the K is as likely as another beforehand, so the word at a place has the
probability of equation 3:

    p(w | place) = (1 / K) sum over d and z of phi[z, w] theta[d, z].

A patch's draw picks one term of that sum, with theta and phi at their means given
all the other patches:

    theta[d, z] = (n_dz + alpha[z]) / (n_d + sum of alpha)
    phi[z, w]   = (n_wz + b[w, z]) / (n_z + sum of b[:, z])
"""

import numpy as np
from numba import njit
from scipy.special import gammaln

from lmvlib._support.checks import check_positive
from lmvlib.models.chain.running import Chain
from lmvlib.models.labels import UNLABELLED

GROUND, FIGURE = 0, 1


class DocumentSampler(Chain):
    """A collapsed Gibbs chain over the patches' documents and topics.

    Parameters
    ----------
    w, documents
        (N,) words below W, and the (N, K) documents that hold each patch.
    prior
        (2, W) positive Dirichlet parameters b of the two topics' words.
    alpha
        The Dirichlet prior on each document's theta: a number, or one for each topic.
    adapt
        False holds phi at the prior's mean.
    labels
        (N,) GROUND or FIGURE where a topic is known, and else UNLABELLED.

    Attributes
    ----------
    d, z : (N,) each patch's document and topic
    n_dz, n_wz : (n_documents, 2) and (W, 2) counts
    figure : (N,) the probability of FIGURE in each patch's last draw
    """

    def __init__(
        self,
        w: np.ndarray,
        documents: np.ndarray,
        prior: np.ndarray,
        alpha: float | np.ndarray,
        rng: np.random.Generator,
        *,
        adapt: bool = True,
        labels: np.ndarray | None = None,
    ) -> None:
        self.alpha = np.full(2, alpha, float)
        check_positive("alpha", self.alpha.min())
        w, documents, prior = map(np.asarray, (w, documents, prior))
        labels = np.full(len(w), UNLABELLED) if labels is None else np.asarray(labels)
        if (
            prior.ndim != 2
            or len(prior) != 2
            or not np.all(prior * (prior < 1e100) > 0)
        ):
            raise ValueError("prior must be a (2, W) array of positive numbers")
        if documents.ndim != 2 or documents.size == 0 or documents.min() < 0:
            raise ValueError("documents must be an (N, K) array of numbers from 0 up")
        if not w.shape == labels.shape == documents.shape[:1]:
            raise ValueError("w, labels and documents must have a row for each patch")
        if np.any((w < 0) | (w >= prior.shape[1]) | (np.abs(labels) > 1)):
            raise ValueError("w must lie below W, and labels between -1 and 1")
        self.w, self.labels = w.astype(np.int32), labels.astype(np.int8)
        self.documents = np.ascontiguousarray(documents, np.int32)
        self.b = np.ascontiguousarray(prior.T, float)
        self.adapt, self.rng = bool(adapt), rng

        # The start: any document, and a topic from the word alone.
        N, K = documents.shape
        phi = self.b / self.b.sum(axis=0)
        alone = (phi[:, FIGURE] / phi.sum(axis=1))[self.w]
        self.figure = np.where(labels == UNLABELLED, alone, labels)
        self.z = (rng.random(N) < self.figure).astype(np.int8)
        self.d = self.documents[np.arange(N), rng.integers(K, size=N)]
        self.n_dz = count_topics(self.d, self.z, documents.max() + 1)
        self.n_wz = count_topics(self.w, self.z, len(self.b))

    def sweep(self) -> None:
        """Draw every patch's document and topic together, one patch at a time."""
        patches = self.w, self.documents, self.labels, self.d, self.z, self.figure
        priors = self.b, self.alpha, float(self.adapt)
        _sweep(*patches, self.n_dz, self.n_wz, *priors, self.rng.random(len(self.w)))

    def log_probability(self) -> float:
        """log p(w, z, d), with theta integrated out, and phi too if it adapts."""
        N, K = self.documents.shape
        if self.adapt:
            words = _log_polya(self.n_wz.T, self.b.T)
        else:
            words = float(np.sum(self.n_wz * np.log(self.b / self.b.sum(axis=0))))
        return words + _log_polya(self.n_dz, self.alpha) - N * float(np.log(K))

    def run(self, n_sweeps: int) -> np.ndarray:
        """(N,) p(z[i] = FIGURE): the mean of `figure` over the sweeps' second half."""
        total = np.zeros(len(self.w))
        for sweep in self.sweeps(n_sweeps):
            if sweep >= n_sweeps // 2:
                total += self.figure
        return total / (n_sweeps - n_sweeps // 2)


def _log_polya(counts: np.ndarray, prior: np.ndarray) -> float:
    """Log probability of sequences with these rows of counts, under Dir(prior)."""
    mass = prior.sum(axis=-1)
    rows = gammaln(mass) - gammaln(counts.sum(axis=1) + mass)
    return float(rows.sum() + (gammaln(counts + prior) - gammaln(prior)).sum())


def count_topics(rows: np.ndarray, z: np.ndarray, n_rows: int) -> np.ndarray:
    """(n_rows, 2) counts of the (N,) topics `z`, by each patch's word or document."""
    return np.bincount(2 * rows + z, minlength=2 * n_rows).reshape(-1, 2)


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    w: np.ndarray,
    documents: np.ndarray,
    labels: np.ndarray,
    d: np.ndarray,
    z: np.ndarray,
    figure: np.ndarray,
    n_dz: np.ndarray,
    n_wz: np.ndarray,
    b: np.ndarray,
    alpha: np.ndarray,
    adapt: float,
    u: np.ndarray,
) -> None:
    """Draw each patch's d and z in proportion to their term in equation 3."""
    K = documents.shape[1]
    n_z, b_z, mass = n_wz.sum(axis=0), b.sum(axis=0), alpha.sum()
    # theta[d] is kept current, so a patch costs 2 divisions for it instead of K.
    theta = (n_dz + alpha) / (n_dz.sum(axis=1) + mass).reshape(-1, 1)

    def move(i: int, step: int) -> None:
        """Add patch i to the counts, or remove it."""
        n_dz[d[i], z[i]] += step
        n_wz[w[i], z[i]] += step
        n_z[z[i]] += step
        scale = 1 / (n_dz[d[i], 0] + n_dz[d[i], 1] + mass)
        for t in range(2):
            theta[d[i], t] = (n_dz[d[i], t] + alpha[t]) * scale

    def phi(i: int, t: int) -> float:
        return (adapt * n_wz[w[i], t] + b[w[i], t]) / (adapt * n_z[t] + b_z[t])

    for i in range(len(w)):
        move(i, -1)
        # First the topic, with the document summed out...
        ground = object_ = 0.0
        for k in range(K):
            ground += theta[documents[i, k], GROUND]
            object_ += theta[documents[i, k], FIGURE]
        if labels[i] == UNLABELLED:
            weight = object_ * phi(i, FIGURE)
            # The denominator is K times equation 3.
            figure[i] = weight / (weight + ground * phi(i, GROUND))
        # ...then the document given the topic, from what is left of the same u.
        if u[i] < figure[i]:
            z[i], target = FIGURE, object_ * u[i] / figure[i]
        else:
            z[i], target = GROUND, ground * (u[i] - figure[i]) / (1 - figure[i])
        chosen, running = 0, 0.0
        for k in range(K - 1):
            running += theta[documents[i, k], z[i]]
            chosen += running <= target
        d[i] = documents[i, chosen]
        move(i, 1)
