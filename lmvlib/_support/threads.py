"""Spread kernels that release the GIL over the cores.

Work is cut into pieces that do not depend on the number of threads, so neither
do the results. The number of threads is Numba's: set it with NUMBA_NUM_THREADS
or `numba.set_num_threads`. joblib's workers lower it for themselves.
"""

import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numba
from threadpoolctl import threadpool_limits

from lmvlib._support.interrupts import interruptible
from lmvlib._support.progress import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0


def thread_count() -> int:
    """`numba.get_num_threads()`, without starting Numba's own threads.

    Once started, they break a later fork, and fix multiprocessing's start method.
    """
    try:
        numba.threading_layer()
    except ValueError:  # not started, so nobody has called `set_num_threads`
        return vars(numba.config)["NUMBA_NUM_THREADS"]
    return numba.get_num_threads()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, until the last of the callers that overlap is done.

    The setting is the whole process's. If each caller put back what it had found,
    the last would put back the first one's limit. scikit-learn's k-means does so.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(threadpool_limits(1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


@contextmanager
def start_method_kept() -> Iterator[None]:
    """Leave multiprocessing's start method open, if it was: joblib would fix it."""
    was_open = multiprocessing.get_start_method(allow_none=True) is None
    try:
        yield
    finally:
        if was_open:
            multiprocessing.set_start_method(None, force=True)


@interruptible()
def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], verbose: bool = False
) -> list[Result]:
    """Return `[function(item) for item in items]`, computed on all cores."""
    items = list(items)
    n_threads = min(len(items), thread_count())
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
