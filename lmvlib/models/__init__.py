"""Descriptors or word counts -> fitted models."""

from lmvlib.models.documents.estimator import MultiDocumentModel
from lmvlib.models.lda.estimator import GibbsLDA
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary
from lmvlib.models.mixture.full_covariance import NormalWishart
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.fisher import FisherVectors
from lmvlib.models.words.kmeans import KMeansVocabulary
from lmvlib.models.words.pyramid import SpatialPyramid

__all__ = [
    "FisherVectors",
    "GibbsLDA",
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "MultiDocumentModel",
    "NormalWishart",
    "SpatialPyramid",
    "ThemeModel",
]
