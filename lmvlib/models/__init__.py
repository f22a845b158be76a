"""Descriptors or word counts -> fitted models."""

from lmvlib.models.kmeans import KMeansVocabulary
from lmvlib.models.lda import GibbsLDA
from lmvlib.models.mixture import LatentMixtureVocabulary
from lmvlib.models.themes import ThemeModel
from lmvlib.models.wishart import NormalWishart

__all__ = [
    "GibbsLDA",
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "NormalWishart",
    "ThemeModel",
]
