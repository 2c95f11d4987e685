"""One level and one scale for each channel, learned from the training series."""

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import offsets_of

_SPIKE_DISTANCE = 1000.0  # in typical distances from the median


def fit_levels(panel: Panel, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's mean and deviation, from every `step`th value, spikes left out."""
    levels = np.zeros(panel.n_channels)
    scales = np.ones(panel.n_channels)
    # Points are numbered through one channel of all series; then each is found in its trace.
    edges = offsets_of(panel.lengths)
    points = np.arange(0, edges[-1], step)
    series = np.repeat(np.arange(panel.n_series), np.diff(np.searchsorted(points, edges)))
    firsts = points + edges[series] * (panel.n_channels - 1)
    strides = panel.lengths[series]
    for channel in range(panel.n_channels):
        values = panel.values[firsts + channel * strides]
        values = values[~np.isnan(values)]
        if values.size == 0:
            continue
        median = levels[channel] = _median(values)
        distances = np.abs(values - median)
        if distances.any():
            typical = _median(distances[distances > 0])
            usual = (values[distances <= _SPIKE_DISTANCE * typical] - median) / typical
            levels[channel] += usual.mean() * typical
            scales[channel] = usual.std() * typical
    return levels, scales


def find_peaks(panel: Panel, levels: np.ndarray) -> np.ndarray:
    """Return how far each channel's farthest value lies from its level, spikes included."""
    traces = np.flatnonzero(np.diff(panel.offsets))
    channels, peaks = traces % panel.n_channels, np.zeros(panel.n_channels)
    values = panel.values[: panel.offsets[-1]]
    for extreme in (np.fmin, np.fmax):
        ends = extreme.reduceat(values, panel.offsets[traces])
        np.fmax.at(peaks, channels, np.abs(ends - levels[channels]))
    return peaks


def _median(values: np.ndarray) -> float:
    """Return what `np.median` does. A vectorised sort is quicker than its selection."""
    ordered = np.sort(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
