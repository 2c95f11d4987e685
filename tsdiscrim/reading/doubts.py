"""Where a table's contents contradict its plain reading. Each check asks; none decides."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.rates import count_uneven
from tsdiscrim.reading.options import RECORDING, WIDE, FileOptions
from tsdiscrim.reading.qualities import MOST_WORDS, is_good
from tsdiscrim.reading.table import NARROW, Table, as_numbers, holds_text
from tsdiscrim.reading.tag_doubts import query_tags
from tsdiscrim.support.arrays import share_of_changes
from tsdiscrim.support.question import Answer, Question
from tsdiscrim.support.text import listed

Roles = Mapping[str, int]

_LEAST_RAMP = 8  # rows
_LEAST_POINTS = 2
_LEAST_RUN = 20  # the mean length of the runs from which a channel looks like labels


def query_wide(table: Table, columns: list[int], roles: Roles, clocks: list[int]) -> None:
    """Ask if time seems to run down the rows of a table that is read as a series to a row."""
    firsts = columns[:NARROW]
    if not any(headings.is_numbered_step(table.keys[column]) for column in firsts):
        _query_clock_parts(table, firsts, roles, layout=RECORDING)
    if table.width > NARROW and not table.headings:  # of many samples, only a count is no chance
        firsts = [at for at in columns[:3] if headings.are_whole(as_numbers(table.first_cells(at)))]
    ramps = find_ramps(table, firsts)
    # Labels at the start of a row may count up too, or go round; and so may all of some series.
    is_label = ramps == columns[:1] != [] and headings.are_whole(
        as_numbers(table.first_cells(ramps[0]))
    )
    is_label = is_label and not (table.headings and table.is_distinct(columns[0]))
    if times := clocks or (ramps if len(ramps) == 1 and not is_label else []):
        time = table.name(times[0])
        as_key = {"ignore_columns": (time,)} if "id" in roles else {"id_column": time}
        answers: list[Answer] = [_as_long(table, roles, times[0])]
        if len(columns) > _LEAST_POINTS:
            answers.append({"layout": WIDE} | as_key)
        if len(columns) > _LEAST_POINTS and not table.holds_words(times[0]):
            answers.append({"layout": WIDE, "keep_columns": (time,)})
        raise Question(
            f"{table.call(times[0])} may be a clock, as in a long table with a row for each time "
            "step, or may number or date a series in each row",
            *answers,
        )
    if (
        "id" in roles
        and len(columns) <= 4
        and 2 * len(table.text(roles["id"]).categories) <= len(table)
    ):
        doubt = "its ids repeat, as in a long table with a row for each time step"
        raise Question(doubt, {"layout": "long"}, {"layout": WIDE})


def _as_long(table: Table, roles: Roles, time: int) -> Answer:
    ids = {"id_column": table.name(roles["id"])} if "id" in roles else {}
    return ids | {"time_column": table.name(time)}


def query_samples(table: Table, columns: list[int], roles: Roles) -> None:
    """Ask about odd columns among a wide table's samples."""
    query_keys(table, columns, roles, is_wide=True)
    keys = [table.keys[column] for column in columns]
    strays = [
        c for c, key in zip(columns, keys, strict=True) if key and not any(map(str.isdecimal, key))
    ]
    numeric = [column for column in strays if not holds_text(table.first_cells(column))]
    if numeric and 4 * len(numeric) <= len(columns):
        raise ask_role(
            table, numeric[0], "is not numbered like the samples", roles, ["label", "id", "group"]
        )


def query_tall(table: Table, columns: list[int], roles: Roles) -> None:
    """Ask about many rows of a few numbers, which would be very short series."""
    columns = [c for c in columns[: 2 * NARROW] if not holds_text(table.first_cells(c))]
    keys = [table.keys[column] for column in columns]
    is_named = any(keys) and not any(map(headings.split_numbered, keys))
    is_timed = all(map(headings.is_numbered_step, keys[1:]))
    is_tall = len(columns) <= NARROW and len(table) >= (20 if is_named else 100)
    if is_tall and not is_timed and "id" not in roles:
        raise Question(
            f"its {len(table)} rows may be the time steps of a recording, or series of only "
            f"{len(columns)} points",
            {"layout": RECORDING},
            {"layout": WIDE},
        )


