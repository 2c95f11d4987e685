"""Live rows that are a time step each, with a column for each channel."""

from typing import NamedTuple

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.live_clock import SlipFilter
from tsdiscrim.data.names import Names, channel_order, name_channels
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.recording import Recording
from tsdiscrim.reading.channel_qualities import find_units
from tsdiscrim.reading.layout import Expected, Layout
from tsdiscrim.reading.live_cells import LiveStamps, LiveValues, OneId, Remarks, Skips
from tsdiscrim.reading.machines import find_machines
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import check_units, find_unit
from tsdiscrim.reading.roles import decide_layout
from tsdiscrim.reading.sparse_states import LiveState
from tsdiscrim.reading.table import Table
from tsdiscrim.support.text import fold


class _Row(NamedTuple):
    line: int
    samples: np.ndarray
    stamp: str


class LiveColumns:
    """Turns the cells of rows into samples, in the order of the model's channels."""

    def __init__(
        self, table: Table, options: FileOptions, expected: Expected, skips: Skips
    ) -> None:
        """Find the columns' roles, by a table of the first rows."""
        layout = decide_layout(table, options, expected)
        columns = list(layout.samples)
        names = (
            name_channels(table.headings[column] for column in columns) if table.headings else None
        )
        order = channel_order(expected.names or None, names, "it")
        if len(columns) != expected.n_channels and not (expected.sound and len(columns) == 2):
            raise ValueError(
                f"its rows have {len(columns)} channels, but the model was fitted on "
                f"{expected.n_channels}; see --time-column and --ignore-column"
            )
        self._columns = columns if order is None else [columns[place] for place in order]
        self.channels = list(map(table.call, self._columns))
        self._names = Names(tuple(expected.names) or None)
        self._keys = list(map(fold, expected.names)) or list(map(str, range(len(columns))))
        beside = find_units(layout)
        found = (
            find_unit(table.first_cells(at)) or "".join(table.units[at : at + 1]) or beside.get(at)
            for at in self._columns
        )
        units = {key: unit for key, unit in zip(self._keys, found, strict=False) if unit}
        check_units(units, expected.layout.units, expected.names)
        self._values = LiveValues(table, options.missing, expected.layout.units | units)
        held = expected.layout.count_held_steps()
        self._states = {
            number: LiveState(name, held.get(fold(name), 0))
            for number, name in enumerate(expected.names or self._keys)
        }
        self._ids = [OneId(_find_id(table, expected.layout))]
        machines = find_machines(table, layout, expected.layout)
        self._ids += [OneId(column, may_change=is_known) for column, is_known in machines.items()]
        self._stamps = None
        if (time := layout.position("time")) is not None:
            self._stamps = LiveStamps(
                table, time, layout.position("date"), options, expected.layout
            )
        self._qualities = [
            quality for quality in layout.qualities if set(quality.channels) & set(columns)
        ]
        self._remarks = Remarks()
        self._rate = options.rate
        self.has_times = self._stamps is not None or self._rate is not None
        self._skips = skips
        self._slips: SlipFilter[_Row] = SlipFilter()
        self._rows: list[_Row] = []

    def add(self, line: int, cells: list[str]) -> None:
        """Take the cells of a line that is as wide as a row."""
        texts = [cells[column] for column in self._columns]
        samples = self._values.parse(line, texts, self._keys, self._stamps is not None)
        if samples is None:
            self._skips.add(line)
            return
        for one_id in self._ids:
            one_id.check(line, cells)
        is_bad = np.zeros(len(samples), bool)
        for quality in self._qualities:
            if self._remarks.is_bad(line, cells[quality.column], quality):
                is_bad |= np.isin(self._columns, quality.channels)
        samples[is_bad] = np.nan
        for channel, state in list(self._states.items()):
            samples[channel] = state.read(samples[channel], texts[channel], is_bad[channel])
            if not state.may_be_state:
                del self._states[channel]
        self._rows.append(_Row(line, samples, self._stamps.find(cells) if self._stamps else ""))

    def take(self) -> list[Recording]:
        """Return the samples that are ready."""
        rows, self._rows = self._rows, []
        if self._stamps is not None and rows:
            times = self._stamps.read([row.stamp for row in rows]).times
            rows, slipped = self._slips.add(rows, times.tolist())
            for row in slipped:
                self._skips.add(row.line)
        return self._as_recordings(rows)

    def close(self) -> list[Recording]:
        """Return the samples that still wait."""
        return self.take() + self._as_recordings(self._slips.close())

    def _as_recordings(self, rows: list[_Row]) -> list[Recording]:
        if not rows:
            return []
        values = np.column_stack([row.samples for row in rows])
        clock = Clock(Rate(1 / self._rate) if self._rate else None)
        if self._stamps is not None:
            clock = Clock(clock.rate, self._stamps.parse([row.stamp for row in rows])).as_spelt()
        return [Recording._of(values, self._names, clock)]


def _find_id(table: Table, trained: Layout) -> int | None:
    """Return the column that told the training's recordings apart, if these rows have it."""
    if (position := trained.position("id")) is None:
        return None
    if trained.headings and table.headings:
        return next(iter(table.headed(fold(trained.headings[position]))), None)
    return position if table.width == trained.width else None
