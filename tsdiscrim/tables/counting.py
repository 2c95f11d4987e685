"""Counting bags into class-word tables, and taking them out again."""

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.data.panel import Panel
from tsdiscrim.support.checks import check_table_size
from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.words.bags import count_words, csr_parts
from tsdiscrim.words.symbolizer import Symbolizer


def tabulate(
    bags: csr_array, classes: np.ndarray, n_classes: int, words: np.ndarray | None = None
) -> ClassWordTable:
    """Sum bags of counts by class, leaving out series of a negative class."""
    check_table_size(n_classes, bags.shape[1])
    counts, series_counts = np.zeros((2, n_classes, bags.shape[1]), dtype=np.int64)
    _add_counts(*csr_parts(bags), classes, counts, series_counts)
    return ClassWordTable(counts, series_counts, class_sizes(classes, n_classes), words)


def tabulate_words(
    symbolizer: Symbolizer, n_classes: int, panel: Panel, classes: np.ndarray
) -> ClassWordTable:
    """Go all the way from series to their class-word table."""
    bags, words = count_words(symbolizer.words(panel))
    return tabulate(bags, classes, n_classes, words)


def class_sizes(classes: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the series of each class, leaving out those of a negative one."""
    return np.bincount(classes[classes >= 0], minlength=n_classes)


@bare_kernel
def _add_counts(
    bag_counts: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    series_counts: np.ndarray,
) -> None:
    for series, label in enumerate(classes):
        if label >= 0:
            for entry in range(indptr[series], indptr[series + 1]):
                counts[label, indices[entry]] += bag_counts[entry]
                series_counts[label, indices[entry]] += 1


@bare_kernel
def add_presence(
    bags: np.ndarray, classes: np.ndarray, sign: int, series_counts: np.ndarray
) -> None:
    """Add `sign` to a class's row for each word that a dense bag holds; skip a negative class."""
    for series, label in enumerate(classes):
        if label >= 0:
            bag, row = bags[series], series_counts[label]
            for column in range(len(bag)):
                row[column] += sign if bag[column] > 0 else 0
