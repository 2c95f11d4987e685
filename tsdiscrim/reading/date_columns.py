"""A clock in two columns, of dates and of times of day; and dates that cannot be joined to one."""

import re

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.date_and_time import DIGIT_TIME, are_days, are_times_of_day
from tsdiscrim.data.dates import find_digit_format
from tsdiscrim.reading.clocks import are_dotted, are_serial_days, clock_heading
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.support.text import fold, listed

_MONTH = re.compile(r"\d\W?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_ZONE = re.compile(r"time ?zone|tz|(utc|gmt|tz|time ?zone) ?offset.*")
_OFFSET = re.compile(r"(UTC|GMT)?[+-][01]\d:(00|30|45)")


def pair_date_and_time(table: Table, clock: int, others: list[int]) -> tuple[int, int] | None:
    """Return a column of dates and one of their times of day, if a clock is either of those."""
    for other in others:
        for date, time in ((clock, other), (other, clock)):
            dates, times = table.first_cells(date), table.first_cells(time)
            if are_days(dates) and (
                _are_times_of_day(table, time, times) or _are_hours(table, time, date)
            ):
                return date, time
    return None


def find_hours(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that are headed as the hour of a day, or rise as 08.58, 08.59 do."""
    return [at for at in columns if headings.is_hour(table.keys[at]) or are_dotted(table, at)]


def _are_hours(table: Table, time: int, date: int) -> bool:
    """Return whether a column has whole hours, of which a date has several."""
    hours = table.numbers_if_all(time)
    if hours is None or not headings.are_whole(hours) or not 0 <= hours.min() <= hours.max() <= 24:
        return False
    n_times = len(table) - table.frame.duplicated([date, time]).sum()
    return bool(n_times >= 2 * table.frame[date].nunique())


def find_unjoined_dates(table: Table, clock: int, others: list[int]) -> list[int]:
    """Return the columns that seem to hold the dates of a clock that has none itself."""
    times, found = table.first_cells(clock), []
    for column in others:
        heading, cells = headings.plain_heading(table.keys[column]), table.first_cells(column)
        is_dates = "date" in heading.split() or (heading == "day" and _MONTH.search("".join(cells)))
        if not is_dates:
            continue
        numbers = as_numbers(times)  # a spreadsheet keeps a time as a share of its day
        are_shares = numbers.size and numbers.max() <= 1 and are_serial_days(numbers)
        if are_shares or _are_times_of_day(table, clock, times):
            found.append(column)
    return found


def refuse_unjoined_dates(table: Table, clock: int, others: list[int]) -> None:
    """Refuse dates that change beside times of day, but could not be joined to them."""
    for column in find_unjoined_dates(table, clock, others):
        if table.frame[column].nunique(dropna=False) > 1:
            table.filled_text(column, "date")
            raise unjoined_dates_error(table, column)


def unjoined_dates_error(table: Table, column: int) -> ValueError:
    """Return the error for one of `find_unjoined_dates`, once its dates have changed."""
    return ValueError(
        f"{table.call(column)} has dates such as {table.first_cells(column)[0]!r}, which cannot be "
        "joined to the times. Spell them as 2024-03-14; or if no day is skipped, leave them out "
        "(--ignore-column)"
    )


def refuse_half_days(table: Table, time: int, others: list[int]) -> None:
    """Refuse AM and PM in the column after the times, which would be read as all before noon."""
    if time + 1 in others and set(map(fold, table.first_cells(time + 1))) <= {"am", "pm"}:
        raise ValueError(
            f"{table.call(time + 1)} has the AM or PM of the times; save both in one column"
        )


def is_zone(table: Table, column: int) -> bool:
    """Return whether a column is headed or spelt as the time zone of each row."""
    is_headed = _ZONE.fullmatch(headings.plain_heading(table.keys[column]))
    return bool(is_headed) or all(map(_OFFSET.fullmatch, table.first_cells(column)))


def refuse_mixed_zones(table: Table, time: int, others: list[int]) -> None:
    """Refuse a column that gives rows different zones, as it is not applied to their times."""
    for column in others:
        if is_zone(table, column):
            zones = [zone for zone in table.text(column).categories if zone]
            if len(zones) > 1:
                raise ValueError(
                    f"{table.call(column)} has the zones {listed(zones, 3)}. Save each with its "
                    f"time in {table.call(time)}, as in 08:00+01:00; or if those times are all of "
                    "one zone, leave it out (--ignore-column)"
                )


def _are_times_of_day(table: Table, column: int, cells: list[str]) -> bool:
    if not all(map(DIGIT_TIME.fullmatch, cells)) or headings.unit_in(clock_heading(table, column)):
        return are_times_of_day(cells)
    if (numbers := table.numbers_if_all(column)) is None:
        return False
    has_dotted_minutes = numbers.max() < 24 and not all(map(str.isdecimal, cells))
    digits = (np.rint(100 * numbers) if has_dotted_minutes else numbers).astype(int)
    if find_digit_format(digits, None) in ("%H%M", "%H%M%S"):
        return True
    # A plain count would soon have 60 minutes or seconds, unless it has only just begun.
    hours = digits // (10_000 if digits.max() > 9999 or len(cells[0]) == 6 else 100)
    is_valid = (digits % 100 < 60) & (digits // 100 % 100 < 60) & (hours < 24)
    is_padded = all(len(cell) in (4, 6) and cell.startswith("00") for cell in cells)
    return bool(is_valid.all() and (hours.max() > 0 or is_padded))
