"""Odd input gives finite results that ignore the batch, or an error that explains."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    ThemeModel,
)
from lmvlib.features.patches import DESCRIPTORS, DETECTORS

quick = settings(max_examples=30, derandomize=True, database=None, deadline=None)
# Any overflow or 0 / 0 on the way is a failure too.
pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore:ThemeModel stopped at max_iter"
)

VOCABULARIES = KMeansVocabulary, LatentMixtureVocabulary
COUNTERS = GibbsLDA, ThemeModel
QUICK = {
    KMeansVocabulary: {"n_words": 3, "n_iter": 2},
    LatentMixtureVocabulary: {"n_words": 3, "n_sweeps": 2, "n_components": 3},
    GibbsLDA: {"n_topics": 3, "n_sweeps": 2},
    ThemeModel: {"n_themes": 3, "max_iter": 3},
}
# For three images: one class, integers, strings, and an unlabelled image.
labels = st.sampled_from(
    [[7, 7, 7], [0, 1, 0], ["émeu", "owl", "owl"], ["a", None, "b"]]
)
priors = st.sampled_from([1e-12, 1e-3, 1.0])
seeds = st.integers(0, 1000)


def make(kind, **changes):
    return kind(**QUICK[kind] | changes, random_state=0)


def methods(model):
    names = "transform", "predict", "predict_proba"
    return [getattr(model, name) for name in names if hasattr(model, name)]


def assert_sound(model, items):
    """Each image's results are finite, and the same alone, repeated or reordered."""
    for method in methods(model):
        together = method(items)
        assert len(together) == len(items)
        shuffled = method([*items[::-1], items[0]])[-2::-1]
        for item, result, again in zip(items, together, shuffled):
            assert_array_equal(again, result, strict=True)
            assert_array_equal(method([item])[0], result, strict=True)
            if method.__name__ == "predict":
                assert result in model.classes_
            else:
                assert np.isfinite(result).all()
            if method.__name__ == "predict_proba":
                assert_allclose(result.sum(), 1)


