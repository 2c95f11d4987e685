"""pandas' ways of holding series, with time in order, and the names and the clock kept."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tsdiscrim.data import headings
from tsdiscrim.data.clock import NO_CLOCK, Clock, arrange, split_clocks
from tsdiscrim.data.date_and_time import are_days, are_times_of_day, join_date_and_time
from tsdiscrim.data.dates import are_stamps
from tsdiscrim.data.names import Names, name_channels
from tsdiscrim.data.shapes import as_numbers, as_series, pad
from tsdiscrim.data.stamps import Stamps, read_stamps
from tsdiscrim.support.question import Question
from tsdiscrim.support.text import fold


class Unpacked(NamedTuple):
    """One series as a (channel, time) array, with what its container said of it."""

    values: np.ndarray
    channels: tuple[str, ...] | None
    clock: Clock


def unpack_series(x: pd.DataFrame | pd.Series, name: str, kept: Collection[str] = ()) -> Unpacked:
    """Read one series with time down its rows. Columns that are `kept` are channels."""
    row_index = x.index
    if isinstance(x, pd.DataFrame):
        x = _with_time_as_index(x, kept)
        refuse_keys(x, name, kept)
    index, clock, values = x.index, NO_CLOCK, x.to_numpy()
    # A row of a wide frame may be headed by falling wavenumbers.
    is_row = x.ndim == 1 and index.dtype.kind in "iuf" and index.is_monotonic_decreasing
    if _may_number_rows(index):
        if is_shuffled(index) and not is_row:
            raise ValueError(
                f"The index of {name} is not in order. If it is the time, call sort_index(); if "
                "the rows are in order as they stand, reset_index(drop=True)."
            )
    elif len(index) and not is_row and (_is_orderable(index) or _is_spelt_time(index)):
        place = f"Row {{}} of {name}".format
        try:
            stamps = read_stamps(index, place, str(index.name or ""))
        except Question as question:
            form = question.answers[0]["time_format"]
            raise ValueError(
                f"In {name}, {question.doubt}. Convert them first, as by "
                f"pd.to_datetime(times, format={form!r})."
            ) from None
        order, stamps = arrange(stamps, np.zeros(len(x), int), place, may_be_piece=True)
        clock = replace(Clock.of(stamps).with_order(order), row_index=row_index)
        values = values if clock.order is None else values[order]
    channels = name_channels(x.columns) if isinstance(x, pd.DataFrame) else None
    return Unpacked(as_series(values.T, name), channels, clock)


def unpack_panel(
    frame: pd.DataFrame, fitted: Names
) -> tuple[list[Unpacked], pd.Index | None] | None:
    """Return the series of a frame and their ids; or None if it is wide, with a series a row."""
    kept = (*(fitted.channels or ()), *(fitted.columns or ()))
    if isinstance(frame.index, pd.MultiIndex):
        return _unpack_multi_index(frame, kept)
    if frame.size and any(np.ndim(cell) == 1 for cell in frame.iloc[0]):
        return [_unpack_nested_row(frame.columns, row) for row in frame.to_numpy()], frame.index
    if {"case_id", "reading_id", "dim_id"} <= set(frame.columns):
        raise ValueError("X is a long table; index it by (series, time), with a column a channel.")
    if _is_one_recording(frame, fitted):
        return [unpack_series(frame, "X", kept)], None
    refuse_keys(frame, "X", kept, is_wide=True)
    return None


def refuse_keys(
    frame: pd.DataFrame, name: str, kept: Collection[str], is_wide: bool = False
) -> None:
    """Refuse a column of labels, subjects or times among the samples, which would leak."""
    for heading in _named_columns(frame, kept):
        key = headings.find_key(heading)
        if is_wide and fold(heading) == "y" and "x" not in frame:
            key = "label"
        if key is not None and headings.are_whole(_numbers_in(frame[heading])):
            what = f"{key}s"
        elif _holds_times(frame[heading]) or _counts_rows(frame[heading]):
            what = "times or row numbers"
        else:
            continue
        raise ValueError(
            f"The column {heading!r} of {name} looks like {what}, not like samples. Leave it out, "
            f"as by X.drop(columns={heading!r}), or rename it if it is a channel."
        )


def align(values: Any, ids: Any, name: str) -> Any:
    """Put labels or groups that are indexed by the series' ids in the order of the series."""
    if ids is None or not isinstance(values, pd.Series | pd.DataFrame):
        return values
    index, is_from_file = values.index, not isinstance(ids, pd.Index)
    if is_from_file and _may_number_rows(index):
        return values
    ids = pd.Index(ids) if is_from_file else ids
    if len(index) != len(ids) or index.equals(ids) or not (ids.is_unique and index.is_unique):
        return values
    if index.nlevels != ids.nlevels or (places := index.get_indexer(ids)).min() < 0:
        return values
    if _only_counts(index) or _only_counts(ids):
        raise ValueError(
            f"X and {name} have the same index in different orders. To match them by it, reindex "
            f"{name} first, as by {name}.loc[X.index]; to go by position, pass {name}.to_numpy()."
        )
    return values.iloc[places]


