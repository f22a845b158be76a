"""Refuse settings so large that a fit would hang, or exhaust the memory."""

from math import prod
from typing import Any

MOST_ENTRIES = 500_000_000  # in one array


def check_limit(name: str, value: Any, most: float | None) -> None:
    """Require at most `most`, unless that is None."""
    if most is not None and value > most:
        raise ValueError(
            f"{name} must be at most {most:,}, got {value}: more would take too "
            "much time or memory, or overflow"
        )


def check_size(**sides: int) -> None:
    """Refuse an array with these sides, each of which may be harmless on its own."""
    if (n := prod(map(int, sides.values()))) > MOST_ENTRIES:
        factors = " x ".join(f"{name}={side:,}" for name, side in sides.items())
        raise ValueError(
            f"{factors} needs an array of {n:,} numbers, and the limit is "
            f"{MOST_ENTRIES:,}: lower one of them"
        )
