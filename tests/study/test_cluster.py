"""Records and features on a real Dask cluster of two worker processes."""

import os
import pickle
import subprocess
import sys
import time

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from lmvlib import DenseSIFT
from lmvlib.datasets import make_tiles
from lmvlib.io.images import map_images

# As in a chapter, the function lives in a script that the workers cannot import.
SCRIPT = """
import os, sys, time
from pathlib import Path
from lmvlib import DenseSIFT, KMeansVocabulary
from lmvlib.datasets import make_tiles
from lmvlib.study import records, storage

folder = storage.CACHE = Path(sys.argv[1])

def count(seed):
    (folder / f"began {seed} {os.getpid()}").touch()
    while seed >= 2 and (folder / "hold").exists():
        time.sleep(0.05)
    bags = DenseSIFT(20).transform(make_tiles(n_per_class=1, seed=seed)[0])
    return {"counts": KMeansVocabulary(5, random_state=seed).fit_transform(bags)}

seeds = range(int(os.environ.get("N_SEEDS", 4)))
records.run("counts", count, records.grid(seed=seeds))
"""


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
        yield client


def start(folder, **environment):
    environment = os.environ | environment
    return subprocess.Popen([sys.executable, "-c", SCRIPT, folder], env=environment)


def results(folder):
    found = (pickle.loads(path.read_bytes()[8:]) for path in folder.glob("runs/[!.]*"))
    return {r["settings"]["seed"]: r["result"] for r in found}


def began(folder, seed):
    """The processes that have begun a run."""
    return [int(path.name.split()[2]) for path in folder.glob(f"began {seed} *")]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    assert start(folder, LMV_SCHEDULER="", LOKY_MAX_CPU_COUNT="1").wait(300) == 0
    assert len(results(folder)) == 4
    return results(folder)


@pytest.fixture
def halfway(client, tmp_path):
    """A run that has finished two records, and is held inside the next."""
    (tmp_path / "hold").touch()
    run = start(tmp_path, LMV_SCHEDULER=client.scheduler.address)
    for _ in range(3000):
        if len(results(tmp_path)) == 2 and began(tmp_path, 2):
            break
        time.sleep(0.1)
    else:
        pytest.fail("the run never got halfway")
    yield run
    run.kill()


def test_a_killed_worker_loses_no_record(client, halfway, serial, tmp_path):
    [worker] = began(tmp_path, 2)
    assert worker in client.run(os.getpid).values()
    os.kill(worker, 9)
    (tmp_path / "hold").unlink()
    assert halfway.wait(300) == 0
    assert results(tmp_path) == serial and len(began(tmp_path, 2)) == 2


def test_a_killed_run_resumes(client, halfway, serial, tmp_path):
    halfway.kill()
    halfway.wait()
    (tmp_path / "hold").unlink()
    assert start(tmp_path, LMV_SCHEDULER=client.scheduler.address).wait(300) == 0
    assert results(tmp_path) == serial
    assert len(began(tmp_path, 0)) == len(began(tmp_path, 1)) == 1


def test_a_single_record_goes_to_a_worker_too(client, tmp_path):
    address = client.scheduler.address
    assert start(tmp_path, LMV_SCHEDULER=address, N_SEEDS="1").wait(300) == 0
    assert began(tmp_path, 0)[0] in client.run(os.getpid).values()


def test_features_are_extracted_by_the_workers(client):
    images, _ = make_tiles(n_per_class=2)
    with joblib.parallel_config("dask"):
        bags = DenseSIFT(20).transform(images)
        where = map_images(lambda image: os.getpid(), images)
    np.testing.assert_array_equal(bags, DenseSIFT(20).transform(images))
    assert set(where) <= set(client.run(os.getpid).values())
