"""Intervals that go by the time of day, beside a recording that began at a known moment."""

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.stamps import Stamps

_DAY = 86_400


def find_start(clock: Clock) -> float | None:
    """Return when a recording began, in local seconds since 1970 or since midnight; or None."""
    if clock.stamps is None:
        return clock.start
    if (dates := clock.stamps.local_dates(None)) is not None:
        return float(dates[0])
    is_time_of_day = clock.stamps.values.dtype.kind in "mM" and clock.stamps.times[0] != 0
    return float(clock.stamps.times[0] % _DAY) if is_time_of_day else None  # or else a stopwatch


def has_dates(clock: Clock) -> bool:
    """Return whether a recording's day is known."""
    return (find_start(clock) or 0) >= _DAY


def find_delay(origin: float | None, clock: Clock) -> float:
    """Return how long after a recording's start some other start is, by their times of day."""
    if origin is None or (start := find_start(clock)) is None:
        return 0.0
    return round((origin - start + _DAY / 2) % _DAY - _DAY / 2, 6)


def check_header(intervals: Stamps, clock: Clock) -> None:
    """Refuse dates that cannot be matched to the start that a header states."""
    if intervals.has_zone:
        raise ValueError("its times have a time zone, and the recording's start has none")
    if not has_dates(clock):
        raise ValueError("its times have dates, and the recording's start has none")


def place_times_of_day(
    starts: np.ndarray, stops: np.ndarray, clock: Clock, first: float, last: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move times of day to the day of a recording whose clock runs from `first` to `last`."""
    start, span = find_start(clock), last - first
    has_own_times = clock.stamps is not None and not has_dates(clock)
    if not start or (has_own_times and (last < _DAY or span >= _DAY)):
        return starts, stops
    may_be_elapsed = not has_own_times and start % _DAY > 0 and starts.max() < span
    if may_be_elapsed or span >= _DAY:
        raise ValueError(
            "its times may be times of day, or count from the recording's start; add their dates, "
            "or give them as seconds"
        )
    margin = (_DAY - span) / 2
    elapsed = [(times - start + margin) % _DAY - margin for times in (starts, stops)]
    return first + elapsed[0], first + elapsed[1]
