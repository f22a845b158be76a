"""Recorded results: one small JSON file for each run of an experiment.

The environment variable LMV_RECORDS says what `run` does:

- unset: load what is recorded, and compute the rest into the local cache;
- "missing": compute what is missing or stale into book/results;
- "all": compute everything again into book/results;
- "check": compute the `check` settings again and compare them with their record.

If LMV_SCHEDULER holds the address of a Dask scheduler, its workers do the computing.
"""

import hashlib
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from lmvlib._checks import check_choice
from lmvlib._files import replacing
from lmvlib.datasets import data_digest
from lmvlib.study.storage import BOOK, CACHE, ROOT
from lmvlib.study.versions import VERSIONS

FORMAT = 1
RESULTS = BOOK / "results"
LOCAL = CACHE / "results"

Settings = Mapping[str, Any]
Experiment = Callable[..., dict[str, Any]]


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Every combination of settings. A list or range is an axis; all else is fixed."""
    values = [v if isinstance(v, list | range) else [v] for v in axes.values()]
    return [dict(zip(axes, row)) for row in itertools.product(*values)]


def run(
    name: str,
    function: Experiment,
    settings: Sequence[Settings],
    *,
    uses: Sequence[str],
    version: int = 1,
    check: Settings | None = None,
    tolerance: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Return a row of settings, results and `seconds` for each of `settings`.

    Parameters
    ----------
    name
        The experiment's folder in book/results.
    function
        Called as `function(**one_setting)`; returns a dict of numbers, strings
        and small arrays. The setting `data`, if any, names a data set.
    uses
        The algorithms in VERSIONS that the results depend on.
    version
        Raise it when a change to `function` alters its results.
    check, tolerance
        One cheap setting for the tests to compute again, and the absolute
        difference that they allow in each of the named results.
    """
    mode = os.environ.get("LMV_RECORDS", "")
    check_choice("LMV_RECORDS", mode, ("", "missing", "all", "check"))
    if check is not None and not tolerance:
        raise ValueError("check needs a tolerance for at least one result")
    versions = {"experiment": version} | {key: VERSIONS[key] for key in uses}
    folders = [RESULTS / name] if mode else [RESULTS / name, LOCAL / name]

    def find(setting: Settings) -> dict[str, Any] | None:
        paths = [folder / _file_name(setting) for folder in folders]
        records = [read(path) for path in paths if path.exists()]
        return next((r for r in records if r["versions"] == versions), None)

    wanted = {
        _file_name(s): s for s in [*settings, *([check] if check and mode else [])]
    }
    todo = [s for s in wanted.values() if mode == "all" or find(s) is None]
    if todo and mode == "check":
        raise AssertionError(f"{name}: no current record for {todo[0]}")
    if todo:
        _compute(function, todo, versions, folders[-1])
    if check is not None and mode == "check":
        record, again = read(folders[0] / _file_name(check)), function(**check)
        for key, atol in (tolerance or {}).items():
            expected, message = record["result"][key], f"{name}: {key} for {check}"
            np.testing.assert_allclose(again[key], expected, 0, atol, err_msg=message)
        print(f"Checked a record of {name}.")
    return _table([found for s in settings if (found := find(s))])


def load(name: str) -> pd.DataFrame:
    """All the records of one experiment, as `run` returns them."""
    records = [read(path) for path in sorted((RESULTS / name).glob("*.json"))]
    if not records:
        raise FileNotFoundError(f"there is no record in book/results/{name}")
    if any(map(is_stale, records)):
        raise ValueError(f"book/results/{name} is stale: compute it again")
    return _table(records)


def read(path: Path) -> dict[str, Any]:
    """One record."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if record.get("format") != FORMAT:
        raise ValueError(f"{path} is not in format {FORMAT}: it needs a newer lmvlib")
    return record


def is_stale(record: Mapping[str, Any]) -> bool:
    """Whether an algorithm has changed since the record was made."""
    used = record["versions"].items()
    return any(VERSIONS.get(key) != v for key, v in used if key != "experiment")


def write(
    folder: Path,
    function: Experiment,
    setting: Settings,
    versions: Mapping[str, int],
    digest: str | None,
) -> None:
    """Run `function(**setting)` and keep its record in `folder`."""
    _keep(folder, _record(function, setting, versions, digest, _commit()))


def _record(
    function: Experiment,
    setting: Settings,
    versions: Mapping[str, int],
    digest: str | None,
    commit: str | None,
) -> dict[str, Any]:
    start = time.perf_counter()
    result = function(**setting)
    return {
        "format": FORMAT,
        "settings": setting,
        "versions": versions,
        "data_digest": digest,
        "commit": commit,
        "seconds": round(time.perf_counter() - start, 1),
        "result": result,
    }


def _keep(folder: Path, record: Mapping[str, Any]) -> None:
    lines = [f'"{key}": {_dumps(value)}' for key, value in record.items()]
    with replacing(folder / _file_name(record["settings"])) as temporary:
        temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _compute(
    function: Experiment,
    todo: list[Settings],
    versions: Mapping[str, int],
    folder: Path,
) -> None:
    try:
        digests = {d: data_digest(d) for d in {s["data"] for s in todo if "data" in s}}
    except FileNotFoundError as error:
        message = f"{folder.name} has no current record for {todo[0]}, and {error}"
        raise FileNotFoundError(message) from None

    def run_here(**setting: Any) -> dict[str, Any]:
        with parallel_config("threading"):  # its images stay on its own machine
            return function(**setting)

    with _workers():
        n_jobs, commit = min(effective_n_jobs(-1), len(todo)), _commit()
        print(f"{folder.name}: computing {len(todo)} runs.", flush=True)
        if known := [read(path) for path in (RESULTS / folder.name).glob("*.json")]:
            minutes = sum(_closest(known, s)["seconds"] for s in todo) / n_jobs / 60
            print(
                f"The most similar records suggest {minutes:.1f} minutes.", flush=True
            )
        jobs = Parallel(n_jobs, batch_size=1, return_as="generator_unordered")(
            delayed(_record)(run_here, s, versions, digests.get(s.get("data")), commit)
            for s in todo
        )
        # Written here as each arrives: workers need not share this machine's disk.
        for record in tqdm(jobs, total=len(todo), file=sys.stdout):
            _keep(folder, record)


@contextmanager
def _workers() -> Iterator[None]:
    """Send joblib's tasks to the Dask scheduler in LMV_SCHEDULER, if there is one."""
    if not (address := os.environ.get("LMV_SCHEDULER")):
        yield
        return
    from distributed import Client

    with Client(address), parallel_config("dask"):
        yield


def _closest(records: list[dict[str, Any]], setting: Settings) -> dict[str, Any]:
    """The record that shares the most settings; of several, the quickest."""

    def likeness(record: dict[str, Any]) -> tuple[int, float]:
        other = record["settings"]
        same = sum(_dumps(other.get(k)) == _dumps(v) for k, v in setting.items())
        return same, -record["seconds"]

    return max(records, key=likeness)


def _table(records: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [r["settings"] | {"seconds": r["seconds"]} | r["result"] for r in records]
    return pd.DataFrame(rows)


def _dumps(value: Any) -> str:
    return json.dumps(
        value, sort_keys=True, separators=(",", ":"), default=lambda v: v.tolist()
    )


def _file_name(setting: Settings) -> str:
    return hashlib.sha256(_dumps(setting).encode()).hexdigest()[:12] + ".json"


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty"]
    return subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True
    ).stdout.strip()
