import json

import joblib
import numpy as np
import pytest

from lmvlib.study import records, storage
from lmvlib.study.versions import VERSIONS


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RESULTS", tmp_path / "book")
    monkeypatch.setattr(records, "LOCAL", tmp_path / "local")
    monkeypatch.setattr(storage, "CACHE", tmp_path / "cache")
    monkeypatch.setenv("LMV_DATA", str(tmp_path / "no data"))
    with joblib.parallel_config("sequential"):
        yield


@pytest.fixture
def run(monkeypatch):
    """Run an experiment that squares x, and note each call in `run.calls`."""

    def run(mode, xs, error=0, **options):
        def square(x):
            if x is None:
                raise KeyboardInterrupt
            run.calls.append(x)
            return {"y": np.int64(x**2 + error), "both": np.array([x, -x])}

        run.calls = []
        monkeypatch.setenv("LMV_RECORDS", mode)
        return records.run("sq", square, records.grid(x=xs), uses=["sift"], **options)

    return run


def test_grid_crosses_lists_and_ranges_only():
    assert records.grid(a=[1, 2], b=range(1), c=(3, 4)) == [
        {"a": a, "b": 0, "c": (3, 4)} for a in (1, 2)
    ]


def test_only_missing_settings_are_computed(run):
    run("missing", [2, 3])
    table = run("missing", [4, 3, 2])
    assert run.calls == [4]
    assert table.y.tolist() == [16, 9, 4] and table.both[0] == [4, -4]
    run("all", [2, 3])
    assert run.calls == [2, 3]


def test_a_readers_runs_stay_out_of_the_book(run):
    run("missing", [2])
    assert run("", [2, 5]).y.tolist() == [4, 25] and run.calls == [5]
    run("", [5])
    assert run.calls == [] and records.load("sq").x.tolist() == [2]


def test_an_interrupted_run_resumes(run):
    with pytest.raises(KeyboardInterrupt):
        run("missing", [1, None, 2])
    run("missing", [1, 2])
    assert run.calls == [2]


def test_a_stale_record_is_never_shown(run, monkeypatch):
    run("missing", [2])
    assert run("", [2], error=1, version=2).y[0] == 5
    monkeypatch.setitem(VERSIONS, "sift", VERSIONS["sift"] + 1)
    with pytest.raises(ValueError, match="stale"):
        records.load("sq")
    with pytest.raises(AssertionError, match="no current record"):
        run("check", [2])
    assert run("", [2], error=3).y[0] == 7


def test_a_check_fails_beyond_its_tolerance(run):
    check = {"check": {"x": 1}, "tolerance": {"y": 2}}
    run("missing", [2], **check)
    run("check", [2], error=2, **check)
    assert run.calls == [1]
    with pytest.raises(AssertionError, match="sq: y"):
        run("check", [2], error=3, **check)


def test_missing_data_is_explained(monkeypatch):
    monkeypatch.setenv("LMV_RECORDS", "")
    with pytest.raises(FileNotFoundError, match="(?s)no current record.*LMV_DATA"):
        records.run("x", dict, [{"data": "birds"}], uses=[])


FORMAT_1 = """{
"format": 1,
"settings": {"x":2},
"versions": {"experiment":1},
"data_digest": null,
"commit": "f1dae99",
"seconds": 15.7,
"result": {"y":4}
}"""


def test_format_1_is_found_by_its_name_and_opens(monkeypatch):
    monkeypatch.setenv("LMV_RECORDS", "check")
    (records.RESULTS / "old").mkdir(parents=True)
    (records.RESULTS / "old" / "5e2b030a4a0f.json").write_text(FORMAT_1)
    table = records.run("old", None, [{"x": 2}], uses=[])
    assert table.to_dict("records") == [{"x": 2, "seconds": 15.7, "y": 4}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(FORMAT_1[:30], "damaged"), (json.dumps({"format": 2}), "newer")],
)
def test_an_unreadable_record_is_named(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ValueError, match=f"bad.json.*{cause}"):
        records.read(tmp_path / "bad.json")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "out" / "file"
    with storage.replacing(path) as temporary:
        temporary.write_text("old")
    with pytest.raises(OSError), storage.replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError
    assert [p.read_text() for p in path.parent.iterdir()] == ["old"]


def test_cached_work_follows_its_key_and_versions(monkeypatch):
    assert storage.cached("a", lambda: 1, ["sift"]) == 1
    assert storage.cached("a", lambda: 2, ["sift"]) == 1
    assert storage.cached("b", lambda: 3, ["sift"]) == 3
    monkeypatch.setitem(VERSIONS, "sift", VERSIONS["sift"] + 1)
    assert storage.cached("a", lambda: 4, ["sift"]) == 4
