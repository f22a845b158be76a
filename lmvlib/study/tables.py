"""From the runs that `records.run` returns to the tables of a page."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmvlib.study.metrics import judge, match, paired_interval
from lmvlib.study.page import published, spread, table


def pick(runs: pd.DataFrame, **settings: Any) -> pd.DataFrame:
    """The runs with these settings, in the order of their seeds."""
    for name, value in settings.items():
        runs = runs[np.array([v == value for v in runs[name]], bool)]
    return runs.sort_values("seed", kind="stable") if "seed" in runs else runs


def gain(
    runs: pd.DataFrame, column: str, a: Any, b: Any, value: str = "accuracy"
) -> tuple[float, float, float]:
    """`paired_interval` of the runs whose `column` is `a`, over those with `b`."""
    first, second = pick(runs, **{column: a}), pick(runs, **{column: b})
    if first.seed.tolist() != second.seed.tolist() or first.seed.duplicated().any():
        raise ValueError(f"{a!r} and {b!r} must each have one run for the same seeds")
    return paired_interval(first[value], second[value])


def judge_all(gains: Iterable[Sequence[float]]) -> str:
    """Judge a claim about several gains, each a mean and its interval, by the worst."""
    order = "fails", "inconclusive", "holds"
    return min((judge(*gain) for gain in gains), key=order.index)


def pivot(
    runs: pd.DataFrame,
    rows: Sequence[str],
    columns: str,
    value: str = "accuracy",
    *,
    key: Callable[..., str | None] | None = None,
    digits: int = 1,
    caption: str = "",
) -> None:
    """Display mean ± deviation of `value`, in the order in which the runs come.

    `key(*row, column)` may name a published value, which then follows in brackets.
    """

    def cell(values: Any, *place: Any) -> str:
        name = key and key(*place)
        beside = f" (*{published(name):.{digits}f}*)" if name else ""
        return spread(values, digits) + beside

    lines = (
        dict(zip(rows, row))
        | {
            column: cell(part[value], *row, column)
            for column, part in group.groupby(columns, sort=False)
        }
        for row, group in runs.groupby(list(rows), sort=False)
    )
    table(lines, caption)


def beside_paper(
    ours: Any, key: str, margin: float = 3.0, digits: int = 1
) -> dict[str, str]:
    """Three cells of a row: our runs, the published value, and `match`'s verdict."""
    return {
        "ours": spread(ours, digits),
        "published": f"*{published(key):.{digits}f}*",
        "verdict": match(ours, published(key), margin),
    }


def listed(
    heads: Sequence[str],
    rows: Iterable[Sequence[Any]],
    digits: int = 1,
    caption: str = "",
) -> None:
    """Display rows of cells under `heads`. Floats are rounded, and runs averaged."""

    def cell(value: Any) -> Any:
        numbers = isinstance(value, float | np.floating | np.ndarray | pd.Series)
        return spread(value, digits) if numbers else value

    table((dict(zip(heads, map(cell, row), strict=True)) for row in rows), caption)
