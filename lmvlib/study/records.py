"""Recorded results. Each is one run, and belongs to its experiment's code and data.

The library's text is no part of a record's key. tools/checks.py shows that today's
library still gives the book's records, and tools/recording.py writes them.
"""

import itertools
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
from tqdm import tqdm

from lmvlib.datasets import data_home, has_data
from lmvlib.study import copies, library, storage, syntax, workers
from lmvlib.study.fingerprints import Fingerprint
from lmvlib.study.page import say_once
from lmvlib.study.record_files import (
    Record,
    Settings,
    changed_parts,
    dumps,
    file_name,
    read_folder,
    read_named,
)
from lmvlib.study.workers import Experiment

RESULTS = storage.BOOK / "results"
RECOMPUTE = False  # True: `run` ignores the book's records, and computes its own

_last_run: dict[str, Any] = {}  # the code that `run` last saw for each experiment


class CannotRun(Exception):
    """An error that a notebook shows as its message, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Every combination of settings. A list or range is an axis; all else is fixed."""
    values = [v if isinstance(v, list | range) else [v] for v in axes.values()]
    return [dict(zip(axes, row)) for row in itertools.product(*values)]


def run(
    name: str,
    function: Experiment,
    settings: Sequence[Settings],
    *,
    check: Settings | Sequence[Settings] | None = None,
    tolerance: Mapping[str, float] | None = None,
    benchmark: bool = False,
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
        For `make check`: one or more cheap settings, and the absolute difference
        allowed in the named results where the arithmetic is not the recorded one.
    benchmark
        The results are timings, which a change of code leaves standing.
    """
    fingerprint = Fingerprint(function)
    code = _last_run[name] = None if benchmark else fingerprint.parts
    here = digests_here(settings)
    book, why = recorded(name, settings, code, here)
    if why:  # a table never mixes two libraries, or two copies of the data
        edited = library.is_edited()
        book = {
            file: record
            for file, record in book.items()
            if not edited and record["data_digest"] == here[_data(record["settings"])]
        }

    def key(setting: Settings) -> Any:
        return name, fingerprint.parts, dumps(setting), here[_data(setting)]

    wanted = {file_name(setting): setting for setting in settings}
    found = {f: book.get(f) or storage.recall("runs", key(wanted[f])) for f in wanted}
    if todo := [setting for file, setting in wanted.items() if not found[file]]:
        for record in compute(name, function, todo, benchmark, why):
            found[file_name(record["settings"])] = record
            storage.store("runs", key(record["settings"]), record)
    if book:
        _say_where_from(name, list(book.values()), whole=len(book) == len(wanted))
    return _table([found[file_name(setting)] for setting in settings])


def load(name: str) -> pd.DataFrame:
    """All the book's records of an experiment that another chapter runs."""
    versions = {dumps(r.get("code")): r for r in read_folder(RESULTS / name).values()}
    for record in versions.values():
        # Without the chapter's file, as in a wheel, nobody can have edited it.
        now = source_hash(name, record["code"]) if record.get("source") else None
        edited_in_file = now not in (None, record.get("source"))
        if edited_in_file or changed_parts(record, _last_run.get(name)):
            raise CannotRun(
                f"The experiment {name} was edited after it was recorded. Undo the "
                "edit, or record it again with `make data` and `make reproduce`."
            )
    return preview(name)


def preview(name: str) -> pd.DataFrame:
    """`load`, even if edited, for a picture above the `run` that would renew it."""
    records = list(read_folder(RESULTS / name).values())
    if not records:
        raise FileNotFoundError(f"there is no record in book/results/{name}")
    if mixes_copies(records):
        raise CannotRun(f"{name} mixes two copies of its data: run `make reproduce`.")
    _note_edits()
    return _table(records)


def source_hash(name: str, parts: Mapping[str, str]) -> str | None:
    """A hash of an experiment's `parts` in its chapter's file, if that is here."""
    for path in storage.BOOK.glob("*/*.py"):
        text = path.read_text(encoding="utf-8")
        if call := re.search(rf'records\.run\(\s*"{name}"', text):
            return syntax.statements(text, parts, text.count("\n", 0, call.start()))
    return None


def digests_here(settings: Sequence[Settings]) -> dict[str | None, str | None]:
    """The digest of this machine's copy of each data set that `settings` name."""
    return {data: copies.digest_here(data) for data in set(map(_data, settings))}


def require_data(name: str, todo: Sequence[Settings], why: str = "") -> None:
    """Stop with a plain message if the settings in `todo` lack their data."""
    needed = {f for s in todo if "data" in s for f in copies.folders(s["data"])}
    if sets := " ".join(sorted(f for f in needed if not has_data(f))):
        raise CannotRun(
            f"{name} must compute {len(todo)} runs. {why}\nFetch the data with "
            f'`make data SETS="{sets}"` (outside the repository, `python -m '
            f"data_scripts {sets}`), or set LMV_DATA, which is now {data_home()}.\n"
            "To get a recorded result back, undo the change and run the cells again."
        )


def compute(
    name: str,
    function: Experiment,
    todo: Sequence[Settings],
    benchmark: bool,
    why: str = "",
) -> Iterator[Record]:
    """Yield a new record of each setting in `todo`, as it arrives."""
    require_data(name, todo, why)
    if library.hash_of_files() != library.HASH:
        raise CannotRun("lmvlib changed after Python imported it. Restart the kernel.")
    fingerprint, here = Fingerprint(function), digests_here(todo)
    if not benchmark:  # which keeps its threads
        function = workers.repeatable(function)
    code = None if benchmark else fingerprint.parts
    job = partial(workers.make_record, function, code=code)
    jobs = [partial(job, s, data_digest=here[_data(s)]) for s in todo]
    print(f"{name}: computing {len(todo)} runs. {why}{_estimate(name, todo)}")
    results = workers.run_jobs(jobs, fingerprint.portable)
    for record in tqdm(results, total=len(todo), file=sys.stdout):
        yield json.loads(dumps(record))  # as it would be read from a file


def recorded(
    name: str, settings: Sequence[Settings], code: Any, here: Mapping[Any, Any]
) -> tuple[dict[str, Record], str]:
    """The book's records that fit, by file name, and why any others do not."""
    if RECOMPUTE:
        return {}, "RECOMPUTE is set."
    book, why = {}, ""
    for setting in settings:
        path, data = RESULTS / name / file_name(setting), _data(setting)
        try:
            record = read_named(path)
        except FileNotFoundError:
            why = why or "These settings have not been recorded."
            continue
        except ValueError as error:
            why = f"{error}."
            continue
        if parts := changed_parts(record, code):
            why = f"Since it was recorded, `{'`, `'.join(parts[:5])}` changed."
        elif not copies.may_stand_for(data, record["data_digest"], here[data]):
            why = f"Your images of {data} are not those that it was recorded on."
        else:
            book[path.name] = record
    if mixes_copies(list(book.values())):
        why = "Its records come from two copies of the data."
    return book, why


def _say_where_from(name: str, records: list[Record], whole: bool) -> None:
    commits = ", ".join(sorted({str(record["commit"]) for record in records}))
    copied = any(r["data_digest"] in copies.RE_ENCODED.values() for r in records)
    text = f"{'Recorded' if whole else 'Partly recorded'} at commit {commits}"
    text += ", on re-encoded copies of the images" if copied else ""
    if any(record["format"] == 1 for record in records):
        text += ", in format 1, which cannot tell an edit"
    say_once(f"*{text}:* `book/results/{name}`", in_each_cell=True)
    _note_edits()


def _note_edits() -> None:
    # The committed notebooks, and their tests, show the book as it will be committed.
    if not os.environ.get("LMV_COMMITTED") and library.is_edited():
        say_once("""> **You have edited lmvlib.** Live cells and the runs of
            `QUICK = True` use your code, but recorded results do not. To compute a
            chapter's tables again, fetch the data and set `records.RECOMPUTE = True`.
            `make reproduce` renews the book's own records.""")


def _estimate(name: str, todo: Sequence[Settings]) -> str:
    """Time each run by the quickest of the records that share most settings."""

    def seconds(setting: Settings) -> float:
        def likeness(record: Record) -> tuple[int, float]:
            shared = [v == setting.get(k) for k, v in record["settings"].items()]
            return sum(shared), -record["seconds"]

        return max(known, key=likeness)["seconds"]

    with suppress(ValueError):  # there is no record, or one is damaged
        known = read_folder(RESULTS / name).values()
        minutes = sum(map(seconds, todo)) / 60
        return f"\nThe most similar records took {minutes:.1f} minutes on one core."
    return ""


def mixes_copies(records: Sequence[Record]) -> bool:
    """Whether `records` come from two copies of one data set."""
    used = {(_data(record["settings"]), record["data_digest"]) for record in records}
    return len(used) > len(dict(used))


def _data(setting: Settings) -> str | None:
    return setting.get("data")


def _table(records: Sequence[Any]) -> pd.DataFrame:
    rows = [r["settings"] | {"seconds": r["seconds"]} | r["result"] for r in records]
    return pd.DataFrame(rows)
