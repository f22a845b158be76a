"""The one way in which the Gibbs samplers start, sweep, trace and stop.

A `Chain` holds a state and redraws it. A `GibbsEstimator` starts a chain on its
data, or `n_init` of them, traces each for `n_sweeps`, and keeps the estimates of the
one that ends likeliest.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np

from lmvlib._support.checks import check_integer, make_rng
from lmvlib._support.progress import tqdm
from lmvlib._support.rollback import unchanged_on_error
from lmvlib._support.saved import COUNTS, FINITE, LABELS, SHARES, Array
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.restarts import MOST_STEPS, Restartable


class Chain(ABC):
    """A Markov chain that owns its state and its generator, so it can always go on."""

    rng: np.random.Generator
    mean: dict[str, Any]

    @abstractmethod
    def sweep(self) -> None:
        """Redraw every hidden variable once."""

    @abstractmethod
    def log_probability(self) -> float:
        """The joint log probability of the data and the present state."""

    def sweeps(self, n_sweeps: int, verbose: bool = False) -> Iterator[int]:
        """Yield 0, 1, ... after each sweep, for the caller to look at the state."""
        check_integer("n_sweeps", n_sweeps, most=MOST_STEPS)
        for number in tqdm(range(n_sweeps), disable=not verbose, unit="sweep"):
            self.sweep()
            yield number

    def estimates(self) -> dict[str, np.ndarray]:
        """Posterior means given the present state, by name."""
        return {}

    def trace(
        self, n_sweeps: int, verbose: bool = False, n_average: int = 1
    ) -> np.ndarray:
        """Sweep, and return the (n_sweeps,) log probabilities after each sweep.

        `mean` is then the mean of `estimates` over the last `n_average` sweeps.
        """
        trace, self.mean = [], {}
        for number in self.sweeps(n_sweeps, verbose):
            trace.append(self.log_probability())
            if number >= n_sweeps - n_average:
                for name, value in self.estimates().items():
                    self.mean[name] = self.mean.get(name, 0) + value / n_average
        return np.array(trace)


Start = Callable[[np.random.Generator], Chain]


class GibbsEstimator(Restartable, ABC):
    """An estimator that is fitted by a chain. A subclass says how it starts and ends.

    Attributes
    ----------
    log_probability_ : (n_sweeps,) the chain's trace
    seed_ : seeds every new image's chain, so that its batch does not matter
    """

    _saved_arrays = {
        "log_probability_": Array("S", FINITE, may_be_empty=True),
        "seed_": Array("", COUNTS),
    }

    n_sweeps: Any
    n_average: int = 1  # for a subclass that does not offer it as a parameter
    random_state: Any
    verbose: bool

    @abstractmethod
    def _read(self, X: Any, y: Any) -> Any:
        """Check the settings and the data, and return the data in one fixed form."""

    @abstractmethod
    def _prepare(self, data: Any, rng: np.random.Generator) -> Start:
        """Do the work that chains can share, and return a function that starts one."""

    @abstractmethod
    def _keep(self, chain: Any) -> None:
        """Set the fitted attributes from the state of a chain."""

    def _sweeps(self, data: Any) -> int:
        """The number of sweeps to run, which a subclass may choose from the data."""
        check_integer("n_sweeps", self.n_sweeps, most=MOST_STEPS)
        return self.n_sweeps

    def _fit(self, X: Any, y: Any) -> Self:
        with unchanged_on_error(self):
            self._run(self._read(X, y), make_rng(self.random_state))
        return self

    def _run(self, data: Any, rng: np.random.Generator) -> None:
        n_sweeps = self._sweeps(data)
        check_integer("n_average", self.n_average)
        if self.n_average > n_sweeps:
            raise ValueError(f"n_average must be at most n_sweeps={n_sweeps}")
        chain, self.log_probability_ = self._best_run(
            data,
            lambda: partial(self._prepare(data, rng), rng),
            lambda chain: chain.trace(n_sweeps, self.verbose, self.n_average),
            fitted=hasattr(self, "seed_"),
        )
        self._keep(chain)
        # A chain that will go on must not lose a random number to the seed.
        rng = deepcopy(chain.rng) if self.warm_start else rng
        self.seed_ = int(rng.integers(2**31))


class TopicEstimator(GibbsEstimator):
    """One whose chain has the topic layer of `assignments.py`.

    Attributes
    ----------
    n_earlier_sweeps_ : the sweeps of the warm fits before the last one
    """

    _saved_arrays = GibbsEstimator._saved_arrays | {
        "classes_": Array("C", LABELS, may_be_empty=True),
        "theta_": Array("MT", SHARES),
        "n_earlier_sweeps_": Array("", COUNTS),
    }

    alpha: float
    topic_init: str
    classes_: np.ndarray

    def _run(self, data: Any, rng: np.random.Generator) -> None:
        super()._run(data, rng)
        self.n_earlier_sweeps_ = len(self.log_probability_) - self._sweeps(data)

    @abstractmethod
    def _draw_size(self, data: Any) -> int:
        """The numbers in phi or in theta, whichever has more, before any fit."""

    def _draw(
        self, chain: Any, data: Any, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """phi and theta for `sample_chains`. `rng` is not the chain's own."""
        return chain.estimates()

    def _proportions(self, likelihood: np.ndarray) -> np.ndarray:
        """A new image's (T,) theta, from its (n_patches, T) p(patch | topic).

        It gets as many sweeps as the training images had, in all the warm fits.
        """
        if self.n_sweeps == "auto":
            n_sweeps = len(self.log_probability_)
        else:
            check_integer("n_sweeps", self.n_sweeps)  # set_params may have changed it
            n_sweeps = self.n_earlier_sweeps_ + self.n_sweeps
        return fold_in(likelihood, self.alpha, n_sweeps, self.seed_)
