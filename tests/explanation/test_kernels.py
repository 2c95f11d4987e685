import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim.explanation import kernels


@given(st.integers(0, 999), st.integers(1, 5))
def test_spreading_matches_the_naive_version(seed, n_words):
    rng = np.random.default_rng(seed)
    segments = rng.integers([0, 0, 1], [2, 12, 6], (3, 4, 3))
    segments[:, 0, 1:], segments[0, 2:, 2] = (0, 8), 0
    amounts, shapes = rng.normal(size=n_words), rng.integers(3, size=n_words)
    words = rng.permutation(np.resize(np.arange(n_words, dtype=np.int32), 12))
    starts, shares = rng.integers(-6, 20, 12, np.int32), 1 - rng.random(12, np.float32)
    steps = np.zeros(42)
    kernels.spread(amounts, shapes, segments, words, starts, shares, np.array([0, 21, 42]), steps)
    expected = sum(
        naive.spread(
            amounts[w] * share / shares[words == w].sum(), start, segments[shapes[w]], 2, 20
        )
        for w, start, share in zip(words, starts, shares, strict=True)
    )
    assert_allclose(steps.reshape(2, 21).cumsum(axis=1)[:, :20], expected, atol=1e-6)
