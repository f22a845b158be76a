"""What a reader gets from `records.run` and `records.load`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lmvlib.study import copies, library, records, storage
from lmvlib.study.record_files import file_name, read

BIRDS = {"data": "birds"}


def stored(x):
    return records.RESULTS / "sq" / file_name({"x": x})


def test_grid_crosses_lists_and_ranges_only():
    assert records.grid(a=[1, 2], b=range(1), c=(3, 4)) == [
        {"a": a, "b": 0, "c": (3, 4)} for a in (1, 2)
    ]


def test_a_readers_runs_stay_out_of_the_book(run, capsys):
    run("reproduce", [2])
    assert "*Recorded at commit" in capsys.readouterr().out
    table = run("", [2, 5])
    assert table.y.tolist() == [4, 25] and table.both[1] == [5, -5] and run.calls == [5]
    assert "*Partly recorded at commit" in capsys.readouterr().out
    run("", [5])
    assert run.calls == [] and records.load("sq").x.tolist() == [2]
    assert "ecorded at" not in capsys.readouterr().out


def test_an_interrupted_run_resumes(run):
    with pytest.raises(KeyboardInterrupt):
        run("", [1, None, 2])
    run("", [1, 2])
    assert run.calls == [2]


def test_an_edit_is_computed_and_undoing_it_is_free(run, capsys):
    run("reproduce", [2])
    assert run("", [2], error=1).y[0] == 5
    assert "`square` changed.\nThe most similar records" in capsys.readouterr().out
    assert run("", [2], error=2).y[0] == 6
    for error in 1, 0:
        assert run("", [2], error=error).y[0] == 4 + error and run.calls == []


def test_an_edited_library_shows_in_all_that_is_computed(run, monkeypatch, capsys):
    run("reproduce", [2])
    assert run("", [3]).y[0] == 9
    monkeypatch.setattr(library, "HASH", "edited")
    monkeypatch.setattr(library, "hash_of_files", lambda: "edited")
    monkeypatch.setattr(library, "is_edited", lambda: True)
    edit = {"faults": {"a": 1}}
    assert run("", [2], **edit).y[0] == records.load("sq").y[0] == 4
    assert capsys.readouterr().out.count("You have edited lmvlib") == 1
    assert run("", [3], **edit).y[0] == 10
    assert run("", [2, 3], **edit).y.tolist() == [5, 10]  # not one of each library
    monkeypatch.setattr(records, "RECOMPUTE", True)
    assert run("", [2], **edit).y[0] == 5


def test_nothing_is_computed_by_a_library_older_than_its_files(run, monkeypatch):
    run("reproduce", [2])
    monkeypatch.setattr(library, "hash_of_files", lambda: "edited")
    assert run("", [2]).y[0] == 4
    with pytest.raises(records.CannotRun, match="Restart the kernel"):
        run("", [3])


def test_other_images_are_another_record(run, put_data):
    put_data("first")
    run("reproduce", [2], axes=BIRDS)
    for content, calls in ("second", [2]), ("third", [2]), ("second", []):
        put_data(content)
        run("", [2], axes=BIRDS)
        assert run.calls == calls


def test_either_encoding_shows_the_books_table_but_none_is_mixed(
    run, put_data, monkeypatch, capsys
):
    monkeypatch.setitem(copies.RE_ENCODED, "birds", put_data("copy"))
    run("reproduce", [2], axes=BIRDS)
    monkeypatch.setitem(copies.ORIGINALS, "birds", put_data("original"))
    assert run("", [2], axes=BIRDS).y[0] == 4 and run.calls == []
    assert "on re-encoded copies" in capsys.readouterr().out
    run("", [2, 3], axes=BIRDS)
    assert run.calls == [2, 3]
    run("reproduce", [3], axes=BIRDS)
    with pytest.raises(records.CannotRun, match="mixes two copies"):
        records.load("sq")
    run("reproduce", [2, 3], axes=BIRDS)
    assert run.calls == [2] and len(records.load("sq")) == 2


def test_without_the_data_an_edit_gets_one_plain_message(run, put_data, tmp_path):
    put_data("first")
    run("reproduce", [2], axes=BIRDS)
    shutil.rmtree(tmp_path / "data")
    assert run("", [2], axes=BIRDS).y[0] == 4
    with pytest.raises(records.CannotRun) as caught:
        run("", [2], error=1, axes=BIRDS)
    what, how, back = caught.value._render_traceback_()
    assert "`square` changed" in what and 'make data SETS="birds"' in how
    assert "undo the change" in back and run.calls == []


def test_load_refuses_an_experiment_that_this_kernel_has_edited(run):
    run("reproduce", [2])
    run("", [2], error=1)
    with pytest.raises(records.CannotRun, match="sq was edited"):
        records.load("sq")
    assert records.preview("sq").y.tolist() == [4]
    run("", [2])
    assert records.load("sq").y.tolist() == [4]


def test_load_refuses_an_experiment_whose_chapter_is_edited(run):
    chapter = storage.BOOK / "part" / "chapter.py"
    chapter.parent.mkdir(parents=True)
    text = 'def square(x): return x**2\nother = 1\nrecords.run("sq", square)\n'
    chapter.write_text(text)
    run("reproduce", [2])
    chapter.write_text(text.replace("other = 1", "other = 2  # A comment."))
    assert records.load("sq").y.tolist() == [4]
    chapter.write_text(text.replace("x**2", "x**3"))
    with pytest.raises(records.CannotRun, match="sq was edited"):
        records.load("sq")


def test_a_benchmark_outlives_an_edit(run):
    run("reproduce", [2], benchmark=True)
    assert run("", [2], error=1, benchmark=True).y[0] == 4


def test_a_cache_that_cannot_be_written_loses_no_result(run):
    storage.CACHE.write_text("a file where the folder should be")
    assert run("", [2, 3]).y.tolist() == [4, 9]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: "null",
        lambda text: text[:50],
        lambda text: text.replace('{"x":2}', '{"x":3}'),
        lambda text: json.dumps(json.loads(text) | {"result": None}),
        lambda text: json.dumps(json.loads(text) | {"seconds": None}),
    ],
)
def test_a_damaged_record_is_named_and_computed_again(run, capsys, spoil):
    run("reproduce", [2, 3])
    stored(2).write_text(spoil(stored(2).read_text()))
    with pytest.raises(ValueError, match=stored(2).name):
        records.load("sq")
    assert run("", [2, 3]).y.tolist() == [4, 9] and run.calls == [2]
    assert stored(2).name in capsys.readouterr().out


def test_a_newer_record_is_never_overwritten(run):
    run("reproduce", [2])
    stored(2).write_text('{"format": 99}')
    assert run("", [2]).y[0] == 4
    with pytest.raises(ValueError, match="newer"):
        run("reproduce", [2])


@pytest.mark.parametrize("release", ["records_v1", "records_v2"])
def test_a_released_record_opens_whole(folders, monkeypatch, release):
    monkeypatch.setattr(records, "RESULTS", Path(__file__).parents[1] / release)
    [path] = records.RESULTS.glob("*/*.json")
    raw = json.loads(path.read_text())
    assert read(path) == raw
    row = raw["settings"] | {"seconds": raw["seconds"]} | raw["result"]
    assert records.load("words_accuracy").to_dict("records") == [row]


def test_a_record_of_format_2_still_fits_its_experiment(folders, tmp_path):
    """These hashes are those that the release wrote for this script."""
    code = {"SCALE": "4e074085", "square": "47344eb0", "lmvlib/segmenter.py": "0"}
    record = {"format": 2, "settings": {"x": 2}, "versions": {"experiment": 1}}
    record |= {"code": code, "data_digest": None, "commit": "5780b3ec", "seconds": 1}
    stored(2).parent.mkdir(parents=True)
    stored(2).write_text(json.dumps(record | {"result": {"y": "recorded"}}))
    text = "SCALE = 3\ndef square(x):\n    return {'y': SCALE * x**2}\n"
    (path := tmp_path / "chapter.py").write_text(text)
    exec(compile(text, path, "exec"), script := {})
    assert records.run("sq", script["square"], [{"x": 2}]).y[0] == "recorded"


EDITING = """
import importlib, sys
from pathlib import Path
import helper
from lmvlib.study import records, storage

storage.CACHE = Path("cache")

def score(seed):
    return {"y": helper.f()}

def show():
    print("VALUE", *set(records.run("x", score, records.grid(seed=range(2))).y))

if sys.argv[1:]:
    Path("helper.py").write_text("def f(): return 22")
    show()
    importlib.reload(helper)
show()
"""


def test_a_helper_edited_under_a_running_kernel_is_filed_as_it_ran(tmp_path):
    (tmp_path / "helper.py").write_text("def f(): return 1")
    (tmp_path / "chapter.py").write_text(EDITING)

    def values(*edit):
        command = [sys.executable, "chapter.py", *edit]
        env = os.environ | {"PYTHONPATH": str(library.ROOT)}
        output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
        return [line[6:] for line in output.splitlines() if line.startswith("VALUE")]

    assert values("edit") == ["1", "22"]
    assert values() == ["22"]
