"""`score`, `predict_proba`, `classes_` and a missing label mean the same everywhere."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

import lmvlib

rng = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], 6)  # sorted by class, as `load_folder` gives them
NAMES = np.array(["oak", "ash", "elm"])[Y]
BAGS = [rng.normal(4 * np.eye(3)[y], 1, (30, 3)) for y in Y]
COUNTS = rng.poisson(1, (18, 9)) + 9 * (np.arange(9) // 3 == Y[:, None])
IMAGES = list(rng.random((2, 30, 30)))
WORDS = [(row, rng.random((9, 3)), (9, 9)) for row in COUNTS[:2]]

CLASSIFIERS = {
    "LatentMixtureVocabulary": ({"n_words": 6, "n_sweeps": 5}, BAGS),
    "GibbsLDA": ({"n_topics": 3, "n_sweeps": 5}, COUNTS),
    "ThemeModel": ({"n_themes": 3}, COUNTS),
}
# These label patches and pixels, and not images.
SEGMENTERS = {"MultiDocumentModel", "Segmenter"}
ESTIMATORS = [name for name in lmvlib.__all__ if hasattr(getattr(lmvlib, name), "fit")]
each_classifier = pytest.mark.parametrize("name", CLASSIFIERS)


def make(name):
    settings, X = CLASSIFIERS[name]
    return getattr(lmvlib, name)(**settings, random_state=0), X


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_tags_say_what_an_estimator_is(name):
    kind = getattr(lmvlib, name)
    model = kind(None, None) if name == "SpatialPyramid" else kind()
    assert hasattr(model, "predict") == (name in CLASSIFIERS or name in SEGMENTERS)
    assert hasattr(model, "score") == hasattr(model, "predict")
    assert hasattr(model, "predict_proba") == hasattr(model, "predict")
    assert is_classifier(model) == (name in CLASSIFIERS)
    tags = get_tags(model)
    assert (tags.classifier_tags is not None) == (name in CLASSIFIERS)
    assert (tags.transformer_tags is not None) == hasattr(model, "transform")


@each_classifier
def test_the_columns_of_predict_proba_are_the_classes(name):
    model, X = make(name)
    proba = model.fit(X, NAMES).predict_proba(X)
    assert model.classes_.tolist() == ["ash", "elm", "oak"]
    assert proba.shape == (18, 3) and proba.min() >= 0
    assert_allclose(proba.sum(axis=1), 1, rtol=1e-6)
    assert_array_equal(model.classes_[proba.argmax(axis=1)], NAMES)
    assert_array_equal(model.predict(X), NAMES)
    assert_allclose(model.predict_proba(X[5:7]), proba[5:7], rtol=1e-6)


@each_classifier
@pytest.mark.parametrize(
    ("labels", "gap"), [(Y, -1), (Y, np.nan), (NAMES, None), (NAMES, pd.NA)]
)
def test_a_score_with_labels_is_the_accuracy_on_the_labelled_images(name, labels, gap):
    model, X = make(name)
    half = [gap if m % 2 else label for m, label in enumerate(labels.tolist())]
    assert model.fit(X, half).classes_.tolist() == sorted(set(labels))
    assert model.score(X, half) == 1
    half[0] = half[-2]  # one of the nine labels is now wrong
    assert model.score(X, half) == pytest.approx(8 / 9)


@each_classifier
def test_a_score_without_labels_is_a_log_likelihood_a_patch(name):
    model, X = make(name)
    score = model.fit(X[:12], Y[:12]).score(X[:12])
    assert model.score(X[12:]) < score < 0  # the third class is new to it
    assert model.score([*X[:12], *X[:12]]) == pytest.approx(score)
    # An image without patches has no say.
    empty = X[0][:0] if X is BAGS else 0 * X[0]
    assert model.score([*X[:12], empty]) == pytest.approx(score)


@each_classifier
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_labels_may_be_a_table_of_one_column(name):
    model, X = make(name)
    table = pd.DataFrame({"tree": NAMES})
    assert model.fit(X, table).score(X, table) == 1


@each_classifier
def test_folds_are_stratified_and_scorers_work(name):
    model, X = make(name)
    assert_array_equal(cross_val_score(model, X, Y, cv=3), 1)
    assert_array_equal(cross_val_score(make_pipeline(model), X, NAMES, cv=3), 1)
    X, y = X[:12], NAMES[:12]
    model.fit(X, y)
    assert get_scorer("roc_auc")(model, X, y) == 1
    assert get_scorer("neg_log_loss")(model, X, y) > np.log(0.5)


@each_classifier
def test_signs_are_refused_in_fit_and_in_score(name):
    model, X = make(name)
    X, y = X[:12], Y[:12]
    with pytest.raises(ValueError, match="pass 0 and 1"):
        clone(model).fit(X, 2 * y - 1)
    with pytest.raises(ValueError, match="pass 0 and 1"):
        model.fit(X, y).score(X, 2 * y - 1)


def test_signs_are_refused_in_segmentation_too():
    with pytest.raises(ValueError, match="pass 0 and 1"):
        lmvlib.Segmenter(2).fit(IMAGES, labels=[-1, 1])
    with pytest.raises(ValueError, match="pass 0 and 1"):
        lmvlib.MultiDocumentModel().fit(WORDS, [-1, 1])


@each_classifier
@pytest.mark.parametrize("method", ["predict", "predict_proba", "score"])
def test_an_unfitted_model_says_so(name, method):
    model, X = make(name)
    with pytest.raises(NotFittedError):
        getattr(model, method)(X)
