"""Pictures of what a fitted model has learnt. They need matplotlib.

Each function returns a new figure, or draws on `ax` and returns the figure of that.
A *model* is an `ImageClassifier`, a `Segmenter`, or a Pipeline that begins with an
extractor and a vocabulary. *Images* are paths or arrays. All of them are described
again, which takes about as long as `predict`, so a few hundred are enough.
"""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import pairwise_distances_argmin, pairwise_distances_argmin_min
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from lmvlib._support.checks import check_integer
from lmvlib.features.detectors import full_range
from lmvlib.features.extractor import extract_in_batches
from lmvlib.io.images import ImageLike, as_image, is_path, list_images
from lmvlib.models.lda.estimator import GibbsLDA
from lmvlib.models.mixture.projection import project
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.fisher import FisherVectors
from lmvlib.segmenter import Segmenter

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
except ImportError as error:
    raise ImportError(
        f"lmvlib.plot needs matplotlib ({error}). Run: pip install matplotlib"
    ) from error

__all__ = ["topics", "words", "overlay", "patches"]

_MOST_ROWS = 40
_SIDE = 256  # the longer side of a small picture, in pixels
_WIDE = 1.7  # the column of an image, in columns of patches
_COLOURS = "viridis"  # its order survives colour blindness, and printing in grey
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" is no formula


def topics(
    model: Any,
    images: Iterable[ImageLike],
    topics: Sequence[int] | None = None,
    *,
    n_patches: int = 4,
    n_images: int = 3,
    ax: Axes | None = None,
) -> Any:
    """Draw a row for each topic: its patches, its images, and where it lies in one.

    The topics are those of a Pipeline's `GibbsLDA` or `ThemeModel`, or else of the
    vocabulary. A `Segmenter` has two: ground and figure. A classifier whose words have
    no topics gets one for each class, from the images that it puts in that class.

    Parameters
    ----------
    topics
        The numbers of those to draw. The default is all, or the 40 largest.
    n_patches
        Show this many of the words that are both common in the topic and particular
        to it, each by its most typical patch.
    n_images
        Show up to this many of the images in which the topic is the largest, each
        under its name and the topic's share of it. If there is no such image, show
        those in which that share is highest.

    Notes
    -----
    The map is of the row's first image, and is scaled to its own peak. It is high
    where the words are commoner in this topic than in the others, and occur in many of
    its images. It fades at the border, where few patches reach. A `Segmenter` shows its
    `predict_proba` instead.
    """
    check_integer("n_patches", n_patches, most=50)
    check_integer("n_images", n_images, most=50)
    images = list_images(images)
    found = _describe(model, images)
    phi, prior, names = _topic_model(model, images, found.counts)
    largest = np.sort(np.argsort(-prior, kind="stable")[:_MOST_ROWS])
    rows = _numbers("topics", largest if topics is None else topics, len(phi))

    shares = _shares(found.counts, phi)

    gains, places = {}, []
    for t in rows:
        members = _members(shares, t)
        gains[t] = _gain(phi[t], prior @ phi, found.centres, found.counts[members])
        ranked = np.argsort(-phi[t] * gains[t], kind="stable")
        best = ranked[gains[t][ranked] > 0][:n_patches]
        places.append([_examples(found, word, members, 1)[0] for word in best])

    width = n_patches + _WIDE * (n_images + 1)
    axes = ax or _new_axes(0.9 * width + 2, 1.35 * len(rows) + 0.6)
    for row, (t, tiles) in enumerate(zip(rows, _cut(images, places))):
        y = 1.5 * row
        for column, tile in enumerate(tiles):
            _place(axes, tile, column + 0.5, y, 0.94, 0.94)
        for column, m in enumerate(_members(shares, t)[:n_images]):
            x, picture = n_patches + _WIDE * (column + 0.5), _small(images[m])
            box = _place(axes, picture, x, y, 0.94 * _WIDE, 1.16)
            caption = f"{_name(images[m], m)} {shares[m, t]:.0%}"
            axes.text(x, box[3], caption, ha="center", va="bottom", size=7, **_AS_TEXT)
            if column > 0:
                continue
            if isinstance(model, Segmenter):
                [figure] = model.predict_proba([images[m]])
                p = _shrink(figure if t == 1 else 1 - figure)
            else:
                gain = gains[t][found.words[m]]
                p = _evidence(found.frames[m], gain, found.shapes[m])
            shift = _WIDE * n_images
            _draw_map(axes, picture, p, np.add(box, [shift, shift, 0, 0]).tolist())

    middles = n_patches / 2, n_patches + _WIDE * n_images / 2, width - _WIDE / 2
    axes.set_xticks(middles, ["patches", "images, and the topic's share", "where"])
    axes.xaxis.tick_top()
    _label_rows(axes, [names[t] for t in rows], width, step=1.5)
    if topics is None and len(rows) < len(phi):
        axes.set_xlabel(f"the {len(rows)} largest of {len(phi)} topics")
    label = "probability" if isinstance(model, Segmenter) else "evidence"
    _colour_bar(axes, label, height=min(1, 2 / len(rows)))
    return axes.figure


