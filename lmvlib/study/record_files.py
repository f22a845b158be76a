"""One record as a small JSON file, named by a hash of its settings."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FORMAT = 3

Settings = Mapping[str, Any]
Record = dict[str, Any]

_FIELDS = {"settings": dict, "seconds": int | float, "result": dict}


def read(path: Path) -> Record:
    """One record, of this format or an earlier one."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise ValueError(f"{path} is damaged: it holds no record")
    if record["format"] > FORMAT:
        raise ValueError(f"{path} is in format {record['format']}: get a newer lmvlib")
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


def read_folder(folder: Path) -> dict[str, Record]:
    """The records of one experiment, by their files' names."""
    return {path.name: read_named(path) for path in sorted(folder.glob("*.json"))}


def changed_parts(record: Record, code: Mapping[str, str] | None) -> list[str]:
    """The parts of `code` that were edited since `record`, or that came or went."""
    if code is None or record["format"] == 1:  # which has no fingerprint
        return []
    # Format 2 also has a hash of each of the library's files.
    old = {k: v for k, v in (record["code"] or {}).items() if "/" not in k}
    edited = [name for name in code if old.get(name, code[name]) != code[name]]
    return edited or sorted(old.keys() ^ code.keys())


def file_name(setting: Settings) -> str:
    """The name of the record of one setting."""
    return hashlib.sha256(dumps(setting).encode()).hexdigest()[:12] + ".json"


def dumps(value: Any) -> str:
    """Compact JSON with sorted keys, and arrays as lists."""
    return json.dumps(
        value, sort_keys=True, separators=(",", ":"), default=lambda v: v.tolist()
    )
