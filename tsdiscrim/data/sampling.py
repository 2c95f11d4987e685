"""Stratified samples and folds. They follow from the labels, the groups and the seed alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from tsdiscrim.data.labels import FitTargets
from tsdiscrim.data.panel import Panel
from tsdiscrim.data.source import Source
from tsdiscrim.support.arrays import offsets_of, one_hot

N_FOLDS = 5
_LEAST_SHARE = 0.2  # a rare class is sampled as if it had this much of an average class's size
_OUTSIZE = 10  # a series this many times the median, and a budget's part, stays out of a sample


@dataclass(frozen=True)
class Sample:
    """Some training series, in an order of which every prefix is stratified."""

    rows: np.ndarray
    classes: np.ndarray
    groups: np.ndarray | None
    folds: np.ndarray
    """The fold of each series. A group is never split."""
    values: np.ndarray | None = None
    """If the targets are numbers."""

    @classmethod
    def of(cls, targets: FitTargets, rows: np.ndarray) -> "Sample":
        """Describe the given rows, and assign them to folds."""
        classes = targets.classes[rows]
        values = None if targets.values is None else targets.values[rows]
        if targets.groups is None:
            return cls(rows, classes, None, assign_folds(classes, None, N_FOLDS), values)
        folds = assign_folds(targets.classes, targets.groups, N_FOLDS)
        return cls(rows, classes, targets.groups[rows], folds[rows], values)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice | np.ndarray) -> "Sample":
        groups = None if self.groups is None else self.groups[part]
        values = None if self.values is None else self.values[part]
        return Sample(self.rows[part], self.classes[part], groups, self.folds[part], values)

    def matrix(self, n_classes: int | None = None) -> np.ndarray:
        """Return the (series, target) matrix: the numbers, or a 1 for each class that is present.

        With `n_classes`, there is a column for each class, present or not.
        """
        if self.values is not None:
            return self.values[:, None]
        if n_classes is not None:
            return one_hot(self.classes, n_classes)
        present, classes = np.unique(self.classes, return_inverse=True)
        return one_hot(classes, len(present))

    def by_fold(self) -> list[np.ndarray]:
        """Return the places in the sample of each fold's series."""
        return [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]


def make_generator(random_state: Any) -> np.random.Generator:
    """Turn scikit-learn's kinds of `random_state` into a generator."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def draw_sample(
    targets: FitTargets, rng: np.random.Generator, max_series: int, held: np.ndarray | None = None
) -> Sample:
    """Return a stratified sample of up to `max_series` rows that are not `held`.

    It is larger if that is needed to hold two series of each class.
    """
    order = stratified_order(targets.classes, rng)
    if held is not None:
        order = order[~np.isin(order, held)]
    size = max(max_series, _two_of_each(targets))
    firsts = np.unique(targets.classes[order], return_index=True)[1]  # late, if its pair is held
    return Sample.of(targets, np.concatenate([order[:size], order[firsts[firsts >= size]]]))


def read_sample(
    source: Source, targets: FitTargets, rng: np.random.Generator, max_series: int, max_values: int
) -> tuple[Sample, Panel]:
    """Draw a sample that also stays within a number of values, and read it."""
    rows = draw_sample(targets, rng, max_series).rows
    rows = within_budget(source, rows, max_values, _two_of_each(targets))
    return Sample.of(targets, rows), source.take(rows)


def within_budget(source: Source, rows: np.ndarray, max_values: int, least: int) -> np.ndarray:
    """Return the first rows that hold up to `max_values` values, but `least` rows or more."""
    if source.lengths[rows].sum() * source.n_channels * _OUTSIZE <= max_values:
        return rows
    sizes = source.used_lengths(rows) * source.n_channels  # so that padding makes no difference
    usual = (sizes <= _OUTSIZE * np.median(sizes)) | (sizes * _OUTSIZE <= max_values)
    return rows[usual][: max(np.count_nonzero(sizes[usual].cumsum() <= max_values), least)]


def hold_out(targets: FitTargets, rng: np.random.Generator, most: int) -> np.ndarray:
    """Pick up to `most` rows, in whole groups, that leave every class over half of its series.

    Fewer than five groups would say too little of others, so then none is picked.
    """
    if most == 0:
        return np.empty(0, np.int64)
    order = stratified_order(targets.classes, rng)
    spare = (targets.sizes - 1) // 2
    if targets.groups is None:
        classes = targets.classes[order]
        return np.sort(order[ranks_in_class(classes) < spare[classes]][:most])
    by_group = np.argsort(targets.groups, kind="stable")
    edges, held = offsets_of(np.bincount(targets.groups)), [order[:0]]
    for group in dict.fromkeys(targets.groups[order[:most]].tolist()):
        rows = by_group[edges[group] : edges[group + 1]]
        counts = np.bincount(targets.classes[rows], minlength=len(spare))
        if len(rows) <= most and (counts <= spare).all():
            held.append(rows)
            most, spare = most - len(rows), spare - counts
    return np.sort(np.concatenate(held)) if len(held) > N_FOLDS else held[0]


def stratified_order(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the rows so that every prefix is stratified, after a pair from each class.

    Rare classes come sooner than their share, so that a sample holds enough of them.
    """
    shuffled = rng.permutation(len(classes))
    places = np.argsort(classes[shuffled], kind="stable")
    by_class, sizes = shuffled[places], np.bincount(classes)
    ranks = ranks_in_class(classes[by_class])
    shares = np.maximum(sizes, _LEAST_SHARE * sizes.mean())
    pair_turns = places[np.arange(len(classes)) - ranks] - len(classes)  # random, and below 0
    turns = np.where(ranks < 2, pair_turns, ranks / shares.repeat(sizes))
    return by_class[np.argsort(turns, kind="stable")]


def assign_folds(classes: np.ndarray, groups: np.ndarray | None, n_folds: int) -> np.ndarray:
    """Return a fold for each series, round robin within each class.

    A group goes to one fold, in the turn of its rarest class.
    """
    turns = classes
    if groups is None:
        groups = np.arange(len(classes))
    else:
        groups = np.unique(groups, return_inverse=True)[1]
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
        turns = np.full(groups.max() + 1, len(rarity))
        np.minimum.at(turns, groups, rarity[classes])
    folds = np.empty(len(turns), dtype=np.int64)
    folds[np.argsort(turns, kind="stable")] = np.arange(len(turns)) % n_folds
    return folds[groups]


def check_apart(train: np.ndarray, test: np.ndarray, groups: np.ndarray | None) -> None:
    """Refuse a user's split that has a series or a group on both sides."""
    if np.isin(test, train).any():
        raise ValueError("cv has a series on both sides of a split.")
    if groups is not None and set(groups[test].tolist()) & set(groups[train].tolist()):
        raise ValueError(
            "cv has a group on both sides of a split. Pass a number of folds, or a splitter that "
            "heeds groups, such as GroupKFold."
        )


def ranks_in_class(classes: np.ndarray) -> np.ndarray:
    """Return how many earlier series are in each one's class."""
    sizes = np.bincount(classes)
    ranks = np.empty(len(classes), np.int64)
    firsts = offsets_of(sizes)[:-1].repeat(sizes)
    ranks[np.argsort(classes, kind="stable")] = np.arange(len(classes)) - firsts
    return ranks


def _two_of_each(targets: FitTargets) -> int:
    return int(np.minimum(targets.sizes, 2).sum())
