"""Give Numba a place for compiled kernels, where it finds none that is writable."""

import atexit
import os
import shutil
import tempfile

import numba


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits this call
        shutil.rmtree(folder, ignore_errors=True)


try:
    numba.njit(cache=True)(lambda: None)  # looks for a folder, and compiles nothing
except RuntimeError:
    # A new, private folder: Numba runs what it finds there, so none may be shared.
    _folder = tempfile.mkdtemp(prefix="lmvlib-")
    atexit.register(_remove, _folder, os.getpid())
    vars(numba.config)["CACHE_DIR"] = _folder
