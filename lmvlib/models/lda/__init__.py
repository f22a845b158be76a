"""Latent Dirichlet allocation: topics over fixed words."""

from lmvlib.models.lda.estimator import GibbsLDA as GibbsLDA
