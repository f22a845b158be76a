import os

import numpy as np
import pytest
from PIL import Image

from lmvlib import LatentMixtureVocabulary, PatchFeatures
from lmvlib.datasets import Dataset
from lmvlib.study import library, storage
from lmvlib.study.bags import describe, fit_once, mean_image, patch_bags

BAGS = list(np.random.default_rng(0).random((4, 30, 3)))
Y = np.array([0, 0, 1, 1])


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """Counts the fits that have been kept."""
    monkeypatch.setattr(storage, "CACHE", tmp_path)
    return lambda: len(list(tmp_path.glob("work/*")))


def words(**changes):
    model = LatentMixtureVocabulary(4, n_sweeps=2, random_state=0)
    return model.set_params(**changes)


def test_an_equal_fit_is_shared_and_is_the_plain_one(fits):
    first = fit_once(words(), BAGS, Y)
    second = fit_once(words(), [bag.copy() for bag in BAGS], Y.copy())
    assert fits() == 1
    for model in first, second:
        np.testing.assert_array_equal(model.means_, words().fit(BAGS, Y).means_)


def test_another_setting_seed_bag_or_label_is_another_fit(fits):
    fit_once(words(), BAGS, Y)
    fit_once(words(beta=1.0), BAGS, Y)
    fit_once(words(random_state=1), BAGS, Y)
    fit_once(words(), [*BAGS[:3], BAGS[3] + 1], Y)
    fit_once(words(), BAGS, Y[::-1])
    assert fits() == 5


def test_an_edit_to_the_models_code_is_another_fit(fits, monkeypatch):
    fit_once(words(), BAGS, Y)
    monkeypatch.setattr(library, "HASH", "edited")
    fit_once(words(), BAGS, Y)
    assert fits() == 2


def test_an_image_replaced_under_its_name_is_described_again(fits, tmp_path):
    def bag(seed):
        pixels = np.random.default_rng(seed).integers(256, size=(40, 40), dtype="uint8")
        Image.fromarray(pixels).save(path := tmp_path / "a.bmp")
        os.utime(path, (0, 0))  # the same size and date
        [found] = describe(Dataset([path], np.array([0]), ["a"]), {"n_patches": 20})
        [patches] = patch_bags(PatchFeatures(), [path])
        return found.tobytes(), patches.tobytes()

    first, second = bag(0), bag(1)
    assert first[0] != second[0] and first[1] != second[1]
    assert bag(0) == first and fits() == 4


def test_the_mean_image_weighs_images_of_any_size_equally(tmp_path):
    paths = [tmp_path / "dark.png", tmp_path / "light.png"]
    Image.new("L", (8, 6), 20).save(paths[0])
    Image.new("L", (50, 90), 200).save(paths[1])
    assert mean_image(paths, 3).tolist() == [[110] * 3] * 3
