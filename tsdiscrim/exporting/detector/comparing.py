"""How the alarms of a detector's C compare with those of Python's stream."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.alarms.blocks import HOP
from tsdiscrim.alarms.findings import CALM_STEPS
from tsdiscrim.alarms.monitor import Monitor
from tsdiscrim.alarms.stream import REPORTED
from tsdiscrim.exporting.detector.program import Program
from tsdiscrim.support.arrays import true_runs

ANSWER_WIDTH = 3
"""The C's answer for a step is its reason, its channel and its score."""


class Alarm(NamedTuple):
    """The step at which one was reported, counted over all segments, and its highest score."""

    step: int
    score: float


class Agreement(NamedTuple):
    """Rounding may decide whether an alarm that scores about 1 is raised."""

    raised: list[Alarm]
    """Python's, which the C had open by the step at which the stream reported them."""
    late: list[Alarm]
    """Python's, which the C raised later."""
    missed: list[Alarm]
    added: list[Alarm]
    """Those of the C, where Python has none."""


def compare_alarms(
    program: Program, segments: Sequence[np.ndarray], answers: np.ndarray
) -> Agreement:
    """Compare the C's answers for some unbroken (channel, time) segments with Python's."""
    found = Agreement([], [], [], [])
    patience = program.baseline.delay + CALM_STEPS + int(program.baseline.waits.max())
    firsts = accumulate((segment.shape[1] for segment in segments), initial=0)
    for segment, first in zip(segments, firsts, strict=False):
        part = answers[first : first + segment.shape[1]]
        reasons, _, scores = part.T
        is_open_in_python = np.zeros(len(part), bool)
        for alarm in _find_alarms(program, segment).itertuples():
            reported = getattr(alarm, REPORTED)
            is_open_in_python[alarm.start : alarm.stop + patience] = True
            compared = Alarm(first + reported - 1, alarm.score)
            if reported == len(part):  # Python judges the last steps once it knows them so
                continue
            if reasons[max(reported - HOP, 0) : reported].any():
                found.raised.append(compared)
            elif reasons[reported : alarm.stop + patience].any():
                found.late.append(compared)
            else:
                found.missed.append(compared)
        for start, stop in zip(*true_runs(reasons > 0), strict=True):
            if not is_open_in_python[start:stop].any():
                found.added.append(Alarm(first + int(start), float(scores[start:stop].max())))
    return found


def _find_alarms(program: Program, segment: np.ndarray) -> pd.DataFrame:
    monitor = Monitor(program.baseline, program.limits, program.sensitivity, program.channels, str)
    monitor.add(segment)
    monitor.end_segment(is_last=True)
    rows = monitor.take()
    return monitor.no_rows() if rows is None else rows.dropna(subset="stop")
