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


def parse(site, name):
    text = (site / name).read_text(encoding="utf-8")
    text = text[text.index("<article") : text.rindex("</article>")]
    # Pictures and highlighting are most of a page, and slow to parse.
    text = re.sub(r'base64,[^"]*', "", text)
    text = re.sub(
        r"(?s)(?<=<pre>).*?(?=</pre>)", lambda m: re.sub("<.*?>", "", m[0]), text
    )
    return BeautifulSoup(text, "html.parser")


@cache
def student(name):
    return parse(STUDENT, name)


@cache
def full(name):
    """A page of the full book without its solutions, and their texts."""
    page = parse(FULL, name)
    return page, [t for one in page.select(".solution") for t in one.extract().strings]


@cache
def ids(name):
    return set(re.findall(r' id="([^"]+)"', (STUDENT / name).read_text("utf-8")))


def words(text):
    return " ".join(re.findall(r"[A-Za-z]{3,}", text))


def test_no_page_download_or_wheel_holds_a_solution():
    def downloads(site):
        notebooks = [nbformat.read(path, 4) for path in site.rglob("notebooks/*.ipynb")]
        return words(" ".join(cell.source for one in notebooks for cell in one.cells))

    rest = words(" ".join(full(name)[0].text for name in NAMES))
    lines = {words(line) for n in NAMES for t in full(n)[1] for line in t.split("\n")}
    secret = [line for line in lines if line.count(" ") >= 6 and line not in rest]
    assert sum(map(downloads(FULL).__contains__, secret)) > 100
    shown = downloads(STUDENT) + words(" ".join(student(name).text for name in NAMES))
    assert [line for line in secret if line in shown] == []
    assert not any(student(name).select(".solution") for name in NAMES)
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
        page, texts = full(name)
        rest, solved = str(page).lower(), " ".join(texts).lower()
        # A stem may end unlike its word.
        only = {w for w in re.findall(r"[a-z]{5,}", solved) if w[:4] not in rest}
        secret |= {(name, word) for word in only}
    assert len(secret & terms(FULL)) > 20
    assert secret & terms(STUDENT) == set()


@pytest.mark.parametrize("name", NAMES)
def test_the_numbers_stay_and_the_links_hold(name):
    numbers = ".exercise > .admonition-title, .caption-label"
    kept, wanted = (page.select(numbers) for page in (student(name), full(name)[0]))
    assert [tag.text for tag in kept] == [tag.text for tag in wanted]
    for link in student(name).select("a.internal"):
        target, anchor = urldefrag(urljoin(name, link["href"]))
        assert anchor in ids(target) | {""}, link


def test_no_download_needs_a_name_that_a_solution_defined():
    ruff = ["-m", "ruff", "check", "--isolated", "--select", "F821"]
    notebooks = sorted(STUDENT.glob("notebooks/*.ipynb"))
    assert len(notebooks) == len(NAMES)
    subprocess.run([sys.executable, *ruff, *notebooks], check=True)
