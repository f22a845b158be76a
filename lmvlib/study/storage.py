"""Where the book keeps results and cached work."""

import pickle
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pooch

from lmvlib.io.atomic import replacing
from lmvlib.study.fingerprints import fingerprint
from lmvlib.study.versions import VERSIONS

ROOT = Path(__file__).resolve().parents[2]
# A wheel carries the records, so that a chapter runs without the repository.
BOOK, CACHE = Path(__file__).with_name("book"), pooch.os_cache("lmvlib") / ".cache"
if not BOOK.is_dir():
    BOOK, CACHE = ROOT / "book", ROOT / ".cache"

Value = TypeVar("Value")


def cached(key: Any, compute: Callable[[], Value], uses: Sequence[str] = ()) -> Value:
    """Return `compute()`, kept on disk under `key` and the code that it reaches.

    `key` must hold the local variables that the value depends on. A damaged entry
    is computed again. `uses` is no longer needed.
    """
    code = fingerprint(compute, closures=False)
    versions = [VERSIONS[name] for name in uses]
    path = CACHE / "work" / joblib.hash((key, code, versions))
    # A flipped bit would unpickle without complaint, so the file has a checksum.
    with suppress(FileNotFoundError), open(path, "rb") as file:
        if file.read(8) == _checksum(stored := file.read()):
            return pickle.loads(stored)
    value = compute()
    stored = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    with replacing(path) as temporary, open(temporary, "wb") as file:
        file.writelines([_checksum(stored), stored])
    return value


def _checksum(stored: bytes) -> bytes:
    return b"%08x" % zlib.crc32(stored)
