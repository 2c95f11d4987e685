"""The clock of samples that are still arriving, judged by its latest times as a file's is."""

import math
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import unwrap
from tsdiscrim.data.rates import GAP_STEPS, Timing, find_gaps, measure, usual_step
from tsdiscrim.data.stamps import Stamps

Row = TypeVar("Row")

_HISTORY, _HOUR = 1024, 3600
_LEAST_ROWS, _LEAST_SECONDS, _ENOUGH_ROWS = 20, 4, 256


class LiveClock:
    """Keeps the latest times to measure by, and the stamps that a table may still need."""

    def __init__(self) -> None:
        self._recent: Stamps | None = None  # only its times are all there
        self._shown: list[pd.Index] = []
        self._first_shown = 0
        self._kept_steps = np.empty(0, np.int64)  # earlier ones, whose stamps lead those shown

    def look(self, stamps: Stamps) -> Stamps:
        """Return the recent times with some new ones after them, and change nothing."""
        times = Stamps.of(stamps.values).times
        if self._recent is not None:
            times = np.concatenate([self._recent.times[-_HISTORY:], times])
        return Stamps(stamps.values, times, stamps.unit or Stamps.of(pd.Index(times[:50])).unit)

    def add(self, stamps: Stamps) -> None:
        """Take the stamps of the next samples."""
        self._recent = self.look(stamps)
        self._shown.append(stamps.shown(slice(None)))

    def find_gaps(self, n_latest: int) -> dict[int, float]:
        """Return those of the latest samples that follow a gap, and how long each gap lasted."""
        assert self._recent is not None
        steps = np.diff(unwrap(self._recent).times, prepend=np.nan)
        is_gap = find_gaps(steps, usual_step(steps[1:], self._recent.unit))[-n_latest:]
        lengths = steps[-n_latest:][is_gap] * (self._recent.unit or 1)
        return dict(zip(np.flatnonzero(is_gap).tolist(), lengths.tolist(), strict=True))

    def times_at(self, steps: np.ndarray) -> pd.Index:
        """Return the stamps of some time steps that are not yet forgotten."""
        self._shown = [self._shown[0].append(self._shown[1:])]
        n_kept = len(self._kept_steps)
        is_early = steps < self._first_shown
        early_places = np.searchsorted(self._kept_steps, steps)
        return self._shown[0][np.where(is_early, early_places, steps - self._first_shown + n_kept)]

    def forget(self, before: int, keeping: list[int]) -> None:
        """Give up the stamps of the steps before one, but for some."""
        before = max(before, self._first_shown)
        kept_steps = np.array(sorted({step for step in keeping if step < before}), np.int64)
        kept = self.times_at(kept_steps)
        later = self._shown[0][before - self._first_shown + len(self._kept_steps) :]
        self._shown, self._first_shown, self._kept_steps = [kept, later], before, kept_steps


class SlipFilter(Generic[Row]):
    """Leaves out a row whose time has lost digits. One out of step waits for the next to tell."""

    def __init__(self) -> None:
        self._last, self._step = math.nan, 0.0
        self._waiting: tuple[Row, float] | None = None

    def add(self, rows: list[Row], times: list[float]) -> tuple[list[Row], list[Row]]:
        """Return the rows that are good, and those that have slipped."""
        good: list[Row] = []
        slipped: list[Row] = []
        for row, time in zip(rows, times, strict=True):
            if math.isnan(time):
                slipped.append(row)
                continue
            if self._waiting is not None:
                doubtful, odd_time = self._waiting
                has_slipped = self._last <= time and not self._last <= odd_time <= time
                has_slipped &= odd_time != self._last + self._step - _HOUR  # summer time ends
                (slipped if has_slipped else good).append(doubtful)
                if not has_slipped:
                    self._move_to(odd_time)
                self._waiting = None
            if time < self._last or time - self._last > GAP_STEPS * self._step:
                self._waiting = row, time
            else:
                good.append(row)
                self._move_to(time)
        return good, slipped

    def close(self) -> list[Row]:
        """Return the row that still waits."""
        return [] if self._waiting is None else [self._waiting[0]]

    def _move_to(self, time: float) -> None:
        self._step = time - self._last if time > self._last else self._step
        self._last = time


def is_settled(recent: Stamps) -> bool:
    """Return whether there are enough times to know packets from gaps."""
    seconds = (np.diff(recent.times) * (recent.unit or 0)).clip(0, 1).sum()
    return len(recent) >= _ENOUGH_ROWS or (len(recent) >= _LEAST_ROWS and seconds >= _LEAST_SECONDS)


def measure_recent(recent: Stamps) -> Timing:
    """Measure what `LiveClock.look` returns."""
    return measure(unwrap(recent).times, recent.unit)
