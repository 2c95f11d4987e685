"""Intervals from the held-out errors of the series whose predictions were nearest."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

N_OUTPUTS = 3
PREDICTION, UNCLIPPED, OVERSHOOT = range(N_OUTPUTS)
"""The columns of a regressor's scores. The overshoot is that of `Curves`."""

_SIDES = np.array([-1, 1])
_NEAREST_SHARE, _LEAST_NEAREST = 1 / 6, 60
_OUTER_SHARE, _GAP_WIDTHS = 0.02, 3
_CAP_SHARE = 0.15  # of the targets
_NEAR_ZERO = 0.1  # of their range
_BEYOND, _FAR_BEYOND = 0.08, 0.5  # of a range
_OVERSHOOT, _CHANCE_OVERSHOOT = 0.025, 2.0


@dataclass(frozen=True, eq=False)
class Intervals:
    """What the held-out series say of the errors to expect."""

    quantiles: np.ndarray
    """Of the training targets, evenly from the least to the greatest."""
    errors: np.ndarray
    """The truth less the unclipped prediction, in the order of `predictions`."""
    predictions: np.ndarray | None
    """Unclipped, and rising. A version-4 file has none, and only the sizes of its errors."""

    def around(self, scores: np.ndarray, coverage: float) -> np.ndarray:
        """Return (series, 2) bounds. A side is infinite where training says nothing of it."""
        predicted, unclipped = scores[:, PREDICTION], scores[:, UNCLIPPED]
        if self.predictions is None:
            return predicted[:, None] + self.error_within(coverage) * _SIDES
        offsets = self._offsets(self.predictions, unclipped, coverage)
        offsets = self._span_gaps(self.predictions, unclipped, offsets)
        beyond = (unclipped[:, None] - self.predictions[[0, -1]]) * _SIDES

        # Targets keep their sign, and a cap holds for all series that are like those of training.
        walls = np.where(self._ends * _SIDES <= 0, 0, np.inf * _SIDES)
        walls = np.where(self._are_caps & (beyond <= 0), self._ends, walls)
        low, high = (unclipped[:, None] + offsets).clip(walls[:, :1], walls[:, 1:]).T
        bounds = np.column_stack([np.minimum(low, predicted), np.maximum(high, predicted)])

        least_beyond = np.where(self._are_near_zero, _FAR_BEYOND, _BEYOND) * np.ptp(self.quantiles)
        is_open = np.isinf(offsets) | self._are_strange(scores)
        is_open |= beyond > np.maximum(least_beyond, np.abs(offsets).mean(axis=1, keepdims=True))
        is_open |= self._are_outermost(self.predictions, unclipped, bounds)
        return np.where(is_open, np.inf * _SIDES, bounds)

    def error_within(self, coverage: float) -> float:
        """Return the size that such a share of new errors stay under; infinity if too few say."""
        rank = _conformal_rank(coverage, len(self.errors))
        return float(np.sort(np.abs(self.errors))[rank]) if rank < len(self.errors) else np.inf

    def _offsets(self, held_out: np.ndarray, unclipped: np.ndarray, coverage: float) -> np.ndarray:
        """Return for each prediction the lowest and highest error that its neighbours allow."""
        one_side = (1 + coverage) / 2
        n_needed = math.ceil(one_side / (1 - one_side))
        n_nearest = max(round(_NEAREST_SHARE * len(held_out)), _LEAST_NEAREST, n_needed)
        n_nearest = min(n_nearest, len(held_out))
        rank = _conformal_rank(one_side, n_nearest)
        if rank >= n_nearest:  # too few to tell the sides apart
            return np.tile(self.error_within(coverage) * _SIDES, (len(unclipped), 1))
        neighbours = np.sort(sliding_window_view(self.errors, n_nearest), axis=1)
        middles = (held_out[:-n_nearest] + held_out[n_nearest:]) / 2
        return neighbours[:, [-1 - rank, rank]][np.searchsorted(middles, unclipped)]

    @staticmethod
    def _span_gaps(held_out: np.ndarray, unclipped: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Between the set points of a training, let an interval reach from one to the next."""
        places = np.searchsorted(held_out, unclipped)[:, None] + [-1, 0]
        reaches = held_out[places.clip(0, len(held_out) - 1)] - unclipped[:, None]
        is_within = (reaches * _SIDES >= 0).all(axis=1)
        is_wide = np.ptp(reaches, axis=1) > _GAP_WIDTHS * np.abs(offsets).sum(axis=1)
        return offsets + reaches * (is_within & is_wide)[:, None]

    def _are_strange(self, scores: np.ndarray) -> np.ndarray:
        """Mark the nearer side, or both, of series whose summaries lie beyond those of training."""
        by_chance = max(_OVERSHOOT, _CHANCE_OVERSHOOT / len(self.errors))
        least = np.where(self._are_near_zero | self._are_caps, _FAR_BEYOND, by_chance)
        thirds = np.quantile(self.quantiles, [2 / 3, 1 / 3])
        is_near = (scores[:, PREDICTION, None] - thirds) * _SIDES >= 0
        return is_near & (scores[:, OVERSHOOT, None] > least)

    def _are_outermost(
        self, held_out: np.ndarray, unclipped: np.ndarray, bounds: np.ndarray
    ) -> np.ndarray:
        """Mark sides at the last targets, where a model may not tell a series from one far out."""
        outer = np.quantile(held_out, [_OUTER_SHARE, 1 - _OUTER_SHARE])
        is_outer = unclipped[:, None] * _SIDES >= np.minimum(outer * _SIDES, self._ends * _SIDES)
        passes_end = bounds * _SIDES > self._ends * _SIDES
        return is_outer & passes_end & ~(self._are_near_zero | self._are_caps)

    @property
    def _ends(self) -> np.ndarray:
        return self.quantiles[[0, -1]]

    @cached_property
    def _are_near_zero(self) -> np.ndarray:
        """Whether the least and the greatest target each stop just short of 0."""
        distances = -self._ends * _SIDES
        return (distances >= 0) & (distances <= _NEAR_ZERO * np.ptp(self.quantiles))

    @cached_property
    def _are_caps(self) -> np.ndarray:
        """Whether the least and the greatest target are each far commoner than others."""
        counts = np.unique(self.quantiles, return_counts=True)[1]
        least = max(_CAP_SHARE * len(self.quantiles), 2 * counts[1:-1].max(initial=0))
        return counts[[0, -1]] >= least


def _conformal_rank(coverage: float, n_errors: int) -> int:
    return math.ceil(coverage * (n_errors + 1) - 1e-9) - 1
