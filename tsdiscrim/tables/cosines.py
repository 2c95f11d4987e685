"""Cosine class vectors, and their scores out of fold."""

import math

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.data.sampling import Sample
from tsdiscrim.support.compiling import bare_kernel, summing_kernel
from tsdiscrim.tables.counting import tabulate
from tsdiscrim.tables.table import ClassWordTable
from tsdiscrim.tables.weights import FORMULAS, weigh
from tsdiscrim.words.bags import csr_parts


def class_vectors(
    table: ClassWordTable, weighting: str, n_views: int = 1, dtype: type = np.float64
) -> np.ndarray:
    """Return (view, class, word) unit vectors of weights, for views' tables side by side."""
    shape = (len(table.counts), n_views, table.counts.shape[1] // n_views)
    counts, holders = (
        np.ascontiguousarray(part).reshape(shape) for part in (table.counts, table.series_counts)
    )
    sizes, vectors = table.class_sizes[:, None].repeat(n_views, axis=1), np.empty(shape, dtype)
    weigh(FORMULAS.index(weighting), counts, holders, sizes, vectors)
    _scale_to_unit_length(vectors)
    return vectors.swapaxes(0, 1)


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
        own, squares = out[series], 0.0
        for entry in range(indptr[series], indptr[series + 1]):
            count, column = float(counts[entry]), columns[indices[entry]]
            squares += count * count
            if column >= 0:
                for label in range(len(own)):
                    own[label] += count * weights[column, label]
        for label in range(len(own)):
            own[label] /= math.sqrt(max(squares, 1.0))


def held_out_cosines(
    table: ClassWordTable, bags: csr_array, sample: Sample, weighting: str
) -> np.ndarray:
    """Return the (series, class) cosines of a sample's bags with vectors that did not see them."""
    columns, classes, found = np.arange(bags.shape[1]), removable(sample, table.class_sizes), []
    for fold in sample.folds:
        rest = table - tabulate(bags[fold], classes[fold], len(table.counts), table.words)
        found.append(cosines(bags[fold], columns, class_vectors(rest, weighting)[0]))
    return np.concatenate(found)


def removable(sample: Sample, sizes: np.ndarray) -> np.ndarray:
    """Return a sample's classes, with -1 for the only series of a class.

    That one stays in the table, or nothing could ever be scored as its class.
    """
    return np.where(sizes[sample.classes] > 1, sample.classes, -1)
