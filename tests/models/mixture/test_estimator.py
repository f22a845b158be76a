import os
import pickle
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from lmvlib import LatentMixtureVocabulary, NormalWishart
from lmvlib.datasets import make_bags

# Four words at the corners of a square. Each class favours two of them.
MEANS = np.array([[0, 0], [6, 0], [0, 6], [6, 6.0]])
COVARIANCES = np.array([[[1, r], [r, 1]] for r in (0.7, -0.7, 0, 0.4)])
PHI = np.array([[0.55, 0.35, 0.1, 0], [0, 0.1, 0.4, 0.5]])
Y = np.arange(20) % 2
TRAIN, TEST = (make_bags(np.eye(2)[Y], PHI, MEANS, COVARIANCES, 80, s) for s in (0, 1))
BAGS = list(TRAIN.bags)
SETTINGS = {
    "n_words": 8,  # spare words, so that no result rests on a lucky k-means
    "n_sweeps": 20,
    "alpha": 0.5,
    "beta": 0.1,
    "init": "kmeans",
    "n_components": None,
    "prior_strength": 5.0,
    "shortlist": None,
    "random_state": 0,
}


def vocabulary(**settings):
    return LatentMixtureVocabulary(**SETTINGS | settings)


def assert_sound(model, bags):
    """What holds for every fit, whatever the data."""
    counts, theta = model.transform(bags), model.topic_proportions(bags)
    assert counts.shape == (len(bags), model.n_words)
    assert_array_equal(counts.sum(axis=1), [len(bag) for bag in bags])
    left_out = model.unlabelled_weight_ < 1
    assert (model.word_counts_.sum() < counts.sum()) == left_out
    assert model.word_counts_.sum() <= counts.sum()
    for p in (theta, model.theta_, model.phi_, model.predict_proba(bags)):
        assert np.all(p > 0)
        assert_allclose(p.sum(axis=1), 1)
    assert np.isfinite(model.means_).all()
    assert np.all(np.linalg.eigvalsh(model.covariances_) > 0)
    assert model.log_probability_.shape == (model.n_sweeps,)
    assert np.isfinite(model.log_probability_).all()


@pytest.fixture(scope="module")
def fitted():
    return vocabulary().fit(BAGS, Y)


@pytest.mark.parametrize("shortlist", [None, 2])
def test_known_parameters_are_recovered(shortlist):
    bags = make_bags(np.eye(2)[Y], PHI, MEANS, COVARIANCES, 300).bags
    # k-means can start in a poor optimum, so keep the likeliest of a few chains.
    chains = [
        vocabulary(n_words=4, shortlist=shortlist, random_state=s) for s in range(6)
    ]
    model = max((c.fit(bags, Y) for c in chains), key=lambda c: c.log_probability_[-1])
    order = linear_sum_assignment(cdist(MEANS, model.means_))[1]
    assert_allclose(model.means_[order], MEANS, atol=0.15)
    assert_allclose(model.covariances_[order], COVARIANCES, atol=0.2)
    assert_allclose(model.phi_[:, order], PHI, atol=0.04)


def test_unsupervised_topics_find_the_classes():
    model = vocabulary(n_topics=2, n_sweeps=40).fit(BAGS)
    assert len(model.classes_) == 0
    assert adjusted_rand_score(Y, model.predict(TEST.bags)) == 1
    assert model.log_probability_[-5:].mean() > model.log_probability_[0] + 100
    assert_sound(model, BAGS)


@pytest.mark.parametrize("first", [0, 1])
def test_a_few_labels_name_the_topics(first):
    y = np.where(np.arange(20) < 6, Y ^ first, -1)
    model = vocabulary().fit(BAGS, y)
    assert_array_equal(model.theta_.argmax(axis=1), Y ^ first)
    assert_array_equal(model.predict(TEST.bags), Y ^ first)


@pytest.mark.parametrize("init", ["kmeans", "per-class"])
@pytest.mark.parametrize("shortlist", [None, 2])
def test_full_labels_fix_the_topics(init, shortlist):
    model = vocabulary(init=init, shortlist=shortlist).fit(BAGS, Y)
    assert_allclose(model.theta_, (80 * np.eye(2)[Y] + 0.5) / 81)
    assert_array_equal(model.predict(TEST.bags), Y)
    assert_sound(model, BAGS)


def test_alpha_drops_out_when_every_topic_is_fixed(fitted):
    assert_array_equal(vocabulary(alpha=30).fit(BAGS, Y).means_, fitted.means_)
    y = [*Y[:-1], None]
    a, b = (vocabulary(alpha=alpha).fit(BAGS, y) for alpha in (0.5, 30))
    assert not np.array_equal(a.word_counts_, b.word_counts_)


