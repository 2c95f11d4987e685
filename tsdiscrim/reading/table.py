"""The one table that text, workbooks, Parquet and matrices all become."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.headings import is_tag
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.reading.options import Column
from tsdiscrim.reading.quantities import STATES, is_value, split_quantity
from tsdiscrim.reading.spellings import (
    MISSING,
    BadSample,
    missing_in,
    parse_quantities,
    whole_number,
)
from tsdiscrim.support.question import Answer, Question
from tsdiscrim.support.text import fold, is_number, listed, unescape_cell

HEAD_ROWS, HEAD_COLUMNS = 60, 2000
_MOST_MISSING_WORDS = 12
NARROW = 16
"""A table of up to this many columns may well have channels in them."""
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)")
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
    units: Sequence[str] = ()
    """Those of the first columns, if the header or the format states them."""
    decimal: str = "."
    is_decimal_stated: bool = False
    read_as_text: Callable[[Sequence[int]], pd.DataFrame] | None = None
    """Reads columns again, whose spelling was lost when they were taken for numbers."""
    text_columns: Sequence[int] = ()
    """The columns that were read as text, and so need not be read again."""
    blank_rows: Sequence[int] = ()
    """The rows that follow an empty line."""
    torn_rows: Sequence[int] = ()
    """The first and the last row, if they have fewer cells than all the first rows between."""
    is_short: np.ndarray | None = None
    """Marks the few rows that have fewer cells than the others, if there are any."""
    missing: Sequence[str] = ()
    """Further words for no value."""
    rate: float | None = None
    """The sampling rate, if a title states it."""
    start: float | None = None
    """When the format says that it begins, as for a `Clock`."""
    are_channels: bool = False
    """Whether the format itself says that the columns are channels, whatever they look like."""
    annotations: int | None = None
    """The column that the format's own annotations have become."""
    counts_days: bool = False
    """Whether the format keeps a duration as a number of days."""
    stamps: Stamps | None = None
    """Those of the rows, if they were read before the table was made."""
    clocks: dict[Any, Stamps] = field(default_factory=dict)
    """Those that have been read from its columns, by their options."""
    _texts: dict[int, pd.Categorical] = field(default_factory=dict)
    _channels: dict[tuple[int, ...], tuple[np.ndarray, list[str]]] = field(default_factory=dict)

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

    def without(self, rows: Sequence[int] | np.ndarray) -> "Table":
        """Return the table without some rows."""
        is_kept, read = ~np.isin(np.arange(len(self)), rows), self.read_as_text
        places = np.append(0, is_kept.cumsum())
        return replace(
            self,
            frame=self.frame[is_kept],
            lines=self.lines[is_kept],
            is_short=None if self.is_short is None else self.is_short[is_kept],
            head=list(compress(self.head, is_kept)),
            read_as_text=read and (lambda columns: read(columns)[is_kept]),
            blank_rows=sorted(set(places[list(self.blank_rows)].tolist()) - {0, places[-1]}),
            stamps=None if self.stamps is None else self.stamps[is_kept],
            clocks={},
            _texts={},
            _channels={},
        )

    def with_empty_cells(self, column: int, rows: np.ndarray) -> "Table":
        """Return the table without the text in some rows of a column."""
        frame = self.frame.copy(deep=False)
        frame[column] = pd.Categorical(np.where(rows, "", self.text(column)))
        return replace(self, frame=frame, _texts={})

    def between(self, first: int, stop: int, first_line: int) -> "Table":
        """Return some rows as a file of their own, with all that has been read of them."""
        rows, read = slice(first, stop), self.read_as_text
        return replace(
            self,
            frame=self.frame[rows],
            is_short=None if self.is_short is None else self.is_short[rows],
            lines=first_line + np.arange(stop - first),
            read_as_text=read and (lambda columns: read(columns)[rows]),
            clocks={key: stamps[rows] for key, stamps in self.clocks.items()},
            _texts={at: _recoded(cells[rows]) for at, cells in self._texts.items()},
            _channels={key: (x[:, rows], units) for key, (x, units) in self._channels.items()},
        )

    def trimmed(self) -> "Table":
        """Drop the empty columns that trailing separators make. Refuse other unheaded ones."""
        n_headed = max((at + 1 for at, heading in enumerate(self.headings) if heading), default=0)
        width = self.width
        while width > max(n_headed, 1) and not self._filled(width - 1).any():
            width -= 1
        if 0 < len(self.headings) < width:
            line = self.lines[self._filled(width - 1).argmax()]
            raise ValueError(f"line {line} has more cells than the header's {len(self.headings)}")
        return replace(self, frame=self.frame.iloc[:, :width], headings=self.headings[:width])

    def _filled(self, column: int) -> np.ndarray:
        return (self.frame[column].notna() & (self.frame[column] != "")).to_numpy()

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

    def name(self, column: int) -> Column:
        """Name a column for an option."""
        is_unique = self.keys[column] and self.keys.count(self.keys[column]) == 1
        return self.headings[column] if is_unique and not is_number(self.keys[column]) else column

    def has(self, column: Column) -> bool:
        """Return whether the table has a column. One given by position is taken to be there."""
        return not isinstance(column, str) or is_number(column) or fold(column) in self.keys

    def is_named(self, column: int, names: Iterable[Column]) -> bool:
        """Return whether a column is among some that are given by heading or by position."""
        return bool({self.keys[column], str(column)} & {fold(str(name)) for name in names})

    def locate(self, column: Column) -> int:
        """Return the position of a column that the user names."""
        if isinstance(column, str):
            if found := self.headed(fold(column)):
                return found[0]
            if not column.removeprefix("-").isdecimal():
                raise self._lacks(column)
        if not -self.width <= int(column) < self.width:
            raise ValueError(f"there is no column {column}: they run from 0 to {self.width - 1}")
        return int(column) % self.width

    def _lacks(self, heading: str) -> ValueError:
        fault = f"no column is headed {heading!r}"
        for column in range(min(self.width, NARROW)):
            is_words = is_tag(self.keys[column]) and self.holds_words(column)
            if is_words and heading in self.text(column).categories:
                doubt = f"{fault}, but {self.call(column)} has such a tag"
                return Question(doubt, {"channel_column": self.name(column)})
        return ValueError(f"{fault}; the headings are: {listed(self.headings, 12) or 'none'}")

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
            is_coded = isinstance(self.frame[column].dtype, pd.CategoricalDtype)
            given = self.frame[column] if is_coded else self._cells([column])[:, 0]
            rows, cells = pd.factorize(given, use_na_sentinel=False)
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
        if errors := [cell for cell in cells.categories if _SHEET_ERROR.fullmatch(cell)]:
            line = self.lines[np.argmax(cells == errors[0])]
            raise ValueError(f"line {line} has the error {errors[0]} in {self.call(column)}")
        return cells

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Return columns of one quantity as a (row, column) array, with NaN for missing values."""
        samples, untyped = self._typed_numbers(columns)
        if untyped:
            rest = [columns[place] for place in untyped]
            may_have_unit = len(rest) == len(columns)
            samples[:, untyped], _ = self._parse(self._cells(rest), rest, may_have_unit)
        return samples

    def channels(self, columns: Sequence[int]) -> tuple[np.ndarray, list[str]]:
        """Return some columns as a (column, row) array, and the unit that each one's cells have."""
        if (key := tuple(columns)) not in self._channels:
            self._channels[key] = self._read_channels(columns)
        return self._channels[key]

    def _read_channels(self, columns: Sequence[int]) -> tuple[np.ndarray, list[str]]:
        samples, untyped = self._typed_numbers(columns)
        units = ["".join(self.units[column : column + 1]) for column in columns]
        if untyped:
            cells = self._cells([columns[place] for place in untyped])
            for number, place in enumerate(untyped):
                samples[:, [place]], unit = self._parse(cells[:, [number]], [columns[place]])
                units[place] = unit or units[place]
        return samples.T, units

    def _typed_numbers(self, columns: Sequence[int]) -> tuple[np.ndarray, list[int]]:
        """Return what pandas took for numbers, and the places of the other columns."""
        part = self.frame.iloc[:, list(columns)]
        kinds = "iuf" if self.read_as_text else "iufb"
        is_typed = np.array([dtype.kind in kinds for dtype in part.dtypes])
        if is_typed.all():
            samples = np.require(part.to_numpy(np.float64, na_value=np.nan), requirements="W")
        else:
            samples = np.zeros(part.shape, order="F")
            samples[:, is_typed] = part.loc[:, is_typed].to_numpy(np.float64, na_value=np.nan)
        is_typed &= ~np.isinf(samples).any(axis=0)
        return samples, np.flatnonzero(~is_typed).tolist()

    def numbers_if_all(self, column: int) -> np.ndarray | None:
        """Return a column if it has a number in every row."""
        try:
            values = self.numbers([column])[:, 0]
        except ValueError:  # it is named when the samples are read
            return None
        return None if np.isnan(values).any() else values

    def holds_words(self, column: int) -> bool:
        """Return whether most of a column is text that is no value, nor stated to mean none."""
        absent = MISSING | set(map(str.lower, missing_in(self.keys[column], self.missing)))
        firsts = [cell for cell in self.first_cells(column) if cell.lower() not in absent]
        if 2 * sum(map(is_value, firsts)) >= len(firsts):
            return False
        counts = self.text(column).value_counts()
        counts = counts[[cell.lower() not in absent for cell in counts.index]]
        return 4 * counts[list(map(is_value, counts.index))].sum() <= counts.sum()

    def is_empty(self, column: int) -> np.ndarray:
        """Mark a column's empty cells; or if it has none, those that say NaN or the like."""
        cells = self.text(column)
        fillers = [""] if "" in cells.categories else MISSING
        return np.asarray(cells.categories.str.lower().isin(fillers))[cells.codes]

    def is_distinct(self, column: int) -> bool:
        """Return whether no two of a column's first cells are alike."""
        return len(set(self.first_cells(column))) == len(self.head)

    def holds_events(self, column: int) -> bool:
        """Return whether a column is empty, or holds only a few words, as a logger's notes do."""
        if any(map(is_value, self.first_cells(column))):
            return False
        counts = self.text(column).value_counts()
        n_filled = len(self) - counts.get("", 0)
        is_unused = n_filled == 0 and not self.keys[column]
        return is_unused or (
            0 < 10 * n_filled <= len(self)
            and not any(map(is_value, counts.index))
            and holds_text(counts.index)
        )

    def _cells(self, columns: Sequence[int]) -> np.ndarray:
        if self.read_as_text is None or set(columns) <= set(self.text_columns):
            return self.frame.iloc[:, list(columns)].to_numpy(object)
        return self.read_as_text(columns).to_numpy(object)

    def _parse(
        self, cells: np.ndarray, columns: list[int], may_have_unit: bool = True
    ) -> tuple[np.ndarray, str]:
        """Return the numbers in some columns' cells and their unit, or name the first bad cell."""
        codes, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
        # Swapping the marks makes a stray one of the other kind an error, not another number.
        swap = str.maketrans(",.", ".,") if self.decimal == "," else {}
        texts = [
            cell.translate(swap) if isinstance(cell, str) else spell(cell) for cell in distinct
        ]
        weights = np.bincount(codes) if may_have_unit else None
        try:
            missing = missing_in(self.keys[columns[0]], self.missing)
            samples, unit = parse_quantities(texts, missing, weights)
        except BadSample as error:
            row, place = divmod(int(np.argmax(codes == error.index)), len(columns))
            cell = spell(distinct[error.index])
            raise self._refuse(row, columns[place], cell, error.unit) from None
        return samples[codes].reshape(cells.shape), unit

    def _refuse(self, row: int, column: int, cell: str, unit: str) -> ValueError:
        place = f"{self.place(row)}, {self.call(column)}: {cell[:40]!r}"
        number, found = split_quantity(cell)
        if unit and is_number(number) and found != unit:
            return ValueError(f"{place} is not in {unit!r}, as most of that column is")
        fault = f"{place} is not a finite number"
        if cell and all(fold(spell(other)) in self.keys for other in self.frame.iloc[row].dropna()):
            return ValueError(
                f"{self.place(row)} is another header, unlike the first. Save each part as a file "
                "of a folder, whose channels are matched by name"
            )
        if self._is_of_units(row):
            return ValueError(f"{place} is in another row of units; convert the values below it")
        if _GROUPED.fullmatch(cell) or (found and THOUSANDS.fullmatch(number)):
            return ValueError(
                f"{fault}; it has a thousands separator, so save the file without them"
            )
        if is_number(cell) and np.isfinite(float(cell.replace(",", "."))):
            doubt = "; or is that a thousands separator?" if THOUSANDS.fullmatch(cell) else ""
            return ValueError(f"{fault} with the file's decimal mark (decimal, --decimal){doubt}")
        name = self.name(column)
        counts = self.text(column).value_counts().to_dict()
        n_values = sum(count for spelling, count in counts.items() if is_value(spelling))
        states = {split_quantity(word)[0] for word in counts if is_value(word)}
        if unit in STATES and len(states) == 1 and 10 * counts.get(cell, 0) > len(self):
            return ValueError(
                f"{fault}. If it is the other state, spell the two as ON and OFF, or 1 and 0; if "
                "it means no value, say so (--missing)"
            )
        words = [word for word in counts if self._may_mean_nothing(word, unit)]
        if (
            cell in words
            and len(words) <= _MOST_MISSING_WORDS
            and 4 * n_values > len(self) - counts.get("", 0)
        ):
            is_out_of_range = cell.startswith(("<", ">"))
            caution = ", which no limit would then see" if is_out_of_range else ""
            return Question(
                f"{fault}, but may mean no value{caution}",
                {"missing": tuple(words)},
                {"ignore_columns": (name,)},
            )
        cells = self.first_cells(column)
        if not holds_text(cells) or found not in ("", *STATES):
            return ValueError(fault)
        answers: list[Answer] = [{f"{role}_column": name} for role in ("label", "id", "group")]
        answers.insert(
            0 if "" in cells or self.is_distinct(column) else 3, {"ignore_columns": (name,)}
        )
        return Question(f"{fault}; {self.call(column)} holds text", *answers)

    def _is_of_units(self, row: int) -> bool:
        """Return whether a row has only words, and follows a header that was repeated."""
        cells = list(map(spell, self.frame.iloc[row]))
        has_data = any(is_value(cell) or cell[:1].isdigit() for cell in cells)
        return bool(self.units) and row in self.blank_rows and not has_data

    def _may_mean_nothing(self, word: str, unit: str) -> bool:
        is_known = word.lower() in MISSING or word.lower() in map(str.lower, self.missing)
        is_state = unit in STATES and is_value(word)
        has_number = re.search(r"\d", word) and not word.startswith(("<", ">"))  # out of range
        return not (is_known or is_state or len(word) >= 40 or has_number)


