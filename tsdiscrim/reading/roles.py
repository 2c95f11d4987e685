"""Deciding a table's `Layout`: what a row is, and each column's role.

What is stated counts first, then what the training data had, then conventional headings. Contents
decide nothing that they leave open: where they contradict this reading, `doubts` asks.
"""

import re
from dataclasses import replace

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.reading import doubts
from tsdiscrim.reading.channel_qualities import find_qualities
from tsdiscrim.reading.clocks import are_durations, check_second_clocks, find_clocks
from tsdiscrim.reading.date_columns import (
    find_hours,
    is_zone,
    pair_date_and_time,
    refuse_half_days,
    refuse_unjoined_dates,
)
from tsdiscrim.reading.label_column import find_label_column
from tsdiscrim.reading.layout import STATED, Expected, Layout
from tsdiscrim.reading.options import LONG, RECORDING, ROLES, WIDE, FileOptions
from tsdiscrim.reading.qualities import Quality
from tsdiscrim.reading.table import NARROW, Table, as_numbers, holds_text
from tsdiscrim.reading.tag_doubts import query_ids, query_tags
from tsdiscrim.support.arrays import share_of_changes
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold

_AS_IN_TRAINING = "the training data had it so"
_HEADED = "it is headed so"


def decide_layout(table: Table, options: FileOptions, expected: Expected) -> Layout:
    """Return how a table is to be read."""
    roles = _Roles(table, options, expected)
    kind, reason = _decide_kind(table, roles, options, expected)
    if kind == WIDE:
        _finish_wide(table, roles, options, expected)
    else:
        _finish_long(table, roles, options, expected)
        is_several = "id" in roles.columns or options.captures
        if options.layout == LONG and not is_several:
            raise ValueError("a long table needs ids (id_column, --id-column), or --captures")
        kind = LONG if is_several else RECORDING
    if not (samples := roles.free()):
        raise ValueError("it has no column of samples; is the separator a tab, comma or semicolon?")
    layout = Layout(
        kind,
        table.width,
        tuple(table.headings),
        columns=dict(roles.columns),
        ignored=tuple(roles.ignored),
        samples=tuple(samples),
        qualities=roles.qualities,
        reasons={"kind": reason} | roles.reasons,
        is_label_certain=roles.is_label_certain,
    )
    return _with_channels(table, layout, expected) if kind == WIDE else layout