@pytest.mark.parametrize(("y", "init"), [(Y, "per-class"), ([*Y[:-1], -1], "kmeans")])
def test_auto_starts_per_class_only_with_every_label(y, init):
    a, b = (vocabulary(init=i, n_sweeps=2).fit(BAGS, y) for i in ("auto", init))
    assert_array_equal(a.means_, b.means_)


def test_labels_per_patch():
    theta = np.random.default_rng(0).dirichlet([3, 3], 20)
    bags, _, z = make_bags(theta, PHI, MEANS, COVARIANCES, 200)
    model = vocabulary().fit(bags, list(z))
    assert_allclose(model.theta_[:, 1], (z.sum(axis=1) + 0.5) / 201)
    assert_array_equal(model.predict(TEST.bags), Y)

    # Masks with gaps, a label for a whole image and no label, in one fit.
    y = [*np.where(np.arange(200) < 100, z[:10], -1), *[None] * 10, 1]
    model = vocabulary().fit([*bags, BAGS[1]], y)
    assert_allclose(model.theta_[:20, 1], z.mean(axis=1), atol=0.15)
    assert model.theta_[20, 1] == pytest.approx(80.5 / 81)


def test_more_topics_than_classes():
    model = vocabulary(n_topics=5).fit(BAGS, Y)
    n_mt = np.rint(model.theta_ * 82.5 - 0.5)
    assert not n_mt[Y == 0, 1::2].any() and not n_mt[Y == 1, 0::2].any()
    theta, shares = model.topic_proportions(TEST.bags), model.predict_proba(TEST.bags)
    assert theta.shape == (20, 5)
    assert_allclose(shares[:, 1], theta[:, 1::2].sum(axis=1))
    assert_array_equal(model.predict(TEST.bags), Y)


@pytest.mark.parametrize("names", [["wren", "owl"], [7, 3]])
def test_labels_come_back_as_given(names):
    y = [names[c] for c in Y]
    model = vocabulary().fit(BAGS, [*y[:-2], None, None])
    assert model.classes_.tolist() == sorted(names)
    assert model.predict(TEST.bags).tolist() == y


def test_a_dead_word_keeps_the_prior_and_wins_no_patch():
    prior = NormalWishart(np.array([300.0, -300]), 1e-7, 8.0, 5 * np.eye(2))
    model = vocabulary(n_words=40, n_sweeps=100, beta=0.01, prior=prior).fit(BAGS, Y)
    dead = model.word_counts_.sum(axis=1) == 0
    assert model.prior_ is prior and 5 < dead.sum() < 37
    assert_allclose(model.means_[dead] - prior.mean, 0, atol=1e-4)
    assert_allclose(model.covariances_[dead] - np.eye(2), 0, atol=1e-5)
    assert not model.transform(TEST.bags)[:, dead].any()
    assert_sound(model, BAGS)


def test_dead_words_do_not_crowd_the_shortlist():
    prior = NormalWishart(np.array([3.0, 3]), 1e-7, 8.0, 5 * np.eye(2))
    model = vocabulary(n_words=40, n_sweeps=100, beta=0.01, prior=prior).fit(BAGS, Y)
    dead = model.word_counts_.sum(axis=1) == 0
    (w,) = model.set_params(shortlist=2).assign([[prior.mean]])
    assert dead.sum() > 4 and not dead[w].any()


@pytest.mark.parametrize("name", ["alpha", "shortlist", "n_sweeps"])
def test_settings_changed_after_the_fit_are_checked(name):
    model = vocabulary(n_sweeps=2).fit(BAGS, Y).set_params(**{name: -1})
    with pytest.raises(ValueError, match=name):
        model.predict(BAGS)


def densities(model, bag):
    words = zip(model.means_, model.covariances_)
    return np.column_stack([stats.multivariate_normal(*g).pdf(bag) for g in words])


def test_each_patch_gets_its_likeliest_word(fitted):
    bag = np.concatenate(TEST.bags)
    score = densities(fitted, bag) * (fitted.word_counts_.sum(axis=1) + 0.1)
    (w,) = fitted.assign([bag])
    assert_allclose(score[np.arange(len(bag)), w], score.max(axis=1), rtol=1e-3)
    assert_array_equal(fitted.transform([bag]), [np.bincount(w, minlength=8)])


