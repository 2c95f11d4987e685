"""Small operations on arrays that several layers need."""

import math
from itertools import pairwise

import numpy as np

_LINE = 64  # bytes


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Return where runs of the given lengths start when laid end to end, and where they end."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return ``range(start, start + length)`` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def split_by_size(sizes: np.ndarray, target: int) -> list[slice]:
    """Cut a sequence of items into runs whose sizes add up to about `target`."""
    if sizes.sum() < target:  # the usual case, and one that a single series should not wait for
        return [slice(0, len(sizes))]
    bins = offsets_of(sizes)[:-1] // target
    edges = [0, *(np.flatnonzero(np.diff(bins)) + 1).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def distinct(words: np.ndarray) -> np.ndarray:
    """Return the distinct words in ascending order, several times faster than `np.unique`."""
    words = np.sort(words)
    return np.concatenate([words[:1], words[1:][words[1:] != words[:-1]]])


def largest(values: np.ndarray, k: int) -> np.ndarray:
    """Return the indices of the k largest values, largest first."""
    top = np.argpartition(-values, k)[:k] if k < len(values) else np.arange(len(values))
    return top[np.lexsort((top, -values[top]))]


def empty_aligned(shape: tuple[int, ...]) -> np.ndarray:
    """Allocate float32 from the start of a line of cache, so that no vector straddles two."""
    size = math.prod(shape)
    buffer = np.empty(size + _LINE // 4, np.float32)
    first = -buffer.ctypes.data % _LINE // 4
    return buffer[first : first + size].reshape(shape)


def one_hot(classes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a (series, class) array with 1 at each series' class, and 0 elsewhere."""
    return (classes[:, None] == np.arange(n_classes)).astype(np.float64)


def run_starts(*sequences: np.ndarray) -> np.ndarray:
    """Return where runs start in which none of some equally long sequences changes."""
    is_first = np.zeros(len(sequences[0]), bool)
    is_first[:1] = True
    for values in sequences:
        is_first[1:] |= values[1:] != values[:-1]
    return np.flatnonzero(is_first)


def true_runs(is_true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and the stops of the runs of True."""
    edges = np.flatnonzero(np.diff(is_true, prepend=False, append=False))
    return edges[::2], edges[1::2]


def share_of_changes(cells: np.ndarray) -> float:
    """Return the share of some cells that differ from the one before."""
    return np.count_nonzero(cells[1:] != cells[:-1]) / max(len(cells) - 1, 1)
