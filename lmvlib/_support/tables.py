"""Tables that hold numbers, but are not one column of counts for each word."""

import re
from collections.abc import Iterable
from typing import Any

# What a table's other columns are usually called. pandas gives the name "Unnamed: 0"
# to an index that was written to a file.
_NOT_A_WORD = re.compile(
    r"(.*[_ ])?(id|index|label|class|target|category)s?"
    r"|y|image|file|filename|path|fold|split|total|unnamed: \d+",
    re.IGNORECASE,
)


def refuse_pairs(counts: Any) -> None:
    """Refuse a corpus of (word, count) pairs, which does not say how many words."""
    if hasattr(counts, "shape") or not isinstance(counts, Iterable):
        return
    entries = (row[0] for row in counts if isinstance(row, list | tuple) and row)
    first = next(entries, None)
    if isinstance(first, list | tuple) and len(first) == 2:
        raise ValueError(
            "counts holds (word, count) pairs, as gensim keeps them, but must be an "
            "(n_images, n_words) table: pass "
            "gensim.matutils.corpus2csc(corpus, num_terms=n_words).T"
        )


def check_columns(estimator: Any, table: Any, reset: bool) -> Any:
    """Return a data frame whose names scikit-learn compares with those of `fit`.

    `reset` is true in `fit`. scikit-learn ignores names that are numbers, such as
    those of `pd.crosstab`, so they become strings unless they are just 0, 1, 2, ...
    """
    names = list(table.columns)
    if reset:
        _refuse_other_columns([str(name) for name in names])
    if any(isinstance(name, str) for name in names):
        return table
    if reset and names == list(range(len(names))):
        return table
    if reset or hasattr(estimator, "feature_names_in_"):
        return table.set_axis([str(name) for name in names], axis="columns")
    if names != sorted(names):
        raise ValueError(
            f"the columns of counts are out of order, {names[:5]}: pass "
            "counts.sort_index(axis=1), or counts.to_numpy() if `fit` had this order"
        )
    return table


def _refuse_other_columns(names: list[str]) -> None:
    """Refuse an id or a label, which would be counted as one more word."""
    # Further in, "class" or "index" is more likely a word of a text's vocabulary.
    ends = names[:2] + names[2:][-2:]
    others = [name for name in ends if _NOT_A_WORD.fullmatch(name)]
    # Where the words are numbered, as in w0, w1, ..., any other name stands out.
    unnumbered = [name for name in names if not name[-1:].isdigit()]
    if len(unnumbered) <= min(3, len(names) / 5):
        others = list(dict.fromkeys(others + unnumbered))
    if others:
        raise ValueError(
            f"counts has the columns {others}, which do not look like words: pass "
            f"counts.drop(columns={others}), or counts.to_numpy() if they are words"
        )
