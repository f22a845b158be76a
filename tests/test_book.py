"""The book as a whole: its pairs of files, its records and its README."""

import os
import re
import subprocess
import sys

import jupytext
import nbformat
import pytest
import yaml
from PIL import Image

import tools.chapters
from lmvlib.datasets import data_folder, make_tiles
from lmvlib.study import copies, records
from lmvlib.study.record_files import read
from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import chapters, execute, pair_problem

each_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda p: p.stem)


@each_chapter
def test_the_notebook_is_current_and_executed(chapter):
    assert pair_problem(chapter) is None


@pytest.mark.parametrize(
    ("source", "count", "problem"),
    [
        ("# %%\nx = 1\n", 1, None),
        ("# %%\nx = 2\n", 1, "differs"),
        ("# %%\nx = 1\n\n# %% [markdown]\n# More.\n", 1, "differs"),
        ('# %% tags=["hide-input"]\nx = 1\n', 1, "differs"),
        ("# %%\nx = 1\n", None, "not executed"),
    ],
)
def test_a_stale_or_unexecuted_pair_is_noticed(tmp_path, source, count, problem):
    chapter = tmp_path / "chapter.py"
    chapter.write_text(source)
    assert "missing" in pair_problem(chapter)
    notebook = jupytext.reads("# %%\nx = 1\n", "py:percent")
    notebook.cells[0].execution_count = count
    nbformat.write(notebook, chapter.with_suffix(".ipynb"))
    found = pair_problem(chapter)
    assert found is None if problem is None else problem in found


def test_the_contents_list_every_page_once():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text())
    listed = [toc["root"], *(c["file"] for p in toc["parts"] for c in p["chapters"])]
    pages = [*chapters(), *BOOK.rglob("*.md")]
    assert sorted(ROOT / name for name in listed) == sorted(
        page.with_suffix("") for page in pages
    )


@each_chapter
def test_no_output_shows_a_local_path_or_a_computation_in_progress(chapter):
    for cell in nbformat.read(chapter.with_suffix(".ipynb"), 4).cells:
        for output in cell.get("outputs", []):
            text = re.sub(r"base64,[^\"]*", "", str(output))
            assert str(ROOT) not in text and "site-packages" not in text
            assert not re.search(r"computing \d+ runs|Your run differs", text)
            assert output.get("name") != "stderr"


@pytest.mark.parametrize(
    "folder", sorted(records.RESULTS.iterdir()), ids=lambda p: p.name
)
def test_records_are_current_and_used(folder):
    assert len(records.load(folder.name))  # raises if one is stale
    text = "".join(chapter.read_text(encoding="utf-8") for chapter in chapters())
    assert f'"{folder.name}"' in text
    # A chapter's run proves that the code of the records it asks for is current.
    codes = [read(path)["code"] for path in folder.rglob("*.json")]
    assert all(code == codes[0] for code in codes)
    assert bool(codes[0]) != folder.name.startswith("bench_")


def test_no_record_comes_from_uncommitted_code():
    for path in records.RESULTS.rglob("*.json"):
        record = read(path)
        for commit in record["commit"], record.get("accepted", record["commit"]):
            assert re.fullmatch("[0-9a-f]{7,40}", str(commit)), path


def test_a_check_has_a_record_for_the_originals_and_one_for_the_copies():
    found = {}
    for path in records.RESULTS.glob("*/checks/*.json"):
        record = read(path)
        key = path.parent, path.name.split("-")[0], record["settings"]["data"]
        found.setdefault(key, set()).add(record["data_digest"])
    twice = [key for key in found if key[2] in copies.ORIGINALS]
    assert twice
    for key in twice:
        assert found[key] == {copies.ORIGINALS[key[2]], copies.RE_ENCODED[key[2]]}, key


def experiments(chapter):
    return {n for n in tools.chapters.experiments(chapter) if "bench_" not in n}


def test_records_are_renewed_before_a_chapter_loads_them():
    given = chapters(["four_remarks", "by_words"])
    assert tools.chapters.makers_first(given) == given[::-1]


