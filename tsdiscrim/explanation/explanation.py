"""The explanation of one score."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        Its decision score. With two classes or with `versus`, the margin over the other class.
    time : (channel, time) array
        What each point adds to the score. Missing points and padding add 0.
    frequency : (channel, bin) array
        What each frequency adds, through spectrum views. Empty for a model without them.
    frequencies : (bin,) array
        The frequency of each bin, in cycles per time step.
    bias : float
        The part of the score that belongs to no place: the intercept, and with many views what
        the series' words would add at their average counts.
    words : list of WordEvidence
        The words that add most to the score, strongest first.
    series : (channel, time) array
        The series itself.
    versus
        The class that `label` is compared with, or None.
    channel_names : list of str, or None
        The names that the model knows the channels by.
    spectrum : (channel, bin) array
        The log amplitudes that spectrum views read.
    stretch : (start, stop)
        The time steps that are explained: all, unless a `SlidingClassifier` was asked for fewer.
    """

    label: Any
    score: float
    time: np.ndarray = field(repr=False)
    frequency: np.ndarray = field(repr=False)
    frequencies: np.ndarray = field(repr=False)
    bias: float
    words: list[WordEvidence] = field(repr=False)
    series: np.ndarray = field(repr=False)
    versus: Any = None
    channel_names: list[str] | None = field(default=None, repr=False)
    spectrum: np.ndarray | None = field(default=None, repr=False)
    stretch: tuple[int, int] | None = field(default=None, repr=False)

    def top_spans(self, k: int = 5) -> list[Span]:
        """Return the strongest runs among the fifth of the points that speak most for the label."""
        explained = self.time[:, slice(*self.stretch or (None,))]
        threshold = np.quantile(explained, 0.8) if explained.size else 0.0
        spans = []
        for channel, evidence in enumerate(self.time):
            strong = np.pad((evidence >= threshold) & (evidence > 0), 1)
            for start, stop in np.flatnonzero(np.diff(strong)).reshape(-1, 2).tolist():
                spans.append(Span(channel, start, stop, float(evidence[start:stop].sum())))
        return sorted(spans, key=lambda span: -span.evidence)[:k]

    def plot(self, ax: "Axes | None" = None, rate: float | None = None) -> "Axes":
        """Draw the series, coloured by the evidence for and against. Needs the `plot` extra.

        Each channel gets axes of its own, and its spectrum beside them where that matters; the
        first axes are returned. On a given `ax`, the channels are stacked. With `rate`, the
        samples in a second, the axes are in seconds and hertz.
        """
        from tsdiscrim.explanation.plots import plot_evidence

        return plot_evidence(self, ax, rate)

    def summary(self) -> str:
        """Return the score and its parts as one line of text."""
        parts = {"time": self.time.sum(), "spectrum": self.frequency.sum(), "bias": self.bias}
        if not self.frequency.size:
            del parts["spectrum"]
        shares = ", ".join(f"{name} {value:+.2f}" for name, value in parts.items())
        return f"score {self.score:+.2f} ({shares})"
