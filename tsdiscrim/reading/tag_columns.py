"""The roles of the columns in a table of tag, time and value."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsdiscrim.data import headings
from tsdiscrim.data.date_and_time import are_days
from tsdiscrim.reading.clocks import find_clocks
from tsdiscrim.reading.date_columns import (
    find_hours,
    pair_date_and_time,
    refuse_half_days,
    refuse_mixed_zones,
    refuse_unjoined_dates,
)
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.options import Column, FileOptions
from tsdiscrim.reading.qualities import find_good_words, is_good, is_quality
from tsdiscrim.reading.quantities import STATES, check_units, find_unit, is_value, unit_in_brackets
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.reading.tag_names import split_columns
from tsdiscrim.support.arrays import share_of_changes
from tsdiscrim.support.checks import MAX_CHANNELS, check_size
from tsdiscrim.support.question import Answer, Question
from tsdiscrim.support.text import fold, listed


@dataclass(frozen=True)
class TagColumns:
    """Positions in a table of tags."""

    tag: int
    prefixes: tuple[int, ...]
    """The columns whose cells stand before those of `tag` in its name."""
    time: int
    date: int | None
    keys: dict[str, int]
    """The "id", the "group" and the "label", where columns hold them."""
    values: tuple[int, ...]
    qualities: dict[int, list[str]]
    """For each column that says whether a row's values are good, the words for yes."""
    descriptions: tuple[int, ...]
    """Columns that are the same in all rows of a tag, such as its unit or its machine."""
    unit: int | None
    unused: tuple[int, ...]
    """Descriptions, counters and other clocks, which nobody asked to leave out."""

    def channel_name(self, table: Table, tag: str, column: int) -> str:
        """Name the channel for a tag's values in a column."""
        return tag if len(self.values) == 1 else f"{tag} {table.name(column)}"


def with_trainings_headings(table: Table, stored: Layout) -> Table:
    """Give a table without a header that of the training's, if it is as wide."""
    if table.headings or stored.tags is None or len(stored.tags.headings) != table.width:
        return table
    return replace(table, headings=list(stored.tags.headings))


def find_tag_columns(table: Table, options: FileOptions, stored: Layout) -> TagColumns:
    """Give out the roles. An option for a column that the table lacks may name a tag."""
    assert options.channel_column is not None
    *prefixes, tag = map(table.locate, split_columns(table, options.channel_column))
    tags = table.filled_text(tag, "tag").categories
    check_size("the number of tags", len(tags), MAX_CHANNELS)

    def locate(column: Column | None) -> int | None:
        """Return None for a tag, and for a column of the training's that is gone."""
        if column is None or column in tags or not table.has(column):
            return None
        return table.locate(column)

    def recall(role: str) -> int | None:
        if (stated := options.column(role)) is None:
            return locate(stored.form.get(f"{role}_column"))
        return locate(stated) if role == "label" else table.locate(stated)

    known = {} if stored.tags is None else stored.tags.good
    # What the training heeded as a quality was left out only as a tag of that name.
    recalled = [at for at in stored.form.get("ignore_columns", ()) if fold(str(at)) not in known]
    named = [*options.ignore_columns, *recalled]
    taken = {tag, *prefixes, *map(locate, named)}
    keys = {role: at for role in ("id", "group", "label") if (at := recall(role)) is not None}
    for column in set(table.headed(*headings.LABEL_NAMES)) - taken - set(keys.values()):
        if options.label_column is None:
            keys.setdefault("label", column)
    free = [at for at in range(table.width) if at not in taken and at not in keys.values()]

    clocks = find_clocks(table, free)
    clocks.sort(key=lambda column: _rank_clock(table, column))
    if (time := recall("time")) is None and not clocks:
        raise ValueError("a table of tags needs a clock; name its column (--time-column)")
    time = clocks[0] if time is None else time
    if time == tag:
        raise ValueError("channel_column and time_column must be different columns")
    others = [column for column in [*clocks, *find_hours(table, free)] if column != time]
    date, time = pair_date_and_time(table, time, others) or (None, time)
    refuse_half_days(table, time, free)
    if date is None:
        refuse_unjoined_dates(table, time, [column for column in free if column != time])
    unstated = set(free) - {time, date}
    refuse_mixed_zones(table, time, sorted(unstated))
    free = [column for column in free if column not in (time, date, *clocks)]

    row_keys = [column for column in (tag, date, time, *keys.values()) if column is not None]
    kept = [at for at in map(locate, options.keep_columns) if at is not None]
    plain = [column for column in free if not _marks_readings(table, column)] or free
    values = _recall_values(table, stored) or _find_values(table, tag, row_keys, plain, kept)
    _check_headed_unit(table, values, stored)
    rest = [column for column in free if column not in values]
    unit = next((column for column in rest if _holds_units(table, column)), None)
    qualities, descriptions = {}, []
    for column in rest:
        if good := find_good_words(table, column, known):
            # An empty cell passes only if some tag is seldom marked, as one that is computed.
            shares = pd.Series(table.text(column) != "").groupby(table.text(tag).codes).mean()
            takes_empty = shares.min() < 1 / 2 and not known
            qualities[column] = sorted({"", *good}) if takes_empty else good
        elif column != unit and not _numbers_rows(table, column) and _varies(table, tag, column):
            raise _ask_about(table, column, [*prefixes, tag], row_keys, keys)
        elif column == unit or not _numbers_rows(table, column):
            descriptions.append(column)
    unused = tuple(sorted(unstated - {*values, *qualities, unit}))
    return TagColumns(
        tag,
        tuple(prefixes),
        time,
        date,
        keys,
        tuple(values),
        qualities,
        tuple(descriptions),
        unit,
        unused,
    )


