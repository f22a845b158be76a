"""A camera's 12 bits in a 16-bit image are described as the picture that they show."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmvlib import DenseSIFT, DinoPatches, PatchFeatures
from lmvlib.datasets import as_image, photograph

LEVELS = np.rint(photograph("camera")[100:260, 200:360] * 4095).astype(np.uint16)


@pytest.mark.parametrize(
    "features", [PatchFeatures("dog"), PatchFeatures("dog", "sift"), DenseSIFT(100)]
)
def test_descriptors(features):
    found, expected = features.transform([LEVELS, LEVELS / 4095])
    assert_allclose(found, expected, atol=2e-3)


def test_the_input_of_the_network():
    dark, right = as_image(LEVELS, color=True), as_image(LEVELS / 4095, color=True)
    assert_allclose(DinoPatches()._input(dark), DinoPatches()._input(right), atol=1e-5)
    assert DinoPatches(stretch=False)._input(dark).max() < 0


def test_without_the_stretch_descriptors_fade():
    faded, full = (
        PatchFeatures("dog", stretch=stretch).extract(LEVELS).descriptors
        for stretch in (False, True)
    )
    assert faded.std() < 0.5 * full.std()
