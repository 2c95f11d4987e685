"""Tables of channels that have a row for each switch, so that only the clock says how long."""

import numpy as np

from tsdiscrim.data.rates import round_rate, share_near
from tsdiscrim.data.recordings import Recordings
from tsdiscrim.data.stamps import Stamps
from tsdiscrim.reading.sparse_states import SWITCHING_SHARE
from tsdiscrim.support.question import Question
from tsdiscrim.support.warning import ReadingWarning, warn

_LEAST_ROWS, _FEW_ROWS = 8, 20
_MOST_SWITCHES, _STEPS_OF_A_STATE, _EVEN_SHARE = 1000, 15, 0.9
_LEAST_SWITCHING = 4  # one row in so many must be of a recording that switches


def tell_of_lines(given: Recordings, resampled: Recordings) -> None:
    """Warn if uneven rows have become mostly straight lines, as held values must not."""
    for number in np.flatnonzero(resampled.lengths > 2 * given.lengths).tolist():
        stamps = given._clock(number).stamps
        if not stamps or not _is_uneven(stamps) or np.isin(given.values[number], (0, 1)).all():
            continue
        warn(
            "Most steps lie between the rows, and are filled with straight lines. If values were "
            "logged on change and last until the next, save them as tag, time and value.",
            ReadingWarning,
        )
        return


def query_switches(X: Recordings, are_tags: bool) -> None:
    """Ask about channels that switch from row to row, at uneven times that alone say how long."""
    found = {n: rows for n in range(len(X)) if (rows := _find_switching(X, n)) is not None}
    # Of many short recordings, a few may look so by chance.
    if not found or _LEAST_SWITCHING * X.lengths[list(found)].sum() < X.lengths.sum():
        return
    number = next(iter(found))
    stamps = X._clock(number).stamps
    assert stamps is not None
    can_hold = are_tags or np.isin(found[number], (0, 1)).all()
    remedy = (
        "Each can be held until the next, on a clock whose rate you choose"
        if can_hold
        else "To hold each until the next, save them as tag, time and value; or have them joined "
        "by straight lines"
    )
    usual_seconds = float(np.median(_first_steps(stamps) * (stamps.unit or 1)))
    raise Question(
        "its values switch from row to row, at uneven times, as if they were logged on change. "
        f"{remedy}",
        {"resample": round_rate(usual_seconds / _STEPS_OF_A_STATE)},
    )


def _find_switching(X: Recordings, number: int) -> np.ndarray | None:
    """Return the first values of those channels of a recording that seem logged on change."""
    stamps = X._clock(number).stamps
    if stamps is None or stamps.unit is None or len(stamps) < _LEAST_ROWS:
        return None
    firsts = X.values[number][:, :_MOST_SWITCHES]
    switches = np.diff(firsts == firsts.min(axis=1, keepdims=True))  # to and from its rest
    least = SWITCHING_SHARE if len(stamps) >= _FEW_ROWS else 1
    if switches.any(axis=0).mean() < least or not _is_uneven(stamps):
        return None
    if np.isin(firsts, (0, 1)).all():  # a row may be for a switch of any of them
        return firsts
    is_switching = switches.mean(axis=1) >= least
    return firsts[is_switching] if is_switching.any() else None


def _is_uneven(stamps: Stamps) -> bool:
    """Return whether many of the first steps are far from the usual one."""
    steps = _first_steps(stamps)
    return bool(steps.size) and share_near(steps, float(np.median(steps))) < _EVEN_SHARE


def _first_steps(stamps: Stamps) -> np.ndarray:
    steps = np.diff(stamps.times[:_MOST_SWITCHES])
    return steps[steps > 0]
