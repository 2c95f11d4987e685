"""Long tables: one row for each time point, one column for each channel."""

import numpy as np
import pandas as pd

from tsdiscrim.io.header import LABEL_NAMES, Column, Table
from tsdiscrim.io.recordings import Recordings, stack
from tsdiscrim.io.times import order_by_time


def read_long(
    table: Table,
    id_column: Column | None,
    time_column: Column,
    label_column: Column | None,
    labelled: bool | None,
    decimal: str | None,
) -> Recordings:
    """Read a long table. Series come in the order in which their ids first appear."""
    grid = table.grid
    id_at = table.headed("id") if id_column is None else table.find(id_column)
    if id_at is None:
        raise ValueError("a long table needs id_column (--id-column) as well as time_column")
    time_at = table.find(time_column)
    label_at = table.headed(*LABEL_NAMES) if label_column is None else table.find(label_column)
    if len({id_at, time_at, label_at}) < 3:
        raise ValueError("id_column, time_column and label_column must be different columns")

    # A column with neither a heading nor a value is a trailing separator, not a channel.
    columns = [
        column
        for column in table.others(id_at, time_at, label_at)
        if any(table.headings[column : column + 1]) or any(grid.text(column))
    ]
    if not columns:
        raise ValueError("it has no column left for the samples")
    advice = "; if that column holds labels, name it as label_column (--label-column)"
    samples = grid.numbers(columns, decimal, advice if label_at is None else "")

    series, ids = pd.factorize(np.array(grid.filled_text(id_at, "id"), dtype=object))
    order = order_by_time(grid.filled_text(time_at, "time"), series, grid.lines)
    edges = np.flatnonzero(np.diff(series[order])) + 1
    X = stack([rows.T for rows in np.split(samples[order], edges)])
    if label_at is None or labelled is False or not any(grid.text(label_at)):
        return Recordings(X, None, list(ids))

    labels = np.array(grid.filled_text(label_at, "label"))
    firsts = labels[np.unique(series, return_index=True)[1]]
    for row in np.flatnonzero(labels != firsts[series])[:1]:
        raise ValueError(
            f"line {grid.lines[row]}: series {ids[series[row]]!r} is labelled both "
            f"{str(firsts[series[row]])!r} and {str(labels[row])!r}"
        )
    return Recordings(X, firsts.tolist(), list(ids))
