"""Waves, or windows of waves, as a `Source` of their bands."""

from itertools import chain, pairwise

import numpy as np

from tsdiscrim.data.names import Names
from tsdiscrim.data.panel import check_values
from tsdiscrim.data.shapes import Rows
from tsdiscrim.data.source import ChunkedSource, Source
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.sound.mel import MelBands, find_sound, log_shares
from tsdiscrim.support.threads import Workers

_KEPT_POWERS = 2**24
_BULKY_SAMPLES = 2**24  # 17 minutes at 16 kHz


class BandSource(ChunkedSource):
    """The log powers of each wave, with a channel for each band, relative to that wave's peak.

    A clip loses its quiet ends. A window keeps all its frames, as its label goes with its middle.
    Windows share frames if they start a whole number of hops apart. If they share too few to keep
    all, they are computed when read.
    """

    holds_bands = True

    def __init__(self, waves: Source, mel: MelBands, workers: Workers) -> None:
        self._waves, self._mel, self._workers = waves, mel, workers
        self.n_channels = mel.n_bands
        self.lengths = mel.count_frames(waves.lengths)
        self.names, self._numbers = Names(channels=mel.names), waves.numbers
        self.reading, self.groups, self.unit = waves.reading, waves.groups, waves.unit
        self._kept: list[np.ndarray] | None = None
        if not isinstance(waves, WindowSource):
            self._kept = [clip[:, find_sound(clip)] for clip in _clip_powers(waves, mel, workers)]
            self.lengths = np.array([clip.shape[1] for clip in self._kept])
        else:
            spans = _find_spans(waves, mel.hop)
            if sum(_extent(waves, span) for span in spans) * mel.n_bands <= _KEPT_POWERS * mel.hop:
                self._kept = _window_powers(waves, spans, mel)
            self.is_bulky = sum(wave.size for wave in waves.recordings) > _BULKY_SAMPLES

    def call(self, number: int) -> str:
        """Return what a message calls a wave."""
        return self._waves.call(number)

    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given waves' (band, frame) arrays."""
        if self._kept is None:
            assert isinstance(self._waves, WindowSource)
            windows = self._waves.only(numbers)
            powers = _window_powers(windows, _find_spans(windows, self._mel.hop), self._mel)
        elif isinstance(numbers, slice):
            powers = self._kept[numbers]
        else:
            powers = [self._kept[number] for number in numbers]
        return list(map(log_shares, powers))


class BandWindows(WindowSource):
    """The bands of windows of one wave, each at its place in that wave's spectrogram."""

    def __init__(self, waves: WindowSource, mel: MelBands) -> None:
        self._waves = waves
        self._mel = mel
        self._bands = BandSource(waves, mel, Workers())
        starts, lengths = waves.starts // mel.hop, self._bands.lengths
        (wave,) = waves.recordings[0]
        check_values(waves.recordings[0], 0)
        spectrogram = np.full((mel.n_bands, mel.count_frames(len(wave))), np.nan)
        first, stop = starts[0], waves.starts[-1] + waves.lengths[-1]
        explained = log_shares(mel.powers(wave[first * mel.hop : stop]))
        spectrogram[:, first : first + explained.shape[1]] = explained
        super().__init__([spectrogram], waves.owners, starts, lengths, Workers())
        self.names, self.unit = self._bands.names, waves.unit

    def only(self, kept: np.ndarray | slice) -> "BandWindows":
        """Return some of the windows."""
        return BandWindows(self._waves.only(kept), self._mel)

    def rows(self, numbers: np.ndarray | slice) -> Rows:
        """Return the given windows, each relative to the peak within it."""
        return self._bands.rows(numbers)


def _clip_powers(waves: Source, mel: MelBands, workers: Workers) -> list[np.ndarray]:
    def measure(batch: np.ndarray) -> list[np.ndarray]:
        clips = waves.rows(batch)
        for number, clip in zip(batch, clips, strict=True):
            check_values(clip, waves.numbers[number])
        return [mel.powers(clip[0]) for clip in clips]

    batches = list(waves.batches(np.arange(waves.n_series)))
    return list(chain.from_iterable(workers.map(measure, batches, "measuring bands")))


def _find_spans(windows: WindowSource, hop: int) -> list[np.ndarray]:
    """Return the numbers of the windows in each run that overlaps and has its frames in step."""
    order = np.lexsort((windows.starts, windows.starts % hop, windows.owners))
    owners, starts, lengths = windows.owners[order], windows.starts[order], windows.lengths[order]
    steps = np.diff(starts)
    is_apart = (np.diff(owners) != 0) | (steps % hop != 0) | (steps >= lengths[:-1])
    edges = [0, *(np.flatnonzero(is_apart) + 1), len(order)]
    return [order[first:stop] for first, stop in pairwise(edges)]


def _extent(windows: WindowSource, span: np.ndarray) -> int:
    """Return the number of samples that a span of windows covers."""
    return int((windows.starts[span] + windows.lengths[span]).max() - windows.starts[span[0]])


def _window_powers(
    windows: WindowSource, spans: list[np.ndarray], mel: MelBands
) -> list[np.ndarray]:
    """Return each window's powers, as a view of those of its span."""
    found = {}
    for span in spans:
        powers = _span_powers(windows, span, mel)
        firsts = (windows.starts[span] - windows.starts[span[0]]) // mel.hop
        stops = firsts + mel.count_frames(windows.lengths[span])
        for number, first, stop in zip(span.tolist(), firsts, stops, strict=True):
            found[number] = powers[:, first:stop]
    return [found[number] for number in range(windows.n_series)]


def _span_powers(windows: WindowSource, span: np.ndarray, mel: MelBands) -> np.ndarray:
    """Compute a span's frames, but for those that it shares with the one before, as in a stream."""
    owner = int(windows.owners[span[0]])
    start = int(windows.starts[span[0]])
    wave = windows.recordings[owner][0, start : start + _extent(windows, span)]
    key = mel, start % mel.hop
    known = np.empty((mel.n_bands, 0))
    if key in windows.memo:
        earlier_owner, earlier_start, earlier = windows.memo[key]
        if earlier_owner == owner and earlier_start <= start:
            known = earlier[:, (start - earlier_start) // mel.hop :]
    fresh = mel.powers(wave[known.shape[1] * mel.hop :])
    powers = np.hstack([known, fresh]) if fresh.size else known
    windows.memo[key] = owner, start, powers
    return powers
