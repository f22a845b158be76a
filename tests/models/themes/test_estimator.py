import itertools

import numba
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import digamma, gammaln, logsumexp
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.naive_bayes import MultinomialNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import lmvlib.models.themes.e_step as variational
from lmvlib import ThemeModel

# Most of these fits are cut short on purpose.
pytestmark = pytest.mark.filterwarnings("ignore:ThemeModel stopped at max_iter")
THETA = np.array([[3.0, 1.0, 0.5, 0.5], [0.5, 0.5, 1.5, 2.5]])  # both sum to 5
SETTINGS = {
    "n_themes": 4,
    "precision": 300.0,
    "smoothing": 0.1,
    "max_iter": 15,
    "tol": 1e-5,
    "n_steps": 5,
    "init": "images",
    "calibrate": False,
    "random_state": 0,
}
VARIANTS = pytest.mark.parametrize(
    ("share_themes", "precision"), list(itertools.product([True, False], [None, 5.0]))
)


def bars():
    """Four themes on twelve words; neighbouring themes have a word in common."""
    return np.array([np.roll([0.4, 0.3, 0.2, 0.1] + [0] * 8, 3 * k) for k in range(4)])


def draw(n_per_class, n_patches, share_themes=True):
    """Follow the generative process without the library."""
    rng = np.random.default_rng(0)
    beta = np.array([bars(), bars() if share_themes else np.roll(bars(), 1, axis=1)])
    y = np.repeat([0, 1], n_per_class)
    counts = [rng.multinomial(n_patches, rng.dirichlet(THETA[c]) @ beta[c]) for c in y]
    return np.array(counts), y, beta


def fitted(**settings):
    counts, y, _ = draw(30, 40)
    return ThemeModel(**(SETTINGS | settings)).fit(counts, y), counts, y


def exact_log_likelihood(counts, theta, beta):
    """Equation 8, by summing over every assignment of themes to patches."""
    x = np.repeat(np.arange(len(counts)), counts)
    z = np.array(list(itertools.product(range(len(theta)), repeat=len(x))))
    gamma = theta + np.eye(len(theta))[z].sum(axis=1)
    log_p_z = (gammaln(gamma) - gammaln(theta)).sum(axis=1)
    log_p_z += gammaln(theta.sum()) - gammaln(theta.sum() + len(x))
    return logsumexp(log_p_z + np.log(beta[z, x]).sum(axis=1))


def assert_rises(trace):
    assert np.diff(trace).min() > -1e-8, "the objective fell"
    assert trace[-1] > trace[0] + 10


@VARIANTS
@pytest.mark.parametrize("smoothing", [0, 2.0])
@pytest.mark.parametrize("init", ["images", "random"])
@pytest.mark.parametrize("n_steps", [1, 5])
def test_objective_never_decreases(share_themes, precision, smoothing, init, n_steps):
    model, *_ = fitted(
        share_themes=share_themes,
        precision=precision,
        smoothing=smoothing,
        init=init,
        n_steps=n_steps,
        max_iter=60,
        tol=0,
    )
    trace = model.bound_trace_
    assert len(trace) == model.n_iter_ == 60
    assert_rises(trace)


def test_a_broken_update_makes_the_objective_fall(monkeypatch):
    """Milder faults leave EM monotone; test_variational.py catches those."""

    def trace_with(message):
        monkeypatch.setattr(
            variational,
            "exp_digamma",
            lambda gamma, out: np.copyto(out, message(gamma)),
        )
        counts, y, _ = draw(10, 20)
        settings = SETTINGS | {"precision": 2.0, "n_steps": 1, "max_iter": 80, "tol": 0}
        return ThemeModel(**settings).fit(counts, y).bound_trace_

    # Uncompiled, the kernel looks its message up at every call.
    monkeypatch.setattr(variational, "_e_step", variational._e_step.py_func)
    assert_rises(trace_with(lambda gamma: np.exp(digamma(gamma))))
    with pytest.raises(AssertionError, match="objective fell"):
        assert_rises(trace_with(np.square))


