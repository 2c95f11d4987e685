"""Whole numbers whose thousands separator would be taken for the decimal mark."""

from collections.abc import Sequence

import numpy as np

from tsdiscrim.data import headings
from tsdiscrim.reading.quantities import split_quantity
from tsdiscrim.reading.table import THOUSANDS, Table
from tsdiscrim.support.text import is_number


def may_have_thousands(samples: np.ndarray) -> np.ndarray:
    """Mark the channels that have values just under 1,000, and others just over 1."""
    has_hundreds = ((samples >= 900) & (samples < 1000)).any(axis=-1)
    return np.asarray(has_hundreds & (samples < 10).any(axis=-1))


def refuse_thousands(table: Table, columns: Sequence[int], samples: np.ndarray) -> None:
    """Refuse a channel that passes from 998 to 1,002, if that mark is taken for the decimal one."""
    for channel in np.flatnonzero(may_have_thousands(samples)).tolist():
        large = samples[channel][samples[channel] >= 100]
        if not headings.are_whole(large) or large.max() >= 1000:
            continue
        cells = table.text(columns[channel])
        numbers = [split_quantity(cell)[0] for cell in cells.categories]
        marked = [number for number in numbers if is_number(number) and not number.isdecimal()]
        if marked and all(map(THOUSANDS.fullmatch, marked)):
            place = table.place(int(np.argmax(cells.codes == numbers.index(marked[0]))))
            raise ValueError(
                f"{place}, {table.call(columns[channel])}: {marked[0]!r} seems to have a thousands "
                f"separator, beside values such as {large.max():.0f}. Save the file without them; "
                "or if those mean no value, say so (--missing)"
            )
