"""Topics that have not seen an image, so that its map is as poor as a new one's."""

from collections.abc import Iterator
from copy import copy

import numpy as np

from lmvlib.models.documents.estimator import MultiDocumentModel, Words
from lmvlib.models.documents.sampler import GROUND

N_FOLDS = 4


def held_out_models(
    model: MultiDocumentModel,
    words: list[Words],
    topics: list[np.ndarray],
    chosen: list[int],
) -> Iterator[tuple[list[int], MultiDocumentModel]]:
    """Yield folds of the `chosen` images, each with `model` fitted on all the others.

    `model` has been fitted on all the `words` and `topics`. It stands in where the
    others lack the figure or the ground, as they do when there is only one image.
    """
    has_ground = np.array([np.any(t == GROUND) for t in topics])
    has_figure = np.array([np.any(t != GROUND) for t in topics])
    # Dealt out in this order, each fold gets its share of the images with the object.
    order = sorted(chosen, key=lambda m: (has_figure[m], has_ground[m]))
    for first in range(min(N_FOLDS, len(order))):
        fold = order[first::N_FOLDS]
        rest = np.setdiff1d(np.arange(len(words)), fold)
        other = copy(model).set_params(verbose=False)
        if has_ground[rest].any() and has_figure[rest].any():
            other.fit([words[m] for m in rest], [topics[m] for m in rest])
        yield fold, other
