"""Fit Dirichlet distributions to expected logarithms: the M-step for theta."""

import numpy as np
from scipy.special import digamma, gammaln, zeta


def log_density(theta: np.ndarray, log_pi: np.ndarray) -> np.ndarray:
    """log Dir(pi | theta) for each row, Fei-Fei and Perona's equation 1."""
    log_normaliser = gammaln(theta.sum(axis=-1)) - gammaln(theta).sum(axis=-1)
    return log_normaliser + ((theta - 1) * log_pi).sum(axis=-1)


def expected_log(gamma: np.ndarray) -> np.ndarray:
    """E[log pi] under Dir(gamma), for each row."""
    return digamma(gamma) - digamma(gamma.sum(axis=-1, keepdims=True))


def fit_dirichlet(
    theta: np.ndarray, log_pi: np.ndarray, keep_precision: bool
) -> np.ndarray:
    """Maximise `log_density(theta, log_pi)` by Newton's method, starting at `theta`.

    Both arrays are (C, K), and each row is a problem of its own. With
    `keep_precision` a row keeps its sum. No row ends lower than it began.
    """
    theta = theta.copy()
    active = np.full(len(theta), theta.shape[1] > 1)  # one theme: pi = 1 for any theta
    for _ in range(100):
        if not active.any():
            break
        old, target = theta[active], log_pi[active]
        step = _newton_step(old, target, keep_precision)
        theta[active] = new = _safeguard(old, step, target)
        # Convergence is quadratic: the error is about the square of the last step.
        active[active] = (np.abs(new - old) / old).max(axis=1) > 1e-4
    return theta


def _newton_step(
    theta: np.ndarray, log_pi: np.ndarray, keep_precision: bool
) -> np.ndarray:
    """The Hessian is a diagonal plus a constant, so a step costs O(K)."""
    gradient = log_pi - expected_log(theta)
    scale = 1 / zeta(2, theta)  # zeta(2, x) is the trigamma function
    denominator = scale.sum(axis=1)
    if not keep_precision:
        denominator -= 1 / zeta(2, theta.sum(axis=1))
    shift = (gradient * scale).sum(axis=1) / denominator
    return (gradient - shift[:, None]) * scale


def _safeguard(theta: np.ndarray, step: np.ndarray, log_pi: np.ndarray) -> np.ndarray:
    """Halve each row's step until theta stays positive and the density holds up."""
    start = log_density(theta, log_pi)
    for _ in range(40):
        trial = theta + step
        with np.errstate(invalid="ignore"):  # at a pole, which is refused anyway
            good = (trial > 0).all(axis=1) & (log_density(trial, log_pi) >= start)
        if good.all():
            break
        step = np.where(good[:, None], step, step / 2)
    return np.where(good[:, None], trial, theta)
