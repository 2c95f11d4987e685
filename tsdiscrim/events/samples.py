"""What may be pushed into a stream."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.containers import Collection, collect_one
from tsdiscrim.data.names import Names, warn_if_unnamed
from tsdiscrim.data.panel import check_values
from tsdiscrim.support.checks import MAX_MAGNITUDE


class SampleReader:
    """Turns what is pushed into checked (channel, time) samples, in the order of the model."""

    def __init__(
        self, n_channels: int, names: Names, prepare: Callable[[Collection], Collection]
    ) -> None:
        self.n_channels, self._names, self._prepare = n_channels, names, prepare
        self._is_first = True

    def read(self, samples: Any) -> np.ndarray:
        """Return the samples, or refuse them."""
        if not self._is_first and self._is_plain_step(samples):
            return samples.reshape(-1, 1)
        if isinstance(samples, pd.Series) and self.n_channels > 1:  # a row of a frame
            samples = samples.to_frame().T
        elif not isinstance(samples, pd.DataFrame | pd.Series):
            samples = self._as_steps(np.asanyarray(samples))
        found = self._prepare(collect_one(samples, Names())).matched_to(self._names)
        (steps,) = found.rows
        if len(steps) != self.n_channels:
            raise ValueError(
                f"The samples have {len(steps)} channels, but the model was fitted on "
                f"{self.n_channels}. Push a (channel, time) array, or one value for each channel."
            )
        check_values(steps, 0)
        if self._is_first:
            warn_if_unnamed(self._names, found.names)
            self._is_first = False
        return steps

    def _is_plain_step(self, samples: Any) -> bool:
        """Tell the usual push of one good time step, which should not wait for all the checks."""
        return (
            type(samples) is np.ndarray
            and samples.shape in ((self.n_channels,), (self.n_channels, 1))
            and samples.dtype.kind in "iuf"
            and sum(map(abs, samples.ravel().tolist())) <= MAX_MAGNITUDE
        )

    def _as_steps(self, array: np.ndarray) -> np.ndarray:
        if array.ndim > 1:
            return array
        if not array.size:
            return np.empty((self.n_channels, 0))
        return array.reshape(1, -1) if self.n_channels == 1 else array.reshape(-1, 1)
