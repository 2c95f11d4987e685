"""Healthy signals, and ways to look at alarms."""

import numpy as np
import pandas as pd

from tsdiscrim import WordDetector


def noise(seed, length=4000, level=0.0, deviation=1.0):
    return np.random.default_rng(seed).normal(level, deviation, length)


def hum(seed, length=4000, period=37.3, first=0):
    return np.sin(2 * np.pi * (first + np.arange(length)) / period) + noise(seed, length, 0, 0.05)


def plant(seed, length=4000):
    columns = {
        "temp": noise(seed, length, 65, 0.5),
        "pressure": hum(seed + 100, length),
        "flow": noise(seed + 200, length, 30, 1),
    }
    return pd.DataFrame(columns, pd.date_range("2026-03-02", periods=length, freq="5min"))


def fit(x, **options):
    return WordDetector(random_state=0, **options).fit([x])


def overlapping(alarms, start, stop):
    return alarms[(alarms.start < stop) & (alarms.stop > start)]


def first_report(detector, x, first):
    """Push the rows from one on singly. Return the row at which an alarm comes, and that alarm."""
    stream = detector.stream()
    assert stream.push(x[:first]).empty
    for row in range(first, len(x)):
        if len(alarms := stream.push(x[row : row + 1])):
            return row, alarms.iloc[0]
    raise AssertionError("No alarm came.")
