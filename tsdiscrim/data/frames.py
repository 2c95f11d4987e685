"""pandas' ways of holding series, with time in order and the names kept."""

from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.gaps import find_gaps
from tsdiscrim.data.names import Names, as_names
from tsdiscrim.support.text import fold
from tsdiscrim.support.warning import InputWarning, warn

_NO_SAMPLES = {"label", "labels", "class", "target", "y", "id", "subject", "group"}


TimeOrder = np.ndarray | slice | None
"""The index that sorts a series' rows by time; None if they have no times."""


def unpack_frame(frame: pd.DataFrame) -> tuple[Any, Names, pd.Index, list[TimeOrder] | None]:
    """Return the series of a multi-index, nested or wide frame, their names, ids and orders."""
    if isinstance(frame.index, pd.MultiIndex):
        return _unpack_multi_index(frame)
    if frame.size and any(np.ndim(cell) == 1 for cell in frame.iloc[0]):
        rows = [_unpack_nested_row(frame.columns, row) for row in frame.to_numpy()]
        orders = [_cell_order(cell, "a series") for cell in frame.iloc[:, 0]]
        return rows, Names(channels=as_names(frame.columns)), frame.index, orders
    if {"case_id", "reading_id", "dim_id"} <= set(frame.columns):
        raise ValueError("X is a long table; index it by (series, time), with a column a channel.")
    for name in frame.columns:
        if fold(str(name)) in _NO_SAMPLES:
            warn(
                f"The column {name!r} of X is read as a sample, as every column of a wide frame "
                f"is. If it is none, pass X.drop(columns={name!r}).",
                InputWarning,
            )
    return frame, Names(columns=as_names(frame.columns)), frame.index, None


def time_order(series: pd.DataFrame | pd.Series, name: str) -> TimeOrder:
    """Return what sorts one series by its index, if that holds times."""
    index = series.index
    if not _is_orderable(index):
        return None
    # Unnamed whole numbers may as well be row numbers, left over from sorting or joining.
    may_number_rows = index.dtype.kind in "iu" and index.name is None
    if index.is_monotonic_increasing:
        return None if may_number_rows else slice(None)
    if series.ndim == 1 and index.dtype.kind in "iuf" and index.is_monotonic_decreasing:
        return None  # a row of a wide frame, headed by falling wavenumbers, say
    if may_number_rows:
        if index.is_unique:
            warn(
                "A series' index is not in order, and its rows are read as they stand. If the "
                "index is the time, call sort_index(); if not, reset_index(drop=True).",
                InputWarning,
            )
        return None
    if not index.is_unique:
        raise ValueError(f"The time {index[index.duplicated()][0]} occurs twice in {name}.")
    return index.argsort()


def steps_in_time_order(labels: Any, order: TimeOrder) -> Any:
    """Sort a recording's labels for each step as its samples were sorted.

    A Series that has times of its own goes by those.
    """
    if order is None or np.ndim(labels) != 1 or len(labels) == 1:
        return labels
    if isinstance(labels, pd.Series):
        times = labels.index.get_level_values(-1)
        may_number_rows = times.dtype.kind in "iu" and times.name is None
        if _is_orderable(times) and not may_number_rows:
            return labels.iloc[np.argsort(times, kind="stable")]
    if isinstance(order, slice) or len(order) != len(labels):
        return labels
    return labels[order] if isinstance(labels, np.ndarray) else np.array(labels, object)[order]


def index_breaks(index: pd.Index) -> np.ndarray | None:
    """Return the rows, in order of time, that follow a gap in an index of times."""
    if index.dtype.kind not in "iufmM" or (index.dtype.kind in "iu" and index.name is None):
        return None
    times = index.to_numpy() if index.dtype.kind in "iuf" else index.asi8
    return find_gaps(np.sort(times))


