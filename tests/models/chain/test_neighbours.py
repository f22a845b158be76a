import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmvlib import LatentMixtureVocabulary
from lmvlib.models.chain.neighbours import neighbour_classes, temperatures


def views(n=60):
    """Counts for two classes, each a chain of n views over words of its own."""
    place = np.linspace(0, 19, n)[:, None]
    chain = np.rint(20 * np.exp(-((np.arange(20) - place) ** 2) / 2)).astype(int)
    return np.kron(np.eye(2, dtype=int), chain), np.repeat([0, 1], n)


def test_along_a_path_the_temperature_falls_by_one_an_edge():
    A = sparse.csr_array(np.eye(5, k=1) + np.eye(5, k=-1))
    u = temperatures(A, np.array([[1.0, 0, 0, 0, -1]]).T)
    assert_allclose(u[:, 0], [2, 1, 0, -1, -2], atol=1e-4)


def test_a_label_reaches_views_that_share_no_word_with_its_own():
    counts, y = views()
    assert counts[0] @ counts[59] == 0
    labels = np.where(np.arange(120) % 60 == 0, y, -1)
    assert_array_equal(neighbour_classes(counts, labels, 2), y)


def test_empty_images_and_those_out_of_reach_get_no_class():
    counts = np.vstack([np.eye(3, dtype=int).repeat(8, axis=0), [0, 0, 0]])
    labels = np.full(25, -1)
    labels[[0, 8]] = 0, 1
    assert neighbour_classes(counts, labels, 2).tolist() == [0] * 8 + [1] * 8 + [-1] * 9


@pytest.mark.parametrize("n_topics", [2, 4])
def test_a_vocabulary_starts_from_the_neighbours_by_default(n_topics):
    counts, y = views()
    rng = np.random.default_rng(0)
    bags = [10.0 * np.arange(40).repeat(row)[:, None] for row in counts]
    bags = [bag + rng.normal(size=bag.shape) for bag in bags]
    labels = np.where(np.arange(120) % 60 == 0, y, -1)
    model = LatentMixtureVocabulary(40, n_topics=n_topics, n_sweeps=5, random_state=0)
    assert model.fit(bags, labels).score(bags, y) == 1
    assert (
        model.set_params(topic_init="random", unlabelled_weight=1)
        .fit(bags, labels)
        .score(bags, y)
        < 0.9
    )


@pytest.mark.parametrize("y", [None, [0, None, None], [0, [1, -1], None]])
def test_the_start_is_refused_without_a_labelled_image_of_each_class(y):
    with pytest.raises(ValueError, match="wholly labelled image"):
        LatentMixtureVocabulary(2, topic_init="neighbours").fit(np.ones((3, 2, 2)), y)
