"""Steps that the chapter on segmentation shares with its appendix."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from skimage.transform import resize
from sklearn.metrics import jaccard_score, roc_curve

from lmvlib import DenseSIFT, KMeansVocabulary, Segmenter
from lmvlib.datasets import split_graz, voc_boxes, voc_mask
from lmvlib.study.metrics import (
    break_even_precision,
    equal_error_accuracy,
)
from lmvlib.study.settings import SEGMENTER, SIFT
from lmvlib.study.tables import pick

OBJECTS = ["bikes", "cars", "people"]
METHODS = ["patch", "single-document", "multi-document"]
EXAMPLES = np.array([5, 15, 25, 35])  # picked before any result
FALSE_RATES = np.linspace(0, 1, 41)  # where the ROC curves are kept

MASK, BOX, LABEL = 0, 1, 2  # what a training image comes with
# Table 4: the shares of the images that have a mask, and boxes.
SHARES = {
    "sup1": [1, 0],
    "sup2": [0.5, 0.5],
    "sup3": [0.25, 0.75],
    "sup4": [0, 1],
    "sup5": [0, 0.5],
    "sup6": [0, 0.25],
}

TUNED: dict[str, Any] = {
    "sizes": [12, 17, 24, 34],
    "n_patches": 10_000,
    "words": ["learnt", 500],
}
# Three ranges of patch sizes, and the widths that did best on validation images: of
# equation 4's weight for the documents and for the baselines, and of the blur.
WIDTHS: dict[tuple[int, ...], tuple[float, float, int]] = {
    (6, 9, 13, 20): (0.5, 1.0, 8),
    (12, 17, 24, 34): (0.25, 0.5, 4),
    (17, 24, 34, 48): (0.25, 0.25, 4),
}
RIVALS = ["multi-document", "patch-based", "single-document", "blurred patches"]

# The small runs that check the records.
FEW = dict(data="voc2005", name="bikes", n_images=12)
TINY = dict(sizes=[12, 24], n_patches=400, words=["learnt", 10])
CHECK = FEW | {
    "held_out": "validation",
    "shares": [1, 0],
    "model": TINY,
    "variants": [
        {"pull": 8.0},
        {"prior_strength": None},
        {"method": "patch", "blur": 4},
        *({"method": method} for method in METHODS),
    ],
    "seed": 0,
}
TOLERANCE = {"mean": 0.02, "mean_p": 0.015, "counts": 0}


def graz_images(
    name: str,
    held_out: str,
    n_images: int | None,
) -> list[list[Path]]:
    """One object's training and held-out images, or the first few."""
    return [paths[:n_images] for paths in split_graz(name, held_out)]


def draw_supervision(n: int, shares: Any, seed: int) -> np.ndarray:
    """MASK, BOX or LABEL for each of n images, in random order."""
    rank = np.random.default_rng(seed).permutation(n)
    return np.digitize(rank / n, np.cumsum(shares))


def fit_segmenter(
    train: list[Path],
    shares: list[float],
    seed: int,
    sizes: list[int],
    n_patches: int,
    words: tuple[str, int],
    **settings: Any,
) -> Segmenter:
    """Give `shares` of the images a mask and boxes, and fit."""
    kinds = draw_supervision(len(train), shares, seed)
    masks, boxes = [], []
    for path, kind in zip(train, kinds):
        masks.append(voc_mask(path) if kind == MASK else None)
        boxes.append(voc_boxes(path)[0] if kind == BOX else None)
    present = [True] * len(train)

    method, n_words = words
    sift = DenseSIFT(**SIFT)
    sift.set_params(n_patches=n_patches, sizes=sizes)
    model = Segmenter(features=sift, random_state=seed, **SEGMENTER)
    model.set_params(n_words=n_words, **settings)
    if method == "k-means":  # otherwise the words are learnt
        model.set_params(vocabulary=KMeansVocabulary(n_words))
    return model.fit(train, masks, boxes=boxes, labels=present)


