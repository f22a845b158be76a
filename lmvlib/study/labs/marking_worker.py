"""Run one handed-in notebook and check its functions. `marking.py` starts this.

The arguments are the notebook and the functions' names. Each function's result goes
into a file of the working folder as soon as it is known.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from lmvlib.study import labs
from lmvlib.study.labs.feedback import NotWritten

CHECKS = {
    "sweep": labs.check_gibbs,
    "e_step": labs.check_e_step,
    "elbo": labs.check_elbo,
    "normal_wishart_update": labs.check_normal_wishart,
    "word_step": labs.check_word_step,
    "document_sweep": labs.check_documents,
}


class Shell(InteractiveShell):
    """Runs cells as Jupyter does, with no screen."""

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, so that `%matplotlib inline` does not spoil its cell."""


def code_cells(notebook: Path) -> list[str]:
    """The text of each cell of code."""
    cells = json.loads(notebook.read_bytes())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def judge(name: str, function: Any) -> tuple[str, str]:
    """The result and the message of the check that belongs to `name`."""
    if not callable(function):
        return "missing", f"The notebook defines no {name}, or its cell has an error."
    try:
        CHECKS[name](function)
    except NotWritten:
        return "not written", "The function is still the stub."
    except AssertionError as error:
        return "failed", str(error)[:1000]
    return "passed", ""


def main(notebook: Path, folder: Path, names: list[str]) -> None:
    def report(name: str, result: tuple[str, str]) -> None:
        (folder / f"{name}.result").write_text(json.dumps(result))

    try:
        cells = code_cells(notebook)
    except (OSError, ValueError, LookupError, TypeError) as error:
        for name in names:
            report(name, ("unreadable", f"{type(error).__name__}: {error}"))
        return
    shell = Shell.instance()
    for cell in cells:
        shell.run_cell(cell)  # an error ends only its own cell
    for name in names:
        report(name, judge(name, shell.user_ns.get(name)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path.cwd(), sys.argv[2:])
    os._exit(0)  # without waiting for a thread that the notebook left running
