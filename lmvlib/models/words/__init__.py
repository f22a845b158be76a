"""Descriptors -> visual words, without topics."""

from lmvlib.models.words.kmeans import KMeansVocabulary as KMeansVocabulary