def panel_breaks(frame: pd.DataFrame, ids: pd.Index, number: int) -> np.ndarray | None:
    """Return `index_breaks` of one series in a multi-index or nested frame."""
    if isinstance(frame.index, pd.MultiIndex):
        return index_breaks(frame.loc[ids[number]].index)
    cell = frame.iloc[number, 0]
    return index_breaks(cell.index) if isinstance(cell, pd.Series) else None


def align(values: Any, ids: pd.Index | None, name: str) -> Any:
    """Put labels or groups that are indexed by the series' ids in the order of the series."""
    if ids is None or not isinstance(values, pd.Series | pd.DataFrame):
        return values
    index = values.index
    if len(index) != len(ids) or index.equals(ids) or not (ids.is_unique and index.is_unique):
        return values
    if index.nlevels != ids.nlevels or (places := index.get_indexer(ids)).min() < 0:
        return values
    if _only_counts(index) or _only_counts(ids):
        warn(
            f"X and {name} have the same index in different orders, and are matched by position. "
            f"To match them by id, reindex {name} first; to confirm, pass {name}.to_numpy().",
            InputWarning,
        )
        return values
    return values.iloc[places]


def pad(channels: list[np.ndarray]) -> np.ndarray:
    """Stack the channels of one series, filling the shorter ones with NaN."""
    series = np.full((len(channels), max(map(len, channels))), np.nan)
    for row, channel in zip(series, channels, strict=True):
        row[: len(channel)] = channel
    return series


def _unpack_multi_index(
    frame: pd.DataFrame,
) -> tuple[list[np.ndarray], Names, pd.Index, list[TimeOrder]]:
    if not frame.index.is_unique:
        raise ValueError(
            f"The (id, time) {frame.index[frame.index.duplicated()].tolist()[0]} occurs twice in "
            "X. If panels were concatenated, give their series different ids."
        )
    series, ids = frame.index.droplevel(-1).factorize()
    if (series < 0).any():
        raise ValueError(f"Row {series.argmin()} of X has no id in its index.")
    times = frame.index.get_level_values(-1)
    ranks = times.factorize(sort=True)[0] if _is_orderable(times) else _rank_text(times)
    order = np.lexsort((ranks, series))
    edges = np.bincount(series).cumsum()[:-1]
    parts = np.split(frame.to_numpy()[order], edges)
    orders: list[TimeOrder] = [np.sort(rows).searchsorted(rows) for rows in np.split(order, edges)]
    # With a name, ids that happen to count from 0 are still ids.
    ids = ids.set_names(["id"] * ids.nlevels)
    return [part.T for part in parts], Names(channels=as_names(frame.columns)), ids, orders


def _unpack_nested_row(columns: pd.Index, cells: np.ndarray) -> np.ndarray:
    channels = []
    for column, cell in zip(columns, cells, strict=True):
        if np.ndim(cell) != 1:
            raise ValueError(
                f"The column {column!r} of X holds {cell!r}, where others hold series. Drop it."
            )
        order = _cell_order(cell, repr(column))
        channels.append(np.asarray(cell)[slice(None) if order is None else order])
    return pad(channels)


def _cell_order(cell: Any, name: str) -> TimeOrder:
    return time_order(cell, name) if isinstance(cell, pd.Series) else None


def _rank_text(times: pd.Index) -> np.ndarray:
    """Order times that are text: as numbers or ISO dates if they all are, else as they stand."""
    codes, stamps = times.astype(str).factorize()
    for parsed in (
        pd.to_numeric(stamps.str.replace(r"^[A-Za-z_ ]+", "", regex=True), errors="coerce"),
        pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True),
    ):
        if parsed.notna().all():
            return parsed.factorize(sort=True)[0][codes]
    return np.arange(len(times))


def _is_orderable(index: pd.Index) -> bool:
    return index.dtype.kind in "iufmM" or isinstance(index, pd.PeriodIndex)


def _only_counts(index: pd.Index) -> bool:
    return index.names == [None] and index.equals(pd.RangeIndex(len(index)))
