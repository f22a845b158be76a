"""ThemeModel beside scikit-learn's batch variational LDA, on the scenes' counts."""

from functools import partial
from typing import Any

import numba
import numpy as np
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from benchmarks.inputs import scene_counts
from benchmarks.lda import completion
from benchmarks.measure import timed
from lmvlib import ThemeModel

K, N_ITER = 40, 20  # themes, and scikit-learn's iterations


def against_sklearn() -> dict[str, Any]:
    """Each one's seconds to the same held-out likelihood, and a default fit's.

    With a single category ThemeModel is LDA, except that it learns its Dirichlet's
    mean. Both start from a flat Dirichlet, and smooth the themes alike.
    """
    scenes = scene_counts()
    train, y, test = scenes["train"], scenes["y_train"], scenes["test"]

    def score(themes: np.ndarray) -> float:
        beta = themes / themes.sum(axis=1, keepdims=True)
        return completion(beta, 0.5, sparse.csr_array(test))

    peer = LatentDirichletAllocation(K, doc_topic_prior=1, topic_word_prior=0.1)
    peer.set_params(max_iter=1, n_jobs=numba.get_num_threads(), random_state=0)
    peer.fit(train[:50])  # start the workers
    theirs, _ = timed(partial(peer.set_params(max_iter=N_ITER).fit, train))
    theirs -= timed(partial(peer.perplexity, train))[0]  # `fit` ends with this
    goal = score(peer.components_)

    default = ThemeModel(random_state=0)
    whole, _ = timed(partial(default.fit, train, y), 2)  # the first loads the kernels
    uncalibrated, _ = timed(partial(default.set_params(calibrate=False).fit, train, y))

    model = ThemeModel(K, precision=K, tol=0, calibrate=False, random_state=0)
    for n_iter in range(N_ITER, 15 * N_ITER + 1, 5):  # ours does less in an iteration
        model.set_params(max_iter=n_iter)
        ours, _ = timed(partial(model.fit, train, np.zeros_like(y)))
        if (reached := score(model.beta_)) >= goal:
            break
    return {
        "lmvlib": [ours, reached, n_iter],
        "scikit-learn": [theirs, goal, N_ITER],
        "default": whole,
        "uncalibrated": uncalibrated,
    }
