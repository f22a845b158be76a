"""Fei-Fei and Perona's theme models, as a classifier.

The model is in `generative.py`, and its fit in `em.py`. An image x goes to the
category with the largest

    p(c | x), proportional to p(x | c) p(c)                              equation 7

    p(x | c) = the integral over pi of Dir(pi | theta[c])
               times the product over patches of (pi @ beta)[x[n]]       equation 8

That integral has no closed form, so the bound of `e_step.py` stands in for it.
Equation 7 is far too sure on real images, and `calibration.py` corrects that.
"""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from lmvlib._support.checks import (
    check_choice,
    check_counts,
    check_integer,
    check_positive,
    make_rng,
)
from lmvlib._support.limits import check_size
from lmvlib._support.rollback import unchanged_on_error
from lmvlib._support.saved import FINITE, LABELS, POSITIVE, SHARES, Array, Content
from lmvlib.models.labels import (
    UNLABELLED,
    as_objects,
    encode_labels,
    labelled_accuracy,
)
from lmvlib.models.restarts import MOST_STEPS, Restartable
from lmvlib.models.themes.calibration import cross_validate_slope, temper
from lmvlib.models.themes.em import VariationalEM, infer, themes_of
from lmvlib.models.themes.generative import draw_image

_NOT_NEGATIVE = Content("a float from 0 up", lambda a: FINITE.holds(a) and a >= 0)


