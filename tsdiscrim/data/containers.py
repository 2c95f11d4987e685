"""Recognising the containers in which users keep series."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.data.frames import (
    TimeOrder,
    index_breaks,
    pad,
    panel_breaks,
    time_order,
    unpack_frame,
)
from tsdiscrim.data.names import (
    Names,
    as_names,
    channel_order,
    column_order,
    warn_if_unnamed,
    warn_of_disorder,
)
from tsdiscrim.data.provenance import recall, recall_breaks
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_RECORDING, check_size

Rows = np.ndarray | list[np.ndarray]
"""A (series, channel, time) array of any real type, or a list of (channel, time) arrays."""


class Collection(NamedTuple):
    """Series in memory, with the names and the ids that their container gave them."""

    rows: Rows
    names: Names = Names()
    ids: pd.Index | None = None
    orders: list[TimeOrder] | None = None
    """How each series' rows were put in order of time, if pandas held them."""
    breaks: Callable[[int], np.ndarray | None] = lambda _: None
    """Gives the time steps of a series that follow a gap, if it has any."""

    def matched_to(self, fitted: Names) -> "Collection":
        """Put named channels and columns in the order in which a model knows them."""
        rows, names = self.rows, self.names
        if (channels := channel_order(fitted.channels, names.channels)) is not None:
            rows = (
                rows[:, channels] if isinstance(rows, np.ndarray) else [x[channels] for x in rows]
            )
            names = replace(names, channels=fitted.channels)
        if (columns := column_order(fitted.columns, names.columns)) is not None:
            if isinstance(rows, np.ndarray) and rows.shape[2] == len(columns):
                rows = rows[:, :, columns]
            else:  # a file's series have lost their padding
                rows = [pad([*x, np.empty(len(columns))])[:-1, columns] for x in rows]
            names = replace(names, columns=fitted.columns)
        elif fitted.columns != names.columns:
            warn_of_disorder(names.columns)
        return self._replace(rows=rows, names=names)


def collect(X: Any, same_channels: bool = True) -> Collection:
    """Recognise any accepted input in memory. Numeric arrays are not copied.

    Without `same_channels`, the series of a list may differ in their channels, and get no names.
    """
    if isinstance(X, pd.DataFrame):
        series, names, ids, orders = unpack_frame(X)
        rows = _as_array(series) if isinstance(series, pd.DataFrame) else _as_list(series).rows
        return Collection(rows, names, ids, orders, lambda number: panel_breaks(X, ids, number))
    if isinstance(X, pd.Series):
        return collect(X.to_numpy())._replace(ids=X.index)
    if sparse.issparse(X):
        raise ValueError("X is a sparse matrix; pass series as a dense array or a list of arrays.")
    if isinstance(X, list | tuple) or (
        isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1
    ):
        return _as_list(list(X)) if same_channels else _as_loose_list(list(X))
    array = _as_array(X)
    return Collection(array, recall(array), breaks=lambda number: recall_breaks(array[number]))


def _as_array(X: Any) -> np.ndarray:
    """Return series of one length as a (series, channel, time) array."""
    array = _as_numbers(X, "X")
    check_shape(array.shape)
    return array[:, None, :] if array.ndim == 2 else array


def collect_one(x: Any, fitted: Names) -> Collection:
    """Recognise a single series, which may come as a collection of one."""
    if isinstance(x, Collection):
        return x
    is_wrapped = getattr(x, "ndim", 0) == 3 and len(x) == 1
    if isinstance(x, pd.Series) and fitted.columns is not None:  # a row of a wide frame
        return collect(x.to_frame().T)
    return collect([x[0] if is_wrapped else x])


def _as_series(x: Any, name: str) -> tuple[np.ndarray, TimeOrder]:
    """Return one series as a (channel, time) array, and how its rows were put in order."""
    order = None
    if isinstance(x, pd.DataFrame | pd.Series):  # with time down its rows
        order = time_order(x, name)
        x = x.to_numpy()[slice(None) if order is None else order].T
    array = _as_numbers(x, name)
    if array.ndim not in (1, 2) or (array.ndim == 2 and len(array) == 0):
        raise ValueError(
            f"{name} has shape {array.shape}, but a series is (time,) or (channel, time). "
            "Where several series are expected, pass a single one as [x]."
        )
    array = np.atleast_2d(array)
    _check_sizes(name, *array.shape)
    return array, order


def _names_of(x: Any, series: np.ndarray) -> Names:
    if isinstance(x, pd.DataFrame):
        return Names(channels=as_names(x.columns))
    return recall(series[None])


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse an array that cannot be a collection of series."""
    if 0 in shape:
        what = "sample(s)" if shape[0] == 0 else "feature(s)"  # in scikit-learn's words
        raise ValueError(f"X is empty: 0 {what} (shape={shape}) while a minimum of 1 is required.")
    if len(shape) not in (2, 3):
        raise ValueError(
            f"X has shape {shape}, but must be (series, time) or (series, channel, time). "
            "Reshape your data, or pass a single series as [x]."
        )
    _check_sizes("each series in X", shape[1] if len(shape) == 3 else 1, shape[-1])


def _check_sizes(name: str, n_channels: int, length: int) -> None:
    check_size(f"The length of {name}", length, MAX_RECORDING)
    advice = "Is it transposed? A series is (channel, time)." * (length < n_channels)
    check_size(f"The number of channels of {name}", n_channels, MAX_CHANNELS, advice)


def _as_list(X: list[Any]) -> Collection:
    """Return the series with their channels in the order of the first that has names."""
    if not X:
        raise ValueError("X is empty: it holds no series.")
    rows: list[np.ndarray] = []
    orders, found = [], set()
    channels = None
    for number, x in enumerate(X):
        row, order = _as_series(x, f"series {number} of X")
        own = _names_of(x, row)
        channels = channels or own.channels
        places = channel_order(channels, own.channels, f"Series {number} of X")
        if rows and len(row) != len(rows[0]):
            raise ValueError(
                f"Series {number} of X has {len(row)} channels, but series 0 has {len(rows[0])}. "
                "Each array must be (time,) or (channel, time), and each DataFrame (time, channel)."
            )
        rows.append(row if places is None else row[places])
        orders.append(order)
        found.add(own)
    if any(own.channels is None for own in found):
        warn_if_unnamed(Names(channels), Names())
    columns = {own.columns for own in found}
    names = Names(channels, columns.pop() if len(columns) == 1 else None)
    return Collection(rows, names, orders=orders, breaks=lambda number: _breaks_of(X[number]))


def _as_loose_list(X: list[Any]) -> Collection:
    if not X:
        return _as_list(X)
    found = [_as_series(x, f"series {number} of X") for number, x in enumerate(X)]
    rows, orders = map(list, zip(*found, strict=True))
    return Collection(rows, orders=orders, breaks=lambda number: _breaks_of(X[number]))


def _breaks_of(x: Any) -> np.ndarray | None:
    if isinstance(x, pd.DataFrame | pd.Series):
        return index_breaks(x.index)
    return recall_breaks(np.atleast_2d(x)) if isinstance(x, np.ndarray) else None


class _NotNumbersError(ValueError, TypeError):
    """Caught as ours, a `ValueError`, and as the `TypeError` that scikit-learn raises here."""


def _as_numbers(data: Any, name: str) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise _NotNumbersError(f"{name} is not an array of numbers: {error}") from error
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    return array
