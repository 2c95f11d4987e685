"""Handing a grid's rows to pandas, which cuts and converts cells far quicker than Python."""

import csv
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.reading.delimited.grid import Grid, spell

# Before 3.1, pandas' default conversion of numbers is quick but wrong in the last bits.
_IS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACTLY: dict[str, Any] = {} if _IS_EXACT else {"float_precision": "round_trip"}


def read_frame(grid: Grid, **options: Any) -> pd.DataFrame:
    """Return a row for each of the grid's, with numbered columns. `options` go to `read_csv`."""
    width = int(grid.widths.max())
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame: pd.DataFrame = pd.read_csv(
            **_source(grid, width),
            **options,
            **_EXACTLY,
            sep=grid.separator,
            names=range(width),
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            skip_blank_lines=False,
            compression=None,
        )
    if len(frame) != len(grid):
        raise ValueError("it changed while it was being read")
    return frame


def read_text_columns(grid: Grid, columns: Sequence[int]) -> dict[int, pd.Categorical]:
    """Return columns as `Grid.text` spells them, with categories in order of appearance.

    It pays where rows are many and short, and cells repeat.
    """
    # pandas refuses to pick columns that a run of short rows lacks.
    picked = columns if grid.widths.min() == grid.widths.max() > max(columns) else None
    frame = read_frame(grid, usecols=picked, dtype=dict.fromkeys(columns, object), na_filter=False)
    texts = {}
    for column in columns:
        rows, cells = pd.factorize(frame[column].to_numpy()) if column in frame else _empty(grid)
        codes, spellings = pd.factorize(np.array(list(map(spell, cells)), dtype=object))
        texts[column] = pd.Categorical.from_codes(codes[rows], pd.Index(spellings, dtype=object))
    return texts


def _empty(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Stand in for a column that has a heading, but that no row reaches."""
    return np.zeros(len(grid), np.intp), np.array([""])


def _source(grid: Grid, width: int) -> dict[str, Any]:
    if not (grid.is_rest_of_file and grid.file.is_ordinary):
        return {"filepath_or_buffer": io.BytesIO(b"".join(grid.rows())), "lineterminator": "\n"}
    # pandas is quickest on a file of its own, and when it drops a header rather than skips rows.
    source = {"filepath_or_buffer": grid.file.path.absolute(), "encoding": grid.file.encoding}
    n_skipped = int(grid.lines[0]) - 1
    if n_skipped == 1 and next(grid.file.lines()).count(grid.separator) + 1 == width > 1:
        return source | {"header": 0}
    return source | {"skiprows": n_skipped}
