"""Whole numbers whose thousands separator would be taken for the decimal mark."""

from collections.abc import Sequence

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.reading.quantities import split_quantity
from tsdiscrim.reading.table import THOUSANDS, Table
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import is_number

_LEAST_WHOLES = 5  # distinct ones, by which a channel shows that it has no fractions


def may_have_thousands(table: Table, channel: np.ndarray) -> bool:
    """Return whether a channel's values suit whole numbers, with 1,002 taken for just over 1."""
    return _passes_thousand(channel) or (_doubts_comma(table) and _is_mostly_whole(channel))


def _passes_thousand(channel: np.ndarray) -> bool:
    if not (((channel >= 900) & (channel < 1000)).any() and (channel < 10).any()):
        return False
    large = channel[channel >= 100]
    return headings.are_whole(large) and bool(large.max() < 1000)


def _doubts_comma(table: Table) -> bool:
    return table.decimal == "," and not table.is_decimal_stated


def _is_mostly_whole(channel: np.ndarray) -> bool:
    wholes, n_fractions = channel[channel % 1 == 0], np.count_nonzero(channel % 1 > 0)
    is_small = 0 < n_fractions < len(wholes) and np.abs(wholes).max() < 1000
    return bool(is_small and len(np.unique(wholes)) >= _LEAST_WHOLES)


def refuse_thousands(table: Table, columns: Sequence[int], samples: np.ndarray) -> None:
    """Refuse a channel of whole numbers and the like of 1,002, or ask about it."""
    for column, channel in zip(columns, samples, strict=True):
        if not may_have_thousands(table, channel):
            continue
        cells = table.text(column)
        numbers = [split_quantity(cell)[0] for cell in cells.categories]
        marked = [number for number in numbers if is_number(number) and not _is_whole(number)]
        if not (marked and all(map(THOUSANDS.fullmatch, marked))):
            continue
        place = table.place(int(np.argmax(cells.codes == numbers.index(marked[0]))))
        fault = (
            f"{place}, {table.call(column)}: {marked[0]!r} seems to have a thousands separator, "
            f"beside values such as {np.nanmax(channel):.0f}"
        )
        if not _passes_thousand(channel):
            raise Question(f"{fault}; if so, save the file without them", {"decimal": ","})
        raise ValueError(
            f"{fault}. Save the file without them; or if those mean no value, say so (--missing)"
        )


def _is_whole(number: str) -> bool:
    return number.lstrip("+-").isdecimal()


class LiveThousands:
    """Follows one channel's numbers, to tell those that seem to have a thousands separator."""

    def __init__(self, table: Table) -> None:
        self._last = ""
        # None once the channel has had a fraction.
        self._wholes: set[str] | None = set() if _doubts_comma(table) else None

    def is_doubtful(self, number: str) -> bool:
        """Take the next number, spelt with a point, and return whether it is such a one."""
        if THOUSANDS.fullmatch(number):
            was_near = self._last.isdecimal() and 500 <= int(self._last) < 999
            if was_near or len(self._wholes or ()) >= _LEAST_WHOLES:
                return True
        self._last = number
        if self._wholes is not None and is_number(number):
            if not _is_whole(number):
                self._wholes = None
            elif len(self._wholes) < _LEAST_WHOLES:
                self._wholes.add(number)
        return False
