"""Class vectors by regularised least squares, over many views."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsdiscrim.classifiers.calibration import fit_temperature, one_hot
from tsdiscrim.classifiers.many_views import ManyViewClassifier
from tsdiscrim.classifiers.ridge import (
    Operator,
    conjugate_gradients,
    make_preconditioner,
    solve_exactly,
)
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import make_generator, stratified_order
from tsdiscrim.data.source import Source
from tsdiscrim.symbols.drawing import WHOLE_SHAPES
from tsdiscrim.symbols.occurrences import Occurrences
from tsdiscrim.symbols.signals import Signals
from tsdiscrim.symbols.view_kernels import N_COLUMNS
from tsdiscrim.symbols.views import Views
from tsdiscrim.threads import Workers

SHAPES = (*WHOLE_SHAPES, (4, 3, 1), (3, 4, 1), (7, 2, 2))
_VARIANCE_FLOOR = 1e-4  # keeps a view that hardly varies from being blown up
_MAX_HELD_OUT = 1000
_MAX_STEPS = 20
_ENOUGH = 1e-4  # the gain in squared error, for each series, under which iterating stops


class WordRidge(ManyViewClassifier):
    """One-against-rest ridge regression on the word bags of many random views.

    Up to 2,000 series and 4 million values are fitted exactly, with the penalty and the
    probabilities set by leave-one-out. Beyond that a sample sets the penalty, conjugate gradients
    fit all series a chunk at a time, and held-out series set the probabilities.

    Parameters
    ----------
    n_views : int, default 256
        The number of views. Time grows in proportion.
    random_state : int or RandomState, optional
        Seeds the views and the sample.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.

    Attributes
    ----------
    views_ : sequence of View
        The views. View v owns columns 256v to 256v + 255 of `coef_`.
    coef_ : (class, column) array
        The class vectors, divided by the fitted temperature.
    mean_bag_ : (column,) array
        The average bag in training, from which explanations measure a series.
    penalty_ : float
        The ridge penalty, for features whose variances add up to 1.

    Examples
    --------
    >>> from tsdiscrim import WordRidge, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = WordRidge(random_state=0).fit(X_train, y_train)
    >>> model.predict(X_test[:3])
    array([1, 2, 2])
    """

    def __init__(
        self,
        n_views: int = 256,
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.n_views = n_views
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        super().__init__()

    def _learn(self, source: Source, classes: np.ndarray, workers: Workers) -> None:
        rng = make_generator(self.random_state)
        views, sample, signals = self._draw(source, classes, SHAPES, N_COLUMNS, rng)
        scaling, features, gram = _featurise(views, signals, workers)
        targets = one_hot(sample.classes, self.n_classes_)
        fit = solve_exactly(gram, targets)

        if len(sample.rows) == source.n_series:
            duals = fit.duals.T.astype(np.float32)
            parts = workers.map(lambda rows: duals @ rows, features, "solving")
            weights = np.column_stack([*parts, targets.mean(axis=0).astype(np.float32)])
            temperature = fit_temperature(fit.held_out, sample.classes)
        else:
            precondition = make_preconditioner(fit, features, source.n_series)
            descend = partial(_descend, source, scaling, precondition, fit.penalty)
            # Hold some series out to set the temperature, and then go on with all of them.
            n_held = min(_MAX_HELD_OUT, len(sample.rows), max(source.n_series // 8, 1))
            held = np.sort(stratified_order(classes, rng)[-n_held:])
            kept = classes.copy()
            kept[held] = -1
            weights = descend(kept, np.zeros((self.n_classes_, views.n_columns + 1)), _MAX_STEPS)
            self._set_weights(views, *scaling.for_bags(weights))
            scores = self._word_scores(source.take(held)) + self.intercept_
            temperature = fit_temperature(scores, classes[held])
            weights = descend(classes, weights, _MAX_STEPS // 4)
        self._set_weights(views, *scaling.for_bags(weights / temperature))
        self.penalty_, self.mean_bag_ = fit.penalty, scaling.means

    def _usual_shares(self, found: Occurrences) -> np.ndarray:
        # The regression is on centred bags, so a word is evidence only by how unusual its count is.
        return self.mean_bag_[found.columns] / np.bincount(found.columns)[found.columns]


@dataclass(frozen=True)
class _Scaling:
    """Features are ``(bags - means) * scales``, and then a 1 for the intercept."""

    views: Views
    means: np.ndarray
    scales: np.ndarray

    def for_bags(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn weights of features into weights of bags, and an intercept."""
        coef = (weights[:, :-1] * self.scales).astype(np.float32, copy=False)
        return coef, weights[:, -1] - coef @ self.means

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


def _featurise(
    views: Views, signals: Signals, workers: Workers
) -> tuple[_Scaling, list[np.ndarray], np.ndarray]:
    """Scale each view to an equal part of a sample's variance.

    Also return the sample's features, by groups of views, and its series' inner products.
    """
    n_series = len(signals.starts)

    def featurise(group: slice) -> tuple[np.ndarray, ...]:
        rows = views.bags(signals, group).reshape(n_series, -1)
        means = rows.mean(axis=0)
        rows -= means
        variances = np.einsum("sf,sf->f", rows, rows).reshape(-1, N_COLUMNS).sum(axis=1) / n_series
        scales = (len(views) * (variances + _VARIANCE_FLOOR)).repeat(N_COLUMNS) ** -0.5
        rows *= scales
        return means, scales, rows, rows @ rows.T

    groups, gram = [], np.zeros((n_series, n_series))
    for *group, products in workers.map(featurise, views.groups(), "counting"):
        groups.append(group)
        gram += products
    means, scales, features = zip(*groups, strict=True)
    scaling = _Scaling(views, np.concatenate(means, dtype=np.float64), np.concatenate(scales))
    return scaling, list(features), gram


def _descend(
    source: Source,
    scaling: _Scaling,
    precondition: Operator,
    penalty: float,
    classes: np.ndarray,
    weights: np.ndarray,
    max_steps: int,
) -> np.ndarray:
    """Improve weights on the series whose class is not negative. Each step reads them once."""

    def gradient(weights: np.ndarray, target: int) -> np.ndarray:
        total = source.sum(partial(scaling.gradient, weights, target=target), classes, "solving")
        total[:, :-1] += penalty * weights[:, :-1]
        return total

    residual, enough = -gradient(weights, target=1), _ENOUGH * source.n_series
    curvature = partial(gradient, target=0)
    return weights + conjugate_gradients(curvature, precondition, residual, enough, max_steps)
