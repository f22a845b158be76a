"""What unlabelled images do for the vocabulary: python -m benchmarks.few_labels.

It needs the data, and takes about ten minutes on one core. The defaults were chosen
on other images of the animals and the scenes, and on other draws of ETH-80's labels.
"""

import time
from typing import Any

import numpy as np

from lmvlib import DenseSIFT, LatentMixtureVocabulary
from lmvlib.datasets import (
    Dataset,
    load_butterflies,
    load_eth80,
    split_birds,
    split_scenes,
)

METHODS: dict[str, dict[str, Any]] = {
    "labelled only": {"unlabelled_weight": 0},
    "the paper's": {"unlabelled_weight": 1, "topic_init": "random"},
    "defaults": {},
}


def compare(
    name: str, images: Dataset, n_labels: np.ndarray, n_draws: int, methods: list[str]
) -> None:
    """Print the accuracy on the images beyond the (C,) `n_labels` of each class."""
    bags, y = DenseSIFT(200).transform(images.paths), images.target
    for method in methods:
        scores, weights, seconds = [], [], 0.0
        for seed in range(n_draws):
            known = images.ranks(seed) < n_labels[y]
            model = LatentMixtureVocabulary(200, random_state=seed, **METHODS[method])
            started = time.process_time()
            model.fit(bags, np.where(known, y, -1))
            seconds += time.process_time() - started
            scores.append(100 * model.score(bags, np.where(known, -1, y)))
            weights.append(model.unlabelled_weight_)
        print(
            f"{name}, {method}: {np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}, "
            f"worst {min(scores):.1f}; unlabelled images used in {sum(weights):.0f} "
            f"of {n_draws}; {seconds / n_draws:.1f} CPU seconds a fit",
            flush=True,
        )


def main() -> None:
    """Two labels a class on ETH-80, and a fifth labelled on three other sets."""
    compare(
        "ETH-80",
        load_eth80(),
        np.full(4, 2),
        n_draws=10,
        methods=["defaults", "labelled only"],
    )
    butterflies, scenes = load_butterflies(), split_scenes()[1]
    natural = (scenes.target < 4) & (scenes.ranks(100) < 100)
    for name, images in {
        "Birds": split_birds()[1],
        "Butterflies": butterflies.subset(butterflies.ranks(100) >= 40),
        "natural scenes": scenes.subset(natural),
    }.items():
        compare(
            name,
            images,
            np.bincount(images.target) / 5,
            n_draws=5,
            methods=list(METHODS),
        )


if __name__ == "__main__":
    main()
