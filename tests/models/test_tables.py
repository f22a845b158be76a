"""Transformers name their columns, and work when scikit-learn asks for data frames."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    Segmenter,
    ThemeModel,
    load,
    save,
)
from lmvlib.datasets import make_collage, make_tiles

pytestmark = pytest.mark.filterwarnings("error:X (does not have valid|has) feature")

IMAGES, Y = make_tiles(["brick", "grass"], 3, 48)
SIFT = DenseSIFT(30)
BAGS = SIFT.transform(IMAGES)
WORDS, LDA = KMeansVocabulary(6, random_state=0), GibbsLDA(4, random_state=0)
MIXTURE = LatentMixtureVocabulary(5, n_components=3, n_sweeps=3, random_state=0)
COUNTS = clone(WORDS).fit_transform(BAGS)


@pytest.mark.parametrize(
    ("model", "X"), [(WORDS, BAGS), (MIXTURE, BAGS), (LDA, COUNTS)]
)
def test_a_table_has_the_arrays_values_under_the_names(model, X):
    model = clone(model)
    with pytest.raises(NotFittedError):
        model.get_feature_names_out()
    array = model.fit_transform(X, Y)
    table = model.set_output(transform="pandas").fit_transform(X, Y)
    names = [f"{type(model).__name__.lower()}{j}" for j in range(array.shape[1])]
    assert list(table) == list(model.get_feature_names_out()) == names
    assert_array_equal(table, array)


def test_pruned_words_have_no_name():
    model = clone(WORDS).set_params(min_size=int(COUNTS.sum(axis=0).max())).fit(BAGS)
    assert len(model.get_feature_names_out()) == model.transform(BAGS).shape[1] < 6


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
    ],
)
def test_scikit_learns_own_checks(check):
    check("GibbsLDA", GibbsLDA(10, n_sweeps=2))


def test_a_pipeline_from_images_keeps_its_tables_when_saved(tmp_path):
    pipeline = clone(make_pipeline(SIFT, WORDS, LDA)).set_output(transform="pandas")
    table = pipeline.fit_transform(IMAGES, Y)
    assert list(table) == list(pipeline.get_feature_names_out())
    assert pipeline[-1].feature_names_in_[0] == "kmeansvocabulary0"
    save(pipeline, tmp_path / "m.npz")
    pd.testing.assert_frame_equal(load(tmp_path / "m.npz").transform(IMAGES), table)


@pytest.mark.parametrize("steps", [[WORDS, LDA], [WORDS, ThemeModel(2)], [MIXTURE]])
def test_predictions_ignore_the_global_setting(steps):
    pipeline = clone(make_pipeline(SIFT, *steps))
    pipeline[-1].set_params(random_state=0)
    expected = clone(pipeline).fit(IMAGES, Y).predict(IMAGES)
    with config_context(transform_output="pandas"):
        assert_array_equal(pipeline.fit(IMAGES, Y).predict(IMAGES), expected)


def test_a_segmenter_ignores_the_global_setting():
    image, mask = make_collage()
    model = Segmenter(vocabulary=WORDS, features=SIFT, random_state=0)
    expected = model.fit([image], [mask]).predict_proba([image])
    with config_context(transform_output="pandas"):
        assert_array_equal(model.fit([image], [mask]).predict_proba([image]), expected)


@pytest.mark.parametrize(
    ("name", "X", "n"),
    [
        ("kmeans", [np.ones((2, 4))], 6),
        ("mixture", [np.ones((2, 4))], 4),
        ("lda", np.ones((1, 8)), 2),
    ],
)
def test_models_of_format_1_give_tables(name, X, n):
    model = load(Path(__file__).parents[1] / "models_v1" / f"{name}.npz")
    table = model.set_output(transform="pandas").transform(X)
    assert table.columns[-1] == f"{type(model).__name__.lower()}{n - 1}"
