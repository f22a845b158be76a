"""The checks of the variational E-step and of its ELBO."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import digamma

from lmvlib.models.themes.dirichlet import expected_log
from lmvlib.models.themes.e_step import lower_bound
from lmvlib.study.labs.feedback import (
    CheckFailed,
    Function,
    agree,
    as_numbers,
    call_on_copies,
    diagnosis,
    draw_beside,
)
from lmvlib.study.labs.problem import log_normaliser

TOLERANCE = 1e-4  # on gamma, far looser than the lab's rule for stopping


def check_e_step(e_step: Function, seed: int = 0) -> None:
    """Check that `e_step(h, theta, beta)` returns a fixed point of the two updates.

    Where there are several, any will do. Raises AssertionError, with a diagnosis.
    A correct function always passes.
    """
    for image in _images(np.random.default_rng(seed)):
        K = len(image["theta"])
        yours = as_numbers(call_on_copies(e_step, image), "gamma", (K,))
        if np.any(yours <= 0):
            raise CheckFailed("Your gamma is not positive. Does it include theta?")
        exact = _settle(yours, **image)
        if np.abs(yours - exact).max() > TOLERANCE:
            draw_beside(yours, exact, range(K), "theme", "gamma")
            raise CheckFailed(
                f"Your gamma is {yours.round(4)}, but from there the two updates go on "
                f"to {exact.round(4)}. {_explain(yours, **image)} The image has "
                f"h = {image['h']}, and theta is {image['theta']}."
            )
    draw_beside(yours, exact, range(K), "theme", "gamma")
    print("Passed: gamma is a fixed point of the two updates.")


def _images(rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Images with few patches, with none and with many, under small and large theta."""
    for K, T, n_patches, least_theta in (
        (3, 5, 6, 0.6),
        (4, 4, 12, 0.6),
        (2, 3, 1, 0.6),
        (3, 4, 0, 0.6),
        (1, 3, 5, 0.6),
        (3, 6, 4, 0.05),
        (3, 30, 2000, 0.6),
        (5, 12, 40, 0.6),
    ):
        # Each theme has codewords of its own, so that the updates settle quickly.
        beta = rng.dirichlet(np.ones(T), K) + np.eye(K, T)
        beta /= beta.sum(axis=1, keepdims=True)
        theta = (least_theta * rng.uniform(1, 3, K)).round(2)
        h = rng.multinomial(n_patches, rng.dirichlet(np.full(K, 5)) @ beta)
        yield {"h": h, "theta": theta, "beta": beta}


