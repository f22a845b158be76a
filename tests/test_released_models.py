"""Models that release 5780b3ec saved open, and give what they gave.

That release wrote the files in models_5780b3ec, from the inputs below, and recorded
their outputs. Never make them again. `test_saving.py` opens the older models_v1.
"""

from pathlib import Path

import numpy as np
import pytest

import lmvlib

FOLDER = Path(__file__).with_name("models_5780b3ec")
Y = np.array([0, 0, 0, 1, 1, 1])
ROWS, COLUMNS = np.mgrid[:40, :48]
IMAGES = [
    0.5 + 0.3 * np.sin((ROWS if y else COLUMNS) / 2 + m) + 0.1 * np.sin(ROWS * COLUMNS)
    for m, y in enumerate(Y)
]
BAGS = [
    np.sin(np.arange(150.0).reshape(30, 5) ** 2 + m) + y / 3 for m, y in enumerate(Y)
]
COUNTS = np.arange(48).reshape(6, 8) ** 2 % 7 + 2 * (np.arange(8) % 2 == Y[:, None])
WORDS = [(row, np.arange(24).reshape(8, 3), (30, 30)) for row in COUNTS]

TOPICS = ["transform", "predict", "score"]
MIXTURE = [*TOPICS, "assign", "predict_proba", "topic_proportions", "score_samples"]
THEMES = ["predict", "predict_proba", "log_likelihood", "theme_proportions"]
# A file's name, its input, and the methods whose outputs were recorded.
MODELS = {
    "sift": (IMAGES[:1], ["transform"]),
    "patches": (IMAGES[:1], ["transform"]),
    "dino": ((40, 48), ["frames"]),  # its descriptors would need torch
    "kmeans": (BAGS, ["transform", "assign"]),
    "fisher": (BAGS, ["transform"]),
    "pyramid": (IMAGES, ["transform"]),
    "mixture": (BAGS, MIXTURE),
    "mixture_partly_labelled": (BAGS, MIXTURE),
    "lda": (COUNTS, TOPICS),
    "lda_without_labels": (COUNTS, TOPICS),
    "themes": (COUNTS, THEMES),
    "themes_unshared": (COUNTS, THEMES),
    "documents": (WORDS, ["predict_proba"]),
    "segmenter": (IMAGES[:1], ["predict_proba"]),
    "pipeline": (IMAGES, ["predict", "decision_function"]),
    "frozen": (BAGS, ["predict_proba"]),
}


@pytest.mark.parametrize("name", MODELS)
def test_it_gives_what_it_gave(name):
    model, (X, methods) = lmvlib.load(FOLDER / f"{name}.npz"), MODELS[name]
    with np.load(FOLDER / "outputs.npz") as outputs:
        for method in methods:
            found, expected = getattr(model, method)(X), outputs[f"{name}.{method}"]
            if expected.dtype.kind == "f":  # processors round differently
                np.testing.assert_allclose(found, expected, atol=2e-3, err_msg=method)
            else:
                np.testing.assert_array_equal(found, expected, err_msg=method)


@pytest.mark.parametrize("name", MODELS)
def test_it_can_be_saved_again(name, tmp_path):
    model = lmvlib.load(FOLDER / f"{name}.npz")
    lmvlib.save(model, tmp_path / "again.npz")
    again, (X, methods) = lmvlib.load(tmp_path / "again.npz"), MODELS[name]
    for method in methods:
        expected = getattr(model, method)(X)
        np.testing.assert_array_equal(getattr(again, method)(X), expected)


@pytest.mark.parametrize("folder", [FOLDER, FOLDER.with_name("models_v1")])
def test_an_older_file_keeps_the_settings_of_its_time(folder):
    mixture, lda = (lmvlib.load(folder / f"{name}.npz") for name in ("mixture", "lda"))
    assert mixture.topic_init == lda.topic_init == "random"
    assert mixture.unlabelled_weight == 1 and mixture.descriptor_scale_ is None
