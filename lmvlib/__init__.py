"""Topic models for images: latent mixture vocabularies and theme models."""

from lmvlib import datasets as datasets
from lmvlib.classifier import ImageClassifier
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

# The one list of what is public, in the order of the API page. `save` and `load`
# follow it too.
__all__ = [
    # Images to classes
    "ImageClassifier",
    # Images to descriptors
    "read_image",
    "DenseSIFT",
    "PatchFeatures",
    "DinoPatches",
    "Extractor",
    # Descriptors to words
    "KMeansVocabulary",
    "LatentMixtureVocabulary",
    "NormalWishart",
    "FisherVectors",
    "SpatialPyramid",
    # Words to topics
    "GibbsLDA",
    "ThemeModel",
    "sample_chains",
    # Segmentation
    "Segmenter",
    "MultiDocumentModel",
    # Files
    "save",
    "load",
]
