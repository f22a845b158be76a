"""Where the book keeps results and cached work."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pooch

from lmvlib._files import replacing
from lmvlib.study.versions import VERSIONS

ROOT = Path(__file__).resolve().parents[2]
# A wheel carries the records, so that a chapter runs without the repository.
BOOK, CACHE = Path(__file__).with_name("book"), pooch.os_cache("lmvlib") / ".cache"
if not BOOK.is_dir():
    BOOK, CACHE = ROOT / "book", ROOT / ".cache"

Value = TypeVar("Value")


def cached(key: Any, compute: Callable[[], Value], uses: Sequence[str]) -> Value:
    """Return `compute()`, kept on disk under `key` and the versions of `uses`.

    `key` must hold everything else that the value depends on.
    """
    path = CACHE / "work" / joblib.hash((key, {name: VERSIONS[name] for name in uses}))
    if not path.exists():
        with replacing(path) as temporary:
            joblib.dump(compute(), temporary)
    return joblib.load(path)
