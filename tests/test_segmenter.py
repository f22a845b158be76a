"""Segmenter from end to end, on collages whose masks are exact."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

from lmvlib import DenseSIFT, KMeansVocabulary, Segmenter
from lmvlib.datasets import box_mask, make_collage, make_tiles
from lmvlib.io.masks import MaskFile
from lmvlib.io.regions import list_regions
from lmvlib.study.metrics import equal_error_accuracy

SIFT = DenseSIFT(1200, sizes=(9, 13))


def collages(part, n):
    return map(list, zip(*(make_collage(s, part, "gravel", "brick") for s in range(n))))


IMAGES, MASKS = collages("train", 4)
NEW, TRUTH = collages("test", 2)
BOXES = [Image.fromarray(mask).getbbox() for mask in MASKS]
BRICKS = make_tiles(["brick"], 2, 240)[0]


def small(**settings):
    """With the paper's plain map. test_sharp_masks.py tests the refined one."""
    model = Segmenter(20, features=SIFT, refine=False, random_state=0)
    return model.set_params(**settings)


def rate(model):
    pairs = zip(TRUTH, model.predict_proba(NEW))
    return np.mean([equal_error_accuracy(m.ravel(), p.ravel()) for m, p in pairs])


@pytest.fixture(scope="module")
def fitted():
    return small().fit(IMAGES, MASKS)


@pytest.mark.parametrize("method", ["multi-document", "single-document", "patch"])
def test_masks_teach_each_method(fitted, method):
    assert rate(copy(fitted).set_params(method=method)) > 0.9


def test_void_is_neither_class_in_training(fitted):
    maps = [mask.astype(np.uint8) for mask in MASKS]
    for labels in maps:
        labels[:, :100] = 255
    model = small(vocabulary=fitted.vocabulary_).fit(IMAGES, maps)
    x, y = SIFT.frames(MASKS[0].shape)[:, :2].astype(int).T
    expected = [sum(np.sum(m[y, x] == topic) for m in maps) for topic in (0, 1)]
    assert model.word_counts_.sum(axis=0).tolist() == expected


def test_void_is_neither_class_in_scoring(fitted):
    [found] = fitted.predict(NEW[:1])
    labels = np.where(found == TRUTH[0], TRUTH[0], 255)
    assert fitted.score(NEW[:1], TRUTH[:1]) < fitted.score(NEW[:1], [labels]) == 1


def test_an_image_that_is_all_void_adds_nothing(fitted, tmp_path):
    Image.new("L", (240, 240), 2).save(tmp_path / "a.png")
    masks = [*MASKS, MaskFile(tmp_path / "a.png", figure=1, void=2)]
    model = small(vocabulary=fitted.vocabulary_).fit([*IMAGES, NEW[0]], masks)
    np.testing.assert_array_equal(model.word_counts_, fitted.word_counts_)


def test_the_gaps_in_a_table_are_missing_entries():
    regions = list_regions(2, [MASKS[0], np.nan], [pd.NA, ""], [np.nan, pd.NA])
    assert [region.kind for region in regions] == ["mask", "nothing"]
    with pytest.raises(ValueError, match="labels holds only -1 and 1"):
        list_regions(2, None, None, [1, -1])


def test_the_patch_baseline_is_bayes_rule_on_the_counts(fitted):
    [words], n = fitted.describe(NEW[:1]), fitted.word_counts_
    found = copy(fitted).set_params(method="patch").patch_proba(words)
    np.testing.assert_allclose(found, ((n[:, 1] + 1) / (n + 1).sum(1))[words.w], 0.03)


def test_a_weak_prior_lets_phi_adapt(fitted):
    fixed, strong, weak = (
        copy(fitted).set_params(prior_strength=s).predict_proba(NEW[:1])[0]
        for s in (None, 1e9, 0.01)
    )
    assert np.abs(strong - fixed).max() < 1e-4 and np.abs(weak - fixed).max() > 0.05


def test_a_strong_pull_gives_the_patch_baseline(fitted):
    pulled, alone = (
        copy(fitted).set_params(prior_strength=None, **s).predict_proba(NEW[:1])[0]
        for s in ({"pull": 1e9}, {"method": "patch"})
    )
    np.testing.assert_allclose(pulled, alone, atol=1e-4)


def test_the_sampler_finds_the_ground_inside_boxes():
    free, whole = (
        small(inside_boxes=how).fit(IMAGES, boxes=BOXES) for how in ("free", "figure")
    )
    n = whole.word_counts_.sum()
    in_boxes = np.mean([box_mask(box, (240, 240)) for box in BOXES])
    assert whole.word_counts_[:, 1].sum() / n == pytest.approx(in_boxes, abs=0.05)
    assert free.word_counts_[:, 1].sum() < 0.9 * whole.word_counts_[:, 1].sum()
    assert rate(free) > 0.9


def test_labels_alone_and_a_mixture():
    assert rate(small().fit(IMAGES + BRICKS, labels=[1] * 4 + [0] * 2)) > 0.85
    mixed = small().fit(
        IMAGES,
        [MASKS[0], None, None, None],
        boxes=[BOXES[0], BOXES[1], None, None],
        labels=[None, True, True, None],
    )
    assert rate(mixed) > 0.9


