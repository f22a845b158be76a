"""Opponent SIFT, and where every extractor says that its patches are."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.ndimage import gaussian_filter
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from lmvlib import DenseSIFT, KMeansVocabulary, PatchFeatures, Segmenter, load, save
from lmvlib.features.patches import DESCRIPTORS, DETECTORS
from lmvlib.features.sift import sift_descriptors
from lmvlib.io.images import LUMA

COLOR = DenseSIFT(60, sizes=(50, 80), color="opponent")
GREY = DenseSIFT(60, sizes=(50, 80))
# Hues of zero luma, which is all that a grey extractor sees.
RED, BLUE = np.eye(3)[[0, 2]] - LUMA[[0, 2], None]


def blots(seed, shape=(48, 48)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return (noise - noise.min()) / np.ptp(noise)


def stained(hue, seed, shape=(48, 48)):
    """A grey texture, with blots of `hue` that leave its brightness alone."""
    grey, stain = 0.35 + 0.3 * blots(seed, shape), blots(1000 + seed, shape)
    return grey[..., None] + 0.35 * stain[..., None] * hue


@pytest.mark.parametrize("weight", [1, 3])
def test_it_is_the_sift_of_three_channels_normalised_as_one(weight):
    rgb = np.dstack([blots(seed, (40, 70)) for seed in range(3)])
    frames = np.array([[20, 20, 16], [45.5, 18, 30]])
    R, G, B = np.moveaxis(rgb, 2, 0)
    channels = (R + G + B) / 3**0.5, (R - G) / 2**0.5, (R + G - 2 * B) / 6**0.5
    parts = []
    for channel, factor in zip(channels, (1, weight, weight)):
        # Far below `contrast`, a descriptor is as long as its raw histogram.
        parts.append(factor * sift_descriptors(channel / 4 + 0.5, frames, contrast=1e3))
    expected = np.hstack(parts) / np.linalg.norm(np.hstack(parts), axis=1)[:, None]
    found = sift_descriptors(rgb, frames, color="opponent", color_weight=weight)
    assert found.shape == (2, 384) and found.dtype == np.float32
    assert_allclose(np.linalg.norm(found, axis=1), 1, rtol=1e-5)
    assert np.all(np.sum(found * expected, axis=1) > 0.99)  # the caps differ


def test_a_grey_file_in_a_colour_set_gets_its_grey_descriptors(tmp_path):
    paths = tmp_path / "grey.png", tmp_path / "colour.png"
    for path, pixels in zip(paths, (blots(0), stained(RED, 0))):
        Image.fromarray(np.uint8(255 * pixels)).save(path)
    grey, colour = COLOR.transform(paths)
    assert_allclose(grey[:, :128], GREY.transform(paths)[0], atol=2e-3)
    assert not grey[:, 128:].any() and colour[:, 128:].any(axis=1).all()


def test_classes_that_differ_only_in_hue_need_colour():
    # Each seed gives both classes the same grey image and the same blots.
    train, test = (
        [stained(hue, seed) for seed in seeds for hue in (RED, BLUE)]
        for seeds in (range(8), range(8, 28))
    )

    def accuracy(*steps):
        model = make_pipeline(*steps, KMeansVocabulary(16, random_state=0), LinearSVC())
        return model.fit(train, [0, 1] * 8).score(test, [0, 1] * 20)

    assert accuracy(COLOR) == 1 and accuracy(GREY) == 0.5
    # The first channel is the mean and not the luma, so show that it is not needed.
    hues = FunctionTransformer(lambda bags: [bag[:, 128:] for bag in bags])
    assert accuracy(COLOR, hues) == 1


def test_a_tint_that_is_the_same_everywhere_is_not_seen():
    grey = 0.35 + 0.3 * blots(0)[..., None]
    red, blue = COLOR.transform([grey + 0.3 * RED, grey + 0.3 * BLUE])
    assert_allclose(red, blue, atol=2e-3)


def test_a_saved_segmenter_finds_a_region_by_its_hue(tmp_path):
    def picture(mask, seed):
        return stained(np.where(mask[..., None], RED, BLUE), seed, mask.shape)

    left = np.tile(np.arange(96) < 48, (96, 1))
    sift = DenseSIFT(900, sizes=(24,), color="opponent")
    model = Segmenter(vocabulary=KMeansVocabulary(24), features=sift, random_state=0)
    save(model.fit([picture(left, 0)], [left]), tmp_path / "m")
    assert load(tmp_path / "m").score([picture(left.T, 1)], [left.T]) > 0.85


def test_an_image_too_small_for_a_patch_has_an_empty_bag():
    sift = DenseSIFT(reference=None, color="opponent")
    assert sift.extract(np.zeros((5, 5, 3))).descriptors.shape == (0, 384)


@pytest.mark.parametrize(
    "setting",
    [{"color": True}, {"color": "rgb"}, {"color_weight": 0}, {"color_weight": 1e30}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must"):
        DenseSIFT(**setting).transform([blots(0)])


@pytest.mark.parametrize(
    "features",
    [
        DenseSIFT(2000, sizes=(12, 24)),
        DenseSIFT(2000, sizes=(12, 24), color="opponent"),
        *(PatchFeatures(d, kind) for d in DETECTORS for kind in DESCRIPTORS),
    ],
    ids=repr,
)
def test_a_small_object_off_centre_is_found_at_its_frames(features):
    image, (x, y), half = np.full((100, 260, 3), 0.5), (200, 30), 12
    # For colour the object is as bright as its ground, so only colour can find it.
    paint = [1, -1, 0] if features.needs_color else [1, 1, 1]
    spot = np.hypot(*np.mgrid[-half:half, -half:half] + 0.5) < 8
    pattern = 0.3 * spot + 0.2 * blots(0, spot.shape)
    image[y - half : y + half, x - half : x + half] += pattern[..., None] * paint
    descriptors, frames = features.extract(image)
    seen = np.linalg.norm(descriptors, axis=1) > 0.05
    away = np.abs(frames[:, :2] - (x, y)).max(axis=1)
    assert (away < half).any() and seen[away < half].all()
    # SIFT's outer cells reach an eighth of a side beyond the frame, and it blurs.
    assert not seen[away > half + 0.625 * frames[:, 2] + 6].any()
    assert_allclose(np.median(frames[seen, :2], axis=0), (x, y), atol=8)
