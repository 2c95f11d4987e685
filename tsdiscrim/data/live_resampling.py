"""Bringing a recording to another rate by its clock, while it arrives."""

import math
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.polyphase import LiveResampler, find_ratio
from tsdiscrim.data.rates import Rate, exact_rate, find_gaps, usual_step
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.resampling import (
    find_grid_ratio,
    find_least_tick,
    gather_rows,
    interpolate,
    is_even,
)
from tsdiscrim.data.stamps import Stamps

_FIRST_STEPS, _RECENT_STEPS = 19, 1024


def resample_live(parts: Iterator[Recording], hertz: float) -> Iterator[Recording]:
    """Yield the samples of some consecutive parts at a rate, as soon as they are final."""
    hertz = exact_rate(hertz)
    head = [next(parts)]
    stamps = head[0].clock.stamps
    if stamps is None or stamps.unit is None:
        yield from _resample_at_stated_rate(chain(head, parts), head[0], hertz)
        return
    # The first steps show which grid suits the rows.
    while (
        sum(part.shape[1] for part in head) <= _FIRST_STEPS
        and (part := next(parts, None)) is not None
    ):
        head.append(part)
    times = np.concatenate([_stamps_of(part).times for part in head])
    resampler = _StampedResampler(Stamps(stamps.values, times, stamps.unit), head[0], hertz)
    for part in chain(head, parts):
        yield from resampler.add(part)
    yield from resampler.end_segment()


def _stamps_of(part: Recording) -> Stamps:
    assert part.clock.stamps is not None
    return part.clock.stamps


def _resample_at_stated_rate(
    parts: Iterator[Recording], first: Recording, hertz: float
) -> Iterator[Recording]:
    if first.rate is None:
        raise ValueError("resampling needs the present rate, which no clock says; give --rate")
    resampler, clock = LiveResampler(first.rate, hertz, len(first)), Clock(Rate(1 / hertz))
    for part in parts:
        yield Recording._of(resampler.add(part.values), first.names, clock)
    yield Recording._of(resampler.end_segment(), first.names, clock)


class _StampedResampler:
    """Interpolates rows onto an even grid and filters that, from one gap to the next."""

    def __init__(self, first_stamps: Stamps, first: Recording, hertz: float) -> None:
        self._hertz, self._names, self._unit = hertz, first.names, first_stamps.unit or 1
        clock = Clock.of(first_stamps)
        seconds = (first_stamps.times - first_stamps.times[0]) * self._unit
        up, down = find_grid_ratio(seconds, clock, hertz) if np.ptp(seconds) else (1, 1)
        # Interpolating would smooth the noise of rows that, in a file, are only filtered.
        self._takes_nearest = is_even(seconds, hertz) and clock.hertz is not None
        if self._takes_nearest and (clock.hertz or hertz) < 0.99 * hertz:
            up, down = find_ratio(clock.hertz or hertz, hertz)
        self._grid_step = self._row_step = up / down / hertz
        self._filter = LiveResampler(hertz * down / up, hertz, len(first))
        self._least_tick = find_least_tick(np.diff(seconds), clock)
        self._recent_steps = np.diff(seconds)
        self._last_time, self._latest = np.nan, first_stamps
        self._origin: Stamps | None = None
        self._seconds, self._values = np.empty(0), np.empty((len(first), 0))
        self._n_points = self._n_given = 0

    def add(self, part: Recording) -> Iterator[Recording]:
        stamps = _stamps_of(part)
        steps = np.diff(stamps.times, prepend=self._last_time) * self._unit
        self._last_time, self._latest = stamps.times[-1], stamps
        self._recent_steps = np.append(self._recent_steps[-_RECENT_STEPS:], steps)
        gaps = np.flatnonzero(find_gaps(steps, usual_step(self._recent_steps, 1.0))).tolist()
        for first, stop in pairwise(sorted({0, *gaps, len(steps)})):
            if first in gaps:
                yield from self.end_segment()
            if self._origin is None:
                self._origin = stamps[first : first + 1]
            seconds = (stamps.times[first:stop] - self._origin.times[0]) * self._unit
            self._seconds = np.append(self._seconds, seconds)
            self._values = np.hstack([self._values, part.values[:, first:stop]])
            yield self._stamped(self._filter.add(self._take_points(is_last=False)))

    def end_segment(self) -> Iterator[Recording]:
        if self._origin is not None:
            filtered = self._filter.add(self._take_points(is_last=True))
            yield self._stamped(np.hstack([filtered, self._filter.end_segment()]))
        self._origin, self._seconds, self._values = None, self._seconds[:0], self._values[:, :0]
        self._n_points = self._n_given = 0

    def _take_points(self, is_last: bool) -> np.ndarray:
        """Return the values on the grid up to the latest tick, and forget the spent rows."""
        ticks = np.flatnonzero(np.diff(self._seconds, prepend=-np.inf) > self._least_tick)
        rows, step = np.arange(len(self._seconds)), self._grid_step
        if len(ticks) > 1:
            self._row_step = np.ptp(self._seconds[ticks]) / np.ptp(ticks)
        beyond = (rows - ticks[-1]).clip(min=0) * self._row_step
        seconds = np.interp(rows, ticks, self._seconds[ticks]) + beyond
        # A point waits for all rows that are nearest to it.
        end = seconds[-1] / step + 0.5 if is_last else seconds[ticks[-1]] / step - 0.5
        first = self._n_points
        self._n_points = max(first, math.floor(end) + 1)
        grid = np.arange(first, self._n_points) * step
        if self._takes_nearest:
            nearest = seconds[np.interp(grid, seconds, rows).round().astype(int)]
            grid = np.where(np.abs(nearest - grid) <= 0.6 * step, nearest, grid)
        points = interpolate(self._values, seconds, grid, step)
        gather_rows(points, self._values, seconds / step - first)
        n_spent = int(np.searchsorted(seconds[ticks], (self._n_points - 0.5) * step))
        kept = ticks[max(n_spent - 1, 0)]
        self._seconds, self._values = self._seconds[kept:], self._values[:, kept:]
        return points

    def _stamped(self, values: np.ndarray) -> Recording:
        assert self._origin is not None
        numbers = self._n_given + np.arange(values.shape[1])
        self._n_given += len(numbers)
        stamps = self._origin[np.zeros(len(numbers), int)].later_by(
            numbers / self._hertz / self._unit
        )
        return Recording._of(
            values, self._names, Clock(stamps=stamps.with_offsets_of(self._latest, -1))
        )
