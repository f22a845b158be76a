"""The built book in Chromium, whether or not it was built with the photographs."""

import re
from functools import cache
from itertools import count
from string import ascii_uppercase
from urllib.parse import unquote, urljoin, urlsplit

import pytest
import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import lmvlib
from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import chapters

SITE = ROOT / "_build" / "html"
NAMES = [
    path.relative_to(ROOT).with_suffix(".html").as_posix()
    for path in [*chapters(), *sorted(BOOK.rglob("*.md"))]
]
DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 800}
each_page = pytest.mark.parametrize("name", NAMES)

# What sticks out of the article, other than inside a box that scrolls.
OVERFLOW = """() => {
  const edge = Math.min(
    document.querySelector('article').getBoundingClientRect().right, innerWidth);
  const scrolls = (e) => e.tagName != 'ARTICLE' && (
    getComputedStyle(e).overflowX != 'visible' || scrolls(e.parentElement));
  const parts = 'article :is(p, img, table, pre, code, dt, .math)';
  return [...document.querySelectorAll(parts)]
    .filter((e) => e.getBoundingClientRect().right > edge + 2)
    .filter((e) => !scrolls(e.parentElement))
    .map((e) => e.outerHTML.slice(0, 120));
}"""
# Inline formulas neither wrap nor scroll: the theme cuts them off.
CLIPPED = """() => [...document.querySelectorAll('article span.math')]
  .filter((e) => e.querySelector('mjx-math').offsetWidth > e.clientWidth + 3)
  .map((e) => e.textContent)"""
WIDE_EQUATIONS = """() => [...document.querySelectorAll('div.math:has(.eqno)')]
  .filter((e) => [e, e.querySelector('mjx-container')]
    .some((box) => box.scrollWidth > box.clientWidth + 2))
  .map((e) => e.id)"""

CUT_OUTPUT = """() => [...document.querySelectorAll('.cell_output .stream pre')]
  .filter((e) => e.scrollWidth > e.clientWidth + 2).map((e) => e.textContent)"""


def chapter_numbers(toc):
    """Each chapter's number or appendix's letter: {"book/foundations/lda": 2}."""
    numbers, letters, found = count(1), iter(ascii_uppercase), {}
    for part in yaml.safe_load(toc.read_text(encoding="utf-8"))["parts"]:
        for chapter in part["chapters"] if part.get("numbered") else []:
            found[chapter["file"]] = next(letters if "style" in part else numbers)
    return found


@cache
def parsed(name):
    return BeautifulSoup((SITE / name).read_bytes(), "html.parser")


@pytest.fixture(scope="module")
def addresses(serve):
    assert SITE.is_dir(), "build the book first: make book"
    return (serve(SITE),)


@each_page
def test_a_page_renders_at_both_widths_in_both_themes(page, name):
    page.goto(name)
    if page.locator("article .math").count():
        page.evaluate("MathJax.startup.promise")
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-merror, mjx-mtext[style*=red]").count() == 0
    assert page.locator("article img:not([alt]), article img[alt='']").count() == 0
    prose = " ".join(page.locator("article :is(p, td)").all_inner_texts())
    prose = re.sub(r"\w\*\*\d", "", prose)  # a power in code is not unrendered bold
    assert not [mark for mark in ("$", "**", "{ref}", "{eq}", "{cite") if mark in prose]
    page.locator(".toggle-hidden").evaluate_all(
        "(folded) => folded.forEach((e) => e.classList.remove('toggle-hidden'))"
    )
    for size, theme in (DESKTOP, "light"), (PHONE, "dark"):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        assert page.evaluate(OVERFLOW) == []
        assert page.evaluate(CLIPPED) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    fixed = "article img:not(figure:has(button.enlarge) .book-figure)"
    assert page.locator(fixed).count() == 0
    page.locator("article details:has(div.math)").evaluate_all(
        "(folded) => folded.forEach((e) => e.open = true)"
    )
    assert page.evaluate(WIDE_EQUATIONS) == []
    assert page.evaluate(CUT_OUTPUT) == []


