"""What a user says of each training image: a mask, boxes, a label or nothing."""

from typing import Any, NamedTuple

import numpy as np

from lmvlib._support.missing import is_missing, refuse_signs
from lmvlib.io.boxes import box_mask, named_columns
from lmvlib.io.images import numbered_errors
from lmvlib.io.lists import as_list
from lmvlib.io.masks import mask_classes


class Region(NamedTuple):
    """What is known of image `number`: a "mask", "boxes", a "label" or "nothing"."""

    number: int
    kind: str
    value: Any

    def at(self, frames: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """At (n, 3) frames' centres: 1 if the object may be there, 0 if not, or -1."""
        if self.kind in ("label", "nothing"):
            return np.full(len(frames), -1 if self.value is None else int(self.value))
        mask, (x, y) = self.pixels(shape), frames[:, :2].astype(int).T
        return mask[y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)].astype(int)

    def pixels(self, shape: tuple[int, ...]) -> np.ndarray:
        """The same for every pixel, from a mask or boxes."""
        with numbered_errors("masks" if self.kind == "mask" else "boxes", self.number):
            read = mask_classes if self.kind == "mask" else box_mask
            return read(self.value, shape)


def list_regions(n_images: int, masks: Any, boxes: Any, labels: Any) -> list[Region]:
    """Each image's most precise entry that is not missing."""
    if n_images == 0:
        raise ValueError("images is empty: at least one image is needed")
    given = {"masks": masks, "boxes": boxes, "labels": labels}
    if all(entries is None for entries in given.values()):
        raise ValueError("fit needs masks, boxes or labels")
    if hasattr(boxes, "columns"):
        given["boxes"] = _rows_of_boxes(boxes)
    for name, entries in given.items():
        given[name] = list_entries(name, entries, n_images)

    regions = []
    for m, (mask, box, label) in enumerate(zip(*given.values())):
        if np.ndim(label) > 0 or label not in (None, -1, 0, 1):
            raise ValueError(f"labels[{m}] must be True, False or None, got {label!r}")
        if np.isscalar(mask) and not isinstance(mask, str):
            raise ValueError(
                f"masks[{m}] is {mask!r}, which is no mask: to say only whether each "
                "image holds the object, use fit(images, labels=...)"
            )
        known = {"mask": mask, "boxes": box, "label": None if label == -1 else label}
        kind = next((k for k, value in known.items() if value is not None), "nothing")
        regions.append(Region(m, kind, known.get(kind)))
    refuse_signs("labels", set(given["labels"]) - {None})
    return regions


def list_entries(name: str, entries: Any, n_images: int) -> list[Any]:
    """The argument `name` as a list of `n_images`, with None for what is missing."""
    entries = [None] * n_images if entries is None else as_list(name, entries)
    if len(entries) != n_images:
        raise ValueError(f"{name} has {len(entries)} entries for {n_images} images")
    return [None if is_missing(entry) else entry for entry in entries]


def _rows_of_boxes(table: Any) -> list[Any]:
    """A table with a row for each image, as a list. A blank row is missing."""
    names = list(named_columns(table))
    if len(table.columns) == 1:
        return as_list("boxes", table)
    if len(table.columns) != 4:
        # It may well have a row for each box, in another order than the images.
        raise ValueError(
            f"boxes has the columns {list(table.columns)[:8]}. With a row for each "
            "image, in order, pass only the four of the box. Otherwise pass each "
            "image's own rows, as in [table[table['file'] == name] for name in names]"
        )
    rows = np.asarray(table)
    boxes = [dict(zip(names, row)) for row in rows] if names else rows
    return [None if all(map(is_missing, row)) else box for row, box in zip(rows, boxes)]
