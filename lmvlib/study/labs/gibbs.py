"""The check of a collapsed Gibbs sampler for LDA."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lmvlib.study.labs.feedback import Function
from lmvlib.study.labs.invariance import check_sampler
from lmvlib.study.labs.problem import Problem, State, count_pairs, log_normaliser


def check_gibbs(sweep: Function, seed: int = 0) -> None:
    """Check `sweep(z, w, m, n_wt, n_mt, alpha, beta, rng)` against exact posteriors.

    Raises AssertionError, with a diagnosis. A correct sweep is rejected for at most
    one `seed` in 10,000.
    """
    check_sampler(sweep, FLAT, PROBLEMS, seed)


@dataclass(eq=False)
class Topics(Problem):
    """The topics of patches with the words `w`, in the images `m`."""

    w: list[int]
    m: list[int]
    W: int
    T: int
    alpha: float
    beta: float
    n_sweeps: int = field(repr=False)

    variable = "topic"
    changed = "z", "n_wt", "n_mt"

    def __post_init__(self) -> None:
        self.shape = (self.T,) * len(self.w)

    def arguments(self, state: State) -> dict[str, Any]:
        z, w, m = np.array(state), np.array(self.w), np.array(self.m)
        return {
            "z": z,
            "w": w,
            "m": m,
            "n_wt": count_pairs(w, z, (self.W, self.T)),
            "n_mt": count_pairs(m, z, (m.max() + 1, self.T)),
            "alpha": self.alpha,
            "beta": self.beta,
        }

    def read_state(self, arguments: dict[str, Any]) -> np.ndarray:
        return arguments["z"]

    def log_joint(self, state: State) -> float:
        given = self.arguments(state)
        words = log_normaliser(given["n_wt"].T + self.beta)
        return words + log_normaliser(given["n_mt"] + self.alpha)

    def mistakes(self, state: State, i: int) -> dict[str, np.ndarray]:
        given, W, alpha, beta = self.arguments(state), self.W, self.alpha, self.beta
        own = np.arange(self.T) == state[i]
        n_w = given["n_wt"][self.w[i]] - own
        n_m = given["n_mt"][self.m[i]] - own
        n_t = given["n_wt"].sum(axis=0) - own
        word, image, total = n_w + beta, n_m + alpha, n_t + W * beta
        swapped = (n_w + alpha) * (n_m + beta) / (n_t + W * alpha)
        left_in = (word + own) * (image + own) / (total + own)
        return {
            "the patch were left in its own counts": left_in,
            "the patch were left in n_wt": (word + own) * image / (total + own),
            "the patch were left in n_mt": word * (image + own) / total,
            "the patch were left in n_t": word * image / (total + own),
            "the denominator n_t + W beta were missing": word * image,
            "alpha and beta were swapped": swapped,
            "W beta were only beta": word * image / (n_t + beta),
            "W beta were T beta": word * image / (n_t + self.T * beta),
            "the image's factor n_mt + alpha were missing": word / total,
            "the word's factor were missing": image,
        }


FLAT = Topics(
    w=[i % 7 for i in range(30)],
    m=[i % 3 * 2 for i in range(30)],
    W=8,
    T=6,
    alpha=200.0,
    beta=100.0,
    n_sweeps=250,
)
# Small priors let each count weigh heavily. In the first problem alpha draws the two
# patches together and W beta drives them apart, so a change in either tips the
# balance. The second isolates the word's factor; without it, a patch that is left in
# all of its counts would pass, because the errors of the two factors nearly cancel.
# The third has larger counts. In the last no two sizes are equal, some words are
# unused, and some images are empty.
PROBLEMS = [
    Topics([0, 1], [0, 0], W=2, T=2, alpha=0.02, beta=0.01, n_sweeps=20_000),
    Topics([0, 0], [0, 1], W=10, T=2, alpha=8.0, beta=0.02, n_sweeps=9000),
    Topics([2, 2, 0, 2, 2], [0] * 5, W=4, T=2, alpha=0.1, beta=0.05, n_sweeps=1500),
    Topics([1, 0, 1, 2], [5, 0, 0, 5], W=5, T=3, alpha=0.4, beta=0.1, n_sweeps=2000),
]
