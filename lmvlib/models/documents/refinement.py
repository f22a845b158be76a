"""Sharpen a map with the image's own colours and the object's usual place.

This is our addition to Larlus and Jurie. Each pixel has three cues, all log odds,
and a logistic regression joins them:

    log odds of figure = a map + b colour + c place + d

Its weights are fitted on maps of images that the topics had not seen. So the result
is calibrated, and a cue that does not help on new images gets no weight.

An object may still turn up where none was before. So a second regression goes
without the place, and takes over where the map and the place disagree.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, uniform_filter, zoom
from scipy.optimize import minimize
from scipy.special import expit, logit

GRID = 64  # the fit looks at GRID x GRID pixels of each image
_LEVELS = 8  # of red, of green and of blue
_PLAIN = np.array([1.0, 0, 0, 0])  # the weights that give the map back
_PULL = 0.1  # towards those weights, which matters with few images
_FADE = 0.2  # the place loses its say over this range of agreement


class Example(NamedTuple):
    """A training image on the grid. `truth` is p(figure), or NaN where it is void."""

    p: np.ndarray
    color: np.ndarray
    truth: np.ndarray


class Refinement(NamedTuple):
    """What is learnt.

    place : (GRID, GRID) log odds ratio of figure at each place in the frame
    weights : (2, 4) a, b, c and d, with the place and without it
    agreement : a map that correlates this well with the place gets its full weight
    """

    place: np.ndarray
    weights: np.ndarray
    agreement: float

    def apply(self, p: np.ndarray, color: np.ndarray) -> np.ndarray:
        """(height, width) probabilities, from a map and its `color_cue`."""
        shortfall = self.agreement - _agreement(on_grid(p), self.place)
        doubt = np.clip(shortfall / _FADE, 0, 1)
        a, b, c, d = (np.array([1 - doubt, doubt]) @ self.weights).tolist()
        factors = np.divide(p.shape, self.place.shape)
        place = zoom(
            self.place,
            factors,
            output=np.float32,
            order=1,
            mode="nearest",
            grid_mode=True,
        )
        return expit(a * _log_odds(p) + b * color + c * place + d)


def color_bins(image: np.ndarray) -> np.ndarray:
    """Number the colours of a (height, width, 3) image in [0, 1], a pixel each."""
    bins = np.zeros(image.shape[:2], np.uint16)
    for channel in np.moveaxis(image, 2, 0):
        bins *= _LEVELS
        bins += np.minimum(_LEVELS * channel, _LEVELS - 1).astype(np.uint8)
    return bins


def color_cue(bins: np.ndarray, p: np.ndarray) -> np.ndarray:
    """log p(colour | figure) / p(colour | ground), as the image's own map has them.

    The `color_bins`, the map and the result are all (height, width).
    """
    figure, pixels = np.bincount(bins.ravel(), p.ravel()), np.bincount(bins.ravel())
    # A rare colour says little, so each starts with some pixels at the map's mean.
    mean, start = p.mean(dtype=float), p.size / 500
    ratios = _log_odds((figure + start * mean) / (pixels + start)) - _log_odds(mean)
    # An average over a small square keeps the edges, and removes the speckle.
    side = 1 + 2 * round(np.sqrt(p.size) / 100)
    return uniform_filter(ratios.astype(np.float32)[bins], side)


def on_grid(values: np.ndarray) -> np.ndarray:
    """(GRID, GRID) evenly spaced entries of a (height, width) array."""
    rows, columns = (((np.arange(GRID) + 0.5) * n / GRID) for n in values.shape)
    return values[np.ix_(rows.astype(int), columns.astype(int))]


def make_example(
    p: np.ndarray, bins: np.ndarray, classes: np.ndarray, boxed: bool
) -> Example:
    """From a held-out map, its colours, and its pixels' `classes`: 1, 0 or -1 for void.

    A box says only where the object is not. Inside one, the map is the best guess.
    """
    classes, small = on_grid(classes), on_grid(p)
    truth = np.where(classes < 0, np.nan, classes) * (small if boxed else 1)
    return Example(small, on_grid(color_cue(bins, p)), truth)


def fit_refinement(examples: list[Example]) -> tuple[Refinement, float]:
    """The refinement, and the threshold at which its masks overlap the truth most."""
    maps, colors, truths = (np.array(part, float) for part in zip(*examples))
    known = ~np.isnan(truths)
    figure = np.where(known, truths, 0)
    all_figure, all_known = figure.sum(axis=0), known.sum(axis=0)
    # An image's own outline must not tell it where to look.
    places = [_place(all_figure - f, all_known - k) for f, k in zip(figure, known)]

    cues = np.stack([_log_odds(maps), colors, places, np.ones_like(maps)], axis=-1)
    cues, truth = cues[known], truths[known]
    weights = np.array([_regress(cues, truth), _regress(cues * [1, 1, 0, 1], truth)])
    # Three quarters of the training images get the place's full weight.
    agreement = float(np.quantile(list(map(_agreement, maps, places)), 0.25))

    refined = [
        Refinement(place, weights, agreement).apply(p, color)
        for place, p, color in zip(places, maps, colors)
    ]
    threshold = _best_threshold(np.array(refined)[known], truth)
    return Refinement(_place(all_figure, all_known), weights, agreement), threshold


def _place(figure: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The place cue, from counts of the images that are figure, and known, there."""
    mean = figure.sum() / max(known.sum(), 1)
    share = gaussian_filter((figure + mean) / (known + 1), GRID / 20)
    # One object in five is taken to be anywhere, so no place is ruled out.
    return _log_odds(0.8 * share + 0.2 * mean) - _log_odds(mean)


def _agreement(p: np.ndarray, place: np.ndarray) -> float:
    """The correlation of a map with the place, or 0 if either is flat."""
    p, place = p - p.mean(), place - place.mean()
    return float(np.mean(p * place) / (p.std() * place.std() + 1e-9))


def _regress(cues: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Logistic regression of (n,) probabilities on (n, 4) cues."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        # Neighbouring pixels are far from independent, so an image counts as one.
        score, change = cues @ weights, weights - _PLAIN
        value = np.sum(np.logaddexp(0, score) - truth * score) / GRID**2
        gradient = (expit(score) - truth) @ cues / GRID**2
        return value + _PULL * change @ change / 2, gradient + _PULL * change

    bounds = [(0, None)] * 3 + [(None, None)]  # no cue may count against itself
    return minimize(loss, _PLAIN, jac=True, bounds=bounds, method="L-BFGS-B").x


def _best_threshold(p: np.ndarray, truth: np.ndarray) -> float:
    """The cut of calibrated probabilities with the best intersection over union, J.

    Marking a pixel adds p to the intersection and 1 - p to the union. That raises J
    if p / (1 - p) > J, so the cut is J / (1 + J). It is steadier than a search.
    """
    both = np.cumsum(truth[np.argsort(-p)])
    either = truth.sum() + np.arange(1, len(p) + 1) - both
    best = np.max(both / either, initial=0.01)  # the grid may miss tiny objects
    return float(best / (1 + best))


def _log_odds(p: np.ndarray) -> np.ndarray:
    return logit(np.clip(p, 0.01, 0.99))
