import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.decomposition import NMF

from lmvlib import GibbsLDA
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.lda import em_start

ROWS, COLUMNS = np.kron(np.eye(5), np.ones(5)), np.kron(np.ones(5), np.eye(5))
TOPICS = {
    "bars": np.vstack([ROWS, COLUMNS]) / 5,
    "sparse": np.random.default_rng(7).dirichlet([0.05] * 150, 15),
}


def corpus(phi, seed):
    rng = np.random.default_rng(seed)
    return rng.multinomial(100, rng.dirichlet([0.2] * len(phi), 300) @ phi)


def finds_all_topics(phi, seed, **settings):
    model = GibbsLDA(len(phi), random_state=seed, **settings).fit(corpus(phi, seed))
    distances = cdist(phi, model.phi_, "cityblock") / 2
    return distances[linear_sum_assignment(distances)].max() < 0.25


@pytest.mark.parametrize("name", TOPICS)
def test_the_defaults_find_every_topic_for_every_seed(name):
    assert all(finds_all_topics(TOPICS[name], seed) for seed in range(100, 125))


def test_the_random_start_does_not():
    phi, seeds = TOPICS["sparse"], range(100, 125)
    assert not all(finds_all_topics(phi, seed, topic_init="random") for seed in seeds)


def test_expected_counts_are_sums_of_posteriors():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.7, (9, 6))
    theta, phi = rng.random((9, 32), np.float32), rng.random((6, 32), np.float32)
    posterior = theta[:, None] * phi
    posterior /= posterior.sum(axis=2, keepdims=True)
    found = em_start.expected_counts(sparse.csr_array(counts, dtype="f4"), theta, phi)
    assert_allclose(found, np.einsum("mw,mwt->mt", counts, posterior), rtol=1e-5)
    with pytest.raises(ValueError, match="multiple of 16"):
        em_start.expected_counts(sparse.csr_array(counts), theta[:, :19], phi[:, :19])


@pytest.mark.parametrize(
    "settings, y, n_sweeps",
    [
        ({}, None, 10),
        ({"n_topics": 10}, None, 50),  # 30,000 patches for 3,250 entries
        ({"topic_init": "random"}, None, 50),
        ({"n_average": 20}, None, 50),
        ({}, np.arange(300) % 2, 50),
    ],
)
def test_only_a_good_start_shortens_the_fit_and_never_transform(settings, y, n_sweeps):
    counts = corpus(TOPICS["bars"], 0)
    model = GibbsLDA(9, random_state=0).set_params(**settings).fit(counts, y)
    assert len(model.log_probability_) == n_sweeps
    theta = model.transform(counts[:3])
    assert_array_equal(theta, model.set_params(n_sweeps=50).transform(counts[:3]))


def test_em_reaches_the_likelihood_of_scikit_learns_factorisation():
    """pLSA and NMF with the Kullback-Leibler loss have the same maximum."""
    counts, rng = corpus(TOPICS["sparse"][:3], 0), np.random.default_rng(0)

    def likelihood(weights):
        p = weights / weights.sum(axis=1, keepdims=True)
        return np.sum(counts * np.log(p + 1e-30)) / counts.sum()

    nmf = NMF(3, beta_loss=1, solver="mu", tol=1e-6, max_iter=2000, random_state=0)
    expected = likelihood(nmf.fit_transform(counts) @ nmf.components_)
    ones, noise = np.ones((300, 3), "f4"), rng.random((150, 3), np.float32)
    n_mt, n_wt = em_start.PLSA(sparse.csr_array(counts)).run(ones, noise, ones, 30)
    found = likelihood(n_mt @ (n_wt / n_wt.sum(axis=0)).T)
    assert found == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("n_topics", [3, 7, em_start.MOST_DOUBLED + 1])
def test_the_start_respects_labels_and_keeps_the_tables_right(n_topics):
    rng = np.random.default_rng(0)
    dense = rng.poisson(1, (12, 8)) * (np.arange(12) != 5)[:, None]  # one is empty
    counts, labels = sparse.csr_array(dense), np.resize([0, 1, 2, -1], 12)
    m, w = np.divmod(np.arange(dense.size).repeat(dense.ravel()), 8)
    options = {"n_words": 8, "n_classes": 3, "alpha": 0.5, "beta": 0.1, "rng": rng}
    state = Assignments(w, dense.sum(axis=1), labels[m], n_topics=n_topics, **options)
    em_start.start_from_em(state, counts, labels, rng)
    known, topic = labels[m] >= 0, np.eye(n_topics)[state.z]
    assert_array_equal(state.z[known] % 3, labels[m][known])
    assert_array_equal(state.n_mt, np.eye(12)[:, m] @ topic)
    assert_array_equal(state.n_wt, np.eye(8)[:, w] @ topic)


def test_threads_and_pieces_do_not_change_the_start(monkeypatch):
    counts, found = corpus(TOPICS["bars"], 0), []
    for n_threads, piece in (1, 10**6), (3, 500):
        monkeypatch.setattr(numba, "get_num_threads", lambda n=n_threads: n)
        monkeypatch.setattr(em_start, "PIECE", piece)
        found.append(GibbsLDA(10, n_sweeps=1, random_state=0).fit(counts).phi_)
    assert_array_equal(*found)
