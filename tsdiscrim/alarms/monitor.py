"""From samples to scores and alarms. A whole recording and a stream both pass through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.baseline import Baseline, Cause
from tsdiscrim.alarms.blocks import BLOCK_STEPS, HOP, scale

CALM_STEPS = 32
"""An alarm ends once the score has stayed under the threshold for so long."""


@dataclass(frozen=True)
class Alarm:
    """Steps ``start:stop`` begin and end over the threshold."""

    start: int
    stop: int
    score: float
    cause: Cause
    rank: tuple[int, float]
    """How plain its cause is, and then the score where that was found. The higher one is named."""
    has_ended: bool = False


class Monitor:
    """Scores each step once its margin has arrived, and holds no more than that needs."""

    def __init__(self, baseline: Baseline, sensitivity: float, channels: Sequence[Any]) -> None:
        self._channels = channels
        self._baseline, self._sensitivity = baseline, sensitivity
        self._points = np.empty((len(baseline.levels), 0))
        self._first = 0  # the time step of the first point
        self.n_scored = 0
        self.open: Alarm | None = None
        self._scores: list[np.ndarray] = []
        self._news: list[Alarm] = []

    def add(self, samples: np.ndarray) -> None:
        """Take the next (channel, time) samples of an unbroken segment."""
        for start in range(0, samples.shape[1], BLOCK_STEPS):
            part = samples[:, start : start + BLOCK_STEPS]
            self._points = np.hstack(
                [self._points, scale(part, self._baseline.levels, self._baseline.scales)]
            )
            self._score_until((self._points.shape[1] - self._baseline.margin) // HOP * HOP)

    def end_segment(self, is_last: bool) -> None:
        """Score all that is left, and end any alarm."""
        self._score_until(self._points.shape[1])
        self._points, self._first = self._points[:, :0], self.n_scored
        self._end_alarm()

    @property
    def current(self) -> str | None:
        """The reason of the alarm that is open, or None."""
        return None if self.open is None else self.open.cause.reason

    def take(self) -> pd.DataFrame | None:
        """Return the alarms that have started, with no `stop`, and those that have ended."""
        news, self._news = self._news, []
        return self._tabulate(news) if news else None

    def take_scores(self) -> np.ndarray:
        """Return the scores that have become final."""
        scores, self._scores = self._scores, []
        return np.concatenate([np.empty(0), *scores])

    def no_rows(self) -> pd.DataFrame:
        """Return an empty table of alarms."""
        return self._tabulate([])

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the first step that is not scored, and the ends of the open alarm."""
        return self.n_scored, [] if self.open is None else [self.open.start, self.open.stop - 1]

    def _tabulate(self, alarms: list[Alarm]) -> pd.DataFrame:
        channels = [self._channels[alarm.cause.channel] for alarm in alarms]
        stops = [alarm.stop if alarm.has_ended else None for alarm in alarms]
        return pd.DataFrame(
            {
                "start": np.array([alarm.start for alarm in alarms], np.int64),
                "stop": pd.array(stops, "Int64"),
                "score": np.array([alarm.score for alarm in alarms]),
                "channel": pd.Series(channels, dtype=object),
                "reason": pd.Series([alarm.cause.reason for alarm in alarms], dtype=object),
            }
        )

    def _score_until(self, stop: int) -> None:
        if stop <= (start := self.n_scored - self._first):
            return
        scores = self._baseline.score(self._points, self._sensitivity)
        self._scores.append(scores[start:stop])
        over = start + np.flatnonzero(scores[start:stop] > 1)
        if over.size:
            for run in np.split(over, np.flatnonzero(np.diff(over) > CALM_STEPS) + 1):
                self._note(run, scores)
        self.n_scored = self._first + stop
        if self.open is not None and self.n_scored - self.open.stop >= CALM_STEPS:
            self._end_alarm()
        n_spent = max(stop - self._baseline.margin, 0)
        self._points, self._first = self._points[:, n_spent:], self._first + n_spent

    def _note(self, run: np.ndarray, scores: np.ndarray) -> None:
        """Start an alarm with some points over the threshold, or add them to the open one."""
        start = self._first + int(run[0])
        stop = self._first + int(run[-1]) + 1
        if self.open is not None and start - self.open.stop >= CALM_STEPS:
            self._end_alarm()
        peak = int(run[scores[run].argmax()])
        kind, cause = self._find_cause(run[0], run[-1] + 1, peak)
        alarm = Alarm(start, stop, float(scores[peak]), cause, (kind, float(scores[peak])))
        if (earlier := self.open) is not None:
            plainer = max(earlier, alarm, key=lambda alarm: alarm.rank)
            highest = max(earlier.score, alarm.score)
            alarm = replace(plainer, start=earlier.start, stop=stop, score=highest)
        else:
            # Words grow rare a little before a sensor dies, which the margin already shows.
            _, foreseen = self._find_cause(run[0], run[0] + self._baseline.margin // 2, peak)
            self._news.append(replace(alarm, cause=cause if kind else foreseen))
        self.open = alarm

    def _find_cause(self, start: int, stop: int, peak: int) -> tuple[int, Cause]:
        first = max(start - self._baseline.margin, 0) // HOP * HOP
        near = self._points[:, first : max(stop, peak) + self._baseline.margin]
        steps = slice(start - first, stop - first)
        return self._baseline.find_cause(near, steps, peak - first, self._sensitivity)

    def _end_alarm(self) -> None:
        if self.open is not None:
            self._news.append(replace(self.open, has_ended=True))
        self.open = None
