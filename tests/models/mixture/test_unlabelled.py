import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import betabinom
from sklearn.base import clone

from lmvlib import LatentMixtureVocabulary, sample_chains
from lmvlib.models.mixture.sampler import Sampler


def images(n_labelled, seed=0):
    """Two classes, and either of two backgrounds that fill most of an image."""
    rng = np.random.default_rng(seed)
    y, background = np.arange(160) % 2, np.arange(160) // 2 % 2
    share, n = 0.3, 60
    own = rng.dirichlet([1] * 24, 2) * (np.arange(24) < 20)
    own /= own.sum(axis=1, keepdims=True)
    behind = np.eye(24)[20:].reshape(2, 2, 24).mean(axis=1)
    p = share * own[y] + (1 - share) * behind[background]
    centers = 10.0 * np.array(list(np.ndindex(4, 6)))
    bags = [centers[rng.choice(24, n, p=row)] + rng.normal(size=(n, 2)) for row in p]
    return bags, y, np.where(np.arange(160) < n_labelled, y, -1)


def fit(bags, labels, weight):
    model = LatentMixtureVocabulary(30, unlabelled_weight=weight, random_state=0)
    return model.set_params(init="kmeans", n_sweeps=40).fit(bags, labels)


def test_unlabelled_images_hurt_where_classes_look_alike_and_auto_cures_it():
    bags, y, labels = images(n_labelled=24)
    fits = {weight: fit(bags, labels, weight) for weight in (0, 1, "auto")}
    score = {w: model.score(bags[24:], y[24:]) for w, model in fits.items()}
    assert score[1] < 0.7 < 0.9 < score[0] <= score["auto"] + 0.02
    assert fits["auto"].unlabelled_weight_ < 1


def test_weight_0_is_the_fit_without_them_and_still_gives_their_proportions():
    bags, _, labels = images(n_labelled=8)
    model, alone = fit(bags, labels, 0), fit(bags[:8], labels[:8], 1)
    assert_array_equal(model.means_, alone.means_)
    assert_allclose(model.theta_, [*alone.theta_, *alone.topic_proportions(bags[8:])])


def test_the_weight_is_the_share_of_unlabelled_patches_in_the_fit():
    bags, _, labels = images(n_labelled=8)
    assert fit(bags, labels, 0.25).word_counts_.sum() == 8 * 60 + 152 * 15
    by_patch = [np.resize([m % 2, -1, -1], 60) for m in range(160)]
    assert fit(bags, by_patch, 0.5).word_counts_.sum() == 160 * 40
    assert fit(bags, None, 0).word_counts_.sum() == 160 * 60  # no labels to prefer


def mixed_images(share, n_classes=4, n_backgrounds=4, seed=0):
    """An image's class has `share` of its patches, and backgrounds the rest."""
    rng = np.random.default_rng(seed)
    y = np.arange(40 * n_classes) % n_classes
    own, behind = (
        rng.dirichlet([1] * 48, n_classes),
        rng.dirichlet([0.2] * 48, n_backgrounds),
    )
    blend = rng.dirichlet([0.5] * n_backgrounds, len(y))
    p = share * own[y] + (1 - share) * blend @ behind
    centers = 10.0 * np.array(list(np.ndindex(6, 8)))
    bags = [centers[rng.choice(48, 80, p=row)] + rng.normal(size=(80, 2)) for row in p]
    return bags, y


@pytest.mark.parametrize("per_class", [2, 3])
@pytest.mark.parametrize(("share", "chosen"), [(0.3, 0), (0.6, 1)])
def test_auto_chooses_well_from_two_or_three_labels_a_class(share, chosen, per_class):
    bags, y = mixed_images(share)
    labels = np.where(np.arange(160) < 4 * per_class, y, -1)
    fits = {}
    for weight in 0, 1, "auto":
        model = LatentMixtureVocabulary(48, unlabelled_weight=weight, random_state=0)
        fits[weight] = model.fit(bags, labels)
    assert fits[chosen].score(bags, y) > fits[1 - chosen].score(bags, y)
    assert fits["auto"].unlabelled_weight_ == chosen
    assert_array_equal(fits["auto"].means_, fits[chosen].means_)
    assert_array_equal(fits["auto"].theta_, fits[chosen].theta_)


