"""VLWEA: the whole method of Zhang, Wang, Yuan and Hao (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tsdiscrim.classifiers.base import Fit, WordClassifier
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, make_generator, read_sample
from tsdiscrim.data.source import Source
from tsdiscrim.solvers.logistic import fit_logistic, held_out_scores
from tsdiscrim.support.checks import MAX_LENGTH, check_choice, check_integer, check_table_size
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.counting import tabulate_words
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.weighting import discriminative
from tsdiscrim.words.bags import count_words
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.scorer import CountScorer, joined_bags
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
    class_weight : "balanced" or dict, optional
        How much each label's mistakes count, as in scikit-learn. Logarithms are added to scores.
    check_range : bool, default True
        Whether a series far outside the training data goes unanswered, as `unanswered` tells.

    Attributes
    ----------
    windows_ : DataFrame
        For each `window`: its `word_length`, `cv_accuracy` and `threshold`, and its `n_words`
        before and `n_kept` after selection.
    n_words_, n_kept_ : int
        The size of the whole dictionary before and after selection.
    table_ : ClassWordTable
        The counts of the kept words.

    See Also
    --------
    DiscriminativeVSM : The paper's weighting, over many views.
    BagOfWords : Supervised SFA words, as a transformer.

    References
    ----------
    Zhang, Wang, Yuan and Hao, "Time Series Discriminative Feature Dictionary Construction
    Algorithm", Journal of Software 31(10), 2020.

    Schäfer and Leser, "Fast and Accurate Time Series Classification with WEASEL", CIKM 2017.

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
        class_weight: Any = None,
        *,
        check_range: bool = True,
    ) -> None:
        self.theta = theta
        self.windows = windows
        self.word_lengths = word_lengths
        self.bigrams = bigrams
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.class_weight = class_weight
        self.check_range = check_range
        super().__init__()

    def _learn(self, source: Source, targets: FitTargets, workers: Workers) -> Fit:
        if not isinstance(self.theta, Real) or not 0 < self.theta < np.inf:
            raise ValueError(f"theta must be a number above 0, not {self.theta!r}.")
        check_choice("bigrams", self.bigrams, (False, True))
        word_lengths = _check_integers("word_lengths", self.word_lengths, MAX_SFA_LETTERS)
        rng = make_generator(self.random_state)
        classes, n_classes = targets.classes, len(targets.sizes)
        sample, panel = read_sample(source, targets, rng, _SAMPLE_SERIES, _SAMPLE_VALUES)
        lengths = self._window_lengths(panel, source)
        choose = partial(
            self._choose_word_length, sample, panel, fit_levels(panel)[0], word_lengths
        )
        windows = list(workers.map(choose, lengths, "choosing word lengths"))

        best = max(window.n_right for window in windows)
        dictionaries, tables, summary = [], [], []
        for window in windows:
            symbolizer = window.symbolizer
            table = source.sum(partial(tabulate_words, symbolizer, n_classes), classes, "counting")
            assert table.words is not None
            threshold = self.theta * threshold_factor(best - window.n_right, len(sample.rows))
            kept = self._select(table, threshold)
            dictionaries.append(Dictionary(symbolizer, table.words[kept]))
            tables.append(table.take(kept))
            summary.append((window.n_right / len(sample.rows), threshold, len(table.words)))
            check_table_size(n_classes, sum(map(len, dictionaries)))
        if not any(map(len, dictionaries)):
            raise ValueError("No training series holds a whole window without missing values.")
        bags = sparse.vstack(
            list(source.map(partial(joined_bags, dictionaries), "counting")), format="csr"
        )
        table = ClassWordTable.side_by_side(tables)
        return assemble(
            dictionaries, table, np.array(summary), *fit_logistic(bags, classes, n_classes)
        )

    def _window_lengths(self, panel: Panel, source: Source) -> list[int]:
        longest = min(max(int(panel.lengths.max()), 1), MAX_WINDOW)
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
        self, sample: Sample, panel: Panel, levels: np.ndarray, word_lengths: list[int], window: int
    ) -> _Window:
        """Make the longest words once, and score each length of prefix by cross-validation."""
        longest = min(word_lengths[-1], window)
        symbolizer = fit_sfa(panel, sample.classes, levels, window, longest, ALPHABET_SIZE)
        words = symbolizer.words(panel)
        records = {}
        for length in sorted({min(length, window) for length in word_lengths}):
            prefixes = replace(words, words=words.words // ALPHABET_SIZE ** (longest - length))
            scores = held_out_scores(count_words(prefixes)[0], sample.classes, sample.by_fold())
            records[length] = np.count_nonzero(scores.argmax(axis=1) == sample.classes)
        length = max(records, key=records.__getitem__)  # the shortest among equals
        chosen = replace(symbolizer.shortened(length), bigrams=bool(self.bigrams))
        return _Window(chosen, int(records[length]))

    def _select(self, table: ClassWordTable, threshold: float) -> np.ndarray:
        """Return the columns of one window's table that stay in the dictionary."""
        return np.flatnonzero(discriminative(table).max(axis=0) >= threshold)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [{"windows": 2}, {"windows": (4, 6), "word_lengths": (2, 3), "bigrams": True}]


def assemble(
    dictionaries: list[Dictionary],
    table: ClassWordTable,
    summary: np.ndarray,
    coef: np.ndarray,
    intercept: np.ndarray,
) -> Fit:
    """Make the fit from what a model file keeps of it.

    `summary` has each window's accuracy, threshold and number of words seen.
    """
    windows = pd.DataFrame(
        {
            "window": [dictionary.symbolizer.window for dictionary in dictionaries],
            "word_length": [dictionary.symbolizer.word_length for dictionary in dictionaries],
            "cv_accuracy": summary[:, 0],
            "threshold": summary[:, 1],
            "n_words": summary[:, 2].astype(np.int64),
            "n_kept": list(map(len, dictionaries)),
        }
    )
    attributes = {
        "dictionaries_": dictionaries,
        "table_": table,
        "windows_": windows,
        "n_words_": int(windows["n_words"].sum()),
        "n_kept_": int(windows["n_kept"].sum()),
    }
    return Fit(CountScorer(dictionaries, coef), intercept, attributes)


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
