"""Solutions of the lab on collapsed Gibbs sampling for LDA."""

import numba
import numpy as np

from . import samplers_with_faults


def in_order(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Visit the patches in order, and invert the cumulative weights."""
    W = len(n_wt)
    for i in range(len(z)):
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        p = (n_wt[w[i]] + beta) / (n_wt.sum(axis=0) + W * beta) * (n_mt[m[i]] + alpha)
        z[i] = np.searchsorted(np.cumsum(p), rng.random() * p.sum())
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1


def backwards_in_logs(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Visit the patches from last to first, and draw by the Gumbel-max trick."""
    W, T = n_wt.shape
    for i in range(len(z) - 1, -1, -1):
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        best = -np.inf
        for t in range(T):
            score = np.log(n_wt[w[i], t] + beta) + np.log(n_mt[m[i], t] + alpha)
            score -= np.log(n_wt[:, t].sum() + W * beta)
            score -= np.log(-np.log(rng.random()))
            if score > best:
                best, z[i] = score, t
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1


def random_patches(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Visit N patches picked at random, keep running totals, and draw by rejection."""
    W, T = n_wt.shape
    n_t = n_wt.sum(axis=0)
    for _ in range(len(z)):
        i = int(rng.random() * len(z))
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        n_t[z[i]] -= 1
        p = (n_wt[w[i]] + beta) / (n_t + W * beta) * (n_mt[m[i]] + alpha)
        z[i] = int(rng.random() * T)
        while rng.random() * p.max() > p[z[i]]:
            z[i] = int(rng.random() * T)
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1
        n_t[z[i]] += 1


@numba.njit
def faulty(z, w, m, n_wt, n_mt, alpha, beta, u, fault):
    W, T = n_wt.shape
    if fault == "priors swapped":
        alpha, beta = beta, alpha
    if fault == "alpha a tenth too large":
        alpha = 1.1 * alpha
    if fault == "beta a tenth too small":
        beta = 0.9 * beta
    if fault == "T beta in the denominator":
        W = T
    if fault == "W taken from the largest word":
        W = w.max() + 1
    first_n_wt, p = n_wt.copy(), np.empty(T)
    for i in range(len(z) - (fault == "last patch skipped")):
        old = z[i]
        n_wt[w[i], old] -= 1
        n_mt[m[i], old] -= 1
        for t in range(T):
            word, image, total = n_wt[w[i], t], n_mt[m[i], t], n_wt[:, t].sum()
            own = int(t == old)
            if fault == "patch left in its counts":
                word, image, total = word + own, image + own, total + own
            if fault == "patch left in the total":
                total += own
            if fault == "totals from the start of the sweep":
                total = first_n_wt[:, t].sum() - own
            p[t] = (word + beta) * (image + alpha)
            if fault != "no denominator":
                p[t] /= total + W * beta
            if fault == "weights to the power 0.9":
                p[t] **= 0.9
        draw = u[0] if fault == "one random number for all patches" else u[i]
        if fault == "draw favours the first topic":
            draw = 0.95 * draw
        z[i], cumulative = 0, p[0]
        while cumulative < draw * p.sum():
            z[i] += 1
            cumulative += p[z[i]]
        if fault == "most probable topic":
            z[i] = p.argmax()
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], old if fault == "image counts not updated" else z[i]] += 1


FAULTS = [
    "patch left in its counts",
    "patch left in the total",
    "no denominator",
    "T beta in the denominator",
    "W taken from the largest word",
    "priors swapped",
    "most probable topic",
    "last patch skipped",
    "image counts not updated",
    "one random number for all patches",
    "totals from the start of the sweep",
    "alpha a tenth too large",
    "beta a tenth too small",
    "weights to the power 0.9",
    "draw favours the first topic",
]
RIGHT = {"check_gibbs": [in_order, backwards_in_logs, random_patches]}
WRONG = {"check_gibbs": samplers_with_faults(faulty, FAULTS)}
