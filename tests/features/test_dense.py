import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from lmvlib.datasets import photograph
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.sift import sift_descriptors

SETTINGS = {"resolution": 3.0, "blur": 0.7, "contrast": 0.2, "root": False}
RNG = np.random.default_rng(0)
IMAGES = [
    RNG.integers(256, size=shape, dtype=np.uint8)
    for shape in ((60, 80), (70, 45, 3), (5, 90), (40, 40))
]


def dense(n_patches=60, **options):
    settings = SETTINGS | {"sizes": (16, 24), "reference": None}
    return DenseSIFT(n_patches, **settings | options)


@given(
    st.integers(1, 600),
    st.integers(1, 600),
    st.integers(1, 2000),
    st.sampled_from([None, 200]),
)
def test_frames_are_distinct_and_inside_the_image(height, width, n, reference):
    frames = dense(n, sizes=(8, 24.5, 60), reference=reference).frames((height, width))
    centres, half = frames[:, :2], frames[:, 2:] / 2
    assert np.all(centres - half > -1e-9)
    assert np.all(centres + half < np.array([width, height]) + 1e-9)
    assert len(np.unique(frames, axis=0)) == len(frames) <= 1.5 * max(n, 3)


@given(st.integers(150, 900), st.integers(150, 900), st.integers(900, 5000))
def test_each_size_gets_an_even_centred_grid_and_its_share(height, width, n):
    frames = dense(n, sizes=(16, 24, 48)).frames((height, width))
    for size in (16, 24, 48):
        x, y, _ = frames[frames[:, 2] == size].T
        assert len(x) == pytest.approx(n / 3, rel=0.1)
        assert_allclose([x.mean(), y.mean()], [width / 2, height / 2])
        steps = np.concatenate([np.diff(np.unique(x)), np.diff(np.unique(y))])
        assert steps.max() < 1.25 * steps.min()


def test_sizes_follow_the_area_or_are_pixels():
    def sizes(shape, reference):
        return np.unique(dense(reference=reference).frames(shape)[:, 2]).tolist()

    assert sizes((100, 400), 200) == sizes((800, 800), None) == [16, 24]
    assert sizes((200, 800), 200) == [32, 48]


@pytest.mark.parametrize("shape", [(200, 200), (480, 640), (640, 480), (150, 600)])
def test_the_defaults_give_about_1500_patches_of_five_sizes(shape):
    frames = DenseSIFT().frames(shape)
    assert len(frames) == pytest.approx(1500, rel=0.05)
    assert len(np.unique(frames[:, 2])) == 5


@pytest.mark.parametrize("side", [256, 384, 1024])
def test_a_resized_copy_gives_nearly_the_same_bag(side):
    image = photograph("camera")
    copy = Image.fromarray(image).resize((side, side), Image.Resampling.LANCZOS)
    bag, other = DenseSIFT().transform([image, np.asarray(copy).clip(0, 1)])
    moved = np.linalg.norm(bag - other, axis=1)
    to_neighbour = np.linalg.norm(np.diff(bag, axis=0), axis=1)
    assert np.median(moved) < 0.25 * np.median(to_neighbour)


def test_sizes_that_do_not_fit_give_up_their_share():
    frames = dense(100).frames((20, 500))
    assert set(frames[:, 2]) == {16} and len(frames) == 100


def test_the_densest_grid_has_a_patch_at_every_pixel():
    frames = dense(10_000, sizes=[16]).frames((18, 17))
    assert frames.tolist() == [[x, y, 16] for y in (8, 9, 10) for x in (8, 9)]


@pytest.mark.parametrize("root", [False, True])
def test_extract_describes_its_frames_with_its_settings(root):
    descriptors, frames = dense(root=root).extract(IMAGES[0])
    assert_array_equal(frames, dense().frames(IMAGES[0].shape))
    expected = sift_descriptors(IMAGES[0], frames, **SETTINGS | {"root": root})
    assert_array_equal(descriptors, expected)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_bag_depends_on_neither_the_batch_nor_the_threads(monkeypatch, n_threads):
    monkeypatch.setattr(numba, "get_num_threads", lambda: n_threads)
    bags = dense().transform(iter(IMAGES))
    for bag, image in zip(bags, IMAGES, strict=True):
        assert_array_equal(bag, dense().transform([image])[0])
        assert bag.dtype == np.float32
    assert bags[2].shape == (0, 128)
    assert dense().transform([]) == []


def test_paths_arrays_and_stacks_give_the_same_bag(tmp_path):
    path = tmp_path / "a.png"
    Image.fromarray(IMAGES[0]).save(path)
    expected = dense().extract(IMAGES[0]).descriptors
    for images in ([path, str(path)], np.array([str(path)]), np.stack([IMAGES[0]] * 2)):
        for bag in dense().transform(images):
            assert_array_equal(bag, expected)


def test_it_is_a_transformer_that_needs_no_fit():
    pipeline = clone(make_pipeline(dense())).set_params(densesift__n_patches=8)
    assert len(pipeline.transform(IMAGES[3:])[0]) == 8
    assert len(pipeline.fit_transform(IMAGES[3:], ["owl"])[0]) == 8


@pytest.mark.parametrize("image", ["a.png", IMAGES[0], IMAGES[1]])
def test_one_image_outside_a_list_is_refused(image):
    with pytest.raises(ValueError, match="list"):
        dense().transform(image)


def test_a_bad_image_in_a_batch_is_named(tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"")
    with pytest.raises(ValueError, match="broken.jpg"):
        dense().transform([*IMAGES, tmp_path / "broken.jpg"])
    with pytest.raises(ValueError, match=r"images\[4\]: float pixels"):
        dense().transform([*IMAGES, np.full((30, 30), 255.0)])


@pytest.mark.parametrize(
    "name, value",
    [
        *[("n_patches", v) for v in (0, 2.5, None)],
        *[("sizes", v) for v in (24, [], [16, -1], [np.nan], "16")],
        *[("reference", 0), ("resolution", 0), ("blur", -1), ("contrast", -1)],
    ],
)
def test_bad_settings(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        dense(**{name: value}).transform(IMAGES)