def test_every_link_within_the_book_leads_somewhere():
    ids = cache(lambda name: {tag["id"] for tag in parsed(name).select("[id]")})
    for name in NAMES:
        for link in parsed(name).select("a[href]"):
            target = urlsplit(urljoin(name, link["href"]))
            path, anchor = unquote(target.path), unquote(target.fragment)
            if not target.scheme:
                assert (SITE / path).is_file(), f"{name}: {link}"
                assert not anchor or anchor in ids(path), f"{name}: {link}"


def test_every_number_starts_with_its_chapters():
    numbers = chapter_numbers(ROOT / "_toc.yml")
    for name in NAMES:
        chapter, article = numbers.get(name.removesuffix(".html")), parsed(name).article
        assert article.h1.text.startswith(f"{chapter}. ") == bool(chapter), name
        for label in article.select(".eqno, .caption-number, .caption-label"):
            assert re.search(rf"[ (]{chapter}\.\d", label.text), f"{name}: {label.text}"


def test_every_figure_of_photographs_has_their_credit_and_shows_or_offers_them():
    for name in NAMES:
        for picture in parsed(name).select("img[data-photos]"):
            figure = picture.find_parent("figure")
            assert figure.select(".credit"), name
            lacking = figure.select("[data-overlay]")
            assert bool(figure.select(".photos button")) == bool(lacking), name


def opening_notebooks():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    parts = [part for part in toc["parts"] if "style" not in part]  # no appendices
    pages = [toc["root"], *(part["chapters"][0]["file"] for part in parts)]
    return [page for page in pages if (ROOT / f"{page}.py").exists()]


@pytest.mark.parametrize("name", opening_notebooks())
def test_a_part_opens_on_a_figure(name):
    assert parsed(f"{name}.html").article.select_one("figure, h2").name == "figure"


def test_a_click_on_a_title_unfolds_its_own_box(page):
    page.goto("book/vocabularies/gibbs_sampler.html")
    page.evaluate("MathJax.startup.promise")
    boxes = page.locator(".admonition.toggle")
    assert page.locator(".solution.toggle").count() > 1
    for opened, box in enumerate(boxes.all(), 1):
        box.locator("> .admonition-title").click(position={"x": 90, "y": 15})
        assert "toggle-hidden" not in box.get_attribute("class")
        assert page.locator(".admonition.toggle:not(.toggle-hidden)").count() == opened


def search(page, query):
    page.goto("book/index.html")
    page.locator(".search-button-field:visible").first.click()
    page.keyboard.type(f"{query}\n")
    return page.locator("ul.search > li > a")


@pytest.mark.parametrize(
    ("query", "name", "text"),
    [
        ("Table 4", "supervision", "Table 4"),
        ("θ", "notation", "proportions"),
        ("n_wt", "notation", "n"),
        ("perplexity", "glossary", "erplexity"),
    ],
)
def test_the_first_result_of_a_search_opens_at_the_match(page, query, name, text):
    search(page, query).first.click()
    expect(page).to_have_url(re.compile(f"/{name}.html#"))
    page.wait_for_load_state()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator("tr:has(:target), :target").first).to_contain_text(text)


def test_a_page_found_by_its_text_opens_at_the_word(page):
    search(page, "scatter").filter(has_text="The Gibbs sampler").first.click()
    matches = "[...document.querySelectorAll('article .highlighted')]"
    in_view = "(e) => Math.abs(e.getBoundingClientRect().top - innerHeight / 2) < 100"
    page.wait_for_function(f"scrollY > 0 && {matches}.some({in_view})")


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_menu_shows_the_current_page(page, size):
    page.set_viewport_size(size)
    page.goto("book/reference/teaching.html")
    if size == PHONE:
        page.locator(".primary-toggle:visible").click()
    expect(page.locator(".bd-sidenav a[aria-current=page]")).to_be_in_viewport()