def test_a_new_image_gets_the_posterior_mean_of_theta():
    model = vocabulary().fit(BAGS, Y).set_params(n_sweeps=40_000)
    bag = np.array([[6, 0], [0, 6], [3, 3], [5, 1], [1, 5.0]])
    p = densities(model, bag) @ model.phi_.T

    def likelihood(share):
        return np.prod(p @ [share, 1 - share])

    prior = stats.beta(0.5, 0.5)
    shares = prior.ppf((np.arange(4000) + 0.5) / 4000)  # equally likely a priori
    exact = np.average(shares, weights=[likelihood(s) for s in shares])
    assert model.topic_proportions([bag])[0, 0] == pytest.approx(exact, abs=0.03)


def test_long_descriptors_are_projected_on_their_principal_plane():
    rng = np.random.default_rng(0)
    plane = np.linalg.qr(rng.normal(size=(9, 2)))[0].T
    train, test = (
        d.bags @ plane + 100 + 0.05 * rng.normal(size=(20, 80, 9))
        for d in (TRAIN, TEST)
    )
    model = vocabulary(n_components=2).fit(train, Y)
    assert model.n_features_in_ == 9 and model.means_.shape == (8, 2)
    assert_allclose(model.components_.T @ model.components_, plane.T @ plane, atol=0.01)
    assert_allclose(model.project(np.concatenate(train)).mean(axis=0), 0, atol=1e-3)
    assert_array_equal(model.predict(test), Y)


def test_the_seed_decides_the_model(fitted):
    assert_array_equal(vocabulary().fit(iter(BAGS), Y).means_, fitted.means_)
    other = vocabulary(random_state=1).fit(BAGS, Y)
    assert not np.array_equal(other.means_, fitted.means_)


THREADED = """
import hashlib, numpy as np
from lmvlib import LatentMixtureVocabulary
bags = np.random.default_rng(0).normal(size=(12, 1500, 24))
for shortlist in (8, None):
    model = LatentMixtureVocabulary(
        70, n_topics=3, n_sweeps=3, n_components=18, shortlist=shortlist, random_state=0
    ).fit(bags, [0, 1, None] * 4)
    few = bags[:3]
    for a in (model.covariances_, model.transform(few), model.predict_proba(few)):
        print(hashlib.sha256(a.tobytes()).hexdigest())
"""


def test_the_number_of_threads_changes_nothing(capsys):
    """The problem is big enough for every stage to be cut into several tasks."""
    before = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        with threadpool_limits(1):
            exec(THREADED, {})
    finally:
        numba.set_num_threads(before)
    one = capsys.readouterr().out.split()

    env = {f"{name}_NUM_THREADS": "2" for name in ("NUMBA", "OMP", "OPENBLAS")}
    command = [sys.executable, "-c", THREADED]
    two = subprocess.check_output(command, env=os.environ | env, text=True).split()
    assert len(one) == 6 and one == two


@pytest.mark.parametrize("method", ["transform", "topic_proportions", "predict"])
def test_an_image_does_not_depend_on_its_batch(method):
    model = vocabulary(shortlist=2, n_topics=3).fit(BAGS, Y)
    bags = [bag[:n] for n, bag in enumerate([*TEST.bags, *BAGS])]
    apply = getattr(model, method)
    together = apply(bags)
    assert_array_equal(together, [apply([bag])[0] for bag in bags])
    assert_array_equal(together[::-1], apply(reversed(bags)))


def test_scikit_learn_tools(fitted):
    assert clone(fitted).get_params() == fitted.get_params()
    assert not hasattr(clone(fitted), "means_")
    counts = fitted.transform(BAGS)
    assert_array_equal(clone(fitted).fit_transform(BAGS, Y), counts)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(BAGS), counts)

    pipeline = make_pipeline(vocabulary(n_sweeps=5), LinearSVC())
    grid = {"latentmixturevocabulary__n_words": [1, 8]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(BAGS, Y)
    assert search.best_estimator_[0].n_words == 8
    assert search.score(list(TEST.bags), Y) == 1


def test_empty_bags():
    bags = [np.empty((0, 2)), *BAGS, np.empty((0, 2))]
    model = vocabulary(shortlist=2).fit(bags, [0, *Y, None])
    assert_allclose(model.theta_[[0, -1]], 0.5)
    assert_allclose(model.topic_proportions(bags[:1]), 0.5)
    assert model.transform([]).shape == (0, 8) and model.predict([]).shape == (0,)
    assert_sound(model, bags)


@pytest.mark.parametrize("init", ["kmeans", "per-class"])
@pytest.mark.parametrize("n_components", [None, 2])
@pytest.mark.parametrize("value", [0, 0.1, 1e6])
def test_identical_descriptors(value, n_components, init):
    bags = np.full((4, 10, 3), value)
    model = vocabulary(n_components=n_components, init=init, shortlist=2, n_sweeps=3)
    assert_sound(model.fit(bags, Y[:4]), bags)
    assert model.transform(bags + 0.01).sum() == 40


@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (1e10, 0), (1, 1e4)])
def test_units_do_not_matter(scale, shift):
    model = vocabulary(shortlist=3).fit(TRAIN.bags * scale + shift, Y)
    assert_array_equal(model.predict(TEST.bags * scale + shift), Y)


