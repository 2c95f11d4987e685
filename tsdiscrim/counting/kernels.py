"""Kernels that count words into bags, and bags into tables."""

import numpy as np

from tsdiscrim.compiling import bare_kernel


@bare_kernel
def fill_bags(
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


@bare_kernel
def add_sparse_bags(
    bag_counts: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    groups: np.ndarray,
    sign: int,
    counts: np.ndarray,
    series_counts: np.ndarray,
) -> None:
    """Add each row of a CSR matrix, times `sign`, to its group's row of a table.

    A negative group is skipped.
    """
    for series, group in enumerate(groups):
        if group >= 0:
            for entry in range(indptr[series], indptr[series + 1]):
                counts[group, indices[entry]] += sign * bag_counts[entry]
                series_counts[group, indices[entry]] += sign


@bare_kernel
def add_dense_bags(
    bags: np.ndarray, groups: np.ndarray, sign: int, series_counts: np.ndarray
) -> None:
    """Add `sign` to a group's row for each word that a bag holds. A negative group is skipped."""
    for series, group in enumerate(groups):
        if group >= 0:
            bag, row = bags[series], series_counts[group]
            for column in range(len(bag)):
                row[column] += sign if bag[column] > 0 else 0
