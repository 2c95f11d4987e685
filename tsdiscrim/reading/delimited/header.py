"""Finding where a table starts: below any title, with or without a header."""

from itertools import islice

import numpy as np

from tsdiscrim.reading.delimited.grid import Grid, spell
from tsdiscrim.reading.delimited.table import LABEL_NAMES, Table
from tsdiscrim.reading.options import ROLES, Expected, FileOptions
from tsdiscrim.reading.spellings import MISSING
from tsdiscrim.support.text import fold, is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_KEYWORDS = {*LABEL_NAMES, "y", "id"}


def find_table(grid: Grid, options: FileOptions, expected: Expected) -> Table:
    """Split a grid into titles, which are dropped, a header and data."""
    head, header = grid.head, options.header
    known = options.over(expected.remembered.options) if expected.remembered else options
    named = [*(getattr(known, role) for role in ROLES), *known.ignore_columns]
    names = {fold(name) for name in named if isinstance(name, str)}
    names = {name for name in names if not is_number(name)}
    first = _first_row(grid, head, names)
    if header is None and known.header is False and not _is_text(head[first]):
        header = (
            False  # as the training file's first row was said to be a series, whatever its look
        )
    if header is None:
        is_known = 2 * len(set(head[first]) & set(expected.names)) > max(len(head[first]), 2)
        is_known |= bool(known.header) and _is_ramp(_numbers(head[first]))
        header = is_known or _is_header(head[first:], names, grid.lines[first])
    if first + header >= len(grid):
        raise ValueError("it holds a header but no series")
    data = grid.take(slice(first + header, None)) if first + header else grid
    width = int(data.widths.max())
    if not header:
        return Table(data, [], width)

    cells = next(grid.take(slice(first, None)).cells())
    headings = [spell(cell.lstrip("# ")) for cell in cells]
    filled = max(map(_used, islice(data.cells(), 10)))
    if len(headings) == filled - 1 == width - 1 and _is_row_names(data):
        headings = ["", *headings]
    wider = data.take(data.widths > len(headings))
    for line, cells in zip(wider.lines, wider.cells(), strict=True):
        if any(cells[len(headings) :]):
            raise ValueError(f"line {line} has more cells than the header's {len(headings)}")
    return Table(data, headings, width)


def _first_row(grid: Grid, head: list[list[str]], names: set[str]) -> int:
    """Skip the titles: rows too narrow to head the table, and rows of text above a header."""
    usual = np.median([_used(row) for row in head])
    first = 0
    for first, row in enumerate(head):
        below = head[first + 1 : first + 2]
        if names & {cell.casefold() for cell in row} or not below:
            break
        narrow = _used(row) < min(usual, 3) or 2 * _used(row) <= usual
        if _is_text(row) or _used(row) == 1 < usual:
            if not narrow and not (_is_text(below[0]) and _is_heading_row(below[0], usual)):
                break
        else:
            is_remark = len(_numbers(row)) == 1 < _used(row) and not is_number(row[0])
            headed = (_is_heading_row(later, usual) for later in head[first + 1 :])
            if not (narrow and (is_remark or any(headed))):
                break
    for row, line in zip(head[:first], grid.lines, strict=False):
        if _numbers(row).size:
            warn(f"Line {line} is taken for a title, not a series.", ReadingWarning)
    return first


def _is_header(rows: list[list[str]], names: set[str], line: int) -> bool:
    top, *below = rows
    cells = [cell.lstrip("# ").casefold() for cell in top]
    numbers = _numbers(top)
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
    if not below or not _is_ramp(numbers) or any(_is_ramp(_numbers(row)) for row in below):
        if len(below) > 1 and not label_recurs:
            _query_axis(numbers, list(map(_numbers, below)), line)
        return False
    counts = all(cell.isdecimal() for cell in top if is_number(cell))
    fractions_below = any((_numbers(row) % 1).any() for row in below)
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
    return _used(row) >= usual_width - 1 and (has_keyword or not _numbers(row).size)


def _is_row_names(data: Grid) -> bool:
    """Tell whether the first column could be R's row names, which have no heading at all."""
    names = data.text(0)
    return len(set(names)) == len(names) and all(
        name.isdecimal() or not is_number(name) for name in names
    )


def _is_ramp(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    return len(numbers) >= 3 and steps[0] != 0 and np.allclose(steps, steps[0])


def _is_text(row: list[str]) -> bool:
    """Tell whether a row has more words than samples."""
    filled = [cell for cell in row if cell]
    return 2 * sum(is_number(cell) or cell.lower() in MISSING for cell in filled) < len(filled)


def _numbers(row: list[str]) -> np.ndarray:
    numbers = np.array([float(cell.replace(",", ".")) for cell in row if is_number(cell)])
    return numbers[np.abs(numbers) < 1e300]


def _used(row: list[str]) -> int:
    """Return a row's width without its trailing empty cells."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)
