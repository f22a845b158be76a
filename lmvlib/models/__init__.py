"""Descriptors or word counts -> fitted models."""

from lmvlib.models.documents.estimator import MultiDocumentModel
from lmvlib.models.lda.estimator import GibbsLDA
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary
from lmvlib.models.mixture.full_covariance import NormalWishart
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.kmeans import KMeansVocabulary

__all__ = [
    "GibbsLDA",
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "MultiDocumentModel",
    "NormalWishart",
    "ThemeModel",
]