def test_the_default_start_is_random_where_the_neighbours_mislead():
    bags, y = mixed_images(0.3)
    labels = np.where(np.arange(160) < 12, y, -1)
    default = LatentMixtureVocabulary(
        48, n_sweeps=2, unlabelled_weight=1, random_state=0
    )
    named = clone(default).set_params(topic_init="random")
    assert_array_equal(default.fit(bags, labels).phi_, named.fit(bags, labels).phi_)


def test_auto_runs_one_chain_of_the_whole_model(monkeypatch):
    sweeps, real = [], Sampler.sweep
    monkeypatch.setattr(Sampler, "sweep", lambda chain: sweeps.append(real(chain)))
    bags, _, labels = images(n_labelled=24)
    LatentMixtureVocabulary(30, n_sweeps=7).fit(bags, labels)
    assert len(sweeps) == 7


def test_the_defaults_leave_labels_within_images_to_the_papers_method():
    bags, _, _ = images(n_labelled=0)
    masks = [np.resize([0, 1, -1], 60)] * 10 + [0, 1] + [None] * 148
    default = LatentMixtureVocabulary(30, n_sweeps=3, random_state=0)
    papers = clone(default).set_params(unlabelled_weight=1, topic_init="random")
    assert_array_equal(default.fit(bags, masks).phi_, papers.fit(bags, masks).phi_)


def test_auto_keeps_the_unlabelled_images_if_the_words_need_them():
    bags, _, labels = images(n_labelled=2)
    model = LatentMixtureVocabulary(121, n_sweeps=1).fit(bags, labels)
    assert model.unlabelled_weight_ == 1


def test_auto_passes_over_empty_images():
    bags, y = mixed_images(0.9)
    labels = [*y[:8], *[None] * 152, 0, *[None] * 99]
    model = LatentMixtureVocabulary(48, n_sweeps=2, random_state=0)
    assert model.fit(bags + [np.empty((0, 2))] * 100, labels).unlabelled_weight_ == 1


@pytest.mark.parametrize("weight", [0, 0.25])
def test_draws_give_an_image_left_out_of_the_chain_its_posterior(weight):
    """With one word a class, k of an image's n patches in class 1 are all but certain.

    Its mean theta is then (k + alpha) / (n + 2 alpha), labelled in part or not.
    """
    rng = np.random.default_rng(0)
    ones = [0, 400, 3, 10, 12]
    sizes = [400, 400, 20, 20, 20]
    bags = [
        20.0 * (np.arange(n) < k)[:, None] + rng.normal(size=(n, 2))
        for k, n in zip(ones, sizes)
    ]
    labels = [0, 1, None, None, [-1] * 15 + [0] * 5]
    model = LatentMixtureVocabulary(2, n_sweeps=10, unlabelled_weight=weight)
    expected = (np.array(ones) + 0.5) / (np.array(sizes) + 1)
    draws = sample_chains(model, bags, labels, n_chains=2, n_draws=10)
    assert_allclose(draws["theta"].mean(axis=(0, 1))[:, 1], expected, atol=0.01)
    model.set_params(random_state=0).fit(bags, labels)
    assert_allclose(model.theta_[:, 1], expected, atol=0.01)


def test_draws_of_an_image_left_out_have_the_spread_of_its_posterior():
    """One word says nothing, so k of four patches in a topic is beta-binomial."""
    bags = np.random.default_rng(0).normal(size=(3, 4, 2))
    model = LatentMixtureVocabulary(1, n_sweeps=10, unlabelled_weight=0, init="kmeans")
    theta = sample_chains(model, bags, [0, 1, -1], n_chains=1, n_draws=600)["theta"]
    k = np.rint(5 * theta[0, :, 2, 1] - 0.5).astype(int)
    assert_allclose(
        np.bincount(k) / 600, betabinom(4, 0.5, 0.5).pmf(range(5)), atol=0.05
    )


@pytest.mark.parametrize("weight", [-0.1, 2, np.nan, "all", None])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match="unlabelled_weight"):
        fit(np.ones((2, 40, 2)), [0, -1], weight)
