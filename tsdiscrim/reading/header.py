"""Finding where a table starts: below any titles, with or without rows of headings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.dates import are_stamps
from tsdiscrim.data.headings import (
    LABEL_NAMES,
    TIME_NAMES,
    find_key,
    is_clock,
    is_counter,
    plain_heading,
)
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import ROLES, FileOptions
from tsdiscrim.reading.quantities import is_value, split_quantity
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.reading.table import NARROW, as_numbers, spell
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number

Row = list[str]

_KEYWORDS = {*LABEL_NAMES, "y", "id"}
_UNIT = re.compile(
    r"[(\[].*[)\]]|[mµμunkh]?(s|g|v|a|t|n|m|hz|pa|bar|w)|sec|cm|%|-|°.*|deg.*|rad.*|.*/s.*|"
    r"dps|rpm|db|lx|lsb|counts|a\.u\.",
    re.IGNORECASE,
)
_LISTED_NAMES = re.compile(r'\[((?:\s*"[^"]+",?)+)\s*\]')
_STATED_RATE = re.compile(
    r"(?:sampl[a-z]*|output)[ _]?(?:rate|freq[a-z]*)\W{1,6}(\d+(?:\.\d+)?)(?![.,]?\d)\s*(k?)"
)


class Header(NamedTuple):
    """How many rows stand above the data, and what they say of the columns."""

    n_rows: int
    headings: Sequence[str] = ()
    units: Sequence[str] = ()


def find_header(
    head: list[Row], lines: Sequence[int], options: FileOptions, expected: Expected
) -> Header:
    """Split the first rows of a file into titles, which are dropped, headings and data."""
    if not head:
        raise ValueError("it holds no series")
    stored = expected.layout
    named = [*map(options.column, ROLES), *options.ignore_columns, *options.keep_columns]
    named += [*stored.columns.values(), *stored.ignored, *expected.names]
    if options.channel_column is not None:  # other names may be those of tags, in any row
        named = [
            options.channel_column,
            *str(options.channel_column).split("+"),
            options.time_column,
        ]
        expected = replace(expected, names=())
    names = {fold(name) for name in named if isinstance(name, str) and not is_number(name)}
    width = float(np.median(list(map(_used, head))))
    first = _count_titles(head, width, names)

    header = options.header
    if header is None and not _is_text(head[first]):
        header = stored.form.get("header")
        header = None if header and not _is_monotonic(as_numbers(head[first])) else header
    if header is None:
        is_known = 2 * len(set(head[first]) & set(expected.names)) > max(len(head[first]), 2)
        header = is_known or _is_header(head[first:], names, lines[first])
    if not header:
        if options.skip_rows is None and options.header is None:
            return _without_headings(head, lines, first, expected)
        return Header(first)

    stop = first + 1
    while stop < len(head) - 1 and _is_below_heading(head[stop], head[first], options):
        stop += 1
    if stop >= len(head):
        raise ValueError("it holds a header but no series")
    block = head[first:stop]
    top = max(block, key=lambda row: _rank_as_headings(row, names))
    with_units = [row for row in block if row is not top and _count_units(row)]
    units = max(with_units, key=_count_units, default=[])
    if not (_is_distinct(top) and all(top[1 : _used(block[-1])])):
        top = _join_rows([row for row in head[max(first - 1, 0) : stop] if row is not units]) or top
    if len(block) > 1 and _names_the_index(head[stop], head[stop + 1 :]):
        top, stop = [head[stop][0], *top[1:]], stop + 1
    return Header(stop, _headings_of(top, head[stop:]), units)


def _join_rows(rows: list[Row]) -> Row:
    """Return headings such as "TT1 Value" from two rows, if that tells all columns apart."""
    for upper, lower in pairwise(rows):
        sensors = list(accumulate(upper, _or_merged))
        sensors += sensors[-1:] * (len(lower) - len(sensors))
        joined = [f"{a} {b}".strip() for a, b in zip(sensors, lower, strict=False)]
        if _is_distinct(joined) and not (_is_distinct(lower) or _is_units(lower)):
            return joined
    return []


def _or_merged(left: str, cell: str) -> str:
    return cell or left


def _names_the_index(row: Row, below: list[Row]) -> bool:
    """Return whether a row has only the first column's heading, as pandas writes below several."""
    has_one_word = _used(row) == 1 < len(row) and not _is_data(row[0])
    return has_one_word and bool(below) and _starts_data(below[0][0])


def _is_distinct(row: Row) -> bool:
    return len(set(row[: _used(row)])) == _used(row)


