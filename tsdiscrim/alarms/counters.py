"""A counter, such as a kWh meter, has no usual level. Its rise is watched instead."""

import numpy as np

_LEAST_RISES, _MOST_FALLS = 16, 2


def is_counter(segments: list[np.ndarray]) -> bool:
    """Return whether a channel only rises within its unbroken segments, but for a reset or two."""
    n_rises = n_falls = 0
    for values in segments:
        changes = np.diff(values[~np.isnan(values)])
        n_rises += int(np.sum(changes > 0))
        n_falls += int(np.sum(changes < 0))
    return n_rises >= _LEAST_RISES * (1 + 4 * n_falls) and n_falls <= _MOST_FALLS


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
