"""Cutting samples into windows as they arrive, in memory that does not grow."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tsdiscrim.data.panel import used_length
from tsdiscrim.data.schema import Schema
from tsdiscrim.data.windows import Windowing, WindowSource
from tsdiscrim.support.threads import Workers

_SPARE_VALUES = 2**17  # beyond a window, so that the windows of a large push are scored together


class WindowBuffer:
    """Holds the latest samples, and gives the windows that `window_starts` would.

    Missing steps at the end of a recording are padding. So they are held back until a value
    follows, or until they number more than `patience`. The windows last until more is added.
    """

    def __init__(
        self, schema: Schema, windowing: Windowing, patience: int, workers: Workers
    ) -> None:
        window, step = windowing.window, windowing.step
        self._patience = patience
        n_channels, self._names = schema.n_channels, schema.names
        self._window, self._step, self._workers = window, step, workers
        self._samples = np.empty((n_channels, window + max(window, _SPARE_VALUES // n_channels)))
        self._first = 0  # the time step in the first column
        self._segment_start = 0
        self._next_start = 0
        self._memo: dict[Any, Any] = {}
        self._n_cut = self._n_held = 0
        self.n_missing = 0
        """The number of missing steps since the last value."""

    @property
    def n_steps(self) -> int:
        """The number of steps that have been added."""
        return self._n_cut + self._n_held

    @property
    def first_step_to_come(self) -> int:
        """The earliest step that a later window may hold."""
        return max(self._n_cut - self._window, 0)

    def add(self, samples: np.ndarray) -> Iterator[WindowSource]:
        """Take (channel, time) samples, and yield the windows that they complete."""
        if n_used := used_length(samples):
            yield from self._release()
            self.n_missing = 0
            yield from self._cut(samples[:, :n_used])
        self.n_missing += samples.shape[1] - n_used
        self._n_held += samples.shape[1] - n_used
        if self.n_missing > self._patience:
            yield from self._release()

    def _release(self) -> Iterator[WindowSource]:
        if n_held := self._n_held:
            self._n_held = 0
            yield from self._cut(np.broadcast_to(np.nan, (len(self._samples), n_held)))

    def _cut(self, samples: np.ndarray) -> Iterator[WindowSource]:
        capacity, done = self._samples.shape[1], 0
        while done < samples.shape[1]:
            if self._n_cut - self._first == capacity:
                self._samples[:, : self._window] = self._samples[:, -self._window :]
                self._first = self._n_cut - self._window
                self._memo = {}  # it went by columns
            filled = self._n_cut - self._first
            part = samples[:, done : done + capacity - filled]
            self._samples[:, filled : filled + part.shape[1]] = part
            self._n_cut += part.shape[1]
            done += part.shape[1]
            if self._next_start + self._window <= self._n_cut:
                starts = np.arange(self._next_start, self._n_cut - self._window + 1, self._step)
                self._next_start = int(starts[-1]) + self._step
                yield self._windows(starts, self._window)

    def end_segment(self, is_last: bool) -> Iterator[WindowSource]:
        """Yield the window that ends with the samples so far, unless one has. Then begin anew."""
        if not is_last:
            yield from self._release()
        length = self._n_cut - self._segment_start
        self._segment_start = self._next_start = self._n_cut
        if length < self._window or (length - self._window) % self._step:
            length = min(length, self._window)
            yield self._windows(np.array([self._n_cut - length]), length)
        self.n_missing = 0

    def _windows(self, starts: np.ndarray, length: int) -> WindowSource:
        owners = np.zeros_like(starts)
        lengths = np.full_like(starts, length)
        places = starts - self._first
        windows = WindowSource([self._samples], owners, places, lengths, self._workers)
        windows.memo, windows.names, windows.first_step = self._memo, self._names, self._first
        return windows
