"""What every vocabulary does with generators, seeds and bags on another scale."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from lmvlib import (
    DenseSIFT,
    FisherVectors,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    SpatialPyramid,
    load,
    save,
)
from lmvlib.datasets import make_tiles

IMAGES, _ = make_tiles(["brick", "grass", "gravel"], 3, 64)
SIFT = DenseSIFT(60)
BAGS = SIFT.transform(IMAGES)
BYTES = [np.uint8((512 * bag).clip(0, 255)) for bag in BAGS]
PIXELS = [image.reshape(-1, 16) for image in IMAGES]  # of many lengths
WORDS = KMeansVocabulary(4, random_state=0)
VOCABULARIES = [
    WORDS,
    FisherVectors(2, n_components=4, random_state=0),
    LatentMixtureVocabulary(4, n_components=4, n_sweeps=2, random_state=0),
]
each_vocabulary = pytest.mark.parametrize("model", VOCABULARIES)


@pytest.mark.parametrize(
    ("model", "X"),
    [
        *[(model, BAGS) for model in VOCABULARIES],
        (SpatialPyramid(SIFT, WORDS, random_state=0), IMAGES),
    ],
)
def test_fit_transform_takes_a_generator(model, X):
    expected = clone(model).fit(X).transform(X)
    assert_array_equal(clone(model).fit_transform(x for x in X), expected)
    table = clone(model).set_output(transform="pandas").fit_transform(iter(X))
    assert_array_equal(table, expected)


@each_vocabulary
def test_numpys_global_seed_fixes_a_fit_without_a_seed_of_its_own(model):
    def rows(seed):
        np.random.seed(seed)  # noqa: NPY002
        return clone(model).set_params(random_state=None).fit_transform(BAGS)

    assert_array_equal(rows(1), rows(1))
    assert not np.array_equal(rows(1), rows(2))


@each_vocabulary
@pytest.mark.parametrize(
    ("training", "new"),
    [
        (BAGS, BYTES[0]),
        (BYTES, BAGS[0]),
        (BAGS, 2 * BAGS[0]),
        (BAGS, BAGS[0] / 2),
        (PIXELS, PIXELS[0] / np.linalg.norm(PIXELS[0], axis=1)[:, None] / 9),
        (PIXELS, 255 * PIXELS[0]),
        ([np.rint(255 * bag) for bag in PIXELS], PIXELS[0]),
    ],
)
def test_a_bag_on_another_scale_is_refused(model, training, new, tmp_path):
    save(clone(model).fit(training), tmp_path / "m")
    with pytest.raises(ValueError, match=r"bags\[1\] is on another scale"):
        load(tmp_path / "m").transform([training[0], new])


@pytest.mark.parametrize(
    "features",
    [
        SIFT,
        DenseSIFT(60, sizes=(48,), root=False),
        DenseSIFT(60, contrast=0.03),
        DenseSIFT(60, sizes=(48,), contrast=0.003),
        DenseSIFT(60, color="opponent"),
        PatchFeatures("grid", "pixels"),
        PatchFeatures("grid", "pixels", damping=0),
        PatchFeatures("grid", "sift"),
    ],
)
def test_flat_dark_and_tiny_images_are_on_the_training_scale(features):
    model = clone(WORDS).fit(features.transform(IMAGES))
    noise = np.random.default_rng(0).random((64, 64))
    ramp = np.tile(np.linspace(0, 1, 64), (64, 1))
    flat = [np.full((64, 64), grey) for grey in (0.0, 0.3, 1.0)]
    stripes = 0.5 + 0.5 * np.sin(40 * ramp)
    patterns = IMAGES[0], noise, ramp, stripes, np.eye(64)
    faint = [gain * pattern for gain in np.logspace(-6, 0, 7) for pattern in patterns]
    bags = features.transform([*flat, *faint, noise[:12, :12], noise[:3, :3]])
    assert model.transform(bags).sum(axis=1).tolist() == [len(bag) for bag in bags]
