"""Bags of words as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsdiscrim.data.frames import align
from tsdiscrim.data.labels import FitTargets, encode_labels
from tsdiscrim.data.levels import fit_levels
from tsdiscrim.data.sampling import read_sample
from tsdiscrim.data.schema import Schema, open_for_fit
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import distinct
from tsdiscrim.support.checks import check_choice, check_table_size
from tsdiscrim.support.threads import Workers, serial_blas
from tsdiscrim.words.dictionary import Dictionary
from tsdiscrim.words.sax import SAX
from tsdiscrim.words.sfa import fit_sfa
from tsdiscrim.words.symbolizer import Symbolizer, check_sizes, check_window

_SAMPLE_SERIES = 2000
_SAMPLE_VALUES = 4_000_000


class BagOfWords(TransformerMixin, BaseEstimator):
    """Turn series into a sparse matrix of word counts, for use before any scikit-learn model.

    Parameters
    ----------
    window : int, optional
        The points in a window; by default a quarter of the median training length.
    word_length, alphabet_size : int, default 4
        The letters in a word, and the number of different letters.
    numerosity_reduction : {"exact", "mindist", "none"}, default "exact"
        Drop a word that equals the last one kept, or is within one step of it in every letter.
    symbolizer : {"sax", "sfa"}, default "sax"
        Segment means cut at Gaussian quantiles, or Fourier values that are chosen and cut to tell
        the classes apart. "sfa" needs `y`.
    n_jobs : int, default 1
        The number of threads; -1 uses every core.

    Attributes
    ----------
    window_ : int
        The window in use.
    channel_names_ : list of str, or None
        The names of the channels at fit, by which new data are matched.

    See Also
    --------
    ViewBags : The words of many small views, which classify far better.
    SAXVSM : A classifier on these words.

    References
    ----------
    Lin, Keogh, Wei and Lonardi, "Experiencing SAX", Data Mining and Knowledge Discovery 15, 2007.

    Schäfer and Leser, "Fast and Accurate Time Series Classification with WEASEL", CIKM 2017.
    """

    def __init__(
        self,
        window: int | None = None,
        word_length: int = 4,
        alphabet_size: int = 4,
        numerosity_reduction: str = "exact",
        symbolizer: str = "sax",
        n_jobs: int | None = 1,
    ) -> None:
        self.window = window
        self.word_length = word_length
        self.alphabet_size = alphabet_size
        self.numerosity_reduction = numerosity_reduction
        self.symbolizer = symbolizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary. X is anything that the classifiers take."""
        source = open_for_fit(X, Workers.from_n_jobs(self.n_jobs))
        with serial_blas():
            symbolizer = self._make_symbolizer(source, y)
        words = np.empty(0, symbolizer.word_type)
        unmerged = []
        for found in source.map(lambda panel: distinct(symbolizer.words(panel).words), ""):
            unmerged.append(found)
            if sum(map(len, unmerged)) > len(words):  # merging this rarely keeps the time linear
                words = distinct(np.concatenate([words, *unmerged]))
                unmerged = []
                check_table_size(1, len(words))
        words = distinct(np.concatenate([words, *unmerged]))
        if len(words) == 0:
            raise ValueError(
                f"No training series holds a whole window of {symbolizer.window} points."
            )
        self.dictionary_ = Dictionary(symbolizer, words)
        self.window_ = symbolizer.window
        self._schema = Schema.of(source)
        self.channel_names_ = source.names.channel_list
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Return a (series, word) matrix of counts, as floats. Unseen words are left out."""
        check_is_fitted(self)
        source = self._schema.open(X, Workers.from_n_jobs(self.n_jobs))
        bags = sparse.vstack(list(source.map(self.dictionary_.bags, "")), format="csr")
        # Built anew from its parts, the matrix gets the 32-bit indices that liblinear insists on.
        parts = (bags.data.astype(np.float64), bags.indices, bags.indptr)
        return sparse.csr_matrix(parts, shape=bags.shape).sorted_indices()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each column by its word, such as "abba", or "2:abba" with several channels."""
        check_is_fitted(self)
        symbolizer = self.dictionary_.symbolizer
        template = "{0}:{1}" if symbolizer.n_channels > 1 else "{1}"
        names = [template.format(*symbolizer.decode(word)) for word in self.dictionary_.words]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        tags.target_tags.required = self.symbolizer == "sfa"
        return tags

    def _make_symbolizer(self, source: Source, y: Any) -> Symbolizer:
        check_choice("symbolizer", self.symbolizer, ("sax", "sfa"))
        if self.word_length is None or self.alphabet_size is None:
            raise ValueError("BagOfWords needs a word_length and an alphabet_size, not None.")
        check_sizes(self.window, self.word_length, self.alphabet_size, self.numerosity_reduction)
        classes = np.zeros(source.n_series, dtype=np.int64)
        if self.symbolizer == "sfa":
            classes = encode_labels(align(y, source.ids, "y"), source.n_series)[1]
        rng = np.random.default_rng(0)
        sample, panel = read_sample(
            source, FitTargets(classes), rng, _SAMPLE_SERIES, _SAMPLE_VALUES
        )
        window = self.window or max(int(np.median(panel.lengths)) // 4, self.word_length)
        check_window(window, source.lengths)
        sizes = window, self.word_length, self.alphabet_size, self.numerosity_reduction
        if self.symbolizer == "sax":
            return SAX.of_size(*sizes, source.n_channels)
        return fit_sfa(panel, sample.classes, fit_levels(panel)[0], *sizes)
