"""Latent Dirichlet allocation, the baseline of Larlus and Jurie's section 5.3.1.

    theta[m] ~ Dir(alpha)      image m's topic proportions
    phi[t]   ~ Dir(beta)       topic t's distribution over the words
    z[i]     ~ theta[m]        the topic of patch i, in image m
    w[i]     ~ phi[z[i]]       its word

Only the words are seen. The fit samples z, in `sampler.py`, and reads theta and phi
from the last sweep's counts.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_counts, check_prior
from lmvlib._support.threads import thread_map
from lmvlib.models.chain.assignments import Assignments
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.running import GibbsEstimator, Start
from lmvlib.models.labels import encode_labels, likeliest_class
from lmvlib.models.lda.sampler import TopicSampler


class GibbsLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GibbsEstimator):
    """LDA on word counts, sampled with Larlus and Jurie's equation 2.

    Large counts are swept on several cores, with the same posterior and the same
    result for any number of threads; see `parallel_sweep.py`.

    Parameters
    ----------
    n_topics
        T: with C classes in `y`, topic t belongs to class t mod C.
    n_sweeps
        Passes over the words, in `fit` and again for each new image.
    alpha, beta
        Symmetric Dirichlet priors on theta and on phi.
    verbose
        Show a progress bar.

    Attributes
    ----------
    phi_ : (n_topics, n_words) word distribution of each topic
    theta_ : (n_images, n_topics) topic proportions of the training images
    log_probability_ : (n_sweeps,) log p(w, z) after each sweep
    classes_ : the labels that `y` held
    """

    def __init__(
        self,
        n_topics: int = 40,
        *,
        n_sweeps: int = 50,
        alpha: float = 0.5,
        beta: float = 0.1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.alpha = alpha
        self.beta = beta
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

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return len(self.phi_)

    def _prepare(self, X: Any, y: Any, rng: np.random.Generator) -> Start:
        counts = self._check(X, reset=True)
        n_patches = counts.sum(axis=1)
        self.classes_, labels = encode_labels(y, np.ones(len(n_patches), int))

        def start(rng: np.random.Generator) -> TopicSampler:
            state = Assignments(
                np.repeat(counts.indices, counts.data),  # a count of n is n patches
                n_patches,
                np.repeat(labels, n_patches),
                n_words=counts.shape[1],
                n_topics=self.n_topics,
                n_classes=len(self.classes_),
                alpha=self.alpha,
                beta=self.beta,
                rng=rng,
            )
            return TopicSampler(state, rng)

        return start

    def _keep(self, chain: TopicSampler) -> None:
        self.phi_, self.theta_ = chain.state.phi(), chain.state.theta()

    def _infer(self, X: Any) -> np.ndarray:
        """`transform`, but an array whatever `set_output` says."""
        check_is_fitted(self, "phi_")
        check_prior("alpha", self.alpha)  # set_params may have changed it since the fit
        counts = self._check(X, reset=False)

        def theta(m: int) -> np.ndarray:
            row = slice(counts.indptr[m], counts.indptr[m + 1])
            w = np.repeat(counts.indices[row], counts.data[row])
            return fold_in(self.phi_.T[w], self.alpha, self.n_sweeps, self.seed_)

        return np.array(thread_map(theta, range(counts.shape[0]), self.verbose))

    def _check(self, X: Any, reset: bool) -> sparse.csr_array:
        counts = check_counts(self, X, reset)
        if np.any(counts.data % 1) or counts.sum() >= 2**31:
            raise ValueError(
                "counts must be whole numbers that sum to less than 2**31: the "
                "sampler gives a topic to each occurrence of a word"
            )
        return counts.astype(np.int64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # scikit-learn's only tag for integers
        return tags
