"""How often each tag is polled, if at all, and the clock that follows from that."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tsdiscrim.data.rates import GAP_STEPS, share_near
from tsdiscrim.data.tag_clock import BETWEEN_STEPS, HOLD_PERIODS, PACE_SLACK, Readings, TagClock

_COMPLETE_SHARE, _STEADY_SHARE = 0.9, 0.6
_SLOWER = 1 + PACE_SLACK
_LEAST_READINGS, _FEW_READINGS, _MOST_STATES = 3, 12, 3
# Of so many polled moves, one is all but sure to be under a fifth of the usual one.
_LEAST_MOVES, _DEAD_BANDS = 40, 5


def find_period(recordings: Sequence[Readings]) -> float | None:
    """Return the time between a tag's readings; None if it is uneven, as on change."""
    steps = np.concatenate([np.diff(readings.seconds) for readings in recordings])
    steps = steps[steps > 0]
    if len(steps) + 1 < _LEAST_READINGS:
        return None
    period = float(np.median(steps))
    share = share_near(steps, period)
    # A tag that is polled steadily, and logged on change, never has a value twice in a row.
    values = np.concatenate([readings.values for readings in recordings])
    most_values = _MOST_STATES if share >= _COMPLETE_SHARE else max(_MOST_STATES, len(values) // 4)
    changes_always = len(set(values)) <= most_values and not (values[1:] == values[:-1]).any()
    skips = np.count_nonzero(steps > HOLD_PERIODS * period) >= _LEAST_READINGS
    if share < _STEADY_SHARE or changes_always or (skips and _has_dead_band(values)):
        return None
    counts = (steps / period).round()
    is_near = (counts >= 1) & (counts < GAP_STEPS)
    return float(steps[is_near].sum() / counts[is_near].sum())


def _has_dead_band(values: np.ndarray) -> bool:
    """Return whether some readings turn, yet never move by little, as if those were not logged."""
    moves = np.diff(values[~np.isnan(values)])
    if min(np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)) < _LEAST_MOVES:
        return False
    return bool(np.abs(moves).min() > np.median(np.abs(moves)) / _DEAD_BANDS)


def plan_clock(tags: Mapping[str, Sequence[Readings]], period: float | None) -> TagClock:
    """Decide the clock for some tags' readings in each recording, perhaps at a stated period."""
    stamps = _join_stamps(tags)
    periods = {tag: find_period(recordings) for tag, recordings in tags.items()}
    for tag, steady in periods.items():
        if steady and (
            _comes_in_bursts(tags[tag], stamps, steady) or _is_chance(tags[tag], stamps, steady)
        ):
            periods[tag] = None
    holds = {tag: steady and HOLD_PERIODS * steady for tag, steady in periods.items()}
    if period is not None:
        return TagClock(period, holds)

    n_stamps = sum(map(len, stamps))
    complete = [
        tag
        for tag, recordings in tags.items()
        if sum(len(np.unique(part.seconds)) for part in recordings) >= _COMPLETE_SHARE * n_stamps
    ]
    quickest = min(filter(None, periods.values()), default=None)
    steps = np.concatenate(list(map(np.diff, stamps)))
    if len(complete) < len(tags) and quickest:
        # The steps must go on if the quickest tag dies, while a slower one still reports.
        has_slower = max(filter(None, periods.values())) >= _SLOWER * quickest
        is_even = share_near(steps, quickest) >= _COMPLETE_SHARE
        if are_staggered(tags, quickest) or (has_slower and is_even):
            return TagClock(_round(quickest), holds)
    elif quickest and _has_strays(tags, quickest):
        return TagClock(_round(quickest), holds)
    # A reading that is lacking at a shared stamp is missing.
    in_step = [
        tag
        for tag, steady in periods.items()
        if steady and quickest and steady < _SLOWER * quickest
    ]
    return TagClock(None, holds | dict.fromkeys([*complete, *in_step], 0.0))


def are_staggered(tags: Mapping[str, Sequence[Readings]], period: float) -> bool:
    """Return whether some readings lie between the steps of a period."""
    steps = np.concatenate(list(map(np.diff, _join_stamps(tags))))
    return bool(steps.min(initial=math.inf) < BETWEEN_STEPS * period)


def _has_strays(tags: Mapping[str, Sequence[Readings]], period: float) -> bool:
    """Return whether a stamp that not all tags share is squeezed in between two steps."""
    for recording in zip(*tags.values(), strict=True):
        every = np.concatenate([np.unique(readings.seconds) for readings in recording])
        stamps, n_tags = np.unique(every, return_counts=True)
        is_squeezed = stamps[2:] - stamps[:-2] < HOLD_PERIODS * period
        if (is_squeezed & (n_tags[1:-1] < len(tags))).any():
            return True
    return False


def _join_stamps(tags: Mapping[str, Sequence[Readings]]) -> list[np.ndarray]:
    """Return for each recording the times at which any tag has a reading."""
    return [
        np.unique(np.concatenate([readings.seconds for readings in recording]))
        for recording in zip(*tags.values(), strict=True)
    ]


def _comes_in_bursts(
    recordings: Sequence[Readings], stamps: Sequence[np.ndarray], period: float
) -> bool:
    """Return whether a tag mostly pauses while others go on, and never repeats, as a set point."""
    paused = 0.0
    for (seconds, values), all_seconds in zip(recordings, stamps, strict=True):
        if (values[1:] == values[:-1]).any():
            return False
        for pause in np.flatnonzero(np.diff(seconds) > GAP_STEPS * period):
            first, last = np.searchsorted(all_seconds, seconds[pause : pause + 2])
            paused += np.diff(all_seconds[first:last]).clip(max=GAP_STEPS * period).sum()
    return paused > period * sum(len(seconds) for seconds, _ in recordings)


def _is_chance(recordings: Sequence[Readings], stamps: Sequence[np.ndarray], period: float) -> bool:
    """Return whether a tag has few readings, which do not keep their pace throughout."""
    n_readings = sum(len(seconds) for seconds, _ in recordings)
    if n_readings >= _FEW_READINGS:
        return False
    steps = np.concatenate([np.diff(seconds) for seconds, _ in recordings])
    is_on_grid = np.allclose(steps / period, (steps / period).round(), rtol=0, atol=0.02)
    if is_on_grid and len(steps) >= _LEAST_READINGS:
        return False  # a timer's, though some are lost
    n_due = sum(np.ptp(all_seconds) for all_seconds in stamps) / period
    return share_near(steps[steps > 0], period) < 1 or n_due > n_readings + len(recordings)


def _round(period: float) -> float:
    """Return the period that a logger was most likely set to."""
    rounded = (float(f"{period:.{digits}g}") for digits in range(1, 5))
    return next(guess for guess in rounded if math.isclose(guess, period, rel_tol=0.005))
