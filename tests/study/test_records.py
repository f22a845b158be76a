import json

import joblib
import numpy as np
import pytest

from lmvlib.study import records, storage
from lmvlib.study.record_files import file_name
from lmvlib.study.versions import VERSIONS


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RESULTS", tmp_path / "book")
    monkeypatch.setattr(records, "LOCAL", tmp_path / "local")
    monkeypatch.setattr(records, "REDONE", tmp_path / "redone")
    monkeypatch.setattr(storage, "CACHE", tmp_path / "cache")
    monkeypatch.setenv("LMV_DATA", str(tmp_path / "no data"))
    monkeypatch.delenv("LMV_STRICT", raising=False)
    with joblib.parallel_config("sequential"):
        yield


@pytest.fixture
def run(monkeypatch):
    """Run an experiment that squares x, and note each call in `run.calls`.

    `error` is an edit to its code. `noise` stands for what no fingerprint can see.
    """

    def run(mode, xs, error=0, noise=0, data={}, **options):  # noqa: B006
        def square(x, data=None):
            if x is None:
                raise KeyboardInterrupt
            run.calls.append(x)
            return {"y": np.int64(x**2 + error + run.noise), "both": np.array([x, -x])}

        run.calls, run.noise = [], noise
        monkeypatch.setenv("LMV_RECORDS", mode)
        return records.run("sq", square, records.grid(x=xs, **data), **options)

    return run


CHECK = {"check": {"x": 1}, "tolerance": {"y": 2}}


def stored(x):
    return records.RESULTS / "sq" / file_name({"x": x})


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


def test_redoing_everything_resumes_but_keeps_nothing_stale(run):
    run("missing", [1, 2])
    records.REDONE.mkdir()
    with pytest.raises(KeyboardInterrupt):
        run("all", [1, None, 2])
    assert run.calls == [1]
    assert run("all", [1, 2]).y.tolist() == [1, 4] and run.calls == [2]
    assert run("all", [1, 2], error=1).y.tolist() == [2, 5]


@pytest.mark.parametrize("mode", ["", "missing"])
@pytest.mark.parametrize("commit", ["abc1234", "abc1234-dirty", None])
def test_uncommitted_code_is_recorded_with_a_warning(
    run, monkeypatch, capsys, mode, commit
):
    monkeypatch.setattr(records.workers, "commit", lambda *code: commit)
    assert run(mode, [2]).y.tolist() == [4]
    warned = "Do not commit these records" in capsys.readouterr().out
    assert warned == ((mode, commit) == ("missing", "abc1234-dirty"))


def test_an_edit_is_computed_and_undoing_it_is_free(run, capsys):
    run("missing", [2])
    assert run("", [2], error=1).y[0] == 5
    assert "`square` changed.\nThe most similar records" in capsys.readouterr().out
    assert run("", [2], error=2).y[0] == 6
    for error in 1, 0:
        assert run("", [2], error=error).y[0] == 4 + error and run.calls == []
    with pytest.raises(AssertionError, match="no current record"):
        run("check", [2], error=1)


def test_versions_are_still_accepted(run, monkeypatch):
    run("missing", [2], uses=["sift"])
    assert run("", [2], noise=1, uses=["sift"], version=2).y[0] == 5
    monkeypatch.setitem(VERSIONS, "sift", VERSIONS["sift"] + 1)
    with pytest.raises(ValueError, match="stale"):
        records.load("sq")
    assert run("", [2], noise=3, uses=["sift"]).y[0] == 7


def test_a_preview_shows_stale_records(run, monkeypatch):
    run("missing", [2])
    monkeypatch.setattr(records, "is_stale", lambda record: True)
    with pytest.raises(records.Stale):
        records.load("sq")
    assert records.preview("sq").y.tolist() == [4]


@pytest.mark.parametrize(("benchmark", "calls"), [(True, [2]), (False, [])])
def test_only_a_benchmark_is_measured_again(run, benchmark, calls):
    run("missing", [2], benchmark=benchmark)
    run("bench", [2], benchmark=benchmark)
    assert run.calls == calls


def test_a_check_fails_beyond_its_tolerance(run):
    run("missing", [2], **CHECK)
    run("check", [2], noise=2, **CHECK)
    assert run.calls == [1]
    with pytest.raises(AssertionError, match="sq: y"):
        run("check", [2], noise=3, **CHECK)


def test_a_strict_check_is_exact_where_the_arithmetic_is_the_same(run, monkeypatch):
    run("missing", [2], **CHECK)
    monkeypatch.setenv("LMV_STRICT", "1")
    run("check", [2], **CHECK)
    with pytest.raises(AssertionError, match="is 2, and was 1 with the same processor"):
        run("check", [2], noise=1, **CHECK)
    monkeypatch.setenv("NUMBA_CPU_NAME", "another")
    run("check", [2], noise=1, **CHECK)


