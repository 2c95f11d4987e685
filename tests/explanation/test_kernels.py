import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim.explanation import kernels

words = st.tuples(
    st.floats(-5, 5), st.integers(-6, 19), st.integers(4, 8), st.integers(2, 5), st.integers(1, 6)
)


@given(st.lists(words, min_size=1, max_size=5))
def test_spreading_matches_the_naive_version(words):
    amounts, *geometry = map(np.array, zip(*words, strict=True))
    steps = np.zeros((1, 21))
    kernels.spread(amounts, np.zeros(len(words), np.int64), *geometry, np.array([20]), steps)
    expected = sum(naive.spread(*word, length=20) for word in words)
    assert_allclose(steps.cumsum()[:20], expected, atol=1e-12)
