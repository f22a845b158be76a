"""How large a setting may be. Beyond these a fit would hang, or exhaust the memory."""

from math import prod
from typing import Any

# By the argument's name, which means the same throughout the library.
MOST: dict[str, float] = {
    **dict.fromkeys(("n_sweeps", "max_iter", "n_steps", "n_iter"), 10**6),
    **dict.fromkeys(("n_draws", "thin", "n_words", "n_patches"), 10**6),
    **dict.fromkeys(("n_topics", "n_themes"), 10**4),
    **dict.fromkeys(("n_init", "n_chains"), 1000),
    **dict.fromkeys(("side", "blur"), 100),
    "overlap": 20,
    **dict.fromkeys(("pull", "damping", "contrast", "resolution"), 10**12),
    **dict.fromkeys(("kappa", "nu - D - 1"), 10**15),
}
MOST_ENTRIES = 500_000_000  # in one array


def check_limit(name: str, value: Any) -> None:
    """Require at most `MOST[name]`, if the name has a limit."""
    if name in MOST and value > MOST[name]:
        raise ValueError(
            f"{name} must be at most {MOST[name]:,}, got {value}: more would take too "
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
