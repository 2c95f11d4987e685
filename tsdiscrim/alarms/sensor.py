"""One channel of normal running, as it really comes: with glitches, outages and rests."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.extremes import quantiles
from tsdiscrim.alarms.runs import find_rest
from tsdiscrim.alarms.training import Training
from tsdiscrim.alarms.wild import LONGEST_GLITCH, find_events, find_glitches
from tsdiscrim.support.arrays import ranges, true_runs

_SLOW_SHARE = 0.25  # of the steps, that lie between a slow sensor's readings
_LONGEST_WAIT = 20  # in usual waits; a longer one is an outage
_LOSSY_SHARE = 0.002
_LEAST_CHANGES, _FINE_STEP = 6, 0.1
_WHOLE_SHARE = 0.8
_FEW_RESTS = 3


@dataclass(frozen=True, eq=False)
class Sensor:
    """A channel's readings, sorted into those to learn from and those to set aside."""

    is_missing: np.ndarray
    """For each step."""
    steps: np.ndarray
    readings: np.ndarray
    is_resting: np.ndarray
    is_glitch: np.ndarray
    is_event: np.ndarray
    """These five hold a value for each reading."""
    rest: float
    resolution: float
    """The least change between readings, or 0 if that is not known."""

    @classmethod
    def study(cls, training: Training, channel: int, trusts_events: bool = False) -> "Sensor":
        """Look for what must not be learnt. A user may vouch for all that is more than a glitch."""
        is_missing = np.isnan(training.values[channel])
        steps = np.flatnonzero(~is_missing)
        readings = training.values[channel, steps]
        rest, resolution = find_rest(readings), _find_resolution(readings)
        is_resting = _is_resting_apart(readings, rest, resolution)
        is_glitch, is_event = np.zeros((2, len(readings)), bool)
        if not is_resting.all():
            is_glitch[~is_resting] = find_glitches(readings[~is_resting], resolution)
        if not (trusts_events or is_resting.all()):
            # Glitches may stand out from other glitches, and may hide an event.
            is_event[~is_resting] = find_events(readings[~is_resting], resolution)
            if is_glitch.any():
                is_left = ~(is_resting | is_glitch)
                is_event[is_left] |= find_events(readings[is_left], resolution)
            is_event &= ~_fills_a_recording(training, steps, is_event)
        return cls(is_missing, steps, readings, is_resting, is_glitch, is_event, rest, resolution)

    @property
    def is_wild(self) -> np.ndarray:
        """Which readings are set aside."""
        return self.is_glitch | self.is_event

    @property
    def is_lost(self) -> np.ndarray:
        """Which steps have no reading, or a glitch."""
        is_lost = self.is_missing.copy()
        is_lost[self.steps[self.is_glitch]] = True
        return is_lost

    @property
    def seldom_rests(self) -> bool:
        """Whether it rests apart from its other values, but too seldom to learn how it does."""
        return 0 < len(true_runs(self.is_resting)[0]) <= _FEW_RESTS

    @property
    def wait(self) -> int:
        """The longest usual wait for a slow sensor's next reading, in steps; for another, 0."""
        waits = np.diff(self.steps) - 1
        if len(waits) < _LEAST_CHANGES:
            return 0
        waits = waits[waits <= _LONGEST_WAIT * (quantiles(waits, [0.5])[0] + 1)]
        return int(waits.max()) if waits.sum() >= _SLOW_SHARE * (waits + 1).sum() else 0

    def clean(self, values: np.ndarray, is_slow: bool, hidden_rest: float) -> None:
        """Make the channel's values what the watches of patterns would see of them."""
        values[self.steps[self.is_wild]] = np.nan
        values[values == hidden_rest] = np.nan
        starts, stops = true_runs(np.isnan(values))
        lengths = stops - starts
        is_inner = (starts > 0) & (stops < len(values))
        if is_slow:
            is_held = (starts > 0) & (lengths <= 2 * self.wait + 1)
            starts, lengths = starts[is_held], lengths[is_held]
            values[ranges(starts, lengths)] = values[starts - 1].repeat(lengths)
        elif (is_brief := is_inner & (lengths <= LONGEST_GLITCH)).sum() > _LOSSY_SHARE * len(
            values
        ):
            # Else most words would have a hole, and those of a clean log would all be rare.
            holes, known = ranges(starts[is_brief], lengths[is_brief]), self.steps[~self.is_wild]
            values[holes] = np.interp(holes, known, values[known])


def _find_resolution(readings: np.ndarray) -> float:
    changes = np.abs(np.diff(readings))
    changes = changes[changes > 1e-9 * np.abs(readings[1:])]
    if not len(changes):
        return 0.0
    least = float(changes.min())
    # The only changes of a constant channel may be those of a glitch.
    is_fine = least == 1 or least <= _FINE_STEP * np.abs(readings).min()
    return least if len(changes) >= _LEAST_CHANGES or is_fine else 0.0


def _is_resting_apart(readings: np.ndarray, rest: float, resolution: float) -> np.ndarray:
    """Mark the readings at rest, if the channel's range would be wider with them."""
    is_resting = readings == rest
    if is_resting.any() and not is_resting.all():
        low, high = quantiles(readings[~is_resting], [0.01, 0.99])
        if not low - 2 * resolution <= rest <= high + 2 * resolution:
            return is_resting
    return np.zeros(len(readings), bool)


def _fills_a_recording(training: Training, steps: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Mark the readings of recordings that differ as a whole. Those are given on purpose."""
    if not is_event.any():
        return is_event
    numbers = np.array([segment.recording for segment in training.segments])
    recordings = numbers.repeat(np.diff(training.edges))[steps]
    is_whole = np.bincount(recordings, is_event) >= _WHOLE_SHARE * np.bincount(recordings)
    return is_whole[recordings]
