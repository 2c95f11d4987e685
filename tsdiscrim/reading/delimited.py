"""Delimited text, as a table. Its first lines tell how it is written, and pandas reads it."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.headings import LABEL_NAMES
from tsdiscrim.reading.header import Header, find_header, read_titles
from tsdiscrim.reading.json_objects import completes, doubt_places, json_cells
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.lines import Dialect, is_header_of
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import split_quantity
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import HEAD_COLUMNS, HEAD_ROWS, THOUSANDS, Table, as_numbers
from tsdiscrim.reading.text_file import first_bytes
from tsdiscrim.support.checks import MAX_FILE_CELLS, MAX_LENGTH, check_size
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_LEAST_LIMIT, _CELLS_PER_BYTE = 10_000_000, 20
_ROWS_TO_A_SHORT = 20
_MISSING = [*MISSING, *map(str.upper, MISSING), "NaN"]
# Before 3.1, pandas' default conversion of numbers is quick but wrong in the last bits.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACTLY: dict[str, Any] = {} if _IS_EXACT else {"float_precision": "round_trip"}


def read_delimited(
    text: str,
    path: Path | None,
    options: FileOptions,
    expected: Expected,
    dialect: Dialect | None = None,
) -> Table:
    """Return the table below any title and header, given the text of the file at `path`."""
    skipped: list[str] = []
    if options.skip_rows:  # emptied, so that lines keep their numbers
        first = islice(_lines(text), options.skip_rows)
        skipped = list(takewhile(lambda line: not is_header_of(line, expected.names), first))
        text = "\n" * len(skipped) + text[sum(map(len, skipped)) :]
    dialect = dialect or Dialect.of(list(islice(filter(str.strip, _lines(text)), HEAD_ROWS)))
    separator = dialect.separator
    if dialect.is_json:
        states = _find_nulled_states(text, options)
        text, dialect = _tidy_json(text, replace(dialect, held=(*expected.layout.held, *states)))
        options = replace(options, decimal=".")
    elif not dialect.is_plain:
        text = "\n".join(map(dialect.tidy, text.split("\n")))

    first_rows = list(islice(_records(text, separator), HEAD_ROWS))
    head = [cells[:HEAD_COLUMNS] for _, cells in first_rows]
    lines = [line for line, _ in first_rows]
    header = Header(0)
    if not (dialect.is_json and first_rows):
        top_rows = _without_comment_marks([cells for _, cells in first_rows], separator)
        header = find_header(top_rows, lines, options, expected)
    rows = [cells for _, cells in first_rows[header.n_rows :]]
    if skipped and not header.n_rows and options.skip_rows == expected.layout.form.get("skip_rows"):
        _doubt_skipping(dialect.split(skipped[-1]), rows[0], len(skipped))
    above = lines[: header.n_rows]
    top = list(islice(_lines(text), max(above, default=0)))
    start = sum(map(len, top)) - 1
    if header.headings:
        for spelt in filter(str.strip, top):
            if text.find(f"\n{spelt}", start) >= 0 and not as_numbers(dialect.split(spelt)).size:
                # A logger that restarts writes its header again.
                text = text[:start] + text[start:].replace(f"\n{spelt}", "\n\n")
    head, lines = head[header.n_rows :], lines[header.n_rows :]

    decimal = options.decimal or _find_decimal(head, lines, separator)
    width = max(map(len, rows))
    # pandas pays for each column, so a few very long rows are quicker without it.
    if len(first_rows) < HEAD_ROWS or 20 * len(text) < width**2:
        found = [row for row in _records(text, separator) if row[0] >= lines[0]]
        table = _of_few_rows(found, head, len(text))
    else:
        body = _Body.of(text, path, lines[0])
        table = _of_many_rows(body, separator, decimal, head, width)
    listed, table.rate = read_titles("".join(top)[:20_000], table.trimmed().width)
    table.headings = list(header.headings or dialect.headings or listed)
    table.units = header.units
    table.decimal, table.is_decimal_stated = decimal, options.decimal is not None
    table.torn_rows = _torn_rows(text, separator, rows, len(table))
    table.is_short = _find_short_rows(table, text, separator, rows)
    table.missing = options.missing
    return table.trimmed()


def _without_comment_marks(rows: list[list[str]], separator: str) -> list[list[str]]:
    """Drop the # before headings, where a space parts it from them. Elsewhere it heads a count."""
    if separator not in " \t" or not rows:
        return rows
    width = np.median(list(map(len, rows)))
    return [row[1:] if row[0] == "#" and len(row) == width + 1 and row[-1] else row for row in rows]


