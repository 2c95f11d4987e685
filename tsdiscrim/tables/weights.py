"""The formulas of `tsdiscrim.weighting`, as kernels that each weigh the words of one class.

Calibrating many views weighs millions of cells. Every logarithm in the formulas is of a whole
number or of a ratio of two, so it can be looked up.
"""

import math

import numpy as np

from tsdiscrim.support.compiling import bare_kernel

FORMULAS = ("discriminative", "classic", "smooth")
_DISCRIMINATIVE, _CLASSIC, _SMOOTH = range(len(FORMULAS))
_LOGS = np.array([0.0, *map(math.log, range(1, 4096))])


@bare_kernel
def _ln(number: int) -> float:
    """Return the logarithm, or 0 for 0. Unsigned, no number can index outside the table."""
    index = np.uint64(number)
    return _LOGS[index] if index < np.uint64(len(_LOGS)) else math.log(index)


@bare_kernel
def _discriminative(
    counts: np.ndarray,
    series_counts: np.ndarray,
    all_series_counts: np.ndarray,
    outsiders: int,
    out: np.ndarray,
) -> None:
    largest = 1
    for word in range(len(counts)):
        largest = max(largest, counts[word])
    ln_largest = _ln(largest)
    ln_outsiders = _ln(outsiders + 1)
    for word in range(len(counts)):
        tf = _ln(largest + counts[word]) - ln_largest
        idf = ln_outsiders - _ln(all_series_counts[word] - series_counts[word] + 1)
        out[word] = tf * idf


@bare_kernel
def _classic(counts: np.ndarray, k: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    for word in range(len(counts)):
        out[word] = _ln(1 + counts[word]) * (_ln(n_classes) - _ln(k[word]))


@bare_kernel
def _smooth(counts: np.ndarray, k: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    for word in range(len(counts)):
        tf = (counts[word] > 0) + _ln(counts[word])
        out[word] = tf * (1 + _ln(n_classes) - _ln(k[word]))


def weigh(
    formula: str,
    counts: np.ndarray,
    series_counts: np.ndarray,
    sizes: np.ndarray,
    dtype: type = np.float64,
) -> np.ndarray:
    """Return the weights of (class, table, word) counts. `sizes` broadcasts to (class, table)."""
    counts = np.ascontiguousarray(counts)
    series_counts = np.ascontiguousarray(series_counts)
    sizes = np.full(counts.shape[:2], sizes)
    weights: np.ndarray = np.empty(counts.shape, dtype)
    totals = np.empty(counts.shape[2], counts.dtype)
    _weigh(FORMULAS.index(formula), counts, series_counts, sizes, totals, weights)
    return weights


@bare_kernel
def _weigh(
    formula: int,
    counts: np.ndarray,
    series_counts: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`. `totals` is a buffer for the series, or the k classes, that hold each word."""
    n_classes, n_tables, n_words = counts.shape
    for table in range(n_tables):
        n_series = 0
        for word in range(n_words):
            totals[word] = 0
        for label in range(n_classes):
            n_series += sizes[label, table]
            bag, held = counts[label, table], series_counts[label, table]
            for word in range(n_words):
                totals[word] += held[word] if formula == _DISCRIMINATIVE else min(bag[word], 1)
        for label in range(n_classes):
            bag, weights = counts[label, table], out[label, table]
            if formula == _DISCRIMINATIVE:
                outsiders = n_series - sizes[label, table]
                _discriminative(bag, series_counts[label, table], totals, outsiders, weights)
            elif formula == _CLASSIC:
                _classic(bag, totals, n_classes, weights)
            else:
                _smooth(bag, totals, n_classes, weights)
