"""GibbsLDA and its topic layer, against posteriors computed by enumeration."""

import inspect
import itertools
from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import lmvlib.models.chain.topic_step
from lmvlib.models.chain import assignments
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.topic_step import plain_topic_step
from lmvlib.models.lda import parallel_sweep
from lmvlib.models.lda.estimator import GibbsLDA

W, ALPHA, BETA = 3, 0.6, 0.25

# Each image's words, each image's label, and the number of topics.
PROBLEMS = {
    "unlabelled": ([[0, 0, 1], [1, 2]], [-1, -1], 2),
    "partly labelled": ([[0, 0], [2], [0, 1, 2], [1, 2]], [0, 1, -1, -1], 2),
    "more topics than classes": ([[0, 0, 1], [2], [1, 2]], [0, 1, -1], 3),
    "full rounds": ([[0, 1], [1, 2], [0, 2]], [-1] * 3, 2),
    "17 topics": ([[0, 1], [0]], [-1, -1], 17),
    "35 topics, labelled": ([[0, 0], [0]], [0, 1], 35),
}


class Problem:
    """Every assignment of a tiny corpus, and its exact posterior probability."""

    def __init__(self, name):
        images, self.y, self.T = PROBLEMS[name]
        self.counts = np.array([np.bincount(words, minlength=W) for words in images])
        self.w, self.C = np.concatenate(images), max(self.y) + 1
        self.m = np.repeat(np.arange(len(images)), self.counts.sum(axis=1))
        self.labels = np.array(self.y)[self.m]
        allowed = [
            range(self.T) if c < 0 else range(c, self.T, self.C) for c in self.labels
        ]
        self.z = z = np.array(list(itertools.product(*allowed)))

        # The chain rule, patch after patch: no gamma function and no equation 2.
        self.joint = np.ones(len(z))
        for i, (m, w) in enumerate(zip(self.m, self.w)):
            topic, image = z[:, :i] == z[:, i, None], self.m[:i] == m
            n_mt, n_wt = (topic & image).sum(1), (topic & (self.w[:i] == w)).sum(1)
            self.joint *= (n_mt + ALPHA) / (image.sum() + len(allowed[i]) * ALPHA)
            self.joint *= (n_wt + BETA) / (topic.sum(1) + W * BETA)
        self.exact = self.tables(z)

    def tables(self, z):
        """(S, M + W, T): n_mt above n_wt, for each row of z."""
        rows = np.vstack(
            [np.eye(len(self.y), dtype=int)[:, self.m], np.eye(W, dtype=int)[:, self.w]]
        )
        return rows @ np.eye(self.T, dtype=int)[z]

    def start(self, rng):
        return Assignments(
            self.w,
            self.counts.sum(axis=1),
            self.labels,
            n_words=W,
            n_topics=self.T,
            n_classes=self.C,
            alpha=ALPHA,
            beta=BETA,
            rng=rng,
        )

    def chain(self, n=8000, G=1, gap=10):
        """Every tenth state of one chain, which makes them nearly independent."""
        rng = np.random.default_rng(0)
        state, tables = self.start(rng), []
        sweep = parallel_sweep.BlockedSweep(state, G) if G > 1 else state.sample_topics
        for _ in range(n):
            for _ in range(gap):
                sweep(rng)
            tables.append(np.vstack([state.n_mt, state.n_wt]))
        return np.array(tables)

    def fits(self, n=400, topic_init="random"):
        """The last states of independent fits, read back from theta_ and phi_."""
        tables, n_m = [], self.counts.sum(axis=1, keepdims=True)
        for seed in range(n):
            lda = GibbsLDA(
                self.T, n_sweeps=8, alpha=ALPHA, beta=BETA, random_state=seed
            )
            lda.set_params(topic_init=topic_init, unlabelled_weight=1)
            lda.fit(self.counts, self.y)
            n_mt = lda.theta_ * (n_m + self.T * ALPHA) - ALPHA
            n_wt = lda.phi_.T * (n_mt.sum(axis=0) + W * BETA) - BETA
            tables.append(np.vstack([n_mt, n_wt]))
        assert_allclose(tables, np.rint(tables), atol=1e-9)
        return np.rint(tables).astype(int)

    def p_value(self, sampled):
        """The least p-value of chi-squared tests on several views of the counts."""
        tables = np.concatenate([self.exact, sampled])
        columns = 8 ** np.arange(tables.shape[1]) @ tables  # a number for each topic
        views = [columns, np.sort(columns)]  # with and without the topics' names
        views += [tables[:, m].argmax(axis=1)[:, None] for m in range(len(self.y))]
        found, S = [], len(self.exact)
        for view in views:
            key = view @ np.random.default_rng(0).integers(2**62, size=view.shape[1])
            kinds, kind = np.unique(key, return_inverse=True)
            share = np.bincount(kind[:S], self.joint, len(kinds)) / self.joint.sum()
            expected, seen = (
                len(sampled) * share,
                np.bincount(kind[S:], None, len(kinds)),
            )
            if seen[expected == 0].any():
                return 0.0
            pool = np.unique(np.where(expected < 5, -1, kinds), return_inverse=True)[1]
            if pool.max() > 0:
                test = stats.chisquare(
                    np.bincount(pool, seen), np.bincount(pool, expected)
                )
                found.append(test.pvalue)
        return min(found)


