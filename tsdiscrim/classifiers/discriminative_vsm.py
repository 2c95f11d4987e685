"""The discriminative tf-idf and cosine class vectors, over many views."""

from typing import Any

import numpy as np

from tsdiscrim.classifiers.base import Fit, WordClassifier
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.sampling import draw_sample, make_generator
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.false_alarms import HeldOut
from tsdiscrim.fitting.screening import screen_channels
from tsdiscrim.fitting.view_tables import tabulate_views
from tsdiscrim.solvers.calibration import FactorPrior, fit_calibration
from tsdiscrim.solvers.view_weights import fit_view_weights
from tsdiscrim.support.checks import check_choice, check_views
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import presence_vectors
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.views.kernels import GROUP, N_COLUMNS
from tsdiscrim.views.novelty import Novelty
from tsdiscrim.views.sampler import PLAIN, SPECTRAL, Recipe, ViewSampler
from tsdiscrim.views.scorer import ViewScorer
from tsdiscrim.views.views import Views
from tsdiscrim.weighting import WEIGHTINGS

RECIPE = Recipe(
    shapes=((8, 2, 1), (4, 4, 1), (5, 3, 1), (7, 2, 2), (4, 3, 3), (6, 2, 4), (3, 4, 4), (5, 2, 8)),
    kinds=(PLAIN,) * 6 + (SPECTRAL,),
)
_SAMPLE_SERIES = 2000
_FACTOR_PRIOR = FactorPrior(least=0.05, deviation=0.16)


