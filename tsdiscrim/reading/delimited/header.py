"""Finding where a table starts: below any title, with or without a header."""

import warnings
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tsdiscrim.reading.delimited.grid import Grid
from tsdiscrim.reading.options import Column, FileOptions
from tsdiscrim.reading.recordings import MISSING
from tsdiscrim.support.text import is_number

LABEL_NAMES = ("label", "class", "target")
_KEYWORDS = {*LABEL_NAMES, "y", "id"}


@dataclass(frozen=True)
class Table:
    """The data rows of a file, and their columns' headings in lower case, if they have any."""

    grid: Grid
    headings: list[str]
    width: int

    def locate(self, column: Column | None, *usual_names: str) -> int | None:
        """Return the position of the column that the user names, or else of a usual heading."""
        if column is None:
            return self.headed(*usual_names)
        if isinstance(column, str):
            if (position := self.headed(column)) is not None:
                return position
            if not column.removeprefix("-").isdecimal():
                known = ", ".join(map(repr, self.headings[:12])) or "none"
                raise ValueError(f"no column is headed {column!r}; the headings are: {known}")
        if not -self.width <= int(column) < self.width:
            raise ValueError(
                f"there is no column {column}: positions run from 0 to {self.width - 1}"
            )
        return int(column) % self.width

    def headed(self, *names: str) -> int | None:
        """Return the one column with one of these headings, if there is one."""
        wanted = {name.strip().casefold() for name in names}
        found = [position for position, name in enumerate(self.headings) if name in wanted]
        if len(found) > 1:
            raise ValueError(
                f"columns {found[0] + 1} and {found[1] + 1} are headed {self.headings[found[0]]!r} "
                f"and {self.headings[found[1]]!r}; say which holds the labels (label_column, "
                "--label-column) and remove or rename the other"
            )
        return found[0] if found else None

    def others(self, *taken: int | None) -> list[int]:
        """Return the columns that hold samples: all but those taken and a row index."""
        skipped = {*taken, self.row_index}
        return [column for column in range(self.width) if column not in skipped]

    @property
    def row_index(self) -> int | None:
        """The position of the unnamed row index that pandas and R write, if there is one."""
        return 0 if self.headings[:1] in ([""], ["unnamed: 0"]) else None


def find_table(grid: Grid, options: FileOptions) -> Table:
    """Split a grid into titles, which are dropped, a header and data."""
    head, header = grid.head, options.header
    named = options.label_column, options.id_column, options.time_column
    names = {name.strip().casefold() for name in named if isinstance(name, str)}
    names = {name for name in names if not is_number(name)}
    first = _first_row(grid, head, names)
    if header is None:
        header = _is_header(head[first:], names, grid.lines[first])
    if first + header >= len(grid):
        raise ValueError("it holds a header but no series")
    data = grid.take(slice(first + header, None)) if first + header else grid
    width = int(data.widths.max())
    if not header:
        return Table(data, [], width)

    cells = next(grid.take(slice(first, None)).cells())
    headings = [cell.lstrip("# ").casefold() for cell in cells]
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
            warnings.warn(f"Line {line} is taken for a title, not a series.", stacklevel=2)
    return first


def _is_header(rows: list[list[str]], names: set[str], line: int) -> bool:
    top, *below = rows
    cells = [cell.lstrip("# ").casefold() for cell in top]
    numbers = _numbers(top)
    if names & set(cells):
        return True
    if not numbers.size:
        return any(cell not in MISSING for cell in cells[1:]) or not cells[0]
    if _is_text(top) and not any(map(_is_text, below[:1])):
        return True
    # What is left is a row of mostly numbers, which heads a table if they are positions.
    steps = np.diff(numbers)
    if not ((steps > 0).all() or (steps < 0).all() or {"label", "class", "id"} & set(cells)):
        return False
    keywords = [column for column, cell in enumerate(cells) if cell in _KEYWORDS]
    if keywords:  # unless "target" or the like is one of the labels
        return not any(row[keywords[0] : keywords[0] + 1] == [top[keywords[0]]] for row in below)
    if cells[0] in ("", "unnamed: 0"):
        return True
    if not below or not _is_ramp(numbers) or any(_is_ramp(_numbers(row)) for row in below):
        return False
    label_recurs = any(not is_number(cell) and cell in row for cell in top if cell for row in below)
    counts = all(cell.isdecimal() for cell in top if is_number(cell))
    fractions_below = any((_numbers(row) % 1).any() for row in below)
    if label_recurs or (len(numbers) < 10 and not (counts and fractions_below)):
        advice = "is taken for a series, but its even steps could be a header (header, --header)"
        warnings.warn(f"Line {line} {advice}.", stacklevel=2)
        return False
    advice = "counts up evenly and is taken for a header; if it is a series, say so"
    warnings.warn(f"Line {line} {advice} (header=False, --no-header).", stacklevel=2)
    return True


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
