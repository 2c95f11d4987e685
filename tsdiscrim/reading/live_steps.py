"""The time steps of tags whose readings are still arriving."""

import math
from itertools import compress

import numpy as np

from tsdiscrim.data.rates import GAP_STEPS
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.data.tag_clock import (
    BETWEEN_STEPS,
    MOST_AWAITING,
    MOST_OPENING_ROWS,
    Readings,
    TagClock,
)
from tsdiscrim.reading.tag_pacing import stagger, tell_of_early_changes, tell_of_old_changes

MOST_LATE_ROWS = 50
_MOST_OFF_PACE = 20
_HOUR, _DAY = 3600, 86_400


class LiveSteps:
    """The readings since the last step that was taken, and each tag's latest before those."""

    def __init__(
        self, clock: TagClock, names: tuple[str, ...], period: float, follows_pace: bool
    ) -> None:
        """With `follows_pace`, values are held for longer while all polled tags are slower."""
        self._names = names
        self._follows_pace = follows_pace
        self._waits = np.full((len(names), 2), math.inf)  # between each tag's latest readings
        self._period, self._slack = period, GAP_STEPS * period
        self._set_clock(clock)
        self._readings: list[list[tuple[float, float]]] = [[] for _ in names]
        self._n_late = 0
        self._n_off_pace = [0] * len(names)  # each tag's latest readings in a row
        self.remark: str | None = None
        """What the user must know of how the latest reading was taken."""
        self._begin()

    def _set_clock(self, clock: TagClock) -> None:
        self.clock = clock
        self._holds = np.array(list(map(clock.hold_of, self._names)))
        self._paced = TagClock(self._period or None, clock.holds)  # shared stamps have a pace too

    def _begin(self) -> None:
        self.origin: Stamps | None = None
        self._spellings: dict[float, str] = {}  # of the steps that have readings, and still wait
        self._open = self._taken = -math.inf
        self._shown = np.full(len(self._names), np.nan)  # at the last step that was taken
        self._awaited_since = np.full(len(self._names), np.nan)  # a start, or the end of a gap
        self._has_reported = np.ones(len(self._names), bool)  # since then
        self._latest = np.full(len(self._names), -math.inf)

    def _seconds(self, time: float) -> float:
        assert self.origin is not None
        return float((time - self.origin.times[0]) * (self.origin.unit or 1))

    def is_old(self, channel: int, time: float) -> bool:
        """Return whether a tag's own time has gone far back."""
        if self.origin is None:
            return False
        back = self._latest[channel] - self._seconds(time)
        is_summers_end = back > 0 and abs(back + self._period - _HOUR) < self._period / 2
        return bool(back > self._slack or is_summers_end)

    def is_far_ahead(self, time: float) -> bool:
        """Return whether a time skips a day, as well as all that polled tags are held for."""
        polled = self._holds[np.isfinite(self._holds)]
        if self.origin is None or not polled.size:
            return False
        return self._seconds(time) > self._open + max(_DAY, polled.max() + self._slack)

    def is_current(self, time: float) -> bool:
        """Return whether a time is that of the latest step, or later."""
        return self._seconds(time) >= self._open - self._period / 2

    def add(self, channel: int, value: float, spelling: str, stamps: Stamps, row: int) -> bool:
        """Take a reading, unless its step is long gone."""
        if self.origin is None:
            is_early = len(self._readings[channel]) < MOST_OPENING_ROWS
            is_opening = is_early and self._holds[channel] == math.inf
            if is_opening and np.isfinite(self._holds).any():  # its stamp may be long past
                self._readings[channel].append((-self._slack, value))
                return True
            if self._holds[channel] == math.inf and np.isfinite(self._holds).any():
                tell_of_old_changes()
            for name, early in zip(self._names, self._readings, strict=True):
                if len({number for _, number in early}) > 1:
                    tell_of_early_changes(name)
            self.origin = stamps[row : row + 1]
        seconds = self._seconds(stamps.times[row])
        if self.clock.period is None and self._is_open_step_stray(seconds):
            self._go_by_steps()
        step = float(self.clock.snap(np.array(seconds)))
        # A value that lasts until it changes holds now, however old its stamp is.
        if step < self._open - self._slack and self._holds[channel] < math.inf:
            self._n_late += 1
            if self._n_late > MOST_LATE_ROWS:
                raise ValueError("time runs backwards; a stream needs all tags in order of time")
            return False
        self._n_late = 0
        is_polled = self._holds[channel] < math.inf
        self.remark = self._remark_on(channel, value, seconds, step) if is_polled else None
        if is_polled and (wait := seconds - self._latest[channel]) > 0:
            self._waits[channel] = self._waits[channel, 1], wait
        is_resumed = (step - self._open > self._holds) & self._has_reported
        self._awaited_since[is_resumed] = step
        self._has_reported[is_resumed] = False
        self._has_reported[channel] = True
        self._open = max(step, self._open)
        self._latest[channel] = seconds
        is_own_step = self.clock.snap(np.array(seconds)) == self._open
        self._readings[channel].append((seconds if is_own_step else self._open, value))
        self._spellings.setdefault(self._open, spelling)
        return True

    def _is_open_step_stray(self, seconds: float) -> bool:
        """Return whether a new stamp closes one that is between two steps, and not shared."""
        if len(self._spellings) == 0 or seconds <= self._open:
            return False
        before = max((step for step in self._spellings if step < self._open), default=self._taken)
        is_squeezed = min(self._open - before, seconds - self._open) < BETWEEN_STEPS * self._period
        has_left_out = (self._holds == 0) & (self._latest >= before) & (self._latest < self._open)
        return bool(is_squeezed and has_left_out.any())

    def _go_by_steps(self) -> None:
        """Move the stamps that still wait to the steps of the training's rate."""
        self._set_clock(stagger(self.clock, self._period))
        steps = self.clock.snap(np.array(list(self._spellings)))
        self._spellings = dict.fromkeys(steps.tolist(), "")
        self._open = float(steps.max())

    def _remark_on(self, channel: int, value: float, seconds: float, step: float) -> str | None:
        wait = seconds - self._latest[channel]
        paced, name = self._paced, self._names[channel]
        is_off = paced.has_pace(name) and paced.is_other_pace(name, wait)
        self._n_off_pace[channel] = self._n_off_pace[channel] + 1 if is_off else 0
        if step < self._open:
            return "comes out of order; such readings count for the latest step"
        if wait == 0 and abs(value - self._readings[channel][-1][1]) > 0:
            return "has two values at one time; such readings are averaged"
        hold, is_second = self._holds[channel], np.isinf(self._waits[channel, 1])
        if is_second and wait < hold / 2 - self._slack and self._latest[channel] > 0:
            return "comes early; if its first value was a change, it did not hold from the start"
        waited = 0 if self._has_reported[channel] else step - self._awaited_since[channel]
        if MOST_AWAITING * self._period < waited <= hold:
            return "has its first reading, which also stands for the steps that waited for it"
        if self._n_off_pace[channel] == _MOST_OFF_PACE:
            return "comes at another rate than in training; it is averaged, held or missing"
        return None

    def take(self, is_last: bool) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Return the times, the (channel, time) values and the stamps of the finished steps."""
        # Steps wait for a slow tag's first reading, which they would have in a file.
        is_slow = self._holds > (self.clock.period or 0)
        is_due = is_slow & ~self._has_reported & (self._open <= self._awaited_since + self._holds)
        if len(self._spellings) <= (not is_last) or (is_due.any() and not is_last):
            return np.empty(0), np.empty(0), []
        clock = self.clock
        may_be_stray = np.ptp(list(self._spellings)) < BETWEEN_STEPS * self._period
        if clock.period is None and len(self._spellings) == 2 and may_be_stray and not is_last:
            return np.empty(0), np.empty(0), []  # its readings may yet belong to the step before
        if self._follows_pace and np.isfinite(self._waits).all(axis=1).any():
            clock = clock.slowed_to(self._waits.min())
        of_polled = compress(self._readings, np.isfinite(self._holds))
        polled = np.sort([seconds for readings in of_polled for seconds, _ in readings])
        steps = clock.find_steps(np.array(list(self._spellings)), self._names, polled)
        steps = steps if is_last else steps[:-1]
        values = np.empty((len(self._names), len(steps)))
        for channel, (name, readings) in enumerate(zip(self._names, self._readings, strict=True)):
            seconds, numbers = np.reshape(readings, (-1, 2)).T
            before = self._taken, self._shown[channel]
            values[channel] = clock.sample(steps, name, Readings(seconds, numbers), *before)
            del readings[: max(int(np.searchsorted(clock.snap(seconds), self._open)) - 1, 0)]
        self._taken, self._shown = steps[-1], values[:, -1].copy()
        spellings = [self._spellings.pop(step, "") for step in steps.tolist()]
        if is_last:
            self._readings = [
                [(-self._slack, readings[-1][1])] if readings and hold == math.inf else []
                for readings, hold in zip(self._readings, self._holds, strict=True)
            ]
            self._begin()
        return steps, values, spellings
