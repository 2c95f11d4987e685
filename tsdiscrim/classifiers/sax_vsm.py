"""SAX-VSM, the one-view baseline."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from tsdiscrim.classifiers.base import WordClassifier
from tsdiscrim.classifiers.sax_search import candidate_sizes, search
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, draw_sample
from tsdiscrim.data.source import Source
from tsdiscrim.solvers.calibration import fit_temperature
from tsdiscrim.support.checks import check_choice
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import class_vectors, cosines, held_out_cosines
from tsdiscrim.tables.counting import tabulate, tabulate_words
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.weighting import WEIGHTINGS
from tsdiscrim.words.bags import count_words, look_up, restrict
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.occurrences import Occurrences, WordName
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.symbolizer import check_sizes, check_window

_SAMPLE_SERIES = 1000
_SAMPLE_VALUES = 300_000


class SAXVSM(WordClassifier):
    """SAX-VSM (Senin and Malinchik, 2013): one bag of SAX words a class, nearest by cosine.

    Parameters
    ----------
    window, word_length, alphabet_size : int, optional
        The points in a window, the letters in a word, and the number of different letters. Those
        left as None are chosen by cross-validation on fixed folds.
    numerosity_reduction : {"exact", "mindist", "none"}, default "exact"
        Drop a word that equals the last one kept, or is within one step of it in every letter.
    weighting : {"classic", "discriminative", "smooth"}, default "classic"
        See `tsdiscrim.weighting`.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.
    verbose : bool, default False
        Whether to show progress bars.

    Attributes
    ----------
    best_params_ : dict
        The window, word length and alphabet size in use.
    table_ : ClassWordTable
        The counts of the training set.
    class_vectors_ : (class, word) array
        Unit vectors of weights.
    temperature_ : float
        Scores are cosines divided by this.

    Examples
    --------
    >>> from tsdiscrim import SAXVSM, load_ucr
    >>> X_train, y_train, X_test, y_test = load_ucr("GunPoint")
    >>> model = SAXVSM(33, 17, 15).fit(X_train, y_train)
    >>> int((model.predict(X_test) != y_test).sum())
    2
    """

    _tags: ClassVar[dict[str, Any]] = {
        "capability:random_state": False,
        "property:randomness": "deterministic",
    }

    def __init__(
        self,
        window: int | None = None,
        word_length: int | None = None,
        alphabet_size: int | None = None,
        numerosity_reduction: str = "exact",
        weighting: str = "classic",
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.window = window
        self.word_length = word_length
        self.alphabet_size = alphabet_size
        self.numerosity_reduction = numerosity_reduction
        self.weighting = weighting
        self.n_jobs = n_jobs
        self.verbose = verbose
        super().__init__()

    def _learn(self, source: Source, classes: np.ndarray, workers: Workers) -> None:
        check_sizes(self.window, self.word_length, self.alphabet_size, self.numerosity_reduction)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_window(self.window or self.word_length or 1, source.lengths)
        rng = np.random.default_rng(0)
        sample = draw_sample(source, classes, rng, _SAMPLE_SERIES, _SAMPLE_VALUES)
        symbolizer = self._choose_symbolizer(sample, workers)

        bags, words = count_words(symbolizer.words(sample.panel))
        if len(sample.rows) == source.n_series:
            table = tabulate(bags, sample.classes, self.n_classes_, words)
        else:
            table = source.sum(
                partial(tabulate_words, symbolizer, self.n_classes_), classes, "counting"
            )
            assert table.words is not None
            bags = restrict(bags, words, table.words)
        if bags.shape[1] == 0:
            raise ValueError(
                f"The window of {symbolizer.window} points is longer than every training series, "
                "or than every stretch of one without missing values."
            )
        held_out = held_out_cosines(table, bags, sample, self.weighting)
        self._set_fit(symbolizer, table, fit_temperature(held_out, sample.classes))

    def _choose_symbolizer(self, sample: Sample, workers: Workers) -> SAX:
        length = max(int(np.median(sample.panel.lengths)), 1)
        candidates = [
            SAX.of_size(*sizes, self.numerosity_reduction, self.n_channels_)
            for sizes in candidate_sizes(self.window, self.word_length, self.alphabet_size, length)
        ]
        if len(candidates) == 1:
            return candidates[0]
        return search(candidates, sample, self.n_classes_, self.weighting, workers)

    def _set_fit(self, symbolizer: SAX, table: ClassWordTable, temperature: float) -> None:
        assert table.words is not None
        self.dictionary_ = Dictionary(symbolizer, table.words)
        self.best_params_ = {
            "window": symbolizer.window,
            "word_length": symbolizer.word_length,
            "alphabet_size": symbolizer.alphabet_size,
        }
        self.table_, self.temperature_ = table, temperature
        self.class_vectors_ = class_vectors(table, self.weighting)[0]
        self.coef_ = np.asfortranarray(self.class_vectors_ / temperature)  # read word by word
        self.intercept_ = np.zeros(self.n_classes_)

    def _word_scores(self, panel: Panel) -> np.ndarray:
        bags, words = count_words(self.dictionary_.symbolizer.words(panel))
        return cosines(bags, look_up(words, self.dictionary_.words), self.coef_)

    def _locate(self, series: Panel) -> Occurrences:
        bag, _ = count_words(self.dictionary_.symbolizer.words(series))
        return self.dictionary_.locate(series, share=1 / max(float(np.linalg.norm(bag.data)), 1))

    def _name(self, column: int) -> WordName:
        return self.dictionary_.name(column)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"window": 6, "word_length": 3, "alphabet_size": 3},
            {"word_length": 4, "alphabet_size": 4, "weighting": "discriminative"},
        ]
