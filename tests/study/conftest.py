"""An experiment, and folders of its own for the book's records and the cache."""

import json
from types import ModuleType

import numpy as np
import pytest

from lmvlib.study import copies, library, page, records, storage
from lmvlib.study.record_files import dumps
from lmvlib.study.workers import make_record
from tools import checks, recording


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RESULTS", tmp_path / "book" / "results")
    monkeypatch.setattr(records, "_last_run", {})
    monkeypatch.setattr(page, "_said", set())
    monkeypatch.setattr(recording, "REDONE", tmp_path / "redone")
    monkeypatch.setattr(storage, "BOOK", tmp_path / "book")
    monkeypatch.setattr(storage, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(library, "is_edited", lambda: False)
    monkeypatch.setenv("LMV_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("LMV_COMMITTED", raising=False)


@pytest.fixture
def run(folders, monkeypatch):
    """Run an experiment that squares x, after an action of tools/recording.py, if any.

    `error` is an edit to its code. `faults` stand for edits to the library: each adds
    to the results of one method. `run.calls` lists the x that were computed.
    """
    unseen = ModuleType("library")  # an installed module counts only by its name

    def compute_here(function, code, setting):
        digest = copies.digest_here(setting.get("data"))
        record = make_record(function, setting, code=code, data_digest=digest)
        return json.loads(dumps(record)) | {"arithmetic": run.arithmetic}

    def run(action, xs, error=0, faults=None, axes=None, **options):
        def square(x, method="a", data=None):
            if x is None:
                raise KeyboardInterrupt
            unseen.calls.append(x)
            y = x**2 + error + unseen.faults.get(method, 0)
            return {"y": np.int64(y), "both": np.array([x, -x])}

        run.calls = unseen.calls = []
        unseen.faults = faults or {}
        settings = records.grid(x=xs, **axes or {})
        check = settings[0] | {"x": 0}
        options = {"check": check, "tolerance": {"y": 2}} | options
        if action:
            getattr(recording.Recording("sq", square, settings, **options), action)()
        run.calls = [x for x in unseen.calls if x]  # without the checks
        unseen.calls = run.calls
        return records.run("sq", square, settings, **options)

    run.arithmetic = "one"
    monkeypatch.setattr(checks, "compute", compute_here)
    return run


@pytest.fixture
def put_data(tmp_path):
    """Makes a data set "birds" of one image with this content, and gives its digest."""

    def put(content):
        (tmp_path / "data" / "birds").mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / "birds" / "a.png").write_text(content)
        return copies.digest_here("birds")

    return put
