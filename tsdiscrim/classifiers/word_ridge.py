"""Class vectors by regularised least squares, over many views."""

from functools import partial
from typing import Any

import numpy as np

from tsdiscrim.classifiers.many_views import ManyViewClassifier
from tsdiscrim.classifiers.ridge_features import Scaling, featurise
from tsdiscrim.data.sampling import make_generator, stratified_order
from tsdiscrim.data.source import Source
from tsdiscrim.solvers.calibration import fit_temperature, one_hot
from tsdiscrim.solvers.ridge import (
    Operator,
    conjugate_gradients,
    make_preconditioner,
    solve_exactly,
)
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.drawing import WHOLE_SHAPES
from tsdiscrim.views.kernels import N_COLUMNS

SHAPES = (*WHOLE_SHAPES, (4, 3, 1), (3, 4, 1), (7, 2, 2))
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
        scaling, features, gram = featurise(views, signals, workers)
        targets = one_hot(sample.classes, self.n_classes_)
        fit = solve_exactly(gram, targets)

        if len(sample.rows) == source.n_series:
            duals = fit.duals.T.astype(np.float32)
            weights = np.zeros((self.n_classes_, views.n_columns + 1), np.float32)
            weights[:, -1] = targets.mean(axis=0)
            solved = workers.map(lambda part: duals @ part.rows, features, "solving")
            for part, own in zip(features, solved, strict=True):
                weights[:, part.columns] = own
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

    def _usual_features(self, columns: np.ndarray) -> np.ndarray:
        # The regression is on centred bags, so a word is evidence only by how unusual its count is.
        return self.mean_bag_[columns]


def _descend(
    source: Source,
    scaling: Scaling,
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
