from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaln, logsumexp
from scipy.stats import multivariate_normal
from sklearn.model_selection import GridSearchCV, cross_val_score

from lmvlib import GibbsLDA, LatentMixtureVocabulary, ThemeModel
from lmvlib.models.chain.held_out import log_likelihood

RNG = np.random.default_rng(0)


def enumerated(likelihood, alpha):
    """log p(x), as a sum over every assignment of topics."""
    N, T = likelihood.shape
    z, alpha = np.array(list(product(range(T), repeat=N))), np.full(T, alpha)
    n_t = (z[:, :, None] == np.arange(T)).sum(axis=1)
    prior = (gammaln(n_t + alpha) - gammaln(alpha)).sum(axis=1)
    prior += gammaln(alpha.sum()) - gammaln(N + alpha.sum())
    return logsumexp(prior + np.log(likelihood[np.arange(N), z]).sum(axis=1))


def corpus(T, M, seed):
    rng = np.random.default_rng(seed)
    p = rng.dirichlet([0.5] * T, M) @ rng.dirichlet([0.1] * 60, T)
    return rng.multinomial(80, p)


@pytest.mark.parametrize("alpha", [0.05, 0.5, 20])
def test_the_estimate_matches_enumeration(alpha):
    likelihood = np.random.default_rng(1).dirichlet([0.4] * 3, 8)
    found = [log_likelihood(likelihood, alpha, seed) for seed in range(5)]
    assert_allclose(found, enumerated(likelihood, alpha), atol=0.04)


def test_lda_scores_a_token_of_the_sequence():
    model = GibbsLDA(3, random_state=0).fit(RNG.poisson(1, (8, 4)))
    new = np.array([[3, 0, 2, 1], [0, 0, 0, 0], [0, 1, 0, 2]])
    exact = sum(enumerated(model.phi_.T.repeat(c, axis=0), 0.5) for c in new[::2]) / 9
    assert_allclose(model.score(new), exact, atol=0.003)
    assert_allclose(model.perplexity(new), np.exp(-exact), rtol=0.003)
    with pytest.raises(ValueError, match="only zeros"):
        model.score(new[1:2])


def test_the_vocabulary_scores_equation_1():
    bags = RNG.normal(size=(9, 20, 2)) + RNG.integers(3, size=(9, 1, 2))
    model = LatentMixtureVocabulary(7, n_topics=2, shortlist=1, random_state=0)
    model.fit(bags)
    new = [bags[0, :6], bags[1, :0], bags[2, :4] + 9]
    exact = np.zeros(3)
    for m in 0, 2:
        words = zip(model.means_, model.covariances_)
        N = np.transpose([multivariate_normal(*word).pdf(new[m]) for word in words])
        exact[m] = enumerated(N @ model.phi_.T, 0.5) / len(new[m])
    assert_allclose(model.score_samples(new), exact, atol=0.005)
    assert model.score_samples(new[2:])[0] == model.score_samples(new)[2]
    assert model.score(new) == model.score_samples(new)[[0, 2]].mean()  # 1 is empty


def test_with_labels_the_vocabularys_score_is_its_accuracy():
    bags = RNG.normal(size=(4, 30, 2)) + 9 * np.array([0, 0, 1, 1])[:, None, None]
    model = LatentMixtureVocabulary(4, random_state=0).fit(bags, list("aabb"))
    assert model.score(bags, ["a", "b", None, "b"]) == 2 / 3
    with pytest.raises(ValueError, match="needs labels"):
        model.fit(bags).score(bags, list("aabb"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("K", "slack"), [(1, 1e-9), (2, 0.1)])
def test_the_theme_models_score_is_a_bound_and_exact_for_one_theme(K, slack):
    model = ThemeModel(K, share_themes=False, precision=10, random_state=0)
    model.fit(RNG.poisson([[5, 1, 2], [1, 4, 2]] * 5), [0, 1] * 5)
    new = np.array([2, 1, 3])
    by_class = [
        enumerated(beta.T.repeat(new, axis=0), theta)
        for theta, beta in zip(model.theta_, model.beta_)
    ]
    exact = logsumexp(by_class, b=0.5) / 6
    found, empty = model.score_samples([new, 0 * new])
    assert exact - slack < found < exact + 1e-9 and empty == 0


@pytest.mark.parametrize("T", [3, 6])
def test_a_grid_search_finds_the_true_number_of_topics(T):
    model = GibbsLDA(n_sweeps=100, random_state=0)
    search = GridSearchCV(model, {"n_topics": range(1, 11)}, cv=2)
    assert abs(search.fit(corpus(T, 200, seed=T)).best_params_["n_topics"] - T) <= 1


def test_cross_validation_runs_as_it_stands():
    scores = cross_val_score(GibbsLDA(), corpus(3, 20, seed=0))
    assert np.all((-np.log(60) < scores) & (scores < 0))
