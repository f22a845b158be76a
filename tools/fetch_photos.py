"""Fetch only the photographs that the figures name: python -m tools.fetch_photos."""

import sys
from collections.abc import Iterable
from pathlib import Path

import nbformat

from data_scripts.fetch import INTERRUPTED, DataSet, fetch_each, fetch_files
from data_scripts.photos import subsets
from lmvlib.datasets import data_home, has_data
from lmvlib.study.photos import FETCHED
from tools.chapters import chapters
from tools.photo_buttons import photo_names


def html_outputs(notebook: Path) -> list[str]:
    cells = nbformat.read(notebook, 4).cells
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    return [output.get("data", {}).get("text/html", "") for output in outputs]


def main(notebooks: Iterable[Path]) -> int:
    """Fetch what the notebooks' stored figures name, and return the exit status."""
    outputs = (html for notebook in notebooks for html in html_outputs(notebook))
    names = {name for html in outputs for name in photo_names(html)}
    folder = data_home() / FETCHED

    def fetch_lacking(data: DataSet) -> None:
        if has_data(data.name):
            print(f"{data.name}: the whole set is in {data_home() / data.name}")
        else:
            fetch_files(data, folder)

    print(f"The figures name {len(names):,} photographs")
    if (status := fetch_each(subsets(names), fetch_lacking)) == INTERRUPTED:
        return status
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{size / 1e6:.1f} MB in {folder}")
    return status


if __name__ == "__main__":
    sys.exit(main(chapter.with_suffix(".ipynb") for chapter in chapters()))
