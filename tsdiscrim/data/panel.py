"""The one form in which the rest of the package sees series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsdiscrim.support.arrays import offsets_of, ranges, split_by_size
from tsdiscrim.support.checks import MAX_MAGNITUDE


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
            values = np.array(rows, dtype=np.float64, order="C").ravel()
            lengths = np.full(len(rows), rows.shape[2])
        else:
            values = np.concatenate([row.ravel() for row in rows], dtype=np.float64)
            lengths = np.array([row.shape[1] for row in rows])
        panel = cls(values, offsets_of(lengths.repeat(n_channels)), n_channels)
        magnitude = max(values.max(initial=0), -values.min(initial=0))
        has_gaps = np.isnan(magnitude)  # one NaN anywhere makes both extremes NaN
        if has_gaps or magnitude > MAX_MAGNITUDE:
            panel._refuse_huge_values(numbers)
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

    def _refuse_huge_values(self, numbers: Sequence[int]) -> None:
        huge = np.flatnonzero(np.abs(self.values) > MAX_MAGNITUDE)
        if huge.size:
            trace = int(np.searchsorted(self.offsets, huge[0], side="right")) - 1
            series, channel = divmod(trace, self.n_channels)
            value = self.values[huge[0]]
            raise ValueError(
                f"X holds {'infinity' if np.isinf(value) else value} in series {numbers[series]}, "
                f"channel {channel}, position {huge[0] - self.offsets[trace]}. Values must be "
                f"finite, and at most {MAX_MAGNITUDE:g} in size; use NaN for a missing value."
            )

    def _without_padding(self) -> "Panel":
        present = np.append(-1, np.flatnonzero(~np.isnan(self.values)))
        last = present[np.searchsorted(present, self.offsets[1:]) - 1]
        used = np.maximum(last + 1 - self.offsets[:-1], 0)
        lengths = np.repeat(used.reshape(-1, self.n_channels).max(axis=1), self.n_channels)
        values = self.values[ranges(self.offsets[:-1], lengths)]
        return Panel(values, offsets_of(lengths), self.n_channels)
