"""Execute chapters: python -m tools.chapters ACTION [NAME ...]."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

from lmvlib.io.atomic import replacing
from lmvlib.study.storage import BOOK, CACHE, ROOT
from tools.recording import REDONE

NO_DATA = str(CACHE / "no-data")
DEEP = "learnt_features"  # its experiments need torch
WHEEL = f"lmvlib-{version('lmvlib')}-py3-none-any.whl"


def chapters(names: list[str] | None = None) -> list[Path]:
    """The named chapters' .py files, or all of them."""
    found = {path.stem: path for path in sorted(BOOK.rglob("[!.]*.py"))}
    found = {k: p for k, p in found.items() if ".ipynb_checkpoints" not in p.parts}
    for name in names or []:
        if Path(name).stem not in found:
            sys.exit(f"there is no chapter {name!r}; choose from {', '.join(found)}")
    return [found[Path(name).stem] for name in names or found]


def experiments(chapter: Path, verb: str = "run") -> set[str]:
    """The names that a chapter passes to `records.run`, or to `records.load`."""
    text = chapter.read_text(encoding="utf-8")
    return set(re.findall(rf'records\.{verb}\(\s*"(\w+)"', text))


def makers_first(paths: list[Path]) -> list[Path]:
    """Order chapters so that each comes after those whose records it loads."""
    maker = {name: path for path in paths for name in experiments(path)}
    needs = {
        path: {maker.get(name, path) for name in experiments(path, "load")} - {path}
        for path in paths
    }
    return list(TopologicalSorter(needs).static_order())


def refresh(chapter: Path) -> None:
    """Write a chapter's notebook from its .py file, executed without the data."""
    notebook = jupytext.read(chapter)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # fixed ids keep diffs small
    NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": chapter.parent}},
    ).execute(env=os.environ | {"LMV_DATA": NO_DATA, "LMV_COMMITTED": "1"})
    notebook.metadata = {
        "kernelspec": {
            "display_name": "Python 3",
            "language": "python",
            "name": "python3",
        },
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    with replacing(chapter.with_suffix(".ipynb")) as temporary:
        nbformat.write(notebook, temporary)
    chapter.touch()  # jupytext refuses to open a pair whose notebook is the newer


def pair_problem(chapter: Path) -> str | None:
    """Why a chapter's notebook needs refreshing, if it does."""
    path, advice = chapter.with_suffix(".ipynb"), f"make refresh CHAPTER={chapter.stem}"
    if not path.exists():
        return f"{path.name} is missing: {advice}"
    pair = jupytext.read(chapter).cells, nbformat.read(path, 4).cells
    text, notebook = (
        [(c.cell_type, c.source, c.metadata.get("tags", [])) for c in cells]
        for cells in pair
    )
    if text != notebook:
        return f"{path.name} differs from {chapter.name}: {advice}"
    if any(c.cell_type == "code" and not c.execution_count for c in pair[1]):
        return f"{path.name} has a cell that is not executed: {advice}"
    return None


def execute(chapter: Path, action: str) -> int:
    """Do an action of tools/recording.py for a chapter, and return the exit status."""
    env = os.environ | {"MPLBACKEND": "agg", "LMV_COMMITTED": "1"}
    command = [sys.executable, "-m", "tools.recording", action, str(chapter)]
    return subprocess.run(command, cwd=ROOT, env=env).returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["refresh", "reproduce", "accept", "check"])
    parser.add_argument("names", nargs="*", help="chapters; all if none is named")
    parser.add_argument("--all", action="store_true", help="redo existing records too")
    args = parser.parse_args()
    action = "all" if args.all and args.action == "reproduce" else args.action
    if action == "all":
        if REDONE.exists():
            print(f"Resuming an interrupted run. To start again, remove {REDONE}.")
        REDONE.mkdir(parents=True, exist_ok=True)
    failed = []
    for chapter in makers_first(chapters(args.names)):
        if action == "refresh":
            print(f"Refreshing {chapter.stem}", flush=True)
            refresh(chapter)
        elif chapter.stem == DEEP and not (args.names or find_spec("torch")):
            print(f"Skipping {DEEP}, which needs `make deep`", flush=True)
        elif experiments(chapter):
            print(f"Running {chapter.stem}", flush=True)
            if execute(chapter, action):
                failed.append(chapter.stem)
    if failed:
        sys.exit(f"{', '.join(failed)} failed; finished records are kept")
    if action == "all":
        shutil.rmtree(REDONE)


if __name__ == "__main__":
    main()
