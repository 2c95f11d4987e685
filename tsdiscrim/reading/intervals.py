"""From labelled intervals to a label for each time step."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.headings import unit_in
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.stamps import Stamps, parse_stamps, read_stamps
from tsdiscrim.data.steps import UNLABELLED, StepLabels, recode
from tsdiscrim.reading.interval_clocks import (
    check_header,
    find_delay,
    has_dates,
    place_times_of_day,
)
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.reading import Reading
from tsdiscrim.support.checks import TIME_UNITS
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_DAY = TIME_UNITS["d"]
_ROWS = re.compile(r"[(\[](sample|row)s?[)\]]|samples?$", re.IGNORECASE)
_COUNTS = re.compile(r"[(\[].*\b(epoch|page|beat|cycle|window)s?\b", re.IGNORECASE)
_IN_ROWS, _BY_THE_CLOCK = "in rows", "by the clock"
_LEAST_SHORTFALL = 4
_ROUNDING = 1e-3  # of a step, by which a time may miss the sample that it means


class Intervals(NamedTuple):
    """The rows of a label file, as they are spelt. A stop is exclusive."""

    starts: np.ndarray
    stops: np.ndarray
    labels: np.ndarray
    lines: np.ndarray
    heading: str
    """The heading of the column of starts, which may name their unit."""
    may_run_on: bool = False
    """Whether some may follow the recording's end, as the last stage of a hypnogram does."""
    duration_heading: str | None = None
    """If the `stops` are durations, the heading of their column."""
    origin: float | None = None
    """The moment from which they count, if their file states one."""
    shares_date: bool = False
    """Whether each stop has the date of its start, though midnight may lie between them."""

    def place(self, row: int) -> str:
        """Name a row for a message."""
        return f"line {self.lines[row]}"


@dataclass(frozen=True)
class _EvenTimes:
    """The times of evenly spaced steps, which would outweigh a long sound if they were listed."""

    length: int
    step: float
    first: float = 0.0

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> float:
        return self.first + range(self.length)[index] * self.step


class _Axis(NamedTuple):
    """The time steps of one recording, in the unit of some intervals."""

    times: np.ndarray | _EvenTimes
    unit: str
    """In words."""
    step: float
    name: str
    """The recording's, for messages."""
    clock: Clock

    @classmethod
    def of(cls, X: Recordings, number: int, intervals: Intervals, options: FileOptions) -> "_Axis":
        name = "the recording" if X.ids is None else repr(X.ids[number])
        clock = X._clock(number)
        times, unit = _times(clock, X.lengths[number], intervals, options)
        if isinstance(times, _EvenTimes):
            step = times.step
        elif (np.diff(times) < 0).any():
            raise ValueError(f"the clock of {name} restarts, so intervals need seconds and --rate")
        else:
            step = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
        return cls(times, unit, step, name, clock)

    @property
    def extent(self) -> str:
        """The recording's name, and from when to when it runs."""
        stamps, first, stop = self.clock.stamps, self.times[0], self.times[-1] + self.step
        if self.unit == _BY_THE_CLOCK and stamps and stamps.values.dtype.kind == "M":
            return f"{self.name}, which runs from {stamps.values[0]} to {stamps.values[-1]}"
        if self.unit == _BY_THE_CLOCK and not stamps and has_dates(self.clock):
            return f"{self.name}, which begins at {pd.Timestamp(first, unit='s')}"
        return f"{self.name}, which runs from {first:.12g} to {stop:.12g}"


def label_steps(
    reading: Reading, intervals: Intervals, rows: list[list[int]], options: FileOptions
) -> Reading:
    """Label each series' steps by its `rows` of the intervals. Steps outside them get no label."""
    starts, stops = _read_edges(intervals, options.time_format, reading.layout.time_format)
    is_bare = is_number(intervals.starts[0]) and not unit_in(intervals.heading)
    classes, spellings = pd.factorize(intervals.labels)
    codes, unit = [], ""
    for number, series_rows in enumerate(rows):
        axis = _Axis.of(reading.X, number, intervals, options)
        unit = axis.unit
        if unit == _BY_THE_CLOCK and is_bare and series_rows:
            _refuse_seconds(axis.clock.stamps, stops[series_rows].max())
        edges = _align(starts, stops, intervals, axis, str(options.label_file))
        owners = _find_owners(*edges, intervals, series_rows, axis, str(options.label_file))
        codes.append(recode(owners, classes))
    if unit == _IN_ROWS and options.time_unit is None and not _ROWS.search(intervals.heading):
        _query_rows([stops[series_rows].max() for series_rows in rows], reading.X.lengths)
    origin = f"{sum(map(len, rows))} intervals {unit} in {options.label_file}"
    labels = StepLabels(np.array(spellings, object), codes)
    return reading.with_labels(labels, origin, f"{options.label_file} labels intervals")


