"""The checks of the Normal-Wishart update and of the word step."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lmvlib.study.labs.feedback import (
    CheckFailed,
    Function,
    agree,
    as_numbers,
    call_on_copies,
    diagnosis,
    draw_beside,
)
from lmvlib.study.labs.invariance import check_sampler
from lmvlib.study.labs.problem import Problem, State, count_pairs, log_normaliser

PARTS = "mu0", "kappa", "nu", "psi"


def check_normal_wishart(update: Function, seed: int = 0) -> None:
    """Check the values of `update(x, mu0, kappa, nu, psi)`, for random arguments.

    Raises AssertionError, with a diagnosis. A correct function always passes.
    """
    rng = np.random.default_rng(seed)
    for n, D in (5, 2), (3, 3), (1, 2), (0, 2), (4, 1), (2, 4), (300, 5), (8, 3):
        root = rng.normal(size=(D, D))
        given: dict[str, Any] = {
            "x": rng.normal(2, 1, (n, D)),
            "mu0": rng.normal(-1, 1, D),
            "kappa": rng.uniform(0.2, 0.9) * D**2,
            "nu": D + rng.uniform(2, 5),
            "psi": root @ root.T + np.eye(D),
        }
        result = call_on_copies(update, given)
        if not isinstance(result, tuple | list) or len(result) != 4:
            raise CheckFailed("Your function must return (mu0, kappa, nu, psi).")
        for name, value, exact in zip(PARTS, result, _one_at_a_time(**given)):
            label = f"{name} for n = {n} and D = {D}"
            yours = as_numbers(value, label, np.shape(exact))
            if not agree(yours, exact):
                _draw_entries(yours, exact, name)
                known = _mistakes(**given).get(name, {}) if n else {}
                raise CheckFailed(
                    f"Your {label} is off by up to {np.abs(yours - exact).max():.2g}."
                    + diagnosis(yours, known)
                )
    _draw_entries(yours, exact, name)
    print("Passed: all four parameters are the posterior's.")


def _one_at_a_time(
    x: np.ndarray, mu0: np.ndarray, kappa: float, nu: float, psi: np.ndarray
) -> tuple[Any, ...]:
    """The posterior by another route: each descriptor's posterior is the next prior."""
    for descriptor in x:
        offset = descriptor - mu0
        psi = psi + kappa / (kappa + 1) * np.outer(offset, offset)
        mu0 = mu0 + offset / (kappa + 1)
        kappa, nu = kappa + 1, nu + 1
    return mu0, kappa, nu, psi


def _mistakes(
    x: np.ndarray, mu0: np.ndarray, kappa: float, nu: float, psi: np.ndarray
) -> dict[str, dict[str, Any]]:
    """For `mu0` and for `psi`, what each known mistake gives."""
    n, mean = len(x), x.mean(axis=0)
    S, offset = (x - mean).T @ (x - mean), mean - mu0
    weight, outer = kappa * n / (kappa + n), np.outer(offset, offset)
    shift = weight * outer
    new_kappa = (kappa + n) * n / (kappa + 2 * n) * outer
    new_mu0 = (kappa / (kappa + n)) ** 2 * shift
    return {
        "mu0": {
            "the prior's mean is ignored": mean,
            "the weights kappa and n are swapped": mean - n / (kappa + n) * offset,
            "kappa is updated too early": mu0 + n / (kappa + 2 * n) * offset,
        },
        "psi": {
            "the last term, in xbar - mu0, is missing": psi + S,
            "the prior's psi is missing": S + shift,
            "the scatter S is missing": psi + shift,
            "the scatter S is divided by n": psi + S / n + shift,
            "the scatter S is divided by n - 1": psi + S / max(n - 1, 1) + shift,
            "the scatter S is not taken about the mean": psi + x.T @ x + shift,
            "the outer product is an inner product": psi + S + weight * offset @ offset,
            "the factor kappa n / (kappa + n) is missing": psi + S + outer,
            "the last term uses the updated kappa": psi + S + new_kappa,
            "the last term uses the updated mu0": psi + S + new_mu0,
        },
    }


def _draw_entries(yours: np.ndarray, exact: Any, name: str) -> None:
    places = [" ".join(map(str, index)) for index in np.ndindex(yours.shape)]
    draw_beside(yours, exact, places, f"entry of the posterior's {name}", "value")


def check_word_step(word_step: Function, seed: int = 0) -> None:
    """Check `word_step(w, z, log_density, n_wt, beta, rng)` against exact posteriors.

    Raises AssertionError, with a diagnosis. A correct step is rejected for at most
    one `seed` in 10,000.
    """
    check_sampler(word_step, FLAT, PROBLEMS, seed)


@dataclass(eq=False)
class Words(Problem):
    """The words of patches with the topics `z`, given each word's log density."""

    z: list[int]
    log_density: list[list[float]]
    beta: float
    n_sweeps: int = field(repr=False)

    variable = "word"
    changed = "w", "n_wt"

    def __post_init__(self) -> None:
        self.shape = (len(self.log_density[0]),) * len(self.z)

    def arguments(self, state: State) -> dict[str, Any]:
        w, z = np.array(state), np.array(self.z)
        return {
            "w": w,
            "z": z,
            "log_density": np.array(self.log_density, float),
            "n_wt": count_pairs(w, z, (self.shape[0], z.max() + 1)),
            "beta": self.beta,
        }

    def read_state(self, arguments: dict[str, Any]) -> np.ndarray:
        return arguments["w"]

    def log_joint(self, state: State) -> float:
        descriptors = sum(row[w] for row, w in zip(self.log_density, state))
        return descriptors + log_normaliser(self.arguments(state)["n_wt"].T + self.beta)

    def mistakes(self, state: State, i: int) -> dict[str, np.ndarray]:
        n_wt, beta = self.arguments(state)["n_wt"], self.beta
        own = np.arange(len(n_wt)) == state[i]
        n_w, in_all_topics = n_wt[:, self.z[i]] - own, n_wt.sum(axis=1) - own
        density = np.exp(self.log_density[i] - np.max(self.log_density[i]))
        right = density * (n_w + beta)
        return {
            "the patch were left in its own counts": density * (n_w + own + beta),
            "the factor n_wt + beta were missing": density,
            "the density were missing": n_w + beta,
            "n_wt were summed over the topics": density * (in_all_topics + beta),
            "the weights were divided by the word's total, as a topic's are in LDA": (
                right / (in_all_topics + len(n_wt) * beta)
            ),
            "the counts were added to the log density without a logarithm": (
                density * np.exp(n_w)
            ),
        }


FLAT = Words([i % 3 for i in range(30)], [[-1.0] * 6] * 30, beta=200.0, n_sweeps=250)
# In the first problem the densities drive two patches apart and a small beta draws
# them together, so a change in either tips the balance. The second has larger counts.
# The last has two topics, and densities that underflow.
PROBLEMS = [
    Words([1, 1], [[0, -3, -3], [-2.5, 0, -3]], beta=0.05, n_sweeps=24_000),
    Words(
        [0, 0, 0, 0],
        [[-2.5, -1, -1], [-2.5, 0, -2], [-2.5, -2, -3], [3, 4.5, 3.5]],
        beta=0.5,
        n_sweeps=4000,
    ),
    Words(
        [1, 0, 1, 0],
        [[-1, -2, -1.5], [-1201, -1200, -1202], [-3, -1, -2], [-40, -41, -40]],
        beta=0.3,
        n_sweeps=2000,
    ),
]
