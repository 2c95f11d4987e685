"""Counting the hits and the false alarms of one log, for a detector or for a plain limit."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.alarms.counters import is_counter
from tsdiscrim.alarms.detector import mark_alarms
from tsdiscrim.alarms.findings import CALM_STEPS
from tsdiscrim.alarms.stream import REPORTED
from tsdiscrim.support.arrays import true_runs

COUNTS = (
    "faults",
    "hits",
    "false_alarms",
    "fault_steps",
    "hit_steps",
    "normal_steps",
    "false_steps",
)
_LIMIT_ROOM = 0.1
_DAY_SECONDS = 86_400


class JudgedLog(NamedTuple):
    """The `COUNTS` with the hits' `delays`, and each mistake's kind, start and stop."""

    counts: dict[str, Any]
    mistakes: list[tuple[str, int, int]]
    in_alarm: np.ndarray


class PlainLimit(NamedTuple):
    """Each channel's least and greatest normal value, a little further apart."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, logs: Iterable[tuple[np.ndarray, np.ndarray]]) -> "PlainLimit":
        """Learn from (channel, time) values, and which of their steps are faults."""
        normal = [x[:, ~is_fault] for x, is_fault in logs]
        values = np.hstack(normal, dtype=float)
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        counters = [is_counter([x[channel] for x in normal]) for channel in range(len(values))]
        room = np.where(counters, np.inf, _LIMIT_ROOM * (high - low))  # nobody limits a counter
        return cls(low - room, high + room)

    def alarms(self, x: np.ndarray) -> pd.DataFrame:
        """Join the steps beyond the limits as a detector joins its findings."""
        steps = np.flatnonzero(((self.low > x.T) | (self.high < x.T)).any(axis=1))
        is_first = np.diff(steps, prepend=-np.inf) > CALM_STEPS
        starts, stops = steps[is_first], steps[np.roll(is_first, -1)] + 1
        return pd.DataFrame({"start": starts, "stop": stops, REPORTED: starts + 1})


def judge_log(alarms: pd.DataFrame, is_fault: np.ndarray, blur: int) -> JudgedLog:
    """Compare alarms with faults. An alarm that a fault raised may pass its ends by `blur`."""
    in_alarm = mark_alarms(alarms, len(is_fault)) == 1
    starts, stops, reported = (
        alarms[name].to_numpy(np.int64) for name in ("start", "stop", REPORTED)
    )
    faults = list(zip(*true_runs(is_fault), strict=True))
    delays, mistakes, allowed_before, allowed_after = [], [], {}, {}
    for start, stop in faults:
        if not len(waits := reported[(starts < stop) & (stops > start)] - 1 - start):
            mistakes.append(("missed fault", start, stop))
            continue
        # An alarm that was out well before the fault was not raised by it.
        is_early = waits < -CALM_STEPS
        allowed_before[start], allowed_after[stop] = 0 if is_early.any() else blur, blur
        if not is_early.all():
            delays.append(max(waits[~is_early].min(), 0))
    n_misses = len(mistakes)

    edges = {0, len(is_fault), *chain(*faults)}
    for start, stop in zip(*true_runs(in_alarm & ~is_fault), strict=True):
        allowed = max(allowed_after.get(start, 0), allowed_before.get(stop, 0))
        fills_stretch = start in edges and stop in edges
        if stop - start > (min(allowed, CALM_STEPS) if fills_stretch else allowed):
            mistakes.append(("false alarm", start, stop))

    steps = is_fault, is_fault & in_alarm, ~is_fault, ~is_fault & in_alarm
    counts = (
        len(faults),
        len(faults) - n_misses,
        len(mistakes) - n_misses,
        *(int(part.sum()) for part in steps),
    )
    return JudgedLog(dict(zip(COUNTS, counts, strict=True), delays=delays), mistakes, in_alarm)


def summarise(logs: pd.DataFrame, weights: pd.Series, rate: float | None) -> dict[str, Any]:
    """Return the figures of an `AlarmEvaluation`, from some logs' counts."""
    totals = weights @ logs[list(COUNTS)]
    n_in_alarm, n_normal = totals.hit_steps + totals.false_steps, max(totals.normal_steps, 1)
    return {
        "hits": round(totals.hits),
        "misses": round(totals.faults) - round(totals.hits),
        "false_alarms": round(totals.false_alarms),
        "f1": float(2 * totals.hit_steps / max(totals.fault_steps + n_in_alarm, 1)),
        "false_share": float(totals.false_steps / n_normal),
        "false_alarms_a_day": float(
            totals.false_alarms / n_normal * _DAY_SECONDS * (rate or np.nan)
        ),
        "delay": float(pd.Series(list(chain(*logs["delays"])), dtype=float).median()),
    }
