import ast
import importlib
import itertools
import json
import os
import subprocess
import sys
from types import ModuleType

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from sklearn.svm import SVC

import lmvlib
from lmvlib.study import library, syntax
from lmvlib.study.fingerprints import Fingerprint
from lmvlib.study.record_files import changed_parts
from tools.chapters import chapters

CHAPTER = '''
from functools import partial

import numpy as np
import pandas as pd
from numba import njit
from numpy import sqrt as squash
from sklearn.svm import SVC

from lmvlib import GibbsLDA

SIZES = {"small": [1, 2], "names": {"a", "b", "c"}}
WEIGHTS = np.arange(2000.0)
MODEL = SVC(C=10)
TABLE = pd.DataFrame({"x": [11, 12]}, index=["same", "same"])
UNUSED = 1
target = "named like an attribute"


class Scale:
    factor = 2

    def apply(self, x):
        return self.factor * x


@njit
def kernel(x):
    return x - 1


def deep(x, by=3):
    return deep(x - 1) if x else by


def helper(x):
    """Help."""
    return [squash(deep(v)) for v in SIZES["small"]]  # a comment


def bystander():
    return 5


shift = partial(lambda a, b: a + b, 7)


def score(data, seed):
    found = GibbsLDA(4), MODEL, TABLE, WEIGHTS, Scale(), kernel(seed), data.target
    return {"y": helper(shift(seed)), "text": f"{found!r:>{seed}} and {seed:.1f}"}
'''
_numbers = itertools.count()


def fingerprint(function):
    return Fingerprint(function).parts


def changes(old, new):
    return changed_parts({"format": 3, "code": old}, new)


@pytest.fixture
def of(tmp_path, monkeypatch):
    def of(text):
        path = tmp_path / f"chapter{next(_numbers)}.py"
        path.write_text(text)
        script = ModuleType("__main__")
        monkeypatch.setitem(sys.modules, "__main__", script)
        exec(compile(text, path, "exec"), vars(script))
        return fingerprint(script.score)

    return of


@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("GibbsLDA(4)", "GibbsLDA(5)", "score"),
        ("for v in", "for v in 2 *", "helper"),
        ("deep(x - 1)", "deep(x - 2)", "deep"),
        ("by=3", "by=4", "deep"),
        ("[1, 2]", "[1, 2.0]", "SIZES"),
        ('"b", "c"', '"b", "d"', "SIZES"),
        ("UNUSED = 1", "WEIGHTS[1000] = 0", "WEIGHTS"),
        ("[11, 12]", "[10, 12]", "TABLE"),
        ("C=10", "C=1", "MODEL"),
        ("import sqrt", "import log1p", "squash"),
        ("factor = 2", "factor = 3", "Scale"),
        ("factor * x", "factor + x", "Scale"),
        ("return x - 1", "return x", "kernel"),
        ("a + b", "a - b", "shift"),
        ("b, 7", "b, 8", "shift"),
    ],
)
def test_an_edit_is_found_and_named(of, old, new, part):
    assert changes(of(CHAPTER), of(CHAPTER.replace(old, new))) == [part]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# a comment", "# another"),
        ('"""Help."""', '"""More help."""'),
        ('    """Help."""\n', ""),
        ("GibbsLDA(4)", "GibbsLDA(\n\n  (4),  # topics\n)"),
        ('"y"', "'y'"),
        ("UNUSED = 1", "UNUSED = 2"),
        ("return 5", "return 6"),
        ("named like", "not"),
        ('{"a", "b", "c"}', '{"c", "a", "b"}'),
    ],
)
def test_what_cannot_change_a_result_changes_nothing(of, old, new):
    assert old in CHAPTER
    assert of(CHAPTER) == of(CHAPTER.replace(old, new))


