"""Tracing a linear score back through its words to the points that they were made of."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.data.windows import WindowSource
from tsdiscrim.explanation.evidence import WordEvidence
from tsdiscrim.explanation.kernels import spread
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

    def locate(self, series: Panel, columns: np.ndarray | None = None) -> Iterable[Occurrences]:
        """Find the words of one series, in parts. With `columns`, others may be left out."""

    def name(self, column: int) -> WordName:
        """Spell the word in a column."""

    def spectra(self, series: Panel) -> np.ndarray:
        """Return the (channel, bin) log amplitudes of one series."""


class Attribution(NamedTuple):
    """The parts of a score that come from words."""

    time: np.ndarray
    frequency: np.ndarray
    usual: float
    """What the words would add at their usual counts. The other parts are measured from that."""
    totals: np.ndarray
    """What each column adds."""


def attribute(scorer: Scorer, windows: WindowSource, direction: np.ndarray) -> Attribution:
    """Attribution the mean over one series' windows of ``direction @ scores``."""
    (series,), n_bins = windows.recordings, len(scorer.frequencies)
    time, frequency = np.zeros(series.shape), np.zeros((len(series), n_bins))
    usual, totals = 0.0, np.zeros(scorer.coef.shape[1])
    labels = direction.nonzero()[0]
    for start, window in _read(windows):
        length = int(window.lengths[0])
        tracks = offsets_of(np.repeat([length + 1, n_bins + 1], len(series)))
        steps = np.zeros(tracks[-1])
        for found in scorer.locate(window):
            weights = (
                direction[labels] / windows.n_series @ scorer.coef[np.ix_(labels, found.columns)]
            )
            expected = (
                0 * weights if scorer.usual is None else scorer.usual[found.columns] * weights
            )
            amounts = found.features * weights - expected
            usual += expected.sum()
            totals[found.columns] += amounts
            places = found.words, found.starts, found.shares
            spread(amounts, found.shapes, found.segments, *places, tracks, steps)
        in_time, in_spectra = (
            part.reshape(len(series), -1) for part in np.split(steps, [tracks[len(series)]])
        )
        in_time = np.cumsum(in_time, axis=1, out=in_time)[:, :-1]
        # The running sum leaves rounding errors at missing points.
        in_time[np.isnan(window.values).reshape(in_time.shape)] = 0
        time[:, start : start + length] += in_time
        frequency += in_spectra.cumsum(axis=1)[:, :-1]
    return Attribution(time, frequency, float(usual), totals)


def strongest_words(
    scorer: Scorer, windows: WindowSource, totals: np.ndarray
) -> list[WordEvidence]:
    """Describe the words that add most, with the spans where they occur."""
    helpful = np.flatnonzero(totals > 0)
    columns = helpful[largest(totals[helpful], N_WORDS)]
    names = {column: scorer.name(column) for column in columns.tolist()}
    spans: dict[int, list[np.ndarray]] = {column: [] for column in names}
    for start, window in _read(windows) if names else ():
        for found in scorer.locate(window, columns):
            for word in np.flatnonzero(np.isin(found.columns, columns)).tolist():
                column, (segments, starts) = found.columns[word], found.places(word)
                offset, size = (
                    (0, len(scorer.frequencies))
                    if names[column].spectral
                    else (start, window.lengths[0])
                )
                edges = np.add.outer(starts, [0, segments[:, 1:].sum(axis=1).max()])
                spans[column].append(_merge(offset + edges.clip(0, size)))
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
    spectra = (scorer.spectra(window) for _, window in _read(windows))
    return sum(spectra, np.zeros(1)) / windows.n_series


def _read(windows: WindowSource) -> Iterable[tuple[int, Panel]]:
    return ((start, windows.take(np.array([row]))) for row, start in enumerate(windows.starts))


def _merge(spans: np.ndarray) -> np.ndarray:
    """Join the (start, stop) rows that touch or overlap."""
    starts, stops = np.sort(spans, axis=0).T
    apart = starts[1:] > stops[:-1]
    return np.column_stack([starts[np.append(True, apart)], stops[np.append(apart, True)]])
