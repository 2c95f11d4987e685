"""How unusual a series is, ranked among held-out training series.

Two statistics tell it. Bags that are far from every class show a faulty sensor or other units.
A best score that leads the others by little shows a class that training lacked.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import binom

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.views.centres import Centres

_LEAST_DISTANCE = 0.01  # the sample's variance is 1
_LEAST_SPREAD = 0.05  # of either statistic, so that rounding errors count for nothing
LEAST_BATCH = 8
"""The fewest series that are judged together."""
_MOST_JUDGED = 64
_UNUSUAL = 0.95
_RARELY = 0.02
_FAR_MORE = 0.25


@dataclass(frozen=True, eq=False)
class Novelty:
    """The classes' centres, and both statistics in some held-out training series."""

    centres: Centres
    statistics: np.ndarray
    """(series, 2): the log distance from the nearest centre, and minus the best score's lead."""

    @classmethod
    def of_held_out(cls, centres: Centres, distances: np.ndarray, scores: np.ndarray) -> "Novelty":
        """Pair what `fit_centres` returns with the same series' calibrated scores."""
        return cls(centres, _statistics(distances, scores)[~np.isnan(distances)])

    def for_scores_times(self, factor: float) -> "Novelty":
        """Return what ranks alike, once a model's scores have been multiplied."""
        return Novelty(self.centres, self.statistics * [1, factor])

    def rank(self, panel: Panel, scores: np.ndarray) -> np.ndarray:
        """Return for each series the share of the held-out ones that look more usual."""
        oddness = self._oddness(_statistics(self.centres.distances(panel), scores))
        return np.searchsorted(self._usual_oddness, oddness - 0.01) / len(self.statistics)

    def judge_batch(
        self, source: Source, rows: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]
    ) -> str:
        """Say if many of some rows are unusual. Only if a few look so are more of them measured."""
        if len(rows) < LEAST_BATCH:
            return ""

        def rank(count: int) -> np.ndarray:
            picked = rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]
            return np.concatenate(
                [self.rank(source.take(b), scores(b)) for b in source.batches(picked)]
            )

        if np.mean(rank(min(max(len(rows) // 16, 3), 8)) >= _UNUSUAL) < _FAR_MORE:
            return ""
        sampled = "sampled " if len(rows) > _MOST_JUDGED else ""
        return self.describe(rank(_MOST_JUDGED), sampled + source.unit)

    def describe(self, novelty: np.ndarray, unit: str) -> str:
        """Say how many series are unusual, if they are far more than chance gives."""
        for level in (_UNUSUAL, 1.0):
            count = int((novelty >= level).sum())
            chance = 1 - level + 1 / (len(self.statistics) + 1)
            # Doubled, because the held-out series are themselves but a sample.
            is_rare = binom.sf(count - 1, len(novelty), min(2 * chance, 1)) < _RARELY
            if is_rare and count >= _FAR_MORE * len(novelty):
                return (
                    f"{count} of {len(novelty)} {unit} are unusual, far more than chance gives, so "
                    "their predictions may be wrong. Likely causes: other units, another sampling "
                    "rate, or a class that training lacked."
                )
        return ""

    def _oddness(self, statistics: np.ndarray) -> np.ndarray:
        """Return a soft maximum of the standardised statistics, so neither hides the other."""
        spreads = self.statistics.std(axis=0).clip(min=_LEAST_SPREAD)
        return np.logaddexp(*((statistics - self.statistics.mean(axis=0)) / spreads).T)

    @cached_property
    def _usual_oddness(self) -> np.ndarray:
        return np.sort(self._oddness(self.statistics))


def _statistics(distances: np.ndarray, scores: np.ndarray) -> np.ndarray:
    leads = scores.max(axis=1) - scores.mean(axis=1)
    return np.column_stack([np.log(distances.clip(min=0) + _LEAST_DISTANCE), -leads])
