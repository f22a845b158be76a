import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from lmvlib import DenseSIFT
from lmvlib.datasets import Dataset
from lmvlib.study import storage
from lmvlib.study.objects import classifier, crop, describe, mean_patches


def saved(path, pixels):
    Image.fromarray(np.uint8(pixels)).save(path)
    return path


def test_a_crop_is_the_square_around_its_frame():
    image = np.random.default_rng(0).random((30, 40), np.float32)
    assert_array_equal(crop(image, (20, 10, 8), 8), image[6:14, 16:24])


def test_mean_patches_average_each_word_over_the_images(tmp_path):
    ramp = np.tile(np.arange(20) * 10, (20, 1))
    pictures = ramp, ramp.T, 190 - ramp
    paths = [saved(tmp_path / f"{m}.png", p) for m, p in enumerate(pictures)]
    whole_image = DenseSIFT(1, sizes=[20], reference=None)
    found = mean_patches(paths, whole_image, [[7], [7], [3]], np.array([[7, 3, 5]]))
    assert_allclose(found[0, 0], (ramp + ramp.T) * 255 / 380, atol=0.51)
    assert_allclose(found[0, 1], (190 - ramp) * 255 / 190, atol=0.51)
    assert not found[0, 2].any()  # a word with no patch


def test_kept_bags_follow_the_features(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "CACHE", tmp_path)
    pixels = np.random.default_rng(0).integers(256, size=(64, 64))
    images = Dataset([saved(tmp_path / "a.png", pixels)], np.zeros(1, int), ["a"])
    for n in 20, 80, 20:
        expected = DenseSIFT(n).transform(images.paths)
        assert_array_equal(describe(images, {"n_patches": n}), expected)


def test_the_classifier_sees_frequencies_not_counts():
    counts = np.random.default_rng(0).poisson(5, (20, 6))
    svm = classifier().fit(counts, np.arange(20) % 2)
    assert_allclose(svm.decision_function(7 * counts), svm.decision_function(counts))
