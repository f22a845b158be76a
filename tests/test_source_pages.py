"""The source in the book: every excerpt and link is current, and a stale one fails."""

import io
import re

import pytest
from bs4 import BeautifulSoup
from myst_parser.parsers.directives import parse_directive_text
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from lmvlib.study.storage import BOOK
from tools.excerpts import Stale, excerpt, lookup
from tools.source_pages import ExcerptDirective, home

PAGES = sorted(BOOK.rglob("*.md"))
CODE = """\
class Urn:
    @staticmethod
    def draw(a, b):
        # Add them.
        total = a + b
        half = total / 2
        return half
"""
OPTIONS = {"from": "Add them", "until": "return", "mark": "total = a + b"}


def read(*paths):
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def requests(*paths):
    """The name and the options of each excerpt, as the build parses them."""
    blocks = re.findall(r"^```\{excerpt\} (\S+)\n(.*?)^```", read(*paths), re.M | re.S)
    assert len(blocks) == read(*paths).count("```{excerpt}")
    return [(n, parse_directive_text(ExcerptDirective, n, b)) for n, b in blocks]


def package(folder, **modules):
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code)
    return folder


def marked(found):
    return [found.definition.lines[row].strip() for row in found.marked]


@pytest.mark.parametrize("path", sorted(BOOK.glob("library/*")), ids=lambda p: p.stem)
def test_every_excerpt_is_current(path):
    assert requests(path)
    for name, parsed in requests(path):
        assert parsed.warnings == []
        assert excerpt(name, parsed.options).code


def test_every_linked_name_is_defined():
    names = re.findall(r"\{source\}`([^`]*)`", read(*PAGES))
    assert names and all(map(lookup, names))


def test_the_lda_page_shows_each_line_of_the_kernel_once_and_in_order():
    found = requests(BOOK / "library" / "lda.md")
    parts = [excerpt(n, parsed.options) for n, parsed in found if n == "topic_step"]
    assert [row for part in parts for row in part.rows] == [*lookup("topic_step").rows]


@pytest.mark.parametrize(
    ("module", "entry", "name"),
    [
        ("lmvlib", "GibbsLDA.transform", "GibbsLDA.transform"),  # scikit-learn wraps it
        ("lmvlib", "DenseSIFT.transform", "Extractor.transform"),
        ("lmvlib.datasets", "SyntheticBags.topics", "SyntheticBags"),
        ("lmvlib.datasets", "PHOTOGRAPHS", "PHOTOGRAPHS"),
    ],
)
def test_an_entry_of_the_api_leads_to_where_it_is_written(module, entry, name):
    assert home(module, entry).name == name


def test_an_excerpt_is_cut_and_marked_by_text(tmp_path):
    folder = package(tmp_path, urn=CODE)
    found = excerpt("Urn.draw", OPTIONS, folder)
    assert found.code == "    # Add them.\n    total = a + b\n    half = total / 2"
    assert marked(found) == ["total = a + b"]
    whole = excerpt("Urn.draw", {"mark": "Add; half = ... return"}, folder)
    assert whole.code.startswith("@staticmethod\ndef draw")
    assert marked(whole) == ["# Add them.", "half = total / 2", "return half"]


def test_an_excerpt_survives_a_move_new_lines_and_wrapping(tmp_path):
    code = "import os\n\n" + CODE.replace("a + b", "a + \\\n b + max(\n0\n)")
    found = excerpt("Urn.draw", OPTIONS, package(tmp_path, elsewhere=code))
    assert marked(found) == ["total = a + \\", "b + max(", "0", ")"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def draw", "def pick", "does not define Urn.draw"),
        ("Add them", "Sum", "'Add them' occurs 0 times"),
        ("return", "yield", "'return' occurs 0 times"),
        ("a + b", "a - b", "occurs 0 times"),
        ("half = total / 2", "total = a + b", "occurs 2 times"),
    ],
)
def test_a_stale_excerpt_is_refused(tmp_path, old, new, message):
    with pytest.raises(Stale, match=message):
        excerpt("Urn.draw", OPTIONS, package(tmp_path, urn=CODE.replace(old, new)))


def test_a_name_that_two_modules_have_needs_its_module(tmp_path):
    folder = package(tmp_path, one=CODE, two=CODE)
    with pytest.raises(Stale, match="add its module"):
        lookup("Urn", folder)
    assert lookup("two.Urn", folder).path.name == "two.py"


def test_a_build_marks_the_lines_and_fails_on_what_is_stale(tmp_path):
    (tmp_path / "conf.py").write_text(
        "extensions = ['myst_parser', 'tools.source_pages']\n"
        "source_suffix = {'.md': 'markdown'}"  # other builds change the default
    )
    (tmp_path / "index.md").write_text(
        "# Page\n{source}`renamed`\n"
        "```{excerpt} update_gamma\n:mark: return\n```\n"
        "```{excerpt} update_phi\n:mark: deleted\n```\n"
    )
    log, out = io.StringIO(), tmp_path / "out"
    with docutils_namespace():
        app = Sphinx(tmp_path, tmp_path, out, out / "trees", "html", None, None, log)
        app.build()
    assert "ERROR: lmvlib does not define renamed" in log.getvalue()
    assert "ERROR: 'deleted' occurs 0 times in update_phi" in log.getvalue()
    soup = BeautifulSoup(read(out / "index.html"), "html.parser")
    assert [line.text.split()[0] for line in soup.select(".hll")] == ["return"]
    file, anchor = soup.select_one(".excerpt a")["href"].split("#")
    source = BeautifulSoup(read(out / file), "html.parser").find(id=anchor)
    assert source.text.strip() == excerpt("update_gamma", {}).code
