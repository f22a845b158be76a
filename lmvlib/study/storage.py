"""Where the book keeps results and cached work, and how it writes them."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import joblib

from lmvlib.study.versions import VERSIONS

ROOT = Path(__file__).resolve().parents[2]
BOOK = ROOT / "book"
CACHE = ROOT / ".cache"  # ignored by git

Value = TypeVar("Value")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if writing it succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def cached(key: Any, compute: Callable[[], Value], uses: Sequence[str]) -> Value:
    """Return `compute()`, kept on disk under `key` and the versions of `uses`.

    `key` must hold everything else that the value depends on.
    """
    path = CACHE / "work" / joblib.hash((key, {name: VERSIONS[name] for name in uses}))
    if not path.exists():
        with replacing(path) as temporary:
            joblib.dump(compute(), temporary)
    return joblib.load(path)
