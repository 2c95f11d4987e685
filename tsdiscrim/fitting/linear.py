"""A plain ridge on the points themselves, for a number that is linear in them, as in spectra."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.selection import group_folds
from tsdiscrim.solvers import ridge

_PENALTIES = np.logspace(-8, 1, 10)
_MOST_VALUES, _LEAST_SERIES = 10_000_000, 10
_MOST_MISSING = 0.1  # of the squared weights
_MOST_MISSING_IN_TRAINING = 0.1  # of the points


@dataclass(frozen=True, eq=False)
class Linear:
    """A series' terms are ``(points - means) * weights``. All are (channel, time) arrays."""

    means: np.ndarray
    weights: np.ndarray

    def terms(self, x: np.ndarray) -> np.ndarray:
        """Return what each point adds; all NaN if the series is too long, or lacks too much."""
        length = self.means.shape[1]
        points = np.full(self.means.shape, np.nan)
        if x.shape[1] > length:
            return points
        points[:, : x.shape[1]] = x
        if (is_missing := np.isnan(points)).any():
            squares = self.weights**2
            if squares[is_missing].sum() > _MOST_MISSING * squares.sum():
                return points * np.nan
        return _fill_holes(points - self.means) * self.weights

    def add_up(self, panel: Panel) -> np.ndarray:
        """Return the sum of each series' terms."""
        rows = np.split(panel.values, panel.offsets[panel.n_channels : -1 : panel.n_channels])
        return np.array([self.terms(x.reshape(panel.n_channels, -1)).sum() for x in rows])


class LinearFit(NamedTuple):
    """A ridge with its intercept, and its held-out predictions of a sample's first series."""

    model: Linear
    intercept: float
    held_out: np.ndarray


def fit_linear(source: Source, sample: Sample, scales: np.ndarray) -> LinearFit | None:
    """Fit a sample; but not series of unequal length, or with too many points or holes."""
    length = int(source.lengths[0])
    sample = sample[: _MOST_VALUES // max(length * source.n_channels, 1)]
    if len(sample) < _LEAST_SERIES or (source.lengths != length).any():
        return None
    points = np.array(source.rows(sample.rows), np.float64)
    is_known = ~np.isnan(points)
    if 1 - is_known.mean() > _MOST_MISSING_IN_TRAINING:
        return None
    means = np.nansum(points, axis=0) / is_known.sum(axis=0).clip(min=1)
    features = (_fill_holes(points - means) / scales[:, None]).reshape(len(sample), -1)
    offsets = features.mean(axis=0)
    features -= offsets
    gram = features @ features.T
    if not 0 < (variance := gram.diagonal().mean()) < np.inf:
        return None
    values = sample.matrix()
    best = ridge.validate(gram / variance, values, group_folds(sample), penalties=_PENALTIES)
    coef = ridge.solve(gram / variance, values[:, 0], best.penalty) @ features / variance
    weights = coef.reshape(means.shape) / scales[:, None]
    intercept = float(values.mean() - offsets @ coef)
    return LinearFit(Linear(means, weights), intercept, best.held_out[:, 0])


def _fill_holes(deviations: np.ndarray) -> np.ndarray:
    """Interpolate the missing points of each trace, in place."""
    for place in np.argwhere(np.isnan(deviations).any(axis=-1)):
        trace = deviations[tuple(place)]
        known = np.flatnonzero(~np.isnan(trace))
        trace[:] = np.interp(np.arange(len(trace)), known, trace[known]) if len(known) else 0
    return deviations
