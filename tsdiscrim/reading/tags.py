"""From a table of tag, time and value to one with a column for each tag, on one clock."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data.stamps import Stamps
from tsdiscrim.data.tag_clock import MOST_AWAITING, MOST_OPENING_ROWS, Readings, TagClock
from tsdiscrim.reading.clocks import count_digits, find_tick, read_clock, tell_of_sorting
from tsdiscrim.reading.layout import Expected, TagLayout
from tsdiscrim.reading.options import Column, FileOptions
from tsdiscrim.reading.quantities import OF_LABELS
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.tag_columns import TagColumns, find_tag_columns, with_trainings_headings
from tsdiscrim.reading.tag_labels import find_label_tag, find_labels, read_labels, with_label_tag
from tsdiscrim.reading.tag_names import with_joined_tags
from tsdiscrim.reading.tag_pacing import (
    decide_clock,
    tell_of_clock,
    tell_of_early_changes,
    tell_of_old_changes,
)
from tsdiscrim.reading.tag_times import count_seconds, find_direction
from tsdiscrim.reading.tag_values import (
    find_bad_readings,
    find_stated_unit,
    pick_channels,
    read_values,
)
from tsdiscrim.support.checks import MAX_TAG_PARTS, check_size
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

_NO_ROWS = np.empty(0, np.int64)
_MOST_REPEATS = 0.05  # of a tag's readings


class Widened(NamedTuple):
    """The new table, how it is to be read, and how it was made."""

    table: Table
    options: FileOptions
    layout: TagLayout
    units: dict[str, str]
    time_digits: int | None
    tick: float | None
    unused: list[str]


class _Rows(NamedTuple):
    """The rows of one recording, each tag's in the order of their times."""

    by_channel: dict[str, np.ndarray]
    of_label: np.ndarray


class _Tags(NamedTuple):
    """What has been read from the rows of a table."""

    recordings: list[_Rows]
    seconds: np.ndarray
    values: dict[str, np.ndarray]
    """For each channel, the whole column that holds its values."""
    label: str | None
    labels: np.ndarray

    def readings(self) -> dict[str, list[Readings]]:
        """Return each channel's readings in each recording."""
        readings: dict[str, list[Readings]] = {name: [] for name in self.values}
        for recording in self.recordings:
            for name, rows in recording.by_channel.items():
                readings[name].append(Readings(self.seconds[rows], self.values[name][rows]))
        return readings


def widen(table: Table, options: FileOptions, expected: Expected) -> Widened:
    """Give each tag a column. Tags that a model knows are all there, and no others."""
    stored = expected.layout
    assert options.channel_column is not None
    table = with_joined_tags(with_trainings_headings(table, stored), options.channel_column)
    columns = find_tag_columns(table, options, stored)
    stamps = read_clock(table, columns.time, columns.date, options, stored)
    tags, units = _read_tags(table, columns, stamps, options, expected)

    clock = decide_clock(tags.readings(), stamps, options, expected)
    for rows in tags.recordings:
        _begin_with_polled(clock, rows, tags)
    readings = tags.readings()
    _check_repeats(table, tags.recordings, readings, may_average=options.resample is not None)
    tell_of_clock(clock, readings, stamps, is_known=stored.tags is not None)
    if tags.label is not None and tags.label not in clock.holds:
        labels = np.concatenate([tags.labels[rows.of_label] for rows in tags.recordings])
        clock = with_label_tag(clock, tags.label, labels, expected.wants_numbers)

    roles = {"time": columns.time} | columns.keys
    headings = {role: table.headings[at] if table.keys[at] else role for role, at in roles.items()}
    if tags.label is not None:
        headings["label"] = tags.label
    frame, sources, delays = _sample(table, columns, tags, readings, clock)
    wide = Table.of_frame(frame, [*headings.values(), *readings])
    wide.are_channels = True
    wide.lines, wide.stamps = table.lines[sources], stamps[sources]
    if clock.period is not None:
        wide.stamps = wide.stamps.later_by(delays / (stamps.unit or 1))
    good = {fold(str(table.name(at))): words for at, words in columns.qualities.items()}
    layout = TagLayout(tuple(table.headings), columns.values, clock, good)
    tick = find_tick(stamps) if options.time_unit else None
    options = _options_for(list(headings), list(readings), options)
    n_digits = count_digits(table, columns.time, columns.date, stored)
    unused = list(map(table.call, columns.unused))
    return Widened(wide, options, layout, units, n_digits, tick, unused)


