"""A counter, such as a kWh meter, has no usual level. Its rise is watched instead."""

import numpy as np
from scipy.ndimage import median_filter

from tsdiscrim.alarms.levels import Levels
from tsdiscrim.alarms.wild import LONGEST_GLITCH
from tsdiscrim.data.rates import GAP_STEPS

_LEAST_RISES, _MOST_FALLS = 16, 2
_RISES_TO_A_GLITCH = 16
_HELD_SHARE = 0.9


def is_counter(segments: list[np.ndarray]) -> bool:
    """Return whether a channel only rises within its unbroken segments, but for a reset or two.

    Brief glitches do not count.
    """
    readings = [values[~np.isnan(values)] for values in segments]
    n_rises, n_falls = _count_changes(readings)
    if 0 < _RISES_TO_A_GLITCH * n_falls <= n_rises:
        size = 2 * LONGEST_GLITCH + 1
        n_rises, n_falls = _count_changes([median_filter(part, size) for part in readings])
    return n_rises >= _LEAST_RISES * (1 + 4 * n_falls) and n_falls <= _MOST_FALLS


def _count_changes(readings: list[np.ndarray]) -> tuple[int, int]:
    n_rises = sum(np.count_nonzero(part[1:] > part[:-1]) for part in readings)
    n_falls = sum(np.count_nonzero(part[1:] < part[:-1]) for part in readings)
    return int(n_rises), int(n_falls)


def is_held(rises: np.ndarray) -> bool:
    """Return whether a counter rises in lone steps, so that a few lost rows add no more to one."""
    places = np.flatnonzero(rises[~np.isnan(rises)] > 0)
    return len(places) > 1 and bool(np.mean(np.diff(places) > 1) > _HELD_SHARE)


def allow_lost_rows(levels: Levels, counters: np.ndarray) -> None:
    """Let the rise over a few lost rows pass as a glitch, by changing some bands in place."""
    for channel in np.flatnonzero(counters):
        band, most = levels.glitch_bands[channel, 1], levels.edges[channel, 1, 0]
        band[:] = min(band[0], most), max(band[1], GAP_STEPS * most)


class Rises:
    """Replaces each reading of the counters by its rise in one step, along an unbroken segment."""

    def __init__(self, counters: np.ndarray) -> None:
        self._latest = dict.fromkeys(np.flatnonzero(counters).tolist(), (-1, np.nan))
        self._n_steps = 0

    def convert(self, samples: np.ndarray) -> np.ndarray:
        """Return a copy of the next (channel, time) samples, with rises for the counters."""
        values = np.array(samples, np.float64, order="C")
        for channel, (step, reading) in self._latest.items():
            places = np.flatnonzero(~np.isnan(values[channel]))
            steps = np.append(step, places + self._n_steps)
            readings = np.append(reading, values[channel, places])
            self._latest[channel] = steps[-1], readings[-1]
            # Fewer digits, so that equal rises stay equal however large the count has grown.
            fractions, exponents = np.frexp(np.diff(readings) / np.diff(steps))
            values[channel, places] = np.ldexp(fractions.astype(np.float32), exponents, dtype=float)
        self._n_steps += samples.shape[1]
        return values