problem = cache(Problem)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("source", [Problem.chain, Problem.fits])
def test_the_sampled_posterior_is_the_exact_one(name, source):
    p = problem(name).p_value(source(problem(name)))
    assert p > 1e-4


def test_a_chain_that_starts_from_em_reaches_the_exact_posterior():
    tiny = problem("more topics than classes")
    assert tiny.p_value(tiny.fits(topic_init="em")) > 1e-4


@pytest.mark.parametrize("name", ["unlabelled", "more topics than classes"])
def test_the_plain_step_has_the_exact_posterior_too(monkeypatch, name):
    monkeypatch.setattr(
        assignments, "topic_step", lambda *a: plain_topic_step(*a[:9], a[-1])
    )
    assert problem(name).p_value(problem(name).chain(3000)) > 1e-4


@pytest.fixture
def in_turn(monkeypatch):
    """Spare tiny blocks the cost of waking threads."""
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)


@pytest.mark.parametrize("name", ["unlabelled", "more topics than classes"])
def test_blocks_keep_the_exact_posterior(in_turn, name):
    assert problem(name).p_value(problem(name).chain(600, 2, gap=40)) > 1e-4


def test_the_check_fails_with_the_mean_of_psi_for_a_draw(in_turn, monkeypatch):
    monkeypatch.setattr(
        parallel_sweep, "_dirichlet_columns", lambda a, _: a / a.sum(axis=0)
    )
    assert problem("unlabelled").p_value(problem("unlabelled").chain(900, 2, 40)) < 1e-8


@numba.njit
def faulty_step(fault, u, w, z, labels, spans, allowed, n_wt, n_mt, beta, alpha):
    """Equation 2 in plain loops, with one of the usual mistakes."""
    weights = np.empty(n_wt.shape[1])
    for m, start, end in spans:
        for i in range(start, end):
            n_wt[w[i], z[i]] -= 1
            n_mt[m, z[i]] -= 1
            total = 0.0
            for t in range(len(weights)):
                own = fault == 1 and t == z[i]
                below = n_wt[:, t].sum() + own + (1 if fault == 3 else W) * beta
                phi = (n_wt[w[i], t] + own + beta) / (1 if fault == 2 else below)
                if allowed[-1 if fault == 4 else labels[i], t] and (
                    fault != 5 or t < 16
                ):
                    total += phi * (n_mt[m, t] + own + alpha)
                weights[t] = total
            z[i] = 0
            while weights[z[i]] <= u[i] * total:
                z[i] += 1
            n_wt[w[i], z[i]] += 1
            n_mt[m, z[i]] += 1


FAULTS = [
    *("none", "counts itself", "no denominator", "beta for W beta"),
    *("ignores labels", "stops at 16 topics"),
]


