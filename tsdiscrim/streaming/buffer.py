"""Cutting samples into windows as they arrive, in memory that does not grow."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tsdiscrim.data.schema import Schema
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.support.threads import Workers

_SPARE_VALUES = 2**17  # beyond a window, so that the windows of a large push are scored together


class WindowBuffer:
    """Holds the latest samples, and gives the windows that `window_starts` would.

    The windows last until more is added.
    """

    def __init__(self, schema: Schema, window: int, step: int, workers: Workers) -> None:
        n_channels, self._names = schema.n_channels, schema.names
        self._window, self._step, self._workers = window, step, workers
        self._samples = np.empty((n_channels, window + max(window, _SPARE_VALUES // n_channels)))
        self._first = 0  # the time step in the first column
        self._segment_start = 0
        self._next_start = 0
        self._memo: dict[Any, Any] = {}
        self.n_steps = 0

    def add(self, samples: np.ndarray) -> Iterator[WindowSource]:
        """Take (channel, time) samples, and yield the windows that they complete."""
        capacity, done = self._samples.shape[1], 0
        while done < samples.shape[1]:
            if self.n_steps - self._first == capacity:
                self._samples[:, : self._window] = self._samples[:, -self._window :]
                self._first = self.n_steps - self._window
                self._memo = {}  # it went by columns
            filled = self.n_steps - self._first
            part = samples[:, done : done + capacity - filled]
            self._samples[:, filled : filled + part.shape[1]] = part
            self.n_steps += part.shape[1]
            done += part.shape[1]
            if self._next_start + self._window <= self.n_steps:
                starts = np.arange(self._next_start, self.n_steps - self._window + 1, self._step)
                self._next_start = int(starts[-1]) + self._step
                yield self._windows(starts, self._window)

    def end_segment(self) -> Iterator[WindowSource]:
        """Yield the window that ends with the samples so far, unless one has. Then begin anew."""
        length = self.n_steps - self._segment_start
        self._segment_start = self._next_start = self.n_steps
        if length < self._window or (length - self._window) % self._step:
            length = min(length, self._window)
            yield self._windows(np.array([self.n_steps - length]), length)

    def _windows(self, starts: np.ndarray, length: int) -> WindowSource:
        owners = np.zeros_like(starts)
        lengths = np.full_like(starts, length)
        places = starts - self._first
        windows = WindowSource([self._samples], owners, places, lengths, self._workers)
        windows.memo, windows.names, windows.first_step = self._memo, self._names, self._first
        return windows
