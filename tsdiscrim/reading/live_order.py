"""Which live readings of tags count: strays in time are left out, and a restart is followed."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock
from tsdiscrim.data.names import Names
from tsdiscrim.data.recording import Recording
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.reading.live_cells import LiveStamps, Remarks, Skips
from tsdiscrim.reading.live_steps import MOST_LATE_ROWS, LiveSteps


class TagRow(NamedTuple):
    """One reading, with its stamp as it is spelt."""

    line: int
    channel: int
    value: float
    stamp: str


class _Stamped(NamedTuple):
    """A row, and its place among the stamps that were read with it."""

    row: TagRow
    stamps: Stamps
    number: int

    @property
    def time(self) -> float:
        """Its time, in the unit of the stamps."""
        return float(self.stamps.times[self.number])


class LiveOrder:
    """Passes readings on to their steps. One whose time is odd waits for the next to tell."""

    def __init__(
        self,
        steps: LiveSteps,
        names: tuple[str, ...],
        stamps: LiveStamps,
        remarks: Remarks,
        skips: Skips,
    ) -> None:
        self._steps, self._names, self._stamps = steps, names, stamps
        self._remarks, self._skips = remarks, skips
        self._doubtful: list[_Stamped] = []
        self._ahead: _Stamped | None = None
        self._latest_stamps = Stamps(pd.Index([]), np.empty(0), None)  # for their summer time

    def add(self, rows: list[TagRow]) -> list[Recording]:
        """Take some readings, and return the time steps that are ready."""
        stamps = self._stamps.read([row.stamp for row in rows])
        if not math.isnan(stamps.times[-1]):
            self._latest_stamps = stamps
        ready = []
        for number, row in enumerate(rows):
            if math.isnan(stamps.times[number]):
                self._skips.add(row.line)
            else:
                for reading in self._confirm(_Stamped(row, stamps, number)):
                    ready += self._follow(reading)
        return ready + self._take_steps(is_last=False)

    def close(self) -> list[Recording]:
        """Return the time steps that still wait."""
        ready = [] if self._ahead is None else self._follow(self._ahead)
        self._give_up_doubtful()
        return ready + self._take_steps(is_last=True)

    def _confirm(self, new: _Stamped) -> list[_Stamped]:
        """Return the readings to go on with. One that is days ahead waits for the next."""
        ahead, self._ahead = self._ahead, None
        if ahead is not None and self._steps.is_far_ahead(new.time):
            return [ahead, new]
        if ahead is not None:
            line = ahead.row.line
            self._remarks.tell("ahead", f"The time in line {line} is far ahead; it is left out.")
        elif self._steps.is_far_ahead(new.time):
            self._ahead = new
            return []
        return [new]

    def _follow(self, new: _Stamped) -> list[Recording]:
        """Take a reading. One from the past waits, until others show whether the clock restarts."""
        is_old = self._steps.is_old(new.row.channel, new.time)
        if not is_old and (not self._doubtful or self._steps.is_current(new.time)):
            self._give_up_doubtful()
            self._place(new)
            return []
        runs_on = any(
            old.row.channel == new.row.channel and old.time < new.time for old in self._doubtful
        )
        self._doubtful.append(new)
        if not runs_on and len(self._doubtful) <= MOST_LATE_ROWS + len(self._names):
            return []
        ready = self._take_steps(is_last=True)
        self._remarks.tell("restart", f"The clock goes back at line {self._doubtful[0].row.line}.")
        for reading in self._doubtful:
            self._place(reading)
        self._doubtful = []
        return ready

    def _give_up_doubtful(self) -> None:
        for reading in self._doubtful:
            if self._steps.is_old(reading.row.channel, reading.time):
                self._tell_of_late(reading.row)
            else:
                self._place(reading)
        self._doubtful = []

    def _place(self, reading: _Stamped) -> None:
        row = reading.row
        if not self._steps.add(row.channel, row.value, row.stamp, reading.stamps, reading.number):
            self._tell_of_late(row)
        elif remark := self._steps.remark:
            name = self._names[row.channel]
            self._remarks.tell(remark, f"At line {row.line}, the tag {name!r} {remark}.")

    def _tell_of_late(self, row: TagRow) -> None:
        name = self._names[row.channel]
        late = f"At line {row.line}, the tag {name!r} is several steps late"
        self._remarks.tell(f"late {name}", f"{late}; such readings are left out.")

    def _take_steps(self, is_last: bool) -> list[Recording]:
        steps = self._steps
        origin = steps.origin
        times, values, spellings = steps.take(is_last)
        if origin is None or not len(times):
            return []
        if steps.clock.period is None:
            stamps = self._stamps.parse(spellings)
        else:
            stamps = origin[np.zeros(len(times), int)].later_by(times / (origin.unit or 1))
            stamps = stamps.with_offsets_of(self._latest_stamps, -1)
        return [Recording._of(values, Names(self._names), Clock(stamps=stamps).as_spelt())]
