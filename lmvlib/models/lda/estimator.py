"""Latent Dirichlet allocation, the baseline of Larlus and Jurie's section 5.3.1.

    theta[m] ~ Dir(alpha)      image m's topic proportions
    phi[t]   ~ Dir(beta)       topic t's distribution over the words
    z[i]     ~ theta[m]        the topic of patch i, in image m
    w[i]     ~ phi[z[i]]       its word

Only the words are seen. The fit samples z, in `sampler.py`, and reads theta and phi
from the last sweep's counts.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_counts, check_integer, check_prior
from lmvlib._support.limits import MOST_ENTRIES, check_size
from lmvlib._support.saved import SHARES, Array
from lmvlib._support.threads import thread_map
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.held_out import log_likelihood
from lmvlib.models.chain.running import Start, TopicEstimator
from lmvlib.models.labels import encode_labels, likeliest_class
from lmvlib.models.lda.sampler import TopicSampler


class GibbsLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TopicEstimator):
    """LDA on word counts, sampled with Larlus and Jurie's equation 2.

    Large counts are swept on several cores, with the same posterior and the same
    result for any number of threads; see `parallel_sweep.py`.

    The limits are 10,000 topics, 1,000 chains, 1,000,000 sweeps in all, and 1,000,000
    patches an image. `alpha` and `beta` lie between 1e-12 and 1e12.

    Parameters
    ----------
    n_topics
        T: with C classes in `y`, topic t belongs to class t mod C.
    n_sweeps
        Passes over the words, in `fit` and again for each new image.
    alpha, beta
        Symmetric Dirichlet priors on theta and on phi.
    topic_init
        "random" is the paper's start. "images" is ours: each whole image starts in
        one topic, from a clustering that respects the labels. It suits topics that
        should become classes.
    n_init
        Run this many chains, and keep the one whose log probability ends highest.
    warm_start
        Keep the chain, so that another fit on the same data adds `n_sweeps` to it:
        20 sweeps and then 30 give the fit of 50.
    n_average
        `phi_` and `theta_` are means over this many last sweeps.
    verbose
        Show a progress bar.

    Attributes
    ----------
    phi_ : (n_topics, n_words) word distribution of each topic
    theta_ : (n_images, n_topics) topic proportions of the training images
    log_probability_ : (n_sweeps,) log p(w, z) after each sweep
    classes_ : the labels that `y` held
    """

    _saved_arrays = TopicEstimator._saved_arrays | {"phi_": Array("TF", SHARES)}
    _older_files_imply = {"topic_init": "random"}

    def __init__(
        self,
        n_topics: int = 40,
        *,
        n_sweeps: int = 50,
        alpha: float = 0.5,
        beta: float = 0.1,
        topic_init: str = "random",
        n_init: int = 1,
        warm_start: bool = False,
        n_average: int = 1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.alpha = alpha
        self.beta = beta
        self.topic_init = topic_init
        self.n_init = n_init
        self.warm_start = warm_start
        self.n_average = n_average
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from (n_images, n_words) whole counts, dense or sparse.

        A label in `y` confines an image to its class's topics. A Pipeline passes
        its labels to every step, so there the topics are supervised.
        """
        return self._fit(X, y)

    def transform(self, X: Any) -> np.ndarray:
        """(n_images, n_topics) topic proportions, inferred with phi held fixed."""
        return self._infer(X)

    def predict(self, X: Any) -> np.ndarray:
        """TOPIC-BAYES: the class whose topics take the largest share of an image."""
        return likeliest_class(self._infer(X), self.classes_)

    def score(self, X: Any, y: Any = None) -> float:
        """The log likelihood a token of held-out counts, given phi. `y` is ignored.

        It is that of the sequence of words, estimated as in `chain/held_out.py`.
        """
        scored = self._map(
            lambda p: (log_likelihood(p, self.alpha, self.seed_), len(p)), X
        )
        total, n_tokens = scored.sum(axis=0)
        if n_tokens == 0:
            raise ValueError("counts holds only zeros: there is nothing to score")
        return float(total / n_tokens)

    def perplexity(self, X: Any) -> float:
        """exp(-score): the model is as unsure as a fair die with this many sides."""
        return float(np.exp(-self.score(X)))

    def top_words(self, n: int = 10) -> np.ndarray:
        """(n_topics, n) the likeliest words of each topic, from the likeliest down.

        They are the names of the counts' columns if `fit` had any, and else their
        numbers. A vocabulary of fewer than `n` words gives all that it has.
        """
        check_is_fitted(self, "phi_")
        check_integer("n", n)
        best = np.argsort(-self.phi_, axis=1, kind="stable")[:, :n]
        names = getattr(self, "feature_names_in_", None)
        return best if names is None else names[best]

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return len(self.phi_)

    def _read(self, X: Any, y: Any) -> tuple[Any, ...]:
        counts = self._check(X, reset=True)
        n_patches = counts.sum(axis=1)
        self.classes_, labels = encode_labels(y, np.ones(len(n_patches), int))
        w = np.repeat(counts.indices.astype(np.int32), counts.data)  # one a patch
        return w, n_patches, np.repeat(labels, n_patches), counts.shape[1]

    def _prepare(self, data: Any, rng: np.random.Generator) -> Start:
        w, n_patches, labels, n_words = data

        def start(rng: np.random.Generator) -> TopicSampler:
            state = Assignments(
                w,
                n_patches,
                labels,
                n_words=n_words,
                n_topics=self.n_topics,
                n_classes=len(self.classes_),
                alpha=self.alpha,
                beta=self.beta,
                rng=rng,
                topic_init=self.topic_init,
            )
            return TopicSampler(state, rng)

        return start

    def _keep(self, chain: TopicSampler) -> None:
        self.phi_, self.theta_ = chain.mean["phi"], chain.mean["theta"]

    def _infer(self, X: Any) -> np.ndarray:
        """`transform`, but an array whatever `set_output` says."""
        return self._map(lambda p: fold_in(p, self.alpha, self.n_sweeps, self.seed_), X)

    def _map(self, summary: Callable[[np.ndarray], Any], X: Any) -> np.ndarray:
        """Summarise each image's (n_patches, T) probabilities p(word | topic)."""
        check_is_fitted(self, "phi_")
        check_prior("alpha", self.alpha)  # set_params may have changed it since the fit
        counts = self._check(X, reset=False)
        check_size(n_topics=len(self.phi_), n_patches=counts.sum(axis=1).max())

        def apply(m: int) -> Any:
            row = slice(counts.indptr[m], counts.indptr[m + 1])
            w = np.repeat(counts.indices[row], counts.data[row])
            return summary(self.phi_.T[w])

        return np.array(thread_map(apply, range(counts.shape[0]), self.verbose))

    def _check(self, X: Any, reset: bool) -> sparse.csr_array:
        counts = check_counts(self, X, reset)
        n_patches, most = counts.sum(axis=1), 10**6
        too_many = n_patches.max() > most or n_patches.sum() > MOST_ENTRIES
        if np.any(counts.data % 1) or too_many:
            raise ValueError(
                f"counts must be whole numbers that sum to at most {most:,} in an "
                f"image and {MOST_ENTRIES:,} in all: the sampler gives a topic to each "
                "occurrence of a word"
            )
        return counts.astype(np.int64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # scikit-learn's only tag for integers
        return tags
