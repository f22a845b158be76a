"""Segmenting one photograph, beside one SIFT extraction."""

from typing import Any

from benchmarks.measure import timed
from lmvlib import Segmenter, read_image
from lmvlib.datasets import split_graz, voc_mask
from lmvlib.features.maps import pixel_map


def one_image() -> dict[str, Any]:
    """Seconds for each step, and for the whole way from a 640 x 480 file to its map."""
    train, test = split_graz("bikes")
    model = Segmenter(random_state=0).fit(train, map(voc_mask, train))
    path = next(p for p in test if read_image(p).shape == (480, 640))
    image, [words] = read_image(path), model.describe([path])
    bag, p = model.features_.extract(image).descriptors, model.patch_proba(words)
    steps = {
        "sift": lambda: model.features_.extract(image),
        "words": lambda: model.vocabulary_.assign([bag]),
        "sampler": lambda: model.patch_proba(words),
        "pixels": lambda: pixel_map(words.frames, p, words.shape),
        "whole": lambda: model.predict_proba([path]),
    }
    return {k: timed(step, 10)[0] for k, step in steps.items()} | {"patches": len(p)}
