"""Keep the book's records: python -m tools.recording ACTION CHAPTER.

The chapter runs as a script, and each call of `records.run` first does the action:

- check: compute the checks, and name the records of any that do not repeat;
- accept: likewise, and if all repeat, give the records the edited code's fingerprint;
- reproduce: compute the records that are missing, stale, or named by a check;
- all: compute every record again.
"""

import ast
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from lmvlib.io.atomic import replacing
from lmvlib.study import library, page, records
from lmvlib.study.fingerprints import Fingerprint
from lmvlib.study.record_files import (
    FORMAT,
    Record,
    Settings,
    changed_parts,
    dumps,
    file_name,
    read,
    read_folder,
)
from lmvlib.study.storage import CACHE
from lmvlib.study.workers import Experiment
from tools import checks

# While this folder exists, it notes what "all" has done, so that it can resume.
REDONE = CACHE / "redone"


def commit(*files: str) -> str | None:
    """The repository's commit, marked if the library or `files` differ from it."""
    dirty = library.git("status", "--porcelain", "--", "lmvlib/*.py", *files)
    head = library.git("rev-parse", "--short=8", "HEAD")
    return f"{head}{'-dirty' if dirty else ''}" or None


def keep(path: Path, record: Record) -> None:
    """Write a record, a field to a line, with the result last."""
    fields = sorted(record, key=lambda field: (field == "result", field != "format"))
    lines = [f'"{field}": {dumps(record[field])}' for field in fields]
    with replacing(path) as temporary:
        temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n", newline="\n")


