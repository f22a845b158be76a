"""Where the book's files lie, and a cache on disk for what a reader computes."""

import os
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pooch

from lmvlib.io.atomic import replacing
from lmvlib.study import library
from lmvlib.study.fingerprints import Fingerprint
from lmvlib.study.library import ROOT

# A wheel carries the records, so that a chapter runs without the repository.
BOOK, CACHE = Path(__file__).with_name("book"), pooch.os_cache("lmvlib") / ".cache"
if not BOOK.is_dir():
    BOOK, CACHE = ROOT / "book", ROOT / ".cache"

Value = TypeVar("Value")

_room: dict[Path, float] = {}  # bytes to write to a folder before it is measured again


def cached(key: Any, compute: Callable[[], Value]) -> Value:
    """Return `compute()`, kept on disk under `key`, its code and the library's text.

    `key` must hold the local variables that the value depends on. A Path in it stands
    for the contents of that file.
    """
    key = _with_contents(key), Fingerprint(compute, closures=False).parts
    value = recall("work", key)
    if value is None:
        value = compute()
        store("work", key, value)
    return value


def recall(folder: str, key: Any) -> Any:
    """What this library stored under `key`, or None if that is missing or damaged."""
    path = CACHE / folder / joblib.hash((key, library.HASH))
    with suppress(OSError), open(path, "rb") as file:
        # A flipped bit would unpickle without complaint, so the file has a checksum.
        if file.read(8) == _checksum(stored := file.read()):
            with suppress(OSError):
                path.touch()  # the least recently used go first
            return pickle.loads(stored)
    return None


def store(folder: str, key: Any, value: Any) -> None:
    """Keep `value`, unless the disk refuses: the caller still has its result."""
    path = CACHE / folder / joblib.hash((key, library.HASH))
    stored = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):
        with replacing(path) as temporary, open(temporary, "wb") as file:
            file.writelines([_checksum(stored), stored])
        _limit_size(path.parent, len(stored))


def _limit_size(folder: Path, written: int) -> None:
    """Hold a folder near LMV_CACHE_GB. Measuring it is slow, so do that seldom."""
    limit = 1e9 * float(os.environ.get("LMV_CACHE_GB") or 10)
    _room[folder] = _room.get(folder, 0) - written
    if _room[folder] < 0:
        _room[folder], total = limit / 50, 0
        files = {path: path.stat() for path in folder.glob("[!.]*")}
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            total += files[path].st_size
            if total > limit:
                path.unlink()


def _with_contents(key: Any) -> Any:
    if isinstance(key, Path):
        return sha256(key.read_bytes()).digest()
    if isinstance(key, dict):
        return _with_contents(list(key.items()))
    return list(map(_with_contents, key)) if isinstance(key, list | tuple) else key


def _checksum(stored: bytes) -> bytes:
    return b"%08x" % zlib.crc32(stored)
