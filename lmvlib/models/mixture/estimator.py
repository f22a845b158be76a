"""Larlus and Jurie's latent mixture vocabulary: LDA with one more layer.

    theta[m] ~ Dir(alpha)                 image m's topic proportions
    phi[t]   ~ Dir(beta)                  topic t's distribution over the words
    z[i]     ~ theta[m]                   the topic of patch i, in image m
    w[i]     ~ phi[z[i]]                  its word
    x[i]     ~ N(mu[w[i]], Sigma[w[i]])   its descriptor

Only the descriptors are seen. Their probability, equation 1, has an integral over
theta with no closed form, so the fit samples instead, in `sampler.py`.
"""

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import (
    check_bag,
    check_bags,
    check_choice,
    check_integer,
    check_prior,
    check_words,
    make_rng,
)
from lmvlib._support.limits import check_size
from lmvlib._support.rollback import unchanged_on_error
from lmvlib._support.saved import (
    AXES,
    COUNTS,
    COVARIANCES,
    FINITE,
    POINTS,
    SHARES,
    Array,
)
from lmvlib._support.scale import measure_scale
from lmvlib._support.threads import blocks, one_blas_thread
from lmvlib.models.chain.assignments import TOPIC_INITS, Assignments, check_topics
from lmvlib.models.chain.held_out import log_likelihood
from lmvlib.models.chain.running import Start, TopicEstimator
from lmvlib.models.labels import (
    UNLABELLED,
    class_shares,
    encode_labels,
    labelled_accuracy,
    likeliest_class,
)
from lmvlib.models.mixture.full_covariance import NormalWishart, pooled_prior
from lmvlib.models.mixture.gaussians import Gaussians
from lmvlib.models.mixture.projection import principal_axes, project
from lmvlib.models.mixture.sampler import ScheduledSampler, relative
from lmvlib.models.mixture.starting_words import kmeans_start, per_class_start
from lmvlib.models.mixture.unlabelled import choose_weight, thin_out
from lmvlib.models.restarts import MOST_STEPS
from lmvlib.models.words.bags import RowPerImageMixin, map_bags
from lmvlib.models.words.nearest_centers import NearestCenters

Summary = Callable[[np.ndarray, np.ndarray], np.ndarray]


