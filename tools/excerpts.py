"""Find the library's definitions by name, and lines within them by their text."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "lmvlib"


class Stale(LookupError):
    """A page asks for code that the library does not have, or has more than once."""


@dataclass(frozen=True)
class Definition:
    """A function, class, method or constant, and the `rows` of its file, from 0."""

    path: Path
    module: str
    name: str
    rows: range
    node: ast.stmt
    lines: list[str]  # of the whole file

    def find(self, text: str, rows: range, first: bool = False) -> range:
        """The whole statements that hold `text` within `rows`, whatever the spacing.

        The text must occur once, unless the `first` occurrence will do.
        """
        squeezed = [re.sub(r"\s|\\$", "", self.lines[row]) for row in rows]
        row_of = [row for row, line in zip(rows, squeezed) for _ in line]
        wanted = re.escape("".join(text.split()))
        found = list(re.finditer(wanted, "".join(squeezed))) if wanted else []
        if not found or (len(found) > 1 and not first):
            raise Stale(f"{text!r} occurs {len(found)} times in {self.name}, not once")
        start, stop = row_of[found[0].start()], row_of[found[0].end() - 1] + 1
        for node in ast.walk(self.node):
            if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                own = _rows(node)
                start = own.start if start in own else start
                stop = own.stop if stop - 1 in own else stop
        return range(start, stop)


@dataclass(frozen=True)
class Excerpt:
    """Some `rows` of a definition, of which those in `marked` are highlighted."""

    definition: Definition
    rows: range
    marked: list[int]

    @property
    def code(self) -> str:
        """The lines, indented as if the definition began at the margin."""
        lines, margin = self.definition.lines, self.definition.node.col_offset
        return "\n".join(lines[row][margin:] for row in self.rows).rstrip()


@cache
def definitions(package: Path = PACKAGE) -> dict[str, Definition]:
    """Everything that the package defines, by its full dotted name."""
    found = {}
    for path in sorted(package.rglob("*.py")):
        text = path.read_text(encoding="utf-8")
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        lines = text.split("\n")
        for name, node in _named(ast.parse(text).body):
            one = Definition(path, module, name, _rows(node), node, lines)
            found[f"{module}.{name}"] = one
    return found


def lookup(name: str, package: Path = PACKAGE) -> Definition:
    """`fold_in` or `GibbsLDA.fit`; if two modules have the name, `sift._normalise`."""
    found = {
        full: one
        for full, one in definitions(package).items()
        if f".{full}".endswith(f".{name}") and len(name) >= len(one.name)
    }
    if not found:
        raise Stale(f"{package.name} does not define {name}")
    if len(found) > 1:
        raise Stale(f"{name} could be {' or '.join(found)}: add its module")
    return found.popitem()[1]


def excerpt(name: str, options: dict[str, str], package: Path = PACKAGE) -> Excerpt:
    """Cut a definition `from` one text `until` just before another, and `mark` lines.

    Semicolons separate the marks. Each is a text, or a run: `first ... last`.
    """
    definition = lookup(name, package)
    rows, find = definition.rows, definition.find
    if "from" in options:
        rows = range(find(options["from"], rows).start, rows.stop)
    if "until" in options:
        rows = range(rows.start, find(options["until"], rows[1:], first=True).start)
    marked: set[int] = set()
    for mark in options["mark"].split(";") if "mark" in options else []:
        first, _, last = mark.partition(" ... ")
        run = find(first, rows)
        end = find(last, range(run.start, rows.stop), first=True) if last else run
        marked.update(range(run.start, end.stop))
    return Excerpt(definition, rows, sorted(marked))


def _named(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield owner + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _named(node.body, f"{owner}{node.name}.")
        if isinstance(node, ast.Assign | ast.AnnAssign) and not owner:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield target.id, node


def _rows(node: ast.stmt) -> range:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return range(first - 1, node.end_lineno or first)
