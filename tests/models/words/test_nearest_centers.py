import numba
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from lmvlib.models.words.nearest_centers import NearestCenters


def points(n, D, seed):
    return np.random.default_rng(seed).normal(size=(n, D)).astype(np.float32)


def assert_nearest(X, centers, k):
    """Compare distances, since rounding may order a near tie either way."""
    found = NearestCenters(centers).query(X, k)
    distances = cdist(X, centers, "sqeuclidean")
    assert found.shape == (len(X), k) and found.dtype == np.int32
    assert np.all(np.diff(np.sort(found)) > 0)
    chosen = np.take_along_axis(distances, found, axis=1)
    assert_allclose(chosen, np.sort(distances)[:, :k], atol=1e-5 * np.median(distances))


@given(st.integers(1, 140), st.integers(1, 70), st.integers(1, 20), st.integers(1, 70))
@example(65, 33, 128, 33)  # one more row and centre than the kernel's blocks hold
@example(64, 32, 1, 1)
@example(3, 1000, 64, 16)
def test_agreement_with_scipy(n, W, D, k):
    assert_nearest(points(n, D, 0), points(W, D, 1), min(k, W))


@pytest.mark.parametrize("scale, shift", [(1, 1e4), (1e-8, 0), (1e14, 0)])
def test_units_and_origin_do_not_matter(scale, shift):
    X, centers = (scale * points(50, 8, seed) + shift for seed in (0, 1))
    assert_nearest(X, centers, 3)


def test_a_distant_centre_does_not_blur_the_others():
    assert_nearest(points(50, 8, 0), np.vstack([points(20, 8, 1), np.full(8, 1e6)]), 3)


@pytest.mark.parametrize("dtype", [np.float64, np.uint8])
def test_other_types_and_strides(dtype):
    X, centers = (np.abs(50 * points(40, 6, seed)).astype(dtype) for seed in (0, 1))
    assert_nearest(np.asfortranarray(X)[::2], centers[::-1], 2)


def test_a_tie_goes_to_the_lower_number():
    centers = np.tile(points(20, 4, 0), (3, 1))
    found = NearestCenters(centers).query(centers[:20], 3)
    assert_array_equal(found, np.arange(60).reshape(3, 20).T)


def test_a_row_depends_on_neither_the_batch_nor_the_threads(monkeypatch):
    # Twins a rounding error apart, so that any change in the arithmetic shows.
    centers = points(20, 16, 0)
    index = NearestCenters(np.vstack([centers, centers + 1e-7 * points(20, 16, 1)]))
    X = points(17_000, 16, 2)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)
    together = index.query(X, 2)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 3)
    assert_array_equal(index.query(X[::-1], 2)[::-1], together)
    for i in range(8150, 8250):
        assert_array_equal(index.query(X[i : i + 1], 2)[0], together[i])


def test_no_rows():
    assert NearestCenters(points(5, 3, 0)).query(np.empty((0, 3)), 2).shape == (0, 2)


@pytest.mark.parametrize("shape, k", [((4, 2), 1), ((3,), 1), ((4, 3), 0), ((4, 3), 6)])
def test_bad_queries(shape, k):
    with pytest.raises(ValueError, match="cannot find"):
        NearestCenters(points(5, 3, 0)).query(np.zeros(shape), k)
