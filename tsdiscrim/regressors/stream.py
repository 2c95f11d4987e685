"""A sliding regressor, live."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.windows import Windowing, WindowSource
from tsdiscrim.streaming.buffer import WindowBuffer
from tsdiscrim.streaming.input_check import Block, InputCheck, Tables
from tsdiscrim.support.threads import Workers

COLUMNS = ["start", "stop", "prediction", "low", "high"]


class NumberStream:
    """Predicts a number while a recording arrives. `SlidingRegressor.stream` makes one.

    `push` and `close` return a row for each window that has become whole, as `timeline` has them.

    Attributes
    ----------
    current : float or None
        The latest prediction; None before the first window, and while there is no answer.
    """

    def __init__(
        self,
        tabulate: Callable[[WindowSource], pd.DataFrame],
        input_check: InputCheck,
        windowing: Windowing,
    ) -> None:
        self.current: float | None = None
        self._tabulate, self._input_check, self._window = tabulate, input_check, windowing.window
        self._buffer = WindowBuffer(input_check.schema, *windowing, Workers())
        self._segment_start = 0
        blank = pd.DataFrame(np.empty((0, len(COLUMNS))), columns=COLUMNS)
        self._tables = Tables(input_check, blank.astype({"start": np.int64, "stop": np.int64}))

    def push(self, samples: Any) -> pd.DataFrame:
        """Take the next samples, in any form that `Stream.push` takes."""
        return self._add(self._input_check.read(samples), ends=False)

    def mark_gap(self) -> pd.DataFrame:
        """Say that samples were lost, so that no window spans the gap."""
        return self._add(self._input_check.mark_gap(), ends=True)

    def close(self) -> pd.DataFrame:
        """End the recording, and return the window that ends with it, unless one has."""
        return self._add(self._input_check.close(), ends=True)

    def _add(self, blocks: list[Block], ends: bool) -> pd.DataFrame:
        tables = []
        for samples, follows_gap in blocks:
            tables += self._end_segment() if follows_gap else []
            tables += map(self._tabulate, self._buffer.add(samples))
        tables += self._end_segment() if ends else []
        if not tables:
            return self._tables.empty()
        table = pd.concat(tables, ignore_index=True)
        latest = table["prediction"].iloc[-1]
        self.current = None if np.isnan(latest) else float(latest)
        table = self._input_check.add_times(table)
        self._input_check.forget_before(int(table["start"].iloc[-1]))
        return table

    def _end_segment(self) -> list[pd.DataFrame]:
        is_empty = self._segment_start == self._buffer.n_steps
        self._segment_start = self._buffer.n_steps
        return [] if is_empty else list(map(self._tabulate, self._buffer.end_segment()))
