"""A linear model on the bags of many views."""

from collections.abc import Iterator

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.signals import SPECTRUM
from tsdiscrim.views.views import Views
from tsdiscrim.words.occurrences import Occurrences, WordName


class ViewScorer:
    """Scores series straight from their words, and skips the views that have no weight."""

    def __init__(self, views: Views, coef: np.ndarray, mean_bag: np.ndarray | None) -> None:
        self.coef, self.usual = np.ascontiguousarray(coef, dtype=np.float32), mean_bag
        self._used = np.flatnonzero(self.coef.any(axis=0).reshape(-1, N_COLUMNS).any(axis=1))
        self._views, self._used_views = views, views.take(self._used)

    def scores(self, panel: Panel) -> np.ndarray:
        """Return what the words add to each (series, class) score."""
        weights = self.coef.reshape(len(self.coef), -1, N_COLUMNS)
        return self._used_views.scores(panel, weights, self._used)

    def locate(self, series: Panel, columns: np.ndarray | None = None) -> Iterator[Occurrences]:
        """Find the words of one series: all that have weight, or at least those in `columns`."""
        numbers = self._used if columns is None else np.unique(columns // N_COLUMNS)
        return self._views.locate(series, numbers)

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        return self._views.name(column)

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a spectrum; empty if no view reads one."""
        return self._views.frequencies

    def spectra(self, series: Panel) -> np.ndarray:
        """Return the (channel, bin) log amplitudes of one series, as the views read them."""
        values, starts, _ = self._views.preparation.signals(series)
        return values[starts[0, :, SPECTRUM, None] + np.arange(len(self.frequencies))]