def words(
    model: Any,
    images: Iterable[ImageLike],
    words: Sequence[int] | None = None,
    *,
    n_patches: int = 10,
    ax: Axes | None = None,
) -> Any:
    """Draw a row of patches for each of `words`, or for the eight commonest.

    A word is a column's number in the vocabulary's counts. Its patches are those
    nearest to its centre, from different images while there are any. The row of a word
    that `images` do not have is empty.
    """
    check_integer("n_patches", n_patches, most=50)
    images = list_images(images)
    found = _describe(model, images)
    totals = found.counts.sum(axis=0)
    commonest = np.argsort(-totals, kind="stable")[: min(8, np.count_nonzero(totals))]
    rows = _numbers("words", commonest if words is None else words, len(totals))
    places = [_examples(found, word, range(len(images)), n_patches) for word in rows]
    axes = ax or _new_axes(0.7 * n_patches + 1.5, 0.7 * len(rows) + 0.8)
    patches(_cut(images, places), [f"word {word}" for word in rows], ax=axes)
    axes.set_xlabel("patch, from the most typical")
    return axes.figure


def overlay(
    image: ImageLike | None,
    probability: Any,
    *,
    threshold: float | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Any:
    """Draw a (height, width) map or mask over its image, or alone if that is None.

    The colours run from violet at 0 to yellow at 1, and a line marks any `threshold`.
    A new figure has axes in pixels and a colour bar. On `ax` there is only the picture,
    and the map is `ax.images[-1]`.
    """
    p = np.asarray(probability, np.float32)
    if p.ndim != 2 or p.size == 0:
        raise ValueError(
            f"probability must have shape (height, width), got {p.shape}: pass one of "
            "the maps that predict_proba returns"
        )
    if not -1e-3 <= p.min() <= p.max() <= 1.001:
        raise ValueError(f"probability must lie in [0, 1], got {p.min()} to {p.max()}")
    grey = None if image is None else full_range(image)
    if grey is not None and grey.shape != p.shape:
        raise ValueError(f"the image has shape {grey.shape}, but probability {p.shape}")

    height, width = p.shape
    axes = ax or _new_axes(6.4, np.clip(5 * height / width, 2, 8) + 0.6)
    box = 0, width, height, 0
    _draw_map(axes, grey, p, box)
    if threshold is not None and p.min() < threshold < p.max() and min(p.shape) > 1:
        line: Any = {"origin": "upper", "colors": "black", "linewidths": 1}
        axes.contour(p, [threshold], extent=box, **line)
    axes.set(
        xlim=(0, width), ylim=(height, 0), xlabel="x (pixels)", ylabel="y (pixels)"
    )
    axes.set_title(_printable(title), **_AS_TEXT)
    if ax is None:
        _colour_bar(axes, "probability", height=1)
    else:
        axes.set_axis_off()
    return axes.figure


def patches(
    rows: Sequence[Any], names: Sequence[Any] = (), *, ax: Axes | None = None
) -> Any:
    """Draw rows of small pictures that you already have, such as mean patches.

    Each row may have a name. A (height, width) picture may hold any numbers, and is
    stretched to full contrast. One in colour is drawn as it is.
    """
    if len(rows) == 0 or len(names) not in (0, len(rows)):
        raise ValueError(
            "patches needs at least one row, and a name for each or none, got "
            f"{len(rows)} rows and {len(names)} names"
        )
    width = max(1, *map(len, rows))
    axes = ax or _new_axes(0.7 * width + 1.5, 0.7 * len(rows) + 0.8)
    for y, row in enumerate(rows):
        for column, tile in enumerate(row):
            _place(axes, np.asarray(tile), column + 0.5, y, 0.94, 0.94)
    axes.set_xticks(np.arange(width) + 0.5, map(str, range(1, width + 1)))
    _label_rows(axes, list(names) or [""] * len(rows), width, step=1)
    return axes.figure


# From a model and its images to words and topics.


class _Found(NamedTuple):
    """The words of M images. Each list has an entry for each image."""

    centres: np.ndarray  # (W, D)
    counts: np.ndarray  # (M, W)
    words: list[np.ndarray]  # (n,)
    distances: list[np.ndarray]  # (n,) from each descriptor to its word's centre
    frames: list[np.ndarray]  # (n, 3)
    shapes: list[tuple[int, int]]


def _steps(model: Any) -> list[Any]:
    """The extractor, the vocabulary, and whatever follows them in a Pipeline."""
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [part for step in steps for part in _steps(step)]
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if hasattr(model, "vocabulary"):
        check_is_fitted(model, "vocabulary_")
        return [model.features_, *_steps(model.vocabulary_)]
    return [model]


def _describe(model: Any, images: list[ImageLike]) -> _Found:
    """Find every patch's word, holding the descriptors of only a few images."""
    steps: list[Any] = [*_steps(model), None]  # a lone estimator has no second step
    features, vocabulary = steps[:2]
    has_words = hasattr(vocabulary, "assign") or isinstance(vocabulary, FisherVectors)
    if not (hasattr(features, "extract") and has_words):
        raise ValueError(
            "model must be an ImageClassifier, a Segmenter, or a Pipeline that begins "
            "with an extractor and a vocabulary, such as make_pipeline(DenseSIFT(), "
            f"vocabulary), got {model!r}"
        )
    if not images:
        raise ValueError("images is empty: the patches are cut from them")
    check_is_fitted(vocabulary)
    words, distances = [], []
    frames: list[np.ndarray] = []
    shapes: list[tuple[int, int]] = []
    for batch in extract_in_batches(features, images):
        bags, some_frames, some_shapes = zip(*batch)
        points, centres = _among_centres(vocabulary, bags)
        if isinstance(vocabulary, FisherVectors):  # its words are its Gaussians
            assigned = [pairwise_distances_argmin(X, centres) for X in points]
        else:
            assigned = vocabulary.assign(bags)
        for X, w in zip(points, assigned):
            words.append(w)
            distances.append(np.linalg.norm(X - centres[w], axis=1))
        frames.extend(some_frames)
        shapes.extend(some_shapes)
    counts = np.array([np.bincount(w, minlength=len(centres)) for w in words])
    return _Found(centres, counts, words, distances, frames, shapes)


def _among_centres(vocabulary: Any, bags: Any) -> tuple[list[np.ndarray], np.ndarray]:
    """The bags, in the space of the words' (W, D) centres, and those centres."""
    if hasattr(vocabulary, "centers_"):
        return list(bags), vocabulary.centers_
    axes = vocabulary.center_, vocabulary.components_
    return [project(bag, *axes) for bag in bags], vocabulary.means_


def _topic_model(
    model: Any, images: list[ImageLike], counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """(T, W) p(word | topic), (T,) p(topic), and the topics' names."""
    if isinstance(model, Segmenter):
        sizes = model.word_counts_.sum(axis=0)
        return model.phi_, sizes / sizes.sum(), ["ground", "figure"]

    _, source, *later = _steps(model)
    for step in later:
        if isinstance(step, GibbsLDA | ThemeModel):
            check_is_fitted(step)
            if step.n_features_in_ != counts.shape[1]:
                raise ValueError(
                    f"the topic model has {step.n_features_in_} columns, but the "
                    f"vocabulary {counts.shape[1]} words: it must get their counts"
                )
            source = step

    if hasattr(source, "beta_"):
        shares = source.theta_ / source.theta_.sum(axis=1, keepdims=True)
        C, K = shares.shape
        if source.beta_.ndim == 2:
            return source.beta_, shares.mean(axis=0), [f"theme {k}" for k in range(K)]
        names = [f"{name}\ntheme {k}" for name in source.classes_ for k in range(K)]
        return source.beta_.reshape(C * K, -1), shares.ravel() / C, names

    if hasattr(source, "phi_"):
        classes = source.classes_
        T, C = len(source.phi_), len(classes)
        names = [f"topic {t}" for t in range(T)]
        if C == T:
            names = list(map(str, classes))
        elif C > 0:
            names = [f"{classes[t % C]}\ntopic {t}" for t in range(T)]
        return source.phi_, source.theta_.mean(axis=0), names

    if not hasattr(model, "classes_"):
        raise ValueError(
            "this model has words but no topics or classes: use plot.words, or add a "
            "GibbsLDA to the Pipeline"
        )
    predicted = model.predict(images)
    by_class = np.array([counts[predicted == c].sum(axis=0) for c in model.classes_])
    sizes = by_class.sum(axis=1)
    phi = by_class / sizes.clip(1)[:, None]
    return phi, sizes / sizes.sum(), list(map(str, model.classes_))


def _shares(counts: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """(M, T): the mixture of the topics that makes each image likeliest, by EM."""
    theta = np.ones((len(counts), len(phi)))
    for _ in range(100):
        theta *= (counts / (theta @ phi).clip(1e-300)) @ phi.T
        theta /= theta.sum(axis=1, keepdims=True).clip(1e-300)
    return theta


def _gain(
    in_topic: np.ndarray, overall: np.ndarray, centres: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """(W,) how much each word speaks for a topic, or if negative, against it.

    This is p(word | topic) / p(word) - 1, reduced for two kinds of word that mostly
    stand for backgrounds. `counts` are those of the topic's images.
    """
    gain = (in_topic - overall) / overall.clip(1e-300)
    gain[overall < 0.05 / len(overall)] = 0  # of so rare a word, the ratio is noise
    # A word that has a near copy on the other side. With `DinoPatches`, each class has
    # its own words for a background that all share.
    more, less = gain > 0, gain < 0
    if more.any() and less.any():
        near = max(0.1 * centres.var(axis=0).sum(), 1e-30)
        for these, others in (more, less), (less, more):
            _, distance = pairwise_distances_argmin_min(centres[these], centres[others])
            gain[these] *= np.minimum(distance**2 / near, 1)
    # A word that few of the images have. One that k of M have equally gets k / M.
    if_even = len(counts) * counts.sum(axis=0)
    evenness = np.sqrt(counts).sum(axis=0) ** 2 / if_even.clip(1)
    return gain * evenness**2


def _members(shares: np.ndarray, t: int) -> np.ndarray:
    """The images that stand for topic `t`, from the one with its largest share."""
    chosen = shares.argmax(axis=1) == t
    if not chosen.any():  # a share that would be shown as 0% is none
        chosen = shares[:, t] > max(shares[:, t].max() / 2, 0.005)
    ranked = np.argsort(-shares[:, t], kind="stable")
    return ranked[chosen[ranked]]


def _evidence(frames: np.ndarray, gain: np.ndarray, shape: Any) -> np.ndarray:
    """A small map of the patches' mean `gain` where it is positive, with a peak of 1.

    A plain mean would peak on the border, where it is the value of a single patch. So
    every pixel also counts some imaginary patches of no gain, which outweigh the real
    ones only where those are few.
    """
    scale = _SIDE / max(shape)
    height, width = (max(round(scale * side), 1) for side in shape)
    x, y, size = scale * frames.T[..., None]
    # No narrower than the gaps between the patches, or each would be a dot.
    sigma = np.maximum(size / 4, 0.7 * np.sqrt(height * width / len(frames)))
    down = np.exp(-0.5 * ((np.arange(height) + 0.5 - y) / sigma) ** 2) / sigma
    across = np.exp(-0.5 * ((np.arange(width) + 0.5 - x) / sigma) ** 2) / sigma
    weight = down.T @ across
    mean = (gain * down.T) @ across / (weight + weight.mean())
    return mean.clip(0) / max(mean.max(), 1e-12)


def _examples(
    found: _Found, word: int, images: Iterable[int], n: int
) -> list[tuple[int, np.ndarray]]:
    """The image and frame of up to `n` typical patches of `word`, no two alike."""
    candidates = []
    for m in images:
        rows = np.flatnonzero(found.words[m] == word)
        rows = rows[np.argsort(found.distances[m][rows], kind="stable")]
        for rank in range(n):
            if len(rows) == 0:
                break
            frame = found.frames[m][rows[0]]
            candidates.append((rank, found.distances[m][rows[0]], m, frame))
            # Its neighbours would show much the same pixels.
            gaps = np.abs(found.frames[m][rows, :2] - frame[:2]).max(axis=1)
            rows = rows[gaps > frame[2] / 2]
    # Every image's best comes before any image's second best.
    chosen = sorted(candidates, key=itemgetter(0, 1))[:n]
    return [(m, frame) for _, _, m, frame in sorted(chosen, key=itemgetter(1))]


def _numbers(name: str, chosen: Any, n: int) -> np.ndarray:
    """The argument `name`, checked to be a list of numbers below `n`."""
    numbers = np.asarray(chosen)
    is_list = numbers.ndim == 1 and len(numbers) > 0 and numbers.dtype.kind in "iu"
    if not (is_list and 0 <= numbers.min() <= numbers.max() < n):
        raise ValueError(
            f"{name} must be a list of numbers from 0 to {n - 1}, got {chosen!r}"
        )
    return numbers


# From images to small pictures.


def _picture(image: ImageLike) -> Image.Image:
    return Image.fromarray(np.uint8(255 * full_range(image, color=True) + 0.5))


def _small(image: ImageLike) -> np.ndarray:
    picture = _picture(image)
    picture.thumbnail((_SIDE, _SIDE))
    return np.asarray(picture)


def _shrink(p: np.ndarray) -> np.ndarray:
    step = max(p.shape) // _SIDE + 1
    return p[::step, ::step].copy()


def _cut(images: list[ImageLike], places: list[Any]) -> list[list[np.ndarray]]:
    """The patches at rows of (image, frame) pairs. Each image is read once."""
    tiles = {}
    for m in {m for row in places for m, _ in row}:
        picture = _picture(images[m])
        for x, y, size in (frame for row in places for k, frame in row if k == m):
            left, top, side = round(x - size / 2), round(y - size / 2), round(size) or 1
            tile = picture.crop((left, top, left + side, top + side))
            tiles[m, x, y, size] = np.asarray(tile.resize((64, 64)))
    return [[tiles[m, *frame] for m, frame in row] for row in places]


def _name(image: ImageLike, m: int) -> str:
    """A file's name, shortened to fit over its picture, or an array's number."""
    name = _printable(Path(image).name) if is_path(image) else f"#{m}"
    return name if len(name) <= 18 else f"{name[:6]}…{name[-11:]}"


def _printable(name: Any) -> str:
    """A file's name may hold bytes that are no characters, and that no font accepts."""
    return str(name).encode(errors="replace").decode()


# From pictures to axes. All of a grid is in one Axes, so that it can be a caller's.


def _new_axes(width: float, height: float) -> Axes:
    return plt.subplots(figsize=(width, height), layout="compressed")[1]


def _place(
    ax: Axes, picture: np.ndarray, x: float, y: float, width: float, height: float
) -> tuple[float, ...]:
    """Fit a picture in the cell about x and y, and return its extent."""
    zoom = min(height / picture.shape[0], width / picture.shape[1])
    down, across = zoom * picture.shape[0] / 2, zoom * picture.shape[1] / 2
    box = x - across, x + across, y + down, y - down
    ax.imshow(picture, cmap="gray", extent=box, origin="upper")
    return box


def _draw_map(ax: Axes, image: np.ndarray | None, p: np.ndarray, box: Any) -> None:
    """A map, over its image in grey, so that the only colours are the map's."""
    style: dict[str, Any] = {"vmin": 0, "vmax": 1, "extent": box, "origin": "upper"}
    if image is not None:
        ax.imshow(as_image(image, copy=False), cmap="gray", **style)
    ax.imshow(p, cmap=_COLOURS, alpha=None if image is None else 0.6, **style)


def _label_rows(ax: Axes, names: list[Any], width: float, step: float) -> None:
    ax.set_yticks(step * np.arange(len(names)), map(_printable, names), **_AS_TEXT)
    ax.set(xlim=(0, width), ylim=(step * (len(names) - 0.5), step / -2), aspect="equal")
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    ax.grid(False)


def _colour_bar(ax: Axes, label: str, height: float) -> None:
    place = ax.inset_axes((1.02, 1 - height, 0.025, height))
    scale = ScalarMappable(Normalize(0, 1), _COLOURS)
    ax.figure.colorbar(scale, cax=place, label=label)
