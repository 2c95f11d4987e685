"""Where a table that is read as one recording, or by ids, may be one of tags."""

import re
from collections.abc import Mapping

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.data.dates import are_stamps
from tsdiscrim.reading.qualities import is_quality
from tsdiscrim.reading.table import NARROW, Table, as_numbers
from tsdiscrim.support.arrays import share_of_changes
from tsdiscrim.support.question import Answer, Question

_PAIR = re.compile(r"\d+/\d+")  # of readings, as a blood pressure is


def query_tags(table: Table, columns: list[int], roles: Mapping[str, int]) -> None:
    """Ask about a column that tells apart the rows of one time, or is headed as tags are."""
    if len(columns) < 2:
        return
    keys = [roles[role] for role in ("id", "date", "time") if role in roles]
    candidates = [column for column in columns[: 2 * NARROW] if _may_hold_tags(table, column, keys)]
    if not candidates:
        return
    is_headed = {column: headings.is_tag(table.keys[column]) for column in candidates}
    words = {column: table.text(column).categories for column in candidates}
    column = max(
        candidates, key=lambda at: (len(words[at]) > 1, "" not in words[at], is_headed[at])
    )
    name, n_tags = table.name(column), len(table.text(column).categories)
    values = [at for at in columns if at not in candidates and not table.holds_words(at)]
    has_one_value = len(values) == 1 or any(headings.is_value(table.keys[at]) for at in values)
    if headings.find_key(table.keys[column]):
        is_likelier = is_headed[column] and n_tags > 1
    else:
        is_likelier = is_headed[column] or has_one_value
    as_tags: Answer = {"channel_column": name}
    if "id" in roles:
        answers = [as_tags]
    else:
        as_ids = {"id_column": name, "time_column": table.name(roles["time"])}
        answers = [as_tags, as_ids] if is_likelier else [as_ids, as_tags]
    if column == roles.get("label"):
        answers = [as_tags, {"label_column": name}]
    if n_tags == 1 or not table.holds_words(column):
        answers.append({"ignore_columns": (name,)})
    if not table.holds_words(column):
        answers.append({"keep_columns": (name,)})
    doubt = f"{table.call(column)} may name each row's channel, as in a stacked table"
    raise Question(doubt if "id" in roles else f"{doubt}, or its recording", *answers)


def query_ids(table: Table, columns: list[int], roles: Mapping[str, int]) -> None:
    """Ask about ids beside nothing but a value and its quality, as a gateway writes its tags."""
    values = [column for column in columns if not is_quality(table, column)]
    if len(values) != 1 or len(columns) == 1:
        return
    if table.keys[values[0]] == "v" or headings.is_value(table.keys[values[0]]):
        name = table.name(roles["id"])
        raise Question(
            f"{table.call(roles['id'])} may name each row's channel, or its recording",
            {"channel_column": name},
            {"id_column": name, "time_column": table.name(roles["time"])},
        )


def _may_hold_tags(table: Table, column: int, keys: list[int]) -> bool:
    cells = table.first_cells(column)
    is_headed = headings.is_tag(table.keys[column])
    if not is_headed and (are_stamps(cells[:5]) or _PAIR.fullmatch(cells[0])):  # as durations are
        return False
    if is_text := table.holds_words(column):
        if is_headed:
            return True
    elif not (numbers := as_numbers(cells)).size or not headings.are_whole(numbers):
        return False
    codes = table.frame[column].factorize()[0]
    n_tags = codes.max() + 1
    if n_tags < 2 or 3 * n_tags > len(table):
        return False
    is_numbered = is_headed and headings.plain_heading(table.keys[column]) not in (
        "sensor",
        "signal",
    )
    takes_turns = is_text and share_of_changes(codes) > 0.9
    is_plain = table.width <= len(keys) + 3 or table.keys[column] in headings.LABEL_NAMES
    if is_numbered or (takes_turns and is_plain) or _parts_sensors(table, column, n_tags):
        return True
    n_times = len(table) - table.frame.duplicated(keys).sum()
    if 4 * n_times > 3 * len(table) or n_tags > 2 * len(table) / n_times:
        return False
    return table.frame.duplicated([*keys, column]).mean() < 0.05


def _parts_sensors(table: Table, column: int, n_codes: int) -> bool:
    """Return whether some codes go round, and another column is only steady within each."""
    cells = table.first_cells(column)
    if 3 * n_codes > len(cells) or cells[n_codes:] != cells[:-n_codes]:
        return False
    if headings.is_tag(table.keys[column]):
        return True
    for other in range(min(table.width, NARROW)):
        values = as_numbers(table.first_cells(other))
        if len(values) == len(cells):
            within = np.median(np.abs(values[n_codes:] - values[:-n_codes]))
            if 0 < 3 * within < np.median(np.abs(np.diff(values))):
                return True
    return False