def read_titles(titles: str, width: int) -> tuple[list[str], float | None]:
    """Return the headings and the sampling rate that the text above a table states, if any."""
    lists = (re.findall(r'"([^"]+)"', found) for found in _LISTED_NAMES.findall(titles))
    headings = next((names for names in lists if len(set(names)) == len(names) == width), [])
    rates = {
        float(rate) * (1000 if kilo else 1) for rate, kilo in _STATED_RATE.findall(fold(titles))
    }
    is_in_hertz = "hz" in fold(titles) or bool(headings)  # elsewhere, a "rate" may be a period
    return headings, rates.pop() if len(rates) == 1 and is_in_hertz and 0 not in rates else None


def _count_titles(head: list[Row], width: float, names: set[str]) -> int:
    """Count the rows above the table: titles, comments and remarks.

    Most are known by being too narrow, or too wide, for a table of `width` columns.
    """
    for number, row in enumerate(head[:-1]):
        later, n_cells = head[number + 1 :], _used(row)
        if names & set(map(fold, row)) and n_cells >= width - 1:
            return number  # the row has a heading that is expected
        is_narrow = n_cells < min(width, 3) or 2 * n_cells <= width
        headings_follow = any(_used(below) >= width - 1 and _is_headings(below) for below in later)
        if _is_text(row) or n_cells == 1 < width:
            following, last_half = later[0], later[len(later) // 2 :]
            data_follow = not _is_text(following) and 2 * _used(following) > width
            title_follows = _is_text(following) and 2 * _used(following) <= width
            is_wide = not data_follow and n_cells > max(map(len, last_half))
            is_comment = row[0].startswith("#") and (
                following[0].startswith("#") or not _is_headings(row)
            )
            yields_to_headings = headings_follow and n_cells < width - 1
            is_title = is_narrow or title_follows or is_wide or is_comment or yields_to_headings
        else:
            # A remark such as "rate 50" is a word and a number. If a wider row begins with the
            # same word, that word is a label, and this row is data.
            is_remark = not is_number(row[0]) and len(as_numbers(row)) == 1 < n_cells
            is_label = any(below[0] == row[0] and _used(below) > n_cells for below in later)
            is_title = is_narrow and ((is_remark and not is_label) or headings_follow)
        if not is_title:
            return number
    return len(head) - 1


def _is_header(rows: list[Row], names: set[str], line: int) -> bool:
    top, *below = rows
    cells, numbers = [fold(cell.lstrip("# ")) for cell in top], as_numbers(top)
    if names & set(cells):
        return True
    if below and plain_heading(top[0]) in TIME_NAMES and are_stamps(below[0][:1]):
        return True  # though the channels may be headed by numbers
    if below and _is_like(top, below[0]):
        return False
    if not numbers.size:
        return any(cell not in MISSING for cell in cells[1:] or cells) or not cells[0]
    if _is_text(top) and not any(map(_is_text, below[:1])):
        return True
    # What is left is a row of mostly numbers, which heads a table if they are positions.
    if not (_is_monotonic(numbers) or {"label", "class", "id"} & set(cells)):
        return False
    if keywords := [column for column, cell in enumerate(cells) if cell in _KEYWORDS]:
        at = keywords[0]  # unless "target" or the like is one of the labels
        return not any(row[at : at + 1] == [top[at]] for row in below)
    if cells[0] in ("", "unnamed: 0") or find_key(top[0]):
        return True
    label_recurs = any(not is_number(cell) and cell in row for cell in top if cell for row in below)
    if label_recurs or not _is_axis(numbers, list(map(as_numbers, below))):
        return False
    if top == list(map(str, range(len(top)))):  # as pandas writes by default
        return True
    raise Question(
        f"line {line} only rises or falls, unlike the series below it, and like positions, times "
        "or wavelengths that head them",
        {"header": True},
        {"header": False},
    )


def _is_like(row: Row, other: Row) -> bool:
    """Return whether a row has dates, states or values with units, just where another has."""
    units, other_units = ([split_quantity(cell)[1] for cell in cells] for cells in (row, other))
    dates, other_dates = (
        [cell[:1].isdigit() and are_stamps([cell]) for cell in cells[:NARROW]]
        for cells in (row, other)
    )
    return (any(units) and units == other_units) or (any(dates) and dates == other_dates)


def _is_axis(numbers: np.ndarray, below: list[np.ndarray]) -> bool:
    if len(numbers) < 3 or not (others := np.concatenate([[], *below])).size:
        return False
    steps, reach = np.abs(np.diff(numbers)), np.ptp(others)
    if np.allclose(steps, steps[0]):
        return not any(len(row) > 2 and np.allclose(np.diff(row, 2), 0) for row in below)
    is_apart = numbers.min() > others.max() + reach or numbers.max() < others.min() - reach
    is_alone = len(numbers) >= 8 and len(below) >= 3 and not any(map(_is_monotonic, below))
    return len(numbers) > 3 and (is_apart or is_alone) and steps.max() < 10 * steps.min()


def _without_headings(
    head: list[Row], lines: Sequence[int], first: int, expected: Expected
) -> Header:
    """Check that the first rows are samples like the others, and not what precedes a header."""
    rows, known = head[first:], set(map(fold, expected.names))
    for number, row in enumerate(rows[:-1]):
        if known and known <= set(map(fold, row)):  # what a port held before the board restarted
            return Header(first + number + 1, _headings_of(row, rows[number + 1 :]))
        if _used(row) == _used(rows[-1]) > 1 and _is_headings(row) and all(row[: _used(row)]):
            pairs = zip(row, rows[1], strict=False)
            if number == 0 and any(is_value(cell) and not is_value(top) for top, cell in pairs):
                return Header(first + 1, _headings_of(row, rows[1:]))  # one is a state's word
            line = lines[first + number]
            raise Question(
                f"line {line} looks like a header, below some rows", {"skip_rows": line - 1}
            )
    top = as_numbers(rows[0])
    others = as_numbers(cell for row in rows[2:] for cell in row[:20])
    if (
        len(rows) > 5
        and top.size
        and others.size
        and top.min() > max(1e9, 1e3 * np.abs(others).max())
    ):
        second = set(as_numbers(rows[1]).tolist())
        with_rate = [
            {"skip_rows": lines[first + 1], "rate": r} for r in second if len(second) == 1 and r > 0
        ]
        raise Question(
            f"line {lines[first]} holds {rows[0][0]}, which is far from the samples and like a "
            f"start time; line {lines[first + 1]} may then be the sampling rate",
            *with_rate,
            {"skip_rows": lines[first]},
            {"skip_rows": 0},
        )
    return Header(first)


def _is_below_heading(row: Row, top: Row, options: FileOptions) -> bool:
    """Return whether a row goes on with the header, as units do, rather than starting the data."""
    missing = MISSING | set(map(fold, options.missing))
    words = [cell for cell in row[len(row) > 2 :] if fold(cell) not in missing]
    has_data = any(map(_is_data, row))
    return (
        len(row) == len(top) and bool(words) and not has_data and (len(row) > 1 or _is_units(row))
    )


def _is_data(cell: str) -> bool:
    return is_value(cell) or _starts_data(cell)


def _starts_data(cell: str) -> bool:
    """Return whether a cell starts with a digit, as dates do, and is no unit such as 1/s."""
    return cell[:1].isdigit() and not re.match(r"1/\D|10\^|10\*\*", cell)


def _rank_as_headings(row: Row, names: set[str]) -> tuple[bool, ...]:
    is_usual = any(plain_heading(cell) in {*LABEL_NAMES, *TIME_NAMES} for cell in row)
    return bool(names & set(map(fold, row))), _is_distinct(row), is_usual, not _is_units(row)


def _headings_of(cells: Row, rows: list[Row]) -> list[str]:
    """Return a header's headings, with an empty one for R's row names, which have none at all."""
    headings = [spell(cell.lstrip("# ") or cell) for cell in cells]
    is_short = len(headings) + 1 == max(map(_used, rows)) == max(map(len, rows))
    return ["", *headings] if is_short and _has_row_names(rows, headings[0]) else headings


def _has_row_names(rows: list[Row], first_heading: str) -> bool:
    """Return whether the cell that has no heading is each row's first, rather than its last."""
    firsts, seconds = (["".join(row[at : at + 1]) for row in rows] for at in (0, 1))
    if len(set(firsts)) < len(rows) or any(is_number(c) and not c.isdecimal() for c in firsts):
        return False
    rising = np.arange(len(rows))
    if not (is_clock(first_heading, rising) or is_counter(first_heading, rising)):
        return True
    numbers, times = as_numbers(firsts), as_numbers(seconds)
    are_row_numbers = numbers.size > 0 and np.median(np.diff(numbers, prepend=0)) == 1
    n_falls = np.count_nonzero(np.diff(times) < 0)
    return are_stamps(seconds) or bool(are_row_numbers and 4 * n_falls < len(times))


def _is_units(row: Row) -> bool:
    return 2 * _count_units(row) >= sum(map(bool, row))


def _count_units(row: Row) -> int:
    return sum(bool(_UNIT.fullmatch(cell)) for cell in row)


def _is_monotonic(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_headings(row: Row) -> bool:
    has_keyword = bool({"label", "class", "id"} & set(map(fold, row)))
    return _is_text(row) and (
        has_keyword or not any(cell[:1].isdigit() or is_number(cell) for cell in row)
    )


def _is_text(row: Row) -> bool:
    """Return whether a row has more words than samples."""
    filled = list(filter(None, row))
    return 2 * sum(is_number(cell) or cell.lower() in MISSING for cell in filled) < len(filled)


def _used(row: Row) -> int:
    """Return a row's width without its trailing empty cells."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)
