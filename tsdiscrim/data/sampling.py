"""Stratified samples and folds. They follow from the labels and the seed alone."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import offsets_of

N_FOLDS = 5
_N_PROBES = 16


@dataclass(frozen=True)
class Sample:
    """Some training series, held in memory, with their row numbers, classes and folds."""

    panel: Panel
    rows: np.ndarray
    classes: np.ndarray
    folds: list[slice]
    """The series are stored fold by fold."""


def make_generator(random_state: Any) -> np.random.Generator:
    """Turn scikit-learn's kinds of `random_state` into a generator."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def draw_sample(
    source: Source,
    classes: np.ndarray,
    rng: np.random.Generator,
    max_series: int,
    max_values: int,
) -> Sample:
    """Draw a stratified sample within both bounds, but with two of each class if there are two."""
    order = stratified_order(classes, rng)
    # Sizes are judged on series as read, so that padding makes no difference.
    size = max(source.take(order[:_N_PROBES]).lengths.max(), 1) * source.n_channels
    least = np.minimum(np.bincount(classes), 2).sum()
    rows = order[: max(min(max_series, max_values // size), least)]

    # Dealing out each class in turn spreads it over the folds.
    folds = np.empty(len(rows), dtype=np.int64)
    folds[np.argsort(classes[rows], kind="stable")] = np.arange(len(rows)) % N_FOLDS
    rows = rows[np.lexsort((rows, folds))]
    slices = [slice(*edges) for edges in pairwise(offsets_of(np.bincount(folds)).tolist())]
    return Sample(source.take(rows), rows, classes[rows], slices)


def stratified_order(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the rows so that every prefix is stratified, after two rows of each class."""
    shuffled = rng.permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    sizes = np.bincount(classes)
    rank = np.arange(len(classes)) - np.repeat(offsets_of(sizes)[:-1], sizes)
    turn = np.where(rank < 2, rank - 2, rank / np.repeat(sizes, sizes))
    return by_class[np.argsort(turn, kind="stable")]
