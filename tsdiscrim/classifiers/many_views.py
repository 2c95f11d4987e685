"""What the two classifiers with many views share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, draw_sample
from tsdiscrim.data.source import Source
from tsdiscrim.support.checks import MAX_VIEWS, check_integer, check_table_size
from tsdiscrim.views.drawing import Shape, draw_views
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import Signals
from tsdiscrim.views.views import Views
from tsdiscrim.words.occurrences import Occurrences, WordName

SAMPLE_SERIES = 2000
SAMPLE_VALUES = 4_000_000
_SAMPLE_CELLS = 250_000_000  # of the array that a subclass keeps for each sampled series


class ManyViewClassifier(WordClassifier):
    """Draws views from a sample, and scores series straight from their words."""

    n_views: int
    random_state: Any
    views_: Views

    def _draw(
        self,
        source: Source,
        classes: np.ndarray,
        shapes: Sequence[Shape],
        cells_per_view: int,
        rng: np.random.Generator,
    ) -> tuple[Views, Sample, Signals]:
        n_views = check_integer("n_views", self.n_views, 1, MAX_VIEWS)
        check_table_size(self.n_classes_, n_views * N_COLUMNS)
        n_series = min(SAMPLE_SERIES, _SAMPLE_CELLS // (n_views * cells_per_view))
        sample = draw_sample(source, classes, rng, n_series, SAMPLE_VALUES)
        views, signals = draw_views(sample.panel, n_views, shapes, rng)
        return views, sample, signals

    def _set_weights(self, views: Views, coef: np.ndarray, intercept: np.ndarray) -> None:
        self.views_, self.intercept_ = views, intercept
        self.coef_ = np.ascontiguousarray(coef, dtype=np.float32)
        by_view = self.coef_.reshape(len(coef), len(views), N_COLUMNS).swapaxes(0, 1)
        self._used = np.flatnonzero(by_view.any(axis=(1, 2)))
        self._weights = np.ascontiguousarray(by_view[self._used])

    def _word_scores(self, panel: Panel) -> np.ndarray:
        pieces = (panel[rows] for rows in self.views_.pieces(panel))
        return np.concatenate([self.views_.scores(p, self._weights, self._used) for p in pieces])

    def _locate(self, series: Panel) -> Occurrences:
        return self.views_.locate(series, self._used)

    def _name(self, column: int) -> WordName:
        return self.views_.name(column)

    def _frequencies(self) -> np.ndarray:
        return self.views_.frequencies

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"n_views": 8}, {"n_views": 20, "random_state": 1, "n_jobs": 2}]
