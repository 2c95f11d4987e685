"""The signals that views read: a series, its difference and its spectrum."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from tsdiscrim.data.panel import Panel, offsets_of, ranges

SIGNALS = ("series", "difference", "spectrum")
SERIES, DIFFERENCE, SPECTRUM = range(len(SIGNALS))
EXTRA_POINTS = np.array([0, 1, 0])
"""How many points beyond its own a value of each signal depends on."""

MIN_SPECTRUM_POINTS = 8
_SPECTRUM_FLOOR = 0.01
_LARGEST = 1e30  # sums of a few such values still fit a 32-bit float


class Signals(NamedTuple):
    """Every signal of a panel in one buffer, found by (series, channel, signal)."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


def make_signals(panel: Panel, levels: np.ndarray, scales: np.ndarray, frame: int) -> Signals:
    """Scale each channel and derive its signals. Spectra are taken over `frame` points.

    Levels and differences are subtracted in 64 bits, so 32 are enough for what is left.
    """
    lengths, size = panel.trace_lengths, len(panel.values)
    channels = np.arange(len(lengths)) % panel.n_channels
    scaled = panel.values - levels[channels].repeat(lengths)
    with np.errstate(over="ignore"):
        scaled /= scales[channels].repeat(lengths)
    np.clip(scaled, -_LARGEST, _LARGEST, out=scaled)
    spectra, spectrum_lengths = _spectra(scaled, lengths, frame)

    # Differences run across the whole buffer; the lengths leave out those that span two traces.
    parts = scaled, np.diff(scaled, append=0), spectra.ravel()
    values = np.concatenate(parts, dtype=np.float32)

    starts = panel.offsets[:-1, None] + size * np.arange(len(SIGNALS))
    starts[:, SPECTRUM] = SPECTRUM * size + spectra.shape[1] * np.arange(len(lengths))
    signal_lengths = np.maximum(lengths[:, None] - EXTRA_POINTS, 0)
    signal_lengths[:, SPECTRUM] = spectrum_lengths
    shape = (panel.n_series, panel.n_channels, len(SIGNALS))
    return Signals(values, starts.reshape(shape), signal_lengths.reshape(shape))


def _spectra(values: np.ndarray, lengths: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each trace's log amplitudes on one frequency grid, and 0 or the grid's size.

    A trace is cut into frames whose powers add up. Missing points stay in place and add nothing.
    """
    n_frames = np.maximum(-(-lengths // frame), 1)
    first_frames = offsets_of(n_frames)[:-1]
    if (lengths == frame).all():
        frames = values.reshape(-1, frame)
    else:
        frames = np.full((n_frames.sum(), frame), np.nan)
        frames.ravel()[ranges(first_frames * frame, lengths)] = values
    present = ~np.isnan(frames)
    n_present = present.sum(axis=1, keepdims=True)
    frames = np.where(present, frames, 0)
    frames -= frames.sum(axis=1, keepdims=True) / np.maximum(n_present, 1)
    transform = fft.rfft(frames * present)
    power = transform.real**2 + transform.imag**2
    if len(frames) > len(lengths):
        power, n_present = (np.add.reduceat(part, first_frames) for part in (power, n_present))
    amplitudes = np.sqrt(power * (frame / np.maximum(n_present, 1))).astype(np.float32)
    usable = n_present[:, 0] >= MIN_SPECTRUM_POINTS
    return np.log(amplitudes + _SPECTRUM_FLOOR), np.where(usable, power.shape[1], 0)