def is_shuffled(index: pd.Index) -> bool:
    """Return whether an index numbers rows, which have since been put in another order."""
    return _may_number_rows(index) and index.is_unique and not index.is_monotonic_increasing


def sort_by_time(values: pd.Series) -> pd.Series | None:
    """Return a recording's labels sorted by the times in their index; None if it has none."""
    times = values.index.get_level_values(-1)
    if not _is_orderable(times) or _may_number_rows(times):
        return None
    return values.iloc[arrange(Stamps.of(times), np.zeros(len(times), int), "Row {}".format)[0]]


def _is_one_recording(frame: pd.DataFrame, fitted: Names) -> bool:
    names = [fold(str(column)) for column in frame.columns]
    if fitted.columns is not None or (len(names) > 3 and headings.are_numbered(names[1:])):
        return False
    if fitted.channels is not None and set(map(fold, fitted.channels)) <= set(names):
        return True
    index = _with_time_as_index(frame, ()).index
    return (
        index.dtype.kind in "mM" or headings.plain_heading(str(index.name)) in headings.TIME_NAMES
    )


def _with_time_as_index(frame: pd.DataFrame, kept: Collection[str]) -> pd.DataFrame:
    """Make a column of times the index, and leave out any others, as in a file."""
    named = _named_columns(frame, kept)
    clocks = [name for name in named if _holds_times(frame[name])]
    counters = [name for name in named if _counts_rows(frame[name])]
    hours = [name for name in named if headings.is_hour(name)]
    for time in clocks + hours:
        if (stamps := _join_to_dates(frame, time, clocks)) is not None:
            return frame.drop(columns=[*{*clocks, *counters, time}]).set_index(stamps)
    if not clocks + counters:
        return frame
    rest = frame.drop(columns=clocks + counters)
    if not clocks or frame.index.dtype.kind in "mM":
        return rest
    return rest.set_index(frame[max(clocks, key=lambda column: frame[column].nunique())])


def _join_to_dates(frame: pd.DataFrame, time: str, clocks: list[str]) -> pd.Index | None:
    """Return whole stamps, if a column has the times of day of another's dates, or the index's."""
    columns = [frame[name] for name in clocks if name != time]
    if frame.index.nlevels == 1 and frame.index.dtype.kind in "MO":
        columns.append(frame.index.to_series())
    dates = next((column for column in columns if are_days(_spell(column.iloc[:5]))), None)
    if dates is None or frame.empty:
        return None
    times = frame[time]
    if are_times_of_day(_spell(times.iloc[:5])):
        return pd.Index(join_date_and_time(_spell(dates), _spell(times)), object, name="time")
    # Numbers that start again with each date may be hours, or digits such as 0815, or seconds.
    if times.dtype.kind in "iuf" and _restarts_daily(dates, times):
        raise ValueError(
            f"The column {time!r} seems to hold the time of day of {dates.name or 'the index'!r}. "
            "Add them up into one column of whole times, as by pd.to_timedelta."
        )
    return None


def _restarts_daily(dates: pd.Series, times: pd.Series) -> bool:
    has_rows_a_day = 1 < dates.nunique() <= len(dates) / 2
    return has_rows_a_day and not (times.is_monotonic_increasing or times.is_monotonic_decreasing)


def _spell(column: pd.Series) -> list[str]:
    return [str(cell).removeprefix("0 days ") for cell in column]


