"""Linear models on the words of one or several dictionaries."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.occurrences import Occurrences, WordName


class CountScorer:
    """Scores the counts of the known words, with the dictionaries' columns side by side."""

    usual, frequencies = None, np.empty(0)

    def __init__(self, dictionaries: Sequence[Dictionary], coef: np.ndarray) -> None:
        self.dictionaries, self.coef = dictionaries, np.asfortranarray(coef)  # read word by word
        self._firsts = offsets_of(np.array([len(words) for words in dictionaries]))

    def scores(self, panel: Panel) -> np.ndarray:
        """Return what the words add to each (series, class) score."""
        return joined_bags(self.dictionaries, panel) @ self.coef.T

    def locate(self, panel: Panel, columns: np.ndarray | None = None) -> Iterator[Occurrences]:
        """Find the known words of some series, a dictionary and a series at a time."""
        for words, first in zip(self.dictionaries, self._firsts, strict=False):
            if columns is None or ((first <= columns) & (columns < first + len(words))).any():
                yield from (words.locate(panel, row, first) for row in range(panel.n_series))

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""
        number = int(np.searchsorted(self._firsts, column, side="right")) - 1
        return self.dictionaries[number].name(column - self._firsts[number])

    def spectra(self, panel: Panel) -> np.ndarray:
        """Return no bins: these words are all from time."""
        return np.empty((panel.n_channels, 0))


def joined_bags(dictionaries: Sequence[Dictionary], panel: Panel) -> sparse.csr_array:
    """Count the known words of each series, in all dictionaries."""
    return sparse.hstack([words.bags(panel) for words in dictionaries], format="csr")
