"""Data flows one way between the library's folders, as its imports show."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "lmvlib").rglob("*.py"))
# A part may import from itself and from earlier stages.
STAGES = [
    {"_support"},
    {"io"},
    {"datasets", "features"},
    {"models"},
    {"classifier", "segmenter"},
    {"plot", "saving"},
    {"__init__"},
    {"study"},
]
STAGE = {part: k for k, parts in enumerate(STAGES) for part in parts}
FILES_AND_PLOTS = {"io", "datasets", "os", "pathlib", "pooch", "PIL", "matplotlib"}


def imports(source):
    """Yield the module and the name, or "", of every import at any depth."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((module, alias.name) for alias in node.names)


def against_the_flow(part, source):
    """The imports in `source` that a module of `part` may not make."""
    found = []
    for module, name in imports(source):
        target, *rest = f"{module}.{name}".split(".")
        wrong = target == ""  # a relative import would hide where it leads
        if target == "lmvlib":
            target = rest[0] if rest[0] in STAGE else "__init__"
            wrong = target != part and STAGE[target] >= STAGE[part]
            if (part, target) == ("saving", "__init__"):  # it reads the exports
                wrong = False
        if wrong or (part == "models" and target in FILES_AND_PLOTS):
            found.append(module)
    return found


def part_of(path):
    return path.relative_to(ROOT).with_suffix("").parts[1]


def test_imports_follow_the_flow():
    assert {part_of(path) for path in FILES} == set(STAGE)
    for path in FILES:
        assert against_the_flow(part_of(path), path.read_bytes()) == [], path


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("io", "def load():\n    from lmvlib.segmenter import Segmenter"),
        ("io", "import lmvlib"),
        ("features", "from lmvlib import GibbsLDA"),
        ("features", "from lmvlib import datasets"),
        ("features", "from ..models import GibbsLDA"),
        ("models", "import lmvlib.io.images"),
        ("models", "import matplotlib.pyplot as plt"),
        ("segmenter", "from lmvlib.study import plots"),
    ],
)
def test_an_import_against_the_flow_is_caught(part, source):
    assert against_the_flow(part, source)


def test_names_are_imported_from_the_module_that_defines_them():
    """Otherwise a record would depend on all that a package re-exports."""
    for path in FILES:
        if part_of(path) == "study" or path.name == "__init__.py":
            continue
        for module, name in imports(path.read_bytes()):
            if module.startswith("lmvlib."):
                home = ROOT / (module.replace(".", "/") + ".py")
                assert home.is_file(), (path, module)
                assert name not in {n for _, n in imports(home.read_bytes())}, path


def test_packages_only_re_export():
    for path in (ROOT / "lmvlib").rglob("__init__.py"):
        for node in ast.parse(path.read_bytes()).body[1:]:  # after the docstring
            assert ast.unparse(node).startswith(("from lmvlib", "__all__ =")), path
