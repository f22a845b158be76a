"""Put the library's source in the book: excerpts, links, and a page for each module.

`sphinx.ext.viewcode` gives no link to an inherited method or to a constant, so the
API's links are made here too.
"""

import pkgutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.parsers.rst.directives import unchanged_required
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.osutil import relative_uri

from tools.excerpts import PACKAGE, Definition, Stale, definitions, excerpt, lookup


class ExcerptDirective(SphinxDirective):
    """Prose, and beside it the lines that `tools.excerpts.excerpt` selects."""

    required_arguments = 1
    has_content = True
    option_spec = dict.fromkeys(["from", "until", "mark"], unchanged_required)

    def run(self) -> list[nodes.Node]:
        try:
            found = excerpt(self.arguments[0], self.options)
        except Stale as error:
            raise self.error(str(error)) from error
        one = found.definition
        name = link(self.env, one, nodes.literal(text=one.name))
        caption = nodes.paragraph("", "", name, nodes.Text(f" in {file_name(one)}"))
        marked = [row - found.rows.start + 1 for row in found.marked]
        code = nodes.literal_block(found.code, found.code, language="python")
        code["highlight_args"] = {"hl_lines": marked}
        prose = nodes.container("", *self.parse_content_to_nodes(), classes=["prose"])
        source = nodes.container("", caption, code, classes=["code"])
        both = nodes.container("", prose, source, classes=["excerpt"])
        for part in prose, source, both:
            part["is_div"] = True  # or the theme lays it out as Bootstrap's container
        return [both]


class SourceRole(SphinxRole):
    """A name, linked to its definition."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        try:
            one = lookup(self.text)
        except Stale as error:
            return [], [self.inliner.reporter.error(str(error), line=self.lineno)]
        return [link(self.env, one, nodes.literal(text=one.name))], []


def file_name(one: Definition) -> str:
    return one.path.relative_to(PACKAGE).as_posix()


def page_name(one: Definition) -> str:
    return "_modules/" + one.module.replace(".", "/")


def link(env: Any, one: Definition, label: nodes.Node) -> nodes.reference:
    """A link from the page being read, which is read again when the file changes."""
    env.note_dependency(str(one.path))
    page = relative_uri(f"{env.docname}.html", f"{page_name(one)}.html")
    address, title = f"{page}#{one.name}", file_name(one)
    return nodes.reference("", "", label, refuri=address, reftitle=title, internal=True)


def home(module: str, name: str) -> Definition:
    """Where an entry of the API is defined. A field leads to its class."""
    thing = pkgutil.resolve_name(f"{module}:{name.partition('.')[0]}")
    member = getattr(thing, name.partition(".")[2], None)
    for part in getattr(member, "fget", member), thing:
        full = f"{getattr(part, '__module__', '')}.{getattr(part, '__qualname__', '')}"
        if full in definitions():
            return definitions()[full]
    return lookup(name)  # a constant does not know its module


def link_the_api(app: Any, tree: nodes.document) -> None:
    """Add a link to the source after each signature."""
    for entry in tree.findall(addnodes.desc_signature):
        if entry.get("module"):
            label = nodes.inline(text="[source]", classes=["viewcode-link"])
            entry += link(app.env, home(entry["module"], entry["fullname"]), label)


def _is_current(app: Any, page: str, source: Path) -> bool:
    """Whether a module's page is newer than its source, and has today's menu."""
    html = Path(app.outdir, f"{page}.html")
    if app.env.everything_moved or not html.exists():
        return False
    return html.stat().st_mtime > source.stat().st_mtime


def module_pages(app: Any) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each module in full, with an anchor around each of its definitions."""
    lexer, formatter = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)
    for page, group in groupby(definitions().values(), page_name):
        members = list(group)
        if _is_current(app, page, members[0].path):
            continue
        text, title = "\n".join(members[0].lines), f"lmvlib/{file_name(members[0])}"
        lines = highlight(text, lexer, formatter).splitlines(keepends=True)
        for one in reversed(members):  # a method before its class, so that they nest
            first, last = one.rows[0], one.rows[-1]
            lines[first] = f'<span class="definition" id="{one.name}">{lines[first]}'
            lines[last] += "</span>"
        code = f'<div class="highlight"><pre>{"".join(lines)}</pre></div>'
        body = f'<section class="module"><h1>{title}</h1>{code}</section>'
        yield page, {"title": title, "body": body}, "page.html"


def setup(app: Any) -> None:
    app.setup_extension("tools.incremental")
    app.add_directive("excerpt", ExcerptDirective)
    app.add_role("source", SourceRole())
    app.connect("doctree-read", link_the_api)
    app.connect("html-collect-pages", module_pages)
