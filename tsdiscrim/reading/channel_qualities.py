"""Columns of qualities, or of units, in a table that has a column for each channel."""

import re
from collections.abc import Sequence

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.headings import BAD_IF_TRUE, GOOD_IF_TRUE, QUALITY_WORDS, UNIT_WORDS, words_in
from tsdiscrim.reading import qualities, quantities
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.qualities import Quality
from tsdiscrim.reading.table import Table
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number

_NO_SENSOR = {*QUALITY_WORDS, *UNIT_WORDS, "v", "code", "symbol", "opc", "is"}
_OPC_GOOD = "192"
_OPC_CODES = {*range(32), *range(64, 96), *range(192, 196), *range(216, 220)}


def find_qualities(
    table: Table, candidates: Sequence[int], channels: Sequence[int], stored: Layout
) -> tuple[Quality, ...]:
    """Return those of some columns that say whether the readings of others are good."""
    if not table.headings:
        return stored.qualities if table.width == stored.width else ()
    known = {fold(stored.headings[old.column]): old.good for old in stored.qualities}
    headed = [at for at, name in enumerate(table.headings) if headings.names_quality_or_unit(name)]
    plain = _match_whole_names(table, headed)
    headed = sorted(set(headed).difference(*plain.values()))  # Q may be a flow
    named = _match_by_name(table, headed) | plain
    found: dict[int, Sequence[str]] = {}
    units = {at for at in headed if _names_unit(table.headings[at])}
    bare = [at for at in headed if at not in units and not _name_sensor(table.headings[at])]
    values = [at for at in channels if at not in headed]
    repeated = [at for at in units if table.keys[at] in UNIT_WORDS]
    if len(repeated) > 1 or (len(values) == 1 and table.frame[repeated].nunique().sum() == 1):
        named |= {at: [at - 1] for at in repeated if at - 1 in values}
    if len(values) == 1 and headings.is_value(table.keys[values[0]]):  # the export of one tag
        named |= dict.fromkeys(bare, values)
    for column in candidates:
        if column in units:
            has_words = table.keys[column] in known or _has_units(table, column)
            if has_words and named[column]:
                first = list(filter(None, table.text(column).categories))[:1]
                found[column] = first or known.get(table.keys[column], ())
        elif (old := known.get(table.keys[column])) or _is_stated(table, column, column in named):
            words = {fold(str(table.name(column))): old} if old else {}
            found[column] = qualities.find_good_words(table, column, words)
        elif column in named:
            is_lone = len(headed) == 1 and stored.kind is None
            if good := _find_good_words(table, column, bool(named[column]), is_lone):
                found[column] = good
            elif column in bare and stored.kind is None:
                _query_truths(table, column)

    if any(_OPC_GOOD in good for good in found.values()):  # so no other code is, though constant
        found |= {at: [_OPC_GOOD] for at, good in found.items() if _is_other_code(table, at, good)}

    unnamed = [column for column in found if not named.get(column)]
    marked = named | _match_by_place(table, unnamed, [at for at in channels if at not in found])
    return tuple(
        Quality(column, tuple(sorted({"", *good})), tuple(marked[column]), column in units)
        for column, good in found.items()
    )


def _query_truths(table: Table, column: int) -> None:
    """Ask about True and False below a heading such as Good, which names no channel."""
    word, name = words_in(table.headings[column])[-1], table.name(column)
    marks = set(map(fold, table.text(column).categories)) - {""}
    if word in GOOD_IF_TRUE | BAD_IF_TRUE and marks and marks <= {"true", "false"}:
        raise Question(
            f"{table.call(column)} may say whether each row's readings are good",
            {"missing": (f"{name}={word in BAD_IF_TRUE}",)},
            {"keep_columns": (name,)},
            {"label_column": name},
        )


def _names_unit(heading: str) -> bool:
    """Return whether a heading is of units, as Q_unit is and Unit 1 Quality is not."""
    fields = [word for word in words_in(heading) if word in QUALITY_WORDS | UNIT_WORDS]
    return fields[-1] in UNIT_WORDS


def _name_sensor(heading: str) -> tuple[str, ...]:
    """Return the words that a.value and a.quality have in common."""
    words = (word for word in words_in(heading) if not headings.is_value(word))
    return tuple(word for word in words if word not in _NO_SENSOR)


def _match_whole_names(table: Table, headed: list[int]) -> dict[int, list[int]]:
    """Return the channel of each heading that only adds a word to its name, as V.quality does."""
    channels: dict[tuple[str, ...], list[int]] = {}
    for column, heading in enumerate(table.headings if headed else ()):
        words = words_in(heading)
        has_field = len(words) > 1 and headings.is_value(words[-1])
        channels.setdefault(tuple(words[:-1] if has_field else words), []).append(column)
    matches = {}
    for column in headed:
        words = words_in(re.sub(r"[(\[]", " ", table.headings[column]))
        for field, name in ((words[-1], words[:-1]), (words[0], words[1:])):
            if field in QUALITY_WORDS | UNIT_WORDS and name and tuple(name) in channels:
                matches[column] = channels[tuple(name)]
                break
    return matches


