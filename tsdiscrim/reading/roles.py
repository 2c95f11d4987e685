"""Deciding a table's `Layout`: what a row is, and each column's role.

What is stated counts first, then what the training data had, then headings and contents. Where
two readings stay plausible, a message names the option that decides.
"""

import re
from dataclasses import replace

import numpy as np

from tsdiscrim.data.headings import LABEL_NAMES
from tsdiscrim.data.stamps import are_stamps
from tsdiscrim.reading.clocks import counts_up
from tsdiscrim.reading.label_column import find_label_column, same_family
from tsdiscrim.reading.layout import STATED, Expected, Layout
from tsdiscrim.reading.options import LONG, RECORDING, ROLES, WIDE, FileOptions
from tsdiscrim.reading.table import Table, as_numbers, holds_text
from tsdiscrim.support.text import fold, listed
from tsdiscrim.support.warning import ReadingWarning, warn

NARROW = 16
"""A table of up to this many columns may well have channels in them."""
COUNTS_UP = "it counts up steadily"
AS_IN_TRAINING = "the training data had it so"
_HEADED = "it is headed so"
_TIME_NAMES = {"time", "timestamp", "time_stamp", "timestep", "timepoint", "date", "datetime"}
_TIME_LIKE = re.compile(r"t|ts|[mμun]s|sec(ond)?s?|millis|micros|.*(time|stamp|elapsed|clock).*")
_NUMBERED = re.compile(r"(\D*)(\d{1,18})(\D*)")
_LONG_ADVICE = (
    "read a long table, with a row for each time step, by naming id_column, time_column and "
    "label_column (--id-column, --time-column, --label-column), or one recording by "
    "--layout recording"
)


def decide_layout(table: Table, options: FileOptions, expected: Expected) -> Layout:
    """Return how a table is to be read."""
    _refuse_unheaded_cells(table)
    roles = _Roles(table, options, expected)
    kind, reason = _decide_kind(table, roles, options, expected)
    if kind == WIDE:
        samples = _finish_wide(table, roles, options, expected)
    else:
        samples = _finish_long(table, roles, options, expected)
        is_several = "id" in roles.columns or options.captures
        if options.layout == LONG and not is_several:
            raise ValueError("a long table needs ids (id_column, --id-column), or --captures")
        kind = LONG if is_several else RECORDING
    if not samples:
        raise ValueError("it has no column of samples; is the separator a tab, comma or semicolon?")
    layout = Layout(
        kind,
        table.width,
        tuple(table.headings),
        columns=dict(roles.columns),
        ignored=tuple(roles.ignored),
        samples=tuple(samples),
        reasons={"kind": reason} | roles.reasons,
    )
    return _with_channels(table, layout, expected) if kind == WIDE else layout


class _Roles:
    """The roles that are given out so far, starting with those that do not depend on the kind."""

    def __init__(self, table: Table, options: FileOptions, expected: Expected) -> None:
        self._table = table
        self.columns: dict[str, int] = {}
        self.ignored: list[int] = []
        self.reasons: dict[str, str] = {}
        self.kept = {
            *map(table.locate, options.keep_columns),
            *table.headed(*map(fold, expected.names)),
        }

        self.reasons |= dict.fromkeys(map(str, self.kept), STATED) if table.width <= 100 else {}
        stated = {role: at for role in ROLES if (at := options.column(role)) is not None}
        for role, column in stated.items():
            self.give(role, table.locate(column), STATED)
        for column in options.ignore_columns:
            self.ignore(table.locate(column), STATED)
        recalled, ignored = expected.layout.recall(table.headings, table.width)
        taken = {*self.columns.values(), *self.ignored, *self.kept}
        for role, column in recalled.items():
            if role not in self.columns and table.locate(column) not in taken:
                self.give(role, table.locate(column), AS_IN_TRAINING)
        for column in set(map(table.locate, ignored)) - taken:
            self.ignore(column, AS_IN_TRAINING)
        self.give_by_heading("id", "id")
        self.give_by_heading("label", *LABEL_NAMES)

    def give(self, role: str, column: int, reason: str) -> None:
        self.columns[role], self.reasons[role] = column, reason

    def ignore(self, column: int, reason: str) -> None:
        self.ignored.append(column)
        self.reasons[str(column)] = reason

    def give_by_heading(self, role: str, *keys: str) -> None:
        if role in self.columns:
            return
        taken = {*self.ignored, *self.columns.values()}
        if role == "id":  # ids may be the groups as well
            taken.discard(self.columns.get("group", -1))
        found = [column for column in self._table.headed(*keys) if column not in taken]
        if len(found) > 1:
            first, second = (self._table.headings[column] for column in found[:2])
            raise ValueError(
                f"columns {found[0]} and {found[1]} are headed {first!r} and {second!r}; say which "
                f"holds the {role}s (--{role}-column), and leave out the other (--ignore-column)"
            )
        if found:
            self.give(role, found[0], _HEADED)

    @property
    def row_index(self) -> int | None:
        """The unnamed index that pandas and R write, if it has no role."""
        is_unnamed = self._table.headings and self._table.keys[0] in ("", "unnamed: 0")
        return (
            0
            if is_unnamed and 0 not in (*self.columns.values(), *self.ignored, *self.kept)
            else None
        )

    def free(self) -> list[int]:
        """Return the columns without a role."""
        taken = {*self.columns.values(), *self.ignored, self.row_index}
        return [column for column in range(self._table.width) if column not in taken]


