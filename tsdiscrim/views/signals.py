"""The signals that views read: a series, its difference and its spectrum."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.compiling import bare_kernel, summing_kernel

SIGNALS = ("series", "difference", "spectrum")
SERIES, DIFFERENCE, SPECTRUM = range(len(SIGNALS))
EXTRA_POINTS = np.array([0, 1, 0])
"""How many extra points of the series a value of each signal depends on: 1 for a difference."""

MIN_SPECTRUM_POINTS = 8
SPECTRUM_FLOOR = 0.01
_LARGEST = 1e30  # sums of a few such values still fit a 32-bit float
_PIECE_CELLS = 2**20


class Signals(NamedTuple):
    """Every signal of a panel in one buffer, found by (series, channel, signal)."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


@dataclass(frozen=True, eq=False)
class Preparation:
    """What turns series into signals: each channel's level and scale, and a spectrum's frame."""

    levels: np.ndarray
    scales: np.ndarray
    frame: int
    peaks: np.ndarray | None = None
    """How far from its level each channel went in training, which exported integers must reach."""

    def signals(self, panel: Panel) -> Signals:
        """Prepare what the views read."""
        return make_signals(panel, self.levels, self.scales, self.frame)

    def in_pieces(self, panel: Panel, cells_per_series: int = 0) -> Iterator[tuple[slice, Signals]]:
        """Yield the signals of runs of series that take little memory, with some further cells.

        However short a series is, its spectrum takes a whole frame.
        """
        if panel.n_series == 1:  # which should not wait for any cutting
            return iter([(slice(0, 1), self.signals(panel))])
        least = max(self.frame, cells_per_series // panel.n_channels)
        return ((rows, self.signals(panel[rows])) for rows in panel.pieces(_PIECE_CELLS, least))


def make_signals(panel: Panel, levels: np.ndarray, scales: np.ndarray, frame: int) -> Signals:
    """Scale each channel and derive its signals.

    A spectrum is the log amplitudes on one grid of frequencies: a trace is cut into frames of
    `frame` points, whose powers add up. Missing points stay in place and add nothing.
    """
    lengths = panel.trace_lengths
    size = len(panel.values)
    n_bins = frame // 2 + 1
    values = np.zeros(2 * size + len(lengths) * n_bins, np.float32)
    first_frames = offsets_of(np.maximum(-(-lengths // frame), 1))
    frames = np.full((first_frames[-1], frame), np.nan)
    _scale(
        panel.values, panel.offsets, levels, scales, first_frames * frame, frames.ravel(), values
    )

    spectra = values[2 * size :].reshape(-1, n_bins)
    n_present = np.zeros(len(lengths), np.int64)
    _centre(frames, first_frames, n_present)
    _measure_amplitudes(np.fft.rfft(frames), first_frames, n_present, frame, spectra)
    np.log(spectra + SPECTRUM_FLOOR, out=spectra)

    starts, sizes = np.empty((2, panel.n_series, panel.n_channels, len(SIGNALS)), np.int64)
    _index(panel.offsets, n_present, n_bins, starts.ravel(), sizes.ravel())
    return Signals(values, starts, sizes)


def signals_in_time(series: Sequence[np.ndarray]) -> Signals:
    """Return the signals of scaled (channel, time) points, with no spectrum."""
    traces = [trace for x in series for trace in (x, x[:, 1:] - x[:, :-1])]
    values = np.concatenate([trace.ravel() for trace in traces], dtype=np.float32)
    starts, lengths = np.zeros((2, len(series), len(series[0]), len(SIGNALS)), np.int64)
    first = 0
    for number, trace in enumerate(traces):
        place = number // 2, slice(None), number % 2
        starts[place] = first + trace.shape[1] * np.arange(len(trace))
        lengths[place] = trace.shape[1]
        first += trace.size
    return Signals(values, starts, lengths)


@bare_kernel
def _index(
    offsets: np.ndarray, n_present: np.ndarray, n_bins: int, starts: np.ndarray, sizes: np.ndarray
) -> None:
    """Say where each trace's signals are, in the order of `SIGNALS`, and how long."""
    for trace in range(len(n_present)):
        first, length, slot = offsets[trace], offsets[trace + 1] - offsets[trace], 3 * trace
        starts[slot + SERIES], sizes[slot + SERIES] = first, length
        starts[slot + DIFFERENCE] = offsets[-1] + first
        sizes[slot + DIFFERENCE] = max(length - 1, 0)
        starts[slot + SPECTRUM] = 2 * offsets[-1] + trace * n_bins
        sizes[slot + SPECTRUM] = n_bins * (n_present[trace] >= MIN_SPECTRUM_POINTS)


@bare_kernel
def _scale(
    values: np.ndarray,
    offsets: np.ndarray,
    levels: np.ndarray,
    scales: np.ndarray,
    frame_starts: np.ndarray,
    frames: np.ndarray,
    out: np.ndarray,
) -> None:
    """Scale each trace into its frames. Put all traces, then all their differences, in `out`.

    Levels and differences are subtracted in 64 bits, so 32 are enough for what is left.
    """
    for trace in range(len(offsets) - 1):
        level = levels[trace % len(levels)]
        scale = scales[trace % len(levels)]
        points = values[offsets[trace] : offsets[trace + 1]]
        scaled = frames[frame_starts[trace] :]
        series = out[offsets[trace] :]
        differences = out[len(values) + offsets[trace] :]
        for index in range(len(points)):
            value = (points[index] - level) / scale
            if abs(value) > _LARGEST:
                value = math.copysign(_LARGEST, value)
            series[index] = scaled[index] = value
        for index in range(len(points) - 1):
            differences[index] = scaled[index + 1] - scaled[index]


@summing_kernel
def _centre(frames: np.ndarray, first_frames: np.ndarray, n_present: np.ndarray) -> None:
    """Subtract each frame's mean, set missing points to 0, and count each trace's other points."""
    for trace in range(len(n_present)):
        for number in range(first_frames[trace], first_frames[trace + 1]):
            points, total, count = frames[number], 0.0, 0
            for index in range(len(points)):
                total += 0.0 if math.isnan(points[index]) else points[index]
                count += 0 if math.isnan(points[index]) else 1
            mean = total / max(count, 1)
            for index in range(len(points)):
                points[index] = 0.0 if math.isnan(points[index]) else points[index] - mean
            n_present[trace] += count


@bare_kernel
def _measure_amplitudes(
    transforms: np.ndarray,
    first_frames: np.ndarray,
    n_present: np.ndarray,
    frame: int,
    out: np.ndarray,
) -> None:
    """Fill `out` (trace, bin) with amplitudes, as if each trace had one whole frame of points."""
    for trace in range(len(out)):
        frames = transforms[first_frames[trace] : first_frames[trace + 1]]
        share = frame / max(n_present[trace], 1)
        for column in range(out.shape[1]):
            power = 0.0
            for number in range(len(frames)):
                power += frames[number, column].real ** 2 + frames[number, column].imag ** 2
            out[trace, column] = math.sqrt(power * share)
