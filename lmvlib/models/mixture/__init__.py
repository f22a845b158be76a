"""The latent mixture vocabulary: topics over Gaussian words, learnt together."""

from lmvlib.models.mixture.estimator import (
    LatentMixtureVocabulary as LatentMixtureVocabulary,
)
from lmvlib.models.mixture.full_covariance import NormalWishart as NormalWishart
