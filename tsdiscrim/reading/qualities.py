"""Columns that say whether a reading is good, as historians write them."""

import re

from tsdiscrim.data.headings import plain_heading
from tsdiscrim.reading.layout import Layout
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number, listed

_HEADING = re.compile(
    r".*(quality|questionable).*|(is ?)?(good|bad|valid(ity)?)|status( ?code)?|flags?"
)
_GOOD = re.compile(r"good.*|ok|valid|192")  # OPC's code for a good reading is 192
_MOST_WORDS = 12


def is_quality(table: Table, column: int) -> bool:
    """Return whether a column is headed as qualities are, or is stated to mark bad readings."""
    prefix = fold(f"{table.name(column)}=")
    is_stated = any(fold(word).startswith(prefix) for word in table.missing)
    cells = table.first_cells(column)  # a q of other numbers may be a flow
    is_flag = table.keys[column] == "q" and ("192" in cells or not as_numbers(cells).size)
    return is_stated or is_flag or bool(_HEADING.fullmatch(plain_heading(table.keys[column])))


def find_good_words(table: Table, column: int, stored: Layout) -> list[str]:
    """Return the words for a good reading, in lower case; none if the column holds no qualities.

    Where no usual word shows which that is, ask.
    """
    name = str(table.name(column))
    absent = set(map(fold, table.missing))
    counts = table.text(column).value_counts().sort_values(ascending=False, kind="stable")
    words = [word for word in counts.index[: _MOST_WORDS + 1] if word]
    left = [word for word in words if not {fold(word), fold(f"{name}={word}")} & absent]
    usual = [fold(word) for word in left if _GOOD.fullmatch(fold(word))]
    if stored.tags is not None and fold(name) in stored.tags.good:
        return sorted({*stored.tags.good[fold(name)], *usual})
    has_usual_text = any(not is_number(word) for word in usual)
    if not (is_quality(table, column) or has_usual_text or len(left) < len(words)):
        return []
    if not usual and counts.index[0] == "":  # only the odd readings are marked
        return [""]
    if usual or len(left) < 2:
        return usual or list(map(fold, left)) or [""]
    as_missing = {"missing": tuple(f"{name}={word}" for word in left[1:])}
    raise Question(
        f"{table.call(column)} may mark bad readings, with {listed(left, 4)}",
        *([as_missing] if len(left) <= _MOST_WORDS else []),
        {"ignore_columns": (table.name(column),)},
    )
