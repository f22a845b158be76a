import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lmvlib.datasets import make_bags

MODEL = {
    "theta": np.array([[0.9, 0.1], [0.3, 0.7]]),
    "phi": np.array([[0.6, 0.4, 0.0], [0.1, 0.2, 0.7]]),
    "means": np.array([[0.0, 0.0], [3.0, -1.0], [-2.0, 5.0]]),
    "covariances": np.array(
        [np.eye(2), [[2, 1.2], [1.2, 1]], [[0.5, -0.4], [-0.4, 1]]]
    ),
}


def test_each_stage_follows_its_distribution():
    X, w, z = make_bags(**MODEL, n_patches=40_000)
    for m, theta in enumerate(MODEL["theta"]):
        joint = np.bincount(3 * z[m] + w[m], minlength=6).reshape(2, 3) / 40_000
        assert_allclose(joint, theta[:, None] * MODEL["phi"], atol=0.012)
        for word in range(3):  # the same Gaussian in every image
            x = X[m, w[m] == word]
            assert_allclose(x.mean(axis=0), MODEL["means"][word], atol=0.08)
            assert_allclose(np.cov(x.T), MODEL["covariances"][word], atol=0.12)


@given(st.integers(0, 20), st.integers(0, 2**32))
def test_shapes_support_and_seed(n, seed):
    first = make_bags(**MODEL, n_patches=n, seed=seed)
    assert first.bags.shape == (2, n, 2)
    assert first.words.shape == first.topics.shape == (2, n)
    assert np.all(MODEL["phi"][first.topics, first.words] > 0)
    again = make_bags(**MODEL, n_patches=n, seed=np.random.default_rng(seed))
    assert_array_equal(first.bags, again.bags)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("theta", [[0.5, 0.6]]),
        ("theta", [0.5, 0.5]),
        ("theta", [[1.0]]),
        ("phi", [[1.5, -0.5, 0], [1, 0, 0]]),
        ("phi", np.full((2, 3), np.nan)),
        ("means", np.zeros((2, 2))),
        ("means", np.full((3, 2), np.inf)),
        ("covariances", np.eye(2)),
        ("covariances", np.zeros((3, 2, 2))),
        ("covariances", [[[1, 0.5], [0, 1]]] * 3),
        ("n_patches", -1),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        make_bags(**MODEL | {"n_patches": 5, name: value})
