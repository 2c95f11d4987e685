"""From a table of tag, time and value to one with a column for each tag, on one clock."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import unwrap
from tsdiscrim.data.headings import are_whole
from tsdiscrim.data.rates import GAP_STEPS, exact_rate, round_rate, usual_step
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.data.tag_clock import Readings, TagClock, find_period, plan_clock
from tsdiscrim.reading.clocks import read_clock
from tsdiscrim.reading.layout import Expected, TagLayout
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.quantities import is_value
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.reading.tag_columns import find_tag_columns, with_trainings_headings
from tsdiscrim.reading.tag_values import find_label_tag, pick_channels, read_values
from tsdiscrim.support.checks import MAX_CHANNELS, MAX_TAG_PARTS, check_size
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, listed, spell_duration
from tsdiscrim.support.warning import ReadingWarning, warn

_MOST_STATES = 20
_HOUR, _FIRST_SUNDAY, _WEEK = 3600, 3 * 86_400, 7 * 86_400
_MOST_REPEATS = 0.05  # of a tag's readings


class Widened(NamedTuple):
    """The new table, how it is to be read, and how it was made."""

    table: Table
    options: FileOptions
    layout: TagLayout
    units: dict[str, str]


class _Rows(NamedTuple):
    """The rows of one recording, each tag's in the order of their times."""

    by_channel: dict[str, np.ndarray]
    of_label: np.ndarray


def widen(table: Table, options: FileOptions, expected: Expected) -> Widened:
    """Give each tag a column. Tags that a model knows are all there, and no others."""
    stored = expected.layout
    table = with_trainings_headings(table, stored)
    columns = find_tag_columns(table, options, stored)
    tags = table.text(columns.tag)
    stamps = read_clock(table, columns.time, columns.date, options, stored.time_format)
    series = np.zeros(len(table), np.int64)
    if "id" in columns.keys:
        series += table.filled_text(columns.keys["id"], "id").codes
    seconds = _count_seconds(table, stamps, series, tags.codes)

    steps = np.diff(seconds)  # in a file that has the newest row first, so have rows of one time
    direction = -1 if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) else 1
    order = np.lexsort((direction * np.arange(len(table)), seconds, series, tags.codes))
    rows = dict(
        zip(tags.categories, np.split(order, np.bincount(tags.codes).cumsum()[:-1]), strict=True)
    )
    label = None if "label" in columns.keys else find_label_tag(rows, options, expected)
    channels = pick_channels(
        table, columns, [tag for tag in rows if tag != label], options, expected
    )
    values, units = read_values(table, columns, rows, channels)
    by_channel = {name: rows.get(tag, order[:0]) for name, (tag, _) in channels.items()}
    recordings = _split(_Rows(by_channel, rows.get(label, order[:0])), series)

    def collect() -> dict[str, list[Readings]]:
        return {
            name: [
                Readings(seconds[part.by_channel[name]], values[column][part.by_channel[name]])
                for part in recordings
            ]
            for name, (_, column) in channels.items()
        }

    readings = collect()
    clock = _decide_clock(readings, stamps, options, expected)
    if (starts := np.array([_find_start(clock, part, seconds) for part in recordings])).any():
        for part, start in zip(recordings, starts, strict=True):
            seconds[np.concatenate([*part.by_channel.values(), part.of_label])] -= start
        readings = collect()
    if options.resample is None:
        _check_repeats(table, recordings, readings)
    _tell_of(clock, readings, stamps, is_known=stored.tags is not None)
    if label is not None and label not in clock.holds:
        spellings = table.text(columns.values[0])[rows[label]].unique()
        if is_state := not expected.wants_numbers and _is_state(spellings):
            warn(f"Each label of the tag {label!r} lasts until the next.", ReadingWarning)
        clock = replace(clock, holds={**clock.holds, label: None if is_state else 0.0})

    frames, sources, delays = [], [], []
    for number, recording in enumerate(recordings):
        steps, latest = _find_steps(clock, recording, seconds)
        cells: list[Any] = [steps, *(table.text(at)[latest] for at in columns.keys.values())]
        if label is not None:
            labels = np.append(table.text(columns.values[0])[recording.of_label], "")
            found = _find_labels(clock, steps, label, seconds[recording.of_label], labels)
            cells.append(labels[found])
        cells += [clock.sample(steps, name, parts[number]) for name, parts in readings.items()]
        frames.append(pd.DataFrame(dict(enumerate(cells))))
        sources.append(latest)
        delays.append(steps - seconds[latest])

    roles = {"time": columns.time} | columns.keys
    headings = {role: table.headings[at] if table.keys[at] else role for role, at in roles.items()}
    if label is not None:
        headings["label"] = label
    wide = Table.of_frame(pd.concat(frames, ignore_index=True), [*headings.values(), *channels])
    wide.are_channels = True
    wide.lines = table.lines[np.concatenate(sources)]
    wide.stamps = stamps[np.concatenate(sources)]
    if clock.period is not None:
        wide.stamps = wide.stamps.later_by(np.concatenate(delays) / (stamps.unit or 1))
    good = {fold(str(table.name(at))): words for at, words in columns.qualities.items()}
    layout = TagLayout(tuple(table.headings), columns.values, clock, good)
    return Widened(wide, _options_for(list(headings), list(channels), options), layout, units)