def test_accepting_computes_only_the_check_and_says_so(run):
    run("missing", [2, 3], **CHECK)
    before = records.read(stored(2))
    # The edit changes nothing: an error of 1, and a noise that cancels it.
    assert run("accept", [2, 3], error=1, noise=-1, **CHECK).y.tolist() == [4, 9]
    assert run.calls == [1]
    after = records.read(stored(2))
    assert "accepted" not in before and after.pop("accepted")
    assert after.pop("code") != before.pop("code") and after == before
    run("", [2, 3], error=1)
    assert run.calls == []


def test_nothing_is_accepted_without_a_check_that_reproduces(run):
    run("missing", [2], **CHECK)
    before = stored(2).read_bytes()
    with pytest.raises(AssertionError, match="sq: y"):
        run("accept", [2], error=1, **CHECK)
    with pytest.raises(AssertionError, match="no recorded check"):
        run("accept", [2], error=1)
    run("missing", [], error=1, **CHECK)  # now the check would agree with itself
    with pytest.raises(AssertionError, match="check is newer"):
        run("accept", [2], error=1, **CHECK)
    assert stored(2).read_bytes() == before


def test_a_benchmark_outlives_an_edit(run):
    run("missing", [2], benchmark=True)
    assert run("", [2], error=1, benchmark=True).y[0] == 4
    assert records.read(stored(2))["code"] is None


def test_without_the_data_an_edit_gets_one_plain_message(run, tmp_path, monkeypatch):
    (tmp_path / "birds").mkdir()
    (tmp_path / "birds" / "a.png").touch()
    with monkeypatch.context() as patch:
        patch.setenv("LMV_DATA", str(tmp_path))
        run("missing", [2], data={"data": "birds"})
    with pytest.raises(FileNotFoundError, match="no current record") as caught:
        run("", [2], error=1, data={"data": "birds"})
    what, how, back = caught.value._render_traceback_()
    assert "`square` changed" in what and 'make data SETS="birds"' in how
    assert "undo the change" in back and run.calls == []


@pytest.mark.parametrize("mode", ["", "missing"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: "null",
        lambda text: "[]",
        lambda text: text[:50],
        lambda text: text.replace('{"x":2}', '{"x":3}'),
        lambda text: json.dumps(json.loads(text) | {"result": None}),
        lambda text: json.dumps(json.loads(text) | {"seconds": None}),
        lambda text: json.dumps(json.loads(text) | {"versions": None}),
    ],
)
def test_a_bad_record_is_named_and_computed_again(run, capsys, spoil, mode):
    run("missing", [2, 3])
    stored(2).write_text(spoil(stored(2).read_text()))
    with pytest.raises(ValueError, match=stored(2).name):
        records.load("sq")
    assert run(mode, [2, 3, 4]).y.tolist() == [4, 9, 16] and run.calls == [2, 4]
    assert stored(2).name in capsys.readouterr().out
    run(mode, [2])
    assert run.calls == []


def test_a_newer_record_is_never_overwritten(run):
    run("missing", [2])
    stored(2).write_text('{"format": 99}')
    assert run("", [2]).y[0] == 4
    with pytest.raises(ValueError, match="newer"):
        run("missing", [2])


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


def test_format_1_gets_its_fingerprint_by_acceptance(run, capsys):
    stored(2).parent.mkdir(parents=True)
    stored(2).write_text(FORMAT_1)
    run("", [2])
    assert "cannot tell an edit" in capsys.readouterr().out
    run("accept", [2], check={"x": 2}, tolerance={"y": 0})
    assert records.read(stored(2))["commit"] == "f1dae99"
    assert run("", [2], error=1).y[0] == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [(FORMAT_1[:30], "damaged"), (json.dumps({"format": 3}), "newer")],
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


def test_cached_work_follows_its_key_and_its_code():
    def work(key, value, helper=abs):
        return storage.cached(key, lambda: helper(value), ["sift"])

    assert [work("a", 1), work("a", 2), work("b", 3)] == [1, 1, 3]
    assert work("a", 4, lambda v: -v) == -4
    assert storage.cached("a", lambda: 5) == 5


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"first", b"furst")]
)
def test_damaged_work_is_done_again(spoil):
    def work(value):
        return storage.cached("key", lambda: value)

    work("first")
    [path] = (storage.CACHE / "work").iterdir()
    path.write_bytes(spoil(path.read_bytes()))
    assert work("second") == work("third") == "second"
