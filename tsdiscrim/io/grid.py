"""Delimited text as a grid of cells: its separator, its decimal mark, its numbers."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice

import numpy as np
import pandas as pd

from tsdiscrim.checks import MAX_LENGTH, check_size
from tsdiscrim.io.recordings import MISSING, parse_sample
from tsdiscrim.text import NUMBER, unescape_cell

HEAD_ROWS = 60
_SEPARATORS = "\t;|, "  # where two fit a file, the earlier is the likelier
_UNQUOTED = "\x1f"  # separates cells once quotes or runs of spaces have been resolved
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_BLOCK = 2**18  # bytes that are scanned at a time, in cache
_MAX_CELLS = 500_000_000


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return not cell.endswith(",") and bool(NUMBER.fullmatch(cell.replace(",", ".")))


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not empty, and the line on which each starts."""

    rows: list[str]
    lines: list[int]
    separator: str
    commas_are_decimal: bool
    """Whether the file's separator suggests a locale that writes 1.234,5."""

    @classmethod
    def from_text(cls, text: str) -> "Grid":
        """Split a file's text into rows."""
        if "\0" in text or _UNQUOTED in text:
            raise ValueError("it is not plain text, or not in the given encoding (--encoding)")
        lines = text.split("\n")
        found = separator = _find_separator(lines)
        numbers: Sequence[int] = range(1, len(lines) + 1)
        if found == " " or '"' in text:
            resolved = dict(_resolve_quotes(lines, found))
            numbers, lines, separator = list(resolved), list(resolved.values()), _UNQUOTED
        filled = list(map(bool, map(re.compile(f"[^{separator} \t\xa0]").search, lines)))
        if not any(filled):
            raise ValueError("it holds no series")
        rows, numbers = list(compress(lines, filled)), list(compress(numbers, filled))
        return cls(rows, numbers, separator, found == ";")

    @cached_property
    def _content(self) -> bytes:
        """The rows, each ended by a carriage return: text that was read as lines has no others."""
        return "\r".join([*self.rows, ""]).encode()

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Where in the content each cell ends, and the number of each row's first cell."""
        content = np.frombuffer(self._content, np.uint8)
        ends, closes_row = [], []
        for first in range(0, len(content), _BLOCK):
            block = content[first : first + _BLOCK]
            found = np.flatnonzero((block == ord(self.separator)) | (block == ord("\r")))
            ends.append((first + found).astype(np.min_scalar_type(len(content))))
            closes_row.append(block.take(found) == ord("\r"))
        return np.concatenate(ends), np.append(0, np.flatnonzero(np.concatenate(closes_row)) + 1)

    @property
    def widths(self) -> np.ndarray:
        """The number of cells in each row."""
        return np.diff(self._edges[1])

    def after(self, n_rows: int) -> "Grid":
        """Return the grid without its first rows."""
        if n_rows >= len(self.rows):
            raise ValueError("it holds a header but no series")
        return replace(self, rows=self.rows[n_rows:], lines=self.lines[n_rows:])

    @cached_property
    def head(self) -> list[list[str]]:
        """The cells of the first rows, enough to tell the layout from."""
        return [
            [cell.strip() for cell in row.split(self.separator, 2000)[:2000]]
            for row in self.rows[:HEAD_ROWS]
        ]

    def cells(self, row: int) -> list[str]:
        """Return the cells of one row."""
        return [cell.strip() for cell in self.rows[row].split(self.separator)]

    def text(self, column: int, n_rows: int | None = None) -> list[str]:
        """Return a column as it is spelt; rows that are too short give empty cells."""
        ends, firsts = self._edges
        numbers = np.minimum(firsts[:-1] + column, firsts[1:] - 1)
        stops = ends[numbers]
        starts = np.where(column < self.widths, np.where(numbers, ends[numbers - 1] + 1, 0), stops)
        content, pairs = self._content, (starts[:n_rows].tolist(), stops[:n_rows].tolist())
        cells = [content[start:stop] for start, stop in zip(*pairs, strict=True)]
        spellings = {cell: unescape_cell(cell.decode().strip()) for cell in set(cells)}
        return [spellings[cell] for cell in cells]

    def filled_text(self, column: int, what: str) -> list[str]:
        """Return a column that may have no empty cell."""
        cells = self.text(column)
        if "" in cells:
            raise ValueError(
                f"line {self.lines[cells.index('')]} has no {what} in column {column + 1}"
            )
        return cells

    def numbers(self, columns: Sequence[int], decimal: str | None, advice: str = "") -> np.ndarray:
        """Return the given columns as a (row, column) array, with NaN for missing values."""
        width = int(self.widths.max())
        check_size("the number of cells in a row", width, MAX_LENGTH)
        check_size("the number of rows times the longest row", len(self.rows) * width, _MAX_CELLS)
        decimal = decimal or self._find_decimal(columns)
        # pandas pays for each column, so a few long rows are quicker read cell by cell.
        if len(self.rows) < 50:
            samples = np.full((len(self.rows), len(columns)), np.nan)
            unread = np.ones(len(columns), dtype=bool)
        else:
            samples, unread = self._read_plain_columns(columns, width, decimal)
        if unread.any():
            self._read_cells(np.asarray(columns)[unread], decimal, advice, samples, unread)
        return samples

    def _read_plain_columns(
        self, columns: Sequence[int], width: int, decimal: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Let pandas read the columns that hold only finite numbers, and mark the others."""
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(self._content),
                sep=self.separator,
                lineterminator="\r",
                names=range(width),
                decimal=decimal,
                quoting=csv.QUOTE_NONE,
                na_values=[*MISSING, *map(str.upper, MISSING), "NaN"],
                keep_default_na=False,
                skip_blank_lines=False,
            )
        unread = np.array([dtype.kind not in "if" for dtype in frame.dtypes])[columns]
        frame[np.asarray(columns)[unread].tolist()] = np.nan
        samples = np.stack([frame[column].to_numpy() for column in columns], dtype=np.float64).T
        return samples, unread | np.isinf(samples).any(axis=0)

    def _read_cells(
        self,
        columns: np.ndarray,
        decimal: str,
        advice: str,
        samples: np.ndarray,
        unread: np.ndarray,
    ) -> None:
        # Swapping the marks makes a stray one of the other kind an error, not another number.
        swap = str.maketrans(",.", ".,") if decimal == "," else {}
        for row, line, out in zip(self.rows, self.lines, samples, strict=True):
            cells = np.array(
                row.translate(swap).split(self.separator.translate(swap)), dtype=object
            )
            present = columns[columns < len(cells)]
            try:
                values = cells[present].astype(np.float64)
                if "_" in "".join(cells[present]) or np.isinf(values).any():
                    raise ValueError
            except ValueError:
                values = self._name_bad_cell(row, line, present, swap, advice)
            out[np.flatnonzero(unread)[: len(present)]] = values

    def _name_bad_cell(
        self, row: str, line: int, columns: np.ndarray, swap: dict[int, int], advice: str
    ) -> np.ndarray:
        """Read a row that holds missing values, or say which of its cells is no number."""
        cells, values = row.split(self.separator), []
        for column in columns:
            try:
                values.append(parse_sample(cells[column].translate(swap), ""))
            except ValueError:
                cell = cells[column].strip()
                if is_number(cell) and np.isfinite(float(cell.replace(",", "."))):
                    advice = " with the file's decimal mark (decimal, --decimal)"
                place = f"line {line}, column {column + 1}"
                raise ValueError(f"{place}: {cell[:40]!r} is not a finite number{advice}") from None
        return np.array(values)

    def _find_decimal(self, columns: Sequence[int]) -> str:
        if self.separator == "," or not (self.commas_are_decimal or b"," in self._content):
            return "."
        wanted = set(columns[:2000])
        numbers = [
            (line, cell)
            for line, row in zip(self.lines, self.head, strict=False)
            for column, cell in enumerate(row)
            if column in wanted and is_number(cell)
        ]
        commas = [(line, cell) for line, cell in numbers if "," in cell]
        points = [(line, cell) for line, cell in numbers if "." in cell]
        mark, marked = (",", commas) if len(commas) > len(points) else (".", points)
        usual = "," if self.commas_are_decimal else "."
        if marked and mark != usual and all(_THOUSANDS.fullmatch(cell) for _, cell in marked):
            raise ValueError(
                f"line {marked[0][0]}: in {marked[0][1]!r} the mark may be for decimals or for "
                "thousands; name the decimal mark (decimal, --decimal), or save without thousands"
            )
        return mark if marked else usual


def _find_separator(lines: list[str]) -> str:
    """Choose the separator that brings the most numbers to light."""
    head = [line[:500] for line in islice(filter(str.strip, lines), HEAD_ROWS)]
    scores = {
        separator: sum(
            is_number(cell.strip(' "')) for line in head for cell in _split(line, separator)
        )
        for separator in _SEPARATORS
        if any(separator in line for line in head)
    }
    best = max(scores.values(), default=0)
    return next((separator for separator, score in scores.items() if 2 * score > best), ",")


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _resolve_quotes(lines: list[str], separator: str) -> Iterator[tuple[int, str]]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and any(
                cell.count(separator) > 1 and "\n" in cell for cell in cells
            ):
                raise csv.Error("a quotation mark is not closed")
            yield start, _UNQUOTED.join(cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start}: {error}") from error
