from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import bootstrap

from lmvlib.study.metrics import (
    break_even_precision,
    equal_error_accuracy,
    judge,
    match,
    matched_accuracy,
    paired_bootstrap,
    paired_interval,
)
from lmvlib.study.page import spread


def test_paired_interval_by_hand():
    # Differences 1, 2, 3 have a standard error of 1 / sqrt(3); t(2) is 4.303.
    half = 4.303 / 3**0.5
    found = paired_interval([11, 52, 93], [10, 50, 90])
    assert found == pytest.approx((2, 2 - half, 2 + half), abs=1e-3)


def test_spread_is_the_sample_deviation():
    assert spread([1, 3]) == "2.0 ± 1.4" and spread(2.25, 2) == "2.25"


def test_equal_error_accuracy_of_two_gaussians():
    grid = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    scores, present = np.r_[grid, grid[::4] + 2], np.arange(2500) >= 2000
    assert equal_error_accuracy(present, scores) == pytest.approx(
        stats.norm.cdf(1), abs=0.002
    )
    assert equal_error_accuracy(present, present) == 1
    assert equal_error_accuracy(present, np.zeros(2500)) == 0.5
    with pytest.raises(ValueError, match="both"):
        equal_error_accuracy([True, True], [0, 1])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_matched_accuracy_is_the_best_of_all_namings(pairs):
    classes, topics = np.transpose(pairs)
    namings = map(np.array, permutations(range(4)))
    best = max(np.mean(names[topics] == classes) for names in namings)
    assert matched_accuracy(classes, topics) == pytest.approx(best)


def test_break_even_precision_is_the_precision_of_the_top_items():
    rng = np.random.default_rng(0)
    present = np.arange(500) < 80
    scores = rng.normal(1.5 * present)
    expected = present[np.argsort(-scores)[:80]].mean()
    assert break_even_precision(present, scores) == pytest.approx(expected)
    assert break_even_precision(present, 0 * scores) == pytest.approx(80 / 500)


@pytest.mark.parametrize(
    ("gap", "word"),
    [(-3.1, "lower"), (-3, "matches"), (3, "matches"), (3.1, "higher"), (20, "higher")],
)
def test_a_number_matches_only_inside_the_margin(gap, word):
    assert match([49 + gap, 51 + gap], 50) == word


def test_no_runs_are_no_match():
    with pytest.raises(ValueError, match="cannot compare"):
        match([np.nan], 50)


@pytest.mark.parametrize(
    ("found", "word"),
    [((2, 1, 3), "holds"), ((2, 0, 4), "inconclusive"), ((-2, -3, -1), "fails")],
)
def test_a_claim_needs_an_interval_clear_of_zero(found, word):
    assert judge(*found) == word


def test_the_bootstrap_agrees_with_scipys():
    a, b = 100 * (np.random.default_rng(1).random((2, 3, 400)) < [[[0.8]], [[0.7]]])
    gaps = a.mean(axis=0) - b.mean(axis=0)
    theirs = bootstrap([gaps], np.mean, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(paired_bootstrap(a, b), [gaps.mean(), *theirs], atol=0.4)