class LatentMixtureVocabulary(RowPerImageMixin, TopicEstimator):
    """LDA whose words are Gaussians, learnt with the topics by Gibbs sampling.

    The limits are 1,000,000 words, 10,000 topics, 1,000 chains, and 1,000,000 sweeps
    in all. `alpha`, `beta` and `prior_strength` lie between 1e-12 and 1e12.

    Parameters
    ----------
    n_words
        W, the number of Gaussians.
    n_topics
        T: with C classes in `y`, topic t belongs to class t mod C. The default
        is one topic a class, or 10 topics if no image has a label.
    n_sweeps
        Passes over the patches, in `fit` and again for a new image's topics.
    alpha, beta
        Symmetric Dirichlet priors on theta and on phi.
    init
        "kmeans" is the paper's start. "per-class" runs k-means within each
        class. "auto" is "per-class" if every patch has a label.
    n_components
        D: longer descriptors are projected on their first D principal axes.
        None keeps them as they are, as in the paper.
    covariance_type
        "full", as in the paper, or "diag" or "spherical" to compare with it. Those
        use only the prior's diagonal, and are no faster.
    prior_strength
        The prior on a word's covariance is centred on the pooled covariance of
        the starting words, and counts for this many descriptors.
    prior
        A NormalWishart, over the projected descriptors, to use instead.
    shortlist
        A patch tries the words with this many nearest means, and one other. A
        new image's patch tries twice as many. None tries all words.
    unlabelled_weight
        Beside labelled patches, fit only this share of the unlabelled ones, which
        can make a classifier worse as well as better. "auto" tries 0, 0.25 and 1 by
        cross-validation on the labelled images, at the cost of nine more fits.
    topic_init
        "random" is the paper's start. "images" is ours: each whole image starts in
        one topic, from a clustering that respects the labels. It suits topics that
        should become classes.
    n_init
        Run this many chains, and keep the one whose log probability ends highest.
        They share the starting words.
    warm_start
        Keep the chain, and its copy of the descriptors, so that another fit on the
        same data adds `n_sweeps` to it. It goes on exactly, under the shortlist that
        the first fit froze halfway. One longer fit would freeze it later.
    n_average
        `phi_` and `theta_` are means over this many last sweeps.
    verbose
        Show a progress bar.

    Attributes
    ----------
    means_, covariances_ : (W, D) and (W, D, D), posterior means given the last words
    phi_ : (T, W) word distribution of each topic
    theta_ : (n_images, T) topic proportions of the training images
    word_counts_ : (W, T) training patches by word and topic, in the last sweep
    log_probability_ : (n_sweeps,) log p(X, w, z) after each sweep
    center_, components_ : (n_features,) and (D, n_features), or None; see `project`
    prior_ : the NormalWishart that was used
    classes_ : the labels that `y` held
    unlabelled_weight_ : the share of the unlabelled patches that was fitted
    descriptor_scale_ : the training descriptors' lengths, to refuse another scale
    """

    _saved_arrays = TopicEstimator._saved_arrays | {
        "phi_": Array("TW", SHARES),
        "word_counts_": Array("WT", COUNTS),
        "center_": Array("F", POINTS, may_be_none=True),
        "components_": Array("DF", AXES, may_be_none=True),
        "means_": Array("WD", FINITE),
        "covariances_": Array("WDD", COVARIANCES),
    }
    _older_files_imply = {
        "topic_init": "random",
        "unlabelled_weight": 1.0,
        "unlabelled_weight_": 1.0,
        "descriptor_scale_": None,
        "n_earlier_sweeps_": 0,
    }

    def __init__(
        self,
        n_words: int = 1000,
        *,
        n_topics: int | None = None,
        n_sweeps: int = 50,
        alpha: float = 0.5,
        beta: float = 0.1,
        init: str = "auto",
        n_components: int | None = 48,
        covariance_type: str = "full",
        prior_strength: float = 150.0,
        prior: NormalWishart | None = None,
        shortlist: int | None = 16,
        unlabelled_weight: float | str = 1.0,
        topic_init: str = "random",
        n_init: int = 1,
        warm_start: bool = False,
        n_average: int = 1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_words = n_words
        self.n_topics = n_topics
        self.n_sweeps = n_sweeps
        self.alpha = alpha
        self.beta = beta
        self.init = init
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.prior_strength = prior_strength
        self.prior = prior
        self.shortlist = shortlist
        self.unlabelled_weight = unlabelled_weight
        self.topic_init = topic_init
        self.n_init = n_init
        self.warm_start = warm_start
        self.n_average = n_average
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, bags: Iterable[Any], y: Any = None) -> Self:
        """Learn from (n_patches, n_features) bags.

        `y` gives each image a label, or an array with a label for each patch. A
        label confines a patch to its class's topics; None or -1 leaves it free.
        """
        # Our own threads fill the cores, so BLAS gets one.
        with one_blas_thread(), unchanged_on_error(self):
            bags, labels = data = self._read(bags, y)
            self._run(data, make_rng(self.random_state))
            if self.unlabelled_weight_ < 1:  # their proportions need all their patches
                free = [m for m, a in enumerate(labels) if np.all(a == UNLABELLED)]
                self.theta_[free] = self.topic_proportions([bags[m] for m in free])
        return self

    def project(self, bag: np.ndarray) -> np.ndarray:
        """One bag in the Gaussians' space: (bag - center_) @ components_.T."""
        check_is_fitted(self, "means_")
        bag = check_bag(bag, 0, self.n_features_in_)
        return project(bag, self.center_, self.components_)

    def assign(self, bags: Iterable[Any]) -> list[np.ndarray]:
        """For each bag, the (n_patches,) numbers of its patches' likeliest words."""
        return self._map(self._likeliest, bags)

    def transform(self, bags: Iterable[Any]) -> np.ndarray:
        """LDA-VOC-BOF: (n_images, W) counts of each patch's likeliest word.

        No label is used, for training images either. A word that the fit left
        empty gets no patch. `bags` may be a generator.
        """
        check_is_fitted(self, "means_")
        W = len(self.means_)
        rows = self._map(lambda *s: np.bincount(self._likeliest(*s), minlength=W), bags)
        return np.array(rows, np.int64).reshape(-1, W)

    def topic_proportions(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, T) theta, inferred with phi and the Gaussians held fixed."""

        def theta(words: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
            by_topic = [(phi[words] * likelihood).sum(axis=1) for phi in self.phi_]
            return self._proportions(np.transpose(by_topic))

        return np.reshape(self._map(theta, bags), (-1, len(self.phi_)))

    def predict_proba(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, C): the share of each class's topics, or of each topic."""
        return class_shares(self.topic_proportions(bags), len(self.classes_))

    def predict(self, bags: Iterable[Any]) -> np.ndarray:
        """TOPIC-BAYES: the class whose topics take the largest share of an image.

        An empty bag favours none: it gets the first of the classes with most topics.
        """
        return likeliest_class(self.topic_proportions(bags), self.classes_)

    def score_samples(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images,) held-out log density a patch, or 0 for an empty bag.

        This is equation 1, estimated as in `chain/held_out.py`, over all the words.
        It is a density of `project(bag)`, so compare models of one `n_components`.
        """
        check_is_fitted(self, "means_")
        self._check_settings()
        W = len(self.means_)

        def score(bag: np.ndarray) -> Any:
            X = project(bag, self.center_, self.components_)
            by_topic, total = np.empty((len(X), len(self.phi_))), 0.0
            for rows in blocks(len(X), 512):
                words = np.tile(np.arange(W), (len(X[rows]), 1))
                log_N = gaussians.log_density(X[rows], words)
                total += log_N.max(axis=1).sum(dtype=float)  # which `relative` removes
                by_topic[rows] = relative(log_N) @ self.phi_.T
            total += log_likelihood(by_topic, self.alpha, self.seed_)
            return total / max(len(X), 1)

        with one_blas_thread():
            gaussians = Gaussians.from_covariances(self.means_, self.covariances_)
            return np.array(map_bags(score, bags, self.n_features_in_, self.verbose))

    def score(self, bags: Iterable[Any], y: Any = None) -> float:
        """The accuracy of `predict` on the images that `y` labels.

        Without `y`, the mean of `score_samples`.
        """
        if y is None:
            return float(self.score_samples(bags).mean())
        return labelled_accuracy(self.predict(bags), y, self.classes_)

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return len(self.means_)

    def _read(self, bags: Any, y: Any) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The bags, and the class numbers of each one's patches."""
        self._check_settings()
        bags = check_bags(bags)
        check_words(self.n_words, bags)
        D = min(self.n_components or np.inf, bags[0].shape[1])
        if self.prior and len(self.prior.mean) != D:
            raise ValueError(f"prior has {len(self.prior.mean)} dimensions, not {D}")
        n_patches = np.array([len(bag) for bag in bags])
        check_size(n_words=self.n_words, n_components_squared=int(D) ** 2)
        if bags[0].shape[1] > D:  # for the principal axes
            check_size(n_features_squared=bags[0].shape[1] ** 2)
        if self.shortlist and self.shortlist < self.n_words:
            check_size(shortlist=self.shortlist, n_descriptors=n_patches.sum())
        self.classes_, labels = encode_labels(y, n_patches)
        self.n_features_in_ = bags[0].shape[1]
        self.descriptor_scale_ = measure_scale(bags)
        return bags, np.split(labels, n_patches.cumsum()[:-1])

    def _prepare(self, data: Any, rng: np.random.Generator) -> Start:
        C = len(self.classes_)
        T = (C or 10) if self.n_topics is None else self.n_topics
        check_topics(T, C, self.alpha, self.beta)
        bags, by_image = data
        mixed = C > 0 and any(UNLABELLED in a for a in by_image)
        weight = self.unlabelled_weight if mixed else 1.0
        if weight == "auto":
            weight = choose_weight(self, bags, by_image, rng)
        self.unlabelled_weight_ = float(weight)
        if self.unlabelled_weight_ < 1:
            bags, by_image = thin_out(bags, by_image, self.unlabelled_weight_, rng)
            check_words(self.n_words, bags)
        n_patches, labels = np.array(list(map(len, bags))), np.concatenate(by_image)

        self.center_, self.components_ = principal_axes(bags, self.n_components, rng)
        X = np.concatenate([project(b, self.center_, self.components_) for b in bags])
        w = self._starting_words(X, labels, C, rng)
        self.prior_ = self.prior or pooled_prior(X, w, self.prior_strength)

        def start(rng: np.random.Generator) -> ScheduledSampler:
            state = Assignments(
                w,
                n_patches,
                labels,
                n_words=self.n_words,
                n_topics=T,
                n_classes=C,
                alpha=self.alpha,
                beta=self.beta,
                rng=rng,
                topic_init=self.topic_init,
            )
            given = X, state, self.prior_, rng, self.covariance_type
            return ScheduledSampler(*given, size=self.shortlist, n_sweeps=self.n_sweeps)

        return start

    def _keep(self, chain: ScheduledSampler) -> None:
        self.means_, self.covariances_ = chain.posterior.expected()
        self.phi_, self.theta_ = chain.mean["phi"], chain.mean["theta"]
        self.word_counts_ = chain.state.n_wt.copy()

    def _check_settings(self) -> None:
        check_integer("n_sweeps", self.n_sweeps, most=MOST_STEPS)
        check_choice("init", self.init, ("auto", "kmeans", "per-class"))
        check_choice("topic_init", self.topic_init, TOPIC_INITS)
        weight = self.unlabelled_weight
        if weight != "auto" and not (
            isinstance(weight, Real) and 0 <= float(weight) <= 1
        ):
            raise ValueError(
                f"unlabelled_weight must be 'auto' or from 0 to 1, got {weight!r}"
            )
        kinds = ("full", "diag", "spherical")
        check_choice("covariance_type", self.covariance_type, kinds)
        for name in ("alpha", "beta", "prior_strength"):
            check_prior(name, getattr(self, name))
        for name in ("n_components", "shortlist"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name))
        if not isinstance(self.prior, NormalWishart | None):
            raise ValueError(f"prior must be a NormalWishart, got {self.prior!r}")

    def _starting_words(
        self, X: np.ndarray, labels: np.ndarray, C: int, rng: np.random.Generator
    ) -> np.ndarray:
        if self.init == "per-class" and C == 0:
            raise ValueError("init='per-class' needs labels in y")
        possible = self.n_words >= C and UNLABELLED not in labels
        if self.init == "per-class" or (self.init == "auto" and possible):
            return per_class_start(X, labels, self.n_words, rng, self.verbose)
        return kmeans_start(X, self.n_words, rng, self.verbose)

    def _likeliest(self, words: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
        """Maximise p(w) N(x | w), where p(w) is the word's share in training."""
        share = self.word_counts_.sum(axis=1) + self.beta
        return words[np.arange(len(words)), (share[words] * likelihood).argmax(axis=1)]

    def _map(self, summary: Summary, bags: Iterable[Any]) -> list[np.ndarray]:
        """Summarise each bag's (n, K) candidate words and their likelihoods."""
        check_is_fitted(self, "means_")
        self._check_settings()  # set_params may have changed them since the fit
        # Dead words all sit at the prior's mean, where they would crowd the list.
        live = np.flatnonzero(self.word_counts_.any(axis=1))
        W, index = len(live), NearestCenters(self.means_[live])
        K = min(2 * (self.shortlist or W), W)

        def apply(bag: np.ndarray) -> np.ndarray:
            X = project(bag, self.center_, self.components_)
            check_size(n_patches=len(X), shortlist=K)
            words = live[index.query(X, K)] if K < W else np.tile(live, (len(X), 1))
            likelihood = np.empty(words.shape, np.float32)
            for rows in blocks(len(X), 4096):
                likelihood[rows] = relative(gaussians.log_density(X[rows], words[rows]))
            return summary(words, likelihood)

        with one_blas_thread():
            gaussians = Gaussians.from_covariances(self.means_, self.covariances_)
            return map_bags(
                apply, bags, self.n_features_in_, self.verbose, self.descriptor_scale_
            )
