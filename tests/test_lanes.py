import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from tsdiscrim.support import lanes


def use_everything(values, start, out, floats):
    left, right = lanes.load(values, 0), lanes.load(values, start)
    result = lanes.where(left > right, left * right - 2, lanes.repeat(7))
    result += lanes.where(right > 0, right * 3 + 1 - left * 0, result)
    result = lanes.where(result > -np.inf, result, lanes.repeat(-1))
    lanes.store(out, start, result)
    lanes.store(floats, start, left * 0.5)
    short = lanes.load_short(values, start)
    lanes.store(floats, 1, short * short - short + 2)
    bits = lanes.as_bits(left > right) | 1 << 40
    return lanes.total(result + result), bits, lanes.lowest_bit(bits)


COMPILED = numba.njit(use_everything)


@given(
    arrays(np.float32, 2 * lanes.WIDTH, elements=st.integers(-99, 99) | st.just(np.nan)),
    st.integers(0, lanes.WIDTH),
    st.booleans(),
)
def test_compiled_lanes_match_their_numpy_definitions(values, start, writeable):
    values.flags.writeable = writeable
    found, expected = np.zeros((2, len(values)), np.int32)
    floats = np.zeros((2, len(values)), np.float32)
    assert COMPILED(values, start, found, floats[0]) == use_everything(
        values, start, expected, floats[1]
    )
    assert_array_equal(*floats)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("values", [np.zeros(99), np.zeros(99, np.float32)[::2]])
def test_arrays_of_another_type_or_layout_do_not_compile(values):
    with pytest.raises(numba.TypingError):
        COMPILED(values, 0, np.zeros(99, np.int32), np.zeros(99, np.float32))


def test_other_peoples_kernels_keep_their_operators():
    def add(left, right):
        return left + right, left > right

    for pair in ((1, 2), (np.float32(2), 0.5), ((), (1,))):
        assert numba.njit(add)(*pair) == add(*pair)
