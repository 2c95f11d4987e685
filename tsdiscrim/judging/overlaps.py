"""Series that are copies, or overlapping windows of one recording, which a test must keep apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tsdiscrim.data.panel import used_length
from tsdiscrim.data.sampling import N_FOLDS, assign_folds, ranks_in_class
from tsdiscrim.data.shapes import Rows

_GRAM = 6  # time steps by which a series' start is looked up in the others
_BLOCK = 2**20
_MOST_TRIED = 16
_LEAST_VALUES, _LEAST_CHANGES = 6, 32  # either is too much for chance to repeat
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Overlaps(NamedTuple):
    """Series i covers ``starts[i]:stops[i]`` of the recording `chains[i]` that they add up to."""

    chains: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @property
    def n_shared(self) -> int:
        """The number of series that share samples with another."""
        return int(np.sum(np.bincount(self.chains)[self.chains] > 1))

    def folds(self, strata: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
        """Hold chains out whole. One that holds most of a class is cut into blocks instead."""
        folds = assign_folds(strata, rng.permutation(self.chains.max() + 1)[self.chains], N_FOLDS)
        parts = pd.factorize(self.chains * (strata.max() + 1) + strata)[0]
        sizes = np.bincount(parts)[parts]
        is_most = (2 * sizes > np.bincount(strata)[strata]) & (sizes > 1)
        order = np.argsort(self.starts, kind="stable")
        ranks = np.empty_like(parts)
        ranks[order] = ranks_in_class(parts[order])
        return np.where(np.isin(self.chains, self.chains[is_most]), ranks * N_FOLDS // sizes, folds)

    def apart_from(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return the training rows that share no sample with a tested one."""
        shifts = self.chains * (self.stops.max() - self.starts.min() + 1)
        starts, stops = self.starts + shifts, self.stops + shifts
        n_begun = np.searchsorted(np.sort(starts[test]), stops[train])
        n_ended = np.searchsorted(np.sort(stops[test]), starts[train], side="right")
        return train[n_begun <= n_ended]


def find_overlaps(rows: Rows) -> Overlaps | None:
    """Link each series to the nearest one that it begins within, and goes on with to an end."""
    series = [np.asarray(row)[:, : used_length(row)] for row in rows]
    size = int(np.clip(np.median([values.shape[1] for values in series]), 1, _GRAM))
    anchors = [_anchor(values, size) for values in series]
    keys, wanted = pd.factorize(np.array([key for _, key in anchors], np.uint64))
    found = _look_up(series, size, pd.Index(wanted))
    edges = np.searchsorted(found[:, 0], np.arange(len(wanted) + 1))

    links = []
    for number, ((place, _), key) in enumerate(zip(anchors, keys, strict=True)):
        candidates = found[edges[key] : edges[key + 1]]
        candidates = candidates[np.searchsorted(candidates[:, 1], place) :]
        for _, at, other in candidates[:_MOST_TRIED].tolist():
            is_earlier = other != number and (at > place or other < number)
            if is_earlier and _goes_on(series[other][:, at - place :], series[number]):
                links.append((number, other, at - place))
                break
    return _chain(links, np.array([values.shape[1] for values in series])) if links else None


def _grams(series: np.ndarray, size: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield for some blocks their first step, a hash of each run of steps, and which runs vary."""
    for first in range(0, series.shape[1] - size + 1, _BLOCK):
        block = series[:, first : first + _BLOCK + size - 1].astype(np.float64) + 0.0
        bits = np.where(np.isnan(block), np.inf, block).view(np.uint64)
        steps = np.zeros(bits.shape[1], np.uint64)
        for channel in bits:
            steps = (steps + (channel ^ channel >> np.uint64(32))) * _MULTIPLIER
        n_runs = len(steps) - size + 1
        hashes, n_changes = steps[:n_runs], np.zeros(n_runs, np.int8)
        for shift in range(1, size):
            hashes = hashes * _MULTIPLIER + steps[shift : shift + n_runs]
            n_changes += steps[shift : shift + n_runs] != steps[shift - 1 : shift - 1 + n_runs]
        yield first, hashes, n_changes > 0


def _anchor(series: np.ndarray, size: int) -> tuple[int, int]:
    """Return the place and the hash of the first run of steps that is not flat."""
    for first, hashes, varies in _grams(series, size):
        if varies.any():
            return first + int(varies.argmax()), int(hashes[varies.argmax()])
    return 0, 0


def _look_up(series: list[np.ndarray], size: int, wanted: pd.Index) -> np.ndarray:
    """Return in order the (key, place, series) of all runs of steps that have a wanted hash."""
    found = [np.empty((0, 3), np.int64)]
    for number, values in enumerate(series):
        for first, hashes, varies in _grams(values, size):
            keys = wanted.get_indexer(hashes)
            places = np.flatnonzero(varies & (keys >= 0))
            found.append(
                np.column_stack([keys[places], first + places, np.full_like(places, number)])
            )
    joined = np.concatenate(found)
    return joined[np.lexsort(joined.T[::-1])]


def _goes_on(earlier: np.ndarray, later: np.ndarray) -> bool:
    """Return whether two series agree until one ends, on more values than chance explains."""
    length = min(earlier.shape[1], later.shape[1])
    shared = later[:, :length]
    if not np.array_equal(earlier[:, :length], shared, equal_nan=True):
        return False
    head = shared[:, :_BLOCK]
    n_changes = int(np.count_nonzero(np.diff(head)))
    return len(np.unique(head)) >= _LEAST_VALUES or n_changes >= _LEAST_CHANGES


def _chain(links: list[tuple[int, int, int]], lengths: np.ndarray) -> Overlaps:
    """Place each series after the one that it is linked to."""
    later, earlier, offsets = np.array(links).T
    graph = coo_array((np.ones(len(links)), (later, earlier)), (len(lengths), len(lengths)))
    parents = np.arange(len(lengths))
    starts = np.zeros(len(lengths), np.int64)
    parents[later], starts[later] = earlier, offsets
    for _ in range(len(lengths).bit_length()):  # each round doubles how far a series looks back
        starts, parents = starts + starts[parents], parents[parents]
    chains = connected_components(graph, directed=False)[1].astype(np.int64)
    # What repeats itself exactly forms a ring, in which any two series may share samples.
    starts[np.isin(chains, chains[np.isin(parents, later)])] = 0
    return Overlaps(chains, starts, starts + lengths)
