"""The library runs wherever it is put, and leaves the process as it found it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(code, **settings):
    unset = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    env = {k: v for k, v in os.environ.items() if k not in unset} | settings
    command = [sys.executable, "-Xutf8", "-c", code]
    return subprocess.check_output(command, cwd=ROOT, env=env, encoding="utf-8")


def test_kernels_run_where_neither_the_package_nor_home_is_writable():
    # Permissions would not bind root, so Numba's own test of a folder fails instead.
    folder = run("""if True:
        from numba.core import caching, config

        def refuse(self):
            raise PermissionError

        caching.InTreeCacheLocator.ensure_cache_path = refuse
        caching.UserWideCacheLocator.ensure_cache_path = refuse
        import numpy as np
        from lmvlib.models.mixture.sampler import relative

        assert relative(np.zeros((1, 1), np.float32)) == 1
        print(config.CACHE_DIR)
    """).strip()
    assert "lmvlib-" in folder and not os.path.exists(folder)


def test_a_fit_starts_no_threading_layer_and_fixes_no_start_method():
    run("""if True:
        import multiprocessing, numba, numpy as np, pytest, lmvlib
        from lmvlib._support.threads import thread_count

        bags = lmvlib.DenseSIFT(9).transform([np.eye(30), np.tri(30)])
        counts = lmvlib.KMeansVocabulary(2, n_iter=1).fit_transform(bags)
        lmvlib.GibbsLDA(2, n_sweeps=1, topic_init="images").fit(counts)
        pytest.raises(ValueError, numba.threading_layer)
        multiprocessing.set_start_method("spawn")

        assert thread_count() <= numba.get_num_threads()
        numba.set_num_threads(1)
        assert thread_count() == 1
    """)


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, 1), ({"NUMBA_NUM_THREADS": "3"}, 3)]
)
def test_a_cpu_quota_limits_the_threads_unless_they_were_set(settings, expected):
    code = "from lmvlib._support.threads import thread_count; print(thread_count())"
    # joblib takes the least of this variable and the container's quota.
    assert int(run(code, LOKY_MAX_CPU_COUNT="1", **settings)) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_child_fits_as_its_parent_did():
    code = """if True:
        import multiprocessing, numpy as np, lmvlib

        bags = np.random.default_rng(0).normal(size=(4, 2000, 8))

        def fit():
            words = lmvlib.KMeansVocabulary(20, n_iter=2, random_state=0)
            lda = lmvlib.GibbsLDA(2, n_sweeps=1, topic_init="images", random_state=0)
            return lda.fit(words.fit_transform(bags)).phi_

        expected = fit()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert np.array_equal(pool.apply_async(fit).get(timeout=120), expected)
    """
    run(code, OMP_NUM_THREADS="2")
