"""Where the words of one series lie, whichever symbolizer made them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True)
class WordName:
    """A word as people read it."""

    word: str
    view: str
    channel: int
    spectral: bool = False


@dataclass(frozen=True)
class Occurrences:
    """The distinct words of a series, and the places where they occur.

    Word i is made of `n_segments[i]` runs of `widths[i]` points, `gaps[i]` apart. In a padded view
    some of those points lie beyond the ends of the series.
    """

    columns: np.ndarray
    """Each word's column in the model."""
    features: np.ndarray
    """The series' feature in that column."""
    tracks: np.ndarray
    """The channel, plus the number of channels if the word is from the spectrum."""
    n_segments: np.ndarray
    gaps: np.ndarray
    widths: np.ndarray

    words: np.ndarray
    """For each occurrence, its word: an index into the arrays above."""
    starts: np.ndarray
    """For each occurrence, where its first run starts."""

    @classmethod
    def concatenate(cls, parts: Sequence["Occurrences"]) -> "Occurrences":
        """Join the occurrences of several symbolizers."""
        names = [field.name for field in fields(cls)]
        joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        firsts = np.cumsum([0, *(len(part.columns) for part in parts[:-1])])
        joined["words"] += firsts.repeat([len(part.words) for part in parts])
        return cls(**joined)

    def segments(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (occurrence, segment) starts and stops of a word's runs of points."""
        offsets = self.gaps[word] * np.arange(self.n_segments[word])
        starts = np.add.outer(self.starts[self.words == word], offsets)
        return starts, starts + self.widths[word]
