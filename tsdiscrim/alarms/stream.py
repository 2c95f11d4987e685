"""A detector, live."""

from typing import Protocol

import numpy as np
import pandas as pd

from tsdiscrim.streaming.input_check import Block, InputCheck
from tsdiscrim.streaming.stream import Stream, Tracker

REPORTED = "reported"
"""A tracker's column, for judging alone: how many steps had arrived when an alarm was known."""


class AlarmTracker(Tracker, Protocol):
    """Gives a row when an alarm starts and another when it has ended, and scores each step."""

    def add(self, samples: np.ndarray, dates: np.ndarray | None = None) -> None:
        """Take the next samples, perhaps with their dates in local seconds since 1970."""

    def end_segment(self, is_last: bool, gap: float = np.nan) -> None:
        """Answer for all samples so far. A clock may say how long the gap after them lasts."""

    def take_scores(self) -> np.ndarray:
        """Return the scores that have become final, and have not been taken yet."""


class AlarmStream(Stream):
    """The `Stream` of a detector, whose rows have the columns of `alarms`.

    An alarm has a row when it starts, with no `stop` yet, and its whole row when it has ended.

    Attributes
    ----------
    delay : int
        The most time steps from a step to its score, and to the report of an unusual shape. A level
        or a missing sensor is reported within 8 readings.
    scores : array
        The scores that the latest call made final. Together they are those of `score_steps`.
    """

    _tracker: AlarmTracker

    def __init__(self, check: InputCheck, tracker: AlarmTracker, delay: int) -> None:
        super().__init__(check, tracker, lag=delay)
        self.delay, self.scores = delay, np.empty(0)

    @property
    def current(self) -> str | None:
        """The reason of the open alarm with the highest score, or None."""
        return self._tracker.current

    def _track(self, block: Block) -> None:
        if block.follows_gap:
            self._tracker.end_segment(is_last=False, gap=block.gap)
        self._tracker.add(block.samples, block.dates)

    def _take(self) -> pd.DataFrame:
        self.scores = self._tracker.take_scores()
        table = super()._take()
        return table.drop(columns=REPORTED) if len(table) else table
