import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests import naive
from tsdiscrim.explanation import kernels


@given(st.integers(0, 999))
def test_sharing_matches_the_naive_version(seed):
    rng = np.random.default_rng(seed)
    features, (weights, usual) = rng.random((3, 6)), rng.normal(size=(2, 6))
    edges, owners = np.array([0, 8, 8, 12]), np.repeat([0, 2], [8, 4])
    words, shares = rng.integers(6, size=12, dtype=np.int32), 1 - rng.random(12, np.float32)
    amounts, totals, n_holders = kernels.share_amounts(
        features, edges, words, shares, weights, usual
    )
    for amount, owner, word, share in zip(amounts, owners, words, shares, strict=True):
        count = shares[(owners == owner) & (words == word)].sum(dtype=float)
        assert_allclose(
            amount, (features[owner, word] - usual[word]) * weights[word] * share / count
        )
    assert_allclose(totals, np.bincount(words, amounts, 6))
    assert n_holders.tolist() == [len(set(owners[words == word])) for word in range(6)]


@given(st.integers(0, 999), st.integers(1, 5))
def test_spreading_matches_the_naive_version(seed, n_words):
    rng = np.random.default_rng(seed)
    segments = rng.integers([0, 0, 1], [2, 12, 6], (3, 4, 3))
    segments[:, 0, 1:], segments[0, 2:, 2] = (0, 8), 0
    amounts, shapes = rng.normal(size=12), rng.integers(3, size=n_words)
    words = rng.integers(n_words, size=12, dtype=np.int32)
    starts = np.sort(rng.integers(-6, 14, (2, 6), np.int32)).ravel()
    # Two windows of 20 points, 5 apart, in two channels of 25.
    tracks, steps = np.array([[[0, 20], [26, 46]], [[5, 25], [31, 51]]]), np.zeros(52)
    kernels.spread(amounts, shapes, segments, np.array([0, 6, 12]), words, starts, tracks, steps)
    expected = np.zeros((2, 26))
    for origin, amount, word, start in zip([0] * 6 + [5] * 6, amounts, words, starts, strict=True):
        expected[:, origin : origin + 20] += naive.spread(
            amount, start, segments[shapes[word]], 2, 20
        )
    assert_allclose(steps.reshape(2, 26).cumsum(axis=1), expected, atol=1e-9)
