"""A table's column of times: the order of its rows, and the clock of each series."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data import headings
from tsdiscrim.data.clock import Clock, split_clocks
from tsdiscrim.data.date_and_time import are_days, join_date_and_time
from tsdiscrim.data.dates import are_stamps, find_digit_format
from tsdiscrim.data.rates import count_uneven
from tsdiscrim.data.stamps import Stamps, read_stamps
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import is_value, unit_in_brackets
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.support.checks import TIME_UNITS
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold
from tsdiscrim.support.warning import ReadingWarning, warn

_FIRST_ROWS = 100_000
_LEAST_BARE = 3
_SLOW_RATE, _FEW_REPEATS = 0.5, 4  # in Hz, and rows to a repeat; with more, a clock is coarse
_MOST_MOVED = 0.4  # of the rows; shuffled ones have 0.5
_MOST_TICKS = 20  # of one clock in a tick of another; the nearest units differ by 24
_ROUND_SECONDS = (2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600)
_OF_A_SECOND = (".nanosec", ".nsec", ".nsecs")  # as ROS writes them, beside the whole ones
_DOTTED_TIME, _LEAST_DOTTED = re.compile(r"([01]?\d|2[0-4])\.[0-5]\d"), 12
_DIGITS_AND_FRACTION = re.compile(r"(\d{8})?\d{6}\.\d+")
_MINUTES_HEADING = re.compile(r"(?<![:a-z])(mm?|min):(ss?|sec)", re.IGNORECASE)
_FRACTION = re.compile(r"\d[.,eE]-?\d")


def find_clocks(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that are headed as times or hold dates, the finest first."""
    clocks = []
    for column in columns:
        cells = table.first_cells(column)
        numbers = as_numbers(cells)
        has_values = numbers.size or any(is_value(c) and _FRACTION.search(c) for c in cells)
        if (not has_values and are_stamps(cells)) or (
            table.keys[column] and headings.is_clock(table.headings[column], numbers)
        ):
            is_usual = headings.plain_heading(table.keys[column]) in headings.TIME_NAMES
            is_part = len(set(cells)) < 2 or table.keys[column].endswith(_OF_A_SECOND)
            is_late = headings.is_arrival(table.keys[column])
            is_source = headings.is_of_source(table.keys[column]) and not are_days(cells)
            clocks.append((is_part, not is_source, not is_usual, is_late, -len(set(cells)), column))
    return [column for *_, column in sorted(clocks)]


def are_durations(table: Table, column: int) -> bool:
    """Return whether cells such as 5:30 go up and down, as a cycle's time does and no clock."""
    cells = table.first_cells(column)
    if not all(re.fullmatch(r"\d+:[\d:.]+", cell) for cell in cells):
        return False
    steps = np.diff(pd.factorize(np.array([cell.zfill(20) for cell in cells]), sort=True)[0])
    return bool(4 * min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) > len(steps))


def are_dotted(table: Table, column: int) -> bool:
    """Return whether a column begins as times of day such as 08.58 and 08.59 do."""
    cells = table.first_cells(column)
    if not all(map(_DOTTED_TIME.fullmatch, cells)) or len(cells) < _LEAST_DOTTED:
        return False
    steps = np.diff(as_numbers(cells))
    return bool(steps.any() and not ((steps > -12) & (steps < 0)).any())  # but at midnight


def check_second_clocks(table: Table, clock: int, others: list[int], samples: list[int]) -> None:
    """Refuse a clock among the channels that differs from the first, as if each had its own."""
    for other in others:
        left, right = sorted((clock, other))
        is_among = (
            any(left < at < right for at in samples)
            and not left < min(samples) <= max(samples) < right
        )
        firsts, seconds = (table.first_cells(column)[:1] for column in (clock, other))
        if not is_among or are_stamps(firsts) != are_stamps(seconds):
            continue
        is_alike = are_stamps(firsts) and len(firsts[0]) == len(seconds[0])
        words = [set(headings.plain_heading(table.keys[at]).split()) for at in (clock, other)]
        differs = np.asarray(table.text(clock)) != np.asarray(table.text(other))
        if (is_alike or words[0] & words[1]) and differs.any():
            raise ValueError(
                f"{table.place(int(differs.argmax()))}: {table.call(other)} has another time than "
                f"{table.call(clock)}, as if each channel had its own clock. Save it as rows of "
                "tag, time and value; or if the first clock serves all, leave out the others "
                "(--ignore-column)"
            )


