"""Solutions of the lab on the Normal-Wishart update and the word step."""

import numba
import numpy as np

from . import samplers_with_faults, with_faults


def from_the_scatter(x, mu0, kappa, nu, psi):
    n = len(x)
    if n == 0:
        return mu0, kappa, nu, psi
    mean = x.mean(axis=0)
    scatter = (x - mean).T @ (x - mean)
    shift = kappa * n / (kappa + n) * np.outer(mean - mu0, mean - mu0)
    mu = (kappa * mu0 + n * mean) / (kappa + n)
    return mu, kappa + n, nu + n, psi + scatter + shift


def from_raw_moments(x, mu0, kappa, nu, psi):
    n = len(x)
    mu = (kappa * mu0 + x.sum(axis=0)) / (kappa + n)
    means = kappa * np.outer(mu0, mu0) - (kappa + n) * np.outer(mu, mu)
    return [mu, kappa + n, nu + n, psi + x.T @ x + means]


def one_at_a_time(x, mu0, kappa, nu, psi):
    for row in x:
        psi = psi + kappa / (kappa + 1) * np.outer(row - mu0, row - mu0)
        mu0 = mu0 + (row - mu0) / (kappa + 1)
        kappa, nu = kappa + 1, nu + 1
    return mu0, kappa, nu, psi


def faulty_update(x, mu0, kappa, nu, psi, fault):
    n = len(x)
    if n == 0 and fault != "no case for an empty word":
        return mu0, kappa, nu, psi
    if n == 1 and fault == "a single descriptor ignored":
        return mu0, kappa, nu, psi
    with np.errstate(invalid="ignore"):
        mean = x.sum(axis=0) / n
    mu = (kappa * mu0 + n * mean) / (kappa + n)
    centred = x - (mu if fault == "scatter about the new mean" else mean)
    scatter = centred.T @ centred
    if fault == "scatter divided by n":
        scatter /= n
    if fault == "scatter as n times np.cov" and n > 1:
        scatter *= n / (n - 1)
    if fault == "only the scatter's diagonal":
        scatter = np.diag(np.diag(scatter))
    gap = mean - (mu if fault == "new mean in the last term" else mu0)
    outer = gap @ gap if fault == "inner product for outer" else np.outer(gap, gap)
    k = kappa + n if fault == "new kappa in the last term" else kappa
    added = scatter + (fault != "no last term") * k * n / (k + n) * outer
    if fault == "ridge of 1e-4":
        added += 1e-4 * np.eye(len(psi))
    if fault == "psi changed in place":
        psi += added
        return mu, kappa + n, nu + n, psi
    if fault == "nu rounded down":
        nu = int(nu)
    if fault == "kappa and nu returned swapped":
        kappa, nu = nu, kappa
    return mu, kappa + n, nu + n, psi + added


def in_order(w, z, log_density, n_wt, beta, rng):
    """Visit the patches in order, and invert the cumulative weights."""
    for i in range(len(w)):
        n_wt[w[i], z[i]] -= 1
        p = np.exp(log_density[i] - log_density[i].max()) * (n_wt[:, z[i]] + beta)
        w[i] = np.searchsorted(np.cumsum(p), rng.random() * p.sum())
        n_wt[w[i], z[i]] += 1


def by_topic_in_logs(w, z, log_density, n_wt, beta, rng):
    """Visit one topic's patches after another's, and draw by the Gumbel-max trick."""
    W, T = n_wt.shape
    for t in range(T):
        for i in np.flatnonzero(z == t):
            n_wt[w[i], t] -= 1
            best = -np.inf
            for word in range(W):
                score = log_density[i, word] + np.log(n_wt[word, t] + beta)
                score -= np.log(-np.log(rng.random()))
                if score > best:
                    best, w[i] = score, word
            n_wt[w[i], t] += 1


def random_patches(w, z, log_density, n_wt, beta, rng):
    """Visit N patches picked at random, and draw by rejection."""
    for _ in range(len(w)):
        i = int(rng.random() * len(w))
        n_wt[w[i], z[i]] -= 1
        log_p = log_density[i] + np.log(n_wt[:, z[i]] + beta)
        w[i] = int(rng.random() * len(n_wt))
        while rng.random() > np.exp(log_p[w[i]] - log_p.max()):
            w[i] = int(rng.random() * len(n_wt))
        n_wt[w[i], z[i]] += 1


@numba.njit
def faulty_step(w, z, log_density, n_wt, beta, u, fault):
    W = len(n_wt)
    if fault == "beta a tenth too large":
        beta = 1.1 * beta
    if fault == "W beta in place of beta":
        beta = W * beta
    first_n_wt, p = n_wt.copy(), np.empty(W)
    for i in range(int(fault == "first patch skipped"), len(w)):
        old, largest = w[i], log_density[i].max()
        n_wt[old, z[i]] -= 1
        if fault == "largest entry not subtracted":
            largest = 0.0
        if fault == "largest entry of the whole table subtracted":
            largest = log_density.max()
        for word in range(W):
            count, fit = n_wt[word, z[i]], log_density[i, word] - largest
            if fault == "patch left in its counts":
                count += word == old
            if fault == "counts from the start of the step":
                count = first_n_wt[word, z[i]] - (word == old)
            if fault == "counts of all topics":
                count = n_wt[word].sum()
            if fault == "counts ignored":
                count = 0
            if fault == "log density a tenth too flat":
                fit *= 0.9
            p[word] = np.exp(fit) * (count + beta)
            if fault == "divided by the word's total":
                p[word] /= n_wt[word].sum() + W * beta
            if fault == "0.01 added to each weight":
                p[word] += 0.01
        draw = u[0] if fault == "one random number for all patches" else u[i]
        if fault == "draw favours the last word":
            draw **= 0.9
        w[i], cumulative = 0, p[0]
        while cumulative < draw * p.sum():
            w[i] += 1
            cumulative += p[w[i]]
        if fault == "most probable word":
            w[i] = p.argmax()
        n_wt[w[i], z[i]] += 1


UPDATE_FAULTS = [
    "no case for an empty word",
    "a single descriptor ignored",
    "scatter divided by n",
    "scatter as n times np.cov",
    "scatter about the new mean",
    "only the scatter's diagonal",
    "no last term",
    "new mean in the last term",
    "new kappa in the last term",
    "inner product for outer",
    "psi changed in place",
    "kappa and nu returned swapped",
    "nu rounded down",
    "ridge of 1e-4",
]
STEP_FAULTS = [
    "patch left in its counts",
    "largest entry not subtracted",
    "largest entry of the whole table subtracted",
    "counts ignored",
    "counts of all topics",
    "divided by the word's total",
    "W beta in place of beta",
    "most probable word",
    "first patch skipped",
    "one random number for all patches",
    "counts from the start of the step",
    "beta a tenth too large",
    "log density a tenth too flat",
    "0.01 added to each weight",
    "draw favours the last word",
]
RIGHT = {
    "check_normal_wishart": [from_the_scatter, from_raw_moments, one_at_a_time],
    "check_word_step": [in_order, by_topic_in_logs, random_patches],
}
WRONG = {
    "check_normal_wishart": with_faults(faulty_update, UPDATE_FAULTS),
    "check_word_step": samplers_with_faults(faulty_step, STEP_FAULTS),
}
