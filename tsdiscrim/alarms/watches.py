"""All the watches over one unbroken segment, from its samples to their findings."""

import numpy as np

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.counters import Rises
from tsdiscrim.alarms.dropouts import DropoutWatch
from tsdiscrim.alarms.findings import NO_FINDINGS, Cause, join_findings
from tsdiscrim.alarms.levels import LevelWatch
from tsdiscrim.alarms.moments import BlockPyramid, block_size
from tsdiscrim.alarms.runs import RunWatch
from tsdiscrim.alarms.score_sheet import ScoreSheet
from tsdiscrim.alarms.shapes import ShapeWatch
from tsdiscrim.alarms.spread import WINDOW_BLOCKS
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.alarms.veil import Veil
from tsdiscrim.alarms.week import WeekWatch


class Watches:
    """Judges each reading at once, and then the patterns of what was no plain fault."""

    def __init__(
        self, baseline: Baseline, limits: UserLimits, sensitivity: float, sheet: ScoreSheet
    ) -> None:
        self._baseline, self._limits, self._sensitivity = baseline, limits, sensitivity
        self._has_limits = limits.is_given.any()
        self._rises = Rises(baseline.counters)
        self._levels = LevelWatch(baseline.levels, sensitivity, baseline.waits)
        self._runs = RunWatch(baseline.runs, baseline.waits)
        self._dropouts = DropoutWatch(baseline.dropout_limits)
        self._week = WeekWatch(baseline.week, sensitivity, baseline.waits)
        self._veil = Veil(baseline.waits > 0)
        self._pyramid = BlockPyramid(len(baseline.waits), baseline.n_levels)
        self._shapes = ShapeWatch(baseline.shapes, sensitivity, sheet)
        self.n_steps = 0

    def add(self, samples: np.ndarray, dates: np.ndarray | None) -> np.ndarray:
        """Return the findings that the next (channel, time) samples make known."""
        first, values = self.n_steps, self._rises.convert(samples)
        self.n_steps += samples.shape[1]
        of_runs = self._runs.add(values, first)
        of_levels = self._levels.add(values, first)
        found = join_findings([of_runs, of_levels, self._dropouts.add(values, first)])
        if dates is not None and len(self._baseline.week.channels):
            of_week = self._week.add(values, dates, first, of_levels[of_levels["score"] > 1])
            found = join_findings([found, of_week])
        ready = self._veil.add(values, found[found["score"] > 1] if len(found) else found)
        if self._has_limits:
            found = self._obey_limits(found, samples, first)
        return join_findings([found, self._find_patterns(ready, is_last=False)])

    def end(self) -> np.ndarray:
        """Return the findings that were waiting for later samples."""
        return self._find_patterns(self._veil.take(), is_last=True)

    def steps_to_come(self) -> tuple[int, list[int]]:
        """Return the steps at which later findings may start: all from one on, and some more."""
        reach = self._baseline.delay + WINDOW_BLOCKS[-1] * block_size(self._baseline.n_levels)
        return self.n_steps - reach, self._runs.pending_starts()

    def _obey_limits(self, found: np.ndarray, samples: np.ndarray, first: int) -> np.ndarray:
        """Put the findings of the user's limits in place of those of the learnt ones."""
        baseline = self._baseline
        is_replaced = self._limits.is_given & ~baseline.counters[:, None]
        sides = (found["detail"] > 0).astype(int)
        is_kept = (found["cause"] != Cause.LEVEL) | ~is_replaced[found["channel"], sides]
        beyond = self._limits.find(samples, first, baseline.shapes.scales, baseline.waits)
        return join_findings([found[is_kept], beyond])

    def _find_patterns(self, values: np.ndarray, is_last: bool) -> np.ndarray:
        if not (values.shape[1] or is_last):
            return NO_FINDINGS
        found = [self._shapes.add(values, is_last)]
        for blocks in self._pyramid.add(values):
            found.append(self._baseline.spreads.find(blocks, self._sensitivity))
            found.append(self._baseline.together.find(blocks, self._sensitivity))
        return join_findings(found)
