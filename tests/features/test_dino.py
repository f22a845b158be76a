"""What DinoPatches does without torch. tests/checks/test_deep.py runs the network."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from lmvlib import DinoPatches, load, save

sides = st.integers(1, 5000)


def test_the_frames_of_a_wide_image_go_row_by_row():
    expected = [(x, y, 20) for y in (10, 30) for x in (10, 30, 50, 70)]
    np.testing.assert_allclose(DinoPatches(8).frames((40, 80, 3)), expected)
    wider = DinoPatches(8, extent=2).frames((40, 80))
    np.testing.assert_allclose(wider, np.multiply(expected, (1, 1, 2)))


@given(sides, sides, st.integers(1, 2000))
def test_any_image_is_covered_by_about_n_patches(height, width, n):
    dino = DinoPatches(n)
    rows, columns = dino.grid((height, width))
    assert dino.grid((width, height)) == (columns, rows)
    assert 0.4 * n <= rows * columns <= 2 * n
    frames = dino.frames((height, width)).reshape(rows, columns, 3)
    size = frames[0, 0, 2] + 1e-6
    for centres, length in (frames[0, :, 0], width), (frames[:, 0, 1], height):
        # Mirrored in the edges, no two centres are more than a frame apart.
        gaps = np.diff([-centres[0], *centres, 2 * length - centres[-1]])
        assert 0 < gaps.min() <= gaps.max() <= size


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_patches", n) for n in (0, 2.5, 10_001)),
        *(("extent", extent) for extent in (0, np.nan)),
        ("batch_size", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    dino, image = DinoPatches(**{name: value}), np.zeros((20, 20))
    with pytest.raises(ValueError, match=name):
        dino.extract(image) if name == "extent" else dino.transform([image])


def test_a_bad_image_is_numbered_before_the_network_is_needed():
    with pytest.raises(ValueError, match=r"images\[1\]"):
        DinoPatches().transform([np.zeros((9, 9)), np.full((9, 9), np.nan)])
    with pytest.raises(ValueError, match="must be a list"):
        DinoPatches().transform("one.jpg")
    assert DinoPatches().transform([]) == []


@pytest.mark.parametrize("absent", ["torch", "transformers"])
def test_without_the_extra_the_error_says_what_to_install(absent, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", object())
    monkeypatch.setitem(sys.modules, absent, None)
    # The packages themselves, since a reader may have no repository.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    extra = project["project"]["optional-dependencies"]["deep"]
    command = "pip install " + " ".join(f'"{package}"' for package in extra)
    with pytest.raises(ImportError, match=re.escape(command)):
        DinoPatches(weights="not yet loaded").extract(np.zeros((20, 20)))


def test_a_saved_extractor_keeps_its_settings(tmp_path):
    dino = DinoPatches(99, extent=2.0, normalize=False, revision="abc", device="cpu")
    save(clone(dino), tmp_path / "dino.npz")
    assert load(tmp_path / "dino.npz").get_params() == dino.get_params()


def test_importing_the_library_does_not_ask_for_torch():
    script = """
import re
import sys
import tomllib
from pathlib import Path
class Watch:
    def find_spec(self, name, *rest):
        if name in ("torch", "transformers", "huggingface_hub"):
            sys.exit(f"{name} was asked for")
sys.meta_path.insert(0, Watch())
import lmvlib
lmvlib.DinoPatches().fit().frames((30, 40))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
