"""The time of each row in a table of tags, counted on over midnight and summer time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsdiscrim.data.clock import find_restarts, unwrap
from tsdiscrim.data.rates import GAP_STEPS, share_near, usual_step
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.reading.table import Table
from tsdiscrim.support.checks import MAX_CHANNELS
from tsdiscrim.support.warning import ReadingWarning, warn

_HOUR, _FIRST_SUNDAY, _WEEK = 3600, 3 * 86_400, 7 * 86_400


def count_seconds(table: Table, stamps: Stamps, series: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """Return each row's time from the start of its recording, counted on over midnight."""
    is_interleaved = np.count_nonzero(np.diff(tags)) >= (int(tags.max()) + 1) * (series.max() + 1)
    by_tag = series * MAX_CHANNELS + tags
    runs = series if is_interleaved else by_tag
    times = stamps.times
    if stamps.local_dates(None) is None:
        times = _count_on(stamps, runs, series)
        _refuse_restart(table, times, by_tag)
    else:
        if stamps.values.dtype.kind == "M" and not stamps.has_zone:
            times = _undo_summer_time(times, runs, by_tag)
        _refuse_setting_back(table, replace(stamps, times=times), by_tag)
    starts = pd.Series(times).groupby(series).transform("min").to_numpy()
    return (times - starts) * (stamps.unit or 1)


def find_direction(times: np.ndarray) -> int:
    """Return -1 for rows that mostly have the newest first, and otherwise 1."""
    steps = np.diff(times)
    return -1 if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) else 1


def _count_on(stamps: Stamps, runs: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Count times without dates on over midnight, in each run of rows that is in order."""
    order = np.lexsort((find_direction(stamps.times) * np.arange(len(runs)), runs))
    added = np.empty(len(order))
    counted = unwrap(stamps[order], np.diff(runs[order], prepend=-1) != 0)
    added[order] = counted.times - stamps.times[order]
    if not added.any():
        return stamps.times
    cycle = added[added > 0].min()
    times = stamps.times + added - pd.Series(added).groupby(runs).transform("min").to_numpy()
    # A run may have begun on another day than the longest, with which it should overlap most.
    by_run = pd.DataFrame({"time": times, "series": series}).groupby(runs)
    ends = by_run.agg(first=("time", "min"), last=("time", "max"), series=("series", "first"))
    longest = ends.loc[(ends["last"] - ends["first"]).groupby(ends.series).transform("idxmax")]
    spans = (ends["last"] - ends["first"]).to_numpy()
    if (spans + cycle < (longest["last"] - longest["first"]).to_numpy()).any():
        raise ValueError(
            "its times have no dates, and some tag's rows may be of either of several days. Add "
            "the dates, or save all rows in the order of their times"
        )
    shifts = cycle * np.array([0, 1, -1])
    firsts, lasts = (ends[[end]].to_numpy() + shifts for end in ("first", "last"))
    overlaps = np.minimum(lasts, longest[["last"]].to_numpy())
    overlaps -= np.maximum(firsts, longest[["first"]].to_numpy())
    return times + shifts[overlaps.round(6).argmax(axis=1)][by_run.ngroup()]


def _undo_summer_time(times: np.ndarray, runs: np.ndarray, by_tag: np.ndarray) -> np.ndarray:
    """Count on where local time goes back by an hour in some run of rows, and tags repeat it."""
    order = np.lexsort((find_direction(times) * np.arange(len(runs)), runs))
    ordered, runs = times[order], runs[order]
    steps = np.where(np.diff(runs) == 0, np.diff(ordered), np.nan)
    jumps = np.flatnonzero((steps >= -_HOUR) & (steps < -_HOUR / 3)) + 1
    if not len(jumps) or 10 * np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        return times
    rows = pd.DataFrame({"tag": by_tag[order], "time": ordered})
    latest = rows.groupby("tag").time.cummax().groupby(rows.tag).shift()
    is_night = (ordered - _FIRST_SUNDAY) % _WEEK < 4 * _HOUR
    # Rows may only be late. So unless it is Sunday night, their very stamps must come again.
    n_before = rows.groupby(["tag", "time"]).cumcount()  # a stale stamp comes many times
    is_repeat = np.where(is_night, rows.time <= latest, n_before > 0) & (n_before < 2)
    n_repeats = np.append(0, is_repeat.cumsum())
    stops = np.minimum(jumps + 2 * rows.tag.nunique(), np.searchsorted(runs, runs[jumps], "right"))
    jumps = jumps[n_repeats[stops] - n_repeats[jumps] >= 2]
    hours = np.where(is_night[jumps], ordered[jumps] // _HOUR * _HOUR, ordered[jumps])
    shifts = np.zeros(len(times))
    for hour in np.unique(hours):
        is_later = ordered >= hour + _HOUR
        is_within = (ordered >= hour) & ~is_later
        # A tag that is seldom logged shows the second pass by any step back within that hour.
        is_unsure = is_within & ~np.isin(runs, runs[jumps[hours == hour]])
        returns = np.flatnonzero((steps <= 0) & is_unsure[1:] & is_unsure[:-1]) + 1
        if (is_unsure & ~np.isin(runs, runs[returns])).any():
            warn(
                "Summer time ends, and some tags' rows do not show in which of the two hours they "
                "are; the first is taken. Times with a zone would settle it.",
                ReadingWarning,
            )
        for jump in [*jumps[hours == hour], *returns]:
            stop = np.searchsorted(runs, runs[jump], side="right")
            is_later[jump:stop] |= ordered[jump:stop] >= hour
        shifts[order] += _HOUR * is_later
    return times + shifts


def _refuse_restart(table: Table, times: np.ndarray, keys: np.ndarray) -> None:
    """Refuse a clock without dates that starts again, as sorting would mix its runs."""
    order = np.argsort(keys, kind="stable")
    steps = np.where(np.diff(keys[order]) == 0, np.diff(times[order]), np.nan)
    is_back = steps < -GAP_STEPS * usual_step(steps)
    if 0 < 10 * np.count_nonzero(is_back) < np.count_nonzero(steps > 0):
        place = table.place(order[1:][is_back].min())
        raise ValueError(
            f"{place}: the clock starts again; add the dates, or save each run in a folder"
        )


def _refuse_setting_back(table: Table, stamps: Stamps, keys: np.ndarray) -> None:
    """Refuse dates that go back and run on, where sorting would mix two runs of a polled tag."""
    steps = pd.Series(stamps.times).groupby(keys).diff().to_numpy()
    direction = find_direction(np.nancumsum(steps))
    is_back = direction * steps < 0
    if not 0 < 4 * np.count_nonzero(is_back) < np.count_nonzero(direction * steps > 0):
        return
    rows = np.flatnonzero(np.isin(keys, keys[is_back]))
    rows = rows[~table.frame.iloc[rows].duplicated()][::direction]  # exports may overlap
    for _, of_tag in pd.Series(rows).groupby(keys[rows]):
        part = stamps[of_tag.to_numpy()]
        steps = np.diff(part.times, prepend=np.nan)
        is_polled = share_near(steps, usual_step(steps)) > 1 / 2
        if is_polled and (is_restart := find_restarts(part, steps, np.isnan(steps))).any():
            at = int(is_restart.argmax())
            raise ValueError(
                f"{table.place(of_tag.iloc[at])}: the clock goes back from {part.values[at - 1]} "
                f"to {part.values[at]}, but most rows are in order. If one of those times is "
                "wrong, remove its row; if the clock was set back, save each run as a file of a "
                "folder; if it lacks its PM or its next date, add those; or else sort the rows"
            )
