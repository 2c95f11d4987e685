"""A linear model on the bags of many views."""

from collections.abc import Iterator

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.views.kernels import N_COLUMNS
from tsdiscrim.views.sampler import sharing_order
from tsdiscrim.views.signals import SPECTRUM
from tsdiscrim.views.views import Views
from tsdiscrim.words.occurrences import Occurrences, WordName


class ViewScorer:
    """Scores series straight from their words, and skips the views that have no weight."""

    def __init__(self, views: Views, coef: np.ndarray, mean_bag: np.ndarray | None) -> None:
        self.coef = np.ascontiguousarray(coef, dtype=np.float32)
        self.usual = mean_bag
        self._used = np.flatnonzero(self.coef.any(axis=0).reshape(-1, N_COLUMNS).any(axis=1))
        # Scores may add up in any order, so take the one that shares most segment means.
        self._order = self._used[sharing_order(views.records[self._used], len(views))]
        self._views, self._ordered_views = views, views.take(self._order)

    def scores(self, panel: Panel) -> np.ndarray:
        """Return what the words add to each (series, class) score."""
        weights = self.coef.reshape(len(self.coef), -1, N_COLUMNS)
        return self._ordered_views.scores(panel, weights, self._order)

    def locate(self, panel: Panel, columns: np.ndarray | None = None) -> Iterator[Occurrences]:
        """Find the words of some series: all that have weight, or at least those in `columns`."""
        numbers = self._used if columns is None else np.unique(columns // N_COLUMNS)
        return self._views.locate(panel, numbers)

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        return self._views.name(column)

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a spectrum; empty if no view reads one."""
        return self._views.frequencies

    def spectra(self, panel: Panel) -> np.ndarray:
        """Return the mean (channel, bin) log amplitudes of some series, as the views read them."""
        bins = np.arange(len(self.frequencies))
        total = np.zeros((panel.n_channels, len(bins)))
        for _, (values, starts, _lengths) in self._views.preparation.in_pieces(panel):
            total += values[starts[:, :, SPECTRUM, None] + bins].sum(axis=0, dtype=float)
        return total / panel.n_series