@st.composite
def images(draw):
    sides = st.sampled_from([1, 2, 9, 10, 23, 48])
    shape = draw(sides), draw(sides)
    noise = np.random.default_rng(draw(seeds)).random(shape)
    half_flat = noise * (np.arange(shape[1]) < shape[1] // 2)
    return draw(st.sampled_from([noise, half_flat, noise > 0.99, 0.5 + 1e-7 * noise]))


def extractors():
    dense = st.builds(DenseSIFT, st.just(20), reference=st.sampled_from([200, None]))
    paper = st.builds(
        PatchFeatures,
        st.sampled_from(DETECTORS),
        st.sampled_from(DESCRIPTORS),
        damping=st.sampled_from([0, 0.03]),
    )
    return dense | paper


@quick
@given(extractors(), st.lists(images(), min_size=2, max_size=3))
def test_flat_narrow_and_tiny_images(features, pictures):
    assert_sound(features, pictures)


@quick
@given(extractors(), st.integers(1, 60), st.integers(1, 60), st.integers(0, 255))
def test_a_blank_image_has_only_zero_descriptors(features, height, width, grey):
    (bag,) = features.transform([np.full((height, width), grey, np.uint8)])
    assert_allclose(bag, 0, atol=1e-5)


@pytest.mark.parametrize(
    "features", [DenseSIFT(reference=None), *map(PatchFeatures, DETECTORS)], ids=repr
)
def test_an_image_smaller_than_a_patch_has_an_empty_bag(features):
    small, large = features.transform([np.eye(2), np.eye(40)])
    assert small.shape == (0, large.shape[1])


@quick
@given(extractors(), images(), st.sampled_from([np.nan, np.inf, -1, 2]))
def test_an_image_with_a_bad_pixel_is_named(features, image, value):
    bad = image.astype(np.float32)
    bad[-1, -1] = value
    with pytest.raises(ValueError, match=r"images\[1\]: float pixels must lie in"):
        features.transform([image, bad])


@st.composite
def bags(draw):
    """Three bags of whole numbers, often empty or identical; three rows at least."""
    D = draw(st.integers(1, 5))
    values = st.integers(0, draw(st.sampled_from([0, 1, 255])))
    sizes = draw(st.integers(3, 9)), draw(st.integers(0, 2)), draw(st.integers(0, 9))
    return [draw(arrays(np.uint8, (n, D), elements=values)) for n in sizes]


@settings(quick, max_examples=15)
@pytest.mark.parametrize("kind", VOCABULARIES)
@given(bags(), labels, priors, st.sampled_from([1e-12, 1.0, 1e12]))
def test_empty_bags_identical_descriptors_and_tiny_priors(kind, X, y, prior, scale):
    tiny = {"alpha": prior, "beta": prior, "prior_strength": max(prior, 1e-6)}
    model = make(kind, **tiny if kind is LatentMixtureVocabulary else {})
    X = [scale * bag for bag in X]
    model.fit(X, y)
    model.descriptor_scale_ = None  # as in an older file, so that any scale passes
    X += [X[0][:0], X[0] + 1e6]  # an empty bag, and one far from every word
    assert_sound(model, X)
    assert model.transform(X).sum(axis=1).tolist() == [len(bag) for bag in X]


@settings(quick, max_examples=15)
@pytest.mark.parametrize("kind", VOCABULARIES)
@given(bags(), st.sampled_from([np.uint8, np.int16, np.int64]))
def test_integer_descriptors_are_read_as_floats(kind, X, dtype):
    whole, real = ([bag.astype(t) for bag in X] for t in (dtype, float))
    assert_array_equal(make(kind).fit_transform(whole), make(kind).fit_transform(real))


@settings(quick, max_examples=15)
@pytest.mark.parametrize("kind", VOCABULARIES)
@given(bags(), st.sampled_from([np.nan, np.inf, -np.inf, 1e300]))
def test_bad_bags_are_refused(kind, X, value):
    n, model = sum(map(len, X)), make(kind).fit(X)
    with pytest.raises(ValueError, match=f"n_words={n + 1} is more than the {n} desc"):
        make(kind, n_words=n + 1).fit(X)
    with pytest.raises(ValueError, match="smaller than 1e-14: scale them up"):
        make(kind).fit([1e-20 * (bag + 1.0) for bag in X])
    spoilt = X[0].astype(float)
    spoilt[-1, -1] = value
    for call in model.fit, *methods(model):
        with pytest.raises(ValueError, match=r"bags\[3\] contains NaN, infinity"):
            call([*X, spoilt])
        with pytest.raises(ValueError, match=r"bags\[3\] has \d+ features, expected"):
            call([*X, np.tile(X[0], 2)])


def test_a_prior_too_weak_for_the_covariances_is_named():
    X = [np.random.default_rng(0).normal(size=(12, 20))]
    for strength in 1e-300, 1e-12:
        with pytest.raises(ValueError, match="prior_strength"):
            LatentMixtureVocabulary(1, prior_strength=strength, random_state=0).fit(X)


@st.composite
def counts(draw):
    """Three documents. The last word never occurs, and the second may be empty."""
    X = draw(arrays(int, (3, draw(st.integers(1, 5))), elements=st.integers(0, 9)))
    X[[0, 2], 0] += 1
    X[1] *= draw(st.booleans())
    return np.pad(X, ((0, 0), (0, 1)))


@quick
@pytest.mark.parametrize("kind", COUNTERS)
@given(counts(), labels, priors)
def test_empty_documents_unseen_words_and_tiny_priors(kind, X, y, prior):
    names = ("alpha", "beta") if kind is GibbsLDA else ("smoothing",)
    model = make(kind, **dict.fromkeys(names, prior))
    if kind is ThemeModel and y == [0, 1, 0] and not X[1].any():
        with pytest.raises(ValueError, match="class 1 has only zero counts"):
            model.fit(X, y)
    else:
        unseen = 50 * np.eye(X.shape[1], dtype=int)[-1]
        assert_sound(model.fit(X, y), [*X, unseen, 0 * unseen])


@quick
@pytest.mark.parametrize("kind", COUNTERS)
@given(
    counts(), st.sampled_from([sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
)
def test_sparse_counts_give_what_dense_ones_do(kind, X, as_sparse):
    y, S = [0, 1, 1], as_sparse(X)
    for a, b in zip(methods(make(kind).fit(X, y)), methods(make(kind).fit(S, y))):
        assert_array_equal(a(X), b(S))


@quick
@given(counts(), st.sampled_from([1e-200, 1e-3, 0.5]))
def test_fractional_counts_are_weights_for_themes_and_refused_by_lda(X, fraction):
    X = np.c_[X + fraction, [2, 2, 2]]  # so that no row passes for frequencies
    X[0, 0] = fraction
    assert_sound(make(ThemeModel).fit(X, [0, 1, 1]), list(X))
    with pytest.raises(ValueError, match="counts must be whole numbers"):
        make(GibbsLDA).fit(X)


@quick
@pytest.mark.parametrize("kind", COUNTERS)
@given(counts(), st.sampled_from([(np.nan, "NaN"), (np.inf, "inf"), (-1, "Negative")]))
def test_bad_counts_are_refused_and_the_model_survives(kind, X, fault):
    model, wider = make(kind).fit(X, [0, 1, 1]), np.tile(X, 2)
    before, spoilt = model.predict(X), X.astype(float)
    spoilt[-1, -1] = fault[0]
    for call in (lambda X: model.fit(X, [0, 1, 1])), *methods(model):
        with pytest.raises(ValueError, match=fault[1]):
            call(spoilt)
    with pytest.raises(ValueError, match="y has 2 entries for 3 images"):
        model.fit(wider, [0, 1])
    for method in methods(model):
        with pytest.raises(ValueError, match=f"expecting {X.shape[1]} features"):
            method(wider)
    assert_array_equal(model.predict(X), before)


def test_a_prior_changed_after_the_fit_is_checked():
    model = make(GibbsLDA).fit([[1, 2]]).set_params(alpha=0)
    with pytest.raises(ValueError, match="alpha"):
        model.transform([[0, 0]])


@pytest.mark.parametrize("kind", QUICK)
def test_use_before_fit(kind):
    for method in methods(kind()):
        with pytest.raises(NotFittedError):
            method([np.ones((3, 2))] if kind in VOCABULARIES else [[1, 2]])


# The checks pass labels, and GibbsLDA needs a topic for each class. ThemeModel's
# checks are in test_themes.py.
@parametrize_with_checks(
    [GibbsLDA(10, n_sweeps=3), GibbsLDA(3, n_sweeps=3, use_labels=False)],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "uses -1 as a class; here it means unlabelled",
        "check_supervised_y_2d": "a column of labels is read without a warning",
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