def _doubt_skipping(last_skipped: list[str], first_kept: list[str], n_lines: int) -> None:
    if len(as_numbers(last_skipped)) == len(as_numbers(first_kept)) > 0:
        tell_of_skipping(n_lines)


def tell_of_skipping(n_lines: int) -> None:
    """Warn that the lines which a model leaves out at the top look like samples here."""
    warn(
        f"The first {n_lines} lines are left out, as in training, though they look like samples. "
        "To read them, say --skip-rows 0.",
        ReadingWarning,
    )


def _find_nulled_states(text: str, options: FileOptions) -> list[str]:
    """Return the keys, in lower case, that few JSON lines have, and only as a state or as null."""
    lines = text.split("\n") if "null" in text else []
    counts, others, nulled = Counter[str](), set(), set()
    for line in lines:
        for key, cell in json_cells(line).items():
            counts[key] += 1
            if not cell:
                nulled.add(key)
            elif key not in others and split_quantity(cell)[0] not in ("0", "1"):
                others.add(key)
    rare = {fold(key) for key in nulled - others if 2 * counts[key] < len(lines)}
    return sorted(rare - {*LABEL_NAMES, fold(str(options.label_column))})


def _tidy_json(text: str, dialect: Dialect, nulls: Collection[str] = ()) -> tuple[str, Dialect]:
    """Return JSON lines as lines of cells, with a column for each key that any of them has."""
    lines, known = text.rstrip().split("\n"), {*dialect.names, *nulls}
    rows: list[tuple[str, int]] = []
    previous: dict[str, str] = {}
    torn, doubt = [], ""
    for number, line in enumerate(lines, 1):
        cells = json_cells(line)
        if not cells and line.strip(" \t[]{}"):
            if 1 < number < len(lines):
                raise ValueError(f"line {number} is no JSON object, unlike the others")
            torn.append(number)
        if completes(cells, previous):
            cells, rows[-1] = previous | cells, ("", 0)
        doubt = doubt or doubt_places(cells, previous, number)
        previous = cells
        if not known.issuperset(cells):
            new = [key for key in cells if key not in known]
            known.update(new)
            dialect = replace(dialect, names=(*dialect.names, *new))
            _check_cells(len(lines), len(known), len(text))
        rows.append((dialect.join(cells), len(dialect.names)))
    width = len(dialect.names)
    # An object that is null in some line is no column beside those of its keys.
    objects = set(dialect.names) & {name.rpartition(".")[0] for name in known}
    if nulls := {name for name in objects if not any(json_cells(line).get(name) for line in lines)}:
        names = tuple(name for name in dialect.names if name not in nulls)
        return _tidy_json(text, replace(dialect, names=names), nulls)
    if doubt:
        warn(doubt, ReadingWarning)
    for number in torn:
        warn(f"Line {number} is no whole JSON object, and left out.", ReadingWarning)
    return "\n".join(row and row + "," * (width - n_cells) for row, n_cells in rows), dialect


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _records(
    text: str, separator: str, keeps_empty: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line on which each row starts, and its cells."""
    lines = (line.replace("\t", " ").strip() if separator == " " else line for line in _lines(text))
    reader = csv.reader(
        (line.rstrip("\n") + "\n" for line in lines), delimiter=separator, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            _refuse_open_quote([cell for cell in cells if "\n" in cell], separator, line)
            if any(cells := [cell.strip() for cell in cells]) or keeps_empty:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; is a quotation mark not closed?") from error


def _refuse_open_quote(broken_cells: list[str], separator: str, line: int) -> None:
    if any(cell.count(separator) > 1 for cell in broken_cells):
        raise ValueError(f"line {line}: a quotation mark is not closed")


def _of_few_rows(rows: list[tuple[int, list[str]]], head: list[list[str]], size: int) -> Table:
    width = max(len(cells) for _, cells in rows)
    _check_cells(len(rows), width, size)
    cells = np.array([cells + [""] * (width - len(cells)) for _, cells in rows], object)
    lines = np.array([line for line, _ in rows])
    blank_rows = (np.flatnonzero(np.diff(lines) > 1) + 1).tolist()
    return Table(
        pd.DataFrame(cells, dtype=object), [], lines, head[: len(rows)], blank_rows=blank_rows
    )


class _Body(NamedTuple):
    """The lines of a table below its header."""

    text: str
    """The whole file's, as a copy of most of it would take time and memory."""
    start: int
    first_line: int
    path: Path | None
    """The file, if it holds just that text: pandas reads a path on several threads."""

    @classmethod
    def of(cls, text: str, path: Path | None, first_line: int) -> "_Body":
        start = sum(map(len, islice(_lines(text), first_line - 1)))
        is_plain = (
            path is not None
            and text.isascii()
            and '"' not in text
            and (path.stat().st_size, first_bytes(path)) == (len(text), text[:16].encode())
        )
        return cls(text, start, first_line, path if is_plain else None)

    def holds(self, character: str) -> bool:
        return self.text.find(character, self.start) >= 0

    @property
    def content(self) -> str:
        return self.text[self.start :]


def _of_many_rows(
    body: _Body, separator: str, decimal: str, head: list[list[str]], width: int
) -> Table:
    text, first_line = body.text, body.first_line
    text_columns = _likely_text_columns(head)
    try:
        frame = _read_csv(body, separator, decimal, width, text_columns)
    except pd.errors.ParserError:  # a later row is longer than the first ones
        width = max(len(cells) for _, cells in _records(text, separator, keeps_empty=True))
        frame = _read_csv(body, separator, decimal, width, text_columns)

    lines = first_line + np.arange(len(frame))
    if body.holds('"') and body.content.rstrip().count("\n") >= len(frame):  # a cell spans lines
        filled = [line for line, _ in _records(text, separator) if line >= first_line]
        is_blank = (frame.isna() | (frame == "")).all(axis=1).to_numpy()
        lines[~is_blank] = filled[: np.count_nonzero(~is_blank)]
    is_filled = _filled_rows(frame, lines - first_line, body, separator)

    def read_as_text(columns: Sequence[int]) -> pd.DataFrame:
        again = _read_csv(body, separator, decimal, width, columns)
        return again.loc[is_filled, list(columns)]

    return Table(
        frame if is_filled.all() else frame[is_filled],
        headings=[],
        lines=lines[is_filled],
        head=head,
        read_as_text=read_as_text,
        text_columns=text_columns,
        blank_rows=(np.flatnonzero(np.diff(np.flatnonzero(is_filled)) > 1) + 1).tolist(),
    )


def _read_csv(
    body: _Body, separator: str, decimal: str, width: int, text_columns: Sequence[int]
) -> pd.DataFrame:
    _check_cells(body.text.count("\n", body.start), width, len(body.text))
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            body.path or io.BytesIO(body.content.encode()),
            skiprows=body.first_line - 1 if body.path else 0,
            compression=None,
            sep=r"\s+" if separator == " " else separator,
            skipinitialspace=body.holds(" "),
            decimal=decimal,
            names=range(width),
            dtype=dict.fromkeys(text_columns, object),
            na_values=dict.fromkeys(set(range(width)) - set(text_columns), _MISSING),
            keep_default_na=False,
            skip_blank_lines=False,
            **_EXACTLY,
        )


