"""Clocks, memory and the machine's description."""

import importlib.metadata
import platform
import re
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import joblib
from joblib.externals.loky import get_reusable_executor

Value = TypeVar("Value")
PACKAGES = (
    *("numpy", "numba", "scikit-learn"),
    *("faiss-cpu", "tomotopy", "opencv-python-headless"),
)


def timed(function: Callable[[], Value], repeat: int = 1) -> tuple[float, Value]:
    """The least wall-clock seconds of `repeat` calls, and the last call's value."""
    seconds = []
    for _ in range(repeat):
        start = perf_counter()
        value = function()
        seconds.append(perf_counter() - start)
    return min(seconds), value


def run_and_release(function: Callable[..., Any], **setting: Any) -> Any:
    """Call `function`, then stop joblib's workers, which would linger five minutes."""
    try:
        return function(**setting)
    finally:
        get_reusable_executor().shutdown()


def peak_gigabytes() -> float:
    """The most memory that this process has held so far. Needs Linux or macOS."""
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def machine() -> dict[str, Any]:
    """The processor, and the versions of the packages that are installed."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    installed = {d.name: d.version for d in importlib.metadata.distributions()}
    return {
        "processor": name[1] if name else platform.processor(),
        "vectors": next((v for v in ("avx512f", "avx2") if v in text), None),
        "cores": joblib.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        "packages": {name: installed.get(name) for name in PACKAGES},
    }