def _refuse_unheaded_cells(table: Table) -> None:
    n_headings = len(table.headings)
    if 0 < n_headings < table.width:
        beyond = table.frame.iloc[:, n_headings:]
        if (is_filled := (beyond.notna() & (beyond != "")).any(axis=1).to_numpy()).any():
            line = table.lines[is_filled.argmax()]
            raise ValueError(f"line {line} has more cells than the header's {n_headings}")


def _decide_kind(
    table: Table, roles: _Roles, options: FileOptions, expected: Expected
) -> tuple[str, str]:
    """Return `WIDE`, or else that time runs down the rows; and why."""
    stored, free = expected.layout, roles.free()
    if options.layout or options.captures:
        return options.layout or LONG, STATED
    if "time" in roles.columns:
        return RECORDING, "it has a column of times"
    if expected.recording:
        return (WIDE, "it has one row") if len(table) == 1 else (RECORDING, "it is in a folder")
    if stored.kind and table.width - (stored.width or 0) in (0, -1) and table.width > 1:
        return stored.kind, AS_IN_TRAINING
    if len(free) > 1 and stored.kind != WIDE and (expected.n_channels or 1) > 1:
        return RECORDING, "the model has several channels"
    if len(expected.names) == 1 and table.headed(fold(expected.names[0])):
        return RECORDING, "it has the model's channel"
    if table.width == 1 and as_numbers(table.first_cells(0)).size:
        return RECORDING, "it has one column"
    if table.width < min(expected.window or 0, NARROW, len(table)):
        return RECORDING, "a row is shorter than the window"
    if "id" not in roles.columns and len(free) <= NARROW and table.headings:
        numbered = [table.keys[column] for column in free if table.keys[column][-1:].isdecimal()]
        if not (len(numbered) > 3 and same_family(numbered)):
            clocks = _find_clocks(table, free)
            if clocks and len(free) > 1 and not _starts_again(table, next(iter(clocks))):
                return RECORDING, "it has a clock, and a few named columns"
            if not clocks and _has_axes([table.keys[column] for column in free]):
                return RECORDING, "its columns are headed as axes"
    return WIDE, "nothing shows that time runs down the rows"


def _has_axes(keys: list[str]) -> bool:
    """Tell headings such as x and y, or acc_x and acc_y, from numbered ones."""
    places = ((key, match.start()) for key in keys for match in re.finditer("x", key))
    has_pair = any(f"{key[:at]}y{key[at + 1 :]}" in keys for key, at in places)
    return has_pair and _count_interleaved(keys) == 1


def _starts_again(table: Table, column: int) -> bool:
    """Tell whether a clock comes back to its first time, as it does for each of several series."""
    is_start = (table.frame[column] == table.frame[column].iloc[0]).to_numpy()
    return bool(is_start[is_start.argmin() :].any())


