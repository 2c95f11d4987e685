"""Where things happen in a series: its peaks, its energy, and the delays between its channels."""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.views.signals import SERIES, Signals

N_PLACES = 3
GREATEST, LEAST, ENERGY = range(N_PLACES)
N_RELATIONS = 2
"""Of two channels: their correlation, and the lag at which it is greatest."""
_MOST_PAIRS = 66  # all those of twelve channels


@lru_cache
def pair_channels(n_channels: int) -> np.ndarray:
    """Return the (pair, 2) channels that are compared: all, or of many the nearest neighbours."""
    distances = range(1, min(n_channels, _MOST_PAIRS))
    pairs = [(first, first + apart) for apart in distances for first in range(n_channels - apart)]
    return np.array(pairs[:_MOST_PAIRS], np.int64).reshape(-1, 2)


def find_places(signals: Signals) -> np.ndarray:
    """Return the (series, channel * place) time steps, or NaN for an empty or flat trace."""
    starts, lengths = (part[..., SERIES].ravel() for part in (signals.starts, signals.lengths))
    places = np.full((len(starts), N_PLACES), np.nan)
    _find_places(signals.values, starts, lengths, places)
    return places.reshape(len(signals.starts), -1)


def relate_channels(signals: Signals, is_wanted: np.ndarray) -> np.ndarray:
    """Return the (series, pair * relation) numbers, with NaN for pairs that are not wanted."""
    n_series, n_channels, _ = signals.starts.shape
    relations = np.full((n_series, len(is_wanted), N_RELATIONS), np.nan)
    pairs = pair_channels(n_channels)[is_wanted]
    channels, places = np.unique(pairs, return_inverse=True)
    firsts, seconds = places.reshape(-1, 2).T
    lengths = signals.lengths[:, 0, SERIES]
    for length in np.unique(lengths[lengths > 1]).tolist() if len(pairs) else ():
        rows = np.flatnonzero(lengths == length)
        steps = signals.starts[rows][:, channels, SERIES, None] + np.arange(length)
        size = fft.next_fast_len(2 * length, real=True)
        spectra = fft.rfft(_standardise(signals.values[steps]), size)
        for number, first, second in zip(np.flatnonzero(is_wanted), firsts, seconds, strict=True):
            correlations = fft.irfft(spectra[:, first].conj() * spectra[:, second], size)
            relations[rows, number, 0] = correlations[:, 0]
            relations[rows, number, 1] = _find_lags(correlations)
    return relations.reshape(n_series, len(is_wanted) * N_RELATIONS)


def _standardise(traces: np.ndarray) -> np.ndarray:
    """Centre traces and give them a length of 1. Missing points become 0, and flat traces NaN."""
    is_present = ~np.isnan(traces)
    filled = np.where(is_present, traces, 0).astype(float)
    means = filled.sum(axis=-1, keepdims=True) / is_present.sum(axis=-1, keepdims=True).clip(min=1)
    centred = (filled - means) * is_present
    norms = np.linalg.norm(centred, axis=-1, keepdims=True)
    return centred / np.where(norms > 0, norms, np.nan)


def _find_lags(correlations: np.ndarray) -> np.ndarray:
    """Return where each circular row peaks, between steps by a parabola through three of them."""
    size, rows = correlations.shape[1], np.arange(len(correlations))
    peaks = correlations.argmax(axis=1)
    before, top, after = (correlations[rows, (peaks + step) % size] for step in (-1, 0, 1))
    bends = np.maximum(2 * top - before - after, 1e-12)
    return (peaks + size // 2) % size - size // 2 + (after - before) / (2 * bends)


@bare_kernel
def _find_places(
    values: np.ndarray, starts: np.ndarray, lengths: np.ndarray, out: np.ndarray
) -> None:
    for trace in range(len(starts)):
        points = values[starts[trace] : starts[trace] + lengths[trace]]
        greatest, least, total, count = -math.inf, math.inf, 0.0, 0
        at_greatest = at_least = 0
        for index in range(len(points)):
            if not math.isnan(points[index]):
                total += points[index]
                count += 1
                if points[index] > greatest:
                    greatest, at_greatest = points[index], index
                if points[index] < least:
                    least, at_least = points[index], index
        if greatest > least:
            energy = moment = 0.0
            for index in range(len(points)):
                if not math.isnan(points[index]):
                    square = (points[index] - total / count) ** 2
                    energy += square
                    moment += square * index
            out[trace, GREATEST], out[trace, LEAST] = at_greatest, at_least
            out[trace, ENERGY] = moment / energy