@pytest.mark.parametrize(
    "fault, name, source",
    [
        ("none", "more topics than classes", Problem.chain),
        ("counts itself", "unlabelled", Problem.chain),
        ("no denominator", "unlabelled", Problem.chain),
        ("no denominator", "unlabelled", Problem.fits),
        ("no denominator", "35 topics, labelled", Problem.chain),
        ("beta for W beta", "more topics than classes", Problem.chain),
        ("ignores labels", "partly labelled", Problem.fits),
        ("stops at 16 topics", "17 topics", Problem.chain),
    ],
)
def test_the_same_check_fails_for_a_broken_conditional(
    monkeypatch, fault, name, source
):
    code = FAULTS.index(fault)
    monkeypatch.setattr(
        assignments, "topic_step", lambda *a: faulty_step(code, a[-1], *a[:9])
    )
    p = problem(name).p_value(source(problem(name)))
    assert p > 1e-4 if fault == "none" else p < 1e-8


def test_the_check_fails_without_the_rejection_step(monkeypatch):
    """A round's proposals alone are not equation 2, and the enumeration shows it."""
    source = inspect.getsource(lmvlib.models.chain.topic_step).replace(
        "cache=True, ", ""
    )
    broken = source.replace("if spare * excess >= 1:", "if spare < 0:")
    assert broken != source
    exec(broken, module := {})
    monkeypatch.setattr(assignments, "topic_step", module["topic_step"])
    assert problem("full rounds").p_value(problem("full rounds").chain()) < 1e-8


@pytest.mark.parametrize("G", [1, 3, 7])
@pytest.mark.parametrize("prior", [1e-12, 1e12])
def test_every_patch_of_many_uneven_images_is_redrawn_and_counted(G, prior):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.exponential(size=(100, 1)), (100, 5))
    m, w = np.divmod(np.arange(500).repeat(counts.ravel()), 5)
    labels = rng.integers(-1, 2, len(w))
    options = {"n_words": 5, "n_topics": 50, "alpha": prior, "beta": prior}
    state = Assignments(w, counts.sum(1), labels, n_classes=2, rng=rng, **options)
    sweep = parallel_sweep.BlockedSweep(state, G)
    start, moved = sweep.z.copy(), False
    for _ in range(5):
        sweep(rng)
        moved |= sweep.z != start
    order, _ = parallel_sweep._word_order(state, G)
    state.z[order] = sweep.z
    assert prior < 1 or moved.all()
    assert_array_equal(state.n_wt, np.eye(5)[:, w] @ np.eye(50)[state.z])
    assert_array_equal(state.n_mt, np.eye(100)[:, m] @ np.eye(50)[state.z])
    assert_array_equal(state.z[labels >= 0] % 2, labels[labels >= 0])


@pytest.mark.parametrize("name", ["unlabelled", "17 topics"])
def test_log_probability_is_the_joint(name):
    tiny, rng = problem(name), np.random.default_rng(0)
    state = tiny.start(rng)
    for _ in range(10):
        state.sample_topics(rng)
        [joint] = tiny.joint[(tiny.z == state.z).all(axis=1)]
        assert state.log_probability() == pytest.approx(np.log(joint))


@pytest.mark.parametrize("u", [0, 1 - 2**-24, 1 - 2**-53])
@pytest.mark.parametrize("name", PROBLEMS)
def test_extreme_random_numbers_give_allowed_topics(name, u):
    class Stuck:
        def random(self, n):
            return np.full(n, float(u))

    state = problem(name).start(np.random.default_rng(0))
    for _ in range(3):
        state.sample_topics(Stuck())
        assert (problem(name).z == state.z).all(axis=1).any()


@given(st.integers(1, 50), st.integers(0, 3), st.sampled_from([1e-12, 0.5, 1e12]))
def test_counts_and_labels_hold_through_sweeps(T, C, prior):
    rng, C = np.random.default_rng(T), min(C, T)
    n_patches = np.array([40, 0, 1, 59])
    w, labels = rng.integers(7, size=100), rng.integers(-1, C, size=100)
    options = {
        "n_words": 8,
        "n_topics": T,
        "n_classes": C,
        "alpha": prior,
        "beta": prior,
    }
    state = Assignments(w, n_patches, labels, rng=rng, **options)
    for _ in range(5):
        state.sample_topics(rng)
    topic = np.eye(T)[state.z]
    assert_array_equal(state.n_wt, np.eye(8)[:, w] @ topic)
    assert_array_equal(state.n_mt, np.repeat(np.eye(4), n_patches, axis=1) @ topic)
    assert_array_equal(state.z[labels >= 0] % max(C, 1), labels[labels >= 0])


