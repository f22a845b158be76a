import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import hashlib
import numpy as np
from scipy import sparse
from lmvlib.models.themes.e_step import _e_step, e_step

rng, digest = np.random.default_rng(0), hashlib.sha256()
counts = sparse.csr_array(rng.poisson(3, (20, 50)).astype(float))
for n_themes in 3, 17, 40:  # shorter than a vector, and longer
    beta = rng.dirichlet(np.ones(50), n_themes)
    theta = rng.uniform(0.2, 3, (2, n_themes))
    theme_counts = np.ones((20, 2, n_themes))
    bounds, word_counts = e_step(counts, beta, theta, theme_counts, 5, 0)
    for result in bounds, word_counts, theme_counts:
        digest.update(result.tobytes())
print(len(_e_step.stats.cache_hits), digest.hexdigest())
"""


def test_the_process_that_compiles_the_e_step_gets_the_same_bits_as_later_ones(
    tmp_path,
):
    def run():
        return subprocess.check_output(
            [sys.executable, "-c", PROGRAM],
            cwd=Path(__file__).parents[3],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            text=True,
        ).split()

    (first_hits, compiled), (second_hits, cached) = run(), run()
    assert (first_hits, second_hits) == ("0", "1")
    assert compiled == cached
