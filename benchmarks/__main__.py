"""Record the benchmarks: python -m benchmarks [JOB ...], on an idle machine."""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from benchmarks import (
    classifier,
    growth,
    kmeans,
    lda,
    mixture,
    peer_classifier,
    segment,
    sift,
    startup,
    themes,
)
from benchmarks.measure import machine, run_and_release
from lmvlib.datasets import data_digest
from lmvlib.study import records
from lmvlib.study.record_files import file_name
from lmvlib.study.records import grid
from lmvlib.study.workers import make_record
from tools.chapters import chapters, execute
from tools.recording import commit, keep

ALL = joblib.cpu_count()


class Job(NamedTuple):
    function: Callable[..., dict[str, Any]]
    settings: list[dict[str, Any]]
    data: str | None


def _on_birds(function: Callable[..., Any], **axes: Any) -> Job:
    return Job(function, grid(threads=ALL, **axes), "birds")


JOBS = {
    "fit": _on_birds(mixture.against_faiss, seed=0),
    "sweeps": Job(mixture.validate, grid(threads=1, seed=range(3)), "birds"),
    "growth": Job(growth.tenfold, grid(threads=1), None),
    "kmeans": _on_birds(kmeans.against_faiss, seed=range(3)),
    "sift": Job(
        sift.against_peers, grid(threads=1, sizes=[[16, 24, 36, 56], None]), None
    ),
    "lda": Job(lda.against_tomotopy, grid(threads=ALL, corpus=list(lda.RACES)), None),
    "themes": Job(themes.against_sklearn, grid(threads=ALL), None),
    "segment": Job(segment.one_image, grid(threads=ALL), "voc2005"),
    "peer": Job(
        peer_classifier.validate,
        grid(threads=1, cell=[5, 8, 11], n_words=[500, 1000, 2000]),
        "birds",
    ),
    "classifier": _on_birds(classifier.against_peer, seed=range(3)),  # after "peer"
    "birds": Job(
        classifier.accuracy,
        grid(threads=1, data="birds", features="SIFT", seed=0),
        "birds",
    ),
    "butterflies": Job(
        classifier.accuracy,
        grid(threads=1, data="butterflies", features="SIFT", seed=range(3)),
        "butterflies",
    ),
    "dino": Job(
        classifier.accuracy,
        grid(threads=1, data="birds", features="DINOv2", seed=0),
        "birds",
    ),
    "photographs": Job(
        classifier.memory, grid(threads=ALL, data="scenes", n_images=10_000), "scenes"
    ),
    "startup": Job(startup.first_result, grid(threads=ALL), None),
}
STEPS = "steps"  # its code stands in the chapter "Making it fast"


def _measure(name: str, threads: int, **setting: Any) -> dict[str, Any]:
    """Run one setting in a new process, whose threads and memory are its own."""
    for library in ("NUMBA", "OMP", "OPENBLAS", "MKL"):
        os.environ.pop(f"{library}_NUM_THREADS", None)
        if threads < ALL:  # joblib would hand a set value to each of its workers
            os.environ[f"{library}_NUM_THREADS"] = str(threads)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(run_and_release, JOBS[name].function, **setting).result()
    print(f"{name}, {threads} threads, {setting}: {result}", flush=True)
    return result | {"machine": machine()}


def record(name: str) -> None:
    """Replace one job's records, once all its settings have run."""
    job, folder = JOBS[name], records.RESULTS / f"bench_{name}"
    digest = data_digest(job.data) if job.data else None
    with tempfile.TemporaryDirectory() as new:
        for setting in job.settings:
            origin = {"code": None, "data_digest": digest, "commit": commit("*.py")}
            measured = make_record(partial(_measure, name), setting, **origin)
            keep(Path(new, name, file_name(setting)), measured)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(Path(new, name), folder)


def record_steps() -> None:
    """Have the chapter measure its steps again."""
    data_digest("birds")  # without the data, stop with its message
    if execute(chapters(["making_it_fast"])[0], "bench"):
        sys.exit("making_it_fast failed")


def main() -> None:
    names = [*JOBS, STEPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(names)}; or all")
    jobs = parser.parse_args().jobs or names
    if unknown := set(jobs) - set(names):
        parser.error(f"there is no job {unknown.pop()!r}; choose from {names}")
    for name in jobs:
        try:
            record_steps() if name == STEPS else record(name)
        except FileNotFoundError as error:
            sys.exit(f"{name}: {error}")
        except ImportError as error:  # torch or a peer, which other jobs do not need
            print(f"{name} is skipped, and keeps its records: {error}")


if __name__ == "__main__":
    main()