class DiscriminativeVSM(WordClassifier):
    """Discriminative tf-idf (Zhang et al., 2020) and cosine class vectors over many random views.

    Each view has its own class-word table and class vectors. A class's score is the weighted sum
    of its cosines, with the views' weights fitted to out-of-fold cosines. Fitting reads the series
    in chunks, in memory that does not grow with their number.

    Parameters
    ----------
    n_views : int, default 256
        The number of views. Time grows in proportion.
    weighting : {"discriminative", "classic", "smooth"}, default "discriminative"
        See `tsdiscrim.weighting`.
    random_state : int or RandomState, optional
        Seeds the views, the sample and the folds.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.
    class_weight : "balanced" or dict, optional
        How much each label's mistakes count, as in scikit-learn. Logarithms are added to scores.
    check_range : bool, default True
        Whether a series far outside the training data goes unanswered, as `unanswered` tells.

    Attributes
    ----------
    views_ : sequence of View
        The views. ``views_[v].spell(w)`` spells word w of view v.
    class_vectors_ : (view, class, word) array
        Each view's unit vectors of weights.
    view_weights_ : (view,) array
        What each view's cosines are multiplied by. Views of weight 0 are skipped at predict.
    table_ : ClassWordTable
        The tables of all views, side by side. A word counts once for each series that holds it.
    class_mixing_ : (class, class) array, or None
        The calibration adds ``sums @ class_mixing_`` to the classes' weighted sums of cosines.
    mean_bag_ : (column,) array
        The average bag in training, from which explanations measure a series.
    channel_names_ : list of str, or None
        The names of the channels at fit, by which new data are matched.

    See Also
    --------
    WordRidge : More accurate, with class vectors by least squares.
    SAXVSM : The baseline, with one view of textbook SAX words.

    References
    ----------
    Zhang, Wang, Yuan and Hao, "Time Series Discriminative Feature Dictionary Construction
    Algorithm", Journal of Software 31(10), 2020.

    Senin and Malinchik, "SAX-VSM: Interpretable Time Series Classification Using SAX and Vector
    Space Model", ICDM 2013.

    Dempster, Schmidt and Webb, "MiniRocket", KDD 2021: random dilations, and cuts at quantiles.

    Schäfer and Leser, "WEASEL 2.0", Machine Learning 112, 2023: many random views of 256 words.

    Dempster, Schmidt and Webb, "QUANT", Data Mining and Knowledge Discovery 38, 2024: differences
    and the spectrum as signals, read in regions.

    Examples
    --------
    >>> from tsdiscrim import DiscriminativeVSM, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = DiscriminativeVSM(random_state=0).fit(X_train, y_train)
    >>> model.explain(X_test[0]).time.shape
    (1, 150)
    """

    _measures_novelty = True

    def __init__(
        self,
        n_views: int = 256,
        weighting: str = "discriminative",
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
        class_weight: Any = None,
        *,
        check_range: bool = True,
    ) -> None:
        self.n_views = n_views
        self.weighting = weighting
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.class_weight = class_weight
        self.check_range = check_range
        super().__init__()

    def _learn(self, source: Source, targets: FitTargets, workers: Workers) -> Fit:
        check_choice("weighting", self.weighting, WEIGHTINGS)
        n_views = check_views(self.n_views, len(targets.sizes), N_COLUMNS)
        rng = make_generator(self.random_state)
        sample = draw_sample(targets, rng, _SAMPLE_SERIES)
        sampler = ViewSampler(source, sample.rows, rng)
        screening = screen_channels(source, sample, sampler, RECIPE, rng, workers)
        views = sampler.draw(n_views, RECIPE, screening.odds)

        tables, cosines = tabulate_views(source, targets, sample, views, self.weighting, workers)
        classes, groups = tables.validation.classes, tables.validation.groups
        weighted = fit_view_weights(cosines, classes, groups, tables.validation.by_fold())
        del cosines  # with many classes, they are worth freeing before the class vectors are made

        # Series that chose the channels would make their scores look better than they are.
        is_unseen = np.isin(tables.validation.rows, sample.rows[screening.is_unseen])
        is_unseen |= not is_unseen.any()  # with very many classes, few series are validated
        unseen, scores = tables.validation[is_unseen], weighted.held_out[is_unseen]
        calibration = fit_calibration(
            scores, unseen.classes, unseen.groups, targets.sizes, prior=_FACTOR_PRIOR
        )
        held_out = calibration.apply(scores)
        fit = assemble(
            views,
            tables.table,
            self.weighting,
            weights=calibration.factor * weighted.weights,
            mixing=calibration.mixing,
            intercept=calibration.apply(weighted.biases),
            mean_bag=tables.mean_bag,
            novelty=Novelty.of_held_out(tables.centres, tables.distances[is_unseen], held_out),
        )
        return fit._replace(held_out=HeldOut(held_out, unseen.classes))

    @property
    def class_vectors_(self) -> np.ndarray:
        """Each view's unit vectors of weights, worked out from `table_` when asked for."""
        presence = self.table_.counts.reshape(self.n_classes_, -1, N_COLUMNS)
        vectors = presence_vectors(presence, self.class_sizes_, self.weighting, np.float64)
        return vectors.swapaxes(0, 1)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 8}, {"n_views": 20, "random_state": 1, "n_jobs": 2}]


def assemble(
    views: Views,
    table: ClassWordTable,
    weighting: str,
    weights: np.ndarray,
    mixing: np.ndarray | None,
    intercept: np.ndarray,
    mean_bag: np.ndarray | None,
    novelty: Novelty | None,
) -> Fit:
    """Return the fit whose scores are the views' cosines, weighted and mixed between classes."""
    presence = table.counts.reshape(len(intercept), len(views), N_COLUMNS)
    coef = np.zeros(presence.shape, np.float32)
    used = np.flatnonzero(weights)
    for group in np.split(used, range(GROUP, len(used), GROUP)):
        vectors = presence_vectors(
            presence[:, group].astype(np.int32), table.class_sizes, weighting
        )
        # What all classes share decides nothing, and would only blur the explanations.
        vectors -= vectors.mean(axis=0)
        vectors *= weights[group, None]
        if mixing is not None:
            vectors += np.tensordot(mixing.T.astype(np.float32), vectors, 1)
        coef[:, group] = vectors
    attributes = {
        "views_": views,
        "table_": table,
        "view_weights_": weights,
        "class_mixing_": mixing,
        "mean_bag_": mean_bag,
        "novelty_": novelty,
    }
    return Fit(ViewScorer(views, coef.reshape(len(coef), -1), mean_bag), intercept, attributes)
