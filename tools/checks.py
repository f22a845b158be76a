"""Checks: small runs of each method, which tie the records to today's library.

A chain amplifies any difference in rounding, so a check runs in a process whose
arithmetic is that of every x86-64 processor with AVX2. There it must repeat exactly.
"""

import json
import os
import platform
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import llvmlite.binding
import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from lmvlib.study import copies, library, storage, syntax, workers
from lmvlib.study.record_files import Record, Settings, dumps, file_name
from lmvlib.study.workers import Experiment

PINNED = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}
PACKAGES = "numpy", "scipy", "numba", "scikit-learn", "scikit-image", "pillow"
CHOOSE_IMAGES = {"data", "held_out", "name", "objects"}  # settings that name no method

_computed: dict[str, Record] = {}


def methods(setting: Any, name: str = "") -> set[str]:
    """What a setting chooses by name, such as {"method=SVM"}: all the text in it."""
    if isinstance(setting, str):
        return set() if name in CHOOSE_IMAGES else {f"{name}={setting}"}
    if isinstance(setting, Mapping):
        return set().union(*(methods(v, k) for k, v in setting.items()))
    if isinstance(setting, list | tuple):
        return set().union(*(methods(item, name) for item in setting))
    return set()


def for_each_method(
    listed: Sequence[Settings], settings: Sequence[Settings]
) -> list[Settings]:
    """The `listed` checks, and the first again for each method that they leave out."""
    found = list(listed)
    for setting in settings:
        for name, value in setting.items():
            if isinstance(value, str) and methods(value, name) - methods(found):
                found.append({**listed[0], name: value})
    if unchecked := methods(settings) - methods(found):
        raise AssertionError(f"list a check for each of {sorted(unchecked)}")
    return found


def path_of(folder: Path, setting: Settings, digest: str | None) -> Path:
    """Where the experiment in `folder` keeps a check, for one copy of the data."""
    return folder / "checks" / file_name(setting).replace(".json", f"-{digest}.json")


def compute(function: Experiment, code: Mapping[str, str], setting: Settings) -> Record:
    """A new record of a check. Experiments with the same code share it."""
    key = dumps([code, setting])
    if key not in _computed:
        digest = copies.digest_here(setting.get("data"))
        job = workers.repeatable(function), setting, code, digest
        _computed[key] = _pinned_process().submit(_compute, *job).result()
    return _computed[key]


def differences(
    old: Record, new: Record, tolerance: Mapping[str, float]
) -> Iterator[str]:
    """Describe each result in which a check fails to repeat."""
    exact = old["arithmetic"] == new["arithmetic"]
    for key in old["result"] if exact else tolerance:
        was, now = old["result"][key], new["result"].get(key)
        if exact:
            repeats = dumps(was) == dumps(now)
        else:
            alike = now is not None and np.shape(was) == np.shape(now)
            repeats = alike and np.allclose(now, was, rtol=0, atol=tolerance[key])
        if not repeats:
            yield f"{key} is {now!s:.60}, and was {was!s:.60}"


def suspects(
    records: Mapping[str, Record],
    failed: Sequence[Settings],
    passed: Sequence[Settings],
) -> list[str]:
    """The files of the records for which the `failed` checks vouched."""
    own_methods = [methods(check) - methods(passed) for check in failed]
    if not all(own_methods):  # no method is to blame, so any record may have moved
        return list(records)
    blamed = set().union(*own_methods)
    return [file for file, r in records.items() if methods(r["settings"]) & blamed]


@cache
def _pinned_process() -> ProcessPoolExecutor:
    # Numba misses an edit to a kernel in another file, so each library compiles anew.
    files = sorted(library.PACKAGE.rglob("*.py"))
    texts = [f.read_text("utf-8") for f in files if f.parent.name != "study"]
    kernels = storage.CACHE / "checks" / f"kernels-{syntax.digest(''.join(texts))}"
    for old in set(kernels.parent.glob("kernels-*")) - {kernels}:
        shutil.rmtree(old, ignore_errors=True)
    has_avx2 = llvmlite.binding.get_host_cpu_features().get("avx2")
    environment = {"NUMBA_CACHE_DIR": str(kernels)} | (PINNED if has_avx2 else {})
    return ProcessPoolExecutor(1, env=environment)


def _compute(function: Experiment, setting: Settings, code: Any, digest: Any) -> Record:
    storage.CACHE = library.ROOT / ".cache" / "checks"  # apart from other arithmetic
    record = workers.make_record(function, setting, code=code, data_digest=digest)
    return json.loads(dumps({"arithmetic": _arithmetic()} | record))


def _arithmetic() -> str:
    """A hash of what decides rounding in this process."""
    facts: list[Any] = [platform.system(), platform.libc_ver(), sys.version_info[:2]]
    facts += [*map(version, PACKAGES), *map(os.environ.get, PINNED)]
    pinned = os.environ.get("NUMBA_CPU_NAME") == PINNED["NUMBA_CPU_NAME"]
    if "torch" in sys.modules or not pinned:  # torch chooses its own instructions
        facts.append(llvmlite.binding.get_host_cpu_name())
        facts.append(llvmlite.binding.get_host_cpu_features().flatten())
    return syntax.digest(repr(facts))
