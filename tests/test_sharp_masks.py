"""The default Segmenter's refined maps, on discs of faint texture and strong colour."""

from copy import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from lmvlib import DenseSIFT, Extractor, KMeansVocabulary, Segmenter, load, save
from lmvlib.io.images import LUMA
from lmvlib.models.documents import MultiDocumentModel, Words
from lmvlib.models.documents.held_out import held_out_models
from lmvlib.models.documents.refinement import (
    GRID,
    Example,
    color_bins,
    color_cue,
    fit_refinement,
)

SIDE, RADIUS = 96, 17
ROWS, COLUMNS = np.indices((SIDE, SIDE))
HUES = np.eye(3) - LUMA[:, None]  # of zero luma, so the words cannot see them


class Roughness(Extractor):
    """The standard deviation of each 4 x 4 cell, in a frame that blurs the map."""

    def find_patches(self, image):
        height, width = (n // 4 for n in image.shape)
        cells = image[: 4 * height, : 4 * width].reshape(height, 4, width, 4)
        y, x = 2 + 4 * np.indices((height, width)).reshape(2, -1)
        return cells.std(axis=(1, 3)).reshape(-1, 1), np.c_[x, y, 0 * x + 16]


def scene(seed, centre=None, tint=0.25):
    """A disc that is a little rougher than its ground. Any hue may be either's."""
    rng = np.random.default_rng(seed)
    x, y = centre or rng.integers(RADIUS, SIDE - RADIUS, 2)
    mask = np.hypot(COLUMNS - x, ROWS - y) < RADIUS
    grey = 0.5 + np.where(mask, 0.07, 0.05) * rng.normal(size=mask.shape)
    image = grey[..., None] + tint * rng.permutation(HUES)[mask.astype(int)]
    return image.clip(0, 1), mask


def scenes(seeds, **options):
    return [list(part) for part in zip(*(scene(seed, **options) for seed in seeds))]


def segmenter(**settings):
    words = KMeansVocabulary(8)
    return Segmenter(vocabulary=words, features=Roughness(), random_state=0, **settings)


def box_of(mask):
    y, x = np.nonzero(mask)
    return x.min(), y.min(), x.max() + 1, y.max() + 1


def plain(model):
    return copy(model).set_params(refine=False)


IMAGES, MASKS = scenes(range(16))
NEW, TRUTH = scenes(range(100, 120))


@pytest.fixture(scope="module")
def fitted():
    return segmenter().fit(IMAGES, MASKS)


def test_an_image_s_own_colours_sharpen_its_mask(fitted):
    assert fitted.score(NEW, TRUTH) > max(plain(fitted).score(NEW, TRUTH) + 0.1, 0.85)


def test_the_probabilities_are_calibrated():
    model = segmenter().fit(*scenes(range(40), tint=0))
    images, masks = scenes(range(100, 160), tint=0)

    def worst_error(model):
        p, true = np.ravel(model.predict_proba(images)), np.ravel(masks)
        bins = (5 * p).astype(int).clip(max=4)
        return np.abs(np.bincount(bins, p - true) / np.bincount(bins)).max()

    assert worst_error(model) < 0.08 and worst_error(plain(model)) > 0.15


def test_the_threshold_is_near_the_best_and_may_be_overruled():
    model = segmenter().fit(*scenes(range(16), tint=0))
    new = scenes(range(100, 120), tint=0)
    scores = [
        copy(model).set_params(threshold=k / 10).score(*new) for k in range(1, 10)
    ]
    assert model.score(*new) > max(scores) - 0.01 > scores[-1]


def test_the_place_earns_its_weight_only_where_objects_keep_to_it():
    images, masks = scenes(range(16), centre=(28, 28), tint=0)
    fixed = segmenter().fit(images, masks)
    for m, shift in enumerate(np.random.default_rng(0).integers(SIDE, size=(16, 2))):
        images[m], masks[m] = (np.roll(a[m], shift, (0, 1)) for a in (images, masks))
    anywhere = segmenter().fit(images, masks)
    assert anywhere.weights_[0, 2] < 0.2 and fixed.weights_[0, 2] > 1
    new = scenes(range(100, 110), centre=(28, 28), tint=0)
    assert fixed.score(*new) > anywhere.score(*new) + 0.1


@pytest.mark.parametrize("tint", [0, 0.25])
@pytest.mark.parametrize("centre", [(70, 70), (28, 72), (48, 48), (48, 28)])
def test_an_object_is_found_where_none_was_in_training(centre, tint):
    model = segmenter().fit(*scenes(range(16), centre=(28, 28), tint=tint))
    moved = scenes(range(100, 110), centre=centre, tint=tint)
    assert model.score(*moved) > max(plain(model).score(*moved) - 0.02, 0.6)


def test_boxes_give_discs_and_not_boxes():
    model = segmenter().fit(IMAGES, boxes=list(map(box_of, MASKS)))
    assert model.score(NEW, TRUTH) > max(plain(model).score(NEW, TRUTH), np.pi / 4)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_few_images_are_enough(n):
    model = segmenter().fit(IMAGES[:n], MASKS[:n])
    assert model.score(NEW, TRUTH) > plain(model).score(NEW, TRUTH)


def test_an_empty_and_a_full_mask_are_enough():
    rng = np.random.default_rng(0)
    images = [0.5 + s * rng.normal(size=(SIDE, SIDE)) for s in (0.05, 0.07)]
    model = segmenter().fit(images, [ROWS < 0, ROWS >= 0])
    assert [mask.mean().round() for mask in model.predict(images)] == [0, 1]


def test_void_pixels_teach_nothing():
    masks = [np.where(ROWS % 3 == 0, mask, 255).astype(np.uint8) for mask in MASKS]
    assert segmenter().fit(IMAGES, masks).score(NEW, TRUTH) > 0.85


def test_labels_alone_are_refused_with_advice_that_works():
    labels, nothing = [True] * 15 + [False], [None] * 15
    images = [*IMAGES[:15], scene(0, centre=(-99, -99))[0]]
    for masks in None, [*nothing, ROWS < 0]:
        with pytest.raises(ValueError, match="Give boxes or masks.*refine=False"):
            segmenter().fit(images, masks, labels=labels)
    segmenter(refine=False).fit(images, labels=labels)
    boxes = [*map(box_of, MASKS[:4]), *nothing[:12]]
    model = segmenter().fit(images, boxes=boxes, labels=labels)
    assert model.score(NEW, TRUTH) > 0.7
    assert model.word_counts_.sum() == 5 * 24**2  # the boxed images, and the empty one


def test_the_plain_map_is_still_there(fitted):
    paper = segmenter(refine=False).fit(IMAGES, MASKS)
    [p], [words] = paper.predict_proba(NEW[:1]), fitted.describe(NEW[:1])
    assert_array_equal(plain(fitted).predict_proba(NEW[:1])[0], p)
    assert_array_equal(fitted.pixel_proba(words), p)
    assert_array_equal(paper.predict(NEW[:1])[0], p > 0.5)
    assert_array_equal(fitted.refine_proba(NEW[0], p), fitted.predict_proba(NEW[:1])[0])
    with pytest.raises(ValueError, match="refine=False"):
        paper.refine_proba(NEW[0], p)
    with pytest.raises(ValueError, match="p has shape"):
        fitted.refine_proba(NEW[0], p[1:])


def test_weights_of_one_kind_of_map_are_not_used_on_another(fitted):
    changed = copy(fitted).set_params(method="patch")
    with pytest.warns(UserWarning, match="plain maps"):
        assert_array_equal(changed.predict(NEW[:1]), plain(changed).predict(NEW[:1]))


def test_a_refined_map_does_not_depend_on_the_batch(fitted):
    [alone], batch = fitted.predict_proba(NEW[17:18]), fitted.predict_proba(iter(NEW))
    assert_array_equal(alone, batch[17])


@pytest.mark.parametrize("shape", [(4, 4), (5, 301), (301, 77, 3), (30, 30, 4)])
def test_a_blank_image_of_any_shape_gets_a_map(fitted, shape):
    [p] = fitted.predict_proba([np.ones(shape)])
    assert (
        p.shape == shape[:2] and p.dtype == np.float32 and 0 <= p.min() <= p.max() < 1
    )


@pytest.mark.filterwarnings("error")
def test_a_saved_model_gives_the_same_masks(tmp_path):
    model = segmenter(document_sizes=np.array([30, 60]))
    model.set_params(features=DenseSIFT(200)).fit(IMAGES[:3], MASKS[:3])
    save(model, tmp_path / "model")
    again = load(tmp_path / "model")
    assert_array_equal(again.predict_proba(NEW[:2]), model.predict_proba(NEW[:2]))
    assert again.threshold_ == model.threshold_


def test_the_colour_cue_is_a_likelihood_ratio():
    image, p = HUES[1 * (COLUMNS < 32)].clip(0, 1), np.where(ROWS < COLUMNS, 0.8, 0.1)
    left = COLUMNS < 32
    ratio = p[left].sum() / p.sum() / ((1 - p)[left].sum() / (1 - p).sum())
    assert_allclose(color_cue(color_bins(image), p)[:, :30], np.log(ratio), atol=0.02)


def test_the_regression_recovers_known_weights():
    rng = np.random.default_rng(0)
    odds, color = rng.uniform(-3, 3, (2, 60, GRID, GRID))
    truth = rng.random(odds.shape) < expit(0.5 * odds + 1.5 * color - 1)
    refinement, _ = fit_refinement(list(map(Example, expit(odds), color, truth)))
    assert_allclose(refinement.weights[1], [0.5, 1.5, 0, -1], atol=0.06)


def test_held_out_topics_have_not_seen_their_images():
    words = [Words(np.array([m, m]), np.ones((2, 3)), (9, 9)) for m in range(9)]
    topics = [np.array([0, 1])] * 9
    model = MultiDocumentModel(9).fit(words, topics)
    folds = list(held_out_models(model, words, topics, chosen=list(range(7))))
    assert sorted(m for fold, _ in folds for m in fold) == list(range(7))
    for fold, other in folds:
        assert np.flatnonzero(other.word_counts_[:, 0] == 0).tolist() == fold
    assert model.word_counts_.min() == 1
