import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from lmvlib.models.themes.dirichlet import expected_log, fit_dirichlet, log_density

THETA = np.array([[0.05, 0.3, 2.0], [40.0, 10.0, 250.0]])


def test_density_and_expectation_agree_with_scipy():
    pi, theta = np.array([0.2, 0.3, 0.5]), THETA[0]
    assert_allclose(log_density(theta, np.log(pi)), stats.dirichlet.logpdf(pi, theta))
    marginal = stats.beta(theta[2], theta[:2].sum())
    assert_allclose(expected_log(theta)[2], marginal.expect(np.log), rtol=1e-6)


@pytest.mark.parametrize("start", [1e-4, 1.0, 1e4])
def test_exact_statistics_give_back_theta_from_any_start(start):
    found = fit_dirichlet(np.full((2, 3), start), expected_log(THETA), False)
    assert_allclose(found, THETA, rtol=1e-5)


def test_fixed_precision_agrees_with_a_general_optimiser():
    log_pi = expected_log(THETA)
    found = fit_dirichlet(np.full((2, 3), 10.0), log_pi, keep_precision=True)
    for row, target in zip(found, log_pi):
        best = optimize.minimize(
            lambda u, target=target: -log_density(30 * special.softmax(u), target),
            np.zeros(3),
        )
        assert_allclose(row, 30 * special.softmax(best.x), rtol=1e-4)


rows = arrays(float, (2, 4), elements=st.floats(-8, 8)).map(np.exp)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(rows, rows, st.booleans())
def test_newton_never_descends_or_leaves_the_domain(start, gamma, keep_precision):
    log_pi = expected_log(gamma)
    found = fit_dirichlet(start, log_pi, keep_precision)
    assert (found > 0).all()
    assert (log_density(found, log_pi) >= log_density(start, log_pi)).all()
    if keep_precision:
        assert_allclose(found.sum(axis=1), start.sum(axis=1))
