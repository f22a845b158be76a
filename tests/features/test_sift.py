import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from lmvlib.datasets import PHOTOGRAPHS, photograph
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.sift import sift_descriptors

TEXTURE = gaussian_filter(np.random.default_rng(0).random((48, 57)), 1)
CENTRAL = np.array([[28.0, 24.0, 24.0], [20.3, 25.7, 17.2]])

# Patch sizes, whether the frames sit on pixel centres, resolution and blur; then
# the least median and the least minimum of the cosine.
AGREEMENT = {
    "same smoothing": ((24, 48, 96), True, 24, 1.52, 0.9999, 0.99),
    "own grid": ((24, 34, 48, 68, 96), False, 6, 1.94, 0.995, 0.97),
    "defaults": ((24, 34, 48, 68, 96), False, 11, 0.5, 0.8, 0.3),
}


def describe(image, frames, **options):
    settings = {"resolution": 100, "blur": 0.0, "contrast": 0.0, "root": False}
    return sift_descriptors(image, frames, **settings | options)


def opencv(image, frames, pyramid):
    """OpenCV's upright SIFT, from the level that its detector would use or level 0."""
    cv2 = pytest.importorskip("cv2", reason="OpenCV is not installed on macOS")
    keypoints = []
    for x, y, size in frames:
        level = max(round(3 * np.log2(size / 12 / 1.6)), 0) if pyramid else 0
        octave, layer = divmod(level, 3)
        # Its pixel centres are whole numbers, and its size is 2 sigma.
        point = cv2.KeyPoint(x - 0.5, y - 0.5, size / 6, 0, 0, octave + (layer << 8))
        keypoints.append(point)
    descriptors = cv2.SIFT_create().compute(image, keypoints)[1]
    return descriptors.reshape(-1, 16, 8)[..., -np.arange(8)].reshape(-1, 128)


def cosines(ours, theirs):
    """Row by row, without the few flat patches, which have no direction."""
    lengths = np.linalg.norm([ours, theirs], axis=2)
    kept = lengths.min(axis=0) > 0
    assert kept.mean() > 0.9
    return (ours * theirs).sum(axis=1)[kept] / lengths.prod(axis=0)[kept]


