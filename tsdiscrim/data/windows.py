"""Windows of long recordings: a `Source` that copies only those that are being read."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tsdiscrim.data.clock import NO_CLOCK, Clock
from tsdiscrim.data.labels import FOR_NUMBERS, in_one_group, look_measured
from tsdiscrim.data.panel import check_values, used_length
from tsdiscrim.data.sampling import N_FOLDS, ranks_in_class
from tsdiscrim.data.shapes import Rows
from tsdiscrim.data.source import ChunkedSource, Source
from tsdiscrim.data.steps import UNLABELLED, StepLabels
from tsdiscrim.support.arrays import offsets_of, run_starts, true_runs
from tsdiscrim.support.checks import MAX_LENGTH, check_integer
from tsdiscrim.support.text import listed
from tsdiscrim.support.threads import Workers
from tsdiscrim.support.warning import FitWarning, warn

_WHOLE = slice(0, None)


class WindowSource(ChunkedSource):
    """Window i is ``lengths[i]`` points of the recording ``owners[i]``, from ``starts[i]`` on."""

    unit = "windows"

    def __init__(
        self,
        recordings: Rows,
        owners: np.ndarray,
        starts: np.ndarray,
        lengths: np.ndarray,
        workers: Workers,
    ) -> None:
        self.recordings, self.owners, self.starts = recordings, owners, starts
        self.lengths = lengths
        self.n_channels = len(recordings[0])
        self._workers = workers
        self.first_clock = NO_CLOCK
        """The clock of the first recording, which an explanation shows."""
        self.first_step = 0
        """The time step of a recording's first column, if earlier ones have been let go."""
        self.memo: dict[Any, Any] = {}
        """What a reader has computed from the recordings, for later windows of the same ones."""

    @classmethod
    def whole(cls, source: Source, row: int = 0) -> "WindowSource":
        """Return one series of a source as a single window."""
        zero = np.zeros(1, np.int64)
        whole = cls(source.rows(zero + row), zero, zero, source.lengths[zero + row], Workers())
        whole.first_clock = source.clock(row)
        whole.names = source.names
        whole.unit = source.unit
        return whole

    @classmethod
    def over(
        cls, source: Source, windowing: "Windowing", workers: Workers, stretch: slice
    ) -> "WindowSource":
        """Cover a stretch of each series of a source, up to its padding and never across a gap."""
        window, step = windowing.window, windowing.step
        recordings = source.in_memory()
        for number, recording in zip(source.numbers, recordings, strict=True):
            check_values(recording, number)
        owners, starts, lengths = [], [], []
        for number, recording in enumerate(recordings):
            edges = windowing.find_edges(recording, source.clock(number), stretch)
            for first, last in pairwise(edges):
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
        windows.first_clock = source.clock(0)
        return windows._like(source)

    def _like(self, source: Source) -> "WindowSource":
        self.names, self.rate, self.reading = source.names, source.rate, source.reading
        return self

    def call(self, number: int) -> str:
        """Return what a message calls a window."""
        owner = f" of series {self.owners[number]}" if len(self.recordings) > 1 else ""
        return f"the window from step {self.first_step + self.starts[number]}{owner}"

    def only(self, kept: np.ndarray | slice) -> "WindowSource":
        """Return some of the windows."""
        places = self.owners[kept], self.starts[kept], self.lengths[kept]
        windows = WindowSource(self.recordings, *places, self._workers)
        windows.memo, windows.first_step = self.memo, self.first_step
        windows.first_clock = self.first_clock
        return windows._like(self)

    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given windows, as views of the recordings."""
        places = (part[numbers].tolist() for part in (self.owners, self.starts, self.lengths))
        return [
            self.recordings[owner][:, start : start + length]
            for owner, start, length in zip(*places, strict=True)
        ]

    def ending_dead(self, tolerated: int) -> np.ndarray:
        """Return for each window whether a channel has stopped for over `tolerated` last steps.

        A slow sensor has not stopped until it is later than it has been within the window.
        """
        is_dead = np.zeros(self.n_series, bool)
        for number, row in enumerate(self.rows(slice(None))):
            has_stopped = np.isnan(row[:, -tolerated - 1 :]).all(axis=1) & (
                row.shape[1] > tolerated
            )
            is_dead[number] = has_stopped.all() or any(map(_is_overdue, row[has_stopped]))
        return is_dead

    def means_by_recording(self, values: np.ndarray) -> np.ndarray:
        """Average an array with a row for each window over the windows of each recording."""
        counts = np.bincount(self.owners)
        return (np.add.reduceat(values, offsets_of(counts)[:-1]).T / counts).T


class Windowing(NamedTuple):
    """The points in a window, and those from one window to the next."""

    window: int
    step: int
    most_padding: float = np.inf
    """More missing steps at the end are a dead sensor, over which the windows go on."""

    @classmethod
    def checked(cls, window: Any, step: Any) -> "Windowing":
        """Read a user's parameters. The step is half a window by default."""
        window = check_integer("window", window, 1, MAX_LENGTH)
        step = max(window // 2, 1) if step is None else check_integer("step", step, 1, MAX_LENGTH)
        return cls(window, step)

    def without_skips(self) -> "Windowing":
        """Return windows that leave out no step."""
        return Windowing(self.window, min(self.step, self.window))

    def find_edges(self, recording: np.ndarray, clock: Clock, stretch: slice) -> list[int]:
        """Return the edges of a stretch's unbroken segments, without the last one's padding."""
        *starts, end = clock.edges(stretch.start, stretch.stop or recording.shape[1])
        stop = starts[-1] + used_length(recording[:, starts[-1] : end])
        is_dead = end - stop > self.most_padding
        return [*starts, end if is_dead else stop]

    def cut(self, source: Source, workers: Workers) -> WindowSource:
        """Cover each series of a source."""
        return WindowSource.over(source, self, workers, _WHOLE)

    def cut_for_numbers(
        self, source: Source, workers: Workers, numbers: list[np.ndarray]
    ) -> WindowSource:
        """Cover each series, and end a further window at each run of numbers where none ends."""
        windows = self.cut(source, workers)
        edges = offsets_of(np.bincount(windows.owners))
        places = [np.stack([windows.owners, windows.starts, windows.lengths])]
        all_stops = windows.starts + windows.lengths
        for owner, steps in enumerate(numbers):
            stops = all_stops[edges[owner] : edges[owner + 1]]
            run_firsts, run_stops = true_runs(~np.isnan(steps))
            n_before = np.searchsorted(stops, [run_firsts, run_stops], side="right")
            starts = run_stops[n_before[0] == n_before[1]] - self.window
            segments = self.find_edges(windows.recordings[owner], source.clock(owner), _WHOLE)
            numbered = np.searchsorted(segments, [starts, starts + self.window - 1], side="right")
            is_unbroken = (numbered[0] == numbered[1]) & (numbered[0] < len(segments))
            places.append(np.stack(np.broadcast_arrays(owner, starts[is_unbroken], self.window)))
        joined = np.hstack(places)
        windows.owners, windows.starts, windows.lengths = joined[:, np.lexsort(joined[1::-1])]
        return windows

    def cut_between(self, source: Source, workers: Workers, start: Any, stop: Any) -> WindowSource:
        """Cover a stretch of one series, whose ends are steps or times."""
        clock = source.clock(0)
        length = int(source.lengths[0])
        stop = length if stop is None else clock.find_step(stop, "stop")
        stop = check_integer("stop", stop, 1, length)
        start = check_integer("start", clock.find_step(start, "start"), 0, max(stop - 1, 0))
        return WindowSource.over(source, self, workers, slice(start, stop))


def _is_overdue(values: np.ndarray) -> bool:
    present = np.flatnonzero(~np.isnan(values))
    return len(present) > 1 and len(values) - present[-1] > np.diff(present).max()


def window_starts(length: int, window: int, step: int) -> np.ndarray:
    """Return where windows start. The last ends with the recording, which may be its only one."""
    last = max(length - window, 0)
    return np.append(np.arange(0, last, step), last)


def label_windows(windows: WindowSource, steps: list[np.ndarray]) -> np.ndarray:
    """Return the commonest code among each window's steps, which may be `UNLABELLED`."""
    edges = offsets_of(np.bincount(windows.owners, minlength=len(steps)))
    classes = []
    for number, codes in enumerate(steps):
        rows = slice(edges[number], edges[number + 1])
        classes.append(_commonest(codes, windows.starts[rows], windows.lengths[rows]))
    return np.concatenate(classes)


def number_windows(windows: WindowSource, steps: list[np.ndarray]) -> np.ndarray:
    """Return the number at each window's last step, or NaN if there is none."""
    ends = zip(windows.owners.tolist(), (windows.starts + windows.lengths).tolist(), strict=True)
    return np.array(
        [
            steps[owner][stop - 1] if 0 < stop <= len(steps[owner]) else np.nan
            for owner, stop in ends
        ]
    )


def check_events_fit(steps: StepLabels, classes: np.ndarray, window: int) -> None:
    """Refuse a window that is never mostly of some label, which a model could then not learn."""
    lost = np.setdiff1d(np.arange(len(steps.labels)), classes)
    if not len(lost):
        return
    lengths: dict[int, list[int]] = {}
    for codes in steps.codes:
        starts = run_starts(codes)
        sizes = np.diff(starts, append=len(codes))
        is_lost = np.isin(codes[starts], lost)
        for code, size in zip(codes[starts][is_lost], sizes[is_lost], strict=True):
            lengths.setdefault(code, []).append(size)
    if lengths:
        usual = int(min(np.median(sizes) for sizes in lengths.values()))
        raise ValueError(
            f"No window of {window} points is mostly {listed(steps.labels[list(lengths)].tolist())}"
            f", so the model could never predict it. Its events last about {usual} steps: try "
            f"window={usual} (--window {usual}), a smaller step, or leave them unlabelled."
            + (f" {FOR_NUMBERS}" if look_measured(steps.labels) else "")
        )


def group_windows(owners: np.ndarray, classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Return each window's group: that of its recording, or else the recording itself.

    A class in a single group could never be held out, so its windows are cut into stretches.
    """
    whole = owners if groups is None else groups[owners]
    classes = np.unique(classes, return_inverse=True)[1]
    is_lone = in_one_group(classes, whole)
    if groups is not None and is_lone.any():
        what = "all windows" if len(is_lone) == 1 else f"{is_lone.sum()} of the classes"
        warn(
            f"Too few groups: {what} are in one group only. Stretches of it are held out instead, "
            "so the model may be too sure of a new group.",
            FitWarning,
        )
    stretches = ranks_in_class(classes) * N_FOLDS // np.bincount(classes)[classes]
    return np.where(is_lone[classes], -1 - classes * N_FOLDS - stretches, whole)


def _commonest(steps: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the commonest code in each window. A label wins a tie with `UNLABELLED`."""
    best = np.full(len(starts), UNLABELLED)
    most = np.zeros(len(starts))
    if not len(steps):
        return best
    edges = np.append(run_starts(steps), len(steps))
    runs = steps[edges[:-1]]
    for code in np.unique(runs)[::-1]:
        so_far = offsets_of(np.diff(edges) * (runs == code))
        counts = np.interp(starts + lengths, edges, so_far) - np.interp(starts, edges, so_far)
        best = np.where(counts > most, code, best)
        most = np.maximum(counts, most)
    return best