def test_redoing_everything_is_remembered_until_it_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(tools.chapters, "REDONE", redone := tmp_path / "redone")
    monkeypatch.setattr(sys, "argv", ["", "reproduce", "by_words", "--all"])
    monkeypatch.setattr(tools.chapters, "execute", lambda chapter, mode: 1)
    with pytest.raises(SystemExit, match="by_words failed"):
        tools.chapters.main()
    assert redone.is_dir()
    monkeypatch.setattr(tools.chapters, "execute", lambda chapter, mode: 0)
    tools.chapters.main()
    assert not redone.exists()


@pytest.mark.parametrize("torch", [False, True])
def test_all_the_checks_run_that_can(monkeypatch, capsys, torch):
    ran = []
    monkeypatch.setattr(sys, "argv", ["", "check"])
    monkeypatch.setattr(tools.chapters, "find_spec", lambda name: torch)
    monkeypatch.setattr(tools.chapters, "execute", lambda c, mode: ran.append(c.stem))
    tools.chapters.main()
    assert "by_words" in ran and ("learnt_features" in ran) == torch
    assert ("make deep" in capsys.readouterr().out) != torch


def need_data(chapter):
    text = chapter.read_text(encoding="utf-8")
    sets = "birds|butterflies|scenes|scenes_more|eth80|eth80_more|voc2005"
    try:
        for name in re.findall(f'"({sets})"', text):
            data_folder(name)
    except FileNotFoundError as error:
        pytest.skip(str(error))


def test_every_experiment_stands_in_a_chapter():
    folders = {path.name for path in records.RESULTS.iterdir()}
    run = set().union(*map(experiments, chapters()))
    assert run == {name for name in folders if not name.startswith("bench_")}


@pytest.mark.parametrize(
    "chapter", list(filter(experiments, chapters())), ids=lambda p: p.stem
)
def test_every_experiment_has_a_check_that_comes_out_again(chapter, capfd):
    if chapter.stem == tools.chapters.DEEP:
        pytest.skip("needs torch and the network, so `make test-deep` checks it")
    need_data(chapter)
    assert execute(chapter, "check") == 0
    checked = re.findall(r"Checked (\w+)", capfd.readouterr().out)
    assert set(checked) == experiments(chapter)


def test_a_reader_edits_the_birds_experiment_and_undoes_it(tmp_path):
    [chapter] = chapters(["by_words"])
    need_data(chapter)
    text = chapter.read_text(encoding="utf-8").replace("QUICK = False", "QUICK = True")
    # Fewer words and seeds still, and only as far as the chapter's first experiment.
    text = text.replace("[200], range(3)", "[30], range(1)")
    text = text[: text.index("gains, excess = ")]
    edited = text.replace("FunctionTransformer(np.sqrt)", "FunctionTransformer()")

    def run(source):
        start = f"""from pathlib import Path; from lmvlib.study import storage
storage.CACHE = Path({str(tmp_path / "local")!r})"""
        end = "print('\\nTABLE', runs[runs.data == 'birds'].accuracy.tolist())"
        (tmp_path / "chapter.py").write_text(f"{start}\n{source}\n{end}", "utf-8")
        env = os.environ | {"LMV_STRICT": "", "MPLBACKEND": "agg"}
        command = [sys.executable, "-Xutf8", tmp_path / "chapter.py"]
        output = subprocess.check_output(command, env=env, encoding="utf-8")
        return "words_accuracy: computing" in output, output.split("TABLE")[1]

    (computed, first), (recomputed, second) = run(text), run(edited)
    assert computed and recomputed and first != second
    assert run(text) == (False, first)


def test_the_readme_repeats_the_opening_pages_results():
    cells = nbformat.read(BOOK / "index.ipynb", 4).cells
    outputs = [o.data for c in cells for o in c.get("outputs", [])]
    tables = [t for o in outputs if (t := o.get("text/markdown", "")).startswith("|")]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert tables and all(table in readme for table in tables)


def test_the_readmes_example_classifies_a_folder(tmp_path, monkeypatch, capsys):
    names = ["brick", "gravel"]
    for number, (tile, label) in enumerate(zip(*make_tiles(names, 6))):
        folder = tmp_path / "photos" / names[label]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 * tile).astype("uint8")).save(folder / f"{number}.png")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], {})
    assert float(capsys.readouterr().out) > 0.8