class _Roles:
    """The roles that are given out so far, starting with those that do not depend on the kind."""

    def __init__(self, table: Table, options: FileOptions, expected: Expected) -> None:
        self._table = table
        self.columns: dict[str, int] = {}
        self.ignored: list[int] = []
        self.reasons: dict[str, str] = {}
        self.qualities: tuple[Quality, ...] = ()
        exact = set(expected.names) & set(table.headings)  # a channel Ts is not the clock ts
        known = table.headed(*(fold(name) for name in expected.names if name not in exact))
        known += [column for column, heading in enumerate(table.headings) if heading in exact]
        self.kept = {*map(table.locate, options.keep_columns), *known}
        for column in expected.layout.form.get("keep_columns", ()):
            is_named = isinstance(column, str) and fold(column) in table.keys
            if is_named or (table.width == expected.layout.width and table.has(column)):
                self.kept.add(table.locate(column))

        for role in ROLES:
            if (column := options.column(role)) is None:
                continue
            # Of a folder's files, some may lack the labels.
            if role != "label" or not expected.recording or table.has(column):
                self.give(role, table.locate(column), STATED)
        for column in options.ignore_columns:
            self.ignore(table.locate(column), STATED)
        stated = *options.ignore_columns, *expected.layout.form.get("ignore_columns", ())
        self.left_out = (
            {at for at in range(table.width) if table.is_named(at, stated)} if stated else set()
        )
        if table.headings or table.width != expected.n_channels:
            self._recall(expected.layout)
        self.is_label_certain = "label" in self.columns
        if table.annotations is not None and "label" not in self.columns:
            self.give("label", table.annotations, "it holds the annotations")
        self.give_by_heading("id", "id")
        self.give_by_heading("label", *headings.LABEL_NAMES)

    def _recall(self, stored: Layout) -> None:
        table = self._table
        taken = {*self.columns.values(), *self.ignored, *self.kept}
        recalled, ignored = stored.recall(table.headings, table.width)
        for role, column in recalled.items():
            if role not in self.columns and table.locate(column) not in taken:
                self.give(role, table.locate(column), _AS_IN_TRAINING)
        for column in set(map(table.locate, ignored)) - taken:
            self.ignore(column, _AS_IN_TRAINING)

    def give(self, role: str, column: int, reason: str) -> None:
        self.columns[role], self.reasons[role] = column, reason

    def ignore(self, column: int, reason: str) -> None:
        self.ignored.append(column)
        self.reasons[str(column)] = reason

    def give_by_heading(self, role: str, *keys: str) -> None:
        if role in self.columns:
            return
        taken = {*self.ignored, *self.columns.values(), *self.kept}
        if role == "id":  # ids may be the groups as well
            taken.discard(self.columns.get("group", -1))
        columns = [column for column in self._table.headed(*keys) if column not in taken]
        if len(columns) > 1:
            (a, b), names = columns[:2], self._table.headings
            raise Question(
                f"columns {a} and {b} are headed {names[a]!r} and {names[b]!r}, and either may "
                f"hold the {role}s",
                *({f"{role}_column": x, "ignore_columns": (y,)} for x, y in ((a, b), (b, a))),
            )
        if columns:
            self.give(role, columns[0], _HEADED)

    @property
    def row_index(self) -> int | None:
        """The unnamed index that pandas and R write, if it has no role."""
        is_unnamed = self._table.headings and self._table.keys[0] in ("", "unnamed: 0")
        is_taken = 0 in (*self.columns.values(), *self.ignored, *self.kept)
        return 0 if is_unnamed and not (is_taken or self._table.are_channels) else None

    def free(self) -> list[int]:
        """Return the columns without a role."""
        taken = {*self.columns.values(), *self.ignored, self.row_index}
        return [column for column in range(self._table.width) if column not in taken]

    def open(self) -> list[int]:
        """Return the free columns that are not known to be samples."""
        return [column for column in self.free() if column not in self.kept]


def _decide_kind(
    table: Table, roles: _Roles, options: FileOptions, expected: Expected
) -> tuple[str, str]:
    """Return `WIDE`, or else that time runs down the rows; and why."""
    stored, free = expected.layout, roles.free()
    if options.layout or options.captures:
        return options.layout or LONG, STATED
    if "time" in roles.columns or table.are_channels:
        return RECORDING, "it has a column of times"
    if expected.in_folder:
        return (WIDE, "it has one row") if len(table) == 1 else (RECORDING, "it is in a folder")
    if stored.kind and table.width - (stored.width or 0) in (0, -1) and table.width > 1:
        return stored.kind, _AS_IN_TRAINING
    if stored.form.get("layout") == WIDE and table.width > NARROW:
        return WIDE, _AS_IN_TRAINING
    if expected.recording:
        if len(table) == 1:
            return WIDE, "it has one row"
        if expected.n_channels is None and not find_clocks(table, free):
            doubts.query_buffers(table, roles.open())
        return RECORDING, "a detector takes a file for one recording"
    if stored.kind != WIDE and (
        len(free) > 1 < (expected.n_channels or 1) or _has_all(table, expected)
    ):
        return RECORDING, "it has the model's channels"
    if table.width == 1 and as_numbers(table.first_cells(0)).size:
        return RECORDING, "it has one column"
    if table.width < min(expected.window or 0, NARROW, len(table)):
        return RECORDING, "a row is shorter than the window"
    numbered = [table.keys[column] for column in free if table.keys[column][-1:].isdecimal()]
    is_few = len(free) <= NARROW or (all(table.keys[1:]) and 2 * len(numbered) < len(free))
    if (
        "id" not in roles.columns
        and is_few
        and not (len(numbered) > 3 and headings.are_numbered(numbered))
    ):
        candidates = [*roles.open(), 0] if roles.row_index == 0 else roles.open()
        if len(free) > 1 and find_clocks(table, candidates):
            return RECORDING, "it has a clock, and a few named columns"
        if _has_axes([table.keys[column] for column in free]):
            return RECORDING, "its columns are headed as axes"
    return WIDE, "nothing shows that time runs down the rows"


