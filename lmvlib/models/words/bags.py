"""Work through bags of descriptors without holding a second copy of them all."""

from collections.abc import Callable, Iterable
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from lmvlib._support.checks import check_bag
from lmvlib._support.progress import tqdm
from lmvlib._support.scale import Scale, check_scale
from lmvlib._support.threads import thread_map

_BATCH = 32  # bags held in memory at a time


class RowPerImageMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """scikit-learn's mixins, for a transformer that takes a list of bags or images."""

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> np.ndarray:
        """`fit`, and then `transform`, on the same list or generator."""
        if np.iterable(X) and not hasattr(X, "__getitem__"):
            X = list(X)  # `fit` would use up a generator
        return self.fit(X, y).transform(X)


def subsample(bags: list[np.ndarray], n: int, rng: np.random.Generator) -> np.ndarray:
    """At most `n` of the bags' rows, in random order, as one (n, D) array."""
    ends = np.cumsum([len(bag) for bag in bags])
    picked = rng.choice(ends[-1], min(n, ends[-1]), replace=False)
    order = np.argsort(picked)
    sample = np.empty((len(picked), bags[0].shape[1]), np.float32)
    cuts = np.searchsorted(picked[order], ends[:-1])
    for bag, end, rows in zip(bags, ends, np.split(order, cuts)):
        sample[rows] = bag[picked[rows] - (end - len(bag))]
    return sample


def map_bags(
    function: Callable[[np.ndarray], np.ndarray],
    bags: Iterable[Any],
    n_features: int,
    verbose: bool = False,
    scale: Scale | None = None,
) -> list[np.ndarray]:
    """Check each bag and apply `function`, on all cores. `bags` may be a generator.

    `scale` is the model's `descriptor_scale_`, or None to accept any scale.
    """

    def checked(bag: Any, index: int) -> np.ndarray:
        bag = check_bag(bag, index, n_features)
        check_scale(bag, index, scale)
        return bag

    pairs, total = enumerate(bags), length_hint(bags) or None
    results: list[np.ndarray] = []
    with tqdm(total=total, disable=not verbose, unit="image") as bar:
        while part := [checked(bag, m) for m, bag in islice(pairs, _BATCH)]:
            results += thread_map(function, part)
            bar.update(len(part))
    return results