def query_buffers(table: Table, columns: list[int]) -> None:
    """Ask if what is read as one recording of many channels may have a series in each row."""
    rows = [
        as_numbers(row[column] for column in columns if column < len(row)) for row in table.head
    ]
    width = min(map(len, rows))
    if width > NARROW:
        query_rows_alike(np.array([row[:width] for row in rows]), len(table))


def query_rows_alike(first_rows: np.ndarray, n_rows: int) -> None:
    """Ask about columns that have one range, and are many for their length or run on smoothly."""
    width = first_rows.shape[1]
    has_one_range = first_rows.mean(axis=0).std() < first_rows.std(axis=0).mean()
    along, down = (np.abs(np.diff(first_rows, axis=axis)).mean() for axis in (1, 0))
    has_one_shape = along < np.abs(first_rows - first_rows.mean()).mean() / 2 and n_rows < 4 * width
    if has_one_shape or (has_one_range and (n_rows < 8 * width or along < 0.7 * down)):
        raise Question(
            f"its {n_rows} rows may be series of {width} points, or the time steps of "
            f"{width} channels",
            {"layout": WIDE},
            {"layout": RECORDING},
        )


def query_keys(
    table: Table,
    columns: list[int],
    roles: Roles,
    is_wide: bool,
    keys: Collection[str] = ("label", "group"),
) -> None:
    """Ask about a column that is headed as labels or subjects are, which would leak as a sample."""
    for column in columns:
        key = headings.find_key(table.keys[column]) if table.keys[column] else None
        if key not in keys or not headings.are_whole(as_numbers(table.first_cells(column))):
            continue
        is_person = headings.is_person(table.keys[column])
        kinds = (
            ["label"]
            if key == "label"
            else ["group", "id"]
            if is_wide or is_person
            else ["id", "group"]
        )
        raise ask_role(table, column, f"is headed like {key}s, not like samples", roles, kinds)


def query_channels(table: Table, columns: list[int], roles: Roles, options: FileOptions) -> None:
    """Ask about columns of a recording that look like keys, text, a clock or labels."""
    _query_clock_parts(table, columns, roles)
    if "time" in roles:
        is_open = "label" in roles and options.label_column is None  # "label" may name a sensor
        query_tags(table, [*columns, roles["label"]] if is_open else columns, roles)
    query_keys(table, columns, roles, is_wide=False)
    _query_text(table, columns, roles)
    if "time" in roles and "id" not in roles and not options.captures:
        _query_restarts(table, columns, roles)
    for column in find_ramps(table, columns)[:1]:
        raise ask_role(table, column, "counts up steadily, like a clock", roles, ["time"])
    needs_labels = "label" not in roles and options.label_column is None and not options.label_file
    if len(columns) <= 1 or "id" in roles:
        return
    for column in columns:
        if (values := table.numbers_if_all(column)) is None or not headings.are_whole(values):
            continue
        levels = values[np.append(True, values[1:] != values[:-1])]
        is_count = (
            len(levels) > 2 and (np.diff(levels) == 1).all() and 4 * len(levels) <= len(values)
        )
        is_code = (
            needs_labels and not table.keys[column] and len(values) >= _LEAST_RUN * len(levels)
        )
        if is_count or (is_code and len(levels) > 1):
            how = "keeps to a few whole numbers for long runs, like labels or ids"
            raise ask_role(
                table, column, how, roles, ["id", "label"] if is_count else ["label", "id"]
            )


def _query_clock_parts(table: Table, columns: list[int], roles: Roles, **more: str) -> None:
    """Ask about whole numbers that are headed as a month, a minute or the like."""
    parts = [column for column in columns if _is_clock_part(table, column)]
    time = roles.get("time")
    is_coarse = time is not None and not table.is_distinct(time)
    is_named = time is not None and any(headings.names_its_clock(table.keys[at]) for at in parts)
    if not parts or not (len(parts) > 1 or is_coarse or is_named):
        return
    is_lone_part = time is not None and "date" not in roles and _is_clock_part(table, time)
    if time is not None and is_lone_part and as_numbers(table.first_cells(time)).max() < 60:
        parts.append(time)
    names = tuple(map(table.name, parts))
    raise Question(
        f"parts of its clock may be in {listed(names)}. Those are not joined, so save the whole "
        "time in one column; or if the rows are even and in order, leave them out",
        {"ignore_columns": names, **more},
        {"keep_columns": names, **more},
    )


