"""Number the figures and tables of each chapter: "Fig. 5.2", "Table B.1".

A figure is an output of `show` or `play`, and its caption is the paragraph after it.
A table's caption is a paragraph that starts with `TABLE`. Each kind is counted from 1
in the order of the page. Those in a solution or on a page without a chapter number
are not counted. Sphinx numbers equations, exercises and algorithms in the same way.
"""

from collections import Counter
from typing import Any

from docutils import nodes
from sphinx_exercise.nodes import solution_node

FIGURE = '<img class="book-figure"'
TABLE = "**Table.**"
WORDS = {"fig": "Fig.", "table": "Table"}


class Labels:
    """Hands out one chapter's labels in turn."""

    def __init__(self, chapter: int | str) -> None:
        self.chapter = chapter
        self.counts: Counter[str] = Counter()

    def next(self, kind: str) -> tuple[str, str]:
        """The label and anchor of the next "fig" or "table": "Fig. 5.2", "fig-5-2"."""
        self.counts[kind] += 1
        chapter, count = self.chapter, self.counts[kind]
        return f"{WORDS[kind]} {chapter}.{count}", f"{kind}-{chapter}-{count}".lower()


def page_labels(app: Any, page: str) -> Labels | None:
    """Fresh labels for a page, or None if it has no chapter number."""
    chapter = app.env.toc_secnumbers.get(page, {}).get("")
    return Labels(chapter[0]) if chapter else None


def number_page(app: Any, tree: nodes.document, page: str) -> None:
    """Join each figure to its caption, and label the captions."""
    labels = page_labels(app, page)
    for node in list(tree.findall(nodes.Element)):
        if not (kind := _kind(node)):
            continue
        counted = labels is not None and not _in_solution(node)
        text, anchor = labels.next(kind) if labels and counted else ("", "")
        link = nodes.reference("", text, refid=anchor, classes=["caption-label"])
        label = [link, nodes.Text(" ")] if counted else []
        if kind == "fig":
            _wrap_figure(node, label, anchor, page)
        else:
            node["classes"].append("table-caption")
            node["ids"] += [anchor] * counted
            node[:1] = label[:1] or node[:1]


def _kind(node: nodes.Element) -> str | None:
    if isinstance(node, nodes.raw) and FIGURE in node.astext():
        return "fig"
    if isinstance(node, nodes.paragraph):
        # MyST puts an empty text before the bold word.
        node[:] = [child for child in node.children if child != ""]
        bold = node.children and isinstance(node[0], nodes.strong)
        if bold and f"**{node[0].astext()}**" == TABLE:
            return "table"
    return None


def _in_solution(node: nodes.Element | None) -> bool:
    return node is not None and (
        isinstance(node, solution_node) or _in_solution(node.parent)
    )


def _wrap_figure(
    picture: nodes.Element, label: list[nodes.Node], anchor: str, page: str
) -> None:
    def tag(text: str) -> nodes.raw:
        return nodes.raw("", text, format="html")

    parent = picture.parent
    place = parent.index(picture)
    caption = parent[place + 1 : place + 2]
    if not caption or not isinstance(caption[0], nodes.paragraph):
        raise ValueError(f"{page}: a figure has no paragraph for a caption")
    caption[0][:0] = label
    name = f' id="{anchor}"' if anchor else ""
    parent[place : place + 2] = [
        tag(f'<figure class="captioned"{name}>'),
        picture,
        tag("<figcaption>"),
        caption[0],
        tag("</figcaption></figure>"),
    ]


def setup(app: Any) -> None:
    app.connect("doctree-resolved", number_page)
