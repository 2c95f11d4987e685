"""Which tags of a table are channels, and the numbers in their rows."""

from collections.abc import Mapping, Sequence
from itertools import starmap

import numpy as np
import pandas as pd

from tsdiscrim.data.headings import is_same_unit
from tsdiscrim.reading.layout import Expected
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.qualities import Quality, find_bad_rows
from tsdiscrim.reading.spellings import MISSING, missing_numbers
from tsdiscrim.reading.table import HEAD_ROWS, Table, spell
from tsdiscrim.reading.tag_columns import TagColumns
from tsdiscrim.reading.thousands import may_have_thousands, refuse_thousands
from tsdiscrim.support.checks import MAX_CHANNELS, check_size
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn


def pick_channels(
    table: Table, columns: TagColumns, tags: list[str], options: FileOptions, expected: Expected
) -> dict[str, tuple[str, int]]:
    """Return by its name each channel's tag and column of values."""
    every = {
        columns.channel_name(table, tag, column): (tag, column)
        for tag in tags
        for column in columns.values
    }
    check_size("the number of channels", len(every), MAX_CHANNELS)
    known = {*map(fold, tags), *map(fold, every), *table.keys}
    for name in options.ignore_columns:
        if isinstance(name, str) and not (
            fold(name) in known or table.has(name) or expected.in_folder
        ):
            raise ValueError(f"no column or tag is called {name!r}; the tags are {listed(tags)}")
    left_out = [*options.ignore_columns, *expected.layout.form.get("ignore_columns", ())]
    # A name that is spelt just as some tag or heading is means no other, as P is not p.
    exact = {*tags, *every, *table.headings}
    twins = set(map(fold, expected.names))  # whose other spelling this file may lack
    loose = {fold(name) for name in left_out if isinstance(name, str) and name not in exact} - twins
    found = {
        name: (tag, column)
        for name, (tag, column) in every.items()
        if not ({name, tag} & set(left_out) or {fold(name), fold(tag)} & loose)
    }
    if not found:
        raise ValueError("it has no tags but those that are left out")
    if len(columns.values) > 1:
        found = _without_empty(table, columns, found, expected.names)
    if not expected.names:
        return found

    by_fold = {fold(name): name for name in found}
    spellings = {
        name: name if name in found else by_fold.get(fold(name)) for name in expected.names
    }
    if not any(spellings.values()):
        raise ValueError(f"it has none of the tags {listed(expected.names)}, but {listed(tags)}")
    if lacking := [name for name, spelling in spellings.items() if spelling is None]:
        warn(f"The tags {listed(lacking)} have no rows, and so are missing.", ReadingWarning)
    if others := [name for name in found if name not in spellings.values()]:
        warn(
            f"The model does not know the tags {listed(others)}; they are left out.", ReadingWarning
        )
    nothing = "", columns.values[0]
    return {name: found[spelling] if spelling else nothing for name, spelling in spellings.items()}


def _without_empty(
    table: Table, columns: TagColumns, channels: dict[str, tuple[str, int]], known: Sequence[str]
) -> dict[str, tuple[str, int]]:
    """Leave out the columns that a tag never fills, as where each type of value has its own."""
    tags, filled = table.text(columns.tag), set()
    for column in columns.values:
        cells = table.frame[column]
        is_filled = cells.notna() & ~cells.isin([*MISSING, *map(str.upper, MISSING)])
        filled |= {(fold(tag), column) for tag in tags[is_filled.to_numpy()].unique()}
    has_values, needed = {tag for tag, _ in filled}, set(map(fold, known))
    return {
        name: (tag, column)
        for name, (tag, column) in channels.items()
        if (fold(tag), column) in filled or fold(tag) not in has_values or fold(name) in needed
    }


def find_bad_readings(table: Table, columns: TagColumns) -> np.ndarray:
    """Mark the rows that any column of qualities does not call good."""
    is_bad = np.zeros(len(table), bool)
    for is_marked in find_bad_rows(table, starmap(Quality, columns.qualities.items())).values():
        is_bad |= is_marked
    return is_bad


def read_values(
    table: Table,
    columns: TagColumns,
    rows: Mapping[str, np.ndarray],
    names: Mapping[str, tuple[str, int]],
    is_bad: np.ndarray,
) -> tuple[dict[int, np.ndarray], dict[str, str]]:
    """Return the numbers in each column of values, and the units of the channels."""
    values, units, wordy = {}, {}, []
    for column in columns.values:
        channels = {name: rows[tag] for name, (tag, at) in names.items() if at == column and tag}
        if table.frame[column].dtype.kind in "iuf":
            values[column] = table.numbers([column])[:, 0]
            continue
        values[column] = np.full(len(table), np.nan)
        cells = np.where(is_bad, "", np.asarray(table.text(column)))
        for name, tag_rows in channels.items():  # each may have a unit, or states, of its own
            part = _as_table(table, name, cells[tag_rows], tag_rows)
            if part.holds_words(0):
                wordy.append(name)
            else:
                values[column][tag_rows], (units[fold(name)],) = part.channels([0])
    if wordy:
        raise Question(
            f"the tags {listed(wordy)} hold text. To watch states, save them as ON and OFF, or as "
            "numbers",
            {"ignore_columns": tuple(wordy)},
            {"label_column": wordy[0]},
        )
    for numbers in values.values():
        numbers[is_bad] = np.nan
    for name, (tag, column) in names.items():
        if tag and (markers := missing_numbers(table.missing, name, units.get(fold(name), ""))):
            values[column][rows[tag][np.isin(values[column][rows[tag]], markers)]] = np.nan
        if tag and may_have_thousands(table, numbers := values[column][rows[tag]]):
            part = _as_table(table, name, np.asarray(table.text(column))[rows[tag]], rows[tag])
            refuse_thousands(part, [0], numbers[None])
    if empty := [
        name for name, (tag, at) in names.items() if tag and np.isnan(values[at][rows[tag]]).all()
    ]:
        warn(f"The tags {listed(empty)} have rows, but no value in any.", ReadingWarning)
    if columns.unit is not None:
        for name, (tag, _) in names.items():
            if tag and (unit := find_stated_unit(table, columns.unit, name, rows[tag])):
                units[fold(name)] = unit
    return values, {name: unit for name, unit in units.items() if unit}


def _as_table(table: Table, name: str, cells: np.ndarray, rows: np.ndarray) -> Table:
    head = [[spell(cell)] for cell in cells[:HEAD_ROWS]]
    frame = pd.DataFrame(cells, dtype=object)
    marks = table.decimal, table.is_decimal_stated
    return Table(frame, [name], table.lines[rows], head, (), *marks, missing=table.missing)


def find_stated_unit(table: Table, column: int, name: str, rows: np.ndarray) -> str:
    """Return what a column of units says in a tag's rows, and refuse a change."""
    cells = table.text(column)[rows]
    first, *others = [unit for unit in cells.unique() if unit] or [""]
    if others := [unit for unit in others if not is_same_unit(first, unit)]:
        place = table.place(rows[np.argmax(cells == others[0])])
        raise ValueError(
            f"{place}: the tag {name!r} is in {others[0]!r}, but was in {first!r}. If "
            f"{table.call(column)} names machines rather than units, say so (--id-column)"
        )
    return first
