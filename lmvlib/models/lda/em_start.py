"""Our start for LDA's topics: a fit by EM, from which each patch's topic is drawn.

The model for EM is pLSA, which is LDA with theta and phi as plain parameters. Image m
has word w with probability sum over t of theta[m, t] phi[t, w], and given those

    p(z = t | m, w)  is proportional to  theta[m, t] phi[t, w].

Each row of theta and of phi is then set to its expected counts, normalised. A pass
reads each distinct word of an image once, and so costs less than a sweep.

Like the sampler, EM may spend two topics on one and leave another out. So it begins
with twice the topics, which is enough to find them all, and merges those most alike.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, linkage

from lmvlib._support.simd import LANES, load, padded, splat, store, total
from lmvlib._support.threads import blocks, one_blas_thread, thread_map
from lmvlib.models.chain.assignments import Assignments

f32 = np.float32
# Iterations before the merging, and after it. Topics that have settled merge badly.
N_BEFORE, N_AFTER = 15, 45
MOST_DOUBLED = 500  # merging compares all pairs, so more topics get no spare ones
PSEUDO_COUNT = f32(0.01)  # EM could never raise a probability of 0
PIECE = 50_000  # non-zero counts handed to a thread at a time


def start_from_em(
    state: Assignments,
    counts: sparse.csr_array,
    labels: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Redraw the topics of `state`, whose patches are the (M, W) `counts` in order.

    `labels` is (M,), each image's class number or UNLABELLED.
    """
    allowed = state.allowed[labels]
    em = PLSA(counts)
    copies = 2 if state.T <= MOST_DOUBLED else 1
    # Each topic begins as the overall word counts, times noise to tell it apart.
    n_wt = rng.standard_gamma(10, (state.W, copies * state.T), dtype=f32)
    n_wt *= counts.sum(axis=0)[:, None] + 1
    n_mt = np.tile(allowed, copies)
    n_mt, n_wt = em.run(n_mt, n_wt, np.tile(allowed, copies), N_BEFORE)
    if copies == 2:
        n_mt, n_wt = merge(n_mt, n_wt, n_classes=len(state.allowed) - 1)
    n_mt, n_wt = em.run(n_mt, n_wt, allowed, N_AFTER)
    _draw_topics(
        counts.indptr,
        counts.indices,
        counts.data,
        (n_mt + PSEUDO_COUNT) * allowed,
        _normalise(n_wt + PSEUDO_COUNT, axis=0),
        rng.random(len(state.z)),
        state.z,
        state.n_mt,
        state.n_wt,
    )