def _read_tags(
    table: Table, columns: TagColumns, stamps: Stamps, options: FileOptions, expected: Expected
) -> tuple[_Tags, dict[str, str]]:
    """Return what the rows say, and the units of the channels."""
    left_out = [*options.ignore_columns, *expected.layout.form.get("ignore_columns", ())]
    tags = _without_twins(table.text(columns.tag), expected.names, left_out)
    series = np.zeros(len(table), np.int64)
    if "id" in columns.keys:
        series += table.filled_text(columns.keys["id"], "id").codes
    seconds = count_seconds(table, stamps, series, tags.codes)

    rows = _sort_by_tag(tags, series, seconds)
    tell_of_sorting(table, np.concatenate(list(rows.values())), series * len(rows) + tags.codes)
    label = None if "label" in columns.keys else find_label_tag(rows, options, expected)
    channels = pick_channels(
        table, columns, [tag for tag in rows if tag != label], options, expected
    )
    is_bad = find_bad_readings(table, columns)
    by_column, units = read_values(table, columns, rows, channels, is_bad)
    values = {name: by_column[column] for name, (_, column) in channels.items()}
    labels = np.empty(0) if label is None else read_labels(table, columns.values, is_bad)
    if label is not None and columns.unit is not None:
        unit = find_stated_unit(table, columns.unit, label, rows[label])
        units |= {OF_LABELS: unit} if unit else {}
    by_channel = {name: rows.get(tag, _NO_ROWS) for name, (tag, _) in channels.items()}
    recordings = _split(_Rows(by_channel, rows.get(label or "", _NO_ROWS)), series)
    return _Tags(recordings, seconds, values, label, labels), units


