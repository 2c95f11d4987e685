"""From the views' bags to the features that `WordRidge` regresses on."""

from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.solvers.calibration import one_hot
from tsdiscrim.solvers.ridge import Features
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import Signals
from tsdiscrim.views.views import Views

_VARIANCE_FLOOR = 1e-4  # keeps a view that hardly varies from being blown up


@dataclass(frozen=True)
class Scaling:
    """Features are ``(bags - means) * scales``, and then a 1 for the intercept."""

    views: Views
    means: np.ndarray
    scales: np.ndarray

    def for_bags(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn weights of features into weights of bags, and an intercept."""
        coef = (weights[:, :-1] * self.scales).astype(np.float32, copy=False)
        return coef, weights[:, -1] - np.einsum("cf,f->c", coef, self.means)

    def gradient(
        self, weights: np.ndarray, panel: Panel, classes: np.ndarray, target: int
    ) -> np.ndarray:
        """Return ``errors.T @ features``, for predictions that aim at `target` in their class."""
        coef, intercept = self.for_bags(weights)
        products, totals = np.zeros_like(coef), np.zeros(len(coef))
        for rows in self.views.pieces(panel, self.views.n_columns):
            piece, own = panel[rows], classes[rows]
            bags = self.views.bags(self.views.signals(piece), slice(None)).reshape(len(own), -1)
            errors = bags @ coef.T + intercept - target * one_hot(own, len(coef))
            errors[own < 0] = 0
            products += errors.T.astype(np.float32) @ bags
            totals += errors.sum(axis=0)
        return np.column_stack([(products - np.outer(totals, self.means)) * self.scales, totals])


def featurise(
    views: Views, signals: Signals, workers: Workers
) -> tuple[Scaling, list[Features], np.ndarray]:
    """Scale each view to an equal part of a sample's variance.

    Also return the sample's features, by groups of views, and its series' inner products.
    """
    n_series = len(signals.starts)
    means, scales = np.empty(views.n_columns), np.empty(views.n_columns, np.float32)

    def featurise_group(group: slice) -> tuple[Features, np.ndarray]:
        own = slice(group.start * N_COLUMNS, group.stop * N_COLUMNS)
        bags = views.bags(signals, group).reshape(n_series, -1)
        means[own] = mean_bag = bags.mean(axis=0)
        seen = np.flatnonzero(mean_bag)  # about half of the columns; the others would only cost
        rows = bags.take(seen, axis=1)
        rows -= mean_bag[seen]
        squares = np.einsum("sf,sf->f", rows, rows)
        variances = np.bincount(seen // N_COLUMNS, squares, group.stop - group.start) / n_series
        scales[own] = (len(views) * (variances + _VARIANCE_FLOOR)).repeat(N_COLUMNS) ** -0.5
        rows *= scales[own][seen]
        return Features(own.start + seen, rows), rows @ rows.T

    features, gram = [], np.zeros((n_series, n_series))
    for part, products in workers.map(featurise_group, views.groups(), "counting"):
        features.append(part)
        gram += products
    return Scaling(views, means, scales), features, gram
