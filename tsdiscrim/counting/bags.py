"""Bags: a row of word counts for each series."""

import copy

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.checks import check_table_size
from tsdiscrim.counting import kernels
from tsdiscrim.counting.table import ClassWordTable
from tsdiscrim.data.panel import Panel
from tsdiscrim.symbols.symbolizer import Symbolizer, Words

_SPARSEST = 32  # possible words for each word present, up to which a table beats a sort


def count_words(words: Words) -> tuple[csr_array, np.ndarray]:
    """Return the bags of some series, and the ascending words that are their columns."""
    vocabulary, columns = _number(words.words)
    offsets = words.series_offsets
    counts, indices = np.zeros((2, len(columns)), dtype=np.int64)
    indptr = np.zeros_like(offsets)
    kernels.fill_bags(columns, offsets, np.full(len(vocabulary), -1), counts, indices, indptr)
    size = indptr[-1]
    shape = (len(offsets) - 1, len(vocabulary))
    return csr_array((counts[:size], indices[:size], indptr), shape=shape), vocabulary


def _number(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct words in ascending order, and each word's place among them."""
    if words.dtype != np.uint64 or not len(words) or words.max() >= _SPARSEST * len(words):
        return np.unique(words, return_inverse=True)
    # Words this small can index a table, which spares the sort.
    indices = words.view(np.int64)
    seen = np.zeros(indices.max() + 1, dtype=bool)
    seen[indices] = True
    vocabulary, places = np.flatnonzero(seen), np.empty(len(seen), dtype=np.int32)
    places[vocabulary] = np.arange(len(vocabulary))
    return vocabulary.view(np.uint64), places.take(indices).astype(np.int64)


def csr_parts(bags: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return bags as kernels take them: each of SciPy's types of index would compile anew."""
    indices, indptr = (part.astype(np.int64, copy=False) for part in (bags.indices, bags.indptr))
    return bags.data, indices, indptr


def look_up(words: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Return each word's column in an ascending vocabulary, or -1."""
    if len(vocabulary) == 0:
        return np.full(len(words), -1)
    columns = np.searchsorted(vocabulary, words).clip(max=len(vocabulary) - 1)
    return np.where(vocabulary[columns] == words, columns, -1)


def restrict(bags: csr_array, words: np.ndarray, vocabulary: np.ndarray) -> csr_array:
    """Move bags whose columns are `words` to another vocabulary, dropping what it lacks."""
    columns = look_up(words, vocabulary)[bags.indices]
    known = np.flatnonzero(columns >= 0)
    entries = (bags.data[known], columns[known], np.searchsorted(known, bags.indptr))
    return csr_array(entries, shape=(bags.shape[0], len(vocabulary)))


def tabulate(
    bags: csr_array | np.ndarray,
    classes: np.ndarray,
    n_classes: int,
    words: np.ndarray | None = None,
) -> ClassWordTable:
    """Sum bags by class, leaving out series of a negative class.

    Sparse bags hold counts. Dense ones are the views' unit vectors; in their table a word counts
    once for each series that holds it.
    """
    check_table_size(n_classes, bags.shape[1])
    counts = np.zeros((n_classes, bags.shape[1]), dtype=np.int64)
    holders = counts if isinstance(bags, np.ndarray) else np.zeros_like(counts)
    table = ClassWordTable(counts, holders, np.zeros(n_classes, dtype=np.int64), words)
    _add_bags(table, bags, classes, sign=1)
    return table


def without(
    table: ClassWordTable, bags: csr_array | np.ndarray, classes: np.ndarray
) -> ClassWordTable:
    """Return ``table - tabulate(bags, classes)`` for bags that it counts, in far fewer passes."""
    rest = copy.deepcopy(table)
    _add_bags(rest, bags, classes, sign=-1)
    return rest


def _add_bags(
    table: ClassWordTable, bags: csr_array | np.ndarray, classes: np.ndarray, sign: int
) -> None:
    counts, holders, sizes = table.counts, table.series_counts, table.class_sizes
    if isinstance(bags, np.ndarray):
        assert counts is holders
        kernels.add_dense_bags(bags, classes, sign, holders)
    else:
        kernels.add_sparse_bags(*csr_parts(bags), classes, sign, counts, holders)
    sizes += sign * np.bincount(classes[classes >= 0], minlength=len(sizes))


def count_table(
    symbolizer: Symbolizer, n_classes: int, panel: Panel, classes: np.ndarray
) -> ClassWordTable:
    """Go all the way from series to their class-word table."""
    bags, words = count_words(symbolizer.words(panel))
    return tabulate(bags, classes, n_classes, words)
