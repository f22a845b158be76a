"""Arguments with an entry for each image, and what people pass in their place."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image


def as_list(name: str, entries: Any) -> list[Any]:
    """The argument `name` as a list. A table or array of one column gives its rows."""
    if advice := _advice(name, entries):
        raise ValueError(
            f"{name} must be a list, with an entry for each image: {advice}"
        )
    if getattr(entries, "shape", ())[1:] == (1,):
        entries = entries[:, 0] if np.ma.isMA(entries) else np.asarray(entries)[:, 0]
    return list(entries)


def _advice(name: str, entries: Any) -> str | None:
    """What to pass instead of `entries`, or None if they will do."""
    if isinstance(entries, str | os.PathLike):
        path = os.fspath(entries)
        if os.path.isfile(path):
            return f"pass [{path!r}]"
        if not os.path.isdir(os.path.expanduser(path)):
            return f"got {path!r}, which is neither a file nor a folder"
        if name == "images":
            return f"for a folder, pass lmvlib.datasets.image_files({path!r})"
        return "lmvlib.datasets.load_masks pairs a folder's images with their masks"
    if hasattr(entries, "paths"):  # from load_folder or load_masks
        field = {"masks": "masks", "labels": "target"}.get(name, "paths")
        return f"pass its .{field}"
    if len(getattr(entries, "columns", [])) > 1:
        return f"pass one of the table's columns, {list(entries.columns)[:8]}"
    if isinstance(entries, Mapping | set | frozenset):
        return f"a {type(entries).__name__} does not say which comes first"
    if name in ("images", "masks") and _is_one_picture(entries):
        return f"pass [{name[:-1]}] for a single one"
    return None if np.iterable(entries) else f"got {entries!r}"


def _is_one_picture(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        return isinstance(value, Image.Image)
    # The rows of one colour image would pass for narrow grey images.
    return value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4)
