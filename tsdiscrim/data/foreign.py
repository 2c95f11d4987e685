"""xarray's and polars' containers become pandas', so that their names and times count alike."""

from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data import headings

_CHANNEL_DIMENSIONS = ("axis", "axes", "feature", "lead", "band", "component")


def as_familiar(X: Any) -> Any:
    """Return a container of xarray, polars or Arrow as a frame; and any other as it is."""
    if isinstance(X, list | tuple) and len(X) > 0 and hasattr(X[0], "data_vars"):
        return list(map(as_familiar, X))  # NumPy refuses even to look at a Dataset
    library = type(X).__module__.partition(".")[0]
    if library == "xarray":
        return _from_xarray(X.to_array("channel") if hasattr(X, "data_vars") else X)
    if library not in ("polars", "pyarrow"):
        return X
    if type(X).__name__ == "LazyFrame":
        raise ValueError("X is a lazy frame; pass X.collect().")
    if not hasattr(X, "schema"):  # a single column
        return np.asarray(X)
    names = getattr(X, "column_names", None) or X.columns
    return pd.DataFrame({name: _with_its_zone(X[name]) for name in names})


def _with_its_zone(column: Any) -> Any:
    """Return a column of polars or Arrow. NumPy gives its dates in UTC, and drops the zone."""
    kind = column.dtype if hasattr(column, "dtype") else column.type
    if zone := getattr(kind, "time_zone", None) or getattr(kind, "tz", None):
        return pd.DatetimeIndex(np.asarray(column), tz="UTC").tz_convert(zone)
    return np.asarray(column)


def _with_clock_as_index(array: Any) -> Any:
    """Index a dimension by its coordinate of times, as netCDF files keep that beside it."""
    clocks = [name for name in array.coords if array[name].ndim == 1]
    clocks = [name for name in clocks if _is_time(name) or array[name].dtype.kind in "mM"]
    if not clocks or any(name in array.dims for name in clocks):
        return array
    clock = max(clocks, key=_is_time)
    (dimension,) = array[clock].dims
    # A date for each of many series, such as the day of a trial, is no clock.
    likeliest = max(reversed(array.dims), key=lambda name: _rank_as_time(array, name))
    return array.swap_dims({dimension: clock}) if dimension == likeliest else array


def _from_xarray(array: Any) -> Any:
    array = _with_clock_as_index(array)
    if array.ndim not in (1, 2, 3):
        return array.to_numpy()
    time = max(reversed(array.dims), key=lambda name: _rank_as_time(array, name))
    others = [name for name in array.dims if name != time]
    times = _index_of(array, time)
    if times.dtype.kind not in "iufmM":
        raise ValueError(
            f"The dimension {time!r} of X holds no times. Name the one that does 'time'."
        )
    if not others:
        return pd.Series(array.to_numpy(), times)
    channel = next(filter(_is_channel, others), others[-1] if len(others) == 2 else None)
    if channel is None:
        if _index_of(array, others[0]).dtype.kind not in "iu":
            raise ValueError(
                f"The dimension {others[0]!r} of X may be series or channels. Name it 'channel', "
                "or give X the three dimensions (series, channel, time)."
            )
        return array.transpose(others[0], time).to_numpy()

    series = [name for name in others if name != channel]
    values = array.transpose(*series, time, channel).to_numpy()
    if series:
        index = pd.MultiIndex.from_product([_index_of(array, series[0]), times])
    else:
        index = times.rename(times.name if headings.unit_in(str(time)) else "time")
    return pd.DataFrame(values.reshape(len(index), -1), index, _index_of(array, channel))


def _index_of(array: Any, name: Any) -> pd.Index:
    return array.indexes[name] if name in array.indexes else pd.RangeIndex(array.sizes[name])


def _rank_as_time(array: Any, name: Any) -> tuple[bool, bool, bool]:
    return _is_time(name), _index_of(array, name).dtype.kind in "mM", not _is_channel(name)


def _is_time(name: Any) -> bool:
    return headings.plain_heading(str(name)) in {*headings.TIME_NAMES, "t", "times", "step"}


def _is_channel(name: Any) -> bool:
    plain = headings.plain_heading(str(name))
    words = plain, plain.removesuffix("s")
    return any(headings.is_tag(word) or word in _CHANNEL_DIMENSIONS for word in words)
