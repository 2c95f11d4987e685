"""Mixing sound down to one channel."""

import sys
from typing import Any

import numpy as np

from tsdiscrim.data.containers import Collection, collect
from tsdiscrim.data.names import Names
from tsdiscrim.data.source import Source

_MOST_LIKELY_CHANNELS = 8


def as_mono(X: Any) -> Any:
    """Return waves in any accepted container with one channel each, though some had several."""
    if isinstance(X, Source):
        return X
    dask_array = sys.modules.get("dask.array")
    if dask_array is not None and isinstance(X, dask_array.Array):
        return X.mean(axis=1, keepdims=True) if X.ndim == 3 else X
    found = X if isinstance(X, Collection) else collect(X, same_channels=False)
    rows = found.rows
    mixed = mix_down(rows) if isinstance(rows, np.ndarray) else list(map(mix_down, rows))
    return found._replace(rows=mixed, names=Names())


def mix_down(waves: np.ndarray) -> np.ndarray:
    """Average the channels of a (..., channel, time) array, in the least type that holds them."""
    n_channels, length = waves.shape[-2:]
    if n_channels > max(length, _MOST_LIKELY_CHANNELS):
        raise ValueError(
            f"A sound has {n_channels} channels of {length} samples. Is it transposed? A sound is "
            "(time,) or (channel, time), so pass x.T."
        )
    if n_channels == 1:
        return waves
    return waves.mean(axis=-2, keepdims=True, dtype=np.result_type(waves, np.float32))
