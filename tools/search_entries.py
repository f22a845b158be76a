"""Let the site's search find a paper's "Table 4", or a symbol, and open at it.

Sphinx's full-text search ignores numbers and formulas. It does match a query against
the entries of the index, so these are added to a page as it is written.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docutils import nodes
from sphinx import addnodes

NOTATION = "book/reference/notation"
# "Table 4", but not the book's own "Table 4.1".
PAPER_ITEM = re.compile(r"\b(Table|Figure)s? (\d+(?:(?:,| and) \d+)*)(?!\.?\d)")


def paper_items(text: str) -> Iterator[str]:
    """The tables and figures that a text names: two for "Figures 5 and 8"."""
    for kind, numbers in PAPER_ITEM.findall(text):
        for number in re.findall(r"\d+", numbers):
            yield f"{kind} {number}"


def spellings(formula: str) -> Iterator[str]:
    r"""What a reader may type for a symbol: `\phi_{t}`, `phi_t`, `φ_t`, `phi`, `φ`."""
    plain = re.sub(r"[\\{} ]", "", formula)
    letter = re.split(r"[_^]", plain)[0]
    yield from (formula, plain, letter)
    with suppress(KeyError):  # not a Greek letter. Unicode's spelling is "lamda".
        name = letter.replace("lambda", "lamda")
        greek = unicodedata.lookup(f"GREEK SMALL LETTER {name}")
        yield from (greek, plain.replace(letter, greek, 1))


def _places(tree: nodes.document, page: str) -> Iterator[tuple[str, str]]:
    """Each name to be found on a page, with its anchor. The first place wins."""
    for title in tree.findall(nodes.title):
        if isinstance(title.parent, nodes.section):
            for name in paper_items(title.astext()):
                yield name, title.parent["ids"][0]
    for link in tree.findall(nodes.reference):
        if "caption-label" in link["classes"]:
            for name in paper_items(link.parent.astext()):
                yield name, link["refid"]
    if page == NOTATION:
        for number, row in enumerate(tree.findall(nodes.row)):
            for cell in row.children[:3]:
                for formula in cell.findall(nodes.math):
                    formula.parent["ids"] = [f"symbol-{number}-{row.index(cell)}"]
                    for name in spellings(formula.astext()):
                        yield name, formula.parent["ids"][0]


def add_entries(app: Any, tree: nodes.document, page: str) -> None:
    anchors: dict[str, str] = {}
    for name, anchor in _places(tree, page):
        anchors.setdefault(name.lower(), anchor)
    # Matches in an appendix, which has a letter, come after those in the main text.
    [chapter] = app.env.toc_secnumbers.get(page, {}).get("") or [0]
    rank = "" if isinstance(chapter, str) else "main"
    entries = [("single", name, anchor, rank, None) for name, anchor in anchors.items()]
    tree += addnodes.index(entries=entries)


def setup(app: Any) -> None:
    app.connect("doctree-resolved", add_entries, priority=600)  # after the captions
