"""From samples to scores and alarms. A whole recording and a stream both pass through here."""

from dataclasses import dataclass, replace

import numpy as np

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
    """That of its cause: its kind, and then the score where it was found."""
    has_ended: bool = False


class Monitor:
    """Scores each step once its margin has arrived, and holds no more than that needs."""

    def __init__(self, baseline: Baseline, sensitivity: float, raises_alarms: bool = True) -> None:
        self._baseline, self._sensitivity, self._raises_alarms = (
            baseline,
            sensitivity,
            raises_alarms,
        )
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

    def end_segment(self) -> None:
        """Score all that is left, and end any alarm."""
        self._score_until(self._points.shape[1])
        self._points, self._first = self._points[:, :0], self.n_scored
        self._end_alarm()

    def take(self) -> tuple[np.ndarray, list[Alarm]]:
        """Return the new scores, and the alarms that have started or ended, in order."""
        scores, news, self._scores, self._news = self._scores, self._news, [], []
        return np.concatenate([np.empty(0), *scores]), news

    def _score_until(self, stop: int) -> None:
        if stop <= (start := self.n_scored - self._first):
            return
        scores = self._baseline.score(self._points, self._sensitivity)
        self._scores.append(scores[start:stop])
        over = start + np.flatnonzero(scores[start:stop] > 1)
        if over.size and self._raises_alarms:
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
            plainer = max(earlier, alarm, key=lambda own: own.rank)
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
