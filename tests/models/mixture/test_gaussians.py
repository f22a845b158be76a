import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from lmvlib.models.mixture.gaussians import Gaussians, group_by_word

seeds = st.integers(0, 2**32)


def random_gaussians(W, D, rng):
    A = rng.normal(size=(W, D, 2 * D + 2))
    covariances = A @ A.mT / (2 * D + 2) + 0.1 * np.eye(D)
    return Gaussians.from_covariances(rng.normal(size=(W, D)), covariances), covariances


# The kernel works on whole vectors and several rows: try every remainder.
@given(
    st.integers(1, 5), st.integers(1, 40), st.integers(0, 30), st.integers(1, 4), seeds
)
@example(3, 16, 13, 2, 0)
@example(3, 48, 25, 3, 0)
@example(2, 128, 9, 2, 0)
def test_log_density_matches_scipy(W, D, n, K, seed):
    rng = np.random.default_rng(seed)
    gaussians, covariances = random_gaussians(W, D, rng)
    X, words = rng.normal(size=(n, D)), rng.integers(W, size=(n, K))
    every = np.column_stack(
        [
            stats.multivariate_normal(mean, covariance).logpdf(X)
            for mean, covariance in zip(gaussians.means, covariances)
        ]
    )
    expected = np.take_along_axis(every, words, axis=1)
    assert_allclose(gaussians.log_density(X, words), expected, rtol=1e-4, atol=1e-4)
    assert_allclose(gaussians.covariances(), covariances, atol=1e-5)


@given(st.integers(1, 40), seeds)
def test_a_density_does_not_depend_on_the_other_rows(D, seed):
    rng = np.random.default_rng(seed)
    gaussians, _ = random_gaussians(4, D, rng)
    X, words = rng.normal(size=(20, D)), rng.integers(4, size=(20, 3))
    alone = [gaussians.log_density(X[[i]], words[[i]])[0] for i in range(20)]
    assert_array_equal(gaussians.log_density(X, words), alone)


@given(st.integers(1, 9), st.integers(0, 12), st.integers(1, 4), seeds)
def test_grouping_lists_every_pair_under_its_word(W, n, K, seed):
    words = np.random.default_rng(seed).integers(W, size=(n, K), dtype=np.int32)
    pairs, starts = group_by_word(words, W)
    assert len(starts) == W + 1
    for w in range(W):
        assert_array_equal(pairs[starts[w] : starts[w + 1]], np.argwhere(words == w))


@pytest.mark.parametrize(
    ("shape", "words", "message"),
    [
        ((2, 4), [[0], [1]], "X must have shape"),
        ((3, 3), [[0], [1]], "X must have shape"),
        ((2, 3), [0, 1], "X must have shape"),
        ((2, 3), [[0], [2]], "between 0 and 1"),
        ((2, 3), [[-1], [1]], "between 0 and 1"),
    ],
)
def test_bad_input_never_reaches_the_kernel(shape, words, message):
    gaussians, _ = random_gaussians(2, 3, np.random.default_rng(0))
    with pytest.raises(ValueError, match=message):
        gaussians.log_density(np.zeros(shape), np.array(words))


def test_factors_must_match_the_means():
    with pytest.raises(ValueError, match="factors"):
        Gaussians(np.zeros((2, 3)), np.ones((2, 2, 2)))
