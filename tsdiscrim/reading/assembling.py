"""From a table and its layout to recordings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock, arrange
from tsdiscrim.data.headings import split_numbered
from tsdiscrim.data.names import Names, as_names, name_channels
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.shapes import stack
from tsdiscrim.data.steps import StepLabels
from tsdiscrim.reading.channel_qualities import find_bad_cells, find_units
from tsdiscrim.reading.clocks import (
    count_digits,
    find_tick,
    measure_clocks,
    read_clock,
    tell_of_sorting,
)
from tsdiscrim.reading.layout import STATED, Expected, Layout
from tsdiscrim.reading.machines import query_machines
from tsdiscrim.reading.options import WIDE, FileOptions
from tsdiscrim.reading.quantities import OF_LABELS, check_units, find_unit
from tsdiscrim.reading.reading import Reading, without_padding
from tsdiscrim.reading.remembering import with_tags_column
from tsdiscrim.reading.roles import decide_layout
from tsdiscrim.reading.sparse_states import find_ends, find_held, hold_cells
from tsdiscrim.reading.spellings import whole_number, with_point
from tsdiscrim.reading.table import Table
from tsdiscrim.reading.tags import widen
from tsdiscrim.reading.thousands import refuse_thousands
from tsdiscrim.support.arrays import run_starts
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold
from tsdiscrim.support.warning import ReadingWarning, warn

_MOST_NAMED = 8
_LEAST_CAPTURE = 3  # rows, on average


def read_table(table: Table, options: FileOptions, expected: Expected) -> Reading:
    """Decide a table's layout, and assemble its series."""
    table = replace(table.trimmed(), missing=options.missing)
    options = with_tags_column(options, table, expected)
    widened = None
    if options.channel_column is not None:
        widened = widen(table, options, expected)
        table, options = widened.table, widened.options
    reading = assemble(table, decide_layout(table, options, expected), options, expected)
    if widened is not None:
        reasons = reading.layout.reasons | {"time": "it is the clock of the tags"}
        layout = replace(
            reading.layout,
            reasons=reasons,
            tags=widened.layout,
            units=widened.units,
            time_digits=widened.time_digits,
            tick=widened.tick,
        )
        reading = _with_unused(replace(reading, layout=layout), widened.unused)
    if expected.wants_numbers and (unit := find_unit(reading.spellings)):
        units = reading.layout.units | {OF_LABELS: unit}
        reading = replace(reading, layout=replace(reading.layout, units=units))
    check_units(reading.layout.units, expected.layout.units, expected.names)
    return reading


def assemble(table: Table, layout: Layout, options: FileOptions, expected: Expected) -> Reading:
    """Return the series of a table whose layout is decided."""
    if layout.kind == WIDE:
        reading = _assemble_wide(table, layout, options, needs_labels=expected.classes is None)
    else:
        reading = _assemble_long(table, layout, options, expected.layout)
    origins = {f"{role}s": table.call(int(column)) for role, column in layout.columns.items()}
    if reading.X.groups is None:
        origins.pop("groups", None)
    unused = [int(at) for at in layout.ignored if layout.reasons[str(at)] != STATED]
    heeded = {quality.column for quality in layout.qualities}
    reading = replace(reading, origins=reading.origins | origins)
    return _with_unused(reading, [table.call(at) for at in unused if at not in heeded])


def _with_unused(reading: Reading, columns: list[str]) -> Reading:
    """Note the columns that are left out, though no option of this reading says so."""
    if not columns:
        return reading
    more = f" and {len(columns) - _MOST_NAMED} more" if len(columns) > _MOST_NAMED else ""
    unused = {"unused": ", ".join(columns[:_MOST_NAMED]) + more}
    return replace(reading, origins=reading.origins | unused)


