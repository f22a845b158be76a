"""Hash Python source by its syntax, in a way that every version of Python repeats.

`ast.dump` will not do: its output changes as the language gains fields. This
module needs only the standard library.
"""

import ast
import hashlib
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
