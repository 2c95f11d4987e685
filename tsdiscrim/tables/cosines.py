"""Cosine class vectors, and their scores out of fold."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.sampling import Sample
from tsdiscrim.support.compiling import bare_kernel, summing_kernel
from tsdiscrim.tables.counting import tabulate
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.tables.weights import weigh
from tsdiscrim.words.bags import count_words, csr_parts, look_up
from tsdiscrim.words.occurrences import Occurrences
from tsdiscrim.words.scorer import CountScorer


def class_vectors(table: ClassWordTable, weighting: str) -> np.ndarray:
    """Return (class, word) unit vectors of weights."""
    counts, series_counts = table.counts[:, None], table.series_counts[:, None]
    vectors = weigh(weighting, counts, series_counts, table.class_sizes[:, None])
    _scale_to_unit_length(vectors)
    return vectors[:, 0]


def presence_vectors(
    presence: np.ndarray, sizes: np.ndarray, weighting: str, dtype: type = np.float32
) -> np.ndarray:
    """Return (class, view, word) unit vectors, where a word counts once for each series with it."""
    vectors = weigh(weighting, presence, presence, sizes[:, None], dtype)
    _scale_to_unit_length(vectors)
    return vectors


@summing_kernel
def _scale_to_unit_length(vectors: np.ndarray) -> None:
    for label in range(vectors.shape[0]):
        for view in range(vectors.shape[1]):
            vector, squares = vectors[label, view], 0.0
            for word in range(len(vector)):
                squares += vector[word] * vector[word]
            scale = 1 / math.sqrt(squares) if squares > 0 else 0.0
            for word in range(len(vector)):
                vector[word] *= scale


def cosines(bags: csr_array, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return the (series, class) cosines of bags of counts with (class, word) unit vectors.

    Column i of the bags is column ``columns[i]`` of the vectors. If that is -1, the word adds only
    to the bag's length.
    """
    found = np.zeros((bags.shape[0], len(vectors)))
    _add_cosines(*csr_parts(bags), columns, vectors.T, found)
    return found


@bare_kernel
def _add_cosines(
    counts: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    for series in range(len(out)):
        by_class, squares = out[series], 0.0
        for entry in range(indptr[series], indptr[series + 1]):
            count, column = float(counts[entry]), columns[indices[entry]]
            squares += count * count
            if column >= 0:
                for label in range(len(by_class)):
                    by_class[label] += count * weights[column, label]
        for label in range(len(by_class)):
            by_class[label] /= math.sqrt(max(squares, 1.0))


def held_out_cosines(
    table: ClassWordTable, bags: csr_array, sample: Sample, weighting: str
) -> np.ndarray:
    """Return the (series, class) cosines of a sample's bags with vectors that did not see them."""
    columns = np.arange(bags.shape[1])
    classes = removable(sample.classes, table.class_sizes)
    found = np.empty((len(sample), len(table.counts)))
    for fold in sample.by_fold():
        fold_bags = bags[fold]
        rest = table - tabulate(fold_bags, classes[fold], len(table.counts), table.words)
        found[fold] = cosines(fold_bags, columns, class_vectors(rest, weighting))
    return found


def removable(classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return some series' classes, with -1 for the only series of a class.

    Such a series stays in the table, or nothing could ever be scored as its class.
    """
    return np.where(sizes[classes] > 1, classes, -1)


class CosineScorer(CountScorer):
    """Scores one dictionary's counts over the length of the whole bag, unknown words included."""

    def scores(self, panel: Panel) -> np.ndarray:
        """Return the (series, class) cosines with the rows of `coef`, times their lengths."""
        (dictionary,) = self.dictionaries
        bags, words = count_words(dictionary.symbolizer.words(panel))
        return cosines(bags, look_up(words, dictionary.words), self.coef)

    def locate(self, panel: Panel, columns: np.ndarray | None = None) -> Iterator[Occurrences]:
        """Find the known words of some series, one at a time."""
        (dictionary,) = self.dictionaries
        for row in range(panel.n_series):
            bag, _ = count_words(dictionary.symbolizer.words(panel[row : row + 1]))
            yield dictionary.locate(panel, row, share=1 / max(float(np.linalg.norm(bag.data)), 1))
