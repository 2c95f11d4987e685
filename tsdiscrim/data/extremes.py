"""How far the statistics of the training series went, leaving out a rare broken sensor."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import within_budget
from tsdiscrim.data.source import BATCH_VALUES, Source
from tsdiscrim.data.statistics import (
    ALIVE,
    LEVEL,
    MISSING,
    N_STATES,
    SPREAD,
    WILD,
    find_states,
    measure_statistics,
)

_SCALING_SERIES, _SCALING_POINTS = 128, 2000
_LEAST_COMMON, _COMMON_ROOTS = 3, 0.4  # a broken state is normal in so many series, or roots of all


@dataclass(frozen=True, eq=False)
class Extremes:
    """The least and the greatest (channel, statistic) of some series. A sum covers both sets."""

    least: np.ndarray
    greatest: np.ndarray
    may_miss: np.ndarray
    """For each channel, whether it is common for a series to lack it altogether."""
    n_series: int

    def __add__(self, other: "Extremes") -> "Extremes":
        return Extremes(
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
            self.may_miss | other.may_miss,
            self.n_series + other.n_series,
        )


def fit_scaling(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's level and deviation, which a series or two far from all do not sway."""
    rows = np.linspace(0, source.n_series - 1, min(source.n_series, _SCALING_SERIES))
    panel = source.take(within_budget(source, rows.astype(int), BATCH_VALUES, least=1))
    step = int(panel.lengths.sum()) // _SCALING_POINTS | 1
    levels, scales = fit_levels(panel, step)
    if panel.n_series < 2 * _LEAST_COMMON:
        return levels, scales
    statistics = np.nan_to_num(measure_statistics(panel, levels, scales))
    distances = np.abs(statistics[..., LEVEL] - np.median(statistics[..., LEVEL], axis=0))
    usual = np.sort(distances + np.exp(statistics[..., SPREAD]), axis=0)[-_LEAST_COMMON]
    if not (is_far := distances > WILD * usual).any():
        return levels, scales
    panel.values[is_far.ravel().repeat(panel.trace_lengths)] = np.nan
    return fit_levels(panel, step)


def measure_extremes(
    source: Source, levels: np.ndarray, scales: np.ndarray, classes: np.ndarray, sizes: np.ndarray
) -> Extremes:
    """Leave out flat, missing and absurd traces, unless they are common, or most of some class.

    `sizes` count each class's series, with any that were learnt before.
    """
    survey = source.sum(
        partial(_Survey.of, levels, scales, len(sizes)), classes, "measuring ranges"
    )
    is_common = survey.counts.sum(axis=1) >= max(_LEAST_COMMON, _COMMON_ROOTS * sizes.sum() ** 0.5)
    is_common |= (2 * survey.counts > sizes[:, None]).any(axis=1)
    is_common[ALIVE] = True
    least = np.where(is_common[..., None], survey.least, np.inf).min(axis=0)
    greatest = np.where(is_common[..., None], survey.greatest, -np.inf).max(axis=0)
    return Extremes(least, greatest, is_common[MISSING], source.n_series)


@dataclass(frozen=True, eq=False)
class _Survey:
    """For each state of a trace, the (channel, statistic) extremes and (class, channel) counts."""

    least: np.ndarray
    greatest: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(
        cls, levels: np.ndarray, scales: np.ndarray, n_classes: int, panel: Panel, y: np.ndarray
    ) -> "_Survey":
        statistics = measure_statistics(panel, levels, scales)
        states = find_states(statistics)
        by_state = np.where(np.equal.outer(range(N_STATES), states)[..., None], statistics, np.nan)
        counts = np.zeros((N_STATES, n_classes, panel.n_channels), np.int64)
        # A series with no values at all says nothing of one channel.
        is_counted = (states != ALIVE) & (states != MISSING).any(axis=1, keepdims=True)
        rows, channels = np.nonzero(is_counted)
        np.add.at(counts, (states[rows, channels], y[rows], channels), 1)
        least = np.fmin.reduce(by_state, axis=1, initial=np.inf)
        return cls(least, np.fmax.reduce(by_state, axis=1, initial=-np.inf), counts)

    def __add__(self, other: "_Survey") -> "_Survey":
        least = np.minimum(self.least, other.least)
        return _Survey(least, np.maximum(self.greatest, other.greatest), self.counts + other.counts)
