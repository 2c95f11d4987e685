"""One recording, with its channels' names and its clock."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.array_like import ArrayLike
from tsdiscrim.data.clock import NO_CLOCK, Clock
from tsdiscrim.data.foreign import as_familiar
from tsdiscrim.data.frames import Unpacked, unpack_series
from tsdiscrim.data.names import Names, check_names
from tsdiscrim.data.resampling import resample
from tsdiscrim.data.shapes import as_series
from tsdiscrim.support.checks import check_rate


class Recording(ArrayLike):
    """One of some `Recordings`. It acts as a (channel, time) array.

    Arithmetic, picking channels and slicing time keep the names, the times and the gaps. Any other
    index gives a plain array.

    Parameters
    ----------
    values : (time,) or (channel, time) array, or a DataFrame with time down its rows
        The samples. A frame brings its names, and its index or column of times.
    channels : sequence of str, optional
        The channels' names.
    rate : float, optional
        The sampling rate in Hz.
    """

    names: Names
    _reading: dict[str, Any] | None = None  # that of its `Recordings`, until it is changed

    def __init__(
        self, values: Any, *, channels: Sequence[str] | None = None, rate: float | None = None
    ) -> None:
        check_rate(rate)
        self.values, found, self.clock = unpack(values, "the recording", channels or ())
        self.names = values.names if isinstance(values, Recording) else Names(found)
        if channels is not None:
            self.names = Names(check_names(channels, len(self.values), found))
        if rate is not None:
            self.clock = self.clock.at_rate(rate, "The recording")

    @classmethod
    def _of(cls, values: np.ndarray, names: Names, clock: Clock) -> "Recording":
        """Put together parts that are checked already."""
        recording = object.__new__(cls)
        recording.values, recording.names, recording.clock = values, names, clock
        return recording

    @property
    def channels(self) -> list[str] | None:
        """The channels' names, or None."""
        return self.names.channel_list

    @property
    def rate(self) -> float | None:
        """The sampling rate in Hz, or None."""
        return self.clock.hertz

    @property
    def times(self) -> pd.Index | None:
        """The time of each step by its clock, or in seconds by its rate; or None."""
        return self.clock.times_at(np.arange(self.values.shape[1]))

    @property
    def gaps(self) -> np.ndarray:
        """The time steps that follow a gap or a restart."""
        return self.clock.breaks

    def to_frame(self) -> pd.DataFrame:
        """Return a frame with a column for each channel, indexed by time."""
        return pd.DataFrame(self.values.T, self.times, self.channels).rename_axis(
            None if self.times is None else "time"
        )

    def resample(self, rate: float) -> "Recording":
        """Return the recording at another rate in Hz, as `Recordings.resample` does."""
        values, clock = resample(self.values, self.clock, rate)
        return Recording._of(values, Names(self.names.channels), clock)

    def __getitem__(self, key: Any) -> Any:
        values = self.values[key.values if isinstance(key, ArrayLike) else key]
        indices = split_index(key, 2)
        if indices is None or np.ndim(values) != 2 or not values.size:
            return values
        channels, steps = indices
        if (kept := keep(self.names, channels, steps, *self.values.shape)) is None:
            return values
        names, span = kept
        return Recording._of(
            values, names, self.clock if span is None else self.clock.between(span)
        )

    def __repr__(self) -> str:
        return f"Recording(shape={self.values.shape}, channels={self.channels}, rate={self.rate})"


def unpack(x: Any, name: str, kept: Sequence[str] = ()) -> Unpacked:
    """Read one series from any container. Of a frame, the `kept` columns are surely channels."""
    x = as_familiar(x)
    if isinstance(x, Recording):
        return Unpacked(x.values, x.names.channels, x.clock)
    if isinstance(x, pd.DataFrame | pd.Series):
        return unpack_series(x, name, kept)
    return Unpacked(as_series(x, name), None, NO_CLOCK)


def split_index(key: Any, n_axes: int) -> list[Any] | None:
    """Return an index for each axis, or None if NumPy would add, join or reorder axes."""
    indices = list(key) if isinstance(key, tuple) else [key]
    dots = [place for place, index in enumerate(indices) if index is Ellipsis] or [len(indices)]
    rest = indices[: dots[0]], indices[dots[0] + 1 :]
    indices = [*rest[0], *[slice(None)] * (n_axes - sum(map(len, rest))), *rest[1]]
    picks = [index for index in indices if not isinstance(index, slice)]
    is_plain = all(index is not None and np.ndim(index) <= 1 for index in picks)
    return indices if is_plain and len(picks) <= 1 and len(indices) == n_axes else None


def keep(
    names: Names, channels: Any, steps: Any, n_channels: int, length: int
) -> tuple[Names, range | None] | None:
    """Return the names of some channels, and some steps unless they are all; None if neither."""
    if not isinstance(steps, slice) or (steps.step or 1) < 0:
        return None
    picked = np.arange(n_channels)[channels]
    span = range(length)[steps]
    if picked.ndim == 0 or not picked.size or not span or len(set(picked.tolist())) < len(picked):
        return None
    kept = names.channels and tuple(names.channels[channel] for channel in picked)
    return (Names(kept, names.columns), None) if len(span) == length else (Names(kept), span)
