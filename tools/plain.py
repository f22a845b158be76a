"""Turn a chapter's MyST into the Markdown that Jupyter, Colab and GitHub all show."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator

from bs4 import BeautifulSoup
from docutils.nodes import make_id
from nbformat import NotebookNode

from tools.numbering import FIGURE, TABLE, Labels
from tools.solutions import pieces

Link = Callable[[str, str, str], str]  # a role, its target and its title, to Markdown

# The braces are doubled in an f-string.
ROLE = re.compile(
    r"(?<![`{])\{\{?(ref|numref|doc|eq|prf:ref|source|cite(?::\w+)?)\}\}?"
    r"`(?:([^`]+?)\s*<([^`<>]+)>|([^`]+))`"
)
DIRECTIVE = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,}|:{3,})\{(?P<name>[\w:-]+)\} *(?P<title>.*)\n"
    r"(?P<options>(?: *:[\w-]+:.*\n)*)(?P<body>(?s:.*?))^ *(?P=fence) *$",
    re.MULTILINE,
)
BOXES = {"admonition", "dropdown", "note", "tip", "hint", "warning", "important"}
EQUATION = re.compile(r"( *)\$\$([^$]+?)(\s*)\$\$(?: *\(([\w-]+)\))?")
LABEL = re.compile(r"(?m)^( *)\(([\w-]+)\)= *$")
ATTRIBUTES = re.compile(r"(?m)^ *\{([.#]|\w+=).*\} *$\n?")


def anchor(label: str) -> str:
    """A place for links to lead to, with the name that it has on the site."""
    return f'<a id="{make_id(label)}"></a>'


def markdown(text: str, link: Link) -> str:
    """Text without roles, directives or attributes, and with anchors for labels."""

    def name_of(role: str, label: str) -> str:
        return link(role, label, "").partition("](")[0].removeprefix("[")

    def equation(found: re.Match[str]) -> str:
        start, formula, space, label = found.groups("")
        if not label:
            return found[0]
        number = name_of("eq", label).strip("()")
        place = anchor(f"equation-{label}")
        return f"{start}{place}\n\n{start}$${formula} \\tag{{{number}}}{space}$$"

    def directive(found: re.Match[str]) -> str:
        name, title = found["name"], found["title"]
        label = dict(re.findall(r":([\w-]+): *(.*)", found["options"])).get("label")
        body = DIRECTIVE.sub(directive, textwrap.dedent(found["body"])).strip("\n")
        kind = name.removeprefix("prf:").removesuffix("-start").title()
        if name.endswith("-end"):
            plain = ""
        elif kind == "Solution":
            plain = f"**Solution.**\n\n{body}"
        elif kind == "Exercise":
            number = name_of("numref", label) if label else kind
            plain = f"### {': '.join(filter(None, [number, title]))}\n\n{body}"
        elif name in BOXES or name.startswith("prf:"):
            if name.startswith("prf:"):
                number = name_of("prf:ref", label) if label else kind
                title = ": ".join(filter(None, [number.strip(), title]))
            # Jupyter would take the ">" of a second line for part of a formula.
            body = re.sub(r"(\$\$?)[^$]+\1", lambda m: " ".join(m[0].split()), body)
            lines = f"**{title or kind}**\n\n{body}".split("\n")
            plain = "\n".join(f"> {line}".rstrip() for line in lines)
        else:
            raise ValueError(f"tools/plain.py has no plain form for {{{name}}}")
        if label:
            plain = f"{anchor(label)}\n\n{plain}"
        return "\n" + textwrap.indent(plain, found["indent"]) + "\n"

    text = LABEL.sub(lambda m: f"{m[1]}{anchor(m[2])}\n", ATTRIBUTES.sub("", text))
    text = EQUATION.sub(equation, text)
    text = DIRECTIVE.sub(directive, text)
    text = ROLE.sub(lambda m: link(m[1], m[3] or m[4], m[2] or ""), text)
    return text.strip("\n")


def code(source: str, link: Link) -> str:
    """Code whose strings hold links where they held roles."""

    def replace(found: re.Match[str]) -> str:
        role, title, target = found[1], found[2] or "", found[3] or found[4]
        plain = link(role, target, title)
        if title or "{" in target:  # its words were in the string already
            return plain
        return re.sub(r"""["'{}\\]""", lambda m: f"&#{ord(m[0])};", plain)

    return ROLE.sub(replace, source)


def still(html: str) -> str:
    """A figure's picture alone, or a player's last.

    Until a cell is run, Jupyter distrusts its output and would show every frame.
    """
    picture = BeautifulSoup(html, "html.parser").select("img.book-figure")[-1]
    picture.attrs = {name: picture[name] for name in ("alt", "src")}
    if frame := picture.find_parent(attrs={"data-label": True}):
        return f"{picture}<p>{frame['data-label']}. Run the cell to get the slider.</p>"
    return str(picture)


def plain_cells(
    cells: Iterable[NotebookNode], link: Link, labels: Labels | None
) -> Iterator[NotebookNode]:
    """Convert cells and their outputs in place, numbering figures and tables."""

    def prose(text: str, counted: bool, caption: bool = False) -> str:
        text = markdown(text, link)
        if not (labels and counted):
            return text
        text = f"**{labels.next('fig')[0]}** {text}" if caption else text
        start = rf"(?m)^((?:> )*){re.escape(TABLE)}"
        return re.sub(start, lambda m: f"{m[1]}**{labels.next('table')[0]}**", text)

    for cell, solved in pieces(cells):
        tags = set(cell.metadata.pop("tags", []))
        if cell.cell_type == "markdown":
            cell.source = prose(cell.source, not solved)
        elif cell.cell_type == "code":
            cell.source, figure = code(cell.source, link), False
            if tags & {"hide-input", "remove-input", "remove-cell"}:
                cell.metadata["jupyter"] = {"source_hidden": True}
            if tags & {"remove-output", "remove-cell"}:
                cell.outputs = []
            for data in (output.get("data", {}) for output in cell.outputs):
                if text := data.get("text/markdown"):
                    data["text/markdown"] = prose(text, not solved, figure)
                if figure := FIGURE in data.get("text/html", ""):
                    data["text/html"] = still(data["text/html"])
        if cell.source:
            yield cell
