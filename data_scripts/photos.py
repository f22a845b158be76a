"""Single photographs of the data sets, by the names that the book's figures use."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from data_scripts.fetch import DataSet
from data_scripts.sets import EXTRA_SETS, SETS


@cache
def _photos() -> dict[str, tuple[DataSet, str]]:
    return {
        f"{data.name}/{path.rpartition('.')[0]}": (data, path)
        for data in (*SETS, *EXTRA_SETS)
        for path in data.files
        if path.endswith((".jpg", ".png"))
    }


def locate(name: str) -> tuple[DataSet, str]:
    """The set and the path in it of a name such as "birds/egret/egr001"."""
    if name not in _photos():
        raise ValueError(f"no data set has a photograph {name!r}")
    return _photos()[name]


def subsets(names: Iterable[str]) -> list[DataSet]:
    """The sets that hold the named photographs, each cut down to those files."""
    sets, files = {}, defaultdict[str, dict[str, str]](dict)
    for data, path in map(locate, sorted(names)):
        sets[data.name] = data
        files[data.name][path] = data.files[path]
    return [replace(data, files=files[name]) for name, data in sets.items()]
