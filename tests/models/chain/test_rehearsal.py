import numpy as np
import pytest

from lmvlib.models.chain import rehearsal


@pytest.mark.parametrize(("n_strays", "stay"), [(0, True), (1, True), (3, False)])
def test_one_class_that_empties_fails_it_though_most_images_stay(
    monkeypatch, n_strays, stay
):
    """The neighbours put strays of class 0 in class 2, which has 3 free images."""
    truth, rng = np.repeat([0, 1, 2], [20, 20, 5]), np.random.default_rng(0)
    words = 5 * truth[:, None] + rng.integers(5, size=(45, 20))
    y = np.full(45, -1)
    for first in 0, 20, 40:
        y[first : first + 2] = truth[first]
    suggested = truth.copy()
    suggested[10 : 10 + n_strays] = 2
    monkeypatch.setattr(rehearsal, "neighbour_classes", lambda *given: suggested)
    w, n_patches = words.ravel().astype(np.int32), np.full(45, 20)
    assert rehearsal.topics_stay_with_classes(w, n_patches, y, 15, rng) == stay
