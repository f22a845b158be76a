"""`n_init` and `warm_start`, for any fit that improves a state step by step."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from lmvlib._support.checks import check_choice, check_integer

Run = TypeVar("Run")

MOST_STEPS = 10**6  # sweeps or iterations, in all the runs of one fit together

# A run can go on after these have changed.
_FREE = {"n_sweeps", "n_average", "max_iter", "tol", "n_init", "warm_start"}
_FREE |= {"random_state", "verbose", "calibrate"}


class Restartable(BaseEstimator):
    """Keeps the best of `n_init` runs, and with `warm_start` resumes it next time."""

    # For a subclass that does not offer these two as parameters.
    n_init: int = 1
    warm_start: bool = False
    _kept: Any = None  # what the next warm start needs

    def _best_run(
        self,
        data: Any,
        prepare: Callable[[], Callable[[], Run]],
        advance: Callable[[Run], np.ndarray],
        fitted: bool,
    ) -> tuple[Run, np.ndarray]:
        """Return the run whose trace ends highest, and its whole trace.

        `prepare()` does the work that runs share, and returns what starts one.
        `advance(run)` returns the trace of its next steps. `data` is only compared.
        """
        check_integer("n_init", self.n_init, most=1000)
        name = "n_sweeps" if hasattr(self, "n_sweeps") else "max_iter"
        steps = getattr(self, name)
        if steps != "auto" and (n := self.n_init * steps) > MOST_STEPS:
            raise ValueError(f"n_init x {name} is {n:,}: the limit is {MOST_STEPS:,}")
        check_choice("warm_start", self.warm_start, (True, False))
        if self.warm_start and fitted:
            run, before = self._resume(data)
            trace = np.concatenate([before, advance(run)])
        else:
            start = prepare()
            runs = (start() for _ in range(self.n_init))
            tried = ((run, advance(run)) for run in runs)
            run, trace = max(tried, key=lambda pair: pair[1][-1])
        self.__dict__.pop("_kept", None)
        if self.warm_start:
            self._kept = self._identify(data), run, trace
        return run, trace

    def _identify(self, data: Any) -> dict[str, Any]:
        settings = self.get_params(deep=False).items()
        # A function's hash would cover only its name, so keep the function itself.
        kept = {
            name: value if callable(value) else joblib.hash(value)
            for name, value in settings
            if name not in _FREE
        }
        return {"the data or labels": joblib.hash(data)} | kept

    def _resume(self, data: Any) -> tuple[Any, np.ndarray]:
        if self._kept is None:
            raise ValueError(
                "warm_start=True has nothing to continue: it must be set before the "
                "first fit, and `save` does not store it. Fit a clone to start afresh"
            )
        before, run, trace = self._kept
        if changed := [k for k, v in self._identify(data).items() if v != before[k]]:
            raise ValueError(
                f"warm_start=True continues the last fit, but {changed[0]} changed. "
                "Set warm_start=False to start afresh"
            )
        return deepcopy(run), trace  # so that an interrupted fit loses nothing
