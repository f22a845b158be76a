"""Absurd settings are refused before any work, and memory follows the input."""

import re
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lmvlib import (
    DenseSIFT,
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    MultiDocumentModel,
    PatchFeatures,
    Segmenter,
    ThemeModel,
    sample_chains,
)
from lmvlib.features import maps
from lmvlib.features.detectors import grid_frames, random_frames
from lmvlib.features.pixels import pixel_descriptors
from lmvlib.models.themes import em

rng = np.random.default_rng(0)
IMAGES, BAGS = rng.random((2, 60, 60)), rng.random((2, 300, 3))
COUNTS, Y = rng.poisson(3, (2, 8)), [0, 1]
WORDS = [(row, rng.random((8, 3)), (30, 30)) for row in COUNTS]
WIDE = sparse.eye_array(2, 10**6, format="csr")
DATA = {
    DenseSIFT: (IMAGES,),
    PatchFeatures: (IMAGES,),
    KMeansVocabulary: (BAGS,),
    LatentMixtureVocabulary: (BAGS,),
    GibbsLDA: (COUNTS,),
    ThemeModel: (COUNTS, Y),
    MultiDocumentModel: (WORDS, [0, None]),
    Segmenter: (IMAGES, IMAGES > 0.5),
}
CHAIN = {"n_sweeps": 10**9, "alpha": 1e308, "beta": 1e308}
RUNS = {"n_init": 10**9, "n_average": 10**9, "n_topics": 10**6}
SQUARES = {"overlap": 1000, "pull": 1e308, "prior_strength": 1e308, "n_words": 10**9}
ABSURD = {
    DenseSIFT: {"n_patches": 10**9, "blur": 1e9, "contrast": 1e308},
    PatchFeatures: {"damping": 1e308},
    KMeansVocabulary: {"n_words": 10**9, "n_iter": 10**9},
    LatentMixtureVocabulary: CHAIN | RUNS | {"n_words": 10**9},
    GibbsLDA: CHAIN | RUNS,
    ThemeModel: dict.fromkeys(("n_themes", "max_iter", "n_steps", "n_init"), 10**9),
    MultiDocumentModel: CHAIN | SQUARES,
    Segmenter: CHAIN | SQUARES,
}


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def assert_refused(message, work):
    assert peak_megabytes(lambda: pytest.raises(ValueError, work).match(message)) < 200


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind in ABSURD for name in ABSURD[kind]]
)
def test_an_absurd_setting_is_refused_by_name(kind, name):
    model = kind(4) if "Vocabulary" in kind.__name__ else kind()
    model.set_params(**{name: ABSURD[kind][name]})
    use = (
        model.transform if DATA[kind][0] is IMAGES and kind != Segmenter else model.fit
    )
    assert_refused(f"{name} must", lambda: use(*DATA[kind]))


@pytest.mark.parametrize(
    ("message", "work"),
    [
        ("counts must", lambda: GibbsLDA().fit([[10**9, 1]])),
        ("counts must", lambda: GibbsLDA().fit(np.full((1000, 1), 10**6))),
        ("n_topics=1,000 x n_words", lambda: GibbsLDA(1000).fit(WIDE)),
        ("n_themes=1,000 x n_words", lambda: ThemeModel(1000).fit(WIDE, Y)),
        ("n_init x n_sweeps", lambda: GibbsLDA(n_init=999, n_sweeps=9999).fit(COUNTS)),
        ("n_chains must", lambda: sample_chains(GibbsLDA(), COUNTS, n_chains=10**9)),
        ("n_draws must", lambda: sample_chains(GibbsLDA(), COUNTS, n_draws=10**9)),
        ("n_draws x thin", lambda: sample_chains(GibbsLDA(), COUNTS, thin=10**6)),
        ("n_draws=200 x", lambda: sample_chains(GibbsLDA(2), WIDE)),
        ("n_patches must", lambda: random_frames(IMAGES[0], 10**9)),
        ("side must", lambda: pixel_descriptors(IMAGES[0], [[9, 9, 9]], 10**6)),
        ("alpha must", lambda: Segmenter(alpha=1e-308).fit(*DATA[Segmenter])),
        (
            "document size",
            lambda: Segmenter(document_sizes=[1e-300]).fit(*DATA[Segmenter]),
        ),
        (
            "n_words must",
            lambda: MultiDocumentModel().fit([([2**40], [[1, 1, 1]], (9, 9))], [0]),
        ),
        (
            "n_words=600 x n_components",
            lambda: LatentMixtureVocabulary(600, n_components=None).fit(
                np.ones((1, 600, 1000))
            ),
        ),
    ],
)
def test_absurd_input_and_products_of_settings_are_refused(message, work):
    assert_refused(message, work)


