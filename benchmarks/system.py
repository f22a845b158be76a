"""How the library uses the machine: its cores, and its cache of compiled kernels."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from typing import Any

import numba
import numpy as np
from joblib import Parallel, delayed

from benchmarks.inputs import birds
from benchmarks.measure import timed
from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import split_birds
from lmvlib.study import workers

FIRST_RESULT = """
from time import perf_counter
start = perf_counter()
from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import make_tiles
imported = perf_counter()
images, y = make_tiles(n_per_class=2)
bags = DenseSIFT(100).transform(images)
LatentMixtureVocabulary(40, n_sweeps=2).fit(bags, y).predict(bags)
print(imported - start, perf_counter() - imported)
"""


def startup() -> dict[str, Any]:
    """Seconds to import, then to go from images to predictions, in new processes."""
    command = [sys.executable, "-c", FIRST_RESULT]
    runs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:  # so the first of two compiles
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            runs += [subprocess.check_output(command, env=env).split() for _ in "12"]
    imports, results = np.array(runs, float).T
    return {"imports": imports, "compiling": results[::2], "results": results[1::2]}


def cores() -> dict[str, Any]:
    """Seconds on one thread and on all; then for a fit a core, in turn and at once."""
    paths, (bags, y) = split_birds()[0].paths, birds(500)
    model = LatentMixtureVocabulary(500, n_sweeps=10, random_state=0).fit(bags, y)
    jobs = {
        "DenseSIFT.transform": lambda: DenseSIFT().transform(paths),
        "LatentMixtureVocabulary.transform": lambda: model.transform(bags),
        "LatentMixtureVocabulary.fit": lambda: model.fit(bags, y),
    }
    n, result = numba.get_num_threads(), {}
    for name, job in jobs.items():
        numba.set_num_threads(1)
        one, _ = timed(job, 3)
        numba.set_num_threads(n)
        result[name] = one, timed(job, 3)[0]

    def fits(n_jobs: int) -> list[Any]:
        return Parallel(n_jobs)(delayed(model.fit)(bags, y) for _ in range(n))

    result["joblib"] = timed(lambda: fits(1), 2)[0], timed(lambda: fits(n), 2)[0]
    return result


def _one_record(seed: int) -> dict[str, Any]:
    X = np.random.default_rng(seed).random((40, 1000, 48))
    model = LatentMixtureVocabulary(100, n_sweeps=20, random_state=seed).fit(X)
    return {"log_p": model.log_probability_[-1]}


def cluster() -> dict[str, Any]:
    """Seconds for eight records on Dask: with one worker, and with one a core."""
    from distributed import LocalCluster

    jobs = [
        partial(workers.make_record, workers.repeatable(_one_record), {"seed": seed})
        for seed in range(8)
    ]

    def compute() -> list[Any]:
        return list(workers.run_jobs(jobs, portable=True))

    seconds = []
    for n in 1, numba.get_num_threads():
        with LocalCluster(
            n_workers=n,
            threads_per_worker=1,
            dashboard_address=None,
            env={"NUMBA_NUM_THREADS": "1"},
        ) as local:
            os.environ["LMV_SCHEDULER"] = local.scheduler_address
            seconds.append(timed(compute, 2)[0])  # the first loads the kernels
    return {"records": len(jobs), "durations": seconds}
