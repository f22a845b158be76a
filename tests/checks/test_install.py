"""Install into a clean environment outside the checkout, and use it as a reader."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import make_tiles
from lmvlib.study import records
from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import WHEEL

# Runs a notebook's cells in IPython, which is all that the extra installs, with
# one edit of a reader's.
RUN = """
import json, sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        source = "".join(cell["source"]).replace("N_THEMES = 40", "N_THEMES = 10")
        shell.run_cell(source).raise_error()
print("RESULT", shell.user_ns.get("my_accuracy"))
"""


class Reader:
    def __init__(self, folder, python):
        self.folder = folder
        subprocess.run([python, "-m", "venv", folder / "env"], check=True)

    def python(self, *arguments):
        python = self.folder / "env" / ("Scripts" if os.name == "nt" else "bin")
        env = {k: v for k, v in os.environ.items() if not re.match("PYTHON|LMV_", k)}
        env |= {"LMV_DATA": str(self.folder / "no data"), "MPLBACKEND": "agg"}
        command = [python / "python", "-Xutf8", *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=env).decode()

    def install(self, what):
        pins = ROOT / "constraints.txt"
        self.python("-m", "pip", "install", "-q", "--no-compile", "-c", pins, what)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_installation(source, tmp_path):
    # Under another Python, the records open only if its fingerprints are the same.
    other = source == "wheel" and os.environ.get("OTHER_PYTHON")
    reader = Reader(tmp_path, other or sys.executable)
    if source == "wheel":
        build = ["-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run([sys.executable, *build], cwd=ROOT, check=True)
    reader.install(WHEEL if source == "wheel" else f"git+{ROOT.as_uri()}")
    installed = reader.python("-m", "pip", "freeze").lower()
    assert "numba" in installed and not re.search("sphinx|matplotlib|pandas", installed)

    for m, (tile, c) in enumerate(zip(*make_tiles(["brick", "gravel"], 6))):
        (tmp_path / "photos" / str(c)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * tile)).save(tmp_path / f"photos/{c}/{m}.png")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    assert float(reader.python("-c", example)) > 0.8
    assert "birds" in reader.python("-m", "data_scripts", "--help")

    if source == "wheel":  # chapters that read records, published values and boxes
        reader.install(f"{WHEEL}[notebook]")
        for chapter in "index.ipynb", "segmentation/animals.ipynb":
            copy = shutil.copy(BOOK / chapter, tmp_path)
            assert "Markdown" in reader.python("-c", RUN, copy)
        copy = shutil.copy(BOOK / "themes" / "scenes.ipynb", tmp_path)
        accuracy = float(reader.python("-c", RUN, copy).split("RESULT")[1])
        fits = records.load("scenes_accuracy").query("seed == 0 and n_train == 100")
        assert 30 < accuracy < 70 and not np.isclose(accuracy, fits.accuracy).any()
