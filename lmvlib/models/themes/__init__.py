"""The theme models: categories over themes over words, by variational EM."""

from lmvlib.models.themes.estimator import ThemeModel as ThemeModel
