"""Fei-Fei and Perona's theme models, fitted by variational EM."""

from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from tqdm import tqdm

from lmvlib._support.checks import (
    check_choice,
    check_counts,
    check_integer,
    check_positive,
    make_rng,
)
from lmvlib._support.threads import blocks, thread_map
from lmvlib.models.labels import encode_labels
from lmvlib.models.themes.dirichlet import expected_log, fit_dirichlet
from lmvlib.models.themes.e_step import e_step

BLOCK = 128  # images handed to a thread at a time
MAX_STEPS, STEP_TOL = 1000, 1e-4  # the E-step for a new image; see `e_step`


class ThemeModel(ClassifierMixin, BaseEstimator):
    """Classify images by their word counts, through a layer of themes.

    An image of category c draws theme proportions pi from Dir(theta[c]). Each
    patch then draws a theme k from pi, and a word from beta[k]. All categories
    are equally likely beforehand, as in the paper.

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
        The most EM iterations.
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
        The number of EM iterations run; `max_iter` if `tol` was not reached.
    """

    def __init__(
        self,
        n_themes: int = 40,
        *,
        share_themes: bool = True,
        precision: float | None = 300.0,
        smoothing: float = 0.1,
        max_iter: int = 100,
        tol: float = 1e-5,
        n_steps: int = 1,
        init: str = "images",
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
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, counts: Any, y: Any) -> Self:
        """Learn theta and beta from (n_images, T) counts, dense or sparse.

        `y` holds integers or strings. The model is supervised: images labelled
        None, or -1 among integers, are left out. Images without patches add
        nothing. Counts may be fractional.
        """
        self._check_parameters()
        # On a copy, since a fit that fails or is interrupted must change nothing.
        given, counts = counts, copy(self)._check_counts(counts, reset=True)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = column_or_1d(np.asarray(y, dtype=object), warn=True)
        classes, codes = encode_labels(y, np.ones(counts.shape[0], int))
        if len(classes) == 0:
            raise ValueError("y labels no image: every entry is None or -1")
        used = counts.sum(axis=1) > 0
        groups = [counts[used & (codes == c)] for c in range(len(classes))]
        for label, group in zip(classes.tolist(), groups):
            if group.shape[0] == 0:
                raise ValueError(f"every image of class {label!r} has only zero counts")

        self.theta_, self.beta_, self.bound_trace_ = self._em(groups)
        self.classes_, self.n_iter_ = classes, len(self.bound_trace_)
        validate_data(self, given, skip_check_array=True)
        return self

    def log_likelihood(self, counts: Any) -> np.ndarray:
        """Lower bounds on log p(x | c), equation 8, as an (n_images, C) array.

        x is the sequence of patches, so there is no multinomial coefficient. The
        bound is exact with one theme, and 0 for an image without patches.
        """
        return self._infer(counts)[0]

    def predict(self, counts: Any) -> np.ndarray:
        """Each image's category with the highest bound."""
        best = self.log_likelihood(counts).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, counts: Any) -> np.ndarray:
        """p(c | x) by equation 7, (n_images, C), with bounds for likelihoods.

        The model takes overlapping patches as independent evidence, so on real
        images these probabilities are overconfident.
        """
        return softmax(self.log_likelihood(counts), axis=1)

    def theme_proportions(self, counts: Any, y: Any = None) -> np.ndarray:
        """The mean of q(pi), (n_images, K), given labels `y` or else predicted ones.

        Without shared themes, a row refers to the themes of its own category.
        """
        bounds, gamma = self._infer(counts)
        codes = bounds.argmax(axis=1) if y is None else self._codes(y)
        if len(codes) != len(gamma):
            raise ValueError(f"y has {len(codes)} entries for {len(gamma)} images")
        gamma = gamma[np.arange(len(gamma)), codes]
        return gamma / gamma.sum(axis=1, keepdims=True)

    def sample(self, y: Any, n_patches: int, random_state: Any = None) -> np.ndarray:
        """Draw an image for each label in `y`, and return (len(y), T) word counts."""
        check_is_fitted(self, "beta_")
        check_integer("n_patches", n_patches, least=0)
        rng, codes = make_rng(random_state), self._codes(y)
        counts = np.zeros((len(codes), self.beta_.shape[-1]), np.int64)
        for i, c in enumerate(codes):
            words = rng.dirichlet(self.theta_[c]) @ _themes_of(self.beta_, c)
            counts[i] = rng.multinomial(n_patches, words / words.sum())
        return counts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # on blobs, which are not counts
        return tags

    def _check_parameters(self) -> None:
        for name in ("n_themes", "max_iter", "n_steps"):
            check_integer(name, getattr(self, name))
        for name in ("smoothing", "tol"):
            check_positive(name, getattr(self, name), or_zero=True)
        check_choice("share_themes", self.share_themes, (True, False))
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
        return counts

    def _codes(self, y: Any) -> np.ndarray:
        """The position of each label in `classes_`."""
        number = {label: c for c, label in enumerate(self.classes_.tolist())}
        labels = column_or_1d(np.asarray(y, dtype=object))
        if unknown := set(labels) - set(number):
            raise ValueError(f"y has labels that are not in classes_: {unknown}")
        return np.array([number[label] for label in labels], dtype=int)

    def _start(self, counts: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
        """K different themes, (K, T). EM can never separate equal ones."""
        n_images, n_words = counts.shape
        beta = _normalise(counts.sum(axis=0) + self.smoothing)
        beta = beta * rng.gamma(10, 1 / 10, (self.n_themes, n_words))
        if self.init == "images":
            seeds = np.resize(rng.permutation(n_images), self.n_themes)
            beta += _normalise(counts[seeds].toarray())
        return _normalise(beta)

    def _em(self, groups: list[sparse.csr_array]) -> tuple[np.ndarray, ...]:
        """Run EM on each category's counts. Returns theta, beta and the trace."""
        rng, n_themes = make_rng(self.random_state), self.n_themes
        if self.share_themes:
            beta = self._start(sparse.vstack(groups, format="csr"), rng)
        else:
            beta = np.array([self._start(group, rng) for group in groups])
        precision = self.precision or n_themes
        theta = np.full((len(groups), n_themes), precision / n_themes)
        n_images = np.array([[group.shape[0]] for group in groups])
        n_patches = sum(group.sum() for group in groups)
        jobs = [
            (c, group[rows], _spread(group[rows], theta[[c]]))
            for c, group in enumerate(groups)
            for rows in blocks(group.shape[0], BLOCK)
        ]

        trace: list[float] = []
        with tqdm(total=self.max_iter, disable=not self.verbose, unit="step") as bar:
            for _ in range(self.max_iter):
                objective = self.smoothing * np.log(beta).sum()
                word_counts, log_pi = np.zeros_like(beta), np.zeros_like(theta)
                for c, *sums in thread_map(partial(self._expect, theta, beta), jobs):
                    objective += sums[0]
                    _themes_of(word_counts, c)[:] += sums[1]
                    log_pi[c] += sums[2]
                trace.append(objective)
                beta = _normalise(word_counts + self.smoothing)
                theta = fit_dirichlet(
                    theta, log_pi / n_images, self.precision is not None
                )
                bar.update()
                if len(trace) > 1 and abs(trace[-1] - trace[-2]) < self.tol * n_patches:
                    break
            bar.total = len(trace)  # a fit that has converged is complete
        return theta, beta, np.array(trace)

    def _expect(self, theta: np.ndarray, beta: np.ndarray, job: Any) -> tuple[Any, ...]:
        """The E-step on one block: its category, then its sums for the M-step."""
        c, counts, m = job  # m is updated in place: the warm start keeps EM monotone
        bounds, word_counts = e_step(
            counts, _themes_of(beta, c), theta[[c]], m, self.n_steps, STEP_TOL
        )
        return c, bounds.sum(), word_counts, expected_log(theta[c] + m[:, 0]).sum(0)

    def _infer(self, counts: Any) -> tuple[np.ndarray, np.ndarray]:
        """Bounds, (n_images, C), and gamma, (n_images, C, K), under every category."""
        check_is_fitted(self, "beta_")
        counts = self._check_counts(counts, reset=False)
        bounds = np.empty((counts.shape[0], len(self.theta_)))
        gamma = np.empty((counts.shape[0], *self.theta_.shape))
        # Categories that share their themes go through the kernel together.
        together = len(self.theta_) if self.beta_.ndim == 2 else 1

        def run(rows: slice) -> None:
            part = counts[rows]
            for cs in blocks(len(self.theta_), together):
                theta, beta = self.theta_[cs], _themes_of(self.beta_, cs.start)
                m = _spread(part, theta)
                bounds[rows, cs], _ = e_step(part, beta, theta, m, MAX_STEPS, STEP_TOL)
                gamma[rows, cs] = theta + m

        thread_map(run, blocks(counts.shape[0], BLOCK), self.verbose)
        return bounds, gamma


def _themes_of(beta: np.ndarray, c: int) -> np.ndarray:
    """The (K, T) themes that category `c` uses."""
    return beta if beta.ndim == 2 else beta[c]


def _normalise(counts: np.ndarray) -> np.ndarray:
    """Scale rows to sum to 1, leaving no entry at 0."""
    counts = np.maximum(counts, 1e-100)
    return counts / counts.sum(axis=-1, keepdims=True)


def _spread(counts: sparse.csr_array, theta: np.ndarray) -> np.ndarray:
    """Starting theme counts, (I, R, K): patches shared evenly among the themes."""
    return counts.sum(axis=1)[:, None, None] * np.full(theta.shape, 1 / theta.shape[1])
