"""Compile the kernels that may reorder their sums, and leave them in Numba's cache.

In the process that compiles such a kernel, its last bits can differ from those of
the cached copy that every later process runs. Records and checks use the cached one.
"""

import numpy as np

from lmvlib import PatchFeatures, ThemeModel

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    PatchFeatures("saliency").extract(rng.random((64, 64)))
    counts = rng.poisson(3, (4, 6))
    ThemeModel(2, n_steps=2, tol=1).fit(counts, [0, 0, 1, 1]).predict(counts)