def _find_clocks(table: Table, columns: list[int]) -> dict[int, str]:
    """Return the columns that hold times or count up, with the reason, and the likeliest first."""
    found = []
    for column in columns:
        key, cells = table.keys[column], table.first_cells(column)
        word = re.split(r"\s*[(\[]|_(?=m?s$)", key)[0]
        values = as_numbers(cells)
        is_numeric = len(values) == len(cells)
        rises = is_numeric and len(values) > 1 and np.mean(np.diff(values) >= 0) >= 0.7
        is_time_like = bool(_TIME_LIKE.fullmatch(word))
        if word in _TIME_NAMES or (word in ("t", "seconds") and (rises or _is_shuffled(values))):
            reason = _HEADED
        elif not values.size and are_stamps(cells):
            reason = "it holds dates or times"
        elif rises and _counts_up(table, column, is_time_like):
            reason = COUNTS_UP
        else:
            continue
        # Of a date and a time of day, the finer is the clock; a bare counter comes last.
        is_counter = reason == COUNTS_UP and not is_time_like
        found.append(
            (is_counter, len(set(cells)) < 2, reason != _HEADED, -len(set(cells)), column, reason)
        )
    return {column: reason for *_, column, reason in sorted(found)}


def _is_shuffled(values: np.ndarray) -> bool:
    return 0 < len(values) < 5 or counts_up(np.sort(values))


def _counts_up(table: Table, column: int, is_time_like: bool) -> bool:
    try:
        values = table.numbers([column])[:, 0]
    except ValueError:  # it is named when the samples are read
        return False
    steps = np.diff(values)
    rises = bool(steps.max() > 0 and np.mean(steps >= 0) > 0.99)
    return counts_up(values) or (is_time_like and rises)


def _finish_long(
    table: Table, roles: _Roles, options: FileOptions, expected: Expected
) -> list[int]:
    """Give out the clock, and return the channels."""
    if (
        roles.row_index is not None
        and "time" not in roles.columns
        and are_stamps(table.first_cells(0))
    ):
        roles.give("time", 0, "it holds dates or times")
    keyed = [roles.columns[role] for role in ("id", "time", "label") if role in roles.columns]
    if len(set(keyed)) < len(keyed):
        raise ValueError("id_column, time_column and label_column must be different columns")
    # A column with neither a heading nor a value is a trailing separator, not a channel.
    free = [
        c for c in roles.free() if table.keys[c] or any(table.first_cells(c)) or any(table.text(c))
    ]
    clocks = _find_clocks(table, [column for column in free if column not in roles.kept])
    counters = [column for column, reason in clocks.items() if reason == COUNTS_UP]
    n_others = len(free) - len(clocks)
    # Without names, the number of a model's channels tells whether it had a counter among them.
    for column in counters[::-1][: max((expected.n_channels or 1) - n_others, 0)]:
        del clocks[column]

    for column, reason in clocks.items():
        if "time" not in roles.columns and (reason != COUNTS_UP or _runs_on(table, column, roles)):
            roles.give("time", column, reason)
        else:
            roles.ignore(column, reason)
        if reason == COUNTS_UP:
            warn(
                f"The {table.call(column)} counts up steadily, so it is taken for a clock and not "
                "for a channel (keep_columns, --keep-column overrides).",
                ReadingWarning,
            )
    return [column for column in free if column not in clocks]


def _runs_on(table: Table, column: int, roles: _Roles) -> bool:
    """Tell a clock from a counter of packets, which falls back again and again."""
    n_falls = int(np.count_nonzero(np.diff(table.numbers([column])[:, 0]) < 0))
    return "id" not in roles.columns and n_falls <= 1 + len(table) // 1000


def _finish_wide(
    table: Table, roles: _Roles, options: FileOptions, expected: Expected
) -> list[int]:
    """Give out the labels, and return the samples."""
    if not table.headed("x"):
        roles.give_by_heading("label", "y")
    if roles.columns.get("id") == roles.columns.get("label"):
        roles.columns.pop("id", None)
    free = roles.free()
    is_guessed = options.layout is None and expected.layout.kind != WIDE and len(table) > 1
    if is_guessed:
        _refuse_long_table(table, roles, [column for column in free if column not in roles.kept])
    if "id" not in roles.columns and roles.row_index is not None:
        roles.give("id", 0, "it is the row index")
    may_have_labels = options.labelled is not False and not expected.recording
    if free and "label" not in roles.columns and may_have_labels:
        unknown = [column for column in free if column not in roles.kept]
        classes = None if options.labelled else expected.classes
        if free[0] not in roles.kept:
            if found := find_label_column(table, free, classes):
                roles.give("label", *found)
        elif len(unknown) == 1 and classes is None and holds_text(table.first_cells(unknown[0])):
            roles.give("label", unknown[0], "it alone holds text")

    samples = roles.free()
    keys = [table.keys[column] for column in samples]
    is_named = any(keys) and not any(map(_NUMBERED.fullmatch, keys))
    is_timed = all(re.fullmatch(r"(t|time|step)?[_ ]?\d+", key) for key in keys)
    is_tall = len(samples) <= NARROW and len(table) >= (20 if is_named else 100)
    if (
        is_guessed
        and is_tall
        and not is_timed
        and "id" not in roles.columns
        and not expected.classes
    ):
        warn(
            f"Each row is read as a series of only {len(samples)} points. If time runs down the "
            "rows, say so (--layout recording); --layout wide confirms.",
            ReadingWarning,
        )
    return samples


