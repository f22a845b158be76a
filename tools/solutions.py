"""Find a page's solutions, and leave them out of the student edition.

LMV_STUDENT=1 builds that edition. The solutions go before Sphinx parses a page, so
they reach neither the search index nor the folder of the build.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

# A whole solution, or either gate of one that spans cells.
SOLUTION = re.compile(
    r"^(`{3,}|:{3,})\{solution(-start|-end|)\}.*?^\1 *$", re.MULTILINE | re.DOTALL
)


def pieces(cells: Iterable[NotebookNode]) -> Iterator[tuple[NotebookNode, bool]]:
    """Each cell, cut where a solution starts or ends, and whether it lies in one."""
    inside = False
    for cell in cells:
        if cell.cell_type != "markdown":
            yield cell, inside
            continue
        texts, start = [], 0
        for found in SOLUTION.finditer(cell.source):
            texts.append((cell.source[start : found.start()], inside))
            inside, start = found[2] == "-start", found.start()
            if not inside:
                texts.append((found[0], True))
                start = found.end()
        for k, (text, solved) in enumerate([*texts, (cell.source[start:], inside)]):
            if text := text.strip("\n"):
                changes = {"source": text, "id": f"{cell.id}-{k}"}
                yield nbformat.from_dict(cell | changes), solved


def unsolved(cells: Iterable[NotebookNode]) -> list[NotebookNode]:
    """The cells without their solutions."""
    return [cell for cell, solved in pieces(cells) if not solved]


def is_lab(page: str | Path) -> bool:
    """Whether a page's solutions fill in its stubs, which later cells then call."""
    return Path(page).parent.name == "labs"


def handout(cells: Iterable[NotebookNode]) -> list[NotebookNode]:
    """A lab to work in: without its solutions, or the outputs that they gave.

    Every edition offers this, since a solution's cell would replace the function that
    the student has just written.
    """
    kept = unsolved(cells)
    for cell in kept:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return kept


def _cut(app: Any, page: str, source: list[str]) -> None:
    if app.env.doc2path(page).endswith(".ipynb"):
        notebook = nbformat.reads(source[0], 4)
        notebook.cells = unsolved(notebook.cells)
        source[0] = nbformat.writes(notebook)
    else:
        cells = unsolved([nbformat.v4.new_markdown_cell(source[0])])
        source[0] = "\n\n".join(cell.source for cell in cells)


def _configure(app: Any, config: Any) -> None:
    if config.student:
        config.nb_execution_mode = "off"  # the committed outputs hold no photograph
        app.connect("source-read", _cut)
        # A link into a solution keeps its words. The full book reports broken links.
        app.connect("missing-reference", lambda app, env, link, words: words)


def setup(app: Any) -> None:
    app.add_config_value("student", bool(os.environ.get("LMV_STUDENT")), "env")
    app.connect("config-inited", _configure, priority=400)
