"""What the benchmarks compute and report. Nothing here looks at a time."""

import numpy as np
import pytest
from scipy import sparse

from benchmarks import __main__ as command
from benchmarks import growth, lda, vlfeat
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


def test_the_common_score_counts_only_seen_patches_for_theta():
    """If no two topics share a word, each seen patch's topic is certain."""
    phi, alpha = np.kron(np.eye(2), [0.25, 0.75]), np.array([0.2, 0.7])
    counts = np.random.default_rng(1).poisson(9, (5, 4)) + 1
    seen = np.random.default_rng(0).binomial(counts, 0.5)
    theta = seen @ (phi > 0).T + alpha
    theta /= theta.sum(axis=1, keepdims=True)
    expected = np.average(np.log(theta @ phi), weights=counts - seen)
    found = lda.completion(phi, alpha, sparse.csr_array(counts))
    assert found == pytest.approx(expected)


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
