"""MyST to plain notebooks, on a small book that has what the real one may lack."""

import io
import shlex
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from sphinx.application import Sphinx
from sphinx.errors import ConfigError
from sphinx.util.docutils import docutils_namespace

import lmvlib.study.page
from lmvlib.study.storage import ROOT
from tools import plain
from tools.downloads import BRANCH, first_cell
from tools.links import addresses
from tools.solutions import unsolved

CONFIG = """
extensions = ["myst_nb", "sphinx_exercise", "sphinx_proof", "tools.downloads"]
html_theme, nb_execution_mode = "sphinx_book_theme", "off"
myst_enable_extensions, exclude_patterns = ["dollarmath"], ["_build"]
templates_path = []  # the theme appends to the default, which builds would share
"""
SOLVED = """# Two
See {eq}`sum`, {ref}`one`, {ref}`task` and {ref}`the trick <trick>`.
```{exercise} Add
:label: task
What is it?
```
```{solution-start} task
```
(trick)=
Secret."""
SITE = "https://owner.github.io/name/"


def link(role, target, title):
    names = {"eq": "(2.1)", "prf:ref": "Lemma 2.1", "ref": 'It\'s "{x}"'}
    return f"[{title or names[role]}](to/{target})"


@pytest.mark.parametrize(
    ("myst", "expected"),
    [
        ("(a)=\n{.b}\n# C {ref}`d\ne\n<f>`", '<a id="a"></a>\n\n# C [d\ne](to/f)'),
        (
            "$$\na\n$$ (b)\n\n$$ c $$",
            '<a id="equation-b"></a>\n\n$$\na \\tag{2.1}\n$$\n\n$$ c $$',
        ),
        (":::{note}\n$a\nb$\n\nc\n:::", "> **Note**\n>\n> $a b$\n>\n> c"),
        (
            "````{prf:lemma} A\n:label: b\n```{prf:proof}\n$$\nc\n$$ (d)\n```\n````",
            '<a id="b"></a>\n\n> **Lemma 2.1: A**\n>\n> > **Proof**\n> >\n'
            '> > <a id="equation-d"></a>\n> >\n> > $$ c \\tag{2.1} $$',
        ),
        ("`{ref}` and `b`", "`{ref}` and `b`"),
    ],
)
def test_markdown_becomes_plain(myst, expected):
    assert plain.markdown(myst, link) == expected


def test_an_unknown_directive_is_refused():
    with pytest.raises(ValueError, match="no plain form for {grid}"):
        plain.markdown("```{grid}\n```", link)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ('f"{{ref}}`{x} <{x}-b>`"', "[a](to/a-b)"),
        ("('{ref}`one '\n'two <b>`')", "[one two](to/b)"),
        ("f'{{ref}}`b` {x}'", "[It&#39;s &#34;&#123;x&#125;&#34;](to/b) a"),
    ],
)
def test_a_string_keeps_its_quotes_and_fields(source, value):
    assert eval(plain.code(source, link), {"x": "a"}) == value


def test_a_stored_player_becomes_its_last_picture(monkeypatch):
    page = lmvlib.study.page
    monkeypatch.setattr(page, "display", (shown := []).append)
    page.play(lambda n: page.subplots(figsize=(n, 1))[0], [1, 2], "sweep", "", alt="A.")
    before = BeautifulSoup(shown[0].data, "html.parser")
    after = BeautifulSoup(plain.still(shown[0].data), "html.parser")
    assert [img["src"] for img in after("img")] == [before("img")[1]["src"]]
    assert after.text.startswith("sweep 2.")


def test_solutions_are_cut_within_cells_and_across_them():
    start, end = "```{solution-start} a\n:class: b\n```", "```{solution-end}\n```"
    whole = "````{solution} c\n```python\nno\n```\n````"
    cells = [
        new_markdown_cell(f"1\n{start}\nno"),
        new_code_cell("no"),
        new_markdown_cell("no"),
        new_markdown_cell(f"no\n{end}\n2\n{whole}\n3\n{start}\nno\n{end}"),
        new_code_cell("4"),
    ]
    assert [cell.source for cell in unsolved(cells)] == list("1234")


@pytest.mark.parametrize(
    ("site", "repository", "student", "expected"),
    [
        ("", "", False, ("", "")),
        ("", "https://github.com/A/b.git", False, ("https://a.github.io/b/", "A/b")),
        (
            "",
            "https://github.com/a/a.github.io/",
            False,
            ("https://a.github.io/", "a/a.github.io"),
        ),
        (
            "https://c.org/d",
            "https://github.com/a/b",
            False,
            ("https://c.org/d/", "a/b"),
        ),
        ("", "https://github.com/a/b", True, ("", "")),
        ("c.org", "", False, "LMV_SITE must"),
        ("", "a/b", False, "LMV_REPOSITORY must"),
    ],
)
def test_the_addresses(monkeypatch, site, repository, student, expected):
    monkeypatch.setenv("LMV_SITE", site)
    monkeypatch.setenv("LMV_REPOSITORY", repository)
    if isinstance(expected, str):
        with pytest.raises(ConfigError, match=expected):
            addresses(student)
    else:
        assert addresses(student) == expected