def _is_clock_part(table: Table, column: int) -> bool:
    if not headings.is_clock_part(table.keys[column]):
        return False
    numbers = as_numbers(table.first_cells(column))
    return numbers.size > 0 and headings.are_whole(numbers)


def _query_text(table: Table, columns: list[int], roles: Roles) -> None:
    """Ask about all columns of text at once."""
    if not (texts := [column for column in columns if table.holds_words(column)]):
        return
    names = tuple(map(table.name, texts))
    sizes = {column: len(table.text(column).categories) for column in texts}
    # Only words that come in runs can be labels or ids.
    keys = [
        column
        for column in texts
        if sizes[column] > 1 and share_of_changes(table.text(column).codes) < 1 / 2
    ]
    answers: list[Answer] = [{"ignore_columns": names}]
    if keys:
        name = table.name(keys[0])
        answers[:0] = [
            {f"{role}_column": name} for role in ("label", "id", "group") if role not in roles
        ]
    elif len(texts) == 1 and "label" not in roles and sizes[texts[0]] == 1:
        answers.append({"label_column": names[0]})
    if marks := sum((_find_bad_marks(table, column) for column in texts), ()):
        is_quality = len(texts) == 1 == sizes[texts[0]] and headings.is_quality(str(names[0]))
        answers.insert(0 if is_quality else len(answers), {"missing": marks})
    what = (
        f"{table.call(texts[0])} holds" if len(texts) == 1 else f"the columns {listed(names)} hold"
    )
    example = next(filter(None, table.first_cells(texts[0])))[:40]
    hint = "; two states are a channel only if spelt as ON and OFF" * (sizes[texts[0]] == 2)
    raise Question(f"{what} text, such as {example!r}{hint}", *answers)


def _find_bad_marks(table: Table, column: int) -> tuple[str, ...]:
    """Return what to state as missing, if a column's words may be qualities."""
    words = [word for word in table.text(column).categories if word]
    bad = [word for word in words if not is_good(word)]
    if len(bad) == len(words) or len(words) > MOST_WORDS:
        return ()
    return tuple(f"{table.name(column)}={word}" for word in bad or ["Bad"])


def _query_restarts(table: Table, columns: list[int], roles: Roles) -> None:
    """Ask if the clock starts again just where another column changes, as a series' id would."""
    times = table.frame[roles["time"]].to_numpy()
    restarts = np.flatnonzero((times[1:] == times[0]) & (times[:-1] != times[0]))
    if not restarts.size:
        return
    for column in columns[:NARROW]:
        cells = table.frame[column].to_numpy()
        if np.array_equal(np.flatnonzero(cells[1:] != cells[:-1]), restarts):
            how = "changes wherever the clock starts again, like the ids of a long table"
            raise ask_role(table, column, how, roles, ["id"])


def ask_role(table: Table, column: int, how: str, roles: Roles, kinds: list[str]) -> Question:
    """Return the question of what a column is: of some `kinds`, to be left out, or samples."""
    name = table.name(column)
    answers: list[dict[str, Any]] = [
        {f"{kind}_column": name} for kind in kinds if kind not in roles
    ]
    for answer in answers:
        if "id_column" in answer and "time" in roles:
            answer["time_column"] = table.name(roles["time"])
    answers.append({"ignore_columns": (name,)})
    if not holds_text(table.first_cells(column)):
        answers.append({"keep_columns": (name,)})
    return Question(f"{table.call(column)} {how}", *answers)


def find_ramps(table: Table, columns: list[int]) -> list[int]:
    """Return the columns that rise in steady steps, but for a few gaps or restarts."""
    if len(table) < _LEAST_RAMP:
        return []
    ramps = []
    for column in columns:
        first_steps = np.diff(as_numbers(table.first_cells(column)))
        if not first_steps.size or np.mean(first_steps >= 0) < 0.7:
            continue
        if (values := table.numbers_if_all(column)) is None:
            continue
        steps = np.diff(values)
        is_whole = headings.are_whole(values)
        is_since_1970 = is_whole and values[0] > 1e9 and steps.min() >= 0 < steps.max()
        is_count = is_whole and len(steps) >= 100 and np.mean(steps > 0) > 0.98
        if is_since_1970 or is_count or 5 * count_uneven(steps) <= len(steps):
            ramps.append(column)
    return ramps
