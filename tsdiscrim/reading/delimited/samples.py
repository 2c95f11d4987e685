"""Reading a grid's columns of numbers: by pandas where it can, else cell by cell."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from tsdiscrim.reading.delimited.frames import read_frame
from tsdiscrim.reading.delimited.grid import HEAD_COLUMNS, Grid
from tsdiscrim.reading.spellings import MISSING, BadSample, parse_samples
from tsdiscrim.support.checks import MAX_FILE_CELLS, MAX_LENGTH, check_size
from tsdiscrim.support.text import is_number

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([.,'’ \xa0\u202f])\d{3}((\1\d{3})*(?!\1)[.,]\d+|(\1\d{3})+|(?<![.,]...))"
)
_FEW_ROWS = 50  # pandas pays for each column, so this few are quicker read cell by cell


def read_samples(
    grid: Grid, columns: Sequence[int], decimal: str | None, advise: Callable[[int], str]
) -> np.ndarray:
    """Return the given columns as a (row, column) array, with NaN for missing values.

    ``advise(column)`` ends the message about a cell that is no number.
    """
    width = int(grid.widths.max())
    check_size("the number of cells in a row", width, MAX_LENGTH)
    check_size("the number of rows times the longest row", len(grid) * width, MAX_FILE_CELLS)
    decimal = decimal or _find_decimal(grid, columns)
    if len(grid) < _FEW_ROWS:
        return _read_cells(grid, np.asarray(columns), decimal, advise)

    missing = [*MISSING, *map(str.upper, MISSING), "NaN"]
    frame = read_frame(grid, decimal=decimal, na_values=missing).iloc[:, columns]
    unread = np.array([dtype.kind not in "if" for dtype in frame.dtypes])
    if unread.any():
        frame = frame.copy()
        frame[frame.columns[unread]] = np.nan
    samples = frame.to_numpy(np.float64)
    samples.flags.writeable = True  # it may be the frame's own memory, which nothing else uses
    unread |= np.isinf(samples).any(axis=0)
    if unread.any():
        samples[:, unread] = _read_cells(grid, np.compress(unread, columns), decimal, advise)
    return samples


def _read_cells(
    grid: Grid, columns: np.ndarray, decimal: str, advise: Callable[[int], str]
) -> np.ndarray:
    # Swapping the marks makes a stray one of the other kind an error, not another number.
    swap = str.maketrans(",.", ".,") if decimal == "," else {}
    samples = np.full((len(grid), len(columns)), np.nan)
    for number, row in enumerate(grid.rows()):
        cells = row.decode().translate(swap).split(grid.separator.translate(swap))
        wanted = np.array(cells, dtype=object)[columns[columns < len(cells)]]
        try:
            samples[number, : len(wanted)] = parse_samples(wanted)
        except BadSample as error:
            column = columns[error.index]
            cell = row.decode().split(grid.separator)[column].strip()
            if _GROUPED.fullmatch(cell):
                advice = "; it has a thousands separator, so save the file without them"
            elif is_number(cell) and np.isfinite(float(cell.replace(",", "."))):
                advice = " with the file's decimal mark (decimal, --decimal)"
                advice += "; or is that a thousands separator?" * bool(_THOUSANDS.fullmatch(cell))
            else:
                advice = advise(column)
            place = f"line {grid.lines[number]}, column {column + 1}"
            raise ValueError(f"{place}: {cell[:40]!r} is not a finite number{advice}") from None
    return samples


def _find_decimal(grid: Grid, columns: Sequence[int]) -> str:
    has_commas = any("," in "".join(row) for row in grid.head)
    if not (has_commas or grid.commas_are_decimal):
        return "."
    wanted = set(columns[:HEAD_COLUMNS])
    numbers = [
        (line, cell)
        for line, row in zip(grid.lines, grid.head, strict=False)
        for column, cell in enumerate(row)
        if column in wanted and is_number(cell)
    ]
    commas = [(line, cell) for line, cell in numbers if "," in cell]
    points = [(line, cell) for line, cell in numbers if "." in cell]
    mark, marked = (",", commas) if len(commas) > len(points) else (".", points)
    usual = "," if grid.commas_are_decimal else "."
    if marked and mark != usual and all(_THOUSANDS.fullmatch(cell) for _, cell in marked):
        raise ValueError(
            f"line {marked[0][0]}: in {marked[0][1]!r} the mark may be for decimals or for "
            "thousands; name the decimal mark (decimal, --decimal), or save without thousands"
        )
    return mark if marked else usual
