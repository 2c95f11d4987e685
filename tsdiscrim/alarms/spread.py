"""A stretch that swings less, or more, than any of its length did in normal running.

Words cannot see a stretch that is too quiet, or a beat that fails: their words are common ones.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from tsdiscrim.alarms.findings import CALM_STEPS, Cause, join_findings, make_findings
from tsdiscrim.alarms.moments import MOST_LEVELS, ROUGHNESS, SWING, Blocks, block_size
from tsdiscrim.alarms.veil import known_at

WINDOW_BLOCKS = (4, 6)
"""The blocks in a window. Its bounds are also learnt with one fewer, for any alignment."""
_LEAST_WINDOWS = 6  # in the training, side by side
_WIDEST_LOUD, _NARROWEST_WIDE = 256, 64
_SAMPLE = 256
_TAIL_SHARE, _SLACK = 0.05, 0.1
_LEAST_FALL, _LEAST_RISE = np.log(1.35), np.log(1.35)
_FEW_WINDOWS = 4
_FLOORS = np.array([0.01, 0.001])  # in deviations
_HIGHEST_SCORE = 1.2  # an absence is less sure than an unusual word or level
_CAUSES = np.array([[Cause.NARROWER, Cause.SMOOTHER], [Cause.WIDER, Cause.ROUGHER]])


@dataclass(frozen=True, eq=False)
class Spreads:
    """Bounds on the swing and the roughness of windows."""

    floors: np.ndarray
    """(measure, channel): what is added to a measure, so that a small one counts for little."""
    bounds: np.ndarray
    """(level, length, side, measure, channel): the least and the greatest in training.

    Where nothing is known they are 0 and infinity.
    """
    rooms: np.ndarray
    """Of that shape: how much further a measure may go, as the logarithm of a factor."""

    @classmethod
    def none(cls, n_channels: int) -> "Spreads":
        """Return bounds that watch nothing."""
        empty = np.empty((0, len(WINDOW_BLOCKS), 2, 2, n_channels))
        return cls(np.ones((2, n_channels)), empty, empty)

    @property
    def n_levels(self) -> int:
        """How many sizes of blocks are watched."""
        return len(self.bounds)

    def find(self, blocks: Blocks, sensitivity: float) -> np.ndarray:
        """Return a finding for each new window that is beyond the bounds."""
        found = []
        for length, n_blocks in enumerate(WINDOW_BLOCKS if blocks.level < self.n_levels else ()):
            measures = blocks.measure(n_blocks)[: ROUGHNESS + 1]
            bounds = self.bounds[blocks.level, length]
            is_out = (measures < bounds[0, ..., None]) | (measures > bounds[1, ..., None])
            if not is_out.any():
                continue
            measure, channel, window = np.nonzero(is_out)
            values, floors = measures[is_out], self.floors[measure, channel]
            lows, highs = bounds[:, measure, channel]
            side = (values > highs).astype(int)
            logs = np.log((values + floors) / (np.where(side, highs, lows) + floors))
            rooms = self.rooms[blocks.level, length, side, measure, channel]
            stops, width = blocks.stops(window), n_blocks * blocks.size
            # All of a quiet window is quiet. A loud one may be so in any part, such as its middle.
            trimmed = side * (width // 2 - blocks.size)
            findings = make_findings(
                _as_score(np.abs(logs) * sensitivity / rooms),
                cause=_CAUSES[side, measure],
                channel=channel,
                start=(stops - width + trimmed).clip(min=0),
                stop=stops - trimmed,
                found_at=known_at(stops),
                open_until=known_at(stops) + CALM_STEPS + width,
                value=values,
                low=lows,
                high=highs,
                detail=width,
            )
            found.append(findings)
        return join_findings(found)

    def widened(self, windows: "SpreadWindows") -> "Spreads":
        """Return bounds that admit some more normal running."""
        bounds = self.bounds.copy()
        for (level, length), (least, greatest) in windows.extremes.items():
            bounds[level, length, 0] = np.fmin(bounds[level, length, 0], least)
            bounds[level, length, 1] = np.fmax(bounds[level, length, 1], greatest)
        return replace(self, bounds=bounds)


def count_levels(n_steps: int) -> int:
    """Return how many sizes of blocks some steps of training can teach."""
    widths = WINDOW_BLOCKS[0] * np.array(list(map(block_size, range(MOST_LEVELS))))
    return int(np.count_nonzero(_LEAST_WINDOWS * widths <= n_steps))


class SpreadWindows:
    """Collects the extremes of the windows of normal running, and a sample of all of them."""

    def __init__(self, n_steps: int) -> None:
        self._n_steps = n_steps
        self.extremes: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._samples: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        self._counts: dict[tuple[int, int], np.ndarray | int] = defaultdict(int)

    def add(self, blocks: Blocks) -> None:
        """Take the windows that end with some new blocks."""
        every = self._n_steps // blocks.size // _SAMPLE | 1
        for length, n_blocks in enumerate(WINDOW_BLOCKS):
            key = blocks.level, length
            shorter, usual = (blocks.measure(n)[: ROUGHNESS + 1] for n in (n_blocks - 1, n_blocks))
            least, greatest = self.extremes.get(key, (np.nan, np.nan))
            least = np.fmin(least, np.fmin.reduce(np.fmin(shorter, usual), axis=2))
            greatest = np.fmax(greatest, np.fmax.reduce(np.fmax(shorter, usual), axis=2))
            self.extremes[key] = least, greatest
            self._samples[key].append(usual[..., -blocks.n_before % every :: every].copy())
            self._counts[key] += np.count_nonzero(~np.isnan(usual), axis=2) / n_blocks

    def fit(self, n_levels: int, scales: np.ndarray, resolutions: np.ndarray) -> Spreads:
        """Give a measure the more room, the more it varied and the fewer windows there were."""
        floors = np.maximum(_FLOORS[:, None] * scales, resolutions)
        shape = n_levels, len(WINDOW_BLOCKS), 2, *floors.shape
        bounds, rooms = np.zeros(shape), np.ones(shape)
        bounds[:, :, 1] = np.inf
        for key, (least, greatest) in self.extremes.items():
            sample = np.concatenate(self._samples[key], axis=2)
            if not sample.size:
                continue
            lowest, highest = np.log(least + floors), np.log(greatest + floors)
            low, high = np.log(_tails(sample) + floors)
            doubt = 1 + _FEW_WINDOWS / np.maximum(self._counts[key], 1)
            falls = np.fmax((high - lowest + _SLACK) * doubt, _LEAST_FALL)
            rises = np.fmax((highest - low + _SLACK) * doubt, _LEAST_RISE)
            is_known = (self._counts[key] >= _LEAST_WINDOWS / 2) & ~np.isnan(low)
            rooms[key] = falls, rises
            bounds[key] = np.where(is_known, [least, greatest], bounds[key])
            width = WINDOW_BLOCKS[key[1]] * block_size(key[0])
            if width > _WIDEST_LOUD:  # it would only spread an alarm that narrower ones raise
                bounds[(*key, 1)] = np.inf
            elif width < _NARROWEST_WIDE:  # so short a swing is a matter of shape
                bounds[(*key, 1, SWING)] = np.inf
        return Spreads(floors, bounds, rooms)


def _tails(sample: np.ndarray) -> np.ndarray:
    """Return a low and a high quantile along the last axis, without its NaN."""
    lasts = np.count_nonzero(~np.isnan(sample), axis=-1, keepdims=True) - 1
    ranks = (lasts * [_TAIL_SHARE, 1 - _TAIL_SHARE]).round().astype(int)
    return np.moveaxis(np.take_along_axis(np.sort(sample), ranks, axis=-1), -1, 0)


def _as_score(ratios: np.ndarray) -> np.ndarray:
    return np.minimum(ratios, 1) + (_HIGHEST_SCORE - 1) * (1 - 1 / np.maximum(ratios, 1))
