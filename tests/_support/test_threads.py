import threading

import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from lmvlib._support.threads import blocks, one_blas_thread, thread_map


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 2)


@pytest.mark.parametrize("n", [0, 1, 2, 50])
def test_map_accepts_any_iterable(two_threads, n):
    assert thread_map(str, iter(range(n))) == [str(i) for i in range(n)]


def test_items_overlap_and_results_keep_their_order(two_threads):
    second_ran = threading.Event()

    def work(item):
        if item == "first":
            assert second_ran.wait(30)
        second_ran.set()
        return item

    assert thread_map(work, ["first", "second"]) == ["first", "second"]


def test_numbas_setting_limits_the_threads(monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 1)
    assert len(set(thread_map(lambda _: threading.get_ident(), range(200)))) == 1


def test_maps_can_nest(two_threads):
    rows = thread_map(lambda i: thread_map(lambda j: i * j, range(3)), range(3))
    assert rows == [[0, 0, 0], [0, 1, 2], [0, 2, 4]]


def test_an_error_reaches_the_caller_and_drops_the_queue(two_threads):
    started, before = [], threading.active_count()

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyError("item 0")
        threading.Event().wait(0.05)

    with pytest.raises(KeyError, match="item 0"):
        thread_map(work, range(400))
    assert len(started) < 400
    assert threading.active_count() <= before


def test_a_progress_bar_appears_only_on_request(capsys):
    thread_map(str, range(3))
    assert capsys.readouterr().err == ""
    thread_map(str, range(3), verbose=True)
    assert "3/3" in capsys.readouterr().err


@given(st.integers(0, 200), st.integers(1, 50))
def test_blocks_cover_the_range_once(n, size):
    pieces = [range(block.start, block.stop) for block in blocks(n, size)]
    assert [i for piece in pieces for i in piece] == list(range(n))
    assert all(0 < len(piece) <= size for piece in pieces)


def test_blas_gets_its_threads_back_when_the_last_of_two_fits_ends():
    def blas():
        return {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before, first, second = blas(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas() <= {1}
        second.__exit__(None, None, None)
        assert blas() == before
