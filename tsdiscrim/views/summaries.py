"""Plain numbers about each channel, which words lack: its levels, spread and frequencies."""

import math

import numpy as np

from tsdiscrim.support.compiling import kernel
from tsdiscrim.views.places import (
    N_PLACES,
    N_RELATIONS,
    find_places,
    pair_channels,
    relate_channels,
)
from tsdiscrim.views.signals import SERIES, SPECTRUM, SPECTRUM_FLOOR, Signals

_QUANTILES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
_POWER_SHARES = (0.25, 0.5, 0.75)
_PARTS = [(part, n_parts) for n_parts in (1, 2, 4, 8) for part in range(n_parts)]
_N_SPREADS = 7  # of the first parts

STRETCHES = np.array(
    [(part / n, (part + 1) / n) for part, n in [*_PARTS, *_PARTS[:_N_SPREADS]]]
    + [(0, 0), (1, 1)]
    + [(0, 1)] * (2 + len(_QUANTILES))
)
"""From where to where in a series each summary in time reads: the parts' means, their deviations,
the first and the last point, the mean absolute difference, the slope, and the quantiles."""
_FIRST_QUANTILE = len(STRETCHES) - len(_QUANTILES)
N_SUMMARIES = len(STRETCHES) + 2 + len(_POWER_SHARES)
"""The others are bins of the spectrum: its peak, the differences' peak, and quantiles of power."""


def count_summaries(n_channels: int) -> np.ndarray:
    """Return the columns at which the places and the relations start, and the number of all."""
    n_relations = N_RELATIONS * len(pair_channels(n_channels))
    return np.cumsum([N_SUMMARIES * n_channels, N_PLACES * n_channels, n_relations])


def summarise(signals: Signals, columns: np.ndarray | None = None) -> np.ndarray:
    """Return some columns, or all, of the series' summaries; NaN where too few points give one.

    First come each channel's `N_SUMMARIES`, then each channel's places, then each pair's relations.
    """
    n_series, n_channels, _ = signals.starts.shape
    first_place, first_relation, n_columns = count_summaries(n_channels)
    is_wanted = np.zeros(n_columns, bool)
    is_wanted[slice(None) if columns is None else columns] = True
    by_channel = is_wanted[:first_place].reshape(-1, N_SUMMARIES)
    needs = np.logical_or.reduceat(by_channel, [0, _FIRST_QUANTILE, len(STRETCHES)], axis=1)
    plain = np.full((n_series, n_channels, N_SUMMARIES), np.nan)
    _summarise(*signals, needs, STRETCHES, plain)
    is_related = is_wanted[first_relation:].reshape(-1, N_RELATIONS).sum(axis=1) > 0
    parts = plain.reshape(n_series, -1), find_places(signals), relate_channels(signals, is_related)
    return np.hstack(parts) if columns is None else np.hstack(parts)[:, columns]


@kernel
def _summarise(
    values: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    needs: np.ndarray,
    stretches: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill in what each channel `needs`: plain sums, quantiles, and frequencies."""
    for series in range(len(out)):
        for channel in range(len(needs)):
            first = starts[series, channel]
            size = lengths[series, channel]
            summary = out[series, channel]
            sums, quantiles, frequencies = needs[channel]
            if sums or quantiles:
                _in_time(values[first[SERIES] :][: size[SERIES]], stretches, quantiles, summary)
            if frequencies:
                spectrum = values[first[SPECTRUM] :][: size[SPECTRUM]]
                _in_frequency(spectrum, summary[len(stretches) :])


@kernel
def _in_time(points: np.ndarray, stretches: np.ndarray, sorts: bool, out: np.ndarray) -> None:
    n_parts, at = 15, 15 + _N_SPREADS
    for part in range(n_parts):
        first = int(stretches[part, 0] * len(points))
        stop = math.ceil(stretches[part, 1] * len(points))
        count, total, squares = 0, 0.0, 0.0
        for point in points[first:stop]:
            if not math.isnan(point):
                count += 1
                total += point
                squares += np.float64(point) ** 2
        if count:
            out[part] = total / count
            if part < _N_SPREADS:
                out[n_parts + part] = math.sqrt(max(squares / count - (total / count) ** 2, 0.0))

    present = np.empty(len(points), np.float32)
    count = 0
    changes = 0.0
    leaning = 0.0
    for index, point in enumerate(points):
        if not math.isnan(point):
            changes += abs(point - present[count - 1]) if count else 0.0
            leaning += (point - out[0]) * ((2 * index + 1) / len(points) - 1)
            present[count], count = point, count + 1
    if count:
        out[at], out[at + 1] = present[0], present[count - 1]
        out[at + 2], out[at + 3] = changes / max(count - 1, 1), leaning / count
    if count and sorts:
        present[:count].sort()
        for number, share in enumerate(_QUANTILES):
            out[at + 4 + number] = present[round(share * (count - 1))]


@kernel
def _in_frequency(log_amplitudes: np.ndarray, out: np.ndarray) -> None:
    powers = np.empty(len(log_amplitudes))
    total = 0.0
    most = 0.0
    most_of_changes = 0.0
    for index in range(len(powers)):
        powers[index] = (math.exp(log_amplitudes[index]) - SPECTRUM_FLOOR) ** 2
        total += powers[index]
        if powers[index] > most:
            most, out[0] = powers[index], index
        if powers[index] * index**2 > most_of_changes:
            most_of_changes, out[1] = powers[index] * index**2, index
    so_far = 0.0
    for index in range(len(powers)):
        for number, share in enumerate(_POWER_SHARES):
            if so_far < share * total <= so_far + powers[index]:
                out[2 + number] = index
        so_far += powers[index]