def _split(rows: _Rows, series: np.ndarray) -> list[_Rows]:
    """Return the rows of each recording that has any for its channels."""
    numbers = np.arange(1, series.max() + 1)
    check_size(
        "the number of recordings times tags", len(numbers) * len(rows.by_channel), MAX_TAG_PARTS
    )

    def split(tag_rows: np.ndarray) -> list[np.ndarray]:
        return np.split(tag_rows, np.searchsorted(series[tag_rows], numbers))

    parts = zip(split(rows.of_label), *map(split, rows.by_channel.values()), strict=True)
    return [
        _Rows(dict(zip(rows.by_channel, channels, strict=True)), of_label)
        for of_label, *channels in parts
        if any(map(len, channels))
    ]


def _find_start(clock: TagClock, rows: _Rows, seconds: np.ndarray) -> float:
    """Return when the polled tags begin, if only the opening values of others are older; or 0.

    A historian stamps such a value with its last change, which may be long before the export.
    """
    polled: list[float] = []
    changes: list[float] = []
    for name, tag_rows in rows.by_channel.items():
        if clock.hold_of(name) < math.inf:
            polled += seconds[tag_rows[:1]].tolist()
        else:
            changes += seconds[tag_rows[1:2]].tolist()
    start = min(polled, default=0.0)
    return start if start <= min(changes, default=start) else 0.0


