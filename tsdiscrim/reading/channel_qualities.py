"""Columns of qualities in a table that has a column for each channel."""

import re
from collections.abc import Sequence

import numpy as np

from tsdiscrim.data.headings import is_value
from tsdiscrim.reading import quantities
from tsdiscrim.reading.layout import Layout, Quality
from tsdiscrim.reading.qualities import (
    MOST_WORDS,
    find_bad_rows,
    find_good_words,
    is_good,
    is_headed_as_quality,
    is_stated,
)
from tsdiscrim.reading.table import Table
from tsdiscrim.support.text import fold, is_number

_WORDS = {"quality", "q", "status", "statuscode", "flag"}
_UNIT_WORDS = {"unit", "units", "uom"}


def find_qualities(
    table: Table, candidates: Sequence[int], channels: Sequence[int], stored: Layout
) -> tuple[Quality, ...]:
    """Return those of some columns that say whether the readings of others are good.

    A single one that names no other speaks of all `channels`.
    """
    if not table.headings:
        return stored.qualities if table.width == stored.width else ()
    known = {fold(stored.headings[old.column]): old.good for old in stored.qualities}
    by_sensor: dict[str, list[int]] = {}
    for column, heading in enumerate(
        table.headings if any(map(_is_headed, table.headings)) else ()
    ):
        if not _is_headed(heading) and (sensor := _name_sensor(heading)):
            by_sensor.setdefault(sensor, []).append(column)

    found: dict[int, Sequence[str]] = {}
    for column in candidates:
        key = table.keys[column]
        is_stated_quality = is_stated(table, column) and (  # not a channel's own marker
            _is_headed(key) or is_headed_as_quality(key) or _holds_marks(table, column)
        )
        if key in known or is_stated_quality:
            words = {fold(str(table.name(column))): known[key]} if key in known else {}
            found[column] = find_good_words(table, column, words)
        elif key and _holds_units(table, column, by_sensor):  # any other unit is as bad
            found[column] = [fold(next(filter(None, table.text(column).categories), ""))]
        elif key and _holds_truths(table, column, by_sensor):
            found[column] = ["true"]
        elif key and _holds_qualities(table, column, by_sensor, stored):
            found[column] = find_good_words(table, column, {}) or [
                *filter(is_good, table.text(column).categories)
            ]

    others = [column for column in channels if column not in found]
    # Those that name no channel follow their own, unless the first has none before it.
    side = 1 if min(found, default=0) < min(others, default=0) else -1
    qualities = []
    for column, good in found.items():
        named = by_sensor.get(_name_sensor(table.headings[column]))
        marked = named or ([column + side] if len(found) > 1 else others)
        marked = [channel for channel in marked if channel not in found]
        qualities.append(Quality(column, tuple(sorted({"", *good})), tuple(marked)))
    return tuple(qualities)


def _split(heading: str) -> list[str]:
    """Return a heading's words, without a unit in brackets."""
    bare = re.sub(r"[(\[](?!quality|status).*", "", heading[:200], flags=re.IGNORECASE)
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", bare)))


def _is_headed(heading: str) -> bool:
    return not (_WORDS | _UNIT_WORDS).isdisjoint(_split(heading))


def _name_sensor(heading: str) -> str:
    """Return what a.value and a.quality have in common."""
    words = [word for word in _split(heading) if not is_value(word) and word not in ("v", "code")]
    return " ".join(word for word in words if word not in _WORDS | _UNIT_WORDS)


def _holds_marks(table: Table, column: int) -> bool:
    return not any(map(quantities.is_value, table.text(column).categories))


def _holds_units(table: Table, column: int, by_sensor: dict[str, list[int]]) -> bool:
    heading = table.headings[column]
    sensor = _name_sensor(heading)
    is_headed = not _UNIT_WORDS.isdisjoint(_split(heading))
    return is_headed and sensor in by_sensor and _holds_marks(table, column)


def _holds_truths(table: Table, column: int, by_sensor: dict[str, list[int]]) -> bool:
    heading = table.headings[column]
    is_headed = _split(heading)[-1:] in (["q"], ["quality"]) and _name_sensor(heading) in by_sensor
    return is_headed and set(map(fold, table.text(column).categories)) <= {"true", "false", ""}


def _holds_qualities(
    table: Table, column: int, by_sensor: dict[str, list[int]], stored: Layout
) -> bool:
    """Tell qualities from a pump's status, the air's quality, or that of a product."""
    if _WORDS.isdisjoint(_split(table.headings[column])):
        return False
    cells = table.text(column).categories
    if len(cells) > MOST_WORDS:
        return False
    if any(is_number(cell) and is_good(cell) for cell in cells):
        return True
    is_one_of_many = table.keys.count(table.keys[column]) > 1
    has_channel = _name_sensor(table.headings[column]) in by_sensor
    has_verdicts = any(fold(cell).startswith(("good", "bad")) for cell in cells)
    may_be_labels = stored.kind is None and "" not in cells
    if has_verdicts and not may_be_labels:
        return True
    return (has_channel or is_one_of_many) and (has_verdicts or "quality" in table.keys[column])


def find_bad_cells(table: Table, layout: Layout) -> dict[int, np.ndarray]:
    """Mark the rows that are not good, for each column of samples or labels that has any."""
    used = {*layout.samples, layout.position("label")}
    qualities = [quality for quality in layout.qualities if used.intersection(quality.channels)]
    marked = find_bad_rows(table, {quality.column: quality.good for quality in qualities})
    is_bad: dict[int, np.ndarray] = {}
    for quality in qualities:
        for column in quality.channels if quality.column in marked else ():
            is_bad[column] = marked[quality.column] | is_bad.get(column, False)
    return is_bad


def find_units(table: Table, layout: Layout) -> dict[int, str]:
    """Return the first unit of each channel that has a column of units beside it."""
    units: dict[int, str] = {}
    for quality in layout.qualities if table.headings else ():
        if not _UNIT_WORDS.isdisjoint(_split(table.headings[quality.column])):
            unit = next(filter(None, table.text(quality.column).categories), "")
            units |= dict.fromkeys(quality.channels, unit)
    return units
