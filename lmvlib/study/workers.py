"""Compute records: on this machine's cores, or on the Dask cluster in LMV_SCHEDULER."""

import os
import platform
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import llvmlite.binding
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from lmvlib.study.record_files import FORMAT, Record, Settings
from lmvlib.study.storage import ROOT
from lmvlib.study.syntax import digest

Experiment = Callable[..., dict[str, Any]]
Job = Callable[[], Record]


def make_record(function: Experiment, setting: Settings, **origin: Any) -> Record:
    """Call `function(**setting)`. `origin` has the fields that say what code it is."""
    start = time.perf_counter()
    result = function(**setting)
    if not isinstance(result, dict):
        raise ValueError(f"an experiment must return a dict, got {result!r}")
    seconds = round(time.perf_counter() - start, 1)
    head = {"format": FORMAT, "settings": setting} | origin
    return head | {"arithmetic": arithmetic(), "seconds": seconds, "result": result}


def repeatable(function: Experiment) -> Experiment:
    """`function`, with its sums in one order and its images on its own machine."""

    def run(**setting: Any) -> dict[str, Any]:
        with parallel_config("threading"), threadpool_limits(1):
            return function(**setting)

    return run


def arithmetic() -> str:
    """A hash of what decides rounding: the processor and the numerical libraries."""
    packages = "numpy", "scipy", "numba", "scikit-learn", "scikit-image", "pillow"
    targets = "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NPY_DISABLE_CPU_FEATURES"
    facts = [
        llvmlite.binding.get_host_cpu_name(),
        llvmlite.binding.get_host_cpu_features().flatten(),
        sorted({pool.get("architecture") for pool in threadpool_info()} - {None}),
        (platform.system(), platform.libc_ver(), platform.python_version()),
        *map(version, packages),
        *map(os.environ.get, targets),
    ]
    return digest(repr(facts))


def commit(function: Any = None, code: Iterable[str] | None = None) -> str | None:
    """The repository's commit, marked if the files of this code differ from it."""
    if not (ROOT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
        return done.stdout.decode().strip()

    script = Path(getattr(function, "__globals__", {}).get("__file__", "")).resolve()
    files = ["*.py", "*.ipynb"]
    if code and script.is_file() and script.is_relative_to(ROOT):
        files = [str(script), *(name for name in code if "/" in name)]
    dirty = git("status", "--porcelain", "--", *files)
    return git("describe", "--always") + ("-dirty" if dirty else "")


@contextmanager
def pool(jobs: Sequence[Job]) -> Iterator[tuple[int, Callable[[], Iterator[Record]]]]:
    """Yield how many `jobs` run at once, and a function that yields their results."""
    if not (address := os.environ.get("LMV_SCHEDULER")):
        n = min(effective_n_jobs(-1), len(jobs))
        parallel = Parallel(n, batch_size=1, return_as="generator_unordered")
        yield n, lambda: parallel(delayed(job)() for job in jobs)
        return
    # Not through joblib, which keeps a single job, or a single worker's, at home.
    from distributed import Client, as_completed

    with Client(address) as client:

        def results() -> Iterator[Record]:
            futures = [client.submit(job, pure=False) for job in jobs]
            return (future.result() for future in as_completed(futures))

        yield max(min(sum(client.nthreads().values()), len(jobs)), 1), results
