"""The check of a collapsed Gibbs sampler for the multi-document model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lmvlib.study.labs.feedback import Function
from lmvlib.study.labs.invariance import check_sampler
from lmvlib.study.labs.problem import Problem, State, count_pairs, log_normaliser


def check_documents(sweep: Function, seed: int = 0) -> None:
    """Check `sweep(d, z, w, documents, n_dz, n_wz, alpha, b, rng)` by enumeration.

    Raises AssertionError, with a diagnosis. A correct sweep is rejected for at most
    one `seed` in 10,000.
    """
    check_sampler(sweep, FLAT, PROBLEMS, seed)


@dataclass(eq=False)
class Documents(Problem):
    """The documents and topics of patches with the words `w`.

    A patch's option 2 k + z is the k-th of its `documents`, with the topic z.
    """

    w: list[int]
    documents: list[list[int]]
    alpha: float
    b: list[list[float]]
    n_sweeps: int = field(repr=False)

    variable = "document and topic"
    changed = "d", "z", "n_dz", "n_wz"

    def __post_init__(self) -> None:
        self.table = np.array(self.documents)
        self.shape = (2 * self.table.shape[1],) * len(self.w)

    def arguments(self, state: State) -> dict[str, Any]:
        k, z = np.divmod(state, 2)
        d, w = self.table[np.arange(len(k)), k], np.array(self.w)
        return {
            "d": d,
            "z": z,
            "w": w,
            "documents": self.table,
            "n_dz": count_pairs(d, z, (self.table.max() + 1, 2)),
            "n_wz": count_pairs(w, z, (len(self.b), 2)),
            "alpha": self.alpha,
            "b": np.array(self.b),
        }

    def read_state(self, arguments: dict[str, Any]) -> np.ndarray:
        k = (self.table == arguments["d"][:, None]).argmax(axis=1)
        return 2 * k + arguments["z"]

    def variables(self) -> dict[str, np.ndarray]:
        k, z = np.divmod(self.states, 2)
        return {"document": self.table[np.arange(len(self.w)), k], "topic": z}

    def label(self, state: State) -> str:
        given = self.arguments(state)
        return " ".join(f"{d},{z}" for d, z in zip(given["d"], given["z"]))

    def log_joint(self, state: State) -> float:
        given = self.arguments(state)
        words = log_normaliser((given["n_wz"] + given["b"]).T)
        return words + log_normaliser(given["n_dz"] + self.alpha)

    def mistakes(self, state: State, i: int) -> dict[str, np.ndarray]:
        given, alpha, b = self.arguments(state), self.alpha, np.array(self.b)
        own_dz = (np.arange(self.shape[0]) == state[i]).reshape(-1, 2)
        own_d, own_z = own_dz.sum(axis=1, keepdims=True), own_dz.sum(axis=0)
        n_dz = given["n_dz"][self.table[i]] - own_dz
        n_d = n_dz.sum(axis=1, keepdims=True)
        word = (given["n_wz"] + b)[self.w[i]] - own_z
        total = (given["n_wz"] + b).sum(axis=0) - own_z
        theta, phi = (n_dz + alpha) / (n_d + 2 * alpha), word / total
        theta_with_own = (n_dz + own_dz + alpha) / (n_d + own_d + 2 * alpha)
        phi_with_own = (word + own_z) / (total + own_z)
        weights = {
            "the patch were left in its own counts": theta_with_own * phi_with_own,
            "the patch were left in n_dz": theta_with_own * phi,
            "the patch were left in n_wz": theta * phi_with_own,
            "the patch were left in n_z": theta * word / (total + own_z),
            "the denominator n_d + 2 alpha were missing": (n_dz + alpha) * phi,
            "2 alpha were only alpha": (n_dz + alpha) / (n_d + alpha) * phi,
            "the denominator of the word's factor were missing": theta * word,
            "the word's factor were missing": theta,
            "the word's factor ignored the counts": theta * b[self.w[i]] / b.sum(0),
            "the document were drawn without regard to the topic": (
                np.ones_like(theta) * theta.sum(axis=0) * phi
            ),
        }
        return {mistake: table.ravel() for mistake, table in weights.items()}


FLAT = Documents(
    w=[i % 4 for i in range(30)],
    documents=[[i % 7, (i + 3) % 7, (i + 1) % 7] for i in range(30)],
    alpha=200.0,
    b=[[200.0, 200.0]] * 5,
    n_sweeps=250,
)
# In the first problem alpha draws two patches to one topic and their words drive them
# apart, so a change in either tips the balance. The second depends on the choice of a
# document, and exposes a patch that is left in its counts. The third isolates the
# word's factor, and the fourth has larger counts. In the last, the documents overlap
# only in part.
PROBLEMS = [
    Documents(
        w=[1, 0],
        documents=[[0], [0]],
        alpha=0.02,
        b=[[0.01, 0.01], [0.01, 0.01]],
        n_sweeps=20_000,
    ),
    Documents(
        w=[1, 1],
        documents=[[2, 1], [1, 2]],
        alpha=0.05,
        b=[[0.05, 1.5], [0.05, 0.05]],
        n_sweeps=6000,
    ),
    Documents(
        w=[0, 0],
        documents=[[0, 1], [2, 3]],
        alpha=8.0,
        b=[[0.1, 0.2], [0.05, 0.05]],
        n_sweeps=1500,
    ),
    Documents(
        w=[1, 1, 1, 1],
        documents=[[1, 0], [0, 1], [0, 1], [1, 0]],
        alpha=0.1,
        b=[[0.1, 0.1], [0.2, 0.4]],
        n_sweeps=2200,
    ),
    Documents(
        w=[0, 1, 0],
        documents=[[2, 0, 1], [0, 1, 3], [4, 1, 0]],
        alpha=0.1,
        b=[[1.5, 0.2], [0.1, 0.8], [0.3, 0.1], [0.1, 0.2]],
        n_sweeps=1200,
    ),
]
