"""`make photos` on a made-up data set, and the names that the real figures use."""

import hashlib
import html
import json
import os
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from data_scripts import photos
from data_scripts.fetch import DataSet
from lmvlib.datasets import data_home, has_data
from lmvlib.study.photos import find_photo
from tools.chapters import chapters
from tools.fetch_photos import html_outputs, main
from tools.photo_buttons import offer, photo_names

FILES = {f"cat/{k}.jpg": bytes([k]) * 200_000 for k in range(3)}


def figure(*names):
    slots = html.escape(json.dumps([{"name": name} for name in names]))
    return f'<img class="book-figure" data-photos="{slots}" data-overlay="x">'


@pytest.fixture
def run(server, monkeypatch, tmp_path):
    """Runs the command on a notebook with a figure of the given cats."""
    server.files = {f"/{path}": content for path, content in FILES.items()}
    sums = {path: hashlib.sha256(data).hexdigest() for path, data in FILES.items()}
    mirror, archive = f"{server.url}/{{}}".format, f"{server.url}/all"
    pets = DataSet("pets", "1 MB", "A credit", sums, mirror, archive)
    monkeypatch.setattr(photos, "SETS", [pets])
    monkeypatch.setattr(photos, "_photos", photos._photos.__wrapped__)

    def run(*cats):
        data = {"text/html": figure(*(f"pets/cat/{cat}" for cat in cats))}
        outputs = [new_output("stream", text="1"), new_output("display_data", data)]
        notebook = new_notebook(cells=[new_code_cell(outputs=outputs)])
        nbformat.write(notebook, tmp_path / "a.ipynb")
        server.requests.clear()
        return main([tmp_path / "a.ipynb"]), sorted(server.requests)

    return run


def test_only_the_named_files_are_fetched_and_make_no_data_set(run, capsys):
    assert run(0, 2, 0) == (0, ["/cat/0.jpg", "/cat/2.jpg"])
    assert find_photo("pets/cat/2").read_bytes() == FILES["cat/2.jpg"]
    assert find_photo("pets/cat/1") is None
    assert not has_data("pets")
    assert os.listdir(data_home() / "photographs") == ["pets"]
    said = capsys.readouterr().out
    assert "0.4 MB" in said and "A credit" in said


def test_a_second_run_fetches_only_what_is_new_or_damaged(run):
    run(0, 1)
    assert run(0, 1) == (0, [])
    find_photo("pets/cat/1").write_bytes(b"damaged")
    assert run(0, 1, 2) == (0, ["/cat/1.jpg", "/cat/2.jpg"])
    assert find_photo("pets/cat/1").read_bytes() == FILES["cat/1.jpg"]


@pytest.mark.parametrize(
    ("content", "message"), [(b"a dog", "checksum"), (None, "404")]
)
def test_a_bad_file_is_refused_and_the_rest_kept(run, server, capsys, content, message):
    server.files["/cat/1.jpg"] = content
    assert run(0, 1)[0] == 1
    assert message in capsys.readouterr().err
    assert find_photo("pets/cat/0") and not find_photo("pets/cat/1")


def test_nothing_is_fetched_of_a_set_that_is_here(run):
    (data_home() / "pets").mkdir(parents=True)
    assert run(0) == (0, [])


def test_a_button_leads_to_a_pinned_commit_of_the_mirror():
    line = html.unescape(offer(figure("eth80_more/car11/car11-090-000")))
    assert re.search(r"/ETH-80/[0-9a-f]{40}/2/4/car11-090-000\.png", line)
    assert "from raw.githubusercontent.com</button>" in line and "Leibe" in line


@pytest.mark.parametrize("name", ["birds/egret/egr999", "birds/birds_f_numbers"])
def test_a_name_that_is_no_photograph_is_refused(name):
    with pytest.raises(ValueError, match=f"no data set has a photograph '{name}'"):
        offer(figure(name))


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_a_stored_figure_names_real_photographs_and_holds_none(chapter):
    for output in html_outputs(chapter.with_suffix(".ipynb")):
        assert output.count(" data-photos=") == output.count(" data-overlay=")
        for name in photo_names(output):
            photos.locate(name)
