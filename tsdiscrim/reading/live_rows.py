"""A table that is still being written, as from a serial port. Its first lines tell its layout."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

import numpy as np

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.live_clock import SlipFilter
from tsdiscrim.data.names import Names, as_names, channel_order
from tsdiscrim.data.rates import Rate
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.stamps import Stamps, parse_stamps
from tsdiscrim.reading.clocks import join_date_and_time, read_clock
from tsdiscrim.reading.delimited import read_delimited
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.live_head import FAULT_WORDS, FIRST_ROWS, is_reading, numbered, read_head
from tsdiscrim.reading.options import RECORDING, FileOptions
from tsdiscrim.reading.remembering import OF_FORM, OF_VALUES, complete
from tsdiscrim.reading.roles import decide_layout
from tsdiscrim.reading.spellings import BadSample, missing_numbers, parse_samples
from tsdiscrim.reading.table import Table
from tsdiscrim.support.checks import MAX_MAGNITUDE
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

Row = tuple[int, np.ndarray, str]
"""Its line's number, its samples and its stamp."""

_RUN_TOGETHER = re.compile(r"-?[\d.]*\d(\.\d*\.|-)[\d.-]+")  # the end of a torn row, and of another


class LiveRows:
    """Reads blocks of lines as a file's are read. What is no whole row is skipped, and counted."""

    def __init__(
        self, blocks: Iterator[list[str]], options: FileOptions, expected: Expected
    ) -> None:
        options = complete(options, expected.layout, OF_VALUES + OF_FORM)
        self._options = replace(options, layout=RECORDING, skip_rows=0, captures=False)
        self._options = replace(self._options, missing=(*self._options.missing, *FAULT_WORDS))
        self._has_had_words = False
        self._first_id: str | None = None
        self._expected = replace(expected, recording=True)
        self._blocks = numbered(blocks, options.skip_rows or 0)
        self._slips: SlipFilter[Row] = SlipFilter()
        self.n_skipped = self.first_skipped = 0
        self._head, self._dialect, self._rows = read_head(self._blocks, expected.n_channels or 1)
        self._width = len(self._split(self._rows[0]))
        top = [line for _, line in self._head]
        top = top[: top.index(self._rows[0]) + FIRST_ROWS // 2]
        first = next((at for at, line in enumerate(top) if self._is_header(line)), len(top))
        header = list(takewhile(self._is_header, top[first:]))
        if header:  # rows above it were left in the port by an earlier run
            self._head = self._head[first:]
        self._decide(header)

    def _decide(self, header: list[str]) -> None:
        """Find the columns' roles, by a header and the first rows."""
        options, expected = self._options, self._expected
        table = read_delimited("\n".join([*header, *self._rows, ""]), None, options, expected)
        layout = decide_layout(table, options, expected)
        columns = list(layout.samples)
        names = as_names(table.headings[column] for column in columns) if table.headings else None
        order = channel_order(expected.names or None, names, "it")
        if len(columns) != expected.n_channels and not (expected.sound and len(columns) == 2):
            raise ValueError(
                f"its rows have {len(columns)} channels, but the model was fitted on "
                f"{expected.n_channels}; see --time-column and --ignore-column"
            )
        self._columns = columns if order is None else [columns[place] for place in order]
        self._table = table
        self._time = layout.position("time")
        self._header = header
        self._id = self._find_id(table)
        self._date = layout.position("date")
        if self._time is not None:  # the first stamps settle how all are read
            self._first_stamps = self._read_first_stamps(self._time)

    def _read_first_stamps(self, time: int) -> Stamps:
        """Read those of the first rows whose stamps are not torn."""
        shapes = [re.sub(r"\d+", "0", cell) for cell in self._table.first_cells(time)]
        ((usual, _),) = Counter(shapes).most_common(1)
        table = self._table.without([row for row, shape in enumerate(shapes) if shape != usual])
        return read_clock(table, time, self._date, self._options, self._expected.layout.time_format)

    def _find_id(self, table: Table) -> int | None:
        """Return the column that told the training's recordings apart, if these rows have it."""
        trained = self._expected.layout
        if (position := trained.position("id")) is None:
            return None
        if trained.headings and table.headings:
            return next(iter(table.headed(fold(trained.headings[position]))), None)
        return position if table.width == trained.width else None

    @property
    def has_times(self) -> bool:
        """Whether the rows have a clock, or a stated rate."""
        return self._time is not None or self._options.rate is not None

    def describe(self) -> str:
        """Say which columns are the channels."""
        more = f" and {len(self._columns) - 10} more" if len(self._columns) > 10 else ""
        return f"the channels are {', '.join(map(self._table.call, self._columns[:10]))}{more}"

    def __iter__(self) -> Iterator[Recording]:
        """Yield the samples of each block that has any, in the order of the model's channels."""
        for block in chain([self._head], self._blocks):
            rows = []
            try:
                for number, line in block:
                    if row := self._parse(number, line):
                        rows.append(row)
            finally:  # the rows before one that is refused still count
                if rows := self._without_slips(rows):
                    yield self._as_recording(rows)
        if rows := self._slips.close():
            yield self._as_recording(rows)

    def _without_slips(self, rows: list[Row]) -> list[Row]:
        if self._time is None or not rows:
            return rows
        times = self._parse_times([stamp for *_, stamp in rows]).times
        rows, slipped = self._slips.add(rows, times.tolist())
        for number, *_ in slipped:
            self._skip(number)
        return rows

    def _split(self, line: str) -> list[str]:
        return self._dialect.split(self._dialect.tidy(line))

    def _is_header(self, line: str) -> bool:
        """Return whether a line is a row of names or units, rather than a boot message."""
        cells = self._split(line)
        words = [cell for cell in cells if cell and not is_reading(cell) and ":" not in cell]
        if not self._width - 1 <= len(words) <= len(cells) <= self._width:
            return False
        is_named = bool(set(map(fold, self._expected.names)) & set(map(fold, words)))
        return is_named or (len(words) > 1 and not any(map(is_number, cells)))

    def _parse(self, number: int, line: str) -> Row | None:
        cells = self._split(line)
        if line in self._header:  # a logger that restarts prints its header again
            return None
        if self._expected.names and set(map(fold, self._expected.names)) <= set(map(fold, cells)):
            self._decide([line])
            return None
        if len(cells) != self._width:
            self._skip(number)
            return None
        texts = [cells[column].replace(self._table.decimal, ".") for column in self._columns]
        try:
            samples = parse_samples(texts, self._options.missing)
        except BadSample:
            is_text = self._time is None and not any(map(is_reading, texts))
            if is_text or any(map(_RUN_TOGETHER.fullmatch, texts)):
                self._skip(number)
                return None
            samples = np.array([self._parse_cell(number, text) for text in texts])
        if self._id is not None:
            self._check_id(number, cells[self._id])
        return number, samples, self._find_stamp(cells)

    def _find_stamp(self, cells: list[str]) -> str:
        if self._time is None:
            return ""
        if self._date is None:
            return cells[self._time]
        width = max(map(len, self._table.first_cells(self._time)))
        time = cells[self._time]
        return join_date_and_time(
            [cells[self._date]], [time.zfill(width) if time.isdecimal() else time]
        )[0]

    def _check_id(self, line: int, name: str) -> None:
        self._first_id = self._first_id or name
        if name != self._first_id:
            raise ValueError(
                f"line {line} has the id {name!r} after {self._first_id!r}, but a stream is one "
                "recording. Start a run for each, or give predict the whole file."
            )

    def _parse_cell(self, line: int, text: str) -> float:
        """Read a cell of a row that is whole. What a sensor prints in place of a value is none."""
        try:
            return parse_samples([text], self._options.missing)[0]
        except BadSample:
            if not self._has_had_words:
                self._has_had_words = True
                warn(f"Line {line} has {text[:40]!r}, which is taken as missing.", ReadingWarning)
            return np.nan

    def _skip(self, line: int) -> None:
        self.n_skipped += 1
        if not self.first_skipped:
            self.first_skipped = line
            warn(f"Line {line} is no whole row; such lines are skipped.", ReadingWarning)

    def _parse_times(self, cells: list[str]) -> Stamps:
        first = self._first_stamps
        # A whole stamp leads, since the first one's spelling says how all are read.
        texts = np.array(
            [str(first.values[-1] if first.spellings is None else first.spellings[-1]), *cells],
            object,
        )
        return parse_stamps(texts, time_format=first.time_format, unit=first.unit)[1:]

    def _as_recording(self, rows: list[Row]) -> Recording:
        _, samples, stamps = zip(*rows, strict=True)
        values, rate = np.column_stack(samples), self._options.rate
        values[np.isin(values, missing_numbers(self._options.missing))] = np.nan
        values[np.abs(values) > MAX_MAGNITUDE] = np.nan
        clock = Clock(Rate(1 / rate) if rate else None)
        if self._time is not None:
            clock = Clock(stamps=self._parse_times(list(stamps))).as_spelt()
        return Recording._of(values, Names(tuple(self._expected.names) or None), clock)
