import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore

from lmvlib.features.pixels import pixel_descriptors

IMAGE = np.random.default_rng(0).random((30, 40), np.float32)


@given(
    left=st.integers(-8, 36),
    top=st.integers(-8, 26),
    size=st.integers(10, 30),
    damping=st.sampled_from([0, 0.05]),
)
def test_cells_are_exact_means_and_the_border_repeats(left, top, size, damping):
    patch = np.pad(IMAGE, 40, "edge")[40 + top :, 40 + left :][:size, :size]
    # Enlarged 11 times, each cell is a whole number of pixels.
    fine = np.kron(patch, np.ones((11, 11)))
    v = fine.reshape(11, size, 11, size).mean(axis=(1, 3)).ravel()
    frame = [[left + size / 2, top + size / 2, size]]
    np.testing.assert_allclose(
        pixel_descriptors(IMAGE, frame, damping=damping)[0],
        (v - v.mean()) / np.sqrt(v.var() + damping**2),
        atol=1e-5,
    )


def test_without_damping_it_is_the_z_score_whatever_the_lighting():
    expected = zscore(IMAGE[:11, 3:14], axis=None).ravel()
    for image in (IMAGE, 0.6 + 0.1 * IMAGE):
        got = pixel_descriptors(image, [[8.5, 5.5, 11]], damping=0)[0]
        np.testing.assert_allclose(got, expected, atol=1e-4)


def test_a_flat_patch_gives_zeros():
    flat = pixel_descriptors(
        np.full((300, 300), 0.7), [[280.3, 270.1, 13.7]], damping=0
    )
    np.testing.assert_allclose(flat, 0, atol=1e-4)


def test_no_frame_gives_an_empty_bag():
    assert pixel_descriptors(IMAGE, np.empty((0, 3)), side=5).shape == (0, 25)


@pytest.mark.parametrize(
    "frames", [[1, 2, 3], [[1, 2]], [[1, 2, 0]], [[np.nan, 2, 3]], [[1, 1e300, 3]]]
)
def test_bad_frames_are_refused(frames):
    with pytest.raises(ValueError, match="frames"):
        pixel_descriptors(IMAGE, frames)
