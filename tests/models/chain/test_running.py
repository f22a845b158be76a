"""What every Gibbs estimator's chain must allow: going on, and starting again."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from lmvlib import GibbsLDA, LatentMixtureVocabulary, MultiDocumentModel

RNG = np.random.default_rng(0)
WORDS = [(RNG.integers(5, size=40), 50 * RNG.random((40, 3)), (50, 50)) for _ in "abc"]
each_model = pytest.mark.parametrize(
    ("model", "X"),
    [
        (GibbsLDA(2, unlabelled_weight=1), RNG.poisson(5, (3, 8))),
        (LatentMixtureVocabulary(6, shortlist=2), RNG.normal(size=(3, 40, 2))),
        (MultiDocumentModel(), WORDS),
    ],
)
Y = [0, 1, None]


@each_model
def test_a_chain_run_in_two_parts_is_the_fit(model, X):
    model, rng = clone(model).set_params(n_sweeps=9), np.random.default_rng(0)
    chain = model._prepare(model._read(X, Y), rng)(rng)
    trace = np.r_[chain.trace(1), chain.trace(8)]
    model.set_params(random_state=0).fit(X, Y)
    assert_array_equal(trace, model.log_probability_)


@each_model
def test_chains_from_one_preparation_share_no_state(model, X):
    model = clone(model)
    start = model._prepare(model._read(X, Y), np.random.default_rng(0))
    a, b, again = (start(np.random.default_rng(seed)).trace(4) for seed in (1, 2, 1))
    assert_array_equal(a, again)
    assert not np.array_equal(a, b)