def test_files_give_the_same_model_as_arrays(fitted, tmp_path):
    for m, mask in enumerate(MASKS):
        Image.fromarray(mask).save(tmp_path / f"{m}.png")
    again = small().fit(IMAGES, sorted(tmp_path.iterdir()))
    np.testing.assert_array_equal(again.phi_, fitted.phi_)


def test_a_fitted_vocabulary_is_kept_and_an_unfitted_one_left_alone():
    words = KMeansVocabulary(15, random_state=0)
    assert small(vocabulary=words).fit(IMAGES, MASKS).phi_.shape == (2, 15)
    assert not hasattr(words, "centers_")
    words.fit(SIFT.transform(NEW))
    for model in (
        small(vocabulary=words),
        clone(small(vocabulary=FrozenEstimator(words))),
    ):
        kept = model.fit(IMAGES, MASKS).vocabulary_
        np.testing.assert_array_equal(kept.centers_, words.centers_)


def test_grid_search():
    model = small(vocabulary=KMeansVocabulary(15))
    search = GridSearchCV(model, {"threshold": [0.01, 0.5]}, cv=2).fit(IMAGES, MASKS)
    assert search.best_params_ == {"threshold": 0.5} and search.best_score_ > 0.4


def test_a_map_does_not_depend_on_the_batch(fitted):
    alone, batch = fitted.predict_proba(NEW[1:]), fitted.predict_proba(NEW * 9)
    np.testing.assert_array_equal(alone[0], batch[17])
    np.testing.assert_array_equal(fitted.predict(NEW[1:])[0], alone[0] > 0.5)


def test_sizes_follow_the_image(fitted):
    [p], [twice] = (
        fitted.predict(image[None])
        for image in (NEW[0], np.kron(NEW[0], np.ones((2, 2))))
    )
    assert np.mean(p == twice[::2, ::2]) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (31, 200), (200, 31)])
def test_blank_and_tiny_images_get_a_map_of_their_size(fitted, shape):
    [p] = fitted.predict_proba([np.zeros(shape)])
    assert p.shape == shape and np.all((p >= 0) & (p <= 1))


def test_an_image_smaller_than_a_patch_is_named(fitted):
    with pytest.raises(ValueError, match=r"images\[1\].*too small"):
        fitted.predict([NEW[0], np.zeros((2, 3000))])


def test_an_empty_and_a_full_mask_are_fine_together():
    images = [BRICKS[0], make_tiles(["gravel"], 1, 240)[0][0]]
    assert rate(small().fit(images, [np.zeros((240, 240)), np.ones((240, 240))])) > 0.85


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs masks, boxes or labels"),
        ({"masks": [0 * m for m in MASKS]}, "marked as the object"),
        ({"masks": [m | True for m in MASKS]}, "marked as ground"),
        ({"labels": [True] * 4}, "marked as ground"),
        ({"masks": MASKS[:3]}, "3 entries for 4 images"),
        ({"masks": "mask.png"}, "must be a list"),
        ({"masks": [*MASKS[:3], MASKS[3][1:]]}, r"masks\[3\].*\(239, 240\)"),
        ({"boxes": [*BOXES[:3], (250, 0, 300, 50)]}, r"boxes\[3\].*covers no pixel"),
        ({"labels": ["horse"] * 4}, r"labels\[0\]"),
    ],
)
def test_bad_supervision_is_named_and_loses_nothing(fitted, given, message):
    model = copy(fitted)
    with pytest.raises(ValueError, match=message):
        model.fit(IMAGES, **given)
    assert model.phi_ is fitted.phi_


@pytest.mark.parametrize(
    "bad",
    [
        {"method": "crf"},
        {"overlap": 0},
        {"threshold": 1},
        {"refine": "no"},
        {"prior_strength": 0},
        {"inside_boxes": "ground"},
        {"alpha": np.nan},
    ],
)
def test_bad_settings(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        small(**bad).fit(IMAGES, MASKS)


def test_use_before_fit():
    with pytest.raises(NotFittedError):
        Segmenter().predict(NEW)


def test_score_leaves_out_the_images_without_a_mask(fitted):
    alone = fitted.score(NEW[:1], TRUTH[:1])
    for missing in None, np.nan, pd.NA:
        assert fitted.score(NEW, [TRUTH[0], missing]) == alone
    with pytest.raises(ValueError, match="score needs a mask"):
        fitted.score(NEW)
    with pytest.raises(ValueError, match="masks has 1 entries for 2 images"):
        fitted.score(NEW, TRUTH[:1])


def test_generators_serve_as_lists(fitted):
    again = small().fit(iter(IMAGES), iter(MASKS))
    assert again.score(iter(NEW), iter(TRUTH)) == fitted.score(NEW, TRUTH)


def test_the_classes_are_the_values_of_predict(fitted):
    assert fitted.classes_.tolist() == np.unique(fitted.predict(NEW)).tolist()
    assert not hasattr(small(), "classes_")


def test_a_black_object_on_white_is_not_learnt_as_the_ground():
    with pytest.raises(ValueError, match=r"masks\[\d\].*black on white"):
        small().fit(IMAGES, [255 * ~mask for mask in MASKS])