def _check_cells(n_rows: int, width: int, n_characters: int) -> None:
    """Refuse a table that is mostly the padding for a few very long rows."""
    check_size("the number of cells in a row", width, MAX_LENGTH)
    limit = min(max(_CELLS_PER_BYTE * n_characters, _LEAST_LIMIT), MAX_FILE_CELLS)
    check_size("the number of rows times the longest row", n_rows * width, limit)


def _likely_text_columns(head: list[list[str]]) -> list[int]:
    """Return the columns whose spelling may matter. A wrong guess only costs a second reading."""
    width, columns = max(map(len, head)), []
    for column in range(width):
        cells = {row[column] for row in head if column < len(row)} - {""}
        numbers = as_numbers(cells) if column < 4 or column >= width - 4 else None
        if numbers is None:
            is_text = any(not is_number(cell) for cell in islice(cells, 1))
        else:
            is_whole = not (numbers % 1).any()
            is_text = len(numbers) < len(cells) or (is_whole and 2 * len(cells) <= len(head))
        if is_text and (numbers is not None or not {cell.lower() for cell in cells} & MISSING):
            columns.append(column)
    return columns


def _filled_rows(frame: pd.DataFrame, lines: np.ndarray, body: _Body, separator: str) -> np.ndarray:
    """Return for each row whether it holds anything besides separators, if only "NaN"."""
    is_filled = np.ones(len(frame), bool)
    suspects = _find_empty(frame[0])
    if suspects.size:
        texts, blanks = body.content.split("\n"), f'{separator} \t\xa0"'
        is_filled[suspects] = [bool(texts[line].strip(blanks)) for line in lines[suspects]]
    return is_filled