def _marks_readings(table: Table, column: int) -> bool:
    cells = table.first_cells(column)
    has_verdicts = any(map(is_good, cells)) and not any(map(is_value, cells))
    return has_verdicts or is_quality(table, column)


def _rank_clock(table: Table, column: int) -> tuple[int, ...]:
    """Put the finest clock of the measurements first."""
    cells, n_times = table.first_cells(column), table.frame[column].nunique()
    is_coarse = n_times < 2 or are_days(cells)
    # Dates say what they mean, while a historian's numbers may count anything.
    lateness = headings.is_arrival(table.keys[column]) - headings.is_of_source(table.keys[column])
    return is_coarse, lateness, -n_times, as_numbers(cells).size


def _recall_values(table: Table, stored: Layout) -> list[int]:
    if stored.tags is None:
        return []
    names = stored.tags.headings
    if not names:
        return [at for at in stored.tags.values if at < table.width]
    found = [table.headed(fold(names[at])) for at in stored.tags.values if at < len(names)]
    return [columns[0] for columns in found] if all(found) else []


def _check_headed_unit(table: Table, values: list[int], stored: Layout) -> None:
    """Refuse values headed with another unit than in training, as in Value (°F)."""
    tags = stored.tags
    if tags is None or not (tags.headings and table.headings) or len(values) != 1:
        return
    heading, usual = table.headings[values[0]], tags.headings[tags.values[0]]
    if unit := unit_in_brackets(heading):
        check_units({heading: unit}, {heading: unit_in_brackets(usual)}, ())


def _find_values(
    table: Table, tag: int, row_keys: list[int], free: list[int], kept: list[int]
) -> list[int]:
    """Return the columns that are headed as values, or else those whose numbers vary."""
    numeric = [
        column
        for column in free
        if any(map(is_value, table.first_cells(column))) and not _numbers_rows(table, column)
    ]
    headed = [column for column in free if headings.is_value(table.keys[column])]
    varying = [column for column in numeric if _varies(table, tag, column)]
    for column in varying if headed else ():
        if column not in headed and column not in kept:
            name = table.name(column)
            if headings.is_clock_part(table.keys[column]):
                raise Question(
                    f"{table.call(column)} seems to be a part of the clock, which is not joined. "
                    "Save the whole time in one column; or if the rest will do, leave it out",
                    {"ignore_columns": (name,)},
                    {"keep_columns": (name,)},
                )
            as_id: Answer = {"id_column": name}
            others: list[Answer] = [{"ignore_columns": (name,)}, {"keep_columns": (name,)}]
            if find_unit(table.first_cells(headed[0])) in STATES:  # they may be the measurements
                others.reverse()
            raise Question(
                f"{table.call(column)} has numbers that vary, beside {table.call(headed[0])}",
                *([as_id, *others] if _parts_rows(table, column, row_keys) else [*others, as_id]),
            )
    # Where each type of value has a column, one may hold only tags that never changed.
    if varying and not headed:
        is_empty = np.all([table.text(column) == "" for column in varying], axis=0)
        varying += [at for at in numeric if at not in varying and _fills_in(table, at, is_empty)]
        _query_constants(table, [at for at in numeric if at not in (*varying, *kept)])
    values = sorted({*(headed or varying or numeric or free[:1]), *kept})
    if not values:
        raise ValueError("it has no column of values beside the tags and the times")
    return values


