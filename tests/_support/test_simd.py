import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numba import TypingError, njit
from numpy.testing import assert_array_equal

from lmvlib._support.simd import (
    LANES,
    at_most,
    load,
    padded,
    prefetch,
    splat,
    store,
    total,
)

# Small whole numbers, so that float32 is exact in any order of summation.
vectors = arrays(np.float32, LANES, elements=st.integers(-1000, 1000))


@njit
def copy(source, start, target, offset):
    store(target, offset, load(source, start))


@njit
def everything(x, y, out):
    a, b = load(x, 0), load(y, 0)
    c = splat(3)
    c += a * b
    for row, v in enumerate((a + b, a - b, a * b, c, at_most(a, b))):
        store(out, row * LANES, v)
    return total(a)


@given(vectors, vectors)
def test_arithmetic_agrees_with_numpy(x, y):
    out = np.empty((5, LANES), np.float32)
    summed = everything(x, y, out)
    assert_array_equal(out, [x + y, x - y, x * y, 3 + x * y, x <= y])
    assert summed == x.sum()


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("start, offset", [(0, 0), (1, 7), (24, 24)])
def test_load_and_store_move_16_values_at_any_alignment(dtype, start, offset):
    source = np.arange(-20, 20, dtype=dtype).reshape(5, 8)
    target, expected = np.full((2, 40), 99, np.float32)
    expected[offset : offset + LANES] = source.flat[start : start + LANES]
    copy(source, start, target, offset)
    assert_array_equal(target, expected)


@pytest.mark.parametrize(
    "source, target",
    [
        (np.zeros(32), np.zeros(32, np.float32)),
        (np.zeros(32, np.float32)[::2], np.zeros(32, np.float32)),
        (np.zeros(32, np.float32), np.zeros(32, np.int32)),
        (np.zeros(32, np.float32), np.zeros(32, np.float32)[::2]),
    ],
)
def test_other_types_and_strides_do_not_compile(source, target):
    with pytest.raises(TypingError):
        copy(source, 0, target, 0)


@pytest.mark.parametrize("offset", [0, -5, 2**40])
def test_prefetch_is_harmless_at_any_offset(offset):
    @njit
    def first(array):
        prefetch(array, offset)
        return array[0]

    assert first(np.array([7, 8], np.int32)) == 7


@given(st.integers(0, 10_000))
def test_padded_is_the_next_multiple_of_the_lanes(n):
    assert padded(n) % LANES == 0
    assert 0 <= padded(n) - n < LANES
