"""The pyramid, against a direct count and Lazebnik's kernel."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lmvlib import (
    DenseSIFT,
    Extractor,
    FisherVectors,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    SpatialPyramid,
)
from lmvlib.models.words.pyramid import pyramid_cells

IMAGES = list(np.random.default_rng(0).random((4, 24, 56), np.float32))
WORDS = KMeansVocabulary(5, random_state=0)


class Pixels(Extractor):
    """Each pixel is a patch, described by its value, `width` times."""

    def __init__(self, width=1):
        self.width = width

    def find_patches(self, image):
        y, x = np.indices(image.shape).reshape(2, -1) + 0.5
        return image.reshape(-1, 1).repeat(self.width, 1), np.c_[x, y, np.ones_like(x)]


def cut(image, level):
    rows = np.vsplit(image, 2**level)
    return [c.reshape(-1, 1) for row in rows for c in np.hsplit(row, 2**level)]


def test_it_counts_each_cell_of_a_wide_image():
    model = SpatialPyramid(Pixels(), WORDS).fit(IMAGES)
    counts = [model.vocabulary_.transform(cut(IMAGES[0], level)) for level in range(3)]
    expected = np.vstack([counts[0] / 4, counts[1] / 4, counts[2] / 2]) / (24 * 56)
    assert_allclose(model.transform(IMAGES)[0], expected.ravel(), rtol=1e-6)
    assert model.transform([]).shape == (0, len(model.get_feature_names_out()))


@pytest.mark.parametrize("L", range(4))
def test_the_intersection_of_two_rows_is_the_pyramid_match_kernel(L):
    model = SpatialPyramid(Pixels(), WORDS, L + 1).fit(IMAGES)
    count, (a, b) = model.vocabulary_.transform, IMAGES[:2]
    matches = [
        np.minimum(count(cut(a, level)), count(cut(b, level))).sum()
        for level in range(L + 1)
    ]
    new = [(matches[k] - matches[k + 1]) / 2 ** (L - k) for k in range(L)]
    rows = model.transform([a, b])
    assert_allclose(rows.min(axis=0).sum(), (matches[L] + sum(new)) / a.size, 1e-5)
    assert_allclose(rows.sum(axis=1), 1, 1e-5)


def test_fisher_vectors_encode_each_cell():
    model = SpatialPyramid(Pixels(), FisherVectors(2), 2, random_state=0).fit(IMAGES)
    whole, cells = (model.vocabulary_.transform(cut(IMAGES[0], k)) for k in (0, 1))
    expected = np.vstack([whole / 2**0.5, cells / 8**0.5]).ravel()
    assert_allclose(model.transform(IMAGES)[0], expected, atol=1e-6)


def test_a_frame_on_or_over_the_border_is_in_the_nearest_cell():
    frames = np.array([[56, 24, 1], [-3, 30, 1], [28, 0, 1]])
    assert pyramid_cells(frames, (24, 56), 2).tolist() == [[0, 0, 0], [4, 3, 2]]


@pytest.mark.parametrize("words", [WORDS, LatentMixtureVocabulary(4, n_sweeps=2)])
def test_only_a_pyramid_tells_an_image_from_itself_upside_down(words):
    tall = [image * np.linspace(0, 1, 24)[:, None] for image in IMAGES]
    images, y = [i for t in tall for i in (t, t[::-1])], ["up", "down"] * 4

    def accuracy(n_levels):
        pyramid = SpatialPyramid(Pixels(), words, n_levels, random_state=0)
        model = make_pipeline(pyramid, LinearSVC(dual=False)).fit(images[:4], y[:4])
        return model.score(images[4:], y[4:])

    assert (accuracy(1), accuracy(2)) == (0.5, 1)


def test_a_fitted_vocabulary_is_kept_and_a_seed_repeats():
    fitted = clone(WORDS).fit([np.arange(9.0)[:, None]])
    frozen = clone(SpatialPyramid(Pixels(), FrozenEstimator(fitted)))
    for model in SpatialPyramid(Pixels(), fitted), frozen:
        assert_array_equal(model.fit(IMAGES).vocabulary_.centers_, fitted.centers_)
        assert model.transform(IMAGES).shape == (4, 105)
    model = SpatialPyramid(Pixels(), KMeansVocabulary(5), random_state=1)
    first = model.fit_transform(IMAGES)
    assert_array_equal(clone(model).fit(iter(IMAGES)).transform(IMAGES[2:]), first[2:])
    assert model.vocabulary.random_state is None


def test_memory_follows_the_batch_and_not_the_number_of_images():
    model = SpatialPyramid(Pixels(64), WORDS, max_descriptors=500)
    model.fit_transform(IMAGES)  # loads the kernels

    def peak(n_images):
        tracemalloc.start()
        model.fit_transform(IMAGES[:1] * n_images)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    all_bags = 240 * IMAGES[0].nbytes * 64
    assert peak(240) < min(1.3 * peak(48), all_bags / 3)


@pytest.mark.parametrize(
    "setting",
    [
        *({"n_levels": n} for n in (0, 2.5, 10**9)),
        *({"max_descriptors": 0}, {"features": WORDS}, {"vocabulary": 200}),
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must"):
        SpatialPyramid(Pixels(), WORDS).set_params(**setting).fit(IMAGES)


def test_bad_images_are_refused():
    model = SpatialPyramid(DenseSIFT(20, sizes=(16,), reference=None), WORDS)
    with pytest.raises(NotFittedError):
        model.transform(IMAGES)
    with pytest.raises(ValueError, match="at least one image"):
        model.fit([])
    with pytest.raises(ValueError, match=r"images\[1\].*too small"):
        model.fit(IMAGES).transform([IMAGES[0], IMAGES[0][:8]])
