"""Finding examples of a class's words among its series."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from tsdiscrim.data.panel import Panel
from tsdiscrim.words.occurrences import Occurrences, WordName


@dataclass(frozen=True)
class Pattern:
    """A word, the channel of a series that holds it, and the word's segments there."""

    name: WordName
    row: int
    values: np.ndarray
    segments: list[tuple[int, int]]


def find_patterns(
    words: dict[int, WordName],
    examples: Iterable[tuple[int, Panel]],
    locate: Callable[[Panel], Occurrences],
) -> list[Pattern]:
    """For each word, given by its column, pick the example in which it counts most."""
    best: dict[int, tuple[float, Pattern]] = {}
    for row, series in examples:
        found = locate(series)
        for word in np.flatnonzero(np.isin(found.columns, list(words))).tolist():
            column, strength = found.columns[word], found.features[word]
            if column not in best or strength > best[column][0]:
                name, (starts, stops) = words[column], found.segments(word)
                middle = len(starts) // 2
                values = series.values.reshape(series.n_channels, -1)[name.channel]
                edges = np.clip([starts[middle], stops[middle]], 0, len(values)).T.tolist()
                segments = [(start, stop) for start, stop in edges if stop > start]
                best[column] = strength, Pattern(name, row, values, segments)
    return [best[column][1] for column in words if column in best]
