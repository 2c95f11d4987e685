"""Windows that follow each other row by row, though each was tapered, detrended or rounded."""

import numpy as np
from scipy.signal import fftconvolve

_N_PROBES, _MOST_STEPS, _LEAST_SHARED = 64, 4096, 16
_LEAST_CORRELATION, _CLEARER = 0.7, 4


def link_next_rows(rows: np.ndarray, links: np.ndarray) -> None:
    """Link each row to the one before, if their changes correlate at one common shift.

    Rows that share a shape or a rhythm correlate backward too, which windows do not.
    """
    if len(rows) < _LEAST_SHARED or not 2 * _LEAST_SHARED < rows.shape[1] <= _MOST_STEPS:
        return
    changes = np.nan_to_num(np.diff(rows))
    probes = np.unique(np.linspace(0, len(rows) - 2, _N_PROBES).astype(int))
    forward = np.median(_correlate(changes[probes], changes[probes + 1]), axis=0)
    backward = np.median(_correlate(changes[probes + 1], changes[probes]), axis=0)
    shift = int(forward.argmax())
    if forward[shift] < _LEAST_CORRELATION or _CLEARER * (1 - forward[shift]) >= 1 - backward.max():
        return
    ends, starts = changes[:-1, shift:], changes[1:, : changes.shape[1] - shift]
    sizes = np.linalg.norm(ends, axis=1) * np.linalg.norm(starts, axis=1)
    least = (forward[shift] + backward.max()) / 2
    goes_on = np.einsum("st,st->s", ends, starts) > least * sizes
    later = 1 + np.flatnonzero(goes_on & (links[1:, 1] > shift))
    links[later, 0], links[later, 1] = later - 1, shift


def _correlate(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Return for each pair and shift the cosine of the one's end and the other's start."""
    length = earlier.shape[1]
    products = fftconvolve(earlier, later[:, ::-1], axes=1)[:, length - 1 :]
    of_ends = (earlier[:, ::-1] ** 2).cumsum(axis=1)[:, ::-1]
    of_starts = (later**2).cumsum(axis=1)[:, ::-1]
    sizes = np.sqrt(of_ends * of_starts)
    return np.divide(products, sizes, np.zeros_like(sizes), where=sizes > 0)[:, :-_LEAST_SHARED]
