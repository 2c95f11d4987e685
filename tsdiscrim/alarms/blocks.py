"""Long recordings in blocks, so that memory does not grow with them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.sampling import N_FOLDS

HOP = 16
"""New steps are scored so many at a time, so that their means line up however they arrive."""
_ALIGNMENTS = 8
_BLOCK_VALUES, _LEAST_STEPS, _MOST_STEPS = 2**19, 2**10, 2**13
_LARGEST = 1e15  # deviations; a square of it still fits a 32-bit float


class Block(NamedTuple):
    """Scaled (channel, time) points, with a margin on either side of its inner steps."""

    points: np.ndarray
    inner: slice
    fold: int = 0


def block_steps(n_channels: int, most: int = _MOST_STEPS) -> int:
    """Return how many steps to take at one time."""
    return min(max(_BLOCK_VALUES // n_channels // HOP * HOP, _LEAST_STEPS), most)


def scale(samples: np.ndarray, levels: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return samples in deviations from their channel's level."""
    return ((samples - levels[:, None]) / scales[:, None]).clip(-_LARGEST, _LARGEST)


def cut_blocks(
    segments: Sequence[np.ndarray], margin: int, levels: np.ndarray, scales: np.ndarray
) -> Iterator[Block]:
    """Cover unbroken (channel, time) segments. Each fifth of all their steps is a fold.

    The margins differ by a few steps, so that the blocks' means lie in all ways that they can.
    """
    total, done = sum(segment.shape[1] for segment in segments), 0
    n_blocks = N_FOLDS * max(-(-total // (N_FOLDS * block_steps(len(levels)))), 2)
    size = -(-total // (n_blocks * HOP)) * HOP
    for segment in segments:
        for start in range(0, segment.shape[1], size):
            first = max(start - margin - start // size % _ALIGNMENTS, 0)
            stop = min(start + size, segment.shape[1])
            points = scale(segment[:, first : stop + margin], levels, scales)
            fold = (done + (start + stop) // 2) * N_FOLDS // total
            yield Block(points, slice(start - first, stop - first), fold)
        done += segment.shape[1]


def moving_means(values: np.ndarray, width: int) -> np.ndarray:
    """Return the means of a power of two of neighbours, which are ``width - 1`` fewer.

    With no running sum, a mean is the same to the last bit wherever its block starts.
    """
    for power in range(width.bit_length() - 1):
        values = values[..., : -(2**power)] + values[..., 2**power :]
    return values / values.dtype.type(width)
