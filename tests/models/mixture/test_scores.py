"""The vocabulary as a scikit-learn user meets it, under its defaults."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lmvlib import LatentMixtureVocabulary

RNG = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], 9)  # sorted by class, as a folder gives them
NAMES = np.array(["oak", "elm", "ash"])[Y]
BAGS = [RNG.normal(3 * c, 1, (40 + m, 5)) for m, c in enumerate(Y)]
MODEL = LatentMixtureVocabulary(6, n_sweeps=5, random_state=0)


@pytest.mark.parametrize("y", [Y, NAMES, np.where(np.arange(27) % 3, Y, -1)])
@pytest.mark.parametrize(
    "model", [MODEL, make_pipeline(FunctionTransformer(), MODEL)], ids=["alone", "last"]
)
def test_folds_are_stratified(model, y):
    assert_array_equal(cross_val_score(model, BAGS, y, cv=3), 1)


def test_folds_that_cannot_be_stratified_are_refused_with_advice_that_works():
    y = [name if m % 3 else None for m, name in enumerate(NAMES)]
    with pytest.raises(ValueError, match="never saw"):
        cross_val_score(MODEL, BAGS, y, cv=3, error_score="raise")
    folds = KFold(3, shuffle=True, random_state=0)
    assert_array_equal(cross_val_score(MODEL, BAGS, y, cv=folds), 1)


@pytest.mark.parametrize("scoring", [None, "accuracy", "roc_auc_ovr"])
def test_a_search_scores_every_setting_rightly(scoring):
    search = GridSearchCV(MODEL, {"n_words": [3, 6]}, cv=3, scoring=scoring)
    assert_array_equal(search.fit(BAGS, NAMES).cv_results_["mean_test_score"], 1)


def test_it_is_still_a_step_of_a_pipeline():
    pipeline = make_pipeline(MODEL, LogisticRegression())
    assert_array_equal(cross_val_score(pipeline, BAGS, NAMES, cv=3), 1)


def test_without_labels_a_fold_scores_a_likelihood():
    first = clone(MODEL).fit(BAGS[9:]).score_samples(BAGS[:9]).mean()
    assert cross_val_score(MODEL, BAGS, cv=3)[0] == pytest.approx(first)


def test_probabilities_and_scores_follow_the_classes():
    model = clone(MODEL).fit(BAGS, NAMES)
    proba = model.predict_proba(BAGS)
    assert_allclose(proba.sum(axis=1), 1)
    assert_array_equal(model.classes_[proba.argmax(axis=1)], NAMES)
    given = ["oak", "elm", None]
    assert model.score(BAGS[:3], given) == 0.5
    assert model.score(BAGS[:3], given, sample_weight=[3, 1, 9]) == 0.75


def test_fit_transform_takes_a_generator():
    counts = clone(MODEL).fit_transform(iter(BAGS), Y)
    assert counts.sum(axis=1).tolist() == [len(bag) for bag in BAGS]


@pytest.mark.parametrize("method", ["transform", "predict", "score", "project"])
def test_another_scale_is_refused(method):
    bags = 512 * BAGS[0] if method == "project" else [512 * BAGS[0]]
    with pytest.raises(ValueError, match="another scale"):
        getattr(clone(MODEL).fit(BAGS, Y), method)(bags)


@pytest.mark.parametrize(
    ("n_features", "D"), [(5, 5), (121, 48), (128, 48), (384, 128), (768, 128)]
)
def test_the_number_of_axes_follows_the_descriptors(n_features, D):
    bags = np.random.default_rng(0).normal(size=(2, 100, n_features))
    assert LatentMixtureVocabulary(2, n_sweeps=1).fit(bags).means_.shape == (2, D)
