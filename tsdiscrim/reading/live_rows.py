"""A table that is still being written, as from a serial port. Its first lines tell its layout."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise, takewhile

from tsdiscrim.data.live_resampling import resample_live
from tsdiscrim.data.recording import Recording
from tsdiscrim.reading.delimited import read_delimited
from tsdiscrim.reading.json_objects import completes, doubt_places, json_cells
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.live_cells import Remarks, Skips
from tsdiscrim.reading.live_columns import LiveColumns
from tsdiscrim.reading.live_head import FAULT_WORDS, FIRST_ROWS, is_reading, numbered, read_head
from tsdiscrim.reading.live_tags import LiveTags
from tsdiscrim.reading.options import RECORDING, FileOptions
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.reading.remembering import (
    OF_FORM,
    OF_VALUES,
    ask_for_rate,
    complete,
    tell_of_smoothing,
)
from tsdiscrim.reading.spellings import refuse_twin_markers
from tsdiscrim.reading.tag_columns import with_trainings_headings
from tsdiscrim.reading.tag_names import split_columns, with_joined_tags
from tsdiscrim.support.text import fold, is_number


class LiveRows:
    """Reads blocks of lines as a file's are read. What is no whole row is skipped, and counted."""

    def __init__(
        self, blocks: Iterator[list[str]], options: FileOptions, expected: Expected
    ) -> None:
        self._has_stated_tags = options.channel_column is not None
        recalls_skipping = options.skip_rows is None
        options = complete(options, expected.layout, OF_VALUES + OF_FORM)
        if options.rate is None and not expected.sound:
            options = replace(options, rate=expected.layout.form.get("rate"))
        self._blocks = numbered(blocks, options.skip_rows or 0, expected.names, recalls_skipping)
        refuse_twin_markers(options.missing, expected.names)
        missing = (*options.missing, *FAULT_WORDS)
        self._options = replace(
            options, layout=RECORDING, skip_rows=0, captures=False, missing=missing
        )
        self._is_for_detector = expected.recording
        self._expected = replace(expected, recording=True, in_folder=True)
        self.skips = Skips()
        self._remarks = Remarks()
        self._follows_header = False
        self._previous: dict[str, str] = {}  # the last JSON object

        has_tags = options.channel_column is not None
        n_values = 1 if has_tags else expected.n_channels or 1
        self._headings = set() if has_tags else set(map(fold, expected.names))
        self._head, self._dialect, self._rows = read_head(self._blocks, n_values)
        if self._dialect.is_json:  # the first objects may lack a channel, or a quality
            self._dialect = self._dialect.with_names(_known_keys(expected, has_tags))
            self._dialect = replace(self._dialect, held=tuple(self._headings))
            objects = [json_cells(line) for _, line in self._head]
            if any(completes(later, earlier) for earlier, later in pairwise(objects)):
                raise ValueError(
                    "its objects each give some of the sensors of one time. Live, send them in one "
                    "object, or as tag, time and value (--channel-column)"
                )
        self._width = len(self._split(self._rows[0]))
        top = [line for _, line in self._head]
        top = top[: top.index(self._rows[0]) + FIRST_ROWS // 2]
        first = next((at for at, line in enumerate(top) if self._is_header(line)), len(top))
        self._header = top[first:][:1] + list(takewhile(self._goes_on_heading, top[first + 1 :]))
        if self._header:  # rows above it were left in the port by an earlier run
            self._head = self._head[first:]
        self._reader = self._make_reader()

    def _make_reader(self) -> LiveColumns | LiveTags:
        options, expected = self._options, self._expected
        text = "\n".join([*self._header, *self._rows, ""])
        table = read_delimited(
            text, None, options, expected, self._dialect if self._dialect.is_json else None
        )
        if options.channel_column is not None:
            tags = with_trainings_headings(table, expected.layout)
            columns = split_columns(tags, options.channel_column)
            if self._has_stated_tags or all(map(tags.has, columns)):
                tags = with_joined_tags(tags, options.channel_column)
                return LiveTags(tags, options, expected, self.skips)
        return LiveColumns(table, options, expected, self.skips)

    @property
    def has_times(self) -> bool:
        """Whether the rows have a clock, or a stated rate."""
        return self._reader.has_times

    def describe(self) -> str:
        """Say which columns or tags are the channels."""
        channels = self._reader.channels
        more = f" and {len(channels) - 10} more" if len(channels) > 10 else ""
        return f"the channels are {', '.join(channels[:10])}{more}"

    def __iter__(self) -> Iterator[Recording]:
        """Yield the samples of each block that has any, in the order of the model's channels."""
        hertz = self._options.resample
        if hertz is None or self._expected.sound or isinstance(self._reader, LiveTags):
            return self._read()
        if not self.has_times and "resample" in self._expected.layout.form:
            raise ask_for_rate(self._expected)
        if self._is_for_detector:
            tell_of_smoothing(self._expected)
        return resample_live(self._read(), hertz)

    def _read(self) -> Iterator[Recording]:
        has_had_rows = False
        for block in chain([self._head], self._blocks):
            ready = []
            try:
                for number, line in block:
                    ready += self._add(number, line)
            finally:  # the rows before one that is refused still count
                ready += self._reader.take()
                yield from ready
            has_had_rows = has_had_rows or bool(ready)
            if not has_had_rows and self.skips.count > len(self._head) + FIRST_ROWS:
                break
        ready = self._reader.close()
        if not (has_had_rows or ready):
            raise ValueError(
                f"it has no row for the model, but lines such as {self._rows[0][:80]!r}"
            )
        yield from ready

    def _add(self, number: int, line: str) -> list[Recording]:
        """Take a line. If it is another header, return what the rows above it have left."""
        cells = self._split_object(number, line) if self._dialect.is_json else self._split(line)
        follows_header, self._follows_header = self._follows_header, line in self._header
        if line in self._header:  # a logger that restarts prints its header again
            return []
        if follows_header and len(self._header) > 1 and self._goes_on_heading(line):
            return self._change_header([*self._header[:-1], line])  # its units may be others
        if self._headings and self._headings <= set(map(fold, cells)):
            self._reorder_first_rows(cells)
            return self._change_header([line])
        if len(cells) == self._width:
            self._reader.add(number, cells)
        else:
            self.skips.add(number)
        return []

    def _change_header(self, lines: list[str]) -> list[Recording]:
        """Read on below another header, and return what the rows above it have left."""
        old, self._header = self._reader, lines
        self._reader = self._make_reader()
        return old.close()

    def _reorder_first_rows(self, headings: list[str]) -> None:
        """Put the cells of the rows that told the layout below the same headings as before."""
        old = [fold(cell) for line in self._header[:1] for cell in self._split(line)]
        new = list(map(fold, headings))
        if sorted(old) == sorted(new) and len(set(old)) == self._width and self._dialect.is_plain:
            order = list(map(old.index, new))
            rows = ([cells[at] for at in order] for cells in map(self._split, self._rows))
            self._rows = [self._dialect.separator.join(row) for row in rows]

    def _split_object(self, number: int, line: str) -> list[str]:
        cells = json_cells(line)
        if doubt := doubt_places(cells, self._previous, number):
            self._remarks.tell("", doubt)
        self._previous = cells
        for key in sorted(cells.keys() - self._dialect.names):
            if cells[key]:
                message = f"Line {number} has the key {key!r}, which the first lines lacked"
                self._remarks.tell(key, f"{message}; it is left out.")
        return self._dialect.split(self._dialect.join(cells))

    def _split(self, line: str) -> list[str]:
        return self._dialect.split(self._dialect.tidy(line))

    def _goes_on_heading(self, line: str) -> bool:
        """Return whether a line below a header is another, which may give only a few units."""
        cells = self._split(line)
        has_data = any(is_value(cell) or cell[:1].isdigit() for cell in cells)
        are_units = len(cells) == self._width and not (has_data or all(map(is_reading, cells)))
        return are_units or self._is_header(line)

    def _is_header(self, line: str) -> bool:
        """Return whether a line is a row of names or units, rather than a boot message."""
        cells = self._split(line)
        words = [cell for cell in cells if cell and not is_reading(cell)]
        if not any(":" in name for name in self._headings):  # then a colon marks a message
            words = [word for word in words if ":" not in word]
        if self._dialect.is_json or not self._width - 1 <= len(words) <= len(cells) <= self._width:
            return False
        is_named = bool(self._headings & set(map(fold, words)))
        has_data = any(is_number(cell) or (cell[:1].isdigit() and ":" in cell) for cell in cells)
        return is_named or (len(words) > 1 and not has_data)


def _known_keys(expected: Expected, has_tags: bool) -> list[str]:
    """Return the headings of a model's channels, unless those are tags, and of their qualities."""
    stored = expected.layout
    if has_tags:
        return [] if stored.tags is None else list(stored.tags.good)
    return [*expected.names, *(stored.headings[quality.column] for quality in stored.qualities)]
