"""Keep prose and results together, without getting in a reader's way."""

import os
from typing import Any

from lmvlib.study.page import say


def claim(sentence: str, *conditions: Any) -> None:
    """Back a statement of the text with conditions on results.

    `sentence` completes "The text describes the recorded run, in which ...". If a
    condition is false the reader gets that as a note, since an edit may well change
    a result. The tests set LMV_STRICT=1, and get an AssertionError.
    """
    if not conditions:
        raise ValueError("a claim needs a condition after its sentence")
    if all(conditions):
        return
    if os.environ.get("LMV_STRICT"):
        raise AssertionError(f"it is not true that {sentence}")
    say(f"""> **Your run differs.** The text describes the recorded run, in which
        {sentence}. In this run that does not hold.""")
