import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from lmvlib.study import page, tables
from lmvlib.study.claims import claim
from lmvlib.study.plots import draw_curves

RUNS = pd.DataFrame(
    {
        "method": list("bbbaaa"),
        "words": 10,
        "seed": [2, 0, 1, 0, 1, 2],
        "accuracy": [9.0, 2, 4, 1, 2, 3],
    }
)


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(page, "display", lambda markdown: texts.append(markdown.data))
    return texts


def test_a_false_claim_is_a_note_for_a_reader_and_fails_a_test(shown, monkeypatch):
    monkeypatch.delenv("LMV_STRICT", raising=False)
    claim("cats win", True, np.True_)
    assert shown == []
    claim("cats win", True, False)
    assert "the recorded run, in which cats win" in shown[0]
    monkeypatch.setenv("LMV_STRICT", "1")
    with pytest.raises(AssertionError, match="cats win"):
        claim("cats win", np.nan > 0)
    with pytest.raises(ValueError, match="needs a condition"):
        claim(1 > 2)


def test_a_gain_pairs_the_runs_by_seed():
    expected = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    np.testing.assert_allclose(tables.gain(RUNS, "method", "b", "a"), [3, *expected])
    with pytest.raises(ValueError, match="same seeds"):
        tables.gain(RUNS[1:], "method", "b", "a")


def test_a_pivot_sets_published_values_beside_ours(shown):
    keys = {"a": "fp/top_two"}
    tables.pivot(RUNS, ["words"], "method", key=lambda _, method: keys.get(method))
    head, _, row = shown[0].splitlines()
    theirs = page.published("fp/top_two")
    assert head == "| words | b | a |"
    assert row == f"| 10 | 5.0 ± 3.6 | 2.0 ± 1.0 (*{theirs}*) |"


def test_a_list_rounds_floats_and_averages_runs(shown):
    tables.listed("abc", [(7, 1.26, np.array([1, 3]))])
    assert shown[0].endswith("| 7 | 1.3 | 2.0 ± 1.4 |")


def test_curves_show_each_groups_mean():
    ax = Figure().subplots()
    draw_curves(ax, RUNS, "words", "method")
    assert [c.lines[0].get_ydata()[0] for c in ax.containers] == [5, 2]
