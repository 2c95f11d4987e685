"""Resampling keeps every event at its time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsdiscrim import Recording, Recordings

START = pd.Timestamp("2024-03-01")


def steady(rng, n):
    return np.arange(n, dtype=float)


def wandering(rng, n):
    return np.cumsum(1 + 0.02 * np.sin(np.arange(n) / 700))


def jittery(rng, n):
    return np.arange(n) + rng.uniform(-0.3, 0.3, n)


def lossy(rng, n):
    return np.cumsum(rng.choice([1.0, 2, 3], n, p=[0.85, 0.1, 0.05]))


def uneven(rng, n):
    return np.cumsum(rng.uniform(0.2, 1.8, n))


def interrupted(rng, n):
    return np.arange(n) + 77.7 * (np.arange(n) > n // 3)


def slowing(rng, n):
    return np.cumsum(np.where(np.arange(n) < n // 2, 1.0, 3.0))


def stamped(values, seconds):
    return Recording(pd.Series(values, START + pd.to_timedelta(seconds, "s")))


def time_of_rise(x):
    """Return the seconds at which a recording first passes a half."""
    return x.times[np.argmax(x.values[0] > 0.5)]


@settings(max_examples=4 * settings().max_examples)
@given(
    clock=st.sampled_from([steady, wandering, jittery, lossy, uneven, interrupted, slowing]),
    present=st.sampled_from([1 / 300, 1.0, 10.002, 49.7, 1000]),
    factor=st.one_of(st.floats(0.05, 4), st.sampled_from([1 / 1.0002, 0.5 / 1.0002, 1])),
    row=st.integers(11_000, 19_900),
)
def test_no_event_moves_by_more_than_a_step(clock, present, factor, row):
    seconds = clock(np.random.default_rng(row), 20_000) / present
    new = stamped(np.arange(20_000) >= row, seconds).resample(present * factor)
    found = (time_of_rise(new) - START).total_seconds()
    step = 1.001 / new.rate
    assert seconds[row - 1] - step <= found <= seconds[row] + step


@given(present=st.floats(5, 50), factor=st.floats(0.05, 4), row=st.integers(100, 19_900))
def test_nor_does_one_at_a_stated_rate(present, factor, row):
    new = Recording(np.arange(20_000) >= row, rate=present).resample(present * factor)
    step = 1.001 / new.rate
    assert (row - 1) / present - step <= time_of_rise(new) <= row / present + step


@pytest.mark.parametrize("rate", [10, 5])
def test_an_event_late_in_a_day_stays(rate):
    seconds = np.arange(round(86_400 * 10.002)) / 10.002
    new = stamped(seconds >= 23 * 3600, seconds).resample(rate)
    assert abs((time_of_rise(new) - START).total_seconds() - 23 * 3600) <= 1 / rate


def test_a_coarse_clock_is_spread_over_its_rows():
    seconds = 0.4 + np.arange(5000) / 50
    new = stamped(np.sin(seconds), np.floor(seconds + 1e-9)).resample(20)
    expected = np.sin((new.times - START).total_seconds())
    assert np.abs(new.values[0] - expected)[20:-20].max() < 0.01


def test_a_huge_result_is_refused():
    with pytest.raises(ValueError, match="after resampling is 1,000,000,000, beyond the limit"):
        Recordings(np.zeros((1000, 1000)), rate=1).resample(1000)


def test_a_state_that_is_logged_on_change_is_held():
    minutes = np.append(0, np.random.default_rng(0).integers(8, 25, 59).cumsum())
    times = pd.Timestamp("2024-03-14") + pd.to_timedelta(minutes, "min")
    resampled = Recordings([pd.DataFrame({"pump": np.arange(60) % 2}, times)]).resample(1 / 60)
    held = (np.arange(59) % 2).repeat(np.diff(minutes))
    assert resampled[0].to_numpy()[0, :-1].tolist() == held.tolist()
