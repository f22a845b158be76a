import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats
from scipy.special import digamma, gammaln, softmax
from sklearn.decomposition import LatentDirichletAllocation

import lmvlib.models.themes.e_step as variational
from lmvlib.models.themes.e_step import e_step, exp_digamma, plain_e_step


def run(counts, beta, theta, max_steps):
    m = counts.sum(axis=1)[:, None, None] * np.full((1, len(theta)), 1 / len(theta))
    bounds, word_counts = e_step(
        sparse.csr_array(counts.astype(float)), beta, theta[None], m, max_steps, 0
    )
    return bounds[:, 0], theta + m[:, 0], word_counts


def five_terms(gamma, phi, x, theta, beta):
    """The bound L of equation 9, for any gamma and phi."""
    log_pi = digamma(gamma) - digamma(gamma.sum())
    bound = gammaln(theta.sum()) - gammaln(theta).sum() + (theta - 1) @ log_pi
    bound += (phi * log_pi).sum() + (phi * np.log(beta[:, x].T)).sum()
    bound += stats.dirichlet.entropy(gamma) + stats.entropy(phi, axis=1).sum()
    return bound


def test_exp_digamma_agrees_with_scipy():
    for largest in (1e-2, 1, 30, 1e9):
        gamma = np.geomspace(1e-3, largest, 501)
        found = np.empty_like(gamma)
        exp_digamma(gamma, found)
        expected = np.exp(digamma(gamma) - digamma(largest))
        assert_allclose(found, expected, rtol=1e-6, atol=1e-26)


@pytest.mark.parametrize("n_steps", [1, 2, 20])
@pytest.mark.parametrize("shape", [(1, 5), (3, 1), (7, 32), (17, 33), (40, 174)])
def test_kernel_follows_equations_10_and_11_and_the_five_term_bound(shape, n_steps):
    rng = np.random.default_rng(0)
    beta = rng.dirichlet(np.ones(shape[1]), shape[0])
    theta = rng.uniform(0.2, 3, shape[0])
    counts = rng.integers(1, 6, shape[1])
    x = np.repeat(np.arange(shape[1]), counts)

    gamma = theta + len(x) / len(theta)
    for _ in range(n_steps):
        phi = softmax(np.log(beta[:, x].T) + digamma(gamma), axis=1)
        gamma = theta + phi.sum(axis=0)
    bound = five_terms(gamma, phi, x, theta, beta)

    found = run(counts[None], beta, theta, n_steps)
    assert_allclose(found[0], [bound], rtol=1e-6, atol=1e-6)
    assert_allclose(found[1], [gamma], rtol=1e-4)
    assert_allclose(found[2], phi.T @ np.eye(shape[1])[x], atol=1e-4)


def assert_e_step_finds_the_maximum():
    """Compare with a general optimiser, which knows the bound but no update."""
    rng = np.random.default_rng(0)
    beta, theta = rng.dirichlet(np.ones(4), 3), np.array([0.8, 1.5, 3.0])
    x = np.array([0, 0, 1, 3, 3])

    def loss(u):
        phi = softmax(u[3:].reshape(5, 3), axis=1)
        return -five_terms(np.exp(u[:3]), phi, x, theta, beta)

    best = optimize.minimize(loss, np.zeros(18))
    counts, m = sparse.csr_array(np.bincount(x)[None] * 1.0), np.ones((1, 1, 3))
    for _ in range(200):  # one step a call, as in EM
        bound, _ = e_step(counts, beta, theta[None], m, 1, 0)
    assert_allclose(bound, -best.fun, atol=1e-6, err_msg="not the maximum")
    assert_allclose(theta + m[0, 0], np.exp(best.x[:3]), rtol=1e-3)


def test_e_step_maximises_the_bound():
    assert_e_step_finds_the_maximum()


@pytest.mark.parametrize(
    "wrong_message",
    [np.copy, np.ones_like, lambda gamma: np.exp(digamma(gamma + 1))],
    ids=["no digamma", "no message from pi", "gamma off by one"],
)
def test_a_broken_update_misses_the_maximum(wrong_message, monkeypatch):
    def check_with(message):
        def send(gamma, out):
            out[:] = message(gamma)

        monkeypatch.setattr(variational, "exp_digamma", send)
        assert_e_step_finds_the_maximum()

    # Uncompiled, the kernel looks its message up at every call.
    monkeypatch.setattr(variational, "_e_step", variational._e_step.py_func)
    check_with(lambda gamma: np.exp(digamma(gamma)))
    with pytest.raises(AssertionError, match="not the maximum"):
        check_with(wrong_message)


def test_e_step_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    beta = rng.dirichlet(np.full(30, 0.3), 4)
    counts = rng.multinomial(100, rng.dirichlet(np.ones(4), 50) @ beta)
    lda = LatentDirichletAllocation(
        4, doc_topic_prior=0.7, mean_change_tol=1e-10, max_doc_update_iter=2000
    )
    lda.set_params(max_iter=2, random_state=0).fit(counts)
    # scikit-learn integrates beta out: exp(E[log beta]) stands in its place.
    _, gamma, _ = run(counts, lda.exp_dirichlet_component_, np.full(4, 0.7), 2000)
    assert_allclose(gamma, lda.transform(counts, normalize=False), rtol=1e-4)


def test_shapes_are_checked_before_the_kernel_runs():
    with pytest.raises(ValueError, match="do not fit together"):
        run(np.ones((2, 5)), np.ones((3, 4)), np.ones(3), 1)


@pytest.mark.parametrize("n_steps", [1, 2, 30])
def test_the_kernel_takes_the_plain_steps(n_steps):
    rng = np.random.default_rng(0)
    counts, theta = rng.poisson(2, 40).astype(float), rng.uniform(0.2, 3, 5)
    beta, m = rng.dirichlet(np.ones(40), 5), np.full((1, 1, 5), counts.sum() / 5)
    bound, gamma = plain_e_step(counts, beta, theta, n_steps)
    found, _ = e_step(sparse.csr_array(counts[None]), beta, theta[None], m, n_steps, 0)
    np.testing.assert_allclose(found, bound, rtol=1e-6)
    np.testing.assert_allclose(theta + m[0, 0], gamma, rtol=1e-4)