def _match_by_name(table: Table, headed: list[int]) -> dict[int, list[int]]:
    """Return for each of some columns the others of its sensor, as a.PV is for Quality (a)."""
    exact: dict[tuple[str, ...], list[int]] = {}
    by_start: dict[tuple[str, ...], list[int]] = {}
    for column in sorted(set(range(len(table.headings))) - set(headed)) if headed else ():
        words = _name_sensor(table.headings[column])
        exact.setdefault(words, []).append(column)
        by_start.setdefault(words[:-1], []).append(column)

    matches = {}
    for column in headed:
        heading = table.headings[column]
        sensor = _name_sensor(heading) or _name_sensor(re.sub(r"[(\[]", " ", heading))
        matches[column] = (exact.get(sensor) or by_start.get(sensor, [])) if sensor else []
        if not sensor and fold(heading) in UNIT_WORDS and table.frame[column].nunique() == 1:
            matches[column] = exact.get((), [])  # of a plain value; several units may be machines
    return matches


def _match_by_place(table: Table, columns: list[int], channels: list[int]) -> dict[int, list[int]]:
    """Return the channels of qualities that name none: all, or else the one beside each."""
    if len(columns) <= 1:
        return dict.fromkeys(columns, channels)
    # What is no quality may be the labels, or a channel that is left out.
    for side in (-1, 1) if columns[0] > min(channels, default=0) else (1,):
        if all(at + side not in columns and at + side < table.width for at in columns):
            return {at: [at + side] for at in columns}
    if len(columns) == len(channels):
        return {at: [channel] for at, channel in zip(columns, channels, strict=True)}
    names = tuple(map(table.name, columns))
    raise Question(
        f"{table.call(columns[0])} seems to mark bad readings, but does not say whose. Head it "
        "like its channel, as in 'a.quality'; or let all readings count",
        {"ignore_columns": names},
    )


def _is_other_code(table: Table, column: int, good: Sequence[str]) -> bool:
    """Return whether a column's quality passes only for being the one code that it ever has."""
    is_constant = len(table.text(column).categories) == 1 and "valid" not in table.keys[column]
    return is_constant and all(word.isdecimal() and int(word) in _OPC_CODES for word in good)


def _is_stated(table: Table, column: int, is_headed: bool) -> bool:
    """Return whether the like of a=1 is stated as missing, and is not a channel's own marker."""
    return qualities.is_stated(table, column) and (
        is_headed or headings.is_quality(table.keys[column]) or _has_no_value(table, column)
    )


def _has_units(table: Table, column: int) -> bool:
    cells = table.text(column).categories
    return any(cells) and len(cells) <= qualities.MOST_WORDS and _has_no_value(table, column)


def _has_no_value(table: Table, column: int) -> bool:
    return not any(map(quantities.is_value, table.text(column).categories))


def _find_good_words(table: Table, column: int, has_channel: bool, is_lone: bool) -> Sequence[str]:
    """Return none for a pump's status, the air's quality, or that of a product.

    One that `is_lone` in a training file may be its labels.
    """
    words, cells = words_in(table.headings[column]), table.text(column).categories
    marks = [fold(cell) for cell in cells if cell]
    if len(cells) > qualities.MOST_WORDS:
        return ()
    if has_channel and words[-1] in BAD_IF_TRUE and set(marks) <= {*qualities.YES, *qualities.NO}:
        return qualities.NO
    if has_channel and words[-1] in GOOD_IF_TRUE and marks and set(marks) <= {"true", "false"}:
        return ["true"]

    codes = [float(mark.replace(",", ".")) for mark in marks if is_number(mark)]
    has_codes = 192 in codes and _OPC_CODES.issuperset(codes)
    has_verdicts = any(mark.startswith(("good", "bad")) for mark in marks)
    may_be_labels = is_lone and not has_channel and "" not in cells
    is_of_opc_ua = table.headings[column].endswith("StatusCode")
    is_plain = has_channel and (is_of_opc_ua or not {"quality", "qc", "valid"}.isdisjoint(words))
    has_only_faults = "" in cells and _are_faults(table, column, marks, has_channel)
    if has_codes or is_plain or has_only_faults or (has_verdicts and not may_be_labels):
        usual = list(filter(qualities.is_good, marks))
        return qualities.find_good_words(table, column, {}) or usual or ["good"]
    return ()


def _are_faults(table: Table, column: int, marks: list[str], has_channel: bool) -> bool:
    """Return whether the words in a column that is empty elsewhere tell of bad readings."""
    if not has_channel:  # a mark for the whole row must be plain, as it may be an event's
        return not _name_sensor(table.headings[column]) and all(map(qualities.is_bad, marks))
    is_rare = 2 * np.count_nonzero(table.text(column) != "") < len(table)
    is_flag = is_rare or "flag" in words_in(table.headings[column])
    return any(map(qualities.is_bad, marks)) or (is_flag and _has_no_value(table, column))


def find_bad_cells(table: Table, layout: Layout) -> dict[int, np.ndarray]:
    """Mark the rows that are not good, for each column of samples or labels that has any."""
    used = {*layout.samples, layout.position("label")}
    heeded = [quality for quality in layout.qualities if used.intersection(quality.channels)]
    marked = qualities.find_bad_rows(table, heeded)
    is_bad: dict[int, np.ndarray] = {}
    for quality in heeded:
        for column in quality.channels if quality.column in marked else ():
            is_bad[column] = marked[quality.column] | is_bad.get(column, False)
    return is_bad


def find_units(layout: Layout) -> dict[int, str]:
    """Return the first unit of each channel that has a column of units beside it."""
    return {
        channel: max(quality.good)  # which also has the empty cell
        for quality in layout.qualities
        if quality.is_unit
        for channel in quality.channels
    }
