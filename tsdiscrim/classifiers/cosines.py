"""Cosine class vectors, and their scores out of fold."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tsdiscrim.counting.bags import tabulate
from tsdiscrim.counting.table import ClassWordTable
from tsdiscrim.data.sampling import Sample
from tsdiscrim.weighting import Weighting


def class_vectors(table: ClassWordTable, weighting: Weighting) -> np.ndarray:
    """Weigh a table, and scale each class's weights to unit length."""
    weights = weighting(table)
    lengths = np.sqrt(np.einsum("...w,...w->...", weights, weights))
    weights *= 1 / np.where(lengths > 0, lengths, 1)[..., None]
    return weights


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
        yield rows, table - tabulate(bags[rows], classes[rows], len(table.class_sizes), table.words)


def held_out_cosines(
    table: ClassWordTable, bags: csr_array, sample: Sample, weighting: Weighting
) -> np.ndarray:
    """Return the (series, class) cosines of a sample's bags with vectors that did not see them."""
    products = [
        bags[rows] @ class_vectors(rest, weighting).T
        for rows, rest in tables_without_folds(table, bags, sample)
    ]
    return np.concatenate(products) / bag_lengths(bags)[:, None]
