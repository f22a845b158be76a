"""MultiDocumentModel, on words that lean to the figure or to the ground."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from lmvlib import MultiDocumentModel
from lmvlib.models.documents.sampler import DocumentSampler

X, Y = np.mgrid[3:200:6, 3:200:6].reshape(2, -1)
FRAMES = np.column_stack([X, Y, np.full(len(X), 12)])
EMPTY = [], np.empty((0, 3)), (5, 5)


def draw(seed):
    """A disc of figure. A quarter of the patches have a word of the other topic."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(70, 130, 2)
    z = np.hypot(X - x, Y - y) < 65
    w = 3 * (z ^ (rng.random(len(z)) < 0.25)) + rng.integers(3, size=len(z))
    return (w, FRAMES, (200, 200)), z


IMAGES, TOPICS = map(list, zip(*map(draw, range(4))))
W = IMAGES[0][0]


@pytest.fixture(scope="module")
def fitted():
    return MultiDocumentModel(random_state=0).fit(IMAGES[:2], TOPICS[:2])


def test_known_topics_are_counted(fitted):
    n = np.zeros((6, 2))
    for (w, *_), z in zip(IMAGES, TOPICS[:2]):
        np.add.at(n, (w, z.astype(int)), 1)
    assert_array_equal(fitted.word_counts_, n)
    assert_allclose(fitted.phi_.T, (n + 1) / (n + 1).sum(axis=0))
    assert fitted.log_probability_.shape == (0,)


def test_neighbours_correct_a_misleading_word():
    methods = {"method": ["patch", "multi-document"]}
    model = MultiDocumentModel(document_sizes=(50,), random_state=0)
    search = GridSearchCV(model, methods, cv=2)
    alone, together = search.fit(IMAGES, TOPICS).cv_results_["mean_test_score"]
    assert alone == pytest.approx(0.75, abs=0.03) and together > 0.8


def test_unknown_topics_are_sampled():
    y = [TOPICS[0], np.where(TOPICS[1], None, 0), None, -1, 1]
    model = MultiDocumentModel(8, random_state=0).fit([*IMAGES, EMPTY], y)
    assert model.word_counts_.sum() == 4 * len(X) and model.phi_.shape == (2, 8)
    assert model.phi_[1, 3:].sum() > 0.6 > 0.4 > model.phi_[0, 3:].sum()
    trace = model.log_probability_
    assert len(trace) == 30 and trace[-1] > trace[0]


def test_a_result_does_not_depend_on_the_batch(fitted):
    _, none, last = fitted.predict_proba([IMAGES[2], EMPTY, IMAGES[3]])
    assert_array_equal(last, fitted.predict_proba(IMAGES[3:])[0])
    assert none.shape == (0,)


@pytest.mark.parametrize("adapt", [True, False])
def test_the_log_probability_is_the_chain_rule(adapt):
    rng = np.random.default_rng(0)
    w, documents = rng.integers(3, size=9), rng.integers(2, size=(9, 2)) + [0, 2]
    b, alpha = rng.uniform(0.2, 2, (2, 3)), np.array([0.4, 1.5])
    chain = DocumentSampler(w, documents, b, alpha, rng, adapt=adapt)
    found = chain.trace(3)[-1]
    by_document, by_topic, p = np.tile(alpha, (4, 1)), b.copy(), 1.0
    for word, d, z in zip(w, chain.d, chain.z):
        p *= by_document[d, z] / by_document[d].sum() / 2
        p *= by_topic[z, word] / by_topic[z].sum()
        by_document[d, z] += 1
        by_topic[z, word] += adapt
    assert found == pytest.approx(np.log(p))


@pytest.mark.parametrize(
    ("image", "y", "message"),
    [
        (W, [1], "must be a triple"),
        ((W[1:], FRAMES, (200, 200)), [1], "frame for each word"),
        ((W, FRAMES * np.nan, (200, 200)), [1], "finite frame"),
        ((W - 1, FRAMES, (200, 200)), [1], "from 0 up"),
        ((W / 2, FRAMES, (200, 200)), [1], "whole words"),
        ((W, FRAMES, (0, 200)), [1], "height, width"),
        (IMAGES[0], None, "0 entries for 1 images"),
        (IMAGES[0], [2], r"y\[0\]"),
        (IMAGES[0], ["figure"], r"y\[0\]"),
        (IMAGES[0], [[0, 1]], r"y\[0\]"),
        (IMAGES[0], [None], "marks no patch"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(fitted, image, y, message):
    model = copy(fitted)
    with pytest.raises(ValueError, match=message):
        model.fit([image], y)
    assert model.log_probability_ is fitted.log_probability_


def test_a_word_beyond_the_vocabulary(fitted):
    with pytest.raises(ValueError, match=r"images\[0\] has word 6, but n_words is 6"):
        fitted.predict([(W + 1, FRAMES, (200, 200))])


def test_use_before_fit():
    with pytest.raises(NotFittedError):
        MultiDocumentModel().predict(IMAGES)


def test_minus_and_plus_one_are_refused(fitted):
    signs = [2 * z - 1 for z in TOPICS]
    for use in MultiDocumentModel().fit, fitted.score:
        with pytest.raises(ValueError, match="only -1 and 1"):
            use(IMAGES, signs)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, -1])
def test_score_leaves_out_every_form_of_missing_topic(fitted, missing):
    known = np.arange(len(X)) % 2 == 0
    right = fitted.predict(IMAGES[:1])[0] == TOPICS[0]
    half = [z if k else missing for z, k in zip(TOPICS[0].tolist(), known)]
    for y in half, np.ma.array(TOPICS[0], mask=~known):
        assert fitted.score(iter(IMAGES[:2]), iter([y, missing])) == right[known].mean()


def test_topics_may_be_a_table_of_one_column():
    y = [0, 1, None, 1]
    listed = MultiDocumentModel(random_state=0).fit(IMAGES, y)
    table = MultiDocumentModel(random_state=0).fit(IMAGES, pd.DataFrame({"cat": y}))
    assert_array_equal(table.phi_, listed.phi_)
