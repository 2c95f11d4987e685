"""SAX-VSM, the one-view baseline."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from tsdiscrim.classifiers.base import Fit, WordClassifier
from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample, read_sample
from tsdiscrim.data.source import Source
from tsdiscrim.fitting.false_alarms import HeldOut
from tsdiscrim.fitting.sax_search import candidate_sizes, search
from tsdiscrim.solvers.calibration import fit_temperature
from tsdiscrim.support.checks import check_choice
from tsdiscrim.support.threads import Workers
from tsdiscrim.tables.cosines import CosineScorer, class_vectors, held_out_cosines
from tsdiscrim.tables.counting import tabulate, tabulate_words
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.weighting import WEIGHTINGS
from tsdiscrim.words.bags import count_words, restrict
from tsdiscrim.words.dictionary import Dictionary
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
    class_weight : "balanced" or dict, optional
        How much each label's mistakes count, as in scikit-learn. Logarithms are added to scores.
    check_range : bool, default True
        Whether a series far outside the training data goes unanswered, as `unanswered` tells.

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

    See Also
    --------
    DiscriminativeVSM : Class vectors over many views, and far more accurate.
    BagOfWords : The same words, as a transformer.

    References
    ----------
    Senin and Malinchik, "SAX-VSM: Interpretable Time Series Classification Using SAX and Vector
    Space Model", ICDM 2013.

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
        class_weight: Any = None,
        *,
        check_range: bool = True,
    ) -> None:
        self.window = window
        self.word_length = word_length
        self.alphabet_size = alphabet_size
        self.numerosity_reduction = numerosity_reduction
        self.weighting = weighting
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.class_weight = class_weight
        self.check_range = check_range
        super().__init__()

    def _learn(self, source: Source, targets: FitTargets, workers: Workers) -> Fit:
        check_sizes(self.window, self.word_length, self.alphabet_size, self.numerosity_reduction)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_window(self.window or self.word_length or 1, source.lengths)
        rng = np.random.default_rng(0)
        n_classes = len(targets.sizes)
        sample, panel = read_sample(source, targets, rng, _SAMPLE_SERIES, _SAMPLE_VALUES)
        symbolizer = self._choose_symbolizer(sample, panel, n_classes, workers)

        bags, words = count_words(symbolizer.words(panel))
        table = judging_table = tabulate(bags, sample.classes, n_classes, words)
        if len(sample) < source.n_series:
            count = partial(tabulate_words, symbolizer, n_classes)
            table = source.sum(count, targets.classes, "counting")
            # With groups, the whole table would hold a held-out series' fellows.
            if targets.groups is None:
                assert table.words is not None
                bags, judging_table = restrict(bags, words, table.words), table
        if table.counts.shape[1] == 0:
            raise ValueError(
                f"The window of {symbolizer.window} points is longer than every training series, "
                "or than every stretch of one without missing values."
            )
        held_out = held_out_cosines(judging_table, bags, sample, self.weighting)
        temperature = fit_temperature(held_out, sample.classes)
        fit = assemble(symbolizer, table, self.weighting, temperature)
        return fit._replace(held_out=HeldOut(held_out / temperature, sample.classes))

    def _choose_symbolizer(
        self, sample: Sample, panel: Panel, n_classes: int, workers: Workers
    ) -> SAX:
        length = max(int(np.median(panel.lengths)), 1)
        candidates = [
            SAX.of_size(*sizes, self.numerosity_reduction, panel.n_channels)
            for sizes in candidate_sizes(self.window, self.word_length, self.alphabet_size, length)
        ]
        if len(candidates) == 1:
            return candidates[0]
        return search(candidates, sample, panel, n_classes, self.weighting, workers)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Return small settings for sktime's checks."""
        return [
            {"window": 6, "word_length": 3, "alphabet_size": 3},
            {"word_length": 4, "alphabet_size": 4, "weighting": "discriminative"},
        ]


def assemble(symbolizer: SAX, table: ClassWordTable, weighting: str, temperature: float) -> Fit:
    """Make the fit from what a model file keeps of it."""
    assert table.words is not None
    dictionary = Dictionary(symbolizer, table.words)
    vectors = class_vectors(table, weighting)
    sizes = ("window", "word_length", "alphabet_size")
    attributes = {
        "best_params_": {size: getattr(symbolizer, size) for size in sizes},
        "dictionary_": dictionary,
        "table_": table,
        "class_vectors_": vectors,
        "temperature_": temperature,
    }
    scorer = CosineScorer([dictionary], vectors / temperature)
    return Fit(scorer, np.zeros(len(vectors)), attributes)
