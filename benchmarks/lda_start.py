"""How near `GibbsLDA()` comes to a long chain on the scenes' counts, and how soon.

Run `python -m benchmarks.lda_start`. It needs no data, and about two minutes.
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.inputs import scene_counts
from benchmarks.measure import timed
from lmvlib import GibbsLDA

SEEDS = range(5)
SHORT, LONG = "random start, 50 sweeps", "random start, 500 sweeps"
FITS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    SHORT: {"topic_init": "random", "n_sweeps": 50},
    LONG: {"topic_init": "random", "n_sweeps": 500},
}


def completion(model: GibbsLDA, counts: np.ndarray) -> float:
    """The log likelihood a patch of half of each image, given its other half."""
    seen = np.random.default_rng(0).binomial(counts, 0.5)
    hidden = counts - seen
    theta = model.set_params(n_sweeps=50).transform(seen)  # the same for every fit
    return float(np.sum(hidden * np.log(theta @ model.phi_)) / hidden.sum())


def main() -> None:
    """Print each fit's held-out likelihood and time, as means over the seeds."""
    scenes = scene_counts()
    train, test = scenes["train"], scenes["test"]
    GibbsLDA(n_sweeps=1).fit(train)  # load the compiled kernels
    seconds: dict[str, list[float]] = {name: [] for name in FITS}
    scores: dict[str, list[float]] = {name: [] for name in FITS}
    for seed in SEEDS:  # in turn, so that a slow spell of the machine hits them all
        for name, settings in FITS.items():
            model = GibbsLDA(random_state=seed, **settings)
            seconds[name].append(timed(partial(model.fit, train))[0])
            scores[name].append(completion(model, test))
    for name in FITS:
        mean, spread = np.mean(scores[name]), np.std(scores[name], ddof=1)
        print(
            f"{name}: {mean:.4f} +- {spread:.4f} nats a patch, "
            f"{mean - np.mean(scores[LONG]):+.4f} from 500 sweeps; "
            f"{np.mean(seconds[name]):.2f} s, "
            f"{np.mean(seconds[name]) / np.mean(seconds[SHORT]):.2f} times 50 sweeps"
        )


if __name__ == "__main__":
    main()
