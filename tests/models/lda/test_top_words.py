import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from lmvlib import GibbsLDA, load, save

# The labels give each row a topic of its own.
COUNTS, Y = np.array([[1, 30, 9, 0], [8, 0, 2, 40]]), [0, 1]


def test_words_are_numbers_from_the_likeliest_down():
    lda = GibbsLDA(2, random_state=0).fit(COUNTS, Y)
    assert lda.top_words(2).tolist() == [[1, 2], [3, 0]]
    assert lda.top_words().tolist() == [[1, 2, 0, 3], [3, 0, 2, 1]]


def test_words_have_their_columns_names_even_after_saving(tmp_path):
    table = pd.DataFrame(COUNTS, columns=["sky", "wing", "beak", "wheel"])
    save(GibbsLDA(2, random_state=0).fit(table, Y), tmp_path / "lda.npz")
    found = load(tmp_path / "lda.npz").top_words(2)
    assert found.tolist() == [["wing", "beak"], ["wheel", "sky"]]


def test_it_needs_a_fit_and_a_positive_number():
    with pytest.raises(NotFittedError):
        GibbsLDA().top_words()
    with pytest.raises(ValueError, match="n must be an integer >= 1"):
        GibbsLDA(2).fit(COUNTS).top_words(-1)
