"""Settings for the unit tests and for nbval."""

import os

import numba
import pytest
from hypothesis import settings

from tools.chapters import NO_DATA

settings.register_profile("book", derandomize=True, deadline=None, max_examples=30)
settings.load_profile("book")


@pytest.fixture(autouse=True, scope="session")
def numba_threads_started() -> None:
    """Only then does the library ask `numba.get_num_threads`, which tests replace."""
    numba.get_num_threads()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> object:
    """Start each notebook's kernel with the data hidden, and its claims binding."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setitem(os.environ, "LMV_DATA", NO_DATA)
            patch.setitem(os.environ, "LMV_COMMITTED", "1")
            patch.setitem(os.environ, "LMV_STRICT", "1")
        return (yield)
