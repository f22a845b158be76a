"""Shorten descriptors to their principal axes, so that full covariances are cheap."""

from typing import Any

import numpy as np

from lmvlib.models.words.bags import subsample


def usual_components(n_features: int) -> int:
    """A third of the descriptor's length, but from 48 to 128.

    Longer descriptors spread over more axes. A density costs D squared, hence the cap.
    """
    return min(max(n_features // 3, 48), 128)


def principal_axes(
    bags: list[np.ndarray], D: int | None, rng: np.random.Generator
) -> tuple[Any, Any]:
    """The descriptors' mean and first D principal axes, or None twice."""
    if D is None or bags[0].shape[1] <= D:
        return None, None
    sample = subsample(bags, 100_000, rng)
    axes = np.linalg.eigh(np.cov(sample.T, bias=True)).eigenvectors[:, ::-1][:, :D].T
    return sample.mean(axis=0, dtype=float).astype(np.float32), axes.astype(np.float32)


def project(bag: np.ndarray, center: Any, components: Any) -> np.ndarray:
    """(n, n_features) descriptors as (n, D), or as they are without `components`."""
    return bag if components is None else (bag - center) @ components.T