def thinned(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Every fourth pixel each way, which is enough for smooth maps."""
    return [array[2::4, 2::4].ravel() for array in arrays]


def score_maps(maps: list, masks: list) -> dict[str, Any]:
    """Score probability maps against the true masks."""
    truths, guesses = thinned(masks), thinned(maps)
    rates = list(map(equal_error_accuracy, truths, guesses))
    truth, guess = np.concatenate(truths), np.concatenate(guesses)
    return {
        "rate": rates,  # of true positives, for each image
        "mean": np.mean(rates),
        "precision": break_even_precision(truth, guess),
        "overlap": jaccard_score(truth, guess > 0.5),  # the IoU
        "mean_p": guess.mean(dtype=float),
    }


def small_map(p: np.ndarray) -> np.ndarray:
    """A map for a figure: every tenth pixel each way, in percent."""
    return np.rint(100 * p[5::10, 5::10]).astype(int)


def summarise_maps(
    maps: list[np.ndarray],
    masks: list[np.ndarray],
    pictured: bool = False,
) -> dict[str, Any]:
    """What a record keeps: scores, ROC curves and a few small maps."""
    curves = []
    for truth, guess in zip(thinned(masks), thinned(maps)):
        false_rates, true_rates, _ = roc_curve(truth, guess)
        curves.append(np.interp(FALSE_RATES, false_rates, true_rates))
    scores = score_maps(maps, masks)
    scores["roc"] = np.mean(curves, axis=0)
    scores["roc_sd"] = np.std(curves, axis=0, ddof=1)
    if pictured:
        examples = EXAMPLES % len(maps)
        scores["example_roc"] = [curves[m] for m in examples]
    scores = {key: np.round(value, 4) for key, value in scores.items()}
    if pictured:
        scores["maps"] = [small_map(maps[m]) for m in examples]
    return scores


def by_key(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The results of several variants, as one list for each result."""
    lists = {key: [row[key] for row in rows] for key in rows[0]}
    return {"maps": []} | lists


def rivals(sizes: list[int]) -> list[dict[str, Any]]:
    """The variants that RIVALS names, each at its best for these sizes."""
    for_documents, for_baselines, blur = WIDTHS[tuple(sizes)]
    return [
        {"spread": for_documents},
        {"method": "patch", "spread": for_baselines},
        {"method": "single-document", "spread": for_baselines},
        {"method": "patch", "blur": blur},
    ]


def blurred(p: np.ndarray, width: float) -> np.ndarray:
    """A map after a Gaussian filter, of `width` pixels in 200 x 200."""
    small = p[2::4, 2::4]  # which is quicker to filter
    sigma = width * np.sqrt(small.size) / 200
    return resize(gaussian_filter(small, sigma), p.shape)


def score_variants(
    fitted: Segmenter,
    variants: list[dict[str, Any]],
    test: list[Path],
    pictured: bool = False,
) -> dict[str, Any]:
    """Segment the test images once for each change of settings."""
    words = fitted.describe(test)
    masks: list = [voc_mask(path) for path in test]
    rows = []
    for variant in variants:
        settings = dict(variant)
        width = settings.pop("blur", None)
        changed = copy(fitted).set_params(**settings)
        maps = list(map(changed.pixel_proba, words))
        if width:
            maps = [blurred(p, width) for p in maps]
        rows.append(summarise_maps(maps, masks, pictured))
    return by_key(rows) | {"counts": fitted.word_counts_.sum(axis=0)}


def percentages(
    runs: pd.DataFrame,
    key: str,
    method: str = "multi-document",
    **settings: Any,
) -> np.ndarray:
    """One result of one of RIVALS, in percent, with a row per seed."""
    rows, place = pick(runs, **settings), RIVALS.index(method)
    return 100 * np.array([values[place] for values in rows[key]])
