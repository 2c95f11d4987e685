"""A sliding regressor, live."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from tsdiscrim.data.windows import WindowSource
from tsdiscrim.streaming.buffer import WindowBuffer
from tsdiscrim.streaming.stream import Stream


class NumberStream(Stream):
    """The `Stream` of a `SlidingRegressor`. It has a row for each window, as `timeline` does."""

    @property
    def current(self) -> float | None:
        """The latest prediction; None before the first window, and while there is no answer."""
        return self._tracker.current


class NumberTracker:
    """Gives each window's number as soon as the window is whole."""

    def __init__(
        self, tabulate: Callable[[WindowSource], pd.DataFrame], buffer: WindowBuffer
    ) -> None:
        self.current: float | None = None
        self._tabulate, self._buffer = tabulate, buffer
        self._tables: list[pd.DataFrame] = []

    def add(self, samples: np.ndarray) -> None:
        """Take the next (channel, time) samples of an unbroken segment."""
        self._answer(self._buffer.add(samples))

    def end_segment(self, is_last: bool) -> None:
        """Answer for the window that ends with the segment."""
        self._answer(self._buffer.end_segment(is_last))

    def take(self) -> pd.DataFrame | None:
        """Return the rows of the windows that have become whole."""
        tables, self._tables = self._tables, []
        return pd.concat(tables, ignore_index=True) if tables else None

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of windows."""
        places = dict.fromkeys(("start", "stop"), np.empty(0, np.int64))
        return pd.DataFrame(places | dict.fromkeys(("prediction", "low", "high"), np.empty(0)))

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the first step that later rows may name."""
        return self._buffer.first_step_to_come, []

    def _answer(self, batches: Iterable[WindowSource]) -> None:
        for windows in batches:
            if windows.lengths.any():  # an empty segment has no last step
                self._tables.append(table := self._tabulate(windows))
                latest = table["prediction"].iloc[-1]
                self.current = None if np.isnan(latest) else float(latest)