@pytest.mark.parametrize(
    "w, n_patches, labels",
    [
        *[([0, 3], [2], [0, 0]), ([0, -1], [2], [0, 0]), ([0, 1], [3], [0, 0])],
        *[([0, 1], [3, -1], [0, 0]), ([0, 1], [2], [0, 2]), ([0, 1], [2], [0, -2])],
    ],
)
def test_the_kernel_never_sees_an_index_out_of_range(w, n_patches, labels):
    options = {"n_words": 3, "n_topics": 2, "n_classes": 2, "alpha": 1, "beta": 1}
    with pytest.raises(ValueError, match="w (and labels )?must"):
        Assignments(*map(np.array, (w, n_patches, labels)), rng=None, **options)


def test_a_new_image_gets_the_exact_posterior_mean():
    lda = GibbsLDA(3, alpha=ALPHA, random_state=0).fit(
        [[9, 1, 0], [0, 9, 1], [1, 0, 3]], range(3)
    )
    w, exact = [0, 0, 1, 2], np.zeros(3)
    for z in itertools.product(range(3), repeat=4):
        n_t = np.bincount(z, minlength=3)
        prior = stats.dirichlet_multinomial.pmf(n_t, [ALPHA] * 3, 4)
        orders = stats.multinomial.pmf(n_t, 4, [1 / 3] * 3)  # up to a constant
        exact += prior / orders * lda.phi_[z, w].prod() * (n_t + ALPHA)
    found = lda.set_params(n_sweeps=100_000).transform([np.bincount(w)])[0]
    assert_allclose(found, exact / exact.sum(), atol=0.004)


def test_fold_in_ignores_a_factor_in_each_row():
    likelihood = np.random.default_rng(0).random((30, 4))
    scaled = likelihood * 2.0 ** np.arange(-15, 15)[:, None]
    assert_array_equal(fold_in(scaled, 0.5, 5, 0), fold_in(likelihood, 0.5, 5, 0))


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    phi, theta = rng.dirichlet([0.1] * 40, 4), rng.dirichlet([0.3] * 4, 150)
    return rng.multinomial(200, theta @ phi), phi, theta


def test_known_topics_are_recovered(corpus):
    counts, phi, theta = corpus
    lda = GibbsLDA(4, n_sweeps=150, alpha=0.3, beta=0.1, random_state=0).fit(
        counts[:100]
    )
    order = linear_sum_assignment(cdist(phi, lda.phi_))[1]
    assert np.abs(lda.phi_[order] - phi).sum(axis=1).max() < 0.15
    assert np.abs(lda.theta_[:, order] - theta[:100]).mean() < 0.04
    assert np.abs(lda.transform(counts[100:])[:, order] - theta[100:]).mean() < 0.04
    assert lda.log_probability_.shape == (150,)
    assert lda.log_probability_[-1] > lda.log_probability_[0]


@pytest.mark.parametrize("n_topics", [4, 9])
def test_labels_name_the_topics(corpus, n_topics):
    counts, _, theta = corpus
    names = np.array(["owl", "duck", "wren", "emu"], object)[theta.argmax(axis=1)]
    y = np.where(theta.max(axis=1) > 0.7, names, None)
    lda = GibbsLDA(n_topics, random_state=0).fit(counts[:100], y[:100])
    assert lda.classes_.tolist() == ["duck", "emu", "owl", "wren"]
    assert np.mean(lda.predict(counts[100:]) == names[100:]) > 0.8


