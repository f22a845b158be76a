"""The multi-document sampler, against the enumerated posterior of a tiny image."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln

from lmvlib.models.documents.sampler import DocumentSampler
from lmvlib.models.documents.squares import cover

W = np.array([0, 1, 1, 0])
DOCUMENTS = np.array([[0, 1], [0, 1], [1, 2], [2, 0]])
B = np.array([[1.5, 0.4], [0.3, 0.9]])
ALPHA = np.array([0.7, 0.3])


def log_beta(rows):
    return np.sum(gammaln(rows).sum(axis=1) - gammaln(rows.sum(axis=1)))


def posterior(adapt, labels):
    """p(d, z | w) of every state, from the joint and not from the conditional."""
    weights = {}
    topics = [(0, 1) if label < 0 else (label,) for label in labels]
    for d, z in product(product(*DOCUMENTS.tolist()), product(*topics)):
        n_dz, n_zw = np.zeros((3, 2)), np.zeros((2, 2))
        np.add.at(n_dz, (d, z), 1)
        np.add.at(n_zw, (z, W), 1)
        fixed = np.sum(n_zw * np.log(B / B.sum(axis=1, keepdims=True)))
        words = log_beta(n_zw + B) if adapt else fixed
        weights[d + z] = np.exp(log_beta(n_dz + ALPHA) + words)
    return {state: p / sum(weights.values()) for state, p in weights.items()}


def chain(adapt, labels):
    rng = np.random.default_rng(0)
    return DocumentSampler(W, DOCUMENTS, B, ALPHA, rng, adapt=adapt, labels=labels)


CASES = pytest.mark.parametrize(
    ("adapt", "labels"),
    [(True, [-1] * 4), (False, [-1] * 4), (True, [0, -1, -1, 1])],
)


@CASES
def test_states_are_visited_as_often_as_the_posterior_says(adapt, labels):
    sampler, seen, n = chain(adapt, labels), Counter(), 100_000
    for _ in range(n):
        sampler.sweep()
        seen[(*sampler.d.tolist(), *sampler.z.tolist())] += 1
    exact = posterior(adapt, labels)
    assert set(seen) <= set(exact)
    assert sum(abs(seen[s] / n - p) for s, p in exact.items()) / 2 < 0.025


@CASES
def test_run_estimates_each_patchs_probability_of_figure(adapt, labels):
    exact = sum(p * np.array(s[4:]) for s, p in posterior(adapt, labels).items())
    np.testing.assert_allclose(chain(adapt, labels).run(60_000), exact, atol=0.012)


@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from([1e-9, 0.5, 1e6]))
def test_counts_follow_the_state(seed, overlap, alpha):
    rng = np.random.default_rng(seed)
    documents = cover(rng.uniform(0, 50, (40, 2)), [10, 30], overlap)
    w = rng.integers(5, size=40)
    sampler = DocumentSampler(w, documents, rng.uniform(1e-6, 2, (2, 5)), alpha, rng)
    p = sampler.run(3)
    assert np.all((p >= 0) & (p <= 1))
    assert (documents == sampler.d[:, None]).any(axis=1).all()
    for counts, rows in (sampler.n_dz, sampler.d), (sampler.n_wz, w):
        np.subtract.at(counts, (rows, sampler.z), 1)
        assert not counts.any()


@given(st.integers(0, 1000), st.integers(1, 4))
def test_two_points_share_the_squares_that_hold_both(seed, overlap):
    points, side = np.random.default_rng(seed).uniform(0, 25, (12, 2)), 12
    starts = np.arange(-overlap, 3 * overlap) * side / overlap
    corners = np.array(list(product(starts, starts)))[:, None]
    holds = np.all((corners <= points) & (points < corners + side), axis=2) * 1
    documents = cover(points, [side], overlap)
    shared = [[len(set(a) & set(b)) for a in documents] for b in documents]
    np.testing.assert_array_equal(shared, holds.T @ holds)


def test_sizes_share_no_document():
    documents = cover(np.random.default_rng(0).uniform(0, 50, (200, 2)), [10, 10], 2)
    assert not set(documents[:, :4].flat) & set(documents[:, 4:].flat)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"w": W + 1}, "below W"),
        ({"w": W[:3]}, "a row for each patch"),
        ({"documents": DOCUMENTS - 1}, "from 0 up"),
        ({"prior": 0 * B}, "positive"),
        ({"prior": np.nan * B}, "positive"),
        ({"labels": [2, 0, 0, 0]}, "labels"),
        ({"alpha": 0}, "alpha"),
    ],
)
def test_the_kernel_never_sees_bad_input(change, message):
    good = {"w": W, "documents": DOCUMENTS, "prior": B, "alpha": ALPHA}
    with pytest.raises(ValueError, match=message):
        DocumentSampler(**good | change, rng=np.random.default_rng(0))
