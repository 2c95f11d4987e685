"""Windows of long recordings: a `Source` that copies only those that are being read."""

from itertools import pairwise
from typing import Any

import numpy as np

from tsdiscrim.data.containers import Rows
from tsdiscrim.data.labels import in_one_group
from tsdiscrim.data.panel import check_values, used_length
from tsdiscrim.data.sampling import N_FOLDS, ranks_in_class
from tsdiscrim.data.source import ChunkedSource, Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.support.arrays import offsets_of, run_starts
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn


class WindowSource(ChunkedSource):
    """Window i is ``lengths[i]`` points of the recording ``owners[i]``, from ``starts[i]`` on."""

    def __init__(
        self,
        recordings: Rows,
        owners: np.ndarray,
        starts: np.ndarray,
        lengths: np.ndarray,
        workers: Workers,
    ) -> None:
        self.recordings, self.owners, self.starts = recordings, owners, starts
        self.lengths, self.n_channels, self._workers = lengths, len(recordings[0]), workers
        self.memo: dict[Any, Any] = {}
        """What a reader has computed from the recordings, for later windows of the same ones."""

    @classmethod
    def whole(cls, source: Source, row: int = 0) -> "WindowSource":
        """Return one series of a source as a single window."""
        zero = np.zeros(1, np.int64)
        return cls(source.rows(zero + row), zero, zero, source.lengths[zero + row], Workers())

    @classmethod
    def over(
        cls, source: Source, window: int, step: int, workers: Workers, stretch: slice
    ) -> "WindowSource":
        """Cover a stretch of each series of a source, up to its padding and never across a gap."""
        recordings = source.in_memory()
        for number, recording in zip(source.numbers, recordings, strict=True):
            check_values(recording, number)
        owners, starts, lengths = [], [], []
        for number, recording in enumerate(recordings):
            stop = stretch.start + used_length(recording[:, stretch])
            for first, last in pairwise(cut_at_breaks(source.breaks(number), stretch.start, stop)):
                starts.append(first + window_starts(last - first, window, step))
                lengths.append(np.full(len(starts[-1]), min(last - first, window)))
                owners.append(np.full(len(starts[-1]), number))
        windows = cls(
            recordings,
            np.concatenate(owners),
            np.concatenate(starts),
            np.concatenate(lengths),
            workers,
        )
        windows.names = source.names
        return windows

    def only(self, kept: np.ndarray | slice) -> "WindowSource":
        """Return some of the windows."""
        places = self.owners[kept], self.starts[kept], self.lengths[kept]
        windows = WindowSource(self.recordings, *places, self._workers)
        windows.names, windows.memo = self.names, self.memo
        return windows

    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given windows, as views of the recordings."""
        places = (part[numbers].tolist() for part in (self.owners, self.starts, self.lengths))
        return [
            self.recordings[owner][:, start : start + length]
            for owner, start, length in zip(*places, strict=True)
        ]

    def means_by_recording(self, values: np.ndarray) -> np.ndarray:
        """Average an array with a row for each window over the windows of each recording."""
        counts = np.bincount(self.owners)
        return (np.add.reduceat(values, offsets_of(counts)[:-1]).T / counts).T


def cut_at_breaks(breaks: np.ndarray | None, start: int, stop: int) -> list[int]:
    """Return the edges of the unbroken segments from `start` to `stop`."""
    inner = [] if breaks is None else breaks[(start < breaks) & (breaks < stop)].tolist()
    return [start, *inner, stop]


def window_starts(length: int, window: int, step: int) -> np.ndarray:
    """Return where windows start. The last ends with the recording, which may be its only one."""
    last = max(length - window, 0)
    return np.append(np.arange(0, last, step), last)


def label_windows(windows: WindowSource, steps: StepLabels) -> np.ndarray:
    """Return the commonest code among each window's steps, which may be `UNLABELLED`."""
    edges = offsets_of(np.bincount(windows.owners))
    classes = []
    for number, codes in enumerate(steps.codes):
        own = slice(edges[number], edges[number + 1])
        classes.append(_commonest(codes, windows.starts[own], windows.lengths[own]))
    return np.concatenate(classes)


def group_windows(owners: np.ndarray, classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Return each window's group: that of its recording, or else the recording itself.

    A class in a single group could never be held out, so its windows are cut into stretches.
    """
    whole = owners if groups is None else groups[owners]
    classes = np.unique(classes, return_inverse=True)[1]
    is_lone = in_one_group(classes, whole)
    if groups is not None and is_lone.any():
        warn(
            f"Too few groups: {is_lone.sum()} of the classes are in one group only. Stretches of "
            "it are held out instead, so their probabilities may be too sure for a new group.",
            FitWarning,
        )
    stretches = ranks_in_class(classes) * N_FOLDS // np.bincount(classes)[classes]
    return np.where(is_lone[classes], -1 - classes * N_FOLDS - stretches, whole)


def _commonest(steps: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the commonest code in each window. A label wins a tie with `UNLABELLED`."""
    best, most = np.full(len(starts), UNLABELLED), np.zeros(len(starts))
    if not len(steps):
        return best
    edges = np.append(run_starts(steps), len(steps))
    runs = steps[edges[:-1]]
    for code in np.unique(runs)[::-1]:
        so_far = offsets_of(np.diff(edges) * (runs == code))
        counts = np.interp(starts + lengths, edges, so_far) - np.interp(starts, edges, so_far)
        best, most = np.where(counts > most, code, best), np.maximum(counts, most)
    return best
