import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from lmvlib.models.mixture.full_covariance import (
    NormalWishart,
    Posterior,
    moments,
    pooled_prior,
)

seeds = st.integers(0, 2**32)


def problem(N, W, D, seed):
    """A prior with no special symmetry, descriptors and their words."""
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(D, D))
    prior = NormalWishart(rng.normal(size=D), 0.7, D + 3.5, A @ A.T + np.eye(D))
    X = (rng.normal(size=(N, D)) + 2).astype(np.float32)
    return prior, X, rng.integers(W, size=N)


def one_at_a_time(prior, X):
    """The posterior and the log evidence, by a chain of Student predictions."""
    mean, kappa, nu, psi, evidence = prior.mean, prior.kappa, prior.nu, prior.psi, 0.0
    for x in X:
        df = nu - len(x) + 1
        shape = psi * (kappa + 1) / (kappa * df)
        evidence += stats.multivariate_t(mean, shape, df).logpdf(x)
        psi = psi + kappa / (kappa + 1) * np.outer(x - mean, x - mean)
        mean, kappa, nu = (kappa * mean + x) / (kappa + 1), kappa + 1, nu + 1
    return NormalWishart(mean, kappa, nu, psi), evidence


def log_pdf(p, mu, Sigma):
    normal = stats.multivariate_normal(p.mean, Sigma / p.kappa)
    return stats.invwishart(p.nu, p.psi).logpdf(Sigma) + normal.logpdf(mu)


def of_word(posterior, w):
    C = posterior.cholesky[w]
    return NormalWishart(
        posterior.mean[w], posterior.kappa[w], posterior.nu[w], C @ C.T
    )


@given(st.integers(0, 60), st.integers(1, 6), st.integers(1, 35), seeds)
@example(400, 150, 3, 0)  # words in several tasks
@example(1500, 2, 48, 0)
def test_moments_match_numpy(N, W, D, seed):
    _, X, w = problem(N, W, D, seed)
    n, means, scatter = moments(X, w, W)
    assert_array_equal(n, np.bincount(w, minlength=W))
    assert not means[n == 0].any() and not scatter[n == 0].any()
    for word in np.unique(w):
        x = X[w == word].astype(float)
        assert_allclose(means[word], x.mean(axis=0), atol=1e-5)
        assert_allclose(scatter[word] / len(x), np.cov(x.T, bias=True), atol=1e-5)


def test_scatter_survives_a_large_offset():
    X = (1e4 + np.random.default_rng(0).normal(size=(500, 3))).astype(np.float32)
    scatter = moments(X, np.zeros(500, int), 1)[2][0]
    assert_allclose(scatter / 499, np.cov(X.astype(float).T), atol=1e-3)


@given(st.integers(0, 15), st.integers(1, 4), st.integers(1, 5), seeds)
def test_posterior_and_evidence_match_sequential_updates(N, W, D, seed):
    prior, X, w = problem(N, W, D, seed)
    posterior = Posterior(prior, X, w, W)
    words, evidence = zip(*(one_at_a_time(prior, X[w == word]) for word in range(W)))
    assert posterior.log_evidence() == pytest.approx(sum(evidence), abs=1e-3)
    for word, expected in enumerate(words):
        found = of_word(posterior, word)
        assert (found.kappa, found.nu) == pytest.approx((expected.kappa, expected.nu))
        assert_allclose(found.mean, expected.mean, atol=1e-5)
        assert_allclose(found.psi, expected.psi, atol=1e-4)


@given(st.integers(1, 15), st.integers(2, 5), seeds)
def test_bayes_rule_holds_in_scipy_densities(N, D, seed):
    prior, X, w = problem(N, 1, D, seed)
    posterior = Posterior(prior, X, w, 1)
    anywhere = problem(0, 1, D, seed + 1)[0]
    mu, Sigma = anywhere.mean, anywhere.psi
    likelihood = stats.multivariate_normal(mu, Sigma).logpdf(X).sum()
    assert log_pdf(prior, mu, Sigma) + likelihood == pytest.approx(
        log_pdf(of_word(posterior, 0), mu, Sigma) + posterior.log_evidence(), abs=1e-3
    )


