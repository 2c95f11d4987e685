"""Dates and times of day that stand in two columns, and together give whole stamps."""

import re
from collections.abc import Sequence

import numpy as np

from tsdiscrim.data.dates import are_stamps

# Whatever follows the time is for the reader of whole stamps to accept or refuse.
_TIME_OF_DAY = re.compile(
    r"([01]?\d|2[0-4])(:\d\d:\d\d[\d.,:]*|:\d\d|\.\d\d\.\d\d)(\s?[A-Za-z+-].*)?"
)
_MIDNIGHT = re.compile(r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? AM)$")
# Spreadsheets, databases and pandas give a time of day the first date of their calendars.
_DUMMY_DATE = re.compile(r"^[\d/.-]*(1899|1900|1904|1970)[\d/.-]*[ T]")
_SERIAL_DAY, _SERIAL_ORIGIN = re.compile(r"[3-5]\d{4}(\.0*)?"), np.datetime64("1899-12-30")
DIGIT_TIME = re.compile(r"\d+|\d\d?\.\d\d?|(\d{5,6})(\.\d+)")
_DAY = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)$")


def are_times_of_day(cells: Sequence[str]) -> bool:
    """Return whether some cells are all spelt like 08:15 or 8:15:00 AM."""
    return all(_TIME_OF_DAY.fullmatch(_DUMMY_DATE.sub("", cell)) for cell in cells)


def are_days(cells: Sequence[str]) -> bool:
    """Return whether some cells are all dates without a time of day."""
    return all(are_stamps([day]) and ":" not in day for day in map(_as_day, cells))


def _as_day(cell: str) -> str:
    """Spell a date without its time of 0, also if it is digits or a spreadsheet's number."""
    if _SERIAL_DAY.fullmatch(cell):
        return str(_SERIAL_ORIGIN + int(cell[:5]))
    return _DAY.sub(r"\1-\2-\3", _MIDNIGHT.sub("", cell))


def join_date_and_time(dates: Sequence[str], times: Sequence[str], n_digits: int = 0) -> list[str]:
    """Return whole stamps. A spreadsheet gives a date a time, and a time a date, which go.

    Times that are only digits have `n_digits`, or as many as the longest.
    """
    days = {date: _as_day(date) for date in set(dates)}
    width = max(n_digits, max(map(len, times)))
    clock = {time: _with_colons(_DUMMY_DATE.sub("", time), width) for time in set(times)}
    return [f"{days[date]} {clock[time]}" for date, time in zip(dates, times, strict=True)]


def _with_colons(time: str, width: int) -> str:
    if (match := DIGIT_TIME.fullmatch(time)) and match[1]:  # as a GPS gives it
        return _with_colons(match[1], 6) + match[2]
    if "." in time and match:
        return f"{float(time):05.2f}".replace(".", ":")
    if not time.isdecimal():
        return time.zfill(time.count(":") * 3 + 2)
    if width <= 2:
        return f"{time:0>2}:00"
    digits = time.zfill(6 if width > 4 else 4)
    return ":".join(re.findall("..", digits))