@pytest.mark.parametrize("case", AGREEMENT)
def test_agreement_with_opencv(case):
    sizes, snap, resolution, blur, median, minimum = AGREEMENT[case]
    options = {"resolution": resolution, "blur": blur, "contrast": 0.0, "root": False}
    sift = DenseSIFT(50 * len(sizes), sizes=sizes, reference=None, **options)
    found, shuffled = [], []
    for name in PHOTOGRAPHS:
        image = np.rint(255 * photograph(name)).astype(np.uint8)
        ours, frames = sift.extract(image)
        if snap:  # OpenCV rounds a frame to a pixel's centre
            frames[:, :2] = np.floor(frames[:, :2]) + 0.5
            ours = sift_descriptors(image, frames, **options)
        theirs = opencv(image, frames, pyramid=not snap)
        found += list(cosines(ours, theirs))
        theirs = np.roll(theirs, len(theirs) // 2 + 3, axis=0) + 1e-9
        shuffled += list((ours * theirs).sum(axis=1) / np.linalg.norm(theirs, axis=1))
    assert np.median(found) > median and min(found) > minimum
    assert np.median(shuffled) < 0.7  # so the cosine does tell patches apart


def test_the_case_called_the_defaults_holds_them():
    sizes, _, resolution, blur, _, _ = AGREEMENT["defaults"]
    sift = DenseSIFT()
    assert (sift.sizes, sift.resolution, sift.blur) == (sizes, resolution, blur)


def raw_histogram(image, x, y, size):
    """Lowe's definition, one gradient at a time."""
    histogram, cell = np.zeros((4, 4, 8)), size / 4
    for i, j in np.ndindex(max(image.shape[0] - 2, 0), max(image.shape[1] - 2, 0)):
        gx = (image[i + 1, j + 2] - image[i + 1, j]) / 2
        gy = (image[i + 2, j + 1] - image[i, j + 1]) / 2
        u, v = (j + 1.5 - x) / cell, (i + 1.5 - y) / cell
        if max(abs(u), abs(v)) < 2.5:
            turn = (np.arctan2(gy, gx) * 4 / np.pi - np.arange(8) + 4) % 8 - 4
            offsets = (v + 1.5 - np.arange(4), u + 1.5 - np.arange(4), turn)
            shares = [np.maximum(1 - abs(offset), 0) for offset in offsets]
            weight = np.hypot(gx, gy) * np.exp(-(u * u + v * v) / 8) / cell
            histogram += weight * np.einsum("r,c,a->rca", *shares)
    return histogram.ravel()


@given(
    st.integers(1, 15),
    st.integers(1, 15),
    st.tuples(st.floats(-3, 18), st.floats(-3, 18), st.floats(2, 40)),
)
def test_agreement_with_the_definition_up_to_the_border(height, width, frame):
    image = TEXTURE[:height, :width]
    raw = raw_histogram(image, *frame)
    length = np.linalg.norm(raw)
    capped = np.minimum(raw, 0.2 * length)
    # A contrast of 1 keeps the raw length, so rounding in a faint patch stays small.
    expected = length * capped / max(np.linalg.norm(capped), 1e-30)
    found = describe(image, [frame], contrast=1.0)[0]
    assert_allclose(found, expected, atol=0.01 * length + 1e-5)


@pytest.mark.parametrize("k", range(8))
def test_a_ramp_fills_its_own_angle(k):
    y, x = np.mgrid[-20:20, -20:20]
    ramp = 0.5 + (x * np.cos(k * np.pi / 4) + y * np.sin(k * np.pi / 4)) / 100
    d = describe(ramp, [[20, 20, 24]]).reshape(16, 8)
    assert d[:, k].min() > 0.2 and np.delete(d, k, axis=1).max() < 1e-3


def test_cells_run_along_rows():
    image = np.zeros((40, 40))
    image[7, 27] = 1
    d = describe(image, [[20, 20, 32]]).reshape(4, 4, 8).sum(axis=2)
    assert d[0, 2:].min() > 0 and d[2:].max() == d[:, :2].max() == 0


@given(st.floats(0.05, 0.5), st.floats(0, 0.5))
def test_gain_and_offset_do_not_matter(gain, offset):
    changed = describe(gain * TEXTURE + offset, CENTRAL)
    assert_allclose(changed, describe(TEXTURE, CENTRAL), atol=1e-3)


def test_a_quarter_turn_permutes_the_entries():
    turned = CENTRAL[:, [1, 0, 2]] * [1, -1, 1] + [0, TEXTURE.shape[1], 0]
    d = describe(TEXTURE, CENTRAL).reshape(-1, 4, 4, 8)
    expected = np.roll(np.rot90(d, axes=(1, 2)), -2, axis=3).reshape(-1, 128)
    assert_allclose(describe(np.rot90(TEXTURE), turned), expected, atol=1e-4)


@pytest.mark.parametrize("zoom", [2, 3, 8])
def test_enlarging_the_image_and_the_frame_changes_little(zoom):
    image, options = (
        photograph("camera")[100:260, 180:330],
        {"resolution": 4, "blur": 1},
    )
    frames = np.array([[70.0, 80, 64], [100, 50, 45]])
    large = describe(np.kron(image, np.ones((zoom, zoom))), zoom * frames, **options)
    assert cosines(large, describe(image, frames, **options)).min() > 0.99


def test_root_is_the_square_root_of_the_proportions():
    d = describe(TEXTURE, CENTRAL)
    expected = np.sqrt(d / d.sum(axis=1, keepdims=True))
    assert_allclose(describe(TEXTURE, CENTRAL, root=True), expected, atol=1e-6)


@pytest.mark.parametrize("root", [False, True])
def test_length_is_one_above_the_contrast_and_fades_below(root):
    raw = np.linalg.norm(raw_histogram(TEXTURE, *CENTRAL[1]))
    for contrast, length in ((0, 1), (raw / 2, 1), (4 * raw, 0.25)):
        d = describe(TEXTURE, CENTRAL[1:], contrast=contrast, root=root)
        assert np.linalg.norm(d) == pytest.approx(length, rel=2e-3)


@pytest.mark.parametrize("level", [0.0, 0.37, 1.0])
def test_a_flat_patch_is_zero(level):
    frames = [[50, 40, size] for size in (8, 23, 70)]
    d = describe(np.full((90, 101), level), frames, resolution=4, blur=1, root=True)
    assert not d.any()


frames = st.tuples(
    st.sampled_from([-9e5, -5, 0, 20.5, 57, 9e5]) | st.floats(-20, 80),
    st.sampled_from([-9e5, -5, 0, 20.5, 48, 9e5]),
    st.sampled_from([1e-3, 1, 16, 17, 40, 9e5]),
)


@given(st.lists(frames, min_size=1, max_size=8), st.booleans())
def test_a_descriptor_does_not_depend_on_the_other_frames(frames, root):
    options = {"resolution": 4, "blur": 0.5, "root": root}
    together = describe(TEXTURE, frames, **options)
    alone = [describe(TEXTURE, [frame], **options)[0] for frame in frames]
    assert_array_equal(together, alone)
    assert together.dtype == np.float32 and together.min() >= 0
    assert set(np.linalg.norm(together, axis=1).round(4)) <= {0, 1}


def test_no_frames_give_no_descriptors():
    assert describe(TEXTURE, np.empty((0, 3))).shape == (0, 128)


@pytest.mark.parametrize(
    "frames",
    [
        [1, 2, 3],
        [[1, 2]],
        [[np.nan, 2, 3]],
        [[1, 1e7, 3]],
        [[1, 2, 0]],
        [[1, 2, np.inf]],
    ],
)
def test_bad_frames(frames):
    with pytest.raises(ValueError, match="frames must"):
        describe(TEXTURE, frames)


@pytest.mark.parametrize("name", ["resolution", "blur", "contrast"])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "1", None])
def test_bad_settings(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        describe(TEXTURE, CENTRAL, **{name: value})
