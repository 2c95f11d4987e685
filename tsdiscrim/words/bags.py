"""Bags: a row of word counts for each series."""

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.words.symbolizer import Words

_SPARSEST = 32  # possible words for each word present, up to which a table beats a sort


def count_words(words: Words) -> tuple[csr_array, np.ndarray]:
    """Return the bags of some series, and the ascending words that are their columns."""
    vocabulary, columns = _number(words.words)
    offsets = words.series_offsets
    counts, indices = np.zeros((2, len(columns)), dtype=np.int64)
    indptr = np.zeros_like(offsets)
    _count_columns(columns, offsets, np.full(len(vocabulary), -1), counts, indices, indptr)
    size = indptr[-1]
    shape = (len(offsets) - 1, len(vocabulary))
    return csr_array((counts[:size], indices[:size], indptr), shape=shape), vocabulary


@bare_kernel
def _count_columns(
    columns: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    counts: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
) -> None:
    """Count the columns ``offsets[s]:offsets[s + 1]`` into row s of a CSR matrix.

    `slots` starts at -1 and remembers where each column was last written. `counts` starts at 0.
    """
    size = 0
    for series in range(len(offsets) - 1):
        for column in columns[offsets[series] : offsets[series + 1]]:
            if slots[column] < indptr[series]:
                slots[column], indices[size] = size, column
                size += 1
            counts[slots[column]] += 1
        indptr[series + 1] = size


def _number(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct words in ascending order, and each word's place among them."""
    if words.dtype != np.uint64 or not len(words) or words.max() >= _SPARSEST * len(words):
        return np.unique(words, return_inverse=True)
    # Words this small can index a table, which spares the sort.
    indices = words.view(np.int64)
    seen = np.zeros(indices.max() + 1, dtype=bool)
    seen[indices] = True
    vocabulary = np.flatnonzero(seen)
    places = np.empty(len(seen), dtype=np.int32)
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