class PLSA:
    """EM on (M, W) counts. Here phi is held as (W, T), a row for each word."""

    def __init__(self, counts: sparse.csr_array) -> None:
        self.by_image = counts.astype(f32)
        self.by_word = self.by_image.T.tocsr()

    def run(
        self, n_mt: np.ndarray, n_wt: np.ndarray, allowed: np.ndarray, n_iter: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improve the expected counts of the topics: (M, T) `n_mt` and (W, T) `n_wt`.

        `allowed` is (M, T), with 0 for the topics that an image's label forbids.
        """
        # The kernel takes 16 topics at a time, so add some that no image is allowed.
        T = allowed.shape[1]
        spare = (0, 0), (0, padded(T) - T)
        allowed = np.pad(allowed, spare)
        theta = _normalise(np.pad(n_mt, spare) + PSEUDO_COUNT, axis=1)
        phi = _normalise(np.pad(n_wt, spare) + PSEUDO_COUNT, axis=0)
        for _ in range(n_iter):
            n_mt = expected_counts(self.by_image, theta * allowed, phi)
            theta = _overshoot(theta, n_mt, axis=1)
            n_wt = expected_counts(self.by_word, phi, theta * allowed)
            phi = _overshoot(phi, n_wt, axis=0)
        return n_mt[:, :T], n_wt[:, :T]


def expected_counts(
    counts: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """(R, T) how many of each row's patches are expected to have each topic.

    Entry (r, c) of `counts` is shared in proportion to rows[r] * columns[c]. Rows are
    independent, so the result is the same for any number of threads. T is a multiple
    of 16.
    """
    if rows.shape[1] % LANES:
        raise ValueError(f"the number of topics must be a multiple of {LANES}")
    result = np.empty_like(rows)

    def fill(part: slice) -> None:
        starts = counts.indptr[part.start : part.stop + 1]
        _share(starts, counts.indices, counts.data, rows[part], columns, result[part])

    n_pieces = counts.nnz // PIECE + 1
    thread_map(fill, blocks(len(rows), len(rows) // n_pieces + 1))
    return result


def merge(
    n_mt: np.ndarray, n_wt: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Halve (M, 2 T) and (W, 2 T) counts, by adding up similar topics of one class."""
    T, C = n_mt.shape[1] // 2, max(n_classes, 1)
    with one_blas_thread():
        distances = _distances(n_mt) + _distances(n_wt)
        # As in Ward's clustering, a small topic costs little to merge.
        sizes = n_wt.sum(axis=0) + 1
        costs = distances / np.add.outer(1 / sizes, 1 / sizes)
        joins = np.zeros((2 * T, T), f32)
        for c in range(C):
            own = np.flatnonzero(np.arange(2 * T) % T % C == c)
            pairs = costs[np.ix_(own, own)][np.triu_indices(len(own), 1)]
            groups = cut_tree(linkage(pairs, "complete"), len(own) // 2).ravel()
            joins[own, own[groups]] = 1
        return n_mt @ joins, n_wt @ joins


def _distances(counts: np.ndarray) -> np.ndarray:
    """The squared Hellinger distances between the columns, as distributions."""
    roots = np.sqrt(_normalise(counts + f32(1e-6), axis=0))
    return np.maximum(1 - roots.T @ roots, 0)


def _overshoot(old: np.ndarray, counts: np.ndarray, axis: int) -> np.ndarray:
    """The M-step, and half as far again in logarithms: EM's own steps are short."""
    new = counts + PSEUDO_COUNT  # normalising it would only scale the result
    new *= np.sqrt(new / old)
    return _normalise(new, axis)


def _normalise(weights: np.ndarray, axis: int) -> np.ndarray:
    return weights / weights.sum(axis=axis, keepdims=True)


@njit(cache=True, nogil=True, error_model="numpy")
def _share(
    starts: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    result: np.ndarray,
) -> None:
    """`expected_counts` on the arrays of a CSR matrix."""
    T = rows.shape[1]
    ratios = np.empty(len(columns), f32)
    for r in range(len(rows)):
        cs, ns = indices[starts[r] : starts[r + 1]], counts[starts[r] : starts[r + 1]]
        # Divide each count by the total weight of its topics.
        for j in range(len(cs)):
            sums = splat(0)
            for t in range(0, T, LANES):
                sums += load(rows, r * T + t) * load(columns, cs[j] * T + t)
            ratios[j] = ns[j] / total(sums)
        # A topic's share of a count is that ratio times its own weight.
        for t in range(0, T, LANES):
            sums = splat(0)
            for j in range(len(cs)):
                sums += splat(ratios[j]) * load(columns, cs[j] * T + t)
            store(result, r * T + t, sums * load(rows, r * T + t))


@njit(cache=True, nogil=True)
def _draw_topics(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    phi: np.ndarray,
    u: np.ndarray,
    z: np.ndarray,
    n_mt: np.ndarray,
    n_wt: np.ndarray,
) -> None:
    """Draw each z[i] from theta[m] * phi[w] by the uniform u[i], and count them."""
    n_mt[:], n_wt[:] = 0, 0
    running = np.empty(theta.shape[1])
    i = 0
    for m in range(len(theta)):
        for j in range(starts[m], starts[m + 1]):
            w, weight = words[j], 0.0
            for t in range(len(running)):
                weight += theta[m, t] * phi[w, t]
                running[t] = weight
            for _ in range(counts[j]):
                z[i] = np.searchsorted(running, u[i] * weight, side="right")
                n_mt[m, z[i]] += 1
                n_wt[w, z[i]] += 1
                i += 1
