"""`save` and `load`: the archive of `lmvlib.io`, for this library's estimators."""

import os
from typing import Any

from lmvlib.features.dense import DenseSIFT
from lmvlib.features.dino import DinoPatches
from lmvlib.features.patches import PatchFeatures
from lmvlib.io.archive import read_archive, write_archive
from lmvlib.models.documents.estimator import MultiDocumentModel
from lmvlib.models.lda.estimator import GibbsLDA
from lmvlib.models.mixture.estimator import LatentMixtureVocabulary
from lmvlib.models.mixture.full_covariance import NormalWishart
from lmvlib.models.themes.estimator import ThemeModel
from lmvlib.models.words.fisher import FisherVectors
from lmvlib.models.words.kmeans import KMeansVocabulary
from lmvlib.models.words.pyramid import SpatialPyramid
from lmvlib.segmenter import Segmenter

# A file names a class without its module, so a class may move but not be renamed.
_CLASSES = (
    *(DenseSIFT, PatchFeatures, KMeansVocabulary, LatentMixtureVocabulary),
    *(NormalWishart, GibbsLDA, ThemeModel, MultiDocumentModel, Segmenter),
    *(FisherVectors, SpatialPyramid, DinoPatches),
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to `path`. If that fails, an older file is kept.

    An older file's permissions stay, and a symbolic link leads to its target.

    `model` is one of this library's, or a Pipeline of them and of scikit-learn's
    Normalizer, StandardScaler, LinearSVC, LogisticRegression and a
    FunctionTransformer of np.sqrt or np.log1p. A `random_state` that is a
    generator is stored as None; no prediction depends on it.
    """
    write_archive(model, path, _CLASSES)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    An array of the wrong shape, type or range raises ValueError.
    """
    return read_archive(path, _CLASSES)
