"""Live rows of tag, time and value, put on the clock that the training's tags had."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.headings import is_same_unit
from tsdiscrim.data.names import Names
from tsdiscrim.data.rates import exact_rate
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.data.tag_clock import TagClock
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.live_cells import LiveStamps, LiveValues, OneId, Remarks, Skips
from tsdiscrim.reading.live_steps import MOST_LATE_ROWS, LiveSteps
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import split_quantity
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.tag_columns import find_tag_columns
from tsdiscrim.support.text import fold, is_number, listed


class _Row(NamedTuple):
    line: int
    channel: int
    value: float
    stamp: str


class _Stamped(NamedTuple):
    """A row, and its place among the stamps that were read with it."""

    row: _Row
    stamps: Stamps
    number: int

    @property
    def time(self) -> float:
        """Its time, in the unit of the stamps."""
        return float(self.stamps.times[self.number])


class LiveTags:
    """Collects readings into time steps. A step is ready once a later one has begun."""

    has_times = True

    def __init__(
        self, table: Table, options: FileOptions, expected: Expected, skips: Skips
    ) -> None:
        """Find the columns' roles, by a table of the first rows."""
        stored = expected.layout
        if not expected.names:
            raise ValueError("tags are matched by name, but the model's channels have no names")
        self._table, self._columns = table, find_tag_columns(table, options, stored)
        self._names = tuple(expected.names)
        self.channels = [f"the tag {name!r}" for name in self._names]
        self._numbers = {fold(name): number for number, name in enumerate(self._names)}
        self._numbers |= {name: number for number, name in enumerate(self._names)}
        self._stamps = LiveStamps(table, self._columns.time, self._columns.date, options, stored)
        self._values = LiveValues(table.decimal, options.missing, stored.units)
        self._descriptions: dict[tuple[str, int], str] = {}
        self._remarks = Remarks()
        self._id = OneId(self._columns.keys.get("id"))
        left_out = [*options.ignore_columns, *stored.form.get("ignore_columns", ())]
        left_out.append(options.label_column or stored.form.get("label_column", "label"))
        self._left_out = {fold(str(name)) for name in left_out}
        self._skips = skips
        self._rows: list[_Row] = []
        self._doubtful: list[_Stamped] = []
        self._ahead: _Stamped | None = None
        self._latest_stamps = Stamps(pd.Index([]), np.empty(0), None)  # for their summer time
        period = None if stored.rate is None else stored.rate.period
        clock = TagClock(period, {}) if stored.tags is None else stored.tags.clock
        if options.resample is not None:
            clock = TagClock(1 / exact_rate(options.resample), clock.holds)
        self._steps = LiveSteps(
            clock, self._names, clock.period or period or 0.0, options.resample is not None
        )

    def add(self, line: int, cells: list[str]) -> None:
        """Take the cells of a line that is as wide as a row."""
        columns, tag = self._columns, cells[self._columns.tag]
        marks = columns.qualities.items()
        is_bad = any(self._remarks.is_bad(line, cells[at], good) for at, good in marks)
        for column in columns.values:
            name = columns.channel_name(self._table, tag, column)
            if (channel := self._numbers.get(name, self._numbers.get(fold(name)))) is None:
                is_empty = cells[column].lower() in MISSING
                if not (is_empty or self._left_out & {fold(tag), fold(name)}):
                    self._remarks.tell(
                        name,
                        f"The tag {name!r} is left out; the model knows {listed(self._names, 3)}.",
                    )
                continue
            key = fold(name)
            if not self._is_described_as_before(line, key, cells):
                continue
            number, unit = split_quantity(cells[column].replace(self._table.decimal, "."))
            if is_number(number):  # a tag's first reading settles whether it has a unit
                self._values.units.setdefault(key, unit)
            values = self._values.parse(line, [cells[column]], [key], is_stamped=True)
            if values is None:
                self._skips.add(line)
                return
            self._id.check(line, cells)
            value = math.nan if is_bad else values[0]
            self._rows.append(_Row(line, channel, value, self._stamps.find(cells)))

    def _is_described_as_before(self, line: int, channel: str, cells: list[str]) -> bool:
        """Return whether a row has the unit, the machine and so on that its tag had at first."""
        for column in self._columns.descriptions:
            is_unit = column == self._columns.unit
            if not (word := cells[column]):
                if not is_unit:  # what is empty at first may later tell of an error
                    self._descriptions.setdefault((channel, column), "")
                continue
            usual = (self._values.units.get(channel) or word) if is_unit else word
            usual = self._descriptions.setdefault((channel, column), usual)
            if not (is_same_unit(word, usual) if is_unit else word == usual):
                place = f"Line {line} has {word!r} in {self._table.call(column)}"
                self._remarks.tell(
                    word, f"{place}, where its tag had {usual!r}; such rows are left out."
                )
                return False
        return True

    def take(self) -> list[Recording]:
        """Return the time steps that are ready."""
        rows, self._rows = self._rows, []
        if not rows:
            return []
        stamps = self._stamps.read([row.stamp for row in rows])
        if not math.isnan(stamps.times[-1]):
            self._latest_stamps = stamps
        ready = []
        for number, row in enumerate(rows):
            if math.isnan(stamps.times[number]):
                self._skips.add(row.line)
            else:
                for reading in self._confirm(_Stamped(row, stamps, number)):
                    ready += self._follow(reading)
        return ready + self._take_steps(is_last=False)

    def _confirm(self, new: _Stamped) -> list[_Stamped]:
        """Return the readings to go on with. One that is days ahead waits for the next."""
        ahead, self._ahead = self._ahead, None
        if ahead is not None and self._steps.is_far_ahead(new.time):
            return [ahead, new]
        if ahead is not None:
            line = ahead.row.line
            self._remarks.tell("ahead", f"The time in line {line} is far ahead; it is left out.")
        elif self._steps.is_far_ahead(new.time):
            self._ahead = new
            return []
        return [new]

    def _follow(self, new: _Stamped) -> list[Recording]:
        """Take a reading. One from the past waits, until others show whether the clock restarts."""
        is_old = self._steps.is_old(new.row.channel, new.time)
        if not is_old and (not self._doubtful or self._steps.is_current(new.time)):
            self._give_up_doubtful()
            self._place(new)
            return []
        runs_on = any(
            old.row.channel == new.row.channel and old.time < new.time for old in self._doubtful
        )
        self._doubtful.append(new)
        if not runs_on and len(self._doubtful) <= MOST_LATE_ROWS + len(self._names):
            return []
        ready = self._take_steps(is_last=True)
        self._remarks.tell("restart", f"The clock goes back at line {self._doubtful[0].row.line}.")
        for reading in self._doubtful:
            self._place(reading)
        self._doubtful = []
        return ready

    def _give_up_doubtful(self) -> None:
        for reading in self._doubtful:
            if self._steps.is_old(reading.row.channel, reading.time):
                self._tell_of_late(reading.row)
            else:
                self._place(reading)
        self._doubtful = []

    def _place(self, reading: _Stamped) -> None:
        row = reading.row
        if not self._steps.add(row.channel, row.value, row.stamp, reading.stamps, reading.number):
            self._tell_of_late(row)
        elif remark := self._steps.remark:
            name = self._names[row.channel]
            self._remarks.tell(remark, f"At line {row.line}, the tag {name!r} {remark}.")

    def _tell_of_late(self, row: _Row) -> None:
        name = self._names[row.channel]
        late = f"At line {row.line}, the tag {name!r} is several steps late"
        self._remarks.tell(f"late {name}", f"{late}; such readings are left out.")

    def close(self) -> list[Recording]:
        """Return the time steps that still wait."""
        ready = self.take()
        if self._ahead is not None:
            ready += self._follow(self._ahead)
        self._give_up_doubtful()
        return ready + self._take_steps(is_last=True)

    def _take_steps(self, is_last: bool) -> list[Recording]:
        steps = self._steps
        origin = steps.origin
        times, values, spellings = steps.take(is_last)
        if origin is None or not len(times):
            return []
        if steps.clock.period is None:
            stamps = self._stamps.parse(spellings)
        else:
            stamps = origin[np.zeros(len(times), int)].later_by(times / (origin.unit or 1))
            stamps = stamps.with_offsets_of(self._latest_stamps, -1)
        return [Recording._of(values, Names(self._names), Clock(stamps=stamps).as_spelt())]
