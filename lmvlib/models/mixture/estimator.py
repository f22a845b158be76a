"""Larlus and Jurie's latent mixture vocabulary: LDA with one more layer.

    theta[m] ~ Dir(alpha)                 image m's topic proportions
    phi[t]   ~ Dir(beta)                  topic t's distribution over the words
    z[i]     ~ theta[m]                   the topic of patch i, in image m
    w[i]     ~ phi[z[i]]                  its word
    x[i]     ~ N(mu[w[i]], Sigma[w[i]])   its descriptor

Only the descriptors are seen. Their probability, equation 1, has an integral over
theta with no closed form, so the fit samples instead, in `sampler.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import ClassifierTags, Tags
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
from lmvlib._support.scale import check_scale, measure_scale
from lmvlib._support.threads import blocks, one_blas_thread
from lmvlib.models.chain.assignments import TOPIC_INITS, Assignments, check_topics
from lmvlib.models.chain.fold_in import fold_in
from lmvlib.models.chain.held_out import log_likelihood
from lmvlib.models.chain.neighbours import count_words, neighbour_classes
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
from lmvlib.models.mixture.projection import principal_axes, project, usual_components
from lmvlib.models.mixture.sampler import ScheduledSampler, relative
from lmvlib.models.mixture.starting_words import kmeans_start, per_class_start
from lmvlib.models.mixture.unlabelled import (
    can_rehearse,
    image_classes,
    thin_out,
    unlabelled_images_help,
)
from lmvlib.models.restarts import MOST_STEPS
from lmvlib.models.words.bags import RowPerImageMixin, map_bags
from lmvlib.models.words.nearest_centers import NearestCenters

Arrays = list[np.ndarray]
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
        Passes over the patches, in `fit` and again for a new image's topics. "auto"
        is the paper's 50, or 20 where more do not raise the accuracy: if every patch
        has a label, each class has one topic, the start is "per-class" and
        `n_average` is 1.
    alpha, beta
        Symmetric Dirichlet priors on theta and on phi.
    init
        "kmeans" is the paper's start. "per-class" runs k-means within each
        class. "auto" is "per-class" if every patch has a label.
    n_components
        D: longer descriptors are projected on their first D principal axes.
        "auto" is a third of their length, but from 48 to 128: 48 for SIFT, and 128
        for colour SIFT and DINOv2. None keeps them as they are, as in the paper.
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
        can make a classifier worse as well as better. 1 is the paper's model. "auto"
        is 0 if a quick rehearsal shows that they lead the topics away from the
        classes, and else 1; see `unlabelled.py`. The rehearsal needs labels of whole
        images, and 0 needs a labelled patch for each word.
    topic_init
        "random" is the paper's start. Ours start each image whole, and suit topics
        that should become classes: "neighbours" in the class that the graph of
        similar images suggests, and "images" in a topic from k-means, which needs no
        labels. "auto" is "neighbours" if the rehearsal goes well, and else "random".
    n_init
        Run this many chains, and keep the one whose log probability ends highest.
        They share the starting words.
    warm_start
        Keep the chain, and its copy of the descriptors, so that another fit on the
        same data adds `n_sweeps` to it: 20 sweeps and then 30 give the fit of 50.
        A longer fit renews its shortlists for longer, so some sweeps may be redone.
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
        n_sweeps: int | str = "auto",
        alpha: float = 0.5,
        beta: float = 0.1,
        init: str = "auto",
        n_components: int | str | None = "auto",
        covariance_type: str = "full",
        prior_strength: float = 150.0,
        prior: NormalWishart | None = None,
        shortlist: int | None = 16,
        unlabelled_weight: float | str = "auto",
        topic_init: str = "auto",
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
            data = self._read(bags, y)
            self._run(data, make_rng(self.random_state))
            for m, likelihood in self._left_out(data):
                self.theta_[m] = self._proportions(likelihood)
        return self

    def project(self, bag: np.ndarray) -> np.ndarray:
        """One bag in the Gaussians' space: (bag - center_) @ components_.T."""
        check_is_fitted(self, "means_")
        bag = check_bag(bag, 0, self.n_features_in_)
        check_scale(bag, 0, self.descriptor_scale_)
        return project(bag, self.center_, self.components_)

    def assign(self, bags: Iterable[Any]) -> list[np.ndarray]:
        """For each bag, the (n_patches,) numbers of its patches' likeliest words."""
        return self._map(self._likeliest, bags)

    def transform(self, bags: Iterable[Any]) -> np.ndarray:
        """LDA-VOC-BOF: (n_images, W) counts of each patch's likeliest word.

        The words were learnt from the labels, so the counts of the training images
        carry their labels, and a classifier scores too well on them. Cross-validate
        the whole pipeline, and never its last step on these counts alone.

        A word that the fit left empty gets no patch. `bags` may be a generator.
        """
        check_is_fitted(self, "means_")
        W = len(self.means_)
        rows = self._map(lambda *s: np.bincount(self._likeliest(*s), minlength=W), bags)
        return np.array(rows, np.int64).reshape(-1, W)

    def topic_proportions(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, T) theta, inferred with phi and the Gaussians held fixed."""
        rows = self._map(lambda *s: self._proportions(self._by_topic(*s)), bags)
        return np.reshape(rows, (-1, len(self.phi_)))

    def predict_proba(self, bags: Iterable[Any]) -> np.ndarray:
        """(n_images, C): the share of each class's topics, in the order of `classes_`.

        After a fit without labels, it is the share of each topic.
        """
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
            scores = map_bags(
                score, bags, self.n_features_in_, self.verbose, self.descriptor_scale_
            )
        return np.array(scores)

    def score(
        self, bags: Iterable[Any], y: Any = None, sample_weight: Any = None
    ) -> float:
        """The accuracy of `predict` on the images that `y` labels.

        Without `y`, the mean of `score_samples` over the bags that have patches.
        """
        if y is None:
            bags = list(bags)
            scores = self.score_samples(bags)
            weights = np.array([len(bag) > 0 for bag in bags], float)
            if not weights.any():
                raise ValueError("bags holds no patch: there is nothing to score")
            if sample_weight is not None:
                weights *= sample_weight
            return float(np.average(scores, weights=weights))
        predicted = self.predict(bags)
        return labelled_accuracy(predicted, y, self.classes_, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        """A transformer that is a classifier too, so that folds are stratified."""
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    @property
    def _n_features_out(self) -> int:
        """The columns of `transform`, for `get_feature_names_out`."""
        return len(self.means_)

    def _read(self, bags: Any, y: Any) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The bags, and the class numbers of each one's patches."""
        self._check_settings()
        bags = check_bags(bags)
        check_words(self.n_words, bags)
        D = self._dimensions(bags)
        if self.prior and len(self.prior.mean) != D:
            raise ValueError(
                f"prior has {len(self.prior.mean)} dimensions, not {D}: it must match "
                "n_components, or the descriptors if they are shorter"
            )
        n_patches = np.array([len(bag) for bag in bags])
        check_size(n_words=self.n_words, n_components_squared=D**2)
        if bags[0].shape[1] > D:  # for the principal axes
            check_size(n_features_squared=bags[0].shape[1] ** 2)
        if self.shortlist and self.shortlist < self.n_words:
            check_size(shortlist=self.shortlist, n_descriptors=n_patches.sum())
        self.classes_, labels = encode_labels(y, n_patches)
        self.n_features_in_ = bags[0].shape[1]
        self.descriptor_scale_ = measure_scale(bags)
        return bags, np.split(labels, n_patches.cumsum()[:-1])

    def _sweeps(self, data: Any) -> int:
        if self.n_sweeps != "auto":
            return super()._sweeps(data)
        labels, C = np.concatenate(data[1]), len(self.classes_)
        topics_are_known = UNLABELLED not in labels and self.n_topics in (None, C)
        good_start = self.init != "kmeans" and self.n_words >= C
        return 20 if topics_are_known and good_start and self.n_average == 1 else 50

    def _prepare(self, data: Any, rng: np.random.Generator) -> Start:
        C, T = len(self.classes_), self._topics()
        (bags, by_image), n_sweeps = data, self._sweeps(data)
        self.unlabelled_weight_, topic_init = self._choose(bags, by_image, rng)
        if self.unlabelled_weight_ < 1:
            bags, by_image = thin_out(bags, by_image, self.unlabelled_weight_, rng)
            check_words(self.n_words, bags)
        n_patches, labels = np.array(list(map(len, bags))), np.concatenate(by_image)

        D = self._dimensions(bags)
        self.center_, self.components_ = principal_axes(bags, D, rng)
        X = np.concatenate([project(b, self.center_, self.components_) for b in bags])
        w = self._starting_words(X, labels, C, rng)
        self.prior_ = self.prior or pooled_prior(X, w, self.prior_strength)

        suggested = None
        if topic_init == "neighbours" and UNLABELLED in labels:
            counts = count_words(w, n_patches, self.n_words)
            suggested = neighbour_classes(counts, image_classes(by_image), C)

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
                topic_init="images" if topic_init == "images" else "random",
            )
            if suggested is not None:
                state.start_from_classes(suggested, rng)
            given = X, state, self.prior_, rng, self.covariance_type
            return ScheduledSampler(*given, size=self.shortlist, n_sweeps=n_sweeps)

        return start

    def _topics(self) -> int:
        """T, the number of topics."""
        C = len(self.classes_)
        T = (C or 10) if self.n_topics is None else self.n_topics
        check_topics(T, C, self.alpha, self.beta)
        return T

    def _draw_size(self, data: Any) -> int:
        bags, _ = data
        return self._topics() * max(self.n_words, len(bags))

    def _dimensions(self, bags: Arrays) -> int:
        """D, the dimension of the Gaussians."""
        n_features = bags[0].shape[1]
        if self.n_components == "auto":
            return min(usual_components(n_features), n_features)
        return min(int(self.n_components or n_features), n_features)

    def _choose(
        self, bags: Arrays, labels: Arrays, rng: np.random.Generator
    ) -> tuple[float, str]:
        """`unlabelled_weight` and `topic_init`, with each "auto" decided."""
        weight, topic_init = self.unlabelled_weight, self.topic_init
        y = image_classes(labels)
        n_shown = len(set(y) - {UNLABELLED})
        if topic_init == "neighbours" and n_shown < max(len(self.classes_), 2):
            raise ValueError(
                "topic_init='neighbours' needs two classes or more, each with a "
                "wholly labelled image: use 'images' or 'random'"
            )
        helps = None  # unknown without a rehearsal
        if "auto" in (weight, topic_init) and weight != 0 and can_rehearse(labels):
            # With a copy of `rng`, the fit is as if its choices had been named.
            D = self._dimensions(bags)
            helps = unlabelled_images_help(bags, y, self.n_words, D, deepcopy(rng))
        if topic_init == "auto":
            topic_init = "neighbours" if helps else "random"
        n_labelled = sum(np.count_nonzero(a != UNLABELLED) for a in labels)
        if n_labelled in (0, sum(map(len, labels))):  # there is nothing to weigh
            weight = 1
        elif weight == "auto":
            weight = 0 if helps is False and n_labelled >= self.n_words else 1
        return float(weight), topic_init

    def _resume(self, data: Any) -> tuple[ScheduledSampler, np.ndarray]:
        chain, trace = super()._resume(data)
        return chain.lengthen(trace, self._sweeps(data))

    def _keep(self, chain: ScheduledSampler) -> None:
        self.phi_, self.theta_ = chain.mean["phi"], chain.mean["theta"]
        self._keep_words(chain)

    def _keep_words(self, chain: ScheduledSampler) -> None:
        self.means_, self.covariances_ = chain.posterior.expected()
        self.word_counts_ = chain.state.n_wt.copy()

    def _draw(
        self, chain: ScheduledSampler, data: Any, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        draw = chain.estimates()
        if self.unlabelled_weight_ < 1:
            self.phi_ = draw["phi"]
            self._keep_words(chain)
            for m, likelihood in self._left_out(data):
                seed = int(rng.integers(2**31))
                draw["theta"][m] = fold_in(
                    likelihood, self.alpha, self.n_sweeps, seed, average=False
                )
        return draw

    def _left_out(self, data: Any) -> Iterator[tuple[int, np.ndarray]]:
        """Each training image that the chain saw only in part, or not at all.

        Yields its number, and (n_patches, T) p(patch | topic), which is 0 where a
        patch's label bars the topic. Its theta needs all of those patches.
        """
        if self.unlabelled_weight_ == 1:
            return
        bags, labels = data
        images = [m for m, a in enumerate(labels) if UNLABELLED in a]
        topic_class = np.arange(len(self.phi_)) % len(self.classes_)
        found = self._map(self._by_topic, [bags[m] for m in images])
        for m, likelihood in zip(images, found):
            label = labels[m][:, None]
            yield m, likelihood * ((label == UNLABELLED) | (label == topic_class))

    def _check_settings(self) -> None:
        if self.n_sweeps != "auto":
            check_integer("n_sweeps", self.n_sweeps, most=MOST_STEPS)
        check_choice("init", self.init, ("auto", "kmeans", "per-class"))
        check_choice(
            "topic_init", self.topic_init, ("auto", "neighbours", *TOPIC_INITS)
        )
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
        if self.n_components not in ("auto", None):
            check_integer("n_components", self.n_components)
        if self.shortlist is not None:
            check_integer("shortlist", self.shortlist)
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

    def _by_topic(self, words: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
        """(n, T) p(x | t), the sum of phi[t, w] N(x | w) over a patch's candidates."""
        by_topic = [(phi[words] * likelihood).sum(axis=1) for phi in self.phi_]
        return np.transpose(by_topic)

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