def _find_empty(cells: pd.Series) -> np.ndarray:
    """Return the rows in which a column has no value."""
    return np.flatnonzero(cells.isin(["", np.nan]) if cells.dtype == object else cells.isna())


def _torn_rows(text: str, separator: str, rows: list[list[str]], n_rows: int) -> list[int]:
    """Find the halves of lines with which the capture of a serial port begins and ends."""
    usual = min(map(len, rows[1:-1]), default=0)
    last_line = text[text.rfind("\n") + 1 :]
    is_cut_off = last_line.strip() and len(Dialect(separator).split(last_line)) < usual
    torn = []
    if len(rows[0]) < usual:
        torn.append(0)
    if is_cut_off:
        torn.append(n_rows - 1)
    return torn


def _find_short_rows(
    table: Table, text: str, separator: str, rows: list[list[str]]
) -> np.ndarray | None:
    """Mark the rows that have lost cells, as when a serial port drops bytes, if they are few."""
    usual = int(np.median(list(map(len, rows))))
    suspects = _find_empty(table.frame[min(usual, table.width) - 1])
    if not 0 < _ROWS_TO_A_SHORT * len(suspects) <= len(table):
        return None
    lines, is_short = text.split("\n"), np.zeros(len(table), bool)
    for row in suspects:
        is_short[row] = len(Dialect(separator).split(lines[table.lines[row] - 1])) < usual
    return is_short if is_short.any() else None


def _find_decimal(head: list[list[str]], lines: list[int], separator: str) -> str:
    usual = "," if separator == ";" else "."
    if usual == "." and not any("," in "".join(row) for row in head):
        return "."
    rows = zip(lines, head, strict=True)
    numbers = [(line, split_quantity(cell)[0]) for line, row in rows for cell in row]
    commas = [(line, cell) for line, cell in numbers if "," in cell and is_number(cell)]
    points = [(line, cell) for line, cell in numbers if "." in cell and is_number(cell)]
    mark, marked = (",", commas) if len(commas) > len(points) else (".", points)
    if marked and mark != usual and all(THOUSANDS.fullmatch(cell) for _, cell in marked):
        raise Question(
            f"line {marked[0][0]}: in {marked[0][1]!r} the mark may be for decimals or for "
            "thousands; if for thousands, save the file without them",
            {"decimal": mark},
        )
    return mark if marked else usual
