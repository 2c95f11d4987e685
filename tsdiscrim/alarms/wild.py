"""Readings in normal running that must not be learnt, since they would hide later faults."""

import numpy as np

from tsdiscrim.alarms.extremes import N_PARTS, SIDES, least_in_a_row, part_maxima, quantiles
from tsdiscrim.support.arrays import ranges, true_runs

LONGEST_GLITCH = 2
_GLITCH_RANGES = 2  # how far beyond a channel's range a glitch lies
_CODE_RANGES = 20  # and an error code, such as -127
_EVENT_TAILS, _EVENT_RESOLUTIONS = 8, 8
_LEAST_BEATS, _BEAT_JITTER = 4, 0.15


def find_glitches(readings: np.ndarray, resolution: float) -> np.ndarray:
    """Return which readings lie far out, and only for a moment. A steady beat is no glitch."""
    bulk = quantiles(readings, [0.05, 0.95]) * SIDES
    lasting = [
        part_maxima(least_in_a_row(side * readings, LONGEST_GLITCH + 1))[2] for side in SIDES
    ]
    edges = np.maximum(bulk, lasting)
    width = max(edges.sum(), resolution)
    is_glitch = np.zeros(len(readings), bool)
    for side, edge in zip(SIDES, edges, strict=True):
        starts, stops = true_runs(side * readings > edge + _GLITCH_RANGES * width)
        is_brief = stops - starts <= LONGEST_GLITCH
        places = ranges(starts[is_brief], (stops - starts)[is_brief])
        values = side * readings[places]
        is_code = len(np.unique(values)) == 1 and values[0] > edge + _CODE_RANGES * width
        is_glitch[places] = is_code or not _is_steady(starts)
    return is_glitch


def find_events(readings: np.ndarray, resolution: float) -> np.ndarray:
    """Return which readings belong to an excursion far beyond what recurs, with its flanks."""
    maxima = [part_maxima(side * readings) for side in SIDES]
    width = max(maxima[0][2] + maxima[1][2], _EVENT_RESOLUTIONS * resolution)
    is_event = np.zeros(len(readings), bool)
    for side, greatest in zip(SIDES, maxima, strict=True):
        recurring = greatest[2]
        far = recurring + width + _EVENT_TAILS * (recurring - greatest[N_PARTS // 2])
        if greatest[0] > far:
            starts, stops = true_runs(side * readings > recurring)
            is_far = np.maximum.reduceat(side * readings, starts) > far
            is_event[ranges(starts[is_far], (stops - starts)[is_far])] = True
    return is_event


def _is_steady(starts: np.ndarray) -> bool:
    if len(starts) < _LEAST_BEATS:
        return False
    intervals = np.diff(starts)
    usual = np.median(intervals)
    return bool(np.mean(np.abs(intervals - usual) <= _BEAT_JITTER * usual) >= 0.75)


def longest_skip(waits: np.ndarray) -> np.ndarray:
    """Return how many steps may be missing between readings that still count as consecutive."""
    return LONGEST_GLITCH + 2 * waits
