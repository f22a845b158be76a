"""GibbsLDA with labels: for all the images, for some, or to be ignored."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from lmvlib import GibbsLDA, sample_chains

Y = np.repeat([0, 1, 2], 40)  # sorted by class, as a folder gives them
FEW = np.where(np.arange(120) % 40 < 2, Y, -1)
SOME = np.where(np.arange(120) % 40 < 12, Y, -1)


def images(background, seed=0):
    """Each class has its words, and so has each of three unrelated backgrounds."""
    looks = np.random.default_rng(0).dirichlet([0.3] * 60, 6)
    behind = looks[3 + np.arange(120) % 3]
    words = (1 - background) * looks[Y] + background * behind
    return np.random.default_rng(seed).multinomial(150, words)


def test_folds_are_stratified_and_scored_by_accuracy():
    model = GibbsLDA(3, random_state=0)
    assert_array_equal(cross_val_score(model, images(0), Y, cv=3), 1)


def test_folds_that_cannot_be_stratified_are_refused():
    y = [None if c < 0 else c for c in SOME]
    model = GibbsLDA(2, n_sweeps=1, topic_init="random", unlabelled_weight=0)
    with pytest.raises(ValueError, match="classes that `fit` never saw"):
        cross_val_score(model, images(0), y, cv=3, error_score="raise")


@pytest.mark.parametrize("missing", [-1, None])
def test_the_score_is_an_accuracy_with_labels_and_a_likelihood_without(missing):
    counts = images(0)
    model = GibbsLDA(3, random_state=0).fit(counts, Y)
    assert model.score(counts, [missing, 1, *Y[2:]]) == 118 / 119
    assert -np.log(60) < model.score(counts[:3]) < -1
    assert model.score(counts[:3], sample_weight=[0, 2, 0]) == model.score(counts[[1]])
    with pytest.raises(ValueError, match="needs labels in `fit`"):
        model.fit(counts).score(counts, Y)


def test_probabilities_are_the_shares_of_the_classes():
    counts, names = images(0.5), np.array(["wren", "emu", "owl"])[Y]
    model = GibbsLDA(6, n_sweeps=5, random_state=0).fit(counts, names)
    p, theta = model.predict_proba(counts), model.transform(counts)
    assert_allclose(p, theta[:, :3] + theta[:, 3:])
    assert_array_equal(model.classes_[p.argmax(axis=1)], model.predict(counts))


def test_a_pipelines_labels_can_be_ignored():
    counts, options = images(0), {"n_sweeps": 5, "random_state": 0}
    lda = GibbsLDA(2, use_labels=False, **options)  # too few topics for the classes
    make_pipeline(lda, SVC()).fit(counts, Y)
    assert_array_equal(lda.phi_, GibbsLDA(2, **options).fit(counts).phi_)
    assert len(lda.classes_) == 0 and not is_classifier(lda)
    assert lda.score(counts[:2], Y[:2]) == lda.score(counts[:2])


@pytest.mark.parametrize("n_topics", [3, 40])
def test_two_labels_a_class_name_the_topics_for_every_seed(n_topics):
    for seed in range(6):
        model = GibbsLDA(n_topics, random_state=seed).fit(images(0.1, seed), FEW)
        assert model.unlabelled_weight_ == 1
        assert model.score(images(0.1, seed=99), Y) > 0.95


def test_unlabelled_images_that_mislead_are_left_out():
    counts, new = images(0.7), images(0.7, seed=1)
    model = GibbsLDA(3, random_state=0).fit(counts, SOME)
    paper = GibbsLDA(3, topic_init="random", unlabelled_weight=1, random_state=0)
    assert model.score(new, Y) > 0.95 > 0.7 > paper.fit(counts, SOME).score(new, Y)
    known = SOME >= 0
    assert_array_equal(model.phi_, GibbsLDA(3).fit(counts[known], Y[known]).phi_)
    assert_array_equal(model.theta_[~known], model.transform(counts[~known]))


def test_a_weight_is_the_share_of_unlabelled_patches_in_the_chain():
    model = GibbsLDA(3, n_sweeps=1, unlabelled_weight=0.25, warm_start=True)
    chain = model.set_params(random_state=0).fit(images(0), SOME)._kept[1]
    n_patches = chain.state.n_mt.sum(axis=1)
    assert_array_equal(n_patches[SOME >= 0], 150)
    assert n_patches[SOME < 0].mean() == pytest.approx(37.5, abs=2)


def test_chains_give_left_out_images_their_posterior():
    model = GibbsLDA(3, n_sweeps=4, unlabelled_weight=0)
    theta = sample_chains(model, images(0.3), SOME, n_chains=1, n_draws=4)["theta"][0]
    assert theta.mean(axis=0)[np.arange(120), Y].min() > 0.6
    assert theta.std(axis=0)[SOME < 0].min() > 0


@pytest.mark.parametrize("background", [0.1, 0.7])
def test_warm_fits_predict_as_one_long_fit(background):
    counts = images(background)
    whole = GibbsLDA(6, n_sweeps=10, random_state=0).fit(counts, SOME)
    warm = GibbsLDA(6, n_sweeps=1, warm_start=True, random_state=0)
    for _ in range(10):
        warm.fit(counts, SOME)
    assert_array_equal(warm.theta_, whole.theta_)
    assert_array_equal(warm.predict_proba(counts), whole.predict_proba(counts))


@pytest.mark.parametrize(
    ("name", "value"),
    [("use_labels", "no"), ("unlabelled_weight", 2), ("topic_init", "plsa")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        GibbsLDA(**{name: value}).fit([[1, 2]])
