"""Time stamps: numbers, dates, times of day or durations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.dates import read_dates, read_offsets, seconds_east
from tsdiscrim.data.headings import unit_in
from tsdiscrim.support.text import is_number

_HOUR = 3600
_BRITAIN = "Europe/London"  # whose winter time looks like UTC
_FIRST_DATE = 5e8  # seconds since 1970; fewer count from the start of a day or of a recording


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
    offsets: np.ndarray | None = None
    """If they were text with a zone: the seconds by which each was ahead of UTC."""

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
        offsets = None if self.offsets is None else self.offsets[rows]
        form = self.time_format, self.shows_spellings, offsets
        return Stamps(self.values[rows], self.times[rows], self.unit, spellings, *form)

    def later_by(self, elapsed: np.ndarray) -> "Stamps":
        """Return each stamp some time later, in the unit of `times`."""
        is_dated = self.values.dtype.kind in "mM"
        shifts = pd.to_timedelta(elapsed, "s").round("us") if is_dated else elapsed
        values, times = self.values + shifts, self.times + elapsed
        return replace(self, values=values, times=times, spellings=None, shows_spellings=False)

    def with_offsets_of(self, other: "Stamps", rows: np.ndarray | int) -> "Stamps":
        """Return these stamps with the summer time of some rows of others."""
        if other.offsets is None:
            return self
        return replace(self, offsets=np.broadcast_to(other.offsets[rows], len(self)))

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
        local = Stamps.of(dates.tz_convert(zone or dates.tz).tz_localize(None)).times
        return local + self._summer_shifts(zone or self.zone or "")

    def _summer_shifts(self, zone: str) -> np.ndarray | float:
        """Return the hour by which stamps such as 10:00+02:00 differ from a zone of +01:00.

        A mere offset does not know summer time, but the stamps do, unless they are in UTC.
        """
        if self.offsets is None or not (zone.startswith("UTC") or zone == _BRITAIN):
            return 0.0
        if zone == _BRITAIN:  # it may also have been West Africa, whose clocks never change
            return np.where(self.offsets == _HOUR, _HOUR * ~self._are_in_summer(), 0)
        shifts = self.offsets - seconds_east(zone)
        is_shifted = (np.abs(shifts) == _HOUR) & (self.offsets != 0)
        return np.where(is_shifted & (self._are_in_summer() if zone == "UTC" else True), shifts, 0)

    def _are_in_summer(self) -> np.ndarray:
        """Mark the dates at which Europe has summer time."""
        british = self.values.tz_convert(_BRITAIN).tz_localize(None)
        return np.asarray(british > self.values.tz_convert(None))

    @property
    def zone(self) -> str | None:
        """The name of their time zone, or else the first one's offset from UTC; or None."""
        if not (self.has_zone and len(self)):
            return None
        if self.offsets is not None and self.offsets[0] == _HOUR and self[:1]._are_in_summer()[0]:
            return _BRITAIN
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
    usual_format: str | None = None,
) -> Stamps:
    """Read a column of times. One that cannot be read has the time NaN.

    The `usual_format`, of other stamps from the same source, settles a doubt about day and month.
    """
    if cells.dtype.kind in "iufmM" and not (time_format and cells.dtype.kind in "iuf"):
        return Stamps.of(pd.Index(cells), unit or unit_in(heading))
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)  # series tend to share stamps
    texts = pd.Index(list(map(str, distinct)), dtype=object)
    spellings = np.asarray(texts)[codes]
    if is_number(texts[0]) and not time_format:
        numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")[codes]
        numeric = Stamps.of(numbers, unit or unit_in(heading))
        return Stamps(numeric.values, numeric.times, numeric.unit, spellings)

    form, dates = read_dates(texts, time_format, usual_format)
    dated = Stamps.of(dates[codes])
    offsets = read_offsets(texts)[codes] if dated.has_zone else None
    return Stamps(dated.values, dated.times, 1.0, spellings, form, offsets=offsets)


def read_stamps(
    cells: np.ndarray | pd.Index, place: Callable[[int], str], heading: str = "", **options: Any
) -> Stamps:
    """Like `parse_stamps`, but refuse a time that cannot be read. `place` names a row."""
    stamps = parse_stamps(cells, heading, **options)
    if (is_bad := ~np.isfinite(stamps.times)).any():
        row = int(is_bad.argmax())
        fault = f"{place(row)}: cannot read {str(cells[row])!r} as a time"
        if not is_bad.all():
            other = str(cells[int(is_bad.argmin())])
            raise ValueError(f"{fault} in the spelling of {other!r}; use one spelling throughout")
        raise ValueError(
            f"{fault}; state its spelling, as by --time-format '%d.%m.%Y %H:%M' "
            "(in Python: time_format)"
        )
    return stamps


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
