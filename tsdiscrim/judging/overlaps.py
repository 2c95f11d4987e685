"""Series that are copies, or overlapping windows of one recording, which a test must keep apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from tsdiscrim.data.copies import FLAT_SERIES, hash_panel
from tsdiscrim.data.panel import Panel, used_length
from tsdiscrim.data.sampling import N_FOLDS, assign_folds, ranks_in_class
from tsdiscrim.data.shapes import Rows
from tsdiscrim.judging import matching
from tsdiscrim.judging.neighbours import link_next_rows
from tsdiscrim.support.arrays import offsets_of, split_by_size

_MOST_CHANNELS, _N_CANDIDATES = 4, 12
_TURN_RUNS, _VALUE_RUN = (64, 24, 10), 6  # the symbols that are looked up
_SPARE_BITS = 10  # beyond those at which one pair of all would agree by chance
_FINE_LEVELS, _VALUE_BITS = 10_000, 12  # what each new value of a fine channel proves
_MOST_SHARING, _SHARING_SHARE = 8, 0.02  # more series that begin alike follow a template
_LEAST_VALUES, _LEAST_CHANGES = 6, 32  # either is too much for a whole series to repeat by chance
_N_PROBES, _N_POINTS, _MOST_DECIMALS = 256, 32, 6
_JOIN_STEPS, _APART_ROWS, _APART_STEPS = 5, 4, 3
_BLOCK = 2**22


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


def find_overlaps(rows: Rows, n_train: int | None = None) -> Overlaps | None:
    """Link each series to the nearest one that it begins within, and goes on with to an end.

    One channel that does so is enough. Series after `n_train` may also be rounded copies.
    """
    series = [x[:, : used_length(x)] for x in map(np.asarray, rows)]
    lengths = np.array([x.shape[1] for x in series])
    links = np.tile([-1, matching.NOWHERE], (len(series), 1))
    _link_copies(series, links)
    if n_train is not None:
        _link_rounded_copies(series, n_train, links)
    offsets = offsets_of(lengths)
    for channel in _pick_channels(series):
        values = np.concatenate([x[channel] for x in series], dtype=np.float64) + 0.0
        evidence = _link_by_turns(values, offsets, links)
        _link_by_values(values, offsets, evidence, links)
        if (lengths == lengths[0]).all():
            link_next_rows(values.reshape(len(series), -1), links)
    later = np.flatnonzero(links[:, 0] >= 0)
    return _chain(later, links[later, 0], links[later, 1], lengths) if len(later) else None


def find_joined_rows(rows: Rows) -> Overlaps | None:
    """Place series after each other if most begin where the row before ends, unlike other rows."""
    lengths = np.array([used_length(x) for x in rows])
    if len(rows) < 4 * _APART_ROWS or lengths.min() < 2:
        return None
    firsts, lasts, before_lasts = (
        np.array([x[:, step] for x, step in zip(rows, steps, strict=True)], float)
        for steps in (0 * lengths, lengths - 1, lengths - 2)
    )
    joins = np.nan_to_num(np.abs(firsts[1:] - lasts[:-1]), nan=np.inf)
    steps = np.nan_to_num(np.abs(lasts - before_lasts)).mean(axis=0)
    apart = np.nan_to_num(np.abs(firsts[_APART_ROWS:] - lasts[:-_APART_ROWS]))
    usual = np.maximum(np.median(joins, axis=0), steps / 2)
    goes_on = (usual <= 2 * steps) & (np.median(apart, axis=0) > _APART_STEPS * usual)
    if not goes_on.any():
        return None
    is_break = (joins > _JOIN_STEPS * steps)[:, goes_on].mean(axis=1) > 0.5
    offsets = offsets_of(lengths)
    return Overlaps(offsets_of(is_break).astype(np.int64), offsets[:-1], offsets[1:])


def _pick_channels(series: list[np.ndarray]) -> np.ndarray:
    """Return a few channels that vary, spread evenly."""
    some = np.hstack([x[:, :_N_PROBES] for x in series[:: len(series) // _N_POINTS + 1]])
    varying = np.flatnonzero((np.abs(np.diff(some)) > 0).any(axis=1))
    return varying[np.linspace(0, len(varying) - 1, min(len(varying), _MOST_CHANNELS)).astype(int)]


def _link_copies(series: list[np.ndarray], links: np.ndarray) -> None:
    runs = split_by_size(np.array([x.size for x in series]), _BLOCK)
    numbers = range(len(series))
    hashes = np.concatenate(
        [hash_panel(Panel.from_rows(series[run], numbers[run])) for run in runs]
    )
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    for number in np.flatnonzero((firsts[kinds] != numbers) & (hashes != FLAT_SERIES)):
        if _is_distinctive(series[number]):
            links[number] = firsts[kinds[number]], 0


def _is_distinctive(x: np.ndarray) -> bool:
    n_changes = int(np.count_nonzero(np.diff(x)))
    return len(np.unique(x)) >= _LEAST_VALUES or n_changes >= _LEAST_CHANGES


def _link_rounded_copies(series: list[np.ndarray], n_train: int, links: np.ndarray) -> None:
    """Compare tested series with their nearest training ones; all only if a few show a copy."""
    points = np.zeros((len(series), _N_POINTS))
    for row, x in zip(points, series, strict=True):
        row[:] = x.flat[np.arange(_N_POINTS) * x.size // _N_POINTS] if x.size else 0
    points = np.nan_to_num(points)
    points -= points[0]
    index = NearestNeighbors(n_neighbors=min(3, n_train), algorithm="brute").fit(points[:n_train])

    def find(tested: np.ndarray) -> Iterator[tuple[int, int]]:
        nearest = index.kneighbors(points[tested], return_distance=False)
        for number, others in zip(tested, nearest, strict=True):
            yield from ((number, n) for n in others if _rounds_to(series[number], series[n]))

    tested = np.arange(n_train, len(series))
    if len(tested) and any(find(tested[:: len(tested) // _N_PROBES + 1])):
        for number, other in reversed(list(find(tested))):
            links[number] = other, 0


def _rounds_to(x: np.ndarray, other: np.ndarray) -> bool:
    """Return whether one of two series is the other with fewer digits."""
    if x.shape != other.shape or not x.size or (np.isnan(x) != np.isnan(other)).any():
        return False
    pair = np.nan_to_num(np.stack([x, other]).astype(float))
    error, spread = np.abs(pair[0] - pair[1]).max(), pair[0].std()
    if error <= 1e-3 * spread:
        return _is_distinctive(x)
    if error >= spread:
        return False
    grid = pair * 10.0 ** min(np.floor(-np.log10(1.999 * error)), _MOST_DECIMALS)
    is_on_grid = (np.abs(grid - grid.round()) < 1e-3).all(axis=(1, 2))
    return error <= 0.501 and is_on_grid[0] != is_on_grid[1] and _is_distinctive(x)


def _link_by_turns(values: np.ndarray, offsets: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Match how traces turn, which also holds for rounded, binary and normalised ones.

    Return the running sum of the bits by which each turn surprises.
    """
    symbols = np.zeros(len(values), np.uint64)
    matching.spell_turns(values, symbols)
    pairs = (symbols[:-1] * matching.N_TURNS + symbols[1:]).astype(np.int64)
    counts = np.bincount(pairs, minlength=matching.N_TURNS**2).reshape(matching.N_TURNS, -1) + 0.5
    surprises = np.log2(counts.sum(axis=1, keepdims=True) / counts)
    evidence = np.append(0, surprises.ravel()[pairs].cumsum())
    for size in _TURN_RUNS:
        _link_runs(values, offsets, symbols, size, evidence, links, may_scale=True)
    return evidence


