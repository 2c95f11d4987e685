"""Channels that part: each within its range, but not where the others say that it should be.

This is the Mahalanobis distance of the channels' means over a window, for a few widths.
For a lone channel, it is a band around its moving mean.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.alarms.findings import NO_FINDINGS, Cause, as_score, join_findings, make_findings
from tsdiscrim.alarms.moments import MEAN, Blocks, block_size
from tsdiscrim.alarms.veil import known_at
from tsdiscrim.data.sampling import N_FOLDS
from tsdiscrim.support.compiling import bare_kernel

LEVELS = (0, 2, 4, 5)
N_BLOCKS = 4
MOST_MEMBERS = 32
"""Neighbouring channels are compared in groups of up to so many, so that time stays linear."""
NO_MEMBER = -1
_LEAST_WINDOWS = 6  # in the training, side by side
_SHRINKAGE = 0.01
_DRIFT = 4.0
_FEW_WINDOWS, _MOST_DOUBT = 18, 4
_HEADROOM = 1.4  # over the greatest distance of a held-out window
_MOST_STRETCHES = 100


@dataclass(frozen=True, eq=False)
class Together:
    """The means of windows are in each channel's deviations, from its level."""

    members: np.ndarray
    """(group, member): the channels. A group's last places may be `NO_MEMBER`."""
    levels: np.ndarray
    scales: np.ndarray
    covariances: np.ndarray
    """(width, group, member, member), so large that a distance of 1 raises an alarm."""

    @classmethod
    def none(cls, levels: np.ndarray, scales: np.ndarray) -> "Together":
        """Return what compares no channels."""
        return cls(np.empty((0, 0), np.int64), levels, scales, np.empty((0, 0, 0, 0)))

    @property
    def n_levels(self) -> int:
        """How many sizes of blocks are needed."""
        return LEVELS[len(self.covariances) - 1] + 1 if len(self.covariances) else 0

    def find(self, blocks: Blocks, sensitivity: float) -> np.ndarray:
        """Return a finding for each new window and group, with the channel that fits in least."""
        if blocks.level not in LEVELS[: len(self.covariances)]:
            return NO_FINDINGS
        if blocks.level == 0 and self.members.size == 1:  # the limits on levels watch that mean
            return NO_FINDINGS
        means = blocks.measure(N_BLOCKS)[MEAN]
        stops = blocks.stops(np.arange(means.shape[1]))
        found = []
        covariances = self.covariances[LEVELS.index(blocks.level)]
        for members, covariance in zip(self.members, covariances, strict=True):
            distances, blamed, misses = _compare(self.gather(means, members), covariance)
            channels = members[blamed]
            values = means[channels, np.arange(len(stops))]
            expected = values - misses * self.scales[channels]
            findings = make_findings(
                as_score(distances * sensitivity),
                cause=Cause.PARTED,
                channel=channels,
                start=(stops - (N_BLOCKS - 1) * blocks.size).clip(min=0),
                stop=stops - blocks.size,
                found_at=known_at(stops),
                value=values,
                low=expected,
                high=expected,
                detail=N_BLOCKS * blocks.size * (len(members) == 1),
            )
            found.append(findings)
        return join_findings(found)

    def gather(self, means: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Return the (window, member) deviations of one group's (channel, window) means."""
        deviations = (means[members].T - self.levels[members]) / self.scales[members]
        return np.ascontiguousarray(np.where(members == NO_MEMBER, np.nan, deviations))

    def widened(self, windows: "MeanWindows") -> "Together":
        """Return covariances that are stretched toward some more normal windows alone."""
        covariances = self.covariances.copy()
        for level, of_width in zip(LEVELS, covariances, strict=False):
            for members, covariance in zip(self.members, of_width, strict=True):
                _stretch(covariance, self.gather(windows.at(level), members))
        return replace(self, covariances=covariances)


class MeanWindows:
    """Collects the means of the windows of normal running."""

    def __init__(self, n_channels: int) -> None:
        self._means: dict[int, list[np.ndarray]] = defaultdict(lambda: [np.empty((n_channels, 0))])

    def add(self, blocks: Blocks) -> None:
        """Take the windows that end with some new blocks."""
        if blocks.level in LEVELS:
            means = blocks.measure(N_BLOCKS)[MEAN]
            self._means[blocks.level].append(means[:, ~np.isnan(means).all(axis=0)])

    def at(self, level: int) -> np.ndarray:
        """Return the (channel, window) means for one size of blocks."""
        self._means[level] = [np.hstack(self._means[level])]
        return self._means[level][0]

    def fit(self, levels: np.ndarray, scales: np.ndarray, varies: np.ndarray) -> Together:
        """Learn the covariances, and scale each by the distances of held-out fifths."""
        channels = np.flatnonzero(varies)
        widths = [lv for lv in LEVELS if self.at(lv).shape[1] >= _LEAST_WINDOWS * N_BLOCKS]
        if not len(channels) or not widths:
            return Together.none(levels, scales)
        groups = np.array_split(channels, -(-len(channels) // MOST_MEMBERS))
        members = np.full((len(groups), len(groups[0])), NO_MEMBER)
        for places, group in zip(members, groups, strict=True):
            places[: len(group)] = group
        empty = replace(Together.none(levels, scales), members=members)
        covariances = [
            [_fit_covariance(empty.gather(self.at(level), group), level) for group in members]
            for level in widths
        ]
        return replace(empty, covariances=np.array(covariances))


def _fit_covariance(deviations: np.ndarray, level: int) -> np.ndarray:
    folds = np.array_split(deviations, N_FOLDS)
    greatest = 0.0
    for number, fold in enumerate(folds):
        others = [*folds[:number], *folds[number + 1 :]]
        centre = _mean(np.vstack(others))
        covariance = _covariance([other - centre for other in others], level)
        greatest = max(greatest, _compare(fold - centre, covariance)[0].max())
    doubt = min(1 + _FEW_WINDOWS / _count_independent(deviations), _MOST_DOUBT)
    return _covariance(folds, level) * (_HEADROOM * doubt * max(greatest, 2.0)) ** 2


def _count_independent(deviations: np.ndarray) -> float:
    """Return about how many independent windows the slowest channel had."""
    apart = deviations[::N_BLOCKS]
    variances = _mean((apart - _mean(apart)) ** 2)
    changes = _mean(np.diff(apart, axis=0) ** 2)
    is_known = (variances > 0) & (changes > 0)
    correlation = np.max(1 - changes[is_known] / variances[is_known] / 2, initial=0)
    return max(float(len(apart) * (1 - correlation) / (1 + correlation)), 1.0)


def _covariance(folds: list[np.ndarray], level: int) -> np.ndarray:
    """Return the covariance about 0, with more room for channels that drifted between the folds."""
    deviations = np.vstack(folds)
    counts = np.count_nonzero(~np.isnan(deviations), axis=0)
    weighted = np.nan_to_num(deviations) / np.sqrt(counts.clip(min=1))
    covariance = weighted.T @ weighted
    variances = np.where(counts > 1, np.diag(covariance), 1e30)  # what is unknown cannot part
    drifts = np.array(list(map(_mean, folds)))
    covariance += _DRIFT * drifts.T @ drifts / len(folds)
    # A rhythm that fits a window leaves it no variance, until its phase or its period is off.
    return covariance + np.diag(_SHRINKAGE * (variances + 1 / block_size(level)))


def _mean(deviations: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(deviations), axis=0)
    return np.nansum(deviations, axis=0) / counts.clip(min=1)


def _stretch(covariance: np.ndarray, deviations: np.ndarray) -> None:
    """Stretch a covariance toward the farthest window, until all have the usual headroom."""
    for _ in range(_MOST_STRETCHES):
        distances = _compare(deviations, covariance)[0]
        if distances.max(initial=0) * _HEADROOM <= 1.05:
            return
        farthest = np.nan_to_num(deviations[distances.argmax()])
        covariance += (_HEADROOM**2 - 1 / distances.max() ** 2) * np.outer(farthest, farthest)


def _compare(deviations: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each window's distance, the member that fits in least, and by how much it is off."""
    n_windows, n_members = deviations.shape
    results = np.zeros(n_windows), np.zeros(n_windows, np.int64), np.zeros(n_windows)
    precision, is_swept = covariance.copy(), np.zeros(n_members, bool)
    _compare_windows(deviations, covariance, precision, is_swept, *results)
    return results


@bare_kernel
def _compare_windows(
    deviations: np.ndarray,
    covariance: np.ndarray,
    precision: np.ndarray,
    is_present: np.ndarray,
    distances: np.ndarray,
    blamed: np.ndarray,
    misses: np.ndarray,
) -> None:
    """Leave missing members out. The precision is worked out again only when these change."""
    for window in range(len(deviations)):
        row, has_changed = deviations[window], False
        for member in range(len(row)):
            has_changed |= is_present[member] == np.isnan(row[member])
            is_present[member] = not np.isnan(row[member])
        if has_changed:
            _invert(covariance, is_present, precision)
        square = worst = 0.0
        for member in range(len(row)):
            if is_present[member]:
                pull = 0.0
                for other in range(len(row)):
                    pull += precision[member, other] * row[other] if is_present[other] else 0.0
                square += pull * row[member]
                miss = pull / precision[member, member]  # from what the others suggest
                if pull * miss > worst:
                    worst, blamed[window], misses[window] = pull * miss, member, miss
        distances[window] = np.sqrt(max(square, 0.0))


@bare_kernel
def _invert(covariance: np.ndarray, is_present: np.ndarray, inverse: np.ndarray) -> None:
    """Invert the rows and columns of the present members, by Gauss-Jordan elimination."""
    size = len(covariance)
    for row in range(size):
        for column in range(size):
            inverse[row, column] = covariance[row, column]
    for pivot in range(size):
        if not is_present[pivot]:
            continue
        factor = 1 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1.0
        for column in range(size):
            inverse[pivot, column] *= factor
        for row in range(size):
            if row != pivot:
                share, inverse[row, pivot] = inverse[row, pivot], 0.0
                for column in range(size):
                    inverse[row, column] -= share * inverse[pivot, column]
