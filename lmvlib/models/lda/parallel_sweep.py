"""The topic step of plain LDA on several cores, with the posterior unchanged.

Deal the words into G groups, and draw psi[g, t], the share of phi_t that group g
holds. The rest of phi stays integrated out. Given psi, a patch's conditional reads
only the counts of its own image and its own group. So blocks of patches that share
neither are independent, and can be drawn at once.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from math import isqrt

import numpy as np
from numba import njit
from scipy.special import softmax

from lmvlib._support.threads import thread_count
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.topic_step import f32, topic_step


def n_groups(state: Assignments) -> int:
    """The most groups, up to 8, that leave each block enough to fill the lanes."""
    most = state.W // 80, len(state.n_mt) // 200, isqrt(len(state.w) // 50_000), 8
    return 1 if state.fixed else max(min(most), 1)


class BlockedSweep:
    """Sweeps in G x G blocks, which update the counts of `state` but not its `z`.

    The patches are held word after word, as (N,) images `m`, `z` and `labels`. The
    kernel is symmetric in words and images, so here each lane takes a word: lanes
    meet less often among hundreds of images than among a group's words.
    """

    def __init__(self, state: Assignments, G: int) -> None:
        self.state, self.G = state, G
        # Word w's patches in range h of the images start at cuts[G * w + h].
        order, self.cuts = _word_order(state, G)
        images = np.arange(len(state.n_mt), dtype=np.int32)
        self.m = images.repeat(np.diff(state.starts))[order]
        self.z, self.labels = state.z[order], state.labels[order]
        del order
        commonest = np.argsort(-state.n_wt.sum(axis=1), kind="stable")
        turn = np.resize(np.r_[:G, G - 1 : -1 : -1], state.W)  # to and fro, for balance
        self.groups = [commonest[turn == g] for g in range(G)]
        # Room for the uniform numbers of each group's largest block.
        sizes = np.diff(self.cuts).reshape(state.W, G)
        self.u = [np.empty(sizes[words].sum(axis=0).max()) for words in self.groups]
        self.n_threads = min(thread_count(), G)

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        """A block takes milliseconds, too few to start threads for each."""
        return ThreadPoolExecutor(max(self.n_threads - 1, 1))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "pool"}

    def __call__(self, rng: np.random.Generator) -> None:
        """Redraw every z[i] once."""
        # A copy for each group: threads that share cache lines are slow.
        n_wt = [self.state.n_wt[words] for words in self.groups]
        for shift in range(self.G):
            a = np.array([_column_sums(own, float(self.state.beta)) for own in n_wt])
            psi = _dirichlet_columns(a, rng).astype(f32)
            seeds = rng.integers(2**63, size=self.G)
            work = partial(self._share, shift, n_wt, psi, seeds)
            others = self.pool.map(work, range(1, self.n_threads))
            work(0)
            list(others)
        for words, own in zip(self.groups, n_wt):
            self.state.n_wt[words] = own

    def _share(
        self,
        shift: int,
        n_wt: list[np.ndarray],
        psi: np.ndarray,
        seeds: np.ndarray,
        k: int,
    ) -> None:
        for g in range(k, self.G, self.n_threads):
            self._block(g, (g + shift) % self.G, n_wt[g], psi[g], seeds[g])

    def _block(
        self, g: int, h: int, n_wt: np.ndarray, psi: np.ndarray, seed: int
    ) -> None:
        """Redraw the patches with a word of group g, in range h of the images."""
        state, words = self.state, self.groups[g]
        ends = self.cuts[self.G * words[:, None] + [h, h + 1]]
        spans = np.column_stack([np.arange(len(words)), ends])
        patches = self.m, self.z, self.labels, spans, state.allowed
        counts = state.n_mt, n_wt, f32(state.alpha), f32(state.beta)
        totals = n_wt.sum(axis=0, dtype=np.int32), f32(len(words) * state.beta)
        rng = np.random.Generator(np.random.SFC64(seed))  # NumPy's fastest
        u = rng.random(out=self.u[g][: np.diff(ends).sum()])
        topic_step(*patches, *counts, *totals, psi, u)


def _word_order(state: Assignments, G: int) -> tuple[np.ndarray, np.ndarray]:
    """The (N,) order of the patches by word and range of images, and its cuts."""
    N = len(state.w)
    # Runs of one word in one image stay whole. Shuffled, they form no queues.
    begins = np.r_[True, state.w[1:] != state.w[:-1], True]
    begins[state.starts] = True
    edges = np.flatnonzero(begins).astype(np.int32)
    runs_in_image = np.diff(edges.searchsorted(state.starts))
    block = (G * state.starts[:-1] // N).repeat(runs_in_image)
    block += G * state.w[edges[:-1]].astype(int)
    runs = np.argsort(block + np.random.default_rng(0).random(len(block)) / 2)
    lengths = np.diff(edges)[runs]
    before = np.r_[0, lengths.cumsum()].astype(np.int32)
    cuts = before[block[runs].searchsorted(np.arange(G * state.W + 1))]
    order = (edges[runs] - before[:-1]).repeat(lengths)
    order += np.arange(N, dtype=np.int32)
    return order, cuts


@njit(cache=True, nogil=True)
def _column_sums(n_wt: np.ndarray, beta: float) -> np.ndarray:
    """(n_wt + beta).sum(axis=0), without a table of floats the size of `n_wt`."""
    sums = np.zeros(n_wt.shape[1])
    for w in range(len(n_wt)):
        for t in range(len(sums)):
            sums[t] += n_wt[w, t] + beta
    return sums


def _dirichlet_columns(a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Dirichlet draw for each column, in logarithms since small gammas underflow."""
    with np.errstate(divide="ignore"):  # an empty group gets no share
        shrink = rng.standard_exponential(a.shape) / a
    return softmax(np.log(rng.standard_gamma(a + 1)) - shrink, axis=0)
