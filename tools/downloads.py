"""Offer each chapter as a plain notebook, in one folder with the library's wheel.

The workflow also pushes that folder to the branch `BRANCH`, because Colab and Binder
open notebooks from a repository and not from a site.
"""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from nbformat.v4 import new_code_cell

from lmvlib.study.storage import ROOT
from tools.chapters import WHEEL
from tools.links import LOCAL, link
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
    if site == LOCAL:
        about = f"""Install the library, from its wheel beside this notebook.
# The links lead to the book at {site}: run `make serve`."""
        wheel = f"{WHEEL}[study]"
    source = FIRST_CELL.format(about=about, version=WHEEL.split("-")[1], wheel=wheel)
    return new_code_cell(source, id="install")


def _notebook(app: Any, page: str) -> str | None:
    """The name of a chapter's download, or None for any other page."""
    path = Path(app.env.doc2path(page))
    return path.name if path.suffix == ".ipynb" else None


def write_folder(app: Any, error: Exception | None) -> None:
    """Write every download afresh: a change to one page can renumber another."""
    if error:
        return
    folder = Path(app.outdir, FOLDER)
    shutil.rmtree(folder, ignore_errors=True)
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d"]
    subprocess.run([*command, folder], cwd=ROOT, check=True, capture_output=True)
    (folder / "requirements.txt").write_text(f"./{WHEEL}[study]\n")  # both for Binder
    (folder / "runtime.txt").write_text("python-3.11\n")
    for page in app.env.found_docs:
        if name := _notebook(app, page):
            # The committed file: what the build executed may show photographs.
            notebook = nbformat.read(app.env.doc2path(page), 4)
            cells = unsolved(notebook.cells) if app.config.student else notebook.cells
            cells = handout(notebook.cells) if is_lab(page) else cells
            labels = page_labels(app, page)
            cells = plain_cells(cells, partial(link, app, page), labels)
            notebook.cells = [first_cell(app.config.site), *cells]
            nbformat.write(notebook, folder / name)


def say_how_to_run(app: Any, tree: nodes.document, page: str) -> None:
    """Add a line under a chapter's title."""
    if (name := _notebook(app, page)) and (title := tree.next_node(nodes.title)):
        folder = "../" * page.count("/") + FOLDER
        line = f"""<p class="how-to-run">To run <a href="{folder}/{name}" download>this
notebook</a>, get <a href="{folder}/{app.config.wheel}">the library</a>,
<code>pip install "{app.config.wheel}[notebook]"</code>, and start
<code>jupyter lab</code>.</p>"""
        title.parent.insert(
            title.parent.index(title) + 1, nodes.raw("", line, format="html")
        )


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
    app.setup_extension("tools.links")
    app.add_config_value("wheel", WHEEL, "html")  # a new version rewrites the pages
    app.connect("config-inited", _copy_no_source)
    app.connect("doctree-resolved", say_how_to_run)
    app.connect("html-page-context", set_buttons, priority=600)  # after the theme
    app.connect("build-finished", write_folder)