def _recoded(cells: pd.Categorical) -> pd.Categorical:
    """Return cells with only their own categories, in order of appearance."""
    codes, used = pd.factorize(cells.codes)
    return pd.Categorical.from_codes(codes, cells.categories[used], validate=False)


def spell(cell: Any) -> str:
    """Return the text that a cell stands for."""
    if isinstance(cell, str):
        return unescape_cell(cell.strip())
    return "" if pd.isna(cell) is True else str(cell)


def holds_text(cells: Iterable[str] | Mapping[str, int]) -> bool:
    """Return whether cells, or counts of cells, are labels rather than samples.

    A few words among samples are taken for slips.
    """
    filled = {cell: n for cell, n in Counter(cells).items() if cell.lower() not in MISSING}
    n_words = sum(n for cell, n in filled.items() if not is_number(cell) or cell[:2] == "00")
    all_whole = all(whole_number(cell) is not None for cell in filled if is_number(cell))
    return n_words > 0 and (2 * n_words > sum(filled.values()) or all_whole)


def as_numbers(cells: Iterable[str]) -> np.ndarray:
    """Return those of some cells that are numbers, with either decimal mark."""
    numbers = np.array([float(cell.replace(",", ".")) for cell in cells if is_number(cell)])
    return numbers[np.abs(numbers) < 1e300]
