"""The chain leaves the posterior invariant, and the checks notice if it does not."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from lmvlib.datasets import make_bags
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.mixture import sampler as sampler_module
from lmvlib.models.mixture.full_covariance import NormalWishart, Posterior
from lmvlib.models.mixture.gaussians import Gaussians
from lmvlib.models.mixture.sampler import Sampler, relative

M, PATCHES, T, W, D, LISTED = 3, 3, 3, 4, 2, 2
N = M * PATCHES
ALPHA, BETA = 0.4, 0.6
PRIOR = NormalWishart(np.array([1, -2.0]), 1.5, 7.0, np.array([[4, 1.5], [1.5, 3]]))
LABELS = np.repeat([0, -1, -1], PATCHES)  # of two classes: class 0 has topics 0 and 2
FROZEN = ((np.arange(N)[:, None] // PATCHES + np.arange(LISTED)) % W).astype(np.int32)
SAME_IMAGE = np.equal.outer(*2 * [np.arange(N) // PATCHES])

# A right sampler's z-scores are near standard normal. Broken ones score over 10.
Z_LIMIT = 5.5


def make_sampler(X, labels, n_patches, seed=0, n_words=W, n_topics=T):
    rng = np.random.default_rng(seed)
    state = Assignments(
        rng.integers(n_words, size=len(X)),
        np.array(n_patches),
        np.array(labels),
        n_words=n_words,
        n_topics=n_topics,
        n_classes=2,
        alpha=ALPHA,
        beta=BETA,
        rng=rng,
    )
    return Sampler(np.array(X, np.float32), state, PRIOR, rng)


def break_topics(patch):
    """Forget which topics the image uses."""
    right = Assignments.sample_topics

    def wrong(self, rng):
        self.alpha = 100.0
        right(self, rng)

    patch.setattr(Assignments, "sample_topics", wrong)


def break_word_counts(patch):
    """Forget which words the topic uses."""
    right = Assignments.sample_words

    def wrong(self, *args):
        self.beta = 100.0
        right(self, *args)
        self.beta = BETA

    patch.setattr(Assignments, "sample_words", wrong)


def break_word_density(patch):
    """Drop the half in the Gaussian's exponent."""
    patch.setattr(sampler_module, "relative", lambda log: relative(2 * log))


def break_gaussians(patch):
    """Estimate the Gaussians instead of drawing them."""
    patch.setattr(
        Posterior,
        "sample",
        lambda self, _: Gaussians.from_covariances(*self.expected()),
    )


def break_wishart(patch):
    """Count the dimensions twice in the degrees of freedom."""
    wrong = replace(PRIOR, nu=PRIOR.nu + D)
    patch.setattr(sampler_module, "Posterior", lambda _, *args: Posterior(wrong, *args))


def break_guest_weight(patch):
    """Weight the guest like any listed word."""
    right = sampler_module.invite

    def wrong(*args):
        words, bonus = right(*args)
        return words, np.minimum(bonus, 0)

    patch.setattr(sampler_module, "invite", wrong)


def summaries(X, w, z, means, precisions):
    """(draws, statistics) of joint draws. Each has light tails under the model."""
    offsets = X[:, :, None] - means[:, None]
    distances = np.einsum("sijd,sjde,sije->sij", offsets, precisions, offsets)
    own = w[..., None] == np.arange(W)
    rank = (offsets**2).sum(axis=3).argsort(axis=2).argsort(axis=2)
    same_w, same_z = (a[:, :, None] == a[:, None] for a in (w, z))
    spread = means - PRIOR.mean
    values = [
        *(same_z * SAME_IMAGE, same_z * ~SAME_IMAGE, z == 1),
        *(same_w, same_w & same_z, w == 0),
        w[..., None] == FROZEN,
        own & (rank < LISTED),
        *(own * distances, np.log(distances)),
        *(np.tanh(X - PRIOR.mean), np.tanh(spread[..., 0]), np.tanh(spread[..., 1])),
        np.einsum("sjd,sjde,sje->sj", spread, precisions, spread),
        *(precisions[..., 0, 0], precisions[..., 0, 1], precisions[..., 1, 1]),
        np.linalg.slogdet(precisions)[1],
    ]
    return np.column_stack([v.reshape(len(X), -1).mean(axis=1) for v in values])


