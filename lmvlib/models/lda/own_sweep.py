"""Run a sweep that a reader wrote, for `GibbsLDA(sweep=...)`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lmvlib.models.chain.assignments import Assignments


def check_sweep(sweep: Any, n_classes: int) -> None:
    """Require None, or a function and a fit without labels."""
    if sweep is not None and not callable(sweep):
        raise ValueError(f"sweep must be a function or None, got {sweep!r}")
    if sweep is not None and n_classes > 0:
        raise ValueError(
            "your own sweep cannot see the labels, so it would ignore them: fit "
            "without y, or set use_labels=False"
        )


def run_sweep(
    sweep: Callable[..., Any], state: Assignments, rng: np.random.Generator
) -> None:
    """Call `sweep` once on `state`, and require the counts to agree with z."""
    z, w, T = state.z, state.w, state.T
    m = np.repeat(np.arange(len(state.n_mt)), np.diff(state.starts))
    alpha, beta = float(state.alpha), float(state.beta)
    sweep(z, w.copy(), m.copy(), state.n_wt, state.n_mt, alpha, beta, rng)

    if np.any((z < 0) | (z >= T)):
        raise ValueError(f"sweep must leave topics from 0 to {T - 1} in z")
    for name, counts, rows in ("n_wt", state.n_wt, w), ("n_mt", state.n_mt, m):
        recounted = np.bincount(rows.astype(np.int64) * T + z, minlength=counts.size)
        if not np.array_equal(recounted, counts.ravel()):
            raise ValueError(f"after sweep, {name} does not agree with the topics in z")
