"""Offer each chapter as a plain notebook, in one folder with the library's wheel.

The workflow also pushes that folder to the branch `BRANCH`, because Colab and Binder
open notebooks from a repository and not from a site.
"""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from nbformat.v4 import new_code_cell

from lmvlib.study.storage import BOOK, ROOT
from tools.chapters import WHEEL
from tools.links import link
from tools.numbering import page_labels
from tools.plain import plain_cells
from tools.solutions import handout, is_lab, unsolved

FOLDER, BRANCH = "notebooks", "plain-notebooks"
FIRST_CELL = """\
# {about}
from importlib import metadata, util

if (
    not all(map(util.find_spec, ["lmvlib", "arviz_stats", "matplotlib", "pandas"]))
    or metadata.version("lmvlib") != "{version}"
):
    %pip install --quiet "{wheel}\""""
LAUNCHERS = {
    "Colab": (
        "https://colab.research.google.com/github/{}/blob/{}/{}",
        "logo_colab.png",
    ),
    "Binder": (
        "https://mybinder.org/v2/gh/{}/{}?urlpath=lab/tree/{}",
        "logo_binder.svg",
    ),
}


def first_cell(site: str) -> nbformat.NotebookNode:
    """The cell that installs the library, unless it is there."""
    about = f"Install the library. The book is at {site}"
    wheel = f"lmvlib[study] @ {site}{FOLDER}/{WHEEL}"
    if not site:
        about = "Install the library, from its wheel beside this notebook."
        wheel = f"{WHEEL}[study]"
    source = FIRST_CELL.format(about=about, version=WHEEL.split("-")[1], wheel=wheel)
    return new_code_cell(source, id="install")


def _notebook(app: Any, page: str) -> str | None:
    """The name of a chapter's download, or None for any other page."""
    path = Path(app.env.doc2path(page))
    return path.name if path.suffix == ".ipynb" else None


def _last_change_to_the_wheel() -> float:
    """When what the wheel holds last changed. A deletion shows in its folder's time."""
    folders = "lmvlib", "data_scripts", "book/results"
    paths = [ROOT / "pyproject.toml", ROOT / "README.md", *BOOK.glob("*.csv")]
    for folder in folders:
        paths += [ROOT / folder, *(ROOT / folder).rglob("*")]
    return max(p.stat().st_mtime for p in paths if "__pycache__" not in p.parts)


def write_wheel(folder: Path) -> None:
    """Build the library's wheel, unless the one in `folder` is current."""
    wheel = folder / WHEEL
    if not wheel.exists() or wheel.stat().st_mtime < _last_change_to_the_wheel():
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d"]
        subprocess.run([*command, folder], cwd=ROOT, check=True, capture_output=True)
    (folder / "requirements.txt").write_text(f"./{WHEEL}[study]\n")  # both for Binder
    (folder / "runtime.txt").write_text("python-3.11\n")


def write_notebook(app: Any, page: str, file: Path) -> None:
    # The committed file: what the build executed may show photographs.
    notebook = nbformat.read(app.env.doc2path(page), 4)
    cells = unsolved(notebook.cells) if app.config.student else notebook.cells
    if is_lab(page):
        cells = handout(notebook.cells)
    cells = plain_cells(cells, cache(partial(link, app, page)), page_labels(app, page))
    notebook.cells = [first_cell(app.config.site), *cells]
    nbformat.write(notebook, file)


def write_folder(app: Any, error: Exception | None) -> None:
    """Write the wheel, and each download that is older than its page."""
    if error:
        return
    folder = Path(app.outdir, FOLDER)
    pages = {name: p for p in app.env.found_docs if (name := _notebook(app, p))}
    for file in folder.glob("*"):
        if file.name not in (WHEEL, *pages):
            file.unlink()
    write_wheel(folder)
    for name, page in pages.items():
        file, html = folder / name, Path(app.outdir, f"{page}.html")
        if not file.exists() or file.stat().st_mtime < html.stat().st_mtime:
            write_notebook(app, page, file)


def say_how_to_run(app: Any, tree: nodes.document, page: str) -> None:
    """Add a line under a chapter's title, or at the end of the opening page."""
    if (name := _notebook(app, page)) and (title := tree.next_node(nodes.title)):
        folder = "../" * page.count("/") + FOLDER
        line = f"""<p class="how-to-run">To run <a href="{folder}/{name}" download>this
notebook</a>, get <a href="{folder}/{app.config.wheel}">the library</a>,
<code>pip install "{app.config.wheel}[notebook]"</code>, and start
<code>jupyter lab</code>.</p>"""
        section = title.parent
        is_opening = page == app.config.root_doc
        place = len(section) if is_opening else section.index(title) + 1
        section.insert(place, nodes.raw("", line, format="html"))


def set_buttons(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
    """Point the download button at the plain notebook, and add Colab's and Binder's."""
    name, groups = _notebook(app, page), context["header_buttons"]
    for buttons in (group.get("buttons", []) for group in groups):
        for button in [b for b in buttons if b["label"] == "download-source-button"]:
            button["url"] = context["pathto"](f"{FOLDER}/{name}", True)
            button["tooltip"] = "Download the notebook"
            if not name:
                buttons.remove(button)
    if name and app.config.repository:
        launchers = [
            {
                "type": "link",
                "text": service,
                "tooltip": f"Open in {service}",
                "icon": f"_static/images/{logo}",
                "url": address.format(app.config.repository, BRANCH, name),
            }
            for service, (address, logo) in LAUNCHERS.items()
        ]
        group = {"type": "group", "label": "launch-buttons", "icon": "fas fa-rocket"}
        groups.insert(0, group | {"tooltip": "Run this chapter", "buttons": launchers})


def _copy_no_source(app: Any, config: Any) -> None:
    config.html_copy_source = False  # a source has roles, and solutions


def setup(app: Any) -> None:
    app.setup_extension("tools.incremental")
    app.setup_extension("tools.links")
    app.add_config_value("wheel", WHEEL, "html")  # a new version rewrites the pages
    app.connect("config-inited", _copy_no_source)
    app.connect("doctree-resolved", say_how_to_run)
    app.connect("html-page-context", set_buttons, priority=600)  # after the theme
    app.connect("build-finished", write_folder)
