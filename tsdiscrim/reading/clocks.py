"""Clocks: reading time stamps, and what they say of the rows' order, their gaps and their rate."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsdiscrim.data.gaps import GAP_STEPS, usual_step
from tsdiscrim.reading.layout import Rate
from tsdiscrim.support.text import is_number
from tsdiscrim.support.warning import ReadingWarning, warn

_TIMES_OF_DAY = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
_SHORT_DATES = tuple(
    f"{date}{time}"
    for date in ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y")
    for time in ("", " %H:%M", " %H:%M:%S")
)
_FRACTION = re.compile(r"(?<=\d:\d\d:\d\d)(?::(\d{1,3})$|[:,](\d+))")
_UNITS = {
    1.0: "s sec secs second seconds",
    1e-3: "ms msec millis millisecond milliseconds",
    1e-6: "us μs usec micros microseconds",
    1e-9: "ns nanos nanoseconds",
}
_DAY = 86_400
_LEAST_RUN = 3  # rows between restarts, on average; shuffled rows have about 2


class Clock(NamedTuple):
    """The times of some rows."""

    times: np.ndarray
    """As numbers: in the file's own unit, or for dates in seconds since 1970."""
    stamps: np.ndarray
    """As the file has them."""
    unit: float | None
    """The seconds in one of `times`, if that is known."""
    rivals: Sequence[np.ndarray] = ()
    """Other readings of the same dates, with day and month the other way round."""

    def take(self, rows: np.ndarray | slice) -> "Clock":
        """Return the clock of some rows."""
        return Clock(self.times[rows], self.stamps[rows], self.unit)


class Timing(NamedTuple):
    """The `order` of rows by series and time, where in it time breaks off, and the rate."""

    order: np.ndarray
    breaks: np.ndarray
    rate: Rate | None


def read_stamps(stamps: np.ndarray, lines: Sequence[int] | np.ndarray, heading: str = "") -> Clock:
    """Read numbers, dates, times of day or durations, as text or as NumPy has them."""
    if stamps.dtype.kind in "mM":
        return Clock(stamps.astype(f"{stamps.dtype.kind}8[us]").astype(np.int64) / 1e6, stamps, 1.0)
    if stamps.dtype.kind in "iuf":
        return Clock(stamps.astype(np.float64), stamps, _unit_of(heading, stamps))
    codes, distinct = pd.factorize(stamps)  # series tend to share their stamps
    readings = _readings(pd.Series(distinct, dtype=str))
    complete = [times[codes] for times in readings if np.isfinite(times).all()]
    if not complete:
        bad = max(int(np.isfinite(times).argmin()) for times in readings)
        raise ValueError(
            f"line {lines[int(np.argmax(codes == bad))]}: cannot read {distinct[bad]!r} as a time; "
            "use numbers, or one spelling such as 2021-03-01 08:00:00 throughout"
        )
    complete.sort(key=np.ptp)  # consecutive days are likelier than the same day of each month
    unit = _unit_of(heading, complete[0]) if is_number(distinct[0]) else 1.0
    return Clock(complete[0], stamps, unit, complete[1:])


def are_stamps(cells: Sequence[str]) -> bool:
    """Tell whether some cells of text are all dates or times of day."""
    if not all(re.search(r"\d:\d\d|\d[-/.]\w+[-/.]\d", cell) for cell in cells):
        return False
    return any(np.isfinite(times).all() for times in _readings(pd.Series(cells, dtype=str)))


def counts_up(values: np.ndarray) -> bool:
    """Tell whether a column rises in steady steps, but for a few gaps or restarts."""
    steps = np.diff(values)
    if len(steps) < 4 or np.isnan(steps).any():
        return False
    if values[0] > 1e9 and steps.min() >= 0 < steps.max() and not (values % 1).any():
        return True  # the time since 1970, which may repeat or jitter
    is_count = not (values % 1).any() and len(steps) >= 100 and np.mean(steps > 0) > 0.98
    return bool(is_count) or 5 * _count_uneven(steps) <= len(steps)


def time_rows(
    clock: Clock, series: np.ndarray, lines: np.ndarray | Sequence[int], advice: str = ""
) -> Timing:
    """Order rows by their `series`, then by time; but as they stand where the clock restarts.

    `advice` ends the messages about times that repeat.
    """
    order = np.argsort(series, kind="stable")
    is_first = np.diff(series[order], prepend=-1) != 0
    times = _unwrapped(clock, order, is_first)
    steps = np.diff(times, prepend=np.nan)
    steps[is_first] = np.nan
    is_restart = np.zeros(len(order), bool)
    if n_backward := np.count_nonzero(steps < 0):
        is_restart = _find_restarts(times, steps, is_first)
        by_time = np.lexsort((times, np.cumsum(is_first | is_restart)))
        order, steps = order[by_time], np.diff(times[by_time], prepend=np.nan)
        steps[is_first | is_restart] = np.nan

    def line_of(places: np.ndarray) -> str:
        return f"line {lines[order[places.argmax()]]}"

    def quote(places: np.ndarray) -> str:
        return f"{line_of(places)}: the time {str(clock.stamps[order[places.argmax()]])!r}"

    for rival in clock.rivals:
        if (swapped := np.lexsort((rival, series)) != np.lexsort((clock.times, series))).any():
            raise ValueError(
                f"{quote(swapped)} may have the day or the month first, and the order of the "
                "samples depends on it; write dates as 2021-03-01"
            )
    if (repeats := steps == 0).any():
        # A coarse clock gives neighbouring rows one time. Any other repeat leaves the order open.
        is_apart = repeats & (np.diff(order, prepend=-1) != 1)
        if is_apart.any() or 10 * n_backward > len(order) or len(order) < 6 * is_first.sum():
            raise ValueError(f"{quote(repeats)} occurs twice in one series{advice}")
        if is_number(str(clock.stamps[0])):
            warn(f"On {quote(repeats)} repeats; rows keep their order{advice}.", ReadingWarning)
    if is_restart.any():
        warn(
            f"The clock restarts at {line_of(is_restart)}; rows keep their order{advice}.",
            ReadingWarning,
        )

    is_gap, period = _measure(steps, np.cumsum(is_first) - 1, line_of)
    unit = clock.unit or (1.0 if period and period < 1 else None)
    rate = Rate(period * (unit or 1), unit is not None, is_measured=True) if period else None
    return Timing(order, np.flatnonzero(is_gap | is_restart), rate)


