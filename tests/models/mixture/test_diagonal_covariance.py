import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from lmvlib import LatentMixtureVocabulary, NormalWishart
from lmvlib.models.mixture.diagonal_covariance import DiagonalPosterior

D, S, KAPPA = 3, 6, 0.7
PRIOR = NormalWishart(np.arange(3.0), KAPPA, D + 1 + S, np.diag([2, 5, 9]) + 0.5)
X = np.random.default_rng(0).normal(size=(9, D)).astype(np.float32)
W = np.array([0] * 5 + [2] * 4)  # word 1 is empty
both = pytest.mark.parametrize("spherical", [False, True])


@both
def test_the_evidence_is_scipys_student_density(spherical):
    expected = 0
    for x in X[W == 0], X[W == 2]:
        for dims in [[0, 1, 2]] if spherical else [[0], [1], [2]]:
            df = S * len(dims) + 2
            shape = np.kron(np.eye(len(x)) + 1 / KAPPA, np.eye(len(dims)))
            shape *= np.diag(PRIOR.psi)[dims].sum() / df
            offsets = (x - PRIOR.mean)[:, dims].ravel()
            expected += stats.multivariate_t(shape=shape, df=df).logpdf(offsets)
    posterior = DiagonalPosterior(PRIOR, X, W, 3, spherical)
    assert_allclose(posterior.log_evidence(), expected)


@both
def test_draws_match_the_prior_weighted_by_the_likelihood(spherical):
    rng, n, x = np.random.default_rng(1), 400_000, X[:2] + PRIOR.mean
    psi = np.diag(PRIOR.psi)
    shape, scale = (S * D / 2 + 1, [psi.sum()]) if spherical else (S / 2 + 1, psi)
    variance = np.divide(scale, 2) / rng.gamma(shape, size=(n, len(scale))) * np.ones(D)
    mean = rng.normal(PRIOR.mean, np.sqrt(variance / KAPPA))
    weight = stats.norm.pdf(x[:, None], mean, np.sqrt(variance)).prod(axis=(0, 2))
    wanted = np.average(np.hstack([mean, mean**2, variance]), 0, weight)

    words = np.arange(20_000).repeat(2)
    copies = np.tile(x, (20_000, 1)).astype(np.float32)
    posterior = DiagonalPosterior(PRIOR, copies, words, 20_000, spherical)
    drawn = posterior.sample(rng)
    variances = drawn.covariances().diagonal(axis1=1, axis2=2)
    found = np.hstack([drawn.means, drawn.means**2, variances]).mean(axis=0)
    assert_allclose(found, wanted, rtol=0.02, atol=0.015)
    assert_allclose(np.diag(posterior.expected()[1][0]), wanted[6:], rtol=0.02)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("full", [[4, 1], [1, 1]]),
        ("diag", [[4, 0], [0, 1]]),
        ("spherical", [[2.5, 0], [0, 2.5]]),
    ],
)
def test_each_kind_of_word_learns_what_it_can(kind, expected):
    rng = np.random.default_rng(0)
    bags = [rng.multivariate_normal([m, 0], [[4, 1], [1, 1]], 5000) for m in (0, 30)]
    model = LatentMixtureVocabulary(2, covariance_type=kind, n_sweeps=5, random_state=0)
    assert_allclose(model.fit(bags).covariances_, [expected] * 2, atol=0.2)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="covariance_type"):
        LatentMixtureVocabulary(2, covariance_type="tied").fit([X])
