"""Equation 4, against a loop over patches with SciPy's densities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import truncnorm

from lmvlib.features.maps import pixel_map


@given(st.integers(0, 1000), st.sampled_from([0.15, 0.25, 1.0]))
def test_a_pixel_is_the_weighted_mean_of_its_patches(seed, spread):
    rng = np.random.default_rng(seed)
    frames = rng.uniform([0, 0, 4], [30, 20, 15], (12, 3))
    frames[6:, 1:] = frames[:6, 1:]  # shared rows, as in a grid
    values, (y, x) = rng.random(12), np.indices((20, 30)) + 0.5
    density = truncnorm(-0.5 / spread, 0.5 / spread, scale=spread).pdf
    weights = np.array(
        [density((x - a) / s) * density((y - b) / s) / s**2 for a, b, s in frames]
    )
    held = weights.sum(axis=0) > 0
    expected = values @ weights[:, held] / weights[:, held].sum(axis=0)
    found = pixel_map(frames, values, (20, 30), spread)
    np.testing.assert_allclose(found[held], expected, atol=1e-5)


def test_margins_repeat_their_neighbours_and_holes_take_the_mean():
    found = pixel_map([[3, 3, 2], [9, 3, 2]], [0.2, 0.8], (6, 12))
    row = np.repeat([0.2, 0.5, 0.8], 4)
    np.testing.assert_allclose(found, np.tile(row, (6, 1)), atol=1e-6)


@pytest.mark.parametrize("n_frames", [0, 2])
def test_values_must_match_the_frames(n_frames):
    with pytest.raises(ValueError, match="shapes"):
        pixel_map(np.ones((n_frames, 3)), np.ones(n_frames // 2), (4, 4))
