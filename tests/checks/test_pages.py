"""The built book in Chromium. Set CHROMIUM if the program has another name."""

import os
import re
import shutil
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

import lmvlib
from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import WHEEL, chapters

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


@cache
def parsed(name):
    return BeautifulSoup((SITE / name).read_bytes(), "html.parser")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    assert SITE.is_dir(), "build the book first: make book"
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(Quiet, directory=SITE)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert program, "install Chromium, or set CHROMIUM to a browser of its family"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address):
    """A tab that may reach nothing but the book, and must log no error."""
    page, errors = browser.new_page(base_url=address, viewport=DESKTOP), []
    page.on("console", lambda m: m.type == "error" and errors.append(m.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    yield page
    page.close()
    assert errors == []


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


def test_every_link_within_the_book_leads_somewhere():
    ids = cache(lambda name: {tag["id"] for tag in parsed(name).select("[id]")})
    for name in NAMES:
        for link in parsed(name).select("a[href]"):
            target = urlsplit(urljoin(name, link["href"]))
            path, anchor = unquote(target.path), unquote(target.fragment)
            if not target.scheme:
                assert (SITE / path).is_file(), f"{name}: {link}"
                assert not anchor or anchor in ids(path), f"{name}: {link}"


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_a_chapter_offers_its_tested_notebook_and_the_wheel(chapter):
    built = SITE / chapter.relative_to(ROOT).with_suffix(".html")
    soup = BeautifulSoup(built.read_bytes(), "html.parser")
    notebook = built.parent / soup.select_one(".btn-download-source-button")["href"]
    assert notebook.read_bytes() == chapter.with_suffix(".ipynb").read_bytes()
    assert soup.select_one(".how-to-run a")["href"].endswith(WHEEL)


def test_search_finds_a_chapter(page):
    page.goto("book/index.html")
    page.locator(".search-button-field:visible").first.click()
    page.keyboard.type("Wishart\n")
    expect(page.locator("ul.search")).to_contain_text("The Gibbs sampler")


def test_the_menu_works_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto("book/index.html")
    page.locator(".primary-toggle:visible").click()
    page.locator("dialog").get_by_role("link", name="Patches and descriptors").click()
    expect(page.locator("article h1")).to_contain_text("Patches and descriptors")


@pytest.mark.parametrize(
    "name", ["foundations/lda", "vocabularies/gibbs_sampler", "segmentation/documents"]
)
def test_a_slider_changes_the_picture(page, name):
    page.goto(f"book/{name}.html")
    player = page.locator(".book-player")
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
