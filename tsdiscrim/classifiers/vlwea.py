"""VLWEA: the whole method of Zhang, Wang, Yuan and Hao (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, draw_sample, make_generator
from tsdiscrim.data.source import Source
from tsdiscrim.solvers.logistic import fit_logistic, held_out_scores
from tsdiscrim.support.arrays import offsets_of
from tsdiscrim.support.checks import MAX_LENGTH, check_choice, check_integer, check_table_size
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.counting import tabulate_words
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.weighting import discriminative
from tsdiscrim.words.bags import count_words
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.occurrences import Occurrences, WordName
from tsdiscrim.words.sfa import SFA, fit_sfa
from tsdiscrim.words.symbolizer import check_window

MIN_WINDOW, MAX_WINDOW = 4, 250
ALPHABET_SIZE = 4
MAX_SFA_LETTERS = 12  # a channel and a bigram of such words still fit in 63 bits
_SAMPLE_SERIES = 500
_SAMPLE_VALUES = 500_000


@dataclass(frozen=True)
class _Window:
    """One window's symbolizer, at its best word length, and that length's record in the folds."""

    symbolizer: SFA
    n_right: int


class VLWEA(WordClassifier):
    """Logistic regression on supervised SFA words that the discriminative tf-idf selects.

    Each window keeps the word length that cross-validates best. A word is kept if its weight for
    some class is at least ``theta * f``, where f rises from 0 to 0.5 as its window's accuracy
    falls behind the best window's.

    Parameters
    ----------
    theta : float, default 0.3
        Scales the threshold; larger values keep fewer words.
    windows : int, "all" or sequence of int, default 24
        How many window lengths to spread from 4 to 250, or every one, as in the paper, or which.
    word_lengths : sequence of int, default (4, 6)
        The word lengths that each window chooses from, up to 12.
    bigrams : bool, default False
        Whether to count, too, each pair of words one window apart.
    random_state : int or RandomState, optional
        Seeds the sample and the folds.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.

    Attributes
    ----------
    windows_ : DataFrame
        For each `window`: its `word_length`, `cv_accuracy` and `threshold`, and its `n_words`
        before and `n_kept` after selection.
    n_words_, n_kept_ : int
        The size of the whole dictionary before and after selection.
    table_ : ClassWordTable
        The counts of the kept words.

    Examples
    --------
    >>> from tsdiscrim import VLWEA, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = VLWEA(windows=(8, 16, 32), random_state=0).fit(X_train, y_train)
    >>> model.windows_.window.tolist()
    [8, 16, 32]
    """

    def __init__(
        self,
        theta: float = 0.3,
        windows: int | str | Sequence[int] = 24,
        word_lengths: Sequence[int] = (4, 6),
        bigrams: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.theta = theta
        self.windows = windows
        self.word_lengths = word_lengths
        self.bigrams = bigrams
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        super().__init__()

    def _learn(self, source: Source, classes: np.ndarray, workers: Workers) -> None:
        if not isinstance(self.theta, Real) or not 0 < self.theta < np.inf:
            raise ValueError(f"theta must be a number above 0, not {self.theta!r}.")
        check_choice("bigrams", self.bigrams, (False, True))
        word_lengths = _check_integers("word_lengths", self.word_lengths, MAX_SFA_LETTERS)
        rng = make_generator(self.random_state)
        sample = draw_sample(source, classes, rng, _SAMPLE_SERIES, _SAMPLE_VALUES)
        lengths = self._window_lengths(sample, source)
        choose = partial(
            self._choose_word_length, sample, fit_levels(sample.panel)[0], word_lengths
        )
        windows = list(workers.map(choose, lengths, "choosing word lengths"))

        best = max(window.n_right for window in windows)
        dictionaries, tables, summary = [], [], []
        for window in windows:
            symbolizer = window.symbolizer
            table = source.sum(
                partial(tabulate_words, symbolizer, self.n_classes_), classes, "counting"
            )
            assert table.words is not None
            threshold = self.theta * threshold_factor(best - window.n_right, len(sample.rows))
            kept = self._select(table, threshold)
            dictionaries.append(Dictionary(symbolizer, table.words[kept]))
            tables.append(table.take(kept))
            summary.append((window.n_right / len(sample.rows), threshold, len(table.words)))
            check_table_size(self.n_classes_, sum(map(len, dictionaries)))
        if not any(map(len, dictionaries)):
            raise ValueError("No training series holds a whole window without missing values.")
        self._set_words(dictionaries, ClassWordTable.side_by_side(tables), np.array(summary))
        bags = sparse.vstack(list(source.map(self._bags, "counting")), format="csr")
        self.coef_, self.intercept_ = fit_logistic(bags, classes, self.n_classes_)
        self.coef_ = np.asfortranarray(self.coef_)  # as sparse products want

    def _window_lengths(self, sample: Sample, source: Source) -> list[int]:
        longest = min(max(int(sample.panel.lengths.max()), 1), MAX_WINDOW)
        shortest = min(MIN_WINDOW, longest)
        if isinstance(self.windows, str):
            check_choice("windows, if it is text,", self.windows, ("all",))
            return list(range(shortest, longest + 1))
        if np.ndim(self.windows) == 0:
            count = check_integer("windows", self.windows, 1, MAX_WINDOW)
            return np.unique(np.geomspace(longest, shortest, count).round().astype(int)).tolist()
        lengths = _check_integers("windows", self.windows, MAX_LENGTH)
        check_window(lengths[-1], source.lengths)
        return lengths

    def _choose_word_length(
        self, sample: Sample, levels: np.ndarray, word_lengths: list[int], window: int
    ) -> _Window:
        """Make the longest words once, and score each length of prefix by cross-validation."""
        longest = min(word_lengths[-1], window)
        symbolizer = fit_sfa(sample.panel, sample.classes, levels, window, longest, ALPHABET_SIZE)
        words = symbolizer.words(sample.panel)
        records = {}
        for length in sorted({min(length, window) for length in word_lengths}):
            prefixes = replace(words, words=words.words // ALPHABET_SIZE ** (longest - length))
            scores = held_out_scores(count_words(prefixes)[0], sample, self.n_classes_)
            records[length] = np.count_nonzero(scores.argmax(axis=1) == sample.classes)
        length = max(records, key=records.__getitem__)  # the shortest among equals
        chosen = replace(symbolizer.shortened(length), bigrams=bool(self.bigrams))
        return _Window(chosen, int(records[length]))

    def _select(self, table: ClassWordTable, threshold: float) -> np.ndarray:
        """Return the columns of one window's table that stay in the dictionary."""
        return np.flatnonzero(discriminative(table).max(axis=0) >= threshold)

    def _set_words(
        self, dictionaries: list[Dictionary], table: ClassWordTable, summary: np.ndarray
    ) -> None:
        """Store the kept words. `summary` has each window's accuracy, threshold and words seen."""
        self.dictionaries_, self.table_ = dictionaries, table
        self.windows_ = pd.DataFrame(
            {
                "window": [dictionary.symbolizer.window for dictionary in dictionaries],
                "word_length": [dictionary.symbolizer.word_length for dictionary in dictionaries],
                "cv_accuracy": summary[:, 0],
                "threshold": summary[:, 1],
                "n_words": summary[:, 2].astype(np.int64),
                "n_kept": list(map(len, dictionaries)),
            }
        )
        self._first_columns = offsets_of(self.windows_["n_kept"].to_numpy())
        self.n_words_, self.n_kept_ = self.windows_[["n_words", "n_kept"]].sum().tolist()

    def _bags(self, panel: Panel) -> sparse.csr_array:
        return sparse.hstack([words.bags(panel) for words in self.dictionaries_], format="csr")

    def _word_scores(self, panel: Panel) -> np.ndarray:
        return self._bags(panel) @ self.coef_.T

    def _locate(self, series: Panel) -> Occurrences:
        pairs = zip(self.dictionaries_, self._first_columns, strict=False)
        return Occurrences.concatenate([words.locate(series, first) for words, first in pairs])

    def _name(self, column: int) -> WordName:
        number = int(np.searchsorted(self._first_columns, column, side="right")) - 1
        return self.dictionaries_[number].name(column - self._first_columns[number])

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"windows": 2}, {"windows": (4, 6), "word_lengths": (2, 3), "bigrams": True}]


def threshold_factor(n_behind: int, n_series: int) -> float:
    """Return the paper's f for a window with `n_behind` fewer right series than the best one.

    It is 0 up to a gap in accuracy of 0.05, and 0.1 more for each further 0.1, up to 0.5. Whole
    numbers are compared, because 1.0 - 0.95 exceeds 0.05 in floating point.
    """
    return sum(20 * n_behind > twentieths * n_series for twentieths in (1, 3, 5, 7, 9)) / 10


def _check_integers(name: str, values: Any, high: int) -> list[int]:
    if np.size(values) == 0:
        raise ValueError(f"{name} must not be empty.")
    return sorted({check_integer(f"Each of {name}", v, 1, high) for v in np.ravel(values).tolist()})
