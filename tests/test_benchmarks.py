"""What the benchmarks compute and report. Nothing here looks at a time."""

import numpy as np
import pytest

from benchmarks import __main__ as command
from benchmarks import growth, lda, sift
from lmvlib import GibbsLDA
from lmvlib.study import records


def test_a_missing_peer_is_reported_as_missing(monkeypatch):
    monkeypatch.setattr(sift, "find_spec", lambda name: None)
    monkeypatch.setattr(sift.ctypes.util, "find_library", lambda name: None)
    result = sift.against_peers([16, 24])
    assert result["VLFeat"] is None and result["OpenCV"] is None
    assert result["lmvlib"][1] == pytest.approx(10_000, rel=0.02)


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


def test_without_the_data_old_records_are_kept(tmp_path, monkeypatch):
    old = tmp_path / "bench_fit" / "old.json"
    old.parent.mkdir()
    old.touch()
    monkeypatch.setattr(records, "RESULTS", tmp_path)
    monkeypatch.setenv("LMV_DATA", str(tmp_path / "nothing"))
    monkeypatch.setattr("sys.argv", ["benchmarks", "fit"])
    with pytest.raises(SystemExit, match="LMV_DATA"):
        command.main()
    assert old.exists()
