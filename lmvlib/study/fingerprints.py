"""An experiment's own code, as a hash of each part of it.

The parts are the function, the helpers and constants that it names, and theirs in
turn. A function counts by its syntax, and any other object by what pickle would store
of it. The library and installed packages count by name, unless they are patched.
What cannot be read gets a new hash each time, and so always counts as changed.
"""

import pickle
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numpy as np
from numba.core.dispatcher import Dispatcher

from lmvlib.datasets.location import data_home
from lmvlib.study import library, syntax

_INSTALLED = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
    str(library.PACKAGE),
    "built-in",
    "frozen",
)
_WRAPPERS: Any = Dispatcher, type(cache(len))  # what njit and cache make of a function
# These reach code by a name that is known only when they run.
_DYNAMIC = {"eval", "exec", "globals", "__import__", "import_module", "importlib"}
_SET_BY_PYTHON = {"__builtins__", "__cached__", "__dict__", "__doc__", "__file__"}
_SET_BY_PYTHON |= {"__firstlineno__", "__loader__", "__path__", "__slotnames__"}
_SET_BY_PYTHON |= {"__spec__", "__static_attributes__", "__weakref__", "_abc_impl"}


class Fingerprint:
    """The `parts` of `function`, as {name: hash}.

    It is `portable` if another process would run the same code. One that imports a
    reader's file may find another version of it, and none has this one's patches.
    With `closures=False`, enclosing functions' variables count only if they are code.
    """

    def __init__(self, function: Any, closures: bool = True) -> None:
        self.parts: dict[str, str] = {}
        self.portable, self._closures = True, closures
        self._named: set[tuple[str, int]] = set()
        self._open: list[int] = []
        self._add(getattr(function, "__name__", "function"), function)
        for name, value in list(library.members()):
            if _is_own(value) or value is not library.AS_IMPORTED.get(name, value):
                self._add_patch(name, value)

    def _add(self, name: str, value: Any) -> None:
        if (name, id(value)) in self._named:
            return
        self._named.add((name, id(value)))
        outer, self._open = self._open, []
        try:
            text = self._text(value)
            # Functions from two files may each have a helper of this name.
            if text != f"lmvlib.{name}":
                self.parts[name] = syntax.digest(self.parts.get(name, "") + text)
        except Exception:  # pickle raises errors of many kinds
            self.parts[f"{name} (unreadable)"] = uuid4().hex
            self.portable = False
        self._open = outer

    def _add_patch(self, name: str, value: Any) -> None:
        self.portable = False
        self._add(f"{name} (patched)", value)

    def _text(self, value: Any) -> str:
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        text = self._data(value) or self._code(value) or self._pickled(value)
        self._open.pop()
        return text

    def _data(self, value: Any) -> str | None:
        kind = type(value)  # not `isinstance`: a subclass may hold more
        if value is None or kind in (str, bytes, range, slice):
            return ascii(str(value)) + kind.__name__
        if kind in (bool, int, float):
            return str(value)
        if kind in (list, tuple):
            return f"{kind.__name__}({','.join(map(self._text, value))})"
        if kind in (set, frozenset):
            return f"set({','.join(sorted(map(self._text, value)))})"
        if kind is dict:
            return "dict" + self._text(list(value.items()))
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype != "O":
            return f"{value.dtype}{value.shape}{sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, Path):  # the book and the data lie elsewhere for everyone
            roots = data_home(), library.PACKAGE / "study", library.ROOT
            root = next(filter(value.is_relative_to, roots), value.anchor)
            content = sha256(value.read_bytes()).hexdigest() if value.is_file() else ""
            return ascii(value.relative_to(root).as_posix()) + content
        return None

    def _code(self, value: Any) -> str | None:
        if _is_own(value):
            self.portable &= getattr(value, "__module__", None) == "__main__"
            if isinstance(value, FunctionType):
                return self._function(value)
            members = {k: v for k, v in vars(value).items() if k not in _SET_BY_PYTHON}
            return self._text((getattr(value, "__bases__", None), members))
        if isinstance(value, _WRAPPERS) and _is_own(value.__wrapped__):
            return self._text(value.__wrapped__)
        if name := _installed_name(value):
            for owner in getattr(value, "__mro__", [value]):
                for key, member in list(getattr(owner, "__dict__", {}).items()):
                    if isinstance(member, FunctionType) and _is_own(member):
                        self._add_patch(f"{name}.{key}", member)
            return name
        if isinstance(value, FunctionType):  # a package made it, or it was replaced
            return value.__qualname__ + self._text(_held(value))
        return None

    def _pickled(self, value: Any) -> str:
        if isinstance(recipe := value.__reduce_ex__(4), str):
            return str(pickle.dumps(value, 4))  # a name, as of a ufunc; or an error
        # The fourth and fifth items are iterators over a container's contents.
        return self._text([*recipe[:3], *(list(r or ()) for r in recipe[3:5])])

    def _function(self, function: FunctionType) -> str:
        code = function.__code__
        used = syntax.names(code, "LOAD_GLOBAL", "LOAD_NAME")
        if used & _DYNAMIC or {"sys", "modules"} <= set(code.co_names):
            raise TypeError("it finds code while it runs")
        for name in sorted(used & function.__globals__.keys()):
            self._add(name, function.__globals__[name])
        for name in sorted(syntax.names(code, "IMPORT_NAME")):
            spec = find_spec(name.partition(".")[0])
            if spec and _is_own_file(spec.origin or "a folder with no __init__.py"):
                self._add(name, import_module(name))
        held = _held(function)
        if not self._closures:
            held[2:] = [value for value in held[2:] if callable(value)]
        attributes = self._text(vars(function)) if vars(function) else ""
        text = syntax.definition(code, code.co_filename)
        return text + self._text(held) + attributes


def _held(function: FunctionType) -> list[Any]:
    """A function's two kinds of defaults, then the variables that it closes over."""
    held: list[Any] = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            held.append(cell.cell_contents)
    return held


def _installed_name(value: Any) -> str | None:
    """The name of a module, or of what an installed package offers under a name."""
    if isinstance(value, ModuleType):
        return value.__name__
    with suppress(AttributeError, ImportError, ValueError):
        home = value.__module__
        if home != "__main__" and resolve_name(f"{home}:{value.__qualname__}") is value:
            return f"{home.partition('.')[0]}.{value.__name__}"
    return None


def _is_own(value: Any) -> bool:
    """Whether a function, class or module is the chapter's or the reader's."""
    if isinstance(value, FunctionType) and value.__code__.co_filename[0] != "<":
        return _is_own_file(value.__code__.co_filename)
    if isinstance(value, type | FunctionType):  # also one from "<string>", with no file
        return _is_own(sys.modules.get(value.__module__))
    if isinstance(value, ModuleType):
        places = [vars(value).get("__file__"), *vars(value).get("__path__", [])]
        return value.__name__ == "__main__" or any(map(_is_own_file, places))
    return False


def _is_own_file(path: str | None) -> bool:
    return path is not None and not path.startswith(_INSTALLED)
