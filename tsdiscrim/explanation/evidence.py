"""The parts of one score, as plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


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
class Evidence:
    """The fields of an `Explanation`, which documents them, and all that needs no picture."""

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
    times: pd.Index | None = field(default=None, repr=False)
    rate: float | None = field(default=None, repr=False)

    def top_spans(self, k: int = 5) -> list[Span]:
        """Return the strongest runs among the fifth of the points that speak most for the label."""
        explained = self.time[:, slice(*self.stretch or (None,))]
        return _strongest_runs(self.time, explained)[:k]

    def top_bands(self, k: int = 3) -> list[Span]:
        """Like `top_spans`, for runs of the bins in `frequencies`."""
        return _strongest_runs(self.frequency, self.frequency)[:k]

    def summary(self) -> str:
        """Return the score and its parts as one line of text."""
        parts = {"time": self.time.sum(), "spectrum": self.frequency.sum(), "bias": self.bias}
        if not self.frequency.size:
            del parts["spectrum"]
        shares = ", ".join(f"{name} {value:+.2f}" for name, value in parts.items())
        return f"score {self.score:+.2f} ({shares})"


def _strongest_runs(evidence: np.ndarray, explained: np.ndarray) -> list[Span]:
    threshold = np.quantile(explained, 0.8) if explained.size else 0.0
    spans = []
    for channel, by_step in enumerate(evidence):
        is_strong = np.pad((by_step >= threshold) & (by_step > 0), 1)
        for start, stop in np.flatnonzero(np.diff(is_strong)).reshape(-1, 2).tolist():
            spans.append(Span(channel, start, stop, float(by_step[start:stop].sum())))
    return sorted(spans, key=lambda span: -span.evidence)
