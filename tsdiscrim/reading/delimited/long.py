"""Long tables: one row for each time point, one column for each channel."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.names import Names
from tsdiscrim.reading.delimited.frames import read_text_columns
from tsdiscrim.reading.delimited.samples import read_samples
from tsdiscrim.reading.delimited.table import LABEL_NAMES, Table
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.recordings import Recordings, Steps, stack
from tsdiscrim.reading.times import order_by_time
from tsdiscrim.support.warning import ReadingWarning, warn

_LEAST_RUN = 4  # the mean length of the runs from which a counter looks like ids


def read_long(table: Table, options: FileOptions) -> Recordings:
    """Read a long table: series in the order in which their ids appear, or with none, just one."""
    grid = table.grid
    group_at, *ignored = left_out = table.left_out(options)
    id_at = table.locate(options.id_column, *table.unless(ignored, "id"))
    time_at = table.locate(options.time_column)
    label_at = table.locate(options.label_column, *table.unless(left_out, *LABEL_NAMES))
    roles = [at for at in (id_at, time_at, label_at) if at is not None]
    if len(set(roles)) < len(roles):
        raise ValueError("id_column, time_column and label_column must be different columns")

    # A column with neither a heading nor a value is a trailing separator, not a channel.
    columns = [
        column
        for column in table.others(*roles, *left_out)
        if any(table.headings[column : column + 1]) or any(grid.text(column))
    ]
    if not columns:
        raise ValueError("it has no column left for the samples")
    samples = read_samples(grid, columns, options.decimal, partial(_advise, table, id_at, time_at))

    wanted = list({*roles, group_at} - {None})
    keys: dict[Any, pd.Categorical] = read_text_columns(grid, wanted) if wanted else {}  # type: ignore[arg-type]
    for at, what in ((id_at, "id"), (time_at, "time")):
        if at is not None:
            grid.refuse_gaps(at, keys[at], what)
    series = np.zeros(len(grid), np.int8) if id_at is None else keys[id_at].codes
    order = np.argsort(series, kind="stable")
    if time_at is not None:
        advice = "; name the column that tells series apart (--id-column)" * (id_at is None)
        order = order_by_time(keys[time_at], series, grid.lines, advice)
    rows = np.split(order, np.flatnonzero(np.diff(series[order])) + 1)
    X = [samples[own].T for own in rows]
    _warn_of_keys_among_channels(table, columns, X)

    found = Recordings(
        stack(X),
        ids=None if id_at is None else keys[id_at].categories.tolist(),
        names=Names(channels=table.names(columns)),
        times=None if time_at is None else lambda series: keys[time_at][rows[series]],
        origins=table.origins(labels=label_at, ids=id_at, times=time_at, groups=group_at),
        remembered=table.remember(options),
    )
    if group_at is not None:
        grid.refuse_gaps(group_at, keys[group_at], "group")
        groups, change = _by_series(table, keys[group_at], rows, found.ids, "in the groups")
        if change:
            raise ValueError(change)
        found = replace(found, groups=groups)
    if label_at is None or options.labelled is False or not any(keys[label_at].categories):
        return found
    spellings, change = _by_series(table, keys[label_at], rows, found.ids, "labelled both")
    if not change and "" not in spellings:
        return replace(found, spellings=spellings)
    labels = keys[label_at]
    if "" in labels:
        line = grid.lines[np.argmax(labels == "")]
        labels, change = (
            labels.remove_categories(""),
            f"line {line} has no label in column {label_at + 1}",
        )
    codes = [labels.codes[own[: x.shape[1]]] for own, x in zip(rows, found.rows, strict=True)]
    return replace(found, steps=Steps(labels.categories.tolist(), codes, change))


def _by_series(
    table: Table, cells: pd.Categorical, rows: list[np.ndarray], ids: list[str] | None, verb: str
) -> tuple[list[str], str]:
    """Return each series' first cell in a column, and where one first changes, if any does."""
    firsts, codes = list(cells[[own[0] for own in rows]]), cells.codes
    for number, own in enumerate(rows):
        if (differs := codes[own] != codes[own[0]]).any():
            row, name = own[differs.argmax()], f"series {ids[number]!r}" if ids else "the recording"
            place = f"line {table.grid.lines[row]}"
            return firsts, f"{place}: {name} is {verb} {firsts[number]!r} and {cells[row]!r}"
    return firsts, ""


def _advise(table: Table, id_at: int | None, time_at: int | None, column: int) -> str:
    """Tell tsfresh's stacked form, where a column of text names each row's channel."""
    advice = table.advise_on_text(column)
    if not advice or time_at is None:
        return advice
    keys = [at for at in (id_at, time_at) if at is not None]
    cells = pd.DataFrame(read_text_columns(table.grid, [*keys, column]))
    if not cells.duplicated(keys).any() or cells.duplicated().any():
        return advice
    kind = "".join(table.spelt[column : column + 1]) or column
    return (
        f"; the table is stacked, with {table.call(column)} naming each row's channel. Pivot it "
        f"to a column for each channel, as by frame.pivot(index=[id, time, label], "
        f"columns={kind!r}, values=value).reset_index()"
    )


def _warn_of_keys_among_channels(table: Table, columns: list[int], X: list[np.ndarray]) -> None:
    """Point out a channel that looks like a subject's or a trial's number."""
    if len(columns) < 2 or max(x.shape[1] for x in X) < 2:
        return
    is_key = np.ones(len(columns), bool)
    if len(X) > 1:
        how = "is constant in every series"
        for x in X:
            is_key &= (x == x[:, :1]).all(axis=1)
            if not is_key.any():
                return
        is_key &= np.ptp([x[:, 0] for x in X], axis=0) > 0
    else:
        how, steps = "counts up now and then, like ids", np.diff(X[0], axis=1)
        n_rises = (steps == 1).sum(axis=1)
        is_key = (
            np.isin(steps, (0, 1)).all(axis=1)
            & (n_rises > 0)
            & (n_rises * _LEAST_RUN <= X[0].shape[1])
        )
    for column in np.compress(is_key, columns):
        warn(
            f"The {table.call(column)} {how}, but is read as a channel. If it is none, name it "
            "(--group-column, --id-column) or leave it out (ignore_columns, --ignore-column).",
            ReadingWarning,
        )