def _named_columns(frame: pd.DataFrame, kept: Collection[str]) -> list[str]:
    """List the columns whose headings could say that they are no samples."""
    named = [column for column in frame.columns.tolist() if isinstance(column, str)]
    known = set(map(fold, kept))
    suspects = [name for name in named if not name[-1:].isdecimal() and fold(name) not in known]
    return [name for name in suspects if frame[name].ndim == 1]


def _holds_times(values: pd.Series) -> bool:
    if values.dtype.kind not in "biuf":
        return values.dtype.kind in "mM" or are_stamps(values.iloc[:5].tolist())
    return headings.is_clock(str(values.name), _numbers_in(values))


def _counts_rows(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and headings.is_counter(str(values.name), _numbers_in(values))


def _numbers_in(values: pd.Series) -> np.ndarray:
    return values.to_numpy(float, na_value=np.nan) if values.dtype.kind in "biuf" else np.zeros(1)


def _unpack_multi_index(
    frame: pd.DataFrame, kept: Collection[str]
) -> tuple[list[Unpacked], pd.Index]:
    if not frame.index.is_unique:
        raise ValueError(
            f"The (id, time) {frame.index[frame.index.duplicated()].tolist()[0]} occurs twice in "
            "X. If panels were concatenated, give their series different ids."
        )
    refuse_keys(frame, "X", kept)
    series, ids = frame.index.droplevel(-1).factorize()
    if (series < 0).any():
        raise ValueError(f"Row {series.argmin()} of X has no id in its index.")
    times = frame.index.get_level_values(-1)
    ranks = times.factorize(sort=True)[0] if _is_orderable(times) else _rank_text(times)
    order = np.lexsort((ranks, series))
    edges = np.append(0, np.bincount(series).cumsum())
    clocks = [NO_CLOCK] * len(ids)
    is_count = times.dtype.kind in "iu" and np.array_equal(times, ranks)
    if _is_orderable(times) and not is_count and not _may_number_rows(times):
        stamps = Stamps.of(times[order], headings.unit_in(str(times.name or "")))
        clocks = split_clocks(stamps, edges.tolist())
    if (np.diff(order) < 0).any():
        places = [np.sort(rows).searchsorted(rows) for rows in np.split(order, edges[1:-1])]
        clocks = list(map(Clock.with_order, clocks, places))
    parts = np.split(as_numbers(frame.to_numpy(), "X")[order], edges[1:-1])
    channels = name_channels(frame.columns)
    pairs = zip(parts, clocks, strict=True)
    unpacked = [Unpacked(part.T, channels, clock) for part, clock in pairs]
    return unpacked, ids.set_names(["id"] * ids.nlevels)  # named, though they may count from 0


def _unpack_nested_row(columns: pd.Index, cells: np.ndarray) -> Unpacked:
    channels = []
    for column, cell in zip(columns, cells, strict=True):
        if np.ndim(cell) != 1:
            raise ValueError(
                f"The column {column!r} of X holds {cell!r}, where others hold series. Drop it."
            )
        channels.append(unpack_series(pd.Series(cell), repr(column)))
    longest = max(channels, key=lambda channel: channel.values.size)
    values = pad([channel.values[0] for channel in channels])
    return Unpacked(values, name_channels(columns), longest.clock)


def _rank_text(times: pd.Index) -> np.ndarray:
    """Order times that are text: as numbers or ISO dates if they all are, else as they stand."""
    codes, stamps = times.astype(str).factorize()
    for parsed in (
        pd.to_numeric(stamps.str.replace(r"^[A-Za-z_ ]+", "", regex=True), errors="coerce"),
        pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True),
    ):
        if parsed.notna().all():
            return parsed.factorize(sort=True)[0][codes]
    return np.arange(len(times))


def _is_orderable(index: pd.Index) -> bool:
    return index.dtype.kind in "iufmM" or isinstance(index, pd.PeriodIndex)


def _is_spelt_time(index: pd.Index) -> bool:
    return index.nlevels == 1 and are_stamps(index[:5].tolist())


def _may_number_rows(index: pd.Index) -> bool:
    """Return whether an index is unnamed whole numbers, as sorting or joining may leave."""
    return index.dtype.kind in "iu" and index.name is None


def _only_counts(index: pd.Index) -> bool:
    return index.names == [None] and index.equals(pd.RangeIndex(len(index)))
