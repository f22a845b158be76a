"""`ImageClassifier` with its defaults: its accuracy, its time and its memory."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks import peer_classifier
from benchmarks.measure import peak_gigabytes, timed
from lmvlib import DinoPatches, ImageClassifier
from lmvlib.datasets import data_folder, load_folder, split_birds
from lmvlib.study import records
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


def against_peer(seed: int) -> dict[str, Any]:
    """Seconds from Birds' files to predictions, and test accuracy (%).

    The peer runs twice: with its most accurate settings, and with its tuned ones.
    """
    train, test = split_birds()
    tried = records.load("bench_peer").sort_values(["n_words", "cell"])
    # Tuning takes the least work that comes within a point of the best accuracy.
    peers = {
        "most_accurate": tried.loc[tried.accuracy.idxmax()],
        "tuned": tried[tried.accuracy >= tried.accuracy.max() - 1].iloc[0],
    }

    def ours() -> np.ndarray:
        model = ImageClassifier(random_state=seed).fit(train.paths, train.target)
        return model.predict(test.paths)

    entrants = {"lmvlib": ours}
    settings = {"lmvlib": {"n_words": ImageClassifier().n_words}}
    for name, row in peers.items():
        settings[name] = {key: int(row[key]) for key in ("cell", "n_words", "C")}
        entrants[name] = partial(
            peer_classifier.classify, train, test.paths, seed, **settings[name]
        )
    few = train.subset(np.arange(0, len(train), 25))
    ImageClassifier(40).fit(few.paths, few.target)  # loads the kernels
    result = {}
    for name, classify in entrants.items():
        seconds, predicted = timed(classify)
        accuracy = 100 * np.mean(predicted == test.target)
        result[name] = {"seconds": seconds, "accuracy": accuracy} | settings[name]
    return result


def memory(data: str, n_images: int) -> dict[str, Any]:
    """The peak of fitting and predicting `n_images` files, some of them repeated."""
    images = load_folder(data_folder(data))
    images = images.subset(np.arange(n_images) % len(images))
    model = ImageClassifier(random_state=0).fit(images.paths, images.target)
    model.predict(images.paths)
    return {"color": model.features_.needs_color, "gigabytes": peak_gigabytes()}
