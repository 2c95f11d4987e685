"""How well a detector does on labelled logs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsdiscrim.alarms.detector import Detector
from tsdiscrim.judging.folds import run_folds
from tsdiscrim.judging.splits import Splits
from tsdiscrim.support.arrays import offsets_of, run_starts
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
    starts = alarms["start"].to_numpy()
    stops = alarms["stop"].to_numpy()
    so_far = offsets_of(is_fault)
    shared = so_far[stops] - so_far[starts]
    edges = np.append(run_starts(is_fault), len(is_fault))
    firsts, lasts = edges[:-1][is_fault[edges[:-1]]], edges[1:][is_fault[edges[:-1]]]
    is_hit = np.searchsorted(starts, lasts) > np.searchsorted(stops, firsts, side="right")
    events = [len(firsts), is_hit.sum(), np.sum(shared == 0)]
    return [
        *events,
        so_far[-1],
        shared.sum(),
        len(is_fault) - so_far[-1],
        np.sum(stops - starts - shared),
    ]
