"""A detector, live."""

from typing import Protocol

import numpy as np
import pandas as pd

from tsdiscrim.streaming.input_check import InputCheck
from tsdiscrim.streaming.stream import Stream, Tracker


class AlarmTracker(Tracker, Protocol):
    """Gives a row when an alarm starts and another when it has ended, and scores each step."""

    def take_scores(self) -> np.ndarray:
        """Return the scores that have become final, and have not been taken yet."""


class AlarmStream(Stream):
    """The `Stream` of a detector, whose rows have the columns of `alarms`.

    An alarm has a row when it starts, with no `stop` yet, and its whole row when it has ended.

    Attributes
    ----------
    delay : int
        The most time steps from a step to its score, and so to the report of an alarm's start.
    scores : array
        The scores that the latest call made final. Together they are those of `score_steps`.
    """

    _tracker: AlarmTracker

    def __init__(self, check: InputCheck, tracker: AlarmTracker, delay: int) -> None:
        super().__init__(check, tracker, lag=delay)
        self.delay, self.scores = delay, np.empty(0)

    @property
    def current(self) -> str | None:
        """The reason of the alarm that is open, or None."""
        return self._tracker.current

    def _take(self) -> pd.DataFrame:
        self.scores = self._tracker.take_scores()
        return super()._take()
