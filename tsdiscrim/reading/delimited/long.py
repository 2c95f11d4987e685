"""Long tables: one row for each time point, one column for each channel."""

import numpy as np

from tsdiscrim.reading.delimited.frames import read_text_columns
from tsdiscrim.reading.delimited.header import LABEL_NAMES, Table
from tsdiscrim.reading.delimited.samples import read_samples
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.recordings import Recordings, stack
from tsdiscrim.reading.times import order_by_time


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

    keys = read_text_columns(grid, [at for at in (id_at, time_at, label_at) if at is not None])
    grid.refuse_gaps(id_at, keys[id_at], "id")
    grid.refuse_gaps(time_at, keys[time_at], "time")
    series, ids = keys[id_at].codes, keys[id_at].categories.tolist()
    order = order_by_time(keys[time_at], series, grid.lines)
    edges = np.flatnonzero(np.diff(series[order])) + 1
    X = stack([rows.T for rows in np.split(samples[order], edges)])
    if label_at is None or options.labelled is False or not any(keys[label_at].categories):
        return Recordings(X, None, ids)

    labels = keys[label_at]
    grid.refuse_gaps(label_at, labels, "label")
    firsts = labels[np.unique(series, return_index=True)[1]]
    for row in np.flatnonzero(labels.codes != firsts.codes[series])[:1]:
        raise ValueError(
            f"line {grid.lines[row]}: series {ids[series[row]]!r} is labelled both "
            f"{firsts[series[row]]!r} and {labels[row]!r}"
        )
    return Recordings(X, list(firsts), ids)
