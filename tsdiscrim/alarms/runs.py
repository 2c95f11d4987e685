"""A sensor that is missing, or keeps one value, for longer than it did in normal running."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.extremes import RUN_ROOM, longest_allowed
from tsdiscrim.alarms.findings import CALM_STEPS, FINDING, Cause, as_score
from tsdiscrim.alarms.wild import longest_skip
from tsdiscrim.support.arrays import true_runs
from tsdiscrim.support.compiling import bare_kernel

MISSING, FLAT, RESTING = range(3)
_HIGHEST_SCORE = 2.0
LEAST_MISSING, LEAST_FLAT = 4, 16
_ROUNDING = 1e-12  # a filter, as in resampling, leaves a constant so uneven
_LEAST_CHANGES = 8
_REST_REACH = 0.1  # of its range
_COARSE_REPEATS, _COARSE_ROOM = 0.3, 4


@dataclass(frozen=True, eq=False)
class Runs:
    """For each channel, how long its runs may be."""

    limits: np.ndarray
    """(channel, kind): the length from which a run is a fault, or infinity.

    A missing run counts steps, and the others count readings.
    """
    rests: np.ndarray
    """(channel, 2): the lowest and highest value that count as its rest; or infinity.

    The rest is the value that a channel keeps longest, and it has a limit to itself.
    """


def find_flat_runs(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the value and the length of each run of two or more equal readings."""
    repeats = np.abs(np.diff(readings)) <= _ROUNDING * np.abs(readings[1:])
    starts, stops = true_runs(repeats)
    return readings[starts], stops - starts + 1


def find_rest(readings: np.ndarray) -> float:
    """Return the value at which a channel rests, or infinity.

    One long run at an odd value is no rest, but a sensor that was stuck at an error code.
    """
    values, lengths = find_flat_runs(readings)
    if lengths.max(initial=0) < LEAST_FLAT:
        return np.inf
    rest = values[lengths.argmax()]
    recurs = np.count_nonzero((values == rest) & (lengths >= LEAST_FLAT)) > 2
    return float(rest) if rest == 0 or recurs or readings.min() < rest < readings.max() else np.inf


def fit_rest_band(readings: np.ndarray, rest: float) -> np.ndarray:
    """Return the values that count as the rest. A channel that mostly rests may do so nearby."""
    mostly_rests = 2 * np.count_nonzero(readings == rest) > len(readings)
    reach = _REST_REACH * np.ptp(readings) if mostly_rests else 0
    return np.array([rest - reach, rest + reach])


def fit_run_limits(is_missing: np.ndarray, readings: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return one channel's limit for each kind of run."""
    if not len(readings):
        return np.full(3, np.inf)
    starts, stops = true_runs(is_missing)
    limits = np.array([max(longest_allowed(stops - starts), LEAST_MISSING), np.inf, np.inf])
    values, lengths = find_flat_runs(readings)
    n_repeats = (lengths - 1).sum()
    if len(readings) - n_repeats > _LEAST_CHANGES:  # else it is a setting, which may stay for good
        is_rest = (rest[0] <= values) & (values <= rest[1])
        limits[FLAT] = longest_allowed(lengths[~is_rest])
        limits[RESTING] = longest_allowed(lengths[is_rest])
        # A coarse sensor repeats itself by chance, and for longer where its level lies mid-step.
        is_coarse = n_repeats > _COARSE_REPEATS * len(readings) and np.median(lengths) < LEAST_FLAT
        limits[FLAT:] = (limits[FLAT:] * (_COARSE_ROOM if is_coarse else 1)).clip(min=LEAST_FLAT)
        if is_coarse:
            limits[FLAT:] = limits[FLAT:].max()
        limits[RESTING] = limits[FLAT:].max()
    return np.ceil(limits)


def widen_run_limits(
    limits: np.ndarray, is_missing: np.ndarray, readings: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """Return limits that admit the runs of some more normal running."""
    starts, stops = true_runs(is_missing)
    values, lengths = find_flat_runs(readings)
    is_rest = (rest[0] <= values) & (values <= rest[1])
    runs = stops - starts, lengths[~is_rest], lengths[is_rest]
    return np.maximum(limits, np.ceil([RUN_ROOM * part.max(initial=0) for part in runs]))


class RunWatch:
    """Finds each run as soon as it is too long."""

    def __init__(self, runs: Runs, patience: np.ndarray) -> None:
        self._patience = CALM_STEPS + patience
        self._rules = runs.limits, runs.rests, longest_skip(patience)
        n_channels = len(runs.rests)
        self._latest = np.full(n_channels, np.nan)
        self._counts = np.zeros((n_channels, 2), np.int64)
        self._starts = np.zeros((n_channels, 2), np.int64)

    def add(self, values: np.ndarray, first: int) -> np.ndarray:
        """Return the findings in the next (channel, time) values."""
        found = np.empty(values.size, FINDING)
        state = self._latest, self._counts, self._starts
        found = found[: _find(values, first, *self._rules, *state, found)]
        if len(found):
            found["cause"] = np.where(np.isnan(found["value"]), Cause.MISSING, Cause.DEAD)
            found["score"] = as_score(found["score"]).clip(max=_HIGHEST_SCORE)
            found["found_at"] = found["stop"]
            found["open_until"] = found["stop"] + self._patience[found["channel"]]
            found["low"] = found["high"] = found["detail"] = 0
        return found

    def pending_starts(self) -> list[int]:
        """Return the steps at which the present runs began."""
        return self._starts[self._counts > 0].tolist()


@bare_kernel
def _find(
    values: np.ndarray,
    first: int,
    limits: np.ndarray,
    rests: np.ndarray,
    skips: np.ndarray,
    latest: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
) -> int:
    """Write a finding for each step of a run that is too long, and return how many there are."""
    n_found = 0
    for channel in range(len(values)):
        count, start = counts[channel], starts[channel]
        for index in range(values.shape[1]):
            reading = values[channel, index]
            kind = MISSING if np.isnan(reading) else FLAT
            if kind == FLAT:
                is_same = abs(reading - latest[channel]) <= _ROUNDING * abs(reading)
                if not is_same or count[MISSING] > skips[channel]:
                    count[FLAT] = 0
                count[MISSING] = 0
                latest[channel] = reading
            if count[kind] == 0:
                start[kind] = first + index
            count[kind] += 1
            is_rest = rests[channel, 0] <= reading <= rests[channel, 1]
            limit = limits[channel, RESTING if is_rest else kind]
            if count[kind] >= limit:
                finding = found[n_found]
                finding["channel"], finding["value"] = channel, reading
                # The steps before are in the alarm already.
                finding["start"] = start[kind] if count[kind] == limit else first + index
                finding["stop"] = first + index + 1
                finding["score"] = (count[kind] + 1) / limit
                n_found += 1
    return n_found
