"""Live rows of tag, time and value, put on the clock that the training's tags had."""

import math

from tsdiscrim.data.headings import is_same_unit
from tsdiscrim.data.rates import exact_rate
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.tag_clock import TagClock
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.live_cells import LiveStamps, LiveValues, OneId, Remarks, Skips
from tsdiscrim.reading.live_order import LiveOrder, TagRow
from tsdiscrim.reading.live_steps import LiveSteps
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.qualities import Quality
from tsdiscrim.reading.quantities import check_units, split_quantity
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.tag_columns import find_tag_columns
from tsdiscrim.support.text import fold, is_number, listed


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
        self._values = LiveValues(table, options.missing, stored.units)
        self._descriptions: dict[tuple[str, int], str] = {}
        self._remarks = Remarks()
        self._id = OneId(self._columns.keys.get("id"))
        left_out = [*options.ignore_columns, *stored.form.get("ignore_columns", ())]
        self._twins = set(left_out) - set(self._names)  # P may be left out, and p a channel
        left_out.append(options.label_column or stored.form.get("label_column", "label"))
        self._left_out = {fold(str(name)) for name in left_out}
        self._skips = skips
        self._rows: list[TagRow] = []
        period = None if stored.rate is None else stored.rate.period
        clock = TagClock(period, {}) if stored.tags is None else stored.tags.clock
        if options.resample is not None:
            clock = TagClock(1 / exact_rate(options.resample), clock.holds)
        steps = LiveSteps(
            clock, self._names, clock.period or period or 0.0, options.resample is not None
        )
        self._order = LiveOrder(steps, self._names, self._stamps, self._remarks, skips)

    def add(self, line: int, cells: list[str]) -> None:
        """Take the cells of a line that is as wide as a row."""
        columns = self._columns
        tag = " ".join(cells[at] for at in (*columns.prefixes, columns.tag))
        if tag in self._twins:
            return
        marks = columns.qualities.items()
        is_bad = any(self._remarks.is_bad(line, cells[at], Quality(at, good)) for at, good in marks)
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
            if is_number(number) and key not in self._values.units:
                self._values.units[key] = unit  # a tag's first reading settles whether it has one
                check_units({key: unit} if unit else {}, {}, self._names)
            values = self._values.parse(line, [cells[column]], [key], is_stamped=True)
            if values is None:
                self._skips.add(line)
                return
            self._id.check(line, cells)
            value = math.nan if is_bad else values[0]
            self._rows.append(TagRow(line, channel, value, self._stamps.find(cells)))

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
        return self._order.add(rows) if rows else []

    def close(self) -> list[Recording]:
        """Return the time steps that still wait."""
        return self.take() + self._order.close()
