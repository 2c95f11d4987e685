"""Hides a channel's plain faults from the watches of patterns, so that each is reported once."""

import numpy as np

from tsdiscrim.alarms.blocks import HOP
from tsdiscrim.support.compiling import bare_kernel

LAG = 16
"""A fault hides so many steps before the one at which it was found, so these have to wait."""
_AFTER = 8


class Veil:
    """Hands on whole hops of values, with NaN around faults and with slow sensors held."""

    def __init__(self, is_slow: np.ndarray) -> None:
        self._is_slow = is_slow
        self._held = np.full(len(is_slow), np.nan)
        self._values = np.empty((len(is_slow), 0))
        self._first = 0
        self._hidden_until = np.zeros(len(is_slow), np.int64)

    def add(self, values: np.ndarray, faults: np.ndarray) -> np.ndarray:
        """Take the next (channel, time) values and their findings. Return those that are ready."""
        n_waiting = self._values.shape[1]
        self._values = np.concatenate([self._values, values], axis=1)
        is_fault = np.zeros(values.shape, bool)
        if len(faults):
            is_fault[faults["channel"], faults["stop"] - 1 - self._first - n_waiting] = True
        _hide(self._values, is_fault, self._first, self._is_slow, self._held, self._hidden_until)
        return self.take(max(self._values.shape[1] - LAG, 0) // HOP * HOP)

    def take(self, count: int | None = None) -> np.ndarray:
        """Return the first values that wait, or all of them."""
        taken = self._values[:, :count]
        self._values = self._values[:, taken.shape[1] :]
        self._first += taken.shape[1]
        return taken


def known_at(stops: np.ndarray) -> np.ndarray:
    """Return how many steps have arrived when the veil hands on those before some stops."""
    return -(-stops // HOP) * HOP + LAG


@bare_kernel
def _hide(
    values: np.ndarray,
    is_fault: np.ndarray,
    first: int,
    is_slow: np.ndarray,
    held: np.ndarray,
    hidden_until: np.ndarray,
) -> None:
    """Change the last values, for which `is_fault` is given, and those up to a lag before them."""
    n_old = values.shape[1] - is_fault.shape[1]
    for channel in range(len(values)):
        row = values[channel]
        for index in range(n_old, len(row)):
            if is_fault[channel, index - n_old]:
                row[max(index - LAG, 0) : index + 1] = np.nan
                held[channel] = np.nan
                hidden_until[channel] = first + index + 1 + _AFTER
            elif first + index < hidden_until[channel]:
                row[index] = np.nan
            elif not np.isnan(row[index]):
                held[channel] = row[index]
            elif is_slow[channel]:
                row[index] = held[channel]
