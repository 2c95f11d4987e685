"""`evaluate` keeps copies and overlapping windows apart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from tsdiscrim import WordRidge, evaluate
from tsdiscrim.judging.overlaps import find_overlaps

MODEL = WordRidge(32, random_state=0)


def windows_of_noise(n_recordings, length):
    rng = np.random.default_rng(0)
    X = sliding_window_view(rng.normal(size=(n_recordings, length)), 100, axis=1)[:, ::5]
    order = rng.permutation(n_recordings * X.shape[1])
    return X.reshape(-1, 100)[order], np.arange(n_recordings).repeat(X.shape[1])[order] % 2


@pytest.mark.parametrize(("n_recordings", "length"), [(2, 2500), (30, 200)])
def test_overlapping_windows_of_noise_are_at_chance(n_recordings, length):
    result = evaluate(MODEL, *windows_of_noise(n_recordings, length))
    assert result.interval[0] < 0.5
    assert result.accuracy < 0.7
    assert "copies or overlap" in result.how


def test_copies_are_held_out_together():
    X, y = np.random.default_rng(0).normal(size=(60, 2, 40)), np.arange(60) % 2
    assert evaluate(MODEL, np.tile(X, (3, 1, 1)), np.tile(y, 3)).accuracy < 0.65


def test_a_test_set_of_overlapping_windows_is_refused():
    X, y = windows_of_noise(2, 1000)
    with pytest.raises(ValueError, match="test data are not new"):
        evaluate(MODEL, X[:200], y[:200], test=(X[200:], y[200:]))


def test_series_that_only_share_a_flat_stretch_or_a_pulse_are_apart():
    X = np.random.default_rng(0).normal(size=(50, 1, 60))
    X[..., :10], X[..., -10:], X[..., 10:20] = 0, 0, np.arange(10)
    assert find_overlaps(X) is None


@given(st.lists(st.integers(0, 300), min_size=4, max_size=30), st.integers(0, 99))
def test_no_training_window_shares_a_stretch_with_a_tested_one(starts, seed):
    rng, starts = np.random.default_rng(seed), np.array(starts)
    recording = rng.normal(size=(2, 340))
    overlaps = find_overlaps([recording[:, start : start + 40] for start in starts])
    test, train = np.split(rng.permutation(len(starts)), [2])
    kept = train if overlaps is None else overlaps.apart_from(train, test)
    distances = np.abs(starts[train, None] - starts[test]).min(axis=1)
    assert set(train[distances >= 40]) <= set(kept) <= set(train[distances > 34])
