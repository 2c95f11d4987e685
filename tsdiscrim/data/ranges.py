"""The range of the training data, and the series that lie far outside it.

Words saturate: above the highest cut, 100 degrees and 269 are the same letter. So no score can
tell a broken sensor, and the statistics of each channel are checked apart from the words.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import within_budget
from tsdiscrim.data.source import BATCH_VALUES, Source
from tsdiscrim.data.statistics import (
    FLOOR,
    LEVEL,
    ROUGHNESS,
    SPREAD,
    STATISTICS,
    measure_statistics,
)
from tsdiscrim.support.text import format_alike

_LEAST_MARGINS = np.array([1.0, math.log(3), math.log(2)])
_MOST_MARGINS = np.array([np.inf, math.log(10), math.log(4)])
FEW_CHANNELS = 16
_RELIED_ON = 1 / 3
_SCALING_SERIES, _SCALING_POINTS = 128, 2000


@dataclass(frozen=True, eq=False)
class Extremes:
    """The least and the greatest (channel, statistic) of some series. A sum covers both sets."""

    least: np.ndarray
    greatest: np.ndarray
    may_miss: np.ndarray
    """For each channel, whether some series lacked it altogether."""
    n_series: int

    @classmethod
    def of(cls, statistics: np.ndarray) -> "Extremes":
        """Find the extremes of a (series, channel, statistic) array."""
        least = np.fmin.reduce(statistics, axis=0, initial=np.inf)
        greatest = np.fmax.reduce(statistics, axis=0, initial=-np.inf)
        is_missing = np.isnan(statistics[..., LEVEL])
        may_miss = is_missing[~is_missing.all(axis=1)].any(axis=0)
        return cls(least, greatest, may_miss, len(statistics))

    def __add__(self, other: "Extremes") -> "Extremes":
        return Extremes(
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
            self.may_miss | other.may_miss,
            self.n_series + other.n_series,
        )


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each channel's level and deviation in training, and the extremes of its statistics."""

    levels: np.ndarray
    scales: np.ndarray
    extremes: Extremes
    fault_weights: np.ndarray
    """What a fault in each channel counts. A series goes unanswered if its faults add up to 1."""

    @classmethod
    def fit(cls, source: Source, reliance: np.ndarray | None = None) -> "Ranges":
        """Measure training series. `reliance` is each channel's share in a model's weights.

        Of a few channels, each can silence the model. Of dozens, it takes one in sixteen, or
        those that the model rests on for a third.
        """
        rows = np.linspace(0, source.n_series - 1, min(source.n_series, _SCALING_SERIES))
        panel = source.take(within_budget(source, rows.astype(int), BATCH_VALUES, least=1))
        levels, scales = fit_levels(panel, int(panel.lengths.sum()) // _SCALING_POINTS | 1)
        extremes = _measure_extremes(source, levels, scales)
        fault_weights = np.full(source.n_channels, 1 / source.faulty_share / source.n_channels)
        if source.n_channels > FEW_CHANNELS:
            never_varied = extremes.greatest[:, SPREAD] < math.log(2 * FLOOR)
            fault_weights[never_varied] = 0  # such a channel taught nothing
            fault_weights = (
                fault_weights
                if reliance is None
                else np.maximum(fault_weights, reliance / _RELIED_ON)
            )
        return cls(levels, scales, extremes, fault_weights)

    def admitting(self, source: Source) -> "Ranges":
        """Return the ranges that some more series lie in too."""
        more = _measure_extremes(source, self.levels, self.scales)
        return replace(self, extremes=self.extremes + more)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest (channel, statistic) that pass. The fewer series, the wider."""
        least, greatest = self.extremes.least, self.extremes.greatest
        is_known = least <= greatest
        widths = np.where(is_known, greatest, 0) - np.where(is_known, least, 0)
        margins = widths / 2 * (1 + 8 / math.sqrt(self.extremes.n_series))
        margins = margins.clip(_LEAST_MARGINS, _MOST_MARGINS)
        low = np.where(is_known, least - margins, -np.inf)
        return low, np.where(is_known, greatest + margins, np.inf)

    def are_outside(self, panel: Panel) -> np.ndarray:
        """Return for each series whether it must go unanswered."""
        is_faulty = self._find_faults(measure_statistics(panel, self.levels, self.scales))
        if not np.count_nonzero(is_faulty):
            return np.zeros(panel.n_series, bool)
        return is_faulty.any(axis=2) @ self.fault_weights >= 1 - 1e-6

    def describe(self, panel: Panel, names: Sequence[str] | None) -> str:
        """Say what is wrong with a series that is outside, in the units of its values."""
        (statistics,) = measure_statistics(panel, self.levels, self.scales)
        (is_faulty,) = self._find_faults(statistics[None])
        first, *others = np.flatnonzero(is_faulty.any(axis=1)).tolist()
        fault = self._describe_statistic(first, int(is_faulty[first].argmax()), statistics[first])
        called = [str(n) if names is None else repr(names[n]) for n in [first, *others[:5]]]
        rest = f" and {len(others) - 5} more" if len(others) > 5 else ""
        also = f"; also faulty: channel {', '.join(called[1:])}{rest}" if others else ""
        return f"channel {called[0]} {fault}{also}"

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


def _measure_extremes(source: Source, levels: np.ndarray, scales: np.ndarray) -> Extremes:
    unlabelled = np.broadcast_to(0, source.n_series)
    return source.sum(partial(_extremes_of, levels, scales), unlabelled, "measuring ranges")


def _extremes_of(levels: np.ndarray, scales: np.ndarray, panel: Panel, _: np.ndarray) -> Extremes:
    return Extremes.of(measure_statistics(panel, levels, scales))
