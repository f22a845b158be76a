"""Spread kernels that release the GIL over the cores.

Work is cut into pieces that do not depend on the number of threads, so neither
do the results. The number of threads is Numba's: set it with NUMBA_NUM_THREADS
or `numba.set_num_threads`. joblib's workers lower it for themselves. Unless it is
set, it stays within a container's CPU quota.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import joblib
import numba
from threadpoolctl import threadpool_limits

from lmvlib._support.interrupts import interruptible
from lmvlib._support.progress import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0
_CORES = joblib.cpu_count()  # unlike Numba's count, it honours a container's quota

# A forked child inherits OpenMP's record of its threads, but not the threads, and
# scikit-learn's k-means would wait for them for ever. One thread waits for nobody.
if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=lambda: threadpool_limits(1, user_api="openmp"))


def thread_count() -> int:
    """The number of threads that the user gave Numba, or else of usable cores."""
    config = vars(numba.config)
    # Asking Numba would start its own threads. Those break a later fork, and fix
    # multiprocessing's start method.
    try:
        numba.threading_layer()
    except ValueError:  # not started, so nobody has called `set_num_threads`
        n = config["NUMBA_NUM_THREADS"]
    else:
        n = numba.get_num_threads()
    if "NUMBA_NUM_THREADS" in os.environ or n != config["NUMBA_DEFAULT_NUM_THREADS"]:
        return n
    return min(n, _CORES)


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