@pytest.fixture
def build(tmp_path, monkeypatch):
    (tmp_path / "conf.py").write_text(CONFIG)
    (tmp_path / "index.md").write_text(
        "# Book\n```{toctree}\n:numbered:\none\ntwo\n```"
    )
    (tmp_path / "one.md").write_text("(one)=\n# One\n$$ a $$ (sum)\n")
    shown = new_output("display_data", {"text/markdown": "**Table.** Of {eq}`sum`."})
    cells = [
        new_markdown_cell(SOLVED),
        new_markdown_cell("```{solution-end}\n```"),
        new_code_cell('say(f"{{ref}}`a <{b}>`")', outputs=[shown]),
    ]
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), tmp_path / "two.ipynb")

    def run(**variables):
        for name in "LMV_SITE", "LMV_REPOSITORY", "LMV_STUDENT":
            monkeypatch.setenv(name, variables.get(name, ""))
        log, out = io.StringIO(), tmp_path / "_build" / "html"
        with docutils_namespace():
            Sphinx(
                tmp_path, tmp_path, out, out.parent / "trees", "html", None, None, log
            ).build()
        assert "undefined label" not in log.getvalue()
        page = BeautifulSoup((out / "two.html").read_bytes(), "html.parser")
        notebook = nbformat.read(out / "notebooks" / "two.ipynb", 4)
        return page, notebook.cells

    return run


def test_a_download_follows_other_pages_and_the_settings(build, tmp_path):
    page, cells = build()
    assert "See (1.1), One, [Exercise 2.1](#task) and" in cells[1].source
    assert '<a id="task">' in cells[1].source and "make" not in cells[0].source
    assert not page.select(".dropdown-launch-buttons")

    (tmp_path / "one.md").write_text("(one)=\n# New\n$$ b $$ (b)\n\n$$ a $$ (sum)\n")
    page, cells = build(LMV_REPOSITORY="https://github.com/owner/name")
    assert f"[(1.2)]({SITE}one.html#equation-sum), [New]({SITE}one" in cells[1].source
    assert "[Exercise 2.1](#task)" in cells[1].source
    assert cells[-1].source == f'say(f"[a]({SITE}link.html#{{b}})")'
    assert cells[-1].outputs[0].data["text/markdown"].startswith("**Table 2.1** Of [")
    assert '"one": "one.html#one"' in (tmp_path / "_build/html/link.html").read_text()
    assert [a["href"] for a in page.select(".dropdown-launch-buttons a")] == [
        f"https://colab.research.google.com/github/owner/name/blob/{BRANCH}/two.ipynb",
        f"https://mybinder.org/v2/gh/owner/name/{BRANCH}?urlpath=lab/tree/two.ipynb",
    ]
    assert f"heads/{BRANCH}\n" in (ROOT / ".github/workflows/book.yml").read_text()

    # pip finds the wheel where the first cell says that it is.
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "_build" / "html")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = first_cell(f"http://127.0.0.1:{server.server_port}/").source
        pip = shlex.split(source.partition("%")[2])
        subprocess.run(
            [sys.executable, "-m", *pip, "--dry-run", "--no-deps"], check=True
        )
        server.shutdown()


def test_a_second_build_renumbers_the_pages_that_quote_an_edited_one(build, tmp_path):
    build()
    notebook = tmp_path / "_build/html/notebooks/two.ipynb"
    written = notebook.stat().st_mtime_ns
    (tmp_path / "one.md").write_text("(one)=\n# One\nMore prose.\n\n$$ a $$ (sum)\n")
    build()
    assert notebook.stat().st_mtime_ns == written

    (tmp_path / "one.md").write_text("(one)=\n# One\n$$ b $$ (b)\n\n$$ a $$ (sum)\n")
    page, cells = build()
    assert "See (1.2)" in page.article.text and "See (1.2)" in cells[1].source


def test_a_lab_shows_its_solution_but_downloads_without_it(build, tmp_path):
    (tmp_path / "labs").mkdir()
    passed = new_output("stream", text="Passed")
    cells = [
        new_markdown_cell("# Lab\n```{exercise} Write\n:label: write\nDo.\n```"),
        new_code_cell("stub"),
        new_markdown_cell("```{solution-start} write\n```"),
        new_code_cell("secret"),
        new_markdown_cell("```{solution-end}\n```"),
        new_code_cell("check", outputs=[passed]),
    ]
    metadata = {"language_info": {"name": "python"}}
    lab = new_notebook(cells=cells, metadata=metadata)
    nbformat.write(lab, tmp_path / "labs" / "lab.ipynb")
    build()
    assert "secret" in (tmp_path / "_build/html/labs/lab.html").read_text("utf-8")
    offered = nbformat.read(tmp_path / "_build/html/notebooks/lab.ipynb", 4).cells[1:]
    code = [(c.source, c.outputs) for c in offered if c.cell_type == "code"]
    assert code == [("stub", []), ("check", [])]


def test_a_link_into_a_solution_keeps_its_words_for_students(build):
    page, cells = build(LMV_STUDENT="1")
    for text in page.article.text, "".join(cell.source for cell in cells):
        assert "and the trick." in text and "Secret" not in text
