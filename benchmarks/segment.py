"""Segmenting one photograph."""

from typing import Any

from benchmarks.measure import timed
from lmvlib import Segmenter, read_image
from lmvlib.datasets import split_graz, voc_mask


def one_image() -> dict[str, Any]:
    """Seconds from a 640 x 480 file to its map, for a model of the Graz bicycles."""
    train, test = split_graz("bikes")
    model = Segmenter(random_state=0).fit(train, map(voc_mask, train))
    path = next(p for p in test if read_image(p).shape == (480, 640))
    return {"whole": timed(lambda: model.predict_proba([path]), 10)[0]}
