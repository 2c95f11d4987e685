"""From bags to features: centred, and scaled so that each view has its share of the variance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsdiscrim.support.compiling import bare_kernel
from tsdiscrim.views.kernels import N_COLUMNS

VARIANCE_FLOOR = 1e-4  # keeps a view that hardly varies from being blown up


class Features(NamedTuple):
    """A sample's features ``(bags - means) * scales``, for one group of views."""

    means: np.ndarray
    """For each column."""
    scales: np.ndarray
    """For each view."""
    seen: np.ndarray
    """The columns that some series has a word in: about half. The others would only cost."""
    rows: np.ndarray
    """(series, seen column)."""

    @classmethod
    def of_bags(
        cls, bags: np.ndarray, shares: np.ndarray | float, buffer: np.ndarray
    ) -> "Features":
        """Centre (series, view, column) bags, and give each view its share as its variance.

        The rows go into `buffer`, which has as many cells as the bags.
        """
        flat = bags.reshape(len(bags), -1)
        means, variances = moments(bags)
        scales = np.sqrt(shares / (variances + VARIANCE_FLOOR))
        seen = np.flatnonzero(means > 0).astype(np.uint32)
        rows = buffer.ravel()[: len(bags) * len(seen)].reshape(len(bags), len(seen))
        centres, factors = (a.astype(np.float32) for a in (means[seen], scales[seen // N_COLUMNS]))
        _standardise(flat, seen, centres, factors, rows)
        return cls(means, scales, seen, rows)

    def combine(self, weights: np.ndarray, sums: np.ndarray) -> None:
        """Write the weighted sums ``weights @ rows`` of the series into the seen columns."""
        _scatter(weights @ self.rows, self.seen, sums)


def make_buffer(n_views: int, n_series: int) -> np.ndarray:
    """Allocate for the features of all groups of views at once, far quicker than for each."""
    return np.empty((n_views, n_series * N_COLUMNS), np.float32)


def moments(bags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each column of some bags, and the summed variance of each view."""
    sums, squares = np.zeros((2, bags[0].size))
    _add_moments(bags.reshape(len(bags), -1), sums, squares)
    means = sums / len(bags)
    return means, (squares / len(bags) - means**2).reshape(-1, N_COLUMNS).sum(axis=1).clip(min=0)


def join(features: Sequence[Features]) -> tuple[np.ndarray, np.ndarray]:
    """Return the means of all columns, and the scales of all views."""
    means = np.concatenate([part.means for part in features])
    return means, np.concatenate([part.scales for part in features])


@bare_kernel
def _scatter(values: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(values)):
        for index in range(len(columns)):
            out[row, columns[index]] = values[row, index]


@bare_kernel
def _add_moments(bags: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    """Add up four series at a time, so that the totals are loaded and stored once for them."""
    n_unrolled = len(bags) // 4 * 4
    for first in range(0, n_unrolled, 4):
        four = bags[first], bags[first + 1], bags[first + 2], bags[first + 3]
        for column in range(len(sums)):
            total, square = sums[column], squares[column]
            for bag in four:
                value = np.float64(bag[column])
                total, square = total + value, square + value * value
            sums[column], squares[column] = total, square
    for series in range(n_unrolled, len(bags)):
        for column in range(len(sums)):
            value = np.float64(bags[series, column])
            sums[column] += value
            squares[column] += value * value


@bare_kernel
def _standardise(
    bags: np.ndarray, seen: np.ndarray, means: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` for four series at a time. Where they run out, the last repeats."""
    for first in range(0, len(bags), 4):
        for index in range(len(seen)):
            column, mean, scale = seen[index], means[index], scales[index]
            for turn in range(4):
                series = np.uint64(min(first + turn, len(bags) - 1))
                out[series, index] = (bags[series, column] - mean) * scale
