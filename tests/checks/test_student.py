"""Build the student edition, which executes nothing, and compare it with the book."""

import json
import os
import re
import subprocess
import sys
import zipfile
from functools import cache
from urllib.parse import urldefrag, urljoin

import nbformat
import pytest
from bs4 import BeautifulSoup

from lmvlib.study.storage import ROOT
from tools.chapters import WHEEL, chapters

FULL, STUDENT = ROOT / "_build" / "html", ROOT / "student" / "_build" / "html"
NAMES = [c.relative_to(ROOT).with_suffix(".html").as_posix() for c in chapters()]


@pytest.fixture(scope="module", autouse=True)
def built():
    build = ["-c", "from jupyter_book.cli.main import main; main()", "build", "."]
    options = ["-q", "-W", "-n", "--keep-going", "--path-output", "student"]
    env = os.environ | {"LMV_STUDENT": "1"}
    subprocess.run([sys.executable, *build, *options], cwd=ROOT, env=env, check=True)


@cache
def article(site, name):
    return BeautifulSoup((site / name).read_bytes(), "html.parser").article


def words(text):
    return " ".join(re.findall(r"[A-Za-z]{3,}", re.sub(r'base64,[^"]*', "", text)))


@cache
def phrases():
    """Runs of words and lines of code that only the solutions have."""
    found, rest = set(), ""
    for name in NAMES:
        whole = BeautifulSoup(str(article(FULL, name)), "html.parser")
        for solution in whole.select(".solution"):
            texts = [t for p in solution.select("p") for t in p.strings]
            texts += [t for pre in solution.select("pre") for t in pre.text.split("\n")]
            found |= {w for w in map(words, texts) if w.count(" ") >= 6}
            solution.decompose()
        rest += words(whole.text)
    return {phrase for phrase in found if phrase not in rest}


def test_no_file_holds_a_solution():
    def text_of(site):
        texts = [article(site, name).text for name in NAMES]
        for path in site.rglob("*.ipynb"):
            texts += [cell.source for cell in nbformat.read(path, 4).cells]
        return words(" ".join(texts))

    full, student = text_of(FULL), text_of(STUDENT)
    assert sum(phrase in full for phrase in phrases()) > 100
    assert [phrase for phrase in phrases() if phrase in student] == []
    assert not any(article(STUDENT, name).select(".solution") for name in NAMES)
    assert not list(STUDENT.glob("_sources/**/*.*"))
    packed = zipfile.ZipFile(STUDENT / "notebooks" / WHEEL).namelist()
    assert not [name for name in packed if re.search(r"/book/.*\.(py|ipynb)$", name)]


def test_the_search_index_has_no_word_that_only_a_solution_has():
    def terms(site):
        text = (site / "searchindex.js").read_text(encoding="utf-8")
        index = json.loads(text.removeprefix("Search.setIndex(")[:-1])
        return {
            (index["docnames"][k] + ".html", term)
            for term, pages in index["terms"].items()
            for k in (pages if isinstance(pages, list) else [pages])
        }

    secret = set()
    for name in NAMES:
        whole = BeautifulSoup(str(article(FULL, name)), "html.parser")
        solved = " ".join(s.extract().text for s in whole.select(".solution")).lower()
        rest = str(whole).lower()
        # A stem may end unlike its word.
        only = {w for w in re.findall(r"[a-z]{5,}", solved) if w[:4] not in rest}
        secret |= {(name, word) for word in only}
    assert len(secret & terms(FULL)) > 20
    assert secret & terms(STUDENT) == set()


@pytest.mark.parametrize("name", NAMES)
def test_the_numbers_stay_and_the_links_hold(name):
    numbers = ".exercise > .admonition-title, .caption-label"
    full, student = (article(site, name).select(numbers) for site in (FULL, STUDENT))
    assert [tag.text for tag in student] == [tag.text for tag in full]
    for link in article(STUDENT, name).select("a.internal"):
        target, anchor = urldefrag(urljoin(name, link["href"]))
        assert not anchor or article(STUDENT, target).find(id=anchor), link


def test_no_download_needs_a_name_that_a_solution_defined():
    ruff = ["-m", "ruff", "check", "--isolated", "--select", "F821"]
    notebooks = sorted(STUDENT.glob("notebooks/*.ipynb"))
    assert len(notebooks) == len(NAMES)
    subprocess.run([sys.executable, *ruff, *notebooks], check=True)
