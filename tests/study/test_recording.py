"""`make reproduce`, `make check` and `make accept`."""

import ast
import inspect
import subprocess

import pytest

import lmvlib
from lmvlib.study import library, records, settings
from lmvlib.study.record_files import file_name, read
from tools import checks, recording

METHODS = {"method": ["a", "b"]}


def stored(x, **more):
    return records.RESULTS / "sq" / file_name({"x": x} | more)


def test_only_missing_settings_are_computed(run):
    run("reproduce", [2, 3])
    assert run("reproduce", [4, 3, 2]).y.tolist() == [16, 9, 4] and run.calls == [4]
    assert sorted(records.load("sq").x) == [2, 3, 4]  # and no check among them


def test_redoing_everything_resumes_but_keeps_nothing_stale(run):
    run("reproduce", [1, 2])
    recording.REDONE.mkdir()
    with pytest.raises(KeyboardInterrupt):
        run("all", [1, None, 2])
    assert run("all", [1, 2]).y.tolist() == [1, 4] and run.calls == [2]
    assert run("all", [1, 2], error=1).y.tolist() == [2, 5]


@pytest.mark.parametrize(("faulty", "sound"), ["ab", "ba"])
def test_a_fault_in_either_method_names_its_records_to_compute(run, faulty, sound):
    run("reproduce", [2, 3], axes=METHODS)
    run("check", [2, 3], axes=METHODS)
    edit = {"axes": METHODS, "faults": {faulty: 1}}
    with pytest.raises(AssertionError, match="1 of the 2 checks") as caught:
        run("check", [2, 3], **edit)
    for x in 2, 3:
        assert stored(x, method=faulty).name in str(caught.value)
        assert stored(x, method=sound).name not in str(caught.value)
    table = run("reproduce", [2, 3], **edit).set_index("method")
    assert table.y[faulty].tolist() == [5, 10] and run.calls == [2, 3]
    run("check", [2, 3], **edit)


def test_a_method_named_inside_a_setting_needs_a_listed_check():
    table = [{"data": "birds", "model": {"words": ["k-means", 500]}}]
    small = {"data": "eth80", "model": {"words": ["learnt", 5]}}
    with pytest.raises(AssertionError, match="words=k-means"):
        checks.for_each_method([small], table)


def test_under_other_arithmetic_the_tolerance_holds(run):
    run("reproduce", [2])
    run.arithmetic = "another"
    run("check", [2], faults={"a": 2})
    with pytest.raises(AssertionError, match="y is 3, and was 0"):
        run("check", [2], faults={"a": 3})


def test_a_check_is_compared_on_its_own_copy_of_the_data(run, put_data, monkeypatch):
    birds = {"axes": {"data": "birds"}}
    monkeypatch.setitem(records.copies.RE_ENCODED, "birds", put_data("copy"))
    run("reproduce", [2], **birds)
    monkeypatch.setitem(records.copies.ORIGINALS, "birds", put_data("original"))
    with pytest.raises(AssertionError, match="on this copy"):
        run("check", [2], **birds)
    run("reproduce", [2], faults={"a": 9}, **birds)
    assert run.calls == []
    run("check", [2], faults={"a": 9}, **birds)
    put_data("copy")
    run("check", [2], **birds)


def test_an_edited_experiment_fails_its_check(run):
    run("reproduce", [2])
    with pytest.raises(AssertionError, match="no current record"):
        run("check", [2], error=1, faults={"a": -1})


def test_accepting_computes_only_the_checks_and_says_so(run):
    run("reproduce", [2, 3])
    before = read(stored(2))
    harmless = {"error": 1, "faults": {"a": -1}}
    assert run("accept", [2, 3], **harmless).y.tolist() == [4, 9] and run.calls == []
    after = read(stored(2))
    assert "accepted" not in before and after.pop("accepted")
    assert after.pop("code") != before.pop("code") and after == before
    run("check", [2, 3], **harmless)


def test_nothing_is_accepted_without_checks_that_repeat(run):
    run("reproduce", [2])
    before = stored(2).read_bytes()
    with pytest.raises(AssertionError, match="no longer repeat"):
        run("accept", [2], error=1)
    run("reproduce", [3], error=1)  # now the check would agree with itself
    with pytest.raises(AssertionError, match="checks are newer"):
        run("accept", [2], error=1)
    assert stored(2).read_bytes() == before


def test_a_commit_is_a_bare_hash_even_with_a_tag(tmp_path, monkeypatch):
    def git(*arguments):
        who = "-c", "user.name=x", "-c", "user.email=x@example.org"
        return subprocess.check_output(["git", *who, *arguments], cwd=tmp_path)

    monkeypatch.setattr(library, "ROOT", tmp_path)
    assert recording.commit() is None
    (source := tmp_path / "lmvlib" / "io" / "a.py").parent.mkdir(parents=True)
    source.touch()
    git("init")
    git("add", ".")
    git("commit", "-m", "x")
    git("tag", "-a", "v1", "-m", "x")
    head = git("rev-parse", "HEAD").decode()[:8]
    assert recording.commit() == head and not library.is_edited()
    source.write_text("edited = True")
    assert recording.commit() == f"{head}-dirty" and library.is_edited()


def test_a_chapter_runs_as_far_as_its_last_experiment(tmp_path):
    (chapter := tmp_path / "a.py").write_text(
        "def go(): records.run('a')\nfirst = 1\ntable = go()\nlater = 2"
    )
    code = ast.unparse(recording.up_to_last_experiment(chapter))
    assert "table" in code and "later" not in code


# These differ from run to run, or cannot change a result.
FREE = {"n_words", "n_topics", "random_state", "verbose", "warm_start"}
FREE |= {"features", "vocabulary", "prior"}
FREE |= {"sweep"}  # a reader's own code, which no experiment passes


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (lmvlib.DenseSIFT, settings.SIFT),
        (lmvlib.PatchFeatures, settings.PATCHES),
        (lmvlib.GibbsLDA, settings.LDA),
        (lmvlib.LatentMixtureVocabulary, settings.VOCABULARY),
        (lmvlib.ThemeModel, settings.THEMES),
        (lmvlib.MultiDocumentModel, settings.DOCUMENTS),
        (lmvlib.Segmenter, settings.SEGMENTER),
    ],
)
def test_the_book_names_every_setting(estimator, named):
    assert inspect.signature(estimator).parameters.keys() - FREE == named.keys() - FREE