def _link_by_values(
    values: np.ndarray, offsets: np.ndarray, evidence: np.ndarray, links: np.ndarray
) -> None:
    """Match a few exact values, if the channel is so fine that chance does not repeat them."""
    some = np.unique(values[:: len(values) // _FINE_LEVELS + 1])
    some = some[~np.isnan(some)]
    if len(some) < 2 or np.ptp(some) < _FINE_LEVELS * np.diff(some).min():
        return
    is_new = np.abs(np.diff(values, prepend=np.nan)) > 0
    is_new[offsets[:-1][np.diff(offsets) > 0]] = False
    symbols = values.view(np.uint64) ^ (values.view(np.uint64) >> np.uint64(32))
    symbols[~np.roll(is_new, -1) & ~is_new] = matching.FLAT
    evidence = evidence + _VALUE_BITS * is_new.cumsum()
    _link_runs(values, offsets, symbols, _VALUE_RUN, evidence, links, may_scale=False)


def _link_runs(
    values: np.ndarray,
    offsets: np.ndarray,
    symbols: np.ndarray,
    size: int,
    evidence: np.ndarray,
    links: np.ndarray,
    may_scale: bool,
) -> None:
    """Improve the links by looking up each series' first run of `size` symbols."""
    n_spare = 2 * may_scale
    places, keys = np.full(len(links), -1), np.zeros(len(links), np.uint64)
    matching.find_anchors(symbols, offsets, n_spare, size, places, keys)
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_template = counts[kinds] > max(_MOST_SHARING, _SHARING_SHARE * len(links))
    if not len(rows := np.flatnonzero((places >= 0) & ~is_template)):
        return
    numbers = np.full(len(links), -1)
    pairs = kinds[rows] * (places.max() + 1) + places[rows]
    _, firsts, numbers[rows] = np.unique(pairs, return_index=True, return_inverse=True)
    wanted = keys[rows[firsts]], places[rows[firsts]]
    table = np.full(2 ** (8 * len(firsts)).bit_length(), -1)
    found = np.full((len(firsts), _N_CANDIDATES, 2), matching.NOWHERE)
    matching.look_up(symbols, offsets, n_spare, size, *wanted, table, found)
    least_evidence = float(np.log2(len(values) * len(links) + 1) + _SPARE_BITS)
    matching.link(
        values, offsets, evidence, least_evidence, may_scale, places, numbers, found, links
    )


def _chain(
    later: np.ndarray, earlier: np.ndarray, offsets: np.ndarray, lengths: np.ndarray
) -> Overlaps:
    """Place each series after the one that it is linked to."""
    graph = coo_array((np.ones(len(later)), (later, earlier)), (len(lengths), len(lengths)))
    parents = np.arange(len(lengths))
    starts = np.zeros(len(lengths), np.int64)
    parents[later], starts[later] = earlier, offsets
    for _ in range(len(lengths).bit_length()):  # each round doubles how far a series looks back
        starts, parents = starts + starts[parents], parents[parents]
    chains = connected_components(graph, directed=False)[1].astype(np.int64)
    # What repeats itself exactly forms a ring, in which any two series may share samples.
    starts[np.isin(chains, chains[np.isin(parents, later)])] = 0
    return Overlaps(chains, starts, starts + lengths)
