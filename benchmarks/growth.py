"""Each estimator's time and memory at a usual size, and at ten times that."""

import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import lmvlib
from benchmarks.measure import timed

Work = Callable[[], Any]


def _noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).random(shape, np.float32)


def _counts(n_images: int, n_words: int, n_patches: int) -> sparse.csr_array:
    words = np.random.default_rng(0).integers(n_words, size=n_images * n_patches)
    places = np.arange(n_images).repeat(n_patches), words
    return sparse.csr_array((np.ones(len(words)), places), (n_images, n_words))


def _extract(features: Any, n: int) -> Work:
    return partial(features.transform, _noise(n, 250, 300))


def _words(model: Any, n: int) -> Work:
    return partial(model.fit_transform, _noise(n, 300, 128), np.arange(n) % 2)


def _lda(n: int) -> Work:
    model = lmvlib.GibbsLDA(n_sweeps=50, random_state=0)  # "auto" depends on the size
    return partial(model.fit, _counts(n, 200, 500))


def _themes(wide: bool, n: int) -> Work:
    model = lmvlib.ThemeModel(max_iter=3 if wide else 30, tol=0, random_state=0)
    model.set_params(calibrate=False)  # which would repeat the fit
    counts = _counts(n, 5 * n // 2, 50) if wide else _counts(n, 200, 500)
    return partial(model.fit, counts, np.arange(n) % 2)


def _documents(n: int) -> Work:
    frames, words = 200 * _noise(n, 2000, 3), (200 * _noise(n, 2000)).astype(int)
    images = [(w, f, (200, 200)) for w, f in zip(words, frames)]
    model = lmvlib.MultiDocumentModel(200, random_state=0)
    return partial(model.fit, images, [0, None] * (n // 2))


def _segment(features: Any, images: np.ndarray) -> Work:
    words = lmvlib.KMeansVocabulary(50, n_iter=5, per_word=20)
    model = lmvlib.Segmenter(vocabulary=words, features=features, random_state=0)
    return lambda: model.fit(images, images > 0.5).predict(images)


def _photograph(n: int) -> Work:
    side = round((1000 * n) ** 0.5)
    return _segment(lmvlib.PatchFeatures(), _noise(1, side, side))


# The estimator, what is counted, its usual number, and the work for a number.
CASES: list[tuple[str, str, int, Callable[[int], Work]]] = [
    ("DenseSIFT", "images", 30, partial(_extract, lmvlib.DenseSIFT())),
    ("PatchFeatures", "images", 30, partial(_extract, lmvlib.PatchFeatures())),
    (
        "KMeansVocabulary",
        "bags",
        30,
        partial(_words, lmvlib.KMeansVocabulary(200, random_state=0)),
    ),
    (
        "LatentMixtureVocabulary",
        "bags",
        30,
        partial(_words, lmvlib.LatentMixtureVocabulary(50, n_sweeps=5, random_state=0)),
    ),
    ("GibbsLDA", "images", 100, _lda),
    ("ThemeModel", "images", 500, partial(_themes, False)),
    ("ThemeModel", "sparse rows", 2000, partial(_themes, True)),
    ("MultiDocumentModel", "images", 10, _documents),
    ("Segmenter", "images", 2, lambda n: _segment(None, _noise(n, 200, 200))),
    ("Segmenter", "kilopixels", 300, _photograph),
]


def _peak_megabytes(work: Work) -> float:
    """The most that `work` holds at once, in Python's, NumPy's and Numba's arrays."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def tenfold(times: int = 10) -> dict[str, Any]:
    """For each case, seconds and megabytes at its usual size and at `times` that."""
    seconds, megabytes = [], []
    with warnings.catch_warnings():  # both sizes run the same number of iterations
        warnings.simplefilter("ignore", ConvergenceWarning)
        for _, _, n, make in CASES:
            usual, large = make(n), make(times * n)
            # The first call loads the kernels. Tracing is slow, so it is not timed.
            seconds.append([timed(usual, 3)[0], timed(large)[0]])
            megabytes.append([_peak_megabytes(usual), _peak_megabytes(large)])
    return {
        "estimators": [case[0] for case in CASES],
        "inputs": [f"{n:,} {unit}" for _, unit, n, _ in CASES],
        "durations": seconds,
        "megabytes": megabytes,
    }
