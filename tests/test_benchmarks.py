"""What the benchmarks compute and report. Nothing here looks at a time."""

import numpy as np
import pytest

from benchmarks import __main__ as command
from benchmarks import growth, lda, vlfeat
from lmvlib import GibbsLDA
from lmvlib.study import records


def test_a_job_whose_peer_is_missing_keeps_its_records(tmp_path, monkeypatch, capsys):
    old = tmp_path / "bench_sift" / "old.json"
    old.parent.mkdir()
    old.touch()
    monkeypatch.setattr(records, "RESULTS", tmp_path)
    monkeypatch.setattr(command, "commit", lambda pattern: "")
    monkeypatch.setattr(vlfeat.ctypes.util, "find_library", lambda name: None)
    monkeypatch.setattr(command, "_measure", lambda *_, **__: vlfeat.library())
    monkeypatch.setattr("sys.argv", ["benchmarks", "sift"])
    command.main()
    assert "VLFeat is not installed" in capsys.readouterr().out
    assert old.exists()


def test_growth_measures_the_memory_of_the_work_at_each_size(monkeypatch):
    case = "ones", "megabytes", 2, lambda n: lambda: np.ones(n * 10**6, bool)
    monkeypatch.setattr(growth, "CASES", [case])
    assert growth.tenfold()["megabytes"] == [pytest.approx([2, 20], rel=0.1)]


def test_the_common_evaluator_is_the_joint_probability():
    counts = np.random.default_rng(0).poisson(3, (6, 9))
    model = GibbsLDA(lda.T, n_sweeps=lda.SWEEPS, topic_init="random", random_state=0)
    model.fit(counts)
    expected = model.log_probability_[-1] / counts.sum()
    assert lda._ours(counts, 0)[1] == pytest.approx(expected)


@pytest.mark.parametrize("job", ["fit", "steps"])
def test_without_the_data_old_records_are_kept(job, tmp_path, monkeypatch):
    old = tmp_path / f"bench_{job}" / "old.json"
    old.parent.mkdir()
    old.touch()
    monkeypatch.setattr(records, "RESULTS", tmp_path)
    monkeypatch.setenv("LMV_DATA", str(tmp_path / "nothing"))
    monkeypatch.setattr("sys.argv", ["benchmarks", job])
    with pytest.raises(SystemExit, match="LMV_DATA"):
        command.main()
    assert old.exists()


def test_the_steps_chapter_still_finds_the_record_that_it_opens_with(monkeypatch):
    def execute(chapter, mode):
        seen.append((chapter.stem, mode, len(records.load("bench_steps"))))

    seen = []
    monkeypatch.setattr(command, "data_digest", lambda name: "")
    monkeypatch.setattr(command, "execute", execute)
    command.record_steps()
    assert seen == [("making_it_fast", "bench", 1)]
