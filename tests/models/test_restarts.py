import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from lmvlib import GibbsLDA, LatentMixtureVocabulary, ThemeModel, load, save
from lmvlib.models.chain.running import Chain

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RNG = np.random.default_rng(0)
COUNTS, BAGS, Y = RNG.poisson(3, (12, 9)), RNG.normal(size=(12, 30, 2)), [0, 1, -1] * 4
LARGE = RNG.poisson(4, (400, 160))  # swept in blocks
CASES = [
    (GibbsLDA(4, random_state=0), COUNTS),
    (LatentMixtureVocabulary(6, shortlist=None, random_state=0), BAGS),
    (ThemeModel(3, tol=0, random_state=0), COUNTS),
]
each_model = pytest.mark.parametrize(("model", "X"), CASES)


def steps(model, n, **options):
    name = "max_iter" if isinstance(model, ThemeModel) else "n_sweeps"
    return model.set_params(**{name: n}, **options)


def trace(model):
    return getattr(model, "bound_trace_", getattr(model, "log_probability_", None))


def assert_same_fit(a, b):
    for name, value in vars(a).items():
        if name.endswith("_") and name not in ("prior_", "n_earlier_sweeps_"):
            assert_array_equal(value, getattr(b, name), name)


@pytest.mark.parametrize(("model", "X"), [*CASES, (CASES[0][0], LARGE)])
def test_20_steps_and_30_more_are_50(model, X):
    y = np.resize(Y, len(X))
    warm = steps(clone(model), 20, warm_start=True).fit(X, y)
    warm = steps(pickle.loads(pickle.dumps(warm)), 30).fit(X, y)
    assert_same_fit(steps(clone(model), 50).fit(X, y), warm)


@pytest.mark.parametrize(("model", "X"), CASES[:2])
def test_50_warm_fits_of_one_sweep_predict_as_one_fit_of_50(model, X, tmp_path):
    whole, warm = clone(model).fit(X, Y), steps(clone(model), 1, warm_start=True)
    for _ in range(50):
        warm.fit(X, Y)
    save(warm, tmp_path / "model.npz")
    method = "transform" if X is COUNTS else "topic_proportions"
    for fitted in warm, load(tmp_path / "model.npz"):
        assert_array_equal(getattr(fitted, method)(X), getattr(whole, method)(X))


@pytest.mark.parametrize("fits", [[1] * 14, [4, 40], [5, 3, 20], [20, 30]])
def test_warm_fits_renew_the_shortlists_as_one_fit_does(fits):
    model = LatentMixtureVocabulary(12, shortlist=2, random_state=0)
    warm = clone(model).set_params(warm_start=True)
    for n in fits:
        steps(warm, n).fit(BAGS, Y)
    assert_same_fit(steps(model, sum(fits)).fit(BAGS, Y), warm)
    assert_array_equal(model.predict_proba(BAGS), warm.predict_proba(BAGS))


@each_model
def test_a_warm_start_on_anything_else_is_refused_and_loses_nothing(model, X, tmp_path):
    warm = steps(clone(model), 3, warm_start=True).fit(X, Y)
    for other in (X + 1, Y), (X, Y[::-1]), (X[:6], Y[:6]):
        with pytest.raises(ValueError, match="the data or labels changed"):
            warm.fit(*other)
    name = "smoothing" if isinstance(model, ThemeModel) else "beta"
    with pytest.raises(ValueError, match=f"{name} changed"):
        warm.set_params(**{name: 7}).fit(X, Y)
    save(warm, tmp_path / "model.npz")
    with pytest.raises(ValueError, match="nothing to continue"):
        load(tmp_path / "model.npz").fit(X, Y)
    again = sparse.csr_array(X) if X is COUNTS else iter(X)
    warm.set_params(**{name: 0.1}).fit(again, Y)
    assert_same_fit(steps(clone(model), 6).fit(X, Y), warm)


def test_an_interrupted_warm_start_can_be_repeated(monkeypatch):
    warm = GibbsLDA(3, n_sweeps=2, warm_start=True, random_state=0).fit(COUNTS)

    def interrupt(chain, *_):
        chain.sweep()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Chain, "trace", interrupt)
        warm.fit(COUNTS)
    whole = GibbsLDA(3, n_sweeps=4, random_state=0).fit(COUNTS)
    assert_same_fit(whole, warm.fit(COUNTS))


@each_model
def test_more_starts_keep_the_likeliest(model, X):
    ends = [
        trace(steps(clone(model), 3, n_init=n).fit(X, Y))[-1] for n in (1, 2, 4, 16)
    ]
    assert ends == sorted(ends) and ends[0] < ends[-1]
    with pytest.raises(ValueError, match="n_init"):
        clone(model).set_params(n_init=0).fit(X, Y)


def test_the_kept_state_is_that_of_the_kept_trace():
    model = GibbsLDA(3, n_sweeps=2, n_init=8, warm_start=True, random_state=0)
    chain = model.fit(COUNTS)._kept[1]
    assert chain.log_probability() == model.log_probability_[-1]
    assert_array_equal(chain.state.phi(), model.phi_)


def test_four_starts_are_four_chains_from_one_k_means(monkeypatch):
    calls = []
    for owner, name in (Chain, "trace"), (LatentMixtureVocabulary, "_starting_words"):
        real = getattr(owner, name)
        spy = lambda *a, real=real, name=name: calls.append(name) or real(*a)  # noqa: E731
        monkeypatch.setattr(owner, name, spy)
    LatentMixtureVocabulary(6, n_sweeps=2, n_init=4).fit(BAGS)
    assert calls == ["_starting_words", *["trace"] * 4]


def test_an_average_is_the_mean_of_the_last_states():
    fits = [GibbsLDA(3, n_sweeps=n, random_state=0).fit(COUNTS) for n in (3, 4, 5)]
    model = GibbsLDA(3, n_sweeps=5, n_average=3, random_state=0).fit(COUNTS)
    assert_allclose(model.phi_, np.mean([fit.phi_ for fit in fits], axis=0))
    assert_allclose(model.theta_, np.mean([fit.theta_ for fit in fits], axis=0))
    with pytest.raises(ValueError, match="n_average"):
        model.set_params(n_average=6).fit(COUNTS)