def test_with_every_topic_fixed_phi_is_the_smoothed_class_counts():
    for alpha in (0.01, 100):
        lda = GibbsLDA(2, alpha=alpha, beta=1).fit([[3, 0], [1, 1], [0, 4]], [0, 0, 1])
        assert_allclose(lda.phi_, [[5 / 7, 2 / 7], [1 / 6, 5 / 6]])


def test_the_same_seed_gives_the_same_model(corpus):
    counts = corpus[0][:20]
    forms = [
        (counts, 0),
        (sparse.coo_matrix(counts), 0),
        (counts * 1.0, 0),
        (counts, 1),
    ]
    fits = [GibbsLDA(4, n_sweeps=3, random_state=seed).fit(X) for X, seed in forms]
    for other in fits[1:3]:
        assert_array_equal(other.phi_, fits[0].phi_)
        assert_array_equal(other.transform(counts), fits[0].transform(counts))
    assert not np.array_equal(fits[3].phi_, fits[0].phi_)


@given(arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9)))
def test_any_counts_give_distributions_whatever_the_batch(counts):
    before = counts.copy()
    lda = GibbsLDA(3, n_sweeps=2, random_state=0).fit(counts)
    theta = lda.transform(counts)
    for rows in (lda.phi_, lda.theta_, theta):
        assert rows.min() > 0
        assert_allclose(rows.sum(axis=1), 1)
    assert_allclose(theta[counts.sum(axis=1) == 0], 1 / 3)
    assert_array_equal([lda.transform([row])[0] for row in counts], theta)
    assert_array_equal(counts, before)


@pytest.mark.parametrize("G", [1, 3])
def test_threads_do_not_change_the_result(corpus, monkeypatch, G):
    monkeypatch.setattr("lmvlib.models.lda.sampler.n_groups", lambda _: G)
    found = []
    for n in (1, 3):
        monkeypatch.setattr(numba, "get_num_threads", lambda n=n: n)
        found.append(GibbsLDA(4, n_sweeps=3, random_state=0).fit_transform(corpus[0]))
    assert_array_equal(*found)


def test_it_works_in_a_pipeline(corpus):
    counts, y = corpus[0], corpus[2].argmax(axis=1)
    pipeline = clone(make_pipeline(GibbsLDA(4, random_state=0), SVC(kernel="linear")))
    assert pipeline.fit(counts[:100], y[:100]).score(counts[100:], y[100:]) > 0.8


@pytest.mark.parametrize(
    "counts, message",
    [
        ([[1, -1]], "Negative"),
        ([[1, 0.5]], "whole numbers"),
        ([[1, 2**31]], "at most 1,000,000 in an image"),
        ([[1, np.nan]], "NaN"),
        ([1, 2], "2D array"),
        (np.empty((0, 2)), "0 sample"),
    ],
)
def test_bad_counts(counts, message):
    lda = GibbsLDA(2).fit([[1, 2]])
    for method in (lda.transform, lda.fit):
        with pytest.raises(ValueError, match=message):
            method(counts)


@pytest.mark.parametrize(
    "name, value",
    [
        *[("n_topics", v) for v in (0, 1, 2.0)],
        *[("n_sweeps", 0), ("alpha", 0), ("alpha", 1e-20), ("beta", np.nan)],
    ],
)
def test_bad_settings(name, value):
    with pytest.raises(ValueError, match=name):
        GibbsLDA(**{name: value}).fit([[1, 2], [2, 1]], ["a", "b"])


def test_transform_needs_a_fit_on_the_same_words():
    with pytest.raises(NotFittedError):
        GibbsLDA().transform([[1, 2]])
    with pytest.raises(ValueError, match="expecting 2 features"):
        GibbsLDA().fit([[1, 2]]).transform([[1, 2, 3]])


@pytest.mark.parametrize("counts, y", [([[1, 2, 3]], [0, 1]), ([[1, 2, -3]], None)])
def test_a_refused_fit_leaves_the_model_as_it_was(counts, y):
    lda = GibbsLDA(2, random_state=0).fit([[1, 2]])
    before = lda.transform([[4, 1]])
    with pytest.raises(ValueError):
        lda.fit(counts, y)
    assert_array_equal(lda.transform([[4, 1]]), before)