def _has_all(table: Table, expected: Expected) -> bool:
    return len(expected.names) == 1 and bool(table.headed(fold(expected.names[0])))


def _has_axes(keys: list[str]) -> bool:
    """Return whether headings name axes, as x and y or acc_x and acc_y do, and are not numbered."""
    places = ((key, match.start()) for key in keys for match in re.finditer("x", key))
    has_pair = any(f"{key[:at]}y{key[at + 1 :]}" in keys for key, at in places)
    return has_pair and _count_interleaved(keys) == 1


def _finish_long(table: Table, roles: _Roles, options: FileOptions, expected: Expected) -> None:
    """Give out the clock, and leave out what is plainly no channel."""
    keyed = [roles.columns[role] for role in ("id", "time", "label") if role in roles.columns]
    if len(set(keyed)) < len(keyed):
        raise ValueError("id_column, time_column and label_column must be different columns")
    if table.are_channels:
        doubts.query_keys(table, roles.open(), roles.columns, is_wide=False, keys=["label"])
        return
    _give_clock(table, roles)
    are_ids_open = roles.reasons.get("id") == _HEADED and expected.n_channels is None
    if are_ids_open and "time" in roles.columns and "label" not in roles.columns:
        query_ids(table, roles.open(), roles.columns)
    try:
        _give_qualities(table, roles, expected.layout)
    except Question:  # in a table of tags, all qualities are those of the row's value
        if "time" in roles.columns:
            query_tags(table, roles.open(), roles.columns)
        raise

    has_labels = roles.is_label_certain or options.label_column is not None or bool(expected.names)
    for column in roles.open():
        heading, cells = table.keys[column], table.first_cells(column)
        key = headings.find_key(heading) if headings.are_whole(as_numbers(cells)) else None
        if heading and headings.is_counter(table.headings[column], as_numbers(cells)):
            roles.ignore(column, "it is headed as a counter")
        elif key == "group" and _takes_turns(cells):
            continue  # it tells machines apart, and is asked about
        elif (key == "label" and has_labels) or (key and expected.names):
            roles.ignore(column, "it is headed as an annotation")
        elif "time" in roles.columns and is_zone(table, column):
            roles.ignore(column, "it is headed as a time zone")
        elif table.holds_events(column):
            roles.ignore(column, "it holds no numbers")

    # A board may start each row with a word, which a model's training did not have.
    words = [at for at in roles.open() if _is_one_word(table, at)] if expected.n_channels else []
    if len(roles.free()) - len(words) == expected.n_channels:
        for column in words:
            roles.ignore(column, "it holds one word, and the model has no channel for it")
        # Live, another word may yet come in its place.
        channels = tuple(roles.free())
        roles.qualities += tuple(
            Quality(at, (fold(table.text(at).categories[0]),), channels) for at in words
        )

    # Without names, the number of a model's channels tells whether there is a column too many.
    if len(roles.free()) - 1 == expected.n_channels and "time" not in roles.columns:
        for column in doubts.find_ramps(table, roles.open())[:1]:
            roles.give("time", column, "it counts up, and the model has one channel less")
    if len(roles.free()) != expected.n_channels:
        doubts.query_channels(table, roles.open(), roles.columns, options)


def _give_qualities(table: Table, roles: _Roles, stored: Layout) -> None:
    """Leave out the columns that say whether the readings of others are good."""
    recalled = [at for at in roles.ignored if roles.reasons[str(at)] == _AS_IN_TRAINING]
    candidates = sorted({*roles.open(), *recalled} - roles.left_out)
    roles.qualities = find_qualities(table, candidates, roles.free(), stored)
    for quality in roles.qualities:
        if quality.column not in roles.ignored:
            roles.ignore(quality.column, "it says whether readings are good")


def _takes_turns(cells: list[str]) -> bool:
    return share_of_changes(np.array(cells)) > 1 / 2 and len(cells) >= 2 * len(set(cells))


def _is_one_word(table: Table, column: int) -> bool:
    return table.holds_words(column) and len(table.text(column).categories) == 1


