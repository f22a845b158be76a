"""Give every solution in tests/study/lab_solutions to its check, for many seeds.

    python -m benchmarks.lab_checks verdicts.csv

Each verdict is appended to the file, and those already there are not computed again,
so the command can be stopped and resumed. After changing a check, name a new file.
"""

import argparse
import contextlib
import csv
import io
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numba
import pandas as pd

from lmvlib.study import labs
from lmvlib.study.labs.feedback import Function
from lmvlib.study.labs.marking import LABS

SAMPLERS = "check_gibbs", "check_word_step", "check_documents"
COLUMNS = ["check", "kind", "solution", "seed", "passed", "message"]


def solutions() -> Iterator[tuple[str, str, str, Function]]:
    """Each solution's check, kind ("right" or "wrong"), name and function."""
    for lab in LABS:
        module = import_module(f"tests.study.lab_solutions.{lab}")
        for check, functions in module.RIGHT.items():
            for function in functions:
                fast = numba.njit(function) if check in SAMPLERS else function
                yield check, "right", function.__name__, fast
            for fault, function in module.WRONG[check].items():
                yield check, "wrong", fault, function


def verdict(check: str, function: Function, seed: int) -> tuple[bool, str]:
    """Whether the check accepts the function, and its diagnosis if it does not."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            getattr(labs, check)(function, seed)
    except AssertionError as error:
        return False, str(error)
    return True, ""


def complete(path: Path, n_seeds: int) -> None:
    """Append to the file each verdict that it lacks."""
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n")
    done = {
        (row.check, row.solution, row.seed) for row in pd.read_csv(path).itertuples()
    }
    with path.open("a", newline="", buffering=1) as file:
        for check, kind, name, function in solutions():
            for seed in range(n_seeds):
                if (check, name, seed) not in done:
                    result = verdict(check, function, seed)
                    csv.writer(file).writerow([check, kind, name, seed, *result])


def report(path: Path) -> None:
    """Print how often each check passed each kind, and then every misjudgement."""
    runs = pd.read_csv(path)
    totals = runs.groupby(["check", "kind"]).agg(
        solutions=("solution", "nunique"),
        runs=("seed", "size"),
        passed=("passed", "sum"),
    )
    print(totals.to_string())
    misjudged = runs[runs.passed != (runs.kind == "right")]
    print(f"\n{len(misjudged)} runs were misjudged.")
    for (check, name), seeds in misjudged.groupby(["check", "solution"]).seed:
        print(f"{check}, {name}: seeds {seeds.tolist()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("verdicts", type=Path, help="a CSV file, new or to resume")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    complete(options.verdicts, options.seeds)
    report(options.verdicts)
