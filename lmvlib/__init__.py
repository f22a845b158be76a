"""Topic models for images: latent mixture vocabularies and theme models."""

from lmvlib.datasets import read_image
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.patches import PatchFeatures
from lmvlib.models import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    NormalWishart,
    ThemeModel,
)
from lmvlib.saving import load, save
from lmvlib.segmenter import Segmenter

__all__ = [
    "DenseSIFT",
    "GibbsLDA",
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "NormalWishart",
    "PatchFeatures",
    "Segmenter",
    "ThemeModel",
    "load",
    "read_image",
    "save",
]
