"""Three statistics of a sensor's health in each trace: its level, spread and roughness."""

import math

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.compiling import bare_kernel, summing_kernel

STATISTICS = ("level", "spread", "roughness")
LEVEL, SPREAD, ROUGHNESS = range(len(STATISTICS))
FLOOR = 1e-4
"""Added to a deviation before its logarithm is taken, so that a flat trace has one."""
WILD = 50.0
"""Deviations from the training mean, beyond which a point is a spike and a level is absurd."""
N_STATES = 4
ALIVE, FLAT, ABSURD, MISSING = range(N_STATES)
_POINTS_PER_SPIKE = 50
_LARGEST = 1e100  # its square still fits a float


def measure_statistics(panel: Panel, levels: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return the (series, channel, statistic) array, with NaN where there are too few points.

    Points are first scaled by their channel's level and deviation in training. A few wild ones
    are spikes, which words shrug off, and are left out.
    """
    statistics = np.empty((panel.n_series * panel.n_channels, len(STATISTICS)))
    _measure(panel.values, panel.offsets, levels, scales, statistics)
    return statistics.reshape(panel.n_series, panel.n_channels, len(STATISTICS))


def find_states(statistics: np.ndarray) -> np.ndarray:
    """Return whether each trace is alive, flat, absurd or missing."""
    states = np.where(statistics[..., SPREAD] < math.log(2 * FLOOR), FLAT, ALIVE)
    states[np.abs(statistics[..., LEVEL]) > WILD] = ABSURD
    states[np.isnan(statistics[..., LEVEL])] = MISSING
    return states


@summing_kernel
def _measure(
    values: np.ndarray,
    offsets: np.ndarray,
    levels: np.ndarray,
    scales: np.ndarray,
    statistics: np.ndarray,
) -> None:
    for trace in range(len(statistics)):
        points = values[offsets[trace] : offsets[trace + 1]]
        level = levels[trace % len(levels)]
        gain = 1 / scales[trace % len(levels)]
        total = squares = changes = 0.0
        n_odd = 0
        for index in range(len(points)):
            point = (points[index] - level) * gain
            total += point
            squares += point * point
            n_odd += 0 if abs(point) <= WILD else 1
        later = points[1:]
        for index in range(len(later)):
            changes += ((later[index] - points[index]) * gain) ** 2
        if n_odd == 0:
            _set_signs(len(points), total, squares, len(later), changes, 0.0, statistics[trace])
        else:
            _measure_with_care(points, level, gain, statistics[trace])


@bare_kernel
def _measure_with_care(
    points: np.ndarray, level: float, gain: float, statistics: np.ndarray
) -> None:
    """Measure a trace that has missing or wild points."""
    n_wild = 0
    for index in range(len(points)):
        n_wild += abs((points[index] - level) * gain) > WILD
    are_spikes = n_wild <= max(len(points) // _POINTS_PER_SPIKE, 1)
    n_points = n_changes = 0
    total = squares = changes = first = 0.0
    before = math.nan
    for index in range(len(points)):
        point = (points[index] - level) * gain
        if abs(point) > WILD:
            point = math.nan if are_spikes else math.copysign(min(abs(point), _LARGEST), point)
        if not math.isnan(point):
            first = point if n_points == 0 else first  # far from 0, plain squares would cancel
            n_points += 1
            total += point - first
            squares += (point - first) ** 2
            if not math.isnan(before):
                n_changes += 1
                changes += (point - before) ** 2
        before = point
    _set_signs(n_points, total, squares, n_changes, changes, first, statistics)


@bare_kernel
def _set_signs(
    n_points: int,
    total: float,
    squares: float,
    n_changes: int,
    changes: float,
    origin: float,
    statistics: np.ndarray,
) -> None:
    statistics[LEVEL] = statistics[SPREAD] = statistics[ROUGHNESS] = math.nan
    if n_points > 0:
        mean = total / n_points
        statistics[LEVEL] = origin + mean
        statistics[SPREAD] = math.log(math.sqrt(max(squares / n_points - mean**2, 0.0)) + FLOOR)
    if n_changes > 0:
        statistics[ROUGHNESS] = (
            math.log(math.sqrt(changes / n_changes) + FLOOR) - statistics[SPREAD]
        )
