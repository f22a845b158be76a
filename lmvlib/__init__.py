"""Topic models for images: latent mixture vocabularies and theme models."""

from lmvlib import datasets as datasets
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.dino import DinoPatches
from lmvlib.features.extractor import Extractor
from lmvlib.features.patches import PatchFeatures
from lmvlib.io.images import read_image
from lmvlib.models.chain.draws import sample_chains
from lmvlib.models.documents.estimator import MultiDocumentModel
from lmvlib.models.lda.estimator import GibbsLDA
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary
from lmvlib.models.mixture.full_covariance import NormalWishart
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.fisher import FisherVectors
from lmvlib.models.words.kmeans import KMeansVocabulary
from lmvlib.models.words.pyramid import SpatialPyramid
from lmvlib.saving import load, save
from lmvlib.segmenter import Segmenter

# The one list of what is public. `save`, `load` and the API page all follow it.
__all__ = [
    "DenseSIFT",
    "DinoPatches",
    "Extractor",
    "FisherVectors",
    "GibbsLDA",
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "MultiDocumentModel",
    "NormalWishart",
    "PatchFeatures",
    "Segmenter",
    "SpatialPyramid",
    "ThemeModel",
    "load",
    "read_image",
    "sample_chains",
    "save",
]
