"""A sensor that loses readings far more often than in normal running, if only a few at a time."""

import numpy as np

from tsdiscrim.alarms.extremes import RUN_ROOM
from tsdiscrim.alarms.findings import CALM_STEPS, NO_FINDINGS, Cause, as_score, make_findings

WINDOW = 64
_LEAST_DROPOUTS, _CHANCE_DROPOUTS = 12.0, 6.0


def fit_dropout_limit(is_lost: np.ndarray) -> float:
    """Return from how many dropouts in a window one channel is faulty."""
    starts = np.flatnonzero(is_lost[1:] & ~is_lost[:-1])
    counts = np.arange(len(starts)) + 1 - np.searchsorted(starts, starts - WINDOW, side="right")
    return max(RUN_ROOM * counts.max(initial=0) + _CHANCE_DROPOUTS, _LEAST_DROPOUTS)


class DropoutWatch:
    """Counts how often each channel has begun to be missing within the latest steps."""

    def __init__(self, limits: np.ndarray) -> None:
        self._limits = limits
        self._was_lost = np.zeros((len(limits), WINDOW), bool)

    def add(self, values: np.ndarray, first: int) -> np.ndarray:
        """Return the findings in the next values, in which glitches that pass are NaN too."""
        is_lost = np.concatenate([self._was_lost, np.isnan(values)], axis=1)
        self._was_lost = is_lost[:, -WINDOW:]
        if not is_lost.any():
            return NO_FINDINGS
        begins = is_lost[:, 1:] & ~is_lost[:, :-1]
        totals = np.pad(begins.cumsum(axis=1), ((0, 0), (1, 0)))
        counts = totals[:, WINDOW:] - totals[:, :-WINDOW]
        channels, places = np.nonzero(begins[:, WINDOW - 1 :] & (counts >= self._limits[:, None]))
        stops = first + places + 1
        return make_findings(
            as_score((counts[channels, places] + 1) / self._limits[channels]),
            cause=Cause.LOSSY,
            channel=channels,
            start=stops - 1,
            stop=stops,
            found_at=stops,
            open_until=stops + CALM_STEPS,
            value=counts[channels, places],
            detail=WINDOW,
        )
