"""What code a function reaches, and a hash of each part of it.

The parts are the function itself, the helpers and constants that it names, theirs
in turn, and the modules of this library that any of them uses. A function counts by
its syntax, a constant by its value, and another package's object by its name.
"""

import ast
import dis
import inspect
import linecache
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from lmvlib.datasets.location import data_home
from lmvlib.study.syntax import canonical, digest

PACKAGE = Path(__file__).resolve().parents[1]
# These keep and show results, and cannot change one.
_BOOKKEEPING = {
    f"lmvlib/study/{name}.py"
    for name in (
        "records",
        "record_files",
        "workers",
        "storage",
        "page",
        "versions",
        "claims",
    )
}
_INSTALLED = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
)


def _file_name(path: str | Path) -> str:
    return Path(path).resolve().relative_to(PACKAGE.parent).as_posix()


# Read once: a running Python goes on using the code that it imported.
_SOURCES = {_file_name(path): path.read_bytes() for path in PACKAGE.rglob("*.py")}


def fingerprint(function: Any, closures: bool = True) -> dict[str, str]:
    """The hash of each part that `function` reaches, by the part's name.

    With `closures=False`, the variables of enclosing functions count only for the
    code that they lead to, and not for the data that they hold.
    """
    walk = _Walk(closures)
    walk.name(getattr(function, "__name__", "function"), function)
    modules = {name: module_hash(name) or "" for name in _with_imports(walk.modules)}
    return dict(sorted(walk.parts.items())) | dict(sorted(modules.items()))


def changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The parts that were edited; failing that, those that came or went."""
    edited = [name for name in new if old.get(name, new[name]) != new[name]]
    return edited or sorted(old.keys() ^ new.keys())


def library_changes(code: Mapping[str, str]) -> list[str]:
    """The modules in a fingerprint that are no longer what they were."""
    return [name for name in code if "/" in name and module_hash(name) != code[name]]


def edited_since_import(code: Mapping[str, str]) -> list[str]:
    """The modules in a fingerprint whose files now differ from the running code."""
    now = {n: (PACKAGE.parent / n).read_bytes() for n in code if n in _SOURCES}
    return [
        name
        for name, source in now.items()
        if source != _SOURCES[name] and _hash(source) != module_hash(name)
    ]


@cache
def module_hash(name: str) -> str | None:
    """The hash of a file such as "lmvlib/segmenter.py", if there is one."""
    return _hash(_SOURCES[name]) if name in _SOURCES else None


def _hash(source: bytes) -> str:
    return digest(canonical(ast.parse(source)))


class _Walk:
    """Gather the named `parts` and the library's `modules` that a value reaches."""

    def __init__(self, closures: bool) -> None:
        self.closures = closures
        self.parts: dict[str, str] = {}
        self.modules: set[str] = set()
        self._named: set[tuple[str, int]] = set()
        self._open: list[int] = []

    def name(self, name: str, value: Any) -> None:
        if (name, id(value)) in self._named:
            return
        self._named.add((name, id(value)))
        outer, self._open = self._open, []
        text, self._open = self.text(value), outer
        if text != f"lmvlib.{name}":  # that one is told by its module
            # Functions from two files may each have a helper of this name.
            self.parts[name] = digest(self.parts.get(name, "") + text)

    def text(self, value: Any) -> str:
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        text = self._text(value)
        self._open.pop()
        return text

    def _text(self, value: Any) -> str:
        match value:
            case None | str() | bytes() | range() | slice():
                return ascii(str(value)) + type(value).__name__
            case Path():  # the book and the data lie elsewhere on each machine
                roots = data_home(), PACKAGE / "study", PACKAGE.parent
                root = next(filter(value.is_relative_to, roots), value.anchor)
                return ascii(value.relative_to(root).as_posix())
            case np.ndarray() | np.generic() if value.dtype != object:
                return (
                    f"{value.dtype}{value.shape}{sha256(value.tobytes()).hexdigest()}"
                )
            case bool() | int() | float():
                return str(value)
            case list() | tuple():
                return f"{type(value).__name__}({','.join(map(self.text, value))})"
            case set() | frozenset():
                return f"set({','.join(sorted(map(self.text, value)))})"
            case dict():
                return "dict" + self.text(list(value.items()))
            case partial():
                return self.text((value.func, value.args, value.keywords))
            case MethodType():
                return self.text((value.__func__, value.__self__))
            case ModuleType():
                self.modules |= _library_file(value)
                own = _is_own(getattr(value, "__file__", None))
                return (
                    _hash(inspect.getsource(value).encode()) if own else value.__name__
                )
            case FunctionType() if _is_own(value.__code__.co_filename):
                return self._function(value)
            case _ if hasattr(value, "__wrapped__"):  # as of njit and cache
                return self.text(value.__wrapped__)
            case type() if _is_own_class(value):
                members = {k: v for k, v in vars(value).items() if _is_member(k, v)}
                return self.text((value.__bases__, members))
            case property():
                return self.text(value.fget)
            case _ if callable(value) and hasattr(value, "__name__"):
                home = getattr(value, "__module__", None) or ""
                self.modules |= _library_file(sys.modules.get(home))
                return f"{home.partition('.')[0]}.{value.__name__}"
            case _ if hasattr(value, "to_csv"):  # pandas
                return value.to_csv(lineterminator="\n")
            case _ if hasattr(value, "__dict__") and _shows_its_state(value):
                return self.text((type(value), vars(value)))
        return self.text(type(value)) + _contents(value)

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        text, imports = _definition(code, code.co_filename)
        self.modules |= imports
        for name in sorted(_global_names(code) & function.__globals__.keys()):
            self.name(name, function.__globals__[name])
        held: list[Any] = [function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                held.append(cell.cell_contents)
        if self.closures:
            return text + self.text(held)
        text += self.text(held[:2])
        for value in held[2:]:
            if callable(value):
                text += self.text(value)
            else:
                self.text(type(value))
        return text


def _contents(value: Any) -> str:
    """A hash of any other object's data."""
    try:
        return joblib.hash(value)
    except Exception:  # a lock or an open file holds nothing that decides a result
        return ""


def _shows_its_state(value: Any) -> bool:
    """Whether an object's attributes are all that there is to it."""
    kind = type(value)
    ours = _is_own_class(kind) or kind.__module__.startswith("lmvlib.")
    return ours or isinstance(value, BaseEstimator)


def _is_member(name: str, value: Any) -> bool:
    """Whether a class's author wrote this attribute, and not Python."""
    return not name.startswith(("__", "_abc_")) or isinstance(value, FunctionType)


@cache
def _is_own(path: str | None) -> bool:
    """Whether code belongs to the chapter or the reader, and not to a package."""
    return bool(path) and not str(path).startswith((*_INSTALLED, f"{PACKAGE}", "<froz"))


def _is_own_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return kind.__module__ == "__main__" or _is_own(getattr(module, "__file__", None))


@cache
def _definition(code: CodeType, path: str) -> tuple[str, frozenset[str]]:
    """A function's canonical text, and the library's modules that it imports.

    A notebook's cells have no file, but IPython gives their text to `linecache`.
    """
    linecache.checkcache(path)
    tree = ast.parse("".join(linecache.getlines(path)))
    nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", []), node][0].lineno
        == code.co_firstlineno
    ]
    if not nodes:  # as under `python -c`: bytecode holds for this Python only
        steps = [(i.opname, i.argval) for i in _instructions(code)]
        return ascii([s for s in steps if not isinstance(s[1], CodeType)]), frozenset()
    # Lambdas on one line differ in their bytecode only, so all of them count.
    return canonical(nodes), frozenset().union(*map(_imported, nodes))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        yield instruction
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)


@cache
def _global_names(code: CodeType) -> set[str]:
    loads = "LOAD_GLOBAL", "LOAD_NAME"
    return {i.argval for i in _instructions(code) if i.opname in loads}


def _library_file(module: ModuleType | None) -> set[str]:
    path = getattr(module, "__file__", None)
    inside = path and module and module.__name__.partition(".")[0] == "lmvlib"
    return {_file_name(str(path))} - _BOOKKEEPING if inside else set()


def _imported(tree: ast.AST) -> set[str]:
    """The library's files that define what the import statements in `tree` name."""
    found: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name.partition(".")[0] == "lmvlib":
                    found |= _library_file(import_module(alias.name))
        elif isinstance(node, ast.ImportFrom) and f"{node.module}.".startswith(
            "lmvlib."
        ):
            names = [alias.name for alias in node.names]
            module = __import__(str(node.module), fromlist=names)
            for value in (getattr(module, name, None) for name in names):
                home = sys.modules.get(getattr(value, "__module__", ""))
                home = value if isinstance(value, ModuleType) else home
                found |= _library_file(home) or _library_file(module)
    return found


@cache
def _imports_of(name: str) -> set[str]:
    return _imported(ast.parse(_SOURCES[name]))


def _with_imports(names: set[str]) -> set[str]:
    found: set[str] = set()
    while new := names - found:
        found |= new
        names = set().union(*map(_imports_of, new))
    return found