def test_limits_hold_for_new_images_too():
    model = GibbsLDA(2, n_sweeps=1).fit([[1, 2]])
    assert_refused("counts must", lambda: model.score([[10**9, 1]]))
    model.set_params(n_sweeps=10**6)
    assert_refused("n_sweeps=1,000,000 x n_patches", lambda: model.predict([[999, 1]]))


@pytest.mark.parametrize("value", [1e-12, 1e12])
def test_the_most_extreme_priors_that_are_allowed_give_probabilities(value):
    priors = dict.fromkeys(("alpha", "beta", "pull", "prior_strength"), value)
    model = MultiDocumentModel(**priors, random_state=0).fit(WORDS, [0, None])
    assert all(np.all((p >= 0) & (p <= 1)) for p in model.predict_proba(WORDS))


@pytest.mark.parametrize("kind", [KMeansVocabulary, LatentMixtureVocabulary])
@pytest.mark.parametrize("value", [1e9, -9999])
def test_a_wild_descriptor_is_named(kind, value):
    bags = BAGS.copy()
    bags[1, 7, 2] = value
    with pytest.raises(ValueError, match=re.escape(f"bags[1][7, 2] is {value:g}")):
        kind(30).fit(bags)


@pytest.mark.parametrize("flat", [0, 1e-9])
def test_a_few_real_patches_among_flat_ones_are_not_wild(flat):
    KMeansVocabulary(2, n_iter=1).fit([flat * BAGS[0], 11 * BAGS[1][:3]])


def sparse_counts(n_images, n_words):
    places = np.arange(n_images).repeat(5), rng.integers(n_words, size=5 * n_images)
    return sparse.csr_array((np.ones(5 * n_images), places), (n_images, n_words))


def test_the_theme_models_memory_follows_the_non_zeros():
    counts, y = sparse_counts(10_000, 10_000), np.arange(10_000) % 2
    model = ThemeModel(10, max_iter=1).fit(COUNTS, Y)
    assert peak_megabytes(lambda: model.fit(counts, y)) < 20  # 64 for a beta a block


@pytest.mark.parametrize("share", [True, False])
def test_leaving_out_a_blocks_unused_words_changes_no_bit(share, monkeypatch):
    counts, y = sparse_counts(300, 3000), np.arange(300) % 2

    def results():
        model = ThemeModel(5, share_themes=share, max_iter=3, n_steps=2, random_state=0)
        return model.fit(counts, y).beta_, model.log_likelihood(counts)

    narrow = results()
    monkeypatch.setattr(em, "_narrow", lambda counts: (slice(None), counts))
    for a, b in zip(narrow, results()):
        assert_array_equal(a, b)


def test_a_large_map_takes_memory_by_its_pixels():
    frames = grid_frames(np.zeros((1000, 1500)), random_state=0)
    work = lambda: maps.pixel_map(frames, np.ones(len(frames)), (1000, 1500))  # noqa: E731
    assert peak_megabytes(work) < 60  # 600 for all the weights at once


def test_a_map_made_in_groups_is_the_same(monkeypatch):
    frames = random_frames(np.zeros((600, 200)), 2000, random_state=0) + [20, 20, 0]
    values = rng.random(len(frames))
    whole = maps.pixel_map(frames, values, (640, 240))
    monkeypatch.setattr(maps, "_MOST_WEIGHTS", 0)
    assert_allclose(maps.pixel_map(frames, values, (640, 240)), whole, atol=1e-5)
