"""One clock for sensors, or tags, whose readings each have times of their own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.rates import GAP_STEPS
from tsdiscrim.support.arrays import ranges, run_starts
from tsdiscrim.support.checks import MAX_TAG_CELLS, check_size

MOST_OPENING_ROWS = 20
"""So many changes of a tag may precede the polled tags, and only give its first value."""
MOST_AWAITING = 8
"""For so many steps a later reading may stand without a word, as alarms take that long."""
BETWEEN_STEPS = 0.7
"""Two stamps that are under this share of a period apart are not both steps."""
HOLD_PERIODS = 1.5
"""For so many periods a reading stands, where the next may be a little late."""
PACE_SLACK = 0.25
"""Two periods that differ by no more than this share are one pace."""


class Readings(NamedTuple):
    """One tag's values, in the order of their times."""

    seconds: np.ndarray
    """From the first reading of any tag. A clock whose unit is unknown keeps that unit."""
    values: np.ndarray


@dataclass(frozen=True)
class TagClock:
    """When the time steps are, and for how long each tag's reading stands if no other comes."""

    period: float | None
    """The time from step to step; None if the tags share their stamps, which are then the steps."""
    holds: Mapping[str, float | None]
    """By tag; None for one that keeps its value until it changes."""

    def hold_of(self, tag: str) -> float:
        """Return for how long a tag's reading stands."""
        hold = self.holds.get(tag, HOLD_PERIODS * (self.period or 0))
        return math.inf if hold is None else hold

    def slowed_to(self, period: float) -> "TagClock":
        """Return a clock whose polled tags are held long enough for readings so far apart."""
        least = HOLD_PERIODS * period
        holds = {tag: None if old is None else max(old, least) for tag, old in self.holds.items()}
        return TagClock(self.period, holds)

    def has_pace(self, tag: str) -> bool:
        """Return whether the time between a polled tag's readings is known."""
        return self.hold_of(tag) > 0 or self.period is not None

    def is_other_pace(self, tag: str, period: float) -> bool:
        """Return whether the time between a polled tag's readings is unlike the one known."""
        known = self.hold_of(tag) / HOLD_PERIODS or self.period or 0
        return not math.isclose(period, known, rel_tol=PACE_SLACK)

    def snap(self, seconds: np.ndarray) -> np.ndarray:
        """Return the time of the step that is nearest to each of some times."""
        if self.period is None:
            return seconds
        return np.floor(seconds / self.period + 0.5) * self.period

    def find_steps(
        self, seconds: np.ndarray, tags: Sequence[str], polled: np.ndarray
    ) -> np.ndarray:
        """Return the times of the steps that have one of some readings, or hold one to the next.

        `polled` are the times, in order, of those readings that are not logged on change.
        """
        steps = np.unique(self.snap(seconds))
        lengths = np.ones(len(steps))
        if self.period is not None:
            numbers = (steps / self.period).round()
            longest = 1 + np.floor(self._find_longest_holds(steps[:-1], tags, polled) / self.period)
            pauses = np.diff(numbers)
            lengths[:-1] = np.where(pauses <= longest, pauses, 1)  # a longer one is a gap
        advice = (
            "Remove any row whose time is far off, choose a lower rate (--resample), or leave out "
            "tags (--ignore-column)."
        )
        n_cells = int(lengths.sum()) * len(tags)
        check_size("the number of time steps times tags", n_cells, MAX_TAG_CELLS, advice)
        if self.period is None:
            return steps
        return ranges(numbers.astype(np.int64), lengths.astype(np.int64)) * self.period

    def _find_longest_holds(
        self, steps: np.ndarray, tags: Sequence[str], polled: np.ndarray
    ) -> np.ndarray:
        """Return for how long all tags may be silent after each step, before that is an outage."""
        holds = np.array(list(map(self.hold_of, tags)))
        longest = holds[np.isfinite(holds)].max(initial=0)
        if np.isfinite(holds).all():
            return np.full(len(steps), longest)
        # Silence says nothing of a tag that is logged on change, unless polled ones stop too.
        times = np.append(-math.inf, self.snap(polled))
        is_polling = steps - times[np.searchsorted(times, steps, side="right") - 1] <= longest
        return np.where(is_polling, max(longest, GAP_STEPS * (self.period or 0)), math.inf)

    def find_latest(self, steps: np.ndarray, tag: str, seconds: np.ndarray) -> np.ndarray:
        """Return which of a tag's readings stands at each step, or -1."""
        if not len(seconds):
            return np.full(len(steps), -1)
        times = self.snap(seconds)
        latest = np.searchsorted(times, steps, side="right") - 1
        hold = self.hold_of(tag)
        if self.period is None or hold > 2 * self.period:
            return np.where(steps - times[latest] <= hold, latest, -1)
        # A tag at the clock's pace may miss a step by its jitter; one that is lost is missing.
        stands = (steps == times[latest]) | (steps - seconds[latest] < hold / 2)
        return np.where(stands, latest, -1)

    def _find_awaited(
        self, steps: np.ndarray, tag: str, times: np.ndarray, previous: float
    ) -> np.ndarray:
        """Return which reading each step waits for, at the start or after a gap; or -1."""
        hold = self.hold_of(tag)
        is_start = np.diff(steps, prepend=previous) > hold
        starts = np.maximum.accumulate(np.where(is_start, steps, -math.inf))
        firsts = np.searchsorted(times, starts)
        due, following = (np.append(times, [math.inf] * 2)[firsts + later] for later in (0, 1))
        is_awaited = (steps < due) & (due - starts <= hold) & (hold < math.inf)
        # A reading that is soon followed by another may be a change, which did not hold before.
        is_poll = following >= due + hold / 2 - (self.period or 0)
        return np.where(is_awaited & is_poll, firsts, -1)

    def count_awaiting(self, steps: np.ndarray, tag: str, seconds: np.ndarray) -> int:
        """Return the most steps that take their value from one later reading of a tag."""
        awaited = self._find_awaited(steps, tag, self.snap(seconds), -math.inf)
        return int(np.bincount(awaited[awaited >= 0]).max(initial=0))

    def sample(
        self,
        steps: np.ndarray,
        tag: str,
        readings: Readings,
        previous: float = -math.inf,
        shown: float = math.nan,
    ) -> np.ndarray:
        """Return a tag's value at each step: the mean of its readings there, or one that stands.

        For a tag that is slow or logged on change, it is the reading at which it turned.
        `previous` is the time of the step before these, and `shown` its value.
        """
        times = self.snap(readings.seconds)
        latest = self.find_latest(steps, tag, readings.seconds)
        latest = np.where(latest < 0, self._find_awaited(steps, tag, times, previous), latest)
        values = np.append(readings.values, np.nan)[latest]
        places = np.searchsorted(steps, times).clip(max=len(steps) - 1)
        is_used = (steps[places] == times) & ~np.isnan(readings.values)
        is_held = self.hold_of(tag) == math.inf or self.hold_of(tag) > 2 * (self.period or math.inf)
        if is_held:  # a brief change must show, and a mean never was
            standing = self.find_latest(np.array([previous]), tag, readings.seconds)[0]
            left_at = np.append(readings.values, np.nan)[standing]
            return _show_turns(values, places[is_used], readings.values[is_used], left_at, shown)
        counts = np.bincount(places[is_used], minlength=len(steps))
        sums = np.bincount(places[is_used], readings.values[is_used], len(steps))
        return np.divide(sums, counts, out=values, where=counts > 0)


def _show_turns(
    lasts: np.ndarray, places: np.ndarray, readings: np.ndarray, left_at: float, shown: float
) -> np.ndarray:
    """Return each step's last value, or one that lies beyond both that and the step before.

    A last value that gives way like this is one of the next step's. `places` are the readings'
    steps, and `left_at` and `shown` say how the step before these ended, and what it had.
    """
    ends, values, numbers = [left_at, *lasts.tolist()], [shown, *lasts.tolist()], readings.tolist()
    edges = np.append(run_starts(places), len(places)).tolist() if len(places) else []
    for first, stop in pairwise(edges):
        step, last = places[first] + 1, numbers[stop - 1]
        before, candidates = values[step - 1], numbers[first:stop][::-1]
        if not math.isnan(before) and not math.isnan(ends[step - 1]):
            candidates.append(ends[step - 1])
        low, high = (last, last) if math.isnan(before) else sorted((before, last))
        beyond = [max(low - value, value - high, 0) for value in candidates]
        values[step] = candidates[beyond.index(max(beyond))]
    return np.array(values[1:])
