"""Solutions of the lab on the variational E-step and its ELBO."""

import numpy as np
from scipy.special import digamma, gammaln, softmax, xlogy
from scipy.stats import dirichlet, entropy

from . import with_faults


def in_logs(h, theta, beta):
    gamma = theta + h.sum() / len(theta)
    while True:
        ell = digamma(gamma) - digamma(gamma.sum())
        old, gamma = gamma, theta + h @ softmax(np.log(beta.T) + ell, axis=1)
        if np.abs(gamma - old).max() <= 1e-8:
            return gamma


def without_phi(h, theta, beta):
    """Two matrix products, with no table phi, from an uneven start."""
    gamma = theta + h @ (beta / beta.sum(axis=0)).T
    while True:
        weight = np.exp(digamma(gamma))
        old, gamma = gamma, theta + weight * (beta @ (h / (weight @ beta)))
        if np.abs(gamma - old).max() <= 1e-8:
            return gamma


def word_by_word(h, theta, beta):
    """Update gamma after each codeword's row of phi."""
    phi = np.full(beta.T.shape, 1 / len(theta))
    gamma = theta + h @ phi
    while True:
        old = gamma
        for t in np.flatnonzero(h):
            row = beta[:, t] * np.exp(digamma(gamma))
            phi[t] = row / row.sum()
            gamma = theta + h @ phi
        if np.abs(gamma - old).max() <= 1e-8:
            return gamma


def faulty_e_step(h, theta, beta, fault):
    if fault == "each codeword counted once":
        h = np.minimum(h, 1)
    if fault == "prior made symmetric":
        theta = np.full(len(theta), theta.mean())
    if fault == "prior a hundredth too large":
        theta = 1.01 * theta
    if fault == "beta smoothed by 1e-4":
        beta = beta + 1e-4
    gamma = theta + h.sum() / len(theta)
    for _ in range(20 if fault == "only 20 iterations" else 10_000):
        weight = np.exp(digamma(gamma) - digamma(gamma.sum()))
        if fault == "gamma in place of exp digamma":
            weight = gamma
        if fault == "exp digamma approximated by gamma - 1/2":
            weight = np.maximum(gamma - 0.5, 1e-3)
        phi = beta.T * weight
        if fault != "phi not normalised":
            axis = 0 if fault == "phi normalised over the codewords" else 1
            phi /= phi.sum(axis=axis, keepdims=True)
        old, gamma = gamma, theta + h @ phi
        if fault == "no prior":
            gamma = h @ phi + 1e-10
        change = np.abs(gamma - old)
        if fault == "change of the sum tested":
            change = np.abs(gamma.sum() - old.sum())
        if change.max() <= (1e-2 if fault == "stops at a change of 0.01" else 1e-8):
            break
    return gamma / gamma.sum() if fault == "gamma normalised" else gamma


def log_b(a):
    return gammaln(a).sum() - gammaln(a.sum())


def terms_collected(h, theta, beta, gamma, phi):
    ell = digamma(gamma) - digamma(gamma.sum())
    patches = h @ (phi * (ell + np.log(beta.T / phi))).sum(axis=1)
    return (theta - gamma) @ ell + log_b(gamma) - log_b(theta) + patches


def with_entropies(h, theta, beta, gamma, phi):
    """The expected log joint, plus SciPy's entropies of q."""
    ell = digamma(gamma) - digamma(gamma.sum())
    joint = (theta - 1 + h @ phi) @ ell - log_b(theta)
    joint += np.einsum("t,tk,kt", h, phi, np.log(beta))
    return joint + dirichlet.entropy(gamma) + h @ entropy(phi, axis=1)


def in_loops(h, theta, beta, gamma, phi):
    total = log_b(gamma) - log_b(theta)
    for k in range(len(theta)):
        ell = digamma(gamma[k]) - digamma(sum(gamma))
        total += (theta[k] - 1) * ell - (gamma[k] - 1) * ell
        for t, count in enumerate(h):
            total += count * phi[t, k] * (ell + np.log(beta[k, t]))
            total -= count * xlogy(phi[t, k], phi[t, k])
    return float(total)


def faulty_elbo(h, theta, beta, gamma, phi, fault):
    ell = digamma(gamma) - digamma(gamma.sum())
    if fault == "ell without its second term":
        ell = digamma(gamma)
    if fault == "log of the mean in place of ell":
        ell = np.log(gamma / gamma.sum())
    if fault == "phi computed again from gamma":
        phi = softmax(np.log(beta.T) + ell, axis=1)
    if fault == "beta smoothed by 1e-4":
        beta = beta + 1e-4
    n = h[:, None] * phi
    p_pi = (theta - 1) @ ell - log_b(theta)
    q_pi = (gamma - 1) @ ell - log_b(gamma)
    p_z, p_x, q_z = (n @ ell).sum(), xlogy(n, beta.T).sum(), xlogy(n, phi).sum()
    if fault == "no normaliser of the prior":
        p_pi += log_b(theta)
    if fault == "prior without its minus one":
        p_pi += ell.sum()
    if fault == "entropy with the wrong sign":
        q_z = -q_z
    if fault == "entropy not weighted by the counts":
        q_z = xlogy(phi, phi).sum()
    if fault == "entropy in bits":
        q_z /= np.log(2)
    if fault == "terms cancelled as at a fixed point":
        return log_b(gamma) - log_b(theta) + p_x - q_z
    if fault == "multinomial coefficient added":
        p_x += gammaln(h.sum() + 1) - gammaln(h + 1).sum()
    return p_pi + p_z + p_x - q_pi - q_z


E_STEP_FAULTS = [
    "gamma in place of exp digamma",
    "phi not normalised",
    "phi normalised over the codewords",
    "each codeword counted once",
    "no prior",
    "prior made symmetric",
    "gamma normalised",
    "change of the sum tested",
    "only 20 iterations",
    "stops at a change of 0.01",
    "exp digamma approximated by gamma - 1/2",
    "prior a hundredth too large",
    "beta smoothed by 1e-4",
]
ELBO_FAULTS = [
    "ell without its second term",
    "log of the mean in place of ell",
    "no normaliser of the prior",
    "prior without its minus one",
    "entropy with the wrong sign",
    "entropy not weighted by the counts",
    "entropy in bits",
    "terms cancelled as at a fixed point",
    "phi computed again from gamma",
    "multinomial coefficient added",
    "beta smoothed by 1e-4",
]
RIGHT = {
    "check_e_step": [in_logs, without_phi, word_by_word],
    "check_elbo": [terms_collected, with_entropies, in_loops],
}
WRONG = {
    "check_e_step": with_faults(faulty_e_step, E_STEP_FAULTS),
    "check_elbo": with_faults(faulty_elbo, ELBO_FAULTS),
}
