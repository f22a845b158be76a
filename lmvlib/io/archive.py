"""Keep a fitted model in one .npz file, without pickle.

The array "header" holds JSON: {"format": 1, "model": ...}. An estimator in it is
{"class", "parameters", "fitted"}, and an array is {"array": its name in the file,
"shape"}. The first release wrote no shape.
"""

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import LinearSVC

from lmvlib.io.atomic import replacing
from lmvlib.io.fitted import check_fitted, require_fit

FORMAT = 1

# scikit-learn's steps are those whose public attributes are their whole state.
_STEPS = (
    Normalizer,
    StandardScaler,
    FunctionTransformer,
    LinearSVC,
    LogisticRegression,
)
_FUNCTIONS = {"sqrt": np.sqrt, "log1p": np.log1p}
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_NONSENSE = (ValueError, LookupError, TypeError, AttributeError)


def write_archive(
    model: Any, path: str | os.PathLike[str], classes: Iterable[type]
) -> None:
    """Write a fitted `model` that is made of `classes` and scikit-learn's steps."""
    arrays: dict[str, Any] = {}
    encoded = _encode(model, "model", arrays, _by_name(classes))
    header = json.dumps({"format": FORMAT, "model": encoded})
    require_fit(model)
    # A good file must not give way to one that `read_archive` would refuse.
    _decode(json.loads(header)["model"], arrays, _by_name(classes))
    with replacing(Path(path).expanduser()) as temporary, open(temporary, "wb") as file:
        np.savez_compressed(file, header=header, **arrays)
        file.flush()
        os.fsync(file.fileno())


def read_archive(path: str | os.PathLike[str], classes: Iterable[type]) -> Any:
    """Read what `write_archive` wrote. No other class is ever constructed."""
    with open(Path(path).expanduser(), "rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(arrays["header"].item())
            if header["format"] <= FORMAT:
                return _decode(header["model"], arrays, _by_name(classes))
        except (*_DAMAGE, *_NONSENSE) as error:
            message = f"{path} is damaged, or is not a saved model: {error}"
            raise ValueError(message) from error
    raise ValueError(
        f"{path} is in format {header['format']}, and this lmvlib reads up to "
        f"{FORMAT}: install a newer one"
    )


def _by_name(classes: Iterable[type]) -> dict[str, type]:
    return {c.__name__: c for c in (*classes, *_STEPS, Pipeline, FrozenEstimator)}


def _is_state(name: str) -> bool:
    """What `fit` learnt, and `set_output`'s choice: later steps expect its names."""
    learnt = name.endswith("_") and not name.startswith("_")
    return learnt or name == "_sklearn_output_config"


def _encode(
    value: Any, name: str, arrays: dict[str, Any], classes: dict[str, type]
) -> Any:
    """Return `value` for JSON, and move its arrays to `arrays` under `name`."""

    def each(items: dict[str, Any]) -> dict[str, Any]:
        return {k: _encode(v, f"{name}.{k}", arrays, classes) for k, v in items.items()}

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": _encode(value.tolist(), name, arrays, classes)}
        arrays[name] = value
        return {"array": name, "shape": value.shape}
    if isinstance(value, list | tuple | range):
        items = [
            _encode(v, f"{name}.{k}", arrays, classes) for k, v in enumerate(value)
        ]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), name, arrays, classes)}
    if isinstance(value, np.ufunc) and value.__name__ in _FUNCTIONS:
        return {"function": value.__name__}
    kind = type(value)
    if kind not in classes.values() and callable(value):
        raise ValueError(
            f"cannot save {name}: it is a function, and a saved model holds no code. "
            "If only `fit` needs it, set that parameter to None and save again"
        )
    if kind not in classes.values():
        raise ValueError(f"cannot save {name}, a {kind.__name__}: see help(save)")
    if is_dataclass(kind):
        parameters, fitted = asdict(value), {}
    else:
        parameters = value.get_params(deep=False)
        fitted = {k: v for k, v in vars(value).items() if _is_state(k)}
    if kind in _STEPS:  # a later scikit-learn may drop a parameter that nobody set
        usual = kind().get_params()
        parameters = {k: v for k, v in parameters.items() if repr(v) != repr(usual[k])}
    return {
        "class": kind.__name__,
        "parameters": each(parameters),
        "fitted": each(fitted),
    }


def _decode(value: Any, arrays: Any, classes: dict[str, type]) -> Any:
    match value:
        case list():
            return [_decode(item, arrays, classes) for item in value]
        case {"array": name}:
            array = arrays[name]
            if array.shape != (shape := tuple(value.get("shape", array.shape))):
                raise ValueError(f"{name} has shape {array.shape}, not {shape}")
            return array
        case {"objects": items}:
            return np.array(_decode(items, arrays, classes), dtype=object)
        case {"tuple": items}:
            return tuple(_decode(items, arrays, classes))
        case {"dict": items}:
            return dict(_decode(items, arrays, classes))
        case {"function": name}:
            return _FUNCTIONS[name]
        case dict():
            parameters, fitted = (
                {k: _decode(v, arrays, classes) for k, v in value[part].items()}
                for part in ("parameters", "fitted")
            )
            return _construct(classes[value["class"]], parameters, fitted)
    return value


def _construct(kind: type, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
    """Make a model from what a file holds, and what its release implied."""
    if strays := [name for name in fitted if not _is_state(name)]:
        raise ValueError(f"{strays[0]} is not a fitted attribute")
    was_fitted = any(name.endswith("_") for name in fitted)
    for name, implied in getattr(kind, "_older_files_imply", {}).items():
        if not _is_state(name):
            parameters.setdefault(name, implied)
        elif was_fitted:
            fitted.setdefault(name, implied)
    check_fitted(kind, fitted)
    model = kind(**parameters)
    vars(model).update(fitted)
    return model
