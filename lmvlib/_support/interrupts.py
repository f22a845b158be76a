"""Let Ctrl-C arrive as KeyboardInterrupt."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interruptible() -> Iterator[None]:
    """Unwrap a Ctrl-C that was pressed while a kernel ran.

    Numba calls Python to hand back an array. A waiting signal is raised there, and
    comes out as the cause of a SystemError.
    """
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if cause is None:
            raise
        raise cause from None
