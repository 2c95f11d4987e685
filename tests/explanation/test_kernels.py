import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim.explanation import kernels

starts = st.lists(st.integers(-6, 19), min_size=1, max_size=3)
words = st.tuples(st.floats(-5, 5), starts, st.integers(4, 8), st.integers(2, 5), st.integers(1, 6))


@given(st.lists(words, min_size=1, max_size=5))
def test_spreading_matches_the_naive_version(words):
    amounts, starts, *geometry = zip(*words, strict=True)
    tracks, steps = np.zeros(len(words), np.int64), np.zeros((1, 21))
    occurrences = np.repeat(range(len(words)), list(map(len, starts))), np.concatenate(starts)
    kernels.spread(
        np.array(amounts), tracks, *map(np.array, geometry), *occurrences, np.array([20]), steps
    )
    expected = sum(
        naive.spread(amount / len(own), start, *shape, length=20)
        for amount, own, *shape in words
        for start in own
    )
    assert_allclose(steps.cumsum()[:20], expected, atol=1e-12)
