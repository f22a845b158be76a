"""Recorded results: each is one run of an experiment, and belongs to its code.

The environment variable LMV_RECORDS says what `run` does:

- unset: load what this code has recorded, and compute the rest into the local cache;
- "missing": compute what is missing or stale into book/results;
- "all": compute everything again into book/results;
- "bench": measure the benchmarks again into book/results, and load the rest;
- "check": compute the `check` setting again and compare it with its record;
- "accept": likewise, and if they agree, give stale records the new fingerprint.
"""

import itertools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lmvlib._support.checks import check_choice
from lmvlib.datasets import data_digest, data_home, has_data
from lmvlib.study import fingerprints, workers
from lmvlib.study.record_files import (
    FORMAT,
    NewerFormat,
    Record,
    Settings,
    dumps,
    file_name,
    keep,
    read,
    read_named,
)
from lmvlib.study.storage import BOOK, CACHE
from lmvlib.study.syntax import digest
from lmvlib.study.versions import VERSIONS
from lmvlib.study.workers import Experiment, make_record, repeatable

__all__ = ["FORMAT", "grid", "is_stale", "load", "preview", "read", "run", "write"]

RESULTS = BOOK / "results"
LOCAL = CACHE / "results"
# While this folder exists, it notes what "all" has done, so that it can resume.
REDONE = CACHE / "redone"

_MODES = "", "missing", "all", "bench", "check", "accept"
_reproduced: set[str] = set()  # an experiment may call `run` several times


class CannotRun(Exception):
    """An error that a notebook shows as its message, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class NeedsData(CannotRun, FileNotFoundError):
    """A result must be computed, and its data set is not here."""


class Stale(CannotRun, ValueError):
    """Records or the running library are older than the library's files."""


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Every combination of settings. A list or range is an axis; all else is fixed."""
    values = [v if isinstance(v, list | range) else [v] for v in axes.values()]
    return [dict(zip(axes, row)) for row in itertools.product(*values)]


def run(
    name: str,
    function: Experiment,
    settings: Sequence[Settings],
    *,
    check: Settings | None = None,
    tolerance: Mapping[str, float] | None = None,
    benchmark: bool = False,
    uses: Sequence[str] = (),
    version: int = 1,
) -> pd.DataFrame:
    """Return a row of settings, results and `seconds` for each of `settings`.

    Parameters
    ----------
    name
        The experiment's folder in book/results.
    function
        Called as `function(**one_setting)`; returns a dict of numbers, strings
        and small arrays. The setting `data`, if any, names a data set.
    check, tolerance
        One cheap setting for the tests to compute again, and the absolute
        difference that they allow in each of the named results. To accept new code,
        and under LMV_STRICT, every result must repeat exactly if the processor and
        the packages are those that recorded it.
    benchmark
        The results are timings, which no check can repeat. They name their commit,
        and a change of code leaves them standing.
    uses, version
        No longer needed. A new `version` still makes the records stale.
    """
    mode = os.environ.get("LMV_RECORDS", "")
    check_choice("LMV_RECORDS", mode, _MODES)
    if check is not None and not tolerance:
        raise ValueError("check needs a tolerance for at least one result")
    versions = {"experiment": version} | {key: VERSIONS[key] for key in uses}
    code = None if benchmark else fingerprints.fingerprint(function)
    if edited := fingerprints.edited_since_import(code or {}):
        raise Stale(
            f"{_listed(edited)} changed after Python imported it. Restart the kernel "
            "and run the cells again."
        )
    shelf = _Shelf(name, versions, code, local=not mode)
    wanted = [*settings, *([check] if check is not None and mode else [])]
    wanted = list({file_name(s): s for s in wanted}.values())
    if mode == "accept":
        _accept(shelf, function, wanted, check, tolerance or {})

    def again(s: Settings) -> bool:
        return (
            not shelf.mark(s).exists()
            if mode == "all"
            else mode == "bench" and benchmark
        )

    found = {file_name(s): None if again(s) else shelf.find(s) for s in wanted}
    todo = [s for s in wanted if found[file_name(s)] is None]
    if todo and mode in ("check", "accept"):
        raise AssertionError(f"{name}: no current record for {todo[0]}. {shelf.why()}")
    if todo:
        _compute(shelf, function, todo)
        found |= {file_name(s): read(shelf.target / file_name(s)) for s in todo}
    if check is not None and mode == "check":
        exact = bool(os.environ.get("LMV_STRICT"))
        how = _reproduce(shelf, function, check, tolerance or {}, exact)
        print(f"Checked a record of {name}. It came out again {how}.")
    if code is not None and any(r and r["format"] == 1 for r in found.values()):
        print(f"{name}: records of format 1 cannot tell an edit; run `make accept`.")
    return _table([record for s in settings if (record := found[file_name(s)])])


def load(name: str) -> pd.DataFrame:
    """All the book's records of one experiment, as `run` returns them."""
    records = _all(name)
    if stale := next(filter(is_stale, records), None):
        edited = fingerprints.library_changes(stale.get("code") or {})
        raise Stale(
            f"book/results/{name} is stale: {_listed(edited) or 'an algorithm'} has "
            "changed. Undo the change and restart the kernel, or compute the records "
            "again with `make data` and `make reproduce`."
        )
    return _table(records)


