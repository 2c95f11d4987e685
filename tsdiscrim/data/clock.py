"""A recording's clock: the order of its rows, their times, its rate and its gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.rates import Rate, count_uneven, measure, usual_step
from tsdiscrim.data.stamps import Stamps, read_stamps
from tsdiscrim.support.text import is_number

_HOUR, _DAY = 3600, 86_400
_LEAST_RUN = 3  # rows between restarts, on average; shuffled rows have about 2


@dataclass(frozen=True, eq=False)
class Clock:
    """All that is known of when a recording's samples were taken, which may be nothing."""

    rate: Rate | None = None
    stamps: Stamps | None = None
    breaks: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The time steps that follow a gap or a restart."""
    other_rate: Rate | None = None
    """If the rate changes, the rate of another stretch."""
    n_lost: int = 0
    mean_rate: Rate | None = None
    """If the rows are uneven, or samples are lost: the mean step, apart from the gaps."""
    order: np.ndarray | None = None
    """If the rows were sorted or resampled, each step's row among the `n_given` that were given."""
    n_given: int = 0
    row_index: pd.Index | None = None
    """The index of a frame whose times were in a column, by which targets may be indexed."""
    start: float | None = None
    """When a header says that it began: in seconds since 1970, or without a date since midnight."""

    @classmethod
    def of(cls, stamps: Stamps) -> "Clock":
        """Measure times that are in order."""
        return cls(stamps=stamps, **measure(stamps.times, stamps.unit)._asdict())

    @property
    def hertz(self) -> float | None:
        """The sampling rate, if it is known."""
        return None if self.rate is None else self.rate.hertz

    @property
    def knows_seconds(self) -> bool:
        """Whether it has a rate in Hz, or stamps whose unit is known."""
        return self.hertz is not None or (self.stamps is not None and self.stamps.unit is not None)

    @property
    def stamped_times(self) -> pd.Index | None:
        """The stamps as dates, durations or numbers, if there are any."""
        return None if self.stamps is None else self.stamps.values

    def with_order(self, order: np.ndarray) -> "Clock":
        """Remember how the rows were sorted, for the labels of their steps."""
        is_sorted = (np.diff(order) > 0).all()
        return self if is_sorted else replace(self, order=order, n_given=len(order))

    def steps_of_rows(self) -> np.ndarray | slice:
        """Return for each row that was given the time step that it has become, or the next one."""
        if self.order is None:
            return slice(None)
        by_row = np.argsort(self.order, kind="stable")
        return by_row.take(
            np.searchsorted(self.order[by_row], np.arange(self.n_given)), mode="clip"
        )

    def at_rate(self, hertz: float, owner: str) -> "Clock":
        """Take a stated rate, unless the clock itself says another."""
        stated = Rate(1 / hertz)
        if self.rate and self.rate.in_seconds and self.rate.differs_from(stated):
            raise ValueError(
                f"{owner} has {self.rate} by its own clock, not the {hertz:g} that are stated. To "
                "change the rate, resample it (--resample); if the clock has another unit, state "
                "that (--time-unit)."
            )
        return replace(self, rate=stated._replace(is_measured=self.stamps is not None))

    def between(self, steps: range) -> "Clock":
        """Return the clock of some time steps, which ascend."""
        stamps = None if self.stamps is None else self.stamps[steps.start : steps.stop : steps.step]
        if stamps is not None and self.other_rate is not None:
            return Clock.of(stamps)
        rate = self.rate and self.rate._replace(period=self.rate.period * steps.step)
        breaks = np.unique(-((steps.start - self.breaks) // steps.step))
        breaks = breaks[(breaks > 0) & (breaks < len(steps))]
        return Clock(rate, stamps, breaks, mean_rate=self.mean_rate if steps.step == 1 else None)

    def edges(self, start: int, stop: int) -> list[int]:
        """Return the edges of the unbroken segments from `start` to `stop`."""
        inner = self.breaks[(start < self.breaks) & (self.breaks < stop)]
        return [start, *inner.tolist(), stop]

    def gap_before(self, step: int) -> float:
        """Return the time from the step before to one that follows a gap; NaN for any other."""
        if self.stamps is None or step not in self.breaks:
            return np.nan
        return self.stamps.time_between(step - 1, step)

    def times_at(self, steps: np.ndarray) -> pd.Index | None:
        """Return the times of some steps: the stamps, or else seconds from the start."""
        if self.stamps is not None:
            return self.stamps.shown(steps)
        return None if self.hertz is None else pd.Index(steps / self.hertz)

    def with_times(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add to a table of `start` and `stop` the times of each row's first and last step."""
        return add_times(table, self.times_at)

    def as_spelt(self) -> "Clock":
        """Return a clock whose tables spell the times as their file does."""
        if self.stamps is None:
            return self
        return replace(self, stamps=replace(self.stamps, shows_spellings=True))

    def find_step(self, moment: Any, name: str) -> Any:
        """Return the first step at or after a time. A whole number is a step already."""
        if isinstance(moment, Integral):
            return moment
        is_numeric = isinstance(moment, Real) or is_number(str(moment))
        if self.stamps is None:
            if self.hertz is None or not is_numeric:
                raise ValueError(f"{name} is {moment!r}, but without a clock it must be a step.")
            return round(float(moment) * self.hertz)
        times = self.stamps.times
        given = read_stamps(
            np.array([str(moment)], object), lambda _: name, usual_format=self.stamps.time_format
        )
        time = given.times[0]
        if is_numeric and self.stamps.values.dtype.kind in "mM":
            time += times[0]  # seconds from the start
        elif self.stamps.has_zone and given.values.dtype.kind == "M" and not given.has_zone:
            time = given.values[0].tz_localize(self.stamps.values.tz).timestamp()
        slack = usual_step(np.diff(times[:100])) if len(times) > 1 else 0
        if not times.min() - slack <= time <= times.max() + 1.5 * slack:
            first, last = self.stamps.values[[0, -1]]
            raise ValueError(f"{name} is {moment}, but the recording runs from {first} to {last}.")
        is_reached = times >= time - slack / 1000
        return int(is_reached.argmax()) if is_reached.any() else len(times)


NO_CLOCK = Clock()


def add_times(
    table: pd.DataFrame, times_at: Callable[[np.ndarray], pd.Index | None]
) -> pd.DataFrame:
    """Add `start_time` by a whole or a live clock, and `end_time` where there is a `stop`."""
    starts = table["start"].to_numpy()
    if (times := times_at(starts)) is None:
        return table
    if "stop" not in table:
        return table.assign(start_time=times)
    has_stop = table["stop"].notna().to_numpy()
    lasts = np.where(has_stop, table["stop"].to_numpy(np.int64, na_value=0) - 1, starts)
    end_times: Any = times_at(lasts)
    return table.assign(start_time=times, end_time=end_times.where(has_stop))


def split_clocks(stamps: Stamps, edges: Sequence[int]) -> list[Clock]:
    """Measure the times of several series, which lie in order between some edges."""
    parts = [stamps[first:stop] for first, stop in pairwise(edges)]
    steps = np.delete(np.diff(stamps.times), np.array(edges[1:-1], int) - 1)
    if len(steps) < 3 or not 0 < steps.max() <= 1.05 * steps.min():
        return list(map(Clock.of, parts))
    rate = measure(steps.cumsum(), stamps.unit).rate  # one for all spares most of the work
    return [Clock(rate, part, NO_CLOCK.breaks) for part in parts]


def arrange(
    stamps: Stamps,
    series: np.ndarray,
    place: Callable[[int], str],
    advice: str = "",
    may_be_piece: bool = False,
) -> tuple[np.ndarray, Stamps]:
    """Order rows by their `series`, then by time; but as they stand where the clock restarts.

    Also return the stamps in that order. `advice` ends the message about a time that repeats.
    Rows that `may_be_piece` of a stream are allowed to be few, and still share a time.
    """
    order = np.argsort(series, kind="stable")
    is_first = np.diff(series[order], prepend=-1) != 0
    steps = np.diff(stamps.times[order])[~is_first[1:]]
    if np.count_nonzero(steps < 0) > _LEAST_RUN * np.count_nonzero(steps >= 0):  # newest first
        order = np.lexsort((-np.arange(len(series)), series))
    stamps = unwrap(stamps[order] if (np.diff(order) < 0).any() else stamps, is_first)
    steps = np.where(is_first, np.nan, np.diff(stamps.times, prepend=np.nan))
    if n_backward := np.count_nonzero(steps < 0):
        is_restart = find_restarts(stamps, steps, is_first)
        by_time = np.lexsort((stamps.times, np.cumsum(is_first | is_restart)))
        order, stamps = order[by_time], stamps[by_time]
        steps = np.where(is_first | is_restart, np.nan, np.diff(stamps.times, prepend=np.nan))
    if (repeats := steps == 0).any():
        # A coarse clock gives neighbouring rows one time. Any other repeat leaves the order open.
        is_apart = repeats & (np.diff(order, prepend=-1) != 1)
        are_short = not may_be_piece and len(order) < 6 * is_first.sum()
        if is_apart.any() or 10 * n_backward > len(order) or are_short:
            at = int(repeats.argmax())
            time = (stamps.values if stamps.spellings is None else stamps.spellings)[at]
            raise ValueError(
                f"{place(order[at])}: the time {str(time)!r} occurs twice in one series{advice}"
            )
    return order, stamps


def unwrap(stamps: Stamps, is_first: np.ndarray | bool = False) -> Stamps:
    """Count the times on over midnight, and over a counter's overflow."""
    times = stamps.times
    steps = np.where(is_first, np.nan, np.diff(times, prepend=np.nan))
    if not 0 < np.count_nonzero(steps < 0) * _LEAST_RUN <= len(times):
        return stamps
    if stamps.values.dtype.kind in "mM":
        is_undated = times.max() < _DAY  # pandas puts a time of day in 1900
        # A logger may also keep the date on which it started.
        cycle, slack = _DAY, _DAY / 2 if is_undated else min(2 * usual_step(steps), 3600)
    else:
        cycle = 2 ** int(np.ceil(np.log2(max(times.max(), 1) + 1)))
        slack = 2 * usual_step(steps) if cycle in (2**8, 2**16, 2**32) else 0
    follows_stray_row = np.append(False, steps[:-1] > cycle)
    wraps = (steps < 0) & (np.abs(steps + cycle) < slack) & ~follows_stray_row
    n_wraps = np.cumsum(wraps)
    if stamps.values.dtype.kind == "M" and stamps.local_dates(None) is not None:
        has_own_date = np.isnan(steps) | (steps > _DAY)  # a stale date has caught up
        n_wraps -= np.maximum.accumulate(np.where(has_own_date, n_wraps, 0))
    return replace(stamps, times=times + float(cycle) * n_wraps)


def find_restarts(stamps: Stamps, steps: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Mark the jumps back after which a clock runs on, unless sorting would make it steadier."""
    times, usual = stamps.times, usual_step(steps)
    is_summers_end = (steps < 0) & (np.abs(steps + _HOUR - usual) < usual / 4)
    is_jump = (steps < -1.5 * usual) | (is_summers_end & (stamps.values.dtype.kind == "M"))
    in_order = np.diff(times[np.lexsort((times, np.cumsum(is_first)))])[~is_first[1:]]
    has_long_runs = len(times) >= _LEAST_RUN * np.count_nonzero(is_jump | is_first)
    is_steadier = count_uneven(in_order) <= count_uneven(steps[steps >= 0])
    if stamps.values.dtype.kind in "mM" and 2 * np.count_nonzero(steps < 0) < np.sum(steps > 0):
        # Without its PM, a clock goes from 12:59 to 01:00, and with a stale date from 23:59 to 0.
        hours, before = times % _DAY // 3600, (times - steps) % _DAY // 3600
        is_noon = (before == 12) & (hours == 1) & (np.abs(steps + _DAY / 2) < 2 * usual)
        is_midnight = (before == 23) & (hours == 0) & (np.abs(steps + _DAY) < 2 * usual)
        if (is_jump & (is_noon | is_midnight)).any():
            return is_jump
    return is_jump & has_long_runs & (not is_steadier)
