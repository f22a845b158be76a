"""Python code as text that ignores comments, docstrings and layout.

Every version of Python must give the same text, so `ast.dump` will not do: its
output changes as the language gains fields.
"""

import ast
import dis
import hashlib
import linecache
import marshal
import os
from collections.abc import Container, Iterator
from functools import cache
from types import CodeType
from typing import Any

_DOCUMENTED = ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef


def digest(text: str) -> str:
    """Eight hexadecimal digits."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def canonical(node: Any) -> str:
    """A syntax tree as text, without comments, docstrings, layout or empty fields."""
    if isinstance(node, list):
        return f"[{','.join(map(canonical, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = dict(ast.iter_fields(node))
    if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
        fields["body"] = node.body[1:]
    if isinstance(node, ast.JoinedStr):  # Python 3.12 adds empty pieces to f-strings
        fields["values"] = [v for v in node.values if getattr(v, "value", None) != ""]
    kept = [f"{k}={canonical(v)}" for k, v in fields.items() if v not in (None, [])]
    return f"{type(node).__name__}({','.join(sorted(kept))})"


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions and classes inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@cache
def names(code: CodeType, *operations: str) -> set[str]:
    """The names that `code` uses in bytecode operations such as LOAD_GLOBAL."""
    steps = (step for inner in nested(code) for step in dis.get_instructions(inner))
    return {step.argval for step in steps if step.opname in operations}


@cache
def definition(code: CodeType, path: str) -> str:
    """The text of a running function, from its file or its notebook cell."""
    linecache.checkcache(path)
    try:
        tree = ast.parse("".join(linecache.getlines(path)))
    except SyntaxError:
        tree = ast.parse("")
    # The file may have been edited since Python read it.
    if os.path.isfile(path) and code not in nested(compile(tree, path, "exec")):
        tree = ast.parse("")
    # Lambdas on one line differ in their bytecode only, so all of them count.
    nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", []), node][0].lineno
        == code.co_firstlineno
    ]
    # Without its source, a function counts by bytecode, for this Python only.
    return canonical(nodes) if nodes else str(marshal.dumps(code, 2))


def statements(source: str, wanted: Container[str], n_lines: int) -> str:
    """A hash of the outer statements in the first lines that set `wanted` names."""
    found: list[ast.AST] = []
    for statement in ast.parse(source).body:
        if statement.lineno > n_lines:
            break
        if isinstance(statement, ast.Import | ast.ImportFrom):
            found += [a for a in statement.names if (a.asname or a.name) in wanted]
        elif any(name in wanted for name in _set_by(statement)):
            found.append(statement)
    return digest(canonical(found))


def _set_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(getattr(node, "ctx", None), ast.Store):  # also x[0] and x.y
            yield from (n.id for n in ast.walk(node) if isinstance(n, ast.Name))
