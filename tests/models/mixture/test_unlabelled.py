import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lmvlib import LatentMixtureVocabulary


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


def test_auto_says_when_there_are_too_few_labels():
    bags, _, labels = images(n_labelled=5)
    with pytest.warns(UserWarning, match="too few"):
        assert fit(bags, labels, "auto").unlabelled_weight_ == 1


@pytest.mark.parametrize("weight", [-0.1, 2, np.nan, "all", None])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match="unlabelled_weight"):
        fit(np.ones((2, 40, 2)), [0, -1], weight)
