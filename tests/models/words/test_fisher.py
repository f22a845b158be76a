"""Fisher vectors, against scikit-image's and against numerical gradients."""

import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm
from skimage.feature import fisher_vector
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture

from lmvlib import FisherVectors, load, save
from lmvlib.models.words.fisher import fisher_gradients

rng = np.random.default_rng(0)
CENTRES = np.array([[0, 0, 0], [6, 0, 0], [0, 6, 0]])
SIGMAS = np.array([0.5, 1, 0.8])[:, None]
WORDS = rng.choice(3, (8, 300), p=[0.5, 0.3, 0.2])
BAGS = np.float32(CENTRES[WORDS] + SIGMAS[WORDS] * rng.normal(size=(8, 300, 3)))


def fit(bags=BAGS, **settings):
    return FisherVectors(**{"n_words": 3, "random_state": 0} | settings).fit(bags)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradients_are_those_of_the_log_likelihood(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(1100, 2)), rng.dirichlet([5] * 3)
    point = np.array([rng.normal(size=(3, 2)), rng.uniform(0.5, 2, (3, 2))])

    def log_p(means, sigmas):
        log_N = norm.logpdf(X[:, None], means, sigmas).sum(axis=2)
        return logsumexp(log_N, b=weights, axis=1).mean()

    steps = 1e-5 * np.eye(12).reshape(12, 2, 3, 2)
    slopes = [(log_p(*point + h) - log_p(*point - h)) / 2e-5 for h in steps]
    information = np.multiply.outer([1, 2], weights[:, None] / point[1] ** 2)
    expected = np.reshape(slopes, (2, 3, 2)) / np.sqrt(information)
    found = fisher_gradients(X, weights, point[0], point[1] ** 2)
    assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("n_components", [None, 2])
def test_it_agrees_with_scikit_image(n_components):
    model, gmm = fit(n_components=n_components), GaussianMixture(3)
    gmm.set_params(covariance_type="diag")
    gmm.weights_, gmm.means_ = model.weights_, model.means_
    gmm.covariances_, gmm.precisions_cholesky_ = (
        model.variances_,
        model.variances_**-0.5,
    )
    X = (BAGS[0] - model.center_) @ model.components_.T if n_components else BAGS[0]
    # Theirs starts with the weights' gradients, and negates the deviations'.
    g = fisher_vector(X.astype(float), gmm, improved=True)[3:]
    g *= np.repeat([1, -1], len(g) // 2) / np.linalg.norm(g)
    assert_allclose(model.transform(BAGS)[0], g, atol=1e-5)
    assert len(model.get_feature_names_out()) == len(g)


def test_the_mixture_is_recovered():
    model = fit(per_word=800)
    order = np.argsort(-model.weights_)
    assert_allclose(model.weights_[order], [0.5, 0.3, 0.2], atol=0.03)
    assert_allclose(model.means_[order], CENTRES, atol=0.15)
    assert_allclose(model.variances_[order] ** 0.5 / SIGMAS, 1, atol=0.1)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1000)])
def test_the_units_of_the_descriptors_do_not_matter(scale, shift):
    moved = scale * BAGS + shift
    assert_allclose(fit(moved).transform(moved), fit().transform(BAGS), atol=0.01)


def test_a_row_depends_on_its_own_bag_alone_and_an_empty_bag_gives_zeros():
    wild = np.vstack([BAGS[0], 1e6 * BAGS[0][:3]])
    rows = fit().transform([BAGS[3], BAGS[0][:0], wild])
    assert_array_equal(rows[0], fit().transform(BAGS)[3])
    assert_allclose(np.linalg.norm(rows, axis=1), [1, 0, 1], rtol=1e-6)
    assert fit().transform([]).shape == (0, 18)


def test_more_words_than_distinct_descriptors_stay_finite(tmp_path):
    bags = [np.eye(3).repeat(20, axis=0)]
    save(fit(bags, n_words=8), tmp_path / "m")
    assert np.isfinite(load(tmp_path / "m").transform(bags)).all()


def test_a_generator_of_bags_is_not_held():
    made, most = [], []

    def bags():
        for _ in range(300):
            made.append(weakref.ref(bag := BAGS[0].copy()))
            most.append(sum(ref() is not None for ref in made))
            yield bag

    assert len(fit().transform(bags())) == 300 and max(most) <= 65


@pytest.mark.parametrize(
    "setting", [{"n_words": 10**4}, {"n_iter": 0}, {"per_word": 0}, {"n_components": 0}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fit(**setting)


def test_bad_bags_and_bad_files_are_refused(tmp_path):
    with pytest.raises(NotFittedError):
        FisherVectors().transform(BAGS)
    with pytest.raises(ValueError, match="all the same"):
        fit(np.ones((2, 9, 3)))
    with pytest.raises(ValueError, match="2 features, expected 3"):
        fit().transform(BAGS[..., :2])
    (model := fit()).variances_[0, 0] = 0
    with pytest.raises(ValueError, match="variances_ must hold positive"):
        save(model, tmp_path / "m")  # which refuses what `load` would
