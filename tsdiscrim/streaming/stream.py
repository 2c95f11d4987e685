"""The one stream, through which every model answers while a recording arrives."""

from collections import deque
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import add_times
from tsdiscrim.streaming.input_check import Block, InputCheck

_GAPS_KEPT = 10_000
_STEPS_BETWEEN_FORGETTING = 256


class Tracker(Protocol):
    """Turns checked samples into rows of answers. Each task has one, and no pushes matter to it."""

    @property
    def current(self) -> Any:
        """The latest answer, which may still change; or None."""

    def add(self, samples: np.ndarray) -> None:
        """Take the next (channel, time) samples of an unbroken segment."""

    def end_segment(self, is_last: bool) -> None:
        """Answer for all samples so far. Unless the recording has ended, a gap follows."""

    def take(self) -> pd.DataFrame | None:
        """Return the rows that have not been taken yet, with a `start` and perhaps a `stop`."""

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table with the columns and the types of those rows."""

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the steps that later rows may name: all from one on, and some earlier ones."""


class Stream:
    """Answers for a recording while it arrives. A model's `stream` makes one.

    `push` and `close` return the rows that have become final, in the columns of the model's
    `timeline` or `alarms`. They are the same however the samples were cut into pushes. A
    classifier's rows cover every time step once. A long run comes as many stretches, so that none
    of it waits for its end.

    Attributes
    ----------
    lag : int
        The time steps after which an answer is final, though never before its last window is whole.
    gaps : sequence of int
        The latest time steps that follow a gap.
    """

    def __init__(self, check: InputCheck, tracker: Tracker, lag: int = 0) -> None:
        self.lag = lag
        self.gaps: deque[int] = deque(maxlen=_GAPS_KEPT)
        self._check, self._tracker = check, tracker
        self._n_steps = self._forgot_at = 0
        self._empty: pd.DataFrame | None = None
        self._empty_columns: pd.Index | None = None

    @property
    def current(self) -> Any:
        """The latest guess of the label, which may still change.

        It is None before the first window, and while the sensor is dead or out of range.
        """
        return self._tracker.current

    def push(self, samples: Any) -> pd.DataFrame:
        """Take the next samples. If they are refused, the stream is as it was.

        Parameters
        ----------
        samples : Recording, (time,) or (channel, time) array, or DataFrame with time down its rows
            Any number of time steps. A single one may also be a value for each channel. NaN is a
            missing value. A clock is checked for its rate and gaps, as in a file.
            Its first 20 to 256 samples wait for that: as many as make four seconds.
        """
        self._add(self._check.read(samples))
        return self._take()

    def mark_gap(self) -> pd.DataFrame:
        """Say that samples were lost. All before becomes final, and no answer spans the gap."""
        self._add(self._check.mark_gap())
        self._tracker.end_segment(is_last=False)
        self.gaps.append(self._n_steps)
        return self._take()

    def close(self) -> pd.DataFrame:
        """End the recording, and return all that was not yet final."""
        self._add(self._check.close())
        self._tracker.end_segment(is_last=True)
        return self._take()

    def _add(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.follows_gap:
                self.gaps.append(self._n_steps)
            self._track(block)
            self._n_steps += block.samples.shape[1]

    def _track(self, block: Block) -> None:
        if block.follows_gap:
            self._tracker.end_segment(is_last=False)
        self._tracker.add(block.samples)

    def _take(self) -> pd.DataFrame:
        rows = self._tracker.take()
        table = self._no_rows() if rows is None else add_times(rows, self._check.times_at)
        if self._n_steps - self._forgot_at >= _STEPS_BETWEEN_FORGETTING:
            self._check.forget_times(*self._tracker.steps_to_come())
            self._forgot_at = self._n_steps
        return table

    def _no_rows(self) -> pd.DataFrame:
        """Return a table without rows.

        Most pushes finish nothing, and a new frame would cost more than all their other work. So
        the same one is handed out again, until a caller changes it.
        """
        empty = self._empty
        if empty is None or empty.columns is not self._empty_columns or len(empty):
            empty = add_times(self._tracker.no_rows(), self._check.times_at)
            if self._check.has_begun:  # only then is it known whether there are times
                self._empty, self._empty_columns = empty, empty.columns
        return empty
