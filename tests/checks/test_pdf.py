"""Three pages of the built book, printed as `make pdf` prints them all."""

import re
import unicodedata

import pytest
import yaml
from bs4 import BeautifulSoup
from pypdf import PdfReader

from lmvlib.study.storage import ROOT
from tools.pdf import read_parts, write_pdf

SITE = ROOT / "_build" / "html"
CHAPTER = "book/foundations/lda"
PARTS = {"": ["book/index"], "Rest": [CHAPTER, "book/reference/bibliography"]}


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    file = tmp_path_factory.mktemp("pdf") / "book.pdf"
    write_pdf(SITE, PARTS, "A title", "An author", file)
    return PdfReader(file)


def jumps(book, sheet):
    links = [link.get_object() for link in sheet.get("/Annots", [])]
    targets = [link["/Dest"][0].get_object() for link in links if "/Dest" in link]
    return [book.get_page_number(target) for target in targets]


def test_the_contents_lead_to_pages_that_bear_their_numbers(book):
    title, contents, *_ = book.pages
    assert "A title" in title.extract_text()
    entries = re.findall(r"(?m)^(.+?) (\d+)$", contents.extract_text())
    assert len(entries) == len(jumps(book, contents)) == 3
    for (heading, number), k in zip(entries, jumps(book, contents)):
        assert book.page_labels[k] == number
        assert book.pages[k].extract_text().startswith(number + heading)  # the foot


def test_a_chapter_is_whole(book):
    _, first, end = jumps(book, book.pages[1])
    sheets = book.pages[first:end]
    text = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    page = BeautifulSoup((SITE / f"{CHAPTER}.html").read_bytes(), "html.parser")
    numbers = [tag.text.strip("#") for tag in page.select(".eqno")]
    assert numbers and all(number in text for number in numbers)
    assert "\\frac" not in text and "Showthecode" not in text
    answers = [s for p in page.select(".solution p") for s in p.strings]
    runs = re.findall(r"[a-z ]{25,}", "\n".join(answers))
    letters = unicodedata.normalize("NFKC", text)  # undo the ligatures
    # A page's foot may interrupt one.
    assert sum(run.replace(" ", "") in letters for run in runs) > 0.8 * len(runs) > 0
    pictures = [s["/Resources"].get("/XObject", {}).values() for s in sheets]
    kinds = [picture.get_object()["/Subtype"] for some in pictures for picture in some]
    assert kinds.count("/Image") == len(page.select("figure"))  # a player has one
    cited = {k for sheet in sheets for k in jumps(book, sheet)}
    assert max(cited) >= end and len(cited) > 5


def test_no_link_leads_to_this_machine(book):
    links = [a.get_object() for sheet in book.pages for a in sheet.get("/Annots", [])]
    addresses = [link["/A"]["/URI"] for link in links if "/A" in link]
    assert not [address for address in addresses if re.search("file:|invalid", address)]


def test_the_main_text_has_the_chapters_and_bibliography_but_no_appendix():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
    main, whole = (sum(read_parts(toc, flag).values(), []) for flag in (False, True))
    assert {CHAPTER, "book/reference/bibliography"} < set(main) < set(whole)
    assert not [page for page in main if re.search("appendices|library|labs", page)]


def test_a_site_that_is_not_built_is_named(tmp_path):
    with pytest.raises(SystemExit, match="build the book first"):
        write_pdf(tmp_path, PARTS, "", "", tmp_path / "book.pdf")
