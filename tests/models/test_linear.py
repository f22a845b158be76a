"""The linear classifier's mathematics."""

import numpy as np
import pytest
from scipy.special import softmax

from lmvlib.models.linear import (
    USUAL_TEMPERATURE,
    fit_scores,
    fit_temperature,
    unit_rows,
)


def test_counts_become_square_roots_and_other_rows_keep_their_direction():
    np.testing.assert_allclose(unit_rows([[9, 16], [0, 0]]), [[0.6, 0.8], [0, 0]])
    np.testing.assert_allclose(unit_rows([[-3.0, 4.0]]), [[-0.6, 0.8]])


def test_the_scores_solve_a_regression_in_which_classes_weigh_alike():
    X, y = np.random.default_rng(0).random((12, 5)), np.repeat([0, 1], [9, 3])
    A, weight = np.c_[X, np.ones(12)], np.repeat([6 / 9, 6 / 3], [9, 3])
    penalty = np.diag([1, 1, 1, 1, 1, 0])
    expected = np.linalg.solve(A.T * weight @ A + penalty, A.T * weight @ np.eye(2)[y])
    np.testing.assert_allclose(np.column_stack(fit_scores(X, y)), expected.T)


@pytest.mark.parametrize("slope", [0.3, 3])
def test_many_hidden_rows_give_the_true_probabilities(slope):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 1))
    true = softmax(slope * X * [0, 1], axis=1)[:, 1]
    y = (rng.random(len(X)) < true).astype(int)
    temperature = fit_temperature(X, y, np.arange(len(X)) % 2 == 0)
    weights, offsets = fit_scores(X, y)
    p = softmax((X @ weights.T + offsets) / temperature, axis=1)[:, 1]
    assert np.abs(p - true).mean() < 0.02


def test_two_right_answers_do_not_bring_certainty():
    y = np.array([0, 1, 0, 1])
    temperature = fit_temperature(np.eye(2)[y], y, np.arange(4) < 2)
    assert 0.8 * USUAL_TEMPERATURE < temperature <= USUAL_TEMPERATURE
