"""Execute the chapters side by side before Sphinx reads them, and keep their outputs.

MyST-NB takes a chapter from the cache if its code cells are unchanged. The cache's
folder is named after everything else that can change an output.
With LMV_STORED=1 nothing is executed, and the pages show the committed outputs.
"""

import hashlib
import os
import shutil
import sys
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import nbformat
from joblib import Parallel, delayed
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from jupyter_cache.executors.utils import single_nb_execution
from sphinx.errors import SphinxError
from sphinx.util.logging import getLogger

from lmvlib.datasets import data_home
from lmvlib.study.library import is_edited
from lmvlib.study.storage import BOOK, CACHE, ROOT

EXECUTED = CACHE / "executed"


def surroundings() -> str:
    """A hash of the library, the records, the packages and which data is here."""
    files = [*(ROOT / "lmvlib").rglob("*"), *BOOK.glob("*.csv"), *BOOK.rglob("*.json")]
    packages = sorted({(one.name, one.version) for one in distributions()})
    data = sorted((p, p.stat().st_mtime_ns) for p in data_home().glob("[!.]*/**/*"))
    digest = hashlib.sha256(repr((sys.version, packages, data, is_edited())).encode())
    for path in sorted(files):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path) + path.read_bytes())
    return digest.hexdigest()[:16]


def choose_cache(app: Any, config: Any) -> None:
    """Name the cache, and remove those of other surroundings."""
    if os.environ.get("LMV_STORED"):
        config.nb_execution_mode = "off"
    if config.nb_execution_mode == "cache":
        folder = EXECUTED / surroundings()
        for old in set(EXECUTED.glob("*")) - {folder}:
            shutil.rmtree(old)
        config.nb_execution_cache_path = str(folder)


def fill_cache(app: Any, env: Any, names: list[str]) -> None:
    """Execute those of the pages about to be read that the cache lacks."""
    if app.config.nb_execution_mode != "cache":
        return
    cache, todo = get_cache(app.config.nb_execution_cache_path), {}
    for path in (Path(env.doc2path(name)) for name in names):
        if path.suffix == ".ipynb":
            notebook = nbformat.read(path, 4)
            try:
                cache.match_cache_notebook(notebook)
            except KeyError:
                todo[path] = notebook

    def execute(path: Path) -> tuple[Path, Any]:
        timeout = app.config.nb_execution_timeout
        return path, single_nb_execution(todo[path], str(path.parent), timeout, False)

    # Threads are enough: each waits for a kernel. The longest chapters go first.
    order = sorted(todo, key=lambda path: -len(todo[path].cells))
    parallel = Parallel(-1, backend="threading", return_as="generator_unordered")
    failures = []
    for path, result in parallel(map(delayed(execute), order)):
        if result.err:
            failures.append(f"{path.name} failed. {result.err}")
        else:
            getLogger(__name__).info(f"Executed {path.stem} in {result.time:.0f} s")
            bundle = CacheBundleIn(result.nb, str(path))
            cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
    if failures:
        raise SphinxError("\n".join(failures))


def setup(app: Any) -> None:
    app.connect("config-inited", choose_cache)
    app.connect("env-before-read-docs", fill_cache)