def _readings(stamps: pd.Series) -> list[np.ndarray]:
    """Return stamps as numbers, once for each way to read them, with NaN where that fails."""
    if is_number(stamps[0]):
        return [pd.to_numeric(stamps.str.replace(",", "."), errors="coerce").to_numpy(float)]
    if _FRACTION.search(stamps[0]):  # a colon stands before a count of milliseconds
        stamps = stamps.map(lambda s: _FRACTION.sub(lambda m: f".{m[2] or m[1].zfill(3)}", s))
    start = pd.Timestamp(0, tz="UTC")
    dates = [pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True) - start]
    if pd.isna(dates[0][0]):
        if re.fullmatch(r"(\d+ days? )?\d+:\d\d:\d\d(\.\d+)?", stamps[0]):
            return [pd.to_timedelta(stamps, errors="coerce").dt.total_seconds().to_numpy()]
        with warnings.catch_warnings(action="ignore"):
            guesses = [guess_datetime_format(stamps[0], first) for first in (False, True)]
        forms = dict.fromkeys(filter(None, guesses)) or (*_TIMES_OF_DAY, *_SHORT_DATES)
        dates = [pd.to_datetime(stamps, format=f, errors="coerce", utc=True) - start for f in forms]
    return [own.dt.total_seconds().to_numpy() for own in dates]


def unit_in(heading: str) -> float | None:
    """Return the seconds in the unit that a heading names, if it names one."""
    words = set(re.findall(r"[^\W\d_]+", heading))
    return next((unit for unit, names in _UNITS.items() if words & set(names.split())), None)


def _unit_of(heading: str, times: np.ndarray) -> float | None:
    since_1970 = (unit for unit in _UNITS if 1e9 < float(times[0]) * unit < 4e9)
    return unit_in(heading) or next(since_1970, None)


def _unwrapped(clock: Clock, order: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Return the times in some order, counted on over midnight and over a counter's overflow."""
    times = clock.times[order]
    steps = np.where(is_first, np.nan, np.diff(times, prepend=np.nan))
    if not 0 < np.count_nonzero(steps < 0) * _LEAST_RUN <= len(times):
        return times
    is_text = not is_number(str(clock.stamps[0]))
    cycle = _DAY if is_text else 2.0 ** np.ceil(np.log2(max(times.max(), 1) + 1))
    wraps = (steps < 0) & (
        np.abs(steps + cycle) <= (_DAY / 2 if is_text else 2 * usual_step(steps))
    )
    return times + cycle * np.cumsum(wraps) if is_text or cycle in (2**8, 2**16, 2**32) else times


def _find_restarts(times: np.ndarray, steps: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Mark the jumps back after which a clock runs on, unless sorting would make it steadier."""
    is_jump = steps < -1.5 * usual_step(steps)
    in_order = np.diff(times[np.lexsort((times, np.cumsum(is_first)))])[~is_first[1:]]
    has_long_runs = len(times) >= _LEAST_RUN * np.count_nonzero(is_jump | is_first)
    return is_jump & has_long_runs & (_count_uneven(in_order) > _count_uneven(steps[steps >= 0]))


def _count_uneven(steps: np.ndarray) -> int:
    usual = np.median(steps) if len(steps) else 0
    return int(np.count_nonzero(np.abs(steps - usual) > usual / 2)) if usual > 0 else len(steps)


def _measure(
    steps: np.ndarray, series: np.ndarray, line_of: Callable[[np.ndarray], str]
) -> tuple[np.ndarray, float | None]:
    """Return which steps are gaps, and the mean of the others if they are steady."""
    forward = steps[steps > 0]
    if not forward.size:
        return np.zeros(len(steps), bool), None
    usual: np.ndarray | float = float(forward.max())
    if usual > 1.5 * forward.min():  # each series may have a step of its own
        by_series = pd.Series(np.where(steps > 0, steps, np.nan)).groupby(series)
        usual = by_series.quantile(0.9, interpolation="lower").to_numpy()[series]
    is_gap = steps > GAP_STEPS * usual
    if is_gap.any():
        warn(f"Time has a gap before {line_of(is_gap)}, which no window will span.", ReadingWarning)
    elif (is_uneven := steps > 1.5 * np.median(forward)).any():
        warn(
            f"Time steps are uneven, first before {line_of(is_uneven)}; nothing is resampled.",
            ReadingWarning,
        )

    kept = steps[(steps >= 0) & ~is_gap]
    ticks = np.flatnonzero(kept)  # a coarse clock is measured from one tick to another
    if len(ticks) < 3:
        return is_gap, None
    kept = kept[ticks[0] + 1 : ticks[-1] + 1]
    means = [part.mean() for part in np.array_split(kept, min(len(ticks) - 1, 20))]
    is_steady = (
        5 * _count_uneven(np.array(means)) <= len(means) and np.std(means) < np.mean(means) / 4
    )
    return is_gap, float(kept.mean()) if is_steady else None
