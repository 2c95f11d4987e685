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
    """One entry for each counted word of a series.

    Word i is made of `n_segments[i]` runs of `widths[i]` points, `gaps[i]` apart, the first at
    `starts[i]`. In a padded view some of those points lie beyond the ends of the series.
    """

    columns: np.ndarray
    """The word's column in the model."""
    shares: np.ndarray
    """This occurrence's part of the feature in that column."""
    tracks: np.ndarray
    """The channel, plus the number of channels if the word is from the spectrum."""
    starts: np.ndarray
    n_segments: np.ndarray
    gaps: np.ndarray
    widths: np.ndarray

    @classmethod
    def concatenate(cls, parts: Sequence["Occurrences"]) -> "Occurrences":
        """Join the occurrences of several symbolizers."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def stops(self, which: np.ndarray) -> np.ndarray:
        """Return where the given occurrences end."""
        reach = (self.n_segments[which] - 1) * self.gaps[which] + self.widths[which]
        return self.starts[which] + reach
