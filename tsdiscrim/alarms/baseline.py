"""All that a detector knows of normal running."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.alarms.blocks import HOP
from tsdiscrim.alarms.levels import Levels
from tsdiscrim.alarms.runs import Runs
from tsdiscrim.alarms.shapes import Shapes
from tsdiscrim.alarms.spread import Spreads
from tsdiscrim.alarms.together import Together
from tsdiscrim.alarms.veil import LAG
from tsdiscrim.alarms.week import Week


@dataclass(frozen=True, eq=False)
class Baseline:
    """A part for each watch. The arrays here have a value for each channel."""

    counters: np.ndarray
    """Whether the channel is a counter. All parts then know its rise, and not its level."""
    waits: np.ndarray
    """For a slow sensor the steps between its readings, and for any other 0."""
    levels: Levels
    runs: Runs
    dropout_limits: np.ndarray
    week: Week
    spreads: Spreads
    together: Together
    shapes: Shapes
    gap_limit: float
    """How long a log may have no rows: in seconds, or else in its clock's units."""
    set_aside: tuple[str, ...]
    """For each channel, in words, which readings of the training were not learnt."""

    @property
    def delay(self) -> int:
        """The most steps from a step to its final score."""
        return HOP + self.shapes.margin + LAG

    @property
    def n_levels(self) -> int:
        """How many sizes of blocks the watches need."""
        return max(self.spreads.n_levels, self.together.n_levels)