def clock_heading(table: Table, column: int) -> str:
    """Return a column's heading with its unit, which may stand in a row of its own."""
    return " ".join([*table.headings[column : column + 1], *table.units[column : column + 1]])


def read_clock(
    table: Table, time: int, date: int | None, options: FileOptions, stored: Layout
) -> Stamps:
    """Return the stamp of each row, from a column of times and perhaps one of dates."""
    if table.stamps is not None:
        return table.stamps
    heading, usual_format = clock_heading(table, time), stored.time_format
    known = stored.headings if stored.tags is None else stored.tags.headings
    names_its_unit = headings.unit_in(heading) and table.keys[time] not in map(fold, known)
    is_recalled = options.time_unit is None and not names_its_unit
    if is_recalled:
        options = replace(options, time_unit=stored.form.get("time_unit"))
    n_digits = count_digits(table, time, date, stored) or 0
    key = time, date, options.time_format, options.time_unit, options.rate, usual_format, n_digits
    if key not in table.clocks:
        table.clocks[key] = _read_clock(table, time, date, options, usual_format, n_digits)
    stamps = table.clocks[key]
    if stored.kind is None and options.rate is None:
        _query_named_unit(table.call(time), heading, stamps)
    if is_recalled and stored.tick and (tick := find_tick(stamps)):
        _query_unit(table.call(time), stored.form["time_unit"], tick, stored.tick)
    return stamps


def count_digits(table: Table, time: int, date: int | None, stored: Layout) -> int | None:
    """Return the digits in a time such as 81500 beside its date; None if it has other marks.

    Just after midnight, one without its leading zeros has fewer, so then the training's count.
    """
    if date is None or not all(map(str.isdecimal, table.first_cells(time))):
        return None
    cells = table.text(time).categories
    is_padded = any(len(cell) > 1 and cell.startswith("0") for cell in cells)
    may_be_early = not is_padded and len(table.text(date).categories) == 1
    longest = max(map(len, cells))
    return max(longest, stored.time_digits or 0) if may_be_early else longest


def find_tick(stamps: Stamps) -> float | None:
    """Return the usual seconds from one time to the next, for a clock that is numbers of a unit."""
    if stamps.values.dtype.kind not in "iuf" or stamps.unit is None:
        return None
    steps = np.diff(np.unique(stamps.times[:_FIRST_ROWS]))
    return float(np.median(steps)) * stamps.unit if steps.size else None


def _query_named_unit(column: str, heading: str, stamps: Stamps) -> None:
    """Ask about fractions, which would pass for seconds, below a unit that is not known."""
    unit = unit_in_brackets(heading.strip())
    if stamps.unit is not None or not any(map(str.isalpha, unit)):
        return
    steps = np.diff(np.unique(stamps.times[:_FIRST_ROWS]))
    if steps.size and np.median(steps) < 1:
        answers = ({"time_unit": name} for name in ("s", "min", "h", "d"))
        raise Question(f"{column} counts in {unit!r}, which is no known unit of time", *answers)


def _query_unit(column: str, unit: str, tick: float, usual_tick: float) -> None:
    """Ask if another unit than the training's gives a clock that is far more like that one."""
    ticks = {name: tick / TIME_UNITS[unit] * seconds for name, seconds in TIME_UNITS.items()}
    likeliest = min(ticks, key=lambda name: abs(math.log(ticks[name] / usual_tick)))
    if likeliest != unit and not 1 / _MOST_TICKS < tick / usual_tick < _MOST_TICKS:
        raise Question(
            f"if {column} counts {unit}, as in training, its times are {tick:.3g} s apart, where "
            f"those were {usual_tick:.3g} s apart",
            {"time_unit": likeliest},
            {"time_unit": unit},
        )