def _sample(
    table: Table,
    columns: TagColumns,
    tags: _Tags,
    readings: Mapping[str, list[Readings]],
    clock: TagClock,
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return the cells of all steps, the latest row at each, and the seconds since that row."""
    seconds, frames, sources, delays = tags.seconds, [], [], []
    awaited: dict[str, int] = {}
    for number, rows in enumerate(tags.recordings):
        steps, latest = _find_steps(clock, rows, seconds)
        cells: list[Any] = [steps, *(table.text(at)[latest] for at in columns.keys.values())]
        if "label" in columns.keys:
            _check_labels_agree(table, columns.keys["label"], clock, rows, seconds, latest)
        if tags.label is not None:
            spellings = np.append(tags.labels[rows.of_label], "")
            found = find_labels(clock, steps, tags.label, seconds[rows.of_label], spellings)
            cells.append(spellings[found])
        cells += [clock.sample(steps, name, parts[number]) for name, parts in readings.items()]
        for name, parts in readings.items():
            n_steps = clock.count_awaiting(steps, name, parts[number].seconds)
            if n_steps > MOST_AWAITING:
                awaited[name] = max(n_steps, awaited.get(name, 0))
        frames.append(pd.DataFrame(dict(enumerate(cells))))
        sources.append(latest)
        delays.append(steps - seconds[latest])
    if awaited:
        warn(
            f"At the start or after a gap, the first reading of {listed(list(awaited))} also "
            f"stands for up to {max(awaited.values())} steps before it was taken.",
            ReadingWarning,
        )
    return pd.concat(frames, ignore_index=True), np.concatenate(sources), np.concatenate(delays)


def _sort_by_tag(
    tags: pd.Categorical, series: np.ndarray, seconds: np.ndarray
) -> dict[str, np.ndarray]:
    """Return each tag's rows, by recording and then by time."""
    direction = find_direction(seconds)  # which rows of one time have too
    order = np.lexsort((direction * np.arange(len(tags)), seconds, series, tags.codes))
    parts = np.split(order, np.bincount(tags.codes).cumsum()[:-1])
    return dict(zip(tags.categories, parts, strict=True))


def _without_twins(
    tags: pd.Categorical, known: Sequence[str], left_out: Sequence[Column]
) -> pd.Categorical:
    """Join tags that differ only in letter case, for a model that does not tell such apart."""
    spellings = {*known, *map(str, left_out)}
    if not known or len(set(map(fold, spellings))) < len(spellings):
        return tags
    codes = pd.factorize(tags.categories.map(fold))[0]
    firsts = np.unique(codes, return_index=True)[1]
    return pd.Categorical.from_codes(codes[tags.codes], tags.categories[firsts])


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


def _begin_with_polled(clock: TagClock, rows: _Rows, tags: _Tags) -> None:
    """Count a recording's seconds from its start, in place."""
    if not (start := _find_start(clock, rows, tags.seconds)):
        return
    tags.seconds[np.concatenate([*rows.by_channel.values(), rows.of_label])] -= start
    for name, tag_rows in rows.by_channel.items():
        early = tags.values[name][tag_rows[tags.seconds[tag_rows] < 0]]
        if (early != early[:1]).any():
            tell_of_early_changes(name)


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
            changes += seconds[tag_rows[MOST_OPENING_ROWS:][:1]].tolist()
    start = min(polled, default=0.0)
    if start <= min(changes, default=start):
        return start
    tell_of_old_changes()
    return 0.0


def _find_steps(clock: TagClock, rows: _Rows, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of a recording's steps, and the latest row of the table at each."""
    used = np.concatenate(list(rows.by_channel.values()))
    used = used[np.argsort(seconds[used], kind="stable")]
    used = used[seconds[used] >= 0]
    polled = [part for name, part in rows.by_channel.items() if clock.hold_of(name) < math.inf]
    polled_seconds = np.sort(seconds[np.concatenate([_NO_ROWS, *polled])])
    steps = clock.find_steps(seconds[used], list(rows.by_channel), polled_seconds)
    return steps, used[np.searchsorted(clock.snap(seconds[used]), steps, side="right") - 1]


def _options_for(roles: list[str], channels: list[str], options: FileOptions) -> FileOptions:
    """Return the options for a table whose first columns have some roles."""
    places: dict[str, Any] = {"label_column": None}
    places |= {f"{role}_column": column for column, role in enumerate(roles)}
    kept = tuple(name for name in options.keep_columns if name in channels)
    return replace(
        options, ignore_columns=(), keep_columns=kept, layout=None, captures=False, **places
    )


def _check_repeats(
    table: Table, recordings: list[_Rows], readings: Mapping[str, list[Readings]], may_average: bool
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
            if len(repeats) > _MOST_REPEATS * len(seconds) and not may_average:
                raise ValueError(
                    f"{places[-1]}. If a column tells recordings apart, name it (--id-column); if "
                    "summer time ends there, save the times with their zone; to take the mean of "
                    "such values, give a rate (--resample)"
                )
    if places:
        warn(
            f"At {places[0]}; such values are averaged. If sorting has mixed the hours in which "
            "summer time ends, save the times with their zone.",
            ReadingWarning,
        )


def _check_labels_agree(
    table: Table, column: int, clock: TagClock, rows: _Rows, seconds: np.ndarray, latest: np.ndarray
) -> None:
    """Refuse rows of one step whose labels differ, unless the label changes among them."""
    used, codes = np.concatenate(list(rows.by_channel.values())), table.text(column).codes
    times = clock.snap(seconds[used])
    steps = np.searchsorted(clock.snap(seconds[latest]), times).clip(max=len(latest) - 1)
    differs = (codes[used] != codes[latest][steps]) & (times >= 0)
    is_lost = differs & (codes[used] != codes[latest][steps - 1]) & (steps > 0)
    is_lost &= np.asarray(table.text(column)[used] != "")
    is_frequent = len(np.unique(steps[differs])) > np.count_nonzero(np.diff(codes[latest])) + 1
    if is_frequent or (is_lost.any() and clock.period is None):
        raise ValueError(
            f"{table.place(int(used[differs].min()))}: the tags of one time have different labels "
            f"in {table.call(column)}. A label is that of all tags, so give them the same"
        )
    if is_lost.any():
        warn(
            f"The labels of {is_lost.sum():,} rows, such as {table.place(int(used[is_lost].min()))}"
            ", are lost, as each step has that of its last row.",
            ReadingWarning,
        )