def _find_steps(clock: TagClock, rows: _Rows, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of a recording's steps, and the latest row of the table at each."""
    used = np.concatenate(list(rows.by_channel.values()))
    used = used[np.argsort(seconds[used], kind="stable")]
    used = used[seconds[used] >= 0]
    steps = clock.find_steps(seconds[used], list(rows.by_channel))
    return steps, used[np.searchsorted(clock.snap(seconds[used]), steps, side="right") - 1]


def _options_for(roles: list[str], channels: list[str], options: FileOptions) -> FileOptions:
    """Return the options for a table whose first columns have some roles."""
    places: dict[str, Any] = {"label_column": None}
    places |= {f"{role}_column": column for column, role in enumerate(roles)}
    kept = tuple(name for name in options.keep_columns if name in channels)
    return replace(
        options, ignore_columns=(), keep_columns=kept, layout=None, captures=False, **places
    )


def _count_seconds(
    table: Table, stamps: Stamps, series: np.ndarray, tags: np.ndarray
) -> np.ndarray:
    """Return each row's time from the start of its recording, counted on over midnight."""
    is_interleaved = np.count_nonzero(np.diff(tags)) >= (int(tags.max()) + 1) * (series.max() + 1)
    by_tag = series * MAX_CHANNELS + tags
    runs = series if is_interleaved else by_tag
    times = stamps.times
    if stamps.local_dates(None) is None:
        times = _count_on(stamps, runs, series)
        _refuse_restart(table, times, by_tag)
    elif stamps.values.dtype.kind == "M" and not stamps.has_zone:
        times = _undo_summer_time(times, runs, by_tag)
    starts = pd.Series(times).groupby(series).transform("min").to_numpy()
    return (times - starts) * (stamps.unit or 1)


def _count_on(stamps: Stamps, runs: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Count times without dates on over midnight, in each run of rows that is in order."""
    order = np.argsort(runs, kind="stable")
    added = np.empty(len(order))
    counted = unwrap(stamps[order], np.diff(runs[order], prepend=-1) != 0)
    added[order] = counted.times - stamps.times[order]
    if not added.any():
        return stamps.times
    cycle = added[added > 0].min()
    times = stamps.times + added - pd.Series(added).groupby(runs).transform("first").to_numpy()
    # A run may have begun only after midnight.
    firsts = pd.Series(times).groupby(runs).transform("first")
    is_late = firsts < firsts.groupby(series).transform("max") - cycle / 2
    return times + cycle * is_late.to_numpy()


def _undo_summer_time(times: np.ndarray, runs: np.ndarray, by_tag: np.ndarray) -> np.ndarray:
    """Count on where local time goes back by an hour in some run of rows, and tags repeat it."""
    order = np.argsort(runs, kind="stable")
    ordered, runs = times[order], runs[order]
    steps = np.where(np.diff(runs) == 0, np.diff(ordered), np.nan)
    jumps = np.flatnonzero((steps >= -_HOUR) & (steps < -_HOUR / 3)) + 1
    if not len(jumps) or 10 * np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        return times
    rows = pd.DataFrame({"tag": by_tag[order], "time": ordered})
    latest = rows.groupby("tag").time.cummax().groupby(rows.tag).shift()
    is_night = (ordered - _FIRST_SUNDAY) % _WEEK < 4 * _HOUR
    # Rows may only be late. So unless it is Sunday night, their very stamps must come again.
    n_repeats = np.append(0, np.where(is_night, rows.time <= latest, rows.duplicated()).cumsum())
    stops = np.minimum(jumps + 2 * rows.tag.nunique(), np.searchsorted(runs, runs[jumps], "right"))
    jumps = jumps[n_repeats[stops] - n_repeats[jumps] >= 2]
    hours = np.where(is_night[jumps], ordered[jumps] // _HOUR * _HOUR, ordered[jumps])
    shifts = np.zeros(len(times))
    for hour in np.unique(hours):
        is_later = ordered >= hour + _HOUR
        for jump in jumps[hours == hour]:
            stop = np.searchsorted(runs, runs[jump], side="right")
            is_later[jump:stop] |= ordered[jump:stop] >= hour
        shifts[order] += _HOUR * is_later
    return times + shifts


def _refuse_restart(table: Table, times: np.ndarray, keys: np.ndarray) -> None:
    """Refuse a clock without dates that starts again, as sorting would mix its runs."""
    order = np.argsort(keys, kind="stable")
    steps = np.where(np.diff(keys[order]) == 0, np.diff(times[order]), np.nan)
    is_back = steps < -GAP_STEPS * usual_step(steps)
    if 0 < 10 * np.count_nonzero(is_back) < np.count_nonzero(steps > 0):
        place = table.place(order[1:][is_back].min())
        raise ValueError(f"{place}: the clock starts again; save each run as a file of a folder")


def _decide_clock(
    readings: Mapping[str, list[Readings]], stamps: Stamps, options: FileOptions, expected: Expected
) -> TagClock:
    """Take the training's clock, or find one. Ask where a tag may be logged on change."""
    stored = expected.layout
    period = None
    if options.resample is not None:
        if stamps.unit is None:
            raise _ask_for_unit()
        period = 1 / exact_rate(options.resample)
    clock = plan_clock(readings, period)
    if stored.tags is not None and period is None and stored.tags.clock.period:
        _check_pace(stored.tags.clock, readings)
        return stored.tags.clock
    if stored.tags is not None and period is not None:  # all of this file's tags may be slower
        least = min((hold for hold in clock.holds.values() if hold is not None), default=0)
        holds = stored.tags.clock.holds.items()
        if least > 2 * min(
            (max(old, period) for _, old in holds if old is not None), default=least
        ):
            warn(
                "These tags are slower than in training, so their values are held.", ReadingWarning
            )
        return TagClock(
            period, {tag: None if old is None else max(old, least) for tag, old in holds}
        )
    if stored.tags is not None and clock.period is None:
        return stored.tags.clock
    if stored.tags is not None and stored.rate is not None:  # their stamps are no longer shared
        warn(
            "The tags no longer share their stamps. Each reading goes to the nearest step, and "
            "several there are averaged.",
            ReadingWarning,
        )
        held = {tag: hold for tag, hold in stored.tags.clock.holds.items() if hold != 0}
        return TagClock(stored.rate.period, held)
    uneven = [name for name, hold in clock.holds.items() if hold is None]
    if uneven and period is None:
        if stamps.unit is None:
            raise _ask_for_unit()
        raise Question(
            f"the tags {listed(uneven, 5)} have uneven times, as if they were logged on change. "
            "Each value can be held until the next, on a clock whose rate you choose",
            {"resample": round_rate(_suggest_period(readings))},
        )
    return clock


def _check_pace(clock: TagClock, readings: Mapping[str, list[Readings]]) -> None:
    """Ask before tags that are polled at another rate than in training are averaged or held."""
    assert clock.period is not None
    periods = {name: find_period(parts) for name, parts in readings.items()}
    are_odd = [
        clock.is_other_pace(name, period)
        for name, period in periods.items()
        if period and clock.hold_of(name) < math.inf
    ]
    if are_odd and all(are_odd):
        raise Question(
            "its tags are polled at another rate than in training",
            {"resample": round_rate(clock.period)},
        )


def _ask_for_unit() -> Question:
    doubt = "its tags must be brought to one rate, but the unit of their clock is unknown"
    return Question(doubt, {"time_unit": "s"}, {"time_unit": "ms"})


def _suggest_period(readings: Mapping[str, list[Readings]]) -> float:
    """Return the usual step of the tag that has most readings."""
    busiest = max(readings.values(), key=lambda parts: sum(len(part.seconds) for part in parts))
    steps = np.concatenate([np.diff(part.seconds) for part in busiest])
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0


def _check_repeats(
    table: Table, recordings: list[_Rows], readings: Mapping[str, list[Readings]]
) -> None:
    """Refuse a tag that often has several values at one time, and tell of one that seldom has."""
    places = []
    for name, parts in readings.items():
        for rows, (seconds, values) in zip(recordings, parts, strict=True):
            repeats = rows.by_channel[name][1:][
                (np.diff(seconds) == 0) & (np.abs(np.diff(values)) > 0)
            ]
            if not len(repeats):
                continue
            places.append(f"{table.place(repeats[0])}: the tag {name!r} has two values at one time")
            if len(repeats) > _MOST_REPEATS * len(seconds):
                raise ValueError(
                    f"{places[-1]}. If a column tells recordings apart, name it (--id-column); to "
                    "take the mean of such values, give a rate (--resample)"
                )
    if places:
        warn(f"At {places[0]}; such values are averaged.", ReadingWarning)


def _is_state(cells: np.ndarray) -> bool:
    """Return whether labels are states, which last, rather than measurements such as a lab's."""
    distinct = set(cells)
    numbers = as_numbers(distinct)
    is_text = not all(map(is_value, distinct - {""})) or not numbers.size
    return len(distinct) <= _MOST_STATES and (
        is_text or (are_whole(numbers) and np.abs(numbers).max() <= _MOST_STATES)
    )


def _find_labels(
    clock: TagClock, steps: np.ndarray, tag: str, seconds: np.ndarray, spellings: np.ndarray
) -> np.ndarray:
    """Return which label stands at each step. One between shared stamps goes to the next."""
    if clock.period is None:
        seconds = steps[np.searchsorted(steps, seconds[seconds <= steps[-1]])]
    found = clock.find_latest(steps, tag, seconds)
    if clock.hold_of(tag) == math.inf and found.max() >= 0:
        passed = spellings[found[found >= 0].min() : found.max()]
        if lost := sorted(set(passed) - set(spellings[found[found >= 0]])):
            warn(f"The labels {listed(lost)} last under a step, and label none.", ReadingWarning)
    return found


def _tell_of(
    clock: TagClock, readings: Mapping[str, list[Readings]], stamps: Stamps, is_known: bool
) -> None:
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
