"""Photographs go where their pictures were, under everything else."""

import base64
import html
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from lmvlib.study import page
from lmvlib.study.photos import FETCHED, offer_photo
from lmvlib.study.plots import draw_image

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LMV_DATA", str(tmp_path))
    return tmp_path


def save_photo(folder):
    """60 x 40 pixels: red, with a blue square at the top left."""
    photo = Image.new("RGB", (60, 40), RED)
    photo.paste(BLUE, (0, 0, 20, 20))
    (folder / "birds").mkdir(parents=True)
    photo.save(folder / "birds" / "a.png")


def shown(monkeypatch, **options):
    """A black picture with a green dot: its tag, and its colour at a data point."""
    outputs = []
    monkeypatch.setattr(page, "display", lambda output: outputs.append(output.data))
    figure, (_, ax) = page.subplots(1, 2)
    offer_photo(draw_image(ax, np.zeros((40, 60))), "birds/a.jpg", **options)
    ax.plot(45, 30, "o", color="#00ff00", ms=20)
    page.show(figure, "A caption.", alt="A picture.")
    tag = {k: html.unescape(v) for k, v in re.findall(r' ([\w-]+)="(.*?)"', outputs[0])}

    def colour(x, y, attribute="src"):
        picture = Image.open(io.BytesIO(base64.b64decode(tag[attribute].split(",")[1])))
        column, row = ax.transData.transform((x, y))
        return picture.getpixel((int(column), int(picture.height - row)))

    return tag, colour


def near(colour):
    return pytest.approx(colour, abs=8)


def test_without_the_photograph_a_figure_names_it_and_leaves_room(home, monkeypatch):
    tag, colour = shown(monkeypatch)
    [slot] = json.loads(tag["data-photos"])
    assert slot["name"] == "birds/a"
    assert slot["box"][2] / slot["box"][3] == pytest.approx(1.5, abs=0.01)
    assert colour(10, 10) == (0, 0, 0)
    assert colour(10, 10, "data-overlay")[3] == 0
    assert colour(45, 30, "data-overlay") == near((0, 255, 0, 255))


@pytest.mark.parametrize("folder", [".", FETCHED])
def test_a_photograph_that_is_here_is_pasted_in_place(home, monkeypatch, folder):
    save_photo(home / folder)
    tag, colour = shown(monkeypatch)
    assert "data-overlay" not in tag
    assert colour(17, 17) == near(BLUE)
    assert colour(23, 17) == near(RED) and colour(17, 23) == near(RED)
    assert colour(45, 30) == near((0, 255, 0))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"crop": (10, 10, 16)}, BLUE),
        ({"alpha": 0.5}, (38, 38, 38)),  # half of red's grey, 76
        ({"veil": np.full((2, 3), 0.5)}, (255, 128, 128)),
    ],
)
def test_a_photograph_is_cropped_greyed_or_veiled(home, monkeypatch, options, expected):
    save_photo(home)
    assert shown(monkeypatch, **options)[1](30, 10) == near(expected)