class Recording:
    """One call of `records.run`, and what the book keeps for it."""

    def __init__(
        self,
        name: str,
        function: Experiment,
        settings: Sequence[Settings],
        *,
        check: Any = (),
        tolerance: Mapping[str, float] | None = None,
        benchmark: bool = False,
    ) -> None:
        self.name, self.function, self.settings = name, function, settings
        self.checks = [check] if isinstance(check, Mapping) else list(check or ())
        self.tolerance, self.benchmark = tolerance or {}, benchmark
        self.folder = records.RESULTS / name
        self.code = Fingerprint(function).parts
        if benchmark:
            self.origin: dict[str, Any] = {"commit": commit("book/*.py")}
            return
        self.origin = {"commit": commit(function.__code__.co_filename)}
        self.origin["source"] = records.source_hash(name, self.code)
        if odd := [part for part in self.code if part.endswith(")")]:
            raise AssertionError(f"{name} cannot be recorded: {', '.join(odd)}")
        if not (self.checks and tolerance):
            raise AssertionError(f"{name} needs a check, and a tolerance for it")
        self.checks = checks.for_each_method(self.checks, settings)

    def check(self) -> None:
        """Require current records, and checks that repeat."""
        if not self.benchmark:
            self._require_checks_to_repeat()
        if missing := self.missing():
            raise AssertionError(f"{self.name} has no current record of {missing[0]}")

    def accept(self) -> None:
        """Give the records the new fingerprint, if the new code repeats the checks."""
        if self.benchmark:
            return
        paths = [*self.folder.glob("*.json"), *self.folder.glob("checks/*.json")]
        stored = {path: read(path) for path in paths}
        stamp = {"format": FORMAT, "code": self.code, "source": self.origin["source"]}
        old = {path: r for path, r in stored.items() if r | stamp != r}
        if old:
            self._require_checks_to_repeat()
            # A check that other code recorded says nothing about these records.
            checked = stored[self._path(self.checks[0])]["code"]
            if any(changed_parts(record, checked) for record in old.values()):
                raise AssertionError(f"{self.name}: its checks are newer than the rest")
            print(f"{self.name}: accepted {len(old)} records without computing them.")
        for path, record in old.items():  # the checks last, so that this can resume
            if record["format"] == 1 or changed_parts(record, self.code):
                record["accepted"] = self.origin["commit"]
            record.pop("versions", None)
            keep(path, record | stamp)
        self.check()

    def reproduce(self) -> None:
        """Compute what is missing or stale, or no longer vouched for."""
        if not self.benchmark:
            self._renew_checks()
        self._compute(self.missing())

    def all(self) -> None:
        """Compute every record again, except those that an interrupted run did."""
        if not self.benchmark:
            self._renew_checks()
        missing = self.missing()
        done = [s for s in self.settings if self._mark(s).exists() and s not in missing]
        self._compute([setting for setting in self.settings if setting not in done])

    def missing(self) -> list[Settings]:
        """The settings with no current record. One new run moves all to its copy."""
        here = records.digests_here(self.settings)
        code = None if self.benchmark else self.code
        book, why = records.recorded(self.name, self.settings, code, here)
        stored = read_folder(self.folder).values()
        if why or records.mixes_copies(list(stored)):
            book = {f: r for f, r in book.items() if r["data_digest"] in here.values()}
        wanted = {file_name(setting): setting for setting in self.settings}
        return [setting for file, setting in wanted.items() if file not in book]

    def _compute(self, todo: Sequence[Settings]) -> None:
        if not todo:
            return
        if str(self.origin["commit"]).endswith("-dirty"):
            print("Do not commit these records: their code has uncommitted changes.")
        for record in records.compute(self.name, self.function, todo, self.benchmark):
            keep(self.folder / file_name(record["settings"]), self.origin | record)
            if REDONE.is_dir():
                self._mark(record["settings"]).touch()

    def _mark(self, setting: Settings) -> Path:
        return REDONE / f"{self.name}-{file_name(setting)}"

    def _path(self, check: Settings) -> Path:
        [digest] = records.digests_here([check]).values()
        return checks.path_of(self.folder, check, digest)

    def _failures(self, some: Sequence[Settings]) -> tuple[list[str], list[str]]:
        """How recorded checks fail to repeat, and the records that they vouched for."""
        problems: list[str] = []
        failed: list[Settings] = []
        passed: list[Settings] = []
        for check in some:
            old = read(self._path(check))
            new = checks.compute(self.function, self.code, check)
            found = "; ".join(checks.differences(old, new, self.tolerance))
            (failed if found else passed).append(check)
            problems += [f"{dumps(check)}: {found}"] if found else []
        return problems, checks.suspects(read_folder(self.folder), failed, passed)

    def _require_checks_to_repeat(self) -> None:
        records.require_data(self.name, self.checks)
        for check in self.checks:
            if not self._path(check).exists():
                raise AssertionError(
                    f"{self.name} has no record of the check {check} on this copy of "
                    "the data. `make reproduce` makes one."
                )
        problems, files = self._failures(self.checks)
        if problems:
            raise AssertionError(
                f"{len(problems)} of the {len(self.checks)} checks of {self.name} no "
                "longer repeat:\n" + "\n".join(problems) + "\nIf the change is meant, "
                f"`make reproduce` computes these {len(files)} records of "
                f"book/results/{self.name} again: {' '.join(files)}"
            )
        print(f"Checked {self.name}: every check repeats ({len(self.checks)}).")

    def _renew_checks(self) -> None:
        """Record the checks. Remove the records of those that no longer repeat."""
        records.require_data(self.name, self.checks)
        paths = [self._path(check) for check in self.checks]
        current = [
            check
            for check, path in zip(self.checks, paths)
            if path.exists() and not changed_parts(read(path), self.code)
        ]
        for file in self._failures(current)[1]:
            (self.folder / file).unlink()
        for check, path in zip(self.checks, paths):
            new = checks.compute(self.function, self.code, check)
            if check in current:
                if not any(checks.differences(read(path), new, self.tolerance)):
                    continue
                for copy in path.parent.glob(f"{Path(file_name(check)).stem}-*"):
                    copy.unlink()  # the other copy's check is out of date too
            keep(path, self.origin | new)


def up_to_last_experiment(chapter: Path) -> ast.Module:
    """A chapter's code, without what follows its last use of `records.run`."""
    tree = ast.parse(chapter.read_bytes())
    calls, last = ["records.run("], -1
    for number, statement in enumerate(tree.body):
        if any(call in ast.unparse(statement) for call in calls):
            last = number
            if isinstance(statement, ast.FunctionDef):
                calls.append(f"{statement.name}(")
    return ast.Module(tree.body[: last + 1], type_ignores=[])


def run_chapter(action: str, chapter: Path) -> list[str]:
    """Do `action` for each of a chapter's experiments, and return what went wrong."""
    plain_run, problems = records.run, []

    def run(*given: Any, **options: Any) -> Any:
        recording = Recording(*given, **options)
        try:
            getattr(recording, action)()
        except AssertionError as error:
            if recording.missing():
                raise
            problems.append(str(error))  # the chapter can go on to its other checks
        return plain_run(*given, **options)

    records.run = run  # type: ignore[assignment]
    page.display = lambda *shown: None  # nobody sees the page
    # As `__main__`, its functions are sent to the workers whole.
    script = sys.modules["__main__"] = ModuleType("__main__")
    exec(compile(up_to_last_experiment(chapter), chapter, "exec"), vars(script))
    return list(dict.fromkeys(problems))


if __name__ == "__main__":
    sys.exit("\n\n".join(run_chapter(sys.argv[1], Path(sys.argv[2]).resolve())) or 0)
