"""The labs' checks. Each takes a student's function, and says whether it is right.

A check prints "Passed", or raises AssertionError with a diagnosis. In a notebook it
also draws the function's results beside the exact ones. `invariance.py` explains how
a sampler is judged, and `marking.py` checks a folder of handed-in notebooks.
"""

from lmvlib.study.labs.documents import check_documents
from lmvlib.study.labs.e_step import check_e_step, check_elbo
from lmvlib.study.labs.gibbs import check_gibbs
from lmvlib.study.labs.words import check_normal_wishart, check_word_step

__all__ = [
    "check_documents",
    "check_e_step",
    "check_elbo",
    "check_gibbs",
    "check_normal_wishart",
    "check_word_step",
]
