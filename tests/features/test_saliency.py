import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import xlogy
from scipy.stats import entropy

from lmvlib.datasets import photograph
from lmvlib.features import saliency
from lmvlib.features.detectors import dog_frames, full_range
from lmvlib.features.saliency import saliency_frames, saliency_peaks


def plain_peaks(image, radii, step):
    """The definition, with a mask for each disc."""
    bins = np.minimum(image * 16, 15).astype(int)
    rows, columns = np.indices(image.shape)
    found = []
    for y, x in zip(rows[::step, ::step].flat, columns[::step, ::step].flat):
        room = min(y, x, image.shape[0] - 1 - y, image.shape[1] - 1 - x)
        squared = (rows - y) ** 2 + (columns - x) ** 2
        for r in (r for r in radii if r < room):
            discs = [bins[squared <= s**2] for s in (r - 1, r, r + 1)]
            p = [np.bincount(disc, minlength=16) / len(disc) for disc in discs]
            h = entropy(p, axis=1)
            if h[1] > max(h[0], h[2]) + 1e-9:
                weight = r**2 / (2 * r - 1) * np.abs(p[1] - p[0]).sum()
                found.append((x + 0.5, y + 0.5, r, h[1] * weight))
    return np.reshape(found, (-1, 4))


def test_peaks_on_a_photograph_match_the_definition():
    image = photograph("camera")[130:175, 230:280]
    expected = plain_peaks(image, range(5, 16), step=2)
    assert len(expected) > 50
    np.testing.assert_allclose(saliency_peaks(image), expected, rtol=1e-5)


@given(
    shape=st.tuples(st.integers(1, 14), st.integers(1, 14)),
    smallest=st.integers(1, 3),
    step=st.integers(1, 3),
)
def test_peaks_match_the_definition_up_to_the_border(shape, smallest, step):
    image = np.random.default_rng(shape).choice([0, 0.3, 1], shape)
    np.testing.assert_allclose(
        saliency_peaks(image, (2 * smallest, 10), step),
        plain_peaks(image, range(smallest, 6), step),
        rtol=1e-5,
    )


def test_the_compiled_kernel_rounds_exactly_as_python_does(monkeypatch):
    """So it gives the same bits just after compiling as from the cache."""
    bins = np.random.default_rng(0).integers(16, size=(20, 20))
    # The large term cancels in the entropy, and leaves its rounding error behind.
    n = np.arange(200.0)
    arguments = bins, np.arange(2, 7), 1, xlogy(n, n) + 1e12 * n
    compiled = saliency._peaks(*arguments)

    def store(array, at, vector):
        array.flat[at : at + 16] = vector

    monkeypatch.setattr(saliency, "store", store)
    monkeypatch.setattr(saliency, "load", lambda array, at: array[at : at + 16])
    monkeypatch.setattr(saliency, "splat", lambda value: np.full(16, value, "float32"))
    assert len(compiled) > 5
    np.testing.assert_array_equal(compiled, saliency._peaks.py_func(*arguments))


def test_a_spot_is_salient_where_it_fills_half_of_the_disc():
    y, x = np.indices((80, 100))
    spot = (x - 60) ** 2 + (y - 40) ** 2 <= 7**2
    np.testing.assert_allclose(saliency_frames(spot)[0], (60.5, 40.5, 20), atol=2)


def test_frames_are_the_best_peaks_that_no_better_disc_covers():
    image = photograph("coins")
    frames, peaks = saliency_frames(image), saliency_peaks(image)
    assert 100 <= len(frames) <= 200
    np.testing.assert_array_equal(
        frames[0] / (1, 1, 2), peaks[peaks[:, 3].argmax(), :3]
    )
    covers = cdist(frames[:, :2], frames[:, :2]) <= frames[:, 2:] / 2
    assert not np.triu(covers, 1).any()
    np.testing.assert_array_equal(saliency_frames(image, n_patches=7), frames[:7])
    assert len(saliency_frames(image, threshold=1)) == 1


@pytest.mark.parametrize("detect", [saliency_frames, dog_frames])
@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_fewer_bits_in_a_16_bit_image_give_the_same_frames(detect, bits):
    levels = np.rint(photograph("camera")[100:260, 200:360] * (2**bits - 1))
    expected = detect(levels / (2**bits - 1))
    assert len(expected) > 10
    np.testing.assert_array_equal(detect(levels.astype(np.uint16)), expected)


def test_a_dark_8_bit_image_is_not_stretched():
    dark = np.arange(12, dtype=np.uint8).reshape(3, 4)
    np.testing.assert_allclose(full_range(dark), dark / 255)


@pytest.mark.parametrize("shape", [(1, 1), (9, 200), (60, 60)])
def test_a_tiny_or_flat_image_has_no_frame(shape):
    assert saliency_frames(np.ones(shape)).shape == (0, 3)


@pytest.mark.parametrize(
    ("name", "value"),
    [("step", 0), ("sizes", (1, 30)), ("n_patches", 0), ("threshold", np.nan)],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        saliency_frames(np.zeros((40, 40)), **{name: value})
