"""What the site's search is told about the papers' tables and the symbols."""

import pytest

from tools.search_entries import paper_items, spellings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Results (Table 4 of Larlus and Jurie)", ["Table 4"]),
        ("As in their Figures 5, 6 and 10.", ["Figure 5", "Figure 6", "Figure 10"]),
        ("Table 11.2 The paper's Figure 11b.", ["Figure 11"]),
    ],
)
def test_the_papers_items_are_told_from_the_books(text, expected):
    assert list(paper_items(text)) == expected


def test_a_symbol_is_found_as_people_type_it():
    assert set(spellings(r"\lambda_{t}")) >= {"lambda", "λ", "λ_t", "lambda_t"}
    assert set(spellings("n_{wt}")) == {"n_{wt}", "n_wt", "n"}
