"""A curve for each summary of a series, by ridge regression on the summary and on ramps of it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from tsdiscrim.data.panel import Panel
from tsdiscrim.solvers import ridge
from tsdiscrim.support.arrays import largest
from tsdiscrim.views.signals import Preparation
from tsdiscrim.views.summaries import summarise

N_RAMPS = 6
MOST_SUMMARIES = 320
_MOST_CANDIDATES = 1000
_LEAST_RANGE = 1e-5  # in deviations of a channel; less is rounding
_BLOCK = 2048  # series


@dataclass(frozen=True, eq=False)
class Curves:
    """Each summary in `columns` has a straight line, and ramps between its `knots`.

    The line goes on for half a range beyond the outer knots. Together they draw any curve.
    Methods take the (series, summary) values of those columns alone.
    """

    columns: np.ndarray
    knots: np.ndarray
    """(summary, `N_RAMPS` + 1): quantiles in training."""
    means: np.ndarray
    weights: np.ndarray
    """(summary, 1 + `N_RAMPS`): the features are ``(pieces - means) * weights``."""
    influences: np.ndarray
    """Each summary's share in the variance of the fitted terms."""

    @classmethod
    def of(cls, summaries: np.ndarray, values: np.ndarray) -> "Curves":
        """Choose among all columns. The features' variances add up to 1, by how much each says."""
        standard = (values - values.mean()) / (values.std() or 1)
        columns = _screen(summaries, standard)
        knots = _find_knots(summaries[:, columns])
        varies = knots[:, -1] - knots[:, 0] > _LEAST_RANGE
        columns, knots = columns[varies], knots[varies]
        pieces = _cut_pieces(summaries[:, columns], knots)
        means = np.nanmean(pieces, axis=0)
        pieces = np.nan_to_num(pieces - means, copy=False)
        variances = np.einsum("nsp,nsp->sp", pieces, pieces) / len(pieces)
        variances[:, 1:] = variances[:, 1:].sum(axis=1, keepdims=True)  # the ramps count as one
        weights = 1 / np.sqrt(variances.clip(min=1e-12))

        correlations = np.tensordot(standard, pieces, 1) / len(values) * weights
        shares = (correlations**2).sum(axis=1) + 1 / len(values)
        kept = _best(shares, MOST_SUMMARIES)
        weights = weights[kept] * np.sqrt(shares[kept] / shares[kept].sum() / 2)[:, None]
        return cls(columns[kept], knots[kept], means[kept], weights, np.zeros(len(kept)))

    def terms(self, summaries: np.ndarray) -> np.ndarray:
        """Return the (series, summary, piece) features. A missing summary counts as average."""
        centred = _cut_pieces(summaries, self.knots) - self.means
        return np.where(np.isnan(centred), 0, centred) * self.weights

    def features(self, summaries: np.ndarray) -> np.ndarray:
        """Return the `terms` as (series, feature)."""
        return self.terms(summaries).reshape(len(summaries), self.weights.size)

    def add_up(self, summaries: np.ndarray) -> np.ndarray:
        """Return the sum of each series' terms."""
        return np.concatenate([self.terms(block).sum(axis=(1, 2)) for block in _blocks(summaries)])

    def overshoot(self, summaries: np.ndarray) -> np.ndarray:
        """Return by how many ranges each series lies beyond training, as a mean by influence."""
        places = (summaries - self.knots[:, 0]) / (self.knots[:, -1] - self.knots[:, 0])
        return np.nansum(np.abs(places - places.clip(0, 1)) * self.influences, axis=1)

    def fit(self, summaries: np.ndarray, values: np.ndarray, penalty: float) -> "Curves":
        """Fit all series exactly. Return curves that add up to the values, less a constant."""
        if len(values) <= self.weights.size:
            features = self.features(summaries)
            features -= features.mean(axis=0)
            coef = ridge.solve(features @ features.T, values, penalty) @ features
        else:
            coef = self._solve_normal_equations(summaries, values, penalty)
        fitted = replace(self, weights=self.weights * coef.reshape(self.weights.shape))
        variances = fitted.terms(summaries[:: len(values) // _BLOCK + 1]).sum(axis=2).var(axis=0)
        return replace(fitted, influences=variances / (variances.sum() or 1))

    def _solve_normal_equations(
        self, summaries: np.ndarray, values: np.ndarray, penalty: float
    ) -> np.ndarray:
        products = np.zeros((self.weights.size + 2,) * 2)
        for block, targets in zip(_blocks(summaries), _blocks(values), strict=True):
            table = np.column_stack([self.features(block), np.ones(len(block)), targets])
            products += table.T @ table
        normal = products[:-1, :-1] + np.diag(np.append(np.full(self.weights.size, penalty), 0))
        return linalg.solve(normal, products[:-1, -1], assume_a="pos", check_finite=False)[:-1]


def summarise_panel(
    preparation: Preparation, columns: np.ndarray | None, panel: Panel
) -> np.ndarray:
    """Return some columns, or all, of the (series, summary) numbers."""
    pieces = preparation.in_pieces(panel)
    return np.concatenate([summarise(signals, columns) for _, signals in pieces])


def _screen(summaries: np.ndarray, standard: np.ndarray) -> np.ndarray:
    """Return the columns, or of very many those that best follow the target as a line or a V."""
    if summaries.shape[1] <= _MOST_CANDIDATES:
        return np.arange(summaries.shape[1])
    strengths = []
    for block in _blocks(summaries.T):
        is_known = ~np.isnan(block)
        filled = np.where(is_known, block, 0).astype(float)
        means = filled.sum(axis=1) / is_known.sum(axis=1).clip(min=1)
        centred = (filled - means[:, None]) * is_known
        strengths.append(_explain(centred, standard) + _explain(np.abs(centred), standard))
    return _best(np.concatenate(strengths), _MOST_CANDIDATES)


def _explain(rows: np.ndarray, standard: np.ndarray) -> np.ndarray:
    return (rows @ standard) ** 2 / (rows.var(axis=1) + _LEAST_RANGE**2)


def _find_knots(summaries: np.ndarray) -> np.ndarray:
    """Return what `np.nanquantile` does, which would take each column alone."""
    ordered = np.sort(summaries, axis=0).T.astype(float)
    lasts = (np.count_nonzero(~np.isnan(ordered), axis=1) - 1).clip(min=0)
    places = np.outer(lasts, np.linspace(0, 1, N_RAMPS + 1))
    below, above = (
        np.take_along_axis(ordered, pick(places).astype(int), axis=1)
        for pick in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def _cut_pieces(summaries: np.ndarray, knots: np.ndarray) -> np.ndarray:
    values = summaries[:, :, None]
    line = ((values - knots[:, :1]) / (knots[:, -1:] - knots[:, :1])).clip(-0.5, 1.5)
    ramps = ((values - knots[:, :-1]) / np.diff(knots).clip(min=_LEAST_RANGE)).clip(0, 1)
    return np.concatenate([line, ramps], axis=2)


def _best(strengths: np.ndarray, count: int) -> np.ndarray:
    is_many = len(strengths) > count
    return np.sort(largest(strengths, count)) if is_many else np.arange(len(strengths))


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[first : first + _BLOCK] for first in range(0, len(rows), _BLOCK)]
