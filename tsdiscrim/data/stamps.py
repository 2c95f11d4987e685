"""Time stamps: numbers, dates, times of day or durations."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsdiscrim.data.headings import unit_in
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import is_number

_FIRST_DATE = 5e8  # seconds since 1970; fewer count from the start of a day or of a recording
_STAMP = re.compile(r"\d:\d\d|\d[-/.]\w+[-/.]\d")
_DURATION = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?(\.\d+)?")
_FRACTION = re.compile(r"(?<=\d:\d\d:\d\d)(?::(\d{1,3})$|[:,](\d+))")
_SHORT_YEAR = re.compile(r"^(\d\d?[-/.]\w{1,3}[-/.])(\d\d)\b")
_HALF_DAY = re.compile(r"\s*([AP])\.?M\.?$", re.IGNORECASE)
_ZONE_NAME = re.compile(r" ?\[.*\]$")
_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d:?(\d\d)?)$")


@dataclass(frozen=True, eq=False)
class Stamps:
    """The times of some rows."""

    values: pd.Index
    """The times in the type that they came in: numbers, dates or durations."""
    times: np.ndarray
    """The times as numbers. Dates and durations are in seconds; numbers keep their unit."""
    unit: float | None
    """The seconds in one of `times`, if that is known."""
    spellings: np.ndarray | None = None
    """The times as a file spells them, if it has them as text."""
    time_format: str | None = None
    shows_spellings: bool = False
    """Whether tables are to have the spellings, as those of the commands do."""

    @classmethod
    def of(cls, values: pd.Index, unit: float | None = None) -> "Stamps":
        """Wrap typed times. Numbers may have a `unit`."""
        values = values.to_timestamp() if isinstance(values, pd.PeriodIndex) else values
        if values.dtype.kind in "mM":
            tick = np.timedelta64(1, values.unit) / np.timedelta64(1, "s")
            return cls(values, np.where(values.isna(), np.nan, values.asi8 * tick), 1.0)
        times = values.to_numpy(np.float64, na_value=np.nan)
        return cls(values, times, unit or _unit_since_1970(times))

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray | slice) -> "Stamps":
        spellings = None if self.spellings is None else self.spellings[rows]
        form = self.time_format, self.shows_spellings
        return Stamps(self.values[rows], self.times[rows], self.unit, spellings, *form)

    def shown(self, rows: np.ndarray | slice) -> pd.Index:
        """Return the times of some rows, for a table."""
        if self.shows_spellings and self.spellings is not None:
            return pd.Index(self.spellings[rows], dtype=object)
        return self.values[rows]

    def time_between(self, row: int, later: int) -> float:
        """Return the seconds between two rows, or the clock's units if those are unknown."""
        return float((self.times[later] - self.times[row]) * (self.unit or 1))

    def local_dates(self, zone: str | None) -> np.ndarray | None:
        """Return the seconds since 1970 by a zone's calendar, if the times are dates.

        Dates that have no zone are taken as they stand, and so are all if no zone is given.
        """
        seconds = self.times * (self.unit or np.nan)
        if not (len(seconds) and seconds[0] > _FIRST_DATE):
            return None
        if zone and self.values.dtype.kind in "iuf":
            dates = pd.to_datetime(seconds, unit="s", utc=True)
        elif self.has_zone:
            dates = self.values
        else:
            return seconds
        return Stamps.of(dates.tz_convert(zone or dates.tz).tz_localize(None)).times

    @property
    def zone(self) -> str | None:
        """The name of their time zone, or else the first one's offset from UTC; or None."""
        if not (self.has_zone and len(self)):
            return None
        name = getattr(self.values.tz, "key", None) or getattr(self.values.tz, "zone", None)
        return name or str(timezone(self.values[0].utcoffset()))

    @property
    def has_zone(self) -> bool:
        """Whether they are dates with a time zone."""
        return getattr(self.values, "tz", None) is not None


