"""A table's column of times: the order of its rows, and the clock of each series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock, arrange, split_clocks
from tsdiscrim.data.stamps import Stamps, read_stamps
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.table import Table
from tsdiscrim.support.checks import TIME_UNITS
from tsdiscrim.support.question import Question
from tsdiscrim.support.warning import ReadingWarning, warn

_ROUND_SECONDS = (2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600)


def clock_heading(table: Table, column: int) -> str:
    """Return a column's heading with its unit, which may stand in a row of its own."""
    return " ".join([*table.headings[column : column + 1], *table.units[column : column + 1]])


def clock_options(options: FileOptions) -> dict[str, Any]:
    """Return what the user has said of the times."""
    return {"time_format": options.time_format, "unit": TIME_UNITS.get(options.time_unit or "")}


def order_rows(
    table: Table, column: int, series: np.ndarray, options: FileOptions, advice: str
) -> tuple[np.ndarray, Stamps]:
    """Return the rows in order of series and of time, and their stamps."""
    values = table.frame[column]
    is_typed = values.dtype.kind in "iufmM" and not (values.isna() | values.isin([np.inf])).any()
    is_typed &= options.time_format is None or values.dtype.kind in "mM"
    cells = pd.Index(values) if is_typed else np.asarray(table.filled_text(column, "time"))
    stamps = read_stamps(cells, table.place, clock_heading(table, column), **clock_options(options))
    if stamps.unit is None and options.rate is None and _are_serial_days(stamps.times):
        raise Question(
            f"{table.call(column)} may count days, as a spreadsheet's dates do, or seconds",
            {"time_unit": "d"},
            {"time_unit": "s"},
        )
    return arrange(stamps, series, table.place, advice)


def _are_serial_days(times: np.ndarray) -> bool:
    """Return whether times are days since 1900, in steps of round seconds, minutes or an hour."""
    if len(times) < 3 or not 30_000 < times[0] < 60_000:
        return False
    seconds = np.median(np.abs(np.diff(times[:1000]))) * TIME_UNITS["d"]
    return bool(0 < seconds < 1.5 or np.isclose(seconds, _ROUND_SECONDS, rtol=0.01).any())


def measure_clocks(
    stamps: Stamps, edges: np.ndarray, lines: Sequence[int] | np.ndarray
) -> list[Clock]:
    """Return each series' clock, and tell of the first gap, restart or lost sample."""
    clocks = split_clocks(stamps, edges.tolist())
    for first, clock in zip(edges, clocks, strict=False):
        if clock.breaks.size:
            row = first + clock.breaks[0]
            is_restart = stamps.times[row] < stamps.times[row - 1]
            what = "The clock restarts at" if is_restart else "Time has a gap before"
            warn(f"{what} line {lines[row]}, which no window will span.", ReadingWarning)
            break
    if n_lost := sum(clock.n_lost for clock in clocks):
        warn(
            f"By the clock, {n_lost} single samples or packets were lost beside the "
            f"{len(stamps)} rows. Nothing is filled in, unless you resample (--resample).",
            ReadingWarning,
        )
    return clocks