@VARIANTS
def test_trace_ends_at_the_bounds_plus_the_log_prior(share_themes, precision):
    model, counts, y = fitted(
        n_themes=2,
        share_themes=share_themes,
        precision=precision,
        smoothing=2.0,
        max_iter=2000,
        tol=1e-9,
    )
    assert model.n_iter_ < 2000
    bounds = model.log_likelihood(counts)[np.arange(len(y)), y]
    expected = bounds.sum() + 2 * np.log(model.beta_).sum()
    assert_allclose(model.bound_trace_[-1], expected, atol=0.01)


@pytest.mark.parametrize("share_themes", [True, False])
@pytest.mark.parametrize(("precision", "most"), [(None, 3), (5.0, 1.5), (1e4, 2e-3)])
def test_bound_is_below_the_exact_log_likelihood(share_themes, precision, most):
    model, *_ = fitted(share_themes=share_themes, precision=precision)
    counts, *_ = draw(5, 5)
    beta = np.broadcast_to(model.beta_, (2, 4, 12))
    exact = [
        [exact_log_likelihood(row, model.theta_[c], beta[c]) for c in range(2)]
        for row in counts
    ]
    gap = exact - model.log_likelihood(counts)
    assert gap.min() > 0 and gap.max() < most


@VARIANTS
def test_known_themes_and_dirichlets_are_recovered(share_themes, precision):
    counts, y, beta = draw(500, 1000, share_themes)
    model = ThemeModel(
        4,
        share_themes=share_themes,
        precision=precision,
        smoothing=0.1,
        max_iter=1000,
        tol=1e-7,
        n_steps=1,
        init="images",
        calibrate=False,
        random_state=0,
    ).fit(counts, y)
    assert model.beta_.shape == ((4, 12) if share_themes else (2, 4, 12))
    for c, found in enumerate(np.broadcast_to(model.beta_, beta.shape)):
        _, order = linear_sum_assignment(cdist(beta[c], found))
        assert_allclose(found[order], beta[c], atol=0.02)
        assert_allclose(model.theta_[c, order], THETA[c], rtol=0.2)
    if precision:
        assert_allclose(model.theta_.sum(axis=1), precision)


def test_one_category_with_a_fixed_prior_is_scikit_learns_lda():
    counts, *_ = draw(15, 200)
    lda = LatentDirichletAllocation(
        4, doc_topic_prior=0.9, mean_change_tol=1e-8, max_doc_update_iter=1000
    )
    lda.set_params(max_iter=5, random_state=0).fit(counts)
    model = ThemeModel(**SETTINGS).fit(counts, ["only"] * 30)
    model.theta_[:], model.beta_ = 0.9, lda.exp_dirichlet_component_
    assert_allclose(model.theme_proportions(counts), lda.transform(counts), atol=5e-3)
    assert set(model.predict(counts)) == {"only"}
    assert_array_equal(model.predict_proba(counts), 1)


def test_model_2_is_a_separate_lda_for_each_category():
    settings = {"share_themes": False, "precision": None, "tol": 0}
    both, counts, y = fitted(**settings)
    first = ThemeModel(**(SETTINGS | settings)).fit(counts[y == 0], y[y == 0])
    assert_allclose(first.beta_[0], both.beta_[0])
    assert_allclose(first.theta_[0], both.theta_[0])


@pytest.mark.parametrize("precision", [None, 300.0])
def test_texton_model_is_multinomial_naive_bayes(precision):
    model, counts, y = fitted(
        n_themes=1, share_themes=False, smoothing=0.5, precision=precision
    )
    bayes = MultinomialNB(alpha=0.5, fit_prior=False).fit(counts, y)
    assert_allclose(model.log_likelihood(counts), counts @ bayes.feature_log_prob_.T)
    assert_allclose(model.predict_proba(counts), bayes.predict_proba(counts))