@pytest.fixture(scope="module")
def forward():
    """Independent draws from the model, which use none of the sampler's code."""
    rng, size = np.random.default_rng(1), 5000
    wishart = stats.wishart(PRIOR.nu, np.linalg.inv(PRIOR.psi))
    draws = []
    for precisions in wishart.rvs((size, W), random_state=rng):
        covariances = np.linalg.inv(precisions)
        roots = np.linalg.cholesky(covariances / PRIOR.kappa)
        means = PRIOR.mean + (roots @ rng.normal(size=(W, D, 1)))[..., 0]
        theta = rng.dirichlet([ALPHA] * T, M)
        theta[0] = np.insert(rng.dirichlet([ALPHA] * 2), 1, 0)  # the labelled image
        phi = rng.dirichlet([BETA] * W, T)
        X, w, z = make_bags(theta, phi, means, covariances, PATCHES, rng)
        draws.append((X.reshape(N, D), w.ravel(), z.ravel(), means, precisions))
    return summaries(*map(np.array, zip(*draws)))


def geweke(forward, shortlist, n_sweeps):
    """The largest |z| between `forward` and a chain that redraws its own data."""
    sampler = make_sampler(np.zeros((N, D)), LABELS, [PATCHES] * M)
    state, draws = sampler.state, []
    if shortlist == "frozen":
        sampler.shortlist = FROZEN
    for _ in range(100 + n_sweeps):
        means, U = sampler.gaussians.means, sampler.gaussians.factors
        noise = np.linalg.solve(U[state.w].mT, sampler.rng.normal(size=(N, D, 1)))
        sampler.X = (means[state.w] + noise[..., 0]).astype(np.float32)
        if shortlist == "refreshed":
            sampler.refresh_shortlist(LISTED)
        sampler.sweep()
        means, U = sampler.gaussians.means, sampler.gaussians.factors
        draws.append((sampler.X, state.w.copy(), state.z.copy(), means, U @ U.mT))
    chain = summaries(*map(np.array, zip(*draws[100:])))
    batches = chain.reshape(40, -1, chain.shape[1]).mean(axis=1)  # nearly independent
    return np.abs(stats.ttest_ind(batches, forward, equal_var=False).statistic).max()


@pytest.mark.parametrize("shortlist", [None, "refreshed", "frozen"])
def test_geweke(forward, shortlist):
    assert geweke(forward, shortlist, 8000) < Z_LIMIT


@pytest.mark.parametrize(
    ("fault", "shortlist", "n_sweeps"),
    [
        (break_topics, None, 1200),
        (break_word_counts, None, 1200),
        (break_word_density, None, 4000),
        (break_gaussians, None, 1200),
        (break_wishart, None, 1200),
        (break_guest_weight, "refreshed", 6000),
        (break_guest_weight, "frozen", 1200),
    ],
)
def test_geweke_catches_a_fault(forward, fault, shortlist, n_sweeps, monkeypatch):
    fault(monkeypatch)
    assert geweke(forward, shortlist, n_sweeps) > Z_LIMIT


def urn(groups, values, n_values, prior):
    """Probability of drawing `values` one by one, from one Polya urn a group."""
    counts, p = np.full((max(groups) + 1, n_values), prior), 1.0
    for group, value in zip(groups, values):
        p *= counts[group, value] / counts[group].sum()
        counts[group, value] += 1
    return p


def word_step_error(listed, n_steps):
    """Total variation between the word step's visits and p(w | X, z, Gaussians)."""
    X, z = PRIOR.mean + [[0.3, 0.1], [-0.5, 0.2], [0.4, -0.6]], [0, 0, 1]
    sampler = make_sampler(X, z, [3], n_words=3, n_topics=2)
    covariances = np.array([[[1, 0.5], [0.5, 1]], [[2, 0], [0, 0.3]], 0.4 * np.eye(2)])
    means = PRIOR.mean + [[0, 0], [1, 0], [-0.5, 0.5]]
    sampler.gaussians = Gaussians.from_covariances(means, covariances)
    sampler.refresh_shortlist(listed)
    assert (sampler.shortlist is None) == (listed == 3)

    pdf = [stats.multivariate_normal(*g).pdf(X) for g in zip(means, covariances)]
    exact = [
        urn(z, w, 3, BETA) * np.prod([pdf[w[i]][i] for i in range(3)])
        for w in itertools.product(range(3), repeat=3)
    ]
    visits = np.zeros((3, 3, 3))
    for _ in range(n_steps):
        sampler.sample_words()
        visits[tuple(sampler.state.w)] += 1
    return np.abs(visits.ravel() / n_steps - exact / np.sum(exact)).sum() / 2


