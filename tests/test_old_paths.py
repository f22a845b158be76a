"""What release 0.1.0 offered still imports. Never shorten released_names.txt.

Each line of that file has a module, and the public names that it defined or exported.
"""

import pickle
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

import lmvlib

LINES = Path(__file__).with_name("released_names.txt").read_text().splitlines()
RELEASED = {module: names for module, *names in map(str.split, LINES)}


@pytest.mark.parametrize("path", RELEASED)
def test_every_name_is_in_its_old_place(path):
    module = import_module(path)
    assert reduce(getattr, path.split(".")[1:], lmvlib) is module
    assert [name for name in RELEASED[path] if not hasattr(module, name)] == []


@pytest.mark.parametrize(
    ("path", "name", "home"),
    [
        ("models.lda", "GibbsLDA", "models.lda.estimator"),
        ("models.wishart", "NormalWishart", "models.mixture.full_covariance"),
        ("datasets.folder", "Dataset", "io.folders"),
    ],
)
def test_an_old_pickle_finds_its_class_in_a_fresh_process(path, name, home):
    stored = pickle.GLOBAL + f"lmvlib.{path}\n{name}\n".encode() + pickle.STOP
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).__module__)"
    command, root = [sys.executable, "-c", code], Path(__file__).parents[1]
    found = subprocess.check_output(command, input=stored, cwd=root)
    assert found.decode().strip() == f"lmvlib.{home}"


def test_a_limit_set_through_an_old_path_has_its_effect(monkeypatch, tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 2 2 255 abcd")
    monkeypatch.setattr("lmvlib.datasets.images.MAX_PIXELS", 3)
    with pytest.raises(ValueError, match="more than 3 pixels"):
        lmvlib.read_image(tmp_path / "a.pgm")
