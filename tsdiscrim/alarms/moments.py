"""Sums over blocks of 2, 4, 8 and more steps, from which a window of any width is put together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsdiscrim.support.compiling import bare_kernel

MOST_LEVELS = 9
MOST_BLOCKS = 11
"""The most blocks in a window."""
SWING, ROUGHNESS, LASTING_ROUGHNESS, MEAN = range(4)
"""What is measured of a window: its peak to peak, the RMS of its second differences, the same of
its smoothest block, and its mean."""

_LEAST, _GREATEST, _SUM, _COUNT, _BENDS, _N_BENDS = range(6)
_EMPTY = np.array([np.inf, -np.inf, 0, 0, 0, 0])
_LEAST_PRESENT = 7 / 8


class Blocks(NamedTuple):
    """New blocks of one size, after as many earlier ones as a window may reach back to."""

    level: int
    n_before: int
    """How many blocks of this size came before the new ones."""
    moments: np.ndarray
    """(channel, block, moment)."""

    @property
    def size(self) -> int:
        """The steps in a block."""
        return block_size(self.level)

    def stops(self, numbers: np.ndarray) -> np.ndarray:
        """Return the steps that follow some of the new blocks."""
        return (self.n_before + 1 + numbers) * self.size

    def measure(self, n_blocks: int) -> np.ndarray:
        """Return the (measure, channel, window) of the windows that end with each new block.

        It is NaN where more than a few values are missing.
        """
        n_channels, n_held, _ = self.moments.shape
        measures = np.empty((MEAN + 1, n_channels, n_held - MOST_BLOCKS + 1))
        _measure(self.moments, n_blocks, _LEAST_PRESENT * n_blocks * self.size, measures)
        return measures


def block_size(level: int) -> int:
    """Return the steps in a block of some level."""
    return 2 << level


class BlockPyramid:
    """Takes the values of an unbroken segment, and pairs its blocks up level by level."""

    def __init__(self, n_channels: int, n_levels: int) -> None:
        self._last_two = np.full((n_channels, 2), np.nan)
        self._earlier = [np.tile(_EMPTY, (n_channels, MOST_BLOCKS - 1, 1))] * n_levels
        self._n_blocks = [0] * n_levels

    def add(self, values: np.ndarray) -> Iterator[Blocks]:
        """Yield the blocks that the next values complete. Only the last may be odd in number."""
        finer = np.concatenate([self._last_two, values], axis=1)
        self._last_two = finer[:, -2:]
        n_new, n_unpaired = values.shape[1], 0
        for level, n_before in enumerate(self._n_blocks):
            n_finer = n_new + n_unpaired
            if (n_new := n_finer // 2) == 0:
                return
            moments = np.empty((len(values), MOST_BLOCKS - 1 + n_new, len(_EMPTY)))
            moments[:, : MOST_BLOCKS - 1] = self._earlier[level]
            if level == 0:
                _pair_values(finer, moments)
            else:
                _pair_blocks(finer, finer.shape[1] - n_finer, moments)
            self._earlier[level] = moments[:, n_new:].copy()
            self._n_blocks[level] += n_new
            yield Blocks(level, n_before, moments)
            finer, n_unpaired = moments, n_before % 2


@bare_kernel
def _pair_values(values: np.ndarray, moments: np.ndarray) -> None:
    """Fill the new blocks of two values. The first two values are earlier ones."""
    for channel in range(len(values)):
        row = values[channel]
        for number in range(moments.shape[1] - MOST_BLOCKS + 1):
            least, greatest, total, count, bends, n_bends = np.inf, -np.inf, 0.0, 0, 0.0, 0
            for index in range(2 * number + 2, 2 * number + 4):
                value = row[index]
                if not np.isnan(value):
                    least, greatest = min(least, value), max(greatest, value)
                    total, count = total + value, count + 1
                bend = (value - row[index - 1]) - (row[index - 1] - row[index - 2])
                if not np.isnan(bend):
                    bends, n_bends = bends + bend * bend, n_bends + 1
            block = moments[channel, MOST_BLOCKS - 1 + number]
            block[_LEAST], block[_GREATEST] = least, greatest
            block[_SUM], block[_COUNT] = total, count
            block[_BENDS], block[_N_BENDS] = bends, n_bends


@bare_kernel
def _pair_blocks(finer: np.ndarray, first: int, moments: np.ndarray) -> None:
    for channel in range(len(finer)):
        for number in range(moments.shape[1] - MOST_BLOCKS + 1):
            left, right = finer[channel, first + 2 * number], finer[channel, first + 2 * number + 1]
            block = moments[channel, MOST_BLOCKS - 1 + number]
            block[_LEAST] = min(left[_LEAST], right[_LEAST])
            block[_GREATEST] = max(left[_GREATEST], right[_GREATEST])
            for moment in range(_SUM, _N_BENDS + 1):
                block[moment] = left[moment] + right[moment]


@bare_kernel
def _measure(moments: np.ndarray, n_blocks: int, least_count: float, measures: np.ndarray) -> None:
    for channel in range(len(moments)):
        for window in range(measures.shape[2]):
            least, greatest, total, count, bends, n_bends = np.inf, -np.inf, 0.0, 0.0, 0.0, 0.0
            smoothest = np.inf
            for number in range(window + MOST_BLOCKS - n_blocks, window + MOST_BLOCKS):
                block = moments[channel, np.uint64(number)]
                least, greatest = min(least, block[_LEAST]), max(greatest, block[_GREATEST])
                total, count = total + block[_SUM], count + block[_COUNT]
                bends, n_bends = bends + block[_BENDS], n_bends + block[_N_BENDS]
                smoothest = min(smoothest, block[_BENDS] / max(block[_N_BENDS], 1.0))
            unless_whole = 0.0 if count >= least_count else np.nan
            measures[SWING, channel, window] = greatest - least + unless_whole
            measures[ROUGHNESS, channel, window] = np.sqrt(bends / n_bends) + unless_whole
            measures[LASTING_ROUGHNESS, channel, window] = np.sqrt(smoothest) + unless_whole
            measures[MEAN, channel, window] = total / count + unless_whole
