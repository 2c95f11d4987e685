"""A stretch that is quieter, or noisier throughout, than any of its length in normal running.

Words cannot see a stretch that is too quiet, or a beat that fails: their words are common ones.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.alarms.findings import CALM_STEPS, Cause, as_score, join_findings, make_findings
from tsdiscrim.alarms.moments import (
    LASTING_ROUGHNESS,
    MEAN,
    MOST_LEVELS,
    ROUGHNESS,
    SWING,
    Blocks,
    block_size,
)
from tsdiscrim.alarms.veil import known_at

WINDOW_BLOCKS = (4, 6)
"""The blocks in a window."""
CAUSES = np.array([Cause.NARROWER, Cause.SMOOTHER, Cause.ROUGHER])
"""For each measure of spread."""
_SIDES = np.array([-1.0, -1.0, 1.0])[:, None]  # toward which a measure goes in a fault
_FLOORS = np.array([0.01, 0.001, 0.001])[:, None]  # in deviations
_QUIET, _NOISY = slice(LASTING_ROUGHNESS), slice(LASTING_ROUGHNESS, None)
_LEAST_WINDOWS = 6  # in the training, side by side
_NOISY_LEVELS = range(3, 5)  # a shorter burst is a matter of shape
_SAMPLE = 256
_SLACK = 0.1
_LEAST_ROOM = np.log(1.35)
_FEW_WINDOWS = 16
_CROWDING = 0.3


@dataclass(frozen=True, eq=False)
class Spreads:
    """Bounds on the swing and the roughness of windows."""

    floors: np.ndarray
    """(measure, channel): what is added to a measure, so that a small one counts for little."""
    bounds: np.ndarray
    """(level, length, measure, channel): the extreme in training, times the measure's side.

    Where a measure is not watched, it is infinity.
    """
    rooms: np.ndarray
    """Of that shape: how much further a measure may go, as the logarithm of a factor."""

    @classmethod
    def none(cls, n_channels: int) -> "Spreads":
        """Return bounds that watch nothing."""
        empty = np.empty((0, len(WINDOW_BLOCKS), len(CAUSES), n_channels))
        return cls(np.ones((len(CAUSES), n_channels)), empty, empty)

    @property
    def n_levels(self) -> int:
        """How many sizes of blocks are watched."""
        return len(self.bounds)

    def watches_quiet(self, channel: int) -> bool:
        """Return whether a channel has any lower bound. One that was flat for long has none."""
        return bool(np.isfinite(self.bounds[:, :, _QUIET, channel]).any())

    def find(self, blocks: Blocks, sensitivity: float) -> np.ndarray:
        """Return a finding for each new window that is beyond the bounds."""
        found = []
        for length, n_blocks in enumerate(WINDOW_BLOCKS if blocks.level < self.n_levels else ()):
            signed = _signed(blocks.measure(n_blocks))
            bounds = self.bounds[blocks.level, length]
            is_out = signed > bounds[..., None]
            if not is_out.any():
                continue
            measure, channel, window = np.nonzero(is_out)
            values, usual = np.abs(signed[is_out]), np.abs(bounds[measure, channel])
            floors = self.floors[measure, channel]
            logs = np.abs(np.log((values + floors) / (usual + floors)))
            rooms = self.rooms[blocks.level, length, measure, channel]
            stops, width = blocks.stops(window), n_blocks * blocks.size
            findings = make_findings(
                as_score(logs * sensitivity / rooms),
                cause=CAUSES[measure],
                channel=channel,
                start=(stops - width).clip(min=0),
                stop=stops,
                found_at=known_at(stops),
                open_until=known_at(stops) + CALM_STEPS + width,
                value=values,
                low=usual,
                high=usual,
                detail=width,
            )
            found.append(findings)
        return join_findings(found)

    def widened(self, windows: "SpreadWindows") -> "Spreads":
        """Return bounds that admit some more normal running."""
        bounds = self.bounds.copy()
        for key, extremes in windows.extremes.items():
            bounds[key] = np.fmax(bounds[key], extremes)
        return replace(self, bounds=bounds)


def count_levels(n_steps: int) -> int:
    """Return how many sizes of blocks some steps of training can teach."""
    widths = WINDOW_BLOCKS[0] * np.array(list(map(block_size, range(MOST_LEVELS))))
    return int(np.count_nonzero(_LEAST_WINDOWS * widths <= n_steps))


class SpreadWindows:
    """Collects the extremes of the windows of normal running, and a sample of all of them."""

    def __init__(self, n_steps: int, n_levels: int) -> None:
        self._n_steps, self._n_levels = n_steps, n_levels
        self.extremes: dict[tuple[int, int], np.ndarray] = {}
        self._samples: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        self._counts: dict[tuple[int, int], np.ndarray | int] = defaultdict(int)
        self._were_flat: dict[tuple[int, int], np.ndarray | bool] = defaultdict(bool)

    def add(self, blocks: Blocks) -> None:
        """Take the windows that end with some new blocks.

        A new log may start at any step. So the extremes also count windows that are a little
        shorter, of which one lies within any window of the full length.
        """
        if blocks.level >= self._n_levels:
            return
        every = self._n_steps // blocks.size // _SAMPLE | 1
        for length, n_blocks in enumerate(WINDOW_BLOCKS):
            key = blocks.level, length
            usual = blocks.measure(n_blocks)
            self._samples[key].append(usual[:MEAN, :, -blocks.n_before % every :: every].copy())
            self._counts[key] += np.count_nonzero(~np.isnan(usual[SWING]), axis=1) / n_blocks
            self._count_extremes(key, usual, slice(None))
            if blocks.level == 0:
                self._count_extremes(key, blocks.measure(n_blocks - 1), _QUIET)
            if blocks.level + 1 < self._n_levels:
                in_halves = blocks.measure(2 * n_blocks - 1)
                self._count_extremes((blocks.level + 1, length), in_halves, _QUIET)

    def fit(self, scales: np.ndarray, resolutions: np.ndarray) -> Spreads:
        """Give a measure more room, the more it varied, and the more often chance can strike."""
        floors = np.maximum(_FLOORS * scales, 2 * resolutions)
        shape = self._n_levels, len(WINDOW_BLOCKS), *floors.shape
        bounds, rooms = np.full(shape, np.inf), np.ones(shape)
        crowding = 1 + _CROWDING * np.log(len(scales))
        for key, samples in self._samples.items():
            sample, extremes = np.concatenate(samples, axis=2), self.extremes[key]
            if not sample.size:
                continue
            middles = _middle(sample)
            # Whether each block holds one of a few jumps is a matter of where the log starts.
            extremes[LASTING_ROUGHNESS] = np.fmax(extremes[LASTING_ROUGHNESS], middles[ROUGHNESS])
            variety = np.abs(np.log((np.abs(extremes) + floors) / (middles + floors)))
            doubt = 1 + _FEW_WINDOWS / np.maximum(self._counts[key], 1)
            rooms[key] = np.fmax((variety + _SLACK) * doubt * crowding, _LEAST_ROOM)
            is_watched = (self._counts[key] >= _LEAST_WINDOWS / 2) & ~np.isnan(variety)
            is_watched &= np.logical_not(self._were_flat[key])  # else no spread is too small
            is_watched[_NOISY] &= key[0] in _NOISY_LEVELS
            bounds[key] = np.where(is_watched, extremes, np.inf)
        return Spreads(floors, bounds, rooms)

    def _count_extremes(self, key: tuple[int, int], measures: np.ndarray, which: slice) -> None:
        extremes = self.extremes.setdefault(key, np.full((len(CAUSES), measures.shape[1]), np.nan))
        extremes[which] = np.fmax(extremes, np.fmax.reduce(_signed(measures), axis=2))[which]
        self._were_flat[key] |= (measures[SWING] == 0).any(axis=1)


def _signed(measures: np.ndarray) -> np.ndarray:
    """Return the measures of spread times their sides. A flat window is for the watch of runs."""
    signed = measures[:MEAN] * _SIDES[..., None]
    if (is_flat := measures[SWING] == 0).any():
        signed[:, is_flat] = np.nan
    return signed


def _middle(sample: np.ndarray) -> np.ndarray:
    """Return the median along the last axis, without its NaN. NumPy's is slow for many rows."""
    middles = (np.count_nonzero(~np.isnan(sample), axis=-1, keepdims=True) - 1) // 2
    return np.take_along_axis(np.sort(sample), middles, axis=-1)[..., 0]