def _refuse_long_table(table: Table, roles: _Roles, columns: list[int]) -> None:
    for column in columns:
        if table.keys[column] in _TIME_NAMES:
            raise ValueError(
                f"{table.call(column)} may be a clock; {_LONG_ADVICE}; "
                "or leave it out (--ignore-column)"
            )
    heads = {column: as_numbers(table.first_cells(column)) for column in columns[:NARROW]}
    counters = [
        column for column, values in heads.items() if len(values) >= 8 and counts_up(values)
    ]
    # Labels at the start of a row may count up too, or go round.
    is_label = counters == columns[:1] and not table.headings
    if len(counters) == 1 and (table.width <= NARROW or table.headings) and not is_label:
        values = heads[counters[0]]
        if counters != [0] or len(set(values)) == len(values):
            raise ValueError(
                f"{table.call(counters[0])} counts up like a time or a row number; {_LONG_ADVICE}; "
                "or name a row number as id_column"
            )
    if "id" in roles.columns and len(columns) <= 4:
        n_ids = len(table.text(roles.columns["id"]).categories)
        if 2 * n_ids <= len(table):
            raise ValueError(f"its ids repeat; {_LONG_ADVICE}")


def split_heading(heading: str) -> tuple[str, int] | None:
    """Return the channel and the number in a heading such as ax_12."""
    match = _NUMBERED.fullmatch(heading)
    return ((match[1] + match[3]).strip(" _-.:[]()"), int(match[2])) if match else None


def _count_interleaved(keys: list[str]) -> int:
    """Return how many channels have the same two or more numbers among some headings, or 1."""
    parts = set(map(split_heading, keys))
    stems, numbers = ({part[side] for part in parts if part} for side in (0, 1))
    is_grid = None not in parts and len(parts) == len(keys) == len(stems) * len(numbers)
    return len(stems) if is_grid and len(numbers) > 1 else 1


def _with_channels(table: Table, layout: Layout, expected: Expected) -> Layout:
    """Part a wide table's samples into the channels that their headings name, or query those."""
    headed = [column for column in layout.samples if table.keys[column]]
    parts = {column: split_heading(table.keys[column]) for column in headed}
    numbered = {column: part for column, part in parts.items() if part}
    n_channels = _count_interleaved([table.keys[column] for column in headed])
    if n_channels > 1 and expected.n_channels != 1:
        stems = list(dict.fromkeys(stem for stem, _ in numbered.values()))
        samples = sorted(headed, key=lambda c: (stems.index(numbered[c][0]), numbered[c][1]))
        return replace(layout, samples=tuple(samples), n_interleaved=n_channels)
    if expected.names:
        return layout
    unnumbered = [column for column in headed if not table.keys[column][-1].isdecimal()]
    strays = [table.headings[c] for c in unnumbered if not holds_text(table.first_cells(c))]
    numbers = [number for _, number in numbered.values()]
    if strays and 4 * len(strays) <= len(headed):
        warn(
            f"Column {listed(strays, 5)} is read as a sample; name ids, labels or groups "
            "(--id-column, --label-column, --group-column), and leave out other columns "
            "(ignore_columns, --ignore-column).",
            ReadingWarning,
        )
    elif same_family([table.keys[column] for column in headed]) and numbers != sorted(numbers):
        warn(
            "The samples' headings are not in order; samples are read from left to right.",
            ReadingWarning,
        )
    return layout
