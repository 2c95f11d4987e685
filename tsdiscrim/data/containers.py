"""Recognising the containers in which users keep series."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.support.checks import MAX_CHANNELS, MAX_LENGTH, check_size

Rows = np.ndarray | list[np.ndarray]
"""A (series, channel, time) array of any real type, or a list of (channel, time) arrays."""


def as_rows(X: Any) -> Rows:
    """Return any accepted in-memory input as rows. Numeric arrays are not copied."""
    if isinstance(X, pd.DataFrame):
        X = _unpack_frame(X)
    elif isinstance(X, pd.Series):
        X = X.to_numpy()
    elif sparse.issparse(X):
        raise ValueError("X is a sparse matrix; pass series as a dense array or a list of arrays.")
    if isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1:
        X = list(X)
    if isinstance(X, list | tuple):
        return _as_list(X)
    array = _as_numbers(X, "X")
    check_shape(array.shape)
    return array[:, None, :] if array.ndim == 2 else array


def as_series(x: Any, name: str) -> np.ndarray:
    """Return one series as a (channel, time) array. A DataFrame has time down its rows."""
    if isinstance(x, pd.DataFrame):
        x = x.T
    array = _as_numbers(x, name)
    if array.ndim not in (1, 2) or (array.ndim == 2 and len(array) == 0):
        raise ValueError(
            f"{name} has shape {array.shape}, but a series is (time,) or (channel, time). "
            "Where several series are expected, pass a single one as [x]."
        )
    array = np.atleast_2d(array)
    _check_sizes(name, *array.shape)
    return array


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


def _as_list(X: list[Any] | tuple[Any, ...]) -> list[np.ndarray]:
    if not X:
        raise ValueError("X is empty: it holds no series.")
    rows = [as_series(x, f"series {number} of X") for number, x in enumerate(X)]
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"Series {number} of X has {len(row)} channels, but series 0 has {len(rows[0])}. "
                "Each array must be (time,) or (channel, time)."
            )
    return rows


def _unpack_frame(frame: pd.DataFrame) -> Any:
    """Turn sktime's multi-index and nested panels into lists; leave a wide table as it is."""
    if isinstance(frame.index, pd.MultiIndex):
        instance = list(range(frame.index.nlevels - 1)) if frame.index.nlevels > 2 else 0
        return [series for _, series in frame.groupby(level=instance, sort=False)]
    if frame.size and np.ndim(frame.iat[0, 0]) == 1:
        return [pad([np.asarray(cell) for cell in row]) for row in frame.to_numpy()]
    if {"case_id", "reading_id", "dim_id"} <= set(frame.columns):
        raise ValueError("X is a long table; index it by (series, time), with a column a channel.")
    return frame


def pad(channels: list[np.ndarray]) -> np.ndarray:
    """Stack the channels of one series, filling the shorter ones with NaN."""
    series = np.full((len(channels), max(map(len, channels))), np.nan)
    for row, channel in zip(series, channels, strict=True):
        row[: len(channel)] = channel
    return series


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
