"""The built book's plain notebooks, against its pages and the tested notebooks."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from urllib.parse import urldefrag

import nbformat
import pytest
from bs4 import BeautifulSoup

from lmvlib.study import records
from lmvlib.study.record_files import read
from lmvlib.study.storage import ROOT
from tools.chapters import WHEEL, chapters, experiments
from tools.links import addresses
from tools.solutions import is_lab, unsolved

SITE = ROOT / "_build" / "html"
RAW = re.compile(
    r"(?<!`)\{[\w:-]+\}\}?`(?![,)])[^`\n]*|(?:```|:::) *\{.*|^\([\w-]+\)=|^\{[.#].*"
    r"|^:(?:label|class):|\$\$ *\([\w-]+\)",
    re.MULTILINE,
)
each_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda p: p.stem)


@cache
def cells(chapter):
    notebook = nbformat.read(SITE / "notebooks" / f"{chapter.stem}.ipynb", 4)
    nbformat.validate(notebook)
    return notebook.cells[1:]  # the first installs the library


def prose(chapter):
    texts = [cell.source for cell in cells(chapter) if cell.cell_type == "markdown"]
    outputs = [o for cell in cells(chapter) for o in cell.get("outputs", [])]
    return "\n".join(
        texts + [o.get("data", {}).get("text/markdown", "") for o in outputs]
    )


def statements(cells):
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    return ast.parse("\n".join(code)).body


@cache
def page(name):
    return BeautifulSoup((SITE / name).read_bytes(), "html.parser")


@cache
def ids(name):
    return {tag["id"] for tag in page(name).select("[id]")}


@each_chapter
def test_nothing_raw_is_left(chapter):
    for text in prose(chapter), *(cell.source for cell in cells(chapter)):
        assert RAW.findall(text) == []


@each_chapter
def test_the_numbers_are_those_of_the_page(chapter):
    built = page(chapter.relative_to(ROOT).with_suffix(".html").as_posix())
    for selector, pattern in {
        ".eqno": r"\\tag\{([\w.]+)\}",
        ".exercise .caption-number": r"### Exercise ([\w.]+)",
        "figure .caption-label": r"\*\*Fig\. ([\w.]+)\*\*",
        ".table-caption .caption-label": r"\*\*Table (\w+\.\d+)\*\*",
    }.items():
        if is_lab(chapter) and selector.startswith("figure"):
            continue  # its download has no outputs
        shown = [
            re.search(r"(\w+\.)?\d+", tag.text)[0] for tag in built.select(selector)
        ]
        assert sorted(re.findall(pattern, prose(chapter))) == sorted(shown)


@each_chapter
def test_every_link_leads_somewhere(chapter):
    site, _ = addresses(student=False)
    for address in re.findall(
        r"\]\((\S+?)\)", re.sub(r"\$[^$]+\$", "", prose(chapter))
    ):
        if address.startswith("#"):
            assert f'<a id="{address[1:]}">' in prose(chapter), address
            continue
        assert re.match("https?://", address) and "localhost" not in address
        if site and address.startswith(site):
            name, anchor = urldefrag(address.removeprefix(site))
            assert anchor in ids(name) | {""}, address


@each_chapter
def test_only_strings_differ_from_the_tested_code_and_none_in_an_experiment(chapter):
    def skeleton(node):
        text = ast.Constant | ast.JoinedStr
        if isinstance(node, text) and isinstance(getattr(node, "value", ""), str):
            return "a string"
        if isinstance(node, ast.AST):
            return type(node), [skeleton(value) for _, value in ast.iter_fields(node)]
        return list(map(skeleton, node)) if isinstance(node, list) else node

    committed = nbformat.read(chapter.with_suffix(".ipynb"), 4).cells
    tested = statements(unsolved(committed) if is_lab(chapter) else committed)
    offered = statements(cells(chapter))
    assert skeleton(offered) == skeleton(tested)
    changed = {
        node.id if isinstance(node, ast.Name) else node.name
        for old, new in zip(tested, offered)
        if ast.dump(old) != ast.dump(new)
        for node in ([old] if hasattr(old, "name") else ast.walk(old))
        if hasattr(node, "name") or isinstance(getattr(node, "ctx", 0), ast.Store)
        if isinstance(node, ast.Name | ast.FunctionDef | ast.ClassDef)
    }
    for name in experiments(chapter):
        code = read(next((records.RESULTS / name).glob("*.json"))).get("code")
        assert not changed & set(code or ()), f"a role there makes {name} stale"


def test_the_first_cell_installs_all_that_a_chapter_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["study"]
    packages = {re.match(r"[\w-]+", line)[0] for line in wanted} | {"ipython"}
    modules = {
        module
        for module, names in packages_distributions().items()
        if packages & {name.lower().replace("_", "-") for name in names}
    }
    for chapter in chapters():
        imported = {
            getattr(node, "module", alias.name).partition(".")[0]
            for node in statements(cells(chapter))
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        assert imported - modules - sys.stdlib_module_names <= {
            "lmvlib",
            "data_scripts",
        }


@each_chapter
def test_a_page_offers_its_notebook_and_the_wheel(chapter):
    name = chapter.relative_to(ROOT).with_suffix(".html").as_posix()
    links = page(name).select(".btn-download-source-button, .how-to-run a")
    files = [f"{chapter.stem}.ipynb"] * 2 + [WHEEL]
    for link, file in zip(links, files, strict=True):
        assert ((SITE / name).parent / link["href"]).samefile(SITE / "notebooks" / file)