def test_the_opening_page_says_what_the_book_is_before_how_to_install_it():
    text = parsed("book/index.html").article.text
    assert text.index("This book derives") < text.index("pip install")


def test_the_menu_works_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("book/index.html")
    page.locator(".primary-toggle:visible").click()
    page.locator("dialog").get_by_role("link", name="Patches and words").click()
    expect(page.locator("article h1")).to_contain_text("Patches and words")
    page.wait_for_load_state()
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_a_slider_changes_the_picture(page):
    page.goto("book/segmentation/documents.html")
    player = page.locator(".book-player").first
    picture, label = player.locator("img:visible"), player.locator("output")
    first, words = picture.get_attribute("src"), label.inner_text()
    player.locator("input").press("End")
    assert picture.get_attribute("src") != first and label.inner_text() != words
    player.locator("input").press("Home")
    expect(label).to_have_text(words)
    player.get_by_role("button", name="Play").click()
    expect(label).not_to_have_text(words)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_equation_leads_to_highlighted_source(page, size):
    page.set_viewport_size(size)
    paper_map, links = "book/reference/paper_map.html", []
    for row in parsed(paper_map).select("tr"):
        if number := re.match(r"Equation (\d+)", row.text.strip()):
            assert row.select("a[href*='#equation-']"), row.text
            links.append((number[1], row.select_one("a[href*='#code-']")["href"]))
    assert len(links) == 11 + 4
    # Backwards, so a page opens at its last equation, which typesetting moves most.
    for number, link in reversed(links):
        page.goto(urljoin(paper_map, link))
        page.wait_for_function("!document.querySelector('.math:not(:has(mjx-math))')")
        excerpt = page.locator(".excerpt:target")
        named = re.compile(rf"[Ee]quations? (\d+ and )?{number}\b")
        expect(excerpt).to_contain_text(named)
        expect(excerpt.locator(".hll").first).to_be_in_viewport()
        expect(excerpt.locator(".hll").first).not_to_have_css("box-shadow", "none")


@pytest.mark.parametrize("name", [n for n in NAMES if "/library/" in n])
def test_code_stands_whole_beside_its_prose_or_on_a_phone_below(page, name):
    page.goto(name)
    page.evaluate("MathJax.startup.promise")
    scrolling = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth + 2)"
    boxes = page.locator(".excerpt :is(pre, div.math, div.math mjx-container)")
    assert boxes.evaluate_all(scrolling + ".map((e) => e.textContent)") == []
    parts = page.locator(".excerpt > .prose").first, page.locator(".code").first
    prose, code = (part.bounding_box() for part in parts)
    assert code["x"] >= prose["x"] + prose["width"]
    page.set_viewport_size(PHONE)
    prose, code = (part.bounding_box() for part in parts)
    assert code["y"] >= prose["y"] + prose["height"] - 1


def test_every_entry_of_the_api_leads_to_its_source(page):
    api = "book/reference/api.html"
    entries = {entry["id"]: entry for entry in parsed(api).select("dt.sig")}
    assert set(entries) >= {
        *(f"lmvlib.{name}" for name in lmvlib.__all__),
        *(f"lmvlib.datasets.{name}" for name in lmvlib.datasets.__all__),
        *(f"lmvlib.{name}.transform" for name in ("DenseSIFT", "PatchFeatures")),
    }
    targets = []
    for name, entry in entries.items():
        link = entry.select_one("a:has(.viewcode-link)")
        assert link, name
        targets.append((urljoin(api, link["href"]), name.rpartition(".")[2]))
    for target, name in sorted(targets):  # so that each file is loaded once
        page.goto(target)
        source = page.locator(".definition:target")
        expect(source).to_be_in_viewport()
        expect(source).to_contain_text(
            re.compile(rf"(def|class) {name}\b|{name}( =|:)")
        )
