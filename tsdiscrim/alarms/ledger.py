"""Joins findings into alarms: one for each channel and kind of cause, so that none hides another.

Findings are joined by when they became known, so it does not matter how the samples were pushed.
"""

from typing import NamedTuple

import numpy as np

from tsdiscrim.alarms.findings import CALM_STEPS, NO_FINDINGS, Cause, join_findings
from tsdiscrim.support.arrays import run_starts

_KINDS = np.arange(len(Cause))
_KINDS[[Cause.ROUGHER, Cause.PARTED]] = Cause.SHAPE
_KINDS[Cause.SMOOTHER] = Cause.NARROWER
_KINDS[Cause.LIMIT] = Cause.LEVEL
_KINDS[Cause.LOSSY] = Cause.MISSING
_ONSET = 100  # steps
_LANE_STEPS = 2**44  # more than any stream has, so that one number can hold a lane and a step


class News(NamedTuple):
    """Alarms that have started or ended, in the order in which that became known."""

    alarms: np.ndarray
    """Each is its plainest finding, but with the steps and the highest score of all of them."""
    has_ended: np.ndarray


class Ledger:
    """Keeps the alarms that are open. With `joins_all`, all faults of a live sensor are one."""

    def __init__(self, delay: int, joins_all: bool) -> None:
        self._delay, self._joins_all = delay, joins_all
        self.open = NO_FINDINGS
        self._named_scores = np.empty(0)  # of the findings that give the open alarms their reasons
        self._next_end = np.inf

    def add(self, findings: np.ndarray, now: float) -> tuple[np.ndarray, News | None]:
        """Take the findings over 1 that are known by now.

        Return them, cut so that none starts before its alarm, and the news.
        """
        if not len(findings) and now < self._next_end:
            return findings, None
        named_scores = np.append(self._named_scores, findings["score"])
        is_new = np.arange(len(named_scores)) >= len(self.open)
        rows = join_findings([self.open, findings]).copy()
        self._wait_for_shapes(rows)
        lanes = self._lanes_of(rows)
        keys = rows["channel"], rows["cause"], -rows["score"], rows["start"], rows["found_at"]
        order = np.lexsort((*keys, is_new, lanes))
        rows, lanes = rows[order], lanes[order]
        is_new, named_scores = is_new[order], named_scores[order]

        offsets = (np.cumsum(np.diff(lanes, prepend=lanes[:1]) != 0)) * _LANE_STEPS
        open_until = np.maximum.accumulate(rows["open_until"] + offsets)
        is_first = np.append(True, (rows["found_at"] + offsets)[1:] > open_until[:-1])[: len(rows)]
        firsts = np.flatnonzero(is_first)
        numbers = np.cumsum(is_first) - 1
        # A joined alarm is named by its onset, or any later click would rename a long fault.
        is_late = self._joins_all & (rows["found_at"] > rows["found_at"][firsts][numbers] + _ONSET)
        named = np.lexsort((-named_scores, -rows["cause"], is_late, numbers))[run_starts(numbers)]

        alarms = rows[named]
        alarms["start"], alarms["found_at"] = rows["start"][firsts], rows["found_at"][firsts]
        for field in ("stop", "score", "open_until"):
            alarms[field] = np.maximum.reduceat(rows[field], firsts)
        has_ended = alarms["open_until"] <= now
        self.open, self._named_scores = alarms[~has_ended], named_scores[named][~has_ended]
        self._next_end = self.open["open_until"].min() if len(self.open) else np.inf
        news = _in_order(rows[firsts[is_new[firsts]]], alarms[has_ended])
        rows["start"] = np.maximum(rows["start"], alarms["start"][numbers])
        return rows[is_new], news

    def _lanes_of(self, findings: np.ndarray) -> np.ndarray:
        """Return numbers that are equal for findings that may belong to one alarm."""
        if self._joins_all:
            return (findings["cause"] >= Cause.DEAD).astype(np.int64)
        return findings["channel"].astype(np.int64) * len(Cause) + _KINDS[findings["cause"]]

    def _wait_for_shapes(self, findings: np.ndarray) -> None:
        """Keep an alarm open until the words, which come late, have had their say on its steps."""
        waits = (_KINDS[findings["cause"]] == Cause.SHAPE) | self._joins_all
        latest = np.where(waits, findings["stop"] + self._delay + CALM_STEPS, 0)
        findings["open_until"] = np.maximum(findings["open_until"], latest)


def _in_order(started: np.ndarray, ended: np.ndarray) -> News | None:
    alarms = join_findings([started, ended])
    if not len(alarms):
        return None
    has_ended = np.arange(len(alarms)) >= len(started)
    times = np.where(has_ended, alarms["open_until"], alarms["found_at"])
    order = np.lexsort((alarms["cause"], alarms["channel"], has_ended, times))
    return News(alarms[order], has_ended[order])
