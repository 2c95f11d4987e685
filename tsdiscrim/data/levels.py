"""One level and one scale for each channel, learned from the training series."""

import numpy as np

from tsdiscrim.data.panel import Panel

_SPIKE_DISTANCE = 1000.0  # in typical distances from the median


def fit_levels(panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's mean and deviation, with spikes left out of both."""
    levels, scales = np.zeros(panel.n_channels), np.ones(panel.n_channels)
    channels = np.tile(np.arange(panel.n_channels), panel.n_series).repeat(panel.trace_lengths)
    by_channel = panel.values[np.argsort(channels, kind="stable")].reshape(panel.n_channels, -1)
    for channel, values in enumerate(by_channel):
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


def _median(values: np.ndarray) -> float:
    """Return what `np.median` does. A vectorised sort is quicker than its selection."""
    ordered = np.sort(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
