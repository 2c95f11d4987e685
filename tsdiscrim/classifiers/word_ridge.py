"""Class vectors by regularised least squares, over many views."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tsdiscrim.classifiers.calibration import fit_temperature, one_hot
from tsdiscrim.classifiers.many_views import ManyViewClassifier
from tsdiscrim.classifiers.ridge import BlockSolver, solve_exactly
from tsdiscrim.data.sampling import make_generator, stratified_order
from tsdiscrim.data.source import Source
from tsdiscrim.symbols.drawing import WHOLE_SHAPES
from tsdiscrim.symbols.signals import Signals
from tsdiscrim.symbols.view_kernels import N_COLUMNS
from tsdiscrim.symbols.views import Views
from tsdiscrim.threads import Workers

_VARIANCE_FLOOR = 1e-4  # keeps a view that hardly varies from being blown up


@dataclass(frozen=True)
class _Scaling:
    """Centres the bags of a group of views, and gives each view an equal part of the variance."""

    group: slice
    means: np.ndarray
    scales: np.ndarray

    def features(self, bags: np.ndarray) -> np.ndarray:
        """Turn (series, view, column) bags into a (series, feature) matrix, in place."""
        rows = bags.reshape(len(bags), -1)
        rows -= self.means
        rows *= self.scales
        return rows


class WordRidge(ManyViewClassifier):
    """One-against-rest ridge regression on the word bags of many random views.

    Up to 2,000 series and 4 million values are fitted exactly, with the penalty and the
    probabilities set by leave-one-out. Beyond that a sample sets the penalty, an iterative solver
    fits all series in linear memory, and held-out series set the probabilities.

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
    penalty_ : float
        The ridge penalty, for features whose variances add up to 1.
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
        views, sample, signals = self._draw(source, classes, WHOLE_SHAPES, N_COLUMNS, rng)
        scalings, features, gram = [], [], np.zeros((len(sample.rows),) * 2)
        prepare = partial(_prepare, views, signals)
        for scaling, rows, products in workers.map(prepare, views.groups(), "counting"):
            scalings.append(scaling)
            features.append(rows)
            gram += products
        targets = one_hot(classes, self.n_classes_)
        fit = solve_exactly(gram, targets[sample.rows])

        if len(sample.rows) == source.n_series:
            duals = fit.duals.T.astype(np.float32)
            weights = np.hstack(list(workers.map(duals.__matmul__, features, "solving")))
            intercept = targets.mean(axis=0)
            temperature = fit_temperature(fit.held_out, sample.classes)
        else:
            del features, gram
            n_blocks = -(-2 * source.n_series // len(sample.rows))
            order = stratified_order(classes, rng)
            blocks = [np.sort(order[first::n_blocks]) for first in range(n_blocks)]
            weights, intercept, temperature = _fit_blocks(
                source, views, scalings, targets, fit.penalty, blocks, workers
            )

        weights *= np.concatenate([scaling.scales for scaling in scalings]) / temperature
        # Centring is undone with the weights as they are stored, rounding and all.
        means = np.concatenate([scaling.means for scaling in scalings], dtype=np.float64)
        self._set_weights(views, weights, intercept / temperature - weights @ means)
        self.penalty_ = fit.penalty


def _prepare(
    views: Views, signals: Signals, group: slice
) -> tuple[_Scaling, np.ndarray, np.ndarray]:
    """Return a group of views' scaling, the sample's features, and their inner products."""
    bags = views.bags(signals, group)
    means = bags.mean(axis=0)
    # A bag has length 1 or 0, so a view's variance needs no second pass over the columns.
    variances = bags.any(axis=2).mean(axis=0) - (means.astype(np.float64) ** 2).sum(axis=1)
    scales = 1 / np.sqrt(len(views) * (variances.clip(min=0) + _VARIANCE_FLOOR))
    scaling = _Scaling(group, means.ravel(), scales.astype(np.float32).repeat(N_COLUMNS))
    features = scaling.features(bags)
    return scaling, features, features @ features.T


def _fit_blocks(
    source: Source,
    views: Views,
    scalings: list[_Scaling],
    targets: np.ndarray,
    penalty: float,
    blocks: list[np.ndarray],
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fit all blocks but the first, set the temperature on that one, then take it in too."""
    each = partial(Workers(workers.n_threads).map, task="")
    watch = partial(Workers(1, workers.verbose).map, int, task="solving")

    def features(rows: np.ndarray) -> list[np.ndarray]:
        signals = views.signals(source.take(rows))
        return list(each(lambda s: s.features(views.bags(signals, s.group)), scalings))

    solver = BlockSolver(features, each, targets, penalty, blocks)
    solver.solve(range(1, len(blocks)), watch)
    held_out = solver.predict(features(blocks[0]))
    temperature = fit_temperature(held_out, targets[blocks[0]].argmax(axis=1))
    solver.solve(range(len(blocks)), watch)
    return np.vstack(solver.weights).T, solver.intercept, temperature