def _read_clock(
    table: Table,
    time: int,
    date: int | None,
    options: FileOptions,
    usual_format: str | None,
    n_digits: int,
) -> Stamps:
    heading, time_format = clock_heading(table, time), options.time_format
    if time_format is None:
        time_format = _find_stopwatch_format(table, time, heading)
    unit = TIME_UNITS.get(options.time_unit or "") or headings.unit_in(heading)
    if date is None:
        cells = _clock_cells(table, time, as_text=time_format is not None)
    else:
        halves = table.filled_text(date, "date"), table.filled_text(time, "time")
        cells = np.array(join_date_and_time(*halves, n_digits), object)
        if time_format and "%M" in time_format and not re.search("%[yY]", time_format):
            time_format = None  # it is that of the times alone
    stamps = read_stamps(
        cells, table.place, time_format=time_format, unit=unit, usual_format=usual_format
    )
    _refuse_bare_milliseconds(table, stamps)
    may_be_digits = stamps.values.dtype.kind in "iu" and unit is None
    if may_be_digits and (form := find_digit_format(stamps.values.to_numpy(), usual_format)):
        return read_stamps(_clock_cells(table, time, True), table.place, time_format=form)
    if time_format is None and unit is None and date is None:
        if form := _find_fraction_format(table, time, usual_format):
            return read_stamps(_clock_cells(table, time, True), table.place, time_format=form)
        if are_dotted(table, time):
            _query_dotted(table, time, stamps.times)
    is_open = stamps.unit is None and options.rate is None
    if is_open and are_serial_days(stamps.times, table.counts_days):
        raise Question(
            f"{table.call(time)} may count days, as a spreadsheet's dates do, or seconds",
            {"time_unit": "d"},
            {"time_unit": "s"},
        )
    return stamps


def _refuse_bare_milliseconds(table: Table, stamps: Stamps) -> None:
    """Refuse a .63 that seems to mean .063, as it is followed by a .313 of the same second."""
    if stamps.spellings is None:
        return
    steps = np.diff(stamps.times[:_FIRST_ROWS])
    rows = np.flatnonzero((steps < 0) & (steps > -1))
    pairs = (" ".join(stamps.spellings[row : row + 2]) for row in rows)
    fractions = [re.findall(r":\d\d[.,](\d+)", pair) for pair in pairs]
    are_bare = [len(both) == 2 and len(both[0]) < len(both[1]) for both in fractions]
    if len(rows) >= _LEAST_BARE and all(are_bare):
        raise ValueError(
            f"{table.place(rows[0])}: the fraction in {stamps.spellings[rows[0]]!r} seems to lack "
            "its leading zeros, as the next row's time would be earlier. Save all with three digits"
        )


def _find_fraction_format(table: Table, time: int, usual_format: str | None) -> str | None:
    """Return the format of digits with a fraction of a second, as HL7 and a GPS write them."""
    if not all(map(_DIGITS_AND_FRACTION.fullmatch, table.first_cells(time))):
        return None
    wholes = [cell.partition(".")[0] for cell in table.text(time).categories]
    if not all(map(str.isdecimal, wholes)):
        return None
    form = find_digit_format(np.array(wholes, np.int64), (usual_format or "").removesuffix(".%f"))
    return f"{form}.%f" if form and form.endswith("%S") else None


def _query_dotted(table: Table, time: int, numbers: np.ndarray) -> None:
    """Ask about numbers that go from 8.59 to 9.00, as times of day do."""
    digits = np.rint(100 * numbers)
    minutes = digits // 100 * 60 + digits % 100
    n_uneven = count_uneven(np.diff(minutes) % (24 * 60))
    if (digits % 100 < 60).all() and n_uneven < count_uneven(np.diff(digits) % 2400):
        raise Question(
            f"{table.call(time)} may have hours and minutes, minutes and seconds, or decimals",
            {"time_format": "%H.%M"},
            {"time_format": "%M.%S"},
            {"time_unit": "s"},
        )


