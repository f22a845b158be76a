"""`GibbsLDA(sweep=...)` runs the reader's function, or says why it cannot."""

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_array_equal

from lmvlib import GibbsLDA, load, save
from lmvlib.models.lda import sampler

COUNTS = np.array([[3, 1, 0], [0, 0, 0], [1, 2, 2]])


def by_word(z, w, m, n_wt, n_mt, alpha, beta, rng):
    """Give every patch the topic that has its word's parity."""
    for i in range(len(z)):
        n_wt[w[i], z[i]] -= 1
        n_mt[m[i], z[i]] -= 1
        z[i] = w[i] % 2
        n_wt[w[i], z[i]] += 1
        n_mt[m[i], z[i]] += 1


def model(sweep, **settings):
    return GibbsLDA(2, n_sweeps=2, topic_init="random", sweep=sweep, **settings)


@pytest.mark.parametrize("sweep", [by_word, njit(by_word)], ids=["plain", "numba"])
def test_it_decides_the_fit_even_where_the_library_would_sweep_in_blocks(
    sweep, monkeypatch
):
    monkeypatch.setattr(sampler, "n_groups", lambda state: 2)
    theta = model(sweep, alpha=1).fit(COUNTS).theta_
    np.testing.assert_allclose(theta[:, 0], [4 / 6, 1 / 2, 4 / 7])


def test_it_gets_the_priors_in_order_once_for_each_sweep():
    priors = []
    model(lambda *given: priors.append(given[5:7]), alpha=2, beta=3).fit(COUNTS)
    assert priors == [(2, 3), (2, 3)]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("mine", "must be a function"),
        (lambda z, *rest: z.fill(2), "topics from 0 to 1"),
        (lambda z, w, m, n_wt, *rest: n_wt.fill(0), "n_wt does not agree"),
        (lambda z, w, m, n_wt, n_mt, *rest: n_mt.fill(0), "n_mt does not agree"),
    ],
)
def test_a_broken_sweep_is_refused(sweep, message):
    with pytest.raises(ValueError, match=message):
        model(sweep).fit(COUNTS)


def test_labels_are_not_ignored_in_silence():
    with pytest.raises(ValueError, match="cannot see the labels"):
        model(by_word).fit(COUNTS, [0, 0, 1])
    model(by_word, use_labels=False).fit(COUNTS, [0, 0, 1])


def test_a_warm_start_goes_on_only_with_the_same_function():
    warm = model(lambda *given: None, warm_start=True).fit(COUNTS).fit(COUNTS)
    assert len(warm.log_probability_) == 4
    with pytest.raises(ValueError, match="sweep changed"):
        warm.set_params(sweep=lambda *given: None).fit(COUNTS)


def test_save_refuses_the_code_and_its_advice_works(tmp_path):
    fitted = model(by_word).fit(COUNTS)
    with pytest.raises(ValueError, match="model.sweep: it is a function.*to None"):
        save(fitted, tmp_path / "model")
    save(fitted.set_params(sweep=None), tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").phi_, fitted.phi_)
