"""The one form in which the rest of the package sees series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdiscrim.support.arrays import offsets_of, ranges, split_by_size
from tsdiscrim.support.checks import MAX_LENGTH, MAX_MAGNITUDE, check_size


@dataclass(frozen=True)
class Panel:
    """Series of any lengths in one flat buffer.

    A *trace* is one channel of one series. Trace ``t = series * n_channels + channel`` is
    ``values[offsets[t]:offsets[t + 1]]``. NaN marks a missing value; trailing padding is gone.
    """

    values: np.ndarray
    offsets: np.ndarray
    n_channels: int

    @classmethod
    def from_rows(cls, rows: Sequence[np.ndarray] | np.ndarray, numbers: Sequence[int]) -> "Panel":
        """Copy (channel, time) arrays into a panel. `numbers` name them in error messages."""
        n_channels = len(rows[0])
        if isinstance(rows, np.ndarray):
            lengths = np.full(len(rows), rows.shape[2])
        else:
            lengths = np.array([row.shape[1] for row in rows])
        advice = "A longer recording needs windows (SlidingClassifier, --window)."
        check_size("The length of a series", int(lengths.max()), MAX_LENGTH, advice)
        if isinstance(rows, np.ndarray):
            values = np.array(rows, dtype=np.float64, order="C").ravel()
        else:
            values = np.concatenate([row.ravel() for row in rows], dtype=np.float64)
        panel = cls(values, offsets_of(lengths.repeat(n_channels)), n_channels)
        magnitude = max(values.max(initial=0), -values.min(initial=0))
        has_gaps = np.isnan(magnitude)  # one NaN anywhere makes both extremes NaN
        if magnitude > MAX_MAGNITUDE or (has_gaps and is_too_large(values)):
            for row, number in zip(rows, numbers, strict=True):
                check_values(row, number)
        return panel._without_padding() if has_gaps else panel

    @property
    def n_series(self) -> int:
        """The number of series."""
        return (len(self.offsets) - 1) // self.n_channels

    @property
    def trace_lengths(self) -> np.ndarray:
        """The length of each trace."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def lengths(self) -> np.ndarray:
        """The length of each series."""
        return self.trace_lengths[:: self.n_channels]

    def __getitem__(self, rows: slice) -> "Panel":
        offsets = self.offsets[rows.start * self.n_channels : rows.stop * self.n_channels + 1]
        return Panel(self.values[offsets[0] : offsets[-1]], offsets - offsets[0], self.n_channels)

    def pieces(self, n_values: int, least_length: int = 0) -> list[slice]:
        """Cut the series into runs of about `n_values`, counting each as at least some length."""
        return split_by_size(np.maximum(self.lengths, least_length) * self.n_channels, n_values)

    def _without_padding(self) -> "Panel":
        present = np.append(-1, np.flatnonzero(~np.isnan(self.values)))
        last = present[np.searchsorted(present, self.offsets[1:]) - 1]
        used = np.maximum(last + 1 - self.offsets[:-1], 0)
        lengths = np.repeat(used.reshape(-1, self.n_channels).max(axis=1), self.n_channels)
        values = self.values[ranges(self.offsets[:-1], lengths)]
        return Panel(values, offsets_of(lengths), self.n_channels)


def is_too_large(values: np.ndarray) -> bool:
    """Tell, without copying them, whether any of some values is infinite or beyond the limit."""
    extremes = (pick.reduce(values, axis=None, initial=0) for pick in (np.fmin, np.fmax))
    return any(abs(float(extreme)) > MAX_MAGNITUDE for extreme in extremes)


def check_values(series: np.ndarray, number: int) -> None:
    """Refuse a (channel, time) array that holds infinity, or a value beyond the limit."""
    if is_too_large(series):
        channel, position = np.argwhere(np.abs(series) > np.float64(MAX_MAGNITUDE))[0]
        value = series[channel, position]
        raise ValueError(
            f"X holds {'infinity' if np.isinf(value) else value} in series {number}, "
            f"channel {channel}, position {position}. Values must be finite, and at most "
            f"{MAX_MAGNITUDE:g} in size; use NaN for a missing value."
        )


def used_length(series: np.ndarray) -> int:
    """Return the length of a (channel, time) array without its trailing padding."""
    if not series.size or not np.isnan(series[:, -1]).all():
        return series.shape[1]
    present = ~np.isnan(series).all(axis=0)
    return len(present) - int(present[::-1].argmax()) if present.any() else 0