@pytest.mark.parametrize(("n", "D"), [(0, 1), (0, 3), (4, 3), (2, 18)])
def test_draws_match_scipy(n, D):
    """Many words hold the same n descriptors, so one call gives many draws."""
    W, rng = 4000, np.random.default_rng(0)
    prior, X, _ = problem(n, 1, D, 1)
    p, _ = one_at_a_time(prior, X)
    posterior = Posterior(prior, np.tile(X, (W, 1)), np.repeat(np.arange(W), n), W)
    draws = posterior.sample(rng)
    assert len(np.unique(draws.means, axis=0)) == W  # tasks share no random numbers
    assert not np.tril(draws.factors, -1).any()

    def summaries(mu, precision):
        offset = mu - p.mean
        distance = np.einsum("wi,wij,wj->w", offset, precision, offset)
        corners = precision[:, [0, 0, -1], [0, -1, -1]].T
        return [*corners, np.linalg.slogdet(precision)[1], *mu.T[[0, -1]], distance]

    wishart = stats.wishart(p.nu, np.linalg.inv(p.psi))
    precision = wishart.rvs(W, random_state=rng).reshape(W, D, D)
    roots = np.linalg.cholesky(np.linalg.inv(p.kappa * precision))
    mu = p.mean + (roots @ rng.normal(size=(W, D, 1)))[..., 0]
    ours = summaries(draws.means, draws.factors @ draws.factors.mT)
    for a, b in zip(ours, summaries(mu, precision)):
        assert stats.ks_2samp(a, b).pvalue > 1e-6


def test_expected_gaussians_are_the_posterior_means():
    prior, X, w = problem(12, 2, 3, 0)
    means, covariances = Posterior(prior, X, w, 3).expected()  # word 2 is empty
    for word in range(3):
        p, _ = one_at_a_time(prior, X[w == word])
        Sigma = stats.invwishart(p.nu, p.psi).mean()
        assert_allclose(means[word], p.mean, atol=1e-5)
        assert_allclose(covariances[word], Sigma, atol=1e-5)


def test_pooled_prior_is_centred_on_the_within_word_covariance():
    rng = np.random.default_rng(0)
    within, w = np.array([[2, 0.8], [0.8, 1]]), rng.integers(30, size=20_000)
    X = 10 * rng.normal(size=(30, 2))[w] + rng.multivariate_normal(
        [5, 5], within, 20_000
    )
    prior = pooled_prior(X.astype(np.float32), w, 50)
    Sigma = stats.invwishart(prior.nu, prior.psi).mean()
    assert_allclose(Sigma, within, atol=0.08)
    assert_allclose(prior.mean, X.mean(axis=0), atol=1e-4)
    assert np.trace(Sigma) / prior.kappa == pytest.approx(X.var(axis=0).sum(), rel=1e-3)


@pytest.mark.parametrize("X", [np.ones((6, 2)), np.outer(np.arange(6), [1, 1])])
def test_pooled_prior_of_flat_data_can_be_sampled(X):
    X, w = X.astype(np.float32), np.arange(6) % 2
    draws = Posterior(pooled_prior(X, w, 10), X, w, 3).sample(np.random.default_rng(0))
    assert np.isfinite(draws.log_density(X, w[:, None])).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mean": np.zeros(3)}, "shapes"),
        ({"mean": np.array([0, np.nan])}, "finite"),
        ({"psi": np.array([[1, 2], [2, 1]])}, "positive definite"),
        ({"psi": np.array([[1, 0.5], [0, 1]])}, "symmetric"),
        ({"kappa": 0}, "kappa"),
        ({"nu": 3}, "nu"),
    ],
)
def test_bad_priors_are_refused(change, message):
    good = {"mean": np.zeros(2), "kappa": 1, "nu": 4, "psi": np.eye(2)}
    with pytest.raises(ValueError, match=message):
        NormalWishart(**good | change)


def test_bad_input_never_reaches_the_kernel():
    prior, X, w = problem(5, 2, 3, 0)
    for bad in (w + 2, w - 2, w[:-1]):
        with pytest.raises(ValueError, match="a word below 2"):
            Posterior(prior, X, bad, 2)
    with pytest.raises(ValueError, match="3 dimensions"):
        Posterior(prior, X[:, :2], w, 2)
