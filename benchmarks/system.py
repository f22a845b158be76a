"""How the library uses the machine: its cores, and its cache of compiled kernels."""

import subprocess
import sys
from typing import Any

import numba
import numpy as np
from joblib import Parallel, delayed

from benchmarks.inputs import birds
from benchmarks.measure import timed
from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import split_birds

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
    runs = [subprocess.check_output(command, text=True).split() for _ in range(6)]
    imports, results = np.array(runs[1:], float).T  # the first one fills the cache
    return {"imports": imports, "results": results}


def cores() -> dict[str, Any]:
    """Seconds on one thread and on all; then for a fit a core, in turn and at once."""
    paths, (bags, y) = split_birds()[0].paths, birds(500)
    model = LatentMixtureVocabulary(500, n_sweeps=10, random_state=0).fit(bags, y)
    jobs = {
        "DenseSIFT.transform": lambda: DenseSIFT().transform(paths),
        "LatentMixtureVocabulary.transform": lambda: model.transform(bags),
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