# Each sets `thing`, whose behaviour depends on the 101.
THINGS = {
    "scorer": "from sklearn.metrics import make_scorer as m\n"
    "thing = m(lambda a, b: 101)",
    "cached_property": "from functools import cached_property\nclass thing:\n"
    "    @cached_property\n    def a(self): return 101",
    "setter": "class thing:\n    a = property(None, lambda self, v: 101)",
    "slots": "class A:\n    __slots__ = ['a']\nthing = A(); thing.a = 101",
    "static": "class thing:\n    @staticmethod\n    def a(): return 101",
    "dataclass": "from dataclasses import dataclass\n@dataclass\n"
    "class thing:\n    a: int = 101",
    "enum": "import enum\nclass A(enum.IntEnum):\n    a = 101\nthing = A.a",
    "attribute": "def thing(): return thing.a\nthing.a = 101",
    "factory": "from collections import defaultdict as d\nthing = d(lambda: 101)",
    "namespace": "from types import SimpleNamespace as S\nthing = S(f=lambda: 101)",
    "vectorize": "import numpy as np\nthing = np.vectorize(lambda x: 101)",
    "ufunc": "import numpy as np\nthing = np.frompyfunc(lambda x: 101, 1, 1)",
    "masked": "import numpy as np\nthing = np.ma.masked_equal([101, 0], 0)",
    "objects": "import numpy as np\nthing = np.array([lambda: 101])",
    "column": "import pandas as pd\nthing = pd.Series([lambda: 101])",
    "rng": "import numpy as np\nthing = np.random.default_rng(101)",
    "generator": "thing = (101 for _ in range(3))",
    "delayed": "from joblib import delayed\nthing = delayed(lambda: 101)",
    "dispatch": "from functools import singledispatch as s\nthing = s(lambda x: 0)\n"
    "thing.register(int, lambda x: 101)",
    "method": "thing = {'a': 101}.get",
    "wrapped": "from functools import partial\nfrom numba import njit\n"
    "thing = partial(njit(lambda a: a), 101)",
    "globals": "a = 101\ndef thing(): return globals()['a']",
    "eval": "a = 101\ndef thing(): return eval('a')",
}


@pytest.mark.parametrize("kind", THINGS)
def test_no_edit_goes_unseen(of, kind):
    text = f"{THINGS[kind]}\ndef score():\n    return thing\n"
    assert changes(of(text), of(text.replace("101", "102")))


def test_what_cannot_be_read_differs_even_from_itself(of):
    text = "import threading\nlock = threading.Lock()\ndef score(): return lock"
    assert changes(of(text), of(text)) == ["lock (unreadable)"]


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("lmvlib.GibbsLDA.fit", lambda self: self),
        ("lmvlib._support.checks.make_rng", abs),
        ("lmvlib.models.labels.UNLABELLED", -2),
        ("sklearn.svm.SVC.fit", lambda self: self),
        ("numpy.arange", lambda n: n),
    ],
)
def test_a_patched_package_is_an_edit_that_no_worker_has(monkeypatch, target, value):
    def score():
        return lmvlib.GibbsLDA, SVC, np

    before = Fingerprint(score).parts
    with monkeypatch.context() as patch:
        patch.setattr(target, value)
        patched = Fingerprint(score)
    [part] = changes(before, patched.parts)
    assert part.endswith(f"{target.split('.')[-1]} (patched)") and not patched.portable
    assert Fingerprint(score).parts == before


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """Writes the module `mine.sub`, as a reader's editor would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").touch()
    yield lambda n: (tmp_path / "mine" / "sub.py").write_text(f"def f(): return {n}")
    del sys.modules["mine"], sys.modules["mine.sub"]


@pytest.mark.parametrize(
    "text",
    [
        "import mine.sub\ndef score(): return mine.sub.f()",
        "from mine.sub import f\ndef score(): return f()",
        "def score():\n    from mine.sub import f\n    return f()",
        "def score():\n    from mine import sub\n    return sub.f()",
    ],
)
def test_a_helper_counts_as_it_runs_and_not_as_its_file_stands(of, helper, text):
    helper(1)
    importlib.import_module("mine.sub")
    helper(22)
    still_old = of(text)
    importlib.reload(sys.modules["mine.sub"])
    new = of(text)
    assert changes(still_old, new) and of(text) == new


def test_a_function_without_source_still_has_a_fingerprint():
    one, same, other = (eval(f"lambda: {n}") for n in (1, 1, 2))
    assert fingerprint(one) == fingerprint(same) != fingerprint(other)


def test_a_notebook_and_its_script_agree(of):
    report = "from lmvlib.study.fingerprints import *; print(Fingerprint(score).parts)"
    cells = ["%xmode plain", *CHAPTER.split("\n\n\n"), report]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(notebook, kernel_name="python3").execute()
    assert ast.literal_eval(notebook.cells[-1].outputs[0].text) == of(CHAPTER)


HASH_ALL = """
import ast, json, runpy, sys
syntax = runpy.run_path(sys.argv[1])
trees = [ast.parse(open(path, "rb").read()) for path in sys.argv[2:]]
print(json.dumps([syntax["digest"](syntax["canonical"](tree)) for tree in trees]))
"""


@pytest.mark.skipif(not os.environ.get("OTHER_PYTHON"), reason="set OTHER_PYTHON")
def test_another_python_hashes_the_library_and_the_book_alike():
    files = [syntax.__file__, *library.PACKAGE.rglob("*.py"), *chapters()]
    ours, theirs = (
        json.loads(subprocess.check_output([python, "-c", HASH_ALL, *files]))
        for python in (sys.executable, os.environ["OTHER_PYTHON"])
    )
    assert ours == theirs and len(set(ours)) > 50
