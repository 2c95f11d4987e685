"""The rows of a log that is still being written, as from a serial port."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.names import as_names, channel_order
from tsdiscrim.data.panel import is_too_large
from tsdiscrim.reading.delimited import find_separator, read_delimited, split_line
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.roles import decide_layout
from tsdiscrim.reading.spellings import BadSample, parse_samples
from tsdiscrim.support.text import is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_HEAD_ROWS = 20  # from which the layout is decided
_MOST_HEAD_LINES = 10_000


class Row(NamedTuple):
    """One time step."""

    line: int
    samples: np.ndarray
    stamp: str | None


class LiveRows:
    """Decides the layout by the first lines, as for a file, and then reads line by line.

    Lines that are not whole rows are left out, and counted in `n_skipped`.
    """

    def __init__(self, lines: Iterator[str], options: FileOptions, expected: Expected) -> None:
        numbered = ((n, line.lstrip("\ufeff").rstrip(";\r\n")) for n, line in enumerate(lines, 1))
        filled = ((number, line) for number, line in numbered if line.strip())
        head, self._separator = _read_head(filled)
        self._lines = chain(head, filled)
        self.n_skipped, self.first_skipped = 0, 0

        cells = {line: self._split(line) for _, line in head}
        counts = {line: (len(own), sum(map(is_number, own))) for line, own in cells.items()}
        usual = Counter(counts[line] for _, line in head if counts[line][1]).most_common(1)[0][0]
        self._width = usual[0]
        rows = [line for _, line in head if counts[line] == usual]
        above = takewhile(lambda line: line != rows[0], cells)
        self._top = [line for line in above if self._is_header(cells[line], expected)]

        options = replace(options, layout="recording")
        expected = replace(expected, recording=True)
        table = read_delimited("\n".join([*self._top[:2], *rows, ""]), None, options, expected)
        self.layout = decide_layout(table, options, expected)
        self._decimal = table.decimal
        self._columns = self._find_channels(expected)
        self._time = self.layout.position("time")
        self.time_heading = None if self._time is None else table.keys[self._time]
        self._called = [table.call(column) for column in self._columns]

    def describe(self) -> str:
        """Say which columns are the channels."""
        more = f" and {len(self._called) - 10} more" if len(self._called) > 10 else ""
        return f"the channels are {', '.join(self._called[:10])}{more}"

    def __iter__(self) -> Iterator[Row]:
        for number, line in self._lines:
            if line in self._top:  # a logger that restarts prints its header again
                continue
            if (row := self._parse(number, line)) is not None:
                yield row
            else:
                self.skip(number)

    def skip(self, line: int) -> None:
        """Count a line as left out."""
        self.n_skipped += 1
        if not self.first_skipped:
            self.first_skipped = line
            warn(f"Line {line} is no whole row; such lines are skipped.", ReadingWarning)

    def _split(self, line: str) -> list[str]:
        return split_line(line, self._separator)

    def _is_header(self, cells: list[str], expected: Expected) -> bool:
        is_text = len(cells) == self._width and not any(map(is_number, cells))
        if self._width > 1 or not is_text:
            return is_text
        return [cells[0].casefold()] == [name.casefold() for name in expected.names]

    def _find_channels(self, expected: Expected) -> list[int]:
        columns, headings = list(self.layout.samples), self.layout.headings
        names = as_names(headings[column] for column in columns) if headings else None
        order = channel_order(expected.names or None, names, "it")
        if len(columns) != expected.n_channels:
            raise ValueError(
                f"its rows have {len(columns)} channels, but the model was fitted on "
                f"{expected.n_channels}; see --time-column and --ignore-column"
            )
        return columns if order is None else [columns[place] for place in order]

    def _parse(self, number: int, line: str) -> Row | None:
        cells = self._split(line)
        if len(cells) != self._width:
            return None
        try:
            samples = parse_samples([cells[c].replace(self._decimal, ".") for c in self._columns])
        except BadSample:
            return None
        if is_too_large(samples):
            return None
        return Row(number, samples, None if self._time is None else cells[self._time])


def _read_head(lines: Iterator[tuple[int, str]]) -> tuple[list[tuple[int, str]], str]:
    """Return the first lines, of which enough hold numbers, and their separator."""
    head, rows = [], []
    for number, line in lines:
        head.append((number, line))
        if any(map(is_number, split_line(line, find_separator([line])))):
            rows.append(line)
        if len(rows) == _HEAD_ROWS or len(head) == _MOST_HEAD_LINES:
            break
    if not rows:
        raise ValueError("it holds no rows of numbers")
    usual = Counter(find_separator([line]) for line in rows).most_common(1)[0][0]
    return head, usual
