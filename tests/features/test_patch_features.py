from functools import partial

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from lmvlib import KMeansVocabulary, PatchFeatures, ThemeModel
from lmvlib.datasets import make_tiles
from lmvlib.features.detectors import dog_frames
from lmvlib.features.patches import DETECTORS

TILES, LABELS = make_tiles(n_per_class=6)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize(("descriptor", "width"), [("pixels", 121), ("sift", 128)])
def test_a_bag_does_not_depend_on_its_batch(detector, descriptor, width):
    features = PatchFeatures(detector, descriptor)
    tiny, _, bag = features.transform([np.zeros((3, 3)), TILES[0], TILES[-1]])
    assert tiny.shape == (0, width)
    assert bag.dtype == np.float32
    assert len(bag) > 5
    np.testing.assert_array_equal(bag, clone(features).transform(TILES[-1:])[0])


def test_sizes_are_drawn_afresh_for_each_image_and_seed():
    frames = PatchFeatures().detect(TILES[0])
    assert not np.array_equal(frames, PatchFeatures().detect(TILES[1]))
    assert not np.array_equal(frames, PatchFeatures(random_state=1).detect(TILES[0]))


def test_a_file_and_its_array_give_the_same_bag(tmp_path):
    pixels = np.uint8(255 * TILES[0])
    Image.fromarray(pixels).save(tmp_path / "tile.png")
    from_file, from_array = PatchFeatures().transform([tmp_path / "tile.png", pixels])
    np.testing.assert_array_equal(from_file, from_array)


def test_a_function_can_be_the_detector():
    patches = PatchFeatures(partial(dog_frames, n_patches=4)).extract(TILES[-1])
    np.testing.assert_array_equal(patches.frames, dog_frames(TILES[-1])[:4])
    assert patches.descriptors.shape == (4, 121)


@pytest.mark.parametrize("descriptor", ["pixels", "sift"])
def test_damping_fades_a_faint_image(descriptor):
    faint = 0.5 + 0.01 * TILES[-1]
    full, damped = (
        np.linalg.norm(PatchFeatures("grid", descriptor, damping=d).transform([faint]))
        for d in (0, 0.1)
    )
    assert damped < 0.2 * full


def test_a_pipeline_tells_textures_apart():
    pipeline = make_pipeline(
        PatchFeatures(),
        KMeansVocabulary(20, random_state=0),
        ThemeModel(4, random_state=0),
    ).fit(TILES, LABELS)
    assert pipeline.score(*make_tiles(n_per_class=6, part="test")) > 0.7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("detector", "mser"),
        ("descriptor", "hog"),
        ("damping", -1),
        ("random_state", None),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        PatchFeatures(**{name: value}).transform(TILES[:1])


def test_a_lone_path_is_refused():
    with pytest.raises(ValueError, match="must be a list"):
        PatchFeatures().transform("photo.jpg")


def test_a_lone_colour_image_is_refused():
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        PatchFeatures().transform(np.zeros((40, 40, 3)))
