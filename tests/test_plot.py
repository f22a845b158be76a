import importlib
import io
import sys
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lmvlib import (
    DenseSIFT,
    Extractor,
    FisherVectors,
    GibbsLDA,
    ImageClassifier,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    PatchFeatures,
    Segmenter,
    SpatialPyramid,
    ThemeModel,
    load,
    plot,
    save,
)
from lmvlib.datasets import make_tiles

SIDE, OBJECT = 160, 52
TOP, LEFT = 14, 94  # it neither holds the middle nor touches the border
Y = ["bare"] * 4 + ["planted"] * 4
SIFT = DenseSIFT(300, sizes=(16, 24))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@cache
def scenes(checked=False):
    """Eight tiles of gravel, the last four with a textured square, and its mask."""
    images, _ = make_tiles(["gravel"], 8, SIDE)
    mask = np.zeros((SIDE, SIDE), bool)
    mask[TOP : TOP + OBJECT, LEFT : LEFT + OBJECT] = True
    for m in range(4, 8):
        y, x = np.indices(mask.shape) + m
        pattern = (x // 7 + y // 7) % 2 if checked else y // 3 % 2
        texture = 0.6 * pattern + 0.4 * images[m]
        images[m] = np.where(mask, texture, images[m]).astype(np.float32)
    return images, mask


def learnt(n_words=20, **settings):
    return LatentMixtureVocabulary(
        n_words, n_sweeps=5, n_components=8, random_state=0, **settings
    )


def kmeans():
    return KMeansVocabulary(20, random_state=0)


@cache
def fitted():
    return make_pipeline(SIFT, learnt()).fit(scenes()[0], Y)


def names(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def maps(figure):
    pictures = figure.axes[0].images
    return [p.get_array() for p in pictures if p.get_cmap().name == "viridis"]


def peaks_on_the_object(p):
    mask = scenes()[1]
    y, x = np.array(np.unravel_index(p.argmax(), p.shape)) * SIDE // len(p)
    small = np.asarray(Image.fromarray(mask).resize(p.shape[::-1]))
    return mask[y, x] and p[small].mean() > 2 * p[~small].mean()


class Roughness(Extractor):
    """A reader's own extractor: the spread of the steps between pixels, in colour."""

    needs_color = True

    def find_patches(self, image):
        corners = 8 * np.argwhere(np.ones((19, 19)))
        cells = [image[y : y + 16, x : x + 16] for y, x in corners]
        bag = [[c.std(), np.median(np.abs(np.diff(c, axis=0)))] for c in cells]
        return np.array(bag), np.c_[corners[:, ::-1] + 8, np.full(len(bag), 16)]


EXTRACTORS = {
    "sift": DenseSIFT(),
    "colour sift": DenseSIFT(300, color="opponent"),
    "grid": PatchFeatures("grid"),
    "random": PatchFeatures("random", "sift"),
    "dog": PatchFeatures("dog", "sift"),
    "saliency": PatchFeatures("saliency", "sift"),
    "own": Roughness(),
}


@pytest.mark.parametrize("name", EXTRACTORS)
def test_a_topic_peaks_on_its_planted_object(name):
    images, _ = scenes(checked=name == "dog")  # it finds no blob among stripes
    model = make_pipeline(EXTRACTORS[name], learnt()).fit(images, Y)
    figure = plot.topics(model, images)
    assert names(figure) == ["bare", "planted"]
    assert peaks_on_the_object(maps(figure)[1])


MODELS = {
    "lda": make_pipeline(SIFT, kmeans(), GibbsLDA(2, random_state=0)),
    "nested": make_pipeline(make_pipeline(SIFT, learnt()), "passthrough", LinearSVC()),
    "no topics": make_pipeline(SIFT, kmeans(), LinearSVC()),
    "pyramid": make_pipeline(SpatialPyramid(SIFT, learnt(), 2), LinearSVC()),
    "classifier": ImageClassifier(features=SIFT, vocabulary=learnt(), random_state=0),
    "k-means": ImageClassifier(features=SIFT, vocabulary=kmeans(), random_state=0),
    "fisher": ImageClassifier(
        features=SIFT, vocabulary=FisherVectors(8, n_components=8), random_state=0
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_classifier_shows_its_classes(name, tmp_path):
    images, _ = scenes()
    model = MODELS[name].fit(images, Y)
    if isinstance(model, ImageClassifier):
        save(model, tmp_path / "model.npz")
        model = load(tmp_path / "model.npz")
    figure = plot.topics(model, images)
    assert names(figure) == ["bare", "planted"]
    assert peaks_on_the_object(maps(figure)[1])
    assert len(plot.words(model, images, n_patches=1).axes[0].images) > 2


def test_topics_are_found_inside_a_frozen_pipeline():
    images, _ = scenes()
    inner = make_pipeline(kmeans(), GibbsLDA(3, random_state=0))
    frozen = FrozenEstimator(inner.fit(SIFT.transform(images)))
    model = ImageClassifier(features=SIFT, vocabulary=frozen).fit(images, Y)
    assert names(plot.topics(model, images)) == ["topic 0", "topic 1", "topic 2"]


@pytest.mark.parametrize("shared", [True, False])
def test_themes_take_the_place_of_the_vocabularys_topics(shared):
    images, _ = scenes()
    themes = ThemeModel(3, share_themes=shared, calibrate=False, random_state=0)
    figure = plot.topics(make_pipeline(SIFT, learnt(), themes).fit(images, Y), images)
    assert len(names(figure)) == (3 if shared else 6)
    assert names(figure)[-1] == ("theme 2" if shared else "planted\ntheme 2")
    assert any(map(peaks_on_the_object, maps(figure)))


def test_a_segmenter_shows_its_own_probabilities():
    images, mask = scenes()
    model = Segmenter(vocabulary=learnt(), features=SIFT, n_sweeps=5, random_state=0)
    model.fit(images[4:], [mask] * 4)
    figure = plot.topics(model, images[4:5])
    assert names(figure) == ["ground", "figure"]
    [p] = model.predict_proba(images[4:5])
    np.testing.assert_allclose(maps(figure), [1 - p, p])
    assert peaks_on_the_object(p)


@pytest.mark.parametrize("seed", range(5))
def test_scattered_words_do_not_peak_on_the_border(seed):
    """A plain mean of these patches does, where it is that of only one or two."""
    frames = DenseSIFT().frames((200, 300))
    gain = 5.0 * (np.random.default_rng(seed).random(len(frames)) < 0.1) - 0.4
    p = plot._evidence(frames, gain, (200, 300))
    assert p[12:-12, 12:-12].max() == p.max() == 1


def test_a_row_holds_only_its_own_images_under_their_names(tmp_path):
    paths = [tmp_path / f"{name}{m}.png" for m, name in enumerate(Y)]
    for path, image in zip(paths, scenes()[0]):
        Image.fromarray(np.uint8(255 * image)).save(path)
    figure = plot.topics(fitted(), paths, [1], n_images=8)
    shown = {text.get_text().split()[0] for text in figure.axes[0].texts}
    assert shown == {path.name for path in paths[4:]}


def test_a_words_patches_are_cut_where_it_is():
    images, _ = scenes()
    counts = fitted().transform(images)
    striped = (counts[4:].sum(axis=0) - 10 * counts[:4].sum(axis=0)).argmax()
    plain = counts[:4].sum(axis=0).argmax()
    figure = plot.words(fitted(), images, [striped, plain], n_patches=4)
    assert names(figure) == [f"word {striped}", f"word {plain}"]
    tiles = np.array([p.get_array() for p in figure.axes[0].images])
    down, across = (np.diff(tiles / 255, axis=a).std(axis=(1, 2, 3)) for a in (1, 2))
    assert list(down > 2 * across) == [True] * 4 + [False] * 4
    assert len(np.unique(tiles, axis=0)) == 8


def test_what_the_images_lack_has_an_empty_row():
    bare = scenes()[0][:1]
    model = make_pipeline(SIFT, kmeans(), LinearSVC()).fit(scenes()[0], Y)
    absent = np.flatnonzero(model[:2].transform(bare)[0] == 0)[:1]
    assert len(plot.words(model, bare, absent).axes[0].images) == 0
    assert len(maps(plot.topics(model, bare))) == 1


def test_of_many_topics_the_largest_are_drawn_and_that_is_said():
    images = scenes()[0][:2]
    model = make_pipeline(SIFT, kmeans(), GibbsLDA(41, n_sweeps=2, random_state=0))
    figure = plot.topics(model.fit(images), images, n_patches=1, n_images=1)
    sizes = model[-1].theta_.mean(axis=0)
    [left_out] = [t for t in range(41) if f"topic {t}" not in names(figure)]
    assert sizes[left_out] == sizes.min() < sizes.max()
    assert figure.axes[0].get_xlabel() == "the 40 largest of 41 topics"


def test_names_are_text_and_stay_inside_the_figure(tmp_path):
    odd = r"$\nothing$ of that kind_"  # as a formula it raises
    path = tmp_path / "$^^$.png"
    Image.fromarray(np.uint8(255 * scenes()[0][7])).save(path)
    model = make_pipeline(SIFT, learnt()).fit(scenes()[0], [odd + y for y in Y])
    for figure in (
        plot.topics(model, [path]),
        plot.overlay(path, scenes()[1], title=odd + "\udcff"),
        plot.patches([[np.eye(3)]], [odd]),
    ):
        figure.savefig(io.BytesIO())
        drawn = figure.get_tightbbox()
        assert figure.bbox_inches.padded(0.02).count_contains(drawn.corners()) == 4


def test_each_function_draws_on_a_callers_axes():
    images, mask = scenes()
    figure, axes = plt.subplots(4)
    assert plot.topics(fitted(), images, ax=axes[0]) is figure
    assert plot.words(fitted(), images, ax=axes[1]) is figure
    assert plot.overlay(images[4], mask, ax=axes[2]) is figure
    assert plot.patches([[mask], []], ax=axes[3]) is figure
    assert all(ax.images for ax in axes) and len(plt.get_fignums()) == 1


def test_an_overlay_and_its_line_lie_on_the_object():
    images, mask = scenes()
    [ax] = plot.overlay(images[4][:100], mask[:100], threshold=0.5).axes
    photograph, shown = ax.images
    assert photograph.get_extent() == shown.get_extent() == [0, SIDE, 100, 0]
    assert shown.get_clim() == (0, 1) and ax.get_xlabel() and ax.get_ylabel()
    line = ax.collections[0].get_paths()[0].get_extents()
    np.testing.assert_allclose(line.bounds, [LEFT, TOP, OBJECT, OBJECT])


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([np.zeros((4, 6))], "one of the maps"),
        (np.zeros((6, 4)), r"the image has shape \(4, 6\)"),
        (np.full((4, 6), 255), r"lie in \[0, 1\]"),
        (np.full((4, 6), np.nan), r"lie in \[0, 1\]"),
    ],
)
def test_a_map_that_is_not_the_images_is_refused(p, message):
    with pytest.raises(ValueError, match=message):
        plot.overlay(np.zeros((4, 6)), p)


@pytest.mark.parametrize("draw", [plot.topics, plot.words])
def test_wrong_arguments_are_refused_before_a_figure_is_made(draw):
    images, _ = scenes()
    with pytest.raises(ValueError, match="begins with an extractor"):
        draw(fitted()[1], images)
    for unfitted in make_pipeline(SIFT, kmeans()), ImageClassifier(), Segmenter():
        with pytest.raises(NotFittedError):
            draw(unfitted, images)
    with pytest.raises(ValueError, match="images is empty"):
        draw(fitted(), [])
    for chosen in [20], [-1], [], 1, ["bare"]:
        with pytest.raises(ValueError, match="list of numbers from 0"):
            draw(fitted(), images[:1], chosen)
    assert not plt.get_fignums()


def test_topics_must_be_over_the_vocabularys_words():
    images, _ = scenes()
    with pytest.raises(ValueError, match="use plot.words"):
        plot.topics(make_pipeline(SIFT, kmeans()).fit(images), images)
    model = make_pipeline(SIFT, kmeans(), SelectKBest(chi2, k=5), GibbsLDA(2))
    with pytest.raises(ValueError, match="5 columns, but the vocabulary 20 words"):
        plot.topics(model.fit(images, Y), images)


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "lmvlib.plot")
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="Run: pip install matplotlib$"):
        importlib.import_module("lmvlib.plot")
