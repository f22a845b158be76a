"""Keep a fitted model in one .npz file, without pickle.

The array "header" holds JSON: {"format": 1, "model": ...}. An estimator in it is
{"class", "parameters", "fitted"}, and an array is {"array": its name in the file}.
"""

import json
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

from lmvlib._files import replacing
from lmvlib.features.dense import DenseSIFT
from lmvlib.features.patches import PatchFeatures
from lmvlib.models import (
    GibbsLDA,
    KMeansVocabulary,
    LatentMixtureVocabulary,
    NormalWishart,
    ThemeModel,
)
from lmvlib.segmenter import Segmenter

FORMAT = 1

# scikit-learn's steps are those whose public attributes are their whole state.
_STEPS = (
    Normalizer,
    StandardScaler,
    FunctionTransformer,
    LinearSVC,
    LogisticRegression,
)
_OURS = (
    *(DenseSIFT, PatchFeatures, KMeansVocabulary, LatentMixtureVocabulary),
    *(NormalWishart, GibbsLDA, ThemeModel, Segmenter),
)
_CLASSES: dict[str, Any] = {
    c.__name__: c for c in (*_OURS, *_STEPS, Pipeline, FrozenEstimator)
}
_FUNCTIONS = {"sqrt": np.sqrt, "log1p": np.log1p}
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to `path`. If that fails, an older file is kept.

    `model` is one of this library's, or a Pipeline of them and of scikit-learn's
    Normalizer, StandardScaler, LinearSVC, LogisticRegression and a
    FunctionTransformer of np.sqrt or np.log1p. A `random_state` that is a
    generator is stored as None; no prediction depends on it.
    """
    arrays: dict[str, Any] = {}
    header = json.dumps({"format": FORMAT, "model": _encode(model, "model", arrays)})
    check_is_fitted(model)
    with replacing(Path(path).expanduser()) as temporary, open(temporary, "wb") as file:
        np.savez_compressed(file, header=header, **arrays)
        file.flush()
        os.fsync(file.fileno())


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one."""
    with open(Path(path).expanduser(), "rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(arrays["header"].item())
            if header["format"] <= FORMAT:
                return _decode(header["model"], arrays)
        except (*_DAMAGE, *_NONSENSE) as error:
            message = f"{path} is damaged, or is not a saved model: {error}"
            raise ValueError(message) from error
    raise ValueError(
        f"{path} is in format {header['format']}, and this lmvlib reads up to "
        f"{FORMAT}: install a newer one"
    )


def _encode(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """Return `value` for JSON, and move its arrays to `arrays` under `name`."""

    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {k: _encode(v, f"{name}.{k}", arrays) for k, v in items.items()}

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _encode(value.tolist(), name, arrays)}
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list | tuple | range):
        items = [_encode(v, f"{name}.{k}", arrays) for k, v in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), name, arrays)}
    if isinstance(value, np.ufunc) and value.__name__ in _FUNCTIONS:
        return {"function": value.__name__}
    kind = type(value)
    if kind not in _CLASSES.values():
        raise ValueError(f"cannot save {name}, a {kind.__name__}: see help(save)")
    if kind is NormalWishart:
        parameters, fitted = asdict(value), {}
    else:
        parameters = value.get_params(deep=False)
        fitted = {k: v for k, v in vars(value).items() if k[-1] == "_" != k[0]}
    if kind in _STEPS:  # a later scikit-learn may drop a parameter that nobody set
        usual = kind().get_params()
        parameters = {k: v for k, v in parameters.items() if repr(v) != repr(usual[k])}
    return {
        "class": kind.__name__,
        "parameters": each(parameters),
        "fitted": each(fitted),
    }


def _decode(value: Any, arrays: Any) -> Any:
    match value:
        case list():
            return [_decode(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"objects": items}:
            return np.array(_decode(items, arrays), dtype=object)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return dict(_decode(items, arrays))
        case {"function": name}:
            return _FUNCTIONS[name]
        case dict():
            parameters, fitted = (
                {k: _decode(v, arrays) for k, v in value[part].items()}
                for part in ("parameters", "fitted")
            )
            model = _CLASSES[value["class"]](**parameters)
            vars(model).update(fitted)
            return model
    return value
