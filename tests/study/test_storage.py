import os

import pytest

from lmvlib.study import storage

pytestmark = pytest.mark.usefixtures("folders")


def work(key, value, helper=abs):
    return storage.cached(key, lambda: helper(value))


def test_cached_work_follows_its_key_and_its_code():
    assert [work("a", 1), work("a", 2), work("b", 3)] == [1, 1, 3]
    assert work("a", 4, lambda v: -v) == -4
    assert storage.cached("a", lambda: 5) == 5


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"first", b"furst")]
)
def test_damaged_work_is_done_again(spoil):
    work("key", "first", str)
    [path] = (storage.CACHE / "work").iterdir()
    path.write_bytes(spoil(path.read_bytes()))
    assert work("key", "second", str) == work("key", "third", str) == "second"


def test_the_least_recently_used_work_makes_room(monkeypatch):
    monkeypatch.setenv("LMV_CACHE_GB", str(25_000 / 1e9))  # room for two
    for key in "ab":
        work(key, 10_000, bytes)
    for path in (storage.CACHE / "work").iterdir():
        os.utime(path, (0, 0))
    work("a", 0, bytes)
    work("c", 10_000, bytes)
    assert [len(work(key, 0, bytes)) for key in "abc"] == [10_000, 0, 10_000]
