import ast
import itertools
import json
import os
import runpy
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from lmvlib.study import fingerprints, syntax
from lmvlib.study.fingerprints import changes, fingerprint
from lmvlib.study.storage import ROOT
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


@pytest.fixture
def of(tmp_path):
    def of(text):
        path = tmp_path / f"chapter{next(_numbers)}.py"
        path.write_text(text)
        return fingerprint(runpy.run_path(path, run_name="__main__")["score"])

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


def test_only_the_modules_in_use_count(of):
    modules = " ".join(of(CHAPTER))
    assert "topic_step" in modules and "simd" in modules
    assert "themes" not in modules and "sift" not in modules
    inner = "def score():\n    from lmvlib import ThemeModel\n"
    assert "themes" in " ".join(of(inner))


def test_a_function_without_source_still_has_a_fingerprint():
    one, same, other = (eval(f"lambda: {n}") for n in (1, 1, 2))
    assert fingerprint(one) == fingerprint(same) != fingerprint(other)


def test_a_notebook_and_its_script_agree(of):
    report = "from lmvlib.study.fingerprints import *; print(fingerprint(score))"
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
    files = [syntax.__file__, *fingerprints.PACKAGE.rglob("*.py"), *chapters()]
    ours, theirs = (
        json.loads(subprocess.check_output([python, "-c", HASH_ALL, *files]))
        for python in (sys.executable, os.environ["OTHER_PYTHON"])
    )
    assert ours == theirs and len(set(ours)) > 50


RECORD = """
import sys
from lmvlib import GibbsLDA
from lmvlib.study import records

def score(data):
    return {"y": GibbsLDA().n_topics}

def attempt(label, action):
    try:
        print(label, action().y[0])
    except records.CannotRun as error:
        print(label, error)

attempt("run:", lambda: records.run("x", score, [{"data": "birds"}]))
attempt("load:", lambda: records.load("x"))
if sys.argv[1:]:
    open(sys.argv[1], "a").write("EDITED = True")
    attempt("after:", lambda: records.run("x", score, [{"data": "birds"}]))
"""


def test_an_edit_to_a_kernel_makes_its_records_stale(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "lmvlib", tmp_path / "lmvlib", ignore=unwanted)
    (tmp_path / "chapter.py").write_text(RECORD)
    (tmp_path / "data" / "birds").mkdir(parents=True)
    (tmp_path / "data" / "birds" / "a.png").touch()
    [kernel] = tmp_path.rglob("topic_step.py")
    source, name = kernel.read_text("utf-8"), kernel.relative_to(tmp_path).as_posix()

    def run(*arguments, mode="", data="none"):
        env = os.environ | {"LMV_RECORDS": mode, "LMV_DATA": data}
        command = [sys.executable, "chapter.py", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert "run: 40" in run(mode="missing", data="data")
    kernel.write_text(source + "\n# A comment.\n", "utf-8")
    first, after = run(kernel).split("after:")
    assert first.split() == ["run:", "40", "load:", "40"]
    assert name in after and "Restart the kernel" in after

    assert "+= 1" in source
    kernel.write_text(source.replace("+= 1", "+= 2"), "utf-8")
    ran, loaded = run().split("load:")
    assert f"`{name}` changed" in ran and f"`{name}` has changed" in loaded