def _find_stopwatch_format(table: Table, time: int, heading: str) -> str | None:
    """Return the format of times such as 09:59, if their heading says that they have seconds."""
    first = "".join(table.first_cells(time)[:1])
    if not re.fullmatch(r"\d+:\d\d", first):
        return None
    if _MINUTES_HEADING.search(heading):
        return "%M:%S"
    is_stopwatch = "elapsed" in heading.lower() or headings.unit_in(heading) in (1, 60)
    if is_stopwatch and "h:m" not in heading.lower():
        raise Question(
            f"times such as {first!r} may count minutes and seconds, or hours and minutes",
            {"time_format": "%M:%S"},
            {"time_format": "%H:%M"},
        )
    return None


def _clock_cells(table: Table, column: int, as_text: bool) -> Any:
    values = table.frame[column]
    is_typed = values.dtype.kind in "iufmM" and not (values.isna() | values.isin([np.inf])).any()
    if is_typed and (not as_text or values.dtype.kind == "M"):
        return pd.Index(values)
    return np.asarray(table.filled_text(column, "time"))


def are_serial_days(times: np.ndarray, may_be_elapsed: bool = False) -> bool:
    """Return whether times are days since 1900, or shares of one, in steps of a round time.

    If they `may_be_elapsed`, they may also count on from 0.
    """
    distinct = np.unique(times[:_FIRST_ROWS])  # a table of tags repeats each
    if len(distinct) < 3:
        return False
    seconds = np.median(np.diff(distinct)) * TIME_UNITS["d"]
    if 30_000 < times[0] < 60_000:
        return bool(0 < seconds < 1.5 or np.isclose(seconds, _ROUND_SECONDS, rtol=0.01).any())
    is_round = np.isclose(seconds, [1, *_ROUND_SECONDS], rtol=0.001).any()
    return bool(is_round and distinct[0] >= 0 and (distinct[-1] < 1 or may_be_elapsed))


def measure_clocks(
    stamps: Stamps, edges: np.ndarray, lines: Sequence[int] | np.ndarray
) -> list[Clock]:
    """Return each series' clock, and tell of the first gap, restart or lost sample."""
    clocks = split_clocks(stamps, edges.tolist())
    for first, clock in zip(edges, clocks, strict=False):
        if clock.breaks.size:
            row = first + clock.breaks[0]
            is_restart = stamps.times[row] < stamps.times[row - 1]
            what = "The clock restarts at" if is_restart else "Time has a gap before"
            warn(f"{what} line {lines[row]}, which no window will span.", ReadingWarning)
            break
    repeats = np.setdiff1d(np.flatnonzero(np.diff(stamps.times) == 0) + 1, edges)
    is_slow = all((clock.hertz or math.inf) < _SLOW_RATE for clock in clocks)
    if is_slow and 0 < _FEW_REPEATS * len(repeats) < len(stamps):
        warn(
            f"Line {lines[repeats[0]]} repeats the time before it ({len(repeats):,} in all). Each "
            "is a time step. If sorting has mixed the hours in which summer time ends, save the "
            "times with their zone.",
            ReadingWarning,
        )
    if n_lost := sum(clock.n_lost for clock in clocks):
        warn(
            f"By the clock, {n_lost} single samples or packets were lost beside the "
            f"{len(stamps)} rows. Nothing is filled in, unless you resample (--resample).",
            ReadingWarning,
        )
    return clocks


def tell_of_sorting(table: Table, order: np.ndarray, series: np.ndarray) -> None:
    """Warn if sorting moved some rows among many in order, as then their times may be wrong."""
    is_within = np.diff(series[order]) == 0
    rows = order[1:][is_within & (np.diff(order) < 0)]
    if 0 < len(rows) < _MOST_MOVED * is_within.sum():
        warn(
            f"By their times the rows are out of order, as at {table.place(rows.min())}, and have "
            "been sorted. If they were in the right order, mend the times.",
            ReadingWarning,
        )
