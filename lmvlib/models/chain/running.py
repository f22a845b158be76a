"""The one way in which the Gibbs samplers start, sweep, trace and stop.

A `Chain` holds a state and redraws it. A `GibbsEstimator` starts a chain on its
data, traces it for `n_sweeps`, and keeps estimates from the last state.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from tqdm import trange

from lmvlib._support.checks import check_integer, make_rng
from lmvlib._support.rollback import unchanged_on_error


class Chain(ABC):
    """A Markov chain that owns its state and its generator, so it can always go on."""

    @abstractmethod
    def sweep(self) -> None:
        """Redraw every hidden variable once."""

    @abstractmethod
    def log_probability(self) -> float:
        """The joint log probability of the data and the present state."""

    def sweeps(self, n_sweeps: int, verbose: bool = False) -> Iterator[int]:
        """Yield 0, 1, ... after each sweep, for the caller to look at the state."""
        check_integer("n_sweeps", n_sweeps)
        for number in trange(n_sweeps, disable=not verbose, unit="sweep"):
            self.sweep()
            yield number

    def trace(self, n_sweeps: int, verbose: bool = False) -> np.ndarray:
        """Sweep, and return the (n_sweeps,) log probabilities after each sweep."""
        return np.array(
            [self.log_probability() for _ in self.sweeps(n_sweeps, verbose)]
        )


Start = Callable[[np.random.Generator], Chain]


class GibbsEstimator(BaseEstimator, ABC):
    """An estimator that is fitted by a chain. A subclass says how it starts and ends.

    Attributes
    ----------
    log_probability_ : (n_sweeps,) the chain's trace
    seed_ : seeds every new image's chain, so that its batch does not matter
    """

    n_sweeps: int
    random_state: Any
    verbose: bool

    @abstractmethod
    def _prepare(self, X: Any, y: Any, rng: np.random.Generator) -> Start | None:
        """Check the data, and do the work that any number of chains could share.

        Return a function that starts a new chain at each call, or None if the
        data leave nothing to sample and the estimates are already set.
        """

    @abstractmethod
    def _keep(self, chain: Any) -> None:
        """Set the fitted attributes from the state of a chain."""

    def _fit(self, X: Any, y: Any) -> Self:
        check_integer("n_sweeps", self.n_sweeps)
        rng = make_rng(self.random_state)
        with unchanged_on_error(self):
            self.log_probability_ = np.empty(0)
            if start := self._prepare(X, y, rng):
                chain = start(rng)
                self.log_probability_ = chain.trace(self.n_sweeps, self.verbose)
                self._keep(chain)
            self.seed_ = int(rng.integers(2**31))
        return self
