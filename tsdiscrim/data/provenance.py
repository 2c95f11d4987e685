"""Remembering the names and gaps of series that were handed out as plain arrays.

A plain array has no place for names, and other libraries reject a subclass that has. So the names
stay here, under a checksum of each series. They are found again for as long as a series keeps its
values: after picking, copying or splitting. Scaling or reordering changes the checksum, so a name
is never wrong; a model then warns that it got none.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsdiscrim.data.names import Names
from tsdiscrim.support.arrays import split_by_size

MAX_READS, MAX_SERIES = 256, 4_000_000
"""Beyond these, the names of the oldest reads are forgotten. A series takes 8 bytes."""
_CHECKED_SERIES = 8  # of a collection, evenly spread
_CHECKED_POINTS = 4096  # at the start of each channel


class _Read(NamedTuple):
    names: Names
    checksums: np.ndarray
    """In ascending order."""
    owners: weakref.WeakValueDictionary[int, np.ndarray]
    """The arrays that hold the series' memory, by their `id`."""

    breaks: dict[int, np.ndarray]
    """By their checksums, where time breaks off in some of the series."""

    def has(self, checksums: np.ndarray) -> bool:
        places = np.searchsorted(self.checksums, checksums).clip(max=len(self.checksums) - 1)
        return bool((self.checksums[places] == checksums).all())


_reads: list[_Read] = []
_lock = threading.Lock()


def remember(
    series: np.ndarray | Sequence[np.ndarray], names: Names, breaks: dict[int, np.ndarray]
) -> None:
    """Note the names and breaks of some series, each a (channel, time) array."""
    if names == Names() and not breaks:
        return
    if isinstance(series, np.ndarray):
        runs = split_by_size(np.full(len(series), series[0].size), 2**22)
        checksums = np.concatenate([_checksums(series[run]) for run in runs])
        arrays: Sequence[np.ndarray] = [series]
    else:
        checksums = np.concatenate([_checksums(x[None]) for x in series])
        arrays = series
    owners = weakref.WeakValueDictionary({id(_owner(x)): _owner(x) for x in arrays})
    by_checksum = {int(checksums[number]): places for number, places in breaks.items()}
    with _lock:
        _reads.append(_Read(names, np.sort(checksums), owners, by_checksum))
        while len(_reads) > MAX_READS or sum(len(r.checksums) for r in _reads[1:]) > MAX_SERIES:
            del _reads[0]


def recall(series: np.ndarray) -> Names:
    """Return the names that a (series, channel, time) array's series were read with, if any."""
    if not _reads or series.dtype != np.float64 or not series.size:
        return Names()
    n_channels = series.shape[1]
    reads = [read for read in _reads if len(read.names.channels or "1") == n_channels]
    if not reads:
        return Names()
    rows = np.arange(0, len(series), -(-len(series) // _CHECKED_SERIES))
    checksums = _checksums(series[np.append(rows, -1), :, :_CHECKED_POINTS])
    reads = [read for read in reads if read.has(checksums)]
    # Two files may hold the same values under other names. Only the very array tells them apart.
    own = [read for read in reads if id(_owner(series)) in read.owners]
    found = {read.names for read in own or reads}
    return found.pop() if len(found) == 1 else Names()


def recall_breaks(series: np.ndarray) -> np.ndarray | None:
    """Return the steps that followed a gap, if a (channel, time) array was read with any."""
    if reads := [read for read in _reads if read.breaks]:
        checksum = int(_checksums(series[None])[0])
        reads = [read for read in _reads if read.has(np.array([checksum], np.uint64))]
        own = [read for read in reads if id(_owner(series)) in read.owners]
        return (own or reads)[-1].breaks.get(checksum) if reads else None
    return None


def _checksums(series: np.ndarray) -> np.ndarray:
    """Return a number for each series, which depends on its values and on their places."""
    bits = np.ascontiguousarray(series[..., :_CHECKED_POINTS], np.float64).view(np.uint64)
    bits = bits.reshape(len(bits), -1)
    places = np.arange(1, bits.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    factors = places ^ (places >> np.uint64(29)) | np.uint64(1)
    return (bits ^ (bits >> np.uint64(32))) @ factors + np.uint64(bits.shape[1])


def _owner(array: np.ndarray) -> np.ndarray:
    return array.base if isinstance(array.base, np.ndarray) else array