def preview(name: str) -> pd.DataFrame:
    """`load`, even if stale, for a picture above the `run` that would renew them."""
    return _table(_all(name))


def _all(name: str) -> list[Record]:
    records = [read_named(path) for path in sorted((RESULTS / name).glob("*.json"))]
    if not records:
        raise FileNotFoundError(f"there is no record in book/results/{name}")
    return records


def is_stale(record: Mapping[str, Any]) -> bool:
    """Whether the library's code behind a record has changed since it was made."""
    used = record["versions"].items()
    raised = any(VERSIONS.get(key) != v for key, v in used if key != "experiment")
    return raised or bool(fingerprints.library_changes(record.get("code") or {}))


def write(
    folder: Path,
    function: Experiment,
    setting: Settings,
    versions: Mapping[str, int] | None = None,
    digest: str | None = None,
) -> None:
    """Run a benchmark, `function(**setting)`, and keep its record in `folder`."""
    origin = {"versions": versions or {"experiment": 1}, "code": None}
    origin |= {"data_digest": digest, "commit": workers.commit()}  # type: ignore[dict-item]
    keep(folder, make_record(function, setting, **origin))


class _Shelf:
    """Where the records of one experiment lie, and which of them fit its code."""

    def __init__(
        self, name: str, versions: dict[str, int], code: Any, local: bool
    ) -> None:
        self.name, self.versions, self.code = name, versions, code
        self.book = RESULTS / name
        # A folder for each version of the code, so that undoing an edit costs nothing.
        own = LOCAL / name / digest(dumps([versions, code]))
        self.folders = [own, self.book] if local else [self.book]
        self.target = self.folders[0]
        self.changed: dict[str, None] = {}

    def fits(self, record: Record) -> bool:
        if record["versions"].get("experiment") != self.versions["experiment"]:
            self.changed["version"] = None
            return False
        if self.code is not None and record["format"] > 1:
            changed = fingerprints.changes(record["code"] or {}, self.code)
            self.changed |= dict.fromkeys(changed)
            if changed:
                return False
        return not is_stale(record)

    def find(self, setting: Settings) -> Record | None:
        for path in (folder / file_name(setting) for folder in self.folders):
            try:
                if self.fits(record := read_named(path)):
                    return record
            except FileNotFoundError:
                continue
            except ValueError as error:
                if isinstance(error, NewerFormat) and path.parent == self.target:
                    raise  # computing it again would overwrite it
                print(f"{error}. It must be computed again.")
        return None

    def mark(self, setting: Settings) -> Path:
        return REDONE / f"{self.name}-{file_name(setting)}"

    def why(self) -> str:
        if not self.changed:
            return "These settings have not been recorded."
        return f"Since it was recorded, {_listed(list(self.changed))} changed."


def _compute(shelf: _Shelf, function: Experiment, todo: list[Settings]) -> None:
    sets = sorted({s["data"] for s in todo if "data" in s})
    if absent := " ".join(name for name in sets if not has_data(name)):
        raise NeedsData(
            f"{shelf.name} has no current record for {len(todo)} of its runs. "
            f"{shelf.why()}\nTo compute them, fetch the data with "
            f'`make data SETS="{absent}"` (outside the repository, `python -m '
            f"data_scripts {absent}`), or set LMV_DATA, which is now {data_home()}.\n"
            "To get the recorded result back, undo the change and run the cells "
            "again from there."
        )
    digests = {name: data_digest(name) for name in sets}
    commit = workers.commit(function, shelf.code)
    publishing = shelf.target == shelf.book
    if publishing and commit and commit.endswith("-dirty"):
        print(
            f"Warning: the code of {shelf.name} has uncommitted changes, so nobody "
            "could check it out. Do not commit these records: commit the code, and "
            "compute them again with ALL=1."
        )
    if shelf.code is not None:  # a benchmark keeps its threads
        function = repeatable(function)
    job = partial(make_record, function, versions=shelf.versions, code=shelf.code)
    jobs = [
        partial(job, s, data_digest=digests.get(s.get("data")), commit=commit)
        for s in todo
    ]
    with workers.pool(jobs) as (n_jobs, results):
        why = f" {shelf.why()}" if shelf.changed else ""
        print(f"{shelf.name}: computing {len(todo)} runs.{why}")
        print(_estimate(shelf, todo, n_jobs), flush=True)
        # Written here as each arrives: workers need not share this machine's disk.
        for record in tqdm(results(), total=len(todo), file=sys.stdout):
            keep(shelf.target, record)
            if publishing and REDONE.is_dir():
                shelf.mark(record["settings"]).touch()