def _assemble_wide(
    table: Table, layout: Layout, options: FileOptions, needs_labels: bool
) -> Reading:
    id_at, label_at, group_at = map(layout.position, ("id", "label", "group"))
    samples = table.numbers(layout.samples)
    _refuse_footers(table, samples, has_ids=id_at is not None)
    headings = _headings(table, layout.samples)
    if headings and np.isnan(samples[:, len(headings) :]).all():
        samples = samples[:, : len(headings)]
    are_headed = len(headings) == samples.shape[1] > 0
    names = Names(columns=as_names(_labels(headings)) if are_headed else None)
    if layout.n_interleaved > 1:
        firsts = map(split_numbered, headings[:: len(headings) // layout.n_interleaved])
        names = Names(channels=as_names(part[0] for part in firsts if part))

    rows = without_padding(samples.reshape(len(samples), layout.n_interleaved, -1))
    reading = Reading(Recordings._of(rows, names=names), layout=layout)
    needs_labels = needs_labels or bool(options.labelled)
    # A column of labels that is still to be filled in is no obstacle to predicting.
    is_wanted = label_at is not None and options.labelled is not False
    if (
        label_at is not None
        and is_wanted
        and (needs_labels or all(table.text(label_at).categories))
    ):
        labels = table.filled_text(label_at, "label").map(with_point, na_action=None)
        reading = reading.with_labels(labels, "")
    if id_at is not None:
        reading = reading.with_keys("ids", ids := table.text(id_at), "")
        is_index = id_at == 0 and bool(table.headings) and table.keys[0] in ("", "unnamed: 0")
        if not is_index and all(ids.categories) and len(ids.categories) < len(ids):
            reading = reading.with_keys("groups", ids, f"{table.call(id_at)}, whose ids repeat")
    if group_at is not None and needs_labels:
        reading = reading.with_keys("groups", table.filled_text(group_at, "group"), "")
    return reading


def _refuse_footers(table: Table, samples: np.ndarray, has_ids: bool) -> None:
    may_be_note = np.isnan(samples[:, 0]) & (not has_ids)
    for row in np.flatnonzero(may_be_note):
        cells = table.frame.iloc[row]
        if np.isnan(samples[row]).all() and (cells.notna() & (cells != "")).sum() == 1:
            raise ValueError(f"line {table.lines[row]} holds no samples; is it a note or a footer?")
    if len(samples) > 3 and len(np.unique(samples[-1])) > 3:
        with np.errstate(over="ignore"):
            if all(np.isclose(x[-1], x[:-1].sum(), rtol=1e-4, atol=0) for x in samples.T):
                raise ValueError(f"line {table.lines[-1]} is the total of the others; remove it")


def _headings(table: Table, columns: Sequence[int]) -> list[str]:
    headings = [table.headings[column] for column in columns if column < len(table.headings)]
    while headings and not headings[-1]:  # trailing separators
        headings.pop()
    return headings


def _labels(headings: list[str]) -> list[Any]:
    """Return headings as numbers if all are, since pandas' default ones only count."""
    numbers = list(map(whole_number, headings))
    return list(headings if None in numbers else numbers)


def _assemble_long(table: Table, layout: Layout, options: FileOptions, stored: Layout) -> Reading:
    """Return the series in the order in which their ids appear, or with no ids just one."""
    query_machines(table, layout, stored)
    id_at = layout.position("id")
    time_at = layout.position("time")
    if id_at is None:
        for row in table.torn_rows[::-1]:
            warn(f"Line {table.lines[row]} is cut short, and left out.", ReadingWarning)
            table = table.without([row])
    samples, units = table.channels(layout.samples)
    table, samples = _without_notes(table, layout, _without_torn(table, samples))
    unmarked = samples
    if is_bad := find_bad_cells(table, layout):
        none = np.zeros(len(table), bool)
        samples = np.where([is_bad.get(at, none) for at in layout.samples], np.nan, samples)
        if (label_at := layout.position("label")) is not None and label_at in is_bad:
            table = table.with_empty_cells(label_at, is_bad[label_at])
    refuse_thousands(table, layout.samples, samples)
    beside = find_units(layout)
    units = [unit or beside.get(at, "") for at, unit in zip(layout.samples, units, strict=True)]
    layout = replace(layout, units=name_units(table, layout.samples, units))

    ids, series = None, np.zeros(len(table), np.int32)
    if id_at is not None:
        cells = table.filled_text(id_at, "id")
        ids, series = cells.categories.tolist(), cells.codes
    elif options.captures:
        series[list(table.blank_rows)] = 1
        series = series.cumsum()
    if time_at is None:
        order, stamps = np.argsort(series, kind="stable"), None
    else:
        advice = "" if ids else "; if it holds several series, name their column (--id-column)"
        stamps = read_clock(table, time_at, layout.position("date"), options, stored)
        n_digits = count_digits(table, time_at, layout.position("date"), stored)
        tick = find_tick(stamps) if options.time_unit else None
        layout = replace(layout, time_format=stamps.time_format, time_digits=n_digits, tick=tick)
        order, stamps = arrange(stamps, series, table.place, advice)
        tell_of_sorting(table, order, series)
    edges = np.append(run_starts(series[order]), len(order))
    if (np.diff(order) < 0).any():
        samples = samples[:, order]
        unmarked = unmarked[:, order] if is_bad else samples

    if not table.are_channels:
        spelt, known = _name_columns(table, layout.samples), stored.count_held_steps()
        layout = replace(layout, held=find_held(unmarked, edges, spelt, known))
        held = known | layout.count_held_steps()
        most_rows = [held.get(fold(name), 0) for name in spelt]
        ends = find_ends(table, layout.samples, most_rows, is_bad, order)
        samples = hold_cells(samples, ends, edges, most_rows)

    parts = [samples[:, first:stop] for first, stop in pairwise(edges.tolist())]
    headings = ["".join(table.headings[column : column + 1]) for column in layout.samples]
    names = Names(channels=name_channels(headings if table.are_channels else _labels(headings)))
    # With a clock, or in a single log, missing values at the end are no padding: a sensor has died.
    may_be_padded = stamps is None and len(parts) > 1
    X = Recordings._of(without_padding(parts) if may_be_padded else stack(parts), names=names)
    if stamps is not None:
        X.clocks = measure_clocks(stamps, edges, table.lines[order])
    elif ids is None and not options.captures:
        X.clocks = Clock(breaks=np.array(_capture_breaks(table), np.int64), start=table.start)
    if table.rate and X.rate is None and (options.rate is None or table.are_channels):
        X = X._map_clocks(lambda clock: clock.at_rate(table.rate or 1, "it"))
    reading = Reading(X, layout=layout)
    reading = reading if ids is None else reading.with_keys("ids", ids, "")
    return _with_keys(reading, table, order, edges, options)


def _without_notes(table: Table, layout: Layout, samples: np.ndarray) -> tuple[Table, np.ndarray]:
    """Drop the rows that hold nothing but a logger's note."""
    notes = set(map(int, layout.ignored)) - {quality.column for quality in layout.qualities}
    events = [column for column in notes if table.holds_events(column)]
    is_event = np.any([table.text(column) != "" for column in events], axis=0)
    if events and (rows := np.flatnonzero(is_event & np.isnan(samples).all(axis=0))).size:
        table, samples = table.without(rows), np.delete(samples, rows, axis=1)  # no time steps
    return table, samples


def _without_torn(table: Table, samples: np.ndarray) -> np.ndarray:
    """Blank the rows that lack their last channel's cell, as the others may be cut or moved."""
    if table.is_short is None:
        return samples
    is_lacking = np.isnan(samples)
    if (is_torn := table.is_short & is_lacking[-1] & ~is_lacking.all(axis=0)).any():
        warn(
            f"Line {table.lines[is_torn.argmax()]} has too few cells ({is_torn.sum():,} in all). "
            "The values of such rows are taken as missing.",
            ReadingWarning,
        )
    return np.where(is_torn, np.nan, samples)


def _name_columns(table: Table, columns: Sequence[int]) -> list[str]:
    """Return the headings of some channels, or else their numbers."""
    return [table.headings[at] if table.keys[at] else str(n) for n, at in enumerate(columns)]


def name_units(table: Table, columns: Sequence[int], units: Sequence[str]) -> dict[str, str]:
    """Return the units that some channels have, by their names in lower case."""
    pairs = zip(map(fold, _name_columns(table, columns)), units, strict=True)
    return {key: unit for key, unit in pairs if unit}


def _capture_breaks(table: Table) -> Sequence[int]:
    """Return the rows after empty lines, if those part a log without a clock into captures."""
    n_parts = len(table.blank_rows) + 1
    if n_parts == 1 or len(table) < _LEAST_CAPTURE * n_parts:
        return []
    warn(
        f"Empty lines split it into {n_parts} captures, which no window will span.", ReadingWarning
    )
    return table.blank_rows


def _with_keys(
    reading: Reading, table: Table, order: np.ndarray, edges: np.ndarray, options: FileOptions
) -> Reading:
    """Add each series' group, and its label or those of its steps."""

    def by_series(cells: pd.Categorical, verb: str) -> tuple[list[str], str]:
        """Return each series' first cell, and where one first changes, if any does."""
        codes = cells.codes[order]
        firsts = cells.categories[codes[edges[:-1]]].tolist()
        if not (differs := codes != codes[edges[:-1]].repeat(np.diff(edges))).any():
            return firsts, ""
        row = order[differs.argmax()]
        number = np.searchsorted(edges, differs.argmax(), "right") - 1
        name = "the recording" if reading.X.ids is None else f"series {reading.X.ids[number]!r}"
        return (
            firsts,
            f"line {table.lines[row]}: {name} is {verb} {firsts[number]!r} and {cells[row]!r}",
        )

    label_at = reading.layout.position("label")
    group_at = reading.layout.position("group")
    if group_at is not None:
        groups, change = by_series(table.filled_text(group_at, "group"), "in the groups")
        if change:
            raise Question(
                f"{change}, so that it may be several", {"id_column": table.name(group_at)}
            )
        reading = reading.with_keys("groups", groups, "")
    if label_at is None or options.labelled is False or not any(table.text(label_at).categories):
        return reading
    labels = table.text(label_at)
    spellings, change = by_series(labels, "labelled both")
    if "" in labels.categories:
        change = (
            f"line {table.lines[np.argmax(labels == '')]} has no label in {table.call(label_at)}"
        )
        labels = labels.remove_categories("")
    if not change:
        return reading.with_labels(list(map(with_point, spellings)), "")
    codes = [
        labels.codes[order[first:][:n]] for first, n in zip(edges, reading.X.lengths, strict=False)
    ]
    spelt = np.array(list(map(with_point, labels.categories)), object)
    return reading.with_labels(StepLabels(spelt, codes), "", change)
