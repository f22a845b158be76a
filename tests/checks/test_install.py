"""Install into clean environments outside the checkout, and use them as a reader.

The downloads come from the built book. LMV_ALL=1 runs every one of them.
"""

import csv
import os
import re
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import make_tiles
from lmvlib.study import records
from lmvlib.study.storage import ROOT
from tools.chapters import WHEEL, chapters
from tools.solutions import is_lab

DOWNLOADS = ROOT / "_build" / "html" / "notebooks"
# Between them they read records, published values and boxes, assemble links, and fit
# and draw the models.
FEW = ["index", "scorecard", "supervision", "own_images"]
SOME = None if os.environ.get("LMV_ALL") else FEW
RUN = """
import sys, nbclient, nbformat
nbformat.write(nbclient.execute(nbformat.read(sys.argv[1], 4)), sys.argv[1])
"""


class Reader:
    def __init__(self, folder, python):
        self.folder = folder
        subprocess.run([python, "-m", "venv", folder / "env"], check=True)

    def python(self, *arguments):
        python = self.folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        env = {k: v for k, v in os.environ.items() if not re.match("PYTHON|LMV_", k)}
        env |= {"LMV_DATA": str(self.folder / "no data"), "MPLBACKEND": "agg"}
        for name in "JUPYTER_DATA_DIR", "IPYTHONDIR":
            env[name] = str(self.folder / name)
        env["PIP_CONSTRAINT"] = (ROOT / "constraints.txt").as_uri()
        command = [python / "python", "-Xutf8", *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=env).decode()

    def install(self, *what):
        self.python("-m", "pip", "install", "-q", "--no-compile", *what)

    def download(self, name):
        notebook = nbformat.read(DOWNLOADS / f"{name}.ipynb", 4)
        # A configured site has yet to publish this wheel.
        first = notebook.cells[0]
        first.source = re.sub(r"@ \S+/", f"@ {DOWNLOADS.as_uri()}/", first.source)
        return notebook

    def run(self, notebook):
        """The text that each cell shows, when a kernel runs them from the first."""
        nbformat.write(notebook, path := self.folder / "chapter.ipynb")
        self.python("-c", RUN, path)
        return [
            "".join(
                o.get("text") or o.get("data", {}).get("text/markdown", "")
                for o in cell.get("outputs", [])
            )
            for cell in nbformat.read(path, 4).cells
        ]

    def try_the_readme(self):
        for m, (tile, c) in enumerate(zip(*make_tiles(["brick", "gravel"], 6))):
            (folder := self.folder / "photos" / str(c)).mkdir(
                parents=True, exist_ok=True
            )
            Image.fromarray(np.uint8(255 * tile)).save(folder / f"{m}.png")
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
        assert float(self.python("-c", example)) > 0.8
        assert "birds" in self.python("-m", "data_scripts", "--help")


def test_the_last_commit_installs_without_the_books_tools(tmp_path):
    reader = Reader(tmp_path, sys.executable)
    reader.install(f"git+{ROOT.as_uri()}")
    installed = reader.python("-m", "pip", "freeze").lower()
    assert "numba" in installed and not re.search("sphinx|matplotlib|pandas", installed)
    reader.try_the_readme()


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """Has a kernel, and whatever the first cell of a download installs."""
    assert DOWNLOADS.is_dir(), "build the book first: make book"
    # Under another Python, the records open only if its fingerprints are the same.
    python = os.environ.get("OTHER_PYTHON") or sys.executable
    reader = Reader(tmp_path_factory.mktemp("reader"), python)
    reader.install("ipykernel", "nbclient")
    shutil.copy(DOWNLOADS / WHEEL, reader.folder)
    notebook = reader.download("index")
    notebook.cells[1:] = [nbformat.v4.new_code_cell("import lmvlib.study.page")]
    reader.run(notebook)
    return reader


@pytest.mark.parametrize("name", [p.stem for p in chapters(SOME) if not is_lab(p)])
def test_a_download_runs_from_its_first_cell(reader, name):
    first, *rest = reader.run(reader.download(name))
    assert first == ""  # the library is there, so pip was not called
    assert any(rest)
    assert not re.findall(r"(?<!`)\{[\w:]+\}`.*|Your run differs.*", "\n".join(rest))


def test_the_wheel_marks_a_solved_lab_and_its_download(reader):
    (handed_in := reader.folder / "handed_in").mkdir()
    shutil.copy(ROOT / "book/labs/lab_e_step.ipynb", handed_in / "solved.ipynb")
    nbformat.write(reader.download("lab_e_step"), handed_in / "untouched.ipynb")
    reader.python("-m", "lmvlib.study.labs.marking", "e_step", handed_in, "marks.csv")
    rows = csv.DictReader((reader.folder / "marks.csv").read_text("utf-8").splitlines())
    assert [row["result"] for row in rows] == ["passed"] * 2 + ["not written"] * 2


def test_a_reader_edits_a_download(reader):
    notebook = reader.download("scenes")
    for cell in notebook.cells:
        cell.source = cell.source.replace("N_THEMES = 40", "N_THEMES = 10")
    notebook.cells.append(nbformat.v4.new_code_cell("print(my_accuracy)"))
    accuracy = float(reader.run(notebook)[-1])
    fits = records.load("scenes_inside")  # the same fit, with 40 themes
    assert 30 < accuracy < 70 and not np.isclose(accuracy, fits.accuracy).any()


def test_the_wheel_runs_the_readme_and_its_extra_brings_jupyter(reader):
    reader.try_the_readme()
    reader.install(f"{WHEEL}[notebook]")
    assert re.match(r"\d+\.", reader.python("-m", "jupyterlab", "--version"))
