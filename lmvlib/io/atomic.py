"""Write a file completely or not at all."""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Windows will not replace a file that a reader or a virus scanner has open.
_PAUSES = (0.05, 0.2, 0.5, 1.0) if sys.platform == "win32" else ()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` only if writing it succeeds.

    As with `open`, a link leads to its target, and a file keeps its permissions.
    """
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        error = IsADirectoryError if path.is_dir() else OSError
        raise error(f"cannot write {path}: it is not a regular file")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if inherits := path.exists() and sys.platform != "win32":
            temporary.touch(0o600)  # a private file is never readable on the way
        yield temporary
        if inherits:
            with suppress(OSError):  # only a member may give a file to a group
                shutil.chown(temporary, group=path.stat().st_gid)
            with suppress(OSError):  # some file systems have no modes
                shutil.copymode(path, temporary)
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return os.replace(temporary, path)
        time.sleep(pause)
    os.replace(temporary, path)
