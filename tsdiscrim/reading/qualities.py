"""Columns that say whether a reading is good, as historians write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.reading.table import Table, as_numbers
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold, is_number, listed
from tsdiscrim.support.warning import ReadingWarning, warn

# The numbers are OPC's.
_GOOD = re.compile(r"good.*|ok|valid|reliable|(19[2-5]|21[6-9])([.,]0+)?")
_BUT = re.compile(r"no.?data|not.?connected|(?<!no )(?<!no)(fail|error|stale|questionable|timeout)")
_BAD = re.compile(
    r"(bad|uncertain|invalid|unreliable|questionable|not good).*|.*(fail|error|timeout).*"
)
_BEYOND_LIMIT = re.compile(r"hi|lo|hi.?hi|lo.?lo|hh|ll|(high|hi|low|lo).?(high|low|alarm|limit)")
_LEVELS = {"high", "low", "h", "l", "alarm", "warning", "abnormal"}
_YES_IS_GOOD = re.compile(r"(.* |is)?(good|valid(ity)?)")
_YES_IS_BAD = re.compile(r"(is ?)?(bad|questionable)")
YES, NO = ("true", "yes", "1"), ("false", "no", "0")
_LEAST_UA_FAULT = 2**30  # OPC UA marks what is not good by the highest bits
MOST_WORDS = 12


class Quality(NamedTuple):
    """A column that says whether the readings in some other columns are good."""

    column: int
    good: Sequence[str]
    """Its words for yes, in lower case; or the one unit that is right, as it is spelt."""
    channels: tuple[int, ...] = ()
    is_unit: bool = False

    def admits(self, word: str) -> bool:
        """Return whether a cell says that its readings are good."""
        if self.is_unit:
            return any(headings.is_same_unit(word, unit) for unit in self.good)
        if _is_level(word, self.good):
            return True
        spellings = fold(word), word.removesuffix(".0"), f"{word}.0"
        return any(spelling in self.good for spelling in spellings)


def is_quality(table: Table, column: int) -> bool:
    """Return whether a column is headed as qualities are, or is stated to mark bad readings."""
    cells = table.first_cells(column)  # a q of other numbers may be a flow
    is_flag = table.keys[column] == "q" and ("192" in cells or not as_numbers(cells).size)
    return is_stated(table, column) or is_flag or headings.is_quality(table.keys[column])


def is_good(word: str) -> bool:
    """Return whether a word is a usual mark of a good reading."""
    return bool(_GOOD.fullmatch(fold(word))) and not _BUT.search(fold(word))


def is_bad(word: str) -> bool:
    """Return whether a word is a usual mark of a bad reading."""
    return bool(_BAD.fullmatch(fold(word))) and not fold(word).startswith("no ")


def _is_level(word: str, others: Iterable[str]) -> bool:
    """Return whether a mark judges the process, not the reading. A lone Low may be a signal's."""
    is_beside_normal = fold(word) in _LEVELS and "normal" in map(fold, others)
    return is_beside_normal or bool(_BEYOND_LIMIT.fullmatch(fold(word)))


def is_stated(table: Table, column: int) -> bool:
    """Return whether one of a column's words is stated to mark bad readings, as in Quality=1."""
    prefix = fold(f"{table.name(column)}=")
    return any(fold(word).startswith(prefix) for word in table.missing)


def find_good_words(table: Table, column: int, known: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the words for a good reading, in lower case; none if the column holds no qualities.

    Where neither a usual word nor those `known` by heading show which that is, ask.
    """
    name = str(table.name(column))
    absent = set(map(fold, table.missing))
    counts = table.text(column).value_counts().sort_values(ascending=False, kind="stable")
    words = [word for word in counts.index[: MOST_WORDS + 1] if word]
    left = [word for word in words if not {fold(word), fold(f"{name}={word}")} & absent]
    usual = [fold(word) for word in left if is_good(word)]
    if (old := known.get(fold(name))) is not None:
        is_opc = any(map(is_number, usual))  # and then 0 is no longer the good code
        return sorted({*old, *usual} - ({"0"} if is_opc else set()))
    if len(counts) > 2 * MOST_WORDS and all(map(is_number, filter(None, counts.index))):
        return []  # as a radio's link quality
    has_usual_text = any(not is_number(word) for word in usual)
    has_only_faults = counts.index[0] == "" and bool(words) and all(map(is_bad, words))
    if not (
        is_quality(table, column) or has_usual_text or has_only_faults or len(left) < len(words)
    ):
        return []
    if not usual and counts.index[0] == "":  # only the odd readings are marked
        return [""]
    noes = _find_noes(headings.plain_heading(name))
    left = [word for word in left if not is_bad(word) and fold(word) not in noes]
    left = [word for word in left if not _is_level(word, left)]
    if usual or len(left) < 2:
        unseen = [word for word in (*YES, *NO) if word not in noes] if noes else ["good"]
        return usual or list(map(fold, left)) or (unseen if counts.get("", 0) == 0 else [""])
    left.sort(key=lambda word: (-counts[word], word != "0"))
    if (as_numbers(left) >= _LEAST_UA_FAULT).any():
        left.sort(key=lambda word: word != "0")
    as_missing = {"missing": tuple(f"{name}={word}" for word in left[1:])}
    raise Question(
        f"{table.call(column)} may mark bad readings, with {listed(left, 4)}",
        *([as_missing] if len(left) <= MOST_WORDS else []),
        *([{"missing": (f"{name}={left[0]}",)}] if left[1:] == ["0"] else []),
        {"ignore_columns": (table.name(column),)},
    )


def _find_noes(heading: str) -> tuple[str, ...]:
    """Return the answers that mark a reading as bad, under a heading that asks."""
    if _YES_IS_GOOD.fullmatch(heading):
        return NO
    return YES if _YES_IS_BAD.fullmatch(heading) else ()


def find_bad_rows(table: Table, qualities: Iterable[Quality]) -> dict[int, np.ndarray]:
    """Mark the rows that each column of qualities does not call good, and tell of them."""
    marked, words = {}, []
    for quality in qualities:
        cells = table.text(quality.column)
        if bad_words := [word for word in cells.categories if not quality.admits(word)]:
            marked[quality.column] = cells.isin(bad_words)
            words += bad_words
    if marked:
        more = f" and {len(marked) - 1} more" if len(marked) > 1 else ""
        warn(
            f"{sum(map(np.count_nonzero, marked.values())):,} readings are marked "
            f"{listed(list(dict.fromkeys(words)), 3)} in {table.call(min(marked))}{more}, and "
            "taken as missing.",
            ReadingWarning,
        )
    return marked