def parse_stamps(
    cells: np.ndarray | pd.Index,
    heading: str = "",
    time_format: str | None = None,
    unit: float | None = None,
) -> Stamps:
    """Read a column of times. One that cannot be read has the time NaN."""
    if cells.dtype.kind in "iufmM" and not (time_format and cells.dtype.kind in "iuf"):
        return Stamps.of(pd.Index(cells), unit or unit_in(heading))
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)  # series tend to share stamps
    texts = pd.Index(list(map(str, distinct)), dtype=object)
    spellings = np.asarray(texts)[codes]
    if is_number(texts[0]) and not time_format:
        numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")[codes]
        numeric = Stamps.of(numbers, unit or unit_in(heading))
        return Stamps(numeric.values, numeric.times, numeric.unit, spellings)

    readings = {
        form: Stamps.of(dates[codes]) for form, dates in _read_dates(texts, time_format).items()
    }
    # Of two readings, consecutive days are likelier than the same day of each month.
    form, *rivals = sorted(readings, key=lambda form: _count_flaws(readings[form].times))
    best = readings[form]
    for rival in rivals:
        other = readings[rival].times
        if np.isfinite(other).all() and (other.argsort() != best.times.argsort()).any():
            raise Question(
                f"dates such as {texts[0]!r} may have the day or the month first, and the order "
                "of the samples depends on it",
                *({"time_format": choice} for choice in (form, rival)),
            )
    return Stamps(best.values, best.times, 1.0, spellings, form)


def read_stamps(
    cells: np.ndarray | pd.Index, place: Callable[[int], str], heading: str = "", **options: Any
) -> Stamps:
    """Like `parse_stamps`, but refuse a time that cannot be read. `place` names a row."""
    stamps = parse_stamps(cells, heading, **options)
    if (is_bad := ~np.isfinite(stamps.times)).any():
        row = int(is_bad.argmax())
        raise ValueError(
            f"{place(row)}: cannot read {str(cells[row])!r} as a time; use one spelling "
            "throughout, and if it is unusual state it, as by --time-format '%d.%m.%Y %H:%M' "
            "(in Python: time_format)"
        )
    return stamps


def are_stamps(cells: Sequence[Any]) -> bool:
    """Return whether some cells are all spelt like dates or times of day."""
    return len(cells) > 0 and all(_STAMP.search(str(cell)[:60]) for cell in cells)


def _read_dates(texts: pd.Index, time_format: str | None) -> dict[str | None, pd.Index]:
    """Return the dates or durations of each way to read some text, by its format."""
    for pattern, replacement in (
        (_ZONE_NAME, ""),
        # A colon stands before a count of milliseconds.
        (_FRACTION, lambda match: f".{match[2] or match[1].zfill(3)}"),
        (_SHORT_YEAR, r"\g<1>20\2"),
    ):
        is_stated = pattern is _SHORT_YEAR and "%y" in (time_format or "")
        if pattern.search(texts[0]) and not is_stated:
            texts = texts.str.replace(pattern, replacement, regex=True)
    first = texts[0]
    if _DURATION.fullmatch(first) and not time_format:
        if first.count(":") == 1:
            texts = "0:" + texts if "." in first else texts + ":00"
        return {None: pd.to_timedelta(texts, errors="coerce")}

    zone = "UTC" if _OFFSET.search(first) else None
    readings = {}
    for form in [time_format] if time_format else _guess_formats(first):
        dates = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        readings[form] = dates.tz_convert(zone)
        if zone and (date := pd.to_datetime(first, format=form, errors="coerce")) is not pd.NaT:
            readings[form] = dates.tz_convert(date.tz)
    return readings


def _guess_formats(stamp: str) -> list[Any]:
    if re.match(r"\d{4}-\d\d-\d\d", stamp) and not _HALF_DAY.search(stamp):
        return ["ISO8601"]
    bare = _HALF_DAY.sub("", stamp)
    date = "2000-01-13 " if _DURATION.fullmatch(bare) else ""  # pandas guesses no time alone
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(date + bare, first) for first in (False, True)]
    forms = [form.partition(" ")[2] if date else form for form in guesses if form]
    forms = [form for form in forms if not re.match(r"%Y.%d", form)]
    if bare != stamp:
        half_day = " %p" if stamp[len(bare)].isspace() else "%p"
        forms = [form.replace("%H", "%I") + half_day for form in forms]
    return list(dict.fromkeys(forms)) or ["ISO8601"]


def _count_flaws(times: np.ndarray) -> tuple[int, float]:
    known = times[np.isfinite(times)]
    return len(times) - len(known), float(np.ptp(known)) if known.size else 0.0


def _unit_since_1970(times: np.ndarray) -> float | None:
    """Return the unit in which numbers are dates of our time, and a plausible step apart."""
    steps = np.abs(np.diff(times[:50]))
    if not steps.size:
        return None
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        if 1e9 < times[0] * unit < 4e9:
            # Microseconds since power-on pass through the same numbers, thousands at a step.
            step = float(np.median(steps)) * unit
            return unit if step <= 900 or step % 60 < 1 or step % 60 > 59 else None
    return None
