from lmvlib.models.themes import ThemeModel

__all__ = ["ThemeModel"]
