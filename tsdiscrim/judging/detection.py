"""How well a detector does on labelled logs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.detector import Detector, mark_alarms
from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.arrays import offsets_of, true_runs
from tsdiscrim.support.text import format_table

_COUNTS = (
    "faults",
    "hits",
    "false_alarms",
    "fault_steps",
    "hit_steps",
    "normal_steps",
    "false_steps",
)


@dataclass(frozen=True, repr=False)
class AlarmEvaluation:
    """A detector's results on logs that it did not see. It prints as the command does.

    Attributes
    ----------
    hits, misses : int
        The faults, each a run of steps, that some alarm overlaps, and the others.
    false_alarms : int
        The alarms that overlap no fault.
    f1 : float
        Over time steps.
    false_share : float
        The share of normal steps that are in an alarm.
    by_recording : DataFrame
        The counts behind these, for each tested recording.
    """

    model: str
    how: str
    hits: int
    misses: int
    false_alarms: int
    f1: float
    false_share: float
    by_recording: pd.DataFrame

    def __repr__(self) -> str:
        header = "faults", "hits", "misses", "false alarms", "F1 of steps", "normal steps in alarm"
        counts = self.hits + self.misses, self.hits, self.misses, self.false_alarms
        row = *counts, f"{self.f1:.3f}", f"{self.false_share:.1%}"
        return format_table(header, [row], n_left=0, title=f"{self.model} on {self.how}")


def judge_detector(
    model: Detector, splits: Splits, name: str, resample: int = 0
) -> AlarmEvaluation:
    """Fit a detector on the normal steps of each split's training part, and test it."""

    def test(fitted: Detector, rows: np.ndarray) -> pd.DataFrame:
        counts = [_count(fitted.alarms(splits.X[row]), splits.y.values[row] > 0) for row in rows]
        return pd.DataFrame(counts, columns=_COUNTS).assign(row=rows)

    table = run_folds(model, splits, resample, test).table
    totals = table[list(_COUNTS)].sum()
    n_in_alarm = totals.hit_steps + totals.false_steps
    rows = table.pop("row").to_numpy()
    table.insert(0, "id", splits.places(rows) if splits.X.ids is None else splits.X.ids[rows])
    return AlarmEvaluation(
        name,
        splits.how,
        hits=int(totals.hits),
        misses=int(totals.faults - totals.hits),
        false_alarms=int(totals.false_alarms),
        f1=float(2 * totals.hit_steps / max(totals.fault_steps + n_in_alarm, 1)),
        false_share=float(totals.false_steps / max(totals.normal_steps, 1)),
        by_recording=table,
    )


def _count(alarms: pd.DataFrame, is_fault: np.ndarray) -> list[int]:
    """Return the `_COUNTS` of one recording."""
    in_alarm = mark_alarms(alarms, len(is_fault)) == 1
    starts, stops = true_runs(is_fault)
    n_hits = np.count_nonzero(_count_within(in_alarm, starts, stops))
    n_false = np.sum(_count_within(is_fault, alarms["start"], alarms["stop"]) == 0)
    steps = is_fault, is_fault & in_alarm, ~is_fault, ~is_fault & in_alarm
    return [len(starts), int(n_hits), int(n_false), *(int(np.sum(part)) for part in steps)]


def _count_within(is_marked: np.ndarray, starts: Any, stops: Any) -> np.ndarray:
    so_far = offsets_of(is_marked)
    return so_far[stops] - so_far[starts]
