"""The one form in which the rest of the package sees series."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tsdiscrim.checks import MAX_MAGNITUDE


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
        if values.size and not max(values.max(), -values.min()) <= MAX_MAGNITUDE:
            panel._refuse_huge_values(numbers)
            return panel._without_padding()
        return panel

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


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where runs of the given lengths start when laid end to end, and where they end."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return ``range(start, start + length)`` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def split_by_size(sizes: np.ndarray, target: int) -> list[slice]:
    """Cut a sequence of items into runs whose sizes add up to about `target`."""
    if sizes.sum() < target:  # the usual case, and one that a single series should not wait for
        return [slice(0, len(sizes))]
    bins = offsets_of(sizes)[:-1] // target
    edges = [0, *(np.flatnonzero(np.diff(bins)) + 1).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
