"""What a detector has learnt, in the user's units and in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tsdiscrim.alarms.baseline import Baseline
from tsdiscrim.alarms.extremes import SIDES
from tsdiscrim.alarms.levels import WIDTHS
from tsdiscrim.alarms.runs import FLAT, LEAST_MISSING, MISSING, RESTING
from tsdiscrim.alarms.user_limits import UserLimits
from tsdiscrim.data.rates import Rate
from tsdiscrim.support.digits import format_alike
from tsdiscrim.support.text import format_table, printable, spell_duration

_MOST_PRINTED = 100


def tabulate_limits(
    baseline: Baseline, given: UserLimits, sensitivity: float, channels: Sequence[Any]
) -> pd.DataFrame:
    """Return each channel's limits on one reading, and a note."""
    learnt = baseline.levels.limits(sensitivity)[..., 0]
    limits = np.where(given.is_given & ~baseline.counters[:, None], given.limits, learnt) * SIDES
    notes = ["; ".join(_notes(baseline, given, channel)) for channel in range(len(limits))]
    columns = {"low": limits[:, 0], "high": limits[:, 1], "note": notes}
    return pd.DataFrame(columns, pd.Index(channels, name="channel"))


def describe_limits(limits: pd.DataFrame) -> list[str]:
    """Return the lines of a table. Of very many channels, it has those with a note first."""
    shown = limits
    if len(limits) > _MOST_PRINTED:
        shown = limits.iloc[np.argsort(limits["note"] == "", kind="stable")[:_MOST_PRINTED]]
    rows = [(name, *_spell_pair(low, high)) for name, low, high, _ in shown.itertuples()]
    table = format_table(("channel", "low", "high"), rows).splitlines()
    notes = ["note", *map(printable, shown["note"])]
    lines = [f"{line}  {note}".rstrip() for line, note in zip(table, notes, strict=True)]
    if n_more := len(limits) - len(shown):
        lines.append(f"and {n_more:,} more channels; in Python, limits_ has all.")
    return lines


def describe_delay(delay: int, rate: Rate | None) -> list[str]:
    """Say how soon alarms come."""
    in_time = f" ({spell_duration(delay * rate.period)})" if rate and rate.in_seconds else ""
    return [
        f"A level or a missing sensor is reported within {WIDTHS[-1]} readings.",
        f"An unusual shape is reported at most {delay} time steps{in_time} after its start.",
    ]


def _notes(baseline: Baseline, given: UserLimits, channel: int) -> list[str]:
    edges = baseline.levels.edges[channel, :, 0]
    runs, rest = baseline.runs.limits[channel], baseline.runs.rests[channel].mean()
    notes = []
    if given.is_given[channel].any():
        sides = " and ".join(np.array(["low", "high"])[given.is_given[channel]])
        on_what = " holds for its count" if baseline.counters[channel] else ""
        notes.append(f"your {sides} limit{on_what}")
    if np.isinf(edges).all():
        return [*notes, "not watched: the training has no values of it"]
    if baseline.set_aside[channel]:
        notes.append(f"set aside {baseline.set_aside[channel]}")
    what = "jumps" if baseline.counters[channel] else "glitches"
    for side, band in zip(SIDES, baseline.levels.glitch_bands[channel], strict=True):
        if band[0] <= band[1]:
            notes.append("brief {} of {:.3g} to {:.3g} pass".format(what, *np.sort(side * band)))
    if baseline.counters[channel]:
        notes.append("a counter: these limits are on its rise in one step")
    if edges.sum() == 0 and np.isinf(baseline.levels.rests[channel]):
        notes.append("never varied, so any change is an alarm")
    elif np.isinf(runs[FLAT]):
        notes.append("seldom changes, so it is not watched for being stuck")
    elif np.isfinite(rest):
        notes.append(f"may rest at {rest:.6g} for {runs[RESTING] - 1:.0f} readings")
    if np.isfinite(runs[FLAT]) and not baseline.spreads.watches_quiet(channel):
        notes.append("not watched for being quieter than usual")
    if baseline.waits[channel]:
        notes.append(f"a slow sensor, with up to {baseline.waits[channel] + 1} steps to a reading")
    if np.isinf(runs[MISSING]):
        notes.append("not watched for being missing")
    elif runs[MISSING] > 2 * LEAST_MISSING:
        notes.append(f"may be missing for {runs[MISSING] - 1:.0f} steps")
    if channel in baseline.week.channels:
        notes.append("also watched by the time of the week")
    return notes


def _spell_pair(low: float, high: float) -> list[str]:
    if np.isfinite([low, high]).all():
        return format_alike(np.array([low, high]))
    return [f"{limit:.6g}" if np.isfinite(limit) else "none" for limit in (low, high)]
