"""Recognising the containers in which users keep series."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.data.frames import in_time_order, pad, unpack_frame
from tsdiscrim.data.names import (
    NamedArray,
    Names,
    as_names,
    channel_order,
    column_order,
    warn_of_disorder,
)
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_LENGTH, check_size

Rows = np.ndarray | list[np.ndarray]
"""A (series, channel, time) array of any real type, or a list of (channel, time) arrays."""


class Collection(NamedTuple):
    """Series in memory, with the names and the ids that their container gave them."""

    rows: Rows
    names: Names = Names()
    ids: pd.Index | None = None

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
        return Collection(rows, names, self.ids)


def collect(X: Any) -> Collection:
    """Recognise any accepted input in memory. Numeric arrays are not copied."""
    names, ids = _names_of(X), None
    if isinstance(X, pd.DataFrame):
        X, names, ids = unpack_frame(X)
    elif isinstance(X, pd.Series):
        X, names, ids = X.to_numpy(), Names(), X.index
    elif sparse.issparse(X):
        raise ValueError("X is a sparse matrix; pass series as a dense array or a list of arrays.")
    if isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1:
        X = list(X)
    if isinstance(X, list | tuple):
        rows, own_names = _as_list(X)
        return Collection(rows, own_names if names == Names() else names, ids)
    array = _as_numbers(X, "X")
    check_shape(array.shape)
    return Collection(array[:, None, :] if array.ndim == 2 else array, names, ids)


def collect_one(x: Any, fitted: Names) -> Collection:
    """Recognise a single series, which may come as a collection of one."""
    is_wrapped = getattr(x, "ndim", 0) == 3 and len(x) == 1
    if isinstance(x, pd.Series) and fitted.columns is not None:  # a row of a wide frame
        return collect(x.to_frame().T)
    return collect([x[0] if is_wrapped else x])


def _as_series(x: Any, name: str) -> np.ndarray:
    """Return one series as a (channel, time) array. A DataFrame has time down its rows."""
    if isinstance(x, pd.DataFrame | pd.Series):
        x = in_time_order(x, name).to_numpy().T
    array = _as_numbers(x, name)
    if array.ndim not in (1, 2) or (array.ndim == 2 and len(array) == 0):
        raise ValueError(
            f"{name} has shape {array.shape}, but a series is (time,) or (channel, time). "
            "Where several series are expected, pass a single one as [x]."
        )
    array = np.atleast_2d(array)
    _check_sizes(name, *array.shape)
    return array


def _names_of(x: Any) -> Names:
    if isinstance(x, pd.DataFrame):
        return Names(channels=as_names(x.columns))
    return x.names if isinstance(x, NamedArray) else Names()


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse an array that cannot be a collection of series."""
    if 0 in shape:
        raise ValueError(f"X is empty: its shape is {shape}.")
    if len(shape) not in (2, 3):
        raise ValueError(
            f"X has shape {shape}, but must be (series, time) or (series, channel, time). "
            "Pass a single series as [x]."
        )
    _check_sizes("each series in X", shape[1] if len(shape) == 3 else 1, shape[-1])


def _check_sizes(name: str, n_channels: int, length: int) -> None:
    check_size(f"The length of {name}", length, MAX_LENGTH)
    check_size(f"The number of channels of {name}", n_channels, MAX_CHANNELS)


def _as_list(X: list[Any] | tuple[Any, ...]) -> tuple[list[np.ndarray], Names]:
    """Return the series with their channels in the order of the first, and its names."""
    if not X:
        raise ValueError("X is empty: it holds no series.")
    rows: list[np.ndarray] = []
    names = _names_of(X[0])
    for number, x in enumerate(X):
        row, own = _as_series(x, f"series {number} of X"), _names_of(x)
        order = channel_order(names.channels, own.channels, f"Series {number} of X")
        if rows and len(row) != len(rows[0]):
            raise ValueError(
                f"Series {number} of X has {len(row)} channels, but series 0 has {len(rows[0])}. "
                "Each array must be (time,) or (channel, time), and each DataFrame (time, channel)."
            )
        if own.columns is not names.columns and own.columns != names.columns:
            names = replace(names, columns=None)
        rows.append(row if order is None else row[order])
    return rows, names


def _as_numbers(data: Any, name: str) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    return array