@pytest.mark.parametrize("share_themes", [True, False])
def test_samples_have_the_models_mean_and_variance(share_themes):
    model, *_ = fitted(share_themes=share_themes, precision=5.0)
    counts = model.sample([1] * 8000, 50, random_state=0)
    assert (counts.sum(axis=1) == 50).all()
    assert_array_equal(counts[:3], model.sample([1] * 3, 50, random_state=0))
    mean, beta = model.theta_[1] / 5, np.broadcast_to(model.beta_, (2, 4, 12))[1]
    p = mean @ beta
    variance = 50 * p * (1 - p) + 50 * 49 * (mean @ beta**2 - p**2) / (5 + 1)
    assert_allclose(counts.mean(axis=0), 50 * p, rtol=0.05)
    assert_allclose(counts.var(axis=0), variance, rtol=0.12)


def test_theme_proportions_follow_the_image_or_else_the_prior():
    model, counts, _ = fitted(precision=5.0, max_iter=100)
    pure = model.theme_proportions(1e4 * model.beta_)
    assert_allclose(pure, np.eye(4), atol=0.03)
    empty = model.theme_proportions(np.zeros((2, 12)), [0, 1])
    assert_allclose(empty, model.theta_ / 5)
    assert_array_equal(
        model.theme_proportions(counts),
        model.theme_proportions(counts, model.predict(counts)),
    )


@VARIANTS
def test_results_ignore_batch_format_and_threads(share_themes, precision, monkeypatch):
    counts, y, _ = draw(150, 40)
    model = ThemeModel(**SETTINGS, share_themes=share_themes)
    model.set_params(precision=precision, max_iter=4)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)
    expected = model.fit(counts, y).log_likelihood(counts)
    monkeypatch.setattr(numba, "get_num_threads", lambda: 3)
    model.fit(sparse.coo_matrix(counts), y)
    assert_array_equal(model.log_likelihood(counts[::-1]), expected[::-1])
    assert_array_equal(model.log_likelihood(counts[[200]]), expected[[200]])


def test_string_labels_unlabelled_images_and_empty_images():
    model, counts, y = fitted()
    more = np.vstack([counts, np.full(12, 9), np.zeros(12)])
    names = np.array(["coast", "forest"])
    for labels in ([*names[y], None, "coast"], [*y, -1, 0]):
        other = ThemeModel(**model.get_params()).fit(more, labels)
        assert_array_equal(other.beta_, model.beta_)
        assert other.classes_.tolist() == [labels[0], labels[-3]]
        assert_array_equal(other.predict(counts), other.classes_[model.predict(counts)])
    assert_array_equal(model.predict_proba(np.zeros((1, 12))), [[0.5, 0.5]])


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_word_unseen_in_training_leaves_the_decisions_alone(smoothing):
    counts, y, _ = draw(30, 200)
    model = ThemeModel(**(SETTINGS | {"smoothing": smoothing}))
    model.fit(np.c_[counts, np.zeros(60)], y)
    without, with_it = (model.log_likelihood(np.c_[counts, [n] * 60]) for n in (0, 1))
    assert np.isfinite(with_it).all() and (with_it < without - 5).all()
    assert_allclose(np.diff(with_it), np.diff(without), atol=1)


def test_fractional_counts_are_weights():
    settings = {"n_themes": 1, "share_themes": False, "smoothing": 0}
    model, counts, y = fitted(**settings)
    scaled = ThemeModel(**(SETTINGS | settings)).fit(counts / 7, y)
    assert_allclose(scaled.log_likelihood(counts / 3), model.log_likelihood(counts) / 3)


