import numpy as np
from matplotlib.figure import Figure

from lmvlib import ThemeModel
from lmvlib.study.scene_plots import draw_words
from lmvlib.study.scene_words import significant, word_distribution


def test_significant_words_are_the_fewest_that_hold_the_weight():
    p = np.array([[0.06, 0.6, 0.02, 0.32], [0.25, 0.25, 0.25, 0.25]])
    assert significant(p).tolist() == [[False, True, False, True], [True] * 4]


def test_word_distribution_is_the_mean_of_sampled_images():
    counts = np.random.default_rng(0).poisson([[9, 1, 4], [1, 9, 2]] * 10)
    for share in (True, False):
        model = ThemeModel(2, share_themes=share, random_state=0)
        model.fit(counts, [0, 1] * 10)
        expected = word_distribution(model.theta_, model.beta_)
        for c in (0, 1):
            drawn = model.sample([c] * 500, 100, random_state=0).mean(axis=0) / 100
            np.testing.assert_allclose(drawn, expected[c], atol=0.02)


def test_words_are_tiled_in_reading_order():
    ax = Figure().subplots()
    draw_words(ax, [[-2, 0, 0, 0], [0, -3, 0, 0], [0, 0, -1, 0]], columns=2, side=2)
    black = np.argwhere(ax.images[0].get_array() == -1)
    assert black.tolist() == [[0, 0], [0, 4], [4, 0]]
