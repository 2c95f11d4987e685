"""`evaluate` keeps copies and overlapping windows apart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import detrend

from tsdiscrim import WordRegressor, WordRidge, evaluate
from tsdiscrim.judging.overlaps import find_joined_rows, find_overlaps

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


def normalised(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "disguise",
    [
        np.round,
        lambda X: (X > 0) * 1.0,
        normalised,
        lambda X: normalised(X).round(4).astype(np.float32),
        lambda X: np.stack([np.random.default_rng(1).normal(size=X.shape), X], axis=1),
    ],
)
def test_disguised_windows_of_noise_are_at_chance(disguise):
    X, y = windows_of_noise(20, 300)
    result = evaluate(MODEL, disguise(X), y)
    assert result.interval[0] < 0.5
    assert "820 series are copies or overlap" in result.how


@pytest.mark.parametrize("disguise", [np.round, lambda X: (X > 0) * 1.0, normalised])
def test_independent_series_do_not_overlap(disguise):
    X = np.random.default_rng(0).normal(size=(3000, 80))
    assert find_overlaps(disguise(X)[:, None]) is None
    assert find_joined_rows(disguise(X).cumsum(axis=1)[:, None]) is None


def test_a_template_that_all_series_follow_is_no_overlap():
    rng = np.random.default_rng(0)
    stimulus = np.outer(np.linspace(1, 3, 40), rng.normal(size=90))
    assert find_overlaps(np.stack([stimulus, rng.normal(size=(40, 90))], axis=1)) is None


def test_consecutive_windows_of_a_walk_are_held_out_in_blocks():
    figures = []
    for seed in range(3):
        walk, other = np.random.default_rng(seed).normal(size=(2, 8000)).cumsum(axis=1)
        result = evaluate(WordRegressor(n_views=16), walk.reshape(-1, 40), other[39::40])
        assert "join up" in result.how
        figures.append(result.r2)
    assert np.mean(figures) < 0.05


@pytest.mark.parametrize("digits", [lambda X: X, np.float32, lambda X: X.round(1), np.round])
def test_a_test_set_that_copies_training_is_refused_or_left_out(digits, gunpoint):
    X, y = np.random.default_rng(0).normal(size=(80, 60)), np.arange(80) % 2
    with pytest.raises(ValueError, match="not new"):
        evaluate(MODEL, X, y, test=(digits(X), y))
    assert evaluate(MODEL, X, y, test=(digits(X[:40]), y[:40])).accuracy < 0.75
    assert "overlap" not in evaluate(MODEL, *gunpoint[:2], test=gunpoint[2:]).how


def test_a_rounded_copy_of_smooth_series_is_refused(gunpoint):
    X, y = gunpoint[:2]
    with pytest.raises(ValueError, match="not new"):
        evaluate(MODEL, X, y, test=(X.round(2), y))


@pytest.mark.parametrize(
    "disguise", [lambda X: normalised(X).round(1), detrend, lambda X: X * np.hanning(100)]
)
def test_windows_in_order_are_found_however_each_was_treated(disguise):
    noise = np.random.default_rng(0).normal(size=(20, 300))
    X = sliding_window_view(noise, 100, axis=1)[:, ::5].reshape(-1, 100)
    assert find_overlaps(disguise(X)[:, None]).chains.max() == 19


def test_windows_of_a_slow_sensor_are_found():
    held = np.random.default_rng(0).normal(size=(20, 15)).repeat(20, axis=1)
    X = sliding_window_view(held, 100, axis=1)[:, ::2].reshape(-1, 1, 100)
    assert find_overlaps(np.random.default_rng(0).permutation(X)).chains.max() == 19
