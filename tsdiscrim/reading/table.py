"""The one table that text, workbooks, Parquet and matrices all become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.reading.options import Column
from tsdiscrim.reading.spellings import MISSING, BadSample, parse_samples, whole_number
from tsdiscrim.support.text import fold, is_number, listed, unescape_cell

HEAD_ROWS, HEAD_COLUMNS = 60, 2000
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}((\1\d{3})*(?!\1)[.,]\d+|(\1\d{3})+|(?<![.,]...))"
)


@dataclass
class Table:
    """Data rows with numbered columns, their headings if they have any, and their lines."""

    frame: pd.DataFrame
    headings: list[str]
    lines: np.ndarray
    head: list[list[str]]
    """The first cells of the first rows, as they are spelt."""
    units: list[str] = field(default_factory=list)
    decimal: str = "."
    read_as_text: Callable[[Sequence[int]], pd.DataFrame] | None = None
    """Reads columns again, whose spelling was lost when they were taken for numbers."""
    text_columns: Sequence[int] = ()
    """Those that need no such reading."""
    blank_rows: Sequence[int] = ()
    """The rows that follow an empty line."""
    torn_rows: Sequence[int] = ()
    """The first and the last row, if they have fewer cells than all the first rows between."""
    faults: dict[int, str] = field(default_factory=dict)
    """By column, a cell that holds no value, to be named if the column is used."""
    _texts: dict[int, pd.Categorical] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, headings: Iterable[Any] = ()) -> "Table":
        """Wrap a frame from a format that has types of its own. Its rows count as lines."""
        if frame.empty:
            raise ValueError("it holds no series")
        head = [
            list(map(spell, row)) for row in frame.iloc[:HEAD_ROWS, :HEAD_COLUMNS].to_numpy(object)
        ]
        frame = frame.set_axis(range(frame.shape[1]), axis=1)
        return cls(frame, list(map(str, headings)), np.arange(len(frame)) + 1, head)

    def without(self, row: int) -> "Table":
        """Return the table without one row."""
        is_kept, read = np.arange(len(self)) != row, self.read_as_text
        blank_rows = {later - (later > row) for later in self.blank_rows} - {0, len(self) - 1}
        return replace(
            self,
            frame=self.frame[is_kept],
            lines=self.lines[is_kept],
            head=self.head[:row] + self.head[row + 1 :],
            read_as_text=read and (lambda columns: read(columns)[is_kept]),
            blank_rows=sorted(blank_rows),
            _texts={},
        )

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.frame.shape[1]

    @cached_property
    def keys(self) -> list[str]:
        """A heading in lower case for each column; empty where there is none."""
        return [*map(fold, self.headings), *[""] * self.width][: self.width]

    def place(self, row: int) -> str:
        """Name a row for a message."""
        return f"line {self.lines[row]}"

    def call(self, column: int) -> str:
        """Name a column for a message: by its heading, or by its position from 0."""
        return f"column {self.headings[column]!r}" if self.keys[column] else f"column {column}"

    def locate(self, column: Column) -> int:
        """Return the position of a column that the user names."""
        if isinstance(column, str):
            if found := self.headed(fold(column)):
                return found[0]
            if not column.removeprefix("-").isdecimal():
                known = listed(self.headings, 12) or "none"
                raise ValueError(f"no column is headed {column!r}; the headings are: {known}")
        if not -self.width <= int(column) < self.width:
            raise ValueError(f"there is no column {column}: they run from 0 to {self.width - 1}")
        return int(column) % self.width

    def headed(self, *keys: str) -> list[int]:
        """Return the columns that have one of some headings."""
        return [column for column, key in enumerate(self.keys) if key in keys]

    def first_cells(self, column: int) -> list[str]:
        """Return how a column begins."""
        if column >= HEAD_COLUMNS:
            return list(self.text(column)[:HEAD_ROWS])
        return [row[column] if column < len(row) else "" for row in self.head]

    def text(self, column: int) -> pd.Categorical:
        """Return a column as it is spelt, with its categories in order of appearance."""
        if column not in self._texts:
            rows, cells = pd.factorize(self._cells([column])[:, 0], use_na_sentinel=False)
            codes, spellings = pd.factorize(np.array(list(map(spell, cells)), object))
            self._texts[column] = pd.Categorical.from_codes(
                codes[rows], pd.Index(spellings, object)
            )
        return self._texts[column]

    def filled_text(self, column: int, what: str) -> pd.Categorical:
        """Return a column as it is spelt, and refuse an empty cell in it."""
        if "" in (cells := self.text(column)).categories:
            line = self.lines[np.argmax(cells == "")]
            raise ValueError(f"line {line} has no {what} in {self.call(column)}")
        return cells

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Return some columns as a (row, column) array, with NaN for missing values."""
        self._refuse_faults(columns)
        part = self.frame.iloc[:, list(columns)]
        kinds = "iuf" if self.read_as_text else "iufb"
        is_typed = np.array([dtype.kind in kinds for dtype in part.dtypes])
        if is_typed.all():
            samples = np.require(part.to_numpy(np.float64, na_value=np.nan), requirements="W")
        else:
            samples = np.zeros(part.shape, order="F")
            samples[:, is_typed] = part.loc[:, is_typed].to_numpy(np.float64, na_value=np.nan)
        is_typed &= ~np.isinf(samples).any(axis=0)
        if not is_typed.all():
            samples[:, ~is_typed] = self._parse(np.compress(~is_typed, columns).tolist())
        return samples

    def _refuse_faults(self, columns: Sequence[int]) -> None:
        for column in self.faults.keys() & set(columns):
            raise ValueError(self.faults[column])

    def _cells(self, columns: Sequence[int]) -> np.ndarray:
        self._refuse_faults(columns)
        if self.read_as_text is None or set(columns) <= set(self.text_columns):
            return self.frame.iloc[:, list(columns)].to_numpy(object)
        return self.read_as_text(columns).to_numpy(object)

    def _parse(self, columns: list[int]) -> np.ndarray:
        """Read what pandas did not take for numbers, and name the first cell that is none."""
        codes, cells = pd.factorize(self._cells(columns).ravel(), use_na_sentinel=False)
        # Swapping the marks makes a stray one of the other kind an error, not another number.
        swap = str.maketrans(",.", ".,") if self.decimal == "," else {}
        texts = [cell.translate(swap) if isinstance(cell, str) else spell(cell) for cell in cells]
        try:
            return parse_samples(texts)[codes].reshape(len(self), len(columns))
        except BadSample as error:
            row, place = divmod(int(np.argmax(codes == error.index)), len(columns))
            cell, column = spell(cells[error.index]), columns[place]
            raise ValueError(
                f"line {self.lines[row]}, {self.call(column)}: {cell[:40]!r} is not a finite "
                f"number{self._advise(column, cell)}"
            ) from None

    def _advise(self, column: int, cell: str) -> str:
        if _GROUPED.fullmatch(cell):
            return "; it has a thousands separator, so save the file without them"
        if is_number(cell) and np.isfinite(float(cell.replace(",", "."))):
            doubt = "; or is that a thousands separator?" if THOUSANDS.fullmatch(cell) else ""
            return f" with the file's decimal mark (decimal, --decimal){doubt}"
        if not holds_text(self.first_cells(column)):
            return ""
        return (
            f"; {self.call(column)} holds text, so leave it out (ignore_columns, --ignore-column), "
            "or name it as the ids, labels or groups (--id-column, --label-column, --group-column)"
        )


def spell(cell: Any) -> str:
    """Return the text that a cell stands for."""
    if isinstance(cell, str):
        return unescape_cell(cell.strip())
    return "" if pd.isna(cell) is True else str(cell)


def holds_text(cells: Iterable[str] | Mapping[str, int]) -> bool:
    """Tell labels from samples, by cells or their counts. A few words among samples are slips."""
    filled = {cell: n for cell, n in Counter(cells).items() if cell.lower() not in MISSING}
    n_words = sum(n for cell, n in filled.items() if not is_number(cell) or cell[:2] == "00")
    all_whole = all(whole_number(cell) is not None for cell in filled if is_number(cell))
    return n_words > 0 and (2 * n_words > sum(filled.values()) or all_whole)


def as_numbers(cells: Iterable[str]) -> np.ndarray:
    """Return those of some cells that are numbers, with either decimal mark."""
    numbers = np.array([float(cell.replace(",", ".")) for cell in cells if is_number(cell)])
    return numbers[np.abs(numbers) < 1e300]
