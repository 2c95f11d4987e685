"""The words that mark a class, and examples of them among its series."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.explanation.attribution import Scorer
from tsdiscrim.support.arrays import largest
from tsdiscrim.words.occurrences import WordName


@dataclass(frozen=True)
class Pattern:
    """A word, and one place where a series or its spectrum holds it."""

    name: WordName
    row: int
    steps: np.ndarray
    """The time steps or frequencies of the `values`."""
    values: np.ndarray
    """(channel, step)."""
    segments: list[tuple[int, int, int]]
    """The channel, start and stop of each run of points that the word is made of."""


def top_columns(coef: np.ndarray, index: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return up to k columns in which one class leads all others most, and its leads there."""
    rivals = np.full(coef.shape[1], -np.inf if len(coef) > 1 else np.inf, coef.dtype)
    for others in (coef[:index], coef[index + 1 :]):
        rivals = np.maximum(rivals, others.max(axis=0, initial=-np.inf))
    leads = coef[index] - rivals
    columns = largest(leads, k)
    columns = columns[leads[columns] > 0]
    return columns, leads[columns].astype(np.float64)


def find_patterns(
    scorer: Scorer, columns: np.ndarray, examples: Iterable[tuple[int, Panel]], k: int
) -> list[Pattern]:
    """For the first k columns that any example has a word in, pick the one where it counts most."""
    best: dict[int, tuple[float, int, Panel, np.ndarray]] = {}
    for row, series in examples:
        for found in scorer.locate(series, columns):
            for word in found.find(columns):
                column, strength = found.columns[word], found.features[0, word]
                if column not in best or strength > best[column][0]:
                    segments, _, starts = found.places(word)
                    segments[:, 1] += starts[len(starts) // 2]
                    best[column] = strength, row, series, segments
    return [_describe(scorer, c, *best[c][1:]) for c in [c for c in columns if c in best][:k]]


def _describe(
    scorer: Scorer, column: int, row: int, series: Panel, segments: np.ndarray
) -> Pattern:
    name = scorer.name(column)
    values = series.values.reshape(series.n_channels, -1)
    steps = np.arange(values.shape[1])
    if name.spectral:
        steps, values = scorer.frequencies, scorer.spectra(series)
    runs = [
        (track % len(values), max(start, 0), min(start + width, len(steps)))
        for track, start, width in segments.tolist()
    ]
    return Pattern(name, row, steps, values, [run for run in runs if run[2] > run[1]])
