"""Tracing a linear score back through its words to the points that they were made of."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.explanation.evidence import WordEvidence
from tsdiscrim.explanation.kernels import share_amounts, spread
from tsdiscrim.support.arrays import largest, offsets_of
from tsdiscrim.words.occurrences import Occurrences, WordName

N_WORDS = 10


class Scorer(Protocol):
    """A linear model on words, with a column for each."""

    coef: np.ndarray
    """(class, column)."""

    @property
    def usual(self) -> np.ndarray | None:
        """The features that speak for no class; None stands for zeros."""

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each bin of a spectrum; empty if no word is from one."""

    def scores(self, panel: Panel) -> np.ndarray:
        """Return what the words add to each (series, class) score: all 0 if none is usable."""

    def locate(self, panel: Panel, columns: np.ndarray | None = None) -> Iterable[Occurrences]:
        """Find the words of some series, in parts. With `columns`, others may be left out."""

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""

    def spectra(self, panel: Panel) -> np.ndarray:
        """Return the mean (channel, bin) log amplitudes of some series."""


class Attribution(NamedTuple):
    """The parts of a score that come from words."""

    time: np.ndarray
    frequency: np.ndarray
    usual: float
    """What the words would add at their usual counts. The other parts are measured from that."""
    totals: np.ndarray
    """What each column adds."""


def attribute(scorer: Scorer, windows: WindowSource, direction: np.ndarray) -> Attribution:
    """Attribute the mean over one series' windows of ``direction @ scores``."""
    (series,), n_bins = windows.recordings, len(scorer.frequencies)
    n_channels, n_points = series.shape
    weights = np.zeros(scorer.coef.shape[1])
    for label in np.flatnonzero(direction):
        weights += direction[label] / windows.n_series * scorer.coef[label]
    usual = np.zeros(len(weights)) if scorer.usual is None else scorer.usual.astype(np.float64)
    offsets = offsets_of(np.repeat([n_points + 1, n_bins + 1], n_channels))
    steps = np.zeros(offsets[-1])
    totals = np.zeros(len(weights))
    expected = 0.0
    for starts, panel in _read(windows):
        tracks = _tracks(offsets, starts, panel.lengths)
        for found in scorer.locate(panel):
            occurrences = found.edges, found.words
            word_weights, word_usual = weights[found.columns], usual[found.columns]
            amounts, word_totals, n_holders = share_amounts(
                found.features, *occurrences, found.shares, word_weights, word_usual
            )
            totals[found.columns] += word_totals
            expected += float(n_holders @ (word_usual * word_weights))
            shapes = found.shapes, found.segments
            spread(amounts, *shapes, *occurrences, found.starts, tracks[found.rows], steps)
    time, frequency = (
        part.reshape(n_channels, -1).cumsum(axis=1)[:, :-1]
        for part in np.split(steps, [offsets[n_channels]])
    )
    # The running sum leaves rounding errors where no word is.
    time[np.isnan(series)] = 0
    time[:, windows.starts[-1] + windows.lengths[-1] :] = 0
    return Attribution(time, frequency, expected, totals)


def _tracks(offsets: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the first and the last step of each (window, track). All share those of spectra."""
    tracks = np.tile(np.column_stack([offsets[:-1], offsets[1:] - 1]), (len(starts), 1, 1))
    in_time = tracks[:, : tracks.shape[1] // 2]
    in_time[..., 0] += starts[:, None]
    in_time[..., 1] = in_time[..., 0] + lengths[:, None]
    return tracks


def strongest_words(
    scorer: Scorer, windows: WindowSource, totals: np.ndarray
) -> list[WordEvidence]:
    """Describe the words that add most, with the spans where they occur."""
    helpful = np.flatnonzero(totals > 0)
    columns = helpful[largest(totals[helpful], N_WORDS)]
    names = {column: scorer.name(column) for column in columns.tolist()}
    if not names:
        return []
    spans: dict[int, list[np.ndarray]] = {column: [] for column in names}
    for window_starts, panel in _read(windows):
        for found in scorer.locate(panel, columns):
            for word in found.find(columns):
                column = found.columns[word]
                segments, rows, starts = found.places(word)
                edges = np.add.outer(starts, [0, segments[:, 1:].sum(axis=1).max()])
                if names[column].spectral:
                    edges = edges.clip(0, len(scorer.frequencies))
                else:
                    edges = edges.clip(0, panel.lengths[rows, None]) + window_starts[rows, None]
                spans[column].append(_merge(edges))
    return [
        WordEvidence(
            word=name.word,
            view=name.view,
            channel=name.channel,
            spectral=name.spectral,
            contribution=float(totals[column]),
            spans=list(map(tuple, _merge(np.concatenate(spans[column])).tolist())),
        )
        for column, name in names.items()
    ]


def mean_spectra(scorer: Scorer, windows: WindowSource) -> np.ndarray:
    """Return the (channel, bin) log amplitudes of some windows, on average."""
    spectra = (scorer.spectra(panel) * panel.n_series for _, panel in _read(windows))
    return sum(spectra, np.zeros(1)) / windows.n_series


def _read(windows: WindowSource) -> Iterable[tuple[np.ndarray, Panel]]:
    """Yield a few windows at a time, with their starts."""
    batches = windows.batches(np.arange(windows.n_series))
    return ((windows.starts[rows], windows.take(rows)) for rows in batches)


def _merge(spans: np.ndarray) -> np.ndarray:
    """Join the (start, stop) rows that touch or overlap."""
    starts, stops = np.sort(spans, axis=0).T
    apart = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.append(True, apart)], stops[np.append(apart, True)]])
