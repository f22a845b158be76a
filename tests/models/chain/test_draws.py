import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lmvlib import GibbsLDA, LatentMixtureVocabulary, ThemeModel, sample_chains
from lmvlib.models.chain.draws import align_topics

RNG = np.random.default_rng(0)
PHI = np.kron(np.eye(3), [0.25] * 4)
COUNTS = RNG.multinomial(60, RNG.dirichlet([0.3] * 3, 30) @ PHI)


def test_aligned_chains_agree_on_the_true_topics():
    model = GibbsLDA(3)
    draws = sample_chains(model, COUNTS, n_draws=40)
    raw = sample_chains(model, COUNTS, n_draws=40, align=False)
    assert not hasattr(model, "phi_")
    assert {name: value.shape for name, value in draws.items()} == {
        "log_probability": (4, 40),
        "phi": (4, 40, 3, 12),
        "theta": (4, 40, 30, 3),
    }
    assert_array_equal(draws["log_probability"], raw["log_probability"])
    # Renumbering must leave each image's distribution over the words alone.
    assert_allclose(draws["theta"] @ draws["phi"], raw["theta"] @ raw["phi"])
    mean = draws["phi"].mean(axis=(0, 1))
    seen = PHI * COUNTS.sum(axis=0)  # the topics share no word
    seen /= seen.sum(axis=1, keepdims=True)
    assert_allclose(mean[mean.argmax(axis=1).argsort()], seen, atol=0.02)
    spread = [np.ptp(d["phi"].mean(axis=1), axis=0).max() for d in (draws, raw)]
    assert spread[0] < 0.02 < 0.2 < spread[1]


def test_thinning_keeps_every_third_sweep_after_the_burn_in():
    all_of, thinned = (
        sample_chains(GibbsLDA(3, n_sweeps=burn), COUNTS, n_draws=n, thin=thin)
        for burn, n, thin in [(2, 15, 1), (5, 4, 3)]
    )
    assert_array_equal(all_of["log_probability"][:, 5::3], thinned["log_probability"])


def test_a_topic_never_leaves_its_class():
    phi = np.array([[np.eye(4), np.eye(4)[[1, 0, 2, 3]], np.eye(4)[[2, 1, 0, 3]]]])
    before = phi.copy()
    align_topics(phi, np.full((1, 3, 5, 4), 0.25), n_classes=2)
    assert_array_equal(phi[0, 2], np.eye(4))
    assert {*phi[0, 1, ::2].argmax(axis=1)} == {*before[0, 1, ::2].argmax(axis=1)}


def test_a_vocabulary_is_sampled_too_and_other_models_are_refused():
    model, bags = LatentMixtureVocabulary(5, n_sweeps=2), RNG.normal(size=(4, 9, 2))
    draws = sample_chains(model, bags, [0, 1, None, None], n_chains=2, n_draws=3)
    assert draws["phi"].shape == (2, 3, 2, 5)
    assert np.all(draws["theta"][:, :, 0, 0] > 0.9)
    with pytest.raises(ValueError, match="model must be"):
        sample_chains(ThemeModel(), COUNTS)