def test_input_is_left_unchanged():
    counts, y, _ = draw(5, 40)
    data, words = np.repeat(counts.ravel() / 2, 2), np.tile(np.arange(24) // 2, 10)
    doubled = sparse.csr_array((data.copy(), words, np.arange(11) * 24))
    model = ThemeModel(**SETTINGS).fit(doubled, y)
    assert_array_equal(doubled.data, data)
    assert_array_equal(model.beta_, ThemeModel(**SETTINGS).fit(counts, y).beta_)


odd_counts = st.sampled_from([0, 0, 0, 1e-300, 1e-3, 0.5, 1, 7, 1e6, 1e12])


@pytest.mark.filterwarnings("error", "ignore:ThemeModel stopped at max_iter")
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    data=st.data(),
    n_words=st.integers(1, 6),
    y=st.lists(st.integers(0, 1), min_size=1, max_size=5),
    parameters=st.fixed_dictionaries(
        {
            "n_themes": st.sampled_from([1, 2, 9]),
            "share_themes": st.booleans(),
            "precision": st.sampled_from([None, None, 1e-6, 1.0, 300, 1e9]),
            "smoothing": st.sampled_from([0, 1e-300, 0.1, 1e6]),
            "init": st.sampled_from(["images", "random"]),
            "n_steps": st.sampled_from([1, 5]),
        }
    ),
)
def test_odd_input_gives_finite_results_and_monotone_em(data, n_words, y, parameters):
    counts = data.draw(arrays(float, (len(y), n_words), elements=odd_counts))
    new = data.draw(arrays(float, (3, n_words), elements=odd_counts))
    assume(counts.max() > 1 and new.max() > 1)  # or they might pass for frequencies
    assume(all(counts[np.equal(y, c)].any() for c in y))
    model = ThemeModel(max_iter=8, tol=0, random_state=0, **parameters).fit(counts, y)
    rounding = 1e-12 * (counts.sum() + model.theta_.sum() + 1e4)
    rounding += 1e-12 * abs(model.bound_trace_).max()
    assert np.diff(model.bound_trace_).min() > -rounding
    assert (model.theta_ > 0).all()
    assert_allclose(model.beta_.sum(axis=-1), 1)
    assert np.isfinite(model.log_likelihood(new)).all()
    assert_allclose(model.predict_proba(new).sum(axis=1), 1)
    assert_allclose(model.theme_proportions(new).sum(axis=1), 1)
    assert (model.sample(y, 5, random_state=0).sum(axis=1) == 5).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_themes", 0),
        ("n_themes", 2.5),
        ("share_themes", "no"),
        ("precision", 0),
        ("precision", 1e-30),
        ("precision", np.inf),
        ("smoothing", -1),
        ("smoothing", 1e300),
        ("max_iter", 0),
        ("n_steps", 0),
        ("tol", np.nan),
        ("init", "kmeans"),
    ],
)
def test_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        fitted(**{name: value})


@pytest.mark.parametrize(
    ("counts", "y", "message"),
    [
        ([[1, -1]], [0], "Negative"),
        ([[1, np.nan]], [0], "NaN"),
        ([[1, 1e300]], [0], "beyond 1e12"),
        ([[1, 1]], [0, 1], "2 entries for 1 images"),
        ([[1, 1]], [None], "labels no image"),
        ([[1, 1], [0, 0]], ["a", "b"], "class 'b' has only zero counts"),
    ],
)
def test_bad_training_data_is_explained(counts, y, message):
    with pytest.raises(ValueError, match=message):
        ThemeModel().fit(counts, y)


def test_misuse_is_explained():
    with pytest.raises(NotFittedError):
        ThemeModel().sample([0], 5)
    for name in ("log_likelihood", "predict", "predict_proba", "theme_proportions"):
        with pytest.raises(NotFittedError):
            getattr(ThemeModel(), name)([[1, 2]])
    model, counts, _ = fitted()
    with pytest.raises(ValueError, match="11 features"):
        model.predict(counts[:, 1:])
    with pytest.raises(ValueError, match="not in classes_"):
        model.sample(["coast"], 5)
    with pytest.raises(ValueError, match="1 entries for 60 images"):
        model.theme_proportions(counts, [0])


@parametrize_with_checks(
    [ThemeModel(3, max_iter=5), ThemeModel(2, share_themes=False, max_iter=5)],
    expected_failed_checks=lambda _: {
        "check_classifiers_classes": "uses -1 as a class; here it means unlabelled",
        "check_decision_proba_consistency": "passes negative counts despite the tag",
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
def test_only_a_fit_that_is_cut_short_warns():
    counts, y, _ = draw(10, 20)
    model = ThemeModel(2, tol=1e-3, max_iter=1000, random_state=0)
    needed = model.fit(counts, y).n_iter_
    model.set_params(max_iter=needed).fit(counts, y)
    with pytest.warns(ConvergenceWarning, match=f"max_iter={needed - 1}"):
        model.set_params(max_iter=needed - 1).fit(counts, y)
