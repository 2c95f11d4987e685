"""Cosine class vectors, and their scores out of fold."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.compiling import summing_kernel
from tsdiscrim.counting.bags import without
from tsdiscrim.counting.table import ClassWordTable
from tsdiscrim.data.sampling import Sample
from tsdiscrim.weighting_kernels import FORMULAS, weigh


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


def bag_lengths(bags: csr_array) -> np.ndarray:
    """Return the Euclidean length of each bag of counts, and 1 for an empty one."""
    series = np.repeat(np.arange(bags.shape[0]), np.diff(bags.indptr))
    squares = np.bincount(series, bags.data.astype(np.float64) ** 2, bags.shape[0])
    return np.sqrt(np.maximum(squares, 1))


def tables_without_folds(
    table: ClassWordTable, bags: csr_array | np.ndarray, sample: Sample
) -> Iterator[tuple[slice, ClassWordTable]]:
    """Yield each fold's rows in the sample, and the table with their bags subtracted.

    The only series of a class stays in the table, or nothing could ever be scored as that class.
    """
    classes = np.where(table.class_sizes[sample.classes] > 1, sample.classes, -1)
    for rows in sample.folds:
        yield rows, without(table, bags[rows], classes[rows])


def held_out_cosines(
    table: ClassWordTable, bags: csr_array, sample: Sample, weighting: str
) -> np.ndarray:
    """Return the (series, class) cosines of a sample's bags with vectors that did not see them."""
    products = [
        bags[rows] @ class_vectors(rest, weighting)[0].T
        for rows, rest in tables_without_folds(table, bags, sample)
    ]
    return np.concatenate(products) / bag_lengths(bags)[:, None]
