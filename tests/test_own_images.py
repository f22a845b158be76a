"""The chapter that a reader points at folders: each part runs alone, as a script."""

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from lmvlib.datasets import make_tiles
from tools.chapters import chapters

[CHAPTER] = chapters(["own_images"])


def run(heading, **folders):
    """Run the cells above the first heading, and then those under `heading`."""
    section, names = "", {}
    for cell in jupytext.read(CHAPTER).cells:
        if cell.cell_type == "markdown":
            lines = cell.source.splitlines()
            section = [section, *(x for x in lines if x.startswith("## "))][-1]
        elif section == "" or section.startswith(f"## {heading}"):
            exec(cell.source, names)
            names |= folders
    plt.close("all")


def write(folder, names):
    for name, tile in zip(names, make_tiles(["brick", "gravel"], 3)[0]):
        (folder / name).parent.mkdir(exist_ok=True)
        pixels = tile > 0.4 if name.startswith("masks") else tile
        Image.fromarray(np.uint8(255 * pixels)).save(folder / f"{name}.png")


@pytest.mark.parametrize(
    ("heading", "setting", "files"),
    [
        ("Classify", "PHOTOS", ["a/1", "a/2", "b/1"]),
        ("Group", "UNSORTED", ["1", "2"]),
        ("Segment", "OUTLINES", ["images/1", "masks/1"]),
    ],
)
def test_too_few_images_get_our_own_message(tmp_path, heading, setting, files):
    write(tmp_path, files)
    with pytest.raises(ValueError, match=f"{setting} needs at least"):
        run(heading, **{setting: str(tmp_path)})


def test_grouping_prints_where_each_file_went(tmp_path, capsys):
    files = [f"{kind}/$^{m}^$" for kind in ("brick", "gravel") for m in range(3)]
    write(tmp_path, files)
    run("Group", UNSORTED=str(tmp_path))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:7]]
    group = {name.removesuffix(".png"): number for number, name in rows}
    assert sorted(group) == files
    assert not {group[f] for f in files[:3]} & {group[f] for f in files[3:]}
