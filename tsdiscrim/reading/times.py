"""Reading time stamps, which put a series' samples in order."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tsdiscrim.support.text import NUMBER
from tsdiscrim.support.warning import ReadingWarning, warn

_CLOCKS = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
_SHORT_DATES = tuple(
    f"{date}{clock}"
    for date in ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y")
    for clock in ("", " %H:%M", " %H:%M:%S")
)


def order_by_time(
    stamps: Sequence[str] | pd.Categorical,
    series: np.ndarray,
    lines: Sequence[int] | np.ndarray,
    advice: str = "",
) -> np.ndarray:
    """Return the order that sorts samples by series, then by time.

    `advice` ends the message about a time that is repeated.
    """
    times, *others = read_times(pd.Series(stamps), lines)
    order = np.lexsort((times, series))
    for other in others:
        differs = np.flatnonzero(np.lexsort((other, series)) != order)
        if differs.size:
            row = order[differs[0]]
            raise ValueError(
                f"line {lines[row]}: {stamps[row]!r} may have the day or the month first, and the "
                "order of the samples depends on it; write dates as 2021-03-01"
            )
    within = np.flatnonzero(np.diff(series[order]) == 0)
    steps = np.diff(times[order])[within]
    if (steps == 0).any():
        row = order[within[np.argmax(steps == 0)] + 1]
        raise ValueError(
            f"line {lines[row]}: the time {stamps[row]!r} occurs twice in one series{advice}"
        )
    if steps.size and not others and (uneven := steps > 1.5 * np.median(steps)).any():
        line = lines[order[within[uneven.argmax()] + 1]]
        warn(
            f"Time steps are uneven, first before line {line}. "
            "Samples are taken in order; mark a gap with missing values to keep it.",
            ReadingWarning,
        )
    return order


def read_times(column: pd.Series, lines: Sequence[int] | np.ndarray) -> list[np.ndarray]:
    """Return a column of stamps as numbers, once for each way in which they can all be read."""
    codes, distinct = pd.factorize(column)  # series tend to share their stamps
    stamps = pd.Series(distinct, dtype=str)
    if NUMBER.fullmatch(stamps[0].replace(",", ".")):
        attempts = [pd.to_numeric(stamps.str.replace(",", "."), errors="coerce")]
    else:
        attempts = [pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True)]
        if pd.isna(attempts[0][0]):
            with warnings.catch_warnings(action="ignore"):
                guesses = [guess_datetime_format(stamps[0], first) for first in (False, True)]
            forms = [form for form in guesses if form] or [*_CLOCKS, *_SHORT_DATES]
            attempts = [
                pd.to_datetime(stamps, format=form, errors="coerce", utc=True)
                for form in dict.fromkeys(forms)
            ]
    complete = [pd.to_numeric(times).to_numpy() for times in attempts if times.notna().all()]
    if not complete:
        bad = max(int(times.isna().argmax()) for times in attempts)
        line = lines[int(np.argmax(codes == bad))]
        raise ValueError(
            f"line {line}: cannot read {stamps[bad]!r} as a time; use numbers, or one "
            "spelling such as 2021-03-01 08:00:00 throughout"
        )
    return [reading[codes] for reading in complete]
