"""A sampling problem, and its exact posterior if its states are few enough to list."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln, softmax

State = tuple[int, ...]  # the number of the option that each patch has taken


class Problem(ABC):
    """Each of N patches takes one of a few options, such as its topic."""

    variable: str  # what an option is, in words
    changed: tuple[str, ...]  # the names of the arrays that a sweep may change
    shape: tuple[int, ...]  # the number of options, once for each patch
    n_sweeps: int  # how many sweeps the check spends on this problem

    @abstractmethod
    def arguments(self, state: State) -> dict[str, Any]:
        """What a sweep receives in this state: in order, by name, and without rng."""

    @abstractmethod
    def read_state(self, arguments: dict[str, Any]) -> np.ndarray:
        """(N,) the options that the patches have in these arguments."""

    @abstractmethod
    def log_joint(self, state: State) -> float:
        """The log posterior, up to a constant. It must not use the conditional."""

    @abstractmethod
    def mistakes(self, state: State, i: int) -> dict[str, np.ndarray]:
        """For each known mistake, the weights that it gives to patch i's options."""

    def variables(self) -> dict[str, np.ndarray]:
        """By name, the (S, N) values that the patches have in each of the S states."""
        return {self.variable: np.array(self.states)}

    def label(self, state: State) -> str:
        """A state, as a figure shows it."""
        return " ".join(map(str, state))

    @cached_property
    def states(self) -> list[State]:
        """Every state."""
        return list(np.ndindex(self.shape))

    @cached_property
    def posterior(self) -> np.ndarray:
        """(S,) the exact probability of each state."""
        return softmax([self.log_joint(state) for state in self.states])

    @cached_property
    def after_mistakes(self) -> dict[str, np.ndarray]:
        """For each mistake, what one sweep with it makes of the (S,) posterior."""
        after: dict[str, np.ndarray] = defaultdict(lambda: self.posterior)
        for i in range(len(self.shape)):
            weights = [self.mistakes(state, i) for state in self.states]
            for mistake in weights[0]:
                moved = np.zeros(self.shape)
                for state, p, row in zip(self.states, after[mistake], weights):
                    reached: Any = (*state[:i], slice(None), *state[i + 1 :])
                    moved[reached] += p * row[mistake] / row[mistake].sum()
                after[mistake] = moved.ravel()
        return dict(after)


def count_pairs(rows: Any, columns: Any, shape: tuple[int, int]) -> np.ndarray:
    """A table of how many patches have each pair of a row and a column."""
    counts = np.zeros(shape, int)
    np.add.at(counts, (rows, columns), 1)
    return counts


def log_normaliser(parameters: np.ndarray) -> float:
    """The sum of log B over the rows of `parameters`; B normalises a Dirichlet."""
    return float(gammaln(parameters).sum() - gammaln(parameters.sum(axis=-1)).sum())
