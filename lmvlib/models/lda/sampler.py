"""The collapsed Gibbs sampler of LDA: the words stay, and the topics are redrawn.

With theta and phi integrated out, the whole state is each patch's topic. A sweep
draws them from Larlus and Jurie's equation 2, which is in `chain/topic_step.py`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.running import Chain
from lmvlib.models.lda.own_sweep import run_sweep
from lmvlib.models.lda.parallel_sweep import BlockedSweep, n_groups


class TopicSampler(Chain):
    """A Markov chain over the topics of `state`, whose counts it changes in place."""

    def __init__(
        self,
        state: Assignments,
        rng: np.random.Generator,
        sweep: Callable[..., Any] | None = None,
    ) -> None:
        self.state, self.rng = state, rng
        self._sample_topics: Callable[[np.random.Generator], None]
        if sweep is not None:  # a reader's own
            self._sample_topics = partial(run_sweep, sweep, state)
            return
        G = n_groups(state)  # large counts are swept in G x G blocks, on several cores
        self._sample_topics = BlockedSweep(state, G) if G > 1 else state.sample_topics

    def sweep(self) -> None:
        """Draw every patch's topic once."""
        self._sample_topics(self.rng)

    def log_probability(self) -> float:
        """log p(w, z), with theta and phi integrated out."""
        return self.state.log_probability()

    def estimates(self) -> dict[str, np.ndarray]:
        """phi and theta, given the present counts."""
        return self.state.estimates()
