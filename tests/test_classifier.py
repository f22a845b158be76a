"""ImageClassifier, as a user meets it."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import lmvlib.classifier
import lmvlib.features.sampling
from lmvlib import (
    DenseSIFT,
    Extractor,
    FisherVectors,
    ImageClassifier,
    KMeansVocabulary,
    PatchFeatures,
    SpatialPyramid,
    load,
    save,
)
from lmvlib.datasets import make_tiles

NAMES = np.array(["brick", "grass", "moon"])
IMAGES, Y = make_tiles(NAMES, 6, 64)
NEW, NEW_Y = make_tiles(NAMES, 6, 64, part="test")
SIFT = DenseSIFT(60, sizes=(60, 90))


def small(**settings):
    return ImageClassifier(12, features=SIFT, random_state=0).set_params(**settings)


@pytest.fixture(scope="module")
def model():
    return small().fit(IMAGES, NAMES[Y])


class Rows(Extractor):
    """Each row of pixels is a descriptor, so that a test can plant any bag."""

    calls = 0

    def find_patches(self, image):
        Rows.calls += 1
        return image.copy(), np.ones((len(image), 3))


def noise(y, shift, seed, n_patches=20):
    """Images for `Rows`, whose first column is brighter by `shift` in class 1."""
    images = np.random.default_rng(seed).normal(0.5, 0.05, (len(y), n_patches, 16))
    images[:, :, 0] += 0.05 * shift * np.asarray(y)[:, None]
    return list(images)


def test_it_classifies_new_images_and_its_probabilities_agree(model):
    p = model.predict_proba(NEW)
    assert model.classes_.tolist() == NAMES.tolist()
    assert model.score(NEW, NAMES[NEW_Y]) > 0.9
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert model.predict(NEW).tolist() == NAMES[p.argmax(axis=1)].tolist()


def test_an_images_answer_does_not_depend_on_the_batch(model):
    alone = np.vstack([model.predict_proba([image]) for image in NEW])
    np.testing.assert_array_equal(alone, model.predict_proba(NEW))
    assert model.predict_proba([]).shape == (0, 3) and len(model.predict([])) == 0


def test_paths_arrays_and_generators_give_one_model(tmp_path):
    arrays = [np.uint8(255 * image) for image in IMAGES]
    paths = [tmp_path / f"{m}.png" for m in range(len(arrays))]
    for array, path in zip(arrays, paths):
        Image.fromarray(array).save(path)
    expected = small().fit(arrays, Y).predict_proba(arrays)
    found = small().fit(iter(paths), Y).predict_proba(map(str, paths))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("missing", [None, -1, np.nan])
def test_unlabelled_images_change_nothing(missing):
    expected = small().fit(IMAGES, Y)
    found = small().fit(NEW + IMAGES, [missing] * len(NEW) + list(Y))
    assert found.classes_.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(found.predict_proba(NEW), expected.predict_proba(NEW))


def test_score_is_the_accuracy_on_the_labelled_images(model):
    first, second = model.predict(NEW[:2])
    wrong = next(name for name in NAMES if name != second)
    assert model.score(NEW[:3], [first, wrong, None]) == 0.5
    assert model.score(NEW[:3], [first, wrong, None], [3, 1, 9]) == 0.75


@pytest.mark.parametrize("shift", [0, 0.5, 1.5])
def test_confidence_matches_accuracy_though_the_words_learn_the_labels(shift):
    y, new_y = np.arange(400) % 2, np.arange(1000) % 2
    model = ImageClassifier(200, features=Rows(), random_state=0)
    model.fit(noise(y, shift, seed=0), y)
    p = model.predict_proba(noise(new_y, shift, seed=1))
    accuracy = np.mean(p.argmax(axis=1) == new_y)
    assert model.score(noise(y, shift, seed=0), y) > 0.8  # even if there is no signal
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_a_small_class_is_still_predicted():
    y, new_y = np.repeat([0, 1], [100, 5]), np.repeat([0, 1], 50)
    model = ImageClassifier(10, features=Rows(), random_state=0)
    model.fit(noise(y, 2, seed=0, n_patches=50), y)
    assert model.score(noise(new_y, 2, seed=1, n_patches=50), new_y) > 0.9


@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 2, 2), (1, 2, 6), (3, 3, 3)])
def test_very_few_images_work(sizes):
    rows = [6 * c + k for c, size in enumerate(sizes) for k in range(size)]
    model = small(n_words=500).fit([IMAGES[m] for m in rows], Y[rows])
    assert model.score(NEW, NEW_Y) > 0.7
    assert model.predict_proba(NEW).max() < 0.9999


@pytest.mark.parametrize(("size", "seen"), [(1, 2), (2, 4), (3, 6), (4, 6), (20, 32)])
def test_the_words_spare_a_fifth_of_the_images_unless_they_are_few(size, seen):
    y = np.arange(2 * size) % 2
    model = small(features=Rows()).fit(noise(y, 1, seed=0), y)
    assert len(model.vocabulary_.theta_) == seen


def test_the_sample_is_bounded_and_holds_every_class(monkeypatch):
    monkeypatch.setattr(lmvlib.classifier, "_SAMPLED_IMAGES", 10)
    y = np.repeat([0, 1, 2], [200, 10, 1])
    model = small(features=Rows(), max_descriptors=100).fit(noise(y, 1, seed=0), y)
    assert model.vocabulary_.word_counts_.sum(axis=0).tolist() == [50, 40, 10]


def test_bags_that_fit_in_memory_are_described_once(monkeypatch):
    y = np.arange(20) % 2
    images, Rows.calls = noise(y, 1, seed=0), 0
    kept = small(features=Rows()).fit(images, y)
    assert Rows.calls == 20
    monkeypatch.setattr(lmvlib.features.sampling, "_KEPT_BYTES", 3 * 20 * 16 * 4)
    again = small(features=Rows()).fit(images, y)
    assert Rows.calls == 20 + 16 + 17
    np.testing.assert_array_equal(again.weights_, kept.weights_)


def test_memory_does_not_follow_the_number_of_images(monkeypatch):
    monkeypatch.setattr(lmvlib.features.sampling, "_KEPT_BYTES", 10**6)
    two, y = noise([0, 1], 1, seed=0, n_patches=2000), np.arange(600) % 2
    model = small(features=Rows(), vocabulary=KMeansVocabulary(4), max_descriptors=999)
    model.fit(two, [0, 1])  # compile first
    tracemalloc.start()
    model.fit(two * 300, y).predict(two * 300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600 * 2000 * 16 * 4 / 3  # a third of all the descriptors


def tinted(images, y):
    """Colour images, red in class 0 and green in class 1, and equally bright."""
    tints = np.array([[0.9, 0.3, 0.5], [0.3, 0.6056, 0.5]])
    return [image[..., None] * tints[c] for image, c in zip(images, y)]


def test_colour_is_used_if_every_labelled_image_has_it():
    y, grey = np.arange(6) % 2, np.dstack(3 * [IMAGES[6]])
    images = tinted(IMAGES[6:12], y)
    model = ImageClassifier(8, max_descriptors=500, random_state=0)
    model.fit([*images, grey], [*y, None])
    assert model.features_.color == "opponent"
    assert model.score(tinted(NEW[6:12], y), y) == 1
    assert model.predict_proba([grey]).shape == (1, 2)
    assert model.fit([*images, grey], [*y, 0]).features_.color is None


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"vocabulary": KMeansVocabulary(12)},
        {"vocabulary": FisherVectors(3, n_components=16)},
        {"vocabulary": make_pipeline(KMeansVocabulary(12), Normalizer())},
        {"features": PatchFeatures("grid", "sift")},
    ],
)
def test_any_parts_work_and_repeat_and_are_saved(settings, tmp_path):
    model = small(**settings).fit(IMAGES, NAMES[Y])
    assert model.score(NEW, NAMES[NEW_Y]) > 0.8
    save(model, tmp_path / "model.npz")
    for other in load(tmp_path / "model.npz"), clone(model).fit(IMAGES, NAMES[Y]):
        np.testing.assert_array_equal(
            other.predict_proba(NEW), model.predict_proba(NEW)
        )


def test_a_vocabulary_may_give_sparse_rows():
    words = make_pipeline(KMeansVocabulary(12), TfidfTransformer())
    assert small(vocabulary=words).fit(IMAGES, Y).score(NEW, NEW_Y) > 0.8


def test_a_fitted_vocabulary_is_used_as_it_is():
    words = KMeansVocabulary(12, random_state=0).fit(SIFT.transform(NEW))
    model = clone(small(vocabulary=FrozenEstimator(words))).fit(IMAGES, Y)
    np.testing.assert_array_equal(model.vocabulary_.centers_, words.centers_)
    with pytest.raises(ValueError, match="the features that it learnt from"):
        ImageClassifier(vocabulary=words).fit(IMAGES, Y)


@pytest.mark.parametrize("scoring", [None, "roc_auc_ovr"])
def test_cross_validation_is_stratified(scoring):
    assert cross_val_score(small(), IMAGES, Y, cv=3, scoring=scoring).mean() > 0.9


def test_progress_is_shown_only_on_request(capsys):
    small().fit(IMAGES, Y).predict(NEW)
    assert capsys.readouterr() == ("", "")
    small(verbose=True).fit(IMAGES, Y).predict(NEW)
    out, err = capsys.readouterr()
    assert out == ""
    assert all(
        f"{task}: 100%" in err for task in ("sampling", "counting", "classifying")
    )


@pytest.mark.parametrize(
    ("message", "images", "y", "settings"),
    [
        ("images is empty", [], [], {}),
        ("but y has only 'a'", IMAGES[:2], ["a", None], {}),
        ("but y has none", IMAGES[:2], None, {}),
        ("y has 2 entries for 18 images", IMAGES, [0, 1], {}),
        (r"pass \[image\]", IMAGES[0], Y, {}),
        ("n_words must", IMAGES, Y, {"n_words": 0}),
        ("max_descriptors must", IMAGES, Y, {"max_descriptors": 0.5}),
        ("features must have", IMAGES, Y, {"features": "sift"}),
        ("takes images", IMAGES, Y, {"vocabulary": SpatialPyramid(SIFT, None)}),
    ],
)
def test_bad_input_gets_our_own_message(message, images, y, settings):
    with pytest.raises(ValueError, match=message):
        small(**settings).fit(images, y)


@pytest.mark.parametrize("features", [None, SIFT])
@pytest.mark.parametrize("bad", [np.full((64, 64, 3), 7.0), np.eye(3)[[1] * 999][None]])
def test_an_error_names_the_image_by_its_place_among_all(features, bad):
    images = [NEW[0], *tinted(IMAGES[:2], [0, 1]), bad]
    model = small(features=features)
    with pytest.raises(ValueError, match=r"images\[3\]"):
        model.fit(images, [None, 0, 1, 1])
    with pytest.raises(NotFittedError):
        model.predict(NEW)
