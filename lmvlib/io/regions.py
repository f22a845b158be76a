"""What a user says of each training image: a mask, boxes, a label or nothing."""

from typing import Any, NamedTuple

import numpy as np

from lmvlib._support.missing import is_missing, refuse_signs
from lmvlib.io.images import is_path, numbered_errors
from lmvlib.io.masks import box_mask, mask_classes


class Region(NamedTuple):
    """What is known of image `number`: a "mask", "boxes", a "label" or "nothing"."""

    number: int
    kind: str
    value: Any

    def at(self, frames: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """At (n, 3) frames' centres: 1 if the object may be there, 0 if not, or -1."""
        if self.kind in ("label", "nothing"):
            return np.full(len(frames), -1 if self.value is None else int(self.value))
        with numbered_errors("masks" if self.kind == "mask" else "boxes", self.number):
            read = mask_classes if self.kind == "mask" else box_mask
            mask = read(self.value, shape)
        x, y = frames[:, :2].astype(int).T
        return mask[y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)].astype(int)


def list_regions(n_images: int, masks: Any, boxes: Any, labels: Any) -> list[Region]:
    """Each image's most precise entry that is not missing."""
    if n_images == 0:
        raise ValueError("images is empty: at least one image is needed")
    given = {"masks": masks, "boxes": boxes, "labels": labels}
    if all(entries is None for entries in given.values()):
        raise ValueError("fit needs masks, boxes or labels")
    for name, entries in given.items():
        if entries is None:
            given[name] = [None] * n_images
        elif is_path(entries) or not np.iterable(entries):
            raise ValueError(f"{name} must be a list with an entry for each image")
        else:
            given[name] = [None if is_missing(entry) else entry for entry in entries]
        if len(given[name]) != n_images:
            n = len(given[name])
            raise ValueError(f"{name} has {n} entries for {n_images} images")

    regions = []
    for m, (mask, box, label) in enumerate(zip(*given.values())):
        if np.ndim(label) > 0 or label not in (None, -1, 0, 1):
            raise ValueError(f"labels[{m}] must be True, False or None, got {label!r}")
        known = {"mask": mask, "boxes": box, "label": None if label == -1 else label}
        kind = next((k for k, value in known.items() if value is not None), "nothing")
        regions.append(Region(m, kind, known.get(kind)))
    refuse_signs("labels", set(given["labels"]) - {None})
    return regions
