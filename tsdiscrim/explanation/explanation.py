"""The explanation of one score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tsdiscrim.explanation import kernels
from tsdiscrim.support.arrays import largest
from tsdiscrim.words.occurrences import Occurrences, WordName

if TYPE_CHECKING:
    from matplotlib.axes import Axes

N_WORDS = 10


class WordEvidence(NamedTuple):
    """What one word adds to a score, and the (start, stop) spans where it occurs.

    Spans count time steps, or frequency bins where `spectral` is true.
    """

    word: str
    view: str
    channel: int
    spectral: bool
    contribution: float
    spans: list[tuple[int, int]]


class Span(NamedTuple):
    """The time steps ``start:stop`` of a channel, and the sum of their evidence."""

    channel: int
    start: int
    stop: int
    evidence: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """One class's score for one series, in parts: ``time.sum() + frequency.sum() + bias``.

    Attributes
    ----------
    label
        The class that is explained.
    score : float
        Its decision score. With two classes, the margin over the other class.
    time : (channel, time) array
        What each point adds to the score. Missing points and padding add 0.
    frequency : (channel, bin) array
        What each frequency adds, through spectrum views. Empty for a model without them.
    frequencies : (bin,) array
        The frequency of each bin, in cycles per time step.
    bias : float
        The part of the score that belongs to no place: the intercept, and for `WordRidge` what
        the series' words would add at their average counts.
    words : list of WordEvidence
        The words that add most to the score, strongest first.
    series : (channel, time) array
        The series itself.
    """

    label: Any
    score: float
    time: np.ndarray = field(repr=False)
    frequency: np.ndarray = field(repr=False)
    frequencies: np.ndarray = field(repr=False)
    bias: float
    words: list[WordEvidence] = field(repr=False)
    series: np.ndarray = field(repr=False)

    def top_spans(self, k: int = 5) -> list[Span]:
        """Return the strongest runs among the fifth of the points that speak most for the label."""
        threshold = np.quantile(self.time, 0.8) if self.time.size else 0.0
        spans = []
        for channel, evidence in enumerate(self.time):
            strong = np.pad((evidence >= threshold) & (evidence > 0), 1)
            for start, stop in np.flatnonzero(np.diff(strong)).reshape(-1, 2).tolist():
                spans.append(Span(channel, start, stop, float(evidence[start:stop].sum())))
        return sorted(spans, key=lambda span: -span.evidence)[:k]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the series, coloured by the evidence for and against. Needs the `plot` extra."""
        from tsdiscrim.explanation.plots import plot_evidence

        return plot_evidence(self.series, self.time, self.label, self.summary(), ax)

    def summary(self) -> str:
        """Return the score and its parts as one line of text."""
        parts = {"time": self.time.sum(), "spectrum": self.frequency.sum(), "bias": self.bias}
        if not self.frequency.size:
            del parts["spectrum"]
        shares = ", ".join(f"{name} {value:+.2f}" for name, value in parts.items())
        return f"score {self.score:+.2f} ({shares})"


def trace(
    found: Occurrences, amounts: np.ndarray, series: np.ndarray, length: int, n_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """Spread the amounts of a series' words over its `length` points and its frequency bins."""
    n_channels = len(series)
    lengths = np.repeat([length, n_bins], n_channels)
    steps = np.zeros((2 * n_channels, max(length, n_bins) + 1))
    geometry = found.tracks, found.n_segments, found.gaps, found.widths
    kernels.spread(amounts, *geometry, found.words, found.starts, lengths, steps)
    evidence = np.cumsum(steps, axis=1)
    time = np.zeros(series.shape)
    time[:, :length] = evidence[:n_channels, :length]
    time[np.isnan(series)] = 0  # the running sum leaves rounding errors there
    return time, evidence[n_channels:, :n_bins]


def strongest_words(
    found: Occurrences,
    amounts: np.ndarray,
    name: Callable[[int], WordName],
    length: int,
    n_bins: int,
) -> list[WordEvidence]:
    """Describe the words with the largest positive amounts."""
    helpful = np.flatnonzero(amounts > 0)
    words = []
    for index in helpful[largest(amounts[helpful], N_WORDS)].tolist():
        word = name(found.columns[index])
        starts, stops = found.segments(index)
        starts = np.maximum(starts[:, 0], 0)
        stops = np.minimum(stops[:, -1], n_bins if word.spectral else length)
        apart = starts[1:] > stops[:-1]
        spans = zip(starts[np.append(True, apart)], stops[np.append(apart, True)], strict=True)
        merged = [(int(start), int(stop)) for start, stop in spans]
        total = float(amounts[index])
        words.append(WordEvidence(word.word, word.view, word.channel, word.spectral, total, merged))
    return words
