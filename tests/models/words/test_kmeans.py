import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.vq import kmeans2, vq
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lmvlib import KMeansVocabulary
from lmvlib.models.words.kmeans import kmeans


def make_bags(sizes, D=5, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(n, D)).astype(np.float32) for n in sizes]


def distortion(X, centers):
    return np.mean(vq(X, centers)[1] ** 2)


@pytest.mark.parametrize("n_iter", [1, 2, 10])
def test_on_few_rows_each_step_is_one_of_lloyds(n_iter):
    [X] = make_bags([300])
    expected, _ = kmeans2(X, X[:7].copy(), iter=n_iter, minit="matrix")
    assert_allclose(kmeans(X, 7, n_iter), expected, atol=1e-5)


def test_a_growing_sample_is_nearly_as_good_as_all_rows():
    [X] = make_bags([20_000])
    full, _ = kmeans2(X, X[:40].copy(), iter=20, minit="matrix")
    assert distortion(X, kmeans(X, 40, 20)) < 1.02 * distortion(X, full)
    assert distortion(X, X[:40]) > 1.2 * distortion(X, full)


def test_an_empty_cluster_is_moved():
    [X] = make_bags([300])
    X[:5] = X[0]
    assert len(np.unique(vq(X, kmeans(X, 5, 10))[0])) == 5


def test_the_sample_is_drawn_from_every_bag():
    bags = [np.full((1000, 1), value) for value in (0, 1, 2, 3)]
    model = KMeansVocabulary(1, per_word=1000, random_state=0).fit(bags)
    assert model.centers_[0, 0] == pytest.approx(1.5, abs=0.15)


def test_a_distant_origin_does_not_matter():
    [X] = make_bags([500])
    near, far = (KMeansVocabulary(8, random_state=0).fit([X + s]) for s in (0, 1e4))
    found = distortion(X, far.centers_ - np.float32(1e4))
    assert found == pytest.approx(distortion(X, near.centers_), rel=0.02)


@given(st.lists(st.integers(0, 30), max_size=40), st.integers(1, 9), st.integers(1, 35))
def test_counts_are_those_of_the_nearest_centres_whatever_the_batch(sizes, D, W):
    model = KMeansVocabulary(W, n_iter=2, random_state=0).fit(make_bags([60, 0], D, 1))
    bags = make_bags(sizes, D)
    counts = model.transform(iter(bags))
    assert counts.shape == (len(bags), W) and counts.sum(axis=1).tolist() == sizes
    for bag, words, row in zip(bags, model.assign(bags), counts, strict=True):
        squares = ((bag[:, None] - model.centers_) ** 2).sum(axis=2)
        assert_allclose(squares[range(len(bag)), words], squares.min(axis=1), atol=1e-5)
        assert_array_equal(np.bincount(words, minlength=W), row)
        assert_array_equal(model.transform([bag])[0], row)


def test_the_same_seed_gives_the_same_centres_on_any_threads(monkeypatch):
    bags, found = make_bags([3000, 3000], 16), []
    for seed, n in ((0, 1), (0, 2), (1, 1)):
        monkeypatch.setattr(numba, "get_num_threads", lambda n=n: n)
        monkeypatch.setenv("OMP_NUM_THREADS", str(n))
        with threadpool_limits(n):
            model = KMeansVocabulary(30, n_iter=5, random_state=seed).fit(bags)
        found.append(model.centers_)
    assert_array_equal(found[0], found[1])
    assert not np.allclose(found[0], found[2])
    assert_array_equal(bags, make_bags([3000, 3000], 16))


def test_min_size_drops_exactly_the_smaller_clusters():
    bags = make_bags([100, 150])
    model = KMeansVocabulary(20, random_state=0).fit(bags)
    centers, sizes = model.centers_, model.transform(bags).sum(axis=0)
    least = np.sort(sizes)[10]
    model.set_params(min_size=least).fit(bags)
    assert_array_equal(model.centers_, centers[sizes >= least])
    counts = model.transform(bags)
    assert counts.shape[1] == len(model.centers_) < 20 and counts.sum() == 250


def test_identical_descriptors_share_one_word():
    model = KMeansVocabulary(4, random_state=0).fit([np.ones((10, 3), np.uint8)])
    assert model.transform([np.ones((6, 3))]).tolist() == [[6, 0, 0, 0]]


def test_a_grid_search_over_a_pipeline_of_ragged_bags():
    y = np.arange(12) % 2
    bags = [bag + 3 * c for bag, c in zip(make_bags(range(40, 52)), y)]
    pipeline = make_pipeline(KMeansVocabulary(n_iter=3, random_state=0), SVC())
    search = GridSearchCV(pipeline, {"kmeansvocabulary__n_words": [1, 4]}, cv=2)
    assert search.fit(bags, y).best_score_ == 1
    assert search.best_estimator_[0].centers_.shape == (4, 5)


@pytest.mark.parametrize(
    "bags, message",
    [
        (np.zeros((9, 5)), "one array per image"),
        ([np.zeros((9, 5)), np.zeros((9, 4))], r"bags\[1\] has 4 features, expected 5"),
        ([np.zeros((9, 5)), np.full((9, 5), np.nan)], r"bags\[1\] contains NaN"),
        ([np.full((9, 5), 1e30)], r"bags\[0\] .* beyond 1e15"),
        ([np.full((9, 5), "a")], "array of numbers"),
    ],
)
def test_bad_bags_are_named_and_leave_the_model_as_it_was(bags, message):
    good = make_bags([20])
    model = KMeansVocabulary(3, n_iter=1, random_state=0).fit(good)
    before = model.transform(good)
    for method in (model.fit, model.transform, model.assign):
        with pytest.raises(ValueError, match=message):
            method(bags)
    assert_array_equal(model.transform(good), before)


@pytest.mark.parametrize(
    "name, value",
    [
        *[("n_words", v) for v in (0, 2.0, 21)],
        *[("n_iter", 0), ("per_word", 0), ("min_size", -1), ("min_size", 21)],
    ],
)
def test_bad_settings(name, value):
    with pytest.raises(ValueError, match=name):
        KMeansVocabulary(3).set_params(**{name: value}).fit(make_bags([20]))


def test_no_images_and_no_fit():
    with pytest.raises(ValueError, match="bags is empty"):
        KMeansVocabulary(3).fit([])
    for method in (KMeansVocabulary().transform, KMeansVocabulary().assign):
        with pytest.raises(NotFittedError):
            method(make_bags([5]))