def _estimate(shelf: _Shelf, todo: list[Settings], n_jobs: int) -> str:
    """Time each run by the quickest of the records that share most settings."""
    known = []
    for path in [*shelf.book.glob("*.json"), *(LOCAL / shelf.name).glob("*/*.json")]:
        with suppress(ValueError):
            record = read(path)
            known.append((_pairs(record["settings"]), record["seconds"]))
    if not known:
        return "No record suggests how long that takes."
    seconds = sum(
        max(known, key=lambda k: (len(k[0] & pairs), -k[1]))[1]  # noqa: B023
        for pairs in map(_pairs, todo)
    )
    return f"The most similar records suggest {seconds / n_jobs / 60:.1f} minutes."


def _pairs(setting: Settings) -> set[str]:
    return set(map(dumps, setting.items()))


def _reproduce(
    shelf: _Shelf,
    function: Experiment,
    check: Settings,
    tolerance: Mapping[str, float],
    exact: bool,
) -> str:
    """Require the `check` setting to give its record again, and say how closely."""
    record = read_named(shelf.book / file_name(check))
    again = json.loads(dumps(repeatable(function)(**check)))
    old = record["result"]
    differing = [key for key in old if dumps(old[key]) != dumps(again.get(key))]
    if exact and differing and record.get("arithmetic") == workers.arithmetic():
        key = differing[0]
        raise AssertionError(
            f"{shelf.name}: {key} for {check} is {again.get(key)!s:.200}, and was "
            f"{old[key]!s:.200} with the same processor and packages"
        )
    for key, atol in tolerance.items():
        message = f"{shelf.name}: {key} for {check}"
        np.testing.assert_allclose(again[key], old[key], 0, atol, err_msg=message)
    gaps = {key: np.abs(np.subtract(again[key], old[key])).max() for key in tolerance}
    moved = [f"{key} by {gaps[key]:.2g}" if key in gaps else key for key in differing]
    return f"but for {', '.join(moved)}" if moved else "exactly"


def _accept(
    shelf: _Shelf,
    function: Experiment,
    wanted: list[Settings],
    check: Settings | None,
    tolerance: Mapping[str, float],
) -> None:
    """Give old records the fingerprint of new code, if it reproduces the check."""
    paths = [shelf.book / file_name(setting) for setting in wanted]
    records = [read_named(path) for path in paths if path.exists()]
    old = [r for r in records if r["format"] == 1 or r["code"] != shelf.code]
    if shelf.code is None or not old:
        return
    if (key := dumps([str(shelf.book), shelf.code])) not in _reproduced:
        if check is None or not (shelf.book / file_name(check)).exists():
            raise AssertionError(f"{shelf.name} has no recorded check to accept it by")
        # A check that the new code recorded would only agree with itself.
        if not any(file_name(r["settings"]) == file_name(check) for r in old):
            stamp = read(shelf.book / file_name(check)).get("accepted")
            if not stamp:
                raise AssertionError(f"{shelf.name}: its check is newer than the rest")
        how = _reproduce(shelf, function, check, tolerance, exact=True)
        print(f"{shelf.name}: the check came out again {how}.")
        _reproduced.add(key)
    commit = workers.commit(function, shelf.code)
    stamp = {"format": FORMAT, "code": shelf.code, "accepted": commit or True}
    for record in old:
        result = {"result": record.pop("result")}
        keep(shelf.book, record | stamp | result)
    print(f"{shelf.name}: accepted {len(old)} records without computing them.")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(f"`{name}`" for name in names[:5]) + more


def _table(records: list[Record]) -> pd.DataFrame:
    rows = [r["settings"] | {"seconds": r["seconds"]} | r["result"] for r in records]
    return pd.DataFrame(rows)
