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
    return pd.DataFrame(
        {name: np.asarray(X[name]) for name in getattr(X, "column_names", None) or X.columns}
    )


def _from_xarray(array: Any) -> Any:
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
    is_named = headings.plain_heading(str(name)) in {*headings.TIME_NAMES, "t", "times", "step"}
    return is_named, _index_of(array, name).dtype.kind in "mM", not _is_channel(name)


def _is_channel(name: Any) -> bool:
    plain = headings.plain_heading(str(name))
    words = plain, plain.removesuffix("s")
    return any(headings.is_tag(word) or word in _CHANNEL_DIMENSIONS for word in words)
