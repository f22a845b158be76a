"""Call a student's function, and tell the student how it did."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from IPython import get_ipython

from lmvlib.study.page import show, subplots

Function = Callable[..., Any]


class CheckFailed(AssertionError):
    """A diagnosis, which a notebook shows without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return textwrap.wrap(str(self), 72)


class NotWritten(CheckFailed):
    """The function is still the lab's stub."""


def call(function: Function, *arguments: Any) -> Any:
    """`function(*arguments)`, whose errors become those of a failed check."""
    try:
        return function(*arguments)
    except NotImplementedError:
        raise NotWritten(
            "The function is not written yet. Put your code in place of its `raise` "
            "statement, run that cell, and then run this check again."
        ) from None
    except Exception as error:  # keeps its traceback, which shows the faulty line
        message = f"Your function raised {type(error).__name__}: {error}"
        raise AssertionError(message) from error


def call_on_copies(function: Function, arguments: Mapping[str, Any]) -> Any:
    """`call`, for a function that must leave its `arguments` as they are."""
    copies = deepcopy(arguments)
    result = call(function, *copies.values())
    for name, value in arguments.items():
        if not np.array_equal(copies[name], value):
            raise CheckFailed(
                f"Your function changed its argument {name}. An operator such as += "
                "changes an array in place, under every name that the array has."
            )
    return result


def as_numbers(value: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """What a function returned as `name`, which must be finite and of this `shape`."""
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError):
        array = None
    if array is None or value is None:
        raise CheckFailed(
            f"Your function must return {name} as numbers of shape {shape}, but it "
            f"returned a value of type {type(value).__name__}."
        )
    if array.shape != shape:
        raise CheckFailed(f"Your {name} has shape {array.shape}, and not {shape}.")
    if not np.isfinite(array).all():
        raise CheckFailed(
            f"Your {name} holds NaN or infinity. Look for a division by zero, the "
            "logarithm of zero, an overflow, or the mean of an empty array."
        )
    return array


def agree(yours: Any, exact: Any) -> bool:
    """Whether two results differ by no more than rounding, even that of float32."""
    return np.allclose(yours, exact, rtol=1e-5, atol=1e-5)


def diagnosis(yours: np.ndarray, mistakes: Mapping[str, Any]) -> str:
    """Name the first of the known `mistakes` whose result is `yours`, if any is."""
    for mistake, result in mistakes.items():
        if agree(yours, result):
            return f" That is the result if {mistake}."
    return " Compare your code with the equations, term by term."


def draw_beside(
    yours: Any,
    exact: Any,
    names: Sequence[Any],
    xlabel: str,
    ylabel: str,
    noise: Any = None,
) -> None:
    """In a notebook, draw a pair of bars for each of `names`.

    `noise` is the half-length of an error bar on each exact value.
    """
    if get_ipython() is None:
        return
    figure, ax = subplots(figsize=(7, 2.6))
    places = np.arange(len(names))
    ax.bar(places - 0.2, np.ravel(exact), 0.4, yerr=noise, label="exact")
    ax.bar(places + 0.2, np.ravel(yours), 0.4, label="yours")
    ax.set_xticks(places, names, rotation=90 if len(names) > 8 else 0)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    figure.legend(loc="outside right upper")
    caption = "With a correct function, the two bars of each pair are equal."
    if noise is not None:
        caption = """The black lines span two standard errors on either side. A correct
            sampler's bar ends within its line about 19 times in 20."""
    show(
        figure,
        f"**Your results beside the exact ones.** {caption}",
        alt=f"Pairs of bars, exact and yours. Across: {xlabel}. Up: {ylabel}.",
    )
