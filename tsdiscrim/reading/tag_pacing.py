"""Which clock a table of tags is put on, and what its user is asked and told of that."""

import math
from collections.abc import Mapping

import numpy as np

from tsdiscrim.data.rates import exact_rate, round_rate
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.data.tag_clock import MOST_OPENING_ROWS, Readings, TagClock
from tsdiscrim.data.tag_periods import are_staggered, find_period, plan_clock
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import listed, spell_duration
from tsdiscrim.support.warning import ReadingWarning, warn


def decide_clock(
    readings: Mapping[str, list[Readings]], stamps: Stamps, options: FileOptions, expected: Expected
) -> TagClock:
    """Take the training's clock, or find one. Ask where a tag may be logged on change."""
    stored = expected.layout
    if options.resample is not None:
        if stamps.unit is None:
            raise _ask_for_unit()
        period = 1 / exact_rate(options.resample)
        if stored.tags is None:
            return plan_clock(readings, period)
        return _at_new_pace(TagClock(period, stored.tags.clock.holds), readings)
    if stored.tags is None:
        return _query_uneven(plan_clock(readings, None), readings, stamps)

    known = stored.tags.clock
    _check_pace(known, readings, stored.rate and stored.rate.period)
    if known.period or (clock := plan_clock(readings, None)).period is None:
        return known
    if not are_staggered(readings, clock.period):  # a tag that has slowed down is missing
        return known
    if stored.rate is None:
        return _query_uneven(clock, readings, stamps)
    return stagger(known, stored.rate.period)


def _at_new_pace(known: TagClock, readings: Mapping[str, list[Readings]]) -> TagClock:
    """Hold the tags as in training; but longer, if all of this file's tags are slower."""
    polled = [name for name in readings if known.hold_of(name) < math.inf]
    periods = _find_periods(readings, polled)
    if odd := [name for name, period in periods.items() if known.is_other_pace(name, period)]:
        warn(
            f"The tags {listed(odd)} come at another rate than in training; their readings are "
            "averaged or held.",
            ReadingWarning,
        )
    return known.slowed_to(min(periods.values(), default=0))


def _find_periods(readings: Mapping[str, list[Readings]], tags: list[str]) -> dict[str, float]:
    return {name: period for name in tags if (period := find_period(readings[name]))}


def _query_uneven(
    clock: TagClock, readings: Mapping[str, list[Readings]], stamps: Stamps
) -> TagClock:
    """Return a clock, unless a tag that is logged on change needs a rate to be chosen."""
    uneven = [name for name, hold in clock.holds.items() if hold is None]
    if not uneven:
        return clock
    if stamps.unit is None:
        raise _ask_for_unit()
    raise Question(
        f"the tags {listed(uneven, 5)} have uneven times, as if they were logged on change. "
        "Each value can be held until the next, on a clock whose rate you choose",
        {"resample": round_rate(_suggest_period(readings))},
    )


def stagger(shared: TagClock, period: float) -> TagClock:
    """Return the clock for tags that shared their stamps in training, but no longer do."""
    warn(
        "The tags no longer share their stamps. Each reading goes to the nearest step, and several "
        "there are averaged.",
        ReadingWarning,
    )
    return TagClock(period, {tag: hold for tag, hold in shared.holds.items() if hold != 0})


def _check_pace(
    clock: TagClock, readings: Mapping[str, list[Readings]], usual_step: float | None
) -> None:
    """Tell of tags that are polled at another rate than in training. If all are, ask."""
    paced = TagClock(clock.period or usual_step, clock.holds)  # shared stamps have a pace too
    polled = [name for name in readings if clock.hold_of(name) < math.inf]
    periods = _find_periods(readings, [name for name in polled if paced.has_pace(name)])
    odd = [name for name, period in periods.items() if paced.is_other_pace(name, period)]
    if odd and clock.period and len(odd) == len(periods):
        raise Question(
            "its tags are polled at another rate than in training",
            {"resample": round_rate(clock.period)},
        )
    if odd:
        warn(f"The tags {listed(odd)} come at another rate than in training.", ReadingWarning)


def _ask_for_unit() -> Question:
    doubt = "its tags must be brought to one rate, but the unit of their clock is unknown"
    return Question(doubt, {"time_unit": "s"}, {"time_unit": "ms"})


def _suggest_period(readings: Mapping[str, list[Readings]]) -> float:
    """Return the usual step of the tag that has most readings."""
    busiest = max(readings.values(), key=lambda parts: sum(len(part.seconds) for part in parts))
    steps = np.concatenate([np.diff(part.seconds) for part in busiest])
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0


def tell_of_clock(
    clock: TagClock, readings: Mapping[str, list[Readings]], stamps: Stamps, is_known: bool
) -> None:
    """Warn of what was done to bring the tags to one clock."""
    held = [name for name in readings if clock.hold_of(name) > 2 * (clock.period or 0)]
    late = [
        name
        for name in held
        if clock.holds[name] is None
        and any((clock.snap(part.seconds[:1]) > 0).any() for part in readings[name])
    ]
    if late:
        warn(f"The tags {listed(late)} are missing until their first rows.", ReadingWarning)
    if is_known or not (held or clock.period):
        return
    message = "The tags share one clock."
    if clock.period is not None:
        step = spell_duration(clock.period) if stamps.unit else f"{clock.period:g} of its units"
        message = (
            f"The tags are put on one clock, with a step every {step}: each reading goes to the "
            "nearest step, and several there are averaged."
        )
    if held:
        message += f" The values of {listed(held)} are held between their readings."
    warn(message, ReadingWarning)


def tell_of_old_changes() -> None:
    """Warn that a tag's old rows are too many to give it only its first value."""
    warn(
        f"A tag changes over {MOST_OPENING_ROWS} times before the polled tags begin, so those "
        "count as missing until then. If the rows are merely old, leave them out.",
        ReadingWarning,
    )


def tell_of_early_changes(tag: str) -> None:
    """Warn that a tag changes before the clock begins."""
    warn(
        f"The tag {tag!r} changes before the polled tags begin. Only its last value until then "
        "counts.",
        ReadingWarning,
    )