def _theme_counts(h: np.ndarray, beta: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(K,) the sum of phi over the patches, if phi is proportional to beta weights."""
    return weights * (beta @ (h / (weights @ beta)))


def _settle(
    gamma: np.ndarray, h: np.ndarray, theta: np.ndarray, beta: np.ndarray
) -> np.ndarray:
    """The fixed point that the correct updates reach from `gamma`."""
    for _ in range(10_000):
        weights = np.exp(digamma(gamma) - digamma(gamma.max()))
        before, gamma = gamma, theta + _theme_counts(h, beta, weights)
        if np.abs(gamma - before).max() < 1e-10:
            break
    return gamma


@np.errstate(all="ignore")  # a mistaken update may divide by zero
def _explain(
    gamma: np.ndarray, h: np.ndarray, theta: np.ndarray, beta: np.ndarray
) -> str:
    """Name the mistaken update under which `gamma` would be at rest, if one is."""
    weights = np.exp(digamma(gamma) - digamma(gamma.max()))
    counts = _theme_counts(h, beta, weights)
    products = beta * weights[:, None]
    by_theme = products / products.sum(axis=1, keepdims=True)

    def update_with(weights: np.ndarray) -> np.ndarray:
        return theta + _theme_counts(h, beta, weights)

    mistakes = {
        "gamma stands in place of exp(digamma(gamma))": update_with(gamma),
        "gamma - 1/2 stands in place of exp(digamma(gamma))": update_with(gamma - 0.5),
        "digamma(gamma) is not exponentiated": update_with(digamma(gamma)),
        "phi ignores gamma, or is updated only once": update_with(np.ones(len(gamma))),
        "theta is left out of gamma": counts,
        "each codeword counts once": theta + _theme_counts(h > 0, beta, weights),
        "the counts h are ignored": theta + _theme_counts(h >= 0, beta, weights),
        "phi is normalised over the codewords": theta + by_theme @ h,
        "phi is not normalised": theta + beta @ h * np.exp(expected_log(gamma)),
    }
    for mistake, result in mistakes.items():
        if agree(gamma, result):
            return f"Yours is the result if {mistake}."
    if agree(gamma.sum(), theta.sum() + h.sum()):
        return "Either the loop stops too early, or the update of phi is wrong."
    return "The sum of gamma should be the sum of theta plus the number of patches."


def check_elbo(elbo: Function, seed: int = 0) -> None:
    """Check the value of `elbo(h, theta, beta, gamma, phi)`, for random arguments.

    Raises AssertionError, with a diagnosis. A correct function always passes.
    """
    rng, results = np.random.default_rng(seed), []
    for image in _images(rng):
        h, theta, beta = image.values()
        gamma = theta + rng.uniform(0.1, 1, len(theta)) * (h.sum() + 1)
        phi = rng.dirichlet(np.ones(len(theta)), len(h))
        given = image | {"gamma": gamma, "phi": phi}
        yours = as_numbers(call_on_copies(elbo, given), "ELBO", ())
        exact = lower_bound(h, beta, theta, gamma, phi)
        if not agree(yours, exact):
            draw_beside(yours, exact, [h.sum()], "patches in the image", "ELBO")
            raise CheckFailed(
                f"For an image with {h.sum()} patches your ELBO is {yours:.5f}, and "
                f"not {exact:.5f}.{diagnosis(yours, _elbo_mistakes(**given))}"
            )
        if h.sum() < 100:  # a larger image's bars would dwarf the others
            results.append((h.sum(), yours, exact))
    sizes, yours, exact = np.transpose(sorted(results))
    draw_beside(yours, exact, sizes.astype(int), "patches in the image", "ELBO")
    print("Passed: the ELBO is right, at the optimum or not.")


def _elbo_mistakes(
    h: np.ndarray,
    theta: np.ndarray,
    beta: np.ndarray,
    gamma: np.ndarray,
    phi: np.ndarray,
) -> dict[str, float]:
    """The ELBO that each known mistake gives."""

    def terms(h: np.ndarray, log_pi: np.ndarray) -> dict[str, float]:
        return {
            "log B(theta)": -log_normaliser(theta),
            "log B(gamma)": log_normaliser(gamma),
            "E[log p(pi)]": (theta - 1) @ log_pi - log_normaliser(theta),
            "E[log p(z | pi)]": h @ phi @ log_pi,
            "E[log p(x | z)]": h @ (phi * np.log(beta.T)).sum(axis=1),
            "E[log q(pi)]": log_normaliser(gamma) - (gamma - 1) @ log_pi,
            "E[log q(z)]": -h @ (phi * np.log(phi)).sum(axis=1),
        }

    def total(h: np.ndarray, log_pi: np.ndarray) -> float:
        return sum(v for name, v in terms(h, log_pi).items() if name.startswith("E"))

    log_pi = expected_log(gamma)
    mistakes = {
        "log E[pi] stands in place of E[log pi]": total(h, np.log(gamma / gamma.sum())),
        "E[log pi] lacks the digamma of gamma's sum": total(h, digamma(gamma)),
        "the counts h are ignored": total(np.ones(len(h)), log_pi),
    }
    for name, value in terms(h, log_pi).items():
        mistakes[f"{name} is missing"] = total(h, log_pi) - value
        mistakes[f"{name} has the wrong sign"] = total(h, log_pi) - 2 * value
    return mistakes
