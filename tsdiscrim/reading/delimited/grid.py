"""Delimited text as a grid of cells."""

import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress, islice

import numpy as np

from tsdiscrim.reading.delimited.separators import UNQUOTED, find_separator, resolve_quotes
from tsdiscrim.reading.text_file import BLOCK, NOT_TEXT, TextFile
from tsdiscrim.support.arrays import split_by_size
from tsdiscrim.support.text import unescape_cell

HEAD_ROWS, HEAD_COLUMNS = 60, 2000


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not empty.

    A large file has millions of cells, so they are cut out only when they are asked for.
    """

    file: TextFile
    blocks: list[bytes]
    """The file's blocks, with any quotes resolved: each line of them is one record."""
    records: np.ndarray
    """The number of the record that each row is."""
    n_records: int
    widths: np.ndarray
    """The number of cells in each row."""
    lines: np.ndarray
    """The line of the file on which each row starts."""
    separator: str
    commas_are_decimal: bool
    """Whether the file's separator suggests a locale that writes 1.234,5."""
    _columns: dict[int, list[str]] = field(init=False, default_factory=dict)

    @classmethod
    def of_file(cls, file: TextFile) -> "Grid":
        """Split a file into rows."""
        held = file.find(f'\0{UNQUOTED}"')
        if held - {'"'}:
            raise ValueError(f"{NOT_TEXT}; or it is text in another encoding (--encoding)")
        top = list(islice(filter(str.strip, file.lines()), HEAD_ROWS))
        found = separator = file.separator or find_separator(top)
        if found != ";" and 2 * sum(line.rstrip().endswith(";") for line in top) >= len(top) > 0:
            # Loggers and MATLAB end each record with one.
            ended = [re.sub(rb";[ \t]*\n", b"\n", block) for block in file.blocks]
            file = replace(file, blocks=ended, is_ordinary=False)
        blocks, numbers = file.blocks, None
        if found == " " or '"' in held:
            blocks, numbers = _without_quotes(file, found)
            separator = UNQUOTED
        surveys = [_survey(block, separator) for block in blocks]
        widths, initials = map(np.concatenate, zip(*surveys, strict=True))
        records = np.arange(len(widths))
        lines = records + 1 if numbers is None else numbers
        grid = cls(file, blocks, records, len(records), widths, lines, separator, found == ";")

        blanks = f"{separator} \t\xa0\n"
        filled = ~np.isin(initials, list(blanks.encode()))  # only the others need a closer look
        filled[~filled] = [bool(row.decode().lstrip(blanks)) for row in grid.take(~filled).rows()]
        if not filled.any():
            raise ValueError("it holds no series")
        return grid.take(filled)

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: slice | np.ndarray) -> "Grid":
        """Return the grid of some rows, which must be in order."""
        records, widths, lines = self.records[rows], self.widths[rows], self.lines[rows]
        return replace(self, records=records, widths=widths, lines=lines)

    @property
    def is_rest_of_file(self) -> bool:
        """Whether the rows are the file's lines from the first row on, just as they are there."""
        return self.separator != UNQUOTED and self.records[0] + len(self) == self.n_records

    def rows(self) -> Iterator[bytes]:
        """Yield each row as UTF-8, with its line feed."""
        wanted = np.zeros(self.records.max(initial=-1) + 1, dtype=bool)
        wanted[self.records] = True
        return compress(chain.from_iterable(map(io.BytesIO, self.blocks)), wanted.tobytes())

    def cells(self, limit: int = -1) -> Iterator[list[str]]:
        """Yield the cells of each row. After `limit` cells, the rest of a row stays in one."""
        return (list(map(str.strip, r.decode().split(self.separator, limit))) for r in self.rows())

    @cached_property
    def head(self) -> list[list[str]]:
        """The first cells of the first rows, enough to tell the layout from."""
        return [cells[:HEAD_COLUMNS] for cells in islice(self.cells(HEAD_COLUMNS), HEAD_ROWS)]

    def text(self, column: int, n_rows: int | None = None) -> list[str]:
        """Return a column as it is spelt; rows that are too short give empty cells."""
        if column in self._columns:
            return self._columns[column][:n_rows]
        cells = self._cut(column, n_rows)
        spellings = {cell: spell(cell.decode()) for cell in set(cells)}
        texts = list(map(spellings.__getitem__, cells))
        if n_rows is None:
            self._columns[column] = texts
        return texts

    def _cut(self, column: int, n_rows: int | None) -> list[bytes]:
        separator, rows = self.separator.encode(), islice(self.rows(), n_rows)
        if column == 0:  # where labels usually are, and so worth the quickest way
            return [row.partition(separator)[0] for row in rows]
        pairs = zip(rows, (self.widths[:n_rows] - column).tolist(), strict=True)
        if 2 * column < self.widths[0]:  # split from the nearer end
            return [row.split(separator, column + 1)[column] if n > 0 else b"" for row, n in pairs]
        return [row.rsplit(separator, n)[-n] if n > 0 else b"" for row, n in pairs]

    def refuse_gaps(self, column: int, cells: Collection[str], what: str) -> None:
        """Refuse an empty cell among a column's."""
        if "" in cells:
            line = self.lines[list(cells).index("")]
            raise ValueError(f"line {line} has no {what} in column {column + 1}")


def spell(cell: str) -> str:
    """Return the text that a cell stands for."""
    return unescape_cell(cell.strip().replace("\r", "\n"))


def _without_quotes(file: TextFile, separator: str) -> tuple[list[bytes], np.ndarray]:
    """Return blocks in which quotes are resolved, and the line on which each record starts."""
    numbers, records = zip(*resolve_quotes(file.lines(), separator), strict=True)
    runs = split_by_size(np.array([len(record) + 1 for record in records]), BLOCK)
    return ["\n".join([*records[run], ""]).encode() for run in runs], np.array(numbers)


def _survey(block: bytes, separator: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each line's number of cells, and its first byte."""
    content = np.frombuffer(block, np.uint8)
    sizes = np.fromiter(map(len, io.BytesIO(block)), np.int64)
    starts, marks = sizes.cumsum() - sizes, (content == ord(separator)).view(np.uint8)
    n_marks = np.add.reduceat(marks, starts, dtype=np.min_scalar_type(sizes.max()))
    return n_marks + np.int64(1), content[starts]
