"""`ImageClassifier` with its defaults: how accurate it is, and how much it holds."""

from typing import Any

import numpy as np

from benchmarks.measure import peak_gigabytes
from lmvlib import DinoPatches, ImageClassifier
from lmvlib.datasets import data_folder, load_folder
from lmvlib.study.bags import split


def accuracy(data: str, features: str, seed: int) -> dict[str, Any]:
    """Test accuracy and mean confidence (%), on the split of the paper's Table 2."""
    train, test = split(data, seed)
    extractor = DinoPatches() if features == "DINOv2" else None
    model = ImageClassifier(features=extractor, random_state=seed)
    p = model.fit(train.paths, train.target).predict_proba(test.paths)
    return {
        "accuracy": 100 * np.mean(model.classes_[p.argmax(axis=1)] == test.target),
        "confidence": 100 * p.max(axis=1).mean(),
        "n_words": model.n_words,
        "color": model.features_.needs_color,
        "gigabytes": peak_gigabytes(),
    }


def memory(data: str, n_images: int) -> dict[str, Any]:
    """The peak of fitting and predicting `n_images` files, some of them repeated."""
    images = load_folder(data_folder(data))
    images = images.subset(np.arange(n_images) % len(images))
    model = ImageClassifier(random_state=0).fit(images.paths, images.target)
    model.predict(images.paths)
    return {"color": model.features_.needs_color, "gigabytes": peak_gigabytes()}
