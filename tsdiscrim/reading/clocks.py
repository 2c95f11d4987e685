"""A table's column of times: the order of its rows, and the clock of each series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import Clock, arrange, split_clocks
from tsdiscrim.data.rates import count_uneven
from tsdiscrim.data.stamps import Stamps, read_stamps
from tsdiscrim.reading.options import FileOptions
from tsdiscrim.reading.table import Table
from tsdiscrim.support.warning import ReadingWarning, warn


def time_cells(table: Table, column: int) -> np.ndarray | pd.Index:
    """Return a column of times: typed if they all are, and else as they are spelt."""
    values = table.frame[column]
    is_typed = values.dtype.kind in "iufmM" and not (values.isna() | values.isin([np.inf])).any()
    return pd.Index(values) if is_typed else np.asarray(table.filled_text(column, "time"))


def order_rows(
    table: Table, column: int, series: np.ndarray, options: FileOptions, advice: str
) -> tuple[np.ndarray, Stamps]:
    """Return the rows in order of series and of time, and their stamps."""
    heading = f"{table.keys[column]} ({''.join(table.units[column : column + 1])})"
    stamps = read_stamps(time_cells(table, column), table.place, heading)
    return arrange(stamps, series, table.place, advice)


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


def counts_up(values: np.ndarray) -> bool:
    """Tell whether a column rises in steady steps, but for a few gaps or restarts."""
    steps = np.diff(values)
    if len(steps) < 4 or np.isnan(steps).any():
        return False
    if values[0] > 1e9 and steps.min() >= 0 < steps.max() and not (values % 1).any():
        return True  # the time since 1970, which may repeat or jitter
    is_count = not (values % 1).any() and len(steps) >= 100 and np.mean(steps > 0) > 0.98
    return bool(is_count) or 5 * count_uneven(steps) <= len(steps)
