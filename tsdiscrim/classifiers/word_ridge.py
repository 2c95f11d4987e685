"""Class vectors by regularised least squares, over many views that are selected by evidence."""

from typing import Any, Self

import numpy as np

from tsdiscrim.classifiers.adapted import adapt_words
from tsdiscrim.classifiers.base import Fit, WordClassifier
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.sampling import draw_sample, hold_out, make_generator
from tsdiscrim.data.source import Source
from tsdiscrim.data.targets import Targets
from tsdiscrim.fitting.adapting import ClassMeans
from tsdiscrim.fitting.false_alarms import HeldOut
from tsdiscrim.fitting.regression import Regression, regress_by_passes, regress_exactly
from tsdiscrim.fitting.selection import Selection, sample_size, select_views
from tsdiscrim.solvers.calibration import Calibration, FactorPrior, fit_calibration
from tsdiscrim.support.checks import check_views
from tsdiscrim.support.threads import Workers
from tsdiscrim.views.centres import fit_centres
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.novelty import Novelty
from tsdiscrim.views.scorer import ViewScorer
from tsdiscrim.views.views import Views

_MAX_HELD_OUT = 1000
# Least squares estimates probabilities, so its scores are never worth nothing.
_FACTOR_PRIOR = FactorPrior(least=0.5, deviation=1.2)


class WordRidge(WordClassifier):
    """One-against-rest ridge regression on the word bags of many views.

    A *view* is one small SAX: a few segment means, cut at quantiles of the training data. Half of
    the views are drawn at random. Their fit, validated on held-out series, sets the penalty and
    the probabilities. The other half are selected: the candidates that add most to that fit. Up to
    500 series are fitted exactly, and more by a few passes of dual coordinate ascent.

    Parameters
    ----------
    n_views : int, default 224
        The number of views. Time grows in proportion.
    random_state : int or RandomState, optional
        Seeds the views, the sample and the order of the series.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.
    class_weight : "balanced" or dict, optional
        How much each label's mistakes count, as in scikit-learn. Logarithms are added to scores.
    n_candidates : int, optional
        The views that are drawn, of which `n_views` are kept; by default three times as many,
        falling to twice as many at 224 views for each channel. With `n_views`, none is selected.
    check_range : bool, default True
        Whether a series far outside the training data goes unanswered, as `unanswered` tells.

    Attributes
    ----------
    views_ : sequence of View
        The views. View v owns columns 256v to 256v + 255 of `coef_`.
    coef_ : (class, column) array
        The class vectors, calibrated.
    mean_bag_ : (column,) array
        The average bag in training, from which explanations measure a series.
    penalty_ : float
        The ridge penalty, for features whose variances add up to 1.
    adaptation_ : named tuple
        Only straight from `adapt`: `n_examples`, `new_classes`, and the accuracy on the examples
        `before` and, with each held out, `after` and by a fit to them `alone`; None if they are too
        few.
    channel_names_ : list of str, or None
        The names of the channels at fit, by which new data are matched.

    See Also
    --------
    ViewBags : The same features, as a transformer.
    DiscriminativeVSM : Quicker, in one pass, with class vectors that can be read.

    References
    ----------
    Dempster, Schmidt and Webb, "MiniRocket", KDD 2021: random dilations, and cuts at quantiles.

    Schäfer and Leser, "WEASEL 2.0", Machine Learning 112, 2023: many random views of 256 words.

    Dempster, Schmidt and Webb, "QUANT", Data Mining and Knowledge Discovery 38, 2024: differences
    and the spectrum as signals, read in regions.

    Shalev-Shwartz and Zhang, "Stochastic Dual Coordinate Ascent Methods for Regularized Loss
    Minimization", JMLR 14, 2013.

    Examples
    --------
    >>> from tsdiscrim import WordRidge, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = WordRidge(random_state=0).fit(X_train, y_train)
    >>> model.predict(X_test[:3])
    array([1, 2, 2])
    """

    _measures_novelty = True

    def __init__(
        self,
        n_views: int = 224,
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
        class_weight: Any = None,
        n_candidates: int | None = None,
        *,
        check_range: bool = True,
    ) -> None:
        self.n_views = n_views
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.class_weight = class_weight
        self.n_candidates = n_candidates
        self.check_range = check_range
        super().__init__()

    def _learn(self, source: Source, targets: FitTargets, workers: Workers) -> Fit:
        n_views = check_views(self.n_views, len(targets.sizes), N_COLUMNS)
        rng = make_generator(self.random_state)

        # An exact fit holds a few hundred series. Of any others, some are kept back to calibrate.
        n_exact = sample_size(n_views)
        n_spare = max(len(targets) - n_exact, 0)
        held = hold_out(targets, rng, min(_MAX_HELD_OUT, len(targets) // 4, n_spare))
        sample = draw_sample(targets, rng, n_exact, held)

        # From series to words: the views, and the sample's bags in them.
        selection = select_views(source, sample, n_views, self.n_candidates, rng, workers)
        centres, distances = fit_centres(
            selection.views, selection.random_features, sample, selection.validation
        )

        # From words to scores: a weight for each class and word.
        if n_spare == 0:
            ridge = regress_exactly(selection, sample, workers)
        else:
            ridge = regress_by_passes(selection, sample, source, targets, held, rng, workers)

        # From scores to probabilities. That is linear too, so it folds into the weights.
        calibration, held_out = _calibrate(selection, ridge, targets, held, n_exact / len(targets))
        coef = calibration.fold_into(ridge.coef)
        intercept = calibration.apply(ridge.intercept)
        intercept -= intercept.mean()  # what all classes share would pass for a bias

        novelty = Novelty.of_held_out(centres, distances, calibration.apply(selection.held_out))
        class_means = ClassMeans.of(
            ridge.scales, calibration.factor, ridge.class_means, targets.sizes
        )
        parts = selection.penalty, ridge.mean_bag, novelty, class_means
        return assemble(selection.views, coef, intercept, *parts)._replace(held_out=held_out)

    def _adapted(self, source: Source, targets: Targets) -> Self:
        adapted, report = adapt_words(self, source, targets, self._workers())
        adapted.adaptation_ = report
        return adapted

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 8}, {"n_views": 20, "random_state": 1, "n_jobs": 2}]


def _calibrate(
    selection: Selection, ridge: Regression, targets: FitTargets, held: np.ndarray, sampled: float
) -> tuple[Calibration, HeldOut]:
    """Fit probabilities to the scores of series that neither the selection nor the fit had seen.

    Those are the sample's validation series, scored by the random views, and the `held` rows.
    Beside the latter, the former count by `sampled`: the sample's share of the training set.
    """
    rows = np.concatenate([selection.validation.rows, held])
    scores = np.concatenate([selection.held_out, ridge.held_out])
    weights = np.ones(len(rows))
    if len(held):
        weights[: len(selection.validation)] = sampled
    classes, groups = targets.of(rows)
    calibration = fit_calibration(scores, classes, groups, targets.sizes, weights, _FACTOR_PRIOR)
    return calibration, HeldOut(calibration.apply(scores), classes)


def assemble(
    views: Views,
    coef: np.ndarray,
    intercept: np.ndarray,
    penalty: float,
    mean_bag: np.ndarray,
    novelty: Novelty | None,
    class_means: ClassMeans | None,
) -> Fit:
    """Return the fit whose scores are ``bags @ coef.T + intercept``, in the given views."""
    attributes = {"views_": views, "penalty_": penalty, "mean_bag_": mean_bag, "novelty_": novelty}
    return Fit(
        ViewScorer(views, coef, mean_bag), intercept, attributes | {"class_means_": class_means}
    )
