import pytest

from lmvlib.study.metrics import paired_interval, verdict
from lmvlib.study.page import spread


def test_paired_interval_by_hand():
    # Differences 1, 2, 3 have a standard error of 1 / sqrt(3); t(2) is 4.303.
    half = 4.303 / 3**0.5
    found = paired_interval([11, 52, 93], [10, 50, 90])
    assert found == pytest.approx((2, 2 - half, 2 + half), abs=1e-3)


@pytest.mark.parametrize(
    ("ours", "expected"),
    [([76, 78], "reproduced"), ([76, 77], "not reproduced"), (83.1, "exceeded")],
)
def test_verdict(ours, expected):
    assert verdict(ours, 80) == expected


def test_spread_is_the_sample_deviation():
    assert spread([1, 3]) == "2.0 ± 1.4" and spread(2.25, 2) == "2.25"
