"""Arrays of series: their types, their shapes and their padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.support.checks import MAX_CHANNELS, MAX_RECORDING, check_size

Rows = np.ndarray | list[np.ndarray]
"""A (series, channel, time) array of any real type, or a list of (channel, time) arrays."""


class _NotNumbersError(ValueError, TypeError):
    """Caught as ours, a `ValueError`, and as the `TypeError` that scikit-learn raises here."""


def as_numbers(data: Any, name: str) -> np.ndarray:
    """Return real numbers as an array, with NaN for missing ones. An array is not copied."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = data if isinstance(data, np.memmap) else np.asarray(data)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise _NotNumbersError(f"{name} is not an array of numbers: {error}") from error
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    return array


def as_series(x: Any, name: str) -> np.ndarray:
    """Return one series as a (channel, time) array."""
    array = as_numbers(x, name)
    if array.ndim not in (1, 2) or (array.ndim == 2 and len(array) == 0):
        raise ValueError(
            f"{name} has shape {array.shape}, but a series is (time,) or (channel, time). "
            "Where several series are expected, pass a single one as [x]."
        )
    array = np.atleast_2d(array)
    _check_sizes(name, *array.shape)
    return array


def as_stack(X: Any) -> np.ndarray:
    """Return series of one length as a (series, channel, time) array."""
    array = as_numbers(X, "X")
    check_shape(array.shape)
    return array[:, None, :] if array.ndim == 2 else array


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
    advice = "Is it transposed? A series is (channel, time)." if length < n_channels else ""
    check_size(f"The number of channels of {name}", n_channels, MAX_CHANNELS, advice)


def pad(channels: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays whose last sizes differ, filling the shorter ones with NaN."""
    longest = max(channel.shape[-1] for channel in channels)
    stacked = np.full((len(channels), *channels[0].shape[:-1], longest), np.nan)
    for row, channel in zip(stacked, channels, strict=True):
        row[..., : channel.shape[-1]] = channel
    return stacked


def stack(series: list[np.ndarray]) -> Rows:
    """Make one array of (channel, time) arrays, if they have one shape."""
    if len(series) == 1:
        return series[0][None]
    return np.stack(series) if len({x.shape for x in series}) == 1 else series
