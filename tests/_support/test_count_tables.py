"""A table's names say what its columns are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from lmvlib import GibbsLDA, ThemeModel

Y = np.repeat([0, 1], 4)
COUNTS = np.random.default_rng(0).poisson(2, (8, 6)) + 5 * (np.arange(6) == Y[:, None])
NUMBERED = [f"w{j}" for j in range(6)]
NAMED = ["sky", "sea", "class", "index", "sand", "wall"]
pytestmark = pytest.mark.parametrize("kind", [GibbsLDA, ThemeModel])


def fit(kind, counts):
    return kind(2, random_state=0).fit(counts, Y)


@pytest.mark.parametrize(
    "corpus", [[[], [(0, 4)], [(0, 1), (2, 3)]], [[(0, 4), (1, 2)], [(1, 1), (2, 3)]]]
)
def test_pairs_of_word_and_count_are_refused(kind, corpus):
    for use in (lambda: fit(kind, corpus)), lambda: fit(kind, COUNTS).predict(corpus):
        with pytest.raises(ValueError, match="pairs.*corpus2csc"):
            use()


@pytest.mark.parametrize("names", [NUMBERED, NAMED, range(6), [9, 4, 7, 1, 2, 3]])
def test_columns_keep_their_order(kind, names):
    table = pd.DataFrame(COUNTS, columns=names)
    model = fit(kind, table)
    assert_array_equal(model.predict(table), fit(kind, COUNTS).predict(COUNTS))
    with pytest.raises(ValueError, match="order"):
        model.predict(table.iloc[:, ::-1])


def test_a_crosstab_of_other_words_is_refused(kind):
    model = fit(kind, pd.DataFrame(COUNTS, columns=[0, 1, 2, 4, 5, 6]))
    with pytest.raises(ValueError, match="names should match"):
        model.predict(pd.DataFrame(COUNTS))


@pytest.mark.parametrize(
    ("names", "place", "other"),
    [
        (NAMED, 0, "image_id"),
        (NAMED, 0, "Unnamed: 0"),
        (NAMED, 6, "Label"),
        (NUMBERED, 3, "species"),
        (list("012345"), 6, "species"),
    ],
)
def test_an_id_or_a_label_is_not_counted_as_a_word(kind, names, place, other):
    table = pd.DataFrame(COUNTS, columns=names)
    table.insert(place, other, Y)
    with pytest.raises(ValueError, match=rf"drop\(columns=\['{other}'\]\)"):
        fit(kind, table)
    fit(kind, table.drop(columns=[other]))