def _give_clock(table: Table, roles: _Roles) -> None:
    """Give out the column of times and any of their dates, and leave out other clocks."""
    candidates = [0, *roles.open()] if roles.row_index == 0 else roles.open()
    clocks = find_clocks(table, candidates)
    if "time" not in roles.columns and clocks:
        first = clocks.pop(0)
        roles.give("time", first, _HEADED if table.keys[first] else "it holds dates or times")
    if "date" in roles.columns:  # as in training, though this file may have whole stamps
        clocks.insert(0, roles.columns.pop("date"))
    is_coarse = "time" in roles.columns and not table.is_distinct(roles.columns["time"])
    hours = find_hours(table, roles.open()) if is_coarse else []
    if "time" in roles.columns and (
        pair := pair_date_and_time(table, roles.columns["time"], [*clocks, *hours])
    ):
        roles.give("date", pair[0], "it holds the dates of the times of day")
        roles.give("time", pair[1], roles.reasons["time"])
    elif "time" in roles.columns:
        unstated = {*candidates, *clocks, *roles.ignored} - roles.left_out
        others = sorted(unstated - {roles.columns["time"]})
        refuse_unjoined_dates(table, roles.columns["time"], others[:NARROW])
    for column in clocks:
        is_temperature = table.keys[column] and re.match(r"T\b", table.headings[column])
        if column not in roles.columns.values() and not (
            is_temperature or are_durations(table, column)
        ):
            roles.ignore(column, "it is a second clock")
    if "time" in roles.columns:
        refuse_half_days(table, roles.columns["time"], roles.open())
        dropped = [column for column in roles.ignored if column not in roles.left_out]
        check_second_clocks(table, roles.columns["time"], find_clocks(table, dropped), roles.free())


def _finish_wide(table: Table, roles: _Roles, options: FileOptions, expected: Expected) -> None:
    """Give out the ids and the labels."""
    if not table.headed("x"):
        roles.give_by_heading("label", "y")
    if roles.columns.get("id") == roles.columns.get("label"):
        roles.columns.pop("id", None)
    is_guessed = options.layout is None and expected.layout.kind != WIDE and len(table) > 1
    if is_guessed:
        clocks = find_clocks(table, roles.open()[:NARROW])
        doubts.query_wide(table, roles.open(), roles.columns, clocks)
    if "id" not in roles.columns and roles.row_index is not None:
        roles.give("id", 0, "it is the row index")
    doubts.query_keys(table, roles.open(), roles.columns, is_wide=True, keys=["group"])
    if is_guessed and not expected.classes:
        doubts.query_tall(table, roles.open(), roles.columns)
    free, unknown = roles.free(), roles.open()
    if (
        free
        and "label" not in roles.columns
        and options.labelled is not False
        and not expected.recording
    ):
        if free[0] not in roles.kept:
            if label := find_label_column(
                table, free, None if options.labelled else expected.classes, expected.layout
            ):
                roles.give("label", *label)
        elif (
            len(unknown) == 1
            and expected.classes is None
            and holds_text(table.first_cells(unknown[0]))
        ):
            roles.give("label", unknown[0], "it alone holds text")
    if not expected.names:
        doubts.query_samples(table, roles.open(), roles.columns)


def _count_interleaved(keys: list[str]) -> int:
    """Return how many channels have the same two or more numbers among some headings, or 1."""
    parts = set(map(headings.split_numbered, keys))
    stems, numbers = ({part[side] for part in parts if part} for side in (0, 1))
    is_grid = None not in parts and len(parts) == len(keys) == len(stems) * len(numbers)
    return len(stems) if is_grid and len(numbers) > 1 else 1


def _with_channels(table: Table, layout: Layout, expected: Expected) -> Layout:
    """Order a wide table's samples by their numbers, in the channels that their headings name."""
    parts = {c: part for c in layout.samples if (part := headings.split_numbered(table.keys[c]))}
    n_channels = _count_interleaved(list(filter(None, (table.keys[c] for c in layout.samples))))
    stems = list(dict.fromkeys(stem for stem, _ in parts.values()))
    is_one = len(stems) == 1 and stems != [""] and len(set(parts.values())) == len(layout.samples)
    if not is_one and (n_channels == 1 or expected.n_channels == 1):
        return layout
    samples = sorted(parts, key=lambda column: (stems.index(parts[column][0]), parts[column][1]))
    return replace(layout, samples=tuple(samples), n_interleaved=n_channels)
