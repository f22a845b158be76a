"""Keep a result such as "83.3 ± 1.8" or "[+0.4, +2.1]" on one line."""

import re
from typing import Any

from docutils import nodes

RESULT = re.compile(r" ± (?=\d)|\[[-+−]?[\d.]+, [-+−]?[\d.]+\]")
VERBATIM = nodes.FixedTextElement, nodes.literal, nodes.math, nodes.raw


def join_results(app: Any, tree: nodes.document, page: str) -> None:
    for text in list(tree.findall(nodes.Text)):
        joined = RESULT.sub(lambda m: m[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
        if joined != text and not _verbatim(text.parent):
            text.parent.replace(text, nodes.Text(joined))


def _verbatim(node: nodes.Element | None) -> bool:
    return node is not None and (isinstance(node, VERBATIM) or _verbatim(node.parent))


def setup(app: Any) -> None:
    app.connect("doctree-resolved", join_results)
