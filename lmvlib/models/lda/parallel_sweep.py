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
        M, N, self.state, self.G = len(state.n_mt), len(state.w), state, G
        m = np.arange(M, dtype=np.int32).repeat(np.diff(state.starts))
        # Runs of one word in one image stay whole. Shuffled, they form no queues.
        changes = (state.w[1:] != state.w[:-1]) | (m[1:] != m[:-1])
        starts = np.flatnonzero(np.r_[True, changes])
        block = G * state.w[starts].astype(int) + G * state.starts[m[starts]] // N
        runs = np.argsort(block + np.random.default_rng(0).random(len(starts)) / 2)
        lengths = np.diff(starts, append=N)[runs]
        before = np.r_[0, lengths.cumsum()]
        self.order = (starts[runs] - before[:-1]).repeat(lengths)
        self.order += np.arange(N, dtype=np.int32)
        self.m, self.z, self.labels = (
            a[self.order] for a in (m, state.z, state.labels)
        )
        # Word w's patches in range h of the images start at cuts[G * w + h].
        self.cuts = before[block[runs].searchsorted(np.arange(G * state.W + 1))]
        commonest = np.argsort(-state.n_wt.sum(axis=1), kind="stable")
        turn = np.resize(np.r_[:G, G - 1 : -1 : -1], state.W)  # to and fro, for balance
        self.groups = [commonest[turn == g] for g in range(G)]
        self.u = [np.empty(state.n_wt[words].sum()) for words in self.groups]
        self.n_threads = min(thread_count(), G)

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        """A block takes milliseconds, too few to start threads for each."""
        return ThreadPoolExecutor(max(self.n_threads - 1, 1))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "pool"}

    def __call__(self, rng: np.random.Generator) -> None:
        """Redraw every z[i] once."""
        for shift in range(self.G):
            a = [(self.state.n_wt[g] + self.state.beta).sum(0) for g in self.groups]
            psi = _dirichlet_columns(np.array(a), rng).astype(f32)
            seeds = rng.integers(2**63, size=self.G)
            work = partial(self._share, shift, psi, seeds)
            others = self.pool.map(work, range(1, self.n_threads))
            work(0)
            list(others)

    def _share(self, shift: int, psi: np.ndarray, seeds: np.ndarray, k: int) -> None:
        for g in range(k, self.G, self.n_threads):
            self._block(g, (g + shift) % self.G, psi[g], seeds[g])

    def _block(self, g: int, h: int, psi: np.ndarray, seed: int) -> None:
        """Redraw the patches with a word of group g, in range h of the images."""
        state, words = self.state, self.groups[g]
        ends = self.cuts[self.G * words[:, None] + [h, h + 1]]
        spans = np.column_stack([np.arange(len(words)), ends])
        n_wt = state.n_wt[words]  # a copy: threads that share cache lines are slow
        patches = self.m, self.z, self.labels, spans, state.allowed
        counts = state.n_mt, n_wt, f32(state.alpha), f32(state.beta)
        totals = n_wt.sum(axis=0, dtype=np.int32), f32(len(words) * state.beta)
        rng = np.random.Generator(np.random.SFC64(seed))  # NumPy's fastest
        u = rng.random(out=self.u[g][: np.diff(ends).sum()])
        topic_step(*patches, *counts, *totals, psi, u)
        state.n_wt[words] = n_wt


def _dirichlet_columns(a: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Dirichlet draw for each column, in logarithms since small gammas underflow."""
    with np.errstate(divide="ignore"):  # an empty group gets no share
        shrink = rng.standard_exponential(a.shape) / a
    return softmax(np.log(rng.standard_gamma(a + 1)) - shrink, axis=0)
