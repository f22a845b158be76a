"""Latent Dirichlet allocation, the baseline of Larlus and Jurie's section 5.3.1.

    theta[m] ~ Dir(alpha)      image m's topic proportions
    phi[t]   ~ Dir(beta)       topic t's distribution over the words
    z[i]     ~ theta[m]        the topic of patch i, in image m
    w[i]     ~ phi[z[i]]       its word

Only the words are seen. The fit samples z, in `sampler.py`, and reads theta and phi
from the last sweep's counts.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import (
    check_choice,
    check_counts,
    check_integer,
    check_prior,
    make_rng,
)
from lmvlib._support.limits import MOST_ENTRIES, check_size
from lmvlib._support.rollback import unchanged_on_error
from lmvlib._support.saved import SHARES, Array
from lmvlib._support.threads import thread_map
from lmvlib.models.chain.assignments import TOPIC_INITS, Assignments, check_topics
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.held_out import log_likelihood
from lmvlib.models.chain.running import Start, TopicEstimator
from lmvlib.models.labels import (
    UNLABELLED,
    class_shares,
    encode_labels,
    labelled_accuracy,
    likeliest_class,
)
from lmvlib.models.lda.em_start import start_from_em
from lmvlib.models.lda.own_sweep import check_sweep
from lmvlib.models.lda.sampler import TopicSampler
from lmvlib.models.lda.unlabelled import (
    partly_labelled,
    suggested_classes,
    thin_out,
    unlabelled_images_help,
)

Data = tuple[sparse.csr_array, np.ndarray]  # counts, and each image's class number
Summary = Callable[[np.ndarray], Any]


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
        Passes over the words, in `fit` and again for each new image. "auto" is the
        paper's 50. But `fit` stops at 10 where EM's start leaves little to gain: with
        no labels, no `sweep` of your own, `n_average=1`, and ten patches for each
        entry of theta and phi.
    alpha, beta
        Symmetric Dirichlet priors on theta and on phi. The defaults suit images. With
        thousands of words and short documents, as in text, try 0.1 and 0.03.
    topic_init
        "em" draws the first topics from a quick fit by EM; see `em_start.py`. If
        only some images have labels, each of the others starts in the class that
        its neighbours suggest. "random" is the paper's start. With "images", each
        whole image starts in one topic, from a clustering that respects the labels.
    use_labels
        False ignores `y` in `fit` and `score`. A Pipeline passes its labels to every
        step, so set it for unsupervised topics in front of a classifier.
    unlabelled_weight
        If only some images have labels, the share of the others' patches that is
        fitted. The paper's is 1. "auto" takes 1 if a short rehearsal shows that the
        topics then stay with the classes, and otherwise 0.
    n_init
        Run this many chains, and keep the one whose log probability ends highest.
    warm_start
        Keep the chain, so that another fit on the same data adds `n_sweeps` to it:
        20 sweeps and then 30 give the fit of 50.
    n_average
        `phi_` and `theta_` are means over this many last sweeps.
    sweep
        Your own `sweep(z, w, m, n_wt, n_mt, alpha, beta, rng)`, in plain Python or
        Numba. `fit` then calls it for every sweep, at any size. It redraws the
        topics `z` of the patches with words `w` and images `m`, and keeps the counts
        in step, all in place. It cannot see labels, `transform` does not use it, and
        `save` cannot store it. With `topic_init="random"` it does all the work.
    verbose
        Show a progress bar.

    Attributes
    ----------
    phi_ : (n_topics, n_words) word distribution of each topic
    theta_ : (n_images, n_topics) topic proportions of the training images
    log_probability_ : (n_sweeps,) log p(w, z) after each sweep
    classes_ : the sorted labels that `y` held, and empty without any
    unlabelled_weight_ : the weight that was used
    """

    _saved_arrays = TopicEstimator._saved_arrays | {"phi_": Array("TF", SHARES)}
    _older_files_imply = {
        "topic_init": "random",
        "use_labels": True,
        "unlabelled_weight": 1.0,
        "unlabelled_weight_": 1.0,
        "n_earlier_sweeps_": 0,
        "sweep": None,
    }

    def __init__(
        self,
        n_topics: int = 40,
        *,
        n_sweeps: int | str = "auto",
        alpha: float = 0.5,
        beta: float = 0.1,
        topic_init: str = "em",
        use_labels: bool = True,
        unlabelled_weight: float | str = "auto",
        n_init: int = 1,
        warm_start: bool = False,
        n_average: int = 1,
        sweep: Callable[..., Any] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.alpha = alpha
        self.beta = beta
        self.topic_init = topic_init
        self.use_labels = use_labels
        self.unlabelled_weight = unlabelled_weight
        self.n_init = n_init
        self.warm_start = warm_start
        self.n_average = n_average
        self.sweep = sweep
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from (n_images, n_words) whole counts, dense or sparse.

        A label in `y` confines an image to its class's topics. None, or -1 among
        integers, marks an image without one.
        """
        with unchanged_on_error(self):
            data = self._read(X, y)
            self._run(data, make_rng(self.random_state))
            self._complete(self.theta_, self.phi_, data, self._proportions)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(n_images, n_topics) topic proportions, inferred with phi held fixed."""
        return self._infer(X)

    def predict(self, X: Any) -> np.ndarray:
        """TOPIC-BAYES: the class whose topics take the largest share of an image."""
        return likeliest_class(self._infer(X), self.classes_)

    @available_if(lambda self: self.use_labels)
    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_images, C): the share of each class's topics, in the order of `classes_`.

        After a fit without labels, it is the share of each topic.
        """
        return class_shares(self._infer(X), len(self.classes_))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of `predict` on the images that `y` labels.

        Without `y`, the log likelihood a patch of held-out counts, given phi. It is
        that of the sequence of words, estimated as in `chain/held_out.py`.
        """
        if y is not None and self.use_labels:
            return labelled_accuracy(self.predict(X), y, self.classes_, sample_weight)
        scored = self._map(
            lambda p: (log_likelihood(p, self.alpha, self.seed_), len(p)), X
        )
        if sample_weight is not None:
            check_consistent_length(scored, sample_weight)
            scored *= np.asarray(sample_weight)[:, None]
        total, n_patches = scored.sum(axis=0)
        if n_patches == 0:
            raise ValueError("counts holds only zeros: there is nothing to score")
        return float(total / n_patches)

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

    def _read(self, X: Any, y: Any) -> Data:
        check_choice("topic_init", self.topic_init, ("em", *TOPIC_INITS))
        check_choice("use_labels", self.use_labels, (True, False))
        weight = self.unlabelled_weight
        if weight != "auto" and not (
            isinstance(weight, Real) and 0 <= float(weight) <= 1
        ):
            raise ValueError(
                f"unlabelled_weight must be 'auto' or from 0 to 1, got {weight!r}"
            )
        counts = self._check(X, reset=True)
        self.classes_, labels = encode_labels(
            y if self.use_labels else None, np.ones(counts.shape[0], int)
        )
        check_topics(self.n_topics, len(self.classes_), self.alpha, self.beta)
        check_sweep(self.sweep, len(self.classes_))
        return counts, labels

    def _prepare(self, data: Data, rng: np.random.Generator) -> Start:
        counts, labels = data
        self.unlabelled_weight_ = self._weight(counts, labels, rng)
        if self.unlabelled_weight_ < 1:
            counts = thin_out(counts, labels, self.unlabelled_weight_, rng)
        by_em = self.topic_init == "em"
        start_labels = suggested_classes(counts, labels) if by_em else labels
        n_patches = counts.sum(axis=1)

        def start(rng: np.random.Generator) -> TopicSampler:
            state = Assignments(
                np.repeat(counts.indices.astype(np.int32), counts.data),  # the words
                n_patches,
                np.repeat(labels.astype(np.int32), n_patches),
                n_words=counts.shape[1],
                n_topics=self.n_topics,
                n_classes=len(self.classes_),
                alpha=self.alpha,
                beta=self.beta,
                rng=rng,
                topic_init="random" if by_em else self.topic_init,
            )
            if by_em and not state.fixed:
                start_from_em(state, counts, start_labels, rng)
            return TopicSampler(state, rng, self.sweep)

        return start

    def _draw_size(self, data: Data) -> int:
        counts, _ = data
        return self.n_topics * max(counts.shape)

    def _sweeps(self, data: Data) -> int:
        if self.n_sweeps != "auto":
            return super()._sweeps(data)
        counts, _ = data
        enough_patches = counts.sum() >= 10 * self.n_topics * sum(counts.shape)
        good_start = self.topic_init == "em" and len(self.classes_) == 0
        plain_fit = self.n_average == 1 and self.sweep is None
        return 10 if enough_patches and good_start and plain_fit else 50

    def _proportions(self, likelihood: np.ndarray) -> np.ndarray:
        if self.n_sweeps != "auto":
            return super()._proportions(likelihood)
        # A new image has no start from EM, so a short fit does not shorten its chain.
        n_sweeps = max(len(self.log_probability_), 50)
        return fold_in(likelihood, self.alpha, n_sweeps, self.seed_)

    def _weight(
        self, counts: sparse.csr_array, labels: np.ndarray, rng: np.random.Generator
    ) -> float:
        """`unlabelled_weight`, with "auto" decided."""
        if len(self.classes_) == 0 or UNLABELLED not in labels:  # nothing to weigh
            return 1.0
        if self.unlabelled_weight != "auto":
            return float(self.unlabelled_weight)
        if not partly_labelled(counts, labels):
            return 1.0
        # With a copy of `rng`, the fit is the same as if the weight had been named.
        return 1.0 if unlabelled_images_help(counts, labels, deepcopy(rng)) else 0.0

    def _draw(
        self, chain: TopicSampler, data: Data, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        draw = chain.estimates()
        infer = partial(
            fold_in,
            alpha=self.alpha,
            n_sweeps=self.n_sweeps,
            seed=int(rng.integers(2**31)),
            average=False,
        )
        self._complete(draw["theta"], draw["phi"], data, infer)
        return draw

    def _complete(
        self, theta: np.ndarray, phi: np.ndarray, data: Data, infer: Summary
    ) -> None:
        """Fill in `theta` for the images that the chain saw in part, or not at all."""
        counts, labels = data
        if self.unlabelled_weight_ < 1:
            free = labels == UNLABELLED
            theta[free] = _map_images(infer, counts[free], phi, verbose=False)

    def _keep(self, chain: TopicSampler) -> None:
        self.phi_, self.theta_ = chain.mean["phi"], chain.mean["theta"]

    def _infer(self, X: Any) -> np.ndarray:
        """`transform`, but an array whatever `set_output` says."""
        return self._map(self._proportions, X)

    def _map(self, summary: Summary, X: Any) -> np.ndarray:
        """`_map_images` on new counts."""
        check_is_fitted(self, "phi_")
        check_prior("alpha", self.alpha)  # set_params may have changed it since the fit
        return _map_images(
            summary, self._check(X, reset=False), self.phi_, self.verbose
        )

    def _check(self, X: Any, reset: bool) -> sparse.csr_array:
        counts = check_counts(self, X, reset)
        n_patches, most = counts.sum(axis=1), 10**6
        too_many = n_patches.max() > most or n_patches.sum() > MOST_ENTRIES
        if np.any(counts.data % 1) or too_many:
            raise ValueError(
                f"counts must be whole numbers that sum to at most {most:,} in an "
                f"image and {MOST_ENTRIES:,} in all: the sampler gives a topic to each "
                "occurrence of a word. Pass raw counts, and not frequencies or tf-idf"
            )
        return counts.astype(np.int64)

    def _identify(self, data: Data) -> dict[str, Any]:
        """For a warm start: the same counts in any format are the same data."""
        counts, labels = data
        places = np.int64(counts.indices), np.int64(counts.indptr), counts.shape
        return super()._identify((counts.data, places, labels))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # scikit-learn's only tag for integers
        if self.use_labels:  # a classifier too, so that folds are stratified
            tags.estimator_type = "classifier"
            tags.classifier_tags = ClassifierTags(poor_score=True)  # on blobs
        return tags


def _map_images(
    summary: Summary, counts: sparse.csr_array, phi: np.ndarray, verbose: bool
) -> np.ndarray:
    """Summarise each image's (n_patches, T) probabilities p(word | topic)."""
    check_size(n_topics=len(phi), n_patches=counts.sum(axis=1).max())

    def apply(m: int) -> Any:
        row = slice(counts.indptr[m], counts.indptr[m + 1])
        w = np.repeat(counts.indices[row], counts.data[row])
        return summary(phi.T[w])

    return np.array(thread_map(apply, range(counts.shape[0]), verbose))
