"""The wait for a first result: the imports, and compiling the kernels."""

import os
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np

FIRST_RESULT = """
from time import perf_counter
start = perf_counter()
import numba, sklearn.base
needed = perf_counter()
from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import make_tiles
imported = perf_counter()
images, y = make_tiles(n_per_class=2)
bags = DenseSIFT(100).transform(images)
LatentMixtureVocabulary(40, n_sweeps=2).fit(bags, y).predict(bags)
print(needed - start, imported - start, perf_counter() - imported)
"""


def first_result() -> dict[str, Any]:
    """Seconds to import, then to go from images to predictions, in new processes."""
    command = [sys.executable, "-c", FIRST_RESULT]
    runs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:  # so the first of two compiles
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            runs += [subprocess.check_output(command, env=env).split() for _ in "12"]
    dependencies, imports, results = np.array(runs, float).T
    return {
        "dependencies": dependencies,  # the part of the imports that is not ours
        "imports": imports,
        "compiling": results[::2],
        "results": results[1::2],
    }
