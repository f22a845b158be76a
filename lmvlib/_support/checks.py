"""Check arguments before a kernel sees them: Numba does not check bounds."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lmvlib._support.limits import check_limit
from lmvlib._support.tables import check_columns, refuse_pairs


def check_integer(
    name: str, value: Any, least: int = 1, *, most: int | None = None
) -> None:
    """Require an integer of at least `least`, and of at most `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer >= {least}, got {value!r}")
    check_limit(name, value, most)


def check_positive(
    name: str, value: Any, or_zero: bool = False, *, most: float | None = None
) -> None:
    """Require a finite number above zero, or zero too, and of at most `most`."""
    finite = isinstance(value, Real) and np.isfinite(float(value))
    if not (finite and (value > 0 or (or_zero and value == 0))):
        bound = ">= 0" if or_zero else "> 0"
        raise ValueError(f"{name} must be a finite number {bound}, got {value!r}")
    check_limit(name, value, most)


def check_prior(name: str, value: Any) -> None:
    """Require a pseudo-count that neither underflows nor swamps the arithmetic."""
    check_positive(name, value)
    if not 1e-12 <= value <= 1e12:
        raise ValueError(f"{name} must lie between 1e-12 and 1e12, got {value}")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    """Require one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {tuple(choices)}, got {value!r}")


def check_bag(bag: Any, index: int, n_features: int | None = None) -> np.ndarray:
    """Return `bags[index]` as a C-ordered float32 (n_patches, n_features) array."""
    bag = np.asarray(bag)
    if bag.ndim != 2 or bag.shape[1] == 0 or bag.dtype.kind not in "biuf":
        raise ValueError(
            f"bags[{index}] must be an (n_patches, n_features) array of numbers, got "
            f"shape {bag.shape} of {bag.dtype}; pass a list with one array per image"
        )
    if n_features is not None and bag.shape[1] != n_features:
        raise ValueError(
            f"bags[{index}] has {bag.shape[1]} features, expected {n_features}"
        )
    # Squared distances must stay finite in float32.
    if bag.size and not -1e15 < float(bag.min()) <= float(bag.max()) < 1e15:
        raise ValueError(f"bags[{index}] contains NaN, infinity or values beyond 1e15")
    return np.ascontiguousarray(bag, dtype=np.float32)


def check_bags(bags: Iterable[Any]) -> list[np.ndarray]:
    """Return training bags as float32 arrays of one dimension."""
    checked: list[np.ndarray] = []
    for index, bag in enumerate(bags):
        checked.append(check_bag(bag, index, checked[0].shape[1] if checked else None))
    if not checked:
        raise ValueError("bags is empty: at least one image is needed")
    # Their squares would round to zero, and all descriptors look the same.
    tiny = all(np.abs(bag).max(initial=0) < 1e-14 for bag in checked)
    if tiny and any(bag.any() for bag in checked):
        raise ValueError("every value in bags is smaller than 1e-14: scale them up")
    _check_outliers(checked)
    return checked


def _check_outliers(bags: list[np.ndarray]) -> None:
    """Refuse a descriptor so far out that, beside it, all the others look the same."""
    step = sum(map(len, bags)) // 1000 + 1
    if not len(sample := np.concatenate([bag[::step] for bag in bags])):
        return
    centre = np.quantile(sample, 0.5, axis=0, method="lower")
    distances = [np.abs(bag - centre).max(axis=1) for bag in bags]
    every = np.concatenate(distances)
    if not every.any():
        return
    usual = np.quantile(every[every > 0], 0.9, method="lower")
    # The floor spares real patches among flat ones, which differ only by rounding.
    bound = 1000 * max(usual, 0.1)
    for m, distance in enumerate(distances):
        if distance.max(initial=0) > bound:
            i = distance.argmax()
            j = np.abs(bags[m][i] - centre).argmax()
            raise ValueError(
                f"bags[{m}][{i}, {j}] is {bags[m][i, j]:g}, but nine descriptors in "
                f"ten lie within {usual:.3g} of the median. Beside it they would all "
                "get the same word: remove or clip such values"
            )


def check_words(n_words: Any, bags: list[np.ndarray]) -> None:
    """Require at most a million words, and at least one descriptor for each."""
    check_integer("n_words", n_words, most=10**6)
    if (n := sum(map(len, bags))) < n_words:
        raise ValueError(f"n_words={n_words} is more than the {n} descriptors in bags")


def check_counts(estimator: Any, counts: Any, reset: bool) -> sparse.csr_array:
    """Return dense or sparse (n_images, n_words) counts as canonical float64 CSR."""
    refuse_pairs(counts)
    if hasattr(counts, "columns"):
        counts = check_columns(estimator, counts, reset)
    counts = validate_data(
        estimator,
        counts,
        accept_sparse="csr",
        dtype=np.float64,
        ensure_non_negative=True,
        reset=reset,
    )
    counts = sparse.csr_array(counts, copy=True)
    counts.check_format()
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts


def is_fitted(estimator: Any) -> bool:
    """Whether `estimator` is ready for use."""
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def make_rng(random_state: Any) -> np.random.Generator:
    """Turn None, a seed, a Generator or a RandomState into a Generator.

    None draws a seed from NumPy's global state, which `np.random.seed` fixes.
    """
    if random_state is None:
        random_state = check_random_state(None)
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise ValueError(f"random_state={random_state!r} is no seed: {error}") from None
