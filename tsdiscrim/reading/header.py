"""Finding where a table starts: below any title, with or without a header."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.headings import LABEL_NAMES
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import ROLES, FileOptions
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import as_numbers, spell
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_KEYWORDS = {*LABEL_NAMES, "y", "id"}
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mµμunkh]?(s|g|v|a|t|n|m|hz|pa|bar|w)|sec|cm|%|-|°.*|deg.*|rad.*|.*/s.*|"
    r"dps|rpm|db|lx|lsb|counts|a\.u\.",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """How many rows stand above the data, and which of them hold the headings and the units."""

    n_rows: int
    headings_row: int | None = None
    units_row: int | None = None


def find_header(
    head: list[list[str]], lines: Sequence[int], options: FileOptions, expected: Expected
) -> Header:
    """Split the first rows of a file into titles, which are dropped, a header and data."""
    if not head:
        raise ValueError("it holds no series")
    stored = expected.layout
    named = [*map(options.column, ROLES), *options.ignore_columns, *options.keep_columns]
    named += [*stored.columns.values(), *stored.ignored]
    names = {fold(name) for name in named if isinstance(name, str) and not is_number(name)}
    first = _first_row(head, lines, names)
    top, header, in_training = head[first], options.header, stored.form.get("header")
    if header is None and in_training is False and not _is_text(top):
        header = False
    if header is None:
        is_known = 2 * len(set(top) & set(expected.names)) > max(len(top), 2)
        is_known |= bool(in_training) and _is_ramp(as_numbers(top))
        header = is_known or _is_header(head[first:], names, lines[first])
    has_units = header and _is_units(head[first + 1 :], top)
    if first + header + has_units >= len(head):
        raise ValueError("it holds a header but no series")
    return Header(
        first + header + has_units, first if header else None, first + 1 if has_units else None
    )


def headings_of(cells: Sequence[str], rows: list[list[str]]) -> list[str]:
    """Return a header's headings, with an empty one for R's row names, which have none at all."""
    headings = [spell(cell.lstrip("# ")) for cell in cells]
    firsts = [row[0] for row in rows]
    are_names = all(first.isdecimal() or not is_number(first) for first in firsts)
    is_short = len(headings) + 1 == max(map(_used, rows)) == max(map(len, rows))
    return ["", *headings] if is_short and are_names and len(set(firsts)) == len(rows) else headings


def _is_units(rows: list[list[str]], above: list[str]) -> bool:
    """Tell whether the first of some rows gives the units of the headings above it."""
    cells = [cell for cell in rows[0] if cell] if rows else []
    n_units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    is_apt = len(rows) > 1 and len(rows[0]) == len(above) and not as_numbers(cells).size
    return is_apt and 3 * n_units >= 2 * len(cells) > 2 and bool(as_numbers(rows[1]).size)


def _first_row(head: list[list[str]], lines: Sequence[int], names: set[str]) -> int:
    """Skip the titles: rows too narrow to head the table, and rows of text above a header."""
    usual = np.median([_used(row) for row in head])
    first = 0
    for first, row in enumerate(head):
        below = head[first + 1 : first + 2]
        if names & {cell.casefold() for cell in row} or not below:
            break
        narrow = _used(row) < min(usual, 3) or 2 * _used(row) <= usual
        if _is_text(row) or _used(row) == 1 < usual:
            is_above_header = _is_text(below[0]) and _is_heading_row(below[0], usual)
            if not narrow and (not is_above_header or _is_units(head[first + 1 :], row)):
                break
        else:
            is_remark = len(as_numbers(row)) == 1 < _used(row) and not is_number(row[0])
            headed = (_is_heading_row(later, usual) for later in head[first + 1 :])
            if not (narrow and (is_remark or any(headed))):
                break
    for row, line in zip(head[:first], lines, strict=False):
        if as_numbers(row).size:
            warn(f"Line {line} is taken for a title, not a series.", ReadingWarning)
    return first


def _is_header(rows: list[list[str]], names: set[str], line: int) -> bool:
    top, *below = rows
    cells = [cell.lstrip("# ").casefold() for cell in top]
    numbers = as_numbers(top)
    if names & set(cells):
        return True
    if not numbers.size:
        return any(cell not in MISSING for cell in cells[1:] or cells) or not cells[0]
    if _is_text(top) and not any(map(_is_text, below[:1])):
        return True
    # What is left is a row of mostly numbers, which heads a table if they are positions.
    if not (_is_monotonic(numbers) or {"label", "class", "id"} & set(cells)):
        return False
    keywords = [column for column, cell in enumerate(cells) if cell in _KEYWORDS]
    if keywords:  # unless "target" or the like is one of the labels
        return not any(row[keywords[0] : keywords[0] + 1] == [top[keywords[0]]] for row in below)
    if cells[0] in ("", "unnamed: 0"):
        return True
    label_recurs = any(not is_number(cell) and cell in row for cell in top if cell for row in below)
    if not below or not _is_ramp(numbers) or any(_is_ramp(as_numbers(row)) for row in below):
        if len(below) > 1 and not label_recurs:
            _query_axis(numbers, list(map(as_numbers, below)), line)
        return False
    counts = all(cell.isdecimal() for cell in top if is_number(cell))
    fractions_below = any((as_numbers(row) % 1).any() for row in below)
    if label_recurs or (len(numbers) < 10 and not (counts and fractions_below)):
        advice = "is taken for a series, but its even steps could be a header (header, --header)"
        warn(f"Line {line} {advice}.", ReadingWarning)
        return False
    advice = "counts up evenly and is taken for a header; if it is a series, say so"
    warn(f"Line {line} {advice} (header=False, --no-header).", ReadingWarning)
    return True


def _query_axis(numbers: np.ndarray, below: list[np.ndarray], line: int) -> None:
    """Speak up about a first row that only rises or falls, unlike the others: wavelengths, say."""
    steps, others = np.abs(np.diff(numbers)), np.concatenate(below)
    if len(numbers) < 4 or not others.size or not _is_monotonic(numbers):
        return
    message = (
        "only rises or falls, unlike a series here and like wavelengths or times; say whether it "
        "is a header (header=True or False, --header or --no-header)"
    )
    reach = np.ptp(others)
    is_apart = numbers.min() > others.max() + reach or numbers.max() < others.min() - reach
    if is_apart and steps.max() < 10 * steps.min():
        raise ValueError(f"line {line} {message}")
    if len(numbers) >= 6 and len(below) >= 3 and not any(map(_is_monotonic, below)):
        warn(f"Line {line} is taken for a series, but {message}.", ReadingWarning)


def _is_monotonic(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_heading_row(row: list[str], usual_width: float) -> bool:
    has_keyword = bool(_KEYWORDS & {cell.casefold() for cell in row})
    return _used(row) >= usual_width - 1 and (has_keyword or not as_numbers(row).size)


def _is_ramp(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return len(numbers) >= 3 and steps[0] != 0 and np.allclose(steps, steps[0])


def _is_text(row: list[str]) -> bool:
    """Tell whether a row has more words than samples."""
    filled = [cell for cell in row if cell]
    return 2 * sum(is_number(cell) or cell.lower() in MISSING for cell in filled) < len(filled)


def _used(row: list[str]) -> int:
    """Return a row's width without its trailing empty cells."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)
