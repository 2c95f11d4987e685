"""A curve for each summary of a series, by ridge regression on the summary and on ramps of it."""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import linalg

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import largest
from tsdiscrim.views.signals import Preparation
from tsdiscrim.views.summaries import summarise

N_RAMPS = 6
MOST_SUMMARIES = 320
_LEAST_RANGE = 1e-5  # in deviations of a channel; less is rounding


@dataclass(frozen=True, eq=False)
class Curves:
    """Each summary in `columns` has a straight line, and ramps between its `knots`.

    The line goes on for half a range beyond the outer knots. Together they draw any curve.
    """

    columns: np.ndarray
    knots: np.ndarray
    """(summary, `N_RAMPS` + 1): quantiles in training."""
    means: np.ndarray
    weights: np.ndarray
    """(summary, 1 + `N_RAMPS`): the features are ``(pieces - means) * weights``."""

    @classmethod
    def of(cls, summaries: np.ndarray, values: np.ndarray) -> "Curves":
        """Return features whose variances add up to 1, with more for a summary that says more."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of all NaN
            knots = np.nanquantile(summaries, np.linspace(0, 1, N_RAMPS + 1), axis=0).T
        columns = np.flatnonzero(knots[:, -1] - knots[:, 0] > _LEAST_RANGE)
        shape = len(columns), 1 + N_RAMPS
        pieces = cls(columns, knots[columns], np.zeros(shape), np.ones(shape))._pieces(summaries)
        means = np.nanmean(pieces, axis=0)
        pieces = np.nan_to_num(pieces - means)
        variances = (pieces**2).mean(axis=0)
        variances[:, 1:] = variances[:, 1:].sum(axis=1, keepdims=True)  # the ramps count as one
        weights = 1 / np.sqrt(variances.clip(min=1e-12))

        standard = (values - values.mean()) / (values.std() or 1)
        explained = ((np.tensordot(standard, pieces, 1) / len(values) * weights) ** 2).sum(axis=1)
        shares = explained + 1 / len(values)
        kept = (
            np.sort(largest(shares, MOST_SUMMARIES))
            if len(shares) > MOST_SUMMARIES
            else slice(None)
        )
        weights = weights[kept] * np.sqrt(shares[kept] / shares[kept].sum() / 2)[:, None]
        return cls(columns[kept], knots[columns[kept]], means[kept], weights)

    def terms(self, summaries: np.ndarray) -> np.ndarray:
        """Return the (series, summary, piece) features. A missing summary counts as average."""
        return np.nan_to_num(self._pieces(summaries) - self.means) * self.weights

    def features(self, summaries: np.ndarray) -> np.ndarray:
        """Return the `terms` as (series, feature)."""
        return self.terms(summaries).reshape(len(summaries), self.weights.size)

    def _pieces(self, summaries: np.ndarray) -> np.ndarray:
        values, knots = summaries[:, self.columns, None], self.knots
        line = ((values - knots[:, :1]) / (knots[:, -1:] - knots[:, :1])).clip(-0.5, 1.5)
        ramps = ((values - knots[:, :-1]) / np.diff(knots).clip(min=_LEAST_RANGE)).clip(0, 1)
        return np.concatenate([line, ramps], axis=2)


def summarise_panel(preparation: Preparation, panel: Panel) -> np.ndarray:
    """Return the (series, channel * summary) numbers of some series."""
    return np.concatenate([summarise(signals) for _, signals in preparation.in_pieces(panel)])


def fit_curves(
    curves: Curves, preparation: Preparation, source: Source, values: np.ndarray, penalty: float
) -> tuple[Curves, float]:
    """Fit all series exactly, in one pass. Return curves whose terms add up to the prediction.

    Also return the intercept.
    """
    products = source.sum(partial(_products, curves, preparation), values, "fitting curves")
    normal, right = products[:-1, :-1], products[:-1, -1]
    normal += np.diag(np.append(np.full(curves.weights.size, penalty), 0))
    solution = linalg.solve(normal, right, assume_a="pos", check_finite=False)
    coef = solution[:-1].reshape(curves.weights.shape)
    return replace(curves, weights=curves.weights * coef), float(solution[-1])


def _products(
    curves: Curves, preparation: Preparation, panel: Panel, values: np.ndarray
) -> np.ndarray:
    features = curves.features(summarise_panel(preparation, panel))
    table = np.column_stack([features, np.ones(len(values)), values])
    return table.T @ table
