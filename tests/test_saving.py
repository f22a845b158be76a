"""`save` and `load`. The files in models_v1 are in format 1: never make them again."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC

import lmvlib
from lmvlib import load, save
from lmvlib._support.saved import FINITE, Array
from lmvlib.datasets import make_collage, make_tiles

OLD = Path(__file__).with_name("models_v1")
IMAGES, Y = make_tiles(["brick", "grass"], 3, 48)
NAMES = np.array(["brïck", "grass"])[Y]
COUNTS = np.arange(48).reshape(6, 8) ** 2 % 7 + 4 * (np.arange(8) % 2 == Y[:, None])
BAGS = [np.sin(np.arange(120.0).reshape(30, 4) ** 2 + m) + y for m, y in enumerate(Y)]
COLLAGE, MASK = make_collage()
SIFT = lmvlib.DenseSIFT(20, sizes=(60, 90))
WORDS = lmvlib.KMeansVocabulary(6, random_state=0)
MIXTURE = lmvlib.LatentMixtureVocabulary(4, n_components=3, random_state=0)
ROOT = FunctionTransformer(np.sqrt)

# An estimator, what it learns from, and the method that shows what it has learnt.
KINDS = {
    "sift": (SIFT, IMAGES[:1], None, "transform"),
    "patches": (lmvlib.PatchFeatures("grid", "pixels"), IMAGES[:1], None, "transform"),
    "kmeans": (WORDS, BAGS, None, "transform"),
    "mixture": (MIXTURE, BAGS, NAMES, "predict_proba"),
    "lda": (lmvlib.GibbsLDA(2, random_state=0), COUNTS, Y, "transform"),
    "themes": (lmvlib.ThemeModel(2, random_state=0), COUNTS, NAMES, "log_likelihood"),
    "segmenter": (
        lmvlib.Segmenter(vocabulary=MIXTURE, features=SIFT, random_state=0),
        [COLLAGE[::8, ::8]],
        [MASK[::8, ::8]],
        "predict_proba",
    ),
    "pipeline": (
        make_pipeline(SIFT, WORDS, Normalizer("l1"), ROOT, LinearSVC(C=3)),
        IMAGES,
        NAMES,
        "decision_function",
    ),
    "logistic": (
        make_pipeline(WORDS, StandardScaler(), LogisticRegression()),
        BAGS,
        Y,
        "predict_proba",
    ),
}
FIRST_KINDS = list(KINDS)  # those that models_v1 holds
KINDS["documents"] = (
    lmvlib.MultiDocumentModel(pull=2, random_state=0),
    [(row, np.arange(24).reshape(8, 3), (30, 30)) for row in COUNTS],
    [0, 0, None, 1, 1, None],
    "predict_proba",
)
FISHER = lmvlib.FisherVectors(2, n_components=3, random_state=0)
COLOR = clone(SIFT).set_params(color="opponent", color_weight=2)
KINDS["fisher"] = (FISHER, BAGS, None, "transform")
KINDS["pyramid"] = (lmvlib.SpatialPyramid(SIFT, WORDS), IMAGES, Y, "transform")
KINDS["classifier"] = (
    lmvlib.ImageClassifier(vocabulary=WORDS, features=SIFT, random_state=0),
    IMAGES,
    NAMES,
    "predict_proba",
)
KINDS["colour"] = (
    make_pipeline(lmvlib.SpatialPyramid(COLOR, FISHER, 2), LinearSVC()),
    IMAGES,
    NAMES,
    "decision_function",
)
each_kind = pytest.mark.parametrize("name", KINDS)


@cache
def fit(name):
    model, X, y, _ = KINDS[name]
    return clone(model).fit(X, y)


def output(name, model):
    _, X, _, method = KINDS[name]
    return np.array(getattr(model, method)(X))


def again(model, folder):
    save(model, folder / "my model")
    return load(folder / "my model")


@each_kind
def test_a_loaded_model_is_the_saved_one(name, tmp_path):
    model = again(fit(name), tmp_path)
    np.testing.assert_array_equal(output(name, model), output(name, fit(name)))
    assert (
        repr(model) == repr(fit(name)) and vars(model).keys() == vars(fit(name)).keys()
    )


@pytest.mark.parametrize("name", FIRST_KINDS)
def test_format_1_opens_and_predicts_as_it_did(name):
    model, expected = load(OLD / f"{name}.npz"), np.load(OLD / "outputs.npz")[name]
    np.testing.assert_allclose(output(name, model), expected, atol=0.01)
    assert vars(model).keys() == vars(fit(name)).keys()


def test_every_public_estimator_is_covered():
    public = {name for name in lmvlib.__all__ if hasattr(getattr(lmvlib, name), "fit")}
    public.remove("Extractor")  # only a base class
    public.remove("DinoPatches")  # needs torch, so checks/test_deep.py saves it
    assert public <= {type(kind[0]).__name__ for kind in KINDS.values()}


def test_an_export_is_all_that_a_new_estimator_needs(tmp_path, monkeypatch):
    class Mean(BaseEstimator):
        _saved_arrays = {"mean_": Array("F", FINITE)}

        def fit(self, X):
            self.mean_ = X.mean(axis=0)
            return self

    with pytest.raises(ValueError, match="cannot save model, a Mean"):
        save(Mean().fit(COUNTS), tmp_path / "m")
    monkeypatch.setattr(lmvlib, "Mean", Mean, raising=False)
    monkeypatch.setattr(lmvlib, "__all__", [*lmvlib.__all__, "Mean"])
    assert again(Mean().fit(np.eye(2)), tmp_path).mean_.tolist() == [0.5, 0.5]


def test_priors_column_names_and_frozen_steps_survive(tmp_path):
    model = clone(MIXTURE).set_params(prior=fit("mixture").prior_).fit(BAGS, NAMES)
    np.testing.assert_array_equal(again(model, tmp_path).prior.psi, model.prior.psi)
    frozen = again(FrozenEstimator(fit("mixture")), tmp_path)
    assert frozen.predict(BAGS).tolist() == fit("mixture").predict(BAGS).tolist()
    table = pd.DataFrame(COUNTS, columns=list("abcdefgh"))
    themes = lmvlib.ThemeModel(2, random_state=np.random.default_rng(0)).fit(table, Y)
    assert again(themes, tmp_path).feature_names_in_.tolist() == list(table)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (WORDS, NotFittedError, "not fitted"),
        (make_pipeline(WORDS, Normalizer()), NotFittedError, "KMeansVocabulary"),
        (make_pipeline(make_pipeline(WORDS, ROOT), ROOT), NotFittedError, "KMeans"),
        (FrozenEstimator(make_pipeline(WORDS, ROOT)), NotFittedError, "KMeans"),
        (make_pipeline(WORDS, SVC()), ValueError, "steps.1.1, a SVC"),
        (lmvlib.PatchFeatures(len), ValueError, "model.detector"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(model, error, message, tmp_path):
    save(fit("kmeans"), tmp_path / "m.npz")
    with pytest.raises(error, match=message):
        save(model, tmp_path / "m.npz")
    assert load(tmp_path / "m.npz").n_words == 6


def test_a_pipeline_whose_fit_failed_halfway_is_not_saved(tmp_path):
    model = make_pipeline(clone(WORDS), "passthrough", LinearSVC())
    with pytest.raises(ValueError, match="only one class"):
        model.fit(BAGS, np.zeros(6))
    with pytest.raises(NotFittedError, match="LinearSVC"):
        save(model, tmp_path / "m.npz")
    save(model.fit(BAGS, Y), tmp_path / "m.npz")


def test_a_model_that_would_not_load_is_not_saved(tmp_path):
    model = clone(WORDS).fit(BAGS)
    model.centers_[0, 0] = np.nan
    with pytest.raises(ValueError, match="centers_ must hold"):
        save(model, tmp_path / "m.npz")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError("no space left")

    save(fit("kmeans"), tmp_path / "m.npz")
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises(OSError):
        save(fit("lda"), tmp_path / "m.npz")
    assert [load(path).n_words for path in tmp_path.iterdir()] == [6]


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_reported_or_harmless(tmp_path_factory, where, cut):
    data = bytearray((OLD / "kmeans.npz").read_bytes())
    k, path = int(where * len(data)), tmp_path_factory.mktemp("bad") / "bad.npz"
    data[k] ^= 0xFF
    path.write_bytes(data[:k] if cut else data)
    try:
        centers = load(path).centers_
    except ValueError as error:
        assert "bad.npz is damaged" in str(error)
    else:  # the byte was one that a zip file does not use
        np.testing.assert_array_equal(centers, load(OLD / "kmeans.npz").centers_)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"header": json.dumps({"format": 2})}, "format 2.*newer"),
        ({"weights": np.ones(3)}, "not a saved model"),
        ({"header": np.array([{}], dtype=object)}, "not a saved model"),
    ],
)
def test_other_files_are_refused(arrays, message, tmp_path):
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(ValueError, match=f"other.npz.*{message}"):
        load(tmp_path / "other.npz")


EDITS = {
    "a row less": lambda a: a[:-1],
    "a column less": lambda a: a[..., :-1],
    "an axis more": lambda a: a[None],
    "NaN": lambda a: a * np.nan,
    "infinity": lambda a: a + np.inf,
    "text": lambda a: a.astype(str),
    "negative": lambda a: -a,
    "doubled": lambda a: 2 * a,
}
SIGNED = "centers_", "center_", "means_", "mean", "mean_", "coef_", "intercept_"
TRACES = "log_probability_", "bound_trace_"
# Edits that leave a sound model, though another one. Old files do not list shapes.
SOUND = {
    "a row less": ("centers_", "theta_", "classes_", *TRACES),
    "a column less": ("classes_", *TRACES),
    "negative": (*SIGNED, *TRACES, "components_", "var_"),
    "doubled": (*SIGNED, *TRACES, "word_counts_", "covariances_", "psi", "var_"),
}
SOUND["doubled"] += ("scale_",)


@pytest.mark.parametrize("name", FIRST_KINDS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_array_of_the_wrong_shape_or_range_is_refused(name, edit, tmp_path):
    arrays = dict(np.load(OLD / f"{name}.npz"))
    for key, array in arrays.items():
        attribute = key.split(".")[-1]
        if array.size == 0 or attribute in ("header", "n_iter_", *SOUND.get(edit, ())):
            continue
        if attribute == "classes_" and edit != "an axis more":
            continue
        if (name, attribute, edit) == ("themes", "theta_", "doubled"):
            continue
        np.savez(tmp_path / "edited.npz", **arrays | {key: EDITS[edit](array)})
        with pytest.raises(ValueError, match="edited.npz is damaged"):
            load(tmp_path / "edited.npz")
            pytest.fail(f"{key} was accepted")


@pytest.mark.parametrize(
    ("name", "key", "edit", "message"),
    [
        ("kmeans", "model.centers_", lambda a: a[:-1], r"centers_ has shape \(5, 4\)"),
        ("themes", "model.classes_", lambda a: a[::-1], "classes_ must hold distinct"),
        ("lda", "model.phi_", lambda a: 2 * a, "phi_ must hold rows"),
    ],
)
def test_the_message_names_the_array(name, key, edit, message, tmp_path):
    save(fit(name), path := tmp_path / "edited.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {key: edit(arrays[key])})
    with pytest.raises(ValueError, match=f"edited.npz is damaged.*{message}"):
        load(path)
