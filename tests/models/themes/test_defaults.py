"""What a user gets from ThemeModel who changes no setting."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.preprocessing import normalize

from lmvlib import ThemeModel, load, save
from lmvlib.models.themes.calibration import best_slope

pytestmark = pytest.mark.filterwarnings("error")


def bursty(n_per_class, n_classes=3, seed=0):
    """Each image repeats words of its own, so its patches are far from independent."""
    looks = np.random.default_rng(0).dirichlet(np.full(60, 17), n_classes)
    rng, y = np.random.default_rng(seed), np.repeat(range(n_classes), n_per_class)
    return np.array([rng.multinomial(600, rng.dirichlet(40 * looks[c])) for c in y]), y


COUNTS, Y = bursty(30)
NEW, NEW_Y = bursty(200, seed=1)


@pytest.fixture(scope="module")
def model():
    return ThemeModel(random_state=0).fit(COUNTS, Y)


def test_the_default_fit_converges(model):
    assert 100 < model.n_iter_ < model.max_iter
    assert np.diff(model.bound_trace_)[-1] < model.tol * COUNTS.sum()


def test_it_is_as_sure_as_it_is_right(model):
    accuracy = model.score(NEW, NEW_Y)
    raw = softmax(model.log_likelihood(NEW), axis=1)
    assert raw.max(axis=1).mean() > accuracy + 0.15  # these counts do mislead it
    p = model.predict_proba(NEW)
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)
    assert log_loss(NEW_Y, p) < 0.8 * np.log(3) < log_loss(NEW_Y, raw)


def test_meaningless_labels_give_even_odds():
    """On its own training images this model is nearly always right."""
    shuffled = np.random.default_rng(0).permutation(Y)
    model = ThemeModel(10, share_themes=False, random_state=0).fit(COUNTS, shuffled)
    assert model.score(COUNTS, shuffled) > 0.8
    assert model.predict_proba(NEW).max(axis=1).mean() < 0.45


@pytest.mark.parametrize("sizes", [(1, 1, 1), (1, 2, 1), (2, 2, 2), (1, 9, 3)])
def test_a_few_images_give_modest_probabilities(sizes):
    few = np.concatenate([30 * c + np.arange(n) for c, n in enumerate(sizes)])
    model = ThemeModel(5, random_state=0).fit(COUNTS[few], Y[few])
    assert log_loss(NEW_Y, model.predict_proba(NEW)) < 1.3 * np.log(3)


def test_a_known_slope_is_recovered():
    rng = np.random.default_rng(0)
    n_patches = rng.integers(10, 1000, 5000)
    log_odds = rng.normal(0, 2, (5000, 4))
    y = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    bounds = log_odds * (1 + 0.4 * n_patches[:, None] ** 0.5)
    assert best_slope(bounds, n_patches, y) == pytest.approx(0.4, rel=0.08)


def test_calibration_changes_neither_the_fit_nor_its_generator():
    fits, next_numbers = [], []
    for calibrate in True, False:
        rng = np.random.default_rng(0)
        fits.append(ThemeModel(3, calibrate=calibrate, random_state=rng).fit(COUNTS, Y))
        next_numbers.append(rng.random())
    assert next_numbers[0] == next_numbers[1]
    bounds = fits[0].log_likelihood(NEW)
    assert_array_equal(bounds, fits[1].log_likelihood(NEW))
    assert_array_equal(fits[1].predict_proba(NEW), softmax(bounds, axis=1))


def test_predictions_probabilities_and_decisions_agree(model, tmp_path):
    counts = NEW[::20] // np.arange(1, 31)[:, None]  # images of many sizes
    p = model.predict_proba(counts)
    assert_array_equal(p.argmax(axis=1), model.predict(counts))
    assert_allclose(softmax(model.decision_function(counts), axis=1), p)
    assert_array_equal(model.predict_proba(counts[[7]]), p[[7]])
    save(model, tmp_path / "model.npz")
    assert_array_equal(load(tmp_path / "model.npz").predict_proba(counts), p)


def test_roc_auc_ranks_images_whose_probabilities_tie():
    model = ThemeModel(1, share_themes=False, calibrate=False).fit(*bursty(30, 2))
    counts, y = bursty(100, 2, seed=1)
    counts *= 50
    bounds = model.log_likelihood(counts)
    expected = roc_auc_score(y, bounds[:, 1] - bounds[:, 0])
    assert roc_auc_score(y, model.predict_proba(counts)[:, 1]) < expected - 0.01
    assert get_scorer("roc_auc")(model, counts, y) == pytest.approx(expected)


@pytest.mark.parametrize("missing", [-1, None, np.nan])
def test_missing_labels_are_left_out_of_the_score(model, missing):
    half = [missing if m % 2 else c for m, c in enumerate(NEW_Y)]
    right = model.predict(NEW) == NEW_Y
    assert model.score(NEW, half) == right[::2].mean()
    assert model.score(NEW, half, sample_weight=right) == 1


def test_an_image_without_a_label_has_the_themes_of_its_predicted_one(model):
    counts = NEW[:2]
    other = (model.predict(counts) + 1) % 3
    found = model.theme_proportions(counts, [other[0], None])
    assert_array_equal(found[0], model.theme_proportions(counts, other)[0])
    assert_array_equal(found[1], model.theme_proportions(counts)[1])
    with pytest.raises(ValueError, match="must label every image"):
        model.sample([0, None], 5)


def test_without_labels_the_score_is_a_likelihood_a_patch():
    model = ThemeModel(1, share_themes=False, smoothing=0).fit([[3, 1], [1, 3]], [0, 1])
    p_first, p_second = (3 / 4 + 1 / 4) / 2, (9 / 16 + 1 / 16) / 2
    expected = np.log(p_first * p_second) / 3
    assert model.score([[1, 0], [2, 0], [0, 0]]) == pytest.approx(expected)
    with pytest.raises(ValueError, match="nothing to score"):
        model.score([[0, 0]])


@pytest.mark.parametrize(
    "table",
    [
        normalize(COUNTS, "l1"),
        normalize(COUNTS, "l1").round(2),
        np.sqrt(normalize(COUNTS, "l1")),
        normalize(COUNTS, "l2").astype(np.float16),
        TfidfTransformer().fit_transform(COUNTS),
    ],
    ids=["frequencies", "rounded", "their roots", "unit length", "tf-idf"],
)
def test_normalised_counts_are_refused(model, table):
    with pytest.raises(ValueError, match="looks normalised.*raw counts"):
        ThemeModel().fit(table, Y)
    with pytest.raises(ValueError, match="looks normalised"):
        model.predict(table)


def test_square_roots_and_single_patches_are_not_refused():
    roots = ThemeModel(1, share_themes=False).fit(np.sqrt(COUNTS), Y)
    assert roots.score(np.sqrt(NEW), NEW_Y) > 0.6
    single = ThemeModel(1, share_themes=False).fit(np.eye(3), range(3))
    assert single.score(np.eye(3), range(3)) == 1
