"""Long tables: one row for each time point, one column for each channel."""

import numpy as np
import pandas as pd

from tsdiscrim.io.header import LABEL_NAMES, Table
from tsdiscrim.io.options import FileOptions
from tsdiscrim.io.recordings import Recordings, stack
from tsdiscrim.io.samples import read_samples
from tsdiscrim.io.times import order_by_time


def read_long(table: Table, options: FileOptions) -> Recordings:
    """Read a long table. Series come in the order in which their ids first appear."""
    grid = table.grid
    id_at, time_at = table.locate(options.id_column, "id"), table.locate(options.time_column)
    if id_at is None or time_at is None:
        raise ValueError("a long table needs id_column (--id-column) as well as time_column")
    label_at = table.locate(options.label_column, *LABEL_NAMES)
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
    samples = read_samples(grid, columns, options.decimal, advice if label_at is None else "")

    series, ids = pd.factorize(np.array(grid.filled_text(id_at, "id"), dtype=object))
    order = order_by_time(grid.filled_text(time_at, "time"), series, grid.lines)
    edges = np.flatnonzero(np.diff(series[order])) + 1
    X = stack([rows.T for rows in np.split(samples[order], edges)])
    if label_at is None or options.labelled is False or not any(grid.text(label_at)):
        return Recordings(X, None, list(ids))

    labels = np.array(grid.filled_text(label_at, "label"))
    firsts = labels[np.unique(series, return_index=True)[1]]
    for row in np.flatnonzero(labels != firsts[series])[:1]:
        raise ValueError(
            f"line {grid.lines[row]}: series {ids[series[row]]!r} is labelled both "
            f"{str(firsts[series[row]])!r} and {str(labels[row])!r}"
        )
    return Recordings(X, firsts.tolist(), list(ids))
