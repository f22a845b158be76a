import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from lmvlib import GibbsLDA
from lmvlib.models.chain.assignments import Assignments

Y = np.arange(40) % 4
RNG = np.random.default_rng(0)
COUNTS = RNG.multinomial(60, RNG.dirichlet([0.5] * 30, 4)[Y])


def test_one_sweep_from_whole_images_has_found_the_classes():
    def agreement(start):
        model = GibbsLDA(4, n_sweeps=1, topic_init=start, random_state=0).fit(COUNTS)
        return adjusted_rand_score(Y, model.theta_.argmax(axis=1))

    assert agreement("images") == 1 and agreement("random") < 0.5
    with pytest.raises(ValueError, match="topic_init"):
        agreement("kmeans")


@pytest.mark.parametrize("seed", range(4))
def test_one_label_a_class_names_the_clusters(seed):
    model = GibbsLDA(4, n_sweeps=1, topic_init="images", random_state=seed)
    model.fit(COUNTS, np.where(np.arange(40) < 4, Y, -1))
    assert_array_equal(model.theta_.argmax(axis=1), Y)


@given(
    st.lists(st.lists(st.integers(-1, 1), max_size=4), min_size=1, max_size=6),
    st.integers(2, 7),
    st.integers(1, 3),
)
def test_labels_are_respected_and_uniform_images_are_whole(images, T, W):
    labels, rng = np.array(sum(images, []), int), np.random.default_rng(0)
    w = rng.integers(W, size=len(labels))
    sizes = dict(n_words=W, n_topics=T, n_classes=2, alpha=1, beta=1)
    n_patches = np.array(list(map(len, images)))
    state = Assignments(w, n_patches, labels, **sizes, rng=rng, topic_init="images")
    assert_array_equal(state.w, w)
    assert_array_equal(state.z[labels >= 0] % 2, labels[labels >= 0])
    for image, n_t in zip(images, state.n_mt):
        assert len(set(image)) > 1 or n_t.max() == len(image)
