"""The discriminative tf-idf and cosine class vectors, over many views."""

import operator
from functools import partial, reduce
from typing import Any

import numpy as np

from tsdiscrim.classifiers.many_views import ManyViewClassifier
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, make_generator
from tsdiscrim.data.source import Source
from tsdiscrim.solvers.calibration import fit_view_weights
from tsdiscrim.support.checks import check_choice
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import class_vectors, removable
from tsdiscrim.tables.counting import add_presence, class_sizes
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.views.drawing import WHOLE_SHAPES
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import Signals
from tsdiscrim.views.views import Views
from tsdiscrim.weighting import WEIGHTINGS

SHAPES = (*WHOLE_SHAPES, (7, 2, 2), (4, 3, 3), (6, 2, 4), (3, 4, 4))


class DiscriminativeVSM(ManyViewClassifier):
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

    Attributes
    ----------
    views_ : sequence of View
        The views. ``views_[v].spell(w)`` spells word w of view v.
    class_vectors_ : (view, class, word) array
        Each view's unit vectors of weights.
    view_weights_ : (view,) array
        What each view's cosines are multiplied by. Views of weight 0 are skipped at predict.
    table_ : ClassWordTable
        The tables of all views, side by side.

    Examples
    --------
    >>> from tsdiscrim import DiscriminativeVSM, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = DiscriminativeVSM(random_state=0).fit(X_train, y_train)
    >>> model.explain(X_test[0]).time.shape
    (1, 150)
    """

    def __init__(
        self,
        n_views: int = 256,
        weighting: str = "discriminative",
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.n_views = n_views
        self.weighting = weighting
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        super().__init__()

    def _learn(self, source: Source, classes: np.ndarray, workers: Workers) -> None:
        check_choice("weighting", self.weighting, WEIGHTINGS)
        rng = make_generator(self.random_state)
        views, sample, signals = self._draw(source, classes, SHAPES, self.n_classes_, rng)
        whole = None
        if len(sample.rows) < source.n_series:
            whole = source.sum(partial(_count, views, self.n_classes_), classes, "counting")
        hold_out = partial(self._hold_out, views, sample, signals, whole)
        tables, cosines = zip(*workers.map(hold_out, views.groups(), "calibrating"), strict=True)
        weights, biases = fit_view_weights(np.concatenate(cosines), sample.classes)
        self._set_fit(views, ClassWordTable.side_by_side(tables), weights, biases)

    def _hold_out(
        self,
        views: Views,
        sample: Sample,
        signals: Signals,
        whole: ClassWordTable | None,
        group: slice,
    ) -> tuple[ClassWordTable, np.ndarray]:
        """Return some views' table, and the sample's (view, class, series) held-out cosines."""
        n_views = group.stop - group.start
        bags = views.bags(signals, group).reshape(len(sample.rows), -1)
        if whole is None:  # the sample is the whole training set, so its bags serve twice
            table = _presence(bags, sample.classes, self.n_classes_)
        else:
            table = whole.take(slice(group.start * N_COLUMNS, group.stop * N_COLUMNS))
        classes = removable(sample, table.class_sizes)
        rests = (table - _presence(bags[f], classes[f], self.n_classes_) for f in sample.folds)
        cosines = [
            class_vectors(rest, self.weighting, n_views, np.float32)
            @ bags[fold].reshape(-1, n_views, N_COLUMNS).transpose(1, 2, 0)
            for fold, rest in zip(sample.folds, rests, strict=True)
        ]
        return table, np.concatenate(cosines, axis=2)

    def _set_fit(
        self, views: Views, table: ClassWordTable, weights: np.ndarray, biases: np.ndarray
    ) -> None:
        self.table_, self.view_weights_ = table, weights
        self.class_vectors_ = class_vectors(table, self.weighting, len(views))
        coef = np.zeros((self.n_classes_, len(views), N_COLUMNS), dtype=np.float32)
        for view in np.flatnonzero(weights):
            # What all classes share decides nothing, and would only blur the explanations.
            vectors = self.class_vectors_[view]
            coef[:, view] = weights[view] * (vectors - vectors.sum(axis=0) / len(vectors))
        self._set_weights(views, coef.reshape(self.n_classes_, -1), biases)


def _count(views: Views, n_classes: int, panel: Panel, classes: np.ndarray) -> ClassWordTable:
    def count(rows: slice) -> ClassWordTable:
        signals, own = views.signals(panel[rows]), classes[rows]
        bags = (views.bags(signals, group).reshape(len(own), -1) for group in views.groups())
        return ClassWordTable.side_by_side([_presence(part, own, n_classes) for part in bags])

    return reduce(operator.add, map(count, views.pieces(panel)))


def _presence(bags: np.ndarray, classes: np.ndarray, n_classes: int) -> ClassWordTable:
    counts = np.zeros((n_classes, bags.shape[1]), np.int64)
    add_presence(bags, classes, 1, counts)
    return ClassWordTable(counts, counts, class_sizes(classes, n_classes))
