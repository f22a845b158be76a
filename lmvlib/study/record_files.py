"""One record as a small JSON file, named by a hash of its settings."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lmvlib.io.atomic import replacing

FORMAT = 2

Settings = Mapping[str, Any]
Record = dict[str, Any]

_FIELDS = {"settings": dict, "versions": dict, "seconds": int | float, "result": dict}


class NewerFormat(ValueError):
    """A record that only a later release can read."""


def read(path: Path) -> Record:
    """One record, of this format or an earlier one."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise ValueError(f"{path} is damaged: it holds no record")
    if record["format"] > FORMAT:
        raise NewerFormat(f"{path} is in format {record['format']}: get a newer lmvlib")
    later = {"code": dict | None} if record["format"] > 1 else {}
    for field, kind in (_FIELDS | later).items():
        if field not in record or not isinstance(record[field], kind):  # type: ignore[arg-type]
            raise ValueError(f"{path} is damaged: it has no {field}")
    return record


def read_named(path: Path) -> Record:
    """`read`, for a file that must bear the name of its settings."""
    record = read(path)
    if path.name != file_name(record["settings"]):
        raise ValueError(f"{path} holds settings that do not match its name")
    return record


def keep(folder: Path, record: Mapping[str, Any]) -> None:
    """Write a record into `folder`, a field to a line."""
    lines = [f'"{key}": {dumps(value)}' for key, value in record.items()]
    with replacing(folder / file_name(record["settings"])) as temporary:
        temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n", newline="\n")


def file_name(setting: Settings) -> str:
    """The name of the record of one setting."""
    return hashlib.sha256(dumps(setting).encode()).hexdigest()[:12] + ".json"


def dumps(value: Any) -> str:
    """Compact JSON with sorted keys, and arrays as lists."""
    return json.dumps(
        value, sort_keys=True, separators=(",", ":"), default=lambda v: v.tolist()
    )
