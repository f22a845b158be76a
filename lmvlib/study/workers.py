"""Compute records: on this machine's cores, or on the Dask cluster in LMV_SCHEDULER."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from lmvlib.study import library
from lmvlib.study.record_files import FORMAT, Record, Settings

Experiment = Callable[..., dict[str, Any]]


def make_record(function: Experiment, setting: Settings, **origin: Any) -> Record:
    """Call `function(**setting)`. `origin` has the fields that say what code it is."""
    start = time.perf_counter()
    result = function(**setting)
    if not isinstance(result, dict):
        raise ValueError(f"an experiment must return a dict, got {result!r}")
    seconds = round(time.perf_counter() - start, 1)
    head = {"format": FORMAT, "settings": setting} | origin
    return head | {"seconds": seconds, "result": result}


def repeatable(function: Experiment) -> Experiment:
    """`function`, with its sums in one order and its images on its own machine."""
    expected = library.HASH

    def run(**setting: Any) -> dict[str, Any]:
        if expected != library.HASH:
            raise RuntimeError("a worker has another version of lmvlib: restart it")
        with parallel_config("threading"), threadpool_limits(1):
            return function(**setting)

    return run


def run_jobs(jobs: Sequence[Callable[[], Record]], portable: bool) -> Iterator[Record]:
    """Yield each job's record as it arrives. Only portable jobs leave this process."""
    if len(jobs) > 0 and portable and (address := os.environ.get("LMV_SCHEDULER")):
        # Not through joblib, which keeps a single job, or a single worker's, at home.
        from distributed import Client, as_completed

        with Client(address) as client:
            futures = [client.submit(job, pure=False) for job in jobs]
            yield from (future.result() for future in as_completed(futures))
    else:
        n_jobs = -1 if portable and len(jobs) > 1 else 1
        parallel = Parallel(n_jobs, batch_size=1, return_as="generator_unordered")
        yield from parallel(delayed(job)() for job in jobs)
