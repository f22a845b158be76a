"""The multi-document model: figure and ground in overlapping documents."""

from lmvlib.models.documents.estimator import MultiDocumentModel as MultiDocumentModel
from lmvlib.models.documents.estimator import Words as Words
from lmvlib.models.documents.sampler import FIGURE as FIGURE
from lmvlib.models.documents.sampler import GROUND as GROUND
from lmvlib.models.documents.sampler import DocumentSampler as DocumentSampler
from lmvlib.models.documents.squares import cover as cover
