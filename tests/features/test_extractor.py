"""A new extractor is one method."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from lmvlib import DenseSIFT, Extractor, KMeansVocabulary, PatchFeatures, Segmenter


class Cells(Extractor):
    """The grey values of each 4 x 4 cell."""

    def find_patches(self, image):
        y, x = np.mgrid[2 : len(image) - 1 : 4, 2 : image.shape[1] - 1 : 4].reshape(
            2, -1
        )
        cells = [image[i - 2 : i + 2, j - 2 : j + 2].ravel() for i, j in zip(y, x)]
        return cells, np.column_stack([x, y, np.full(len(x), 4)])


def noisy(bright, seed):
    return 0.5 * bright + 0.5 * np.random.default_rng(seed).random((40, 40))


def test_it_reads_files_and_colour(tmp_path):
    Image.new("RGB", (8, 4), "white").save(tmp_path / "a.png")
    bags = Cells().transform([tmp_path / "a.png", np.zeros((4, 4, 3), np.uint8)])
    assert [bag.tolist() for bag in bags] == [[[1] * 16] * 2, [[0] * 16]]


def test_it_begins_a_pipeline():
    y = np.arange(12) % 2
    images = [noisy(c, seed) for seed, c in enumerate(y)]
    steps = Cells(), KMeansVocabulary(4, random_state=0), LogisticRegression()
    pipeline = clone(make_pipeline(*steps)).fit(images[:6], y[:6])
    assert pipeline.score(images[6:], y[6:]) == 1


def test_it_serves_a_segmenter():
    left = np.tile(np.arange(40) < 20, (40, 1))
    model = Segmenter(4, features=Cells(), random_state=0).fit([noisy(left, 0)], [left])
    assert model.score([noisy(left.T, 1)], [left.T]) > 0.95


@pytest.mark.parametrize(
    ("features", "n"), [(Cells(), 16), (DenseSIFT(9), 128), (PatchFeatures("dog"), 121)]
)
def test_bags_stay_arrays_when_tables_are_asked_for(features, n):
    with config_context(transform_output="pandas"):
        [bag] = features.set_output(transform="pandas").fit_transform([noisy(0, 0)])
    assert_array_equal(bag, features.extract(noisy(0, 0)).descriptors, strict=True)
    assert len(set(features.get_feature_names_out())) == bag.shape[1] == n


@pytest.mark.parametrize("frames", [np.ones((1, 3)), np.ones((2, 2)), np.ones(2)])
def test_frames_that_do_not_fit_are_refused(frames):
    class Wrong(Extractor):
        def find_patches(self, image):
            return np.ones((2, 5)), frames

    with pytest.raises(ValueError, match="a frame for each descriptor"):
        Wrong().transform([noisy(0, 0)])


def test_the_missing_method_is_named():
    with pytest.raises(NotImplementedError, match="find_patches"):
        Extractor().extract(noisy(0, 0))


class ColorCells(Cells):
    needs_color = True


def test_one_that_needs_colour_gets_it(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "a.png")
    bags = ColorCells().transform([tmp_path / "a.png", np.ones((4, 4))])
    assert [bag.tolist() for bag in bags] == [[[1, 0, 0] * 16], [[1, 1, 1] * 16]]
    assert_array_equal(ColorCells().extract(tmp_path / "a.png").descriptors, bags[0])


def test_a_segmenter_hands_on_the_colour():
    def picture(mask, seed):  # red on green, equally bright
        colours = np.where(mask[..., None], [0.587, 0, 0], [0, 0.299, 0])
        return colours + 0.2 * noisy(0, seed)[..., None]

    left = np.tile(np.arange(40) < 20, (40, 1))
    model = Segmenter(4, features=ColorCells(), random_state=0)
    model.fit([picture(left, 0)], [left])
    assert model.score([picture(left.T, 1)], [left.T]) > 0.95
