"""A build from kept outputs equals one from nothing, in a book of two chapters."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lmvlib.study.storage import ROOT

KERNEL = "import numba\n\n@numba.njit(cache=True)\ndef scale(x):\n    return 2 * x\n"
CHAPTERS = {
    "index": ("# One\n```{toctree}\nother\n```", "print('VALUE', 1)"),
    "other": (
        "# Two",
        "import json; from kernel import scale\n"
        "print('VALUE', scale(json.load(open('results/a/record.json'))))",
    ),
}


def test_every_edit_shows_and_only_what_it_may_touch_is_executed(tmp_path):
    for name in "lmvlib", "tools":
        skip = shutil.ignore_patterns("*.nb?")
        shutil.copytree(ROOT / name, tmp_path / name, ignore=skip)
    book, kernel = tmp_path / "book", tmp_path / "lmvlib" / "extra" / "kernel.py"
    record = book / "results" / "a" / "record.json"
    settings = (
        "extensions = ['myst_nb', 'tools.execution']\nnb_execution_mode = 'cache'"
    )
    for path, text in (kernel, KERNEL), (record, "10"), (book / "conf.py", settings):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for name, (prose, code) in CHAPTERS.items():
        cells = [new_markdown_cell(prose), new_code_cell(code)]
        nbformat.write(new_notebook(cells=cells), book / f"{name}.ipynb")

    def build(edited=record, old="", new=""):
        """The chapters that were executed, the values on the pages, and the pages."""
        edited.write_text(edited.read_text().replace(old, new))
        paths = os.pathsep.join(map(str, [tmp_path, kernel.parent]))
        env = os.environ | {"PYTHONPATH": paths, "LMV_DATA": str(tmp_path / "none")}
        command = [sys.executable, "-m", "sphinx", "-E", "-b", "text", book, "out"]
        log = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
        pages = "".join((tmp_path / f"out/{n}.txt").read_text() for n in CHAPTERS)
        ran = set(re.findall(r"Executed (\w+) in", log))
        return ran, re.findall(r"VALUE (\d+)", pages), pages

    both = set(CHAPTERS)
    assert build()[:2] == (both, ["1", "20"])
    assert build(kernel, "2 *", "3 *")[:2] == (both, ["1", "30"])
    assert build(record, "10", "11")[:2] == (both, ["1", "33"])
    ran, values, pages = build(book / "index.ipynb", ", 1)", ", 2)")
    assert (ran, values) == ({"index"}, ["2", "33"])
    shutil.rmtree(tmp_path / ".cache")
    assert build() == (both, values, pages)
