"""Check a folder of handed-in notebooks, and write a table of the results.

This RUNS THE STUDENTS' CODE, with all of your rights. Use a virtual machine or a
container that holds nothing else.
"""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

# The functions that each lab asks for.
LABS = {
    "gibbs": ["sweep"],
    "e_step": ["e_step", "elbo"],
    "words": ["normal_wishart_update", "word_step"],
    "documents": ["document_sweep"],
}
COLUMNS = "notebook", "function", "result", "message"


def mark(notebook: Path, functions: list[str], timeout: float) -> list[list[str]]:
    """Run a notebook in a process of its own. Return a row for each function.

    A row holds the function's name, its result and a message.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        worker = [sys.executable, "-m", "lmvlib.study.labs.marking_worker"]
        process = subprocess.Popen(
            [*worker, notebook.absolute(), *functions],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"MPLBACKEND": "agg", "IPYTHONDIR": folder},
            start_new_session=True,
        )
        try:
            status = process.wait(timeout)
            unfinished = ["crashed", f"Python ended with the status {status}."]
        except subprocess.TimeoutExpired:
            unfinished = ["timed out", f"It was stopped after {timeout:g} s."]
        finally:
            _stop(process)

        rows = []
        for function in functions:
            try:
                result = json.loads(Path(folder, f"{function}.result").read_bytes())
            except (OSError, ValueError):
                result = unfinished
            rows.append([function, *result])
        return rows


def _stop(process: subprocess.Popen) -> None:
    """End a process, and the processes that it started."""
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
    # A child that has outlived its parent is still in the parent's group.
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def as_text(cell: str) -> str:
    """A cell on one line, which a spreadsheet does not take for a formula."""
    cell = " ".join(cell.splitlines())
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def find_notebooks(folder: Path) -> list[Path]:
    """The notebooks at any depth, without the copies that Jupyter and macOS leave."""
    return [
        path
        for path in sorted(folder.rglob("*.ipynb"))
        if ".ipynb_checkpoints" not in path.relative_to(folder).parts
        and not path.name.startswith("._")
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("lab", choices=LABS)
    parser.add_argument("folder", type=Path, help="the handed-in notebooks")
    parser.add_argument("table", type=Path, help="the new CSV file to write")
    parser.add_argument(
        "--timeout", type=float, default=300, help="seconds for each notebook (300)"
    )
    args = parser.parse_args(arguments)
    notebooks = find_notebooks(args.folder)
    if not notebooks:
        parser.error(f"there is no notebook in {args.folder}")
    if not args.timeout > 0:
        parser.error("--timeout must be positive")
    try:
        # Spreadsheets need the mark that "utf-8-sig" writes to read accented names.
        file = args.table.open("x", encoding="utf-8-sig", errors="replace", newline="")
    except OSError as error:
        parser.error(f"cannot create {args.table}: {error.strerror}")

    with file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerow(COLUMNS)
        for number, notebook in enumerate(notebooks, start=1):
            print(f"Notebook {number} of {len(notebooks)}", flush=True)
            # With its ending, a name such as 007 or 1-2 is never a number or a date.
            name = notebook.relative_to(args.folder).as_posix()
            for row in mark(notebook, LABS[args.lab], args.timeout):
                table.writerow([as_text(cell) for cell in [name, *row]])
            file.flush()  # an interruption keeps the rows so far
    print(f"Wrote {args.table}")


if __name__ == "__main__":
    main()
