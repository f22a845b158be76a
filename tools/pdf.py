"""Print a built site into one PDF: python -m tools.pdf SITE FILE [--all].

Chromium prints each page, and pypdf joins them. Set CHROMIUM if the program has
another name.
"""

import argparse
import html
import io
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml
from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle
from pypdf.generic import ArrayObject, Fit, NameObject

from lmvlib.io.atomic import replacing
from lmvlib.study.storage import ROOT
from tools.chromium import find_chromium

STYLE, SCRIPT = (Path(__file__).with_suffix(kind) for kind in (".css", ".js"))
# While a page is printed its links lead here, which marks them for `_join_links`.
INSIDE = "https://book.invalid/"
SCALE = 0.75
WIDTH = 850  # of the text in pixels: A4 less the margins of pdf.css, over SCALE

LAST_OF_MAIN_TEXT = "To look things up"  # a caption in _toc.yml

Parts = dict[str, list[str]]  # the pages under each part's caption


def write_pdf(site: Path, parts: Parts, title: str, author: str, file: Path) -> None:
    """Print the pages of `site`, after a title page and the contents."""
    program = find_chromium()
    names = [name for part in parts.values() for name in part]
    if missing := [name for name in names if not (site / f"{name}.html").exists()]:
        sys.exit(f"{site} has no {missing[0]}.html: build the book first")
    book, contents = PdfWriter(), ""
    places: dict[str, tuple[Any, Any]] = {}  # the sheet and height of each "page#id"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page(
            viewport={"width": WIDTH, "height": 1200}, color_scheme="light"
        )
        tab.emulate_media(media="print")
        for caption, pages in parts.items():
            first = len(book.pages)
            contents += f"<h3>{html.escape(caption)}</h3>"
            for name in pages:
                print(f"Printing {name}", flush=True)
                start = len(book.pages)
                tab.goto((site / f"{name}.html").resolve().as_uri())
                tab.add_style_tag(path=STYLE)
                root = f"{site.resolve().as_uri()}/"
                settings = [root, INSIDE, names, start + 1]
                heading, sections = tab.evaluate(SCRIPT.read_text("utf-8"), settings)
                printed = _print(tab)
                sheets = [book.add_page(sheet) for sheet in printed.pages]
                places[f"{name}.html#"] = sheets[0], sheets[0].mediabox.top
                for anchor, place in printed.named_destinations.items():
                    sheet = sheets[printed.get_destination_page_number(place) or 0]
                    places[f"{name}.html#{unquote(anchor[1:])}"] = sheet, place.top
                if start == first:
                    part = (
                        book.add_outline_item(title=caption, page_number=start)
                        if caption
                        else None
                    )
                entry = book.add_outline_item(
                    title=heading, page_number=start, parent=part, is_open=False
                )
                for anchor, words in sections:
                    sheet, top = places[f"{name}.html#{anchor}"]
                    book.add_outline_item(
                        title=words,
                        page_number=sheet,
                        parent=entry,
                        fit=Fit.xyz(0, top),
                    )
                contents += f"""<a href="{INSIDE}{name}.html#">
                    <span>{html.escape(heading)}</span><span>{start + 1}</span></a>"""
        tab.goto("about:blank")
        tab.set_content(f"""<body class="front"><h1>{html.escape(title)}</h1>
            <p>{html.escape(author)}</p><p>The site also has the code of each figure,
            and interactive figures where this copy has one picture.</p>
            <h2>Contents</h2>{contents}""")
        tab.add_style_tag(path=STYLE)
        front = _print(tab).pages
    for number, sheet in enumerate(front):
        book.insert_page(sheet, number)
    _join_links(book, places)
    book.set_page_label(0, len(front) - 1, PageLabelStyle.LOWERCASE_ROMAN)
    book.set_page_label(len(front), len(book.pages) - 1, PageLabelStyle.DECIMAL)
    book.add_metadata({"/Title": title, "/Author": author})
    with replacing(file) as temporary:
        book.write(temporary)


def _print(tab: Page) -> PdfReader:
    return PdfReader(io.BytesIO(tab.pdf(scale=SCALE, prefer_css_page_size=True)))


def _join_links(book: PdfWriter, places: dict[str, tuple[Any, Any]]) -> None:
    """Make each link to a page of the site a jump within the PDF."""
    for link in (a.get_object() for s in book.pages for a in s.get("/Annots", [])):
        address = unquote(link.get("/A", {}).get("/URI", ""))
        if address.startswith(INSIDE):
            name, _, anchor = address.removeprefix(INSIDE).partition("#")
            sheet, top = places.get(f"{name}#{anchor}", places[f"{name}#"])
            fit = Fit.xyz(0, top)
            del link["/A"]
            jump = [sheet.indirect_reference, fit.fit_type, *fit.fit_args]
            link[NameObject("/Dest")] = ArrayObject(jump)


def read_parts(toc: dict[str, Any], everything: bool) -> Parts:
    """The pages of the main text in `_toc.yml`, or of `everything`."""
    parts = {"": [toc["root"]]}
    for part in toc["parts"]:
        parts[part["caption"]] = [chapter["file"] for chapter in part["chapters"]]
        if part["caption"] == LAST_OF_MAIN_TEXT and not everything:
            break
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="the folder of the built pages")
    parser.add_argument("file", type=Path, help="the PDF to write")
    parser.add_argument("--all", action="store_true", help="also labs and appendices")
    args = parser.parse_args()
    toc, config = (
        yaml.safe_load((ROOT / name).read_bytes())
        for name in ("_toc.yml", "_config.yml")
    )
    parts = read_parts(toc, everything=args.all)
    write_pdf(args.site, parts, config["title"], config["author"], args.file)
    print(f"Wrote {args.file}")


if __name__ == "__main__":
    main()
