"""The range of the training data, and the series that lie far outside it.

Words saturate: above the highest cut, 100 degrees and 269 are the same letter. So no score can
tell a broken sensor, and the statistics of each channel are checked apart from the words.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.data.extremes import Extremes, measure_extremes
from tsdiscrim.data.flaws import MISSING_SHARE, FlawLimits
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.data.statistics import (
    ALIVE,
    FLOOR,
    LEVEL,
    ROUGHNESS,
    SPREAD,
    STATISTICS,
    find_states,
    measure_statistics,
)
from tsdiscrim.support.digits import format_alike

_LEAST_MARGINS = np.array([1.0, math.log(3), math.log(2)])
_MOST_MARGINS = np.array([np.inf, math.log(10), math.log(4)])
_SMOOTH = math.log(0.5)  # a roughness under this is mostly signal, whatever training showed
_FAR = 5.0  # deviations from the training mean, from which a fault counts by its distance


def add_margins(extremes: Extremes) -> np.ndarray:
    """Return the extremes with some room on each side. The fewer series, the more."""
    least, greatest = extremes.least, extremes.greatest
    is_known = least <= greatest
    widths = np.where(is_known, greatest, 0) - np.where(is_known, least, 0)
    margins = widths / 2 * (1 + 8 / math.sqrt(extremes.n_series))
    margins = margins.clip(_LEAST_MARGINS, _MOST_MARGINS)
    low = np.where(is_known, least - margins, -np.inf)
    return np.stack([low, np.where(is_known, greatest + margins, np.inf)])


def find_bounds(extremes: Extremes) -> np.ndarray:
    """Return the lowest and highest (channel, statistic) that pass."""
    bounds = add_margins(extremes)
    bounds[1, :, ROUGHNESS] = bounds[1, :, ROUGHNESS].clip(min=_SMOOTH)
    return bounds


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each channel's level and deviation in training, and the bounds on its statistics."""

    levels: np.ndarray
    scales: np.ndarray
    extremes: Extremes
    bounds: np.ndarray
    """(side, channel, statistic)."""
    fault_weights: np.ndarray
    """What a channel out of bounds counts. A series gets no answer if these add up to 1."""
    dead_weights: np.ndarray
    """The most that it counts, as it does if it is also flat, missing or absurd."""
    flaws: FlawLimits | None = None
    """Model files before version 5 have none."""

    def admitting(self, source: Source, classes: np.ndarray, sizes: np.ndarray) -> "Ranges":
        """Return the ranges that some more series lie in too. `sizes` count old series and new."""
        extremes = self.extremes + measure_extremes(
            source, self.levels, self.scales, classes, sizes
        )
        low, high = find_bounds(extremes)
        bounds = np.stack([np.minimum(low, self.bounds[0]), np.maximum(high, self.bounds[1])])
        flaws = self.flaws and self.flaws.admitting(source)
        return replace(self, extremes=extremes, bounds=bounds, flaws=flaws)

    def are_outside(self, panel: Panel) -> np.ndarray:
        """Return for each series whether it must go unanswered."""
        statistics = measure_statistics(panel, self.levels, self.scales)
        is_outside = self._weigh(panel, statistics).sum(axis=1) >= 1 - 1e-6
        return is_outside if self.flaws is None else is_outside | self.flaws.has_odd_length(panel)

    def describe(self, panel: Panel, names: Sequence[str] | None) -> str:
        """Say what is wrong with a series that is outside, in the units of its values."""
        if self.flaws is not None and self.flaws.has_odd_length(panel)[0]:
            shortest, longest = self.flaws.lengths
            return f"the length is {panel.lengths[0]}, but must be {shortest:.0f} to {longest:.0f}"
        statistics = measure_statistics(panel, self.levels, self.scales)
        (weights,) = self._weigh(panel, statistics)
        first, *others = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
        is_faulty = self._find_faults(statistics)[0, first]
        if self.flaws is not None and not is_faulty.any():
            fault = self.flaws.describe(panel, first)
        else:
            fault = self._describe_statistic(first, int(is_faulty.argmax()), statistics[0, first])
        called = [str(n) if names is None else repr(names[n]) for n in [first, *others[:5]]]
        rest = f" and {len(others) - 5} more" if len(others) > 5 else ""
        also = f"; also faulty: channel {', '.join(called[1:])}{rest}" if others else ""
        return f"channel {called[0]} {fault}{also}"

    def _weigh(self, panel: Panel, statistics: np.ndarray) -> np.ndarray:
        """Return what each (series, channel) counts toward no answer."""
        is_faulty = self._find_faults(statistics).any(axis=2)
        is_alive = find_states(statistics) == ALIVE
        if self.flaws is not None:
            is_flawed = self.flaws.find(panel)
            is_faulty |= is_flawed.any(axis=2)
            is_alive &= ~is_flawed[..., MISSING_SHARE]
        if not is_faulty.any():
            return np.zeros(is_faulty.shape)
        severities = np.fmax(np.abs(statistics[..., LEVEL]) / _FAR, 1)
        weights = np.minimum(self.fault_weights * severities, self.dead_weights)
        return is_faulty * np.where(is_alive, weights, self.dead_weights)

    def _find_faults(self, statistics: np.ndarray) -> np.ndarray:
        low, high = self.bounds
        is_faulty = (statistics < low) | (statistics > high)
        is_faulty[..., LEVEL] |= np.isnan(statistics[..., LEVEL]) > self.extremes.may_miss
        return is_faulty

    def _describe_statistic(self, channel: int, statistic: int, statistics: np.ndarray) -> str:
        if np.isnan(statistics[LEVEL]):
            return "has no values"
        level, scale = self.levels[channel], self.scales[channel]
        extremes = self.extremes.least[channel], self.extremes.greatest[channel]
        found = np.array([statistics, *extremes])
        in_units = {
            LEVEL: level + scale * found[:, LEVEL],
            SPREAD: scale * (np.exp(found[:, SPREAD]) - FLOOR).round(6),
            ROUGHNESS: np.exp(found[:, ROUGHNESS]),
        }
        value, least, greatest = format_alike(in_units[statistic])
        what = f"has the {STATISTICS[statistic]} {value}, usually {least} to {greatest}"
        if in_units[SPREAD][0] == 0 and statistic != LEVEL:
            return f"is flat at {format_alike(in_units[LEVEL])[0]}: it {what}"
        return what