def _query_constants(table: Table, columns: list[int]) -> None:
    """Ask about numbers that are constant for each tag, unless they are headed as its id."""
    keys = table.keys
    fields = [
        at for at in columns if not (headings.is_tag(keys[at]) or headings.find_key(keys[at]))
    ]
    if names := tuple(map(table.name, fields)):
        raise Question(
            f"the numbers in {listed(names)} are constant for each tag, and may be readings that "
            "have not changed yet, or describe it",
            {"keep_columns": names},
            {"ignore_columns": names},
        )


def _fills_in(table: Table, column: int, is_empty: np.ndarray) -> bool:
    """Return whether a column has values only in rows that would otherwise have none."""
    return bool(is_empty[table.text(column) != ""].all())


def _holds_units(table: Table, column: int) -> bool:
    cells = set(table.first_cells(column)) - {""}
    is_headed = headings.is_unit("".join(table.headings[column:][:1]))
    has_degrees = any(cell.startswith("°") for cell in cells)
    return (is_headed or has_degrees) and not as_numbers(cells).size


def _numbers_rows(table: Table, column: int) -> bool:
    is_index = bool(table.headings) and table.keys[column] in ("", "unnamed: 0", "id")
    heading = "index" if is_index else table.keys[column]
    return headings.is_counter(heading, as_numbers(table.first_cells(column)))


def _varies(table: Table, tag: int, column: int) -> bool:
    """Return whether a column differs between the rows of a tag, as no description of it does."""
    cells = table.frame[column].groupby(table.text(tag).codes)
    return bool((cells.nunique() > 1).any())


def _parts_rows(table: Table, column: int, row_keys: list[int]) -> bool:
    """Return whether a column alternates within a tag, or parts rows of one time, as ids would."""
    tags = table.text(row_keys[0])
    n_tags = pd.Series(tags.codes).groupby(table.text(column).codes).nunique()
    if n_tags.max() == 1 < len(tags.categories):  # as InfluxDB numbers its series
        return False
    is_repeat = table.frame.duplicated(row_keys) & ~table.frame.duplicated([*row_keys, column])
    cells = table.text(column)
    ranks = [pd.factorize(np.asarray(table.text(at)), sort=True)[0] for at in row_keys]
    in_order = cells.codes[np.lexsort(ranks[::-1])]  # by tag, then by time
    takes_turns = share_of_changes(in_order) > 0.3 and 10 * len(cells.categories) < len(table)
    return bool(takes_turns or is_repeat.mean() > 0.2)


def _ask_about(
    table: Table, column: int, of_tags: list[int], row_keys: list[int], keys: dict[str, int]
) -> Question:
    """Ask about a column that varies within a tag, and may tell machines apart."""
    name, cells = table.name(column), table.text(column)
    as_ids: list[Answer] = [] if "id" in keys else [{"id_column": name}]
    joined = "+".join(str(table.name(at)) for at in sorted([*of_tags, column]))
    if is_likely_id := _parts_rows(table, column, row_keys):
        as_ids.insert(int(not headings.is_tag(table.keys[column])), {"channel_column": joined})
    others: list[Answer] = [{"ignore_columns": (name,)}]
    words = cells.value_counts().sort_values(ascending=False, kind="stable").index.tolist()
    if len(words) == 2 and words[1]:  # the rarer may mark bad readings
        others.append({"missing": (f"{name}={words[1]}",)})
    if "label" not in keys:
        others.append({"label_column": name})
    return Question(
        f"{table.call(column)} varies within a tag, with {listed(cells.categories.tolist(), 4)}",
        *([*as_ids, *others] if is_likely_id else [*others, *as_ids]),
    )