@pytest.mark.parametrize("listed", [1, 2, 3])
def test_word_step_matches_the_enumerated_posterior(listed):
    assert word_step_error(listed, 20_000) < 0.05


@pytest.mark.parametrize(
    ("fault", "listed"),
    [
        (break_word_counts, 3),
        (break_word_density, 3),
        (break_guest_weight, 2),
        (break_guest_weight, 1),
    ],
)
def test_enumeration_fails_on_a_broken_word_step(fault, listed, monkeypatch):
    fault(monkeypatch)
    assert word_step_error(listed, 5000) > 0.12  # noise alone gives under 0.06


def test_log_probability_is_the_joint_of_data_words_and_topics():
    X = np.random.default_rng(0).normal(size=(N, D))
    sampler = make_sampler(X, [-1] * N, [PATCHES] * M)
    sampler.sweep()
    w, z = sampler.state.w, sampler.state.z
    prior = urn(np.arange(N) // PATCHES, z, T, ALPHA) * urn(z, w, W, BETA)
    evidence = Posterior(PRIOR, sampler.X, w, W).log_evidence()
    assert sampler.log_probability() == pytest.approx(np.log(prior) + evidence)


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=5).filter(any),
    st.integers(1, 20),
    st.integers(2, 20),
    st.integers(1, 20),
    st.integers(0, 2**32),
)
def test_sweeps_keep_counts_and_labels(n_patches, n_words, n_topics, listed, seed):
    rng, n = np.random.default_rng(seed), sum(n_patches)
    labels = rng.integers(-1, 2, n)
    X = rng.normal(size=(n, D))
    sampler = make_sampler(X, labels, n_patches, seed, n_words, n_topics)
    for _ in range(3):
        sampler.refresh_shortlist(listed)
        sampler.sweep()
    state, m = sampler.state, np.repeat(np.arange(len(n_patches)), n_patches)
    topics = np.eye(n_topics)[state.z]
    assert_array_equal(state.n_wt, np.eye(n_words)[state.w].T @ topics)
    assert_array_equal(state.n_mt, np.eye(len(n_patches))[m].T @ topics)
    assert_array_equal(state.z[labels >= 0] % 2, labels[labels >= 0])
    assert_array_equal(sampler.posterior.n, state.n_wt.sum(axis=1))
    assert np.isfinite(sampler.log_probability())


@pytest.mark.parametrize("listed", [2, W])
def test_every_task_scores_its_own_patches(listed, monkeypatch):
    """With words far apart, one step must put each patch in the word that drew it."""
    monkeypatch.setattr(sampler_module, "_PAIRS", 1)
    monkeypatch.setattr(sampler_module, "_TASKS", 3)
    means, eye = 50.0 * np.outer(range(W), [1, 1]), np.tile(np.eye(D), (W, 1, 1))
    X, w, _ = make_bags([[1]], [[1 / W] * W], means, eye, 2000)
    sampler = make_sampler(X[0], [-1] * 2000, [2000])
    sampler.gaussians = Gaussians(means, eye)
    sampler.refresh_shortlist(listed)
    sampler.sample_words()
    assert_array_equal(sampler.state.w, w[0])


def test_relative_likelihoods_survive_extreme_logarithms():
    log = np.array([[-1e6, -1e6 - 1], [0, -np.inf], [-np.inf, -np.inf]], np.float32)
    ratios = relative(log)
    assert_allclose(ratios[:2], [[1, np.exp(-1)], [1, 0]], atol=1e-6)
    assert np.all(ratios[2] > 0) and np.isfinite(ratios).all()
