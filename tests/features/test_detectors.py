import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from skimage.feature import blob_dog

from lmvlib.datasets import photograph
from lmvlib.features.detectors import dog_frames, grid_frames, random_frames


def blobs(*rows, shape=(200, 260)):
    """Gaussian blobs of (x, y, sigma, amplitude) on a middle grey."""
    y, x = np.indices(shape) + 0.5
    return 0.5 + sum(
        a * np.exp(-((x - u) ** 2 + (y - v) ** 2) / (2 * s**2)) for u, v, s, a in rows
    )


def test_the_grid_has_the_papers_spacing_and_sizes():
    x, y, size = grid_frames(np.zeros((250, 300)), random_state=0).T
    assert len(x) == 25 * 30
    np.testing.assert_array_equal(np.unique(x), np.arange(5, 300, 10))
    np.testing.assert_array_equal(np.unique(y), np.arange(5, 250, 10))
    inner = (np.minimum(x, 300 - x) >= 15) & (np.minimum(y, 250 - y) >= 15)
    assert stats.kstest(size[inner], stats.uniform(10, 20).cdf).pvalue > 0.01


def test_random_frames_are_uniform_in_size_and_place():
    x, y, size = random_frames(np.zeros((250, 300)), random_state=0).T
    assert len(x) == 500
    shares = (
        (size - 10) / 20,
        (x - size / 2) / (300 - size),
        (y - size / 2) / (250 - size),
    )
    assert all(stats.kstest(s, "uniform").pvalue > 0.01 for s in shares)


@pytest.mark.parametrize("detect", [grid_frames, random_frames])
@given(height=st.integers(1, 70), width=st.integers(1, 70), seed=st.integers(0, 99))
def test_drawn_frames_fit_in_the_image(detect, height, width, seed):
    frames = detect(np.zeros((height, width)), random_state=seed)
    assert (len(frames) > 0) == (min(height, width) >= 10)
    centres, half = frames[:, :2], frames[:, 2:] / 2
    assert np.all((half >= 5) & (half <= 15))
    assert np.all(centres - half > -1e-4)
    assert np.all(centres + half < np.array([width, height]) + 1e-4)


def test_dog_finds_bright_and_dark_blobs_at_their_scale_strongest_first():
    truth = np.array([(181, 121, 7, -0.45), (61, 51, 3.5, 0.3)])
    frames = dog_frames(blobs(*truth), n_patches=2)
    np.testing.assert_allclose(frames[:, :2], truth[:, :2], atol=1)
    np.testing.assert_allclose(frames[:, 2] / 12, truth[:, 2], rtol=0.25)


def test_dog_agrees_with_scikit_image():
    image = blobs((51, 61, 3, 0.4), (151, 131, 6, 0.4), (201, 51, 4, 0.3))
    theirs = blob_dog(image, 20 / 12, 10, 2 ** (1 / 3), threshold=0.05)
    ours = dog_frames(image, threshold=0.02)
    assert len(ours) == len(theirs) == 3
    distance = cdist(ours[:, :2], theirs[:, 1::-1] + 0.5)
    assert distance.min(axis=1).max() < 1
    sigmas = theirs[distance.argmin(axis=1), 2]
    np.testing.assert_allclose(ours[:, 2] / 12, sigmas, rtol=0.01)


def test_dog_ignores_a_long_ridge():
    y, x = np.indices((200, 260)) + 0.5
    ridge = 0.5 + 0.4 * np.exp(-(((x - 131) / 40) ** 2 + ((y - 101) / 3) ** 2) / 2)
    assert len(dog_frames(ridge)) == 0


def test_dog_has_the_papers_counts_and_sizes_on_a_photograph():
    frames = dog_frames(photograph("coins"))
    assert 100 <= len(frames) <= 500
    assert 20 <= frames[:, 2].min() < frames[:, 2].max() <= 120


@pytest.mark.parametrize("shape", [(1, 1), (5, 90), (6, 6), (90, 90)])
def test_dog_finds_nothing_in_a_tiny_or_flat_image(shape):
    assert dog_frames(np.full(shape, 0.5)).shape == (0, 3)


@pytest.mark.parametrize(
    ("detect", "name", "value"),
    [
        (grid_frames, "spacing", 0),
        (grid_frames, "sizes", (30, 10)),
        (random_frames, "n_patches", 2.5),
        (random_frames, "sizes", 10),
        (dog_frames, "sizes", (2, 30)),
        (dog_frames, "sizes", (20, np.nan)),
        (dog_frames, "threshold", -1),
    ],
)
def test_a_bad_argument_is_named(detect, name, value):
    with pytest.raises(ValueError, match=name):
        detect(np.zeros((40, 40)), **{name: value})
