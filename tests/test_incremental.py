"""A build that writes only the edited page keeps the search whole."""

import io

from sphinx.application import Sphinx
from sphinx.search import js_index
from sphinx.util.docutils import docutils_namespace

FILES = {
    "conf.py": "extensions = ['myst_parser', 'tools.incremental']\n"
    "source_suffix = {'.md': 'markdown'}",
    "index.md": "# One\n```{toctree}\nother\n```\n```{index} urn\n```\nOld prose.\n",
    "other.md": "# Two\n```{index} sweep\n```\nProse.\n",
}


def build(folder):
    """The search's index entries, each with its pages."""
    out = folder / "out"
    with docutils_namespace():
        log = io.StringIO()
        Sphinx(folder, folder, out, out / "trees", "html", None, None, log).build()
    index = js_index.loads((out / "searchindex.js").read_text(encoding="utf-8"))
    return {
        name: [index["docnames"][number] for number, _, _ in places]
        for name, places in index["indexentries"].items()
    }


def test_the_search_keeps_the_entries_of_a_page_that_is_not_written_again(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert build(tmp_path) == {"urn": ["index"], "sweep": ["other"]}
    untouched = tmp_path / "out" / "other.html"
    written = untouched.stat().st_mtime_ns

    edited = FILES["index.md"].replace("urn", "bag")
    (tmp_path / "index.md").write_text(edited)
    assert build(tmp_path) == {"bag": ["index"], "sweep": ["other"]}
    assert untouched.stat().st_mtime_ns == written