def _read_edges(
    intervals: Intervals, time_format: str | None, usual_format: str | None
) -> tuple[Stamps, np.ndarray]:
    """Return the starts, and the stops in the unit of those."""
    first = parse_stamps(intervals.starts[:1], time_format=time_format) if time_format else None
    if is_number(intervals.starts[0]) or (first and np.isnan(first.times[0])):
        time_format = None  # it is that of the recording alone
    spelling = {"time_format": time_format, "usual_format": usual_format}
    starts = read_stamps(intervals.starts, intervals.place, "", **spelling)
    _refuse_counts(intervals, starts)
    if intervals.duration_heading is not None:
        return starts, starts.times + _read_durations(intervals, intervals.duration_heading)
    stops = read_stamps(intervals.stops, intervals.place, "", **spelling).times
    ends_next_day = intervals.shares_date & (stops < starts.times - _DAY / 2)
    return starts, stops + _DAY * ends_next_day


def _align(
    starts: Stamps, stops: np.ndarray, intervals: Intervals, axis: _Axis, file: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and the stops on one recording's axis."""
    clock, kind = axis.clock, starts.values.dtype.kind
    if kind == "m":
        return place_times_of_day(starts.times, stops, clock, axis.times[0], axis.times[-1])
    if kind == "M" and clock.stamps:
        _check_zones(starts, clock.stamps, axis.name)
    elif kind == "M":
        check_header(starts, clock)
    if delay := find_delay(intervals.origin, clock):
        warn(f"By its start time, {file} is moved by {delay:+g} s.", ReadingWarning)
    return starts.times + delay, stops + delay


def _find_owners(
    starts: np.ndarray,
    stops: np.ndarray,
    intervals: Intervals,
    rows: list[int],
    axis: _Axis,
    file: str,
) -> np.ndarray:
    """Return for each time step the one of some rows whose interval holds it."""
    times, step, extent = axis.times, axis.step, axis.extent
    owners = np.full(len(times), UNLABELLED, np.min_scalar_type(-len(starts) - 1))
    link = "to" if intervals.duration_heading is None else "plus"
    for row in rows:
        span = f"{intervals.starts[row]} {link} {intervals.stops[row]}"
        place = f"{intervals.place(row)}: {span} {axis.unit}"
        if axis.unit == _IN_ROWS and (starts[row] % 1 or stops[row] % 1):
            raise ValueError(f"{place} is not whole, and {axis.name} has no clock; give --rate")
        if stops[row] < starts[row]:
            raise ValueError(f"{place} ends before it starts")
        if intervals.may_run_on and starts[row] >= times[-1] + step > starts.min():
            warn(f"In {file}, {place} lies after {extent}.", ReadingWarning)
            continue
        if stops[row] < times[0] or starts[row] >= times[-1] + step:
            raise ValueError(f"{place} lies outside {extent}")
        if starts[row] < times[0] - step or stops[row] > times[-1] + 1.5 * step:
            warn(f"In {file}, {place} reaches outside {extent}.", ReadingWarning)
        ends = (bisect_left(times, edges[row] - _ROUNDING * step) for edges in (starts, stops))
        steps = slice(*ends)
        if steps.start == steps.stop:
            warn(f"In {file}, {place} holds no sample.", ReadingWarning)
        if (earlier := owners[steps].max(initial=-1)) >= 0:
            raise ValueError(f"{place} overlaps the interval of {intervals.place(earlier)}")
        owners[steps] = row
    return owners


def _refuse_counts(intervals: Intervals, starts: Stamps) -> None:
    """Refuse a unit such as epochs, whose length no file says. Seconds since 1970 are no such."""
    headings = [intervals.duration_heading or "", "" if starts.unit else intervals.heading]
    if heading := next(filter(_COUNTS.search, headings), None):
        raise ValueError(f"{heading!r} has a unit of unknown length; give the intervals in seconds")


def _read_durations(intervals: Intervals, heading: str) -> np.ndarray:
    """Return the durations in the unit of the starts, which for dates is a second."""
    durations = read_stamps(intervals.stops, intervals.place, heading)
    own = unit_in(heading) if is_number(intervals.stops[0]) else 1.0
    of_starts = unit_in(intervals.heading) if is_number(intervals.starts[0]) else 1.0
    is_as_starts = _ROWS.search(intervals.heading) or not _ROWS.search(heading)
    if own is None and is_number(intervals.starts[0]) and is_as_starts:
        return durations.times
    if own is None or of_starts is None or intervals.stops[0].count(":") == 1:
        raise ValueError(
            "the unit of its starts or of its durations is open. Give numbers, and name their unit "
            "in the heading, as in 'duration (min)'"
        )
    return durations.times * own / of_starts


def _check_zones(intervals: Stamps, clock: Stamps, name: str) -> None:
    """Refuse dates with a zone beside others without one. Seconds since 1970 are in UTC."""
    if clock.values.dtype.kind in "iuf":
        if not intervals.has_zone:
            warn("Intervals without a zone are taken as UTC, as the clock counts.", ReadingWarning)
    elif intervals.has_zone != clock.has_zone:
        zoned, bare = ("its intervals", name) if intervals.has_zone else (name, "its intervals")
        raise ValueError(f"the times of {zoned} have a time zone, and those of {bare} have none")


def _refuse_seconds(clock: Stamps | None, end: float) -> None:
    """Refuse intervals that fit a clock of milliseconds or the like only as seconds."""
    if clock is None or clock.unit is None or clock.unit >= 1 or len(clock) < 2:
        return
    if 0 < end / clock.unit <= 1.1 * clock.times[-1]:
        raise ValueError(
            "in the unit of the clock, its intervals cover only the very start; name their unit in "
            "the heading, as in 'start (s)' or 'start (ms)'"
        )


def _query_rows(ends: list[float], lengths: np.ndarray) -> None:
    """Ask if intervals that are read as rows reach only the start, as seconds would."""
    if (least := float(np.min(lengths / np.maximum(ends, 1)))) >= _LEAST_SHORTFALL:
        raise Question(
            f"read as rows, its intervals cover only the first {1 / least:.0%} of a recording "
            f"without a clock; they may be seconds, at a sampling rate of up to {least:.4g}",
            {"rate": int(least)},
            {"time_unit": "rows"},
        )


def _times(
    whole: Clock, length: int, intervals: Intervals, options: FileOptions
) -> tuple[np.ndarray | _EvenTimes, str]:
    """Return the time of each step in the intervals' unit, and that unit in words."""
    clock, rate = whole.stamps, whole.hertz
    unit = unit_in(intervals.heading)
    are_numbers = is_number(intervals.starts[0])
    if options.time_unit == "rows" or _ROWS.search(intervals.heading):
        return _EvenTimes(length, 1), _IN_ROWS
    unit = unit or (None if clock else TIME_UNITS.get(options.time_unit or ""))
    from_start = f"in {'seconds' if unit in (None, 1) else f'units of {unit} s'} from the start"
    if clock is None and not are_numbers and rate and whole.start is not None:
        return _EvenTimes(length, 1 / rate, whole.start), _BY_THE_CLOCK
    if clock is None and not are_numbers:
        raise ValueError("its intervals are dates or times of day, but the recording has no clock")
    if clock is None or (options.rate and are_numbers):
        if rate is None and unit is not None:
            raise ValueError("its intervals are times, but the recording has no clock; give --rate")
        if rate is None:
            return _EvenTimes(length, 1), _IN_ROWS
        return _EvenTimes(length, 1 / rate / (unit or 1)), from_start
    is_dated = clock.values.dtype.kind in "mM"
    is_in_other_unit = (
        unit is not None and clock.unit is not None and (clock.unit != unit or clock.times[0] > 1e9)
    )
    if are_numbers and (is_dated or is_in_other_unit):
        return (clock.times - clock.times[0]) * (clock.unit or 1) / (unit or 1), from_start
    return clock.times * (1 if are_numbers else clock.unit or 1), _BY_THE_CLOCK