class ThemeModel(ClassifierMixin, Restartable):
    """Classify images by their word counts, through a layer of themes.

    An image of category c draws theme proportions pi from Dir(theta[c]). Each
    patch then draws a theme k from pi, and a word from beta[k]. All categories
    are equally likely beforehand, as in the paper.

    The limits are 10,000 themes, 1,000 starts, 1,000,000 iterations in all, as many
    `n_steps`, and 1e12 for a count and for `smoothing`.

    Parameters
    ----------
    n_themes : int
        K, the number of themes.
    share_themes : bool
        True is Theme Model 1. False is Theme Model 2, in which each category has
        K themes of its own; with `n_themes=1` that is the texton model.
    precision : float or None
        The sum of each row of theta, from 1e-6 to 1e9; only the row's mean is
        learnt. None learns all of theta by maximum likelihood, as the paper does.
    smoothing : float
        A count added to every word of every theme. With 0, a word that a theme
        never produced gets a count of 1e-100, so that results stay finite.
    max_iter : int
        The most EM iterations. Stopping there gives a ConvergenceWarning.
    tol : float
        EM stops when an iteration gains less than this, in nats per patch.
    n_steps : int
        The most passes through equations 10 and 11 for an image in one EM
        iteration. Each iteration resumes where the last one stopped. More steps
        gain faster at first, but commit images to themes that are still poor, and
        so tend to end in a worse local maximum, with a lower learnt precision.
    init : "images" or "random"
        Each theme starts as the overall word frequencies, either averaged with
        those of one random image or multiplied by noise.
    calibrate : bool
        Cross-validate how sure `predict_proba` may be, with up to five shorter fits.
        False skips them, and `predict_proba` is then the paper's equation 7. The
        themes and the predictions are the same either way.
    n_init : int
        Run EM from this many starts, and keep the one whose objective ends highest.
    warm_start : bool
        Keep EM's state, so that another fit on the same data continues from it.
    random_state : int, Generator or None
        Seeds the start.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    classes_ : (C,) array
        The sorted labels.
    theta_ : (C, K) array
        Each category's Dirichlet parameters.
    beta_ : (K, T) array, or (C, K, T) without shared themes
        Each theme's distribution over the words.
    bound_trace_ : (n_iter_,) array
        What EM raises, after each E-step: the sum of the training images' bounds
        plus `smoothing * log(beta).sum()`.
    n_iter_ : int
        The number of EM iterations run; a warm start adds to it.
    temperature_slope_ : float
        a: `predict_proba` divides the bounds of an image with N patches by
        1 + a sqrt(N). It is 0 without `calibrate`.
    """

    _saved_arrays = {
        "classes_": Array("C", LABELS),
        "theta_": Array("CK", POSITIVE),
        "beta_": Array("KF|CKF", SHARES),
        "bound_trace_": Array("S", FINITE),
        "temperature_slope_": Array("", _NOT_NEGATIVE),
    }
    _older_files_imply = {"calibrate": False, "temperature_slope_": 0.0}

    def __init__(
        self,
        n_themes: int = 40,
        *,
        share_themes: bool = True,
        precision: float | None = 300.0,
        smoothing: float = 0.1,
        max_iter: int = 5000,
        tol: float = 1e-5,
        n_steps: int = 1,
        init: str = "images",
        calibrate: bool = True,
        n_init: int = 1,
        warm_start: bool = False,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_themes = n_themes
        self.share_themes = share_themes
        self.precision = precision
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.n_steps = n_steps
        self.init = init
        self.calibrate = calibrate
        self.n_init = n_init
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, counts: Any, y: Any) -> Self:
        """Learn theta and beta from (n_images, T) counts, dense or sparse.

        `y` holds integers or strings. The model is supervised: images labelled
        None, or -1 among integers, are left out. Images without patches add
        nothing. Counts may be fractional, as their square roots are, but rows that
        were normalised, such as frequencies or tf-idf, are refused.
        """
        self._check_parameters()
        with unchanged_on_error(self):
            groups = self._by_category(counts, y)
            sets = {} if self.share_themes else {"n_classes": len(groups)}
            check_size(n_themes=self.n_themes, n_words=self.n_features_in_, **sets)
            check_size(n_themes=self.n_themes, n_images=sum(g.shape[0] for g in groups))
            start = partial(self._start, groups, make_rng(self.random_state))
            em, self.bound_trace_ = self._best_run(
                [
                    (g.data, np.int64(g.indices), np.int64(g.indptr), g.shape)
                    for g in groups
                ],
                lambda: start,
                lambda em: em.run(self.max_iter, self.tol, self.verbose),
                fitted=hasattr(self, "beta_"),
            )
            self.theta_, self.beta_ = em.theta, em.beta
            self.n_iter_ = len(self.bound_trace_)
            self.temperature_slope_ = self._calibrate(groups) if self.calibrate else 0.0
            if not em.converged:
                warnings.warn(
                    f"ThemeModel stopped at max_iter={self.max_iter} before its gain "
                    f"fell below tol={self.tol}: raise max_iter or tol",
                    ConvergenceWarning,
                    stacklevel=2,
                )
        return self

    def log_likelihood(self, counts: Any) -> np.ndarray:
        """Lower bounds on log p(x | c), equation 8, as an (n_images, C) array.

        x is the sequence of patches, so there is no multinomial coefficient. The
        bound is exact with one theme, and 0 for an image without patches.
        """
        return self._infer(counts)[0]

    def score_samples(self, counts: Any) -> np.ndarray:
        """(n_images,) a lower bound on log p(x) a patch, over all the categories.

        An image without patches gets 0.
        """
        bounds = self.log_likelihood(counts)
        n_patches = self._n_patches(counts)
        log_p = logsumexp(bounds, axis=1) - np.log(len(self.classes_))
        return np.divide(log_p, n_patches, np.zeros(len(log_p)), where=n_patches > 0)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of `predict` on the images of the counts `X` that `y` labels.

        Without `y`, a lower bound on the log likelihood a patch: the mean of
        `score_samples`, in which an image counts by its number of patches.
        """
        if y is not None:
            return labelled_accuracy(self.predict(X), y, self.classes_, sample_weight)
        scores, weights = self.score_samples(X), self._n_patches(X)
        if sample_weight is not None:
            check_consistent_length(weights, sample_weight)
            weights = weights * np.asarray(sample_weight)
        if not weights.any():
            raise ValueError("counts holds only zeros: there is nothing to score")
        return float(np.average(scores, weights=weights))

    def predict(self, counts: Any) -> np.ndarray:
        """Each image's category with the highest bound: the decision of equation 7."""
        best = self.log_likelihood(counts).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, counts: Any) -> np.ndarray:
        """p(c | x), (n_images, C), calibrated as in `calibration.py`.

        The prior p(c) of equation 3 is uniform, and so cancels. The raw posterior
        of equation 7 is the softmax of `log_likelihood`.
        """
        return softmax(self._tempered(counts), axis=1)

    def decision_function(self, counts: Any) -> np.ndarray:
        """(n_images, C) logarithms of `predict_proba`, less their mean in each row.

        With two categories, the (n_images,) log odds of the second. They still rank
        images whose probabilities round to 1.
        """
        scores = self._tempered(counts)
        if len(self.classes_) == 2:
            return scores[:, 1] - scores[:, 0]
        return scores - scores.mean(axis=1, keepdims=True)

    def theme_proportions(self, counts: Any, y: Any = None) -> np.ndarray:
        """The mean of q(pi), (n_images, K), given each image's label in `y`.

        An image without a label takes its predicted one. Without shared themes, a
        row refers to the themes of its own category.
        """
        bounds, gamma = self._infer(counts)
        codes = self._codes(y, len(gamma))
        codes = np.where(codes == UNLABELLED, bounds.argmax(axis=1), codes)
        gamma = gamma[np.arange(len(gamma)), codes]
        return gamma / gamma.sum(axis=1, keepdims=True)

    def sample(self, y: Any, n_patches: int, random_state: Any = None) -> np.ndarray:
        """Draw an image for each label in `y`, and return (len(y), T) word counts."""
        check_is_fitted(self, "beta_")
        check_integer("n_patches", n_patches, least=0, most=10**6)
        rng, codes = make_rng(random_state), self._codes(y, len(y))
        if np.any(codes == UNLABELLED):
            raise ValueError("y must label every image that is to be drawn")
        counts = np.zeros((len(codes), self.beta_.shape[-1]), np.int64)
        for i, c in enumerate(codes):
            theta, beta = self.theta_[c], themes_of(self.beta_, c)
            counts[i] = draw_image(theta, beta, n_patches, rng)
        return counts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on blobs, which are not counts
        return tags

    def _check_parameters(self) -> None:
        check_integer("n_themes", self.n_themes, most=10_000)
        check_integer("max_iter", self.max_iter, most=MOST_STEPS)
        check_integer("n_steps", self.n_steps, most=MOST_STEPS)
        for name in ("smoothing", "tol"):
            check_positive(name, getattr(self, name), or_zero=True)
        check_choice("share_themes", self.share_themes, (True, False))
        check_choice("calibrate", self.calibrate, (True, False))
        check_choice("init", self.init, ("images", "random"))
        if self.smoothing > 1e12:
            raise ValueError(f"smoothing must be at most 1e12, got {self.smoothing!r}")
        if self.precision is not None:
            check_positive("precision", self.precision)
            if not 1e-6 <= self.precision <= 1e9:  # beyond, rounding swamps the bound
                raise ValueError(
                    f"precision must be from 1e-6 to 1e9, got {self.precision!r}"
                )

    def _check_counts(self, counts: Any, reset: bool) -> sparse.csr_array:
        counts = check_counts(self, counts, reset)
        if counts.data.max(initial=0) > 1e12:
            raise ValueError("counts has values beyond 1e12")
        # A single patch gives a row of length 1. The margin allows for rounding.
        if np.any(counts.data % 1) and counts.power(2).sum(axis=1).max() < 1.05:
            raise ValueError(
                "counts looks normalised, as frequencies and tf-idf are: no row is "
                "longer than 1. ThemeModel needs to know how many patches an image "
                "has, or its smoothing and prior swamp them. Pass the raw counts, or "
                "multiply each row of frequencies by its image's number of patches"
            )
        return counts

    def _n_patches(self, counts: Any) -> np.ndarray:
        return self._check_counts(counts, reset=False).sum(axis=1)

    def _start(
        self, groups: list[sparse.csr_array], rng: np.random.Generator
    ) -> VariationalEM:
        return VariationalEM(
            groups,
            rng,
            n_themes=self.n_themes,
            share_themes=self.share_themes,
            precision=self.precision,
            smoothing=self.smoothing,
            n_steps=self.n_steps,
            init=self.init,
        )

    def _calibrate(self, groups: list[sparse.csr_array]) -> float:
        """`temperature_slope_`, from fits with the settings of the one just made."""
        # A generator of its own takes nothing from the fit's, and is the same after
        # one long fit as after many warm ones.
        rng = np.random.default_rng(0)

        def fit(part: list[sparse.csr_array]) -> VariationalEM:
            em = self._start(part, rng)
            # Later iterations hardly change the slope.
            em.run(min(self.n_iter_, 100), self.tol, verbose=False)
            return em

        return cross_validate_slope(groups, fit, rng)

    def _tempered(self, counts: Any) -> np.ndarray:
        """(n_images, C) log p(c | x), up to a constant in each row."""
        bounds = self.log_likelihood(counts)
        return temper(bounds, self._n_patches(counts), self.temperature_slope_)

    def _by_category(self, counts: Any, y: Any) -> list[sparse.csr_array]:
        """Set `classes_`, and return the counts of each one's images with patches."""
        validate_data(self, counts, y, skip_check_array=True)  # refuses a y of None
        counts = self._check_counts(counts, reset=True)
        y = column_or_1d(as_objects(y), warn=True)
        self.classes_, codes = encode_labels(y, np.ones(counts.shape[0], int))
        if len(self.classes_) == 0:
            raise ValueError("y labels no image: every entry is None or -1")
        used = counts.sum(axis=1) > 0
        groups = [counts[used & (codes == c)] for c in range(len(self.classes_))]
        for label, group in zip(self.classes_.tolist(), groups):
            if group.shape[0] == 0:
                raise ValueError(f"every image of class {label!r} has only zero counts")
        return groups

    def _codes(self, y: Any, n_images: int) -> np.ndarray:
        """The position of each image's label in `classes_`, or UNLABELLED."""
        number = {label: c for c, label in enumerate(self.classes_.tolist())}
        given, codes = encode_labels(
            y, np.ones(n_images, int), allow_signs=len(number) > 2
        )
        if unknown := set(given.tolist()) - set(number):
            raise ValueError(f"y has labels that are not in classes_: {unknown}")
        positions = [number[label] for label in given.tolist()]
        return np.array([*positions, UNLABELLED])[codes]  # code -1 picks the last

    def _infer(self, counts: Any) -> tuple[np.ndarray, np.ndarray]:
        """Bounds, (n_images, C), and gamma, (n_images, C, K), under every category."""
        check_is_fitted(self, "beta_")
        counts = self._check_counts(counts, reset=False)
        C, K = self.theta_.shape
        check_size(n_images=counts.shape[0], n_classes=C, n_themes=K)
        return infer(counts, self.theta_, self.beta_, self.verbose)