@given(
    sizes=st.lists(st.integers(0, 12), min_size=1, max_size=5).filter(any),
    D=st.integers(1, 20),
    n_words=st.integers(1, 20),
    n_components=st.none() | st.integers(1, 20),
    shortlist=st.none() | st.integers(1, 6),
    n_topics=st.none() | st.integers(2, 20),
    data=st.data(),
)
def test_any_small_problem_gives_a_sound_model(sizes, D, n_words, data, **settings):
    rng = np.random.default_rng(data.draw(st.integers(0, 2**32)))
    bags = [rng.integers(3, size=(n, D), dtype=np.uint8) for n in sizes]
    y = [data.draw(st.sampled_from([None, "a", "b"])) for _ in sizes]
    model = vocabulary(n_words=min(n_words, sum(sizes)), n_sweeps=3, init="auto")
    assert_sound(model.set_params(**settings).fit(bags, y), bags)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_words", v) for v in (0, 2.5, 1601)],
        *[("n_topics", v) for v in (0, 1)],
        *[(n, v) for n in ("alpha", "beta", "prior_strength") for v in (0, np.nan)],
        *[(n, 0) for n in ("n_sweeps", "n_components", "shortlist")],
        ("init", "random"),
        ("random_state", "a"),
        ("prior", "pooled"),
        ("prior", NormalWishart(np.zeros(3), 1, 5, np.eye(3))),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        vocabulary(**{name: value}).fit(BAGS, Y)


@pytest.mark.parametrize(
    "bad",
    [np.full((3, 2), np.nan), np.full((3, 2), np.inf), np.ones((3, 5)), np.ones(2)],
)
def test_a_bad_bag_is_named_and_the_model_survives(fitted, bad):
    before = fitted.transform(BAGS)
    for method in (fitted.fit, fitted.transform, fitted.predict):
        with pytest.raises(ValueError, match=r"bags\[1\]"):
            method([BAGS[0], bad])
    assert_array_equal(fitted.transform(BAGS), before)


@pytest.mark.parametrize(
    ("bags", "y", "message"),
    [
        ([], None, "bags is empty"),
        ([np.empty((0, 2))], [0], "more than the 0 descriptors"),
        (BAGS, Y[:-1], "19 entries for 20 images"),
        (BAGS, [np.zeros(79, int), *Y[1:]], r"y\[0\]"),
        (BAGS, Y + 0.5, "label type"),
        (BAGS, None, "needs labels"),
    ],
)
def test_bad_training_sets(bags, y, message):
    with pytest.raises(ValueError, match=message):
        vocabulary(init="per-class").fit(bags, y)


@pytest.mark.parametrize(
    "method",
    ["assign", "transform", "topic_proportions", "predict", "predict_proba", "project"],
)
def test_use_before_fit(method):
    with pytest.raises(NotFittedError):
        getattr(vocabulary(), method)(BAGS)


@pytest.mark.parametrize(
    "y, settings, n_sweeps",
    [
        (Y, {}, 20),
        (Y, {"init": "kmeans"}, 50),
        (Y, {"n_topics": 4}, 50),
        (Y, {"n_average": 30}, 50),
        (np.where(np.arange(20) < 4, Y, -1), {}, 50),
        (None, {}, 50),
    ],
)
def test_the_default_sweeps_are_fewer_only_from_a_per_class_start(
    y, settings, n_sweeps
):
    default = LatentMixtureVocabulary(8, shortlist=4, random_state=0, **settings)
    named = clone(default).set_params(n_sweeps=n_sweeps).fit(BAGS, y)
    default.fit(BAGS, y)
    assert_array_equal(default.log_probability_, named.log_probability_)
    assert_array_equal(default.predict_proba(BAGS), named.predict_proba(BAGS))


def test_a_warm_start_adds_the_default_sweeps_again():
    model = LatentMixtureVocabulary(8, shortlist=4, warm_start=True, random_state=0)
    at_once = clone(model).set_params(n_sweeps=40).fit(BAGS, Y)
    model.fit(BAGS, Y).fit(BAGS, Y)
    assert_array_equal(model.predict_proba(BAGS), at_once.predict_proba(BAGS))
