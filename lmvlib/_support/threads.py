"""Spread kernels that release the GIL over the cores.

Work is cut into pieces that do not depend on the number of threads, so neither
do the results. The number of threads is Numba's: set it with NUMBA_NUM_THREADS
or `numba.set_num_threads`. joblib's workers lower it for themselves.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], verbose: bool = False
) -> list[Result]:
    """Return `[function(item) for item in items]`, computed on all cores."""
    items = list(items)
    n_threads = min(len(items), numba.get_num_threads())
    if n_threads <= 1:
        return list(map(function, tqdm(items) if verbose else items))
    pool = ThreadPoolExecutor(n_threads)
    try:
        results = pool.map(function, items)
        return list(tqdm(results, total=len(items)) if verbose else results)
    finally:
        pool.shutdown(cancel_futures=True)  # an error or Ctrl-C drops the queue


def blocks(n: int, size: int) -> list[slice]:
    """Cut `range(n)` into slices of at most `size`."""
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
