"""Reading a table, in whichever of the two forms it is."""

import re
from dataclasses import replace

from tsdiscrim.reading.delimited.grid import Grid
from tsdiscrim.reading.delimited.header import find_table
from tsdiscrim.reading.delimited.long import read_long
from tsdiscrim.reading.delimited.table import TIME_NAMES, Table, same_family
from tsdiscrim.reading.delimited.wide import MAX_LONG_WIDTH, read_wide
from tsdiscrim.reading.options import Expected, FileOptions
from tsdiscrim.reading.recordings import Recordings
from tsdiscrim.reading.text_file import TextFile
from tsdiscrim.support.text import fold, is_number

_TIMES = {*TIME_NAMES, "t", "seconds"}


def read_table(file: TextFile, options: FileOptions, expected: Expected) -> Recordings:
    """Read a wide table, a long one, or one recording with time down its rows."""
    table = find_table(Grid.of_file(file), options, expected)
    if expected.remembered is not None:
        options = options.over(table.recall(expected.remembered))
    if options.time_column is not None:
        return read_long(table, options)
    if expected.recording and len(table.grid) == 1:  # a recording that was saved as one row
        return read_wide(table, replace(options, labelled=False), expected)
    time_at = _time_column(table, options)
    if _cannot_be_wide(table, expected) or _is_one_recording(table, options, time_at):
        return read_long(table, replace(options, time_column=time_at))
    return read_wide(table, options, expected)


def _cannot_be_wide(table: Table, expected: Expected) -> bool:
    """Tell whether time must run down the rows, as a row could not be a series that is of use."""
    n_channels = expected.n_channels or 1
    has_channels = n_channels > 1 or (
        len(expected.names) == 1 and fold(expected.names[0]) in table.headings
    )
    is_column = table.width == 1 and any(is_number(row[0]) for row in table.grid.head)
    is_narrow = is_column or table.width < min(
        expected.window or 0, MAX_LONG_WIDTH, len(table.grid)
    )
    return expected.recording or has_channels or is_narrow


def _time_column(table: Table, options: FileOptions) -> int | None:
    """Return the first column that is headed as a time is, with or without a unit."""
    left_out = table.left_out(options)
    words = (re.split(r"\s*[(\[]|_(?=m?s$)", heading)[0] for heading in table.headings)
    times = [at for at, word in enumerate(words) if word in _TIMES and at not in left_out]
    return times[0] if times else None


def _is_one_recording(table: Table, options: FileOptions, time_at: int | None) -> bool:
    """Tell a few named channels behind a column of times that never repeat."""
    if time_at is None or options.id_column is not None or table.headed("id") is not None:
        return False
    others = table.others(*table.left_out(options))
    if time_at != others[0] or table.headings[time_at] == "t":
        return False
    numbered = [heading for heading in table.headings if heading[-1:].isdecimal()]
    if len(others) > MAX_LONG_WIDTH or (len(numbered) > 3 and same_family(numbered)):
        return False
    return len(set(stamps := table.grid.text(time_at))) == len(stamps) > 1
